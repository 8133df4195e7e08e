//! Function tables for Windows on x86-64.
//!
//! Windows expects the stack pointer to rest after a prologue, so the exit routine counts as a function of its own,
//! whose prologue has already run.

use windows_sys::Win32::System::Diagnostics::Debug::{
    IMAGE_RUNTIME_FUNCTION_ENTRY as Function, IMAGE_RUNTIME_FUNCTION_ENTRY_0 as Info, RtlAddFunctionTable,
    RtlDeleteFunctionTable,
};

use super::FrameStep;
use crate::runtime::Code;

const VERSION: u8 = 1;
const PUSH_NONVOL: u16 = 0;
const ALLOC_LARGE: u16 = 1;
const ALLOC_SMALL: u16 = 2;
const SAVE_XMM128_FAR: u16 = 9;

pub(crate) struct Unwind(Vec<Function>);

/// A table that the system points to.
pub(crate) struct Registration(Vec<Function>);

/// Appends an `UNWIND_INFO` and returns its offset. It has to lie within 4 GiB after the code.
fn append_info(bytes: &mut Vec<u8>, steps: &[(u32, FrameStep)]) -> u32 {
    let mut slots: Vec<u16> = Vec::new();
    for &(at, step) in steps.iter().rev() {
        let (operation, detail, operand) = match step {
            FrameStep::Push(reg) => (PUSH_NONVOL, reg.hw_enc() as u32, None),
            FrameStep::Allocate(size @ ..=128) => (ALLOC_SMALL, size / 8 - 1, None),
            FrameStep::Allocate(size) | FrameStep::Deepen(size) => (ALLOC_LARGE, 1, Some(size)),
            FrameStep::Store(reg, offset) => (SAVE_XMM128_FAR, reg.hw_enc() as u32, Some(offset)),
        };
        slots.push(at as u16 | operation << 8 | (detail as u16) << 12);
        slots.extend(operand.iter().flat_map(|&operand| [operand as u16, (operand >> 16) as u16]));
    }
    let prologue = u8::try_from(steps.last().map_or(0, |step| step.0)).expect("no prologue is that long");
    let start = bytes.len().next_multiple_of(4);
    bytes.resize(start, 0);
    bytes.extend([VERSION, prologue, slots.len() as u8, 0]);
    slots.resize(slots.len().next_multiple_of(2), 0);
    bytes.extend(slots.into_iter().flat_map(u16::to_le_bytes));
    start as u32
}

impl Unwind {
    pub fn new(code: &mut Code) -> Unwind {
        let end = code.instruction_bytes as u32;
        let mut function = |begin, end, steps: &[_]| Function {
            BeginAddress: begin,
            EndAddress: end,
            Anonymous: Info { UnwindInfoAddress: append_info(&mut code.bytes, steps) },
        };
        let Some((&(routine, FrameStep::Deepen(extra)), prologue)) = code.frame_steps.split_last() else {
            return Unwind(vec![function(0, end, &code.frame_steps)]);
        };
        // Stores come last, and their offsets count from the final stack pointer.
        let (stores, mut deeper): (Vec<_>, Vec<_>) =
            prologue.iter().map(|&(_, step)| (0, step)).partition(|(_, step)| matches!(step, FrameStep::Store(..)));
        deeper.push((0, FrameStep::Allocate(extra)));
        deeper.extend(stores.into_iter().map(|(at, step)| match step {
            FrameStep::Store(reg, offset) => (at, FrameStep::Store(reg, offset + extra)),
            _ => (at, step),
        }));
        Unwind(vec![function(0, routine, prologue), function(routine, end, &deeper)])
    }

    pub fn register(&self, address: usize) -> Registration {
        let table = self.0.clone();
        // SAFETY: the table is sorted, describes the code at that address, and stays in place until it is deleted.
        unsafe { RtlAddFunctionTable(table.as_ptr(), table.len() as u32, address as u64) };
        Registration(table)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the system only looks the address up.
        unsafe { RtlDeleteFunctionTable(self.0.as_ptr()) };
    }
}
