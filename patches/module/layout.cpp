// Offsets and sizes, as the engine's own compiler and flags lay them out.

#include "glue.h"

#include "../gdscript_lambda_callable.h"

namespace gdjit {

using namespace GDScriptJit;

// `jit-core/src/bytecode/` spells out how an operand is encoded, and which slots are fixed.
static_assert(GDScriptFunction::ADDR_BITS == 24 && GDScriptFunction::ADDR_TYPE_STACK == 0 && GDScriptFunction::ADDR_TYPE_CONSTANT == 1 && GDScriptFunction::ADDR_TYPE_MEMBER == 2);
static_assert(GDScriptFunction::ADDR_STACK_SELF == 0 && GDScriptFunction::ADDR_STACK_CLASS == 1 && GDScriptFunction::ADDR_STACK_NIL == 2 && GDScriptFunction::FIXED_ADDRESSES_MAX == 3);

rust::Vec<Fact> layout_facts() {
	using Cow = CowData<Variant>;
	using Packed = Variant::PackedArrayRef<uint8_t>;
	constexpr int64_t vector_data = offsetof(Vector<Variant>, _cowdata._ptr);
	constexpr int64_t cow_header = -int64_t(Cow::DATA_OFFSET);
	GDScriptLanguage *language = GDScriptLanguage::get_singleton();

	uint64_t needs_release = 0;
	for (int type = 0; type < Variant::VARIANT_MAX; type++) {
		needs_release |= uint64_t(Variant::needs_deinit[type]) << type;
	}

	rust::Vec<Fact> facts;
	const auto add = [&](const char *p_name, int64_t p_value) { facts.push_back(Fact{ p_name, p_value }); };
#ifdef DEBUG_ENABLED
	add("debug", true);
#else
	add("debug", false);
#endif
#ifdef TOOLS_ENABLED
	add("editor", true);
#else
	add("editor", false);
#endif
#ifdef PRECISE_MATH_CHECKS
	add("precise_math_checks", true);
#endif
	add("tracks_calls", language->track_call_stack);
	add("tracks_locals", language->track_call_stack && language->track_locals);
	add("debugger", EngineDebugger::is_active());
	add("depth_limit", depth_limit);
	add("needs_release", needs_release);
	add("real_bytes", sizeof(real_t));
	add("variant_bytes", sizeof(Variant));
	add("variant_payload", offsetof(Variant, _data));

	add("buffer_count", cow_header + Cow::REF_COUNT_OFFSET);
	add("buffer_capacity", cow_header + Cow::CAPACITY_OFFSET);
	add("buffer_size", cow_header + Cow::SIZE_OFFSET);
	add("packed_data", offsetof(Packed, array) + vector_data);
	add("array_data", offsetof(ArrayShape, array) + vector_data);
	add("array_read_only", offsetof(ArrayShape, read_only));
	add("array_typed", offsetof(ArrayShape, typed));
	add("dictionary_read_only", offsetof(DictionaryShape, read_only));
	add("dictionary_size", offsetof(DictionaryShape, variant_map._size));
	add("dictionary_typed_key", offsetof(DictionaryShape, typed_key));
	add("dictionary_typed_value", offsetof(DictionaryShape, typed_value));
	using Entry = HashMapElement<Variant, Variant>;
	add("dictionary_first", offsetof(DictionaryShape, variant_map._head_element));
	add("entry_next", offsetof(Entry, next));
	add("entry_key", offsetof(Entry, data.key));
	add("entry_value", offsetof(Entry, data.value));
	add("typed_type", offsetof(ContainerTypeValidate, type));
	add("typed_class_name", offsetof(ContainerTypeValidate, class_name));
	add("typed_script", offsetof(ContainerTypeValidate, script));

	add("object_id", offsetof(Object, _instance_id));
	add("object_instance", offsetof(Object, script_instance));
	add("object_class", offsetof(Object, _gdtype_ptr));
	add("counted_count", offsetof(RefCounted, refcount));
	add("counted_unclaimed", offsetof(RefCounted, refcount_init));
	add("class_name", offsetof(GDType, name));
	add("class_base", offsetof(GDType, super_type));
	add("object_table", address_of(&ObjectDB::object_slots));
	add("object_slot_bytes", sizeof(ObjectDB::ObjectSlot));
	add("object_slot_bits", OBJECTDB_SLOT_MAX_COUNT_BITS);
	add("object_validator_bits", OBJECTDB_VALIDATOR_BITS);

	add("instance_vtable", address_of(instance_vtable));
	add("instance_owner", offsetof(GDScriptInstance, owner));
	add("instance_owner_id", offsetof(GDScriptInstance, owner_id));
	add("instance_script", offsetof(GDScriptInstance, script));
	add("instance_members", offsetof(GDScriptInstance, members) + vector_data);
	add("script_base", offsetof(GDScript, base));
	add("script_statics", offsetof(GDScript, static_variables) + vector_data);
	add("function_state_class", address_of(&GDScriptFunctionState::get_gdtype_static()));
	add("globals", address_of(&language->_global_array));

	static_assert(offsetof(Callable, method) == 0 && offsetof(Callable, custom) == 8);
	static_assert(offsetof(Signal, name) == 0 && offsetof(Signal, object) == 8);
	add("lambda_function", offsetof(GDScriptLambdaCallable, function.ptr));
	add("lambda_captures", offsetof(GDScriptLambdaCallable, captures) + vector_data);
	add("self_lambda_function", offsetof(GDScriptLambdaSelfCallable, function.ptr));
	add("self_lambda_captures", offsetof(GDScriptLambdaSelfCallable, captures) + vector_data);
	add("self_lambda_object", offsetof(GDScriptLambdaSelfCallable, object));

	static_assert(sizeof(GDScriptLanguage::CallLevel) <= sizeof(GdjitFrame::level));
	add("frame_bytes", sizeof(GdjitFrame));
	add("frame_function", offsetof(GdjitFrame, function));
	add("frame_instance", offsetof(GdjitFrame, instance));
	add("frame_script", offsetof(GdjitFrame, script));
	add("frame_stack", offsetof(GdjitFrame, stack));
	add("frame_members", offsetof(GdjitFrame, members));
	add("frame_result", offsetof(GdjitFrame, result));
	add("frame_state", offsetof(GdjitFrame, state));
	add("frame_locked_id", offsetof(GdjitFrame, locked_id));
	add("frame_member_count", offsetof(GdjitFrame, member_count));
	add("frame_defarg", offsetof(GdjitFrame, defarg));
	add("frame_ip", offsetof(GdjitFrame, ip));
	add("frame_line", offsetof(GdjitFrame, line));
	return facts;
}

} // namespace gdjit
