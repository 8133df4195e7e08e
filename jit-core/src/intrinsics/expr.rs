//! Expressions over lanes, so that a formula reads like the maths and serves every width.
//!
//! Operators work lane by lane, and a single lane or a literal stands for all. Nothing converts
//! by itself: each narrowing that C++ makes is written out, because it decides the bits.

use std::ops;

use ssa_backend::{BinOp, Builder, Cond, UnOp, Value};

use super::emitter::Context;
use super::{Output, Unboxed, bodies};
use crate::types::{Lane, Type};

const MAX_LANES: usize = 16;

/// One or more lanes of one kind. Lanes that are no maths type, such as a `real_t` or the outcome
/// of a comparison, have the type `Float`, `Int` or `Bool` whatever their width and number.
#[derive(Clone, Copy)]
pub(super) struct Val<'a> {
    context: &'a dyn Context,
    ty: Type,
    lane: Lane,
    len: usize,
    values: [Value; MAX_LANES],
}

/// An expression, or a literal that takes the lane kind of the expression beside it.
pub(super) trait Operand<'a>: Copy {
    fn beside(self, other: Val<'a>) -> Val<'a>;
}

impl<'a> Operand<'a> for Val<'a> {
    fn beside(self, _: Val<'a>) -> Val<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Val<'a>) -> Val<'a> {
        other.scalar(self)
    }
}

impl<'a> Operand<'a> for i32 {
    fn beside(self, other: Val<'a>) -> Val<'a> {
        other.scalar(self.into())
    }
}

fn shape(ty: Type) -> (Lane, usize) {
    ty.lanes().unwrap_or_else(|| panic!("{ty:?} has no unboxed form"))
}

fn plain_type(lane: Lane) -> Type {
    match lane {
        Lane::Bool => Type::Bool,
        Lane::U8 | Lane::I32 | Lane::I64 => Type::Int,
        Lane::F32 | Lane::F64 => Type::Float,
    }
}

fn literal(builder: &mut Builder, lane: Lane, number: f64) -> Value {
    match lane {
        Lane::F32 => builder.f32const(number as f32),
        Lane::F64 => builder.f64const(number),
        _ => builder.iconst(number as i64),
    }
}

/// Making expressions, and taking them apart.
impl<'a> Val<'a> {
    fn new(context: &'a dyn Context, ty: Type, lane: Lane, lanes: impl IntoIterator<Item = Value>) -> Self {
        bodies::note_layout(context, ty);
        let mut lanes = lanes.into_iter().peekable();
        let filler = lanes.peek().copied().unwrap_or_else(|| context.build(&|builder| builder.iconst(0)));
        let mut made = Self { context, ty, lane, len: 0, values: [filler; MAX_LANES] };
        for value in lanes {
            made.values[made.len] = value;
            made.len += 1;
        }
        made
    }

    fn emit(self, ty: Type, lane: Lane, len: usize, each: impl Fn(&mut Builder, usize) -> Value) -> Self {
        Self::new(self.context, ty, lane, (0..len).map(|i| self.context.build(&|builder| each(builder, i))))
    }

    pub fn operand(context: &'a dyn Context, operand: &Unboxed) -> Self {
        Self::new(context, operand.ty, shape(operand.ty).0, operand.lanes.iter().copied())
    }

    pub fn constants(context: &'a dyn Context, ty: Type, each: impl Fn(usize) -> f64) -> Self {
        let (lane, len) = shape(ty);
        Self::new(context, ty, lane, (0..len).map(|i| context.build(&|builder| literal(builder, lane, each(i)))))
    }

    /// The lanes of `parts` one after another, converted to those of `ty`.
    pub fn join(ty: Type, parts: impl IntoIterator<Item = Self>) -> Self {
        let lane = shape(ty).0;
        let mut parts = parts.into_iter().map(|part| part.to(lane)).peekable();
        let context = parts.peek().expect("a value has a part").context;
        Self::new(context, ty, lane, parts.flat_map(|part| part.values.into_iter().take(part.len)))
    }

    /// The result of a row. A narrow scalar widens, as it does on its way into a `Variant`.
    pub fn output(self) -> Output {
        let (lane, len) = shape(self.ty);
        assert_eq!(self.len, len, "lanes of {:?}", self.ty);
        Output::Value(Unboxed { ty: self.ty, lanes: self.to(lane).values[..len].into() })
    }

    pub fn context(self) -> &'a dyn Context {
        self.context
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn lane(self) -> Lane {
        self.lane
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane, Lane::F32 | Lane::F64)
    }

    /// The only lane.
    pub fn value(self) -> Value {
        assert_eq!(self.len, 1);
        self.values[0]
    }

    /// Lane `i`, or the only lane.
    fn spread(&self, i: usize) -> Value {
        if self.len == 1 { self.values[0] } else { self.values[..self.len][i] }
    }

    /// `number` in every lane of this shape.
    pub fn constant(self, number: f64) -> Self {
        self.emit(self.ty, self.lane, self.len, |builder, _| literal(builder, self.lane, number))
    }

    /// `number` in one lane of this kind.
    pub fn scalar(self, number: f64) -> Self {
        self.emit(plain_type(self.lane), self.lane, 1, |builder, _| literal(builder, self.lane, number))
    }

    pub fn integer(self, number: i32) -> Self {
        Self::constants(self.context, Type::Int, |_| number.into())
    }

    pub fn boolean(self, truth: bool) -> Self {
        Self::constants(self.context, Type::Bool, |_| truth.into())
    }

    pub fn at(self, index: usize) -> Self {
        self.gather(plain_type(self.lane), &[index])
    }

    pub fn lanes(self) -> impl Iterator<Item = Self> {
        (0..self.len).map(move |i| self.at(i))
    }

    /// The `ty` that starts at lane `start`.
    pub fn part(self, start: usize, ty: Type) -> Self {
        Self::new(self.context, ty, self.lane, self.values[start..self.len][..shape(ty).1].iter().copied())
    }

    pub fn gather(self, ty: Type, indices: &[usize]) -> Self {
        Self::new(self.context, ty, self.lane, indices.iter().map(|&i| self.values[..self.len][i]))
    }

    /// A copy in which the lanes at `indices` are those of `part`, converted.
    pub fn with(mut self, indices: &[usize], part: Self) -> Self {
        let part = part.to(self.lane);
        for (from, &to) in indices.iter().enumerate() {
            self.values[to] = part.spread(from);
        }
        self
    }

    /// The same lanes, whose arithmetic no longer stands for the operators of a maths type.
    pub fn plain(self) -> Self {
        Self { ty: plain_type(self.lane), ..self }
    }
}

/// Conversions.
impl Val<'_> {
    /// What a C++ cast does to each lane.
    pub fn to(self, lane: Lane) -> Self {
        let op = match (self.lane, lane) {
            (from, to) if from == to => return self,
            (Lane::F32, Lane::F64) => UnOp::F32ToF64,
            (Lane::F64, Lane::F32) => UnOp::F64ToF32,
            (Lane::F32 | Lane::F64, Lane::I64) => UnOp::FloatToInt,
            (Lane::F32 | Lane::F64, Lane::I32) => UnOp::FloatToInt32,
            (_, Lane::F32) => UnOp::IntToF32,
            (_, Lane::F64) => UnOp::IntToF64,
            (Lane::I64, Lane::I32) => UnOp::Sext32,
            (_, Lane::I32 | Lane::I64) => return Self { lane, ..self }.plain(),
            (from, to) => unreachable!("no row converts {from:?} to {to:?}"),
        };
        Self { lane, ..self }.plain().unary(op)
    }

    pub fn real(self) -> Self {
        self.to(Lane::real())
    }

    pub fn cast(self, ty: Type) -> Self {
        Self::join(ty, [self])
    }

    /// The bit pattern of each lane.
    pub fn bits(self) -> Self {
        let integers = Self { lane: Lane::I64, ..self }.plain();
        if self.is_float() { integers.unary(UnOp::FloatToBits) } else { integers }
    }

    /// Gives these positive floats the signs of `other`.
    pub fn with_sign_of(self, other: Self) -> Self {
        let bits = self.bits() | (other.bits() & other.scalar(-0.0).bits());
        let op = if self.lane == Lane::F32 { UnOp::BitsToF32 } else { UnOp::BitsToF64 };
        Self { values: bits.values, ..self }.unary(op)
    }
}

macro_rules! comparisons {
    ($($name:ident: $cond:ident,)*) => {$(
        pub fn $name(self, other: impl Operand<'a>) -> Self {
            let other = other.beside(self);
            self.emit(Type::Bool, Lane::Bool, self.wider(other).len, |builder, i| {
                builder.compare(Cond::$cond, self.spread(i), other.spread(i))
            })
        }
    )*};
}

/// Arithmetic, comparison and choice.
impl<'a> Val<'a> {
    fn wider(self, other: Self) -> Self {
        assert_eq!(self.lane, other.lane);
        if self.len < other.len { other } else { self }
    }

    pub fn unary(self, op: UnOp) -> Self {
        self.emit(self.ty, self.lane, self.len, |builder, i| builder.unary(op, self.values[i]))
    }

    fn binary(self, op: BinOp, other: Self) -> Self {
        let Self { ty, lane, len, .. } = self.wider(other);
        self.emit(ty, lane, len, |builder, i| builder.binary(op, self.spread(i), other.spread(i)))
    }

    /// Brings 32-bit lanes back to their sign-extended form after an operation that can overflow.
    fn wrapped(self) -> Self {
        if self.lane == Lane::I32 { self.unary(UnOp::Sext32) } else { self }
    }

    // `below` is for integers: it holds from zero up to the limit.
    comparisons! { eq: Eq, ne: Ne, lt: Lt, le: Le, gt: Gt, ge: Ge, below: ULt, }

    pub fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        let if_false = if_false.beside(if_true);
        let Self { ty, lane, len, .. } = if_true.wider(if_false);
        assert!(self.lane == Lane::Bool && self.len <= len);
        self.emit(ty, lane, len, |builder, i| builder.select(self.spread(i), if_true.spread(i), if_false.spread(i)))
    }

    /// Combines the lanes from left to right.
    pub fn reduce(self, combine: impl Fn(Self, Self) -> Self) -> Self {
        self.lanes().reduce(combine).expect("a value has a lane")
    }

    pub fn sum(self) -> Self {
        self.reduce(ops::Add::add)
    }

    pub fn all(self) -> Self {
        self.reduce(ops::BitAnd::bitand)
    }

    pub fn any(self) -> Self {
        self.reduce(ops::BitOr::bitor)
    }
}

/// Guards, and the engine bodies that a formula stands for.
impl Val<'_> {
    /// Leaves to the VM unless this holds.
    pub fn require(self) {
        self.context.require(self.value());
    }

    pub fn require_in_debug(self, condition: impl FnOnce() -> Self) -> Self {
        if self.context.debug_build() {
            condition().require();
        }
        self
    }

    /// A condition whose failure the engine reports under `MATH_CHECKS`.
    pub fn math_check(self, condition: impl FnOnce() -> Self) -> Self {
        self.uses("MATH_CHECKS").require_in_debug(condition)
    }

    /// Names engine bodies, apart by spaces. A word in lower case with no `::` is a member of this type.
    pub fn uses(self, names: &str) -> Self {
        bodies::note_all(self.context, self.ty, names);
        self
    }

    /// Names members of this type and of the maths types in its fields.
    pub fn uses_throughout(self, names: &str) -> Self {
        for ty in bodies::with_field_types(self.ty) {
            bodies::note_all(self.context, ty, names);
        }
        self
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $op:ident $symbol:literal $(.$finish:ident())?,)*) => {$(
        impl<'a, Other: Operand<'a>> ops::$trait<Other> for Val<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                let result = self.binary(BinOp::$op, other.beside(self));
                bodies::note_arithmetic(self.context, result.ty, $symbol);
                result$(.$finish())?
            }
        }

        impl<'a> ops::$trait<Val<'a>> for f64 {
            type Output = Val<'a>;

            fn $method(self, other: Val<'a>) -> Val<'a> {
                ops::$trait::$method(other.scalar(self), other)
            }
        }
    )*};
}

arithmetic! {
    Add add Add "+" .wrapped(),
    Sub sub Sub "-" .wrapped(),
    Mul mul Mul "*" .wrapped(),
    Div div Div "/",
    Rem rem Rem "%",
    BitAnd bitand And "&",
    BitOr bitor Or "|",
    BitXor bitxor Xor "^",
    Shl shl Shl "<<",
    Shr shr Sar ">>",
}

impl ops::Neg for Val<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        bodies::note_arithmetic(self.context, self.ty, "-");
        self.unary(UnOp::Neg).wrapped()
    }
}

impl ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.eq(0)
    }
}
