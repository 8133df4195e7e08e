//! Requests for code, and the thread that serves them.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::decoding::is_long;
use super::function::Function;
use super::{Compiler, Runtime, pace};
use crate::translate::EntryKind;

/// The compiler recurses once for each inlined frame and nested loop.
const STACK_BYTES: usize = 8 << 20;

/// A request that has held nothing up for this long is dropped: its loop has ended, or its callers have inlined it.
const PATIENCE: Duration = Duration::from_millis(5);

struct Request {
    function: Arc<Function>,
    kind: EntryKind,
    blind: bool,
    /// When its function's demand was last reset. One that waits for the end of the frame is never dropped.
    since: Option<Instant>,
}

pub struct Queue {
    runtime: Weak<Runtime>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    garbage: Vec<Box<dyn Send>>,
    /// `None` until there is work for it; false if there can be no thread.
    has_thread: Option<bool>,
    busy: bool,
    stopped: bool,
}

impl State {
    fn take_stale(&mut self) -> Vec<Request> {
        let is_stale = |request: &mut Request| {
            request.function.state.lock().demand == 0 && request.since.is_some_and(|since| since.elapsed() > PATIENCE)
        };
        if self.stopped { Vec::new() } else { self.requests.extract_if(.., is_stale).collect() }
    }

    fn take_most_wanted(&mut self) -> Option<Request> {
        let demand = |index: &usize| self.requests[*index].function.state.lock().demand;
        let request = self.requests.remove((0..self.requests.len()).rev().max_by_key(demand)?);
        // Only what is wanted while this one is compiled counts for the next choice.
        for other in &mut self.requests {
            if std::mem::take(&mut other.function.state.lock().demand) > 0 {
                other.since = other.since.map(|_| Instant::now());
            }
        }
        Some(request)
    }
}

impl Queue {
    pub fn new(runtime: Weak<Runtime>) -> Self {
        Self { runtime, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Leaves it to the thread, if there is one, to drop this when it next wakes. Unmapping code is slow.
    pub fn dispose(&self, garbage: impl Send + 'static) {
        let mut state = self.state.lock();
        if state.has_thread == Some(true) {
            state.garbage.push(Box::new(garbage));
        }
    }

    fn start_thread(&self) -> bool {
        let Some(runtime) = self.runtime.upgrade() else { return false };
        std::thread::Builder::new().name("gdjit".into()).stack_size(STACK_BYTES).spawn(move || runtime.serve()).is_ok()
    }
}

/// Whether the thread is left asleep for now, so that the game's thread meets no lock of the compiler's.
pub fn waits_for_frame_end(function: &Function) -> bool {
    let is_long = function.body.as_ref().is_some_and(|body| is_long(body.snapshot.code.len()));
    pace::is_crowded() || (is_long && pace::is_on_time())
}

impl Runtime {
    pub(super) fn wake_thread(&self) {
        let state = self.queue.state.lock();
        if !state.requests.is_empty() || !state.garbage.is_empty() || self.decoder.has_work() {
            drop(state);
            self.queue.changed.notify_all();
        }
    }

    /// Starts the thread if need be, and returns whether it takes work.
    pub(super) fn has_thread(&self) -> bool {
        let mut queue = self.queue.state.lock();
        !queue.stopped && *queue.has_thread.get_or_insert_with(|| self.settings.background && self.queue.start_thread())
    }

    /// Asks for a version of the function's code, to replace any that it has. Without a thread, makes it at once.
    pub(super) fn request(&self, function: &Arc<Function>, kind: EntryKind, blind: bool) {
        let mut state = function.state.lock();
        if !state.requested.insert(kind.clone()) {
            state.demand += 1;
            return;
        }
        drop(state);
        let has_thread = self.has_thread();
        let mut queue = self.queue.state.lock();
        if queue.stopped {
            return;
        }
        if has_thread {
            let since = (!waits_for_frame_end(function)).then(Instant::now);
            queue.requests.push(Request { function: function.clone(), kind, blind, since });
            drop(queue);
            if since.is_some() {
                self.queue.changed.notify_all();
            }
        } else {
            drop(queue);
            self.compile(function.clone(), kind, blind);
        }
    }

    /// Returns whether the function still exists, which the compiler's lock keeps so.
    pub(super) fn end_request(&self, _: &Compiler, function: &Arc<Function>, kind: &EntryKind) -> bool {
        function.state.lock().requested.remove(kind);
        let exists = self.find(function.address).is_some_and(|existing| Arc::ptr_eq(&existing, function));
        if exists {
            // Its next offer finds out what has become of the request.
            self.engine.set_budget(function.address, 0);
        }
        exists
    }

    fn serve(&self) {
        let mut queue = self.queue.state.lock();
        loop {
            let (stale, request) = (queue.take_stale(), queue.take_most_wanted());
            let garbage = std::mem::take(&mut queue.garbage);
            queue.busy = request.is_some() || !stale.is_empty() || !garbage.is_empty() || self.decoder.has_work();
            if !queue.busy {
                self.queue.changed.notify_all();
                self.queue.changed.wait(&mut queue);
                continue;
            }
            MutexGuard::unlocked(&mut queue, || {
                drop(garbage);
                self.decode_waiting();
                for Request { function, kind, .. } in stale {
                    self.end_request(&self.compiler.lock(), &function, &kind);
                }
                if let Some(Request { function, kind, blind, .. }) = request {
                    self.compile(function, kind, blind);
                }
            });
        }
    }

    /// Waits until the thread no longer uses the engine. A report is worth finishing the queue for.
    pub fn stop_compiling(&self) {
        let mut queue = self.queue.state.lock();
        queue.stopped = true;
        self.decoder.cancel_waiting();
        if self.settings.report.is_none() {
            queue.requests.clear();
        }
        self.queue.changed.notify_all();
        self.queue.changed.wait_while(&mut queue, |queue| queue.busy || !queue.requests.is_empty());
    }
}
