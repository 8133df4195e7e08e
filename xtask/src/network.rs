//! `--offline`, which holds for the whole process.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

static OFFLINE: AtomicBool = AtomicBool::new(false);

pub fn forbid() {
    OFFLINE.store(true, Ordering::Relaxed);
}

pub fn is_offline() -> bool {
    OFFLINE.load(Ordering::Relaxed)
}

/// Comes before each download.
pub fn allow(wanted: impl Display) -> Result<()> {
    ensure!(!is_offline(), "{wanted} is not in the cache; run this once without --offline");
    Ok(())
}

/// The variable that passes the choice on to Cargo.
pub fn cargo_variable() -> Option<(&'static str, &'static str)> {
    is_offline().then_some(("CARGO_NET_OFFLINE", "true"))
}

/// The same for the project's `scripts/`.
pub fn script_variable() -> Option<(&'static str, &'static str)> {
    is_offline().then_some(("GDJIT_OFFLINE", "1"))
}
