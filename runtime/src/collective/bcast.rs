//! Broadcasts.

use rankwise_datatype::{Datatype, RawBuffer};

use super::Root;
use super::buffers::Buffers;
use super::forms::overwriting;
use crate::Comm;
use crate::error::Fallible;
use crate::raw::{Collective, Kind};

/// A raw broadcast has only an output, which the root reads and never writes.
#[inline(always)]
pub(super) fn bcast<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let role = comm.role(root);
    let data = match (role.leads, role.follows) {
        (true, _) if !buffers.in_place => buffers.input,
        (false, false) => RawBuffer::empty(),
        _ => buffers.output,
    };
    Ok(Collective::new(Kind::Bcast, data.len()).output(data).root(role.root))
}

impl Comm {
    overwriting! {
        /// Copies the root's `data` into every other rank's, which must be as long.
        bcast, ibcast, bcast_init = bcast(root: impl Into<Root>) as "MPI_Bcast"
    }
}
