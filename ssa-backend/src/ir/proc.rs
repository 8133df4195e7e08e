//! A procedure: one array of instructions, and blocks that list indices into it.
//!
//! Constants and stack addresses are interned and belong to no block. A pass removes an instruction by leaving a
//! tombstone, and reads operands through [`Proc::resolve`]; dead-code removal clears the tombstones away.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cfg::Pred;
use super::{Label, Op, Table, Type, Value};

pub(crate) type Args = SmallVec<Value, 4>;

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    /// The type of the result, if there is one.
    pub ty: Option<Type>,
    pub args: Args,
    /// The block that lists it; the entry block for a floating value.
    pub block: Label,
}

impl Inst {
    /// The operands that are not exit state.
    pub fn operands(&self) -> &[Value] {
        match self.op {
            Op::Guard(_) => &self.args[..1],
            Op::Exit(_) => &[],
            _ => &self.args,
        }
    }

    pub fn state(&self) -> &[Value] {
        &self.args[self.operands().len()..]
    }
}

/// A way out of a block, with one input for each phi of the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub target: Label,
    pub args: Args,
}

impl Edge {
    pub fn to(target: Label) -> Edge {
        Edge { target, args: Args::new() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub phis: Vec<Value>,
    /// Ends in a terminator.
    pub insts: Vec<Value>,
    pub edges: SmallVec<Edge, 2>,
    pub cold: bool,
    /// Its branch came from inverting a loop, or it heads a loop that was inverted. Stops a second inversion.
    pub inverted: bool,
}

/// A procedure in SSA form.
#[derive(Clone, Debug, Default)]
pub struct Proc {
    pub(crate) params: Vec<Type>,
    pub(crate) stack_bytes: u64,
    pub(crate) insts: Table<Value, Inst>,
    pub(crate) blocks: Table<Label, Block>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Proc {
    /// The most instructions, with tombstones and phis, that are accepted for optimising or compiling.
    pub const MAX_INSTS: usize = 1 << 21;
    /// The largest stack area that is accepted for compiling.
    pub const MAX_STACK_BYTES: u64 = 1 << 24;

    pub(crate) fn add_block(&mut self) -> Label {
        self.blocks.0.push(Block::default());
        Label(self.blocks.0.len() as u32 - 1)
    }

    /// Makes an instruction for `block`, which the caller has to list there.
    pub(crate) fn create(&mut self, block: Label, op: Op, ty: Option<Type>, args: &[Value]) -> Value {
        self.insts.0.push(Inst { op, ty, args: Args::from(args), block });
        Value(self.insts.0.len() as u32 - 1)
    }

    pub(crate) fn append(&mut self, block: Label, op: Op, ty: Option<Type>, args: &[Value]) -> Value {
        let value = self.create(block, op, ty, args);
        self.blocks[block].insts.push(value);
        value
    }

    /// Lists an existing instruction last in `block`, ahead of the terminator.
    pub(crate) fn place_at_end(&mut self, block: Label, value: Value) {
        self.insts[value].block = block;
        let insts = &mut self.blocks[block].insts;
        insts.insert(insts.len() - 1, value);
    }

    pub(crate) fn add_phi(&mut self, block: Label, ty: Type) -> Value {
        let phi = self.create(block, Op::Phi, Some(ty), &[]);
        self.blocks[block].phis.push(phi);
        phi
    }

    fn intern(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&value) = self.floating.get(&(op, ty)) {
            return value;
        }
        let value = self.create(Label::ENTRY, op, Some(ty), &[]);
        self.floating.insert((op, ty), value);
        value
    }

    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Op::Const(bits), ty)
    }

    pub(crate) fn int(&mut self, value: i64) -> Value {
        self.constant(Type::I64, value as u64)
    }

    pub(crate) fn stack_address(&mut self, offset: i32) -> Value {
        self.intern(Op::Stack(offset), Type::I64)
    }

    #[inline]
    pub(crate) fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.insts[value].ty.expect("only an instruction with a result is used as a value")
    }

    /// Operand `index` of `value`, resolved.
    #[inline]
    pub(crate) fn arg(&self, value: Value, index: usize) -> Value {
        self.resolve(self.insts[value].args[index])
    }

    pub(crate) fn as_bits(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub(crate) fn as_int(&self, value: Value) -> Option<i64> {
        self.as_bits(value).filter(|_| self.ty(value) == Type::I64).map(|bits| bits as i64)
    }

    /// The value that `value` was replaced with, or itself.
    #[inline]
    pub(crate) fn resolve(&self, mut value: Value) -> Value {
        while matches!(self.op(value), Op::Alias) {
            value = self.insts[value].args[0];
        }
        value
    }

    /// Makes every use of `value` mean `with`.
    pub(crate) fn replace(&mut self, value: Value, with: Value) {
        debug_assert_ne!(value, self.resolve(with));
        self.rewrite(value, Op::Alias, &[with]);
    }

    pub(crate) fn remove(&mut self, value: Value) {
        self.rewrite(value, Op::Nop, &[]);
    }

    pub(crate) fn rewrite(&mut self, value: Value, op: Op, args: &[Value]) {
        let inst = &mut self.insts[value];
        inst.op = op;
        inst.args = Args::from(args);
    }

    pub(crate) fn terminator(&self, block: Label) -> Value {
        *self.blocks[block].insts.last().expect("a reachable block ends in a terminator")
    }

    pub(crate) fn edge(&self, pred: Pred) -> &Edge {
        &self.blocks[pred.block].edges[pred.edge]
    }

    pub(crate) fn edge_mut(&mut self, pred: Pred) -> &mut Edge {
        &mut self.blocks[pred.block].edges[pred.edge]
    }

    /// What `value` is on following `pred`, if it is a phi of that edge's target.
    pub(crate) fn input(&self, pred: Pred, value: Value) -> Option<Value> {
        let edge = self.edge(pred);
        let index = self.blocks[edge.target].phis.iter().position(|&phi| phi == value)?;
        Some(self.resolve(edge.args[index]))
    }

    /// The edge by which `block` is left if the operand of its terminator is `bits`.
    pub(crate) fn edge_taken(&self, block: Label, bits: u64) -> Option<usize> {
        match self.op(self.terminator(block)) {
            Op::Branch => Some(usize::from(bits == 0)),
            Op::Switch => Some(bits.min(self.blocks[block].edges.len() as u64 - 1) as usize),
            _ => None,
        }
    }

    /// Replaces the terminator of `block` with a jump along `edge`.
    pub(crate) fn set_jump(&mut self, block: Label, edge: Edge) {
        self.rewrite(self.terminator(block), Op::Jump, &[]);
        self.blocks[block].edges = [edge].into();
    }

    /// Puts an empty block on edge `index` of `from`.
    pub(crate) fn split_edge(&mut self, from: Label, index: usize) -> Label {
        let middle = self.add_block();
        let edge = std::mem::replace(&mut self.blocks[from].edges[index], Edge::to(middle));
        self.blocks[middle].cold = self.blocks[from].cold || self.blocks[edge.target].cold;
        self.blocks[middle].edges.push(edge);
        self.append(middle, Op::Jump, None, &[]);
        middle
    }

    /// Passes every operand and edge input of `block` through `map`.
    pub(crate) fn map_uses(&mut self, block: Label, mut map: impl FnMut(&mut Proc, Value) -> Value) {
        for position in 0..self.blocks[block].insts.len() {
            let value = self.blocks[block].insts[position];
            self.map_args(value, &mut map);
        }
        self.map_edge_args(block, map);
    }

    pub(crate) fn map_args(&mut self, value: Value, mut map: impl FnMut(&mut Proc, Value) -> Value) {
        for index in 0..self.insts[value].args.len() {
            let arg = self.insts[value].args[index];
            self.insts[value].args[index] = map(self, arg);
        }
    }

    pub(crate) fn map_edge_args(&mut self, block: Label, mut map: impl FnMut(&mut Proc, Value) -> Value) {
        for edge in 0..self.blocks[block].edges.len() {
            for index in 0..self.blocks[block].edges[edge].args.len() {
                let arg = self.blocks[block].edges[edge].args[index];
                self.blocks[block].edges[edge].args[index] = map(self, arg);
            }
        }
    }

    /// Every operand and edge input of `block`, unresolved.
    pub(crate) fn uses_in(&self, block: Label) -> impl Iterator<Item = Value> + '_ {
        let block = &self.blocks[block];
        let present = block.insts.iter().filter(|&&value| !self.op(value).is_tombstone());
        let operands = present.flat_map(|&value| &self.insts[value].args);
        operands.chain(block.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    /// How often each value is used in `blocks`.
    pub(crate) fn count_uses(&self, blocks: &[Label]) -> Table<Value, u32> {
        let mut counts = self.value_table(0);
        for &block in blocks {
            self.uses_in(block).for_each(|value| counts[self.resolve(value)] += 1);
        }
        counts
    }

    /// Whether `value` may run where it did not before: it is pure, cheap enough, and cannot trap.
    pub(crate) fn is_speculable(&self, value: Value) -> bool {
        match self.op(value) {
            Op::Binary(op) if op.divides() => self.ty(value).is_float(),
            Op::Call(..) => false,
            op => op.is_pure(),
        }
    }

    pub(crate) fn value_table<T: Clone>(&self, item: T) -> Table<Value, T> {
        Table::filled(self.insts.0.len(), item)
    }

    pub(crate) fn block_table<T: Clone>(&self, item: T) -> Table<Label, T> {
        Table::filled(self.blocks.0.len(), item)
    }
}
