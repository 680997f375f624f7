//! An allocator that refuses large requests, as a small machine would. Code that asks with
//! `try_reserve` or the like goes on, and any other aborts, which the fuzzer reports.

use std::alloc::{GlobalAlloc, Layout, System};

/// The largest allocation that succeeds.
const MOST: usize = 32 << 20;

pub struct Capped;

// SAFETY: it is the system's allocator, and any allocator may return null.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout.
        if layout.size() > MOST { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's layout.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: it came from `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}
