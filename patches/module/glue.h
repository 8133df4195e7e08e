// Shared by the module's own files.

#pragma once

#include "../gdscript.h"

#include "gen/ffi.h"

#include "core/variant/container_type_validate.h"
#include "core/variant/variant_internal.h"

namespace GDScriptJit {

// The budget of a function that has not run yet.
inline int32_t first_budget = INT32_MAX;
// Native code starts no frame at this depth or deeper; the VM reports overflows.
inline int32_t depth_limit = 0;
// The first word of every `GDScriptInstance`, which tells it from other languages' instances.
inline const void *instance_vtable = nullptr;

// `ArrayPrivate` and `DictionaryPrivate` are defined in source files. Their fingerprints tell when these shapes are stale.
struct ArrayShape {
	SafeRefCount refcount;
	Vector<Variant> array;
	Variant *read_only;
	ContainerTypeValidate typed;
};

struct DictionaryShape {
	SafeRefCount refcount;
	Variant *read_only;
	HashMap<Variant, Variant, HashMapHasherDefault, StringLikeVariantComparator> variant_map;
	ContainerTypeValidate typed_key;
	ContainerTypeValidate typed_value;
};

inline ArrayShape &shape_of(const Variant *p_array) {
	return *reinterpret_cast<ArrayShape *>(VariantInternal::get_array(p_array)->_p);
}

// Of a String or a StringName.
_FORCE_INLINE_ Span<char32_t> text_of(const Variant &p_text) {
	if (p_text.get_type() == Variant::STRING) {
		return VariantInternal::get_string(&p_text)->span();
	}
	const StringName::_Data *name = VariantInternal::get_string_name(&p_text)->_data;
	return name ? name->name.span() : Span<char32_t>();
}

// Tells the compiler of a name in a script by which that script could see through an optimisation.
void name_used(const StringName &p_name);
void name_used(const String &p_name);

inline GDScriptInstance *instance_of(const Object *p_object) {
	ScriptInstance *instance = p_object->script_instance;
	return instance && *reinterpret_cast<const void *const *>(instance) == instance_vtable ? static_cast<GDScriptInstance *>(instance) : nullptr;
}

template <typename T>
T *at(size_t p_address) {
	return reinterpret_cast<T *>(p_address);
}

template <typename T>
size_t address_of(T *p_pointer) {
	return reinterpret_cast<size_t>(p_pointer);
}

template <typename T>
void copy_tightly(const LocalVector<T> &p_from, TightLocalVector<T> &r_to) {
	r_to.reserve(p_from.size());
	for (const T &item : p_from) {
		r_to.push_back(item);
	}
}

#define GDJIT_ADD_HELPER(m_facts, m_name) m_facts.push_back(gdjit::Fact{ #m_name, int64_t(address_of(&m_name)) })

// Whether the debugger has to see each line and call of this thread.
inline bool debugger_follows_lines() {
#ifdef DEBUG_ENABLED
	if (GDScriptLanguage::get_singleton()->profiling) {
		return true;
	}
#endif
	return EngineDebugger::is_active() && EngineDebugger::get_script_debugger()->get_lines_left() > 0;
}

gdjit::Startup start_compiler();
void watch_debugger();
int64_t debugger_is_quiet();

void add_container_helpers(rust::Vec<gdjit::Fact> &r_facts);
void add_builders(rust::Vec<gdjit::Fact> &r_facts);
void add_callback_helpers(rust::Vec<gdjit::Fact> &r_facts);

// The helpers of generated code that other files use too.
void retain(Variant *p_variant);
void claim_container(Variant *p_new);
void lock(uint64_t p_id, int64_t p_locked);
Object *find_object(uint64_t p_id);
void new_object(Variant *r_object, GDScript *p_script, int64_t p_depth);
Variant *new_array(Variant *r_array, int64_t p_size, int64_t p_type, StringName::_Data *p_class_name, const Variant *p_script);
Variant *dictionary_insert(DictionaryShape *p_dictionary, const Variant *p_key);
void build_lambda(Variant *r_value, const Variant **p_parts, int64_t p_count);

inline GDScriptFunction *find_function(const GDScript *p_script, const StringName &p_name) {
	for (; p_script; p_script = p_script->base.ptr()) {
		if (GDScriptFunction *const *function = p_script->member_functions.getptr(p_name)) {
			return *function;
		}
	}
	return nullptr;
}

// Whether the engine does more for a call by this name than run the script's function.
inline bool has_own_dispatch(const StringName &p_name) {
	return p_name == CoreStringName(free_) || p_name == SNAME("_ready");
}

// Plain copies of engine data.
rust::String describe(const String &p_text);
gdjit::Constant describe(const Variant &p_value);
gdjit::DataType describe(const GDScriptDataType &p_type);
gdjit::Builtin describe(const MethodBind *p_method);

} // namespace GDScriptJit
