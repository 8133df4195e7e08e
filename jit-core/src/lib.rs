//! A compiler from GDScript bytecode to machine code, and the policy that decides when to use it.
//!
//! Data flows one way: [`engine`] snapshots are decoded by [`bytecode`], annotated with [`feedback`],
//! and turned into backend IR by [`translate`], with the help of [`intrinsics`]. [`runtime`] drives it.

#![forbid(unsafe_code)]

pub mod bytecode;
pub mod engine;
pub mod feedback;
pub mod intrinsics;
pub mod runtime;
pub mod translate;
pub mod types;
