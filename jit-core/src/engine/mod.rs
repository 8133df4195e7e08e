//! What the compiler asks of the engine. `cxx-bridge` answers.

mod abi;
mod data;

pub use abi::{Abi, Facts, Helpers, Layout};
pub use data::*;

use crate::types::{Operator, Type};

/// The address of something in the engine. This crate compares and embeds addresses, and never follows one.
pub type Address = usize;

/// The value of a frame's `ip` once the function has ended.
pub const FINISHED: i32 = -1;

#[derive(Clone, Copy, Debug)]
pub enum Shortcut {
    /// For calls that leave this many arguments to their defaults.
    Call {
        missing: usize,
    },
    Frame {
        ip: u32,
        has_instance: bool,
    },
}

/// An entry in one of the engine's tables of builtins.
#[derive(Clone, Copy, Debug)]
pub enum BuiltinQuery<'a> {
    Operator(Operator, Type, Type),
    /// The constructor whose parameters have exactly these types.
    ExactConstructor(Type, &'a [Type]),
    /// The constructor that the VM picks at run time for arguments of these types.
    Constructor(Type, &'a [Type]),
    Method(Type, &'a str),
    Utility(&'a str),
    Field(Type, &'a str),
}

/// The engine's immutable tables, which any thread may read.
pub trait Builtins: Send + Sync {
    fn builtin(&self, query: BuiltinQuery<'_>) -> Option<Builtin>;
}

/// The engine's live state. Addresses given to these methods come from the engine or from running code.
pub trait Engine: Builtins {
    /// Asks to be told of the function's deletion. Returns the words of its bytecode.
    fn watch(&self, function: Address) -> usize;
    /// Copies a function that is watched. Any one thread may do this, and the next two, while others run the function.
    fn snapshot(&self, function: Address) -> Snapshot;
    /// Makes an array of some of the function's constants, which lasts as long as they do.
    fn array_of_constants(&self, function: Address, constants: &[u32]) -> Constant;
    /// Makes a value of another type from one of the function's constants, which lasts as long as that does.
    fn convert_constant(&self, function: Address, constant: u32, ty: Type) -> Constant;
    /// Sets how many calls and back edges the VM runs before it offers a frame of the function again.
    fn set_budget(&self, function: Address, budget: i32);
    /// Sets code that the VM goes to without asking the runtime, or removes it with 0. The engine keeps only a few.
    fn set_shortcut(&self, function: Address, shortcut: Shortcut, code: Address);
    fn entry_count(&self, function: Address) -> u64;

    fn type_at(&self, variant: Address) -> Type;
    /// Describes the live object in a Variant, if the compiler can guard on its kind.
    fn identify(&self, variant: Address) -> Option<Receiver>;
    /// Looks up one of the function's names on the object in a Variant.
    fn resolve(&self, function: Address, access: Access, variant: Address, name: u32) -> Resolution;
    fn member_address(&self, object: Address, index: u32) -> Option<Address>;
    fn element_address(&self, container: Address, key: Address) -> Option<Address>;

    fn read_frame(&self, frame: Address) -> FrameData;
    fn write_frame(&self, frame: Address, data: &FrameData);
    /// Runs the frame on the VM, for one instruction, or until it ends or spends its function's budget.
    fn run_frame(&self, frame: Address, single_step: bool);
    /// Ends a frame with the VM's error for the call at its position, which has given this coroutine's state.
    fn fail_unawaited(&self, frame: Address, state: Address);
    /// Runs code that was compiled to continue a frame. Returns false if the frame does not suit it.
    fn enter(&self, code: Address, frame: Address, depth: i32) -> bool;
    /// Puts the frame on the engine's call stack.
    fn link_frame(&self, frame: Address);
    /// Unlinks the frame and releases its slots, as the VM does at the end of a call.
    fn destroy_frame(&self, frame: Address);

    /// Builds a Variant with the type's default value in raw memory.
    fn init_variant(&self, variant: Address, ty: Type);
    /// Builds a Variant in raw memory, as a copy of the value that has this tag and these bytes.
    fn copy_variant(&self, variant: Address, tag: u32, bytes: &[u8], pooled: bool);
    /// Assigns, and leaves `from` with nothing to release.
    fn move_variant(&self, to: Address, from: Address);
    fn destroy_variant(&self, variant: Address);
    /// Has a builder make a Variant, in the raw memory just behind its parts. Returns two words of the payload
    /// and, for an object, the addresses of its instance and its members.
    fn build_value(&self, builder: Address, parts: Address, variant: Address) -> [u64; 4];

    fn call_depth(&self) -> i32;
    fn set_call_depth(&self, depth: i32);
    /// Whether the call stack is far from its limits, and the debugger is neither stepping nor profiling.
    fn allows_native_frames(&self) -> bool;
    /// Whether no thread is in machine code, or can still enter any that has been withdrawn. For the game's thread.
    fn code_is_idle(&self) -> bool;
    /// Handles the debugger's messages, which may pause this thread.
    fn poll_debugger(&self);

    /// The routine through which the code at this address leaves; it calls `Runtime::exit`.
    fn exit_handler(&self, code: Address) -> ssa_backend::ExitHandler;
}
