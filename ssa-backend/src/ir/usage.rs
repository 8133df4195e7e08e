//! How values are used, which decides what selection may fold into a user or leave to an exit.

use super::{Label, Op, Proc, Table, Value};

pub(crate) struct Usage {
    /// Every use, in exit states too.
    pub all: Table<Value, u32>,
    pub in_states: Table<Value, u32>,
    /// The uses that need the value computed while no exit is taken. A compare that is used as a condition is
    /// repeated there, so that does not count.
    pub computed: Table<Value, u32>,
}

impl Usage {
    pub fn new(proc: &Proc, order: &[Label]) -> Usage {
        let mut computed = proc.value_table(0);
        let mut in_states = proc.value_table(0);
        let mut tested = proc.value_table(false);
        for &block in order.iter().rev() {
            proc.blocks[block].edges.iter().flat_map(|edge| &edge.args).for_each(|&arg| computed[arg] += 1);
            for &value in proc.blocks[block].insts.iter().rev() {
                let inst = &proc.insts[value];
                inst.state().iter().for_each(|&arg| in_states[arg] += 1);
                if inst.op.is_tombstone() || computed[value] == 0 && !tested[value] && proc.is_speculable(value) {
                    continue;
                }
                let has_condition = matches!(inst.op, Op::Guard(_) | Op::Branch | Op::Select);
                for (index, &arg) in inst.operands().iter().enumerate() {
                    if has_condition && index == 0 && matches!(proc.op(arg), Op::Compare(_)) {
                        tested[arg] = true;
                    } else {
                        computed[arg] += 1;
                    }
                }
            }
        }
        Usage { all: proc.count_uses(order), in_states, computed }
    }
}
