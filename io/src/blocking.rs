//! Chooses the thread that makes a blocking system call.

use std::sync::LazyLock;
use std::task::Poll;

use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};

/// Only its blocking threads are used. They start on demand, and exit when idle.
static POOL: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().thread_name("rankwise-io").build();
    runtime.expect("a runtime without drivers needs no resources")
});

/// Whether this thread polls only the caller's future: it is neither a tokio worker nor making
/// progress for the engine. `main` under a multi-thread runtime, `.wait()` and C calls qualify.
pub fn can_block() -> bool {
    let is_worker = Handle::try_current().is_ok_and(|runtime| {
        runtime.runtime_flavor() != RuntimeFlavor::MultiThread || tokio::task::try_id().is_some()
    });
    !is_worker && !rankwise::raw::is_polling_task()
}

/// Runs `work` during the first poll if this thread [`can_block`], and otherwise in the pool.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if can_block() {
        return work();
    }
    POOL.spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Lets the futures that are joined with the caller run. It needs no runtime.
pub async fn yield_now() {
    let mut has_yielded = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}
