//! The world that random programs run in: their memory, the functions they call, and a log of what they do.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use crate::{ExitHandler, Module, ProcId, Type};

/// Memory class `n` is the `n`th region. The last one holds only floats, so NaNs of any payload may go there.
pub const REGION_BYTES: usize = 128;
const REGION_WORDS: usize = REGION_BYTES / 8;
pub const REGIONS: usize = 3;
/// The part of the last region that holds `f32`. The rest holds `f64`.
pub const SINGLES: Range<usize> = REGIONS * REGION_BYTES - 32..REGIONS * REGION_BYTES;

/// The heap, the heap plus 8, two integers, a float, two unused integers, and one that x86-64 passes on the stack.
pub const PARAMS: [Type; 8] = [Type::I64, Type::I64, Type::I64, Type::I64, Type::F64, Type::I64, Type::I64, Type::I64];

thread_local! {
    static LOG: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

pub fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The sign and payload of a NaN are not promised.
fn canonical(value: f64) -> u64 {
    if value.is_nan() { f64::NAN } else { value }.to_bits()
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    result: u64,
    log: Vec<u64>,
    memory: Vec<u64>,
}

pub struct Heap {
    seed: u64,
    words: Box<[u64; REGIONS * REGION_WORDS]>,
}

impl Heap {
    pub fn new(seed: u64) -> Heap {
        Heap { seed, words: Box::new([0; REGIONS * REGION_WORDS]) }
    }

    /// Runs a program on fresh contents, always at the same address.
    pub fn run(&mut self, ints: [i64; 3], float: f64, program: impl FnOnce(&[u64]) -> u64) -> Outcome {
        for (word, index) in self.words.iter_mut().zip(0..) {
            *word = scramble(self.seed ^ index) >> (scramble(self.seed + index) % 3 * 31);
        }
        let base = self.words.as_mut_ptr() as u64;
        let result = program(&[base, base + 8, ints[0] as u64, ints[1] as u64, float.to_bits(), 0, 0, ints[2] as u64]);
        let mut memory = self.words.to_vec();
        let (doubles, singles) = memory.split_at_mut(SINGLES.start / 8);
        doubles[(REGIONS - 1) * REGION_WORDS..].iter_mut().for_each(|word| *word = canonical(f64::from_bits(*word)));
        let single = |bits: u64| u64::from(if f32::from_bits(bits as u32).is_nan() { u32::MAX } else { bits as u32 });
        singles.iter_mut().for_each(|word| *word = single(*word >> 32) << 32 | single(*word));
        Outcome { result, log: LOG.take(), memory }
    }
}

pub fn call_compiled(module: &Module, a: &[u64]) -> u64 {
    type Program = extern "C" fn(u64, u64, u64, u64, f64, u64, u64, u64) -> u64;
    // SAFETY: every random program has this signature.
    let program = unsafe { std::mem::transmute::<usize, Program>(module.address(ProcId(0))) };
    program(a[0], a[1], a[2], a[3], f64::from_bits(a[4]), a[5], a[6], a[7])
}

/// An exit's id tells the types of its state, in two bits each.
pub fn exit_id(types: impl DoubleEndedIterator<Item = Type>) -> u32 {
    types.rev().fold(0, |id, ty| id << 2 | ty as u32)
}

pub fn record_exit(exit: u32, state: &[u64]) -> u64 {
    let logged = state.iter().zip(0..).map(|(&bits, index)| match exit >> (2 * index) & 3 {
        1 if f32::from_bits(bits as u32).is_nan() => bits >> 32,
        2 => canonical(f64::from_bits(bits)),
        _ => bits,
    });
    LOG.with_borrow_mut(|log| log.extend(logged));
    scramble(exit.into())
}

unsafe extern "C" fn on_exit(_: usize, exit: u32, values: *const u64, count: usize) -> i64 {
    // SAFETY: the runtime passes `count` values.
    record_exit(exit, unsafe { std::slice::from_raw_parts(values, count) }) as i64
}

pub const HANDLER: ExitHandler = ExitHandler { function: on_exit, data: 0 };

/// Pure, with arguments of both kinds on the stack.
#[rustfmt::skip]
pub extern "C" fn blend(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64,
    p: f64, q: f64, r: f64, s: f64, t: f64, u: f64, v: f64, w: f64, x: f32, h: u64,
) -> u64 {
    let floats = [p, q, r, s, t, u, v, w, x.into()].map(canonical);
    [a, b, c, d, e, f, g, h].into_iter().chain(floats).fold(0, |hash, bits| scramble(hash ^ bits))
}

/// Pure.
pub extern "C" fn halve(x: f64) -> f64 {
    x / 2.0
}

/// Logs the first word of region 1 and changes the first two of region 0.
pub extern "C" fn poke(heap: usize, value: u64) -> u64 {
    // SAFETY: programs pass the heap, and nothing else refers to it while they run.
    let words = unsafe { &mut *(heap as *mut [u64; 2 * REGION_WORDS]) };
    LOG.with_borrow_mut(|log| log.push(words[REGION_WORDS]));
    (words[0], words[1]) = (value, !value);
    scramble(value)
}

/// The functions that programs call.
#[derive(Clone, Copy)]
pub enum Function {
    Blend,
    Halve,
    Poke,
}

impl Function {
    pub fn address(self) -> i64 {
        // Rust may copy a function into each codegen unit that names it, so each address is taken once.
        static ADDRESSES: LazyLock<[i64; 3]> =
            LazyLock::new(|| [blend as *const (), halve as _, poke as _].map(|function| function as i64));
        ADDRESSES[self as usize]
    }

    pub fn at(address: u64) -> Option<Function> {
        [Self::Blend, Self::Halve, Self::Poke].into_iter().find(|function| function.address() as u64 == address)
    }
}

/// Calls a function for the interpreter.
pub fn call(address: u64, a: &[u64]) -> u64 {
    let f = |index: usize| f64::from_bits(a[index]);
    match Function::at(address).expect("the callee is a host function") {
        Function::Halve => halve(f(0)).to_bits(),
        Function::Poke => poke(a[0] as usize, a[1]),
        Function::Blend => {
            let x = f32::from_bits(a[15] as u32);
            blend(
                a[0],
                a[1],
                a[2],
                a[3],
                a[4],
                a[5],
                a[6],
                f(7),
                f(8),
                f(9),
                f(10),
                f(11),
                f(12),
                f(13),
                f(14),
                x,
                a[16],
            )
        }
    }
}
