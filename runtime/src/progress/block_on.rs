//! Finishing a future from synchronous code.

use std::pin::pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use rankwise_transport::machine::program_threads;

/// Yields before a thread sleeps: another thread's pass often finishes its operation at once,
/// and a sleep costs tens of microseconds.
const YIELDS: u32 = 64;

struct Parker {
    /// A count, since a nested call would take a flag away from the call around it.
    wakes: AtomicUsize,
    thread: Thread,
}

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.wakes.fetch_add(1, Release);
        self.thread.unpark();
    }
}

/// The thread that went to sleep last, and its count of wakes then.
static SLEEPER: Mutex<Option<(Arc<Parker>, usize)>> = Mutex::new(None);

#[cold]
fn sleep(parker: &Arc<Parker>, seen: usize) {
    *SLEEPER.lock().unwrap_or_else(PoisonError::into_inner) = Some((parker.clone(), seen));
    thread::park();
}

/// Whether the program has one thread, and that sleeps in [`block_on`]. Only the library's own
/// threads can then make it do anything.
pub(super) fn is_program_blocked() -> bool {
    let sleeper = SLEEPER.lock().unwrap_or_else(PoisonError::into_inner).clone();
    sleeper.is_some_and(|(parker, seen)| {
        // Another thread may wake it and end while the threads are being counted.
        let sleeps = || parker.wakes.load(Acquire) == seen;
        sleeps() && program_threads() == Some(1) && sleeps()
    })
}

fn parker() -> (Arc<Parker>, Waker) {
    let parker = Arc::new(Parker { wakes: AtomicUsize::new(0), thread: thread::current() });
    (parker.clone(), parker.into())
}

thread_local! {
    static PARKER: (Arc<Parker>, Waker) = parker();
}

/// Blocks the thread until `future` is finished. It needs no tokio runtime, and works inside one.
///
/// The futures of this crate have it as their `wait` method; this serves for several of them
/// joined.
#[inline(always)]
pub fn block_on<F: Future>(future: F) -> F::Output {
    // A task's budget is never renewed while the task blocks.
    let mut future = pin!(tokio::task::coop::unconstrained(future));
    let mut run = |(parker, waker): &(Arc<Parker>, Waker)| loop {
        let seen = parker.wakes.load(Acquire);
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(waker)) {
            return output;
        }
        let mut yields = 0;
        while parker.wakes.load(Acquire) == seen {
            yields += 1;
            if yields < YIELDS { thread::yield_now() } else { sleep(parker, seen) }
        }
    };
    // Thread-locals are gone by the time exit handlers run.
    PARKER.try_with(&mut run).unwrap_or_else(|_| run(&parker()))
}
