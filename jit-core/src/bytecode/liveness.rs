//! Which slots the rest of a function can still read.
//!
//! Liveness only says which *values* matter. A slot that may hold an object keeps it until the VM
//! would release it, live or not.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::{Node, Op, Place, Role, SELF_SLOT};

/// Bit `stack_size` stands for the current line.
#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub values: FixedBitSet,
    /// Slots whose tag an instruction relies on when it writes only the payload.
    pub tags: FixedBitSet,
}

pub fn analyse(nodes: &[Node], stack_size: usize, watched: &Range<usize>) -> Vec<Live> {
    let nothing = FixedBitSet::with_capacity(stack_size + 1);
    let nothing = Live { values: nothing.clone(), tags: nothing };
    let mut live = vec![nothing.clone(); nodes.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, node) in nodes.iter().enumerate().rev() {
            let mut here = nothing.clone();
            for &successor in node.next.iter().chain(&node.jumps) {
                here.values.union_with(&live[successor].values);
                here.tags.union_with(&live[successor].tags);
            }
            transfer(node, stack_size, &mut here);
            here.values.insert_range(watched.clone());
            if here != live[index] {
                live[index] = here;
                changed = true;
            }
        }
    }
    live
}

fn transfer(node: &Node, line: usize, live: &mut Live) {
    let slots = || {
        node.operands.iter().filter_map(|operand| match operand.place {
            Place::Slot(slot) => Some((slot, operand)),
            _ => None,
        })
    };
    for (slot, operand) in slots().filter(|(_, operand)| operand.is_output()) {
        live.values.remove(slot);
        live.tags.set(slot, operand.role == Role::Payload);
    }
    for (slot, _) in slots().filter(|(_, operand)| operand.is_input() || node.quotes_output) {
        live.values.insert(slot);
    }
    // These reach self through the instance.
    if matches!(node.op, Op::CallSuper | Op::GetNativeProperty | Op::SetNativeProperty | Op::Lambda { on_self: true }) {
        live.values.insert(SELF_SLOT);
    }
    match node.op {
        Op::Line => live.values.remove(line),
        Op::Jump | Op::LoopHead => {}
        _ => live.values.insert(line),
    }
}
