//! Turns allocated instructions into bytes: hot blocks in the order of the schedule, then cold blocks, exits, jump
//! tables and constants. A block that holds nothing but a jump is skipped.

use iced_x86::{Code, IcedError, Instruction, MemoryOperand, OpKind, Register};
use regalloc2::{Allocation, Block, Edit, Inst, InstOrEdit, Output, RegClass};

use super::assembler::{Assembler, Mark, Target};
use super::exits::Exits;
use super::frame::{Frame, on_stack};
use super::inst::{Address, Arg, Base, Cc, Function, Kind, Size, register};
use crate::{Error, ExitHandler, ProcId, runtime};

const LOOP_ALIGNMENT: usize = 32;
const CALL_REL32: u8 = 0xe8;
const JMP_REL32: u8 = 0xe9;

struct Emitter<'a> {
    function: &'a Function,
    allocation: &'a Output,
    frame: Frame,
    asm: Assembler,
    exits: Option<Exits<'a>>,
    /// Where a jump to each block really goes. A block's mark is its index.
    destinations: Vec<usize>,
    tables: Vec<(Mark, Vec<Mark>)>,
}

pub fn emit_code(
    function: &Function,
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
    let (frame, asm) = (Frame::new(function, allocation), Assembler::new(function.blocks.len()));
    let mut emitter = Emitter { function, allocation, frame, asm, exits, destinations, tables: Vec::new() };

    emitter.frame.enter(&mut emitter.asm);
    for (position, &block) in order.iter().enumerate() {
        emitter.block(block, order.get(position + 1).map(|&next| Mark(next)))?;
    }
    let Emitter { mut asm, frame, exits, tables, .. } = emitter;
    let exits = exits.map(|exits| exits.finish(&mut asm, &frame));
    for (table, cases) in tables {
        asm.align(4);
        asm.bind(table);
        for case in cases {
            asm.bytes(&[0; 4]);
            asm.refer_to(Target::Mark(case));
        }
    }
    Ok(runtime::Code { exits, ..asm.finish()? })
}

fn skip_empty_blocks(function: &Function, allocation: &Output) -> Vec<usize> {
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

fn set_memory(instruction: &mut Instruction, index: u32, memory: MemoryOperand) {
    instruction.set_op_kind(index, OpKind::Memory);
    instruction.set_memory_base(memory.base);
    instruction.set_memory_index(memory.index);
    instruction.set_memory_index_scale(memory.scale);
    instruction.set_memory_displacement64(memory.displacement as u64);
    instruction.set_memory_displ_size(memory.displ_size);
}

/// An `add` in place of a `lea` that adds to its own destination, since more units can run it.
fn simplify_lea(lea: Instruction) -> Result<Instruction, IcedError> {
    let (to, disp) = (lea.op0_register(), lea.memory_displacement64() as i32);
    match (lea.memory_base(), lea.memory_index()) {
        (base, Register::None) if base == to => Instruction::with2(
            if i8::try_from(disp).is_ok() { Code::Add_rm64_imm8 } else { Code::Add_rm64_imm32 },
            to,
            disp,
        ),
        (same, other) | (other, same)
            if same == to && other != Register::None && disp == 0 && lea.memory_index_scale() == 1 =>
        {
            Instruction::with2(Code::Add_r64_rm64, to, other)
        }
        _ => Ok(lea),
    }
}

fn in_register(place: Allocation, size: Size) -> Register {
    register(place.as_reg().expect("the operand is constrained to a register"), size)
}

impl Emitter<'_> {
    fn block(&mut self, block: usize, next: Option<Mark>) -> Result<(), Error> {
        if self.function.blocks[block].heads_inner_loop {
            self.asm.align(LOOP_ALIGNMENT);
        }
        self.asm.bind(Mark(block));
        for item in self.allocation.block_insts_and_edits(self.function, Block::new(block)) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(from, to),
                InstOrEdit::Inst(inst) => self.inst(inst, block, next)?,
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let is_float = to.as_reg().is_some_and(|reg| reg.class() == RegClass::Float);
        match (from.as_stack(), to.as_stack()) {
            (_, Some(slot)) => {
                let from = from.as_reg().expect("the allocator makes no move between slots");
                self.frame.store_register(&mut self.asm, self.frame.slot(slot), from);
            }
            (Some(slot), None) => {
                let to = to.as_reg().expect("what is not in a slot is in a register");
                self.frame.load_register(&mut self.asm, to, self.frame.slot(slot));
            }
            (None, None) => {
                let code = if is_float { Code::Movaps_xmm_xmmm128 } else { Code::Mov_r64_rm64 };
                self.asm.put(Instruction::with2(code, in_register(to, Size::Qword), in_register(from, Size::Qword)));
            }
        }
    }

    fn inst(&mut self, inst: Inst, block: usize, next: Option<Mark>) -> Result<(), Error> {
        let machine = &self.function.insts[inst.index()];
        let (args, places) = (self.function.args_of(machine), self.allocation.inst_allocs(inst));
        let successor = |index: usize| Mark(self.destinations[self.function.blocks[block].succs[index].index()]);
        match machine.kind {
            Kind::Params | Kind::LoopEntry | Kind::LoopExit => {}
            Kind::Plain(code) => self.plain(code, args, places),
            Kind::Locked(code) => {
                self.asm.bytes(&[0xf0]);
                self.plain(code, args, places);
            }
            Kind::Zero => {
                let reg = in_register(places[0], Size::Dword);
                let code = if reg >= Register::XMM0 { Code::Xorps_xmm_xmmm128 } else { Code::Xor_r32_rm32 };
                self.asm.put(Instruction::with2(code, reg, reg));
            }
            Kind::InPlace(code) => {
                let reg = in_register(places[0], Size::Qword);
                self.asm.put(match args.get(1) {
                    Some(&Arg::Imm(_, mode)) => Instruction::with3(code, reg, reg, mode as i32),
                    _ => Instruction::with2(code, reg, reg),
                });
            }
            Kind::MoveIf(cc) => {
                let skip = self.asm.mark();
                self.asm.jump_if(cc.negated(), skip);
                self.copy(places[2], places[1]);
                self.asm.bind(skip);
            }
            Kind::Call(near) => self.transfer(near, (CALL_REL32, Code::Call_rm64), args, places),
            Kind::TailCall(near) => {
                self.frame.leave(&mut self.asm, 0);
                self.transfer(near, (JMP_REL32, Code::Jmp_rm64), args, places);
            }
            Kind::Return => {
                self.frame.leave(&mut self.asm, 0);
                self.asm.put(Ok(Instruction::with(Code::Retnq)));
            }
            Kind::ExitIf(cc, site) => {
                let stub = self.stub(site, inst)?;
                self.asm.jump_if(cc, stub);
            }
            Kind::Exit(site) => {
                let stub = self.stub(site, inst)?;
                self.asm.jump(stub);
            }
            Kind::Jump => self.go_to(successor(0), next),
            Kind::Branch(cc) => {
                let (yes, no) = (successor(0), successor(1));
                // Where neither follows, the likelier one gets the first jump: a back edge, or else a hot block.
                let rank = |to: Mark| (Some(to) == next, self.function.blocks[to.0].cold, to.0 > block);
                let (cc, first, second) = if rank(yes) <= rank(no) { (cc, yes, no) } else { (cc.negated(), no, yes) };
                self.asm.jump_if(cc, first);
                self.go_to(second, next);
            }
            Kind::Switch => {
                let cases = (0..self.function.blocks[block].succs.len()).map(successor).collect();
                self.switch(cases, [0, 1, 2].map(|index| in_register(places[index], Size::Qword)));
            }
        }
        Ok(())
    }

    fn go_to(&mut self, to: Mark, next: Option<Mark>) {
        if Some(to) != next {
            self.asm.jump(to);
        }
    }

    fn stub(&mut self, site: u32, inst: Inst) -> Result<Mark, Error> {
        let exits = self.exits.as_mut().ok_or(Error::NoExitHandler)?;
        exits.stub(&mut self.asm, &self.frame, &self.function.sites[site as usize], inst)
    }

    fn transfer(&mut self, near: Option<ProcId>, (direct, indirect): (u8, Code), args: &[Arg], places: &[Allocation]) {
        let Some(id) = near else { return self.plain(indirect, args, places) };
        self.asm.bytes(&[direct, 0, 0, 0, 0]);
        self.asm.refer_to(Target::Proc(id));
    }

    /// Each entry of the table is the distance from its own end to its case.
    fn switch(&mut self, mut cases: Vec<Mark>, [index, entry, distance]: [Register; 3]) {
        let default = cases.pop().expect("a switch has a default");
        let (asm, table) = (&mut self.asm, self.tables.len());
        self.tables.push((asm.mark(), cases));
        let (table, cases) = &self.tables[table];
        asm.put(Instruction::with2(Code::Cmp_rm64_imm32, index, cases.len() as i32));
        asm.jump_if(Cc::AE, default);
        asm.put(Instruction::with2(Code::Lea_r64_m, entry, MemoryOperand::with_base_displ(Register::RIP, 0)));
        asm.refer_to(Target::Mark(*table));
        asm.put(Instruction::with2(
            Code::Lea_r64_m,
            entry,
            MemoryOperand::with_base_index_scale_displ_size(entry, index, 4, 4, 1),
        ));
        asm.put(Instruction::with2(Code::Movsxd_r64_rm32, distance, MemoryOperand::with_base_displ(entry, -4)));
        asm.put(Instruction::with2(Code::Add_r64_rm64, entry, distance));
        asm.put(Instruction::with1(Code::Jmp_rm64, entry));
    }

    fn plain(&mut self, code: Code, args: &[Arg], places: &[Allocation]) {
        let mut places = places.iter().copied();
        let mut next_place = || places.next().expect("every operand has an allocation");
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let relative = MemoryOperand::with_base_displ(Register::RIP, 0);
        let mut target = None;
        // Implied registers come last.
        for (&arg, index) in args.iter().zip(0..) {
            match arg {
                Arg::Implied(_) => break,
                Arg::Reg(_, size) => match next_place() {
                    place if place.is_reg() => instruction.set_op_register(index, in_register(place, size)),
                    place => {
                        let slot = place.as_stack().expect("what is not in a register is in a slot");
                        set_memory(&mut instruction, index, on_stack(self.frame.slot(slot)));
                    }
                },
                Arg::Update { size, .. } => {
                    next_place();
                    instruction.set_op_register(index, in_register(next_place(), size));
                }
                Arg::Imm(kind, value) => {
                    instruction.set_op_kind(index, kind);
                    instruction.set_immediate_i64(index, value);
                }
                Arg::Mem(address) => set_memory(&mut instruction, index, self.memory(address, &mut next_place)),
                Arg::Pool(bits) => {
                    target = Some(Target::Mark(self.asm.constant(&bits.to_le_bytes())));
                    set_memory(&mut instruction, index, relative);
                }
                Arg::Lanes(lanes) => {
                    target = Some(Target::Mark(self.asm.constant(lanes.map(u32::to_le_bytes).as_flattened())));
                    set_memory(&mut instruction, index, relative);
                }
                Arg::Proc(id) => {
                    target = Some(Target::Proc(id));
                    set_memory(&mut instruction, index, relative);
                }
            }
        }
        self.asm.put(if code == Code::Lea_r64_m { simplify_lea(instruction) } else { Ok(instruction) });
        // Selection never puts an immediate after a relative operand, so the displacement ends the instruction.
        if let Some(target) = target {
            self.asm.refer_to(target);
        }
    }

    fn memory(&self, address: Address, mut next_place: impl FnMut() -> Allocation) -> MemoryOperand {
        let (base, offset) = match address.base {
            Base::None => (Register::None, 0),
            Base::Reg(_) => (in_register(next_place(), Size::Qword), 0),
            Base::Area => (Register::RSP, self.frame.area),
            Base::Outgoing => (Register::RSP, 0),
            Base::Incoming => (Register::RSP, self.frame.incoming()),
        };
        let (index, scale) = match address.index {
            Some((_, shift)) => (in_register(next_place(), Size::Qword), 1 << shift),
            None => (Register::None, 1),
        };
        let disp = i64::from(address.disp) + i64::from(offset);
        // The encoder reads a size of 1 as "the shortest that fits".
        let disp_size = if base == Register::None { 8 } else { u32::from(disp != 0) };
        MemoryOperand::with_base_index_scale_displ_size(base, index, scale, disp, disp_size)
    }
}
