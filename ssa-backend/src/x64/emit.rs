//! Turns allocated instructions into the encoder's.

use iced_x86::{Code, IcedError, Instruction, MemoryOperand, OpKind, Register};
use regalloc2::{Allocation, PReg, RegClass};

use super::X64;
use super::assembler::Reference;
use super::frame::{lay_out, on_stack};
use super::inst::{Arg, Form, Size, cc, register};
use crate::ProcId;
use crate::machine::assembler::Mark;
use crate::machine::emit::{Emit, Writer, in_register};
use crate::machine::exits::Routine;
use crate::machine::frame::Frame;
use crate::machine::function::{Address, Base, Cc};

const CALL_REL32: u8 = 0xe8;
const JMP_REL32: u8 = 0xe9;
const LOCK: u8 = 0xf0;

fn set_memory(instruction: &mut Instruction, index: u32, memory: MemoryOperand) {
    instruction.set_op_kind(index, OpKind::Memory);
    instruction.set_memory_base(memory.base);
    instruction.set_memory_index(memory.index);
    instruction.set_memory_index_scale(memory.scale);
    instruction.set_memory_displacement64(memory.displacement as u64);
    instruction.set_memory_displ_size(memory.displ_size);
}

/// An `add` in place of a `lea` that adds to its own destination, since more units can run it.
fn simplify_lea(lea: Instruction) -> Result<Instruction, IcedError> {
    let (to, disp) = (lea.op0_register(), lea.memory_displacement64() as i32);
    match (lea.memory_base(), lea.memory_index()) {
        (base, Register::None) if base == to => Instruction::with2(
            if i8::try_from(disp).is_ok() { Code::Add_rm64_imm8 } else { Code::Add_rm64_imm32 },
            to,
            disp,
        ),
        (same, other) | (other, same)
            if same == to && other != Register::None && disp == 0 && lea.memory_index_scale() == 1 =>
        {
            Instruction::with2(Code::Add_r64_rm64, to, other)
        }
        _ => Ok(lea),
    }
}

fn named(place: Allocation, size: Size) -> Register {
    register(in_register(place), size)
}

/// The instructions that load and store a register in the frame.
fn frame_moves(frame: &Frame, reg: PReg) -> [Code; 2] {
    match reg.class() {
        RegClass::Int => [Code::Mov_r64_rm64, Code::Mov_rm64_r64],
        _ if frame.has_vectors => [Code::Movups_xmm_xmmm128, Code::Movups_xmmm128_xmm],
        _ => [Code::Movsd_xmm_xmmm64, Code::Movsd_xmmm64_xmm],
    }
}

impl Emit for X64 {
    fn lay_out(frame: &mut Frame) {
        lay_out(frame);
    }

    fn prologue(out: &mut Writer<X64>) {
        out.enter();
    }

    fn epilogue(out: &mut Writer<X64>, extra: i32) {
        out.leave(extra);
    }

    fn ret(out: &mut Writer<X64>) {
        out.asm.put(Ok(Instruction::with(Code::Retnq)));
    }

    fn copy(out: &mut Writer<X64>, to: PReg, from: PReg) {
        let code = if to.class() == RegClass::Float { Code::Movaps_xmm_xmmm128 } else { Code::Mov_r64_rm64 };
        out.asm.put(Instruction::with2(code, register(to, Size::Qword), register(from, Size::Qword)));
    }

    fn spill(out: &mut Writer<X64>, offset: i32, reg: PReg) {
        out.asm.put(Instruction::with2(frame_moves(&out.frame, reg)[1], on_stack(offset), register(reg, Size::Qword)));
    }

    fn reload(out: &mut Writer<X64>, reg: PReg, offset: i32) {
        out.asm.put(Instruction::with2(frame_moves(&out.frame, reg)[0], register(reg, Size::Qword), on_stack(offset)));
    }

    fn op(out: &mut Writer<X64>, form: Form, args: &[Arg], places: &[Allocation]) {
        match form {
            Form::Plain(code) => out.plain(code, args, places),
            Form::Locked(code) => {
                out.asm.bytes.push(LOCK);
                out.plain(code, args, places);
            }
            Form::Zero => {
                let reg = named(places[0], Size::Dword);
                let code = if reg >= Register::XMM0 { Code::Xorps_xmm_xmmm128 } else { Code::Xor_r32_rm32 };
                out.asm.put(Instruction::with2(code, reg, reg));
            }
            Form::InPlace(code) => {
                let reg = named(places[0], Size::Qword);
                out.asm.put(match args.get(1) {
                    Some(&Arg::Imm(_, mode)) => Instruction::with3(code, reg, reg, mode as i32),
                    _ => Instruction::with2(code, reg, reg),
                });
            }
            Form::MoveIf(cc) => {
                let skip = out.asm.mark();
                out.asm.jump_if(cc.negated(), skip);
                X64::copy(out, in_register(places[1]), in_register(places[2]));
                out.asm.bind(skip);
            }
        }
    }

    fn call(out: &mut Writer<X64>, near: Option<ProcId>, args: &[Arg], places: &[Allocation]) {
        match near {
            Some(id) => out.transfer(CALL_REL32, id),
            None => out.plain(Code::Call_rm64, args, places),
        }
    }

    fn jump_out(out: &mut Writer<X64>, near: Option<ProcId>) {
        match near {
            Some(id) => out.transfer(JMP_REL32, id),
            None => out.asm.put(Instruction::with1(Code::Jmp_rm64, register(out.frame.abi.scratch, Size::Qword))),
        }
    }

    fn jump(out: &mut Writer<X64>, cc: Option<Cc>, to: Mark) {
        match cc {
            Some(cc) => out.asm.jump_if(cc, to),
            None => out.asm.refer(Reference::Jump(None), to),
        }
    }

    /// Each entry of the table is the distance from its own end to its case.
    fn switch(out: &mut Writer<X64>, index: PReg, [entry, distance]: [PReg; 2], cases: Vec<Mark>, default: Mark) {
        let (asm, [index, entry, distance]) =
            (&mut out.asm, [index, entry, distance].map(|reg| register(reg, Size::Qword)));
        asm.put(Instruction::with2(Code::Cmp_rm64_imm32, index, cases.len() as i32));
        asm.jump_if(cc::AE, default);
        asm.put(Instruction::with2(Code::Lea_r64_m, entry, MemoryOperand::with_base_displ(Register::RIP, 0)));
        let table = asm.table(Reference::TableEntry, cases);
        asm.refer(Reference::Displacement, table);
        asm.put(Instruction::with2(
            Code::Lea_r64_m,
            entry,
            MemoryOperand::with_base_index_scale_displ_size(entry, index, 4, 4, 1),
        ));
        asm.put(Instruction::with2(Code::Movsxd_r64_rm32, distance, MemoryOperand::with_base_displ(entry, -4)));
        asm.put(Instruction::with2(Code::Add_r64_rm64, entry, distance));
        asm.put(Instruction::with1(Code::Jmp_rm64, entry));
    }

    fn name_site(out: &mut Writer<X64>, site: u32) {
        out.asm.put(Instruction::with1(if site < 128 { Code::Pushq_imm8 } else { Code::Pushq_imm32 }, site as i32));
    }

    fn call_runtime(out: &mut Writer<X64>, routine: &Routine) -> i32 {
        out.call_runtime(routine)
    }
}

impl Writer<X64> {
    fn transfer(&mut self, opcode: u8, to: ProcId) {
        self.asm.bytes.extend([opcode, 0, 0, 0, 0]);
        self.asm.link(to);
    }

    fn plain(&mut self, code: Code, args: &[Arg], places: &[Allocation]) {
        let mut places = places.iter().copied();
        let mut next_place = || places.next().expect("every operand has an allocation");
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let relative = MemoryOperand::with_base_displ(Register::RIP, 0);
        let (mut constant, mut proc) = (None, None);
        // Implied registers come last.
        for (&arg, index) in args.iter().zip(0..) {
            match arg {
                Arg::Implied(_) => break,
                Arg::Reg(_, size) => match next_place() {
                    place if place.is_reg() => instruction.set_op_register(index, named(place, size)),
                    place => {
                        let slot = place.as_stack().expect("what is not in a register is in a slot");
                        set_memory(&mut instruction, index, on_stack(self.frame.slot(slot)));
                    }
                },
                Arg::Update { size, .. } => {
                    next_place();
                    instruction.set_op_register(index, named(next_place(), size));
                }
                Arg::Imm(kind, value) => {
                    instruction.set_op_kind(index, kind);
                    instruction.set_immediate_i64(index, value);
                }
                Arg::Mem(address) => set_memory(&mut instruction, index, self.memory(address, &mut next_place)),
                Arg::Pool(bits) => {
                    constant = Some(self.asm.constant(&bits.to_le_bytes()));
                    set_memory(&mut instruction, index, relative);
                }
                Arg::Lanes(lanes) => {
                    constant = Some(self.asm.constant(lanes.map(u32::to_le_bytes).as_flattened()));
                    set_memory(&mut instruction, index, relative);
                }
                Arg::Proc(id) => {
                    proc = Some(id);
                    set_memory(&mut instruction, index, relative);
                }
            }
        }
        self.asm.put(if code == Code::Lea_r64_m { simplify_lea(instruction) } else { Ok(instruction) });
        // Selection never puts an immediate after a relative operand, so the displacement ends the instruction.
        if let Some(constant) = constant {
            self.asm.refer(Reference::Displacement, constant);
        } else if let Some(id) = proc {
            self.asm.link(id);
        }
    }

    fn memory(&self, address: Address, mut next_place: impl FnMut() -> Allocation) -> MemoryOperand {
        let (base, offset) = match (self.frame.offset_of(address.base), address.base) {
            (Some(offset), _) => (Register::RSP, offset),
            (None, Base::None) => (Register::None, 0),
            (None, _) => (named(next_place(), Size::Qword), 0),
        };
        let (index, scale) = match address.index {
            Some((_, shift)) => (named(next_place(), Size::Qword), 1 << shift),
            None => (Register::None, 1),
        };
        let disp = i64::from(address.disp) + i64::from(offset);
        // The encoder reads a size of 1 as "the shortest that fits".
        let disp_size = if base == Register::None { 8 } else { u32::from(disp != 0) };
        MemoryOperand::with_base_index_scale_displ_size(base, index, scale, disp, disp_size)
    }
}
