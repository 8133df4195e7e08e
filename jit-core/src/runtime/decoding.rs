//! Makes the record of a warm function. Where that would take too much of a frame, the compiler's thread does it.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::function::Function;
use super::pace::{self, Work};
use super::{Compiler, Runtime};
use crate::engine::Address;

/// Whether decoding so many words of bytecode takes more than about a tenth of a millisecond.
pub fn is_long(words: usize) -> bool {
    words > 1000
}

/// The functions that the thread has been asked to decode. Its lock is never held while another is taken.
#[derive(Default)]
pub struct Decoder {
    jobs: Mutex<Jobs>,
    finished_one: Condvar,
}

#[derive(Default)]
struct Jobs {
    waiting: BTreeSet<Address>,
    running: Option<Address>,
    finished: FxHashMap<Address, Box<Function>>,
}

impl Decoder {
    pub fn has_work(&self) -> bool {
        !self.jobs.lock().waiting.is_empty()
    }

    pub fn cancel_waiting(&self) {
        self.jobs.lock().waiting.clear();
    }

    /// Withdraws the function, and gives its record if that is ready. After this the thread does not read the function.
    pub fn take(&self, address: Address) -> Option<Box<Function>> {
        let mut jobs = self.jobs.lock();
        jobs.waiting.remove(&address);
        self.finished_one.wait_while(&mut jobs, |jobs| jobs.running == Some(address));
        jobs.finished.remove(&address)
    }
}

impl Runtime {
    /// The record of a function that exists.
    pub(super) fn function(&self, address: Address) -> Arc<Function> {
        self.find(address).unwrap_or_else(|| self.adopt_function(&mut self.compiler.lock(), address))
    }

    /// The same, unless the frame has no time for it.
    pub(super) fn function_in_time(&self, address: Address) -> Option<Arc<Function>> {
        self.find(address).or_else(|| {
            let compiler = &mut *if self.is_paced() { self.compiler.try_lock()? } else { self.compiler.lock() };
            self.is_at_hand(compiler, address, address).then(|| self.adopt_function(compiler, address))
        })
    }

    pub(super) fn adopt_function(&self, compiler: &mut Compiler, address: Address) -> Arc<Function> {
        if let Some(function) = self.find(address) {
            return function;
        }
        let function = self.decoder.take(address).map(Arc::from).unwrap_or_else(|| {
            pace::count_steps(pace::LEAST_STEPS);
            self.engine.watch(address);
            Arc::new(Function::new(address, self))
        });
        compiler.depend(&function, function.script);
        compiler.look_for_breakpoints(&function);
        self.functions.write().insert(address, function.clone());
        function
    }

    /// Whether `waiter`, which needs the function's record, can have it now. If not, the thread is asked to make it.
    /// The compiler's lock keeps other threads from decoding the same function.
    pub(super) fn is_at_hand(&self, _: &Compiler, address: Address, waiter: Address) -> bool {
        if !self.is_paced() || self.find(address).is_some() {
            return true;
        }
        let is_long = is_long(self.engine.watch(address));
        if !(is_long || pace::must_wait(waiter, Work::Decoding)) || !self.has_thread() {
            return true;
        }
        let mut jobs = self.decoder.jobs.lock();
        if jobs.finished.contains_key(&address) {
            return !pace::must_wait(waiter, Work::WarmingUp);
        }
        if jobs.running != Some(address) {
            jobs.waiting.insert(address);
        }
        drop(jobs);
        // The end of the frame wakes the thread too. But this frame may be a long one, which stops counting as crowded.
        if is_long && !pace::is_crowded() {
            self.wake_thread();
        }
        false
    }

    /// The thread's part.
    pub(super) fn decode_waiting(&self) {
        let mut jobs = self.decoder.jobs.lock();
        while let Some(address) = jobs.waiting.pop_first() {
            jobs.running = Some(address);
            let function = MutexGuard::unlocked(&mut jobs, || Box::new(Function::new(address, self)));
            jobs.running = None;
            jobs.finished.insert(address, function);
            self.decoder.finished_one.notify_all();
        }
    }
}
