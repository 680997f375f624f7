//! Attributes the operations inside a library's call, such as `gmove`, to the program's line.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::DropGuard;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use parking_lot::Mutex;

use crate::Call;
use crate::raw::Site;

thread_local! {
    /// The site of the outermost named call that this thread is polling.
    static CALLER: Cell<Option<Site>> = const { Cell::new(None) };
}

/// The name of each named call that has had to wait. Operations store only their site.
static CALL_NAMES: Mutex<BTreeMap<Site, &'static str>> = Mutex::new(BTreeMap::new());

/// The site to record for an operation that starts now, in a call made at `site`.
#[inline(always)]
pub(crate) fn resolve_site(site: Site) -> Site {
    CALLER.get().unwrap_or(site)
}

/// Runs `work` with `caller` as the site of its operations, or with their own sites for `None`.
#[inline]
pub(crate) fn with_caller<T>(caller: Option<Site>, work: impl FnOnce() -> T) -> T {
    let _restore = DropGuard::new(CALLER.replace(caller), |outer| CALLER.set(outer));
    work()
}

pub(super) fn get_call_name(site: Site) -> Option<&'static str> {
    CALL_NAMES.lock().get(site).copied()
}

/// The future of [`Call::named`].
#[derive(Debug)]
pub struct Named<F> {
    future: F,
    site: Site,
    /// `None` once it is in [`CALL_NAMES`].
    name: Option<&'static str>,
}

impl<F: Future> Call<Named<F>> {
    /// Makes one call of a `future` that consists of this crate's calls. The stall report shows
    /// its operations under `name`, with the caller's file and line.
    ///
    /// A library calls it from a `#[track_caller]` function.
    #[track_caller]
    pub fn named(name: &'static str, future: F) -> Self {
        Call(Named { future, site: Location::caller(), name: Some(name) })
    }
}

impl<F: Future> Future for Named<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of a pinned `Named`, which has no destructor.
        let Named { future, site, name } = unsafe { self.get_unchecked_mut() };
        // SAFETY: as above.
        let future = unsafe { Pin::new_unchecked(future) };
        let polled = with_caller(Some(resolve_site(site)), || future.poll(cx));
        if let Some(name) = name.take_if(|_| polled.is_pending()) {
            CALL_NAMES.lock().insert(site, name);
        }
        polled
    }
}
