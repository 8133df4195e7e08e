//! Seeded random programs. Each one is interpreted as built, and has to do the same when optimised and when compiled.
//!
//! `SSA_SEEDS=first..end` runs another range of seeds.

mod expressions;
mod host;
mod interpret;
mod statements;
mod vectors;
#[cfg(target_arch = "x86_64")]
mod win64;

use host::{Heap, Outcome};

use crate::passes::pack_floats;
use crate::{Module, Options, Proc};

/// SplitMix64.
#[derive(Clone, Copy)]
struct Rng(u64);

impl Rng {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        host::scramble(self.0)
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

fn compile(proc: &Proc, options: Options) -> Module {
    let mut module = Module::with_options(options);
    module.add(proc, Some(host::HANDLER)).unwrap_or_else(|error| panic!("{error}\n{proc}"));
    module.load().unwrap();
    module
}

/// Whether the program has packs.
fn check(seed: u64) -> bool {
    let mut rng = Rng(seed);
    let built = statements::generate(&mut rng);
    built.verify().unwrap_or_else(|error| panic!("{error}\n{built}"));
    let mut optimized = built.clone();
    optimized.optimize();
    let modules = [&built, &optimized].map(|proc| {
        let options =
            Options { baseline: rng.one_in(2), few_registers: rng.one_in(3), check_allocation: rng.one_in(4) };
        compile(proc, options)
    });
    for _ in 0..4 {
        let inputs = [expressions::int(&mut rng), expressions::int(&mut rng), rng.below(5) as i64];
        let float = expressions::float(&mut rng);
        let mut heap = Heap::new(rng.next());
        let interpreted = |heap: &mut Heap, proc| heap.run(inputs, float, |args| interpret::run(proc, args));
        let expected = interpreted(&mut heap, &built);
        let agree = |what: &str, outcome: Outcome| {
            assert!(outcome == expected, "{what}:\n{outcome:x?}\n{expected:x?}\n{built}\n{optimized}");
        };
        agree("optimised", interpreted(&mut heap, &optimized));
        for (what, module) in ["compiled", "optimised and compiled"].into_iter().zip(&modules) {
            agree(what, heap.run(inputs, float, |args| host::call_compiled(module, args)));
        }
    }
    pack_floats(&optimized).is_some()
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let range = std::env::var("SSA_SEEDS").unwrap_or_else(|_| "0..1500".to_owned());
    let (first, end) = range.split_once("..").expect("SSA_SEEDS is a range");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let run = |&seed: &u64| std::panic::catch_unwind(|| check(seed)).unwrap_or_else(|_| panic!("seed {seed} fails"));
    let with_vectors = seeds.clone().filter(run).count();
    assert!(with_vectors >= seeds.count() / 10, "only {with_vectors} programs use vectors");
}
