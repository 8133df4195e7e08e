//! Random effects and control flow. Every cycle counts down, so every program ends.

use super::Rng;
use super::expressions::TYPES;
use super::host::{self, Function, PARAMS, REGION_BYTES, REGIONS};
use crate::{Access, Alias, BinOp, Builder, Callee, Cond, Effects, Label, Proc, Type, UnOp, Value};

pub struct Generator {
    pub b: Builder,
    pub rng: Rng,
    /// The first of the seeds for repeated expressions; `None` inside one.
    pub repeats: Option<u64>,
    /// Values outside `env` whose definitions dominate this point.
    pub visible: Vec<Value>,
    /// The offset of the stack region.
    pub area: i32,
    /// How much of `env` may be assigned to. Loop counters come after.
    variables: usize,
    /// Labels that a statement may skip ahead to, and the length of `env` at each.
    ahead: Vec<(Label, usize)>,
    budget: usize,
}

pub fn generate(rng: &mut Rng) -> Proc {
    let mut b = Builder::new(&PARAMS);
    b.reserve_stack(rng.pick(&[0, 0, 24, 9000]));
    let area = b.reserve_stack(REGION_BYTES as u32);
    let (repeats, budget) = (Some(rng.next() >> 1), rng.pick(&[3, 8, 20, 50]));
    let visible = [2, 3, 4, 7].map(|index| b.param(index)).to_vec();
    b.env.clone_from(&visible);
    let mut generator =
        Generator { b, rng: Rng(rng.next()), repeats, visible, area, variables: 0, ahead: Vec::new(), budget };
    for offset in (0..REGION_BYTES as i32).step_by(8) {
        let filler = generator.b.param(2 + offset as usize / 8 % 2);
        generator.b.store(Access::I64, generator.b.stack(), area + offset, filler, Alias::class(REGIONS as u32));
    }
    for _ in 0..rng.pick(&[0, 1, 4, 24]) {
        let value = generator.value(rng.pick(&TYPES), 1);
        generator.b.env.push(value);
    }
    for _ in 0..rng.pick(&[0, 4]) {
        let lane = generator.value(Type::F32, 1);
        generator.b.env.push(lane);
    }
    generator.variables = generator.b.env.len();
    while generator.budget > 0 {
        generator.statement(0);
    }
    generator.finish();
    generator.b.finish()
}

impl Generator {
    fn finish(&mut self) {
        let mut hash = self.b.iconst(0);
        for index in 0..self.variables {
            let mut value = self.settled(self.b.env[index]);
            if self.b.type_of(value).is_float() {
                value = self.b.unary(UnOp::FloatToBits, value);
            }
            hash = self.with_int(BinOp::Mul, hash, 31);
            hash = self.b.binary(BinOp::Add, hash, value);
        }
        let (function, args) = match self.rng.below(10) {
            0 => (Function::Poke, vec![self.b.param(0), hash]),
            1 => (Function::Blend, self.blend_args()),
            2 => {
                let (exit, state) = self.state();
                return self.b.exit(exit, &state);
            }
            _ => return self.b.ret(Some(hash)),
        };
        let callee = Callee::Address(self.b.iconst(function.address()));
        self.b.tail_call(callee, &args);
    }

    fn state(&mut self) -> (u32, Vec<Value>) {
        let mut state: Vec<_> = self.b.env.iter().rev().copied().take(self.rng.below(12)).collect();
        for _ in 0..self.rng.below(4) {
            let ty = self.rng.pick(&TYPES);
            state.push(self.value(ty, 2));
        }
        (host::exit_id(state.iter().map(|&value| self.b.type_of(value))), state)
    }

    fn guard(&mut self, cond: Value) {
        let (exit, state) = self.state();
        self.b.guard(cond, exit, &state);
    }

    fn body(&mut self, depth: u32) {
        let visible = self.visible.len();
        (0..self.rng.below(4)).for_each(|_| self.statement(depth + 1));
        self.visible.truncate(visible);
    }

    fn assign(&mut self, value: Value) {
        let suits = |&index: &usize| self.b.type_of(self.b.env[index]) == self.b.type_of(value);
        let candidates: Vec<_> = (0..self.variables).filter(suits).collect();
        if !candidates.is_empty() {
            self.b.env[self.rng.pick(&candidates)] = value;
        }
        self.visible.push(value);
    }

    fn statement(&mut self, depth: u32) {
        self.budget = self.budget.saturating_sub(1);
        if self.rng.one_in(6) {
            return self.vector_statement();
        }
        let ty = self.rng.pick(&TYPES);
        match self.rng.below(if depth < 4 && self.budget > 0 { 37 } else { 19 }) {
            0..8 => {
                let value = self.value(ty, 3);
                self.assign(value);
            }
            8..13 => {
                let (cell, mut value) = (self.cell(ty), self.value(ty, 1));
                if cell.alias != Alias::class(REGIONS as u32 - 1) {
                    value = self.settled(value);
                }
                self.b.store(cell.access, cell.base, cell.offset, value, cell.alias);
            }
            13 | 14 => {
                // Most guards have to pass, or little of the program would run.
                let mut cond = self.condition(1);
                if !self.rng.one_in(4) {
                    let value = self.value(Type::I64, 1);
                    let bound = self.rng.below(9) as i64;
                    cond = self.compare_int(Cond::Ne, value, bound);
                }
                self.guard(cond);
            }
            15 => {
                let args = [self.b.param(0), self.value(Type::I64, 1)];
                let effects =
                    self.rng.pick(&[Effects::ANY, Effects { reads: Alias::class(1), writes: Alias::class(0) }]);
                let result = self.call(Function::Poke, &args, Type::I64, effects);
                self.assign(result);
            }
            16 if self.rng.one_in(3) => self.b.fence(Alias::class(0)),
            16 => {
                let (access, delta) = (self.rng.pick(&[Access::U32, Access::I64]), self.value(Type::I64, 0));
                let old = self.b.atomic_add(access, self.b.param(0), 8, delta, Alias::class(0));
                self.assign(old);
            }
            17 => self.protected(),
            18 => self.skip_ahead(),
            19..24 => {
                let cond = self.condition(1);
                self.conditional(cond, depth);
            }
            24..26 => {
                let cond = self.short_circuit();
                self.conditional(cond, depth);
            }
            26..31 => self.counted_loop(depth),
            31 => self.switch(depth),
            32 => self.equality_chain(depth),
            33 | 34 => self.striding_loop(depth),
            _ => self.tangle(depth),
        }
    }

    /// Runs `then` only if `cond` is not zero.
    fn when(&mut self, cond: Value, then: impl FnOnce(&mut Self)) {
        let (taken, join, visible) = (self.b.label(), self.b.label(), self.visible.len());
        self.b.branch(cond, taken, join);
        self.b.place(taken);
        then(self);
        self.b.jump(join);
        self.b.place(join);
        self.visible.truncate(visible);
    }

    /// A load or a division that traps if it is moved above its test.
    fn protected(&mut self) {
        let (a, b) = (self.value(Type::I64, 0), self.value(Type::I64, 0));
        let (is_safe, null) = (self.is_safe_divisor(b), self.b.iconst(0));
        let pointer = self.b.select(is_safe, self.b.param(0), null);
        let risk = |this: &mut Self| {
            let result = match this.rng.below(2) {
                0 => this.b.binary(this.rng.pick(&[BinOp::Div, BinOp::URem]), a, b),
                _ => this.b.load(Access::I64, pointer, 0, Alias::class(0)),
            };
            this.assign(result);
        };
        if self.rng.one_in(3) {
            self.guard(is_safe);
            risk(self);
        } else {
            self.when(is_safe, risk);
        }
    }

    /// `break`, `continue` or `return`.
    fn skip_ahead(&mut self) {
        let cond = self.condition(1);
        self.when(cond, |this| {
            if this.ahead.is_empty() || this.rng.one_in(6) {
                return this.finish();
            }
            let (label, length) = this.rng.pick(&this.ahead);
            this.b.env.truncate(length);
            this.b.jump(label);
        });
    }

    fn arms(&mut self, arms: &[Label], join: Label, depth: u32) {
        for &arm in arms {
            if self.rng.one_in(4) {
                self.b.mark_cold(arm);
            }
            self.b.place(arm);
            self.body(depth);
            self.b.jump(join);
        }
        self.b.place(join);
    }

    fn conditional(&mut self, cond: Value, depth: u32) {
        let [yes, no, join] = [(); 3].map(|()| self.b.label());
        self.b.branch(cond, yes, no);
        self.visible.push(cond);
        self.arms(&[no, yes], join, depth);
    }

    /// `a and b` or `a or b`, as a phi.
    fn short_circuit(&mut self) -> Value {
        let (first, decided) = (self.condition(0), self.b.iconst(self.rng.below(2) as i64));
        self.b.env.push(decided);
        self.when(first, |this| {
            let second = if this.rng.one_in(3) { this.constant(Type::I64) } else { this.condition(1) };
            *this.b.env.last_mut().unwrap() = second;
        });
        self.b.env.pop().unwrap()
    }

    fn switch(&mut self, depth: u32) {
        let mut index = self.value(Type::I64, 1);
        if !self.rng.one_in(4) {
            index = self.with_int(BinOp::And, index, 7);
        }
        let labels = [(); 4].map(|()| self.b.label());
        let cases: Vec<_> = (0..self.rng.below(7)).map(|_| self.rng.pick(&labels)).collect();
        self.b.switch(index, &cases, labels[0]);
        self.arms(&labels[..3], labels[3], depth);
    }

    /// Tests of one value against nearby constants, which can become a jump table.
    fn equality_chain(&mut self, depth: u32) {
        let lowest = self.rng.pick(&[0, 0, -3, 1, 1 << 31, i64::MAX - 4, i64::MIN]);
        let mut subject = self.value(Type::I64, 1);
        if !self.rng.one_in(5) {
            subject = self.with_int(BinOp::And, subject, 7);
            subject = self.with_int(BinOp::Add, subject, lowest);
        }
        let labels = [(); 4].map(|()| self.b.label());
        for _ in 0..4 + self.rng.below(6) {
            let (case, arm) = (lowest.wrapping_add(self.rng.below(9) as i64), self.rng.pick(&labels));
            // Edges to one arm then differ in their arguments.
            if self.rng.one_in(4) {
                self.b.env[0] = self.b.iconst(case);
            }
            let next = self.b.label();
            let (cond, yes, no) = self.rng.pick(&[(Cond::Eq, arm, next), (Cond::Ne, next, arm)]);
            let test = self.compare_int(cond, subject, case);
            self.b.branch(test, yes, no);
            self.b.place(next);
        }
        self.b.jump(labels[0]);
        self.arms(&labels[..3], labels[3], depth);
    }

    /// Up to three rounds of a counter that may start anywhere, fall, or wrap.
    fn striding_loop(&mut self, depth: u32) {
        let stride = self.rng.pick(&[1, 1, 2, 8, 9, -1, -8, 1 << 40]);
        let start = match self.rng.below(2) {
            0 => self.value(Type::I64, 1),
            _ => self.b.iconst(self.rng.pick(&[0, -2, 1 << 61, i64::MAX - 1, i64::MIN + 1])),
        };
        let rounds = self.value(Type::I64, 0);
        let rounds = self.with_int(BinOp::And, rounds, 3);
        let distance = self.with_int(BinOp::Mul, rounds, stride);
        let end = self.b.binary(BinOp::Add, start, distance);
        self.b.env.push(start);
        let [header, body, done] = [(); 3].map(|()| self.b.label());
        let (length, visible) = (self.b.env.len(), self.visible.len());
        self.b.jump(header);
        self.b.place(header);
        let counter = self.b.env[length - 1];
        let next = self.with_int(BinOp::Add, counter, stride);
        self.visible.extend([counter, next]);
        let goes_on = self.b.compare(Cond::Ne, counter, end);
        self.b.branch(goes_on, body, done);
        self.b.place(body);
        self.b.env[length - 1] = next;
        self.ahead.extend([(header, length), (done, length)]);
        self.body(depth);
        self.body(depth);
        self.ahead.truncate(self.ahead.len() - 2);
        self.b.jump(header);
        self.b.place(done);
        self.b.env.pop();
        self.visible.truncate(visible + 2);
    }

    /// Steps the last entry of `env`.
    fn count(&mut self, step: i64) {
        let counter = self.b.env.pop().unwrap();
        let next = self.with_int(BinOp::Add, counter, step);
        self.b.env.push(next);
    }

    fn counted_loop(&mut self, depth: u32) {
        let (limit, start) = (self.value(Type::I64, 0), self.b.iconst(0));
        let limit = self.with_int(BinOp::And, limit, 3);
        self.b.env.push(start);
        let [header, body, latch, done] = [(); 4].map(|()| self.b.label());
        let (length, visible, counts_first) = (self.b.env.len(), self.visible.len(), self.rng.one_in(2));
        self.b.jump(if self.rng.one_in(3) { body } else { header });
        self.b.place(body);
        self.visible.push(self.b.env[length - 1]);
        self.count(counts_first.into());
        self.ahead.extend([(latch, length), (done, length)]);
        self.body(depth);
        self.body(depth);
        self.ahead.truncate(self.ahead.len() - 2);
        self.b.jump(latch);
        self.b.place(latch);
        self.count((!counts_first).into());
        self.b.jump(header);
        self.b.place(header);
        self.visible.truncate(visible);
        if self.rng.one_in(3) {
            self.statement(u32::MAX - 1);
            self.visible.truncate(visible);
        }
        let goes_on = self.b.compare(Cond::Lt, self.b.env[length - 1], limit);
        self.b.branch(goes_on, body, done);
        self.b.place(done);
        self.b.env.pop();
    }

    /// Blocks that jump to one another at random, so that cycles have several entries.
    fn tangle(&mut self, depth: u32) {
        let fuel = self.b.iconst(5);
        self.b.env.push(fuel);
        let (labels, done) = ([(); 3].map(|()| self.b.label()), self.b.label());
        for next in labels.into_iter().chain([done]) {
            self.count(-1);
            let has_fuel = self.compare_int(Cond::Gt, self.b.env[self.b.env.len() - 1], 0);
            let choice = self.b.label();
            self.b.branch(has_fuel, choice, done);
            self.b.place(choice);
            let cond = self.condition(0);
            self.b.branch(cond, self.rng.pick(&labels), self.rng.pick(&labels));
            self.b.place(next);
            self.body(depth + 1);
        }
        self.b.env.pop();
    }
}
