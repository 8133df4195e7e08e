//! Sinking. A pure instruction moves down the dominator tree to the last block that is run only conditionally and
//! still dominates all its uses. It never enters a loop, and loads stay, since memory might change on the way.
//! So do calls: a pure one may read memory whose version is among its arguments.

use crate::ir::cfg::{Cfg, Flow};
use crate::ir::{Label, Op, Proc, Value};

pub(super) fn sink_to_uses(proc: &mut Proc) -> bool {
    let mut changed = split_edges_with_inputs(proc);
    let flow = Flow::new(proc);
    // The nearest common dominator of the uses seen so far. Walking backwards sees them all before the definition.
    let mut needed_in = proc.value_table(None);
    let mut arrivals = proc.block_table(Vec::new());
    for &block in flow.cfg.order.iter().rev() {
        let mut insts = std::mem::take(&mut proc.blocks[block].insts);
        for &value in insts.iter().rev() {
            let home = match needed_in[value] {
                Some(latest) if proc.op(value).is_pure() && !matches!(proc.op(value), Op::Call(..)) => {
                    destination(&flow, block, latest)
                }
                _ => block,
            };
            if home != block {
                proc.insts[value].block = home;
                arrivals[home].push(value);
                changed = true;
            }
            let inputs = proc.blocks[block].edges.iter().filter(|_| proc.op(value).is_terminator());
            let used = proc.insts[value].args.iter().chain(inputs.flat_map(|edge| &edge.args));
            for &arg in used.filter(|&&arg| proc.op(arg).is_pure()) {
                needed_in[arg] = Some(needed_in[arg].map_or(home, |other| flow.dominators.common(home, other)));
            }
        }
        insts.retain(|&value| proc.insts[value].block == block);
        proc.blocks[block].insts = insts;
    }
    for &block in &flow.cfg.order {
        proc.blocks[block].insts.splice(0..0, arrivals[block].drain(..).rev());
    }
    changed
}

/// Makes room on forward edges for their own inputs. Dead-code removal takes away what stays empty.
fn split_edges_with_inputs(proc: &mut Proc) -> bool {
    let cfg = Cfg::new(proc);
    let count = proc.blocks.0.len();
    for &block in &cfg.order {
        for index in 0..proc.blocks[block].edges.len() {
            let edges = &proc.blocks[block].edges;
            let is_pure = |&arg: &Value| proc.op(arg).is_pure();
            if edges.len() > 1 && !cfg.retreats(block, edges[index].target) && edges[index].args.iter().any(is_pure) {
                proc.split_edge(block, index);
            }
        }
    }
    proc.blocks.0.len() > count
}

fn destination(flow: &Flow, from: Label, mut latest: Label) -> Label {
    while latest != from {
        let is_conditional = flow.cfg.preds[latest].len() == 1 || flow.cold[latest];
        if is_conditional && flow.loops.innermost[latest].is_none_or(|header| flow.loops.contains(header, from)) {
            break;
        }
        latest = flow.dominators.parent[latest];
    }
    latest
}
