//! Integer reassociation. A tree of one associative operation is rebuilt as a chain that takes its operands in the
//! order of their definitions. Invariant operands then combine first and can be hoisted, and equal sums get equal
//! shapes. Values carried round the loop come late, which keeps the loop's dependency chain short.
//!
//! The order is total and folding does not reorder variables, so a rebuilt chain is stable.

use smallvec::SmallVec;

use crate::ir::cfg::Flow;
use crate::ir::{BinOp, Op, Proc, Table, Type, UnOp, Value, eval};

/// A longer chain would keep all its operands alive to its end.
const MAX_LEAVES: usize = 6;

/// An operand of the tree, and whether it is subtracted.
type Leaf = (Value, bool);

struct Tree {
    op: BinOp,
    nodes: SmallVec<Value, MAX_LEAVES>,
    leaves: SmallVec<Leaf, MAX_LEAVES>,
}

/// The operation that `value` belongs to, counting subtraction as addition.
fn family(proc: &Proc, value: Value) -> Option<BinOp> {
    match proc.op(value) {
        Op::Binary(_) if proc.ty(value) != Type::I64 => None,
        Op::Binary(BinOp::Sub) => Some(BinOp::Add),
        Op::Binary(op @ (BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)) => Some(op),
        _ => None,
    }
}

pub(super) fn reassociate_integers(proc: &mut Proc) -> bool {
    let flow = Flow::new(proc);
    let uses = proc.count_uses(&flow.cfg.order);
    let mut absorbed = proc.value_table(false);
    let mut changed = false;
    for &block in &flow.cfg.order {
        let insts = std::mem::take(&mut proc.blocks[block].insts);
        let mut reversed = Vec::with_capacity(insts.len());
        for &root in insts.iter().rev() {
            reversed.push(root);
            let Some(op) = family(proc, root).filter(|_| !absorbed[root]) else { continue };
            let tree = collect(proc, &uses, op, root);
            tree.nodes.iter().for_each(|&node| absorbed[node] = true);
            if (3..=MAX_LEAVES).contains(&tree.leaves.len()) {
                let mut made = Vec::new();
                let chain = rebuild(proc, &flow, tree, &mut made);
                reversed.extend(made.into_iter().rev());
                if chain != root {
                    proc.replace(root, chain);
                    changed = true;
                }
            }
        }
        reversed.reverse();
        proc.blocks[block].insts = reversed;
    }
    changed
}

/// The inner nodes are those that nothing else uses and that lie in the root's block.
fn collect(proc: &Proc, uses: &Table<Value, u32>, op: BinOp, root: Value) -> Tree {
    let mut tree = Tree { op, nodes: SmallVec::new(), leaves: SmallVec::new() };
    let mut work: SmallVec<Leaf, MAX_LEAVES> = SmallVec::from([(root, false)]);
    while let Some((value, negative)) = work.pop() {
        let inst = &proc.insts[value];
        if value == root || family(proc, value) == Some(op) && uses[value] == 1 && inst.block == proc.insts[root].block
        {
            tree.nodes.push(value);
            work.extend([(inst.args[0], negative), (inst.args[1], negative != (inst.op == Op::Binary(BinOp::Sub)))]);
        } else {
            tree.leaves.push((proc.resolve(value), negative));
        }
    }
    tree
}

/// Returns the root itself if the tree has the right shape already. New instructions go to `made`.
fn rebuild(proc: &mut Proc, flow: &Flow, Tree { op, nodes, mut leaves }: Tree, made: &mut Vec<Value>) -> Value {
    let block = proc.insts[nodes[0]].block;
    let mut constant = None;
    leaves.retain(|&(leaf, negative)| {
        let Some(bits) = proc.as_bits(leaf) else { return true };
        let bits = if negative { bits.wrapping_neg() } else { bits };
        constant = constant.map_or(Some(bits), |known| eval::binary(op, Type::I64, known, bits));
        false
    });
    let is_invariant = |proc: &Proc, leaf: Value| {
        flow.loops.innermost[block].is_some_and(|header| !flow.loops.contains(header, proc.insts[leaf].block))
    };
    leaves.sort_by_key(|&(leaf, negative)| {
        let home = proc.insts[leaf].block;
        let is_carried = proc.op(leaf) == Op::Phi && flow.loops.innermost[block] == Some(home);
        (proc.op(leaf).is_floating(), is_carried, flow.cfg.position[home], leaf, negative)
    });
    while let Some(index) = leaves.array_windows().position(|[a, b]| a.0 == b.0 && a.1 != b.1) {
        leaves.drain(index..index + 2);
    }
    if constant.is_some() || leaves.is_empty() {
        // Added last, a constant folds into an address. In other operations it is best hoisted.
        let invariants =
            leaves.iter().take_while(|leaf| is_invariant(proc, leaf.0) && !proc.op(leaf.0).is_floating()).count();
        let position = if op == BinOp::Add || invariants == 0 { leaves.len() } else { invariants };
        leaves.insert(position, (proc.constant(Type::I64, constant.unwrap_or(0)), false));
    }

    let mut make = |op: Op, args: &[Value]| {
        let existing = nodes.iter().copied().find(|&node| {
            proc.op(node) == op && proc.insts[node].args.iter().map(|&arg| proc.resolve(arg)).eq(args.iter().copied())
        });
        existing.unwrap_or_else(|| {
            made.push(proc.create(block, op, Some(Type::I64), args));
            made[made.len() - 1]
        })
    };
    let chain =
        leaves.into_iter().reduce(|(chain, chain_negative), (leaf, negative)| match (chain_negative, negative) {
            (false, true) => (make(Op::Binary(BinOp::Sub), &[chain, leaf]), false),
            (true, false) => (make(Op::Binary(BinOp::Sub), &[leaf, chain]), false),
            _ => (make(Op::Binary(op), &[chain, leaf]), negative),
        });
    let (chain, negative) = chain.expect("there is a constant if there is nothing else");
    if negative { make(Op::Unary(UnOp::Neg), &[chain]) } else { chain }
}
