//! The transport and the state of each link: the only place where frames are written and consumed.

mod heap;
mod input;
mod liveness;
mod tokens;
mod transport;

use std::collections::VecDeque;
use std::ops::Range;

use rankwise_transport::observation::{Stats, Traffic};
use rankwise_transport::{Payload, Peer, Route};

pub(crate) use input::FrameWait;
pub(super) use input::{Delivery, Expectation, InputFrame};
pub(super) use liveness::Liveness;
pub(super) use tokens::Payer;
pub(crate) use transport::AnyTransport;

use super::header::{Header, Kind};

struct Link {
    route: Route,
    shares_cpu: bool,
    account: tokens::Account,
    sent: Traffic,
    /// Control frames that found no room. They go before all other frames.
    control: VecDeque<(Header, Box<[u8]>)>,
    /// The value of [`Peers::arm_count`] when a frame was last refused.
    refused_at: Option<u32>,
    input: input::InputState,
    membership: liveness::Membership,
}

pub(crate) struct Peers {
    rank: Peer,
    transport: AnyTransport,
    links: Vec<Link>,
    budget: tokens::Budget,
    has_network: bool,
    /// Whether no other rank may run on this rank's CPUs.
    has_own_cpu: bool,
    has_gone_peer: bool,
    /// The ranks that were started together with this one.
    world: Range<Peer>,
    /// The peers that have failed, in the order in which this rank learnt of it.
    failed: Vec<Peer>,
    /// The peers with queued control frames.
    congested: Vec<Peer>,
    /// The peers that input is expected from, and perhaps some that it no longer is.
    awaited: Vec<Peer>,
    /// Receives and probes that wait for any source.
    wildcard_count: usize,
    /// Counts every frame and part of one that has moved, in or out.
    progress_count: u64,
    /// Messages that were not eager only for lack of tokens.
    token_stalls: u64,
    single_copy: Traffic,
    arm_count: u32,
    is_armed: bool,
}

impl Peers {
    pub(super) fn new(
        rank: Peer,
        world: Range<Peer>,
        transport: AnyTransport,
        budget: usize,
    ) -> Peers {
        let mut peers = Peers {
            rank,
            has_network: false,
            has_own_cpu: true,
            transport,
            links: Vec::new(),
            budget: tokens::Budget::new(budget, world.len()),
            world,
            failed: Vec::new(),
            has_gone_peer: false,
            congested: Vec::new(),
            awaited: Vec::new(),
            wildcard_count: 0,
            progress_count: 0,
            token_stalls: 0,
            single_copy: Traffic::default(),
            arm_count: 0,
            is_armed: false,
        };
        peers.set_job_size(peers.world.end as usize);
        peers
    }

    /// Adds a link for each new peer of the transport.
    pub(super) fn set_job_size(&mut self, job_size: usize) {
        for peer in self.links.len() as Peer..job_size as Peer {
            let link = Link {
                route: self.transport.route(peer),
                shares_cpu: self.transport.shares_cpu(peer),
                account: tokens::Account::new(&self.budget, self.world.contains(&peer)),
                sent: Traffic::default(),
                control: VecDeque::new(),
                refused_at: None,
                input: Default::default(),
                membership: Default::default(),
            };
            self.has_network |= link.route == Route::Network;
            self.has_own_cpu &= peer == self.rank || !link.shares_cpu;
            self.links.push(link);
        }
    }

    #[inline(always)]
    pub fn rank(&self) -> Peer {
        self.rank
    }

    /// Whether `peer` was started together with this rank.
    pub fn is_in_world(&self, peer: Peer) -> bool {
        self.world.contains(&peer)
    }

    /// The number of ranks in the job.
    pub fn size(&self) -> usize {
        self.links.len()
    }

    #[inline(always)]
    pub fn transport(&mut self) -> &mut AnyTransport {
        &mut self.transport
    }

    #[inline(always)]
    pub fn has_network(&self) -> bool {
        self.has_network
    }

    #[inline(always)]
    pub fn get_route(&self, peer: Peer) -> Route {
        self.links[peer as usize].route
    }

    /// Whether `peer` can copy out of shared memory while this rank copies in.
    pub fn can_copy_in_parallel(&self, peer: Peer) -> bool {
        self.get_route(peer) == Route::Memory && !self.links[peer as usize].shares_cpu
    }

    /// A count that grows whenever anything moves.
    #[inline(always)]
    pub fn progress_count(&self) -> u64 {
        self.progress_count
    }

    #[inline(always)]
    pub(super) fn note_progress(&mut self) {
        self.progress_count += 1;
    }

    /// Writes one frame to all of `peers`, and returns how much of the payload it took.
    #[inline(always)]
    pub(super) fn write(
        &mut self,
        peers: &[Peer],
        header: Header,
        payload: Payload<'_>,
    ) -> Option<usize> {
        let taken = if let [peer] = *peers {
            let account = &mut self.links[peer as usize].account;
            let due = account.get_due();
            let header = header.with_tokens(due).words();
            self.transport.send(peer, &header, payload).inspect(|_| account.owed -= u64::from(due))
        } else {
            self.transport.multicast(peers, &header.words(), payload)
        };
        match taken {
            Some(_) => self.progress_count += 1,
            None => self.links[peers[0] as usize].refused_at = Some(self.arm_count),
        }
        taken
    }

    /// Accounts for the envelope of a message of `len` bytes that has been written.
    #[inline(always)]
    pub(super) fn note_envelope(&mut self, peer: Peer, len: usize, is_eager: bool) {
        let link = &mut self.links[peer as usize];
        link.membership.must_notify = true;
        link.sent += Traffic { messages: 1, bytes: len as u64 };
        if is_eager {
            link.account.available -= tokens::get_cost(len);
        }
    }

    /// Sends a control frame, now or as soon as there is room. `payload` is never split.
    #[inline(never)]
    pub(super) fn send_control(&mut self, peer: Peer, header: Header, payload: &[u8]) {
        if !self.is_reachable(peer) && !header.is(Kind::ShutdownAck) {
            return;
        }
        if !self.has_queued_control(peer) {
            if self.write(&[peer], header, Payload::Bytes(payload)).is_some() {
                return;
            }
            self.congested.push(peer);
        }
        self.links[peer as usize].control.push_back((header, payload.into()));
    }

    #[inline(always)]
    pub(super) fn has_queued_control(&self, peer: Peer) -> bool {
        !self.links[peer as usize].control.is_empty()
    }

    /// Whether any link has queued control frames.
    #[inline(always)]
    pub fn is_congested(&self) -> bool {
        !self.congested.is_empty()
    }

    /// Writes the queued control frames that there is room for.
    #[cold]
    pub(super) fn write_queued_control(&mut self) {
        for peer in std::mem::take(&mut self.congested) {
            let mut queue = std::mem::take(&mut self.links[peer as usize].control);
            while let Some((header, payload)) = queue.front()
                && self.write(&[peer], *header, Payload::Bytes(payload)).is_some()
            {
                queue.pop_front();
            }
            if queue.is_empty() {
                self.return_tokens(peer);
            } else {
                self.links[peer as usize].control = queue;
                self.congested.push(peer);
            }
        }
    }

    /// Whether a frame to `peer` was refused since the transport was last armed.
    pub(super) fn is_full(&self, peer: Peer) -> bool {
        self.links[peer as usize].refused_at == Some(self.arm_count)
    }

    /// Writes the frames that the transport holds so that they can share a system call.
    #[inline(always)]
    pub(super) fn flush(&mut self) {
        if self.has_network && self.transport.flush() {
            self.progress_count += 1;
        }
    }

    #[inline(always)]
    pub fn is_flushed(&self) -> bool {
        !self.has_network || self.transport.is_flushed()
    }

    /// The stream positions of the bytes for `peer` that are still in this process.
    #[inline(always)]
    pub(super) fn get_unflushed(&self, peer: Peer) -> Range<u64> {
        if self.has_network { self.transport.get_unflushed(peer) } else { 0..0 }
    }

    /// Prepares for the background thread, or else the calling thread, to sleep. The caller must
    /// make one more [exhaustive pass](super::Engine::drain_input) before it does.
    pub fn arm(&mut self, is_background: bool) {
        (self.is_armed, self.arm_count) = (true, self.arm_count.wrapping_add(1));
        if is_background { self.transport.arm() } else { self.transport.arm_for_thread() }
    }

    pub fn disarm(&mut self) {
        if std::mem::take(&mut self.is_armed) {
            self.transport.disarm();
        }
    }

    pub(super) fn is_armed(&self) -> bool {
        self.is_armed
    }

    pub(super) fn count_token_stalls(&mut self, count: usize) {
        self.token_stalls += count as u64;
    }

    pub(super) fn count_single_copy(&mut self, len: usize) {
        self.single_copy += Traffic { messages: 1, bytes: len as u64 };
    }

    pub(super) fn add_stats(&self, stats: &mut Stats) {
        (stats.token_stalls, stats.single_copy) = (self.token_stalls, self.single_copy);
        for (peer, link) in self.links.iter().enumerate().filter(|(_, it)| it.sent.messages > 0) {
            stats.sent_to.insert(peer, link.sent);
            match link.route {
                Route::Memory => stats.shm += link.sent,
                Route::Network => stats.tcp += link.sent,
            }
        }
    }
}
