//! Times the runtime's work on the game's thread, so that what can wait is spread over frames.
//!
//! The game's thread is the one that ends frames. Until it has ended one, the game is loading and nothing waits.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::engine::Address;

/// Work that can wait. Each kind starts only while the frame has spent less than so many microseconds, which leaves
/// room below half a millisecond for finishing it.
#[derive(Clone, Copy)]
pub enum Work {
    Decoding = 100,
    WarmingUp = 200,
    /// Exits cost time until their code is replaced, so what follows them is recorded first.
    Mending = 280,
}

/// A frame that goes on for longer has hitched already, and half of its further time may go to getting compiled.
const LONG_FRAME: Duration = Duration::from_millis(33);
/// Whatever else has taken the allowance, a frame records so many instructions or decodes one function.
pub const LEAST_STEPS: u32 = 100;
/// A function that has run so many calls and back edges of a frame in waiting can be first in the next.
const URGENT_HEAT: i32 = 100;
/// With so many functions waiting, the next frame cuts corners.
const CROWD: usize = 20;
const MAX_BUDGET: i32 = 2000;

#[derive(Default)]
struct Frame {
    first_work: Option<Instant>,
    /// Set while the runtime works.
    since: Option<Instant>,
    spent: Duration,
    steps: u32,
    deferrals: i32,
    waiting: FxHashMap<Address, Waiting>,
    is_crowded: bool,
    /// Others wait until this function has come, since it may come late in the frame.
    reserved_for: Option<Address>,
}

impl Frame {
    /// As of the start of the current span.
    fn overtime(&self) -> Duration {
        self.since.zip(self.first_work).map_or(Duration::ZERO, |(now, first)| (now - first).saturating_sub(LONG_FRAME))
    }
}

#[derive(Default)]
struct Waiting {
    budget: i32,
    /// The budgets that it has used up.
    heat: i32,
}

thread_local! {
    static FRAME: RefCell<Option<Frame>> = const { RefCell::new(None) };
}

fn with_frame<T: Default>(action: impl FnOnce(&mut Frame) -> T) -> T {
    FRAME.with_borrow_mut(|frame| frame.as_mut().map(action).unwrap_or_default())
}

pub fn has_frames() -> bool {
    FRAME.with_borrow(Option::is_some)
}

/// Returns the time that was spent in the frame that has ended.
pub fn begin_frame() -> Duration {
    let Frame { spent, mut waiting, .. } = FRAME.take().unwrap_or_default();
    let is_crowded = waiting.len() >= CROWD;
    let hottest = waiting.drain().filter(|(_, it)| it.heat >= URGENT_HEAT).max_by_key(|(_, it)| it.heat);
    let reserved_for = hottest.map(|(function, _)| function);
    FRAME.set(Some(Frame { waiting, is_crowded, reserved_for, ..Frame::default() }));
    spent
}

/// Puts the clock back as it was, when dropped.
pub struct Span(bool);

impl Drop for Span {
    fn drop(&mut self) {
        run_clock(self.0);
    }
}

/// The time from here on is the runtime's.
pub fn working() -> Span {
    Span(run_clock(true))
}

/// The time from here on is the script's.
pub fn running_script() -> Span {
    Span(run_clock(false))
}

/// Returns whether it was running.
fn run_clock(run: bool) -> bool {
    with_frame(|frame| {
        let (now, was_running) = (Instant::now(), frame.since.is_some());
        frame.spent += now - frame.since.unwrap_or(now);
        frame.since = run.then_some(now);
        frame.first_work.get_or_insert(now);
        was_running
    })
}

pub fn count_steps(steps: u32) {
    with_frame(|frame| frame.steps = frame.steps.saturating_add(steps));
}

/// Whether the time for this work has gone.
fn is_spent(work: Work) -> bool {
    with_frame(|frame| frame.spent > Duration::from_micros(work as u64) + frame.overtime() / 2)
}

pub fn must_wait(function: Address, work: Work) -> bool {
    let (is_reserved, has_progressed) = with_frame(|frame| {
        frame.reserved_for.take_if(|first| *first == function);
        (frame.reserved_for.is_some() && frame.overtime().is_zero(), frame.steps >= LEAST_STEPS)
    });
    is_reserved || (has_progressed && is_spent(work))
}

/// Returns the budget for a function that has to wait. It grows, since being turned away takes time as well.
pub fn defer(function: Address) -> i32 {
    with_frame(|frame| {
        frame.deferrals = frame.deferrals.saturating_add(1);
        let waiting = frame.waiting.entry(function).or_default();
        waiting.heat = waiting.heat.saturating_add(waiting.budget);
        waiting.budget = frame.deferrals.saturating_add(waiting.heat).min(MAX_BUDGET);
        waiting.budget
    })
}

/// Whether this is the game's thread, in a frame that has not hitched.
pub fn is_on_time() -> bool {
    with_frame(|frame| frame.overtime().is_zero())
}

/// Whether functions are queueing to be recorded.
pub fn is_crowded() -> bool {
    with_frame(|frame| frame.is_crowded) && is_on_time()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALLOWANCE: Duration = Duration::from_micros(Work::WarmingUp as u64);

    /// A frame in which the runtime has worked for `spent` out of `length`.
    fn frame(spent: Duration, length: Duration, steps: u32) {
        begin_frame();
        let start = Instant::now();
        with_frame(|frame| {
            (frame.first_work, frame.since) = (Some(start), Some(start + length));
            (frame.spent, frame.steps) = (spent, steps);
        });
    }

    #[test]
    fn a_thread_that_ends_no_frames_never_waits() {
        let _span = working();
        count_steps(LEAST_STEPS);
        assert!(!has_frames() && !must_wait(1, Work::WarmingUp));
    }

    #[test]
    fn recording_waits_once_the_allowance_is_spent_and_some_has_been_done() {
        frame(ALLOWANCE, LONG_FRAME, LEAST_STEPS);
        assert!(!must_wait(1, Work::WarmingUp));
        frame(ALLOWANCE * 2, LONG_FRAME, LEAST_STEPS);
        assert!(must_wait(1, Work::WarmingUp));
        frame(ALLOWANCE * 2, LONG_FRAME, 0);
        assert!(!must_wait(1, Work::WarmingUp));
    }

    #[test]
    fn a_long_frame_allows_half_of_its_excess() {
        frame(LONG_FRAME, LONG_FRAME * 3, LEAST_STEPS);
        assert!(!must_wait(1, Work::WarmingUp));
        frame(LONG_FRAME * 2, LONG_FRAME * 3, LEAST_STEPS);
        assert!(must_wait(1, Work::WarmingUp));
    }

    #[test]
    fn a_frame_is_kept_for_the_function_that_ran_most_while_it_waited() {
        begin_frame();
        for (function, times) in [(1, 2), (2, 20), (3, 4)] {
            (0..times).for_each(|_| _ = defer(function));
        }
        begin_frame();
        assert_eq!([1, 3, 2, 1].map(|function| must_wait(function, Work::WarmingUp)), [true, true, false, false]);
    }

    #[test]
    fn only_the_frame_after_many_functions_have_waited_is_crowded() {
        begin_frame();
        (0..CROWD).for_each(|function| _ = defer(function));
        assert!(!is_crowded());
        begin_frame();
        assert!(is_crowded());
        begin_frame();
        assert!(!is_crowded());
    }
}
