//! Collecting every rank's block at a root.

use rankwise_datatype::{Datatype, RawBuffer};

use super::buffers::{Buffers, equal_block};
use super::counted::{Counted, Sending, counting};
use super::forms::{filling, only_if, overwriting, returning, scaled};
use super::{Blocks, IntoBlocks, Ragged, Root};
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Counts, Kind};

#[inline(always)]
fn gather<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let role = comm.role(root);
    let buffers = buffers.towards_root(role);
    let bytes = match role.follows && !buffers.in_place {
        true => buffers.input.len(),
        false => equal_block::<T>(Kind::Gather, &buffers.output, comm.block_count())?,
    };
    Ok(buffers.call(Kind::Gather, bytes).root(role.root))
}

#[inline(always)]
fn gatherv<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    counts: impl IntoBlocks,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let role = comm.role(root);
    let buffers = buffers.towards_root(role);
    let call = match role.leads {
        true => collect_blocks(comm, Kind::Gatherv, buffers, counts.blocks())?,
        false => {
            let bytes = buffers.input.len();
            buffers.call(Kind::Gatherv, bytes)
        }
    };
    Ok(call.root(role.root))
}

/// A call in which this rank sends one block and receives `blocks`.
#[inline(always)]
pub(super) fn collect_blocks<T: Datatype>(
    comm: &Comm,
    kind: Kind,
    mut buffers: Buffers<T>,
    blocks: Blocks<'_>,
) -> Fallible<Collective> {
    let recv = blocks.select_mut::<T>(kind, &mut buffers.output)?;
    let own = recv.get(comm.rank()).filter(|_| buffers.in_place);
    let bytes = own.copied().unwrap_or(buffers.input.len());
    Ok(buffers.call(kind, bytes).counts(Counts { send: Vec::new(), recv }))
}

pub(super) fn counted_gatherv<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
    root: Root,
) -> Fallible<Counted<T, Root>> {
    Ok(Counted {
        kind: Kind::Gatherv,
        sending: Sending::whole::<T>(input),
        sources: if comm.role(root).leads { comm.block_count() } else { 0 },
        root,
        counts: gather,
        data: |comm, buffers, _, received, root| gatherv(comm, buffers, received, root),
    })
}

impl Comm {
    returning! {
        /// Gives the root every rank's `data`, side by side in rank order. All are equally long.
        gather, igather = gather(root: impl Into<Root> + Copy) as "MPI_Gather"
            -> Option<Vec<I::Element>>
            = |comm, data| only_if(comm.role(root).leads, || scaled(data, comm.block_count(), 1))
    }

    filling! {
        /// Like [`gather`](Self::gather), into the root's `output`. Other ranks' is ignored.
        gather_into, igather_into, gather_init = gather(root: impl Into<Root>) as "MPI_Gather"
    }

    overwriting! {
        /// Like [`gather`](Self::gather). The root's `data` has room for all blocks, with its own
        /// in place; another rank's is its block.
        gather_in_place, igather_in_place, gather_in_place_init
            = gather(root: impl Into<Root>) as "MPI_Gather"
    }

    counting! {
        /// Gives the root every rank's `data`, of any lengths.
        gatherv, igatherv = counted_gatherv(root: impl Into<Root> + Copy => root.into()) as "MPI_Gatherv"
            -> Option<Ragged<I::Element>> = |comm| {
                let leads = comm.role(root).leads;
                move |blocks| leads.then_some(blocks)
            }
    }

    filling! {
        /// Like [`gatherv`](Self::gatherv), into known blocks of the root's `output`. Other ranks'
        /// `output` and `counts` are ignored.
        gatherv_into, igatherv_into, gatherv_init
            = gatherv(counts: impl IntoBlocks, root: impl Into<Root>) as "MPI_Gatherv"
    }

    overwriting! {
        /// Like [`gatherv_into`](Self::gatherv_into). The root's `data` has room for all blocks,
        /// with its own in place; another rank's is its block.
        gatherv_in_place, igatherv_in_place, gatherv_in_place_init
            = gatherv(counts: impl IntoBlocks, root: impl Into<Root>) as "MPI_Gatherv"
    }
}
