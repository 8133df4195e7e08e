//! Jump optimisation: threading and loop inversion. Both copy a small block onto some of the edges into it.

use super::duplicate::Duplicator;
use crate::ir::cfg::{Cfg, Flow, Pred};
use crate::ir::{Label, Op, Proc, Value, eval};

/// The most instructions, with the terminator, in a block that is copied.
const MAX_THREADED: usize = 5;
const MAX_INVERTED: usize = 24;

/// Lets an edge bypass a merge if the edge's inputs decide where it goes from there, or hand it a compare that can
/// then fuse with its branch. Loop headers are left alone, so that loops keep one entry.
pub(super) fn thread_jumps(proc: &mut Proc) -> bool {
    let cfg = Cfg::new(proc);
    let mut duplicator = None;
    for &label in &cfg.order {
        let block = &proc.blocks[label];
        let is_plain = |&value: &Value| !proc.op(value).has_effect() || proc.op(value).is_terminator();
        if block.phis.is_empty()
            || block.insts.len() > MAX_THREADED
            || !block.insts.iter().all(is_plain)
            || cfg.heads_cycle(label)
        {
            continue;
        }
        let only_forwards = !block.cold
            && block.insts.len() == 1
            && matches!(&block.edges[..], [edge] if !cfg.retreats(label, edge.target));
        for &pred in &cfg.preds[label] {
            let taken = decide(proc, label, pred);
            if only_forwards || taken.is_some() || passes_compare(proc, label, pred) {
                let duplicator = duplicator.get_or_insert_with(|| Duplicator::new(proc, &cfg));
                let copy = duplicator.duplicate(proc, label, &[pred]);
                if let Some(index) = taken {
                    proc.set_jump(copy, proc.blocks[copy].edges[index].clone());
                }
            }
        }
    }
    duplicator.is_some_and(|duplicator| duplicator.finish(proc))
}

/// The edge by which `block` is left if it is entered by `pred`.
fn decide(proc: &Proc, block: Label, pred: Pred) -> Option<usize> {
    // Recursion stays inside the block, which is small.
    fn known(proc: &Proc, block: Label, pred: Pred, value: Value) -> Option<u64> {
        let inst = &proc.insts[value];
        match inst.op {
            Op::Const(bits) => Some(bits),
            _ if inst.block != block => None,
            Op::Phi => proc.as_bits(proc.input(pred, value)?),
            op => eval::apply(op, proc.ty(*inst.args.first()?), |index| known(proc, block, pred, inst.args[index])),
        }
    }
    let terminator = &proc.insts[proc.terminator(block)];
    proc.edge_taken(block, known(proc, block, pred, *terminator.args.first()?)?)
}

fn passes_compare(proc: &Proc, block: Label, pred: Pred) -> bool {
    let terminator = proc.terminator(block);
    if proc.op(terminator) != Op::Branch {
        return false;
    }
    let tested = match proc.blocks[block].insts[..] {
        [_] => proc.arg(terminator, 0),
        [test, _] if proc.arg(terminator, 0) == test && matches!(proc.op(test), Op::Compare(_)) => proc.arg(test, 0),
        _ => return false,
    };
    proc.input(pred, tested).is_some_and(|input| matches!(proc.op(input), Op::Compare(_)))
}

/// Gives the back edges of a loop their own copy of the header's exit test, which saves a jump on each iteration.
/// The old header is left as the test on entry.
pub(super) fn invert_loops(proc: &mut Proc) -> bool {
    let Flow { cfg, loops, cold, .. } = Flow::new(proc);
    let mut is_done = proc.block_table(false);
    for &block in cfg.order.iter().filter(|&&block| proc.blocks[block].inverted) {
        loops.innermost[block].into_iter().for_each(|header| is_done[header] = true);
    }
    let mut chosen = Vec::new();
    for &header in cfg.order.iter().filter(|&&block| loops.is_header(block) && !is_done[block] && !cold[block]) {
        let leaves =
            |block: Label| proc.blocks[block].edges.iter().position(|edge| !loops.contains(header, edge.target));
        let back: Vec<_> =
            cfg.preds[header].iter().copied().filter(|pred| loops.contains(header, pred.block)).collect();
        if let Some(exit) = leaves(header)
            && proc.op(proc.terminator(header)) == Op::Branch
            && proc.blocks[header].insts.len() <= MAX_INVERTED
            && back
                .iter()
                .all(|pred| leaves(pred.block).is_none() || loops.is_header(pred.block) && pred.block != header)
        {
            chosen.push((header, 1 - exit, back));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    for &(header, stay, _) in &chosen {
        // The new header is a block of its own, or the loop would merge with one that begins right there.
        let body = proc.split_edge(header, stay);
        (proc.blocks[body].inverted, proc.blocks[body].cold) = (true, false);
    }
    let mut duplicator = Duplicator::new(proc, &Cfg::new(proc));
    // Outer loops first: an inner header may be the source of the outer loop's back edge, and is copied with it.
    for (header, _, back) in chosen {
        let copy = duplicator.duplicate(proc, header, &back);
        proc.blocks[copy].inverted = true;
    }
    duplicator.finish(proc)
}
