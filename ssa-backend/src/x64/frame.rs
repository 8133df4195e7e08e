//! The stack frame. From the stack pointer upwards it holds outgoing arguments, spill slots, the stack area, saved
//! registers and the return address. There is no frame pointer, and a leaf that needs nothing has no frame.

use iced_x86::{Code, Instruction, MemoryOperand, Register};
use regalloc2::{Edit, Output, PReg, PRegSet, RegClass, SpillSlot};

use super::abi::CONVENTION;
use super::assembler::Assembler;
use super::inst::{Cc, Function, Kind, Size, register};

/// The guard page below a stack is at least this large, so no single step may be larger.
const PROBE_BYTES: i32 = 4096;

pub struct Frame {
    saved: Vec<PReg>,
    spills: i32,
    pub area: i32,
    /// From the stack pointer to the saved registers.
    bytes: i32,
    /// The instructions that load and store a float register.
    float_moves: [Code; 2],
}

pub fn on_stack(offset: i32) -> MemoryOperand {
    MemoryOperand::with_base_displ(Register::RSP, i64::from(offset))
}

/// Adds to the stack pointer.
pub fn adjust_stack(asm: &mut Assembler, bytes: i32) {
    if bytes != 0 {
        let code = if i8::try_from(bytes).is_ok() { Code::Add_rm64_imm8 } else { Code::Add_rm64_imm32 };
        asm.put(Instruction::with2(code, Register::RSP, bytes));
    }
}

impl Frame {
    pub fn new(function: &Function, allocation: &Output) -> Frame {
        let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let used: PRegSet = allocation.allocs.iter().chain(moved).filter_map(|place| place.as_reg()).collect();
        let saved: Vec<_> = CONVENTION.callee_saved.iter().copied().filter(|&reg| used.contains(reg)).collect();
        let spills = function.outgoing_bytes.next_multiple_of(if function.has_vectors { 16 } else { 8 });
        let mut area = spills + 8 * allocation.num_spillslots as u32;
        if function.area_bytes > 0 {
            area = area.next_multiple_of(16);
        }
        let float_moves = match function.has_vectors {
            true => [Code::Movups_xmm_xmmm128, Code::Movups_xmmm128_xmm],
            false => [Code::Movsd_xmm_xmmm64, Code::Movsd_xmmm64_xmm],
        };
        let bytes = (area + function.area_bytes) as i32;
        let mut frame = Frame { saved, spills: spills as i32, area: area as i32, bytes, float_moves };
        if function.area_bytes > 0 || function.insts.iter().any(|inst| matches!(inst.kind, Kind::Call(_))) {
            frame.bytes += frame.incoming() % 16;
        }
        frame
    }

    /// The offset of the caller's stack pointer, which is 16-aligned and points at the stack arguments.
    pub fn incoming(&self) -> i32 {
        self.bytes + 8 * self.saved.len() as i32 + 8
    }

    pub fn slot(&self, slot: SpillSlot) -> i32 {
        self.spills + 8 * slot.index() as i32
    }

    pub fn load_register(&self, asm: &mut Assembler, reg: PReg, offset: i32) {
        let code = if reg.class() == RegClass::Int { Code::Mov_r64_rm64 } else { self.float_moves[0] };
        asm.put(Instruction::with2(code, register(reg, Size::Qword), on_stack(offset)));
    }

    pub fn store_register(&self, asm: &mut Assembler, offset: i32, reg: PReg) {
        let code = if reg.class() == RegClass::Int { Code::Mov_rm64_r64 } else { self.float_moves[1] };
        asm.put(Instruction::with2(code, on_stack(offset), register(reg, Size::Qword)));
    }

    pub fn enter(&self, asm: &mut Assembler) {
        for &reg in &self.saved {
            asm.put(Instruction::with1(Code::Push_r64, register(reg, Size::Qword)));
        }
        if self.bytes >= PROBE_BYTES {
            let (pages, again) = (register(CONVENTION.scratch, Size::Dword), asm.mark());
            asm.put(Instruction::with2(Code::Mov_r32_imm32, pages, self.bytes / PROBE_BYTES));
            asm.bind(again);
            adjust_stack(asm, -PROBE_BYTES);
            asm.put(Instruction::with2(Code::Test_rm32_r32, on_stack(0), pages));
            asm.put(Instruction::with1(Code::Dec_rm32, pages));
            asm.jump_if(Cc::NE, again);
        }
        adjust_stack(asm, -(self.bytes % PROBE_BYTES));
    }

    /// Releases the frame, and `extra` bytes below it.
    pub fn leave(&self, asm: &mut Assembler, extra: i32) {
        adjust_stack(asm, self.bytes + extra);
        for &reg in self.saved.iter().rev() {
            asm.put(Instruction::with1(Code::Pop_r64, register(reg, Size::Qword)));
        }
    }
}
