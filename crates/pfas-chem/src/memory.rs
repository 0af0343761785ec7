//! Large buffers.

/// An empty vector with room for `count` items. What is not used is never touched, and a refusal
/// only means growing step by step.
pub(crate) fn with_room<T>(count: usize) -> Vec<T> {
    let mut buffer = Vec::new();
    let _ = buffer.try_reserve_exact(count);
    prefer_huge_pages(&mut buffer);
    buffer
}

/// Asks Linux to back a large, still untouched buffer with huge pages, which fill several times
/// faster than small ones. Elsewhere it does nothing.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 1 << 21;
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let length =
            (buffer.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            #[expect(unsafe_code, reason = "a system call that has no safe wrapper")]
            // SAFETY: the range lies inside the buffer's allocation, and this advice changes neither
            // its contents nor its permissions. A refusal is harmless.
            unsafe {
                libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE);
            }
        }
    }
}
