// The methods of `Array` that call back, going straight to the script's function for each element.
//
// Each gets raw memory for its result, and these parts: the array, `reduce`'s first value or null, and then
// either a Callable or the parts of a lambda that is not built.

#include "glue.h"

#include "../gdscript_lambda_callable.h"

namespace GDScriptJit {

// Fails as a callback just did, so that the engine's own method can report it.
struct FailedCall : CallableCustom {
	Callable original;
	Callable::CallError error;

	FailedCall(const Callable &p_original, const Callable::CallError &p_error) :
			original(p_original), error(p_error) {}

	uint32_t hash() const override { return 0; }
	String get_as_text() const override { return String(original); }
	CompareEqualFunc get_compare_equal_func() const override { return nullptr; }
	CompareLessFunc get_compare_less_func() const override { return nullptr; }
	bool is_valid() const override { return true; }
	StringName get_method() const override { return original.get_method(); }
	ObjectID get_object() const override { return original.get_object_id(); }
	void get_bound_arguments(Vector<Variant> &r_arguments) const override { original.get_bound_arguments_ref(r_arguments); }
	int get_unbound_arguments_count() const override { return original.get_unbound_arguments_count(); }
	void call(const Variant **, int, Variant &, Callable::CallError &r_error) const override { r_error = error; }
};

class Callback {
	static constexpr int MAX_CAPTURES = 16;

	const Variant **parts;
	const int64_t part_count;
	Variant built;
	Callable::CallError error;

	// A reload replaces a lambda's function, so that is read through a pointer.
	GDScriptFunction *const *lambda = nullptr;
	StringName method;
	// The receiver of the method, or the lambda's self.
	ObjectID self;
	// The captures, then the arguments.
	const Variant *arguments[MAX_CAPTURES + 2];
	int captures = 0;
	bool captures_can_be_freed = false;

	template <typename F>
	void use_lambda(GDScriptFunction *const *p_function, int64_t p_captures, F p_capture) {
		lambda = p_captures <= MAX_CAPTURES ? p_function : nullptr;
		for (; lambda && captures < p_captures; captures++) {
			const Variant *capture = arguments[captures] = p_capture(captures);
			captures_can_be_freed |= capture->get_type() == Variant::OBJECT && !capture->is_ref_counted();
		}
	}

	template <typename T>
	void use_lambda(const T *p_lambda) {
		use_lambda(&p_lambda->function.ptr, p_lambda->captures.size(), [&](int p_index) { return &p_lambda->captures[p_index]; });
	}

	bool has_freed_capture() const {
		return captures_can_be_freed && std::any_of(arguments, arguments + captures, [](const Variant *p_capture) {
			bool freed = false;
			p_capture->get_validated_object_with_check(freed);
			return freed;
		});
	}

	// The function to call, or null for any case that is the engine's to handle.
	_FORCE_INLINE_ GDScriptFunction *find_target(GDScriptInstance *&r_instance) const {
		if (self.is_valid()) {
			const Object *object = find_object(self);
			r_instance = object ? instance_of(object) : nullptr;
			if (!r_instance) {
				return nullptr;
			}
		}
		if (lambda) {
			return has_freed_capture() ? nullptr : *lambda;
		}
		return r_instance && method && r_instance->script->valid ? find_function(r_instance->script.ptr(), method) : nullptr;
	}

	_NO_INLINE_ Variant call_slowly(int p_count) {
		Variant result;
		error = {};
		callable().callp(arguments + captures, p_count, result, error);
		return result;
	}

	_FORCE_INLINE_ Variant call(GDScriptFunction *p_function, GDScriptInstance *p_instance, int p_count) {
		const bool locks = !lambda && !self.is_ref_counted();
		if (locks) {
			lock(self, true);
		}
		Variant result = p_function->call(p_instance, arguments, captures + p_count, error);
		if (locks) {
			lock(self, false);
		}
		// Nothing has run if the arguments do not suit.
		if (unlikely(failed())) {
			result = call_slowly(p_count);
		}
		return result;
	}

public:
	Callback(const Variant **p_parts, int64_t p_count) :
			parts(p_parts + 2), part_count(p_count - 2) {
		if (part_count > 1) {
			use_lambda(reinterpret_cast<GDScriptFunction *const *>(VariantInternal::get_int(parts[part_count - 1])), part_count - 2, [&](int p_index) { return parts[p_index]; });
			const Variant *owner = parts[part_count - 2];
			self = owner->get_type() == Variant::OBJECT ? owner->_get_obj().id : ObjectID();
		} else if (!callable().is_custom()) {
			self = callable().get_object_id();
			method = has_own_dispatch(callable().method) ? StringName() : callable().method;
		} else if (const auto *plain = dynamic_cast<const GDScriptLambdaCallable *>(callable().custom)) {
			use_lambda(plain);
		} else if (const auto *on_self = dynamic_cast<const GDScriptLambdaSelfCallable *>(callable().custom)) {
			self = on_self->get_object();
			// A freed object has lost its id, and the engine reports that.
			if (self.is_valid()) {
				use_lambda(on_self);
			}
		}
	}

	const Callable &callable() {
		if (part_count > 1 && built.get_type() == Variant::NIL) {
			build_lambda(&built, parts, part_count);
		}
		return *VariantInternal::get_callable(part_count > 1 ? &built : parts[0]);
	}

	template <typename... Variants>
	_FORCE_INLINE_ Variant operator()(const Variants &...p_arguments) {
		int next = captures;
		((arguments[next++] = &p_arguments), ...);
		GDScriptInstance *instance = nullptr;
		GDScriptFunction *function = find_target(instance);
		return likely(function) ? call(function, instance, sizeof...(Variants)) : call_slowly(sizeof...(Variants));
	}

	bool failed() const {
		return error.error != Callable::CallError::CALL_OK;
	}

	Callable failure() {
		return Callable(memnew(FailedCall(callable(), error)));
	}
};

static _FORCE_INLINE_ bool holds(const Variant &p_value) {
	return p_value.get_type() == Variant::BOOL ? *VariantInternal::get_bool(&p_value) : p_value.booleanize();
}

// A callback can change the array, so each use reads it afresh.
static _FORCE_INLINE_ Vector<Variant> &elements_of(const Variant *p_array) {
	return shape_of(p_array).array;
}

static void map_array(Variant *r_result, const Variant **p_parts, int64_t p_count) {
	Callback callback(p_parts, p_count);
	const int64_t size = elements_of(p_parts[0]).size();
	Variant *mapped = new_array(r_result, size, Variant::NIL, nullptr, nullptr);
	for (int64_t i = 0; i < MIN(size, elements_of(p_parts[0]).size()); i++) {
		new (&mapped[i]) Variant(callback(elements_of(p_parts[0])[i]));
		if (unlikely(callback.failed())) {
			*r_result = Array{ elements_of(p_parts[0])[i] }.map(callback.failure());
			return;
		}
	}
}

static void filter_array(Variant *r_result, const Variant **p_parts, int64_t p_count) {
	Callback callback(p_parts, p_count);
	new_array(r_result, 0, Variant::NIL, nullptr, nullptr);
	shape_of(r_result).typed = shape_of(p_parts[0]).typed;
	Vector<Variant> &kept = elements_of(r_result);
	for (int64_t i = 0; i < elements_of(p_parts[0]).size(); i++) {
		const Variant verdict = callback(elements_of(p_parts[0])[i]);
		if (unlikely(callback.failed())) {
			*r_result = Array{ elements_of(p_parts[0])[i] }.filter(callback.failure());
			return;
		}
		if (holds(verdict)) {
			if (kept.is_empty()) {
				CRASH_COND(kept.reserve(elements_of(p_parts[0]).size() - i));
			}
			kept.push_back(elements_of(p_parts[0])[i]);
		}
	}
}

static void reduce_array(Variant *r_result, const Variant **p_parts, int64_t p_count) {
	Callback callback(p_parts, p_count);
	const bool starts_inside = p_parts[1]->get_type() == Variant::NIL && !elements_of(p_parts[0]).is_empty();
	Variant &total = *memnew_placement(r_result, Variant(starts_inside ? elements_of(p_parts[0])[0] : *p_parts[1]));
	for (int64_t i = starts_inside; i < elements_of(p_parts[0]).size(); i++) {
		Variant next = callback(total, elements_of(p_parts[0])[i]);
		if (unlikely(callback.failed())) {
			total = Array{ total, elements_of(p_parts[0])[i] }.reduce(callback.failure(), Variant());
			return;
		}
		total = std::move(next);
	}
}

// `any` looks for a true verdict, and `all` for a false one.
template <bool ANY>
static void search_array(Variant *r_result, const Variant **p_parts, int64_t p_count) {
	Callback callback(p_parts, p_count);
	Variant &answer = *memnew_placement(r_result, Variant(!ANY));
	for (int64_t i = 0; i < elements_of(p_parts[0]).size(); i++) {
		const Variant verdict = callback(elements_of(p_parts[0])[i]);
		if (unlikely(callback.failed())) {
			const Array culprit = { elements_of(p_parts[0])[i] };
			answer = ANY ? culprit.any(callback.failure()) : culprit.all(callback.failure());
			return;
		}
		if (holds(verdict) == ANY) {
			answer = ANY;
			return;
		}
	}
}

struct CallbackOrder {
	Callback &callback;

	_FORCE_INLINE_ bool operator()(const Variant &p_left, const Variant &p_right) const {
		const Variant verdict = callback(p_left, p_right);
		return unlikely(callback.failed()) ? CallableComparator{ callback.failure() }(p_left, p_right) : holds(verdict);
	}
};

static void sort_array(Variant *r_result, const Variant **p_parts, int64_t p_count) {
	Callback callback(p_parts, p_count);
	memnew_placement(r_result, Variant);
	if (shape_of(p_parts[0]).read_only) {
		Array(*p_parts[0]).sort_custom(Callable());
	} else {
		elements_of(p_parts[0]).sort_custom<CallbackOrder, true>(callback);
	}
}

void add_callback_helpers(rust::Vec<gdjit::Fact> &r_facts) {
	constexpr auto &any_in_array = search_array<true>;
	constexpr auto &all_in_array = search_array<false>;
	GDJIT_ADD_HELPER(r_facts, map_array);
	GDJIT_ADD_HELPER(r_facts, filter_array);
	GDJIT_ADD_HELPER(r_facts, reduce_array);
	GDJIT_ADD_HELPER(r_facts, any_in_array);
	GDJIT_ADD_HELPER(r_facts, all_in_array);
	GDJIT_ADD_HELPER(r_facts, sort_array);
}

} // namespace GDScriptJit
