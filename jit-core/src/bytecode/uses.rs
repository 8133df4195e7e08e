//! What becomes of an instruction's result. This only spares the translator attempts that would fail.

use super::{Body, Node, Op, Place};

/// How far a temporary is followed.
const MAX_DISTANCE: usize = 40;

/// The methods of builtin types that take a value without keeping it, or that may be called on an unbuilt one.
const LOOKING: [&str; 13] =
    ["has", "get", "size", "length", "is_empty", "front", "back", "call", "map", "filter", "reduce", "any", "all"];

impl Body {
    /// The node that reads the temporary which this node writes, and the operand that it is there.
    fn reader_of(&self, index: usize) -> Option<(&Node, usize)> {
        let node = &self.nodes[index];
        let place = node.operands[node.output()?].place;
        matches!(place, Place::Slot(slot) if slot >= self.snapshot.first_temporary).then_some(())?;
        let following = std::iter::successors(node.next, |&index| self.nodes[index].next).take(MAX_DISTANCE);
        following.map(|index| &self.nodes[index]).find_map(|reader| {
            reader.inputs().find(|&input| reader.operands[input].place == place).map(|input| (reader, input))
        })
    }

    fn only_looks(&self, call: &Node) -> bool {
        self.name_of(call).is_some_and(|name| LOOKING.contains(&name) || name == "sort_custom")
    }

    /// Whether the result goes straight to the heap or the engine.
    pub fn is_kept_at_once(&self, index: usize, is_root: bool) -> bool {
        let node = &self.nodes[index];
        node.output().is_some_and(|output| matches!(node.operands[output].place, Place::Member(_)))
            || self.reader_of(index).is_some_and(|(reader, input)| match reader.op {
                Op::Assign | Op::AssignTyped(_) => matches!(reader.operands[0].place, Place::Member(_)),
                Op::SetKeyed | Op::SetNamed => input > 0,
                Op::Return | Op::ReturnTyped(_) => is_root,
                Op::CallBuiltin => !self.only_looks(reader),
                Op::Call { .. } => matches!(self.name_of(reader), Some("append" | "push_back" | "connect" | "emit")),
                Op::SetStatic | Op::SetNativeProperty | Op::CallBind | Op::CallStaticBind | Op::Await | Op::Other => {
                    true
                }
                Op::ConstructArray { .. } | Op::ConstructDictionary | Op::Lambda { .. } | Op::Construct => true,
                _ => false,
            })
    }

    /// Whether a string result is read just once, to be joined, compared, measured or looked up.
    pub fn is_passing_text(&self, index: usize) -> bool {
        self.reader_of(index).is_some_and(|(reader, input)| {
            let Place::Slot(slot) = reader.operands[input].place else { return false };
            let is_last = reader.next.is_some_and(|next| !self.live[next].values.contains(slot));
            is_last
                && match reader.op {
                    Op::Operator | Op::GetKeyed => true,
                    Op::Call { .. } | Op::CallBuiltin => self.only_looks(reader),
                    Op::CallUtility | Op::CallScriptUtility => matches!(self.name_of(reader), Some("str" | "len")),
                    _ => false,
                }
        })
    }

    /// Whether the result is an operand of an operator, such as `in`.
    pub fn is_searched(&self, index: usize) -> bool {
        self.reader_of(index).is_some_and(|(reader, _)| reader.op == Op::Operator)
    }
}
