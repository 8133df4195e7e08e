//! Requests for code, and the thread that serves them.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Runtime;
use super::function::Function;
use crate::translate::EntryKind;

/// The compiler recurses once for each inlined frame and nested loop.
const STACK_BYTES: usize = 8 << 20;

/// A request that has held nothing up for this long is dropped: its loop has ended, or its callers have inlined it.
const PATIENCE: Duration = Duration::from_millis(5);

struct Request {
    function: Arc<Function>,
    kind: EntryKind,
    blind: bool,
    /// When its function's demand was last reset.
    since: Instant,
}

pub struct Queue {
    runtime: Weak<Runtime>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    /// `None` until the first request; false if there can be no thread.
    has_thread: Option<bool>,
    busy: bool,
    stopped: bool,
}

impl State {
    fn take_most_wanted(&mut self) -> Option<Request> {
        let stopped = self.stopped;
        self.requests.retain(|request| {
            let mut state = request.function.state.lock();
            let is_stale = state.demand == 0 && request.since.elapsed() > PATIENCE && !stopped;
            !(is_stale && state.requested.remove(&request.kind))
        });
        let demand = |index: &usize| self.requests[*index].function.state.lock().demand;
        let request = self.requests.remove((0..self.requests.len()).rev().max_by_key(demand)?);
        // Only what is wanted while this one is compiled counts for the next choice.
        for other in &mut self.requests {
            if std::mem::take(&mut other.function.state.lock().demand) > 0 {
                other.since = Instant::now();
            }
        }
        Some(request)
    }
}

impl Queue {
    pub fn new(runtime: Weak<Runtime>) -> Self {
        Self { runtime, state: Mutex::default(), changed: Condvar::new() }
    }

    fn start_thread(&self) -> bool {
        let Some(runtime) = self.runtime.upgrade() else { return false };
        std::thread::Builder::new().name("gdjit".into()).stack_size(STACK_BYTES).spawn(move || runtime.serve()).is_ok()
    }
}

impl Runtime {
    /// Asks for a version of the function's code, to replace any that it has. Without a thread, makes it at once.
    pub(super) fn request(&self, function: &Arc<Function>, kind: EntryKind, blind: bool) {
        let mut state = function.state.lock();
        if !state.requested.insert(kind.clone()) {
            state.demand += 1;
            return;
        }
        drop(state);
        let mut queue = self.queue.state.lock();
        if queue.stopped {
            return;
        }
        if *queue.has_thread.get_or_insert_with(|| self.settings.background && self.queue.start_thread()) {
            queue.requests.push(Request { function: function.clone(), kind, blind, since: Instant::now() });
            self.queue.changed.notify_all();
        } else {
            drop(queue);
            self.compile(function.clone(), kind, blind);
        }
    }

    fn serve(&self) {
        let mut queue = self.queue.state.lock();
        loop {
            let request = queue.take_most_wanted();
            queue.busy = request.is_some();
            match request {
                Some(Request { function, kind, blind, .. }) => {
                    MutexGuard::unlocked(&mut queue, || self.compile(function, kind, blind));
                }
                None => {
                    self.queue.changed.notify_all();
                    self.queue.changed.wait(&mut queue);
                }
            }
        }
    }

    /// Waits until the thread no longer uses the engine. A report is worth finishing the queue for.
    pub fn stop_compiling(&self) {
        let mut queue = self.queue.state.lock();
        queue.stopped = true;
        if self.settings.report.is_none() {
            queue.requests.clear();
        }
        self.queue.changed.wait_while(&mut queue, |queue| queue.busy || !queue.requests.is_empty());
    }
}
