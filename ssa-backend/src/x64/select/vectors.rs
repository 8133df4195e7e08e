//! Vectors of `f32`, with AVX. Lanes that no scalar stands for hold zeros or copies, so never a slow denormal.

use iced_x86::{Code, OpKind};
use regalloc2::VReg;

use super::Selector;
use super::floats::rounding_mode;
use crate::ir::{Access, BinOp, Op, Type, UnOp, Value};
use crate::machine::function::Address;
use crate::x64::inst::{Arg, Size};

const SIGN: u32 = 1 << 31;

fn byte(value: u8) -> Arg {
    Arg::Imm(OpKind::Immediate8, value.into())
}

fn read(reg: VReg) -> Arg {
    Arg::read(reg, Size::Qword)
}

fn write(reg: VReg) -> Arg {
    Arg::write(reg, Size::Qword)
}

fn third_lane(address: Address) -> Arg {
    Arg::Mem(Address { disp: address.disp + 8, ..address })
}

impl Selector<'_> {
    pub(super) fn vector_binary(&mut self, to: VReg, op: BinOp, a: Value, b: Value) {
        let code = match op {
            BinOp::Add => Code::VEX_Vaddps_xmm_xmm_xmmm128,
            BinOp::Sub => Code::VEX_Vsubps_xmm_xmm_xmmm128,
            BinOp::Mul => Code::VEX_Vmulps_xmm_xmm_xmmm128,
            _ => Code::VEX_Vdivps_xmm_xmm_xmmm128,
        };
        let (a, b) = if op.commutes() && self.constant_lanes(a).is_some() { (b, a) } else { (a, b) };
        let right = self.constant_lanes(b).unwrap_or_else(|| self.operand(b));
        let left = self.read(a);
        self.emit(code, &[write(to), left, right]);
    }

    pub(super) fn vector_unary(&mut self, to: VReg, op: UnOp, a: Value) {
        let from = self.read(a);
        match op {
            UnOp::Neg => self.emit(Code::VEX_Vxorps_xmm_xmm_xmmm128, &[write(to), from, Arg::Lanes([SIGN; 4])]),
            UnOp::Abs => self.emit(Code::VEX_Vandps_xmm_xmm_xmmm128, &[write(to), from, Arg::Lanes([!SIGN; 4])]),
            UnOp::Sqrt => self.emit(Code::VEX_Vsqrtps_xmm_xmmm128, &[write(to), from]),
            _ => self.emit(Code::VEX_Vroundps_xmm_xmmm128_imm8, &[write(to), from, rounding_mode(op)]),
        }
    }

    pub(super) fn vector_load(&mut self, to: VReg, access: Access, from: Address) {
        match access {
            Access::F32x2 => self.emit(Code::VEX_Vmovsd_xmm_m64, &[write(to), Arg::Mem(from)]),
            Access::F32x3 => {
                let pair = self.temp(Type::F32x4);
                self.vector_load(pair, Access::F32x2, from);
                let args = [write(to), read(pair), third_lane(from), byte(2 << 4)];
                self.emit(Code::VEX_Vinsertps_xmm_xmm_xmmm32_imm8, &args);
            }
            _ => self.emit(Code::VEX_Vmovups_xmm_xmmm128, &[write(to), Arg::Mem(from)]),
        }
    }

    pub(super) fn vector_store(&mut self, to: Address, access: Access, value: Value) {
        let from = self.read(value);
        let code = if access == Access::F32x4 { Code::VEX_Vmovups_xmmm128_xmm } else { Code::VEX_Vmovsd_m64_xmm };
        self.emit(code, &[Arg::Mem(to), from]);
        if access == Access::F32x3 {
            self.emit(Code::VEX_Vextractps_rm32_xmm_imm8, &[third_lane(to), from, byte(2)]);
        }
    }

    /// Lane `n` of `to` becomes the lane of `from` that bits `2n` and `2n + 1` of `order` name.
    pub(super) fn shuffle(&mut self, to: VReg, from: Value, order: u8) {
        let from = self.read(from);
        self.emit(Code::VEX_Vpermilps_xmm_xmmm128_imm8, &[write(to), from, byte(order)]);
    }

    pub(super) fn pack(&mut self, to: VReg, value: Value) {
        if let Some(lanes) = self.constant_lanes(value) {
            return self.emit(Code::VEX_Vmovups_xmm_xmmm128, &[write(to), lanes]);
        }
        let scalars = &self.proc.insts[value].args[..];
        let sources: Vec<_> = scalars.iter().map(|&scalar| self.lane_of(scalar)).collect();
        if let [only] = *scalars
            && let Some(mem) = self.whole_load(only)
        {
            let from = self.folded(only, mem);
            return self.emit(Code::VEX_Vbroadcastss_xmm_m32, &[write(to), from]);
        }
        if sources.iter().all(|source| source.0 == sources[0].0) {
            let order = (0..4).map(|lane| sources[lane.min(sources.len() - 1)].1 << (2 * lane)).sum();
            return self.shuffle(to, sources[0].0, order);
        }
        let mut partial = self.reg(scalars[0]);
        for (lane, &(source, from_lane)) in (0..).zip(&sources).skip(1) {
            let next = if usize::from(lane) + 1 == sources.len() { to } else { self.temp(Type::F32x4) };
            let from = match self.whole_load(source).filter(|mem| mem.access == Access::F32) {
                Some(mem) => self.folded(source, mem),
                None => self.read(source),
            };
            let cleared = (0b1110 << lane) & 0b1111;
            let args = [write(next), read(partial), from, byte(from_lane << 6 | lane << 4 | cleared)];
            self.emit(Code::VEX_Vinsertps_xmm_xmm_xmmm32_imm8, &args);
            partial = next;
        }
    }

    /// The value whose register holds `scalar`, and its lane there.
    fn lane_of(&self, scalar: Value) -> (Value, u8) {
        match self.proc.op(scalar) {
            Op::Lane(lane) => (self.proc.arg(scalar, 0), lane),
            _ => (scalar, 0),
        }
    }

    /// The pool's entry for a vector of constants.
    fn constant_lanes(&self, vector: Value) -> Option<Arg> {
        let scalars = (self.proc.op(vector) == Op::Pack).then(|| &self.proc.insts[vector].args)?;
        let lane = |index: usize| Some(self.proc.as_bits(scalars[index.min(scalars.len() - 1)])? as u32);
        Some(Arg::Lanes([lane(0)?, lane(1)?, lane(2)?, lane(3)?]))
    }
}
