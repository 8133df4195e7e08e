//! Instruction selection.
//!
//! It goes backwards, so every use of a value is seen before its definition. An instruction is selected only if it
//! has an effect or someone asked for its register. A user that folds an operand into itself simply does not ask.
//! Constants and stack addresses are made afresh for each use, so they are never spilled.

mod calls;
mod conditions;
mod floats;
mod integers;
mod memory;
mod states;
mod vectors;

use iced_x86::{Code, OpKind};
use regalloc2::{Block, Operand, VReg};

use super::Features;
use super::abi::{CONVENTION, Place, class_of};
use super::inst::{Address, Arg, Base, Function, Kind, MachineBlock, MachineInst, Size};
use crate::ir::{Label, Op, Proc, Table, Type, Value};
use crate::schedule::Schedule;

struct Selector<'a> {
    schedule: &'a Schedule,
    proc: &'a Proc,
    features: Features,
    function: Function,
    /// The registers that were asked for.
    regs: Table<Value, Option<VReg>>,
    /// Whether the walk has passed the definition.
    passed: Table<Value, bool>,
    /// The instruction that is being selected.
    root: Value,
    /// The places of the parameters, and the bytes that they take on the stack.
    incoming: (Vec<Place>, i32),
}

pub fn select_instructions(schedule: &Schedule, features: Features) -> Function {
    let proc = &schedule.proc;
    let function = Function { area_bytes: proc.stack_bytes as u32, ..Function::default() };
    let (regs, passed, root) = (proc.value_table(None), proc.value_table(false), proc.terminator(Label::ENTRY));
    let incoming = CONVENTION.place_args(proc.params.iter().copied());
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

/// An immediate that is extended by sign to 64 bits, and the one of two opcodes that takes it.
fn immediate([short, long]: [Code; 2], value: i32) -> (Code, Arg) {
    match i8::try_from(value) {
        Ok(_) => (short, Arg::Imm(OpKind::Immediate8to64, value.into())),
        Err(_) => (long, Arg::Imm(OpKind::Immediate32to64, value.into())),
    }
}

impl Selector<'_> {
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
        let to = || result.expect("a pure instruction is selected only when its register is asked for");
        let is_float = inst.ty.is_some_and(Type::is_float);
        let is_vector = inst.ty == Some(Type::F32x4);
        match inst.op {
            Op::Const(_) | Op::Stack(_) | Op::Phi | Op::Alias | Op::Nop | Op::Fence(_) | Op::Jump => {}
            Op::Param(index) => self.stack_param(to(), index as usize),
            Op::ProcAddress(id) => self.emit(Code::Lea_r64_m, &[Arg::write(to(), Size::Qword), Arg::Proc(id)]),
            Op::Pack => self.pack(to(), value),
            Op::Lane(lane) => self.shuffle(to(), args[0], lane),
            Op::Unary(op) if is_vector => self.vector_unary(to(), op, args[0]),
            Op::Binary(op) if is_vector => self.vector_binary(to(), op, args[0], args[1]),
            Op::Unary(op) if is_float || self.proc.ty(args[0]).is_float() => self.float_unary(to(), op, args[0]),
            Op::Unary(op) => self.int_unary(to(), op, args[0]),
            Op::Binary(op) if is_float => self.float_binary(to(), op, args[0], args[1]),
            Op::Binary(op) => self.int_binary(to(), op, args[0], args[1]),
            Op::Compare(cond) => self.compare_value(to(), cond, args[0], args[1]),
            Op::Select => self.select(to(), args[0], args[1], args[2]),
            Op::Load(mem) => {
                let from = self.address(args[0], mem.offset);
                match is_vector {
                    true => self.vector_load(to(), mem.access, from),
                    false => self.load(to(), mem.access, Arg::Mem(from)),
                }
            }
            Op::Store(mem) => {
                let to = self.address(args[0], mem.offset);
                match mem.access.value_type() {
                    Type::F32x4 => self.vector_store(to, mem.access, args[1]),
                    _ => self.store(to, mem.access, args[1]),
                }
            }
            Op::AtomicAdd(mem) => self.atomic_add(result, mem, args[0], args[1]),
            Op::Call(near, _) => self.call(near, args, result.zip(inst.ty)),
            Op::TailCall(near) => self.tail_call(near, args),
            Op::Return => self.ret(args.first().copied()),
            Op::Guard(exit) => {
                let cc = self.condition(args[0]);
                let site = self.exit_site(exit, inst.state());
                self.push(Kind::ExitIf(cc.negated(), site), &[]);
            }
            Op::Exit(exit) => {
                let site = self.exit_site(exit, inst.state());
                self.push(Kind::Exit(site), &[]);
            }
            Op::Branch => {
                let cc = self.condition(args[0]);
                self.push(Kind::Branch(cc), &[]);
            }
            Op::Switch => {
                let index = Operand::reg_use(self.reg(args[0]));
                let [entry, distance] = [(); 2].map(|()| Operand::reg_temp(self.temp(Type::I64)));
                self.push(Kind::Switch, &[index, entry, distance].map(Arg::Implied));
            }
        }
    }

    fn push(&mut self, kind: Kind, args: &[Arg]) {
        let start = self.function.args.len() as u32;
        self.function.args.extend_from_slice(args);
        self.function.insts.push(MachineInst { kind, args: start..start + args.len() as u32, operands: 0..0 });
    }

    fn emit(&mut self, code: Code, args: &[Arg]) {
        self.push(Kind::Plain(code), args);
    }

    fn temp(&mut self, ty: Type) -> VReg {
        self.function.vreg_count += 1;
        self.function.has_vectors |= ty == Type::F32x4;
        VReg::new(self.function.vreg_count - 1, class_of(ty))
    }

    fn zeroed(&mut self, ty: Type) -> VReg {
        let reg = self.temp(ty);
        self.push(Kind::Zero, &[Arg::write(reg, Size::Dword)]);
        reg
    }

    /// A register that holds `bits`. This may change the flags.
    fn constant(&mut self, ty: Type, bits: u64) -> VReg {
        if bits == 0 {
            return self.zeroed(ty);
        }
        let (code, size, source) = match bits as i64 {
            _ if ty.is_float() => (Code::Movsd_xmm_xmmm64, Size::Qword, Arg::Pool(bits)),
            value @ 0..=0xffff_ffff => (Code::Mov_r32_imm32, Size::Dword, Arg::Imm(OpKind::Immediate32, value)),
            value @ -0x8000_0000..0 => (Code::Mov_rm64_imm32, Size::Qword, Arg::Imm(OpKind::Immediate32to64, value)),
            value => (Code::Mov_r64_imm64, Size::Qword, Arg::Imm(OpKind::Immediate64, value)),
        };
        let reg = self.temp(ty);
        self.emit(code, &[Arg::write(reg, size), source]);
        reg
    }

    /// Asks for `value` in a register. This may change the flags.
    fn reg(&mut self, value: Value) -> VReg {
        let ty = self.proc.ty(value);
        match (self.proc.op(value), self.regs[value]) {
            (_, Some(reg)) => reg,
            // A scalar is the first lane of its register, whatever the others hold.
            (Op::Lane(0), _) => self.reg(self.proc.arg(value, 0)),
            (Op::Const(bits), _) => self.constant(ty, bits),
            (Op::Stack(offset), _) => {
                let reg = self.temp(ty);
                self.lea(reg, Address::at(Base::Area, offset));
                reg
            }
            _ => {
                let reg = self.temp(ty);
                self.regs[value] = Some(reg);
                reg
            }
        }
    }

    fn read(&mut self, value: Value) -> Arg {
        Arg::read(self.reg(value), Size::Qword)
    }

    fn as_imm32(&self, value: Value) -> Option<i32> {
        self.proc.as_int(value).and_then(|value| i32::try_from(value).ok())
    }

    /// The operands of `value`, if it is this operation.
    fn operands_of(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let inst = &self.proc.insts[value];
        (inst.op == op).then(|| (inst.args[0], inst.args[1]))
    }

    fn has_one_use(&self, value: Value) -> bool {
        self.schedule.usage.all[value] == 1
    }

    /// Whether `value` is defined in the same loop as the root, or neither is in one.
    fn is_local(&self, value: Value) -> bool {
        let loop_of = |value: Value| self.schedule.flow.loops.innermost[self.proc.insts[value].block];
        loop_of(value) == loop_of(self.root)
    }

    /// Orders the operands of a commutative two-address instruction: the left is overwritten, so it should end
    /// here, and only the right can be in memory.
    fn commuted(&self, a: Value, b: Value) -> (Value, Value) {
        let rank = |value: Value| match () {
            () if self.proc.op(value).is_floating() => 4,
            () if self.whole_load(value).is_some() => 3,
            () if self.regs[value].is_some() || !self.is_local(value) => 2,
            () => u8::from(self.proc.op(value) != Op::Phi),
        };
        if rank(b) < rank(a) { (b, a) } else { (a, b) }
    }
}
