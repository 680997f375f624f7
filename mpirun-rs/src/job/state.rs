//! A running job's state, and what each event means for it.

mod observe;
mod spawning;
mod stopping;

use std::{io, ops::Range};

use libc::{SIGINT, SIGTERM, SIGTSTP};
use rankwise_transport::{
    bootstrap::{Notice, Report},
    settings::Settings,
};
use rustix::process::{Signal, getpid, kill_process};
use tokio::{sync::mpsc::UnboundedSender, time::Instant};

use super::{
    Happening, Layout,
    directory::Directory,
    hosts::Hosts,
    input,
    plan::Planner,
    verdict::{self, Cause, Rank},
};
use crate::{
    Job, Outcome,
    output::{self, Chunk, Printer},
    protocol::{Ending, Entries, Event, Input, Order, Step},
    report::{
        stall::{Occasion, Watch},
        stats::Tally,
        trace::Trace,
    },
    signals,
};
use stopping::{MOMENT, Phase};

/// Ranks that were started together.
#[derive(Default)]
struct World {
    ranks: Range<u32>,
    /// The ranks in the PMI barrier, and what they have put.
    barrier: (Vec<u32>, Entries),
    /// The first rank that ended outside a barrier. No barrier can complete after that.
    departed: Option<u32>,
    /// Whether it has been killed because its spawn failed.
    is_discarded: bool,
}

pub struct State<'a> {
    job: &'a Job,
    planner: Planner,
    hosts: Hosts,
    worlds: Vec<World>,
    places: Vec<usize>,
    ranks: Vec<Rank>,
    alive: usize,
    spawns: spawning::Spawns,
    directory: Directory,
    phase: Phase,
    deadline: Option<Instant>,
    cause: Option<Cause>,
    printer: Printer,
    watch: Watch,
    trace: Option<Trace>,
    tally: Option<Tally>,
    /// The rank that has the terminal. While it runs, Ctrl-C is meant for it.
    at_terminal: Option<u32>,
    input_taken: Option<std::sync::mpsc::Sender<()>>,
}

impl<'a> State<'a> {
    /// Starts the job's first world. An error means that no rank was started.
    pub fn start(
        job: &'a Job,
        layout: Layout,
        (printer, capture): (Printer, bool),
        inbox: UnboundedSender<Happening>,
    ) -> io::Result<State<'a>> {
        let variables = job.variables.iter().cloned();
        let settings = Settings::from_variables(variables).map_err(io::Error::other)?;
        let mut state = State {
            job,
            planner: Planner::new(&layout, capture)?,
            trace: settings.trace.as_ref().map(|path| Trace::create(path, &layout)).transpose()?,
            hosts: Hosts::new(layout.sites, inbox, layout.limits),
            worlds: Vec::new(),
            places: Vec::new(),
            ranks: Vec::new(),
            alive: 0,
            spawns: Default::default(),
            directory: Directory::default(),
            phase: Phase::Running,
            deadline: None,
            cause: None,
            printer,
            watch: Watch::new(settings.stall_after),
            tally: Tally::create(&settings)?,
            at_terminal: None,
            input_taken: None,
        };
        state.start_world(job, layout.places).map(|_| state)
    }

    /// Starts `job`'s programs on the sites `places`, and returns their ranks.
    fn start_world(&mut self, job: &Job, places: Vec<usize>) -> io::Result<Range<u32>> {
        let ranks = self.ranks.len() as u32..(self.ranks.len() + places.len()) as u32;
        let plans = self.planner.create_plans(job, ranks.start, &places)?;
        output::create_files(job, ranks.clone())?;
        for (host, plan) in self.hosts.iter().zip(&plans) {
            for rank in &plan.ranks {
                match rank.input {
                    Input::Terminal => self.at_terminal = Some(rank.rank),
                    Input::Relayed => self.input_taken = Some(input::relay(host.orders.clone())?),
                    Input::Nothing | Input::Inherited => {}
                }
            }
        }
        self.hosts.start_world(plans);
        let create_rank =
            |&site: &usize| Rank { host: self.hosts[site].name.clone(), ..Rank::default() };
        self.ranks.extend(places.iter().map(create_rank));
        self.alive += places.len();
        self.places.extend(places);
        self.worlds.push(World { ranks: ranks.clone(), ..World::default() });
        self.watch.set_rank_count(self.ranks.len());
        self.tally.iter_mut().for_each(|tally| tally.set_rank_count(self.ranks.len()));
        Ok(ranks)
    }

    fn get_world(&mut self, rank: u32) -> &mut World {
        let index = self.worlds.partition_point(|world| world.ranks.end <= rank);
        &mut self.worlds[index]
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn is_over(&self) -> bool {
        !self.hosts.iter().any(|host| host.is_busy())
    }

    /// When to call [`State::escalate`].
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn conclude(mut self) -> (Outcome, Printer, Hosts) {
        self.finish_reports();
        (verdict::judge(self.cause.as_ref(), &self.ranks), self.printer, self.hosts)
    }

    pub fn handle(&mut self, happening: Happening) {
        match happening {
            Happening::Event(host, event) => self.on_event(host, event),
            Happening::Lost(host, reason) => self.on_loss(host, reason),
            Happening::Signal(SIGINT) if self.at_terminal.is_some() => {}
            Happening::Signal(SIGTSTP) => {
                self.hosts
                    .iter_mut()
                    .for_each(|host| host.is_suspending = host.is_up && host.is_busy());
                self.broadcast(&Order::Suspend);
                self.suspend_once_confirmed();
            }
            Happening::Signal(signal) => self.on_signal(signal, ""),
            Happening::OutputFailed(cause) => self.stop(cause, SIGTERM),
        }
        self.print_stall_report();
    }

    fn on_event(&mut self, host: usize, event: Event) {
        match event {
            Event::Up => self.hosts[host].is_up = true,
            Event::Started { rank, pid, cpus } => {
                self.ranks[rank as usize].pid = Some(pid);
                if self.job.report_bindings {
                    let list = cpus.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
                    let how = if cpus.is_empty() { "not bound" } else { "bound to CPUs " };
                    self.printer
                        .note(&format!("{} is {how}{list}", verdict::name(rank, &self.ranks)));
                }
            }
            Event::Failed { first_rank, message, .. } if self.is_being_spawned(first_rank) => {
                self.fail_spawn(message)
            }
            Event::Failed { first_rank, .. } if self.get_world(first_rank).is_discarded => {}
            Event::Failed { status, message, .. } => {
                self.stop(Cause::Other { status, message }, SIGTERM)
            }
            Event::Output { rank, stream, bytes } => {
                let agent = Some(self.hosts[host].orders.clone());
                self.printer.print(Chunk { source: Some(rank), stream, bytes, agent });
            }
            Event::Pmi { rank, step } => self.on_pmi(rank, step),
            Event::Report { rank, report } => self.on_report(rank, report),
            Event::Ended { rank, ending } => self.on_ending(rank, ending),
            Event::InputTaken => self.input_taken.iter().for_each(|taken| _ = taken.send(())),
            Event::Suspended => self.confirm_suspension(host),
            Event::Signalled(signal) => {
                self.on_signal(signal, &format!(" on {}", self.hosts[host].name))
            }
            Event::Done(first_rank) => {
                self.hosts[host].world_count = self.hosts[host].world_count.saturating_sub(1);
                if !self.hosts[host].is_busy() {
                    self.confirm_suspension(host);
                }
                // Normally no rank is left to be lost.
                let ranks = self.get_world(first_rank).ranks.clone();
                self.lose_ranks(host, ranks, "its agent did not start the rank");
            }
        }
    }

    fn on_report(&mut self, rank: u32, report: Report) {
        match report {
            Report::Finalized => {
                self.ranks[rank as usize].finalized = true;
                self.on_rank_leaving(rank);
            }
            Report::Call(id, request) => self.on_call((rank, id), request),
            Report::Cancel(id) => self.on_cancel((rank, id)),
            Report::Listening(card) => self.on_listening(rank, card),
            Report::PeersAdded(result) => self.on_peers_added(rank, result),
            Report::Blame(blame) => self.ranks[rank as usize].blame = Some(blame),
            Report::MismatchedCall(call) => self.ranks[rank as usize].mismatched_call = Some(call),
            Report::Pulse(pulse) => self.watch.on_pulse(rank, pulse),
            Report::Snapshot(survey, snapshot) => self.watch.on_snapshot(rank, survey, snapshot),
            Report::Stats { stats, last } => self.on_stats(rank, stats, last),
            Report::Trace(marks) => {
                self.traced(rank, |trace, site| trace.on_marks(site, rank, marks))
            }
            Report::Clock { asked, read } => {
                self.traced(rank, |trace, site| trace.on_clock(site, rank, (asked, read)))
            }
            Report::Unreachable { rank: far, cause } => self.on_unreachable(rank, far, cause),
            Report::Needed { rank: needed } => {
                // Once ranks are being signalled, their leaving is the launcher's own doing.
                let in_time = self.phase < Phase::Signalled;
                if let Some(left) = self.ranks.get_mut(needed as usize).filter(|_| in_time) {
                    left.missed_by.get_or_insert(rank);
                    self.ranks[rank as usize].missed.get_or_insert(needed);
                    self.fail(needed);
                }
            }
        }
    }

    fn on_unreachable(&mut self, rank: u32, far: u32, cause: Box<str>) {
        let Some(known) = self.ranks.get_mut(far as usize) else { return };
        // A rank that has ended is out of reach for that reason.
        if let Some(cause) = known.ending.as_ref().map(Ending::to_string) {
            return self.notify(rank, Notice::Gone { rank: far, cause, failed: false });
        }
        // Survivors can agree only if one end of a broken link goes.
        let is_evicted = self.job.keep_going && self.ranks[rank as usize].cut_off_from.is_some();
        if !is_evicted {
            self.ranks[far as usize].cut_off_from.get_or_insert((rank, cause));
            self.fail(far);
            if self.job.keep_going {
                self.notify(far, Notice::Evict);
            }
        }
    }

    fn on_pmi(&mut self, rank: u32, step: Step) {
        self.watch.stir();
        let known = &mut self.ranks[rank as usize];
        match step {
            Step::Init { listens } => (known.session, known.finalized) = (Some(listens), false),
            Step::Finalize => {
                known.session = None;
                self.on_rank_leaving(rank);
            }
            Step::Barrier(entries) => {
                let is_new = !std::mem::replace(&mut known.in_barrier, true);
                let (waiting, puts) = &mut self.get_world(rank).barrier;
                waiting.extend(is_new.then_some(rank));
                puts.extend(entries);
                self.check_barrier(rank);
            }
            Step::Abort { status, message } => {
                if !self.is_running() && !message.is_empty() {
                    self.printer.note(&format!("rank {rank} aborted too: {message}"));
                }
                self.ranks[rank as usize].abort.get_or_insert((status, message));
                self.stop_after_abort(rank);
            }
        }
    }

    /// Releases or fails the barrier of `rank`'s world, if that is due.
    fn check_barrier(&mut self, rank: u32) {
        let World { ranks, barrier, departed, is_discarded } = self.get_world(rank);
        if barrier.0.len() == ranks.len() {
            let (waiting, entries) = std::mem::take(barrier);
            waiting.iter().for_each(|&rank| self.ranks[rank as usize].in_barrier = false);
            self.broadcast(&Order::Release(rank, entries));
        } else if let (Some(left), Some(waiting)) = (*departed, barrier.0.first().copied())
            && !*is_discarded
            && self.is_running()
        {
            self.ranks[left as usize].missed_by.get_or_insert(waiting);
            self.stop(Cause::Rank(left), SIGTERM);
        }
    }

    fn on_ending(&mut self, rank: u32, ending: Ending) {
        self.watch.stir();
        if self.is_being_spawned(rank) {
            let name = verdict::name(rank, &self.ranks);
            self.fail_spawn(format!("{name} {ending} before it had joined the job"));
        }
        let (alone, is_discarded) = (self.ranks.len() == 1, self.get_world(rank).is_discarded);
        let known = &mut self.ranks[rank as usize];
        let (cause, failed) = (ending.to_string(), ending != Ending::Exited(0));
        (known.ending, known.signalled) = (Some(ending), self.phase >= Phase::Signalled);
        let fails_the_job = !is_discarded && (failed || known.skipped_finalize() && !alone);
        if !known.finalized {
            self.broadcast(&Order::Notify(
                None,
                Notice::Gone { rank, cause: cause.clone(), failed },
            ));
        }
        self.alive -= 1;
        self.at_terminal.take_if(|lent| *lent == rank);
        self.get_world(rank).departed.get_or_insert(rank);
        if fails_the_job {
            if self.job.keep_going && failed && self.is_running() && self.alive > 0 {
                let name = verdict::name(rank, &self.ranks);
                self.printer.note(&format!("{name} {cause}; the others keep going"));
            }
            self.fail(rank);
        }
        self.check_barrier(rank);
        self.on_rank_leaving(rank);
        if self.alive == 0 && self.phase < Phase::Signalled {
            // Only what the ranks left behind can still be running.
            self.enter(Phase::Signalled, MOMENT);
        }
    }

    fn on_loss(&mut self, host: usize, reason: String) {
        if self.hosts[host].is_lost() {
            return;
        }
        self.hosts[host].give_up();
        if !self.hosts[host].is_up {
            let message = format!("cannot start ranks on {}: {reason}", self.hosts[host].name);
            if self.worlds.len() == 1 {
                return self.stop(Cause::Other { status: 1, message }, SIGTERM);
            }
            let is_there = |rank| self.places[rank] == host && self.is_being_spawned(rank as u32);
            if (0..self.ranks.len()).any(is_there) {
                self.fail_spawn(message);
            }
        }
        self.confirm_suspension(host);
        self.lose_ranks(host, 0..self.ranks.len() as u32, &reason);
    }

    /// Ends those of `ranks` that count as running on `host`.
    fn lose_ranks(&mut self, host: usize, ranks: Range<u32>, reason: &str) {
        for rank in ranks {
            if self.places[rank as usize] == host && self.ranks[rank as usize].ending.is_none() {
                self.on_ending(rank, Ending::Lost(reason.into()));
            }
        }
    }

    fn on_signal(&mut self, signal: i32, place: &str) {
        if signals::PASSED.contains(&signal) {
            self.broadcast(&Order::Signal(signal));
        } else if self.is_running() && signal == signals::REPORT {
            self.survey(Occasion::Signal);
        } else if self.is_running() && signals::FATAL.contains(&signal) {
            let message = format!("interrupted by {}{place}", signals::name(signal));
            self.stop(Cause::Other { status: 128 + signal, message }, signal);
        } else if signal == SIGINT && self.phase < Phase::Killed {
            // Only Ctrl-C cuts the grace short: a scheduler sends SIGTERM to every host at once.
            self.escalate();
        }
    }

    fn confirm_suspension(&mut self, host: usize) {
        if std::mem::take(&mut self.hosts[host].is_suspending) {
            self.suspend_once_confirmed();
        }
    }

    fn suspend_once_confirmed(&mut self) {
        if !self.hosts.iter().any(|host| host.is_suspending) {
            // Returns when the shell continues this process.
            let _ = kill_process(getpid(), Signal::STOP);
            self.broadcast(&Order::Resume);
        }
    }

    fn broadcast(&self, order: &Order) {
        self.hosts.send_to_all(order);
    }

    fn notify(&self, rank: u32, notice: Notice) {
        let host = &self.hosts[self.places[rank as usize]];
        let _ = host.orders.send(Order::Notify(Some(rank), notice));
    }
}
