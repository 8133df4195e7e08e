// What a name means on a receiver that a running function holds. Each look-up follows the order of
// the engine's own dispatch, and gives up wherever that could depend on more than class and script.

#include "code_generator.h"
#include "glue.h"

#include "../gdscript_lambda_callable.h"

namespace gdjit {

using namespace GDScriptJit;

static void call_function(Resolution &r_found, const GDScriptFunction *p_function) {
	if (p_function && p_function->jit.notes) {
		r_found.action = Action::Function;
		r_found.address = address_of(p_function);
	}
}

static void call_method(Resolution &r_found, const MethodBind *p_method) {
	if (p_method) {
		r_found.method = describe(p_method);
		r_found.action = r_found.method.found ? Action::Method : Action::Unknown;
	}
}

static void resolve_native_property(Resolution &r_found, const Object *p_object, Access p_access, const StringName &p_name) {
	const bool reading = p_access == Access::Get || p_access == Access::GetNative;
	ClassDB::Locker::Lock lock(ClassDB::Locker::STATE_READ);
	for (const ClassDB::ClassInfo *info = ClassDB::classes.getptr(p_object->get_class_name()); info; info = info->inherits_ptr) {
		if (const ClassDB::PropertySetGet *property = info->property_setget.getptr(p_name)) {
			if (property->index < 0) {
				call_method(r_found, reading ? property->_getptr : property->_setptr);
			}
			return;
		}
		if (reading && (info->constant_map.has(p_name) || info->method_map.has(p_name) || info->signal_map.has(p_name))) {
			return;
		}
	}
}

// Returns whether the script has a say on the name, other than through a member.
static bool resolve_static(Resolution &r_found, const GDScript *p_script, Access p_access, const StringName &p_name, bool p_on_instance) {
	const bool reading = p_access == Access::Get;
	const StringName &fallback = reading ? GDScriptLanguage::get_singleton()->strings._get : GDScriptLanguage::get_singleton()->strings._set;
	for (; p_script; p_script = p_script->base.ptr()) {
		if (const Variant *constant = reading ? p_script->constants.getptr(p_name) : nullptr) {
			r_found.action = Action::Constant;
			r_found.constant = describe(*constant);
			return true;
		}
		if (const GDScript::MemberInfo *variable = p_script->static_variables_indices.getptr(p_name)) {
			if (!(reading ? variable->getter : variable->setter)) {
				r_found.action = Action::Static;
				r_found.address = address_of(p_script);
				r_found.index = variable->index;
				r_found.data_type = describe(variable->data_type);
			}
			return true;
		}
		if (reading && p_on_instance && p_script->_signals.has(p_name)) {
			r_found.action = Action::Signal;
			return true;
		}
		if (reading && p_on_instance && p_script->member_functions.has(p_name) && !p_script->rpc_config.has(p_name)) {
			r_found.action = Action::Callable;
			return true;
		}
		const bool shadows = reading && (p_script->member_functions.has(p_name) || p_script->subclasses.has(p_name));
		if (shadows || (p_on_instance && p_script->member_functions.has(fallback))) {
			return true;
		}
	}
	return false;
}

static void resolve_property(Resolution &r_found, const Object *p_object, const GDScript *p_script, Access p_access, const StringName &p_name) {
	if (const GDScript::MemberInfo *member = p_script ? p_script->member_indices.getptr(p_name) : nullptr) {
		r_found.data_type = describe(member->data_type);
		const StringName &accessor = p_access == Access::Get ? member->getter : member->setter;
		if (accessor) {
			call_function(r_found, find_function(p_script, accessor));
		} else {
			r_found.action = Action::Member;
			r_found.index = member->index;
		}
	} else if (!resolve_static(r_found, p_script, p_access, p_name, true) && !p_object->_extension) {
		resolve_native_property(r_found, p_object, p_access, p_name);
	}
}

static void resolve_call(Resolution &r_found, const Object *p_object, const GDScript *p_script, const StringName &p_name) {
	if (has_own_dispatch(p_name)) {
		return;
	}
	const MethodBind *method = ClassDB::get_method(p_object->get_class_name(), p_name);
	if (const GDScriptFunction *function = find_function(p_script, p_name)) {
		// A debug build checks a null result against the native method of the same name.
		if (!method || method->has_return()) {
			call_function(r_found, function);
		}
	} else if (!p_object->_extension) {
		call_method(r_found, method);
	}
}

static void resolve_new(Resolution &r_found, GDScript *p_script) {
	const StringName base = p_script->get_instance_base_type();
	if (!ClassDB::can_instantiate(base) || ClassDB::get_api_type(base) != ClassDB::API_CORE) {
		return;
	}
	r_found.plain = base == SNAME("RefCounted") && !find_function(p_script, SNAME("_notification"));
	for (const GDScript *script = p_script; script; script = script->base.ptr()) {
		if (!script->implicit_initializer) {
			return;
		}
		r_found.initialisers.push_back(address_of(script->implicit_initializer));
	}
	std::reverse(r_found.initialisers.begin(), r_found.initialisers.end());
	r_found.action = Action::New;
	r_found.address = address_of(p_script->_super_constructor(p_script));
	r_found.index = p_script->member_indices.size();
}

// Lists the scripts whose change would void the answer. Returns whether all of them are usable.
static bool depend_on(Resolution &r_found, const GDScript *p_script) {
	bool valid = true;
	for (; p_script; p_script = p_script->base.ptr()) {
		r_found.scripts.push_back(address_of(p_script));
		valid = valid && p_script->valid;
	}
	return valid;
}

// Scripts, class objects and the Java wrappers have dispatch of their own.
static bool dispatches_plainly(const Object *p_object) {
	return !Object::cast_to<Script>(p_object) && !Object::cast_to<GDScriptNativeClass>(p_object) && !p_object->get_class().begins_with("Java") && p_object->get_class() != "JNISingleton";
}

static Receiver identify_lambda(const Callable &p_callable) {
	Receiver receiver = {};
	const CallableCustom *custom = p_callable.is_custom() ? p_callable.get_custom() : nullptr;
	if (const auto *plain = dynamic_cast<const GDScriptLambdaCallable *>(custom)) {
		receiver.lambda = address_of(plain->function.ptr);
	} else if (const auto *on_self = dynamic_cast<const GDScriptLambdaSelfCallable *>(custom)) {
		receiver.lambda = address_of(on_self->function.ptr);
		receiver.lambda_on_self = true;
	}
	receiver.native_class = receiver.lambda ? *reinterpret_cast<const size_t *>(custom) : 0;
	return receiver;
}

static Receiver identify_object(const Object *p_object) {
	Receiver receiver = {};
	if (!p_object || !p_object->_gdtype_ptr) {
		return receiver;
	}
	const GDScriptInstance *instance = instance_of(p_object);
	if (p_object->script_instance && !instance) {
		return receiver;
	}
	receiver.native_class = address_of(p_object->_gdtype_ptr);
	receiver.script = instance ? address_of(instance->script.ptr()) : 0;
	receiver.script_object = !instance && Object::cast_to<GDScript>(p_object) ? address_of(p_object) : 0;
	return receiver;
}

Receiver identify(size_t p_variant) {
	if (at<Variant>(p_variant)->get_type() != Variant::CALLABLE) {
		return identify_object(at<Variant>(p_variant)->get_validated_object());
	}
	const Callable &callable = *VariantInternal::get_callable(at<Variant>(p_variant));
	if (!callable.is_standard()) {
		return identify_lambda(callable);
	}
	Receiver receiver = identify_object(callable.get_object());
	receiver.method = address_of(callable.method._data);
	return receiver.script ? receiver : Receiver{};
}

static Resolution resolve_name(const GDScriptFunction &p_function, Access p_access, size_t p_variant, const StringName &p_name) {
	Resolution found = {};
	if (p_access == Access::Super) {
		if (depend_on(found, p_function._script)) {
			call_function(found, find_function(p_function._script->base.ptr(), p_name));
		}
		return found;
	}

	const Receiver receiver = identify(p_variant);
	if (!receiver.native_class) {
		return found;
	}
	if (const GDScriptFunction *lambda = at<GDScriptFunction>(receiver.lambda)) {
		if (depend_on(found, lambda->_script) && p_access == Access::Call && p_name == SNAME("call")) {
			call_function(found, lambda);
			found.counted = ClassDB::is_parent_class(lambda->_script->get_instance_base_type(), SNAME("RefCounted"));
		}
		return found;
	}
	const Callable *callable = receiver.method ? VariantInternal::get_callable(at<Variant>(p_variant)) : nullptr;
	const Object *object = callable ? callable->get_object() : at<Variant>(p_variant)->get_validated_object();
	const GDScript *script = at<GDScript>(receiver.script_object ? receiver.script_object : receiver.script);
	if (!depend_on(found, script)) {
		return found;
	}
	found.stable = script && !script->jit.swapped;
	found.counted = script && ClassDB::is_parent_class(script->get_instance_base_type(), SNAME("RefCounted"));

	if (callable) {
		if (p_access == Access::Call && p_name == SNAME("call") && object && dispatches_plainly(object)) {
			resolve_call(found, object, script, callable->method);
		}
	} else if (p_access == Access::New) {
		if (receiver.script_object) {
			resolve_new(found, at<GDScript>(receiver.script_object));
		}
	} else if (p_access == Access::GetNative || p_access == Access::SetNative) {
		if (!object->_extension) {
			resolve_native_property(found, object, p_access, p_name);
		}
	} else if (receiver.script_object) {
		if (p_access == Access::Call) {
			const GDScriptFunction *callee = find_function(script, p_name);
			if (callee && callee->is_static() && !ClassDB::has_method(object->get_class_name(), p_name)) {
				call_function(found, callee);
			} else if (!callee && p_name == SNAME("new")) {
				resolve_new(found, at<GDScript>(receiver.script_object));
			}
		} else if (!ClassDB::has_property(object->get_class_name(), p_name) && !object->has_method(p_name) && !object->has_signal(p_name) && !ClassDB::has_integer_constant(object->get_class_name(), p_name) && p_name != CoreStringName(script)) {
			resolve_static(found, script, p_access, p_name, false);
		}
	} else if (dispatches_plainly(object)) {
		if (p_access == Access::Call) {
			resolve_call(found, object, script, p_name);
		} else {
			resolve_property(found, object, script, p_access, p_name);
		}
	}
	return found;
}

// Looks from the outside in, since the `_owner` of a class that a reload has dropped can be freed.
static bool holds(const GDScript *p_outer, const GDScript *p_class) {
	if (!p_outer) {
		return false;
	}
	for (const KeyValue<StringName, Ref<GDScript>> &inner : p_outer->subclasses) {
		if (holds(inner.value.ptr(), p_class)) {
			return true;
		}
	}
	return p_outer == p_class;
}

Resolution resolve(size_t p_function, Access p_access, size_t p_variant, uint32_t p_name) {
	const GDScriptFunction &function = *at<GDScriptFunction>(p_function);
	Resolution found = resolve_name(function, p_access, p_variant, p_access == Access::New ? StringName() : function.global_names[p_name]);
	// A frame that machine code starts takes no reference to its script, so something else has to hold that.
	if (found.action == Action::Function && p_access != Access::Super) {
		GDScript *script = at<GDScript>(found.scripts[0]);
		if (!script->jit.cached && !holds(ObjectDB::get_instance<GDScript>(function.jit.notes->root_script), script)) {
			found.action = Action::Unknown;
		}
	}
	return found;
}

size_t member_address(size_t p_variant, uint32_t p_index) {
	const Object *object = at<Variant>(p_variant)->get_validated_object();
	const GDScriptInstance *instance = object ? instance_of(object) : nullptr;
	return instance && p_index < instance->members.size() ? address_of(&instance->members[p_index]) : 0;
}

size_t element_address(size_t p_array, size_t p_index) {
	const Variant &base = *at<Variant>(p_array);
	const Variant &key = *at<Variant>(p_index);
	if (base.get_type() == Variant::DICTIONARY) {
		const Dictionary &dictionary = *VariantInternal::get_dictionary(&base);
		return dictionary.is_typed_key() ? 0 : address_of(dictionary.getptr(key));
	}
	if (base.get_type() != Variant::ARRAY || key.get_type() != Variant::INT) {
		return 0;
	}
	const Array &array = *VariantInternal::get_array(&base);
	const int64_t index = key.operator int64_t() < 0 ? key.operator int64_t() + array.size() : key.operator int64_t();
	return index >= 0 && index < array.size() ? address_of(&array[index]) : 0;
}

} // namespace gdjit
