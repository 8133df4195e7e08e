//! Conversions between a value's lanes and the bits of its Variant, and constants.

use std::iter::repeat_n;

use ssa_backend::{BinOp, UnOp, Value};

use super::emit::Pointer;
use super::memory::lanes_of;
use super::state::{Boxed, Owner, Val, Words};
use super::{Translator, alias};
use crate::engine::Constant;
use crate::feedback::ExitReason;
use crate::intrinsics::Unboxed;
use crate::types::{Lane, Type, Types};

impl Translator<'_> {
    pub fn tag_of(&mut self, value: &Val) -> Value {
        match value {
            Val::Plain(plain) => self.tag(plain.ty),
            Val::Boxed(boxed) => boxed.tag,
        }
    }

    /// The bits of a value. An unboxed one must not be pooled.
    pub fn bits_of(&mut self, value: &Val) -> Boxed {
        let plain = match value {
            Val::Boxed(boxed) => return boxed.clone(),
            Val::Plain(plain) => plain,
        };
        let lane = lanes_of(plain.ty).0;
        let mut words = self.words(&[]);
        for (i, &value) in plain.lanes.iter().enumerate() {
            let offset = i * lane.bytes() as usize;
            let bits = match lane {
                Lane::F32 | Lane::F64 => self.b.unary(UnOp::FloatToBits, value),
                Lane::I32 => self.b.unary(UnOp::Zext32, value),
                _ => value,
            };
            words[offset / 8] = if offset.is_multiple_of(8) {
                bits
            } else {
                let high = self.with_int(BinOp::Shl, bits, 32);
                self.either(words[offset / 8], high)
            };
        }
        Boxed { types: plain.ty.into(), tag: self.tag(plain.ty), words, owner: Owner::Lasting }
    }

    /// The same value, now known to have one of these types.
    pub fn narrowed(&mut self, boxed: &Boxed, types: Types) -> Val {
        let Some(ty) = types.single().filter(|ty| ty.lanes().is_some()) else {
            let mut boxed = Boxed { types, ..boxed.clone() };
            if let Some(ty) = types.single() {
                boxed.tag = self.tag(ty);
            }
            boxed.words = self.words(&boxed.words[..types.payload_words()]);
            if types.within(Types::TRIVIAL) {
                boxed.owner = Owner::Lasting;
            }
            return Val::Boxed(boxed);
        };
        if Types::POOLED.has(ty) {
            return Val::Plain(self.load_raw(Pointer::to(boxed.words[0]), ty, alias::POOL));
        }
        let (lane, count) = lanes_of(ty);
        let unpack = |i: usize| {
            let offset = i * lane.bytes() as usize;
            let word = boxed.words[offset / 8];
            let bits = if offset.is_multiple_of(8) { word } else { self.with_int(BinOp::Shr, word, 32) };
            match lane {
                Lane::Bool | Lane::U8 => self.b.unary(UnOp::Zext8, bits),
                Lane::I32 => self.b.unary(UnOp::Sext32, bits),
                Lane::I64 => bits,
                Lane::F32 => self.b.unary(UnOp::BitsToF32, bits),
                Lane::F64 => self.b.unary(UnOp::BitsToF64, bits),
            }
        };
        Val::Plain(Unboxed { ty, lanes: (0..count).map(unpack).collect() })
    }

    /// Guards that the value has one of these types.
    pub fn guard_types(&mut self, value: &Val, types: Types) -> Option<Val> {
        match value {
            _ if value.types().within(types) => Some(value.clone()),
            Val::Boxed(boxed) if boxed.types.meets(types) => {
                let fits = self.tag_is(boxed.tag, boxed.types, types);
                self.guard(fits, ExitReason::Type);
                Some(self.narrowed(boxed, boxed.types.and(types)))
            }
            _ => None,
        }
    }

    pub fn constant(&mut self, constant: &Constant, owner: Owner) -> Val {
        let ty = constant.ty;
        let Some((lane, count)) = ty.lanes() else {
            let mut words = self.words(&[]);
            for (i, word) in words.iter_mut().enumerate().take(Types::from(ty).payload_words()) {
                *word = self.int(constant.bits(8 * i, 8) as i64);
            }
            if ty == Type::String {
                self.string_hashes.insert(words[0], constant.hash);
            }
            self.texts.extend(constant.text.clone().map(|text| (words[0], text)));
            return Val::Boxed(Boxed { types: ty.into(), tag: self.tag(ty), words, owner });
        };
        let size = lane.bytes() as usize;
        Val::Plain(Unboxed {
            ty,
            lanes: (0..count).map(|i| self.lane_constant(lane, constant.bits(i * size, size))).collect(),
        })
    }

    fn lane_constant(&mut self, lane: Lane, bits: u64) -> Value {
        match lane {
            Lane::F32 => self.b.f32const(f32::from_bits(bits as u32)),
            Lane::F64 => self.b.f64const(f64::from_bits(bits)),
            Lane::I32 => self.int((bits as i32).into()),
            _ => self.int(bits as i64),
        }
    }

    /// A value of an unboxed type for a slot that nothing reads.
    pub fn filler(&mut self, ty: Type) -> Val {
        let (lane, count) = lanes_of(ty);
        Val::Plain(Unboxed { ty, lanes: repeat_n(self.lane_constant(lane, 0), count).collect() })
    }

    /// A payload that begins with these words.
    pub fn words(&mut self, used: &[Value]) -> Words {
        let zero = self.int(0);
        std::array::from_fn(|i| used.get(i).copied().unwrap_or(zero))
    }

    /// A value whose whole payload is one word that is not an object's.
    pub fn one_word(&mut self, ty: Type, word: Value, owner: Owner) -> Val {
        Val::Boxed(Boxed { types: ty.into(), tag: self.tag(ty), words: self.words(&[word]), owner })
    }

    pub fn object_value(&mut self, id: Value, object: Value, owner: Owner) -> Boxed {
        Boxed { types: Type::Object.into(), tag: self.tag(Type::Object), words: self.words(&[id, object]), owner }
    }
}
