//! Entering and leaving a frame. There is no frame pointer. Saved integer registers are pushed, and saved float
//! registers lie just below them. That is also the only shape that Windows can unwind.

use iced_x86::{Code, Instruction, MemoryOperand, Register};
use regalloc2::{PReg, RegClass};

use super::X64;
use super::abi::is_win64;
use super::inst::{Size, cc, register};
use crate::machine::emit::{Emit, Writer};
use crate::machine::exits::Routine;
use crate::machine::frame::{Frame, PROBE_BYTES};
use crate::runtime::exits::{leave, leave_win64};
use crate::runtime::unwind::FrameStep;

pub fn on_stack(offset: i32) -> MemoryOperand {
    MemoryOperand::with_base_displ(Register::RSP, i64::from(offset))
}

/// The registers that are pushed, and those that are stored.
fn split_saved(frame: &Frame) -> (&[PReg], &[PReg]) {
    frame.saved.split_at(frame.saved.partition_point(|reg| reg.class() == RegClass::Int))
}

/// The stored registers with their 16-aligned offsets.
fn stored(frame: &Frame) -> Vec<(PReg, i32)> {
    split_saved(frame).1.iter().zip(1..).map(|(&reg, count)| (reg, (frame.bytes & !15) - 16 * count)).collect()
}

pub fn lay_out(frame: &mut Frame) {
    let (pushed, stored) = split_saved(frame);
    let (pushed, stored) = (pushed.len() as i32, stored.len() as i32);
    frame.pushed = 8 * pushed + 8;
    if stored > 0 {
        frame.bytes += frame.bytes % 16 + 16 * stored;
    }
    if frame.needs_alignment || stored > 0 {
        frame.bytes += frame.incoming() % 16;
    }
}

impl Writer<X64> {
    /// Adds to the stack pointer.
    fn adjust_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            let code = if i8::try_from(bytes).is_ok() { Code::Add_rm64_imm8 } else { Code::Add_rm64_imm32 };
            self.asm.put(Instruction::with2(code, Register::RSP, bytes));
        }
    }

    pub(super) fn enter(&mut self) {
        for &reg in split_saved(&self.frame).0 {
            self.asm.put(Instruction::with1(Code::Push_r64, register(reg, Size::Qword)));
            self.asm.note(FrameStep::Push(reg));
        }
        let bytes = self.frame.bytes;
        let probed = if bytes < PROBE_BYTES { 0 } else { self.probe(bytes / PROBE_BYTES) };
        self.adjust_stack(probed - bytes);
        if bytes > 0 {
            self.asm.note(FrameStep::Allocate(bytes as u32));
        }
        for (reg, offset) in stored(&self.frame) {
            self.asm.put(Instruction::with2(Code::Movaps_xmmm128_xmm, on_stack(offset), register(reg, Size::Qword)));
            self.asm.note(FrameStep::Store(reg, offset as u32));
        }
    }

    /// Touches so many pages below the stack pointer, in order, and returns the bytes by which that has moved.
    /// Windows cannot describe a loop that moves it, and Linux before 4.20 refuses an access far below it.
    fn probe(&mut self, pages: i32) -> i32 {
        let [count, offset] = [Size::Dword, Size::Qword].map(|size| register(self.frame.abi.scratch, size));
        let stays = is_win64(self.frame.abi);
        self.asm.put(Instruction::with2(Code::Mov_r32_imm32, count, if stays { 0 } else { pages }));
        let again = self.asm.here();
        if stays {
            self.asm.put(Instruction::with2(Code::Sub_rm64_imm32, offset, PROBE_BYTES));
            self.asm.put(Instruction::with2(
                Code::Test_rm32_r32,
                MemoryOperand::with_base_index(Register::RSP, offset),
                count,
            ));
            self.asm.put(Instruction::with2(Code::Cmp_rm64_imm32, offset, -pages * PROBE_BYTES));
        } else {
            self.adjust_stack(-PROBE_BYTES);
            self.asm.put(Instruction::with2(Code::Test_rm32_r32, on_stack(0), count));
            self.asm.put(Instruction::with1(Code::Dec_rm32, count));
        }
        self.asm.jump_if(cc::NE, again);
        if stays { 0 } else { pages * PROBE_BYTES }
    }

    pub(super) fn leave(&mut self, extra: i32) {
        for (reg, offset) in stored(&self.frame) {
            let to = register(reg, Size::Qword);
            self.asm.put(Instruction::with2(Code::Movaps_xmm_xmmm128, to, on_stack(extra + offset)));
        }
        self.adjust_stack(self.frame.bytes + extra);
        for &reg in split_saved(&self.frame).0.iter().rev() {
            self.asm.put(Instruction::with1(Code::Pop_r64, register(reg, Size::Qword)));
        }
    }

    /// A stub has pushed the number of its site. Below that go the registers, and any space that a callee is owed.
    pub(super) fn call_runtime(&mut self, routine: &Routine) -> i32 {
        let abi = self.frame.abi;
        let registers = abi.place_args(std::iter::empty()).1 as i32;
        let site = registers + routine.bytes + (self.frame.incoming() + 8) % 16;
        self.adjust_stack(-site);
        self.asm.note(FrameStep::Deepen(site as u32 + 8));
        routine.saves.iter().for_each(|&(reg, offset)| X64::spill(self, registers + offset, reg));
        let arg = |index: usize| register(abi.int_args[index], Size::Qword);
        let function = if is_win64(abi) { leave_win64 as *const () } else { leave as *const () };
        self.asm.put(Instruction::with2(Code::Mov_r64_imm64, arg(0), routine.table));
        self.asm.put(Instruction::with2(Code::Mov_r64_rm64, arg(1), on_stack(site)));
        self.asm.put(match registers {
            0 => Instruction::with2(Code::Mov_r64_rm64, arg(2), Register::RSP),
            _ => Instruction::with2(Code::Lea_r64_m, arg(2), on_stack(registers)),
        });
        self.asm.put(Instruction::with2(Code::Lea_r64_m, arg(3), on_stack(site + 8)));
        self.asm.put(Instruction::with2(Code::Mov_r64_imm64, Register::RAX, function as u64));
        self.asm.put(Instruction::with1(Code::Call_rm64, Register::RAX));
        site + 8
    }
}
