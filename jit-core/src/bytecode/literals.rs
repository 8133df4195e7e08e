//! Values that the VM makes at every evaluation, where one can serve them all: array literals that no script can get
//! hold of, and the names that constant strings turn into.

use super::{Body, Node, Op, Place};
use crate::engine::{Abi, Constant};
use crate::types::{Operator, Type, Types};

impl Body {
    /// `make_array` gets the indices of the function's constants that are to be the elements.
    pub fn share_literals(&mut self, abi: &Abi, make_array: impl Fn(&[u32]) -> Constant) {
        let shared = |node: &Node| Some((node.ip, make_array(&self.unseen_literal(node, abi)?)));
        self.shared_literals = self.nodes.iter().filter_map(shared).collect();
    }

    /// Readies the constant strings of calls whose parameters were not known when the script was compiled.
    pub fn convert_arguments(&mut self, convert: impl Fn(u32, Type) -> Constant) {
        let mut converted = std::mem::take(&mut self.converted);
        for node in self.nodes.iter().filter(|node| matches!(node.op, Op::Call { .. })) {
            let takes_path = self.name_of(node).is_some_and(|name| name.contains("_node"));
            for operand in &node.operands[..node.operands.len() - 2] {
                let Place::Constant(index) = operand.place else { continue };
                let constant = &self.snapshot.constants[index];
                let Some(text) = constant.text.as_ref().filter(|_| constant.ty == Type::String) else { continue };
                // A path with subnames can be invalid, which prints an error each time.
                let ty = if takes_path && !text.contains(':') { Type::NodePath } else { Type::StringName };
                converted.entry((constant.bits(0, 8) as i64, ty)).or_insert_with(|| convert(index as u32, ty));
            }
        }
        self.converted = converted;
    }

    /// The constants of a literal that is only looped over or searched.
    fn unseen_literal(&self, node: &Node, abi: &Abi) -> Option<Vec<u32>> {
        let Op::ConstructArray { typed } = node.op else { return None };
        let array = node.operands[node.output()?].place;
        // A temporary is read once.
        let is_temporary = matches!(array, Place::Slot(slot) if slot >= self.snapshot.first_temporary);
        if !is_temporary || !self.only_reads_elements(node, array, abi)? {
            return None;
        }
        let allowed = if typed { abi.type_of(node.immediates[1] as u32)?.into() } else { Types::ALL };
        let allowed = allowed.without(Types::HOLDING_OBJECTS.or(Types::SHARED));
        let elements = node.operands[..node.immediates[0] as usize].iter();
        elements
            .map(|element| match element.place {
                Place::Constant(index) if allowed.has(self.snapshot.constants[index].ty) => Some(index as u32),
                _ => None,
            })
            .collect()
    }

    fn only_reads_elements(&self, literal: &Node, array: Place, abi: &Abi) -> Option<bool> {
        let after = |node: &Node| {
            std::iter::successors(node.next, |&index| self.nodes[index].next)
                .map(|index| &self.nodes[index])
                .find(|node| !matches!(node.op, Op::Adjust(_)))
        };
        let user = after(literal)?;
        Some(match user.op {
            // A loop copies its container to a variable without a name.
            Op::Assign if user.operands[1].place == array => {
                let begin = after(user)?;
                matches!(begin.op, Op::IterateBegin(_)) && begin.operands[1].place == user.operands[0].place
            }
            // A search checks the value against the array's element type.
            Op::Operator if literal.op == (Op::ConstructArray { typed: false }) => {
                user.operands[1].place == array && abi.operator(user.detail?) == Some(Operator::In)
            }
            _ => false,
        })
    }
}
