//! Random work on two to four `f32` lanes, most of which are alike, as the vectoriser wants them.

use super::host::{REGIONS, SINGLES};
use super::statements::Generator;
use crate::{Access, Alias, BinOp, Type, UnOp, Value};

const ALIAS: Alias = Alias::class(REGIONS as u32 - 1);

impl Generator {
    /// Stores a vector, or assigns it to a run of variables.
    pub fn vector_statement(&mut self) {
        let width = 2 + self.rng.below(3);
        let lanes = self.vector(width, 3);
        let variables = self.float_variables(width);
        if variables.len() == width && self.rng.one_in(2) {
            variables.into_iter().zip(&lanes).for_each(|(index, &lane)| self.b.env[index] = lane);
        } else {
            for (offset, &lane) in self.offsets(width).zip(&lanes) {
                self.b.store(Access::F32, self.b.param(0), offset, lane, ALIAS);
            }
        }
        self.visible.extend(lanes);
    }

    fn float_variables(&mut self, width: usize) -> Vec<usize> {
        let singles = (0..self.b.env.len()).filter(|&index| self.b.type_of(self.b.env[index]) == Type::F32);
        singles.skip(self.rng.pick(&[0, 0, 1, 3])).take(width).collect()
    }

    fn offsets(&mut self, width: usize) -> impl Iterator<Item = i32> + use<> {
        let first = SINGLES.start + 4 * self.rng.below(SINGLES.len() / 4 - width + 1);
        (first as i32..).step_by(4).take(width)
    }

    fn vector(&mut self, width: usize, depth: u32) -> Vec<Value> {
        let mut lanes: Vec<_> = match self.rng.below(if depth == 0 { 7 } else { 20 }) {
            0..3 => self.offsets(width).map(|at| self.b.load(Access::F32, self.b.param(0), at, ALIAS)).collect(),
            3 | 4 => self.float_variables(width).into_iter().map(|index| self.b.env[index]).collect(),
            5 => vec![self.value(Type::F32, 1); width],
            6 => (0..width).map(|_| self.constant(Type::F32)).collect(),
            7 => {
                let source = self.vector(width, depth - 1);
                (0..width).map(|_| self.rng.pick(&source)).collect()
            }
            8 | 9 => {
                let op = self.rng.pick(&[UnOp::Neg, UnOp::Abs, UnOp::Sqrt, UnOp::Floor, UnOp::Ceil, UnOp::Trunc]);
                self.vector(width, depth - 1).into_iter().map(|lane| self.b.unary(op, lane)).collect()
            }
            _ => {
                let op = self.rng.pick(&[BinOp::Add, BinOp::Sub, BinOp::Mul, BinOp::Div]);
                let pairs = self.vector(width, depth - 1).into_iter().zip(self.vector(width, depth - 1));
                pairs.map(|(a, b)| self.b.binary(op, a, b)).collect()
            }
        };
        if self.rng.one_in(12) {
            lanes.pop();
        }
        lanes.resize_with(width, || self.value(Type::F32, 0));
        if self.rng.one_in(4) {
            self.visible.extend(&lanes);
        }
        lanes
    }
}
