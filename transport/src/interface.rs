//! The one interface that shared memory, TCP and the simulator implement.

use std::ops::Range;
use std::sync::Arc;

use rankwise_memory::SharedHeap;

use crate::{Frame, Header, Mesh, Payload};

/// A process of the job, by its rank in the whole job.
pub type Peer = u32;

/// How frames reach a peer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Shared memory: a look costs a load. A rank always reaches itself this way.
    Memory,
    /// A socket: a look costs a system call.
    Network,
}

/// A peer that can no longer be reached. Reported after the last frame that came from it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Closed {
    /// Who is gone.
    pub peer: Peer,
    /// Why, as a phrase for an error message.
    pub reason: String,
    /// Whether its host did not answer or its bytes were damaged, in which case
    /// the peer may well be running.
    pub silent: bool,
}

/// What makes a waiting rank runnable again.
#[derive(Debug, Clone, Copy)]
pub enum Awaited<'a> {
    /// A new frame from one of these peers.
    Peers(&'a [Peer]),
    /// A frame from each of these peers.
    AllPeers(&'a [Peer]),
    /// A new frame from any peer.
    AnyPeer,
    /// Something that other ranks cannot observe.
    Unknown,
}

/// What the other ranks that share this rank's CPU have published. Times are in nanoseconds, as
/// given to [`Transport::set_waiting`] and [`Transport::set_running`].
#[derive(Debug, Clone, Copy, Default)]
pub struct CpuDemand {
    /// Whether one of them may have work to do.
    pub has_runnable_rank: bool,
    /// The earliest time since which one of them has not waited.
    pub running_since: Option<u64>,
    /// The latest time at which one of those that are waiting gave up the CPU.
    pub last_wait: u64,
}

/// Reliable, ordered streams of frames to and from every peer. No method blocks.
///
/// A frame stays in the transport until it is consumed, so the caller may leave it there while
/// its destination is not ready. That holds up later frames from the same peer, and no others.
pub trait Transport: Send {
    /// How frames reach `peer`.
    fn route(&self, peer: Peer) -> Route;

    /// Sends one frame with all of `payload`, or with a non-empty prefix that is a multiple of
    /// [`GRAIN`](crate::GRAIN), and says how many bytes it took. `None`: no room now.
    ///
    /// Nothing of `payload` is referred to afterwards. Frames to a closed peer are discarded.
    fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize>;

    /// Like [`send`](Self::send), to all of `peers` or to none, writing the payload once.
    /// The peers are distinct, and each is on [`Route::Memory`].
    fn multicast(&mut self, peers: &[Peer], header: &Header, payload: Payload<'_>)
    -> Option<usize>;

    /// Looks for input from `peer`, and shows its oldest frame.
    ///
    /// A socket is read only when no frame can be shown, or the one shown would have no bytes.
    fn peek(&mut self, peer: Peer) -> Option<Frame<'_>>;

    /// What [`peek`](Self::peek) would show without a system call.
    fn held(&self, peer: Peer) -> Option<Frame<'_>>;

    /// Spins until one of `peers` has a frame, for at most `poll_count` polls of each. It may
    /// return sooner, and does at once unless all are on [`Route::Memory`].
    fn spin(&mut self, peers: &[Peer], poll_count: u32);

    /// Whether `peer` may run on a CPU that this rank may run on.
    fn shares_cpu(&self, peer: Peer) -> bool;

    /// Tells the ranks that share this rank's CPU that it gives the CPU up at time `now`.
    fn set_waiting(&mut self, now: u64, awaited: Awaited<'_>);

    /// Ends the effect of [`set_waiting`](Self::set_waiting).
    fn set_running(&mut self, now: u64);

    /// What the ranks that share this rank's CPU have published.
    fn survey_cpu(&self) -> CpuDemand;

    /// Drops `bytes` of the bytes shown. The frame goes once none remain, so
    /// `consume(peer, 0)` drops a frame that has no payload.
    fn consume(&mut self, peer: Peer, bytes: usize);

    /// Moves payload of the oldest frame to the front of `into`, consumes it, and says how much.
    ///
    /// A socket is read straight into `into`, which is at most `remaining` long. After a count
    /// that is no multiple of the grain, the bytes shown for this frame need not be one either.
    fn read_into(&mut self, peer: Peer, into: &mut [u8]) -> usize;

    /// Appends every peer that may have input to `ready`, also those with a frame left lying.
    /// Takes in new connections. With `network` false it makes no system call, and may leave
    /// out peers on [`Route::Network`].
    fn scan(&mut self, network: bool, ready: &mut Vec<Peer>);

    /// Sending and consuming wake a peer that they see asleep. This also wakes those that were
    /// just falling asleep then, which takes a fence. It is due soon after, and before sleeping.
    fn signal(&mut self);

    /// Writes what [`send`](Self::send) has held back, and ends the current burst of sends.
    /// Returns whether any bytes moved.
    fn flush(&mut self) -> bool;

    /// Whether every frame that was taken has left this process.
    fn is_flushed(&self) -> bool;

    /// The positions, in the byte stream to `peer`, of what was taken and is still in this
    /// process. Both ends only grow, until the peer is closed; from then on the range is empty.
    fn get_unflushed(&self, peer: Peer) -> Range<u64>;

    /// Prepares to sleep: from now on input, a closed peer, or room for a refused or held-back
    /// frame makes the transport's descriptor readable. The caller must look once more
    /// (scan, and retry refused sends) before it sleeps.
    fn arm(&mut self);

    /// Like [`arm`](Self::arm), for a thread that blocks in [`Sleeper::block`](crate::Sleeper::block).
    fn arm_for_thread(&mut self) {
        self.arm();
    }

    /// Ends the effect of [`arm`](Self::arm) and clears the descriptor.
    fn disarm(&mut self);

    /// Gives up on `peer`: discards frames to it, and frees what it holds once it cannot read that.
    fn abandon(&mut self, peer: Peer);

    /// The next peer found to be unreachable.
    fn closed(&mut self) -> Option<Closed>;

    /// Checks on the next few peers whose end [`closed`](Self::closed) cannot show, and names one
    /// that has ended. It makes system calls, and names the peer again until it is abandoned.
    fn missing(&mut self) -> Option<Peer> {
        None
    }

    /// Whether `peer` is on [`Route::Memory`] and its process has ended. It makes system calls.
    fn has_ended(&self, peer: Peer) -> bool;

    /// The heap that this rank shares with the others on its host.
    fn get_heap(&self) -> &Arc<SharedHeap>;

    /// The index of `peer`'s region of that heap, if it is on this host, whatever its route.
    fn find_region_index(&self, peer: Peer) -> Option<usize>;

    /// The mesh that carries the frames, unless they are simulated.
    fn as_mesh(&mut self) -> Option<&mut Mesh> {
        None
    }

    /// Blocks until every frame that was taken would survive the end of this process, or none
    /// has moved for the peer timeout. It may close connections, so it is a last call.
    fn linger(&mut self) {}
}
