//! The protocol's frames, as they fill a transport's header.

use bytemuck::{Pod, Zeroable};
use rankwise_datatype::Signature;
use rankwise_transport::Peer;

use super::{Envelope, Key};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// What a frame is for. The first four are envelopes, and keep their order on a link.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[repr(u8)]
        pub(crate) enum Kind {
            $($(#[$doc])* $kind,)*
        }

        impl Kind {
            const ALL: &[Kind] = &[$(Kind::$kind),*];
        }
    };
}

kinds! {
    /// A message paid for with tokens. Its payload starts in this frame and goes on in `Data`.
    Eager,
    /// Like `Eager`, but the sender waits for `ClearToSend`.
    Synchronous,
    /// An envelope alone. The payload follows `ClearToSend`, unless the frame offers it in the
    /// sender's shared heap and the receiver takes it there.
    RequestToSend,
    /// The same from a sender that is only out of tokens, so the reply need not wait for a match.
    RequestBuffer,
    /// More payload of message `id`, at offset `len`.
    Data,
    /// Message `id` has matched its receive, or has been given a buffer.
    ClearToSend,
    /// Message `id` has matched a receive that does not take its payload.
    Skipped,
    /// Message `id` will never be received: the rank is finalizing.
    Refused,
    /// The sender asks to withdraw message `id`, unless that has been replied to.
    Cancel,
    /// Message `id` is withdrawn.
    Cancelled,
    /// The sender withdraws a message with `context` and `tag` that was refused.
    CancelRefused,
    /// The sender has given up on message `id`, and sends no more of it.
    Abort,
    /// The reply to `Abort`: no other reply about message `id` follows.
    AbortAck,
    /// Nothing but the tokens that every frame can carry.
    Tokens,
    /// Communicator `context` has failed, with the error in the payload. If `id` is 1, that lacks
    /// the other side's counts of collective `tag`.
    Revoke,
    /// The sender is stalled in collective `tag`, waiting for this rank.
    Inquiry,
    /// The reply to an inquiry: nothing more will be sent in collective `tag`.
    NoMore,
    /// The sender is stalled in a receive, and asks to be told when this rank leaves.
    Subscribe,
    /// The sender is finalizing: no new message follows.
    Finalizing,
    /// The sender is exiting: it takes no more messages either.
    Exiting,
    /// Everything up to `Finalizing` or `Exiting` has arrived.
    ShutdownAck,
    /// The offered payload of message `id` has been read.
    Taken,
    /// The reply to `Taken`: the buffer has not changed since it was offered.
    Confirm,
    /// The receiver of message `id` invites its sender to do a part of the work.
    Help,
    /// The next bytes of the stream of one-sided commands.
    OneSided,
    /// A message of consensus `tag` on `context`. If `id` is 1, it goes on in the next such frame.
    Consensus,
}

/// The most tokens that one frame can carry.
pub(super) const MAX_TOKENS: u32 = (1 << (64 - LEN_BITS)) - 1;
/// The longest message. Only a layout that overlaps itself can describe a longer one.
pub(super) const MAX_LEN: u64 = (1 << LEN_BITS) - 1;
const PREFIX_LEN: usize = 24;
const LEN_BITS: u32 = 48;
const KIND_BITS: u32 = 64 - Signature::BITS;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub context: u64,
    /// [`len`](Self::len); above it, tokens handed back to the frame's receiver.
    len_and_tokens: u64,
    /// What a collective's ranks must agree on; 0 in point-to-point messages.
    pub check: u64,
    /// The user's tag, or a collective's sequence number.
    pub tag: u32,
    /// The sender's name for the message, unique among those that it has not finished.
    pub id: u32,
    /// The kind in the low byte; above it, the signature.
    kind_and_signature: u64,
}

impl Header {
    #[inline]
    pub fn new(kind: Kind) -> Header {
        Header { kind_and_signature: kind as u64, ..Header::default() }
    }

    /// A frame about message `id`.
    #[inline]
    pub fn about(kind: Kind, id: u32) -> Header {
        Header { id, ..Header::new(kind) }
    }

    /// A `OneSided` frame whose header holds `prefix`, of at most [`PREFIX_LEN`] bytes.
    #[inline]
    pub fn with_prefix(prefix: &[u8]) -> Header {
        let [context, check, pair]: [u64; 3] = bytemuck::try_pod_read_unaligned(prefix)
            .unwrap_or_else(|_| {
                let mut words = [0; 3];
                bytemuck::bytes_of_mut(&mut words)[..prefix.len()].copy_from_slice(prefix);
                words
            });
        let (tag, id, len_and_tokens) = (pair as u32, (pair >> 32) as u32, prefix.len() as u64);
        Header { context, check, tag, id, len_and_tokens, ..Header::new(Kind::OneSided) }
    }

    /// The prefix of a `OneSided` frame, of which [`len`](Self::len) bytes count.
    #[inline]
    pub fn get_prefix(&self) -> [u8; PREFIX_LEN] {
        bytemuck::cast([self.context, self.check, u64::from(self.tag) | u64::from(self.id) << 32])
    }

    #[inline]
    pub fn envelope(
        context: u64,
        tag: u32,
        len: usize,
        signature: Signature,
        check: u64,
    ) -> Header {
        Header { context, check, tag, ..Header::new(Kind::Eager) }.with_content(len, signature)
    }

    /// Replaces the length, which is at most [`MAX_LEN`], and the signature.
    #[inline(always)]
    pub fn with_content(self, len: usize, signature: Signature) -> Header {
        let kind_and_signature = self.kind_and_signature & 0xff | signature.to_bits() << KIND_BITS;
        Header { len_and_tokens: len as u64, kind_and_signature, ..self }
    }

    /// An envelope's whole payload in bytes, or a `Data` frame's offset.
    #[inline(always)]
    pub fn len(&self) -> usize {
        (self.len_and_tokens & MAX_LEN) as usize
    }

    #[inline(always)]
    pub fn signature(&self) -> Signature {
        Signature::from_bits(self.kind_and_signature >> KIND_BITS)
    }

    #[inline(always)]
    pub fn is(&self, kind: Kind) -> bool {
        self.kind_and_signature & 0xff == kind as u64
    }

    /// Whether it is an envelope whose payload waits for `ClearToSend`.
    #[inline(always)]
    pub fn is_request(&self) -> bool {
        self.is(Kind::RequestToSend) || self.is(Kind::RequestBuffer)
    }

    #[inline(always)]
    pub fn is_envelope(&self) -> bool {
        self.kind_and_signature & 0xff <= Kind::RequestBuffer as u64
    }

    /// Whether an envelope is of a collective's message.
    #[inline(always)]
    pub fn is_collective(&self) -> bool {
        self.check != 0
    }

    #[inline(always)]
    pub fn get_address(&self, source: Peer) -> Key {
        Key { context: self.context, source, tag: self.tag }
    }

    #[inline(always)]
    pub fn get_envelope(&self, peer: Peer) -> Envelope {
        Envelope { peer, tag: self.tag, len: self.len(), signature: self.signature() }
    }

    /// Whether its frame, which carries `carried` bytes of which `arrived` are here, is a whole
    /// message that needs no reply.
    #[inline(always)]
    pub fn is_whole(&self, carried: usize, arrived: usize) -> bool {
        self.is(Kind::Eager) && carried == self.len() && arrived == carried
    }

    /// `None` for a kind that this version does not know.
    #[inline]
    pub fn kind(&self) -> Option<Kind> {
        Kind::ALL.get((self.kind_and_signature & 0xff) as usize).copied()
    }

    /// The header as a transport takes it. Unlike a cast it does not go through memory, where
    /// reading two fields as one word would stall.
    #[inline(always)]
    pub fn words(&self) -> rankwise_transport::Header {
        let pair = |first: u32, second: u32| match cfg!(target_endian = "little") {
            true => u64::from(first) | u64::from(second) << 32,
            false => u64::from(second) | u64::from(first) << 32,
        };
        let tag_and_id = pair(self.tag, self.id);
        [self.context, self.len_and_tokens, self.check, tag_and_id, self.kind_and_signature]
    }

    /// Whether two envelopes are equal but for their kinds, ids and tokens.
    #[inline(always)]
    pub fn has_envelope_of(&self, other: &Header) -> bool {
        let fields = |it: &Header| (it.context, it.len(), it.check, it.tag, it.signature());
        fields(self) == fields(other)
    }

    /// Replaces the kind, and clears the tokens.
    #[inline]
    pub fn with_kind(self, kind: Kind) -> Header {
        let kind_and_signature = self.kind_and_signature & !0xff | kind as u64;
        Header { len_and_tokens: self.len() as u64, kind_and_signature, ..self }
    }

    #[inline]
    pub fn tokens(&self) -> u32 {
        (self.len_and_tokens >> LEN_BITS) as u32
    }

    #[inline]
    pub fn with_tokens(self, tokens: u32) -> Header {
        Header { len_and_tokens: self.len_and_tokens | u64::from(tokens) << LEN_BITS, ..self }
    }
}
