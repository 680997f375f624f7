//! The simulator's stand-in for the scheduler, each rank's background thread, and the launcher.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};

use fastrand::Rng;
use parking_lot::Mutex;
use rankwise_memory::HeapFile;
use rankwise_transport::Peer;

use super::endpoint::Endpoint;
use super::network::{Event, Network};
use super::platform::{SimulatedPlatform, create_timing};
use super::timing::Timing;
use super::{Holdings, Sim};
use crate::engine::observe::{get_holdings, list_unfinished_calls};
use crate::engine::{AnyTransport, Config, Engine, TypeCheck};
use crate::progress::{Background, Core, Pause};
use crate::session::{Job, Session};
use crate::{Comm, Error, Group, Result};

/// Events in a row, for each rank, in which no engine moves before programs count as spinning.
const FUTILE_EVENTS: usize = 100_000;
/// The most ranks that a deadlock's report describes.
const DESCRIBED: usize = 16;
/// The most other ranks that a rank shares its CPU with.
const MAX_CPU_MATES: usize = 3;
/// The bytes of each rank's shared heap. Beyond them a shared buffer is ordinary memory.
const REGION_LEN: usize = 64 << 20;
/// The shortest message that is offered, as the seed has it, so that short tests reach offers.
const MIN_OFFERED: [usize; 3] = [1, 64, 2048];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Running,
    /// Its program has returned, and it delivers what it still owes.
    Exiting,
    Exited,
    Killed,
}

struct Bell {
    rank: usize,
    rung: AtomicBool,
    network: Weak<Mutex<Network>>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        if !self.rung.swap(true, Relaxed)
            && let Some(network) = self.network.upgrade()
        {
            network.lock().plan_soon(self.rank, Event::Poll);
        }
    }
}

struct Process {
    core: Arc<Core>,
    /// Kept until the program returns, so that only `finalize` leaves the job before that.
    session: Cell<Option<Arc<Session>>>,
    finalized: Cell<bool>,
    bell: Arc<Bell>,
    waker: Waker,
    life: Cell<Life>,
    /// Whether its background thread waits for an alarm. Otherwise a step is planned.
    asleep: Cell<bool>,
    background: RefCell<Background>,
}

pub(super) struct World {
    pub network: Arc<Mutex<Network>>,
    processes: Vec<Process>,
    pub halted: Cell<bool>,
    running: Cell<usize>,
    futile: Cell<usize>,
    /// Programs that wait until nothing else can happen, and how often that has been so.
    pub settling: RefCell<Vec<Waker>>,
    pub settled: Cell<u64>,
}

fn placement(rng: &mut Rng, ranks: usize) -> Vec<u32> {
    let (style, width) = (rng.u8(..6), rng.u32(2..=6));
    let host = |rank| match style {
        0 | 1 => 0,
        2 => rank,
        3 => rank / width,
        4 => rank % width,
        _ => rng.u32(..width),
    };
    (0..ranks as u32).map(host).collect()
}

impl World {
    pub fn new(sim: &Sim) -> Result<(World, Vec<Comm>)> {
        if sim.ranks == 0 {
            return Err(Error::Start("a job needs at least one rank".into()));
        }
        let (mut rng, seeded) = (Rng::with_seed(sim.seed), sim.model.is_none());
        let hosts = sim.hosts.clone().unwrap_or_else(|| placement(&mut rng, sim.ranks));
        let crowded = seeded && rng.bool();
        let one_machine = seeded && rng.bool() || hosts.iter().all(|&host| host == hosts[0]);
        let timing = create_timing(seeded.then_some(&mut rng), crowded);
        let network = Network::new(&hosts, Timing::new(rng, sim.ranks, sim.model));
        let network = Arc::new(Mutex::new(network));
        let (hosts, everyone) =
            (Arc::<[u32]>::from(hosts), Group::of((0..sim.ranks as Peer).collect()));
        let heap_file = HeapFile::create(sim.ranks, REGION_LEN)
            .map_err(|error| Error::Start(error.to_string()))?;
        let (mut processes, mut comms) = (Vec::new(), Vec::new());
        for rank in 0..sim.ranks {
            let mut config = Config::from_settings(&sim.settings, TypeCheck::Exact)?;
            if seeded {
                config.min_offered = [MIN_OFFERED[sim.seed as usize % MIN_OFFERED.len()]; 2];
            }
            let shares_cpu = |&other: &usize| {
                other != rank && hosts[other] == hosts[rank] && other % 2 == rank % 2
            };
            let cpu_mates = (0..sim.ranks)
                .filter(shares_cpu)
                .take(if crowded { MAX_CPU_MATES } else { 0 })
                .collect();
            let transport = AnyTransport::Other(Box::new(Endpoint::new(
                rank,
                cpu_mates,
                network.clone(),
                heap_file.clone(),
            )));
            let engine = Engine::new(rank as Peer, 0..sim.ranks as Peer, transport, config, None);
            let platform = Box::new(SimulatedPlatform { rank, network: network.clone() });
            let core = Arc::new(Core::new(engine, platform, timing));
            let job = Job {
                rank: rank as Peer,
                world: everyone.clone(),
                hosts: Arc::clone(&hosts),
                host_index: hosts[rank] as usize,
                host_name: format!("host-{}", hosts[rank]),
                slot_count: sim.ranks,
                crowded,
                one_machine,
                program: 0,
            };
            comms.push(Session::open(core.clone(), job, None));
            let (session, finalized) = (Some(comms[rank].session().clone()).into(), false.into());
            let bell = Bell { rank, rung: false.into(), network: Arc::downgrade(&network) };
            let bell = Arc::new(bell);
            let (waker, life) = (Waker::from(bell.clone()), Life::Running.into());
            waker.wake_by_ref();
            network.lock().plan_soon(rank, Event::Alarm);
            processes.push(Process {
                core,
                session,
                finalized,
                bell,
                waker,
                life,
                asleep: true.into(),
                background: Default::default(),
            });
        }
        let (halted, running, futile, settling, settled) = Default::default();
        Ok((World { network, processes, halted, running, futile, settling, settled }, comms))
    }

    /// The rank whose turn it is.
    pub fn running(&self) -> usize {
        self.running.get()
    }

    pub fn is_killed(&self, rank: usize) -> bool {
        self.processes[rank].life.get() == Life::Killed
    }

    fn is_alive(&self, rank: usize) -> bool {
        matches!(self.processes[rank].life.get(), Life::Running | Life::Exiting)
    }

    pub fn holdings(&self, rank: usize) -> Holdings {
        get_holdings(&self.processes[rank].core.lock_in_background())
    }

    /// The tokens of `from`'s share at `to` that neither of them has.
    pub fn tokens_away(&self, from: usize, to: usize) -> i64 {
        let (spent, _) =
            self.processes[from].core.lock_in_background().peers().get_balance(to as Peer);
        spent - self.processes[to].core.lock_in_background().peers().get_balance(from as Peer).1
    }

    /// Runs the job up to the next turn of a program. `None`: the job is over.
    pub fn next_task(&self) -> Result<Option<usize>, String> {
        while !self.halted.get() {
            self.futile.update(|futile| futile + 1);
            if self.futile.get() > FUTILE_EVENTS * self.processes.len() {
                return Err(self.describe("programs keep running, but no message moves"));
            }
            let next = self.network.lock().next();
            match next {
                Some((rank, Event::Poll)) => {
                    self.running.set(rank);
                    self.processes[rank].bell.rung.store(false, Relaxed);
                    return Ok(Some(rank));
                }
                Some((rank, event)) => self.handle(rank, event),
                None if self.stir() => {}
                None if (0..self.processes.len()).any(|rank| self.is_alive(rank)) => {
                    return Err(self.describe("deadlock"));
                }
                None => break,
            }
        }
        Ok(None)
    }

    /// Gives a program its turn.
    pub fn turn<R>(&self, rank: usize, poll: impl FnOnce(&Waker) -> R) -> R {
        self.watch_progress(rank, || poll(&self.processes[rank].waker))
    }

    fn watch_progress<R>(&self, rank: usize, work: impl FnOnce() -> R) -> R {
        let count_progress =
            || self.processes[rank].core.lock_in_background().peers().progress_count();
        let (before, result) = (count_progress(), work());
        if count_progress() != before {
            self.futile.set(0);
        }
        result
    }

    /// Handles up to `events` events while a program computes. No program gets a turn.
    pub fn run_in_background(&self, events: usize) {
        let (running, mut polls) = (self.running(), Vec::new());
        self.rouse(running);
        for _ in 0..events {
            let next = self.network.lock().next();
            match next {
                Some((rank, Event::Poll)) => polls.push(rank),
                Some((rank, event)) => self.handle(rank, event),
                None => break,
            }
        }
        self.running.set(running);
        self.rouse(running);
        let mut network = self.network.lock();
        network.catch_up(running);
        polls.into_iter().for_each(|rank| network.plan_soon(rank, Event::Poll));
    }

    fn handle(&self, rank: usize, event: Event) {
        self.running.set(rank);
        match event {
            _ if !self.is_alive(rank) => {}
            Event::Poll | Event::Alarm => self.rouse(rank),
            Event::Step => self.watch_progress(rank, || self.step(rank)),
            Event::Kill => self.end(rank, Life::Killed),
            Event::Notice(gone) => {
                let killed = self.is_killed(gone);
                let cause = if killed { "it was killed" } else { "it exited" };
                self.rouse(rank);
                self.processes[rank].core.lock_in_background().on_peer_exit(
                    gone as Peer,
                    cause,
                    killed,
                );
            }
        }
    }

    fn rouse(&self, rank: usize) {
        if self.processes[rank].asleep.replace(false) {
            self.network.lock().plan_soon(rank, Event::Step);
        }
    }

    /// One turn of a rank's background thread.
    fn step(&self, rank: usize) {
        let Process { core, life, asleep, background, .. } = &self.processes[rank];
        let inquires = {
            let timing = &mut self.network.lock().timing;
            timing.mischief() && timing.mischief()
        };
        if inquires {
            core.lock_in_background().inquire();
        }
        let mut pause = background.borrow_mut().step(core);
        if life.get() == Life::Exiting {
            match core.advance_exit() {
                (_, true) => return self.end(rank, Life::Exited),
                (true, false) => pause = Pause::None,
                (false, false) => {}
            }
        }
        let mut network = self.network.lock();
        match pause {
            Pause::None | Pause::Yield => network.plan_soon(rank, Event::Step),
            Pause::Sleep(time) => {
                let end = network.nodes[rank].clock + time + network.timing.reaction(rank, true);
                network.plan(end, rank, Event::Step);
            }
            Pause::AwaitTransport(_) => asleep.set(true),
        }
    }

    /// Notes that a rank's program has returned, or been dropped.
    pub fn end_task(&self, rank: usize) {
        let process = &self.processes[rank];
        if process.life.get() == Life::Running {
            process.life.set(Life::Exiting);
            process.finalized.set(process.core.lock_in_background().is_exiting());
            process.core.lock_in_background().start_exit(false);
            self.rouse(rank);
        }
        process.session.take();
    }

    fn end(&self, rank: usize, life: Life) {
        let process = &self.processes[rank];
        process.life.set(life);
        let unannounced = life == Life::Killed || !process.finalized.get();
        // Its program is dropped in its next turn, when nothing that it does can be seen.
        process.waker.wake_by_ref();
        let mut network = self.network.lock();
        network.end(rank, life == Life::Killed);
        if unannounced {
            for other in 0..self.processes.len() {
                network.plan_soon(other, Event::Notice(rank));
            }
        }
    }

    /// With no event left, does what only time would bring about. Says whether there was any.
    fn stir(&self) -> bool {
        let mut stirred = false;
        for (rank, process) in self.processes.iter().enumerate() {
            if self.is_alive(rank) && process.core.lock_in_background().requests().has_young() {
                self.network.lock().catch_up(rank);
                self.rouse(rank);
                process.core.lock_in_background().inquire();
                stirred = true;
            }
        }
        if !stirred {
            let settling = self.settling.take();
            stirred = !settling.is_empty();
            self.settled.update(|count| count + 1);
            settling.into_iter().for_each(Waker::wake);
        }
        stirred || self.stop_lingering()
    }

    /// A kill in the last barrier can let some ranks exit unannounced, while others have frames for
    /// them that find no room. Those give up after a time.
    fn stop_lingering(&self) -> bool {
        let ranks = 0..self.processes.len();
        let lingers = |&rank: &usize| self.is_alive(rank) && self.processes[rank].finalized.get();
        let rank =
            ranks.clone().find(lingers).filter(|_| ranks.clone().any(|it| self.is_killed(it)));
        rank.inspect(|&rank| self.end(rank, Life::Exited)).is_some()
    }

    fn describe(&self, what: &str) -> String {
        let alive: Vec<_> = (0..self.processes.len()).filter(|&rank| self.is_alive(rank)).collect();
        let mut text = format!("{what}; {} rank(s) have not ended", alive.len());
        for &rank in alive.iter().take(DESCRIBED) {
            let calls = list_unfinished_calls(&self.processes[rank].core.lock_in_background());
            text += &format!("\n  rank {rank} waits for [{}]", calls.join(", "));
        }
        text
    }
}
