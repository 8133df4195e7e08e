//! The stack frame. From the stack pointer upwards it holds outgoing arguments, spill slots, the stack area, saved
//! registers and the return address. A leaf that needs nothing has no frame.

use regalloc2::{Edit, Output, PReg, PRegSet, SpillSlot};

use super::Target;
use super::abi::Abi;
use super::function::{Base, Function, Kind};

/// The guard page below a stack is at least this large, so no single step may be larger.
pub const PROBE_BYTES: i32 = 4096;

pub struct Frame {
    pub abi: &'static Abi,
    /// The callee-saved registers that the procedure uses.
    pub saved: Vec<PReg>,
    spills: i32,
    pub area: i32,
    /// From the stack pointer to what is pushed. The target may add to it.
    pub bytes: i32,
    /// The size of what is pushed, with the return address. The target sets it.
    pub pushed: i32,
    /// Whether the procedure has calls or a stack area, which need an aligned stack pointer.
    pub needs_alignment: bool,
    #[allow(dead_code, reason = "on x86-64, an exit needs nothing of the frame")]
    pub has_exits: bool,
    pub has_vectors: bool,
}

impl Frame {
    pub fn new<T: Target>(function: &Function<T>, allocation: &Output) -> Frame {
        let &Function { abi, area_bytes, has_vectors, .. } = function;
        let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let used: PRegSet = allocation.allocs.iter().chain(moved).filter_map(|place| place.as_reg()).collect();
        let spills = function.outgoing_bytes.next_multiple_of(if has_vectors { 16 } else { 8 });
        let area =
            (spills + 8 * allocation.num_spillslots as u32).next_multiple_of(if area_bytes > 0 { 16 } else { 8 });
        Frame {
            abi,
            saved: abi.callee_saved.iter().copied().filter(|&reg| used.contains(reg)).collect(),
            spills: spills as i32,
            area: area as i32,
            bytes: (area + area_bytes) as i32,
            pushed: 0,
            needs_alignment: area_bytes > 0 || function.insts.iter().any(|inst| matches!(inst.kind, Kind::Call(_))),
            has_exits: !function.sites.is_empty(),
            has_vectors,
        }
    }

    /// The offset of the caller's stack pointer, which is 16-aligned.
    pub fn incoming(&self) -> i32 {
        self.bytes + self.pushed
    }

    pub fn slot(&self, slot: SpillSlot) -> i32 {
        self.spills + 8 * slot.index() as i32
    }

    /// The offset of a base from the stack pointer, if it lies on the stack.
    pub fn offset_of(&self, base: Base) -> Option<i32> {
        match base {
            Base::None | Base::Reg(_) => None,
            Base::Area => Some(self.area),
            Base::Outgoing => Some(0),
            Base::Incoming => Some(self.incoming()),
        }
    }
}
