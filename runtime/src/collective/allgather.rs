//! Collecting every rank's block on every rank.

use std::convert::identity;

use rankwise_datatype::{Datatype, RawBuffer};

use super::buffers::{Buffers, equal_block};
use super::counted::{Counted, Sending, counting};
use super::forms::{everywhere, filling, overwriting, returning, scaled};
use super::gather::collect_blocks;
use super::{IntoBlocks, Ragged};
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Counts, Kind};

#[inline(always)]
fn allgather<T: Datatype>(comm: &Comm, buffers: Buffers<T>) -> Fallible<Collective> {
    let bytes = match buffers.in_place {
        true => equal_block::<T>(Kind::Allgather, &buffers.output, comm.block_count())?,
        false => buffers.input.len(),
    };
    exchange_equal_blocks(comm, Kind::Allgather, buffers, bytes)
}

/// A call that sends blocks of `bytes`. Between two groups, those received may have another size.
#[inline(always)]
pub(super) fn exchange_equal_blocks<T: Datatype>(
    comm: &Comm,
    kind: Kind,
    buffers: Buffers<T>,
    bytes: usize,
) -> Fallible<Collective> {
    let remote = comm.team().remote;
    if remote == 0 {
        return Ok(buffers.call(kind, bytes));
    }
    let recv = vec![equal_block::<T>(kind, &buffers.output, remote)?; remote];
    Ok(buffers.call(kind, bytes).counts(Counts { send: Vec::new(), recv }))
}

fn allgatherv<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    counts: impl IntoBlocks,
) -> Fallible<Collective> {
    collect_blocks(comm, Kind::Allgatherv, buffers, counts.blocks())
}

pub(super) fn counted_allgatherv<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
) -> Fallible<Counted<T>> {
    Ok(Counted {
        kind: Kind::Allgatherv,
        sending: Sending::whole::<T>(input),
        sources: comm.block_count(),
        root: (),
        counts: |comm, buffers, ()| allgather(comm, buffers),
        data: |comm, buffers, _, received, ()| allgatherv(comm, buffers, received),
    })
}

impl Comm {
    returning! {
        /// Gives every rank all ranks' `data`, side by side in rank order. All are equally long.
        allgather, iallgather = allgather() as "MPI_Allgather"
            -> Vec<I::Element> = |comm, data| everywhere(scaled(data, comm.block_count(), 1))
    }

    filling! {
        /// Like [`allgather`](Self::allgather), into `output`.
        allgather_into, iallgather_into, allgather_init = allgather() as "MPI_Allgather"
    }

    overwriting! {
        /// Like [`allgather`](Self::allgather). `data` has room for all blocks, with this rank's
        /// in place.
        allgather_in_place, iallgather_in_place, allgather_in_place_init
            = allgather() as "MPI_Allgather"
    }

    counting! {
        /// Gives every rank all ranks' `data`, of any lengths.
        allgatherv, iallgatherv = counted_allgatherv() as "MPI_Allgatherv"
            -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`allgatherv`](Self::allgatherv), into known blocks of `output`.
        allgatherv_into, iallgatherv_into, allgatherv_init
            = allgatherv(counts: impl IntoBlocks) as "MPI_Allgatherv"
    }

    overwriting! {
        /// Like [`allgatherv_into`](Self::allgatherv_into). `data` has room for all blocks, with
        /// this rank's in place.
        allgatherv_in_place, iallgatherv_in_place, allgatherv_in_place_init
            = allgatherv(counts: impl IntoBlocks) as "MPI_Allgatherv"
    }
}
