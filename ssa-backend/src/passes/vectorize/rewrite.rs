//! Carries out a plan. Each packed scalar becomes a `Lane` of its vector, and the new instructions are listed just
//! ahead of their first use.

use rustc_hash::FxHashMap;

use super::{Bundle, Plan};
use crate::ir::{Access, Label, Mem, Op, Proc, Table, Type, Value};

const VECTOR: Option<Type> = Some(Type::F32x4);

#[derive(Clone, Copy, PartialEq)]
enum Listing {
    Waiting,
    Started,
    Done,
}

/// `None` if there are no packs, or if some need each other's results.
pub(super) fn apply(plan: &Plan) -> Option<Proc> {
    plan.packs.first()?;
    let mut proc = plan.proc.clone();
    let vectors: Vec<_> = plan.packs.iter().map(|pack| make_vector(&mut proc, &pack.lanes)).collect();
    let mut gathered = FxHashMap::<(&Bundle, u32), Value>::default();
    for (pack, &vector) in plan.packs.iter().zip(&vectors) {
        let (block, is_phi) = (proc.insts[vector].block, proc.op(vector) == Op::Phi);
        for (index, input) in pack.inputs.iter().enumerate() {
            let place = plan.place_of_input(pack, index);
            let user = if is_phi { proc.terminator(place) } else { pack.lanes[pack.lanes.len() - 1] };
            let operand = match plan.source(input) {
                Some((source, true)) => vectors[source],
                _ => *gathered.entry((input, plan.segment[user])).or_insert_with(|| {
                    let is_splat = input.iter().all(|&value| value == input[0]);
                    proc.create(place, Op::Pack, VECTOR, if is_splat { &input[..1] } else { input })
                }),
            };
            match is_phi {
                true => proc.blocks[place].edges[plan.flow.cfg.preds[block][index].edge].args.push(operand),
                false => proc.insts[vector].args.push(operand),
            }
        }
    }
    let mut listing = proc.value_table(Listing::Waiting);
    for &block in &plan.flow.cfg.order {
        list_operands_first(&mut proc, block, &mut listing)?;
    }
    plan.flow.cfg.order.iter().for_each(|&block| extract_locally(&mut proc, block));
    Some(proc)
}

/// Makes the vector instruction, still without its inputs, and turns the scalars into its lanes.
fn make_vector(proc: &mut Proc, lanes: &[Value]) -> Value {
    let (block, op) = (proc.insts[lanes[0]].block, proc.op(lanes[0]));
    let widened = |mem: Mem| Mem { access: [Access::F32x2, Access::F32x3, Access::F32x4][lanes.len() - 2], ..mem };
    let vector = match op {
        Op::Store(mem) => {
            let (last, base) = (lanes[lanes.len() - 1], proc.arg(lanes[0], 0));
            lanes.iter().for_each(|&store| proc.remove(store));
            proc.rewrite(last, Op::Store(widened(mem)), &[base]);
            return last;
        }
        Op::Load(mem) => proc.create(block, Op::Load(widened(mem)), VECTOR, &[proc.arg(lanes[0], 0)]),
        Op::Phi => proc.add_phi(block, Type::F32x4),
        _ => proc.create(block, op, VECTOR, &[]),
    };
    for (&value, lane) in lanes.iter().zip(0..) {
        if op == Op::Phi {
            let scalar = proc.create(block, Op::Lane(lane), Some(Type::F32), &[vector]);
            proc.blocks[block].insts.insert(0, scalar);
            proc.replace(value, scalar);
        } else {
            proc.rewrite(value, Op::Lane(lane), &[vector]);
        }
    }
    vector
}

/// Keeps the block's order, except that an operand that is not listed yet comes just before its user. The plan has
/// seen to it that this moves nothing out of its segment.
fn list_operands_first(proc: &mut Proc, block: Label, listing: &mut Table<Value, Listing>) -> Option<()> {
    proc.map_uses(block, |proc, value| proc.resolve(value));
    let mut old = std::mem::take(&mut proc.blocks[block].insts);
    let terminator = old.pop();
    old.extend(proc.blocks[block].edges.iter().flat_map(|edge| &edge.args));
    let mut stack: Vec<_> = old.into_iter().chain(terminator).rev().map(|value| (value, false)).collect();
    while let Some((value, has_operands)) = stack.pop() {
        let op = proc.op(value);
        if proc.insts[value].block != block || op == Op::Phi || op.is_floating() || op.is_tombstone() {
            continue;
        }
        match listing[value] {
            Listing::Waiting => {
                listing[value] = Listing::Started;
                proc.map_args(value, |proc, operand| proc.resolve(operand));
                stack.push((value, true));
                stack.extend(proc.insts[value].args.iter().rev().map(|&operand| (operand, false)));
            }
            Listing::Started if has_operands => {
                listing[value] = Listing::Done;
                proc.blocks[block].insts.push(value);
            }
            Listing::Started => return None,
            Listing::Done => {}
        }
    }
    Some(())
}

/// Gives the block its own copies of the lanes that it computes with, so that a loop does not extract on every
/// iteration what is only needed after it.
fn extract_locally(proc: &mut Proc, block: Label) {
    let mut copies = FxHashMap::default();
    let mut localize = |proc: &mut Proc, used: Value| match proc.op(used) {
        op @ Op::Lane(_) if proc.insts[used].block != block || proc.op(proc.arg(used, 0)) == Op::Phi => {
            *copies.entry(used).or_insert_with(|| proc.append(block, op, Some(Type::F32), &[proc.arg(used, 0)]))
        }
        _ => used,
    };
    for value in std::mem::take(&mut proc.blocks[block].insts) {
        for index in 0..proc.insts[value].operands().len() {
            proc.insts[value].args[index] = localize(proc, proc.arg(value, index));
        }
        if proc.op(value).is_terminator() {
            proc.map_edge_args(block, &mut localize);
        }
        proc.blocks[block].insts.push(value);
    }
}
