//! Dead-code removal. Afterwards no tombstone is listed or used, unreachable blocks are empty, every phi merges
//! different values, everything listed contributes to an effect, and no jump can be saved by joining blocks.

use crate::ir::cfg::Cfg;
use crate::ir::{Edge, Label, Op, Proc, Value};

pub(super) fn remove_dead_code(proc: &mut Proc) {
    loop {
        let cfg = Cfg::new(proc);
        for label in (0..proc.blocks.0.len() as u32).map(Label).filter(|&label| !cfg.is_reachable(label)) {
            proc.blocks[label] = Default::default();
        }
        while replace_redundant_phis(proc, &cfg) {}
        sweep(proc, &cfg);
        join_blocks(proc, &cfg);
        if !skip_empty_blocks(proc, &cfg) {
            break;
        }
    }
}

/// A phi is redundant if its inputs are one value and itself.
fn replace_redundant_phis(proc: &mut Proc, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in &cfg.order {
        for index in 0..proc.blocks[block].phis.len() {
            let phi = proc.blocks[block].phis[index];
            if proc.op(phi) != Op::Phi {
                continue;
            }
            let mut inputs = cfg.inputs(proc, block, index).filter(|&input| input != phi);
            let only = inputs.next().filter(|&first| inputs.all(|input| input == first));
            drop(inputs);
            if let Some(only) = only {
                proc.replace(phi, only);
                changed = true;
            }
        }
    }
    changed
}

/// Marks from the effects, so that dead cycles through phis go too.
fn sweep(proc: &mut Proc, cfg: &Cfg) {
    let mut live = proc.value_table(false);
    let mut phi_index = proc.value_table(0_u32);
    let mut work: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        let block = &proc.blocks[block];
        block.phis.iter().zip(0..).for_each(|(&phi, index)| phi_index[phi] = index);
        work.extend(block.insts.iter().filter(|&&value| proc.op(value).has_effect()));
    }
    work.iter().for_each(|&value| live[value] = true);
    while let Some(value) = work.pop() {
        let mut mark = |used: Value| {
            if !std::mem::replace(&mut live[used], true) {
                work.push(used);
            }
            used
        };
        if proc.op(value) == Op::Phi {
            cfg.inputs(proc, proc.insts[value].block, phi_index[value] as usize).for_each(|input| _ = mark(input));
        } else {
            proc.map_args(value, |proc, arg| mark(proc.resolve(arg)));
        }
    }
    for &block in &cfg.order {
        proc.map_edge_args(block, |proc, arg| proc.resolve(arg));
        proc.blocks[block].insts.retain(|&value| live[value]);
        if proc.blocks[block].phis.iter().all(|&phi| live[phi]) {
            continue;
        }
        let mut phis = std::mem::take(&mut proc.blocks[block].phis);
        for &pred in &cfg.preds[block] {
            let mut phis = phis.iter();
            proc.edge_mut(pred).args.retain(|_| phis.next().is_some_and(|&phi| live[phi]));
        }
        phis.retain(|&phi| live[phi]);
        proc.blocks[block].phis = phis;
    }
}

/// Appends each block to its only predecessor, if that ends in a jump. Such a block has no phis by now.
fn join_blocks(proc: &mut Proc, cfg: &Cfg) {
    for &label in &cfg.order {
        while let [Edge { target, .. }] = proc.blocks[label].edges[..]
            && cfg.preds[target].len() == 1
            && proc.op(proc.terminator(label)) == Op::Jump
        {
            let joined = std::mem::take(&mut proc.blocks[target]);
            joined.insts.iter().for_each(|&value| proc.insts[value].block = label);
            let block = &mut proc.blocks[label];
            block.insts.pop();
            block.insts.extend(joined.insts);
            block.edges = joined.edges;
            block.cold |= joined.cold && label != Label::ENTRY;
            block.inverted |= joined.inverted;
        }
    }
}

/// Points edges past blocks that only jump, and turns a branch whose edges are all alike into a jump.
fn skip_empty_blocks(proc: &mut Proc, cfg: &Cfg) -> bool {
    let mut changed = false;
    // Backwards, so that a chain of empty blocks is already short when an edge into it comes up.
    for &label in cfg.order.iter().rev() {
        for index in 0..proc.blocks[label].edges.len() {
            let target = proc.blocks[label].edges[index].target;
            let via = &proc.blocks[target];
            let ([jump], [], [onward]) = (&via.insts[..], &via.phis[..], &via.edges[..]) else { continue };
            let carries_hint = via.cold && !proc.blocks[label].cold && !proc.blocks[onward.target].cold;
            if proc.op(*jump) == Op::Jump && !carries_hint && !cfg.heads_cycle(target) {
                proc.blocks[label].edges[index] = onward.clone();
                changed = true;
            }
        }
        if let [first, rest @ ..] = &proc.blocks[label].edges[..]
            && proc.op(proc.terminator(label)) != Op::Jump
            && rest.iter().all(|edge| edge == first)
        {
            proc.set_jump(label, first.clone());
            changed = true;
        }
    }
    changed
}
