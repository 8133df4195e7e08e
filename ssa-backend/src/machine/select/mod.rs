//! Instruction selection.
//!
//! It goes backwards, so every use of a value is seen before its definition. An instruction is selected only if it
//! has an effect or someone asked for its register. A user that folds an operand into itself simply does not ask.
//! Constants and stack addresses are made afresh for each use, so they are never spilled.

mod calls;
mod patterns;
mod states;

use regalloc2::{Block, Operand, VReg};

pub use self::patterns::{displaced, whole};
use super::Target;
use super::abi::{Abi, Place, class_of};
use super::function::{Address, Argument, Cc, Function, Kind, MachineBlock, MachineInst};
use crate::ir::{Access, Label, Op, Proc, Table, Type, Value};
use crate::schedule::Schedule;

/// A target's part in selection. Each function appends instructions in the order in which they run.
pub trait Select: Target {
    /// Selects the root, which is arithmetic, a memory access or the address of a procedure. `result` is its register,
    /// if that was asked for.
    fn compute(s: &mut Selector<Self>, result: Option<VReg>);
    /// A register that holds `bits`.
    fn constant(s: &mut Selector<Self>, ty: Type, bits: u64) -> VReg;
    /// Puts the address of an offset in the stack area in `to`.
    fn area_address(s: &mut Selector<Self>, to: VReg, offset: i32);
    fn load(s: &mut Selector<Self>, to: VReg, access: Access, from: Address);
    fn store(s: &mut Selector<Self>, to: Address, access: Access, value: Value);
    /// Sets the flags, and returns the test that holds if `value` is not zero.
    fn condition(s: &mut Selector<Self>, value: Value) -> Cc;
    /// The first argument of a call to this address.
    fn callee(s: &mut Selector<Self>, address: Value) -> Self::Arg;
}

pub struct Selector<'a, T: Target> {
    pub schedule: &'a Schedule,
    pub proc: &'a Proc,
    pub features: T::Features,
    function: Function<T>,
    /// The registers that were asked for.
    pub regs: Table<Value, Option<VReg>>,
    /// Whether the walk has passed the definition.
    passed: Table<Value, bool>,
    /// The instruction that is being selected.
    pub root: Value,
    /// The places of the parameters, and the bytes that they take on the stack.
    incoming: (Vec<Place>, u32),
}

pub fn select_instructions<T: Select>(schedule: &Schedule, abi: &'static Abi, features: T::Features) -> Function<T> {
    let proc = &schedule.proc;
    let function = Function::new(abi, proc.stack_bytes as u32);
    let (regs, passed, root) = (proc.value_table(None), proc.value_table(false), proc.terminator(Label::ENTRY));
    let incoming = abi.place_args(proc.params.iter().copied());
    let mut selector = Selector { schedule, proc, features, function, regs, passed, root, incoming };
    let mut is_outer = proc.block_table(false);
    schedule
        .order
        .iter()
        .filter_map(|&block| schedule.flow.loops.outer[block])
        .for_each(|outer| is_outer[outer] = true);
    let heads_inner_loop =
        |block| schedule.flow.loops.is_header(block) && !is_outer[block] && !schedule.flow.cold[block];
    for &block in schedule.order.iter().rev() {
        selector.block(block, heads_inner_loop);
    }
    let mut function = selector.function;
    function.insts.reverse();
    function.blocks.reverse();
    let count = function.insts.len();
    function.blocks.iter_mut().for_each(|block| block.insts = count - block.insts.end..count - block.insts.start);
    function
}

/// The register of a pure root.
pub fn asked(result: Option<VReg>) -> VReg {
    result.expect("a pure instruction is selected only when its register is asked for")
}

impl<T: Select> Selector<'_, T> {
    fn block(&mut self, label: Label, heads_inner_loop: impl Fn(Label) -> bool) {
        let Schedule { flow, position, .. } = self.schedule;
        let block = &self.proc.blocks[label];
        let number = |label: Label| Block::new(position[label] as usize);
        let start = self.function.insts.len();
        let mut jump_args = Vec::new();
        for &value in block.insts.iter().rev() {
            self.root = value;
            self.passed[value] = true;
            let first = self.function.insts.len();
            if self.proc.op(value) == Op::Jump {
                let edge = &block.edges[0];
                jump_args = edge.args.iter().map(|&arg| self.reg(arg)).collect();
                if heads_inner_loop(edge.target) && position[edge.target] > position[label] {
                    self.push(Kind::LoopEntry, &[]);
                }
                self.push(Kind::Jump, &[]);
            } else if self.proc.op(value).has_effect() || self.regs[value].is_some() {
                self.inst(value);
            }
            self.function.insts[first..].reverse();
        }
        if label == Label::ENTRY {
            self.register_params();
        } else if let [pred] = flow.cfg.preds[label][..]
            && !flow.cold[label]
            && flow.loops.depth[pred.block] > flow.loops.depth[label]
        {
            self.push(Kind::LoopExit, &[]);
        }
        let params = block.phis.iter().map(|&phi| self.reg(phi)).collect();
        self.function.blocks.push(MachineBlock {
            insts: start..self.function.insts.len(),
            params,
            jump_args,
            preds: flow.cfg.preds[label].iter().map(|pred| number(pred.block)).collect(),
            succs: block.edges.iter().map(|edge| number(edge.target)).collect(),
            cold: flow.cold[label],
            heads_inner_loop: heads_inner_loop(label),
        });
    }

    fn inst(&mut self, value: Value) {
        let inst = &self.proc.insts[value];
        let args = &inst.args[..];
        let result = self.regs[value];
        match inst.op {
            Op::Const(_) | Op::Stack(_) | Op::Phi | Op::Alias | Op::Nop | Op::Fence(_) | Op::Jump => {}
            Op::Param(index) => self.stack_param(asked(result), index as usize),
            Op::ProcAddress(_)
            | Op::Pack
            | Op::Lane(_)
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::Select
            | Op::Load(_)
            | Op::Store(_)
            | Op::AtomicAdd(_) => T::compute(self, result),
            Op::Call(near, _) => self.call(near, args, result),
            Op::TailCall(near) => self.tail_call(near, args),
            Op::Return => self.ret(args.first().copied()),
            Op::Guard(exit) => {
                let cc = T::condition(self, args[0]);
                let site = self.exit_site(exit, inst.state());
                self.push(Kind::ExitIf(cc.negated(), site), &[]);
            }
            Op::Exit(exit) => {
                let site = self.exit_site(exit, inst.state());
                self.push(Kind::Exit(site), &[]);
            }
            Op::Branch => {
                let cc = T::condition(self, args[0]);
                self.push(Kind::Branch(cc), &[]);
            }
            Op::Switch => {
                let index = Operand::reg_use(self.reg(args[0]));
                let [entry, distance] = [(); 2].map(|()| Operand::reg_temp(self.temp(Type::I64)));
                self.push(Kind::Switch, &[index, entry, distance].map(T::Arg::implied));
            }
        }
    }

    pub fn push(&mut self, kind: Kind<T::Op>, args: &[T::Arg]) {
        let start = self.function.args.len() as u32;
        self.function.args.extend_from_slice(args);
        self.function.insts.push(MachineInst { kind, args: start..start + args.len() as u32, operands: 0..0 });
    }

    pub fn temp(&mut self, ty: Type) -> VReg {
        self.function.vreg_count += 1;
        self.function.has_vectors |= ty == Type::F32x4;
        VReg::new(self.function.vreg_count - 1, class_of(ty))
    }

    /// Asks for `value` in a register. This may change the flags.
    pub fn reg(&mut self, value: Value) -> VReg {
        let ty = self.proc.ty(value);
        match (self.proc.op(value), self.regs[value]) {
            (_, Some(reg)) => reg,
            // A scalar is the first lane of its register, whatever the others hold.
            (Op::Lane(0), _) => self.reg(self.proc.arg(value, 0)),
            (Op::Const(bits), _) => T::constant(self, ty, bits),
            (Op::Stack(offset), _) => {
                let reg = self.temp(ty);
                T::area_address(self, reg, offset);
                reg
            }
            _ => {
                let reg = self.temp(ty);
                self.regs[value] = Some(reg);
                reg
            }
        }
    }
}
