//! The forward calls.

use std::marker::PhantomData;

use rankwise::op::{Number, Sum};
use rankwise::{Call, Comm, Destination, Error, Result, Source, Status, TagFilter};

use crate::linear::Linear;
use crate::{Pullback, Reduction};

/// A call's result on this rank, empty if it has none, and the call's derivative.
pub type Traced<T> = (Vec<T>, Pullback<T>);

/// A communicator whose calls have derivatives. Each is the [`Comm`] call of the same name, and is
/// as safe to cancel. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Adjoint {
    comm: Comm,
    // Derivatives travel apart, so that they match neither the program's messages nor each other's.
    pub(crate) tangents: Comm,
    pub(crate) gradients: Comm,
    /// For the gradients of scans: the ranks from last to first.
    pub(crate) reversed: Comm,
}

impl Adjoint {
    /// Wraps a communicator of one group. It is collective, so make one and keep it.
    #[track_caller]
    pub fn new(comm: &Comm) -> Call<impl Future<Output = Result<Adjoint>>> {
        Call::named("Adjoint::new", async move {
            if comm.is_inter() {
                return Err(Error::InvalidArgument("an intercommunicator has no adjoint".into()));
            }
            let (tangents, gradients) = (comm.dup().await?, comm.dup().await?);
            let reversed = comm.split(Some(0), comm.size() - comm.rank()).await?;
            let reversed = reversed.expect("this rank gave a colour");
            for (copy, role) in
                [(&tangents, "tangents"), (&gradients, "gradients"), (&reversed, "scan gradients")]
            {
                copy.set_name(&format!("{role} of {}", comm.name()));
            }
            Ok(Adjoint { comm: comm.clone(), tangents, gradients, reversed })
        })
    }

    /// The communicator that the forward calls use.
    pub fn comm(&self) -> &Comm {
        &self.comm
    }

    fn traced<T>(&self, map: Linear, data: &[T], result: Vec<T>) -> Traced<T> {
        let (adjoint, lens) = (self.clone(), (data.len(), result.len()));
        (result, Pullback { adjoint, map, lens, won: None, element: PhantomData })
    }

    async fn linear<T: Number>(&self, map: Linear, data: &[T], len: usize) -> Result<Traced<T>> {
        let result = map.apply(&self.comm, data, len).await?;
        Ok(self.traced(map, data, result))
    }

    /// `len` at the root, and 0 elsewhere.
    fn at(&self, root: usize, len: usize) -> usize {
        if self.comm.rank() == root { len } else { 0 }
    }

    /// Sends `data`. It has no result, so its pullback takes an empty gradient, and receives.
    #[track_caller]
    pub fn send<T: Number>(
        &self,
        data: &[T],
        to: impl Destination,
        tag: u32,
    ) -> Call<impl Future<Output = Result<Pullback<T>>>> {
        Call::named("send", async move { Ok(self.sendrecv(data, to, tag, None, tag).await?.1) })
    }

    /// Receives a message of any length. Its pullback sends the gradient to whoever sent it.
    #[track_caller]
    pub fn recv<T: Number>(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::named("recv", async move { self.sendrecv(&[], None, 0, from, tag).await })
    }

    /// Sends and receives together. So does its pullback, the other way round.
    #[track_caller]
    pub fn sendrecv<T: Number>(
        &self,
        data: &[T],
        to: impl Destination,
        send_tag: u32,
        from: impl Source,
        recv_tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::named("sendrecv", async move {
            let (result, status) = self.comm.sendrecv(data, to, send_tag, from, recv_tag).await?;
            let from = ((status.source != Status::NOBODY).then_some(status.source), status.tag);
            Ok(self.traced(
                Linear::Exchange { to: (to.destination(), send_tag), from },
                data,
                result,
            ))
        })
    }

    /// The root's `data` on every rank. Elsewhere only its length counts, and its gradient is zero.
    #[track_caller]
    pub fn bcast<T: Number>(
        &self,
        data: &[T],
        root: usize,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "bcast", async move {
            self.linear(Linear::Bcast { root }, data, data.len()).await
        })
    }

    /// The sum, minimum or maximum of each element, at the root. A minimum or maximum costs as much
    /// as [`allreduce`](Self::allreduce), since every rank learns what it has won.
    #[track_caller]
    pub fn reduce<T: Number>(
        &self,
        data: &[T],
        op: impl Reduction<T>,
        root: usize,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "reduce", async move {
            if root >= self.comm.size() {
                return Err(Error::InvalidRank { rank: root, size: self.comm.size() });
            }
            self.reduction(Linear::Reduce { root }, data, op, self.at(root, data.len())).await
        })
    }

    /// The sum, minimum or maximum of each element, on every rank. The whole gradient of a minimum
    /// or maximum goes to the rank that holds it, which in a tie is the lowest.
    #[track_caller]
    pub fn allreduce<T: Number>(
        &self,
        data: &[T],
        op: impl Reduction<T>,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "allreduce", async move {
            self.reduction(Linear::Allreduce, data, op, data.len()).await
        })
    }

    async fn reduction<T: Number>(
        &self,
        sum: Linear,
        data: &[T],
        op: impl Reduction<T>,
        len: usize,
    ) -> Result<Traced<T>> {
        let Some(winners) = op.winners(&self.comm, data).await? else {
            return self.linear(sum, data, len).await;
        };
        let won = winners.iter().map(|winner| winner.index as usize == self.comm.rank()).collect();
        let (result, pullback) =
            self.traced(sum, data, winners[..len].iter().map(|w| w.value).collect());
        Ok((result, Pullback { won: Some(won), ..pullback }))
    }

    /// All ranks' `data` in rank order, at the root.
    #[track_caller]
    pub fn gather<T: Number>(
        &self,
        data: &[T],
        root: usize,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "gather", async move {
            self.linear(Linear::Gather { root }, data, self.at(root, data.len() * self.comm.size()))
                .await
        })
    }

    /// This rank's block of the root's `data`. Elsewhere `data` is not read, and may be empty.
    #[track_caller]
    pub fn scatter<T: Number>(
        &self,
        data: &[T],
        root: usize,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "scatter", async move {
            let block = self.comm.scatter(data, root).await?;
            Ok(self.traced(Linear::Scatter { root }, data, block))
        })
    }

    /// All ranks' `data` in rank order, on every rank.
    #[track_caller]
    pub fn allgather<T: Number>(
        &self,
        data: &[T],
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "allgather", async move {
            self.linear(Linear::Allgather, data, data.len() * self.comm.size()).await
        })
    }

    /// This rank's block of each rank's `data`.
    #[track_caller]
    pub fn alltoall<T: Number>(&self, data: &[T]) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "alltoall", async move {
            self.linear(Linear::Alltoall, data, data.len()).await
        })
    }

    /// This rank's block of the sums, which are cut into equal blocks.
    #[track_caller]
    pub fn reduce_scatter_block<T: Number>(
        &self,
        data: &[T],
        _: Sum,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "reduce_scatter_block", async move {
            self.linear(Linear::ReduceScatterBlock, data, data.len() / self.comm.size()).await
        })
    }

    /// This rank's block of the sums, which are cut into blocks of `counts`.
    #[track_caller]
    pub fn reduce_scatter<T: Number>(
        &self,
        data: &[T],
        counts: &[usize],
        _: Sum,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "reduce_scatter", async move {
            let block = self.comm.reduce_scatter(data, counts, Sum).await?;
            Ok(self.traced(Linear::ReduceScatter { counts: counts.into() }, data, block))
        })
    }

    /// The sum of each element over this rank and those below it.
    #[track_caller]
    pub fn scan<T: Number>(
        &self,
        data: &[T],
        _: Sum,
    ) -> Call<impl Future<Output = Result<Traced<T>>>> {
        Call::collective(&self.comm, "scan", async move {
            self.linear(Linear::Scan, data, data.len()).await
        })
    }
}
