//! Progress lines. They go to standard error, which leaves standard output to results.

use std::fmt::Arguments;
use std::sync::LazyLock;
use std::time::Instant;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn print(message: Arguments) {
    let seconds = START.elapsed().as_secs();
    eprintln!("[{:2}:{:02}] {message}", seconds / 60, seconds % 60);
}

/// Prints a line after the time that has passed since the first one.
macro_rules! step {
    ($($format:tt)*) => { $crate::progress::print(format_args!($($format)*)) };
}
pub(crate) use step;
