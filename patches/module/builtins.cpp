// Look-ups in the engine's tables of operators, constructors, methods and utilities.

#include "glue.h"

namespace gdjit {

using namespace GDScriptJit;

static Builtin find_operator(Variant::Operator p_operator, Variant::Type p_left, Variant::Type p_right) {
	Builtin found = {};
	found.validated = address_of(Variant::get_validated_operator_evaluator(p_operator, p_left, p_right));
	found.raw = address_of(Variant::get_ptr_operator_evaluator(p_operator, p_left, p_right));
	found.found = found.validated;
	found.returns = true;
	found.is_const = true;
	found.result = Variant::get_operator_return_type(p_operator, p_left, p_right);
	found.parameters = { uint32_t(p_left), uint32_t(p_right) };
	return found;
}

// With `p_exact`, the constructor that the bytecode generator validates; without, the one that `Variant::construct` picks.
static Builtin find_constructor(Variant::Type p_type, rust::Slice<const uint32_t> p_types, bool p_exact) {
	for (int i = 0; i < Variant::get_constructor_count(p_type); i++) {
		Builtin found = {};
		found.found = Variant::get_constructor_argument_count(p_type, i) == int(p_types.size());
		for (size_t j = 0; found.found && j < p_types.size(); j++) {
			const Variant::Type given = Variant::Type(p_types[j]);
			const Variant::Type wanted = Variant::get_constructor_argument_type(p_type, i, j);
			found.found = p_exact ? given == wanted : Variant::can_convert_strict(given, wanted);
			found.parameters.push_back(wanted);
		}
		if (found.found) {
			found.validated = address_of(Variant::get_validated_constructor(p_type, i));
			found.raw = address_of(Variant::get_ptr_constructor(p_type, i));
			found.returns = true;
			found.is_const = true;
			found.result = p_type;
			return found;
		}
	}
	return {};
}

static Builtin find_method(Variant::Type p_type, const StringName &p_name) {
	Builtin found = {};
	if (!Variant::has_builtin_method(p_type, p_name)) {
		return found;
	}
	found.found = true;
	found.vararg = Variant::is_builtin_method_vararg(p_type, p_name);
	found.validated = address_of(Variant::get_validated_builtin_method(p_type, p_name));
	found.raw = address_of(Variant::get_ptr_builtin_method(p_type, p_name));
	found.returns = Variant::has_builtin_method_return_value(p_type, p_name);
	found.result = Variant::get_builtin_method_return_type(p_type, p_name);
	found.is_const = Variant::is_builtin_method_const(p_type, p_name);
	found.is_static = Variant::is_builtin_method_static(p_type, p_name);
	for (int i = 0; i < Variant::get_builtin_method_argument_count(p_type, p_name); i++) {
		found.parameters.push_back(Variant::get_builtin_method_argument_type(p_type, p_name, i));
	}
	// The copy shares its values with the engine's table, which outlives all code.
	const Vector<Variant> defaults = Variant::get_builtin_method_default_arguments(p_type, p_name);
	for (const Variant &value : defaults) {
		found.defaults.push_back(describe(value));
	}
	return found;
}

static Builtin find_utility(const StringName &p_name) {
	Builtin found = {};
	if (!Variant::has_utility_function(p_name)) {
		return found;
	}
	found.found = true;
	found.vararg = Variant::is_utility_function_vararg(p_name);
	found.validated = address_of(Variant::get_validated_utility_function(p_name));
	found.raw = address_of(Variant::get_ptr_utility_function(p_name));
	found.returns = Variant::has_utility_function_return_value(p_name);
	found.result = Variant::get_utility_function_return_type(p_name);
	found.is_const = Variant::get_utility_function_type(p_name) != Variant::UTILITY_FUNC_TYPE_GENERAL;
	for (int i = 0; !found.vararg && i < Variant::get_utility_function_argument_count(p_name); i++) {
		found.parameters.push_back(Variant::get_utility_function_argument_type(p_name, i));
	}
	return found;
}

static Builtin find_field(Variant::Type p_type, const StringName &p_name) {
	Builtin found = {};
	found.validated = address_of(Variant::get_member_validated_getter(p_type, p_name));
	found.raw = address_of(Variant::get_member_ptr_getter(p_type, p_name));
	found.found = found.validated;
	found.returns = true;
	found.is_const = true;
	found.result = Variant::get_member_type(p_type, p_name);
	found.parameters = { uint32_t(p_type) };
	return found;
}

Builtin find_builtin(BuiltinKind p_kind, uint32_t p_subject, rust::Str p_name, rust::Slice<const uint32_t> p_types) {
	const Variant::Type type = Variant::Type(p_subject);
	const StringName name = String::utf8(p_name.data(), p_name.size());
	switch (p_kind) {
		case BuiltinKind::Operator:
			return find_operator(Variant::Operator(p_subject), Variant::Type(p_types[0]), Variant::Type(p_types[1]));
		case BuiltinKind::ExactConstructor:
		case BuiltinKind::Constructor:
			return find_constructor(type, p_types, p_kind == BuiltinKind::ExactConstructor);
		case BuiltinKind::Method:
			return find_method(type, name);
		case BuiltinKind::Utility:
			return find_utility(name);
		case BuiltinKind::Field:
			return find_field(type, name);
	}
	return {};
}

} // namespace gdjit
