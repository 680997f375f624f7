//! Communicators, and what C keeps on them.

pub mod cartesian;
pub mod create;
pub mod dynamic;
pub mod graph;
pub mod recovery;

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use rankwise::Comm;

use crate::attribute::Attributes;
use crate::errors::owner::{HandlerOwner, HandlerSlot};
use crate::errors::{Failure, Outcome, fail};
use crate::form::On;
use crate::handle::{Handle, table_of};
use crate::p2p::buffered::Attachment;
use crate::pointer::Ptr;
use crate::{abi, group, info};

pub struct Communicator {
    /// Empty until `MPI_Init`, or the `MPI_Comm_idup` that makes it, has finished.
    comm: OnceLock<Comm>,
    pub handler: HandlerSlot,
    pub attributes: Attributes,
    pub buffer: Attachment,
    name: Mutex<Vec<u8>>,
    /// How many of its failed ranks the program has acknowledged.
    acknowledged_count: AtomicUsize,
}

static WORLD: Communicator = Communicator::new();
static ALONE: Communicator = Communicator::new();

impl Communicator {
    const fn new() -> Communicator {
        Communicator {
            comm: OnceLock::new(),
            handler: Mutex::new(None),
            attributes: Attributes::new(),
            buffer: Attachment::new(),
            name: Mutex::new(Vec::new()),
            acknowledged_count: AtomicUsize::new(0),
        }
    }

    fn rename(&self, name: Vec<u8>) {
        if let Some(comm) = self.comm.get() {
            comm.set_name(&String::from_utf8_lossy(&name));
        }
        *self.name.lock() = name;
    }
}

impl Handle for abi::Comm {
    table_of!(Communicator);

    #[inline]
    fn predefined(self) -> Option<&'static Communicator> {
        match self {
            abi::COMM_WORLD => Some(&WORLD),
            abi::COMM_SELF => Some(&ALONE),
            _ => None,
        }
    }
}

impl HandlerOwner for abi::Comm {
    fn get_slot(communicator: &Communicator) -> &HandlerSlot {
        &communicator.handler
    }
}

/// Makes the predefined communicators usable.
pub fn open(world: Comm) {
    // MPI leaves the order of collectives among threads to the program.
    world.assume_ordered();
    for (place, comm, name) in [(&ALONE, world.alone(), "SELF"), (&WORLD, world, "WORLD")] {
        place.comm.get_or_init(|| comm);
        place.rename(format!("MPI_COMM_{name}").into());
    }
}

#[cold]
fn not_ready() -> Failure {
    match WORLD.comm.get() {
        None => fail!(ERR_OTHER, "MPI_Init has not been called"),
        Some(_) => fail!(ERR_COMM, "the request that makes the communicator has not completed"),
    }
}

impl abi::Comm {
    #[inline(always)]
    pub fn comm(self) -> Outcome<&'static Comm> {
        self.get()?.comm.get().ok_or_else(not_ready)
    }

    #[inline(always)]
    pub fn on(self) -> Outcome<On<'static>> {
        Ok(On { handle: self, comm: self.comm()? })
    }

    /// Whether it is valid, and this process has `rank` in it.
    pub fn has_rank(self, rank: i32) -> bool {
        self.comm().is_ok_and(|comm| comm.rank() as i32 == rank)
    }

    /// How many sources and destinations its topology gives this rank.
    pub fn degrees(self) -> Outcome<(usize, usize)> {
        let comm = self.comm()?;
        comm.topology().ok_or_else(|| fail!(ERR_TOPOLOGY, "the communicator has no topology"))?;
        let (sources, destinations) = comm.neighbors();
        Ok((sources.len(), destinations.len()))
    }

    fn remote_group(self) -> Outcome<&'static rankwise::Group> {
        self.comm()?.remote_group().ok_or_else(|| fail!(ERR_COMM, "it is no intercommunicator"))
    }
}

impl On<'_> {
    /// How many ranks a peer or a root is chosen from.
    #[inline]
    pub fn peers(self) -> usize {
        if self.comm.is_inter() { self.comm.remote_size() } else { self.comm.size() }
    }
}

pub fn comm_rank(comm: abi::Comm, rank: Ptr<i32>) -> Outcome {
    rank.write(comm.comm()?.rank() as i32)
}

pub fn comm_size(comm: abi::Comm, size: Ptr<i32>) -> Outcome {
    size.write(comm.comm()?.size() as i32)
}

pub fn comm_remote_size(comm: abi::Comm, size: Ptr<i32>) -> Outcome {
    size.write(comm.remote_group()?.size() as i32)
}

pub fn comm_test_inter(comm: abi::Comm, flag: Ptr<i32>) -> Outcome {
    flag.write(comm.comm()?.is_inter())
}

pub fn comm_group(comm: abi::Comm, into: Ptr<abi::Group>) -> Outcome {
    group::give(comm.comm()?.group().clone(), into)
}

pub fn comm_remote_group(comm: abi::Comm, into: Ptr<abi::Group>) -> Outcome {
    group::give(comm.remote_group()?.clone(), into)
}

pub fn comm_compare(first: abi::Comm, second: abi::Comm, result: Ptr<i32>) -> Outcome {
    result.write(group::likeness(first.comm()?.compare(second.comm()?)))
}

pub fn comm_get_name(comm: abi::Comm, name: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    let text = match comm {
        abi::COMM_NULL => "MPI_COMM_NULL".into(),
        _ => comm.get()?.name.lock().clone(),
    };
    length.write(name.write_text(&text, abi::MAX_OBJECT_NAME)?)
}

pub fn comm_set_name(comm: abi::Comm, name: Ptr<u8>) -> Outcome {
    comm.get()?.rename(name.text()?);
    Ok(())
}

/// It gives the hints in use, and the library uses none.
pub fn comm_get_info(comm: abi::Comm, hints: Ptr<abi::Info>) -> Outcome {
    comm.get().and_then(|_| info::info_create(hints))
}

pub fn comm_set_info(comm: abi::Comm, _hints: abi::Info) -> Outcome {
    comm.get().map(drop)
}

pub fn comm_free(comm: Ptr<abi::Comm>) -> Outcome {
    let handle = comm.read()?;
    let cleared = handle.freeable().and_then(|object| object.attributes.clear(handle.into()));
    cleared.map_err(|failure| failure.on(handle))?;
    dynamic::forget_parent(handle);
    Handle::free(comm)
}
