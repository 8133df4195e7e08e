//! Folding: constants, identities and strength reduction, in one walk with definitions before uses.
//!
//! A rule makes new instructions through [`Folder::make`], which folds those too. It has to be right for operands
//! that are not folded, since [`expand_divisions`] builds on whatever the other passes left. Every rule gives exactly
//! the same bits, apart from the sign and payload of a NaN.

mod compares;
mod division;
mod effects;
mod floats;
mod integers;
mod ranges;

use crate::ir::cfg::Cfg;
use crate::ir::{Args, BinOp, Cond, Label, Op, Proc, Type, UnOp, Value};
use ranges::Range;

struct Folder<'a> {
    proc: &'a mut Proc,
    cfg: &'a Cfg,
    block: Label,
    /// The block's instructions so far.
    kept: Vec<Value>,
    /// By value; what is missing is unknown.
    ranges: Vec<Range>,
    changed: bool,
}

pub(super) fn fold_instructions(proc: &mut Proc) -> bool {
    rewrite_all(proc, |folder, value| {
        let inst = &folder.proc.insts[value];
        match inst.ty {
            Some(ty) if inst.op.is_pure() => folder.simplify(inst.op, ty, &inst.args.clone()),
            _ => {
                folder.simplify_effect(value);
                None
            }
        }
    })
}

/// Separate from folding, so that rules about a quotient or remainder get their turn first.
pub(super) fn expand_divisions(proc: &mut Proc) -> bool {
    let by_constant = |proc: &Proc, value: Value| match proc.op(value) {
        Op::Binary(op) if op.divides() => Some((op, proc.arg(value, 0), proc.as_int(proc.arg(value, 1))?)),
        _ => None,
    };
    proc.blocks.0.iter().flat_map(|block| &block.insts).any(|&value| by_constant(proc, value).is_some())
        && rewrite_all(proc, |folder, value| {
            let (op, dividend, divisor) = by_constant(folder.proc, value)?;
            folder.divide(op, dividend, divisor)
        })
}

/// Offers each instruction to `rule`, which may change it in place or return a replacement.
fn rewrite_all(proc: &mut Proc, rule: impl Fn(&mut Folder, Value) -> Option<Value>) -> bool {
    let cfg = Cfg::new(proc);
    let mut folder =
        Folder { proc, cfg: &cfg, block: Label::ENTRY, kept: Vec::new(), ranges: Vec::new(), changed: false };
    for &block in &cfg.order {
        folder.block = block;
        folder.bound_phis();
        for value in std::mem::take(&mut folder.proc.blocks[block].insts) {
            folder.proc.map_args(value, |proc, arg| proc.resolve(arg));
            match rule(&mut folder, value) {
                Some(better) => {
                    folder.proc.replace(value, better);
                    folder.changed = true;
                }
                None => folder.keep(value),
            }
            if folder.proc.op(value).is_terminator() {
                break;
            }
        }
        folder.proc.blocks[block].insts = std::mem::take(&mut folder.kept);
    }
    // Edges go last, since the ranges of phis are read through them.
    cfg.order.iter().for_each(|&block| folder.cut_edges(block));
    folder.changed
}

impl Folder<'_> {
    fn keep(&mut self, value: Value) {
        self.kept.push(value);
        self.set_range(value, self.derive_range(value));
    }

    fn simplify(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if let Some(known) = self.proc.evaluate(op, ty, args) {
            return Some(known);
        }
        // Constants go right of stack addresses, and both right of everything else.
        let rank = |value: Value| (self.proc.op(value).is_floating(), self.proc.as_bits(value).is_some());
        match (op, args) {
            (Op::Binary(op), &[a, b]) if op.commutes() && rank(a) > rank(b) => Some(self.binary(op, b, a)),
            (Op::Compare(cond), &[a, b]) if rank(a) > rank(b) => Some(self.compare(cond.swapped(), b, a)),
            (Op::Unary(op), &[a]) if ty.is_float() || self.proc.ty(a).is_float() => self.simplify_float_unary(op, a),
            (Op::Unary(op), &[a]) => self.simplify_int_unary(op, a),
            (Op::Binary(op), &[a, b]) if ty.is_float() => self.simplify_float_binary(op, a, b),
            (Op::Binary(op), &[a, b]) => self.simplify_int_binary(op, a, b),
            (Op::Compare(cond), &[a, b]) => self.simplify_compare(cond, a, b),
            (Op::Select, &[cond, yes, no]) => self.simplify_select(cond, yes, no),
            _ => None,
        }
    }

    fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.simplify(op, ty, args).unwrap_or_else(|| {
            let value = self.proc.create(self.block, op, Some(ty), args);
            self.keep(value);
            value
        })
    }

    fn unary(&mut self, op: UnOp, a: Value) -> Value {
        self.make(Op::Unary(op), op.result_type(self.proc.ty(a)).expect("rules keep to the types"), &[a])
    }

    fn binary(&mut self, op: BinOp, a: Value, b: Value) -> Value {
        self.make(Op::Binary(op), self.proc.ty(a), &[a, b])
    }

    fn with_int(&mut self, op: BinOp, a: Value, b: i64) -> Value {
        let b = self.proc.int(b);
        self.binary(op, a, b)
    }

    fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.make(Op::Compare(cond), Type::I64, &[a, b])
    }

    fn compare_int(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.proc.int(b);
        self.compare(cond, a, b)
    }

    /// The opcode and operands of `value`.
    fn parts(&self, value: Value) -> (Op, Args) {
        let inst = &self.proc.insts[value];
        (inst.op, inst.args.iter().take(3).map(|&arg| self.proc.resolve(arg)).collect())
    }

    fn as_unary(&self, value: Value, op: UnOp) -> Option<Value> {
        (self.proc.op(value) == Op::Unary(op)).then(|| self.proc.arg(value, 0))
    }

    fn as_binary(&self, value: Value, op: BinOp) -> Option<(Value, Value)> {
        (self.proc.op(value) == Op::Binary(op)).then(|| (self.proc.arg(value, 0), self.proc.arg(value, 1)))
    }

    /// `value` as `op` of something and an integer constant.
    fn as_with_int(&self, value: Value, op: BinOp) -> Option<(Value, i64)> {
        let (a, b) = self.as_binary(value, op)?;
        Some((a, self.proc.as_int(b)?))
    }
}
