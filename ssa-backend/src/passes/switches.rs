//! Turns a chain of tests of one value against close constants into a jump table.

use crate::ir::cfg::Cfg;
use crate::ir::{BinOp, Cond, Edge, Label, Op, Proc, Type, Value};

const MIN_CASES: usize = 5;
/// Table entries for each case, at most.
const MAX_SPARSENESS: i128 = 4;

/// A block's branch on `subject == constant`.
struct Test {
    subject: Value,
    constant: i64,
    equal: Edge,
    unequal: Edge,
}

fn test_at(proc: &Proc, block: Label) -> Option<Test> {
    let branch = proc.terminator(block);
    let condition = (proc.op(branch) == Op::Branch).then(|| proc.arg(branch, 0))?;
    let (subject, constant, equal) = match proc.op(condition) {
        Op::Compare(cond @ (Cond::Eq | Cond::Ne)) if proc.ty(proc.arg(condition, 0)) == Type::I64 => {
            (proc.arg(condition, 0), proc.as_int(proc.arg(condition, 1))?, usize::from(cond == Cond::Ne))
        }
        // Folding has reduced a test against 0 to this.
        _ => (condition, 0, 1),
    };
    let edges = &proc.blocks[block].edges;
    Some(Test { subject, constant, equal: edges[equal].clone(), unequal: edges[1 - equal].clone() })
}

pub(super) fn build_switches(proc: &mut Proc) -> bool {
    let cfg = Cfg::new(proc);
    let uses = proc.count_uses(&cfg.order);
    let mut absorbed = proc.block_table(false);
    let mut changed = false;
    for &head in &cfg.order {
        let Some(first) = test_at(proc, head).filter(|_| !absorbed[head]) else { continue };
        let mut chain = vec![(head, first)];
        loop {
            let next = chain[chain.len() - 1].1.unequal.target;
            let block = &proc.blocks[next];
            let only_tests = match block.insts[..] {
                [_] => true,
                [compare, branch] => {
                    proc.op(branch) == Op::Branch
                        && proc.arg(branch, 0) == compare
                        && uses[compare] == 1
                        && matches!(proc.op(compare), Op::Compare(Cond::Eq | Cond::Ne))
                }
                _ => false,
            };
            let is_link = only_tests && block.phis.is_empty() && cfg.preds[next].len() == 1 && next != head;
            match test_at(proc, next).filter(|test| is_link && test.subject == chain[0].1.subject) {
                Some(test) => chain.push((next, test)),
                None => break,
            }
        }

        let constants = || chain.iter().map(|(_, test)| test.constant);
        let (low, high) = (constants().min().unwrap_or(0), constants().max().unwrap_or(0));
        if chain.len() < MIN_CASES || i128::from(high) - i128::from(low) >= chain.len() as i128 * MAX_SPARSENESS {
            continue;
        }
        let default = &chain[chain.len() - 1].1.unequal;
        let edge_for =
            |value| chain.iter().find(|(_, test)| test.constant == value).map_or(default, |(_, test)| &test.equal);
        proc.blocks[head].edges = (low..=high).map(edge_for).chain([default]).cloned().collect();
        let offset = proc.int(low.wrapping_neg());
        let index = proc.create(head, Op::Binary(BinOp::Add), Some(Type::I64), &[chain[0].1.subject, offset]);
        proc.place_at_end(head, index);
        proc.rewrite(proc.terminator(head), Op::Switch, &[index]);
        chain.iter().for_each(|&(block, _)| absorbed[block] = true);
        changed = true;
    }
    changed
}
