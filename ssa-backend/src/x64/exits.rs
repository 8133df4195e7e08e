//! The code and the table behind side exits. A stub pushes the number of its site and jumps to one routine, which
//! saves the registers that any site reads and calls the runtime.

use iced_x86::{Code, Instruction, Register};
use regalloc2::{Inst, Output, PReg, PRegSet, ProgPoint, RegClass};

use super::abi::CONVENTION;
use super::assembler::{Assembler, Mark};
use super::frame::{Frame, adjust_stack, on_stack};
use super::inst::{ExitSite, Piece, Size, register};
use crate::runtime::exits::{ExitTable, Site, Step, leave};
use crate::{Error, ExitHandler};

/// Room for 16 integer and 16 float registers.
const SAVE_BYTES: i32 = 16 * 8 + 16 * 16;

fn save_offset(reg: PReg) -> u32 {
    let number = reg.hw_enc() as u32;
    if reg.class() == RegClass::Float { 16 * 8 + 16 * number } else { 8 * number }
}

pub struct Exits<'a> {
    table: Box<ExitTable>,
    stubs: Vec<Mark>,
    saved: PRegSet,
    allocation: &'a Output,
    /// For each virtual register, where its locations begin in the allocator's sorted list.
    first_location: Vec<usize>,
}

/// The index of `item` in `list`, which grows if the item is not among the latest.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let recent = list.iter().rev().take(32).position(|known| *known == item);
    if recent.is_none() {
        list.push(item);
    }
    (list.len() - 1 - recent.unwrap_or(0)) as u32
}

impl<'a> Exits<'a> {
    pub fn new(handler: ExitHandler, allocation: &'a Output, vreg_count: usize) -> Self {
        let mut first_location = vec![0; vreg_count + 1];
        allocation.debug_locations.iter().for_each(|location| first_location[location.0 as usize + 1] += 1);
        (0..vreg_count).for_each(|reg| first_location[reg + 1] += first_location[reg]);
        let (sites, steps, constants, operations) = Default::default();
        let table = Box::new(ExitTable { handler, sites, steps, constants, operations });
        Exits { table, stubs: Vec::new(), saved: PRegSet::empty(), allocation, first_location }
    }

    /// Records where the state is at `inst`, and returns the stub to jump to.
    pub fn stub(&mut self, asm: &mut Assembler, frame: &Frame, site: &ExitSite, inst: Inst) -> Result<Mark, Error> {
        let start = self.table.steps.len();
        for &piece in &site.pieces {
            let step = self.step(frame, piece, ProgPoint::before(inst));
            self.table.steps.push(step.ok_or_else(|| Error::Internal("exit state has no location".to_owned()))?);
        }
        let ExitTable { sites, steps, .. } = &mut *self.table;
        // A run of guards often has one state, and can then share a stub.
        if sites
            .last()
            .is_some_and(|last| last.exit == site.exit && steps[last.steps.start as usize..start] == steps[start..])
        {
            steps.truncate(start);
        } else {
            sites.push(Site { exit: site.exit, steps: start as u32..steps.len() as u32 });
            self.stubs.push(asm.mark());
        }
        Ok(self.stubs[self.stubs.len() - 1])
    }

    fn step(&mut self, frame: &Frame, piece: Piece, point: ProgPoint) -> Option<Step> {
        Some(match piece {
            Piece::Area(offset) => Step::Address(frame.area + offset),
            Piece::Const(bits) => match i32::try_from(bits as i64) {
                Ok(small) => Step::Small(small),
                Err(_) => Step::Constant(index_in(&mut self.table.constants, bits)),
            },
            Piece::Apply(operation) => Step::Apply(index_in(&mut self.table.operations, operation)),
            Piece::Reg(reg, within, ty) => {
                let range = self.first_location[reg.vreg()]..self.first_location[reg.vreg() + 1];
                let locations = &self.allocation.debug_locations[range];
                // A short stay in a register can lie within a longer one in a spill slot.
                let started = &locations[..locations.partition_point(|location| location.1 <= point)];
                let &(_, _, _, place) = started.iter().rev().find(|location| point < location.2)?;
                match place.as_reg() {
                    Some(reg) => {
                        self.saved.add(reg);
                        Step::Saved(save_offset(reg) + within, ty)
                    }
                    None => Step::Spilled(frame.slot(place.as_stack()?) as u32 + within, ty),
                }
            }
        })
    }

    /// Emits the stubs and the routine, and returns the table that they point to.
    pub fn finish(mut self, asm: &mut Assembler, frame: &Frame) -> Box<ExitTable> {
        let routine = asm.mark();
        // Last first: the routine is then within a short jump of the sites with short numbers.
        for (site, &stub) in self.stubs.iter().enumerate().rev() {
            asm.bind(stub);
            asm.put(Instruction::with1(if site < 128 { Code::Pushq_imm8 } else { Code::Pushq_imm32 }, site as i32));
            if site > 0 {
                asm.jump(routine);
            }
        }
        asm.bind(routine);
        let site = SAVE_BYTES + (frame.incoming() + 8) % 16;
        adjust_stack(asm, -site);
        for reg in self.saved {
            frame.store_register(asm, save_offset(reg) as i32, reg);
        }
        let arg = |index: usize| register(CONVENTION.int_args[index], Size::Qword);
        asm.put(Instruction::with2(Code::Mov_r64_imm64, arg(0), &raw const *self.table as u64));
        asm.put(Instruction::with2(Code::Mov_r64_rm64, arg(1), on_stack(site)));
        asm.put(Instruction::with2(Code::Mov_r64_rm64, arg(2), Register::RSP));
        asm.put(Instruction::with2(Code::Lea_r64_m, arg(3), on_stack(site + 8)));
        asm.put(Instruction::with2(Code::Mov_r64_imm64, Register::RAX, leave as *const () as u64));
        asm.put(Instruction::with1(Code::Call_rm64, Register::RAX));
        frame.leave(asm, site + 8);
        asm.put(Ok(Instruction::with(Code::Retnq)));
        self.table.steps.shrink_to_fit();
        self.table
    }
}
