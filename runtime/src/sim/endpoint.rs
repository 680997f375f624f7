//! One simulated rank's [`Transport`], which does all that the interface allows and no more.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rankwise_memory::{HeapFile, SharedHeap};
use rankwise_transport::{
    Awaited, Closed, CpuDemand, Frame, GRAIN, Header, Payload, Peer, Route, Transport,
};

use super::Time;
use super::network::{Event, Network};
use super::platform::Step;
use super::timing::FRAME_OVERHEAD;

/// The oldest frame from a peer, as far as this rank has read it.
struct Front {
    header: Header,
    payload: Arc<[u8]>,
    consumed: usize,
    read: usize,
}

impl Front {
    fn show(&self) -> Frame<'_> {
        let (remaining, read) = (self.payload.len() - self.consumed, self.read - self.consumed);
        let shown = if read == remaining { read } else { read / GRAIN * GRAIN };
        Frame { header: &self.header, remaining, bytes: &self.payload[self.consumed..][..shown] }
    }

    fn is_starved(&self) -> bool {
        self.read < self.payload.len() && self.read - self.consumed < GRAIN
    }
}

pub(super) struct Endpoint {
    rank: usize,
    network: Arc<Mutex<Network>>,
    heap: Arc<SharedHeap>,
    routes: Vec<Route>,
    fronts: Vec<Option<Box<Front>>>,
    /// Peers that have been abandoned, or reported as closed.
    given_up: Vec<bool>,
    held_back: Vec<(usize, Header, Arc<[u8]>)>,
    /// For each peer, the numbers of its frames in `held_back`, among all that ever were.
    unflushed: Vec<Range<u64>>,
    /// The other ranks on this rank's CPU.
    cpu_mates: Vec<usize>,
    /// Peers on this host that sleep on until [`Transport::signal`], and when they wake then.
    unsignalled: Vec<(usize, Time)>,
}

impl Endpoint {
    pub fn new(
        rank: usize,
        cpu_mates: Vec<usize>,
        network: Arc<Mutex<Network>>,
        heap_file: HeapFile,
    ) -> Endpoint {
        let shared = network.lock();
        let routes: Vec<_> = (0..shared.nodes.len()).map(|to| shared.route(rank, to)).collect();
        drop(shared);
        Endpoint {
            rank,
            network,
            heap: SharedHeap::new(heap_file, rank, false),
            fronts: routes.iter().map(|_| None).collect(),
            given_up: vec![false; routes.len()],
            unflushed: vec![0..0; routes.len()],
            cpu_mates,
            routes,
            held_back: Vec::new(),
            unsignalled: Vec::new(),
        }
    }

    /// Takes in what has arrived of the oldest frame from `peer`.
    fn read(&mut self, peer: usize) {
        let mut network = self.network.lock();
        let node = &mut network.nodes[self.rank];
        let Some(parcel) = node.lanes[peer].as_ref().and_then(|lane| lane.parcels.front()) else {
            return;
        };
        if parcel.times[0] <= node.clock {
            let (header, payload) = (parcel.header, &parcel.payload);
            let fresh = || Front { header, payload: payload.clone(), consumed: 0, read: 0 }.into();
            self.fronts[peer].get_or_insert_with(fresh).read = parcel.arrived(node.clock);
        }
    }

    fn write_to_socket(network: &mut Network, ends: [usize; 2], header: Header, bytes: Arc<[u8]>) {
        let [first, last] = network.dispatch(ends, header, bytes);
        network.plan(last, ends[1], Event::Alarm);
        if first < last {
            network.plan(first, ends[1], Event::Alarm);
            network.plan(first.midpoint(last), ends[1], Event::Alarm);
        }
    }

    fn write(&mut self, peers: &[Peer], header: &Header, payload: Payload<'_>) -> Option<usize> {
        let (rank, route) = (self.rank, self.routes[peers[0] as usize]);
        let mut network = self.network.lock();
        let peers = || peers.iter().map(|&peer| peer as usize).filter(|&to| !self.given_up[to]);
        if network.nodes[rank].ended || peers().next().is_none() {
            return Some(payload.len());
        }
        if route == Route::Network
            && let Some(peer) = peers().find(|&peer| network.nodes[peer].ended)
        {
            network.hang_up(peer, rank);
            return Some(payload.len());
        }
        let window = network.timing.window(route);
        if let Some(full) = peers().find(|&peer| network.lane(rank, peer).load >= window) {
            network.lane(rank, full).refused = true;
            return None;
        }
        if network.timing.mischief() {
            network.plan_soon(rank, Event::Alarm);
            return None;
        }
        let len = network.timing.cut(route, payload.len());
        let bytes: Arc<[u8]> = match payload {
            Payload::Bytes(bytes) => bytes[..len].into(),
            packed => {
                let mut bytes = vec![0; len];
                packed.copy_prefix(&mut bytes);
                bytes.into()
            }
        };
        network.nodes[rank].clock += network.timing.work(route, 0, len);
        for peer in peers() {
            network.nodes[rank].clock += network.timing.work(route, 1, 0);
            network.load(rank, peer, len);
            if route == Route::Memory {
                let [_, arrival] = network.dispatch([rank, peer], *header, bytes.clone());
                self.unsignalled.push((peer, arrival));
            } else if !self.held_back.is_empty() || network.timing.mischief() {
                self.unflushed[peer].end += 1;
                self.held_back.push((peer, *header, bytes.clone()));
            } else {
                Self::write_to_socket(&mut network, [rank, peer], *header, bytes.clone());
            }
        }
        Some(len)
    }
}

impl Endpoint {
    /// A rank that has reached its limit finishes its turn, but no frame of it leaves.
    fn write_unless_killed(
        &mut self,
        to: &[Peer],
        header: &Header,
        payload: Payload<'_>,
    ) -> Option<usize> {
        let limit = self.network.lock().nodes[self.rank].frame_limit;
        if limit == Some(0) {
            self.network.lock().plan_soon(self.rank, Event::Kill);
            return Some(payload.len());
        }
        let taken = self.write(to, header, payload)?;
        self.network.lock().nodes[self.rank].frame_limit = limit.map(|limit| limit - 1);
        Some(taken)
    }
}

impl Transport for Endpoint {
    fn route(&self, peer: Peer) -> Route {
        self.routes[peer as usize]
    }

    fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        self.write_unless_killed(&[peer], header, payload)
    }

    fn multicast(&mut self, to: &[Peer], header: &Header, payload: Payload<'_>) -> Option<usize> {
        assert!(to.iter().all(|&peer| self.route(peer) == Route::Memory), "multicast to a socket");
        self.write_unless_killed(to, header, payload)
    }

    fn peek(&mut self, peer: Peer) -> Option<Frame<'_>> {
        if self.fronts[peer as usize].as_ref().is_none_or(|front| front.is_starved()) {
            self.read(peer as usize);
        }
        self.held(peer)
    }

    fn held(&self, peer: Peer) -> Option<Frame<'_>> {
        self.fronts[peer as usize].as_ref().map(|front| front.show())
    }

    fn consume(&mut self, peer: Peer, bytes: usize) {
        let (peer, route) = (peer as usize, self.route(peer));
        let front = self.fronts[peer].as_mut().expect("only a frame that is shown is consumed");
        front.consumed += bytes;
        assert!(front.consumed <= front.read, "more is consumed than has arrived");
        let (len, whole) = (front.payload.len(), front.consumed == front.payload.len());
        let mut network = self.network.lock();
        network.nodes[self.rank].clock += network.timing.work(route, whole.into(), bytes);
        if !whole {
            return;
        }
        self.fronts[peer] = None;
        let now = network.nodes[self.rank].clock;
        let lane = network.lane(peer, self.rank);
        lane.parcels.pop_front();
        lane.load -= len + FRAME_OVERHEAD;
        match (std::mem::take(&mut lane.refused), route) {
            (true, Route::Memory) => self.unsignalled.push((peer, now)),
            (true, Route::Network) => network.plan(now, peer, Event::Alarm),
            (false, _) => {}
        }
        // A socket's next frame may or may not have come with the same read.
        if route == Route::Memory || !network.timing.mischief() {
            drop(network);
            self.read(peer);
        }
    }

    fn read_into(&mut self, peer: Peer, into: &mut [u8]) -> usize {
        self.read(peer as usize);
        let Some(front) = &self.fronts[peer as usize] else { return 0 };
        assert!(into.len() <= front.show().remaining, "more is asked for than the frame has");
        let count = into.len().min(front.read - front.consumed);
        into[..count].copy_from_slice(&front.payload[front.consumed..][..count]);
        self.consume(peer, count);
        count
    }

    fn scan(&mut self, sockets: bool, ready: &mut Vec<Peer>) {
        let mut network = self.network.lock();
        let node = &mut network.nodes[self.rank];
        node.senders.retain_mut(|&mut (peer, ref mut not_before)| {
            if node.clock < *not_before {
                return true;
            }
            let lane = node.lanes[peer].as_mut().expect("a sender has a lane");
            *not_before = lane.parcels.front().map_or(Time::MAX, |parcel| parcel.times[0]);
            if *not_before <= node.clock && (sockets || self.routes[peer] == Route::Memory) {
                ready.push(peer as Peer);
            }
            lane.listed = !lane.parcels.is_empty();
            lane.listed
        });
    }

    fn signal(&mut self) {
        let mut network = self.network.lock();
        self.unsignalled.drain(..).for_each(|(peer, at)| network.plan(at, peer, Event::Alarm));
    }

    fn flush(&mut self) -> bool {
        if self.held_back.is_empty() {
            return false;
        }
        let mut network = self.network.lock();
        let mut count = self.held_back.len();
        if network.timing.mischief() {
            count = network.timing.rng.usize(..count);
            network.plan_soon(self.rank, Event::Alarm);
        }
        for (peer, header, bytes) in self.held_back.drain(..count) {
            self.unflushed[peer].start += 1;
            if !network.nodes[self.rank].ended {
                Self::write_to_socket(&mut network, [self.rank, peer], header, bytes);
            }
        }
        count > 0
    }

    fn is_flushed(&self) -> bool {
        self.held_back.is_empty()
    }

    fn get_unflushed(&self, peer: Peer) -> Range<u64> {
        self.unflushed[peer as usize].clone()
    }

    fn spin(&mut self, _: &[Peer], _: u32) {
        self.network.lock().pass_time(self.rank, Step::Spin, 100);
    }

    fn shares_cpu(&self, peer: Peer) -> bool {
        peer as usize == self.rank || self.cpu_mates.contains(&(peer as usize))
    }

    fn set_waiting(&mut self, now: u64, _: Awaited<'_>) {
        self.network.lock().nodes[self.rank].activity = (true, now);
    }

    fn set_running(&mut self, now: u64) {
        self.network.lock().nodes[self.rank].activity = (false, now);
    }

    fn survey_cpu(&self) -> CpuDemand {
        let network = self.network.lock();
        let activities = self.cpu_mates.iter().map(|&rank| network.nodes[rank].activity);
        let get_times =
            |is_waiting| activities.clone().filter(move |it| it.0 == is_waiting).map(|it| it.1);
        let running_since = get_times(false).min();
        CpuDemand {
            has_runnable_rank: running_since.is_some(),
            running_since,
            last_wait: get_times(true).max().unwrap_or(0),
        }
    }

    // Alarms are always raised, and the world heeds them only for a rank that sleeps.
    fn arm(&mut self) {}

    fn disarm(&mut self) {}

    fn abandon(&mut self, peer: Peer) {
        self.given_up[peer as usize] = true;
        self.unflushed[peer as usize].start = self.unflushed[peer as usize].end;
        self.held_back.retain(|frame| frame.0 != peer as usize);
    }

    fn has_ended(&self, peer: Peer) -> bool {
        self.route(peer) == Route::Memory && self.network.lock().nodes[peer as usize].ended
    }

    fn get_heap(&self) -> &Arc<SharedHeap> {
        &self.heap
    }

    fn find_region_index(&self, peer: Peer) -> Option<usize> {
        (self.route(peer) == Route::Memory).then_some(peer as usize)
    }

    fn closed(&mut self) -> Option<Closed> {
        let mut network = self.network.lock();
        let node = &mut network.nodes[self.rank];
        node.hung_up.retain(|&peer| !self.given_up[peer]);
        let at = node.hung_up.iter().position(|&peer| {
            let parcel = node.lanes[peer].as_ref().and_then(|lane| lane.parcels.front());
            let front = self.fronts[peer].as_ref();
            parcel.is_none_or(|parcel| {
                front.is_some_and(|f| f.is_starved() && f.read == parcel.limit)
            })
        })?;
        let peer = node.hung_up.swap_remove(at);
        network.lane(peer, self.rank).parcels.clear();
        (self.fronts[peer], self.given_up[peer]) = (None, true);
        Some(Closed {
            peer: peer as Peer,
            reason: "it closed the connection".into(),
            silent: false,
        })
    }
}
