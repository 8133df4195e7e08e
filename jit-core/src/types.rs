//! GDScript's builtin types and operators, and the shape of each type's unboxed form.
//!
//! The numbers that the engine gives them are not here: they come from the tree being built.

use std::sync::atomic::{AtomicBool, Ordering};

/// Declares an enum whose variants answer to the names of an engine enum.
macro_rules! engine_enum {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $engine_name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name of the engine's enumerator.
            pub fn engine_name(self) -> &'static str {
                match self { $(Self::$variant => $engine_name,)* }
            }
        }
    };
}

engine_enum! {
    /// `Variant::Type`.
    Type {
        Nil = "NIL", Bool = "BOOL", Int = "INT", Float = "FLOAT", String = "STRING",
        Vector2 = "VECTOR2", Vector2i = "VECTOR2I", Rect2 = "RECT2", Rect2i = "RECT2I",
        Vector3 = "VECTOR3", Vector3i = "VECTOR3I", Transform2D = "TRANSFORM2D",
        Vector4 = "VECTOR4", Vector4i = "VECTOR4I", Plane = "PLANE", Quaternion = "QUATERNION",
        Aabb = "AABB", Basis = "BASIS", Transform3D = "TRANSFORM3D", Projection = "PROJECTION",
        Color = "COLOR", StringName = "STRING_NAME", NodePath = "NODE_PATH", Rid = "RID",
        Object = "OBJECT", Callable = "CALLABLE", Signal = "SIGNAL", Dictionary = "DICTIONARY", Array = "ARRAY",
        PackedByteArray = "PACKED_BYTE_ARRAY", PackedInt32Array = "PACKED_INT32_ARRAY",
        PackedInt64Array = "PACKED_INT64_ARRAY", PackedFloat32Array = "PACKED_FLOAT32_ARRAY",
        PackedFloat64Array = "PACKED_FLOAT64_ARRAY", PackedStringArray = "PACKED_STRING_ARRAY",
        PackedVector2Array = "PACKED_VECTOR2_ARRAY", PackedVector3Array = "PACKED_VECTOR3_ARRAY",
        PackedColorArray = "PACKED_COLOR_ARRAY", PackedVector4Array = "PACKED_VECTOR4_ARRAY",
    }
}

engine_enum! {
    /// `Variant::Operator`.
    Operator {
        Equal = "OP_EQUAL", NotEqual = "OP_NOT_EQUAL", Less = "OP_LESS", LessEqual = "OP_LESS_EQUAL",
        Greater = "OP_GREATER", GreaterEqual = "OP_GREATER_EQUAL",
        Add = "OP_ADD", Subtract = "OP_SUBTRACT", Multiply = "OP_MULTIPLY", Divide = "OP_DIVIDE",
        Negate = "OP_NEGATE", Positive = "OP_POSITIVE", Modulo = "OP_MODULE", Power = "OP_POWER",
        ShiftLeft = "OP_SHIFT_LEFT", ShiftRight = "OP_SHIFT_RIGHT",
        BitAnd = "OP_BIT_AND", BitOr = "OP_BIT_OR", BitXor = "OP_BIT_XOR", BitNegate = "OP_BIT_NEGATE",
        And = "OP_AND", Or = "OP_OR", Xor = "OP_XOR", Not = "OP_NOT", In = "OP_IN",
    }
}

/// How one component of an unboxed value lies in memory. In a register every integer lane is
/// 64 bits wide: `Bool` is 0 or 1, `U8` is zero-extended and `I32` is sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Bool,
    U8,
    I32,
    I64,
    F32,
    F64,
}

/// A process has one engine, and so one precision.
static REAL_IS_DOUBLE: AtomicBool = AtomicBool::new(false);

impl Lane {
    /// The engine's `real_t`.
    pub fn real() -> Self {
        if REAL_IS_DOUBLE.load(Ordering::Relaxed) { Self::F64 } else { Self::F32 }
    }

    /// Has to come before anything is compiled.
    pub fn set_real(self) {
        REAL_IS_DOUBLE.store(self == Self::F64, Ordering::Relaxed);
    }

    pub fn bytes(self) -> i32 {
        match self {
            Self::Bool | Self::U8 => 1,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

impl Type {
    /// The kind and number of lanes of a type that is kept unboxed, in the order of its C++ fields.
    pub fn lanes(self) -> Option<(Lane, usize)> {
        let real = Lane::real();
        Some(match self {
            Self::Nil => (Lane::I64, 0),
            Self::Bool => (Lane::Bool, 1),
            Self::Int | Self::Rid => (Lane::I64, 1),
            Self::Float => (Lane::F64, 1),
            Self::Vector2 => (real, 2),
            Self::Vector3 => (real, 3),
            Self::Vector4 | Self::Rect2 | Self::Plane | Self::Quaternion => (real, 4),
            Self::Color => (Lane::F32, 4),
            Self::Vector2i => (Lane::I32, 2),
            Self::Vector3i => (Lane::I32, 3),
            Self::Vector4i | Self::Rect2i => (Lane::I32, 4),
            Self::Transform2D | Self::Aabb => (real, 6),
            Self::Basis => (real, 9),
            Self::Transform3D => (real, 12),
            Self::Projection => (real, 16),
            _ => return None,
        })
    }

    /// The element type of a packed array, and how its lanes are stored.
    pub fn packed_element(self) -> Option<(Type, Lane)> {
        Some(match self {
            Self::PackedByteArray => (Self::Int, Lane::U8),
            Self::PackedInt32Array => (Self::Int, Lane::I32),
            Self::PackedInt64Array => (Self::Int, Lane::I64),
            Self::PackedFloat32Array => (Self::Float, Lane::F32),
            Self::PackedFloat64Array => (Self::Float, Lane::F64),
            Self::PackedStringArray => (Self::String, Lane::I64),
            Self::PackedVector2Array => (Self::Vector2, Lane::real()),
            Self::PackedVector3Array => (Self::Vector3, Lane::real()),
            Self::PackedColorArray => (Self::Color, Lane::F32),
            Self::PackedVector4Array => (Self::Vector4, Lane::real()),
            _ => return None,
        })
    }
}

/// A set of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Types(u64);

impl Types {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(Type::ALL);
    /// Types whose Variant points into one of the engine's pools.
    pub const POOLED: Self =
        Self::of(&[Type::Transform2D, Type::Aabb, Type::Basis, Type::Transform3D, Type::Projection]);
    pub const PACKED: Self = Self(Self::ALL.0 & !((1 << Type::PackedByteArray as u32) - 1));
    /// Types whose release can destroy an object, and so run script.
    pub const HOLDING_OBJECTS: Self = Self::of(&[Type::Object, Type::Callable, Type::Dictionary, Type::Array]);
    /// Hashing or comparing one of these prints an error if it holds itself.
    pub const NESTING: Self = Self::of(&[Type::Array, Type::Dictionary]);
    /// Handles: changing the value leaves the Variant's bits alone.
    pub const SHARED: Self = Self::of(&[Type::Object, Type::Dictionary, Type::Array]).or(Self::PACKED);
    /// Types whose Variant is its bits, with nothing to release.
    pub const TRIVIAL: Self = Self::ALL.without(Self::POOLED.or(Self::SHARED)).without(Self::of(&[
        Type::String,
        Type::StringName,
        Type::NodePath,
        Type::Callable,
        Type::Signal,
    ]));

    pub const fn of(types: &[Type]) -> Self {
        match types {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, ty: Type) -> bool {
        self.meets(ty.into())
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// How many words of a Variant's payload the widest of these types uses; at least one.
    pub fn payload_words(self) -> usize {
        use Type::*;
        const FOUR_REALS: Types = Types::of(&[Rect2, Vector4, Plane, Quaternion]);
        const TWO_WORDS: Types = Types::of(&[Rect2i, Vector3i, Vector4i, Color, Object, Callable, Signal]);
        let reals = [(FOUR_REALS, 4), (Vector3.into(), 3), (Vector2.into(), 2)];
        let reals = reals.into_iter().find(|row| self.meets(row.0)).map_or(0, |row| row.1);
        (reals * Lane::real().bytes() as usize).div_ceil(8).max(1 + usize::from(self.meets(TWO_WORDS)))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn single(self) -> Option<Type> {
        (self.len() == 1).then(|| Type::ALL[self.0.trailing_zeros() as usize])
    }

    pub fn iter(self) -> impl Iterator<Item = Type> {
        Type::ALL.iter().copied().filter(move |&ty| self.has(ty))
    }
}

impl From<Type> for Types {
    fn from(ty: Type) -> Self {
        Self(1 << ty as u32)
    }
}
