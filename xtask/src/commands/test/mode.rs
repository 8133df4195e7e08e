//! The ways in which a build can be made to run scripts.

use std::fmt;

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mode {
    Off,
    On,
    Eager,
    Stress,
    /// Every instruction goes through the VM's step mode
    Step,
    /// Every instruction leaves and re-enters the VM
    Adopt,
}

impl Mode {
    /// The values of `GDSCRIPT_JIT`. The others are values of `GDSCRIPT_JIT_TEST`.
    pub const PUBLIC: &[Self] = &[Self::Off, Self::On, Self::Eager, Self::Stress];

    pub fn variable(self) -> &'static str {
        if Self::PUBLIC.contains(&self) { "GDSCRIPT_JIT" } else { "GDSCRIPT_JIT_TEST" }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
