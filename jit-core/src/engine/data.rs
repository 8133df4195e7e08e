//! Plain copies of engine data.

use std::sync::Arc;

use super::Address;
use crate::types::Type;

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub name: String,
    pub source: String,
    pub line: u32,
    pub script: Address,
    pub stack_size: usize,
    /// The slots before this one have names.
    pub first_temporary: usize,
    pub vararg: bool,
    pub code: Vec<i32>,
    /// Where to start when this many arguments are missing.
    pub default_arguments: Vec<u32>,
    pub parameters: Vec<DataType>,
    /// Slots that the VM tags once, at the start of a call.
    pub temporaries: Vec<(usize, Type)>,
    pub constants: Vec<Constant>,
    pub constants_address: Address,
    pub names: Vec<Name>,
    /// The method binds that the bytecode calls; `None` for those with variable arguments.
    pub methods: Vec<Option<Builtin>>,
    pub lambdas: Vec<Address>,
    pub notes: Vec<Note>,
    pub noted_names: Vec<String>,
    /// Positions at which a line starts, ascending, with that line.
    pub lines: Vec<(u32, u32)>,
}

impl Snapshot {
    /// The tag that the VM gives a slot at the start of a call.
    pub fn first_type(&self, slot: usize) -> Type {
        self.temporaries.iter().find(|&&(temporary, _)| temporary == slot).map_or(Type::Nil, |&(_, ty)| ty)
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    /// Equal for equal names; 0 for the empty one.
    pub identity: Address,
}

/// What the code generator knew of an instruction.
#[derive(Clone, Debug)]
pub struct Note {
    /// The position just after the instruction.
    pub end: u32,
    /// An operator, a type, an index into `noted_names` or 1 for a bound call of `new`, as the opcode needs.
    pub detail: u32,
    /// The static types of the operands that it reads.
    pub types: [Option<Type>; 10],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub ty: Type,
    /// The payload, or for a pooled type the value that it points to.
    pub bytes: Vec<u8>,
    /// If the constant stands for a native class, the identity of that class's name.
    pub class_name: Address,
    pub is_gdscript: bool,
    /// For a string.
    pub hash: u32,
    /// For a short string or name that is not empty.
    pub text: Option<Arc<str>>,
}

impl Constant {
    /// The little-endian number in a range of the bytes.
    pub fn bits(&self, offset: usize, size: usize) -> u64 {
        let mut word = [0; 8];
        word[..size].copy_from_slice(&self.bytes[offset..offset + size]);
        u64::from_le_bytes(word)
    }

    /// The object that the constant refers to, or 0.
    pub fn object(&self) -> Address {
        if self.ty == Type::Object { self.bits(8, 8) as Address } else { 0 }
    }
}

/// The type of what a container holds. It is `Nil` if there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub ty: Type,
    pub class_name: Address,
    pub script: Address,
}

/// A type that a script declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DataType {
    Any,
    Builtin(Type),
    TypedArray(Element),
    /// The keys and the values.
    TypedDictionary([Element; 2]),
    /// A native class, by the identity of its name.
    Native(Address),
    Script(Address),
    /// One that only the engine's own description at this address can check.
    Other(Address),
}

/// An operator, constructor, method or utility of the engine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Builtin {
    /// `Nil` stands for any type, except in an operator.
    pub parameters: Vec<Type>,
    /// For the object parameters of a method bind, the identity of the class name.
    pub class_names: Vec<Address>,
    /// Values for the last parameters.
    pub defaults: Vec<Constant>,
    /// `Nil` stands for any type.
    pub result: Option<Type>,
    /// The form that takes Variants, or the `MethodBind`.
    pub validated: Address,
    /// The form that takes raw values.
    pub raw: Address,
    /// Whether it leaves its receiver alone. Of a utility: whether it is maths or a random number.
    pub is_const: bool,
    pub is_static: bool,
    pub vararg: bool,
}

/// All that the meaning of a name on an object depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receiver {
    pub native_class: Address,
    /// The script of its instance, or 0.
    pub script: Address,
    /// The object itself if it is a script, or 0.
    pub script_object: Address,
    /// If the receiver is a lambda, its function. `native_class` is then its vtable.
    pub lambda: Address,
    pub lambda_on_self: bool,
    /// If the receiver is the Callable of a method, the identity of its name. The rest then describes its object.
    pub method: Address,
}

impl Receiver {
    pub fn is_callable(&self) -> bool {
        self.lambda != 0 || self.method != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Call,
    Super,
    /// A call of `new` that was bound when the script was compiled. It has no name.
    New,
    Get,
    Set,
    /// A property of the native class, whatever the script declares.
    GetNative,
    SetNative,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Only the VM can tell.
    Unknown,
    /// A script function: the method, or the property's accessor.
    Function(Address),
    Method(Builtin),
    Member(u32),
    Static {
        script: Address,
        index: u32,
    },
    Constant(Constant),
    /// A `Signal` or a `Callable` that pairs the name with the object.
    Bound(Type),
    New(Recipe),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub script: Address,
    pub members: usize,
    /// Its objects are only `RefCounted`, and do nothing when they are freed.
    pub plain: bool,
    /// The functions that give members their first values, the base's first.
    pub initialisers: Vec<Address>,
    pub constructor: Option<Address>,
}

#[derive(Clone, Debug)]
pub struct Resolution {
    pub action: Action,
    /// The declared type of the property.
    pub data_type: DataType,
    /// The answer holds until one of these changes.
    pub scripts: Vec<Address>,
    /// No live object has ever lost an instance of the script.
    pub stable: bool,
    /// Every object with the script is reference counted.
    pub counted: bool,
}

/// The fields of `GdjitFrame` that outlast a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameData {
    pub function: Address,
    pub instance: Address,
    pub script: Address,
    pub stack: Address,
    pub members: Address,
    pub result: Address,
    pub state: Address,
    pub locked_id: u64,
    pub member_count: i32,
    pub defarg: i32,
    pub ip: i32,
    pub line: i32,
}
