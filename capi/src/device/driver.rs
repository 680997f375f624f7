//! Noticing that the program has loaded the CUDA driver, which it may do at any time.
//!
//! The loader appends each library to a linked list. While the library that was last when this one
//! was loaded is still last, nothing has changed, and the check is one load. Otherwise the loader's
//! count of loaded libraries says when to look for the driver again.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

/// The public part of the loader's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base_address: usize,
    name: *const c_char,
    dynamic_section: usize,
    next: AtomicPtr<LinkMap>,
}

/// A link that is never null, and so always leads to the full check.
static NO_SHORTCUT: AtomicPtr<LinkMap> = AtomicPtr::new(std::ptr::dangling_mut());

/// A link that stays null until a library is loaded.
static LAST_LINK: AtomicPtr<AtomicPtr<LinkMap>> =
    AtomicPtr::new((&raw const NO_SHORTCUT).cast_mut());

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = find_last_link;

extern "C" fn find_last_link() {
    if look_up_driver() {
        return;
    }
    let mut last: *mut LinkMap = null_mut();
    // SAFETY: constructors run while no other thread changes the list. The last library is one
    // that was loaded with this one, and is kept from being unloaded.
    unsafe {
        let program = libc::dlopen(std::ptr::null(), libc::RTLD_LAZY);
        if libc::dlinfo(program, libc::RTLD_DI_LINKMAP, (&raw mut last).cast()) != 0 {
            return;
        }
        while let Some(next) = (*last).next.load(Relaxed).as_mut() {
            last = next;
        }
        if is_loaded(CStr::from_ptr((*last).name)) {
            LAST_LINK.store(&raw mut (*last).next, Relaxed);
        }
    }
}

/// Whether the library `name` is loaded. If so, it stays loaded.
fn is_loaded(name: &CStr) -> bool {
    // SAFETY: with these flags nothing is loaded.
    !unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null()
}

/// Whether the process has loaded the driver, without which it has no GPU memory.
#[inline(always)]
pub fn is_driver_loaded() -> bool {
    // SAFETY: the link is a static, or part of a library that stays loaded.
    !unsafe { &*LAST_LINK.load(Relaxed) }.load(Relaxed).is_null() && look_up_driver()
}

#[cold]
#[inline(never)]
fn look_up_driver() -> bool {
    static IS_FOUND: AtomicBool = AtomicBool::new(false);
    static CHECKED_LOAD_COUNT: AtomicU64 = AtomicU64::new(0);

    unsafe extern "C" fn visit(
        library: *mut libc::dl_phdr_info,
        _: usize,
        count: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a library with its name, and the pointer to `load_count`.
        let (library, count) = unsafe { (&*library, &mut *count.cast::<u64>()) };
        *count = library.dlpi_adds;
        if *count == CHECKED_LOAD_COUNT.load(Relaxed) {
            return 1;
        }
        // SAFETY: as above.
        let path = unsafe { CStr::from_ptr(library.dlpi_name) }.to_bytes();
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        IS_FOUND.fetch_or(name.starts_with(b"libcuda.so"), Relaxed);
        0
    }

    if !IS_FOUND.load(Relaxed) {
        let mut load_count = 0_u64;
        // SAFETY: `visit` expects this pointer. The loader's lock orders it between threads.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut load_count).cast()) };
        CHECKED_LOAD_COUNT.store(load_count, Relaxed);
    }
    IS_FOUND.load(Relaxed)
}
