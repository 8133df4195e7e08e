//! On arm64, instruction fetch does not see what was written as data until it is told to.

/// Makes every core fetch `code` afresh.
#[cfg(target_vendor = "apple")]
pub(super) fn synchronise(code: &[u8]) {
    unsafe extern "C" {
        fn sys_icache_invalidate(start: *const u8, bytes: usize);
    }
    // SAFETY: the range is mapped.
    unsafe { sys_icache_invalidate(code.as_ptr(), code.len()) };
}

/// Makes every core fetch `code` afresh.
#[cfg(not(target_vendor = "apple"))]
pub(super) fn synchronise(code: &[u8]) {
    unsafe extern "C" {
        /// From the C compiler's runtime.
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(code.as_ptr(), code.as_ptr_range().end) };

    // Other cores may have fetched ahead in older code at these addresses. Kernels before 4.16 refuse the barrier,
    // and older versions of Android kill a process that asks.
    #[cfg(target_os = "linux")]
    for command in
        [libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE]
    {
        // SAFETY: the call touches no memory.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    }
}
