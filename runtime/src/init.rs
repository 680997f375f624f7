//! Joining the job.

use std::hash::BuildHasher;
use std::sync::Arc;

use rankwise_collectives::Selector;
use rankwise_transport::bootstrap::Launch;
use rankwise_transport::settings::{Settings, TransportChoice};
use rankwise_transport::{Exchange, Mesh, MeshConfig, Peer, log, machine};
use rustc_hash::FxBuildHasher;

use crate::comm::Comm;
use crate::departure;
use crate::engine::{Config, Engine, MIN_OFFERED, TypeCheck};
use crate::error::{Error, Result};
use crate::group::Group;
use crate::observe;
use crate::progress::{BackgroundThread, Core, Timing};
use crate::request::Call;
use crate::session::{Job, Session};
use crate::sim::shuffled_if_asked;

/// The most ranks in a job: a collective's envelope has this much room for its root.
const MAX_RANKS: usize = 1 << 20;

/// Where the conventions of an interface built on [`raw`](crate::raw) differ from Rust's.
#[derive(Debug, Clone, Copy)]
pub struct Conventions {
    /// How types are compared, unless the settings turn that off.
    pub types: TypeCheck,
    /// Whether a user's operator may run on the background thread, outside any call.
    pub background_operators: bool,
    /// Whether stall reports and traces give the Rust file and line of each call, which mean
    /// nothing to a program in another language.
    pub sites: bool,
}

/// Joins the job, and gives the communicator of all its ranks. MPI's name is `MPI_Init`.
///
/// With no launcher, the process is a job of one rank.
///
/// # Cancel safety
/// If it is dropped once polled, the rank joins and leaves again.
pub fn init() -> Call<impl Future<Output = Result<Comm>> + Send> {
    init_with(Conventions { types: TypeCheck::Exact, background_operators: true, sites: true })
}

/// [`init`], for an interface with other conventions.
pub fn init_with(conventions: Conventions) -> Call<impl Future<Output = Result<Comm>> + Send> {
    Call(async move {
        let (joined, world) = tokio::sync::oneshot::channel();
        // Waiting for the other ranks blocks, so the background thread does that first.
        let background = move || match join(conventions) {
            Ok((world, thread)) => {
                let core = world.session().core.clone();
                drop(joined.send(Ok(world)));
                thread.run(&core);
            }
            Err(error) => drop(joined.send(Err(error))),
        };
        departure::watch_current_thread();
        machine::spawn_without_signals("rankwise", background).map_err(start)?;
        let world = world.await.map_err(|_| start("the background thread panicked"))??;
        world.meet_parent().await?;
        Ok(world)
    })
}

fn start(cause: impl ToString) -> Error {
    Error::Start(cause.to_string())
}

impl Config {
    pub(crate) fn from_settings(settings: &Settings, types: TypeCheck) -> Result<Config> {
        Ok(Config {
            budget: settings.budget,
            eager_limit: settings.eager_limit,
            min_offered: MIN_OFFERED,
            sync_sends: settings.sync_sends,
            is_supervised: false,
            types: if settings.type_checks { types } else { TypeCheck::Off },
            selector: Selector::new(&settings.algorithm, settings.tuning.as_deref())
                .map_err(start)?,
        })
    }
}

/// The settings that all ranks must share, each with a digest of its value.
fn shared_settings(settings: &Settings) -> [(&'static str, u64); 3] {
    [
        ("RANKWISE_BUDGET", FxBuildHasher.hash_one(settings.budget)),
        ("RANKWISE_ALGORITHM", FxBuildHasher.hash_one(&settings.algorithm)),
        ("RANKWISE_TUNING", FxBuildHasher.hash_one(&settings.tuning)),
    ]
}

fn join(conventions: Conventions) -> Result<(Comm, BackgroundThread)> {
    let settings = Settings::from_env().map_err(start)?;
    let mut config = Config::from_settings(&settings, conventions.types)?;
    let mut launch = Launch::from_env().map_err(start)?;
    let (rank, size) = (launch.rank(), launch.size());
    if size > MAX_RANKS {
        return Err(start(format!("the job has {size} ranks, and the limit is {MAX_RANKS}")));
    }
    let control = launch.take_control();
    config.is_supervised = control.is_some();
    let world = launch.get_first_peer()..launch.get_first_peer() + size as Peer;
    let peer = world.start + rank as Peer;
    observe::start(&settings, peer as usize, control.is_some());
    let wiring = MeshConfig {
        tcp_only: settings.transport == TransportChoice::Tcp,
        shm_only: settings.transport == TransportChoice::Shm,
        encryption: settings.encryption,
        interfaces: settings.interfaces.clone(),
        ports: settings.ports.clone(),
        peer_timeout: settings.peer_timeout,
        ring_bytes: settings.ring_bytes,
        pool_bytes: settings.pool_bytes,
    };
    let shared = shared_settings(&settings);
    let note = shared.map(|(_, digest)| digest.to_le_bytes());
    let (mesh, census) = Mesh::connect(&mut launch, &wiring, note.as_flattened()).map_err(start)?;
    for (other, theirs) in census.notes.iter().enumerate() {
        if let Some(at) = theirs.chunks(8).zip(&note).position(|(theirs, ours)| theirs != ours) {
            let name = shared[at].0;
            return Err(start(format!("ranks {rank} and {other} have different values of {name}")));
        }
    }

    let (thread, platform) = BackgroundThread::prepare(&mesh).map_err(start)?;
    let recorder = observe::create_recorder(&settings, peer, conventions.sites);
    let mut engine =
        Engine::new(peer, world.clone(), shuffled_if_asked(mesh, peer as usize)?, config, recorder);
    let timing = Timing::new(census.crowded_here, engine.peers().has_network(), settings.spin);
    let core = Arc::new(Core::new(engine, platform, timing).configure(control, conventions));
    core.start_reporting().map_err(start)?;
    log!(
        DEBUG,
        rank,
        size,
        host = census.names[rank],
        crowded = census.crowded_here,
        "joined the job"
    );
    let job = Job {
        rank: peer,
        world: Group::of(world.clone().collect()),
        hosts: census.hosts.into(),
        host_index: world.start as usize + census.first_here,
        host_name: census.names[rank].clone(),
        slot_count: launch.get_slot_count(),
        crowded: census.crowded_anywhere,
        one_machine: census.one_machine,
        program: launch.appnum(),
    };
    Ok((Session::open(core, job, Some(launch)), thread))
}
