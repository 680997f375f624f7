//! Copying and prefetching memory, around what some processors are slow at, and the heap that the
//! ranks of a host share.

mod backoff;
mod heap;

use std::ptr;

pub use backoff::wait_for_process;
pub use heap::{ChunkQueue, End, HeapFile, Region, SharedAllocator, SharedHeap};

const PAGE: usize = 4 << 10;
/// C libraries copy this much with vector moves, and more with a string move.
const VECTOR_RUN: usize = 2 << 10;
/// Up to this length, vector moves are over before a string move gains on them.
const SHORT: usize = 8 << 10;
/// From this length on, C libraries use a string move by themselves.
#[cfg(target_arch = "x86_64")]
const LONG: usize = 16 << 10;
/// A string move on a Zen 3 is 17 times slower if, within their pages, the target lies less
/// than this far after the source. A large `Vec` lies 16 bytes into its page.
const CLASH: usize = 32;

#[inline(always)]
fn clashes(from: *const u8, into: *mut u8) -> bool {
    (1..CLASH).contains(&(into.addr().wrapping_sub(from.addr()) % PAGE))
}

/// Copies `len` bytes, equally fast wherever they lie.
///
/// # Safety
/// Both ranges are valid. They are the very same, or do not overlap.
#[inline(always)]
pub unsafe fn copy(from: *const u8, into: *mut u8, len: usize) {
    // SAFETY: by this function's contract.
    unsafe {
        if len > VECTOR_RUN && (len <= SHORT || clashes(from, into)) {
            copy_in_runs(from, into, len)
        } else {
            ptr::copy(from, into, len)
        }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_in_runs(from: *const u8, into: *mut u8, len: usize) {
    for at in (0..len).step_by(VECTOR_RUN) {
        // SAFETY: a part of the caller's ranges.
        unsafe { ptr::copy(from.add(at), into.add(at), VECTOR_RUN.min(len - at)) }
    }
}

/// [`copy`] for slices.
///
/// # Panics
/// If their lengths differ.
#[inline(always)]
pub fn copy_slice(from: &[u8], into: &mut [u8]) {
    assert_eq!(from.len(), into.len());
    // SAFETY: two slices of one length, one of them unique.
    unsafe { copy(from.as_ptr(), into.as_mut_ptr(), into.len()) }
}

/// [`copy_slice`] with a string move, even for a short run. That overwrites whole lines without
/// fetching them from a core that has read them, and is quicker while another core copies too.
#[inline]
pub fn stream(from: &[u8], into: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if from.len() == into.len()
        && into.len() <= LONG
        && !clashes(from.as_ptr(), into.as_mut_ptr())
        && is_x86_feature_detected!("ermsb")
    {
        // SAFETY: it copies upwards between two slices of one length.
        return unsafe {
            std::arch::asm!(
                "rep movsb",
                inout("rdi") into.as_mut_ptr() => _,
                inout("rsi") from.as_ptr() => _,
                inout("rcx") from.len() => _,
                options(nostack, preserves_flags),
            );
        };
    }
    copy_slice(from, into);
}

/// Returns the whole pages of a range to the operating system. An allocator keeps freed memory that
/// lies below memory in use.
///
/// # Safety
/// The range is private, anonymous memory of the caller's, which may from now on read as zeros.
pub unsafe fn discard_pages(start: *mut u8, len: usize) {
    let page_size = rustix::param::page_size();
    let skipped = start.align_offset(page_size);
    let len = len.saturating_sub(skipped) / page_size * page_size;
    if len == 0 {
        return;
    }
    // SAFETY: by this function's contract. If the call fails, the pages only keep their memory.
    _ = unsafe {
        rustix::mm::madvise(
            start.wrapping_add(skipped).cast(),
            len,
            rustix::mm::Advice::LinuxDontNeed,
        )
    };
}

/// Asks for a line of memory, which need not exist, with `WRITE` ready to be written.
#[inline(always)]
pub fn prefetch<const WRITE: bool>(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes no memory and cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        match WRITE {
            true => std::arch::asm!(
                "prefetchw [{}]",
                in(reg) _address,
                options(nostack, preserves_flags, readonly)
            ),
            false => _mm_prefetch::<_MM_HINT_T0>(_address.cast()),
        }
    }
}

#[test]
fn every_byte_and_no_other_is_copied_at_any_distance() {
    let from: Vec<u8> = (0..5 * PAGE).map(|at| (at % 251) as u8 + 1).collect();
    let mut into = vec![0; 7 * PAGE];
    let level = from.as_ptr().addr().wrapping_sub(into.as_ptr().addr()) % PAGE;
    for start in level..level + 2 * CLASH {
        for len in [0, 1, VECTOR_RUN, VECTOR_RUN + 1, SHORT + 1, from.len() - 7] {
            for copy in [copy_slice, stream] {
                into.fill(0);
                copy(&from[..len], &mut into[start..start + len]);
                assert!(into[start..start + len] == from[..len]);
                assert_eq!(into.iter().filter(|&&byte| byte != 0).count(), len);
            }
        }
    }
}
