// Copies of a function and of the engine's signatures, as plain data.

#include "code_generator.h"
#include "glue.h"

#include "core/variant/variant_utility.h"

namespace GDScriptJit {

rust::String describe(const String &p_text) {
	const CharString text = p_text.utf8();
	return rust::String::lossy(text.get_data(), text.length());
}

static size_t pooled_bytes(Variant::Type p_type) {
	switch (p_type) {
		case Variant::TRANSFORM2D:
			return sizeof(Transform2D);
		case Variant::AABB:
			return sizeof(::AABB);
		case Variant::BASIS:
			return sizeof(Basis);
		case Variant::TRANSFORM3D:
			return sizeof(Transform3D);
		case Variant::PROJECTION:
			return sizeof(Projection);
		default:
			return 0;
	}
}

// The compiler compares strings only as the keys of records.
constexpr int MAX_KEY_LENGTH = 64;

gdjit::Constant describe(const Variant &p_value) {
	gdjit::Constant constant = {};
	constant.tag = p_value.get_type();
	const size_t pooled = pooled_bytes(p_value.get_type());
	const uint8_t *bytes = pooled ? static_cast<const uint8_t *>(p_value._data._ptr) : p_value._data._mem;
	std::copy_n(bytes, pooled ? pooled : sizeof(p_value._data), std::back_inserter(constant.bytes));
	if (const GDScriptNativeClass *native = Object::cast_to<GDScriptNativeClass>(p_value.get_validated_object())) {
		constant.class_name = address_of(native->get_name()._data);
	}
	constant.hash = p_value.get_type() == Variant::STRING ? p_value.hash() : 0;
	if (p_value.is_string() && String(p_value).length() <= MAX_KEY_LENGTH) {
		std::copy_n(String(p_value).ptr(), String(p_value).length(), std::back_inserter(constant.text));
	}
	constant.is_gdscript = Object::cast_to<GDScript>(p_value.get_validated_object());
	return constant;
}

// The engine's accessor returns a copy, which counts the type's script. On the compiler's thread that takes a local count back.
static const GDScriptDataType &element_type(const GDScriptDataType &p_type, int p_index) {
	static const GDScriptDataType any = GDScriptDataType();
	return p_type.has_container_element_type(p_index) ? p_type.container_element_types[p_index] : any;
}

gdjit::DataType describe(const GDScriptDataType &p_type) {
	gdjit::DataType type = {};
	type.address = address_of(&p_type);
	const auto named = [](const GDScriptDataType &p_named) {
		return gdjit::NamedType{ uint32_t(p_named.builtin_type), address_of(p_named.native_type._data), address_of(p_named.script_type) };
	};
	const bool has_elements = p_type.kind == GDScriptDataType::BUILTIN && p_type.has_container_element_types();
	type.first = named(has_elements ? element_type(p_type, 0) : p_type);
	type.values = named(element_type(p_type, 1));
	switch (p_type.kind) {
		case GDScriptDataType::VARIANT:
			type.kind = gdjit::TypeKind::Any;
			break;
		case GDScriptDataType::BUILTIN:
			type.kind = !has_elements ? gdjit::TypeKind::Builtin : (p_type.builtin_type == Variant::ARRAY ? gdjit::TypeKind::TypedArray : gdjit::TypeKind::TypedDictionary);
			break;
		case GDScriptDataType::NATIVE:
			type.kind = gdjit::TypeKind::Native;
			break;
		case GDScriptDataType::GDSCRIPT:
			type.kind = gdjit::TypeKind::Script;
			break;
		default:
			type.kind = gdjit::TypeKind::Other;
	}
	return type;
}

gdjit::Builtin describe(const MethodBind *p_method) {
	gdjit::Builtin method = {};
	method.found = !p_method->is_vararg();
	method.validated = address_of(p_method);
	method.is_static = p_method->is_static();
	method.returns = p_method->has_return();
	if (method.found) {
		method.result = p_method->get_argument_type(-1);
		for (int i = 0; i < p_method->get_argument_count(); i++) {
			const Variant::Type type = p_method->get_argument_type(i);
			method.parameters.push_back(type);
			// The class database keeps the name alive.
			method.class_names.push_back(type == Variant::OBJECT ? address_of(p_method->get_argument_info(i).class_name._data) : 0);
		}
		for (const Variant &value : p_method->get_default_arguments()) {
			method.defaults.push_back(describe(value));
		}
	}
	return method;
}

} // namespace GDScriptJit

namespace gdjit {

using namespace GDScriptJit;

size_t watch(size_t p_function) {
	GDScriptFunction &function = *at<GDScriptFunction>(p_function);
	function.jit.known = true;
	return function._code_size;
}

FunctionSnapshot snapshot(size_t p_function) {
	const GDScriptFunction &function = *at<GDScriptFunction>(p_function);
	FunctionSnapshot copy = {};
	copy.name = describe(function.name.operator String());
	copy.source = describe(function.source.operator String());
	copy.line = function._initial_line;
	copy.script = address_of(function._script);
	copy.stack_size = function._stack_size;
	copy.vararg = function.is_vararg();
	copy.constants_address = address_of(function._constants_ptr);
	std::copy_n(function._code_ptr, function._code_size, std::back_inserter(copy.code));
	for (int position : function.default_arguments) {
		copy.default_arguments.push_back(position);
	}
	for (const GDScriptDataType &type : function.argument_types) {
		copy.parameters.push_back(describe(type));
	}
	for (const KeyValue<int, Variant::Type> &slot : function.temporary_slots) {
		copy.temporaries.push_back(Temporary{ uint32_t(slot.key), uint32_t(slot.value) });
	}
	for (const Variant &constant : function.constants) {
		copy.constants.push_back(describe(constant));
	}
	for (const StringName &name : function.global_names) {
		copy.names.push_back(Name{ describe(name.operator String()), address_of(name._data) });
	}
	for (const MethodBind *method : function.methods) {
		copy.methods.push_back(describe(method));
	}
	for (const GDScriptFunction *lambda : function.lambdas) {
		copy.lambdas.push_back(address_of(lambda));
	}
	if (const Notes *notes = function.jit.notes) {
		LocalVector<GDScriptJit::Note> instructions;
		LocalVector<uint32_t> lines;
		copy.first_temporary = notes->unpack(instructions, lines);
		for (const GDScriptJit::Note &note : instructions) {
			gdjit::Note plain = { note.end, note.detail, {} };
			std::copy_n(note.types, GDScriptJit::Note::MAX_TYPES, plain.types.begin());
			copy.notes.push_back(plain);
		}
		for (const StringName &name : notes->names) {
			copy.noted_names.push_back(describe(name.operator String()));
		}
		std::copy_n(lines.ptr(), lines.size(), std::back_inserter(copy.lines));
	}
	return copy;
}

Constant array_of_constants(size_t p_function, rust::Slice<const uint32_t> p_constants) {
	const GDScriptFunction &function = *at<GDScriptFunction>(p_function);
	Array array;
	for (uint32_t index : p_constants) {
		array.push_back(function.constants[index]);
	}
	function.jit.notes->shared_literals.push_back(array);
	return describe(Variant(array));
}

Constant convert_constant(size_t p_function, uint32_t p_constant, uint32_t p_type) {
	const GDScriptFunction &function = *at<GDScriptFunction>(p_function);
	const Variant converted = VariantUtilityFunctions::type_convert(function.constants[p_constant], Variant::Type(p_type));
	function.jit.notes->shared_literals.push_back(converted);
	return describe(converted);
}

} // namespace gdjit
