//! Checks the invariants of the reachable part of a procedure: size, block shape, types, one input for each phi on
//! each edge, and that definitions dominate their uses.

use super::cfg::{Cfg, Dominators};
use super::{Access, Inst, Label, Op, Proc, Type, Value};
use crate::Error;

impl Proc {
    /// Reports the first broken invariant. Blocks are named as `Display` numbers them.
    pub fn verify(&self) -> Result<(), Error> {
        if self.insts.0.len() > Proc::MAX_INSTS {
            return Err(Error::TooLarge("the procedure"));
        }
        if self.stack_bytes > Proc::MAX_STACK_BYTES {
            return Err(Error::TooLarge("the stack area"));
        }
        let cfg = Cfg::new(self);
        let dominators = Dominators::new(self, &cfg);
        // In reverse postorder a dominator comes first, so a use of anything not yet seen is wrong.
        let mut seen = self.value_table(false);
        for (number, &label) in cfg.order.iter().enumerate() {
            let fail = |what: String| Err(Error::Invalid(format!("b{number}: {what}")));
            if let Err(what) = self.check_shape(label) {
                return fail(what.to_owned());
            }
            let block = &self.blocks[label];
            for &value in block.phis.iter().chain(&block.insts).filter(|&&value| !self.op(value).is_tombstone()) {
                let inst = &self.insts[value];
                let is_available = |&arg: &Value| {
                    let arg = self.resolve(arg);
                    self.op(arg).is_floating() || seen[arg] && dominators.dominates(self.insts[arg].block, label)
                };
                let mut inputs = block.edges.iter().flat_map(|edge| &edge.args);
                if !inst.args.iter().all(is_available) || inst.op.is_terminator() && !inputs.all(is_available) {
                    return fail(format!("{:?} uses a value whose definition does not dominate it", inst.op));
                }
                if !self.is_well_typed(inst) {
                    return fail(format!("{:?} has operands of the wrong type", inst.op));
                }
                if inst.block != label || std::mem::replace(&mut seen[value], true) {
                    return fail(format!("{:?} is listed in the wrong place", inst.op));
                }
            }
        }
        Ok(())
    }

    fn check_shape(&self, label: Label) -> Result<(), &'static str> {
        let block = &self.blocks[label];
        let (&last, body) = block.insts.split_last().ok_or("the block is not placed or not terminated")?;
        let edges_fit = match self.op(last) {
            Op::Jump => block.edges.len() == 1,
            Op::Branch => block.edges.len() == 2,
            Op::Switch => !block.edges.is_empty(),
            op if op.is_terminator() => block.edges.is_empty(),
            _ => return Err("the block is not terminated"),
        };
        if !edges_fit || block.edges.iter().any(|edge| edge.target == Label::ENTRY) {
            return Err("the edges do not suit the terminator");
        }
        if body.iter().map(|&value| self.op(value)).any(|op| op.is_terminator() || op.is_floating() || op == Op::Phi) {
            return Err("a terminator, constant or phi is in the middle of the block");
        }
        let types = |value: &Value| self.insts[*value].ty;
        for edge in &block.edges {
            if !edge.args.iter().map(types).eq(self.blocks[edge.target].phis.iter().map(types)) {
                return Err("an edge does not match the phis of its target");
            }
        }
        Ok(())
    }

    /// Whether the operands and the result suit the opcode.
    pub(crate) fn is_well_typed(&self, inst: &Inst) -> bool {
        const INT: Option<Type> = Some(Type::I64);
        let ty = |index: usize| inst.args.get(index).and_then(|&arg| self.insts[arg].ty);
        let is =
            |operands: &[Option<Type>]| inst.args.iter().map(|&arg| self.insts[arg].ty).eq(operands.iter().copied());
        match inst.op {
            Op::Unary(op) => {
                is(&[ty(0)]) && ty(0).and_then(|ty| op.result_type(ty)).is_some_and(|ty| inst.ty == Some(ty))
            }
            Op::Binary(op) => is(&[inst.ty, inst.ty]) && inst.ty.is_some_and(|ty| op.applies_to(ty)),
            Op::Compare(_) => is(&[ty(0), ty(0)]) && inst.ty == INT,
            Op::Select => is(&[INT, inst.ty, inst.ty]),
            Op::Pack => is(&[Some(Type::F32); 4][..inst.args.len().clamp(1, 4)]) && inst.ty == Some(Type::F32x4),
            Op::Lane(lane) => lane < 4 && is(&[Some(Type::F32x4)]) && inst.ty == Some(Type::F32),
            Op::Load(mem) => is(&[INT]) && inst.ty == Some(mem.access.value_type()),
            Op::Store(mem) => is(&[INT, Some(mem.access.value_type())]),
            Op::AtomicAdd(mem) => is(&[INT, INT]) && matches!(mem.access, Access::U32 | Access::I64),
            Op::Call(None, _) | Op::TailCall(None) => ty(inst.args.len().wrapping_sub(1)) == INT,
            Op::Guard(_) => ty(0) == INT,
            Op::Branch | Op::Switch => is(&[INT]),
            Op::Return => inst.args.len() <= 1,
            _ => true,
        }
    }
}
