//! Reductions of which each rank gets one block.

use rankwise_datatype::{Buffer, Datatype, zeroed_vec};

use super::Blocks;
use super::buffers::{Buffers, elements, equal_block};
use super::forms::{everywhere, filling, overwriting, returning, scaled};
use crate::Comm;
use crate::error::Fallible;
use crate::op::Op;
use crate::raw::{Collective, Counts, Kind};

#[inline(always)]
fn reduce_scatter_block<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    op: impl Op<T>,
) -> Fallible<Collective> {
    let bytes = equal_block::<T>(Kind::ReduceScatterBlock, buffers.source(), comm.size())?;
    Ok(buffers.call(Kind::ReduceScatterBlock, bytes).reducer(op.reducer()))
}

#[inline(always)]
fn reduce_scatter<T: Datatype>(
    _: &Comm,
    buffers: Buffers<T>,
    counts: &[usize],
    op: impl Op<T>,
) -> Fallible<Collective> {
    let kind = Kind::ReduceScatter;
    let recv = Blocks::Counts(counts).select::<T>(kind, &mut buffers.source().clone())?;
    Ok(buffers.call(kind, 0).counts(Counts { send: Vec::new(), recv }).reducer(op.reducer()))
}

/// Room for this rank's share. Counts that do not fit `data` are refused later.
fn share<B: Buffer + ?Sized>(comm: &Comm, data: &B, counts: &[usize]) -> Vec<B::Element> {
    let most = elements::<B::Element>(&data.raw());
    zeroed_vec(counts.get(comm.rank()).map_or(0, |&count| count.min(most)))
}

impl Comm {
    returning! {
        /// Combines all ranks' `data`, element by element, and gives rank `r` the `r`th of as many
        /// equal blocks as there are ranks.
        reduce_scatter_block, ireduce_scatter_block
            = reduce_scatter_block(op: impl Op<I::Element>) as "MPI_Reduce_scatter_block"
            -> Vec<I::Element> = |comm, data| everywhere(scaled(data, 1, comm.size()))
    }

    filling! {
        /// Like [`reduce_scatter_block`](Self::reduce_scatter_block), into `output`.
        reduce_scatter_block_into, ireduce_scatter_block_into, reduce_scatter_block_init
            = reduce_scatter_block(op: impl Op<I::Element>) as "MPI_Reduce_scatter_block"
    }

    overwriting! {
        /// Like [`reduce_scatter_block`](Self::reduce_scatter_block), leaving this rank's block at
        /// the front of `data`. The rest may be overwritten.
        reduce_scatter_block_in_place, ireduce_scatter_block_in_place, reduce_scatter_block_in_place_init
            = reduce_scatter_block(op: impl Op<I::Element>) as "MPI_Reduce_scatter_block"
    }

    returning! {
        /// Combines all ranks' `data`, element by element, and gives rank `r` the `r`th block, of
        /// `counts[r]` elements. All ranks give the same counts.
        reduce_scatter, ireduce_scatter
            = reduce_scatter(counts: &[usize], op: impl Op<I::Element>) as "MPI_Reduce_scatter"
            -> Vec<I::Element> = |comm, data| everywhere(share(comm, data, counts))
    }

    filling! {
        /// Like [`reduce_scatter`](Self::reduce_scatter), into `output`.
        reduce_scatter_into, ireduce_scatter_into, reduce_scatter_init
            = reduce_scatter(counts: &[usize], op: impl Op<I::Element>) as "MPI_Reduce_scatter"
    }

    overwriting! {
        /// Like [`reduce_scatter`](Self::reduce_scatter), leaving this rank's block at the front
        /// of `data`. The rest may be overwritten.
        reduce_scatter_in_place, ireduce_scatter_in_place, reduce_scatter_in_place_init
            = reduce_scatter(counts: &[usize], op: impl Op<I::Element>) as "MPI_Reduce_scatter"
    }
}
