//! Side exits at run time.
//!
//! An exit's stub names a site, and a routine that the procedure's exits share saves the registers and calls
//! [`leave`]. That reads the site's state from wherever the allocator left it, computes the values that only exits
//! need, and calls the handler.

use smallvec::SmallVec;

use crate::Type;
use crate::ir::{Op, eval};

/// The function that a procedure calls when it leaves through a guard or an exit.
///
/// It gets `data`, the exit's id, and the state as raw bits (`f32` extended with zeros). The procedure's stack area
/// is still alive, and any code may be entered. The procedure then returns the handler's result.
#[derive(Clone, Copy, Debug)]
pub struct ExitHandler {
    pub function: unsafe extern "C" fn(data: usize, exit: u32, values: *const u64, count: usize) -> i64,
    pub data: usize,
}

/// One step of a postfix program that leaves the state on its stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// Pushes the value at this offset in the saved registers.
    Saved(u32, Type),
    /// Pushes the value at this offset from the procedure's stack pointer.
    Spilled(u32, Type),
    /// Pushes the procedure's stack pointer plus this offset.
    Address(i32),
    /// Pushes a small constant.
    Small(i32),
    /// Pushes this entry of the table's constants.
    Constant(u32),
    /// Replaces operands with the result of this entry of the table's operations.
    Apply(u32),
}

/// An arithmetic opcode, the type of its first operand, and the number of operands.
pub(crate) type Operation = (Op, Type, usize);

#[derive(Debug)]
pub(crate) struct Site {
    pub exit: u32,
    pub steps: std::ops::Range<u32>,
}

/// The exits of one procedure. Its code holds this table's address.
#[derive(Debug)]
pub(crate) struct ExitTable {
    pub handler: ExitHandler,
    pub sites: Vec<Site>,
    pub steps: Vec<Step>,
    pub constants: Vec<u64>,
    pub operations: Vec<Operation>,
}

/// # Safety
/// An aligned value of type `ty` has to be at `base + offset`.
unsafe fn read(base: *const u8, offset: u32, ty: Type) -> u64 {
    // SAFETY: the caller promises it.
    unsafe {
        let place = base.add(offset as usize);
        if ty == Type::F32 { place.cast::<u32>().read().into() } else { place.cast::<u64>().read() }
    }
}

/// Runs the handler for a site.
///
/// # Safety
/// Only the procedure that `table` describes may call this, with its saved registers and its own stack pointer.
pub(crate) unsafe extern "C" fn leave(table: &ExitTable, site: usize, saved: *const u8, frame: *const u8) -> i64 {
    let site = &table.sites[site];
    let mut values = SmallVec::<u64, 64>::new();
    for &step in &table.steps[site.steps.start as usize..site.steps.end as usize] {
        let value = match step {
            // SAFETY: the exit routine saves every register that a step names, at that offset.
            Step::Saved(offset, ty) => unsafe { read(saved, offset, ty) },
            // SAFETY: the offset lies in a spill slot in the frame, which is still alive.
            Step::Spilled(offset, ty) => unsafe { read(frame, offset, ty) },
            Step::Address(offset) => frame.wrapping_offset(offset as isize) as u64,
            Step::Small(value) => value as u64,
            Step::Constant(index) => table.constants[index as usize],
            Step::Apply(index) => {
                let (op, ty, count) = table.operations[index as usize];
                let first = values.len() - count;
                let result = eval::apply(op, ty, |index| Some(values[first + index]));
                values.truncate(first);
                result.expect("only operations that cannot trap are deferred")
            }
        };
        values.push(value);
    }
    // SAFETY: whoever runs the procedure vouches for its handler, and `values` outlives the call.
    unsafe { (table.handler.function)(table.handler.data, site.exit, values.as_ptr(), values.len()) }
}

/// [`leave`] for code of the Win64 convention, on any system.
///
/// # Safety
/// As for [`leave`].
#[cfg(target_arch = "x86_64")]
pub(crate) unsafe extern "win64" fn leave_win64(
    table: &ExitTable,
    site: usize,
    saved: *const u8,
    frame: *const u8,
) -> i64 {
    // SAFETY: the caller promises it.
    unsafe { leave(table, site, saved, frame) }
}
