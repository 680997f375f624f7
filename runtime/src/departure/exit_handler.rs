//! Leaving the job in `exit`, which runs no Rust destructors.
//!
//! This must come after every exit handler and global destructor of the program, since any of them
//! may still communicate. `atexit` would put it before those that were registered earlier.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Departure;

static PENDING: Mutex<Weak<Departure>> = Mutex::new(Weak::new());

/// The loader runs this after the executable's exit handlers and destructors.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = handle_unload;

/// Has `exit` carry out `departure`, if it is still there then.
pub(super) fn register(departure: &Arc<Departure>) {
    *PENDING.lock() = Arc::downgrade(departure);
}

fn get_pending() -> Option<Arc<Departure>> {
    // In a forked child the lock may be held for good.
    PENDING.try_lock()?.upgrade()
}

extern "C" fn handle_unload() {
    if get_pending().is_some_and(|departure| !departure.is_finished()) && !defer_past_libraries() {
        leave_job(std::ptr::null_mut());
    }
}

extern "C" fn leave_job(_: *mut std::ffi::c_void) {
    if let Some(departure) = get_pending() {
        departure.leave(false);
    }
}

/// Other libraries' destructors may be yet to run. glibc runs a handler that is registered now
/// after all of them, provided that it belongs to no library.
#[cfg(target_env = "gnu")]
fn defer_past_libraries() -> bool {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*mut c_void),
            argument: *mut c_void,
            library: *mut c_void,
        ) -> c_int;
    }
    // SAFETY: the handler ignores its argument. Its code stays mapped, since a library whose
    // threads are still running cannot be unloaded.
    unsafe { __cxa_atexit(leave_job, null_mut(), null_mut()) == 0 }
}

#[cfg(not(target_env = "gnu"))]
fn defer_past_libraries() -> bool {
    false
}
