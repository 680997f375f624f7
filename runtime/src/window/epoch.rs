//! The guard of an epoch, and the accesses that it allows.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

use rankwise_datatype::op::{Integer, Replace, WindowOp};
use rankwise_datatype::{Buffer, BufferMut, Datatype, RawBuffer};

use super::{Handle, Position, yield_to_tasks};
use crate::raw::{Access, Action, Completion, Operator, RawWindow, Site, Update};
use crate::{Call, Result};

#[derive(Debug, Clone, Copy)]
pub(super) enum Scope {
    Locked(usize),
    LockedAll,
    Fence,
    Groups,
    Closed,
}

/// The right to access some targets of a [`Window`](crate::Window).
///
/// Arguments go data, operator, target, [position](Position). When a call has ended, its buffers
/// are free and its result is there. A put or accumulate has taken effect at its target after
/// [`flush`](Self::flush) or [`close`](Self::close). Calls may be joined, and then share messages.
///
/// # Cancel safety
/// An access that is dropped may have taken effect, in whole or for its first elements. Dropping
/// the guard closes the epoch in the background, and the window's next call waits for that.
#[must_use = "dropping it closes the epoch"]
pub struct Epoch<'a, T> {
    window: &'a mut Handle,
    scope: Scope,
    site: Site,
    elements: PhantomData<fn(T) -> T>,
}

#[inline(always)]
fn describe_update<T, O: WindowOp<T>>(_: O) -> impl Fn() -> Update + Copy + Send + Sync {
    #[inline(always)]
    || {
        Update::new(O::BUILTIN.map_or(Operator::Replace, Operator::Builtin), O::KIND)
            .expect("each member of the class has a kernel")
    }
}

/// One access of a typed call. Its action is a closure, so that each call compiles only its own.
struct TypedAccess<'a, 'b, A> {
    window: &'a RawWindow,
    get_action: A,
    operands: RawBuffer,
    result: RawBuffer,
    rank: usize,
    position: Position<'b>,
    site: Site,
}

impl<A: Fn() -> Action> TypedAccess<'_, '_, A> {
    #[inline(always)]
    fn is_fetching(&self) -> bool {
        matches!((self.get_action)(), Action::Get | Action::Fetch(_))
    }

    #[inline(always)]
    fn resolve<T: Datatype>(&self) -> Result<(isize, RawBuffer)> {
        let len = if self.is_fetching() { self.result.len() } else { self.operands.len() };
        self.position.resolve::<T>(self.window, self.rank, len)
    }

    #[inline(always)]
    fn describe<'a>(&'a self, (displacement, shape): &'a (isize, RawBuffer)) -> Access<'a> {
        let TypedAccess { operands, result, rank, site, .. } = self;
        let (action, displacement) = ((self.get_action)(), *displacement);
        Access { action, operands, result, rank: *rank, displacement, shape, site }
    }

    /// # Safety
    /// The buffers must be valid whenever the future is polled or dropped, and hold `T`s.
    #[inline(always)]
    #[expect(clippy::manual_async_fn, reason = "an `async fn` would copy its argument once more")]
    unsafe fn run<T: Datatype>(self) -> impl Future<Output = Result<()>> {
        async move {
            // No local of this attempt lives across an await, so they all stay in registers.
            let is_done = {
                let target = self.resolve::<T>()?;
                // SAFETY: by this function's contract. No slice of the window exists in an epoch.
                unsafe { self.window.try_access(|| self.describe(&target)) }?
            };
            if !is_done {
                let target = self.resolve::<T>()?;
                let access = self.describe(&target);
                // SAFETY: likewise.
                return unsafe { self.window.perform_access(&access) }.await;
            }
            // The program may be polling a flag.
            if self.is_fetching() && self.window.count_poll() {
                yield_to_tasks().await;
            }
            Ok(())
        }
    }
}

impl<'a, T: Datatype> Epoch<'a, T> {
    #[inline(always)]
    pub(super) fn new(window: &'a mut Handle, scope: Scope, site: Site) -> Self {
        Epoch { window, scope, site, elements: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn create_access<'b, A>(
        &self,
        get_action: A,
        (operands, result): (RawBuffer, RawBuffer),
        (rank, position): (usize, Position<'b>),
    ) -> TypedAccess<'_, 'b, A> {
        let (window, site) = (&*self.window.raw, Location::caller());
        TypedAccess { window, get_action, operands, result, rank, position, site }
    }

    /// Writes `data` to `target`. MPI's name is `MPI_Put`.
    #[inline(always)]
    #[track_caller]
    pub fn put<'b, B: Buffer<Element = T> + ?Sized>(
        &self,
        data: &B,
        target: usize,
        position: impl Into<Position<'b>>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let buffers = (data.raw(), RawBuffer::empty());
        let access = self.create_access(|| Action::Put, buffers, (target, position.into()));
        // SAFETY: the call borrows `data`.
        Call(unsafe { access.run::<T>() })
    }

    /// Fills `buffer` from `target`. MPI's name is `MPI_Get`.
    #[inline(always)]
    #[track_caller]
    pub fn get<'b, B: BufferMut<Element = T> + ?Sized>(
        &self,
        buffer: &mut B,
        target: usize,
        position: impl Into<Position<'b>>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let buffers = (RawBuffer::empty(), buffer.raw_mut());
        let access = self.create_access(|| Action::Get, buffers, (target, position.into()));
        // SAFETY: the call borrows `buffer`.
        Call(unsafe { access.run::<T>() })
    }

    /// Combines `data` into the elements of `target`. Each element changes atomically, and one
    /// rank's accumulates take effect in order. MPI's name is `MPI_Accumulate`.
    #[inline(always)]
    #[track_caller]
    pub fn accumulate<'b, B: Buffer<Element = T> + ?Sized>(
        &self,
        data: &B,
        op: impl WindowOp<T>,
        target: usize,
        position: impl Into<Position<'b>>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let buffers = (data.raw(), RawBuffer::empty());
        let get_update = describe_update(op);
        let access = self.create_access(
            move || Action::Accumulate(get_update()),
            buffers,
            (target, position.into()),
        );
        // SAFETY: the call borrows `data`.
        Call(unsafe { access.run::<T>() })
    }

    /// Like [`accumulate`](Self::accumulate), and fills `previous` with what the elements held.
    /// MPI's name is `MPI_Get_accumulate`.
    #[inline(always)]
    #[track_caller]
    pub fn get_accumulate<
        'b,
        B: Buffer<Element = T> + ?Sized,
        R: BufferMut<Element = T> + ?Sized,
    >(
        &self,
        data: &B,
        previous: &mut R,
        op: impl WindowOp<T>,
        target: usize,
        position: impl Into<Position<'b>>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let buffers = (data.raw(), previous.raw_mut());
        let get_update = describe_update(op);
        let access = self.create_access(
            move || Action::Fetch(get_update()),
            buffers,
            (target, position.into()),
        );
        // SAFETY: the call borrows both buffers.
        Call(unsafe { access.run::<T>() })
    }

    /// Updates the element at `index`, and gives its previous value.
    #[inline(always)]
    #[track_caller]
    fn fetch<const N: usize>(
        &self,
        get_update: impl Fn() -> Update + Send + Sync,
        operands: [T; N],
        target: usize,
        index: usize,
    ) -> Call<impl Future<Output = Result<T>> + Send> {
        let (window, site) = (&*self.window.raw, Location::caller());
        Call(async move {
            // SAFETY: zeros are a valid `Datatype`.
            let mut previous: T = unsafe { std::mem::zeroed() };
            let access = TypedAccess {
                window,
                get_action: || Action::Fetch(get_update()),
                operands: Buffer::raw(&operands[..]),
                result: BufferMut::raw_mut(&mut previous),
                rank: target,
                position: index.into(),
                site,
            };
            // SAFETY: this future holds both buffers.
            unsafe { access.run::<T>() }.await?;
            Ok(previous)
        })
    }

    /// [`accumulate`](Self::accumulate) for one element, whose previous value it gives. MPI's name
    /// is `MPI_Fetch_and_op`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_op(
        &self,
        value: T,
        op: impl WindowOp<T>,
        target: usize,
        index: usize,
    ) -> Call<impl Future<Output = Result<T>> + Send> {
        self.fetch(describe_update(op), [value], target, index)
    }

    /// Reads one element that other ranks may be updating. MPI's name is `MPI_Fetch_and_op` with
    /// `MPI_NO_OP`.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, target: usize, index: usize) -> Call<impl Future<Output = Result<T>> + Send>
    where
        Replace: WindowOp<T>,
    {
        let update = Update::new(Operator::Keep, <Replace as WindowOp<T>>::KIND)
            .expect("it needs no kernel");
        self.fetch(move || update, [], target, index)
    }

    /// Replaces one integer by `new` if it equals `expected`, and gives its previous value. MPI's
    /// name is `MPI_Compare_and_swap`.
    #[inline(always)]
    #[track_caller]
    pub fn compare_and_swap(
        &self,
        expected: T,
        new: T,
        target: usize,
        index: usize,
    ) -> Call<impl Future<Output = Result<T>> + Send>
    where
        T: Integer,
    {
        let update = Update::new(Operator::CompareAndSwap, <Replace as WindowOp<T>>::KIND)
            .expect("it needs no kernel");
        self.fetch(move || update, [expected, new], target, index)
    }

    /// Waits until this rank's accesses to `target` have taken effect. The epoch must be a lock's.
    /// MPI's name is `MPI_Win_flush`.
    #[inline(always)]
    #[track_caller]
    pub fn flush(&self, target: usize) -> Call<impl Future<Output = Result<()>> + Send> {
        let (window, site) = (&*self.window.raw, Location::caller());
        Call(async move {
            if !window.try_flush(target, Completion::Target)? {
                return window.flush(target, Completion::Target, site).await;
            }
            if window.count_poll() {
                yield_to_tasks().await;
            }
            Ok(())
        })
    }

    /// [`flush`](Self::flush) at all targets. MPI's name is `MPI_Win_flush_all`.
    #[track_caller]
    pub fn flush_all(&self) -> Call<impl Future<Output = Result<()>> + Send> {
        let (window, site) = (&*self.window.raw, Location::caller());
        Call(async move {
            window.flush_all(Completion::Target, site).await?;
            if window.count_poll() {
                yield_to_tasks().await;
            }
            Ok(())
        })
    }

    /// Ends the epoch, and waits until its accesses have taken effect. MPI's names are
    /// `MPI_Win_unlock`, `MPI_Win_unlock_all`, `MPI_Win_fence`, and `MPI_Win_complete` with
    /// `MPI_Win_wait`.
    ///
    /// # Cancel safety
    /// A lock is released all the same. For any other epoch, the window's later ones fail.
    #[inline]
    #[track_caller]
    pub fn close(mut self) -> Call<impl Future<Output = Result<()>> + Send> {
        let site = Location::caller();
        Call(async move {
            let window = &*self.window.raw;
            match std::mem::replace(&mut self.scope, Scope::Closed) {
                Scope::Locked(rank) if window.try_unlock(rank)? => Ok(()),
                Scope::Locked(rank) => window.flush(rank, Completion::Target, site).await,
                Scope::LockedAll => window.unlock_all(site).await,
                scope => {
                    close_active_epoch(window, scope, site).await?;
                    self.window.is_active = false;
                    Ok(())
                }
            }
        })
    }
}

async fn close_active_epoch(window: &RawWindow, scope: Scope, site: Site) -> Result<()> {
    if matches!(scope, Scope::Fence) {
        return window.fence(false, site).await;
    }
    window.complete(site).await?;
    window.wait().await
}

impl<T> Drop for Epoch<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let Epoch { window: Handle { raw, closing, .. }, scope, site, .. } = self;
        match *scope {
            Scope::Closed => {}
            Scope::Locked(rank) => raw.release_lock(rank),
            Scope::LockedAll => raw.release_all_locks(),
            scope @ (Scope::Fence | Scope::Groups) => {
                let (window, site) = (raw.clone(), *site);
                *closing = Some(
                    raw.comm()
                        .start_task(async move { close_active_epoch(&window, scope, site).await })
                        .into(),
                );
            }
        }
    }
}

impl<T> fmt::Debug for Epoch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Epoch({:?} on {})", self.scope, self.window.raw.comm().name())
    }
}
