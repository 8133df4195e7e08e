//! Loop-invariant motion. Arithmetic that cannot trap moves to the entry of the outermost loop that defines none of
//! its operands. Cold code stays where it is. Loads and divisions leave loops only as partial redundancies.

use super::edges::EdgeCode;
use crate::ir::cfg::{Flow, Pred};
use crate::ir::{Edge, Label, Op, Proc};

pub(super) fn hoist_invariants(proc: &mut Proc) -> bool {
    let Flow { cfg, loops, cold, .. } = Flow::new(proc);
    let mut hoisted = Vec::new();
    for &block in cfg.order.iter().filter(|&&block| loops.depth[block] > 0 && !cold[block]) {
        let mut insts = std::mem::take(&mut proc.blocks[block].insts);
        insts.retain(|&value| {
            let is_outside = |&header: &Label| {
                proc.insts[value].args.iter().all(|&arg| !loops.contains(header, proc.insts[arg].block))
            };
            let outermost = proc.is_speculable(value).then(|| loops.around(block).take_while(is_outside).last());
            let Some(header) = outermost.flatten() else { return true };
            // Until it is placed, any block of the right loop serves its users' test.
            proc.insts[value].block = loops.outer[header].unwrap_or(Label::ENTRY);
            hoisted.push((header, value));
            false
        });
        proc.blocks[block].insts = insts;
    }
    let mut entries = proc.block_table(None);
    let mut code = EdgeCode::default();
    for (header, value) in hoisted {
        let from_outside = cfg.preds[header].iter().copied().filter(|pred| !loops.contains(header, pred.block));
        code.add(*entries[header].get_or_insert_with(|| single_entry(proc, header, from_outside.collect())), value);
    }
    code.insert(proc)
}

/// The one edge into a loop, after merging them if there are several.
fn single_entry(proc: &mut Proc, header: Label, entries: Vec<Pred>) -> Pred {
    if let [only] = entries[..] {
        return only;
    }
    let block = proc.add_block();
    let args = proc.blocks[header].phis.clone().into_iter().map(|phi| proc.add_phi(block, proc.ty(phi))).collect();
    proc.append(block, Op::Jump, None, &[]);
    proc.blocks[block].edges.push(Edge { target: header, args });
    entries.into_iter().for_each(|pred| proc.edge_mut(pred).target = block);
    Pred { block, edge: 0 }
}
