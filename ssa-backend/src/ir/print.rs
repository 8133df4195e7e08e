//! The text form of a procedure. Blocks and values are numbered as they are printed, so the text does not depend on
//! how the procedure came about. Unreachable blocks are left out.

use std::fmt::{self, Debug, Display, Formatter};

use super::cfg::Cfg;
use super::{Alias, Effects, Label, Mem, Op, Proc, ProcId, Table, Type, Value, eval};

struct Printer<'a> {
    proc: &'a Proc,
    cfg: Cfg,
    numbers: Table<Value, Option<u32>>,
}

fn lower(name: impl Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn classes(alias: Alias) -> String {
    let list = |set: u64| (0..64).filter(|n| set >> n & 1 != 0).map(|n| n.to_string()).collect::<Vec<_>>().join(",");
    match alias {
        Alias::ALL => "{all}".to_owned(),
        Alias(set) if set.count_ones() > 32 => format!("{{all but {}}}", list(!set)),
        Alias(set) => format!("{{{}}}", list(set)),
    }
}

impl Printer<'_> {
    fn value(&self, value: Value) -> String {
        let value = self.proc.resolve(value);
        match (self.proc.op(value), self.proc.insts[value].ty) {
            (Op::Const(bits), Some(Type::F32)) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Some(Type::F64)) => format!("{:?}", eval::to_f64(Type::F64, bits)),
            (Op::Const(bits), _) => (bits as i64).to_string(),
            (Op::Stack(0), _) => "stack".to_owned(),
            (Op::Stack(offset), _) => format!("stack{offset:+}"),
            _ => self.numbers[value].map_or_else(|| "undefined".to_owned(), |number| format!("v{number}")),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn edges(&self, block: Label) -> String {
        let edges = self.proc.blocks[block].edges.iter().map(|edge| match self.cfg.position[edge.target] {
            number if edge.args.is_empty() => format!("b{number}"),
            number => format!("b{number}({})", self.list(&edge.args)),
        });
        edges.collect::<Vec<_>>().join(", ")
    }

    fn access(&self, name: &str, mem: Mem, args: &[Value]) -> String {
        let offset = if mem.offset == 0 { String::new() } else { format!("{:+}", mem.offset) };
        let operand = args.get(1).map_or_else(String::new, |&value| format!(", {}", self.value(value)));
        format!("{name}.{} [{}{offset}]{operand} {}", lower(mem.access), self.value(args[0]), classes(mem.alias))
    }

    fn call(&self, near: Option<ProcId>, args: &[Value]) -> String {
        match (near, args.split_last()) {
            (Some(id), _) => format!("@{}({})", id.0, self.list(args)),
            (None, Some((&address, args))) => format!("{}({})", self.value(address), self.list(args)),
            (None, None) => "undefined()".to_owned(),
        }
    }

    fn inst(&self, value: Value) -> String {
        let inst = &self.proc.insts[value];
        let args = &inst.args[..];
        let suffix = |ty: Option<Type>| ty.map_or_else(String::new, |ty| format!(".{}", lower(ty)));
        let plain = |name: String, ty| format!("{name}{} {}", suffix(ty), self.list(args));
        match inst.op {
            Op::Param(index) => format!("param{} {index}", suffix(inst.ty)),
            Op::ProcAddress(id) => format!("address @{}", id.0),
            Op::Unary(op) => plain(lower(op), inst.ty),
            Op::Binary(op) => plain(lower(op), inst.ty),
            Op::Compare(cond) => plain(lower(cond), self.proc.insts[args[0]].ty),
            Op::Load(mem) => self.access("load", mem, args),
            Op::Store(mem) => self.access("store", mem, args),
            Op::AtomicAdd(mem) => self.access("atomic_add", mem, args),
            Op::Fence(alias) => format!("fence {}", classes(alias)),
            Op::Call(near, effects) => {
                let effects = match effects {
                    Effects::ANY => String::new(),
                    Effects::PURE => " pure".to_owned(),
                    Effects { reads, writes } => format!(" reads {} writes {}", classes(reads), classes(writes)),
                };
                format!("call{} {}{effects}", suffix(inst.ty), self.call(near, args))
            }
            Op::Guard(exit) => format!("guard {}, exit {exit} [{}]", self.value(args[0]), self.list(&args[1..])),
            Op::Jump => format!("jump {}", self.edges(inst.block)),
            Op::Branch | Op::Switch => format!("{}, {}", plain(lower(inst.op), None), self.edges(inst.block)),
            Op::Return => plain("ret".to_owned(), None).trim_end().to_owned(),
            Op::TailCall(near) => format!("tail_call {}", self.call(near, args)),
            Op::Exit(exit) => format!("exit {exit} [{}]", self.list(args)),
            op => plain(lower(op), inst.ty),
        }
    }
}

impl Display for Proc {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_present = |value: &&Value| !self.op(**value).is_tombstone();
        let cfg = Cfg::new(self);
        let mut numbers = self.value_table(None);
        let listed =
            cfg.order.iter().flat_map(|&block| self.blocks[block].phis.iter().chain(&self.blocks[block].insts));
        for (&value, number) in listed.filter(is_present).filter(|&&value| self.insts[value].ty.is_some()).zip(0..) {
            numbers[value] = Some(number);
        }
        let printer = Printer { proc: self, cfg, numbers };
        for (number, &label) in printer.cfg.order.iter().enumerate() {
            let block = &self.blocks[label];
            let phis: Vec<_> =
                block.phis.iter().map(|&phi| format!("{}: {}", printer.value(phi), lower(self.ty(phi)))).collect();
            let phis = if phis.is_empty() { String::new() } else { format!("({})", phis.join(", ")) };
            writeln!(f, "b{number}{phis}:{}", if block.cold { " cold" } else { "" })?;
            for &value in block.insts.iter().filter(is_present) {
                match printer.numbers[value] {
                    Some(number) => writeln!(f, "  v{number} = {}", printer.inst(value))?,
                    None => writeln!(f, "  {}", printer.inst(value))?,
                }
            }
        }
        Ok(())
    }
}
