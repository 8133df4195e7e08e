#pragma once

#include "../gdscript_byte_codegen.h"

#include "core/templates/local_vector.h"

namespace GDScriptJit {

// What bytecode loses about one instruction.
struct Note {
	static constexpr int MAX_TYPES = 10;
	static constexpr uint8_t UNTYPED = UINT8_MAX;

	// Where the instruction ends. A `write_*` call can put others before it, but none after it.
	uint32_t end = 0;
	// An operator, a constructed type, an index into `Notes::names`, or 1 for a bound call of `new`, as the opcode needs.
	uint16_t detail = 0;
	// The static types of the operands that the instruction reads, in bytecode order.
	uint8_t types[MAX_TYPES];
};

// Every function has these, hot or not, so they are kept small.
struct Notes {
	// The outermost class of the function's file.
	ObjectID root_script;
	// Numbers of seven bits a byte: the first temporary slot, the length of `lines`, then those, then each instruction's note.
	TightLocalVector<uint8_t> packed;
	TightLocalVector<StringName> names;
	// Arrays that machine code uses in place of literals.
	TightLocalVector<Variant> shared_literals;

	// `lines` holds pairs of a position and the line that starts there. Release builds have no line opcodes.
	void pack(uint32_t p_first_temporary, const LocalVector<Note> &p_instructions, const LocalVector<uint32_t> &p_lines);
	// Returns the first temporary slot.
	uint32_t unpack(LocalVector<Note> &r_instructions, LocalVector<uint32_t> &r_lines) const;
};

} // namespace GDScriptJit

// Generates the same bytecode as its base class, and notes beside it.
class GDScriptJitCodeGenerator : public GDScriptByteCodeGenerator {
	using Base = GDScriptByteCodeGenerator;

	LocalVector<GDScriptJit::Note> instructions;
	LocalVector<StringName> names;
	LocalVector<uint32_t> lines;

	uint16_t add_name(const StringName &p_name);
	void add_note(uint16_t p_detail, const Vector<Address> &p_arguments, std::initializer_list<const Address *> p_more = {});

public:
	GDScriptFunction *write_end() override;
	void write_newline(int p_line) override;

	void write_unary_operator(const Address &p_target, Variant::Operator p_operator, const Address &p_left_operand) override;
	void write_binary_operator(const Address &p_target, Variant::Operator p_operator, const Address &p_left_operand, const Address &p_right_operand) override;
	void write_set(const Address &p_target, const Address &p_index, const Address &p_source) override;
	void write_get(const Address &p_target, const Address &p_index, const Address &p_source) override;
	void write_set_named(const Address &p_target, const StringName &p_name, const Address &p_source) override;
	void write_get_named(const Address &p_target, const StringName &p_name, const Address &p_source) override;
	void write_construct(const Address &p_target, Variant::Type p_type, const Vector<Address> &p_arguments) override;

	void write_call(const Address &p_target, const Address &p_base, const StringName &p_function_name, const Vector<Address> &p_arguments) override;
	void write_call_self(const Address &p_target, const StringName &p_function_name, const Vector<Address> &p_arguments) override;
	void write_call_utility(const Address &p_target, const StringName &p_function, const Vector<Address> &p_arguments) override;
	void write_call_gdscript_utility(const Address &p_target, const StringName &p_function, const Vector<Address> &p_arguments) override;
	void write_call_builtin_type(const Address &p_target, const Address &p_base, Variant::Type p_type, const StringName &p_method, const Vector<Address> &p_arguments) override;
	void write_call_builtin_type_static(const Address &p_target, Variant::Type p_type, const StringName &p_method, const Vector<Address> &p_arguments) override;
	void write_call_method_bind(const Address &p_target, const Address &p_base, MethodBind *p_method, const Vector<Address> &p_arguments) override;
	void write_call_method_bind_validated(const Address &p_target, const Address &p_base, MethodBind *p_method, const Vector<Address> &p_arguments) override;
};
