//! A real transport whose frames leave late, and in other pieces, as a seed says.
//!
//! Only senders are held up, by saying that there is no room. So whatever the transport has taken
//! is as safe as ever, and a rank that is about to sleep is never refused.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::engine::AnyTransport;
use fastrand::Rng;
use rankwise_memory::SharedHeap;
use rankwise_transport::{
    Awaited, Closed, CpuDemand, Frame, GRAIN, Header, Mesh, Payload, Peer, Route, Transport, WHOLE,
};
use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// The variable whose value, a number, seeds delays of the messages of a real job.
pub const SEED_VARIABLE: &str = "RANKWISE_TEST_SEED";

/// One frame in this many is delayed, and one in this many of those that may be cut is cut.
const ODDS: u32 = 4;
/// Delays are of up to this many microseconds, times a power of two that is below 256.
const DELAY: u64 = 4;

struct Shuffled<T> {
    inner: T,
    rng: Rng,
    delayed_until: FxHashMap<Peer, Instant>,
    armed: bool,
}

/// `transport`, shuffled if [`SEED_VARIABLE`] is set.
pub(crate) fn shuffled_if_asked(transport: Mesh, rank: usize) -> Result<AnyTransport> {
    let text = std::env::var_os(SEED_VARIABLE).unwrap_or_default();
    let seed: u64 = match text.to_string_lossy().trim() {
        "" => return Ok(AnyTransport::Mesh(transport)),
        text => text
            .parse()
            .map_err(|_| Error::Start(format!("{SEED_VARIABLE}: \"{text}\" is not a number")))?,
    };
    let rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ rank as u64);
    Ok(AnyTransport::Other(Box::new(Shuffled {
        inner: transport,
        rng,
        delayed_until: Default::default(),
        armed: false,
    })))
}

impl<T> Shuffled<T> {
    /// What to offer the transport of a frame for `peer`, unless the frame has to wait.
    fn admit<'a>(&mut self, peer: Peer, payload: Payload<'a>) -> Option<Payload<'a>> {
        let now = Instant::now();
        let until = self.delayed_until.remove(&peer).unwrap_or_else(|| {
            let longest = if self.rng.u32(..ODDS) == 0 { DELAY << self.rng.u8(..8) } else { 0 };
            now + Duration::from_micros(self.rng.u64(..=longest))
        });
        if now < until && !self.armed {
            self.delayed_until.insert(peer, until);
            return None;
        }
        if payload.len() <= WHOLE || self.rng.u32(..ODDS) > 0 {
            return Some(payload);
        }
        let len = self.rng.usize(1..=payload.len() / GRAIN) * GRAIN;
        Some(match payload {
            Payload::Bytes(bytes) => Payload::Bytes(&bytes[..len]),
            Payload::Packed { fill, .. } => Payload::Packed { len, fill },
        })
    }
}

impl<T: Transport> Transport for Shuffled<T> {
    fn route(&self, peer: Peer) -> Route {
        self.inner.route(peer)
    }

    fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        let payload = self.admit(peer, payload)?;
        self.inner.send(peer, header, payload)
    }

    fn multicast(&mut self, to: &[Peer], header: &Header, payload: Payload<'_>) -> Option<usize> {
        let payload = self.admit(to[0], payload)?;
        self.inner.multicast(to, header, payload)
    }

    fn peek(&mut self, peer: Peer) -> Option<Frame<'_>> {
        self.inner.peek(peer)
    }

    fn held(&self, peer: Peer) -> Option<Frame<'_>> {
        self.inner.held(peer)
    }

    fn consume(&mut self, peer: Peer, bytes: usize) {
        self.inner.consume(peer, bytes);
    }

    fn read_into(&mut self, peer: Peer, into: &mut [u8]) -> usize {
        self.inner.read_into(peer, into)
    }

    fn scan(&mut self, network: bool, ready: &mut Vec<Peer>) {
        self.inner.scan(network, ready);
    }

    fn signal(&mut self) {
        self.inner.signal();
    }

    fn flush(&mut self) -> bool {
        self.inner.flush()
    }

    fn is_flushed(&self) -> bool {
        self.inner.is_flushed()
    }

    fn arm(&mut self) {
        self.armed = true;
        self.inner.arm();
    }

    fn arm_for_thread(&mut self) {
        self.armed = true;
        self.inner.arm_for_thread();
    }

    fn get_unflushed(&self, peer: Peer) -> Range<u64> {
        self.inner.get_unflushed(peer)
    }

    fn spin(&mut self, peers: &[Peer], poll_count: u32) {
        self.inner.spin(peers, poll_count);
    }

    fn shares_cpu(&self, peer: Peer) -> bool {
        self.inner.shares_cpu(peer)
    }

    fn set_waiting(&mut self, now: u64, awaited: Awaited<'_>) {
        self.inner.set_waiting(now, awaited);
    }

    fn set_running(&mut self, now: u64) {
        self.inner.set_running(now);
    }

    fn survey_cpu(&self) -> CpuDemand {
        self.inner.survey_cpu()
    }

    fn disarm(&mut self) {
        self.armed = false;
        self.inner.disarm();
    }

    fn abandon(&mut self, peer: Peer) {
        self.inner.abandon(peer);
    }

    fn closed(&mut self) -> Option<Closed> {
        self.inner.closed()
    }

    fn missing(&mut self) -> Option<Peer> {
        self.inner.missing()
    }

    fn has_ended(&self, peer: Peer) -> bool {
        self.inner.has_ended(peer)
    }

    fn get_heap(&self) -> &Arc<SharedHeap> {
        self.inner.get_heap()
    }

    fn find_region_index(&self, peer: Peer) -> Option<usize> {
        self.inner.find_region_index(peer)
    }

    fn as_mesh(&mut self) -> Option<&mut Mesh> {
        self.inner.as_mesh()
    }

    fn linger(&mut self) {
        self.inner.linger();
    }
}
