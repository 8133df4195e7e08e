#include "code_generator.h"

#include "glue.h"

#include <algorithm>

using GDScriptJit::Note;

void GDScriptJit::Notes::pack(uint32_t p_first_temporary, const LocalVector<Note> &p_instructions, const LocalVector<uint32_t> &p_lines) {
	LocalVector<uint8_t> bytes;
	const auto put = [&](uint32_t p_number) {
		for (; p_number >= 0x80; p_number >>= 7) {
			bytes.push_back(0x80 | (p_number & 0x7f));
		}
		bytes.push_back(p_number);
	};
	put(p_first_temporary);
	put(p_lines.size());
	for (uint32_t number : p_lines) {
		put(number);
	}
	for (const Note &note : p_instructions) {
		int count = Note::MAX_TYPES;
		while (count > 0 && note.types[count - 1] == Note::UNTYPED) {
			count--;
		}
		put(note.end);
		put(note.detail);
		put(count);
		std::for_each_n(note.types, count, put);
	}
	copy_tightly(bytes, packed);
}

uint32_t GDScriptJit::Notes::unpack(LocalVector<Note> &r_instructions, LocalVector<uint32_t> &r_lines) const {
	uint32_t position = 0;
	const auto take = [&] {
		uint32_t number = 0;
		for (int shift = 0;; shift += 7) {
			const uint8_t byte = packed[position++];
			number |= uint32_t(byte & 0x7f) << shift;
			if (byte < 0x80) {
				return number;
			}
		}
	};
	const uint32_t first_temporary = take();
	r_lines.resize(take());
	std::generate_n(r_lines.ptr(), r_lines.size(), take);
	while (position < packed.size()) {
		Note note;
		note.end = take();
		note.detail = take();
		memset(note.types, Note::UNTYPED, sizeof(note.types));
		std::generate_n(note.types, take(), take);
		r_instructions.push_back(note);
	}
	return first_temporary;
}

uint16_t GDScriptJitCodeGenerator::add_name(const StringName &p_name) {
	int64_t index = names.find(p_name);
	if (index < 0) {
		index = names.size();
		names.push_back(p_name);
	}
	return index;
}

void GDScriptJitCodeGenerator::add_note(uint16_t p_detail, const Vector<Address> &p_arguments, std::initializer_list<const Address *> p_more) {
	Note note;
	note.end = opcodes.size();
	note.detail = p_detail;
	memset(note.types, Note::UNTYPED, sizeof(note.types));
	int count = 0;
	const auto add_type = [&](const Address &p_address) {
		if (count < Note::MAX_TYPES && p_address.type.kind == GDScriptDataType::BUILTIN) {
			note.types[count] = p_address.type.builtin_type;
		}
		count++;
	};
	for (const Address &argument : p_arguments) {
		add_type(argument);
	}
	for (const Address *operand : p_more) {
		add_type(*operand);
	}
	instructions.push_back(note);
}

static void find_names_in(const Variant &p_constant, int p_depth = 0) {
	if (p_depth > MAX_RECURSION) {
		return;
	}
	if (p_constant.is_string()) {
		GDScriptJit::name_used(p_constant.operator String());
	} else if (p_constant.get_type() == Variant::PACKED_STRING_ARRAY) {
		for (const String &text : *VariantInternal::get_string_array(&p_constant)) {
			GDScriptJit::name_used(text);
		}
	} else if (p_constant.get_type() == Variant::ARRAY) {
		for (const Variant &element : *VariantInternal::get_array(&p_constant)) {
			find_names_in(element, p_depth + 1);
		}
	} else if (p_constant.get_type() == Variant::DICTIONARY) {
		for (const KeyValue<Variant, Variant> &entry : *VariantInternal::get_dictionary(&p_constant)) {
			find_names_in(entry.key, p_depth + 1);
			find_names_in(entry.value, p_depth + 1);
		}
	}
}

GDScriptFunction *GDScriptJitCodeGenerator::write_end() {
	GDScriptFunction *finished = Base::write_end();
	GDScriptJit::Notes *notes = memnew(GDScriptJit::Notes);
	notes->pack(GDScriptFunction::FIXED_ADDRESSES_MAX + max_locals, instructions, lines);
	GDScriptJit::copy_tightly(names, notes->names);
	notes->root_script = finished->_script->get_root_script()->get_instance_id();
	finished->jit.notes = notes;
	finished->jit.budget = GDScriptJit::first_budget;
	for (const StringName &name : finished->global_names) {
		GDScriptJit::name_used(name);
	}
	for (const Variant &constant : finished->constants) {
		find_names_in(constant);
	}
	// Each class has one such function. Its constants can be read by name, without being any function's.
	if (finished->name == SNAME("@implicit_new")) {
		for (const KeyValue<StringName, Variant> &constant : finished->_script->constants) {
			find_names_in(constant.value);
		}
	}
	return finished;
}

void GDScriptJitCodeGenerator::write_newline(int p_line) {
	lines.push_back(opcodes.size());
	lines.push_back(p_line);
	Base::write_newline(p_line);
}

void GDScriptJitCodeGenerator::write_unary_operator(const Address &p_target, Variant::Operator p_operator, const Address &p_left_operand) {
	Base::write_unary_operator(p_target, p_operator, p_left_operand);
	add_note(p_operator, {}, { &p_left_operand });
}

void GDScriptJitCodeGenerator::write_binary_operator(const Address &p_target, Variant::Operator p_operator, const Address &p_left_operand, const Address &p_right_operand) {
	Base::write_binary_operator(p_target, p_operator, p_left_operand, p_right_operand);
	add_note(p_operator, {}, { &p_left_operand, &p_right_operand });
}

void GDScriptJitCodeGenerator::write_set(const Address &p_target, const Address &p_index, const Address &p_source) {
	Base::write_set(p_target, p_index, p_source);
	add_note(0, {}, { &p_target, &p_index, &p_source });
}

void GDScriptJitCodeGenerator::write_get(const Address &p_target, const Address &p_index, const Address &p_source) {
	Base::write_get(p_target, p_index, p_source);
	add_note(0, {}, { &p_source, &p_index });
}

void GDScriptJitCodeGenerator::write_set_named(const Address &p_target, const StringName &p_name, const Address &p_source) {
	Base::write_set_named(p_target, p_name, p_source);
	add_note(add_name(p_name), {}, { &p_target, &p_source });
}

void GDScriptJitCodeGenerator::write_get_named(const Address &p_target, const StringName &p_name, const Address &p_source) {
	Base::write_get_named(p_target, p_name, p_source);
	add_note(add_name(p_name), {}, { &p_source });
}

void GDScriptJitCodeGenerator::write_construct(const Address &p_target, Variant::Type p_type, const Vector<Address> &p_arguments) {
	Base::write_construct(p_target, p_type, p_arguments);
	add_note(p_type, p_arguments);
}

void GDScriptJitCodeGenerator::write_call(const Address &p_target, const Address &p_base, const StringName &p_function_name, const Vector<Address> &p_arguments) {
	Base::write_call(p_target, p_base, p_function_name, p_arguments);
	add_note(0, p_arguments, { &p_base });
}

void GDScriptJitCodeGenerator::write_call_self(const Address &p_target, const StringName &p_function_name, const Vector<Address> &p_arguments) {
	Base::write_call_self(p_target, p_function_name, p_arguments);
	add_note(0, p_arguments);
}

void GDScriptJitCodeGenerator::write_call_utility(const Address &p_target, const StringName &p_function, const Vector<Address> &p_arguments) {
	Base::write_call_utility(p_target, p_function, p_arguments);
	add_note(add_name(p_function), p_arguments);
}

void GDScriptJitCodeGenerator::write_call_gdscript_utility(const Address &p_target, const StringName &p_function, const Vector<Address> &p_arguments) {
	Base::write_call_gdscript_utility(p_target, p_function, p_arguments);
	add_note(add_name(p_function), p_arguments);
}

static GDScriptCodeGenerator::Address value_of_type(Variant::Type p_type) {
	GDScriptDataType type;
	type.kind = GDScriptDataType::BUILTIN;
	type.builtin_type = p_type;
	return GDScriptCodeGenerator::Address(GDScriptCodeGenerator::Address::TEMPORARY, type);
}

void GDScriptJitCodeGenerator::write_call_builtin_type(const Address &p_target, const Address &p_base, Variant::Type p_type, const StringName &p_method, const Vector<Address> &p_arguments) {
	Base::write_call_builtin_type(p_target, p_base, p_type, p_method, p_arguments);
	// The base class hands calls that it cannot validate to `write_call`, which has made the note.
	if (instructions.is_empty() || instructions[instructions.size() - 1].end != uint32_t(opcodes.size())) {
		const Address base = value_of_type(p_type);
		add_note(add_name(p_method), p_arguments, { &base });
	}
}

void GDScriptJitCodeGenerator::write_call_builtin_type_static(const Address &p_target, Variant::Type p_type, const StringName &p_method, const Vector<Address> &p_arguments) {
	Base::write_call_builtin_type_static(p_target, p_type, p_method, p_arguments);
	const Address base = value_of_type(p_type);
	add_note(add_name(p_method), p_arguments, { &base });
}

void GDScriptJitCodeGenerator::write_call_method_bind(const Address &p_target, const Address &p_base, MethodBind *p_method, const Vector<Address> &p_arguments) {
	Base::write_call_method_bind(p_target, p_base, p_method, p_arguments);
	GDScriptJit::name_used(p_method->get_name());
	add_note(p_method->get_name() == SNAME("new"), p_arguments);
}

void GDScriptJitCodeGenerator::write_call_method_bind_validated(const Address &p_target, const Address &p_base, MethodBind *p_method, const Vector<Address> &p_arguments) {
	Base::write_call_method_bind_validated(p_target, p_base, p_method, p_arguments);
	GDScriptJit::name_used(p_method->get_name());
	add_note(0, p_arguments);
}
