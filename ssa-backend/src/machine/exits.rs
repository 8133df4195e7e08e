//! The code and the table behind side exits. A stub names its site and jumps to one routine, which saves the
//! registers that any site reads and calls the runtime.

use regalloc2::{Inst, Output, PReg, PRegSet, ProgPoint, RegClass};

use super::Target;
use super::abi::Abi;
use super::assembler::Mark;
use super::emit::{Emit, Writer};
use super::frame::Frame;
use super::function::{ExitSite, Piece};
use crate::runtime::exits::{ExitTable, Site, Step};
use crate::{Error, ExitHandler};

/// What a target needs to write the routine.
pub struct Routine {
    /// The address of the [`ExitTable`].
    pub table: u64,
    /// Each register, and its offset in a block of `bytes` bytes.
    pub saves: Vec<(PReg, i32)>,
    pub bytes: i32,
}

fn save_offset(abi: &Abi, reg: PReg) -> u32 {
    (if reg.class() == RegClass::Float { 8 * abi.registers + 16 * reg.hw_enc() } else { 8 * reg.hw_enc() }) as u32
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
    pub fn stub<T: Target>(&mut self, out: &mut Writer<T>, site: &ExitSite, inst: Inst) -> Result<Mark, Error> {
        let start = self.table.steps.len();
        for &piece in &site.pieces {
            let step = self.step(&out.frame, piece, ProgPoint::before(inst));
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
            self.stubs.push(out.asm.mark());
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
                        Step::Saved(save_offset(frame.abi, reg) + within, ty)
                    }
                    None => Step::Spilled(frame.slot(place.as_stack()?) as u32 + within, ty),
                }
            }
        })
    }

    /// Emits the stubs and the routine, and returns the table that they point to.
    pub fn finish<T: Emit>(mut self, out: &mut Writer<T>) -> Box<ExitTable> {
        let routine = out.asm.mark();
        // Last first: the routine is then within a short jump of the sites with short numbers.
        for (site, &stub) in self.stubs.iter().enumerate().rev() {
            out.asm.bind(stub);
            T::name_site(out, site as u32);
            if site > 0 {
                T::jump(out, None, routine);
            }
        }
        out.asm.bind(routine);
        let abi = out.frame.abi;
        let saves = self.saved.into_iter().map(|reg| (reg, save_offset(abi, reg) as i32)).collect();
        let routine = Routine { table: &raw const *self.table as u64, saves, bytes: (8 + 16) * abi.registers as i32 };
        let extra = T::call_runtime(out, &routine);
        T::epilogue(out, extra);
        T::ret(out);
        self.table.steps.shrink_to_fit();
        self.table
    }
}
