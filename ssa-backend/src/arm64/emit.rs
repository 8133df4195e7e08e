//! Completes instruction words with their registers.

use regalloc2::{Allocation, PReg, RegClass};

use super::Arm64;
use super::abi::{IP0, IP1, SP, ZR};
use super::assembler::Reference;
use super::encoding::*;
use super::frame::lay_out;
use super::inst::{Arg, Form, cc};
use crate::machine::assembler::Mark;
use crate::machine::emit::{Emit, Writer, in_register};
use crate::machine::exits::Routine;
use crate::machine::frame::Frame;
use crate::machine::function::Cc;
use crate::{Access, ProcId, Type};

fn number(reg: PReg) -> u32 {
    reg.hw_enc() as u32
}

/// Moves all that this generator keeps in `reg`.
fn whole_transfer(reg: PReg, loads: bool) -> u32 {
    transfer(if reg.class() == RegClass::Int { Access::I64 } else { Access::F64 }, loads) | number(reg)
}

impl Emit for Arm64 {
    fn lay_out(frame: &mut Frame) {
        lay_out(frame);
    }

    fn prologue(out: &mut Writer<Arm64>) {
        out.enter();
    }

    fn epilogue(out: &mut Writer<Arm64>, extra: i32) {
        out.leave(extra);
    }

    fn ret(out: &mut Writer<Arm64>) {
        out.asm.word(RET);
    }

    fn copy(out: &mut Writer<Arm64>, to: PReg, from: PReg) {
        let word = if to.class() == RegClass::Int { ORR | ZR << RN } else { ORR_VECTOR | number(from) << RN };
        out.asm.word(word | number(from) << RM | number(to));
    }

    fn spill(out: &mut Writer<Arm64>, offset: i32, reg: PReg) {
        out.asm.access(whole_transfer(reg, false), SP, offset.into());
    }

    fn reload(out: &mut Writer<Arm64>, reg: PReg, offset: i32) {
        out.asm.access(whole_transfer(reg, true), SP, offset.into());
    }

    fn op(out: &mut Writer<Arm64>, form: Form, args: &[Arg], places: &[Allocation]) {
        let reg = |index: usize| number(in_register(places[index]));
        match form {
            Form::Word(word) => out.complete(word, args, places),
            Form::Constant(ty, bits) => out.asm.load_constant(reg(0), ty, bits),
            Form::AreaAddress(offset) => {
                out.asm.add_constant(reg(0), SP, i64::from(out.frame.area) + i64::from(offset))
            }
            Form::ProcAddress(id) => {
                out.asm.word(ADRP);
                out.asm.word(ADD_IMM | reg(0));
                out.asm.link(id);
            }
            // One piece, since a spill between the two accesses could make the store fail for ever.
            Form::AddExclusively(access) => {
                out.asm.word(LDAXR | size(access) | reg(1) << RN | reg(0));
                out.asm.word(ADD | reg(2) << RM | reg(0) << RN | IP0);
                out.asm.word(STLXR | size(access) | IP1 << RM | reg(1) << RN | IP0);
                out.asm.word(CBNZ_32 | scaled_distance(-12, 19) << 5 | IP1);
            }
        }
    }

    fn call(out: &mut Writer<Arm64>, near: Option<ProcId>, _: &[Arg], places: &[Allocation]) {
        match near {
            Some(id) => {
                out.asm.word(BL);
                out.asm.link(id);
            }
            None => out.asm.word(BLR | number(in_register(places[0])) << RN),
        }
    }

    fn jump_out(out: &mut Writer<Arm64>, near: Option<ProcId>) {
        match near {
            Some(id) => {
                out.asm.word(B);
                out.asm.link(id);
            }
            // Where branch targets are checked, a function admits a jump only through `IP0` or `IP1`.
            None => {
                out.asm.add_constant(IP0, number(out.frame.abi.scratch), 0);
                out.asm.word(BR | IP0 << RN);
            }
        }
    }

    fn jump(out: &mut Writer<Arm64>, cc: Option<Cc>, to: Mark) {
        out.asm.refer(cc.map_or(Reference::Jump, Reference::JumpIf), to);
    }

    /// The table follows at once, and is a jump for each case.
    fn switch(out: &mut Writer<Arm64>, index: PReg, temporaries: [PReg; 2], cases: Vec<Mark>, default: Mark) {
        let (asm, index, entry) = (&mut out.asm, number(index), number(temporaries[0]));
        let compare = arithmetic(SUBS_IMM, cases.len() as i64).unwrap_or_else(|| {
            asm.load_constant(entry, Type::I64, cases.len() as u64);
            SUBS | entry << RM
        });
        asm.word(compare | index << RN | ZR);
        asm.refer(Reference::JumpIf(cc::HS), default);
        asm.word(ADR | scaled_distance(12, 19) << 5 | entry);
        asm.word(ADD | shifted(Shift::Left, 2) | index << RM | entry << RN | entry);
        asm.word(BR | entry << RN);
        cases.into_iter().for_each(|case| asm.refer(Reference::Jump, case));
    }

    fn name_site(out: &mut Writer<Arm64>, site: u32) {
        out.asm.load_constant(IP1, Type::I64, site.into());
    }

    fn call_runtime(out: &mut Writer<Arm64>, routine: &Routine) -> i32 {
        out.call_runtime(routine)
    }
}

impl Writer<Arm64> {
    fn complete(&mut self, mut word: u32, args: &[Arg], places: &[Allocation]) {
        let mut places = places.iter();
        let mut next = || number(in_register(*places.next().expect("every operand has an allocation")));
        for &arg in args {
            match arg {
                Arg::Reg(_, field) => word |= next() << field,
                Arg::Zero(field) => word |= ZR << field,
                Arg::Mem(address) => {
                    let (base, offset) = self.frame.offset_of(address.base).map_or_else(|| (next(), 0), |at| (SP, at));
                    let Some((_, shift)) = address.index else {
                        return self.asm.access(word, base, i64::from(offset) + i64::from(address.disp));
                    };
                    word |= index_mode(shift > 0) | base << RN | next() << RM;
                }
            }
        }
        self.asm.word(word);
    }
}
