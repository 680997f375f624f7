//! Frames between ranks over TCP, on one authenticated connection for each pair that talks.

mod burst;
mod connector;
mod descriptors;
mod host;
mod inbox;
mod linger;
mod link;
mod outbox;
mod queue;
mod records;
mod socket;
mod spun;
mod vitals;
mod watch;
mod wire;

use std::net::TcpListener;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::{collections::VecDeque, io, mem, time::Duration};

use rustix::event::epoll::EventFlags;

pub use connector::Endpoint;

use crate::auth::{Credentials, is_silence};
use crate::{Closed, Frame, GRAIN, Header, Payload, Peer};
use connector::{Command, Connector, News};
use link::{Link, Phase};
use watch::Watch;

/// Frames get shorter as peers get more, so that their unwritten tails add up to about this much.
const ALL_TAILS: usize = 16 << 20;

pub struct Tcp {
    /// By rank. Those of ranks on this host stay unused.
    links: Vec<Link>,
    /// Peers that may have a frame lying.
    lying: Vec<Peer>,
    /// Peers that have a backlog, or have been sent to since the last flush.
    sending: Vec<Peer>,
    /// Peers whose sockets are read without asking epoll.
    spun: Vec<Peer>,
    closed: VecDeque<Closed>,
    /// How many peers have been added, and how many addresses they have in all.
    peer_count: usize,
    address_count: usize,
    longest_frame: usize,
    /// Whether ranks outnumber CPUs. An early write then overlaps with nothing.
    is_oversubscribed: bool,
    peer_timeout: Duration,
    armed: bool,
    watch: Watch,
    connector: Connector,
}

impl Tcp {
    /// The descriptor of the result is also readable whenever `doorbell` is.
    pub fn start(
        me: Credentials,
        peer_timeout: Duration,
        doorbell: BorrowedFd<'_>,
        is_oversubscribed: bool,
    ) -> io::Result<Tcp> {
        let watch = Watch::new(doorbell)?;
        Ok(Tcp {
            links: Vec::new(),
            lying: Vec::new(),
            sending: Vec::new(),
            spun: Vec::new(),
            closed: VecDeque::new(),
            peer_count: 0,
            address_count: 0,
            longest_frame: wire::LONGEST_PAYLOAD,
            is_oversubscribed,
            peer_timeout,
            armed: false,
            connector: Connector::start(me, peer_timeout, watch.alarm.clone())?,
            watch,
        })
    }

    pub fn listen(&self, listeners: Vec<TcpListener>) {
        self.connector.send(Command::Listen(listeners));
    }

    /// Makes room for a job of `job_size` ranks, and adds the `endpoints` of some.
    pub fn add_peers(&mut self, job_size: usize, endpoints: Vec<Endpoint>) -> io::Result<()> {
        self.links.resize_with(job_size, Link::new);
        self.peer_count += endpoints.len();
        self.address_count += endpoints.iter().map(|it| it.addresses.len()).sum::<usize>();
        descriptors::make_room(self.peer_count, self.address_count)?;
        let share = ALL_TAILS / self.peer_count.max(1) / GRAIN * GRAIN;
        self.longest_frame = share.clamp(outbox::HOLD, wire::LONGEST_PAYLOAD);
        self.connector.send(Command::AddPeers(endpoints));
        Ok(())
    }

    pub fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        self.look_for_socket(peer);
        let (link, offer) = (&mut self.links[peer as usize], payload.len());
        match link.phase {
            Phase::Open => {}
            Phase::Unused => {
                link.phase = Phase::Open;
                self.connector.send(Command::Dial(peer));
            }
            Phase::Failing(_) | Phase::Over => return Some(offer),
        }
        if !mem::replace(&mut link.sending, true) {
            self.sending.push(peer);
        }
        let policy = (self.longest_frame, self.is_oversubscribed);
        let sent = link.outbox.send(link.socket.as_mut(), policy, header, payload);
        let taken = sent.unwrap_or_else(|error| {
            link.stop_sending(Phase::Failing(error));
            Some(offer)
        });
        self.rewatch_if_armed(peer);
        taken
    }

    pub fn peek(&mut self, peer: Peer) -> Option<Frame<'_>> {
        self.look_for_socket(peer);
        let link = &mut self.links[peer as usize];
        if let Some(socket) = link.socket.as_mut().filter(|_| link.inbox.is_starved()) {
            let outcome = link.inbox.fill(socket);
            if link.inbox.show().is_some() && !mem::replace(&mut link.lying, true) {
                self.lying.push(peer);
            }
            if link.inbox.is_starved() {
                self.note_miss(peer);
            }
            self.after_input(peer, outcome);
        }
        self.held(peer)
    }

    #[inline]
    pub fn held(&self, peer: Peer) -> Option<Frame<'_>> {
        self.links[peer as usize].inbox.show()
    }

    pub fn consume(&mut self, peer: Peer, bytes: usize) {
        let outcome = self.links[peer as usize].inbox.consume(bytes);
        self.after_input(peer, outcome);
    }

    pub fn read_into(&mut self, peer: Peer, into: &mut [u8]) -> usize {
        let link = &mut self.links[peer as usize];
        let (count, outcome) = link.inbox.read_into(link.socket.as_mut(), into);
        self.after_input(peer, outcome);
        count
    }

    pub fn scan(&mut self, network: bool, ready: &mut Vec<Peer>) {
        self.lying.retain(|&peer| {
            let link = &mut self.links[peer as usize];
            link.lying = link.inbox.show().is_some();
            link.lying
        });
        ready.extend_from_slice(&self.lying);
        if network {
            self.scan_spun(ready);
            let links = &self.links;
            self.watch.poll(|peer| ready.extend((!links[peer as usize].lying).then_some(peer)));
            self.take_news(|peer| ready.push(peer));
            self.announce_closures();
        }
    }

    #[inline]
    pub fn flush(&mut self) -> bool {
        !self.sending.is_empty() && self.flush_all()
    }

    fn flush_all(&mut self) -> bool {
        self.take_news(drop);
        let (mut sending, mut moved) = (mem::take(&mut self.sending), false);
        sending.retain(|&peer| {
            let link = &mut self.links[peer as usize];
            moved |= link.outbox.flush(link.socket.as_mut()).unwrap_or_else(|error| {
                link.stop_sending(Phase::Failing(error));
                true
            });
            link.sending = !link.outbox.is_empty();
            self.rewatch_if_armed(peer);
            self.links[peer as usize].sending
        });
        self.sending = sending;
        moved
    }

    #[inline]
    pub fn is_flushed(&self) -> bool {
        self.sending.iter().all(|&peer| self.links[peer as usize].outbox.is_empty())
    }

    #[inline]
    pub fn get_unflushed(&self, peer: Peer) -> Range<u64> {
        self.links[peer as usize].outbox.get_unflushed()
    }

    pub fn set_armed(&mut self, armed: bool) {
        if mem::replace(&mut self.armed, armed) == armed {
            return;
        }
        self.watch_spun();
        // The lists forget a peer only when its socket is watched for input alone.
        for at in 0..self.lying.len() {
            self.rewatch(self.lying[at]);
        }
        for at in 0..self.sending.len() {
            self.rewatch(self.sending[at]);
        }
        self.announce_closures();
        self.watch.set_armed(armed);
    }

    pub fn abandon(&mut self, peer: Peer) {
        self.links[peer as usize].stop_sending(Phase::Over);
        self.rewatch_if_armed(peer);
    }

    #[inline]
    pub fn closed(&mut self) -> Option<Closed> {
        self.closed.pop_front()
    }

    #[inline]
    fn look_for_socket(&mut self, peer: Peer) {
        if self.links[peer as usize].socket.is_none() {
            self.take_news(drop);
        }
    }

    fn take_news(&mut self, mut connected: impl FnMut(Peer)) {
        while let Some((peer, news)) = self.connector.news() {
            let link = &mut self.links[peer as usize];
            match news {
                News::Connected(socket) => {
                    stop_pacing_within_a_host(&socket.stream);
                    link.socket = Some(socket);
                    if matches!(link.phase, Phase::Unused) {
                        link.phase = Phase::Open;
                    }
                    self.rewatch(peer);
                    connected(peer);
                }
                News::Unreachable(error) if link.socket.is_none() => self.close(peer, error),
                News::Unreachable(error) => {
                    link.stop_sending(Phase::Failing(error));
                    self.rewatch(peer);
                }
            }
        }
    }

    /// Input fails only when no more of it can be shown, so the report follows the last frame.
    #[inline]
    fn after_input(&mut self, peer: Peer, outcome: io::Result<()>) {
        match outcome {
            Ok(()) => self.rewatch_if_armed(peer),
            Err(error) => self.close(peer, error),
        }
    }

    #[cold]
    fn close(&mut self, peer: Peer, error: io::Error) {
        let over = Link { phase: Phase::Over, ..Link::new() };
        let link = mem::replace(&mut self.links[peer as usize], over);
        if let Some(socket) = link.socket {
            // A forked child may hold the socket open, and with that in the set.
            let _ = self.watch.change(&socket.stream, peer, link.watched, EventFlags::empty());
        }
        let error = match link.phase {
            Phase::Over => return,
            Phase::Failing(first) => first,
            Phase::Unused | Phase::Open => error,
        };
        // A peer whose bytes were damaged on their way is still running too.
        let silent = is_silence(error.kind())
            || matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::PermissionDenied);
        self.closed.push_back(Closed { peer, reason: error.to_string(), silent });
        self.announce_closures();
    }

    /// Keeps a sleeper awake until it has asked for them.
    fn announce_closures(&self) {
        if self.armed && !self.closed.is_empty() {
            watch::sound(&self.watch.alarm);
        }
    }

    #[inline]
    fn rewatch_if_armed(&mut self, peer: Peer) {
        if self.armed {
            self.rewatch(peer);
        }
    }

    fn rewatch(&mut self, peer: Peer) {
        let link = &mut self.links[peer as usize];
        let Some(socket) = &link.socket else { return };
        let interest = link.interest(self.armed);
        match self.watch.change(&socket.stream, peer, link.watched, interest) {
            Ok(()) => link.watched = interest,
            Err(error) => self.close(peer, error),
        }
    }
}

/// Within a host there is no congestion to probe for, and an algorithm that paces its packets, as
/// BBR does, only adds timers. Reno is the one that every kernel has and allows.
fn stop_pacing_within_a_host(socket: &std::net::TcpStream) {
    if let (Ok(here), Ok(there)) = (socket.local_addr(), socket.peer_addr())
        && here.ip() == there.ip()
    {
        // The link works either way.
        let _ = rustix::net::sockopt::set_tcp_congestion(socket, "reno");
    }
}

impl AsFd for Tcp {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.watch.as_fd()
    }
}
