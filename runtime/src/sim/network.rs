//! What the ranks of a simulated job share: frames under way, clocks, and the events to come.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use rankwise_transport::{Header, Route};

use super::Time;
use super::platform::Step;
use super::timing::{FRAME_OVERHEAD, Timing};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    /// The rank's program gets a turn.
    Poll,
    /// Its background thread gets a turn.
    Step,
    /// Its transport's descriptor becomes readable.
    Alarm,
    /// It hears from the launcher that this other rank has ended.
    Notice(usize),
    /// It is killed.
    Kill,
}

/// A frame that has been sent.
pub(super) struct Parcel {
    pub header: Header,
    pub payload: Arc<[u8]>,
    /// When its first and its last byte arrive.
    pub times: [Time; 2],
    /// How much of the payload ever arrives.
    pub limit: usize,
}

impl Parcel {
    pub fn arrived(&self, now: Time) -> usize {
        let [first, last] = self.times;
        if now >= last {
            return self.limit;
        }
        let share = self.payload.len() as Time * now.saturating_sub(first) / (last - first).max(1);
        self.limit.min(share as usize)
    }
}

/// The frames from one rank to another.
#[derive(Default)]
pub(super) struct Lane {
    pub parcels: VecDeque<Parcel>,
    /// Bytes that were sent and are not consumed.
    pub load: usize,
    /// Whether the sender waits for room.
    pub refused: bool,
    /// Whether the sender is among the receiver's [`Node::senders`].
    pub listed: bool,
    last_arrival: Time,
}

pub(super) struct Node {
    /// The lowest rank of its host.
    pub host: usize,
    pub clock: Time,
    /// By sender, once it has sent.
    pub lanes: Vec<Option<Box<Lane>>>,
    /// The senders whose lanes may hold something, each with a time before which none of it has
    /// arrived. That spares a scan from visiting a thousand lanes.
    pub senders: Vec<(usize, Time)>,
    /// Whether the process is over.
    pub ended: bool,
    /// How many more frames it sends before it is killed.
    pub frame_limit: Option<usize>,
    /// Ranks whose connection to this one has closed, and that it has not been told of.
    pub hung_up: Vec<usize>,
    /// Whether it has published that it waits, and since when it has or has not.
    pub activity: (bool, Time),
}

/// What a run has reached: a bit for each [`Step`], and one for each kind of frame.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Coverage {
    pub steps: u8,
    pub frame_kinds: u64,
}

pub(super) struct Network {
    pub nodes: Vec<Node>,
    pub timing: Timing,
    pub coverage: Coverage,
    /// The time of the event in hand.
    pub now: Time,
    events: BinaryHeap<Reverse<(Time, u64, usize, Event)>>,
    planned: u64,
}

impl Network {
    pub fn new(hosts: &[u32], timing: Timing) -> Network {
        let node = |host| Node {
            host: hosts.iter().position(|other| other == host).expect("it is one of them"),
            clock: 0,
            lanes: hosts.iter().map(|_| None).collect(),
            senders: Vec::new(),
            ended: false,
            frame_limit: None,
            hung_up: Vec::new(),
            activity: (false, 0),
        };
        let nodes = hosts.iter().map(node).collect();
        Network {
            nodes,
            timing,
            coverage: Coverage::default(),
            now: 0,
            events: BinaryHeap::new(),
            planned: 0,
        }
    }

    pub fn route(&self, from: usize, to: usize) -> Route {
        if self.nodes[from].host == self.nodes[to].host { Route::Memory } else { Route::Network }
    }

    pub fn lane(&mut self, from: usize, to: usize) -> &mut Lane {
        self.nodes[to].lanes[from].get_or_insert_default()
    }

    pub fn plan(&mut self, at: Time, rank: usize, event: Event) {
        self.planned += 1;
        self.events.push(Reverse((at.max(self.now), self.planned, rank, event)));
    }

    /// Plans an event for when the rank is free, and has reacted.
    pub fn plan_soon(&mut self, rank: usize, event: Event) {
        let reaction = self.timing.reaction(rank, event != Event::Poll);
        self.plan(self.nodes[rank].clock.max(self.now) + reaction, rank, event);
    }

    /// Moves time on to the next event.
    pub fn next(&mut self) -> Option<(usize, Event)> {
        let Reverse((at, _, rank, event)) = self.events.pop()?;
        self.now = at;
        self.catch_up(rank);
        Some((rank, event))
    }

    pub fn catch_up(&mut self, rank: usize) {
        let clock = &mut self.nodes[rank].clock;
        *clock = self.now.max(*clock);
    }

    /// Lets a rank that waits within one turn spend up to `max_time`.
    pub fn pass_time(&mut self, rank: usize, step: Step, max_time: Time) {
        self.coverage.steps |= 1 << step as u8;
        self.nodes[rank].clock += self.timing.rng.u64(1..=max_time.max(1));
    }

    /// Takes room for a frame of `len` bytes.
    pub fn load(&mut self, from: usize, to: usize, len: usize) {
        self.lane(from, to).load += len + FRAME_OVERHEAD;
    }

    /// Puts a frame on its way, and says when its first and last bytes arrive.
    pub fn dispatch(
        &mut self,
        [from, to]: [usize; 2],
        header: Header,
        payload: Arc<[u8]>,
    ) -> [Time; 2] {
        self.coverage.frame_kinds |= 1 << (header[4] % 64);
        let hosts = [self.nodes[from].host, self.nodes[to].host];
        let times = self.timing.flight(self.nodes[from].clock, hosts, payload.len());
        let lane = self.lane(from, to);
        let times = times.map(|time| time.max(lane.last_arrival));
        lane.last_arrival = times[1];
        lane.parcels.push_back(Parcel { header, limit: payload.len(), payload, times });
        if !std::mem::replace(&mut lane.listed, true) {
            self.nodes[to].senders.push((from, 0));
        }
        times
    }

    /// Tells `rank`, once it has read what `peer` sent, that their connection is closed.
    pub fn hang_up(&mut self, peer: usize, rank: usize) {
        if !self.nodes[rank].hung_up.contains(&peer) {
            self.nodes[rank].hung_up.push(peer);
            self.plan_soon(rank, Event::Alarm);
        }
    }

    /// Ends a process. Shared memory keeps what it wrote, and a killed one's sockets do not.
    pub fn end(&mut self, rank: usize, killed: bool) {
        self.nodes[rank].ended = true;
        for peer in 0..self.nodes.len() {
            // A rank that has waited within its turn is ahead, and may have read that far.
            let now = self.now.max(self.nodes[peer].clock);
            let talked =
                self.nodes[peer].lanes[rank].is_some() || self.nodes[rank].lanes[peer].is_some();
            if !talked {
                continue;
            }
            let route = self.route(rank, peer);
            self.nodes[peer].senders.iter_mut().for_each(|(_, not_before)| *not_before = 0);
            let parcels = &mut self.lane(rank, peer).parcels;
            if route == Route::Memory {
                // A store is visible long before anyone can know that its process has ended.
                parcels.iter_mut().for_each(|parcel| parcel.times = [0; 2]);
                continue;
            }
            if killed {
                parcels.retain(|parcel| parcel.times[0] <= now);
                parcels.iter_mut().for_each(|parcel| parcel.limit = parcel.arrived(now));
            }
            self.hang_up(rank, peer);
        }
    }
}
