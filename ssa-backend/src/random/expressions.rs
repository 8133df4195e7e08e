//! Random values. They lean towards edge cases and towards repeats, which give the passes something to find.

use super::Rng;
use super::host::{Function, REGION_BYTES, REGIONS};
use super::statements::Generator;
use crate::{Access, Alias, BinOp, Callee, Cond, Effects, Type, UnOp, Value};

const INT_ACCESSES: [Access; 9] = {
    use Access::*;
    [I8, U8, I16, U16, I32, U32, U32, I64, I64]
};
pub const TYPES: [Type; 5] = [Type::I64, Type::I64, Type::I64, Type::F32, Type::F64];

pub fn int(rng: &mut Rng) -> i64 {
    match rng.below(10) {
        0..3 => rng.below(3) as i64,
        3..5 => rng.below(30) as i64 - 5,
        5 => rng.pick(&[-1, -1, 12, 24, 63, 64, 0xff, 0xffff, 0xffff_ffff, i64::MIN, i64::MAX, -0x8000_0000]),
        6 | 7 => (1_i64 << rng.below(64)).wrapping_add(rng.pick(&[0, 0, -1, 1])).wrapping_mul(rng.pick(&[1, 1, -1])),
        _ => rng.next() as i64 >> rng.below(64),
    }
}

pub fn float(rng: &mut Rng) -> f64 {
    match rng.below(4) {
        0 => {
            rng.pick(&[0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-310, 1e-40, 1e300, 0.1, -2147483648.5])
        }
        1 => rng.pick(&[1.0, -1.0, 2.0, 0.5, 4.0, 3.0]),
        2 => int(rng) as f64,
        _ => (rng.below(2000) as f64 - 1000.0) / 24.0,
    }
}

/// A memory operand.
pub struct Cell {
    pub access: Access,
    pub base: Value,
    pub offset: i32,
    pub alias: Alias,
}

impl Generator {
    pub fn value(&mut self, ty: Type, depth: u32) -> Value {
        if depth > 0
            && self.rng.one_in(4)
            && let Some(first) = self.repeats.take()
        {
            // The same seed makes the same expression, over whatever the variables hold now.
            let repeated = Rng(first + self.rng.below(4) as u64);
            let rng = std::mem::replace(&mut self.rng, repeated);
            let value = self.compound(ty, 1);
            (self.rng, self.repeats) = (rng, Some(first));
            return value;
        }
        if depth == 0 || self.rng.one_in(4) { self.leaf(ty) } else { self.compound(ty, depth - 1) }
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        match ty {
            Type::I64 => self.b.iconst(int(&mut self.rng)),
            Type::F32 => self.b.f32const(float(&mut self.rng) as f32),
            _ => self.b.f64const(float(&mut self.rng)),
        }
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let source = if self.rng.one_in(3) { &self.visible } else { &self.b.env };
        let candidates: Vec<_> = source.iter().copied().filter(|&value| self.b.type_of(value) == ty).collect();
        if candidates.is_empty() || self.rng.one_in(4) { self.constant(ty) } else { self.rng.pick(&candidates) }
    }

    pub fn with_int(&mut self, op: BinOp, a: Value, b: i64) -> Value {
        let b = self.b.iconst(b);
        self.b.binary(op, a, b)
    }

    pub fn compare_int(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.b.iconst(b);
        self.b.compare(cond, a, b)
    }

    fn unary(&mut self, ops: &[UnOp], ty: Type, depth: u32) -> Value {
        let a = self.value(ty, depth);
        self.b.unary(self.rng.pick(ops), a)
    }

    fn cond(&mut self) -> Cond {
        use Cond::*;
        self.rng.pick(&[Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe])
    }

    pub fn condition(&mut self, depth: u32) -> Value {
        match self.rng.below(10) {
            0 => self.value(Type::I64, depth),
            1 if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                self.b.binary(self.rng.pick(&[BinOp::And, BinOp::Or]), a, b)
            }
            2 => {
                let a = self.condition(depth);
                self.with_int(BinOp::Xor, a, 1)
            }
            3 => {
                let (a, cond, b) = (self.condition(depth), self.cond(), self.rng.below(2));
                self.compare_int(cond, a, b as i64)
            }
            choice => {
                let ty = self.rng.pick(&TYPES);
                let a = self.value(ty, depth);
                let (b, cond) = (if choice < 7 { self.constant(ty) } else { self.value(ty, depth) }, self.cond());
                self.b.compare(cond, a, b)
            }
        }
    }

    /// `value`, with any NaN replaced by a known one, so that its bits may be looked at.
    pub fn settled(&mut self, value: Value) -> Value {
        let nan = match self.b.type_of(value) {
            Type::I64 => return value,
            Type::F32 => self.b.f32const(f32::NAN),
            _ => self.b.f64const(f64::NAN),
        };
        let is_number = self.b.compare(Cond::Eq, value, value);
        self.b.select(is_number, value, nan)
    }

    pub fn cell(&mut self, ty: Type) -> Cell {
        let floats_only = ty == Type::F64 && self.rng.one_in(2);
        let access = match ty {
            Type::I64 => self.rng.pick(&INT_ACCESSES),
            Type::F32 => Access::F32,
            _ => Access::F64,
        };
        let region = if floats_only { REGIONS - 1 } else { self.rng.below(REGIONS - 1) };
        let start = (region * REGION_BYTES) as i32;
        let (mut base, start, class) = match self.rng.below(6) {
            0 if !floats_only => (self.b.stack(), self.area, REGIONS),
            1 => (self.b.param(1), start - 8, region),
            _ => (self.b.param(0), start, region),
        };
        if self.rng.one_in(4) {
            let (index, strides) = (self.leaf(Type::I64), [8, 16, 24, 1, 2, 4, 12]);
            let (index, stride) =
                (self.with_int(BinOp::And, index, 3), self.rng.pick(&strides[..if floats_only { 3 } else { 7 }]));
            let index = self.with_int(BinOp::Mul, index, stride);
            base = self.b.binary(BinOp::Add, base, index);
        }
        let mut offset = start + self.rng.pick(&[0, 0, 8, 8, 16, 1, 4, 6][..if floats_only { 5 } else { 8 }]);
        if self.rng.one_in(6) {
            let shift = self.rng.pick(&[8, -16, 1000, 0x7000_0000]);
            base = self.with_int(BinOp::Add, base, shift.into());
            offset -= shift;
        }
        Cell { access, base, offset, alias: if self.rng.one_in(10) { Alias::ALL } else { Alias::class(class as u32) } }
    }

    pub fn call(&mut self, function: Function, args: &[Value], result: Type, effects: Effects) -> Value {
        let callee = Callee::Address(self.b.iconst(function.address()));
        self.b.call(callee, args, Some(result), effects).unwrap()
    }

    pub fn blend_args(&mut self) -> Vec<Value> {
        [&[Type::I64; 7][..], &[Type::F64; 8], &[Type::F32, Type::I64]]
            .concat()
            .iter()
            .map(|&ty| self.leaf(ty))
            .collect()
    }

    fn compound(&mut self, ty: Type, depth: u32) -> Value {
        match self.rng.below(12) {
            0 | 1 => {
                let cell = self.cell(ty);
                self.b.load(cell.access, cell.base, cell.offset, cell.alias)
            }
            2 => {
                let (a, b, cond) = (self.value(ty, depth), self.value(ty, depth), self.cond());
                let cond = if self.rng.one_in(2) { self.b.compare(cond, a, b) } else { self.condition(depth) };
                if self.rng.one_in(2) { self.b.select(cond, a, b) } else { self.b.select(cond, b, a) }
            }
            _ if ty == Type::I64 => self.integer(depth),
            _ => self.floating(ty, depth),
        }
    }

    fn integer(&mut self, depth: u32) -> Value {
        use {BinOp::*, UnOp::*};
        let float = self.rng.pick(&[Type::F32, Type::F64]);
        match self.rng.below(40) {
            0..5 => self.unary(&[Neg, Not, Sext8, Sext16, Sext32, Zext8, Zext16, Zext32], Type::I64, depth),
            5 | 6 => self.unary(&[FloatToInt, FloatToInt32], float, depth),
            7 => {
                let a = self.value(float, depth);
                let a = self.settled(a);
                self.b.unary(FloatToBits, a)
            }
            8..11 => self.condition(depth),
            11..15 => {
                let (a, op) = (self.value(Type::I64, depth), self.rng.pick(&[Div, Rem, UDiv, URem]));
                let b = if self.rng.one_in(3) { self.value(Type::I64, depth) } else { self.constant(Type::I64) };
                let (is_safe, fallback) = (self.is_safe_divisor(b), self.b.iconst(7));
                let b = self.b.select(is_safe, b, fallback);
                self.b.binary(op, a, b)
            }
            15 if self.rng.one_in(4) => {
                let args = self.blend_args();
                self.call(Function::Blend, &args, Type::I64, Effects::PURE)
            }
            choice => {
                let op = self
                    .rng
                    .pick(&[Add, Add, Add, Sub, Sub, Mul, Mul, And, And, Or, Xor, Shl, Sar, Shr, MulHi, UMulHi]);
                let a = self.value(Type::I64, depth);
                let b = if choice < 24 { self.constant(Type::I64) } else { self.value(Type::I64, depth) };
                self.b.binary(op, a, b)
            }
        }
    }

    /// Neither 0 nor -1.
    pub fn is_safe_divisor(&mut self, value: Value) -> Value {
        let next = self.with_int(BinOp::Add, value, 1);
        self.compare_int(Cond::UGt, next, 1)
    }

    fn floating(&mut self, ty: Type, depth: u32) -> Value {
        use {BinOp::*, UnOp::*};
        let single = ty == Type::F32;
        match self.rng.below(14) {
            0..3 => self.unary(&[Neg, Abs, Sqrt, Floor, Ceil, Trunc], ty, depth),
            3 | 4 if single => self.unary(&[IntToF32, IntToF32, BitsToF32], Type::I64, depth),
            3 | 4 => self.unary(&[IntToF64, IntToF64, BitsToF64], Type::I64, depth),
            5..8 if single => self.unary(&[F64ToF32], Type::F64, depth + 1),
            5..8 => self.unary(&[F32ToF64], Type::F32, depth),
            8 if !single && self.rng.one_in(3) => {
                let a = self.value(ty, depth);
                self.call(Function::Halve, &[a], ty, Effects::PURE)
            }
            _ => {
                let (a, b) = (self.value(ty, depth), self.value(ty, depth));
                self.b.binary(self.rng.pick(&[Add, Sub, Mul, Div]), a, b)
            }
        }
    }
}
