//! The transport of a real job: shared memory within a host, TCP between hosts.

mod card;
mod census;
mod config;
mod connect;
mod network;
mod sleeper;

use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use rankwise_memory::SharedHeap;

pub use census::Census;
pub use config::MeshConfig;
pub use sleeper::Sleeper;

use crate::{
    Awaited, Closed, CpuDemand, Frame, Header, Payload, Peer, RingInflow, Route, Transport,
    shm::Shm, tcp::Tcp,
};

const NO_TCP: &str = "TCP is started if any peer is on another host or in another world";

/// One rank's routes to all ranks of its job. Dropping it does [`linger`](Transport::linger).
///
/// [`closed`](Transport::closed) reports peers on TCP only, and none that was abandoned. Frames
/// that had arrived from an abandoned peer can still be read.
pub struct Mesh {
    /// As in [`Census::shares_cpu`].
    shares_cpu: Vec<bool>,
    /// Whether a rank shares this rank's CPU and its activity is not surveyed.
    has_unsurveyed_rank: bool,
    shm: Shm,
    tcp: Option<Box<Tcp>>,
    network: Box<network::Network>,
}

impl Mesh {
    /// A copy of the descriptor that [`arm`](Transport::arm) makes readable, for `poll(2)`.
    pub fn descriptor(&self) -> io::Result<OwnedFd> {
        self.create_sleeper()?.as_fd().try_clone_to_owned()
    }

    /// What a thread blocks on after [`arm_for_thread`](Transport::arm_for_thread).
    pub fn create_sleeper(&self) -> io::Result<Sleeper> {
        Ok(Sleeper {
            futex: self.shm.get_futex(),
            doorbell: self.shm.as_fd().try_clone_to_owned()?,
            network: self.network.descriptor.clone(),
        })
    }

    /// The number of `peer` among the ranks of this host, if it is one.
    #[inline(always)]
    pub fn slot(&self, peer: Peer) -> Option<usize> {
        self.shm.slot(peer)
    }

    /// The input from the rank in that [`slot`](Self::slot).
    #[inline(always)]
    pub fn inflow(&mut self, slot: usize) -> RingInflow<'_> {
        self.shm.inflow(slot)
    }

    #[inline]
    fn tcp(&mut self) -> &mut Tcp {
        self.tcp.as_mut().expect(NO_TCP)
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        self.linger();
    }
}

impl Transport for Mesh {
    #[inline]
    fn route(&self, peer: Peer) -> Route {
        self.shm.slot(peer).map_or(Route::Network, |_| Route::Memory)
    }

    #[inline(always)]
    fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.send(slot, header, payload),
            None => self.tcp().send(peer, header, payload),
        }
    }

    #[inline]
    fn multicast(
        &mut self,
        peers: &[Peer],
        header: &Header,
        payload: Payload<'_>,
    ) -> Option<usize> {
        self.shm.multicast(peers, header, payload)
    }

    #[inline(always)]
    fn peek(&mut self, peer: Peer) -> Option<Frame<'_>> {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.held(slot),
            None => self.tcp().peek(peer),
        }
    }

    #[inline(always)]
    fn held(&self, peer: Peer) -> Option<Frame<'_>> {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.held(slot),
            None => self.tcp.as_ref().expect(NO_TCP).held(peer),
        }
    }

    #[inline(always)]
    fn spin(&mut self, peers: &[Peer], poll_count: u32) {
        for _ in 0..poll_count {
            for &peer in peers {
                if !self.shm.slot(peer).is_some_and(|slot| self.shm.is_silent(slot)) {
                    return;
                }
            }
            std::hint::spin_loop();
        }
    }

    fn shares_cpu(&self, peer: Peer) -> bool {
        self.shares_cpu[peer as usize]
    }

    fn set_waiting(&mut self, now: u64, awaited: Awaited<'_>) {
        self.shm.set_waiting(now, if self.tcp.is_some() { Awaited::Unknown } else { awaited });
    }

    fn set_running(&mut self, now: u64) {
        self.shm.set_running(now);
    }

    fn survey_cpu(&self) -> CpuDemand {
        let mut demand = self.shm.survey_cpu();
        demand.has_runnable_rank |= self.has_unsurveyed_rank;
        demand
    }

    #[inline(always)]
    fn consume(&mut self, peer: Peer, bytes: usize) {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.inflow(slot).consume(bytes),
            None => self.tcp().consume(peer, bytes),
        }
    }

    #[inline]
    fn read_into(&mut self, peer: Peer, into: &mut [u8]) -> usize {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.inflow(slot).read_into(into),
            None => self.tcp().read_into(peer, into),
        }
    }

    #[inline]
    fn scan(&mut self, network: bool, ready: &mut Vec<Peer>) {
        self.shm.scan(ready);
        if let Some(tcp) = &mut self.tcp {
            tcp.scan(network, ready);
        }
    }

    #[inline(always)]
    fn signal(&mut self) {
        self.shm.signal();
    }

    #[inline]
    fn flush(&mut self) -> bool {
        self.tcp.as_mut().is_some_and(|tcp| tcp.flush())
    }

    #[inline]
    fn is_flushed(&self) -> bool {
        self.tcp.as_ref().is_none_or(|tcp| tcp.is_flushed())
    }

    #[inline]
    fn get_unflushed(&self, peer: Peer) -> Range<u64> {
        self.tcp.as_ref().map_or(0..0, |tcp| tcp.get_unflushed(peer))
    }

    fn arm_for_thread(&mut self) {
        if self.tcp.is_some() { self.arm() } else { self.shm.arm(true) }
    }

    fn arm(&mut self) {
        self.shm.arm(false);
        if let Some(tcp) = &mut self.tcp {
            tcp.set_armed(true);
        }
    }

    fn disarm(&mut self) {
        self.shm.disarm();
        if let Some(tcp) = &mut self.tcp {
            tcp.set_armed(false);
        }
    }

    fn abandon(&mut self, peer: Peer) {
        match self.shm.slot(peer) {
            Some(slot) => self.shm.abandon(slot),
            None => self.tcp().abandon(peer),
        }
    }

    #[inline]
    fn closed(&mut self) -> Option<Closed> {
        self.tcp.as_mut()?.closed()
    }

    fn missing(&mut self) -> Option<Peer> {
        self.shm.missing()
    }

    fn has_ended(&self, peer: Peer) -> bool {
        self.shm.slot(peer).is_some_and(|slot| self.shm.has_ended(slot))
    }

    fn get_heap(&self) -> &Arc<SharedHeap> {
        &self.shm.heap
    }

    fn find_region_index(&self, peer: Peer) -> Option<usize> {
        self.shm.host_ranks.binary_search(&peer).ok()
    }

    fn as_mesh(&mut self) -> Option<&mut Mesh> {
        Some(self)
    }

    fn linger(&mut self) {
        self.shm.signal();
        if let Some(tcp) = &mut self.tcp {
            tcp.linger();
        }
    }
}
