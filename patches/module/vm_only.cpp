// The hooks of an engine without the compiler. SCsub builds either this file or all the others.

#include "hooks.h"

#include "../gdscript_byte_codegen.h"

namespace GDScriptJit {

void start() {}
void frame_ended() {}
void finish() {}
void debugger_changed() {}
void script_reloading(GDScript *p_script) {}
void script_uncached(GDScript *p_script) {}
void script_changed(GDScript *p_script) {}
void function_deleted(GDScriptFunction *p_function) {}
void instance_deleted(GDScriptInstance *p_instance) {}

GDScriptCodeGenerator *make_generator() {
	return memnew(GDScriptByteCodeGenerator);
}

void offer(GdjitFrame &p_frame) {
	static_cast<GDScriptFunction *>(p_frame.function)->jit.budget = INT32_MAX;
}

Entry entry_with_defaults(const GDScriptFunction *p_function, int p_missing) {
	return nullptr;
}

bool call_natively(Entry p_entry, GDScriptFunction *p_function, GDScriptInstance *p_instance, const Variant **p_args, Variant &r_result) {
	return false;
}

} // namespace GDScriptJit
