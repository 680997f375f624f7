//! Ending the process when the program's last thread has ended, as POSIX would if the library had
//! no threads of its own.
//!
//! The kernel has no event for that, so it takes polling. That starts only when the thread that
//! joined the job ends, which in most programs it never does.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use rankwise_transport::machine::{count_library_threads, program_threads, spawn_without_signals};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Its value is the process id. Unlike a `thread_local!`'s, its destructor runs when the main
/// thread calls `pthread_exit`, and does not run in `exit`.
static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor accepts any value.
    (unsafe { libc::pthread_key_create(&mut key, Some(handle_thread_exit)) } == 0).then_some(key)
});

/// Has the library's threads keep the process alive no longer than the program's, of which the
/// calling thread is one.
pub(crate) fn watch_current_thread() {
    if let Some(key) = *KEY {
        let process_id = ptr::without_provenance(std::process::id() as usize);
        // SAFETY: the key is never deleted, and its value is never dereferenced.
        unsafe { libc::pthread_setspecific(key, process_id) };
    }
}

extern "C" fn handle_thread_exit(process_id: *mut c_void) {
    // A forked child has the value, but none of the library's threads.
    if process_id.addr() == std::process::id() as usize && count_library_threads() > 0 {
        drop(spawn_without_signals("rankwise-exit", exit_after_last_thread));
    }
}

/// Returns if the library's other threads end first.
fn exit_after_last_thread() {
    static WATCHER_COUNT: AtomicUsize = AtomicUsize::new(0);
    WATCHER_COUNT.fetch_add(1, SeqCst);
    while count_library_threads() > WATCHER_COUNT.load(SeqCst) {
        if program_threads() == Some(0) {
            // The program's exit handlers run here, and no other thread can take a signal.
            let mut blocked = MaybeUninit::uninit();
            // SAFETY: `sigemptyset` initialises the set before it is read.
            unsafe {
                libc::sigemptyset(blocked.as_mut_ptr());
                libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), ptr::null_mut());
            }
            std::process::exit(0);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    WATCHER_COUNT.fetch_sub(1, SeqCst);
}
