//! The switches, read from the environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Off,
    On,
    /// Compiles every function at its first call.
    Eager,
    /// As `Eager`, and forces exits and loop entries.
    Stress,
}

/// Ways to test the runtime itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelfTest {
    /// Runs every instruction in the VM's step mode, with no machine code.
    Step,
    /// As `Step`, and before each instruction rebuilds the frame as an exit would.
    Adopt,
    /// These make each compilation fail in that way.
    Panic,
    UnknownOpcode,
    NoExecutableMemory,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    pub report: Option<PathBuf>,
    pub self_test: Option<SelfTest>,
    /// The name of the function whose IR is printed.
    pub dump: Option<String>,
    /// Whether code is compiled on a thread of its own.
    pub background: bool,
    pub seed: u64,
    pub perf_map: bool,
}

impl Settings {
    /// An empty variable counts as unset. A relative path starts in `launch_folder`.
    pub fn read(variable: impl Fn(&str) -> Option<OsString>, launch_folder: &Path) -> Result<Self, String> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let text = |name: &str| variable(name).map(|value| value.to_string_lossy().into_owned());
        let modes = [("off", Mode::Off), ("on", Mode::On), ("eager", Mode::Eager), ("stress", Mode::Stress)];
        let self_tests = [
            ("step", SelfTest::Step),
            ("adopt", SelfTest::Adopt),
            ("panic", SelfTest::Panic),
            ("unknown-opcode", SelfTest::UnknownOpcode),
            ("no-executable-memory", SelfTest::NoExecutableMemory),
        ];
        let seed = text("GDSCRIPT_JIT_SEED")
            .map(|seed| seed.parse().map_err(|_| format!("GDSCRIPT_JIT_SEED is {seed:?}; it must be a whole number")));
        let flag = |name| choose(name, text, &[("0", false), ("1", true)]);
        let mode = choose("GDSCRIPT_JIT", text, &modes)?.unwrap_or(Mode::On);
        Ok(Self {
            mode,
            background: flag("GDSCRIPT_JIT_THREAD")?.unwrap_or(mode == Mode::On),
            report: variable("GDSCRIPT_JIT_REPORT").map(|path| launch_folder.join(path)),
            self_test: choose("GDSCRIPT_JIT_TEST", text, &self_tests)?,
            dump: text("GDSCRIPT_JIT_DUMP"),
            seed: seed.transpose()?.unwrap_or(0),
            perf_map: flag("GDSCRIPT_JIT_PERF_MAP")?.unwrap_or(false),
        })
    }

    /// Whether functions go to the JIT from their first call.
    pub fn starts_at_once(&self) -> bool {
        self.mode != Mode::On || matches!(self.self_test, Some(SelfTest::Step | SelfTest::Adopt))
    }
}

fn choose<T: Copy>(
    name: &str,
    text: impl Fn(&str) -> Option<String>,
    choices: &[(&str, T)],
) -> Result<Option<T>, String> {
    let Some(given) = text(name) else { return Ok(None) };
    let found = choices.iter().find(|(choice, _)| *choice == given).map(|&(_, value)| Some(value));
    found.ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(choice, _)| choice).collect();
        format!("{name} is {given:?}; it must be one of: {}", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_mode(value: &str) -> Result<Settings, String> {
        Settings::read(|name| (name == "GDSCRIPT_JIT").then(|| value.into()), Path::new(""))
    }

    #[test]
    fn an_unset_or_empty_mode_is_on() {
        assert_eq!(Settings::read(|_| None, Path::new("")).unwrap().mode, Mode::On);
        assert_eq!(with_mode("").unwrap().mode, Mode::On);
    }

    #[test]
    fn an_unknown_mode_is_an_error_that_lists_the_modes() {
        assert_eq!(
            with_mode("fast").unwrap_err(),
            r#"GDSCRIPT_JIT is "fast"; it must be one of: off, on, eager, stress"#
        );
    }
}
