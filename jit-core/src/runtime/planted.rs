//! Deliberate miscompiles, which show that the fuzzer can fail.

use crate::bytecode::{Body, Op};
use crate::engine::Abi;
use crate::types::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miscompile {
    /// A typed `<` is compiled as `<=`.
    Comparison,
    /// A call that leaves one argument to its default starts after the code that computes it.
    DefaultArgument,
    /// An exit rebuilds integers without their upper half.
    NarrowExit,
    /// An exit counts each reference twice.
    LeakingExit,
    /// References stay borrowed although a script reads counts.
    HiddenCounts,
    /// Code outlives a change to a script that it rests on.
    StaleCode,
}

impl Miscompile {
    /// Spoils what the compiler reads. The VM has its own bytecode.
    pub fn plant(self, body: &mut Body, abi: &Abi) {
        for node in &mut body.nodes {
            match (self, node.op) {
                (Self::Comparison, Op::Operator) if node.detail == abi.operator_value(Operator::Less) => {
                    node.detail = abi.operator_value(Operator::LessEqual);
                }
                (Self::DefaultArgument, Op::JumpToDefault) if node.jumps.len() > 1 => node.jumps[1] = node.jumps[0],
                _ => {}
            }
        }
    }
}
