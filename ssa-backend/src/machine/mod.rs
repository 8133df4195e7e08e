//! What all code generators share: select instructions, allocate registers, lay out the frame, emit.
//!
//! A target names its own kinds of instruction through [`Target`], and fills the gaps in the two walks over a
//! procedure through [`Select`] and [`Emit`].

pub mod abi;
mod allocate;
pub mod assembler;
pub mod emit;
pub mod exits;
pub mod frame;
pub mod function;
mod liveness;
pub mod select;

use self::abi::Abi;
use self::assembler::Reference;
use self::emit::Emit;
use self::function::Argument;
use self::select::Select;
use crate::passes::pack_floats;
use crate::runtime::Code;
use crate::schedule::Schedule;
use crate::{Error, ExitHandler, Options, Proc};

pub trait Target: Sized + 'static {
    /// The optional parts of the instruction set. The default has none.
    type Features: Copy + Default;
    /// An instruction that the shared stages need not understand.
    type Op: Copy + PartialEq;
    type Arg: Argument;
    type Reference: Reference;
    /// What encoding keeps between instructions.
    type Encoder: Default;

    /// Whether vector operations can be selected.
    fn has_vectors(features: Self::Features) -> bool;
}

pub fn compile<T: Select + Emit>(
    proc: &Proc,
    handler: Option<ExitHandler>,
    options: Options,
    abi: &'static Abi,
    detected: T::Features,
) -> Result<Code, Error> {
    let features = if options.baseline { T::Features::default() } else { detected };
    let packed = T::has_vectors(features).then(|| pack_floats(proc)).flatten();
    let schedule = Schedule::new(packed.as_ref().unwrap_or(proc));
    let mut function = select::select_instructions::<T>(&schedule, abi, features);
    liveness::list_operands(&mut function, &schedule);
    let allocation = allocate::allocate_registers(&function, options)?;
    emit::emit_code(&function, &allocation, handler)
}
