//! This process's membership of a job, and the ways in which it ends.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::Mutex;
use rankwise_transport::bootstrap::{Launch, Report, service::Side};
use rankwise_transport::{Peer, log};

use crate::comm::{Comm, Parts};
use crate::departure::Departure;
use crate::engine::{Engine, FINALIZE, StartOptions, Started, get_world_context};
use crate::error::{Error, Fallible, Result};
use crate::group::Group;
use crate::progress::Core;
use crate::raw::{Collective, Operation, Sealed};
use crate::request::Call;

/// What a rank knows about its job.
pub(crate) struct Job {
    pub rank: Peer,
    /// The ranks that were started together with this one.
    pub world: Group,
    /// For each rank of the world, a label that is equal for ranks that share memory.
    pub hosts: Arc<[u32]>,
    /// A label that is equal for the ranks on this host, whether or not they share memory.
    pub host_index: usize,
    pub host_name: String,
    pub crowded: bool,
    pub one_machine: bool,
    /// Which program of the command line this rank runs.
    pub program: usize,
    /// How many ranks the job's hosts have slots for.
    pub slot_count: usize,
}

impl Job {
    /// The number in the job of the world's rank 0.
    pub fn get_first_peer(&self) -> Peer {
        self.world.peers()[0]
    }

    /// The labels of `peers` as in [`hosts`](Self::hosts), unless some are in another world.
    pub fn find_hosts(&self, peers: &Arc<[Peer]>) -> Option<Arc<[u32]>> {
        if Arc::ptr_eq(peers, self.world.peers()) {
            return Some(self.hosts.clone());
        }
        let get_index = |peer: Peer| peer.wrapping_sub(self.get_first_peer()) as usize;
        peers.iter().map(|&peer| self.hosts.get(get_index(peer)).copied()).collect()
    }
}

pub(crate) struct Session {
    pub core: Arc<Core>,
    pub job: Job,
    /// The ranks that have spawned this one's world, until the program takes them.
    pub parent: Mutex<Option<Side>>,
    pub next_partition_tag: AtomicU32,
    departure: Arc<Departure>,
}

impl Session {
    /// Makes the session and its world communicator.
    pub fn open(core: Arc<Core>, job: Job, launch: Option<Launch>) -> Comm {
        let local = job.world.clone();
        // A lone rank of mpirun-rs may gain peers.
        let has_peers = local.size() > 1 || core.has_launcher();
        let departure = Departure::prepare(core.clone(), launch, has_peers);
        let context = get_world_context(job.get_first_peer());
        let (parent, next_partition_tag) = Default::default();
        let session = Arc::new(Session { core, job, parent, next_partition_tag, departure });
        let parts = Parts { context, local, remote: None, topology: None };
        let world = Comm::assemble(session, parts);
        world.set_name("world");
        world
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.departure.leave(false);
    }
}

/// The part of `finalize` before its barrier.
struct Finalize;

impl Sealed for Finalize {
    unsafe fn start(
        &mut self,
        _: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        engine.start_finalize(options).map(Started::Pending)
    }
}

impl Operation for Finalize {}

impl Comm {
    /// Ends this rank's part in the job, on all communicators. MPI's name is `MPI_Finalize`.
    ///
    /// It delivers what is queued, lets dropped `i` operations run out, and waits for the other
    /// ranks of its world. It fails if a message to this rank was never received, or with the first error
    /// that no other call has returned. A program that exits without it loses no completed send.
    ///
    /// An exit handler may call it. In a forked child, which inherits such handlers, it does nothing.
    ///
    /// # Cancel safety
    /// Once polled, no other operation can start, whether or not it is polled to its end.
    #[track_caller]
    pub fn finalize(&self) -> Call<impl Future<Output = Result<()>> + Send> {
        let site = std::panic::Location::caller();
        Call(async move {
            if self.session().departure.is_forked_child() {
                return Ok(());
            }
            // SAFETY: it has no buffers.
            unsafe { self.launch_at(Finalize, site, (), |(), done| done.map(drop)) }.await?;
            // The barrier is not the program's own, so it stays out of the figures.
            self.core().report_stats(true);
            let session = self.session();
            let local = session.job.world.clone();
            let parts = Parts { context: FINALIZE, local, remote: None, topology: None };
            let everyone = Comm::assemble(session.clone(), parts);
            everyone.set_name("the job, in finalize");
            // SAFETY: it has no buffers.
            let met = unsafe { everyone.perform_at(Collective::barrier(), site) }.await;
            let report = self.core().lock().check_unreported();
            report.as_ref().err().inspect(|error| self.core().report_blame(error));
            let forgotten_count = self.core().lock().count_forgotten_receives();
            if forgotten_count > 0 {
                log!(
                    WARN,
                    "{forgotten_count} message(s) matched plain receives that were forgotten"
                );
            }
            self.core().report(&Report::Finalized);
            session.departure.leave(met.is_ok());
            match met {
                // Whether a rank that left early fails the job is for the launcher to say.
                Ok(_) | Err(Error::RankLost { .. }) => Ok(report?),
                Err(error) => Err(error),
            }
        })
    }

    /// Ends the whole job at once, with this exit status. MPI's name is `MPI_Abort`.
    ///
    /// It flushes standard output and C's streams, and runs no exit handlers.
    pub fn abort(&self, status: i32) -> ! {
        self.session().departure.abort(status)
    }

    /// The name of the host that this rank runs on. MPI's name is `MPI_Get_processor_name`.
    pub fn host_name(&self) -> &str {
        &self.session().job.host_name
    }

    /// How many ranks the job's hosts have slots for, which tells how many to
    /// [`spawn`](Self::spawn). MPI's name is `MPI_UNIVERSE_SIZE`.
    pub fn universe_size(&self) -> usize {
        self.session().job.slot_count
    }

    /// Which program of the launcher's command line this rank runs, counted from 0.
    /// MPI's name is `MPI_APPNUM`.
    pub fn program_index(&self) -> usize {
        self.session().job.program
    }
}
