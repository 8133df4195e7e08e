// Engine operations with plain function addresses, for generated code and for leaving it.

#include "glue.h"
#include "local_count.h"

namespace GDScriptJit {

// Whether a change of the count concerns no binding, extension or other language.
static _FORCE_INLINE_ bool counts_alone(const RefCounted *p_object) {
	return !p_object->_instance_bindings && !p_object->_extension && (!p_object->script_instance || instance_of(p_object));
}

// Whether arrays and dictionaries begin with their count, as they do unless a fork has changed them.
static bool containers_are_plain = false;

static _FORCE_INLINE_ SafeRefCount *count_of_container(const Variant *p_variant) {
	const bool is_container = p_variant->type == Variant::ARRAY || p_variant->type == Variant::DICTIONARY;
	return is_container && containers_are_plain ? *reinterpret_cast<SafeRefCount *const *>(p_variant->_data._mem) : nullptr;
}

static bool begins_with_count(const Variant &p_container) {
	const SafeRefCount *first = *reinterpret_cast<SafeRefCount *const *>(p_container._data._mem);
	const uint32_t before = first->get();
	const Variant copy = p_container;
	return first->get() == before + 1;
}

// Makes a Variant own the value whose bits it holds. Someone else keeps that value alive meanwhile.
void retain(Variant *p_variant) {
	if (p_variant->type == Variant::OBJECT) {
		const Variant::ObjData &data = p_variant->_get_obj();
		if (data.id.is_ref_counted()) {
			RefCounted *object = static_cast<RefCounted *>(data.obj);
			if (likely(counts_alone(object))) {
				// The engine's own objects are often shared with its threads.
				LocalCount::add(object->refcount, 1, object->script_instance);
			} else {
				object->reference();
			}
		}
	} else if (SafeRefCount *count = count_of_container(p_variant)) {
		LocalCount::add(*count, 1, true);
	} else if (p_variant->type == Variant::STRING) {
		if (const CowData<char32_t> &buffer = VariantInternal::get_string(p_variant)->_cowdata; buffer._ptr) {
			buffer._get_refcount()->increment();
		}
	} else {
		alignas(Variant) uint8_t copy[sizeof(Variant)];
		memnew_placement(copy, Variant(*p_variant));
		memcpy(static_cast<void *>(p_variant), copy, sizeof(Variant));
	}
}

static void release(Variant *p_variant, int64_t p_depth) {
	if (p_variant->type == Variant::STRING) {
		return VariantInternal::get_string(p_variant)->~String();
	}
	SafeRefCount *count = count_of_container(p_variant);
	if (p_variant->type == Variant::OBJECT) {
		const Variant::ObjData &data = p_variant->_get_obj();
		if (!data.id.is_ref_counted()) {
			return;
		}
		RefCounted *object = static_cast<RefCounted *>(data.obj);
		count = counts_alone(object) ? &object->refcount : nullptr;
	}
	// After this the value is not touched. The last reference goes the engine's way.
	if (count && LocalCount::add(*count, -1, false, 2)) {
		return;
	}
	call_depth = p_depth;
	p_variant->~Variant();
}

void claim_container(Variant *p_new) {
	if (SafeRefCount *count = count_of_container(p_new)) {
		LocalCount::claim_new(*count);
	}
}

// Whether an assignment of the same type gives up the old name or path before it takes the new one.
static _FORCE_INLINE_ bool drops_count_first(const Variant *p_variant) {
	const Variant::Type type = p_variant->type;
	return type == Variant::STRING_NAME || type == Variant::NODE_PATH || type == Variant::SIGNAL || (type == Variant::CALLABLE && VariantInternal::get_callable(p_variant)->is_standard());
}

// `Variant::operator=`, for a source without a count, which only the target's old value may be keeping alive.
static void assign(Variant *p_to, const Variant *p_from, int64_t p_depth) {
	alignas(Variant) uint8_t bits[sizeof(Variant)];
	Variant *spare = reinterpret_cast<Variant *>(bits);
	call_depth = p_depth;
	if (p_to->type != p_from->type) {
		memcpy(bits, static_cast<const void *>(p_from), sizeof(Variant));
		retain(spare);
		p_to->clear();
		memcpy(static_cast<void *>(p_to), bits, sizeof(Variant));
	} else if (p_to->type == Variant::OBJECT) {
		if (p_to->_get_obj().id != p_from->_get_obj().id) {
			memcpy(bits, static_cast<void *>(p_to), sizeof(Variant));
			p_to->_get_obj() = p_from->_get_obj();
			retain(p_to);
			release(spare, p_depth);
		}
	} else if (drops_count_first(p_to)) {
		*p_to = static_cast<const Variant &>(Variant(*p_from));
	} else {
		*p_to = *p_from;
	}
}

// As `Array::set` stores an element: the old value goes before the new one shows.
static void assign_element(Variant *p_to, const Variant *p_from, int64_t p_depth) {
	alignas(Variant) uint8_t copy[sizeof(Variant)];
	memcpy(copy, static_cast<const void *>(p_from), sizeof(Variant));
	retain(reinterpret_cast<Variant *>(copy));
	release(p_to, p_depth);
	memcpy(static_cast<void *>(p_to), copy, sizeof(Variant));
}

static void init(Variant *p_variant, int64_t p_type) {
	VariantInternal::initialize(memnew_placement(p_variant, Variant), Variant::Type(p_type));
	claim_container(p_variant);
}

static _FORCE_INLINE_ void run(GdjitFrame *p_frame, bool p_single_step, Variant *p_constants = nullptr) {
	p_frame->single_step = p_single_step;
	p_frame->constants = p_constants ? p_constants : static_cast<GDScriptFunction *>(p_frame->function)->_constants_ptr;
	Callable::CallError error;
	static_cast<GDScriptFunction *>(p_frame->function)->execute<true>(static_cast<GDScriptInstance *>(p_frame->instance), nullptr, 0, error, static_cast<GDScriptFunction::CallState *>(p_frame->state), p_frame);
}

static int64_t step(GdjitFrame *p_frame, int64_t p_ip, int64_t p_depth) {
	call_depth = p_depth;
	p_frame->ip = p_ip;
	run(p_frame, true);
	return p_frame->ip;
}

// A Variant's look-up needs no lock where the fast paths are in.
Object *find_object(uint64_t p_id) {
	alignas(Variant) uint8_t bits[sizeof(Variant)];
	Variant &variant = *memnew_placement(bits, Variant);
	variant.type = Variant::OBJECT;
	variant._get_obj().id = ObjectID(p_id);
	return variant.get_validated_object();
}

void lock(uint64_t p_id, int64_t p_locked) {
#ifdef DEBUG_ENABLED
	if (Object *object = find_object(p_id)) {
		p_locked ? object->_lock_index.ref() : object->_lock_index.unref();
	}
#endif
}

// `new` up to `_init`, into raw memory.
void new_object(Variant *r_object, GDScript *p_script, int64_t p_depth) {
	call_depth = p_depth;
	Callable::CallError error;
	new (r_object) Variant(p_script->_new(nullptr, -1, error));
	// Each instance counts its script.
	LocalCount::claim(p_script->refcount);
	if (r_object->is_ref_counted()) {
		LocalCount::claim(static_cast<RefCounted *>(r_object->_get_obj().obj)->refcount);
	}
}

static void link(GdjitFrame *p_frame) {
	if (p_frame->locked_id) {
		lock(p_frame->locked_id, true);
	}
	GDScriptLanguage::get_singleton()->enter_function(reinterpret_cast<GDScriptLanguage::CallLevel *>(p_frame->level), static_cast<GDScriptInstance *>(p_frame->instance),
			static_cast<GDScriptFunction *>(p_frame->function), static_cast<Variant *>(p_frame->stack), &p_frame->ip, &p_frame->line);
}

static void unlink(GdjitFrame *p_frame) {
	GDScriptLanguage::get_singleton()->exit_function();
	if (p_frame->locked_id) {
		lock(p_frame->locked_id, false);
	}
}

static void mark_edited(Object *p_object) {
#ifdef TOOLS_ENABLED
	p_object->_edited = true;
#endif
}

static int64_t truth(const Variant *p_variant) {
	return p_variant->booleanize();
}

static int64_t is_type(const GDScriptDataType *p_type, const Variant *p_variant) {
	return p_type->is_type(*p_variant);
}

static void call_method(const MethodBind *p_method, Object *p_object, const Variant **p_args, Variant *r_result, int64_t p_depth) {
	call_depth = p_depth;
	p_method->validated_call(p_object, p_args, r_result);
}

static void call_method_raw(const MethodBind *p_method, Object *p_object, const void **p_args, void *r_result, int64_t p_depth) {
	call_depth = p_depth;
	p_method->ptrcall(p_object, p_args, r_result);
}

static void set_depth(int64_t p_depth) {
	call_depth = p_depth;
}

static void emit_signal(const Variant *p_signal, const Variant **p_args, int64_t p_count, int64_t p_depth) {
	call_depth = p_depth;
	VariantInternal::get_signal(p_signal)->emit(p_args, p_count);
}

} // namespace GDScriptJit

namespace gdjit {

using namespace GDScriptJit;

rust::Vec<Fact> helper_addresses() {
	// The C library has functions of these names.
	using GDScriptJit::link, GDScriptJit::unlink;
	containers_are_plain = begins_with_count(Array()) && begins_with_count(Dictionary());
	rust::Vec<Fact> facts;
	GDJIT_ADD_HELPER(facts, retain);
	GDJIT_ADD_HELPER(facts, release);
	GDJIT_ADD_HELPER(facts, assign);
	GDJIT_ADD_HELPER(facts, assign_element);
	GDJIT_ADD_HELPER(facts, init);
	GDJIT_ADD_HELPER(facts, step);
	GDJIT_ADD_HELPER(facts, lock);
	GDJIT_ADD_HELPER(facts, find_object);
	GDJIT_ADD_HELPER(facts, new_object);
	GDJIT_ADD_HELPER(facts, link);
	GDJIT_ADD_HELPER(facts, unlink);
	GDJIT_ADD_HELPER(facts, mark_edited);
	GDJIT_ADD_HELPER(facts, truth);
	GDJIT_ADD_HELPER(facts, is_type);
	GDJIT_ADD_HELPER(facts, call_method);
	GDJIT_ADD_HELPER(facts, call_method_raw);
	GDJIT_ADD_HELPER(facts, set_depth);
	GDJIT_ADD_HELPER(facts, emit_signal);
	GDJIT_ADD_HELPER(facts, debugger_is_quiet);
	add_container_helpers(facts);
	add_builders(facts);
	add_callback_helpers(facts);
	return facts;
}

// The VM runs the call again, with every operand an object whose methods give that state.
void fail_unawaited(size_t p_frame, size_t p_state) {
	struct Echo : Object {
		Variant answer;

		Variant callp(const StringName &p_method, const Variant **p_args, int p_argcount, Callable::CallError &r_error) override {
			r_error.error = Callable::CallError::CALL_OK;
			return answer;
		}
	} echo;
	echo.answer = *at<Variant>(p_state);
	GdjitFrame &frame = *at<GdjitFrame>(p_frame);
	const GDScriptFunction &function = *static_cast<GDScriptFunction *>(frame.function);
	Vector<Variant> operands;
	operands.resize(function._stack_size + function._constant_count + frame.member_count);
	operands.fill(&echo);
	GdjitFrame stand_in = frame;
	stand_in.stack = stand_in.members = operands.ptrw();
	run(&stand_in, true, operands.ptrw());
	frame.ip = stand_in.ip;
}

void run_frame(size_t p_frame, bool p_single_step) {
	run(at<GdjitFrame>(p_frame), p_single_step);
}

void link_frame(size_t p_frame) {
	GDScriptJit::link(at<GdjitFrame>(p_frame));
}

void destroy_frame(size_t p_frame) {
	GdjitFrame *frame = at<GdjitFrame>(p_frame);
	GDScriptLanguage::get_singleton()->exit_function();
	Variant *stack = static_cast<Variant *>(frame->stack);
	const int size = static_cast<GDScriptFunction *>(frame->function)->_stack_size;
	// The VM's order: locals and temporaries, then self and the class.
	for (int i = 0; i < size; i++) {
		stack[(i + GDScriptFunction::FIXED_ADDRESSES_MAX) % size].~Variant();
	}
	if (frame->locked_id) {
		lock(frame->locked_id, false);
	}
}

uint32_t variant_tag(size_t p_variant) {
	return at<Variant>(p_variant)->get_type();
}

void init_variant(size_t p_variant, uint32_t p_type) {
	GDScriptJit::init(at<Variant>(p_variant), p_type);
}

void copy_variant(size_t p_variant, uint32_t p_type, rust::Slice<const uint8_t> p_bytes, bool p_pooled) {
	Variant *variant = memnew_placement(at<Variant>(p_variant), Variant);
	if (p_pooled) {
		VariantInternal::initialize(variant, Variant::Type(p_type));
		memcpy(variant->_data._ptr, p_bytes.data(), p_bytes.size());
	} else {
		variant->type = Variant::Type(p_type);
		memcpy(variant->_data._mem, p_bytes.data(), p_bytes.size());
		retain(variant);
	}
}

void destroy_variant(size_t p_variant) {
	at<Variant>(p_variant)->~Variant();
}

void move_variant(size_t p_to, size_t p_from) {
	*at<Variant>(p_to) = std::move(*at<Variant>(p_from));
}

} // namespace gdjit
