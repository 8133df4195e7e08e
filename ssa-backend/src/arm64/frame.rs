//! Entering and leaving a frame. Registers are pushed in pairs, first of all the frame record, which the frame pointer
//! then names: Apple requires that, and it is how backtraces work there and on Android.

use regalloc2::{PReg, RegClass};
use smallvec::SmallVec;

use super::Arm64;
use super::abi::{FP, IP0, IP1, LR, SP, ZR};
use super::assembler::Reference;
use super::encoding::*;
use super::inst::cc;
use crate::machine::abi::int;
use crate::machine::emit::{Emit, Writer};
use crate::machine::exits::Routine;
use crate::machine::frame::{Frame, PROBE_BYTES};
use crate::runtime::exits::leave;
use crate::runtime::unwind::FrameStep;
use crate::{Access, Type};

/// One or two registers of a class, which share 16 bytes.
type Group = SmallVec<PReg, 2>;

fn groups(frame: &Frame) -> Vec<Group> {
    if !frame.needs_alignment && !frame.has_exits && frame.bytes == 0 && frame.saved.is_empty() {
        return Vec::new();
    }
    let record = [FP, LR].map(|number| int(number as usize));
    let pairs = frame.saved.chunk_by(|a, b| a.class() == b.class()).flat_map(|class| class.chunks(2));
    [&record[..]].into_iter().chain(pairs).map(Group::from).collect()
}

/// The instruction that moves a group, out of those for one register and for two.
fn moving(group: &[PReg], single: u32, pair: [u32; 2]) -> u32 {
    let (is_int, first) = (group[0].class() == RegClass::Int, group[0].hw_enc() as u32);
    match group.get(1) {
        Some(second) => pair[usize::from(is_int)] | (second.hw_enc() as u32) << RA | first,
        None => single | if is_int { 0 } else { FLOAT } | first,
    }
}

pub fn lay_out(frame: &mut Frame) {
    frame.bytes += frame.bytes % 16;
    frame.pushed = 16 * groups(frame).len() as i32;
}

impl Writer<Arm64> {
    pub(super) fn enter(&mut self) {
        for (index, group) in groups(&self.frame).into_iter().enumerate() {
            self.asm.word(moving(&group, PUSH, PUSH_PAIR));
            self.asm.note(FrameStep::Allocate(16));
            group.into_iter().zip([0, 8]).for_each(|(reg, offset)| self.asm.note(FrameStep::Store(reg, offset)));
            if index == 0 {
                self.asm.add_constant(FP, SP, 0);
            }
        }
        let (bytes, store) = (self.frame.bytes, transfer(Access::I64, false) | ZR);
        if bytes >= PROBE_BYTES {
            self.asm.load_constant(IP0, Type::I64, (bytes / PROBE_BYTES) as u64);
            let again = self.asm.here();
            self.asm.add_constant(SP, SP, (-PROBE_BYTES).into());
            self.asm.access(store, SP, 0);
            self.asm.word(SUBS_IMM | 1 << 10 | IP0 << RN | IP0);
            self.asm.refer(Reference::JumpIf(cc::NE), again);
        }
        self.asm.add_constant(SP, SP, (-bytes % PROBE_BYTES).into());
        self.asm.note(FrameStep::Allocate(bytes as u32));
    }

    pub(super) fn leave(&mut self, extra: i32) {
        self.asm.add_constant(SP, SP, (self.frame.bytes + extra).into());
        groups(&self.frame).iter().rev().for_each(|group| self.asm.word(moving(group, POP, POP_PAIR)));
    }

    /// A stub has put the number of its site in `IP1`.
    pub(super) fn call_runtime(&mut self, routine: &Routine) -> i32 {
        self.asm.add_constant(SP, SP, (-routine.bytes).into());
        self.asm.note(FrameStep::Deepen(routine.bytes as u32));
        routine.saves.iter().for_each(|&(reg, offset)| Arm64::spill(self, offset, reg));
        self.asm.load_constant(0, Type::I64, routine.table);
        self.asm.add_constant(1, IP1, 0);
        self.asm.add_constant(2, SP, 0);
        self.asm.add_constant(3, SP, routine.bytes.into());
        self.asm.load_constant(IP0, Type::I64, leave as *const () as u64);
        self.asm.word(BLR | IP0 << RN);
        routine.bytes
    }
}
