//! The results of both sides, as Markdown for a review.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::commands::test::tally::Outcome;

/// Rebuilding alone moves a benchmark by a few percent.
const NOISE: f64 = 1.05;
/// With fewer rounds, too many benchmarks seem to differ by chance.
const ENOUGH_ROUNDS: usize = 3;
const LISTED_FAILURES: usize = 30;

/// The best time of each round, in milliseconds.
#[derive(Default)]
pub struct Timings {
    pub vm: Vec<f64>,
    pub jit: Vec<f64>,
    pub failed: bool,
}

/// Each pair is the base's, then the change's.
pub struct Summary {
    titles: [String; 2],
    tests: BTreeMap<String, [Outcome; 2]>,
    benchmarks: BTreeMap<String, [Timings; 2]>,
}

/// One benchmark on the VM or with the JIT, on both sides.
struct Pair<'a>([&'a [f64]; 2]);

impl Pair<'_> {
    fn best(&self) -> [f64; 2] {
        self.0.map(|times| times.iter().copied().fold(f64::INFINITY, f64::min))
    }

    fn ratio(&self) -> f64 {
        self.best()[1] / self.best()[0]
    }

    /// Whether `side` is the slower beyond noise, its best round losing to three quarters of the other's.
    fn is_slower(&self, side: usize) -> bool {
        let (best, other) = (self.best(), 1 - side);
        let wins = self.0[other].iter().filter(|&&time| time < best[side]).count();
        self.0.iter().all(|times| times.len() >= ENOUGH_ROUNDS)
            && best[side] > best[other] * NOISE
            && wins * 4 >= self.0[other].len() * 3
    }

    fn differs(&self) -> bool {
        self.is_slower(0) || self.is_slower(1)
    }
}

impl Display for Pair<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [base, change] = self.best();
        let mark = if self.differs() { "**" } else { "" };
        write!(out, "{base:.2} | {change:.2} | {mark}{}{mark}", percent(self.ratio()))
    }
}

fn pairs([base, change]: &[Timings; 2]) -> Option<[Pair<'_>; 2]> {
    (!base.failed && !change.failed).then_some([Pair([&base.vm, &change.vm]), Pair([&base.jit, &change.jit])])
}

fn percent(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

/// A code span, in which no name can become markup, a mention or a link.
fn code(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let fence = "`".repeat(text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) + 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

impl Summary {
    pub fn new(base: String, change: String) -> Self {
        Self { titles: [base, change], tests: BTreeMap::new(), benchmarks: BTreeMap::new() }
    }

    pub fn add_tests(&mut self, side: usize, title: String, outcome: Outcome) {
        self.tests.entry(title).or_default()[side] = outcome;
    }

    pub fn benchmark(&mut self, side: usize, name: String) -> &mut Timings {
        &mut self.benchmarks.entry(name).or_default()[side]
    }

    /// What fails with the change and not without it, each with the title of its tests.
    pub fn broken(&self) -> Vec<(&str, &str)> {
        let tests = self.tests.iter().flat_map(|(title, [base, change])| {
            change.failed.difference(&base.failed).map(move |name| (title.as_str(), name.as_str()))
        });
        let benchmarks = self.benchmarks.iter().filter(|(_, [base, change])| change.failed && !base.failed);
        tests.chain(benchmarks.map(|(name, _)| ("Benchmarks", name.as_str()))).collect()
    }

    /// The benchmarks that are slower or faster, going by the rounds so far.
    pub fn differing(&self) -> Vec<String> {
        let differs = |sides| pairs(sides).is_some_and(|pairs| pairs.iter().any(Pair::differs));
        self.benchmarks.iter().filter(|(_, sides)| differs(sides)).map(|(name, _)| name.clone()).collect()
    }

    fn measured(&self) -> impl Iterator<Item = [Pair<'_>; 2]> {
        self.benchmarks.values().filter_map(pairs)
    }

    fn write_verdict(&self, out: &mut Formatter) -> fmt::Result {
        match self.broken().len() {
            0 => write!(out, "No test breaks.")?,
            count => write!(out, "**Tests that break: {count}.**")?,
        }
        let count = |side| self.measured().filter(|pairs| pairs.iter().any(|pair| pair.is_slower(side))).count();
        match self.measured().next() {
            None => writeln!(out, " Speed was not measured."),
            Some([pair, _]) if pair.0[0].len() < ENOUGH_ROUNDS => writeln!(out, " Too few rounds ran to judge speed."),
            Some(_) => {
                let total = self.measured().count();
                writeln!(out, " Of {total} benchmarks, {} slower and {} faster.", count(1), count(0))
            }
        }
    }

    fn write_tests(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "\n| Failing tests | Base | Change |\n| --- | ---: | ---: |")?;
        for (title, sides) in &self.tests {
            let [base, change] = sides.each_ref().map(|side| (side.failed.len(), side.passed + side.failed.len()));
            writeln!(out, "| {title} | {} of {} | {} of {} |", base.0, base.1, change.0, change.1)?;
        }
        let broken = self.broken();
        if !broken.is_empty() {
            writeln!(out, "\nThese fail only with the change:\n")?;
        }
        for (title, name) in broken.iter().take(LISTED_FAILURES) {
            writeln!(out, "- {title}: {}", code(name))?;
        }
        if broken.len() > LISTED_FAILURES {
            writeln!(out, "- and {} more", broken.len() - LISTED_FAILURES)?;
        }
        Ok(())
    }

    fn write_benchmarks(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "\n| Time in ms | VM, base | VM, change | | JIT, base | JIT, change | |")?;
        writeln!(out, "| --- | ---: | ---: | ---: | ---: | ---: | ---: |")?;
        for (name, sides) in &self.benchmarks {
            let [base, change] = sides.each_ref().map(|side| if side.failed { "fails" } else { "passes" });
            match pairs(sides) {
                Some([vm, jit]) => writeln!(out, "| {name} | {vm} | {jit} |")?,
                None => writeln!(out, "| {name} | {base} | {change} | | | | |")?,
            }
        }
        let Some(rounds) = self.measured().map(|[vm, _]| vm.0[0].len()).min() else { return Ok(()) };
        let [vm, jit] = [0, 1].map(|column| {
            let logarithms: Vec<f64> = self.measured().map(|pairs| pairs[column].ratio().ln()).collect();
            percent((logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
        });
        writeln!(out, "| Geometric mean | | | {vm} | | | {jit} |")?;
        let noise = (NOISE - 1.0) * 100.0;
        write!(out, "\nBest of {rounds} or more alternating rounds. Bold: over {noise:.0}%, ")?;
        writeln!(out, "and three quarters of the faster side's rounds beat the other's best.")
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "### GDScript on {} against {}\n", code(&self.titles[1]), code(&self.titles[0]))?;
        self.write_verdict(out)?;
        self.write_tests(out)?;
        if self.benchmarks.is_empty() { Ok(()) } else { self.write_benchmarks(out) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(base: &[f64], change: &[f64]) -> String {
        let mut summary = Summary::new("base".into(), "change".into());
        for (side, times) in [base, change].into_iter().enumerate() {
            *summary.benchmark(side, "kernel/sieve".into()) =
                Timings { vm: vec![100.0; times.len()], jit: times.to_vec(), failed: false };
        }
        summary.to_string()
    }

    #[test]
    fn a_benchmark_is_slower_only_beyond_noise_and_in_most_rounds() {
        let slower = timed(&[10.0, 10.2, 10.1], &[12.0, 12.5, 12.2]);
        assert!(slower.contains("1 slower and 0 faster") && slower.contains("10.00 | 12.00 | **+20.0%**"), "{slower}");
        assert!(timed(&[12.0, 12.5, 12.2], &[10.0, 10.2, 10.1]).contains("0 slower and 1 faster"));
        assert!(timed(&[10.0, 13.0, 10.1], &[12.0, 12.5, 12.2]).contains("0 slower and 0 faster"));
        assert!(timed(&[10.0, 10.0, 10.0], &[10.3, 10.3, 10.3]).contains("0 slower and 0 faster"));
        assert!(timed(&[10.0, 13.0, 10.1, 10.2], &[12.0; 4]).contains("1 slower and 0 faster"));
        assert!(timed(&[10.0, 13.0, 10.1, 13.0], &[12.0; 4]).contains("0 slower and 0 faster"));
        assert!(timed(&[10.0], &[20.0]).contains("Too few rounds"));
    }

    #[test]
    fn only_failures_that_the_base_lacks_are_the_changes() {
        let mut summary = Summary::new("base".into(), "change".into());
        for (side, names) in [["old", "mended"], ["old", "new"]].into_iter().enumerate() {
            summary.add_tests(side, "Cases".into(), Outcome { passed: 5, failed: names.map(String::from).into() });
            summary.benchmark(side, "kernel/sieve".into()).failed = side == 1;
        }
        assert_eq!(summary.broken(), [("Cases", "new"), ("Benchmarks", "kernel/sieve")]);
    }

    #[test]
    fn a_name_stays_text() {
        assert_eq!(code("a`b\n# @all"), "`` a`b # @all ``");
    }
}
