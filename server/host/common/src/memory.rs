//! Gives freed memory back to the system.

/// glibc keeps what a thread has freed for that thread, even once it has ended. Other allocators need no call.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    // SAFETY: It takes the allocator's own locks, and touches only free pages.
    unsafe {
        libc::malloc_trim(0);
    }
}
