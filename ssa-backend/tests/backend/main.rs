//! Tests of the backend through its public interface.

#![cfg(all(target_arch = "x86_64", unix))]

mod arithmetic;
mod calls;
mod control;
mod exits;
mod limits;
mod machine_code;
mod memory;
mod modules;
mod passes;
mod support;
