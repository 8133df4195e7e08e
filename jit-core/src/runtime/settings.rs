//! The switches. A command-line flag outranks an environment variable, which outranks a project setting.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use super::planted::Miscompile;
use crate::engine::Abi;

const FLAG: &str = "--gdscript-jit";
const SWITCHES: [&str; 11] =
    ["mode", "exclude", "code_mib", "bisect", "report", "thread", "seed", "dump", "asm", "perf_map", "test"];
/// `patches/module/settings.cpp` shows the same default in the editor.
const CODE_MIB: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Off,
    /// Off, since nobody has asked for the JIT on a platform where it is not proven.
    Untested,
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
    Planted(Miscompile),
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// Patterns for a script's path, or for that, a colon and a function's name.
    pub exclude: Vec<WildMatch>,
    pub max_code_bytes: usize,
    /// The highest number of a function that may be compiled.
    pub bisect: Option<u64>,
    pub report: Option<PathBuf>,
    pub self_test: Option<SelfTest>,
    /// The name of the function whose IR is printed.
    pub dump: Option<String>,
    /// The same for its machine code.
    pub asm: Option<String>,
    /// Whether code is compiled on a thread of its own.
    pub background: bool,
    pub seed: u64,
    pub perf_map: bool,
}

/// Where switches are set. An empty value counts as unset.
pub struct Sources<'a> {
    pub arguments: &'a [String],
    pub variable: &'a dyn Fn(&str) -> Option<OsString>,
    /// Names and values. A list has an entry for each element.
    pub project: &'a [(String, String)],
    /// Where relative paths start.
    pub launch_folder: &'a Path,
}

/// A value, and the name under which the user gave it.
struct Given {
    name: String,
    value: OsString,
}

fn flag_of(switch: &str) -> String {
    if switch == "mode" { FLAG.into() } else { format!("{FLAG}-{}", switch.replace('_', "-")) }
}

impl Sources<'_> {
    /// The values from flags and the variable, the one that counts most first.
    fn given_at_launch(&self, switch: &str) -> Vec<Given> {
        let flag = flag_of(switch);
        let variable = flag.trim_start_matches('-').replace('-', "_").to_ascii_uppercase();
        let flags = self.arguments.iter().rev().filter_map(|argument| argument.strip_prefix(&flag)?.strip_prefix('='));
        let mut given: Vec<Given> = flags.map(|value| Given { name: flag.clone(), value: value.into() }).collect();
        given.extend((self.variable)(&variable).map(|value| Given { name: variable, value }));
        given
    }

    fn given_by_project(&self, switch: &str) -> impl Iterator<Item = Given> {
        let wanted = format!("gdscript/jit/{switch}");
        let settings = self.project.iter().filter(move |(name, _)| *name == wanted);
        settings.map(|(name, value)| Given { name: format!("the project setting {name}"), value: value.into() })
    }

    fn given(&self, switch: &str) -> Option<Given> {
        self.given_at_launch(switch).into_iter().chain(self.given_by_project(switch)).find(|it| !it.value.is_empty())
    }

    fn parse<T>(&self, switch: &str, demand: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, String> {
        let Some(Given { name, value }) = self.given(switch) else { return Ok(None) };
        value.to_str().and_then(read).map(Some).ok_or_else(|| format!("{name} is {value:?}; it must be {demand}"))
    }

    fn number(&self, switch: &str) -> Result<Option<u64>, String> {
        self.parse(switch, "a whole number", |text| text.parse().ok())
    }

    fn choice<T: Copy>(&self, switch: &str, choices: &[(&str, T)]) -> Result<Option<T>, String> {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        let find = |text: &str| choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value);
        self.parse(switch, &format!("one of: {}", names.join(", ")), find)
    }

    /// The patterns of all sources add up. Only a project has lists, so the others separate theirs with commas.
    fn patterns(&self, switch: &str) -> Vec<WildMatch> {
        let mut patterns = Vec::new();
        let mut add = |text: &str| patterns.extend(Some(text.trim()).filter(|it| !it.is_empty()).map(WildMatch::new));
        self.given_at_launch(switch).iter().for_each(|it| it.value.to_string_lossy().split(',').for_each(&mut add));
        self.given_by_project(switch).for_each(|it| add(&it.value.to_string_lossy()));
        patterns
    }

    /// The engine passes over flags that it does not know, so a slip would go unnoticed.
    fn check_flags(&self) -> Result<(), String> {
        let forms = SWITCHES.map(|switch| flag_of(switch) + "=");
        let is_wrong = |it: &&String| it.starts_with(FLAG) && !forms.iter().any(|form| it.starts_with(form));
        match self.arguments.iter().find(is_wrong) {
            Some(wrong) => Err(format!("the flag {wrong:?} must be one of these, with a value: {}", forms.join(" "))),
            None => Ok(()),
        }
    }
}

impl Settings {
    pub fn read(sources: &Sources<'_>) -> Result<Self, String> {
        sources.check_flags()?;
        let auto = if Abi::IS_PROVEN { Mode::On } else { Mode::Untested };
        let modes =
            [("off", Mode::Off), ("on", Mode::On), ("eager", Mode::Eager), ("stress", Mode::Stress), ("auto", auto)];
        let self_tests = [
            ("step", SelfTest::Step),
            ("adopt", SelfTest::Adopt),
            ("panic", SelfTest::Panic),
            ("unknown-opcode", SelfTest::UnknownOpcode),
            ("no-executable-memory", SelfTest::NoExecutableMemory),
            ("wrong-comparison", SelfTest::Planted(Miscompile::Comparison)),
            ("wrong-default", SelfTest::Planted(Miscompile::DefaultArgument)),
            ("narrow-exit", SelfTest::Planted(Miscompile::NarrowExit)),
            ("leaking-exit", SelfTest::Planted(Miscompile::LeakingExit)),
            ("hidden-counts", SelfTest::Planted(Miscompile::HiddenCounts)),
            ("stale-code", SelfTest::Planted(Miscompile::StaleCode)),
        ];
        let flag = |switch| sources.choice(switch, &[("0", false), ("1", true)]);
        let text = |switch| sources.given(switch).map(|given| given.value.to_string_lossy().into_owned());
        let mode = sources.choice("mode", &modes)?.unwrap_or(auto);
        let code_mib = sources.number("code_mib")?.unwrap_or(CODE_MIB);
        Ok(Self {
            mode,
            exclude: sources.patterns("exclude"),
            max_code_bytes: code_mib.saturating_mul(1 << 20).try_into().unwrap_or(usize::MAX),
            bisect: sources.number("bisect")?,
            background: flag("thread")?.unwrap_or(mode == Mode::On),
            report: sources.given("report").map(|given| sources.launch_folder.join(given.value)),
            self_test: sources.choice("test", &self_tests)?,
            dump: text("dump"),
            asm: text("asm"),
            seed: sources.number("seed")?.unwrap_or(0),
            perf_map: flag("perf_map")?.unwrap_or(false),
        })
    }

    pub fn plants(&self, miscompile: Miscompile) -> bool {
        self.self_test == Some(SelfTest::Planted(miscompile))
    }

    /// Whether functions go to the JIT from their first call.
    pub fn starts_at_once(&self) -> bool {
        self.mode != Mode::On || matches!(self.self_test, Some(SelfTest::Step | SelfTest::Adopt))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(arguments: &[&str], variables: &[(&str, &str)], project: &[(&str, &str)]) -> Result<Settings, String> {
        Settings::read(&Sources {
            arguments: &arguments.iter().map(|&it| it.into()).collect::<Vec<_>>(),
            variable: &|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.into()),
            project: &project.iter().map(|&(name, value)| (name.into(), value.into())).collect::<Vec<_>>(),
            launch_folder: Path::new(""),
        })
    }

    #[test]
    fn an_unset_empty_or_auto_mode_is_on_where_the_jit_is_proven() {
        for flags in [&[][..], &["--gdscript-jit="], &["--gdscript-jit=auto"]] {
            assert_eq!(read(flags, &[("GDSCRIPT_JIT", "")], &[]).unwrap().mode == Mode::On, Abi::IS_PROVEN);
        }
    }

    #[test]
    fn the_last_flag_outranks_the_variable_which_outranks_the_project() {
        let (variables, project) = ([("GDSCRIPT_JIT", "eager")], [("gdscript/jit/mode", "off")]);
        let flags = ["--gdscript-jit=on", "--gdscript-jit=stress"];
        assert_eq!(read(&flags, &variables, &project).unwrap().mode, Mode::Stress);
        assert_eq!(read(&[], &variables, &project).unwrap().mode, Mode::Eager);
        assert_eq!(read(&[], &[], &project).unwrap().mode, Mode::Off);
    }

    #[test]
    fn an_unknown_mode_is_an_error_that_names_its_source_and_lists_the_modes() {
        let choices = r#" is "fast"; it must be one of: off, on, eager, stress, auto"#;
        let errors = [
            (read(&["--gdscript-jit=fast"], &[], &[]), "--gdscript-jit"),
            (read(&[], &[("GDSCRIPT_JIT", "fast")], &[]), "GDSCRIPT_JIT"),
            (read(&[], &[], &[("gdscript/jit/mode", "fast")]), "the project setting gdscript/jit/mode"),
        ];
        for (outcome, source) in errors {
            assert_eq!(outcome.unwrap_err(), format!("{source}{choices}"));
        }
    }

    #[test]
    fn a_misspelt_flag_or_one_without_a_value_is_an_error() {
        for flag in ["--gdscript-jit", "--gdscript-jit-exlude=a"] {
            assert!(read(&[flag, "off"], &[], &[]).unwrap_err().starts_with(&format!("the flag {flag:?} must be")));
        }
    }

    #[test]
    fn patterns_add_up_and_only_a_project_s_can_hold_a_comma() {
        let (variables, project) = ([("GDSCRIPT_JIT_EXCLUDE", "c,")], [("gdscript/jit/exclude", "d,e")]);
        let patterns = read(&["--gdscript-jit-exclude=a, b"], &variables, &project).unwrap().exclude;
        assert_eq!(patterns, ["a", "b", "c", "d,e"].map(WildMatch::new));
    }
}
