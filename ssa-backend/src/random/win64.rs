//! The random programs once more, compiled for the Win64 convention and run on whatever x86-64 system this is.

use super::host::{self, Function, Heap};
use super::{Rng, expressions, interpret, statements};
use crate::ir::Label;
use crate::{Convention, Module, Options, Proc, ProcId};

#[rustfmt::skip]
extern "win64" fn blend(
    a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64,
    p: f64, q: f64, r: f64, s: f64, t: f64, u: f64, v: f64, w: f64, x: f32, h: u64,
) -> u64 {
    host::blend(a, b, c, d, e, f, g, p, q, r, s, t, u, v, w, x, h)
}

extern "win64" fn halve(x: f64) -> f64 {
    host::halve(x)
}

extern "win64" fn poke(heap: usize, value: u64) -> u64 {
    host::poke(heap, value)
}

fn with_win64_callees(mut proc: Proc) -> Proc {
    let twin = |function| match function {
        Function::Blend => blend as *const (),
        Function::Halve => halve as _,
        Function::Poke => poke as _,
    };
    for block in 0..proc.blocks.0.len() {
        proc.map_uses(Label(block as u32), |proc, value| {
            let callee = proc.as_bits(value).and_then(Function::at);
            callee.map_or(value, |callee| proc.int(twin(callee) as i64))
        });
    }
    proc
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    for seed in 0..400 {
        let mut rng = Rng(seed);
        let built = statements::generate(&mut rng);
        let mut proc = with_win64_callees(built.clone());
        proc.optimize();
        let options = Options { baseline: rng.one_in(2), few_registers: rng.one_in(3), check_allocation: true };
        let mut module = Module::with_convention(options, Convention::Win64);
        module.add(&proc, Some(host::HANDLER)).unwrap();
        module.load().unwrap();
        type Program = extern "win64" fn(u64, u64, u64, u64, f64, u64, u64, u64) -> u64;
        // SAFETY: every random program has this signature.
        let program = unsafe { std::mem::transmute::<usize, Program>(module.address(ProcId(0))) };
        let inputs = [expressions::int(&mut rng), expressions::int(&mut rng), rng.below(5) as i64];
        let (float, mut heap) = (expressions::float(&mut rng), Heap::new(rng.next()));
        let expected = heap.run(inputs, float, |args| interpret::run(&built, args));
        let run = |a: &[u64]| program(a[0], a[1], a[2], a[3], f64::from_bits(a[4]), a[5], a[6], a[7]);
        assert_eq!(heap.run(inputs, float, run), expected, "seed {seed}:\n{proc}");
    }
}
