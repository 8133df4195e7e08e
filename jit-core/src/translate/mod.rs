//! Turns bytecode and feedback into backend IR, by abstract interpretation.
//!
//! The translator walks a function's nodes with a [`state::State`] that says, for each slot of the
//! VM's frame, where its value is: unboxed in registers, borrowed from some owner, or owned by the
//! slot's memory. Variants are built and counts are taken only when that description has to change.
//! Every exit carries the description, from which the runtime rebuilds the frames.
//!
//! A loop's head must suit its back edges, which come later. So a pass that finds a mismatch widens
//! the head's shape in the [`plan::Plan`], and translation starts over until nothing changes.

mod alias;
mod bits;
mod control;
mod emit;
mod entry;
mod exits;
mod frames;
mod heap;
mod loops;
mod lower;
mod memory;
mod merge;
mod operands;
mod ownership;
mod plan;
mod polls;
mod prune;
mod state;
mod step;
mod unbuilt;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use ssa_backend::{Builder, Label, Proc, Value};

pub use entry::{Argument, EntryKind, Signature};
pub use exits::{Exit, FrameRecipe, SlotRecipe, Source, ValueRecipe};

use crate::engine::{Abi, Address, Builtins};
use crate::feedback::Profile;
use crate::intrinsics::Intrinsics;
use crate::types::{Type, Types};
use frames::Frame;
use memory::Cell;
use plan::Plan;
use state::State;

const ARGUMENT_BYTES: i32 = 192;
const MAX_PASSES: usize = 60;
const MAX_INSTRUCTIONS: usize = 200_000;

/// What a compilation may assume, and the memory that its code reads.
#[derive(Clone, Copy, Debug)]
pub struct Assumptions {
    /// A script can read reference counts, so they must be the VM's whenever other code runs.
    pub counts_observed: bool,
    /// A script can hear errors, so whatever can print one can run script.
    pub errors_observed: bool,
    /// A script can reload another, and so a destructor can.
    pub scripts_reload: bool,
    /// A byte that is 1 until the code is thrown away.
    pub valid_flag: Address,
    /// A word that the code may count in.
    pub counter: Address,
    pub stress_seed: Option<u64>,
}

/// The other functions, as far as a compilation needs them.
pub trait Program {
    /// Returns `None` for a function that stays on the VM. The code is thrown away when a profile that it used goes stale.
    fn profile(&mut self, function: Address) -> Option<Arc<Profile>>;
    /// The word that holds the address of the function's code for this signature, or 0 while there is none.
    /// Returns `None` if the function has too many signatures already.
    fn entry_word(&mut self, function: Address, signature: &Signature) -> Option<Address>;
}

pub struct Context<'a> {
    pub abi: &'a Abi,
    pub builtins: &'a dyn Builtins,
    pub intrinsics: &'a Intrinsics,
    pub assumptions: Assumptions,
}

#[derive(Default)]
pub struct Notes {
    pub exits: Vec<Exit>,
    /// The constants among the exits' values.
    pub constants: Vec<i64>,
    /// The functions whose code is in the procedure.
    pub functions: Vec<Address>,
    /// The function and node of each instruction that the VM runs on the code's behalf.
    pub stepped: Vec<(Address, usize)>,
    /// Names for the addresses in the code.
    pub symbols: FxHashMap<i64, String>,
}

pub fn translate(
    context: &Context<'_>,
    program: &mut dyn Program,
    root: &Arc<Profile>,
    kind: &EntryKind,
) -> Result<(Proc, Notes), String> {
    let mut plan = Plan::default();
    for _ in 0..MAX_PASSES {
        plan.begin_pass();
        let mut translator = Translator {
            cx: context,
            program,
            plan: &mut plan,
            kind,
            b: Builder::new(&kind.parameter_types()),
            state: State::default(),
            cells: Vec::new(),
            frames: Vec::new(),
            depth: None,
            area: Area { arguments_top: 0, top: ARGUMENT_BYTES, size: ARGUMENT_BYTES },
            decline: None,
            assumed: SmallVec::new(),
            refinements: SmallVec::new(),
            path: Vec::new(),
            steady: false,
            counters: Vec::new(),
            string_hashes: FxHashMap::default(),
            texts: FxHashMap::default(),
            loop_depth: 0,
            tally: Tally::default(),
            notes: Notes::default(),
            constant_indices: FxHashMap::default(),
            frequency: 1.0,
            unbuilt: Vec::new(),
            constructing: None,
        };
        translator.reserve_member_slots();
        translator.translate_root(root);
        translator.find_escapes();
        let Translator { mut b, area, notes, .. } = translator;
        if b.inst_count() > MAX_INSTRUCTIONS {
            return Err(format!("too large: over {MAX_INSTRUCTIONS} instructions"));
        }
        if !plan.changed {
            let start = b.reserve_stack(area.size as u32);
            assert_eq!(start, 0, "the translator is the only user of the stack area");
            return Ok((b.finish(), notes));
        }
    }
    Err("too large: its loops do not settle".into())
}

/// The native stack area. Frames and scratch space are allocated like a stack, so sibling users share it.
struct Area {
    /// Arguments lie below `ARGUMENT_BYTES`, and all else above.
    arguments_top: i32,
    top: i32,
    size: i32,
}

/// Running totals, from which heuristics read what a stretch of code contained.
#[derive(Clone, Copy, Default)]
struct Tally {
    loops: usize,
    exits: usize,
    opaque_calls: usize,
    inlined_nodes: usize,
}

struct Translator<'a> {
    cx: &'a Context<'a>,
    program: &'a mut dyn Program,
    plan: &'a mut Plan,
    kind: &'a EntryKind,
    b: Builder,
    state: State,
    /// The memory of each slot in `state`.
    cells: Vec<Cell>,
    /// The root frame, then those that are being inlined.
    frames: Vec<Frame>,
    /// The call depth of the root frame.
    depth: Option<Value>,
    area: Area,
    /// Where failed guards go before the code has taken over the call.
    decline: Option<Label>,
    /// The types that the current arm of a type switch has picked, by operand.
    assumed: SmallVec<(usize, Type), 2>,
    /// Slots that the current instruction has written, with the types to guard once it is complete.
    refinements: SmallVec<(usize, Types), 2>,
    /// Tells apart the copies of a loop that inlining and peeling make.
    path: Vec<usize>,
    /// Whether this is a loop whose first iteration was peeled.
    steady: bool,
    /// The counters of the peeled loops that the current instruction is in.
    counters: Vec<loops::Counter>,
    /// The hashes of constant strings, by buffer.
    string_hashes: FxHashMap<Value, u32>,
    /// The texts of short constant strings and names, by payload.
    texts: FxHashMap<Value, Arc<str>>,
    /// The loops around the current instruction, in all frames.
    loop_depth: usize,
    tally: Tally,
    notes: Notes,
    constant_indices: FxHashMap<i64, u32>,
    /// How often the current frame, and the current arm of a dispatch, runs for each run of the root frame.
    frequency: f32,
    unbuilt: Vec<unbuilt::Unbuilt>,
    /// While the latest of those is constructed, the number of frames outside its constructors.
    constructing: Option<usize>,
}
