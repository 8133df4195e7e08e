//! Runs IR directly, on real memory.

use super::host;
use crate::ir::{Access, Label, Mem, Op, Proc, Type, UnOp, Value, eval};

const MAX_BLOCKS: usize = 1 << 20;

fn bytes<'a>(base: u64, mem: Mem) -> &'a mut [u8] {
    assert!(base > 4096, "a load escaped the test that protects it");
    let address = base.wrapping_add(mem.offset as u64) as *mut u8;
    // SAFETY: random programs stay inside their heap and stack area, and the slice is dropped at once.
    unsafe { std::slice::from_raw_parts_mut(address, mem.access.bytes() as usize) }
}

fn load(base: u64, mem: Mem) -> u64 {
    let bits = bytes(base, mem).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    UnOp::extension_of(mem.access).map_or(bits, |op| eval::unary(op, Type::I64, bits))
}

fn store(base: u64, mem: Mem, bits: u64) {
    bytes(base, mem).copy_from_slice(&bits.to_le_bytes()[..Access::bytes(mem.access) as usize]);
}

pub fn run(proc: &Proc, params: &[u64]) -> u64 {
    let mut area = vec![0_u64; proc.stack_bytes as usize / 8];
    let area = area.as_mut_ptr() as u64;
    let mut values = proc.value_table(0);
    let mut block = Label::ENTRY;
    for _ in 0..MAX_BLOCKS {
        for &value in proc.blocks[block].insts.iter().filter(|&&value| !proc.op(value).is_tombstone()) {
            let read = |&value: &Value| match proc.op(proc.resolve(value)) {
                Op::Const(bits) => bits,
                Op::Stack(offset) => area.wrapping_add(offset as u64),
                _ => values[proc.resolve(value)],
            };
            let inst = &proc.insts[value];
            let args: Vec<u64> = inst.args.iter().map(read).collect();
            let call = || host::call(args[args.len() - 1], &args);
            values[value] = match inst.op {
                Op::Param(index) => params[index as usize],
                Op::Load(mem) => load(args[0], mem),
                Op::Store(mem) => {
                    store(args[0], mem, args[1]);
                    0
                }
                Op::AtomicAdd(mem) => {
                    let old = load(args[0], mem);
                    store(args[0], mem, old.wrapping_add(args[1]));
                    old
                }
                Op::Call(..) => call(),
                Op::Guard(exit) if args[0] == 0 => return host::record_exit(exit, &args[1..]),
                Op::Guard(_) | Op::Fence(_) => 0,
                Op::Exit(exit) => return host::record_exit(exit, &args),
                Op::Return => return args[0],
                Op::TailCall(_) => return call(),
                Op::Jump | Op::Branch | Op::Switch => {
                    let taken = args.first().and_then(|&bits| proc.edge_taken(block, bits));
                    let edge = &proc.blocks[block].edges[taken.unwrap_or(0)];
                    let inputs: Vec<u64> = edge.args.iter().map(read).collect();
                    block = edge.target;
                    proc.blocks[block].phis.iter().zip(inputs).for_each(|(&phi, bits)| values[phi] = bits);
                    break;
                }
                op => eval::apply(op, proc.ty(inst.args[0]), |index| Some(args[index]))
                    .expect("a division escaped the test that protects it"),
            };
        }
    }
    panic!("the program does not end\n{proc}")
}
