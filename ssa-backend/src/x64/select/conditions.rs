//! Compares, and what consumes them. A compare is repeated at each branch, guard and select that uses it.
//!
//! Making a constant can change the flags, so every register is asked for before the flags are set.

use iced_x86::{Code, OpKind};
use regalloc2::VReg;

use super::floats::{MAX, MIN, by_width};
use super::memory::{size_of, sized_immediate};
use super::{Selector, immediate};
use crate::ir::{Access, BinOp, Cond, Op, Type, UnOp, Value, eval};
use crate::machine::function::Cc;
use crate::x64::inst::{Arg, Form, Size, cc};

/// For each condition code that is used, its `setcc` and its `cmovcc`.
const CONSUMERS: [(Cc, Code, Code); 12] = [
    (cc::B, Code::Setb_rm8, Code::Cmovb_r64_rm64),
    (cc::AE, Code::Setae_rm8, Code::Cmovae_r64_rm64),
    (cc::E, Code::Sete_rm8, Code::Cmove_r64_rm64),
    (cc::NE, Code::Setne_rm8, Code::Cmovne_r64_rm64),
    (cc::BE, Code::Setbe_rm8, Code::Cmovbe_r64_rm64),
    (cc::A, Code::Seta_rm8, Code::Cmova_r64_rm64),
    (cc::P, Code::Setp_rm8, Code::Cmovp_r64_rm64),
    (cc::NP, Code::Setnp_rm8, Code::Cmovnp_r64_rm64),
    (cc::L, Code::Setl_rm8, Code::Cmovl_r64_rm64),
    (cc::GE, Code::Setge_rm8, Code::Cmovge_r64_rm64),
    (cc::LE, Code::Setle_rm8, Code::Cmovle_r64_rm64),
    (cc::G, Code::Setg_rm8, Code::Cmovg_r64_rm64),
];

fn consumers(cc: Cc) -> (Code, Code) {
    let row = CONSUMERS.iter().find(|row| row.0 == cc).expect("compound conditions are taken apart first");
    (row.1, row.2)
}

/// The test after an integer compare. With `unsigned`, signed conditions are read as unsigned too.
fn int_cc(cond: Cond, unsigned: bool) -> Cc {
    let signed = if unsigned { [cc::B, cc::BE, cc::A, cc::AE] } else { [cc::L, cc::LE, cc::G, cc::GE] };
    [cc::E, cc::NE, signed[0], signed[1], signed[2], signed[3], cc::B, cc::BE, cc::A, cc::AE][cond as usize]
}

impl Selector<'_> {
    pub(super) fn condition(&mut self, value: Value) -> Cc {
        match self.proc.op(value) {
            Op::Compare(cond) => {
                self.compare(cond, self.proc.arg(value, 0), self.proc.arg(value, 1), self.has_one_use(value))
            }
            _ => self.compare_immediate(Cond::Ne, value, 0, true),
        }
    }

    /// `once` says that this is the only place where the compare is done, so that it may take over its operands.
    fn compare(&mut self, cond: Cond, a: Value, b: Value, once: bool) -> Cc {
        let ty = self.proc.ty(a);
        if let Some(value) = self.as_imm32(b) {
            return self.compare_immediate(cond, a, value, once);
        }
        let swap = match cond {
            // An unordered result looks like "below", so the ordered conditions have to ask for "above".
            Cond::Lt | Cond::Le | Cond::UGt | Cond::UGe if ty.is_float() => true,
            Cond::Gt | Cond::Ge | Cond::ULt | Cond::ULe if ty.is_float() => false,
            _ => once && self.whole_load(a).is_some(),
        };
        let (cond, a, b) = if swap { (cond.swapped(), b, a) } else { (cond, a, b) };
        let (left, right) = (self.read(a), if once { self.operand(b) } else { self.unfolded(b) });
        if !ty.is_float() {
            self.emit(Code::Cmp_r64_rm64, &[left, right]);
            return int_cc(cond, false);
        }
        self.emit(by_width(ty, [Code::Ucomiss_xmm_xmmm32, Code::Ucomisd_xmm_xmmm64]), &[left, right]);
        match cond {
            Cond::Eq | Cond::Ne if a == b => {
                if cond == Cond::Eq {
                    cc::NP
                } else {
                    cc::P
                }
            }
            Cond::Eq => cc::FLOAT_E,
            Cond::Ne => cc::FLOAT_NE,
            _ => int_cc(cond, true),
        }
    }

    fn compare_immediate(&mut self, cond: Cond, a: Value, value: i32, once: bool) -> Cc {
        let survives = |access| {
            UnOp::extension_of(access).is_none_or(|op| eval::unary(op, Type::I64, value as u64) == value as u64)
        };
        if let Some(mem) = self.foldable_load(a).filter(|mem| once && survives(mem.access)) {
            let (code, right) = match size_of(mem.access) {
                Size::Qword => immediate([Code::Cmp_rm64_imm8, Code::Cmp_rm64_imm32], value),
                Size::Dword if i8::try_from(value).is_ok() => {
                    (Code::Cmp_rm32_imm8, Arg::Imm(OpKind::Immediate8to32, value.into()))
                }
                size => (
                    [Code::Cmp_rm8_imm8, Code::Cmp_rm16_imm16, Code::Cmp_rm32_imm32][size as usize],
                    sized_immediate(size, value.into()),
                ),
            };
            let left = self.folded(a, mem);
            self.emit(code, &[left, right]);
            return int_cc(cond, matches!(mem.access, Access::U8 | Access::U16 | Access::U32));
        }
        let masked = self.operands_of(a, Op::Binary(BinOp::And)).filter(|_| self.has_one_use(a) && self.is_local(a));
        // `test` leaves the flags as a compare of its result with zero would.
        match masked {
            Some((x, mask)) if value == 0 => self.test(x, mask, once && matches!(cond, Cond::Eq | Cond::Ne)),
            _ if value == 0 => self.test(a, a, false),
            _ => {
                let (code, right) = immediate([Code::Cmp_rm64_imm8, Code::Cmp_rm64_imm32], value);
                let left = self.read(a);
                self.emit(code, &[left, right]);
            }
        }
        int_cc(cond, false)
    }

    /// With `narrow`, only the zero flag matters and a load may be folded.
    fn test(&mut self, a: Value, mask: Value, narrow: bool) {
        let (code, args) = match (self.as_imm32(mask), self.foldable_load(a)) {
            (Some(mask @ 0..=0xff), Some(mem)) if narrow => {
                (Code::Test_rm8_imm8, [self.folded(a, mem), sized_immediate(Size::Byte, mask.into())])
            }
            (Some(mask), _) => (Code::Test_rm64_imm32, [self.read(a), sized_immediate(Size::Qword, mask.into())]),
            (None, _) => (Code::Test_rm64_r64, [self.read(a), self.read(mask)]),
        };
        self.emit(code, &args);
    }

    /// A compare as 0 or 1. The byte is set in a cleared register, which saves an extension and a false dependency.
    pub(super) fn compare_value(&mut self, to: VReg, cond: Cond, a: Value, b: Value) {
        let cleared = self.zeroed(Type::I64);
        let set =
            |this: &mut Self, cc, to, from| this.emit(consumers(cc).0, &[Arg::Update { to, from, size: Size::Byte }]);
        let (first, second, combine) = match self.compare(cond, a, b, self.has_one_use(self.root)) {
            cc::FLOAT_E => (cc::E, cc::NP, Code::And_r8_rm8),
            cc::FLOAT_NE => (cc::NE, cc::P, Code::Or_r8_rm8),
            cc => return set(self, cc, to, cleared),
        };
        let (from, parity) = (self.temp(Type::I64), self.temp(Type::I64));
        set(self, first, from, cleared);
        self.emit(consumers(second).0, &[Arg::write(parity, Size::Byte)]);
        self.emit(combine, &[Arg::Update { to, from, size: Size::Byte }, Arg::read(parity, Size::Byte)]);
    }

    pub(super) fn select(&mut self, to: VReg, cond: Value, yes: Value, no: Value) {
        let is_float = self.proc.ty(yes).is_float();
        if is_float && self.min_or_max(to, cond, yes, no) {
            return;
        }
        let keeps_yes = self.commuted(no, yes).0 == yes;
        let (yes, no) = (self.reg(yes), self.reg(no));
        let (cc, moved, mut from) = match self.condition(cond) {
            cc if cc == cc::FLOAT_E || keeps_yes && cc != cc::FLOAT_NE => (cc.negated(), no, yes),
            cc => (cc, yes, no),
        };
        let moved = Arg::read(moved, Size::Qword);
        if is_float {
            return self.emit_as(Form::MoveIf(cc), &[Arg::update(to, from), moved]);
        }
        if cc == cc::FLOAT_NE {
            let ordered = self.temp(Type::I64);
            self.emit(consumers(cc::P).1, &[Arg::update(ordered, from), moved]);
            from = ordered;
        }
        self.emit(consumers(if cc == cc::FLOAT_NE { cc::NE } else { cc }).1, &[Arg::update(to, from), moved]);
    }

    fn min_or_max(&mut self, to: VReg, compare: Value, yes: Value, no: Value) -> bool {
        let Op::Compare(cond) = self.proc.op(compare) else { return false };
        let (cond, yes, no) = match cond {
            Cond::ULe | Cond::UGe => (cond.negated(Type::F64), no, yes),
            _ => (cond, yes, no),
        };
        let forms = match (cond, (self.proc.arg(compare, 0), self.proc.arg(compare, 1))) {
            (Cond::Lt, operands) if operands == (yes, no) => MIN,
            (Cond::Gt, operands) if operands == (no, yes) => MIN,
            (Cond::Gt, operands) if operands == (yes, no) => MAX,
            (Cond::Lt, operands) if operands == (no, yes) => MAX,
            _ => return false,
        };
        let right = self.unfolded(no);
        self.arithmetic(to, forms, yes, right);
        true
    }
}
