//! Tells the system's unwinder about generated frames, so that backtraces and exceptions can cross them.
//!
//! The description is exact at every call, and wherever a procedure's body can fault. Elsewhere than on Windows and
//! with glibc, backtraces follow frame pointers, which arm64 code keeps.

#[cfg_attr(all(windows, target_arch = "x86_64"), path = "windows.rs")]
#[cfg_attr(
    all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "dwarf.rs"
)]
mod system;

use regalloc2::PReg;

pub(super) use self::system::{Registration, Unwind};

/// A change to the frame.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "not every CPU takes every step, nor does every system read them")]
pub(crate) enum FrameStep {
    Push(PReg),
    /// Lowers the stack pointer.
    Allocate(u32),
    /// Saves a register at this offset from the stack pointer.
    Store(PReg, u32),
    /// The last step: the rest of the code runs this many bytes below the frame.
    Deepen(u32),
}
