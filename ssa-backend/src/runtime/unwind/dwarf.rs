//! `.eh_frame` tables for the unwinder that glibc's `backtrace` uses.

use std::ffi::CStr;
use std::sync::LazyLock;

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Format, LittleEndian, Register};
use regalloc2::{PReg, RegClass};

use super::FrameStep;
use crate::runtime::Code;

#[cfg(target_arch = "x86_64")]
mod cpu {
    pub use gimli::X86_64 as Names;

    pub const STACK_POINTER: gimli::Register = Names::RSP;
    pub const RETURN_ADDRESS: gimli::Register = Names::RA;
    pub const FIRST_FLOAT: gimli::Register = Names::XMM0;
    /// The registers whose DWARF numbers differ from their encodings.
    pub const FIRST_INTS: &[gimli::Register] =
        &[Names::RAX, Names::RCX, Names::RDX, Names::RBX, Names::RSP, Names::RBP, Names::RSI, Names::RDI];
    pub const PUSHED_BY_CALL: i32 = 8;
}

#[cfg(target_arch = "aarch64")]
mod cpu {
    pub use gimli::AArch64 as Names;

    pub const STACK_POINTER: gimli::Register = Names::SP;
    pub const RETURN_ADDRESS: gimli::Register = Names::X30;
    pub const FIRST_FLOAT: gimli::Register = Names::V0;
    pub const FIRST_INTS: &[gimli::Register] = &[];
    pub const PUSHED_BY_CALL: i32 = 0;
}

fn register(reg: PReg) -> Register {
    match reg.class() {
        RegClass::Int => cpu::FIRST_INTS.get(reg.hw_enc()).copied().unwrap_or(Register(reg.hw_enc() as u16)),
        _ => Register(cpu::FIRST_FLOAT.0 + reg.hw_enc() as u16),
    }
}

type TableFunction = unsafe extern "C" fn(table: *const u8);

/// The functions that add and remove a table. `backtrace` loads this library whether or not the program has a copy of
/// the unwinder linked in, as Godot has, and would not see what was added to that copy.
static UNWINDER: LazyLock<Option<[TableFunction; 2]>> = LazyLock::new(|| {
    // SAFETY: the name ends in a zero, and the library is never closed.
    let library = unsafe { libc::dlopen(c"libgcc_s.so.1".as_ptr(), libc::RTLD_LAZY).as_mut() }?;
    // SAFETY: both functions have that type, and a missing one is null.
    let mut find = |name: &CStr| unsafe {
        std::mem::transmute::<*mut libc::c_void, Option<TableFunction>>(libc::dlsym(library, name.as_ptr()))
    };
    Some([find(c"__register_frame")?, find(c"__deregister_frame")?])
});

pub(crate) struct Unwind {
    steps: Vec<(u32, FrameStep)>,
    instruction_bytes: u32,
}

/// A table that the unwinder points to.
pub(crate) struct Registration(Vec<u8>);

impl Unwind {
    pub fn new(code: &mut Code) -> Unwind {
        Unwind { steps: std::mem::take(&mut code.frame_steps), instruction_bytes: code.instruction_bytes as u32 }
    }

    pub fn register(&self, address: usize) -> Registration {
        let table = self.table(address);
        if let Some([add, _]) = *UNWINDER {
            // SAFETY: the table is well formed, and stays in place until it is removed.
            unsafe { add(table.as_ptr()) };
        }
        Registration(table)
    }

    fn table(&self, address: usize) -> Vec<u8> {
        let encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };
        let mut at_entry = CommonInformationEntry::new(encoding, 1, -8, cpu::RETURN_ADDRESS);
        // From the stack pointer to the caller's.
        let mut depth = cpu::PUSHED_BY_CALL;
        at_entry.add_instruction(CallFrameInstruction::Cfa(cpu::STACK_POINTER, depth));
        if depth > 0 {
            at_entry.add_instruction(CallFrameInstruction::Offset(cpu::RETURN_ADDRESS, -depth));
        }
        let mut changes = FrameDescriptionEntry::new(Address::Constant(address as u64), self.instruction_bytes);
        for &(at, step) in &self.steps {
            let (bytes, saved) = match step {
                FrameStep::Push(reg) => (8, Some((reg, 0))),
                FrameStep::Allocate(bytes) | FrameStep::Deepen(bytes) => (bytes, None),
                FrameStep::Store(reg, offset) => (0, Some((reg, offset as i32))),
            };
            if bytes > 0 {
                depth += bytes as i32;
                changes.add_instruction(at, CallFrameInstruction::CfaOffset(depth));
            }
            if let Some((reg, offset)) = saved {
                changes.add_instruction(at, CallFrameInstruction::Offset(register(reg), offset - depth));
            }
        }
        let mut table = FrameTable::default();
        let at_entry = table.add_cie(at_entry);
        table.add_fde(at_entry, changes);
        let mut section = EhFrame(EndianVec::new(LittleEndian));
        table.write_eh_frame(&mut section).expect("steps are in order, and offsets are multiples of 8");
        // An entry of no length ends the table.
        [section.slice(), &[0; 4]].concat()
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some([_, remove]) = *UNWINDER {
            // SAFETY: this table was added.
            unsafe { remove(self.0.as_ptr()) };
        }
    }
}
