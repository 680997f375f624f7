//! A block from every rank to every rank.

use std::convert::identity;

use rankwise_datatype::{Datatype, Layout, RawBuffer};

use super::allgather::exchange_equal_blocks;
use super::buffers::{Buffers, equal_block};
use super::counted::{Counted, Sending, counting};
use super::forms::{everywhere, filling, overwriting, returning, scaled};
use super::{Blocks, IntoBlocks, Ragged};
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Counts, Kind};

#[inline(always)]
fn alltoall<T: Datatype>(comm: &Comm, buffers: Buffers<T>) -> Fallible<Collective> {
    let bytes = equal_block::<T>(Kind::Alltoall, buffers.source(), comm.block_count())?;
    exchange_equal_blocks(comm, Kind::Alltoall, buffers, bytes)
}

/// A call that sends the blocks `sent` and receives the blocks `received`.
pub(super) fn exchange_blocks<T: Datatype>(
    kind: Kind,
    mut buffers: Buffers<T>,
    sent: Blocks<'_>,
    received: Blocks<'_>,
) -> Fallible<Collective> {
    let recv = received.select_mut::<T>(kind, &mut buffers.output)?;
    let send = match buffers.in_place {
        true => recv.clone(),
        false => sent.select::<T>(kind, &mut buffers.input)?,
    };
    Ok(buffers.call(kind, 0).counts(Counts { send, recv }))
}

fn alltoallv<T: Datatype>(
    _: &Comm,
    buffers: Buffers<T>,
    sent: impl IntoBlocks,
    received: impl IntoBlocks,
) -> Fallible<Collective> {
    exchange_blocks(Kind::Alltoallv, buffers, sent.blocks(), received.blocks())
}

fn alltoallv_in_place<T: Datatype>(
    _: &Comm,
    buffers: Buffers<T>,
    blocks: impl IntoBlocks,
) -> Fallible<Collective> {
    exchange_blocks(Kind::Alltoallv, buffers, blocks.blocks(), blocks.blocks())
}

pub(super) fn counted_alltoallv<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
    blocks: Blocks<'_>,
) -> Fallible<Counted<T>> {
    Ok(Counted {
        kind: Kind::Alltoallv,
        sending: Sending::blocks::<T>(Kind::Alltoallv, input, blocks, comm.block_count())?,
        sources: comm.block_count(),
        root: (),
        counts: |comm, buffers, ()| alltoall(comm, buffers),
        data: |comm, buffers, sent, received, ()| alltoallv(comm, buffers, sent, received),
    })
}

impl Comm {
    returning! {
        /// Cuts `data` into equal blocks and sends the `r`th to rank `r`. Gives the blocks that
        /// arrive, side by side in rank order.
        alltoall, ialltoall = alltoall() as "MPI_Alltoall"
            -> Vec<I::Element> = |_, data| everywhere(scaled(data, 1, 1))
    }

    filling! {
        /// Like [`alltoall`](Self::alltoall), into `output`.
        alltoall_into, ialltoall_into, alltoall_init = alltoall() as "MPI_Alltoall"
    }

    overwriting! {
        /// Like [`alltoall`](Self::alltoall), replacing `data`.
        alltoall_in_place, ialltoall_in_place, alltoall_in_place_init = alltoall() as "MPI_Alltoall"
    }

    counting! {
        /// Sends the `r`th block of `data` to rank `r`, and gives the blocks that arrive.
        alltoallv, ialltoallv = counted_alltoallv(counts: impl IntoBlocks => counts.blocks())
            as "MPI_Alltoallv" -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`alltoallv`](Self::alltoallv), into known blocks of `output`.
        alltoallv_into, ialltoallv_into, alltoallv_init
            = alltoallv(send_counts: impl IntoBlocks, recv_counts: impl IntoBlocks) as "MPI_Alltoallv"
    }

    overwriting! {
        /// Like [`alltoallv`](Self::alltoallv), replacing each block by one as long.
        alltoallv_in_place, ialltoallv_in_place, alltoallv_in_place_init
            = alltoallv_in_place(counts: impl IntoBlocks) as "MPI_Alltoallv"
    }

    counting! {
        /// Like [`alltoallv`](Self::alltoallv), with a first element and a layout for each block.
        alltoallw, ialltoallw
            = counted_alltoallv(layouts: &[(usize, Layout)] => Blocks::Layouts(layouts))
            as "MPI_Alltoallw" -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`alltoallw`](Self::alltoallw), into known layouts of `output`.
        alltoallw_into, ialltoallw_into, alltoallw_init
            = alltoallv(send_layouts: &[(usize, Layout)], recv_layouts: &[(usize, Layout)])
            as "MPI_Alltoallw"
    }

    overwriting! {
        /// Like [`alltoallw`](Self::alltoallw), replacing each block by one as long.
        alltoallw_in_place, ialltoallw_in_place, alltoallw_in_place_init
            = alltoallv_in_place(layouts: &[(usize, Layout)]) as "MPI_Alltoallw"
    }
}
