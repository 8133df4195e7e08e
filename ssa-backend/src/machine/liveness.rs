//! Tells the allocator which registers each instruction needs, and steers it with uses that accept any location.
//!
//! The allocator weighs a value by its uses. If every exit listed its state, values that only exits read would
//! crowd the working ones out of registers. So an exit lists a value only if nothing else is seen to keep it alive,
//! and locations come from the allocator's value tracing.
//!
//! When the allocator splits a value, it keeps a register only from the first use to the last, even if those lie
//! inside a loop, which then reloads on every iteration. Uses just outside each inner loop move those ends out.

use std::ops::Range;

use regalloc2::{Inst, Operand, OperandKind, VReg};

use super::Target;
use super::function::{Argument, Function, Kind};
use crate::schedule::Schedule;

const NOWHERE: usize = usize::MAX;

/// The blocks in which a register is defined and last used.
#[derive(Clone, Copy, Default)]
struct Extent {
    def: usize,
    last_use: usize,
}

pub fn list_operands<T: Target>(function: &mut Function<T>, schedule: &Schedule) {
    let mut extents = vec![Extent::default(); function.vreg_count];
    let mut in_states = vec![None; function.vreg_count];
    let mut operands = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        block.params.iter().for_each(|param| extents[param.vreg()].def = index);
        block.jump_args.iter().for_each(|arg| extents[arg.vreg()].last_use = index);
        for position in block.insts.clone() {
            let first = operands.len();
            let inst = &function.insts[position];
            function.args_of(inst).iter().for_each(|arg| arg.list_operands(&mut operands, first));
            for operand in &operands[first..] {
                let extent = &mut extents[operand.vreg().vreg()];
                *if operand.kind() == OperandKind::Def { &mut extent.def } else { &mut extent.last_use } = index;
            }
            for reg in function.state_of(inst) {
                extents[reg.vreg()].last_use = index;
                in_states[reg.vreg()] = Some(reg);
            }
            function.insts[position].operands = first as u32..operands.len() as u32;
        }
    }
    function.operands = operands;
    let end = Inst::new(function.insts.len());
    function.traced = in_states.into_iter().flatten().map(|reg| (reg, Inst::new(0), end, reg.vreg() as u32)).collect();
    for header in 0..function.blocks.len() {
        if function.blocks[header].heads_inner_loop {
            anchor_loop(function, schedule, &extents, header);
        }
    }
    keep_states_alive(function, schedule, &extents);
}

fn operands_in<T: Target>(function: &Function<T>, insts: Range<usize>) -> impl Iterator<Item = Operand> + '_ {
    let ranges = function.insts[insts].iter().map(|inst| inst.operands.start as usize..inst.operands.end as usize);
    ranges.flat_map(|range| &function.operands[range]).copied()
}

/// Gives an instruction that has no other operands these uses.
fn set_uses<T: Target>(function: &mut Function<T>, position: usize, regs: impl Iterator<Item = VReg>) {
    let first = function.operands.len() as u32;
    function.operands.extend(regs.map(Operand::any_use));
    function.insts[position].operands = first..function.operands.len() as u32;
}

fn anchor_loop<T: Target>(function: &mut Function<T>, schedule: &Schedule, extents: &[Extent], header: usize) {
    let in_loop = |&block: &usize| schedule.flow.loops.innermost[schedule.order[block]] == Some(schedule.order[header]);
    let body = header..header + (header..function.blocks.len()).take_while(in_loop).count();
    let hot = || function.blocks[body.clone()].iter().filter(|block| !block.cold);
    let mut regs: Vec<_> =
        hot().flat_map(|block| operands_in(function, block.insts.clone())).map(Operand::vreg).collect();
    regs.extend(hot().flat_map(|block| &block.params));
    regs.retain(|reg| extents[reg.vreg()].def < header || extents[reg.vreg()].last_use >= body.end);
    regs.sort_unstable();
    regs.dedup();

    let successors = hot().flat_map(|block| &block.succs);
    let outside = function.blocks[header].preds.iter().chain(successors).map(|block| block.index());
    for block in outside.filter(|block| !body.contains(block)).collect::<Vec<_>>() {
        let insts = function.blocks[block].insts.clone();
        let (position, kind, mut extra) = match block < header {
            true => (insts.end.saturating_sub(2), Kind::LoopEntry, function.blocks[block].jump_args.clone()),
            false => (insts.start, Kind::LoopExit, Vec::new()),
        };
        if function.insts[position].kind == kind {
            let is_defined = |reg: &&VReg| {
                schedule.flow.dominators.dominates(schedule.order[extents[reg.vreg()].def], schedule.order[block])
            };
            extra.extend(regs.iter().filter(is_defined));
            set_uses(function, position, extra.into_iter());
        }
    }
}

/// Walks backwards. A use keeps a value alive in the earlier part of its block, and all round any loop that the
/// value is defined outside of.
fn keep_states_alive<T: Target>(function: &mut Function<T>, schedule: &Schedule, extents: &[Extent]) {
    let mut alive_in = vec![NOWHERE; function.vreg_count];
    let mut missing = Vec::new();
    for block in (0..function.blocks.len()).rev() {
        let headers = schedule.flow.loops.around(schedule.order[block]);
        let headers: Vec<_> = headers.map(|header| schedule.position[header] as usize).collect();
        let mut is_first_use = |reg: VReg| {
            let outside = headers.iter().take_while(|&&header| header > extents[reg.vreg()].def);
            let scope = *outside.last().unwrap_or(&block);
            std::mem::replace(&mut alive_in[reg.vreg()], scope) != scope
        };
        function.blocks[block].jump_args.iter().for_each(|&reg| _ = is_first_use(reg));
        for position in function.blocks[block].insts.clone().rev() {
            let uses =
                operands_in(function, position..position + 1).filter(|operand| operand.kind() == OperandKind::Use);
            uses.for_each(|operand| _ = is_first_use(operand.vreg()));
            missing.extend(function.state_of(&function.insts[position]).filter(|&reg| is_first_use(reg)));
            if !missing.is_empty() {
                set_uses(function, position, missing.drain(..));
            }
        }
    }
}
