//! Builds SSA without dominance frontiers: the front end keeps its variables in `env`, and every label has one phi
//! for each entry. Most of those phis are redundant, and dead-code removal takes them out.
//!
//! Operands of the wrong type, vectors, and an `env` that does not match a label are faults of the caller and panic.

use crate::ir::{Args, Edge, Mem, Op};
use crate::{Access, Alias, BinOp, Cond, Effects, Label, Proc, ProcId, Type, UnOp, Value};

/// The target of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Address(Value),
    /// A procedure or stub of the same module, which may be added later.
    Near(ProcId),
}

impl Callee {
    fn operands(self, args: &[Value]) -> (Option<ProcId>, Args) {
        match self {
            Callee::Address(address) => (None, args.iter().copied().chain([address]).collect()),
            Callee::Near(id) => (Some(id), Args::from(args)),
        }
    }
}

/// Not every target can select vectors, so only the backend may make them.
fn refuse_vectors(types: &[Type]) {
    assert!(!types.contains(&Type::F32x4), "only the backend makes vectors");
}

/// Makes one [`Proc`]. Whatever follows a terminator, up to the next [`place`](Self::place), is dropped.
pub struct Builder {
    /// The front end's variables. It starts out holding the parameters. A jump passes it to the target's phis.
    pub env: Vec<Value>,
    proc: Proc,
    params: Vec<Value>,
    stack: Value,
    /// `None` after a terminator.
    current: Option<Label>,
}

impl Builder {
    pub fn new(params: &[Type]) -> Self {
        refuse_vectors(params);
        let mut proc = Proc::default();
        proc.params = params.to_vec();
        let entry = proc.add_block();
        let stack = proc.stack_address(0);
        let params: Vec<_> =
            params.iter().zip(0..).map(|(&ty, index)| proc.append(entry, Op::Param(index), Some(ty), &[])).collect();
        Builder { env: params.clone(), proc, params, stack, current: Some(entry) }
    }

    pub fn param(&self, i: usize) -> Value {
        self.params[i]
    }

    /// Grows the stack area and returns the offset of the new part, which is 16-aligned.
    pub fn reserve_stack(&mut self, bytes: u32) -> i32 {
        let offset = self.proc.stack_bytes;
        self.proc.stack_bytes += u64::from(bytes).next_multiple_of(16);
        offset.min(Proc::MAX_STACK_BYTES) as i32
    }

    /// The address of the stack area.
    pub fn stack(&self) -> Value {
        self.stack
    }

    /// Constants are usable from any block.
    pub fn iconst(&mut self, value: i64) -> Value {
        self.proc.int(value)
    }

    pub fn f32const(&mut self, value: f32) -> Value {
        self.proc.constant(Type::F32, u64::from(value.to_bits()))
    }

    pub fn f64const(&mut self, value: f64) -> Value {
        self.proc.constant(Type::F64, value.to_bits())
    }

    /// The address of a procedure or stub in the same module.
    pub fn proc_address(&mut self, id: ProcId) -> Value {
        self.emit(Op::ProcAddress(id), Some(Type::I64), &[])
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.proc.ty(value)
    }

    /// The value of an integer constant. Operations on constants give constants at once.
    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.proc.as_int(value)
    }

    pub fn unary(&mut self, op: UnOp, a: Value) -> Value {
        self.emit(Op::Unary(op), op.result_type(self.type_of(a)), &[a])
    }

    pub fn binary(&mut self, op: BinOp, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), Some(self.type_of(a)), &[a, b])
    }

    /// Gives 0 or 1.
    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(cond), Some(Type::I64), &[a, b])
    }

    pub fn select(&mut self, cond: Value, if_nonzero: Value, if_zero: Value) -> Value {
        self.emit(Op::Select, Some(self.type_of(if_nonzero)), &[cond, if_nonzero, if_zero])
    }

    pub fn load(&mut self, access: Access, base: Value, offset: i32, alias: Alias) -> Value {
        self.emit(Op::Load(Mem { access, offset, alias }), Some(access.value_type()), &[base])
    }

    pub fn store(&mut self, access: Access, base: Value, offset: i32, value: Value, alias: Alias) {
        self.emit(Op::Store(Mem { access, offset, alias }), None, &[base, value]);
    }

    /// Adds to a `U32` or `I64` in memory and returns its old value.
    pub fn atomic_add(&mut self, access: Access, base: Value, offset: i32, delta: Value, alias: Alias) -> Value {
        self.emit(Op::AtomicAdd(Mem { access, offset, alias }), Some(Type::I64), &[base, delta])
    }

    /// A compiler barrier: accesses of these classes are not merged or moved across it.
    pub fn fence(&mut self, alias: Alias) {
        self.emit(Op::Fence(alias), None, &[]);
    }

    /// Calls by the C convention, with any number of arguments.
    pub fn call(&mut self, callee: Callee, args: &[Value], result: Option<Type>, effects: Effects) -> Option<Value> {
        let (near, operands) = callee.operands(args);
        let call = self.emit(Op::Call(near, effects), result, &operands);
        result.map(|_| call)
    }

    /// Returns the callee's result. The stack area is dead by the time the callee runs.
    pub fn tail_call(&mut self, callee: Callee, args: &[Value]) {
        let (near, operands) = callee.operands(args);
        self.terminate(Op::TailCall(near), &operands, &[]);
    }

    /// Goes on if `cond` is not zero, and otherwise does what [`exit`](Self::exit) does.
    pub fn guard(&mut self, cond: Value, exit: u32, state: &[Value]) {
        if self.as_int(cond).is_none_or(|known| known == 0) {
            let operands: Args = [cond].iter().chain(state).copied().collect();
            self.emit(Op::Guard(exit), None, &operands);
        }
    }

    /// Passes `state` to the exit handler and returns the handler's result.
    pub fn exit(&mut self, exit: u32, state: &[Value]) {
        self.terminate(Op::Exit(exit), state, &[]);
    }

    /// Makes a label with one phi for each entry of `env`.
    pub fn label(&mut self) -> Label {
        let types: Vec<_> = self.env.iter().map(|&value| self.type_of(value)).collect();
        self.label_with(&types)
    }

    /// Makes a label with phis of these types.
    pub fn label_with(&mut self, types: &[Type]) -> Label {
        refuse_vectors(types);
        let label = self.proc.add_block();
        for &ty in types {
            self.proc.add_phi(label, ty);
        }
        label
    }

    /// Says that the label is rarely reached, as is whatever is only reached through it.
    pub fn mark_cold(&mut self, label: Label) {
        self.proc.blocks[label].cold = true;
    }

    /// Continues at `label`, with its phis as `env`. The block before has to be terminated.
    pub fn place(&mut self, label: Label) {
        assert!(self.current != Some(label) && self.proc.blocks[label].insts.is_empty(), "{label:?} is placed twice");
        self.current = Some(label);
        self.env.clone_from(&self.proc.blocks[label].phis);
    }

    pub fn jump(&mut self, target: Label) {
        self.terminate(Op::Jump, &[], &[target]);
    }

    pub fn branch(&mut self, cond: Value, nonzero: Label, zero: Label) {
        self.terminate(Op::Branch, &[cond], &[nonzero, zero]);
    }

    /// Jumps to `cases[index]`, or to `default` if there is no such case.
    pub fn switch(&mut self, index: Value, cases: &[Label], default: Label) {
        self.terminate(Op::Switch, &[index], &[cases, &[default]].concat());
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.terminate(Op::Return, value.as_slice(), &[]);
    }

    /// How many instructions, phis and constants there are so far.
    pub fn inst_count(&self) -> usize {
        self.proc.insts.0.len()
    }

    /// The integer constants that an instruction or an edge takes, with repeats.
    pub fn integers_in_use(&self) -> impl Iterator<Item = i64> + '_ {
        let arguments = self.proc.blocks.0.iter().flat_map(|block| {
            let of_insts = block.insts.iter().flat_map(|&inst| &self.proc.insts[inst].args);
            of_insts.chain(block.edges.iter().flat_map(|edge| &edge.args))
        });
        arguments.filter_map(|&value| self.as_int(value))
    }

    pub fn finish(self) -> Proc {
        self.proc
    }

    fn emit(&mut self, op: Op, ty: Option<Type>, args: &[Value]) -> Value {
        refuse_vectors(ty.as_slice());
        let value = self.proc.create(self.current.unwrap_or(Label::ENTRY), op, ty, args);
        assert!(
            self.proc.is_well_typed(&self.proc.insts[value]),
            "{op:?} does not apply to {:?}",
            args.iter().map(|&arg| self.type_of(arg)).collect::<Vec<_>>()
        );
        if let Some(known) = ty.and_then(|ty| self.proc.evaluate(op, ty, args)) {
            self.proc.remove(value);
            return known;
        }
        if let Some(block) = self.current {
            self.proc.blocks[block].insts.push(value);
        }
        value
    }

    fn terminate(&mut self, op: Op, args: &[Value], targets: &[Label]) {
        self.emit(op, None, args);
        let Some(block) = self.current.take() else { return };
        for &target in targets {
            let types = |value: &Value| self.type_of(*value);
            let phis = &self.proc.blocks[target].phis;
            assert!(self.env.iter().map(types).eq(phis.iter().map(types)), "env does not match {target:?}");
            self.proc.blocks[block].edges.push(Edge { target, args: Args::from(&self.env[..]) });
        }
    }
}
