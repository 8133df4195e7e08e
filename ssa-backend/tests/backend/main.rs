//! Tests of the backend through its public interface.

mod arithmetic;
mod calls;
mod control;
mod conventions;
mod exits;
mod limits;
#[cfg(all(target_arch = "x86_64", unix))]
mod machine_code;
mod memory;
mod modules;
mod passes;
mod support;
#[cfg(any(windows, all(target_os = "linux", target_env = "gnu")))]
mod unwinding;
