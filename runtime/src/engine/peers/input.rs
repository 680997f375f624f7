//! The input of each link: what is expected from it, and the frame at its front.

use rankwise_transport::{Awaited, Frame, Peer, Route};

use super::{AnyTransport, Peers, tokens};
use crate::engine::constants::MAX_DIRECT_READS;
use crate::engine::deferral::Deferral;
use crate::engine::header::Header;
use crate::engine::{ANY, InboundId};

/// The waiting policy, as an operation that has no record yet uses it.
pub(crate) trait FrameWait {
    /// Waits a short time until each of `peers` has a frame.
    fn wait_for_frames(&self, transport: &mut AnyTransport, peers: &[Peer]);
}

/// What input is expected for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Expectation {
    /// A receive or probe, or the reply to an envelope.
    PointToPoint,
    Collective,
}

#[derive(Default)]
pub(super) struct InputState {
    /// By [`Expectation`].
    expected: [u32; 2],
    /// Whether the link is in [`Peers::awaited`].
    is_listed: bool,
    /// The message whose payload is at the front of the transport, and how many bytes of it.
    open_frame: Option<(InboundId, usize)>,
    /// The epoch since which the frame at the front has been left in the transport.
    deferred_since: Option<u32>,
}

impl InputState {
    #[inline(always)]
    fn is_expected(&self) -> bool {
        self.expected != [0; 2]
    }
}

/// The frame at the front of a peer's input.
#[derive(Clone, Copy)]
pub(in crate::engine) struct InputFrame {
    pub peer: Peer,
    pub header: Header,
    /// Payload bytes in this frame.
    pub len: usize,
    /// Those that have arrived. Valid until the transport is next asked about this peer.
    pub arrived: *const [u8],
}

impl InputFrame {
    /// Whether the frame is a whole message that needs no reply, with all its bytes here.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.header.is_whole(self.len, self.arrived.len())
    }
}

/// What the caller of [`Peers::consume_whole`] has done with a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Delivery {
    Refused,
    /// It is delivered, and the next one is not to be read.
    Last,
    /// It is delivered to a posted receive, whose pattern has this source.
    Posted {
        source: Peer,
        is_last: bool,
    },
}

#[inline(always)]
fn get_header<'a>(frame: &Frame<'a>) -> &'a Header {
    bytemuck::cast_ref(frame.header)
}

impl Peers {
    /// Counts one more message that is expected from `source`, which may be [`ANY`].
    #[inline(always)]
    pub(in crate::engine) fn expect(&mut self, source: Peer, expectation: Expectation) {
        if source == ANY {
            self.wildcard_count += 1;
            return;
        }
        let input = &mut self.links[source as usize].input;
        input.expected[expectation as usize] += 1;
        if !std::mem::replace(&mut input.is_listed, true) {
            self.awaited.push(source);
        }
    }

    #[inline(always)]
    pub(in crate::engine) fn unexpect(&mut self, source: Peer, expectation: Expectation) {
        match source {
            ANY => self.wildcard_count -= 1,
            _ => self.links[source as usize].input.expected[expectation as usize] -= 1,
        }
    }

    /// Whether any operation waits for input from `peer`.
    #[inline(always)]
    pub fn is_expected(&self, peer: Peer) -> bool {
        self.links[peer as usize].input.is_expected() || self.wildcard_count > 0
    }

    /// How many messages that `peer` can send are expected for `expectation`.
    #[inline]
    pub(in crate::engine) fn count_expected(&self, peer: Peer, expectation: Expectation) -> usize {
        let wildcards =
            if expectation == Expectation::Collective { 0 } else { self.wildcard_count };
        self.links[peer as usize].input.expected[expectation as usize] as usize + wildcards
    }

    pub fn count_expectations(&self) -> usize {
        let counts = self.links.iter().flat_map(|link| link.input.expected);
        counts.map(|count| count as usize).sum::<usize>() + self.wildcard_count
    }

    #[inline(always)]
    pub fn expects_any_source(&self) -> bool {
        self.wildcard_count > 0
    }

    /// The peer at `index` among those that input is expected from.
    #[inline(always)]
    pub fn get_awaited(&mut self, index: usize) -> Option<Peer> {
        loop {
            let peer = *self.awaited.get(index)?;
            let input = &mut self.links[peer as usize].input;
            if input.is_expected() {
                return Some(peer);
            }
            input.is_listed = false;
            self.awaited.swap_remove(index);
        }
    }

    /// Whether `peer`'s socket is better left to a scan than read by itself.
    #[inline(always)]
    pub fn prefers_scan(&self, peer: Peer) -> bool {
        self.awaited.len() > MAX_DIRECT_READS && self.get_route(peer) == Route::Network
    }

    /// The transport, and the input that the pending operations wait for.
    #[inline(always)]
    pub fn describe_wait(&mut self) -> (&mut AnyTransport, Awaited<'_>) {
        let is_any = self.wildcard_count > 0;
        (&mut self.transport, if is_any { Awaited::AnyPeer } else { Awaited::Peers(&self.awaited) })
    }

    /// Whether `peer` has a frame. It may read a socket.
    #[inline(always)]
    pub fn poll(&mut self, peer: Peer) -> bool {
        self.transport.has_frame(peer)
    }

    /// The frame at the front of `peer`'s input, if nothing of it has been handled. It makes no
    /// system call.
    #[inline(always)]
    pub(in crate::engine) fn get_frame(&mut self, peer: Peer) -> Option<InputFrame> {
        if self.get_open_frame(peer).is_some() {
            return None;
        }
        let frame = self.transport.held(peer)?;
        Some(InputFrame {
            peer,
            header: *get_header(&frame),
            len: frame.remaining,
            arrived: frame.bytes,
        })
    }

    #[inline(always)]
    pub fn await_frame(&mut self, peer: Peer, wait: Option<&dyn FrameWait>) {
        if let Some(wait) = wait
            && !self.poll(peer)
        {
            wait.wait_for_frames(&mut self.transport, &[peer]);
        }
    }

    /// Offers `deliver` the whole messages at the front of `peer`'s input, consumes those that it
    /// takes while more are expected, and returns whether it took any. It makes no system call.
    #[inline(always)]
    pub(in crate::engine) fn consume_whole(
        &mut self,
        peer: Peer,
        mut deliver: impl FnMut(&Header, &[u8]) -> Delivery,
    ) -> bool {
        let link = &mut self.links[peer as usize];
        if link.input.open_frame.is_some() {
            return false;
        }
        let (mut input, mut has_consumed) = (self.transport.get_input(peer), false);
        while let Some(frame) = input.held() {
            let (header, len) = (get_header(&frame), frame.remaining);
            if !header.is_whole(len, frame.bytes.len()) {
                break;
            }
            let is_last = match deliver(header, frame.bytes) {
                Delivery::Refused => break,
                Delivery::Last => true,
                Delivery::Posted { source, is_last } => {
                    let expected = &mut link.input.expected[Expectation::PointToPoint as usize];
                    if source == ANY {
                        self.wildcard_count -= 1
                    } else {
                        *expected -= 1
                    }
                    is_last || *expected == 0 && self.wildcard_count == 0
                }
            };
            link.account.available += u64::from(header.tokens());
            link.account.owed += tokens::get_cost(len);
            (link.input.deferred_since, has_consumed) = (None, true);
            self.progress_count += 1;
            input.consume(len);
            if is_last {
                break;
            }
        }
        if has_consumed {
            self.return_tokens(peer);
        }
        has_consumed
    }

    /// Consumes `frame`, whose payload has been handled.
    #[inline]
    pub(in crate::engine) fn consume_frame(&mut self, frame: &InputFrame) {
        self.links[frame.peer as usize].account.available += u64::from(frame.header.tokens());
        self.transport.consume(frame.peer, frame.len);
        self.progress_count += 1;
    }

    /// Consumes the bytes of `frame` that have arrived, and returns whether more are to come.
    #[inline]
    pub(in crate::engine) fn consume_arrived(&mut self, frame: &InputFrame) -> bool {
        let is_open = frame.arrived.len() < frame.len;
        if !is_open {
            self.consume_frame(frame);
        } else if !frame.arrived.is_empty() {
            self.transport.consume(frame.peer, frame.arrived.len());
            self.progress_count += 1;
        }
        is_open
    }

    /// Makes the payload of `frame` the next bytes of `message`.
    pub(in crate::engine) fn open_frame(&mut self, frame: &InputFrame, message: InboundId) {
        if frame.len == 0 {
            return self.consume_frame(frame);
        }
        let link = &mut self.links[frame.peer as usize];
        link.account.available += u64::from(frame.header.tokens());
        link.input.open_frame = Some((message, frame.len));
        self.progress_count += 1;
    }

    /// The message whose payload is next in `peer`'s input, and how many bytes, arrived or not.
    #[inline(always)]
    pub fn get_open_frame(&self, peer: Peer) -> Option<(InboundId, usize)> {
        self.links[peer as usize].input.open_frame
    }

    /// Notes that `count` bytes of the open frame have left the transport.
    #[inline]
    pub(in crate::engine) fn advance_open_frame(&mut self, peer: Peer, count: usize) {
        let open_frame = &mut self.links[peer as usize].input.open_frame;
        *open_frame = open_frame.map(|(id, len)| (id, len - count)).filter(|&(_, len)| len > 0);
        self.progress_count += u64::from(count > 0);
    }

    /// Whether the frame at the front of `peer`'s input may stay in the transport for now.
    #[inline]
    pub(in crate::engine) fn try_defer_read(&mut self, peer: Peer, deferral: Deferral) -> bool {
        deferral.try_defer(&mut self.links[peer as usize].input.deferred_since)
    }

    /// Notes that `peer`'s input is being delivered again.
    #[inline]
    pub(in crate::engine) fn end_deferral(&mut self, peer: Peer) {
        self.links[peer as usize].input.deferred_since = None;
    }
}
