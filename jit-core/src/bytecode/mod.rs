//! A function's bytecode as a list of nodes in which every loop is a contiguous range.

mod decode;
mod literals;
mod liveness;
mod opcode;
mod order;
mod uses;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use liveness::Live;
pub use opcode::{Check, Iterable, Op};

use crate::engine::{Abi, Access, Builtins, Constant, Snapshot};
use crate::types::Type;

pub const SELF_SLOT: usize = 0;
pub const CLASS_SLOT: usize = 1;
pub const NIL_SLOT: usize = 2;
pub const FIRST_LOCAL: usize = 3;

/// Longer functions stay on the VM.
const MAX_CODE_WORDS: usize = 100_000;
const MAX_SLOTS: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Slot(usize),
    Constant(usize),
    Member(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    /// Read, and changed in place.
    Mutate,
    /// Written on the assumption that the tag is already right.
    Payload,
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub place: Place,
    pub role: Role,
    /// The position of its word in the bytecode, which indexes feedback.
    pub at: usize,
    /// Its static type, if the code generator noted one.
    pub noted: Option<Type>,
}

impl Operand {
    pub fn is_input(&self) -> bool {
        matches!(self.role, Role::Read | Role::Mutate)
    }

    pub fn is_output(&self) -> bool {
        matches!(self.role, Role::Write | Role::Payload)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The engine's number for the opcode.
    pub opcode: i32,
    /// Whether the VM takes the operands' static types on trust.
    pub validated: bool,
    /// Whether the message of its failure can quote a string that an earlier instruction has left in its output.
    pub quotes_output: bool,
    pub ip: u32,
    pub line: u32,
    pub operands: SmallVec<Operand, 3>,
    pub immediates: SmallVec<i32, 2>,
    pub detail: Option<u32>,
    /// The node that follows when no jump is taken.
    pub next: Option<usize>,
    pub jumps: SmallVec<usize, 1>,
    pub predecessors: u32,
    /// For a loop's head, the node just after the loop.
    pub loop_end: usize,
}

impl Node {
    /// The index of the last operand that is written.
    pub fn output(&self) -> Option<usize> {
        self.operands.iter().rposition(Operand::is_output)
    }

    /// The indices of the operands that are read.
    pub fn inputs(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.operands.len()).filter(|&index| self.operands[index].is_input())
    }

    /// For a look-up by name on an object: its kind, the receiver, and the index of the name.
    pub fn access(&self) -> Option<(Access, Place, u32)> {
        let (access, receiver) = match self.op {
            Op::Call { .. } => (Access::Call, self.operands[self.operands.len() - 2].place),
            Op::CallBind if self.detail == Some(1) => (Access::New, self.operands[self.operands.len() - 2].place),
            Op::CallSuper => (Access::Super, Place::Slot(SELF_SLOT)),
            Op::GetNamed if !self.validated => (Access::Get, self.operands[0].place),
            Op::SetNamed if !self.validated => (Access::Set, self.operands[0].place),
            Op::GetNativeProperty => (Access::GetNative, Place::Slot(SELF_SLOT)),
            Op::SetNativeProperty => (Access::SetNative, Place::Slot(SELF_SLOT)),
            _ => return None,
        };
        Some((access, receiver, *self.immediates.last()? as u32))
    }
}

#[derive(Debug)]
pub struct Body {
    pub snapshot: Snapshot,
    pub nodes: Vec<Node>,
    /// What is live on entry to each node.
    pub live: Vec<Live>,
    /// The node of each instruction, by position.
    pub node_at: FxHashMap<u32, usize>,
    /// The node at which code starts, for the positions at which the VM can hand over a frame.
    pub entries: FxHashMap<u32, usize>,
    /// One more than the highest member index.
    pub members_used: usize,
    /// Whether the slot that holds the script is read.
    pub uses_class: bool,
    pub awaits: bool,
    /// The slots that a debugger can read at any call.
    pub watched: Range<usize>,
    /// The arrays that stand in for literals, by position.
    pub shared_literals: FxHashMap<u32, Constant>,
    /// The names and paths that constant strings turn into, by the string's buffer.
    pub converted: FxHashMap<(i64, Type), Constant>,
}

impl Body {
    /// Fails, with the reason, for a function that has to stay on the VM.
    pub fn new(snapshot: Snapshot, abi: &Abi, builtins: &dyn Builtins) -> Result<Self, String> {
        if snapshot.code.len() > MAX_CODE_WORDS || snapshot.stack_size > MAX_SLOTS {
            return Err(format!("too large: over {MAX_CODE_WORDS} words of bytecode or {MAX_SLOTS} slots"));
        }
        let (nodes, entries) = order::arrange(decode::decode(&snapshot, abi, builtins)?)?;
        let places = || nodes.iter().flat_map(|node| &node.operands).map(|operand| operand.place);
        let member_end = |place| if let Place::Member(index) = place { index + 1 } else { 0 };
        let instructions = nodes.iter().enumerate().filter(|(_, node)| node.op != Op::LoopHead);
        let watched = FIRST_LOCAL..if abi.layout.tracks_locals { snapshot.first_temporary } else { FIRST_LOCAL };
        Ok(Self {
            live: liveness::analyse(&nodes, snapshot.stack_size, &watched),
            watched,
            shared_literals: FxHashMap::default(),
            converted: FxHashMap::default(),
            node_at: instructions.map(|(index, node)| (node.ip, index)).collect(),
            entries,
            members_used: places().map(member_end).max().unwrap_or(0),
            uses_class: places().any(|place| place == Place::Slot(CLASS_SLOT))
                || nodes.iter().any(|node| matches!(node.op, Op::Lambda { .. })),
            awaits: nodes.iter().any(|node| node.op == Op::Await),
            nodes,
            snapshot,
        })
    }

    /// The name of the method, utility or field that a node stands for.
    pub fn name_of(&self, node: &Node) -> Option<&str> {
        match node.access() {
            Some((Access::New, ..)) => None,
            Some((_, _, name)) => Some(&self.snapshot.names[name as usize].text),
            None => Some(&self.snapshot.noted_names[node.detail? as usize]),
        }
    }
}
