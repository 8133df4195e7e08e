//! Tracks what memory holds, to merge loads, forward stores and drop stores that change nothing.
//!
//! Each block has a short list of cells whose contents are known. A write forgets the cells of the classes that it
//! writes, except those at a disjoint offset from its own base. Where predecessors disagree, or a loop writes a cell's
//! class, the contents are "whatever reaches that block", and [`merges`](super::merges) looks into it after the walk.
//!
//! The base of every listed cell dominates the point at which it is listed.

use std::rc::Rc;

use crate::ir::cfg::Flow;
use crate::ir::{Access, Alias, Label, Mem, Op, Proc, Table, Type, UnOp, Value};

/// Keeps the walk linear. The oldest cell makes room.
const MAX_CELLS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cell {
    pub base: Value,
    offset: i32,
    bytes: u32,
    classes: u64,
}

impl Cell {
    pub fn new(base: Value, mem: Mem) -> Cell {
        Cell { base, offset: mem.offset, bytes: mem.access.bytes(), classes: mem.alias.0 }
    }

    /// Where `other` begins, counted from the start of this cell, if that is known.
    pub fn distance_to(self, proc: &Proc, other: Cell) -> Option<i64> {
        let bases =
            if self.base == other.base { 0 } else { proc.as_int(other.base)?.checked_sub(proc.as_int(self.base)?)? };
        bases.checked_add(i64::from(other.offset) - i64::from(self.offset))
    }

    pub fn may_overlap(self, proc: &Proc, other: Cell) -> bool {
        match self.distance_to(proc, other) {
            Some(distance) => -i64::from(other.bytes) < distance && distance < i64::from(self.bytes),
            None => self.is_in(Alias(other.classes)),
        }
    }

    pub fn covers(self, proc: &Proc, other: Cell) -> bool {
        self.distance_to(proc, other)
            .is_some_and(|distance| (0..=i64::from(self.bytes) - i64::from(other.bytes)).contains(&distance))
    }

    pub fn is_in(self, alias: Alias) -> bool {
        alias.overlaps(Alias(self.classes))
    }

    /// Whether it can be read at any time without a fault.
    pub fn is_on_stack(self, proc: &Proc) -> bool {
        matches!(proc.op(self.base), Op::Stack(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    /// The low bytes of this value.
    Value(Value),
    /// What the cell held on entry to this block.
    Merge(Label),
}

impl Contents {
    fn resolved(self, proc: &Proc) -> Self {
        match self {
            Contents::Value(value) => Contents::Value(proc.resolve(value)),
            merge => merge,
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    cell: Cell,
    contents: Contents,
    recorded: u32,
}

/// A load or store that may be redundant, depending on what reaches `merge`.
pub(super) struct Pending {
    pub access: Value,
    pub cell: Cell,
    pub merge: Label,
    /// It is a load that is certain to run once `merge` is entered.
    pub is_anticipated: bool,
}

pub(super) struct Memory<'a> {
    flow: &'a Flow,
    /// Sorted by cell, and shared between blocks until it changes.
    known: Rc<Vec<Entry>>,
    at_end: Table<Label, Rc<Vec<Entry>>>,
    /// For a loop header, the classes that its loop writes.
    loop_writes: Table<Label, Alias>,
    /// The classes for which a load here cannot be done on entry to the block instead.
    blocked: Alias,
    past_check: bool,
    clock: u32,
    pub pending: Vec<Pending>,
}

fn find(entries: &[Entry], cell: Cell) -> Result<usize, usize> {
    entries.binary_search_by_key(&cell, |entry| entry.cell)
}

/// Makes `load` give what it would read from a cell that holds `value`, if one instruction can do that.
pub(super) fn forward(proc: &mut Proc, load: Value, access: Access, value: Value) -> bool {
    let conversion = match (proc.ty(value), access) {
        _ if matches!(proc.op(value), Op::Load(mem) if mem.access == access) => None,
        (Type::I64, Access::F32) => Some(UnOp::BitsToF32),
        (Type::I64, Access::F64) => Some(UnOp::BitsToF64),
        (Type::F32, Access::U32) | (Type::F64, Access::I64) => Some(UnOp::FloatToBits),
        (Type::F32, Access::I32) => return false,
        _ => UnOp::extension_of(access),
    };
    match conversion {
        Some(op) => proc.rewrite(load, Op::Unary(op), &[value]),
        None => proc.replace(load, value),
    }
    true
}

impl<'a> Memory<'a> {
    pub fn new(proc: &Proc, flow: &'a Flow) -> Self {
        let mut loop_writes = proc.block_table(Alias::NONE);
        for &block in flow.cfg.order.iter().filter(|&&block| flow.loops.depth[block] > 0) {
            let writes = proc.blocks[block].insts.iter().fold(Alias::NONE, |all, &value| all | proc.op(value).writes());
            flow.loops.around(block).for_each(|header| loop_writes[header] |= writes);
        }
        let known = Rc::new(Vec::new());
        let at_end = proc.block_table(Rc::clone(&known));
        Memory {
            flow,
            known,
            at_end,
            loop_writes,
            blocked: Alias::NONE,
            past_check: false,
            clock: 0,
            pending: Vec::new(),
        }
    }

    pub fn contents_at_end(&self, proc: &Proc, block: Label, cell: Cell) -> Option<Contents> {
        let entries = &self.at_end[block];
        Some(entries[find(entries, cell).ok()?].contents.resolved(proc))
    }

    /// All the predecessors but those on retreating edges have been visited.
    pub fn enter(&mut self, proc: &Proc, block: Label) {
        let Flow { cfg, dominators, cold, .. } = self.flow;
        let preds = || cfg.preds[block].iter().map(|pred| pred.block);
        let forward = || preds().filter(|&pred| !cfg.retreats(pred, block));
        (self.blocked, self.past_check) = (Alias::NONE, cfg.preds[block].len() < 2);
        let Some(first) = forward().min_by_key(|&pred| cold[pred]) else { return };
        self.known = Rc::clone(&self.at_end[first]);
        if preds().all(|pred| Rc::ptr_eq(&self.at_end[pred], &self.known)) && !cfg.heads_cycle(block) {
            return;
        }
        let is_irreducible = preds().any(|pred| cfg.retreats(pred, block) && !dominators.dominates(block, pred));
        let differing: Vec<Label> = forward().filter(|&pred| !Rc::ptr_eq(&self.at_end[pred], &self.known)).collect();
        let merged = self.known.iter().filter_map(|&entry| {
            let home = proc.insts[entry.cell.base].block;
            let mut agree = !is_irreducible && !entry.cell.is_in(self.loop_writes[block]);
            let contents = entry.contents.resolved(proc);
            for &pred in &differing {
                let other = self.contents_at_end(proc, pred, entry.cell);
                if other.is_none() && !(cold[pred] && entry.cell.is_on_stack(proc)) {
                    return None;
                }
                agree &= other == Some(contents);
            }
            let contents = if agree { contents } else { Contents::Merge(block) };
            dominators.dominates(home, block).then_some(Entry { contents, ..entry })
        });
        self.known = Rc::new(merged.collect());
    }

    pub fn leave(&mut self, block: Label) {
        self.at_end[block] = Rc::clone(&self.known);
    }

    /// Notes that `value` is `constant` from here on.
    pub fn substitute(&mut self, value: Value, constant: Value) {
        while let Some(index) = self.known.iter().position(|entry| entry.contents == Contents::Value(value)) {
            Rc::make_mut(&mut self.known)[index].contents = Contents::Value(constant);
        }
    }

    /// Returns whether the instruction was replaced or removed.
    pub fn visit(&mut self, proc: &mut Proc, value: Value) -> bool {
        let op = proc.op(value);
        match op {
            Op::Load(mem) => return self.load(proc, value, mem),
            Op::Store(mem) => return self.store(proc, value, mem),
            Op::Guard(_) | Op::Call(..) => self.past_check = true,
            _ => {}
        }
        if op.writes() != Alias::NONE {
            self.blocked |= op.writes();
            self.forget(|cell| cell.is_in(op.writes()));
        }
        false
    }

    fn contents(&self, cell: Cell) -> Option<Contents> {
        find(&self.known, cell).ok().map(|index| self.known[index].contents)
    }

    fn load(&mut self, proc: &mut Proc, load: Value, mem: Mem) -> bool {
        let (cell, block) = (Cell::new(proc.arg(load, 0), mem), proc.insts[load].block);
        let base_is_older = proc.insts[cell.base].block != block;
        let is_first = !self.past_check && !cell.is_in(self.blocked) && base_is_older;
        match self.contents(cell).or(is_first.then_some(Contents::Merge(block))) {
            Some(Contents::Value(value)) if forward(proc, load, mem.access, proc.resolve(value)) => return true,
            Some(Contents::Merge(merge)) => {
                self.pending.push(Pending { access: load, cell, merge, is_anticipated: is_first && merge == block });
            }
            _ => {}
        }
        self.record(cell, load);
        false
    }

    fn store(&mut self, proc: &mut Proc, store: Value, mem: Mem) -> bool {
        let (cell, value) = (Cell::new(proc.arg(store, 0), mem), proc.arg(store, 1));
        match self.contents(cell) {
            Some(Contents::Value(held)) if proc.resolve(held) == value => {
                proc.remove(store);
                return true;
            }
            Some(Contents::Merge(merge)) => {
                self.pending.push(Pending { access: store, cell, merge, is_anticipated: false })
            }
            _ => {}
        }
        self.blocked |= mem.alias;
        self.forget(|other| cell.may_overlap(proc, other));
        self.record(cell, value);
        false
    }

    fn forget(&mut self, is_lost: impl Fn(Cell) -> bool) {
        if self.known.iter().any(|entry| is_lost(entry.cell)) {
            Rc::make_mut(&mut self.known).retain(|entry| !is_lost(entry.cell));
        }
    }

    fn record(&mut self, cell: Cell, value: Value) {
        self.clock += 1;
        let entry = Entry { cell, contents: Contents::Value(value), recorded: self.clock };
        let entries = Rc::make_mut(&mut self.known);
        match find(entries, cell) {
            Ok(index) => entries[index] = entry,
            Err(index) => entries.insert(index, entry),
        }
        if entries.len() > MAX_CELLS {
            let oldest = entries.iter().map(|entry| entry.recorded).min();
            entries.retain(|entry| Some(entry.recorded) != oldest);
        }
    }
}
