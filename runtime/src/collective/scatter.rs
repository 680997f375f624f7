//! Handing each rank its block from a root.

use rankwise_datatype::{Datatype, RawBuffer};

use super::buffers::{Buffers, equal_block};
use super::counted::{Counted, Sending, counting};
use super::forms::{filling, overwriting};
use super::{Blocks, IntoBlocks, Ragged, Root};
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Counts, Kind};

#[inline(always)]
fn scatter<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let role = comm.role(root);
    let buffers = buffers.away_from_root(role);
    let bytes = match role.follows && !buffers.in_place {
        true => buffers.output.len(),
        false => equal_block::<T>(Kind::Scatter, &buffers.input, comm.block_count())?,
    };
    Ok(buffers.call(Kind::Scatter, bytes).root(role.root))
}

fn scatterv<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    counts: impl IntoBlocks,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let (kind, role) = (Kind::Scatterv, comm.role(root));
    let mut buffers = buffers.away_from_root(role);
    let bytes = buffers.output.len();
    if !role.leads {
        return Ok(buffers.call(kind, bytes).root(role.root));
    }
    let send = counts.blocks().select::<T>(kind, &mut buffers.input)?;
    let bytes = send.get(comm.rank()).filter(|_| buffers.in_place).copied().unwrap_or(bytes);
    Ok(buffers.call(kind, bytes).counts(Counts { send, recv: Vec::new() }).root(role.root))
}

fn counted_scatter<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
    root: Root,
) -> Fallible<Counted<T, Root>> {
    let mut counts = Vec::new();
    if comm.role(root).leads {
        let bytes = equal_block::<T>(Kind::Scatter, &input, comm.block_count())?;
        counts = vec![bytes / T::PACKED.max(1); comm.block_count()];
    }
    Ok(Counted {
        kind: Kind::Scatter,
        data: |comm, buffers, _, _, root| scatter(comm, buffers, root),
        ..counted_scatterv(comm, input, counts.blocks(), root)?
    })
}

pub(super) fn counted_scatterv<T: Datatype>(
    comm: &Comm,
    input: RawBuffer,
    blocks: Blocks<'_>,
    root: Root,
) -> Fallible<Counted<T, Root>> {
    let role = comm.role(root);
    let sending = match role.leads {
        true => Sending::blocks::<T>(Kind::Scatterv, input, blocks, comm.block_count())?,
        false => Sending::default(),
    };
    Ok(Counted {
        kind: Kind::Scatterv,
        sending,
        sources: role.follows.into(),
        root,
        counts: scatter,
        data: |comm, buffers, sent, _, root| scatterv(comm, buffers, sent, root),
    })
}

impl Comm {
    counting! {
        /// Cuts the root's `data` into equal blocks, and gives rank `r` the `r`th. Other ranks'
        /// `data` is ignored, and they learn the length in a first round.
        scatter, iscatter = counted_scatter(root: impl Into<Root> => root.into()) as "MPI_Scatter"
            -> Vec<I::Element> = |_| Ragged::into_flat
    }

    filling! {
        /// Like [`scatter`](Self::scatter), into `output`, whose length is that of a block.
        scatter_into, iscatter_into, scatter_init = scatter(root: impl Into<Root>) as "MPI_Scatter"
    }

    overwriting! {
        /// Like [`scatter_into`](Self::scatter_into). The root's `data` holds all blocks, and is
        /// only read; another rank's receives its block.
        scatter_in_place, iscatter_in_place, scatter_in_place_init
            = scatter(root: impl Into<Root>) as "MPI_Scatter"
    }

    counting! {
        /// Gives rank `r` the `r`th block of the root's `data`. Other ranks' `data` and `counts`
        /// are ignored.
        scatterv, iscatterv = counted_scatterv(
            counts: impl IntoBlocks => counts.blocks(),
            root: impl Into<Root> => root.into()
        ) as "MPI_Scatterv" -> Vec<I::Element> = |_| Ragged::into_flat
    }

    filling! {
        /// Like [`scatterv`](Self::scatterv), into `output`, whose length is that of the block.
        scatterv_into, iscatterv_into, scatterv_init
            = scatterv(counts: impl IntoBlocks, root: impl Into<Root>) as "MPI_Scatterv"
    }

    overwriting! {
        /// Like [`scatterv_into`](Self::scatterv_into). The root's `data` holds all blocks, and is
        /// only read; another rank's receives its block.
        scatterv_in_place, iscatterv_in_place, scatterv_in_place_init
            = scatterv(counts: impl IntoBlocks, root: impl Into<Root>) as "MPI_Scatterv"
    }
}
