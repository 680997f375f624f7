//! Collectives along the edges of a communicator's topology.
//!
//! Blocks are in the order of the topology's sources and destinations: on a grid, the lower and
//! then the upper neighbour of each dimension.

use std::convert::identity;

use rankwise_datatype::{Datatype, Layout, RawBuffer};

use super::alltoall::exchange_blocks;
use super::buffers::{Buffers, equal_block, invalid};
use super::counted::{Counted, Sending, counting};
use super::forms::{everywhere, filling, returning, scaled};
use super::gather::collect_blocks;
use super::{Blocks, IntoBlocks, Ragged};
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Kind};

/// How many sources and destinations this rank has.
#[inline]
fn degrees(comm: &Comm, kind: Kind) -> Fallible<(usize, usize)> {
    let edges = comm.team().neighbours.as_deref();
    let edges = edges.ok_or_else(|| invalid(kind, "it needs a communicator with a topology"))?;
    Ok((edges.sources.len(), edges.destinations.len()))
}

/// The same for sizing a result, before a missing topology is reported.
fn degrees_or_zero(comm: &Comm) -> (usize, usize) {
    degrees(comm, Kind::NeighborAlltoall).unwrap_or_default()
}

#[inline]
fn neighbor_allgather<T: Datatype>(_: &Comm, buffers: Buffers<T>) -> Fallible<Collective> {
    let bytes = buffers.input.len();
    Ok(buffers.call(Kind::NeighborAllgather, bytes))
}

fn neighbor_allgatherv<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    counts: impl IntoBlocks,
) -> Fallible<Collective> {
    collect_blocks(comm, Kind::NeighborAllgatherv, buffers, counts.blocks())
}

#[inline]
fn neighbor_alltoall<T: Datatype>(comm: &Comm, buffers: Buffers<T>) -> Fallible<Collective> {
    let kind = Kind::NeighborAlltoall;
    let bytes = match degrees(comm, kind)? {
        (sources, 0) => equal_block::<T>(kind, &buffers.output, sources)?,
        (_, destinations) => equal_block::<T>(kind, &buffers.input, destinations)?,
    };
    Ok(buffers.call(kind, bytes))
}

fn neighbor_alltoallv<T: Datatype>(
    _: &Comm,
    buffers: Buffers<T>,
    sent: impl IntoBlocks,
    received: impl IntoBlocks,
) -> Fallible<Collective> {
    exchange_blocks(Kind::NeighborAlltoallv, buffers, sent.blocks(), received.blocks())
}

fn counted_allgatherv<T: Datatype>(comm: &Comm, input: RawBuffer) -> Fallible<Counted<T>> {
    let kind = Kind::NeighborAllgatherv;
    Ok(Counted {
        kind,
        sending: Sending::whole::<T>(input),
        sources: degrees(comm, kind)?.0,
        root: (),
        counts: |comm, buffers, ()| neighbor_allgather(comm, buffers),
        data: |comm, buffers, _, received, ()| neighbor_allgatherv(comm, buffers, received),
    })
}

fn counted_alltoallv<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
    blocks: Blocks<'_>,
) -> Fallible<Counted<T>> {
    let kind = Kind::NeighborAlltoallv;
    let (sources, destinations) = degrees(comm, kind)?;
    Ok(Counted {
        kind,
        sending: Sending::blocks::<T>(kind, input, blocks, destinations)?,
        sources,
        root: (),
        counts: |comm, buffers, ()| neighbor_alltoall(comm, buffers),
        data: |comm, buffers, sent, received, ()| neighbor_alltoallv(comm, buffers, sent, received),
    })
}

impl Comm {
    returning! {
        /// Sends `data` to each neighbour, and gives theirs, side by side: on a grid, the lower
        /// and then the upper one's for each dimension. Beyond a grid's edge the block is zeros.
        neighbor_allgather, ineighbor_allgather = neighbor_allgather() as "MPI_Neighbor_allgather"
            -> Vec<I::Element> = |comm, data| everywhere(scaled(data, degrees_or_zero(comm).0, 1))
    }

    filling! {
        /// Like [`neighbor_allgather`](Self::neighbor_allgather), into `output`. Beyond a grid's
        /// edge the block stays as it is.
        neighbor_allgather_into, ineighbor_allgather_into, neighbor_allgather_init
            = neighbor_allgather() as "MPI_Neighbor_allgather"
    }

    counting! {
        /// Like [`neighbor_allgather`](Self::neighbor_allgather), with blocks of any lengths.
        /// Beyond a grid's edge the block is empty.
        neighbor_allgatherv, ineighbor_allgatherv = counted_allgatherv()
            as "MPI_Neighbor_allgatherv" -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`neighbor_allgatherv`](Self::neighbor_allgatherv), into known blocks of `output`.
        neighbor_allgatherv_into, ineighbor_allgatherv_into, neighbor_allgatherv_init
            = neighbor_allgatherv(counts: impl IntoBlocks) as "MPI_Neighbor_allgatherv"
    }

    returning! {
        /// Cuts `data` into equal blocks, one for each neighbour, and gives the blocks that arrive.
        /// A rank with sources but no destinations cannot tell their length, and needs
        /// [`neighbor_alltoall_into`](Self::neighbor_alltoall_into).
        neighbor_alltoall, ineighbor_alltoall = neighbor_alltoall() as "MPI_Neighbor_alltoall"
            -> Vec<I::Element> = |comm, data| {
                let (sources, destinations) = degrees_or_zero(comm);
                everywhere(scaled(data, sources, destinations))
            }
    }

    filling! {
        /// Like [`neighbor_alltoall`](Self::neighbor_alltoall), into `output`. Beyond a grid's
        /// edge the block stays as it is.
        neighbor_alltoall_into, ineighbor_alltoall_into, neighbor_alltoall_init
            = neighbor_alltoall() as "MPI_Neighbor_alltoall"
    }

    counting! {
        /// Sends each neighbour its block of `data`, and gives the blocks that arrive.
        neighbor_alltoallv, ineighbor_alltoallv
            = counted_alltoallv(counts: impl IntoBlocks => counts.blocks())
            as "MPI_Neighbor_alltoallv" -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`neighbor_alltoallv`](Self::neighbor_alltoallv), into known blocks of `output`.
        neighbor_alltoallv_into, ineighbor_alltoallv_into, neighbor_alltoallv_init
            = neighbor_alltoallv(send_counts: impl IntoBlocks, recv_counts: impl IntoBlocks)
            as "MPI_Neighbor_alltoallv"
    }

    counting! {
        /// Like [`neighbor_alltoallv`](Self::neighbor_alltoallv), with a first element and a
        /// layout for each block.
        neighbor_alltoallw, ineighbor_alltoallw
            = counted_alltoallv(layouts: &[(usize, Layout)] => Blocks::Layouts(layouts))
            as "MPI_Neighbor_alltoallw" -> Ragged<I::Element> = |_| identity
    }

    filling! {
        /// Like [`neighbor_alltoallw`](Self::neighbor_alltoallw), into known layouts of `output`.
        neighbor_alltoallw_into, ineighbor_alltoallw_into, neighbor_alltoallw_init
            = neighbor_alltoallv(send_layouts: &[(usize, Layout)], recv_layouts: &[(usize, Layout)])
            as "MPI_Neighbor_alltoallw"
    }
}
