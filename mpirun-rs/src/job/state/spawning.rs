//! Ranks' calls to the launcher, and the steps by which a job gains a world.
//!
//! Worlds are spawned one at a time. When all ranks of one have initialized, every rank of the job
//! listens and gives its card, and then gets all cards. So any group can meet any other afterwards.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rankwise_transport::bootstrap::Notice;
use rankwise_transport::bootstrap::service::{ProgramRequest, Reply, Request, Side};

use super::State;
use crate::hosts::{self, MAX_RANKS};
use crate::job::directory::{Caller, Replies};
use crate::protocol::Order;
use crate::{Bind, Job, Program};

/// The most ranks that a job can have had, those that have ended included.
const MAX_RANKS_EVER: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Spawns {
    queue: VecDeque<(Caller, Vec<ProgramRequest>, Side)>,
    current: Option<Spawn>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Joining,
    Listening,
    AddingPeers,
}

struct Spawn {
    caller: Caller,
    parent: Side,
    world: Range<u32>,
    stage: Stage,
    /// The ranks that have not answered in this stage.
    awaited: BTreeSet<u32>,
    joins: Vec<Caller>,
    /// By rank in the job.
    cards: Vec<Option<Vec<u8>>>,
}

impl State<'_> {
    pub(super) fn on_call(&mut self, caller: Caller, request: Request) {
        let reply = match request {
            Request::Spawn(programs, parent) => {
                self.spawns.queue.push_back((caller, programs, parent));
                return self.advance_spawns();
            }
            Request::Join if let Some(spawn) = self.take_answer(caller.0, Stage::Joining) => {
                spawn.joins.push(caller);
                return self.advance_spawns();
            }
            Request::Join => Err("its parent no longer waits for this rank".into()),
            Request::OpenPort => Ok(self.directory.open_port(caller.0)),
            Request::ClosePort(port) => self.directory.close_port(&port).map(|failures| {
                self.send_replies(failures);
                Reply::default()
            }),
            Request::Accept(port, side) => return self.meet(&port, (caller, side), true),
            Request::Connect(port, side) => return self.meet(&port, (caller, side), false),
            Request::Publish(service, port) => self.directory.publish(service, port),
            Request::Unpublish(service) => self.directory.unpublish(&service),
            Request::Lookup(service) => self.directory.look_up(&service),
        };
        self.send_replies(vec![(caller, reply)]);
    }

    fn meet(&mut self, port: &str, call: (Caller, Side), accepts: bool) {
        let replies = self.directory.meet(port, call, accepts);
        self.send_replies(replies);
    }

    fn send_replies(&self, replies: Replies) {
        replies
            .into_iter()
            .for_each(|((rank, id), reply)| self.notify(rank, Notice::Reply(id, reply)));
    }

    pub(super) fn on_cancel(&mut self, cancelled: Caller) {
        self.directory.cancel(|caller| caller == cancelled);
        self.spawns.queue.retain(|(caller, ..)| *caller != cancelled);
        if self.spawns.current.as_ref().is_some_and(|spawn| spawn.caller == cancelled) {
            self.fail_spawn("it was cancelled".into());
        }
    }

    pub(super) fn on_listening(&mut self, rank: u32, card: Result<Vec<u8>, String>) {
        let Some(spawn) = self.take_answer(rank, Stage::Listening) else { return };
        match card {
            Ok(card) => spawn.cards[rank as usize] = Some(card),
            Err(error) => self.fail_spawn(format!("on rank {rank}: {error}")),
        }
        self.advance_spawns();
    }

    pub(super) fn on_peers_added(&mut self, rank: u32, result: Result<(), String>) {
        if let (Some(_), Err(error)) = (self.take_answer(rank, Stage::AddingPeers), result) {
            self.fail_spawn(format!("on rank {rank}: {error}"));
        }
        self.advance_spawns();
    }

    /// Stops waiting for a rank that answers no more notices.
    pub(super) fn on_rank_leaving(&mut self, rank: u32) {
        let failures = self.directory.remove_rank(rank);
        self.send_replies(failures);
        self.spawns.queue.retain(|((caller, _), ..)| *caller != rank);
        if !self.is_being_spawned(rank) {
            self.spawns.current.iter_mut().for_each(|spawn| _ = spawn.awaited.remove(&rank));
            self.advance_spawns();
        }
    }

    pub(super) fn is_being_spawned(&self, rank: u32) -> bool {
        self.spawns.current.as_ref().is_some_and(|spawn| spawn.world.contains(&rank))
    }

    /// Kills the world that is being spawned. Its end does not fail the job.
    pub(super) fn fail_spawn(&mut self, message: String) {
        let Some(Spawn { caller, world, .. }) = self.spawns.current.take() else { return };
        self.get_world(world.start).is_discarded = true;
        self.hosts.send_to_all(&Order::Discard(world.start));
        self.send_replies(vec![(caller, Err(message))]);
        self.advance_spawns();
    }

    /// The current spawn, if it was waiting for `rank` in `stage`.
    fn take_answer(&mut self, rank: u32, stage: Stage) -> Option<&mut Spawn> {
        let spawn = self.spawns.current.as_mut().filter(|spawn| spawn.stage == stage)?;
        spawn.awaited.remove(&rank).then_some(spawn)
    }

    fn advance_spawns(&mut self) {
        loop {
            if let Some(spawn) = self.spawns.current.take_if(|spawn| spawn.awaited.is_empty()) {
                self.spawns.current = self.enter_next_stage(spawn);
            } else if self.spawns.current.is_none()
                && let Some((caller, programs, parent)) = self.spawns.queue.pop_front()
            {
                match self.launch(programs, caller.0) {
                    Ok(world) => {
                        let (awaited, cards) =
                            (world.clone().collect(), vec![None; world.end as usize]);
                        let (stage, joins) = (Stage::Joining, Vec::new());
                        self.spawns.current =
                            Some(Spawn { caller, parent, world, stage, awaited, joins, cards });
                    }
                    Err(message) => self.send_replies(vec![(caller, Err(message))]),
                }
            } else {
                return;
            }
        }
    }

    /// `None` once the spawn is complete.
    fn enter_next_stage(&mut self, mut spawn: Spawn) -> Option<Spawn> {
        let worlds = self.worlds.iter().filter(|world| !world.is_discarded);
        let ranks = worlds.flat_map(|world| world.ranks.clone());
        spawn.awaited = ranks.filter(|&rank| self.ranks[rank as usize].reads_notices()).collect();
        let notice = match spawn.stage {
            Stage::Joining => {
                spawn.stage = Stage::Listening;
                let mut places = spawn.awaited.iter().map(|&rank| self.places[rank as usize]);
                let first = places.next();
                Notice::Listen { spans_hosts: places.any(|place| Some(place) != first) }
            }
            Stage::Listening => {
                spawn.stage = Stage::AddingPeers;
                Notice::AddPeers(std::mem::take(&mut spawn.cards))
            }
            Stage::AddingPeers => {
                let create_reply = |side| Ok(Reply { side, ..Reply::default() });
                let children = Side { peers: spawn.world.collect(), ..spawn.parent };
                let joins =
                    spawn.joins.into_iter().map(|it| (it, create_reply(spawn.parent.clone())));
                self.send_replies(joins.chain([(spawn.caller, create_reply(children))]).collect());
                return None;
            }
        };
        spawn.awaited.iter().for_each(|&rank| self.notify(rank, notice.clone()));
        Some(spawn)
    }

    /// Starts the processes of a world, and returns its ranks.
    fn launch(&mut self, programs: Vec<ProgramRequest>, caller: u32) -> Result<Range<u32>, String> {
        if !self.is_running() {
            return Err("the job is stopping".into());
        }
        let places = self.place_programs(&programs, self.places[caller as usize])?;
        let convert = |ProgramRequest { command, rank_count, directory, variables, .. }| Program {
            command,
            ranks: Some(rank_count),
            directory: Some(directory),
            variables,
        };
        let job = Job {
            programs: programs.into_iter().map(convert).collect(),
            // The first world's ranks have divided the CPUs among themselves.
            bind: Bind::None,
            stdin: None,
            wraps: self.job.wraps.iter().filter(|wrap| wrap.ranks.is_none()).cloned().collect(),
            ..self.job.clone()
        };
        self.start_world(&job, places).map_err(|error| error.to_string())
    }

    /// The site of each new rank: the one named, or else the first with a free slot, starting at
    /// `home`, or else the one with the fewest ranks for its slots.
    fn place_programs(
        &self,
        programs: &[ProgramRequest],
        home: usize,
    ) -> Result<Vec<usize>, String> {
        let count = programs.iter().fold(0, |sum: usize, it| sum.saturating_add(it.rank_count));
        let limit = MAX_RANKS.min(MAX_RANKS_EVER - self.ranks.len());
        if !(1..=limit).contains(&count) {
            return Err(format!("the rank count is {count}, and must be from 1 to {limit}"));
        }
        let mut loads = vec![0; self.hosts.len()];
        let running = self.ranks.iter().zip(&self.places).filter(|(rank, _)| rank.ending.is_none());
        running.for_each(|(_, &place)| loads[place] += 1);
        let mut places = Vec::new();
        for program in programs {
            let is_named = |site: usize| {
                let host = &self.hosts[site];
                program.host.as_ref().is_none_or(|name| {
                    name.eq_ignore_ascii_case(&host.name)
                        || host.is_here && hosts::Host::new(name, 1).is_here()
                })
            };
            let sites = (home..self.hosts.len()).chain(0..home);
            let sites: Vec<_> =
                sites.filter(|&site| !self.hosts[site].is_lost() && is_named(site)).collect();
            for _ in 0..program.rank_count {
                let get_fullness = |&site: &usize| loads[site] / self.hosts[site].slots.max(1);
                let site = sites.iter().copied().min_by_key(get_fullness).ok_or_else(|| {
                    let name = program.host.as_deref().unwrap_or_default();
                    format!("{name:?} is not a host of this job, or has been lost")
                })?;
                loads[site] += 1;
                places.push(site);
            }
        }
        Ok(places)
    }
}
