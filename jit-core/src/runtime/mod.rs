//! Decides, for each frame that the VM offers, whether to record it, compile it or run its machine code.
//!
//! Locks: `Runtime::compiler` comes first. Then comes `functions` or the queue's, and last the decoder's or any one
//! function's state. None is held while script runs, or for the length of a compilation.

mod assumption;
mod compile;
mod decoding;
mod driver;
mod dump;
mod function;
mod invalidate;
mod leave;
mod memory;
mod pace;
mod planted;
mod queue;
mod record;
mod report;
mod selection;
mod self_test;
mod settings;
mod worth;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

pub use assumption::Assumption;
pub use compile::is_compiling;
pub use function::Code;
pub use report::{Monitors, Report};
pub use settings::{Mode, Settings, Sources};

use crate::engine::{Abi, Address, Engine};
use crate::intrinsics::Intrinsics;
use function::Function;

/// Calls and back edges on the VM before a function is recorded.
const WARM_UP: i32 = 200;

pub struct Runtime {
    engine: Box<dyn Engine>,
    abi: Abi,
    intrinsics: Intrinsics,
    settings: Settings,
    functions: RwLock<FxHashMap<Address, Arc<Function>>>,
    compiler: Mutex<Compiler>,
    queue: queue::Queue,
    decoder: decoding::Decoder,
    code_space: Arc<memory::CodeSpace>,
    exits_taken: AtomicU64,
    /// The most time that the runtime has taken of the game's thread in one frame.
    frame_usec: AtomicU64,
}

/// What changes only while code is made or thrown away.
#[derive(Default)]
struct Compiler {
    /// For each script, the functions whose feedback or code rests on it.
    dependents: FxHashMap<Address, FxHashSet<Address>>,
    dropped: BTreeSet<Assumption>,
    /// The functions that hold code which has been thrown away.
    with_discarded: BTreeSet<Address>,
    /// By script and line.
    breakpoints: FxHashSet<(String, u32)>,
    /// The last few deleted functions. A function can cause its own deletion, and must still return.
    recently_deleted: VecDeque<Arc<Function>>,
    /// The report so far: its totals, and the functions that no longer exist.
    report: Report,
}

impl Runtime {
    pub fn new(engine: Box<dyn Engine>, abi: Abi, intrinsics: Intrinsics, settings: Settings) -> Arc<Self> {
        Arc::new_cyclic(|runtime| Self {
            engine,
            abi,
            intrinsics,
            code_space: memory::CodeSpace::new(settings.max_code_bytes),
            exits_taken: AtomicU64::new(0),
            frame_usec: AtomicU64::new(0),
            settings,
            functions: RwLock::default(),
            compiler: Mutex::default(),
            queue: queue::Queue::new(runtime.clone()),
            decoder: decoding::Decoder::default(),
        })
    }

    /// The budget of a function that has not run yet.
    pub fn first_budget(&self) -> i32 {
        if self.settings.starts_at_once() { 0 } else { WARM_UP }
    }

    /// Called on the game's thread.
    pub fn frame_ended(&self) {
        self.frame_usec.fetch_max(pace::begin_frame().as_micros() as u64, Ordering::Relaxed);
        self.free_discarded_code();
        self.wake_thread();
    }

    /// Whether this thread's work is held to a share of each frame. Without a compiler thread, nothing depends on the clock.
    fn is_paced(&self) -> bool {
        self.settings.background && pace::has_frames()
    }

    /// Whether the work is put off for the frame's sake.
    fn must_wait(&self, function: Address, work: pace::Work) -> bool {
        self.is_paced() && pace::must_wait(function, work)
    }

    fn find(&self, address: Address) -> Option<Arc<Function>> {
        self.functions.read().get(&address).cloned()
    }
}
