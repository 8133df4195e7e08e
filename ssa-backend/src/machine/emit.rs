//! Turns allocated instructions into bytes: hot blocks in the order of the schedule, then cold blocks, exits, jump
//! tables and constants. A block that holds nothing but a jump is skipped.

use regalloc2::{Allocation, Block, Edit, Inst, InstOrEdit, Output, PReg};

use super::Target;
use super::assembler::{Assembler, Mark};
use super::exits::{Exits, Routine};
use super::frame::Frame;
use super::function::{Cc, Function, Kind};
use crate::{Error, ExitHandler, ProcId, runtime};

const LOOP_ALIGNMENT: usize = 32;

/// Where a target writes its code.
pub struct Writer<T: Target> {
    pub asm: Assembler<T>,
    pub frame: Frame,
}

/// A target's part in emission. Offsets count from the stack pointer, and `places` has one entry for each operand of
/// `args`. Nothing here but `op` and `switch` may change the flags within the procedure's body.
pub trait Emit: Target {
    /// Finds room for the saved registers, and aligns the frame.
    fn lay_out(frame: &mut Frame);
    fn prologue(out: &mut Writer<Self>);
    /// Releases the frame, and `extra` bytes below it.
    fn epilogue(out: &mut Writer<Self>, extra: i32);
    fn ret(out: &mut Writer<Self>);

    fn copy(out: &mut Writer<Self>, to: PReg, from: PReg);
    fn spill(out: &mut Writer<Self>, offset: i32, reg: PReg);
    fn reload(out: &mut Writer<Self>, reg: PReg, offset: i32);

    fn op(out: &mut Writer<Self>, op: Self::Op, args: &[Self::Arg], places: &[Allocation]);
    fn call(out: &mut Writer<Self>, near: Option<ProcId>, args: &[Self::Arg], places: &[Allocation]);
    /// Jumps to a procedure, whose address is in the convention's scratch register unless it is near.
    fn jump_out(out: &mut Writer<Self>, near: Option<ProcId>);
    fn jump(out: &mut Writer<Self>, cc: Option<Cc>, to: Mark);
    fn switch(out: &mut Writer<Self>, index: PReg, temporaries: [PReg; 2], cases: Vec<Mark>, default: Mark);

    /// Leaves the number of a site where `call_runtime` finds it.
    fn name_site(out: &mut Writer<Self>, site: u32);
    /// Saves registers and calls [`leave`](crate::runtime::exits::leave). Returns the bytes that are then on the
    /// stack below the frame.
    fn call_runtime(out: &mut Writer<Self>, routine: &Routine) -> i32;
}

struct Emitter<'a, T: Target> {
    function: &'a Function<T>,
    allocation: &'a Output,
    out: Writer<T>,
    exits: Option<Exits<'a>>,
    /// Where a jump to each block really goes. A block's mark is its index.
    destinations: Vec<usize>,
}

pub fn emit_code<T: Emit>(
    function: &Function<T>,
    allocation: &Output,
    handler: Option<ExitHandler>,
) -> Result<runtime::Code, Error> {
    let exits = match handler {
        _ if function.sites.is_empty() => None,
        Some(handler) => Some(Exits::new(handler, allocation, function.vreg_count)),
        None => return Err(Error::NoExitHandler),
    };
    let destinations = skip_empty_blocks(function, allocation);
    let mut order: Vec<_> = (0..function.blocks.len()).filter(|&block| destinations[block] == block).collect();
    order.sort_by_key(|&block| function.blocks[block].cold);
    let mut out = Writer { asm: Assembler::new(function.blocks.len()), frame: Frame::new(function, allocation) };
    T::lay_out(&mut out.frame);
    T::prologue(&mut out);

    let mut emitter = Emitter { function, allocation, out, exits, destinations };
    for (position, &block) in order.iter().enumerate() {
        emitter.block(block, order.get(position + 1).map(|&next| Mark(next)))?;
    }
    let exits = emitter.exits.map(|exits| exits.finish(&mut emitter.out));
    Ok(runtime::Code { exits, ..emitter.out.asm.finish()? })
}

fn skip_empty_blocks<T: Target>(function: &Function<T>, allocation: &Output) -> Vec<usize> {
    let mut destinations: Vec<_> = (0..function.blocks.len()).collect();
    // A loop header is never skipped, so a chain can turn back only once, and there it ends.
    let is_header = |block: usize| function.blocks[block].preds.iter().any(|pred| pred.index() >= block);
    for block in (1..function.blocks.len()).rev().filter(|&block| !is_header(block)) {
        let is_empty = allocation.block_insts_and_edits(function, Block::new(block)).all(|item| {
            matches!(item, InstOrEdit::Inst(inst)
                if matches!(function.insts[inst.index()].kind, Kind::Jump | Kind::LoopEntry | Kind::LoopExit))
        });
        if is_empty {
            destinations[block] = destinations[function.blocks[block].succs[0].index()];
        }
    }
    destinations
}

pub fn in_register(place: Allocation) -> PReg {
    place.as_reg().expect("the operand is constrained to a register")
}

impl<T: Emit> Emitter<'_, T> {
    fn block(&mut self, block: usize, next: Option<Mark>) -> Result<(), Error> {
        if self.function.blocks[block].heads_inner_loop {
            self.out.asm.align(LOOP_ALIGNMENT);
        }
        self.out.asm.bind(Mark(block));
        for item in self.allocation.block_insts_and_edits(self.function, Block::new(block)) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(from, to),
                InstOrEdit::Inst(inst) => self.inst(inst, block, next)?,
            }
        }
        Ok(())
    }

    /// The allocator makes no move between slots.
    fn copy(&mut self, from: Allocation, to: Allocation) {
        match [from, to].map(|place| place.as_stack().map(|slot| self.out.frame.slot(slot))) {
            [_, Some(offset)] => T::spill(&mut self.out, offset, in_register(from)),
            [Some(offset), None] => T::reload(&mut self.out, in_register(to), offset),
            [None, None] => T::copy(&mut self.out, in_register(to), in_register(from)),
        }
    }

    fn inst(&mut self, inst: Inst, block: usize, next: Option<Mark>) -> Result<(), Error> {
        let Self { function, allocation, out, exits, destinations } = self;
        let machine = &function.insts[inst.index()];
        let (args, places) = (function.args_of(machine), allocation.inst_allocs(inst));
        let successor = |index: usize| Mark(destinations[function.blocks[block].succs[index].index()]);
        let go_to = |out: &mut Writer<T>, to: Mark| {
            if Some(to) != next {
                T::jump(out, None, to);
            }
        };
        match machine.kind {
            Kind::Params | Kind::LoopEntry | Kind::LoopExit => {}
            Kind::Op(op) => T::op(out, op, args, places),
            Kind::Call(near) => T::call(out, near, args, places),
            Kind::TailCall(near) => {
                T::epilogue(out, 0);
                T::jump_out(out, near);
            }
            Kind::Return => {
                T::epilogue(out, 0);
                T::ret(out);
            }
            Kind::ExitIf(_, site) | Kind::Exit(site) => {
                let exits = exits.as_mut().ok_or(Error::NoExitHandler)?;
                let stub = exits.stub(out, &function.sites[site as usize], inst)?;
                T::jump(out, if let Kind::ExitIf(cc, _) = machine.kind { Some(cc) } else { None }, stub);
            }
            Kind::Jump => go_to(out, successor(0)),
            Kind::Branch(cc) => {
                let (yes, no) = (successor(0), successor(1));
                // Where neither follows, the likelier one gets the first jump: a back edge, or else a hot block.
                let rank = |to: Mark| (Some(to) == next, function.blocks[to.0].cold, to.0 > block);
                let (cc, first, second) = if rank(yes) <= rank(no) { (cc, yes, no) } else { (cc.negated(), no, yes) };
                T::jump(out, Some(cc), first);
                go_to(out, second);
            }
            Kind::Switch => {
                let last = function.blocks[block].succs.len() - 1;
                let [index, temporaries @ ..] = [0, 1, 2].map(|index| in_register(places[index]));
                T::switch(out, index, temporaries, (0..last).map(successor).collect(), successor(last));
            }
        }
        Ok(())
    }
}
