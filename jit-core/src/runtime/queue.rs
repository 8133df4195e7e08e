//! Requests for code, and the thread that serves them.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};

use super::Runtime;
use super::function::Function;
use crate::translate::EntryKind;

/// The compiler recurses once for each inlined frame and nested loop.
const STACK_BYTES: usize = 8 << 20;

pub struct Queue {
    runtime: Weak<Runtime>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    requests: VecDeque<(Arc<Function>, EntryKind, bool)>,
    /// `None` until the first request; false if there can be no thread.
    has_thread: Option<bool>,
    busy: bool,
    stopped: bool,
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
        if !function.state.lock().requested.insert(kind.clone()) {
            return;
        }
        self.engine.park_script_of(function.address);
        let mut queue = self.queue.state.lock();
        if queue.stopped {
            return;
        }
        if *queue.has_thread.get_or_insert_with(|| self.settings.background && self.queue.start_thread()) {
            queue.requests.push_back((function.clone(), kind, blind));
            self.queue.changed.notify_all();
        } else {
            drop(queue);
            self.compile(function.clone(), kind, blind);
        }
    }

    fn serve(&self) {
        let mut queue = self.queue.state.lock();
        loop {
            let request = queue.requests.pop_front();
            queue.busy = request.is_some();
            match request {
                Some((function, kind, blind)) => {
                    parking_lot::MutexGuard::unlocked(&mut queue, || self.compile(function, kind, blind))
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
