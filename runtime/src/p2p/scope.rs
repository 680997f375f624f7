//! Overlapping computation with operations on borrowed data.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::Location;

use rankwise_datatype::{Buffer, BufferMut};

use super::{Destination, Source, TagFilter};
use crate::raw::{Batch, Done, Incoming, Operation, Outgoing};
use crate::{Call, Comm, Result, Status};

/// Starts operations on data borrowed for `'env`. See [`Comm::scope`].
pub struct Scope<'env> {
    batch: RefCell<Batch<'env>>,
    /// Where to put the statuses that were asked for, by index in the batch.
    statuses: RefCell<Vec<(usize, &'env mut Status)>>,
    /// Invariant, so that nothing shorter-lived can be lent.
    env: PhantomData<&'env mut &'env ()>,
}

impl<'env> Scope<'env> {
    /// # Safety
    /// The operation's buffers must be borrowed for `'env`.
    #[inline(always)]
    #[track_caller]
    unsafe fn add(&self, operation: &mut impl Operation) -> Option<usize> {
        // SAFETY: `Comm::scope` polls or drops the batch before its own poll ends, and its future
        // holds the borrows.
        unsafe { self.batch.borrow_mut().add(operation, Location::caller()) }
    }

    /// Starts a send, as [`Comm::send`] does.
    #[inline(always)]
    #[track_caller]
    pub fn send<B: Buffer + ?Sized>(&self, data: &'env B, to: impl Destination, tag: u32) {
        // SAFETY: `data` is borrowed for `'env`.
        unsafe { self.add(&mut Outgoing::new(data.raw(), to, tag)) };
    }

    /// Starts a synchronous send, as [`Comm::ssend`] does.
    #[inline(always)]
    #[track_caller]
    pub fn ssend<B: Buffer + ?Sized>(&self, data: &'env B, to: impl Destination, tag: u32) {
        // SAFETY: `data` is borrowed for `'env`.
        unsafe { self.add(&mut Outgoing::new(data.raw(), to, tag).synchronous()) };
    }

    /// Starts a receive, as [`Comm::recv_into`] does.
    #[inline(always)]
    #[track_caller]
    pub fn recv_into<B: BufferMut + ?Sized>(
        &self,
        buffer: &'env mut B,
        from: impl Source,
        tag: impl TagFilter,
    ) {
        // SAFETY: `buffer` is borrowed for `'env`.
        unsafe { self.add(&mut Incoming::new(buffer.raw_mut(), from, tag)) };
    }

    /// Like [`recv_into`](Self::recv_into), and sets `status` when the scope ends well.
    #[inline(always)]
    #[track_caller]
    pub fn recv_into_with_status<B: BufferMut + ?Sized>(
        &self,
        buffer: &'env mut B,
        from: impl Source,
        tag: impl TagFilter,
        status: &'env mut Status,
    ) {
        // SAFETY: `buffer` is borrowed for `'env`.
        match unsafe { self.add(&mut Incoming::new(buffer.raw_mut(), from, tag)) } {
            Some(index) => self.statuses.borrow_mut().push((index, status)),
            None => *status = Status::EMPTY,
        }
    }
}

impl Comm {
    /// Runs `work`, whose operations on borrowed data advance in the background while it
    /// computes. Then waits for them all, and gives what `work` returned or the first error.
    ///
    /// ```
    /// # #[rankwise::main] async fn main(comm: rankwise::Comm) -> rankwise::Result<()> {
    /// let (edge, mut ghost, mut interior) = ([1.0; 100], [0.0; 100], vec![2.0; 10_000]);
    /// let (left, right) = ((comm.rank() + comm.size() - 1) % comm.size(), (comm.rank() + 1) % comm.size());
    /// comm.scope(|s| {
    ///     s.send(&edge, right, 0);
    ///     s.recv_into(&mut ghost, left, 0);
    ///     interior.iter_mut().for_each(|x| *x *= 0.5);
    /// })
    /// .await?;
    /// assert_eq!(ghost, edge);
    /// # Ok(()) }
    /// ```
    ///
    /// Data that does not outlive the closure cannot be lent:
    ///
    /// ```compile_fail,E0597
    /// # async fn f(comm: rankwise::Comm) {
    /// comm.scope(|s| {
    ///     let local = [0u8; 8];
    ///     s.send(&local, 0, 0);
    /// });
    /// # }
    /// ```
    ///
    /// # Cancel safety
    /// `work` runs in the first poll. If the call is dropped after that, if `work` panics, or if
    /// one operation fails, the sends are delivered and the receives put their messages back.
    pub fn scope<'env, R>(
        &'env self,
        work: impl FnOnce(&Scope<'env>) -> R,
    ) -> Call<impl Future<Output = Result<R>>> {
        Call(async move {
            let (result, mut batch, statuses) = {
                let batch = RefCell::new(Batch::new(self));
                let scope = Scope { batch, statuses: RefCell::default(), env: PhantomData };
                (work(&scope), scope.batch.into_inner(), scope.statuses.into_inner())
            };
            let (wanted, places): (Vec<_>, Vec<_>) = statuses.into_iter().unzip();
            let mut places = places.into_iter();
            let report = |done: Done| *places.next().expect("each has a place") = done.status;
            batch.finish(wanted, report).await?;
            Ok(result)
        })
    }
}
