//! One-sided communication.
//!
//! Safe code sees a window's elements only as a [`LocalPart`], under this rank's exclusive lock
//! and outside every active-target epoch. So no slice exists while another rank may write.

mod epoch;
mod position;

use std::alloc::Allocator;
use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::Arc;
use std::task::Poll;

pub use epoch::Epoch;
use epoch::Scope;
pub use position::Position;
use rankwise_datatype::Datatype;
use rustc_hash::FxBuildHasher;

use crate::raw::{Exposure, LockMode, RawWindow, Site};
use crate::{Call, Comm, Group, Request, Result, SharedAllocator, WindowFault};

/// Elements on each rank of a communicator that all of them can read and update, whatever their
/// owner is doing. MPI's name is `MPI_Win`.
///
/// Accesses go through an [`Epoch`]. Dropping a window is not collective: its elements are served
/// until every rank has dropped it.
pub struct Window<T, A: Allocator = SharedAllocator> {
    shared: Handle,
    elements: PhantomData<Vec<T, A>>,
}

/// The part of a window that does not depend on its types.
struct Handle {
    raw: Arc<RawWindow>,
    /// Whether an active-target epoch has begun, and is not known to have ended well.
    is_active: bool,
    /// The end of one whose guard was dropped. The mutex only makes a guard `Sync`.
    closing: Option<parking_lot::Mutex<Request<()>>>,
}

/// Lets other tasks run. tokio's `yield_now` would never be woken inside [`crate::block_on`].
fn yield_to_tasks() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    std::future::poll_fn(move |cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}

impl Handle {
    /// Fails unless the last active-target epoch is over.
    #[inline]
    async fn finish_active_epoch(&mut self, call: &str) -> Result<()> {
        if let Some(closing) = &mut self.closing {
            let result = closing.get_mut().await;
            (self.closing, self.is_active) = (None, result.is_err());
            result?;
        }
        match self.is_active {
            true => Err(*self.raw.create_error(
                call,
                WindowFault::Epoch,
                "an earlier epoch has failed, or its guard was forgotten",
            )),
            false => Ok(()),
        }
    }

    #[inline]
    async fn lock(&mut self, rank: usize, mode: LockMode, site: Site) -> Result<()> {
        if self.raw.count_poll() {
            yield_to_tasks().await;
        }
        if self.is_active || self.closing.is_some() {
            self.finish_active_epoch("lock").await?;
        }
        if self.raw.try_lock(rank, Some(mode))? {
            Ok(())
        } else {
            self.raw.lock(rank, Some(mode), site).await
        }
    }
}

/// Equal for types whose values have the same bytes in the same positions.
fn compute_digest<T: Datatype>() -> u64 {
    let layout = T::layout();
    FxBuildHasher.hash_one((size_of::<T>(), layout.signature(), Vec::from_iter(layout.blocks())))
}

impl Comm {
    /// A window with `len` zeros on this rank; other ranks may have other lengths. Ranks on one
    /// host access each other's elements in place. MPI's name is `MPI_Win_allocate`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator on every rank.
    #[track_caller]
    pub fn allocate_window<T: Datatype>(
        &self,
        len: usize,
    ) -> Call<impl Future<Output = Result<Window<T>>> + Send> {
        let unallocated = |_| Exposure::Unallocated(len.saturating_mul(size_of::<T>()));
        self.expose(self.alloc_shared::<T>(len).map_or_else(unallocated, Exposure::from_vec))
    }

    /// A window on `elements`, which [`Window::free`] gives back. Unless they are
    /// [`Shared`](crate::Shared), each access is a message. MPI's name is `MPI_Win_create`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator on every rank.
    #[track_caller]
    pub fn create_window<T: Datatype, A: Allocator + Send + 'static>(
        &self,
        elements: Vec<T, A>,
    ) -> Call<impl Future<Output = Result<Window<T, A>>> + Send> {
        self.expose(Exposure::from_vec(elements))
    }

    #[track_caller]
    fn expose<T: Datatype, A: Allocator + Send>(
        &self,
        exposure: Exposure,
    ) -> Call<impl Future<Output = Result<Window<T, A>>> + Send> {
        // SAFETY: the exposure owns its memory, which is reached only as this module says.
        let creating =
            unsafe { RawWindow::create(self, exposure, size_of::<T>(), compute_digest::<T>()) };
        Call(async {
            let shared = Handle { raw: Arc::new(creating.await?), is_active: false, closing: None };
            Ok(Window { shared, elements: PhantomData })
        })
    }
}

impl<T: Datatype, A: Allocator + Send + 'static> Window<T, A> {
    /// How many elements `rank` has.
    pub fn get_len(&self, rank: usize) -> Result<usize> {
        position::count_elements::<T>(&self.shared.raw, rank)
    }

    /// The name that errors call the window by on this rank.
    pub fn name(&self) -> String {
        self.shared.raw.comm().name()
    }

    /// Sets the name that errors call the window by on this rank.
    pub fn set_name(&self, name: &str) {
        self.shared.raw.comm().set_name(name);
    }

    /// Opens an epoch at `target`, which excludes all other locks there. Ranks get the lock in the
    /// order in which they ask. MPI's name is `MPI_Win_lock` with `MPI_LOCK_EXCLUSIVE`.
    ///
    /// # Cancel safety
    /// Dropping it leaves the queue.
    #[inline]
    #[track_caller]
    pub fn lock(
        &mut self,
        target: usize,
    ) -> Call<impl Future<Output = Result<Epoch<'_, T>>> + Send> {
        self.lock_in_mode(target, LockMode::Exclusive)
    }

    /// Like [`lock`](Self::lock), but excludes only exclusive locks.
    #[inline]
    #[track_caller]
    pub fn lock_shared(
        &mut self,
        target: usize,
    ) -> Call<impl Future<Output = Result<Epoch<'_, T>>> + Send> {
        self.lock_in_mode(target, LockMode::Shared)
    }

    #[inline]
    #[track_caller]
    fn lock_in_mode(
        &mut self,
        target: usize,
        mode: LockMode,
    ) -> Call<impl Future<Output = Result<Epoch<'_, T>>> + Send> {
        let (window, site) = (&mut self.shared, Location::caller());
        Call(async move {
            window.lock(target, mode, site).await?;
            Ok(Epoch::new(window, Scope::Locked(target), site))
        })
    }

    /// [`lock_shared`](Self::lock_shared) at all ranks. It is not collective. MPI's name is
    /// `MPI_Win_lock_all`.
    #[track_caller]
    pub fn lock_all(&mut self) -> Call<impl Future<Output = Result<Epoch<'_, T>>> + Send> {
        let (window, site) = (&mut self.shared, Location::caller());
        Call(async move {
            if window.raw.count_poll() {
                yield_to_tasks().await;
            }
            window.finish_active_epoch("lock_all").await?;
            window.raw.lock_all(false, site).await?;
            Ok(Epoch::new(window, Scope::LockedAll, site))
        })
    }

    /// Opens an epoch at all ranks, which all of them open and close together. MPI's name is
    /// `MPI_Win_fence`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the window's later epochs.
    #[track_caller]
    pub fn fence(&mut self) -> Call<impl Future<Output = Result<Epoch<'_, T>>> + Send> {
        let (window, site) = (&mut self.shared, Location::caller());
        Call(async move {
            window.finish_active_epoch("fence").await?;
            window.is_active = true;
            window.raw.fence(true, site).await?;
            Ok(Epoch::new(window, Scope::Fence, site))
        })
    }

    /// Opens an epoch in which `origins` access this rank, and this rank accesses `targets`. Each
    /// of those makes the matching call, and no other rank is waited for. MPI's names are
    /// `MPI_Win_post` and `MPI_Win_start`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the window's later epochs.
    #[track_caller]
    pub fn post_and_start<'a>(
        &'a mut self,
        origins: &[usize],
        targets: &[usize],
    ) -> Call<impl Future<Output = Result<Epoch<'a, T>>> + Send + use<'a, T, A>> {
        let (window, site) = (&mut self.shared, Location::caller());
        let groups = [origins, targets]
            .map(|ranks| Group::include(window.raw.comm().group(), ranks.iter().copied()));
        Call(async move {
            let [origins, targets] = groups;
            let (origins, targets) = (origins?, targets?);
            window.finish_active_epoch("post_and_start").await?;
            window.is_active = true;
            window.raw.post(&origins, false)?;
            window.raw.start(&targets, false, site).await?;
            Ok(Epoch::new(window, Scope::Groups, site))
        })
    }

    /// This rank's elements, under its exclusive lock.
    ///
    /// # Cancel safety
    /// Dropping it leaves the queue.
    #[track_caller]
    pub fn lock_local(&mut self) -> Call<impl Future<Output = Result<LocalPart<'_, T>>> + Send> {
        let (window, site) = (&mut self.shared, Location::caller());
        Call(async move {
            let rank = window.raw.comm().rank();
            let len = position::count_elements::<T>(&window.raw, rank)?;
            window.lock(rank, LockMode::Exclusive, site).await?;
            let first = window.raw.query(rank)?.2.expect("a rank has mapped its own part");
            // SAFETY: these are the vector's elements. The lock excludes passive-target epochs, and
            // an active-target one cannot begin while the window is borrowed.
            let elements = unsafe { std::slice::from_raw_parts_mut(first.cast(), len) }.into();
            Ok(LocalPart { elements, window: &window.raw, borrow: PhantomData })
        })
    }

    /// Ends the window on all ranks, and gives back this rank's elements. MPI's name is
    /// `MPI_Win_free`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the call on the other ranks.
    #[track_caller]
    pub fn free(self) -> Call<impl Future<Output = Result<Vec<T, A>>> + Send> {
        let (mut window, site) = (self.shared, Location::caller());
        Call(async move {
            window.finish_active_epoch("free").await?;
            Ok(*window
                .raw
                .free(site)
                .await?
                .downcast()
                .expect("the window was created on this type"))
        })
    }
}

impl<T, A: Allocator> fmt::Debug for Window<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Window({})", self.shared.raw.comm().name())
    }
}

/// This rank's elements of a [`Window`], as a slice. Dropping it releases the lock.
pub struct LocalPart<'a, T> {
    /// Not a reference, which would have to stay exclusive until `drop` has returned.
    elements: std::ptr::NonNull<[T]>,
    window: &'a RawWindow,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is a mutable slice, and a reference to a window, which is `Sync`.
unsafe impl<T: Send> Send for LocalPart<'_, T> {}
// SAFETY: likewise.
unsafe impl<T: Sync> Sync for LocalPart<'_, T> {}

impl<T> Deref for LocalPart<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the lock is held while `self` lives.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for LocalPart<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the lock is held while `self` lives.
        unsafe { self.elements.as_mut() }
    }
}

impl<T> Drop for LocalPart<'_, T> {
    fn drop(&mut self) {
        self.window.release_lock(self.window.comm().rank());
    }
}

impl<T: fmt::Debug> fmt::Debug for LocalPart<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
