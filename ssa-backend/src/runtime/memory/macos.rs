//! `MAP_JIT` pages, the only code memory that the hardened runtime grants. It wants the entitlement
//! `com.apple.security.cs.allow-jit` for them.

use std::{io, ptr, slice};

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

pub(super) struct Pages {
    address: usize,
    bytes: usize,
}

impl Pages {
    /// Maps `bytes` bytes that begin with `code`.
    pub fn new(bytes: usize, code: &[u8]) -> io::Result<Pages> {
        let (protection, flags) = (PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON | MAP_JIT);
        // SAFETY: the system chooses the address, so nothing is replaced.
        match unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) } {
            MAP_FAILED => Err(io::Error::last_os_error()),
            start => Pages { address: start as usize, bytes }.rewrite(code),
        }
    }

    pub fn rewrite(self, code: &[u8]) -> io::Result<Pages> {
        assert!(code.len() <= self.bytes);
        self.set_writable(true)?;
        // SAFETY: the pages are ours, writable and large enough.
        unsafe { ptr::copy_nonoverlapping(code.as_ptr(), self.address as *mut u8, code.len()) };
        self.set_writable(false)?;
        Ok(self)
    }

    /// Switches all such pages, for this thread alone.
    #[cfg(target_arch = "aarch64")]
    fn set_writable(&self, writable: bool) -> io::Result<()> {
        // SAFETY: this thread runs no generated code until it has switched back.
        unsafe { libc::pthread_jit_write_protect_np((!writable).into()) };
        Ok(())
    }

    /// Intel Macs have no switch for one thread.
    #[cfg(not(target_arch = "aarch64"))]
    fn set_writable(&self, writable: bool) -> io::Result<()> {
        let protection = PROT_READ | if writable { PROT_WRITE } else { PROT_EXEC };
        // SAFETY: the pages are ours.
        match unsafe { libc::mprotect(self.address as *mut _, self.bytes, protection) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the pages are readable, and only `rewrite`, which takes them over, changes them.
        unsafe { slice::from_raw_parts(self.address as *const u8, self.bytes) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are ours.
        unsafe { libc::munmap(self.address as *mut _, self.bytes) };
    }
}
