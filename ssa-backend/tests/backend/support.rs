//! Shorthand for building, compiling and calling procedures.

use ssa_backend::*;

pub const INT: Type = Type::I64;
pub const HEAP: Alias = Alias::class(0);
pub const OTHER: Alias = Alias::class(1);

pub trait Shorthand {
    fn with(&mut self, op: BinOp, a: Value, b: i64) -> Value;
    fn test(&mut self, cond: Cond, a: Value, b: i64) -> Value;
    fn push_int(&mut self, value: i64);
    fn host(&mut self, function: *const ()) -> Callee;
    /// Runs `then` if `cond` is not zero, and returns the label of that arm.
    fn when(&mut self, cond: Value, then: impl FnOnce(&mut Builder)) -> Label;
    /// Runs `body` while `cond` is not zero.
    fn repeat(&mut self, cond: impl FnOnce(&mut Builder) -> Value, body: impl FnOnce(&mut Builder));
    /// Runs `body` for each of `0..limit`.
    fn count_to(&mut self, limit: Value, body: impl FnOnce(&mut Builder, Value));
}

impl Shorthand for Builder {
    fn with(&mut self, op: BinOp, a: Value, b: i64) -> Value {
        let b = self.iconst(b);
        self.binary(op, a, b)
    }

    fn test(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.iconst(b);
        self.compare(cond, a, b)
    }

    fn push_int(&mut self, value: i64) {
        let value = self.iconst(value);
        self.env.push(value);
    }

    fn host(&mut self, function: *const ()) -> Callee {
        Callee::Address(self.iconst(function as i64))
    }

    fn when(&mut self, cond: Value, then: impl FnOnce(&mut Builder)) -> Label {
        let (arm, after) = (self.label(), self.label());
        self.branch(cond, arm, after);
        self.place(arm);
        then(self);
        self.jump(after);
        self.place(after);
        arm
    }

    fn repeat(&mut self, cond: impl FnOnce(&mut Builder) -> Value, body: impl FnOnce(&mut Builder)) {
        let [header, inside, after] = [(); 3].map(|()| self.label());
        self.jump(header);
        self.place(header);
        let cond = cond(self);
        self.branch(cond, inside, after);
        self.place(inside);
        body(self);
        self.jump(header);
        self.place(after);
    }

    fn count_to(&mut self, limit: Value, body: impl FnOnce(&mut Builder, Value)) {
        let slot = self.env.len();
        self.push_int(0);
        let step = |b: &mut Builder| {
            let index = b.env[slot];
            b.env[slot] = b.with(BinOp::Add, index, 1);
            body(b, index);
        };
        self.repeat(|b| b.compare(Cond::Lt, b.env[slot], limit), step);
        self.env.pop();
    }
}

/// A procedure that returns what `body` gives. `env` starts empty.
pub fn build<const N: usize>(params: [Type; N], body: impl FnOnce(&mut Builder, [Value; N]) -> Value) -> Proc {
    let mut b = Builder::new(&params);
    let params = std::mem::take(&mut b.env).try_into().unwrap();
    let result = body(&mut b, params);
    b.ret(Some(result));
    b.finish()
}

pub fn optimized(mut proc: Proc) -> Proc {
    proc.optimize();
    proc
}

/// Returns the exit's id times 1000, plus the sum of its state.
unsafe extern "C" fn sum_state(_: usize, exit: u32, values: *const u64, count: usize) -> i64 {
    // SAFETY: the runtime passes `count` values.
    let values = unsafe { std::slice::from_raw_parts(values, count) };
    values.iter().fold(i64::from(exit) * 1000, |sum, &value| sum.wrapping_add(value as i64))
}

pub const SUM_STATE: ExitHandler = ExitHandler { function: sum_state, data: 0 };

pub fn load_with(options: Options, procs: &[Proc]) -> Module {
    load_into(Module::with_options(options), procs)
}

pub fn load_into(mut module: Module, procs: &[Proc]) -> Module {
    procs.iter().for_each(|proc| _ = module.add(proc, Some(SUM_STATE)).unwrap());
    module.load().unwrap();
    module
}

/// The procedures as they are and optimised, each with every extension and with the barest settings.
pub fn variants(procs: &[Proc]) -> Vec<Module> {
    let improved: Vec<_> = procs.iter().cloned().map(optimized).collect();
    let options = |bare| Options { baseline: bare, few_registers: bare, check_allocation: true };
    [procs, &improved].into_iter().flat_map(|procs| [false, true].map(|bare| load_with(options(bare), procs))).collect()
}

/// Calls code that takes up to four integers and returns one.
pub fn call_address(address: usize, args: &[i64]) -> i64 {
    // SAFETY: the tests pass such code, and the C convention ignores spare arguments.
    let function = unsafe { std::mem::transmute::<usize, extern "C" fn(i64, i64, i64, i64) -> i64>(address) };
    let arg = |index: usize| args.get(index).copied().unwrap_or(0);
    function(arg(0), arg(1), arg(2), arg(3))
}

pub fn call(module: &Module, id: u32, args: &[i64]) -> i64 {
    call_address(module.address(ProcId(id)), args)
}

/// Checks the first of `procs` in every variant.
#[track_caller]
pub fn check_all(procs: &[Proc], cases: &[(&[i64], i64)]) {
    for module in variants(procs) {
        for &(args, expected) in cases {
            assert_eq!(call(&module, 0, args), expected, "for {args:?} of\n{}", procs[0]);
        }
    }
}

#[track_caller]
pub fn check(proc: Proc, args: &[i64], expected: i64) {
    check_all(&[proc], &[(args, expected)]);
}

/// Checks a function of two floats of type `ty`, which travel as bits.
#[track_caller]
pub fn check_floats(ty: Type, body: impl FnOnce(&mut Builder, Value, Value) -> Value, args: [f64; 2], expected: f64) {
    let proc = build([INT; 2], |b, params| {
        let [x, y] = params
            .map(|bits| b.unary(UnOp::BitsToF64, bits))
            .map(|wide| if ty == Type::F32 { b.unary(UnOp::F64ToF32, wide) } else { wide });
        let result = body(b, x, y);
        let result = match b.type_of(result) {
            Type::I64 => b.unary(UnOp::IntToF64, result),
            Type::F32 => b.unary(UnOp::F32ToF64, result),
            _ => result,
        };
        b.unary(UnOp::FloatToBits, result)
    });
    check(proc, &args.map(|arg| arg.to_bits() as i64), expected.to_bits() as i64);
}
