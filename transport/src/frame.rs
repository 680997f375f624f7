//! What travels between two processes: a fixed header and a run of payload bytes.

/// The part of a frame that belongs to the layer above. A transport never looks inside.
pub type Header = [u64; 5];

/// Payload is only ever cut at multiples of this many bytes, so no built-in element is split.
pub const GRAIN: usize = 64;

/// A payload of at most this many bytes is never cut: one frame, shown whole.
pub const WHOLE: usize = 512;

/// Bytes offered for sending. A frame takes all of them or a prefix.
pub enum Payload<'a> {
    /// Bytes that already lie side by side.
    Bytes(&'a [u8]),
    /// Bytes that are packed on demand, straight into the transport's memory.
    Packed {
        /// How many bytes are on offer.
        len: usize,
        /// Fills its argument with the first bytes on offer. Called at most once.
        fill: &'a mut dyn FnMut(&mut [u8]),
    },
}

impl Payload<'_> {
    /// How many bytes are on offer.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Payload::Bytes(bytes) => bytes.len(),
            Payload::Packed { len, .. } => *len,
        }
    }

    /// Whether the frame is a header alone.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fills `into` with the first bytes on offer.
    #[inline(always)]
    pub fn copy_prefix(self, into: &mut [u8]) {
        match self {
            Payload::Bytes(bytes) => into.copy_from_slice(&bytes[..into.len()]),
            Payload::Packed { fill, .. } => fill(into),
        }
    }
}

/// The oldest frame from a peer that has not been consumed to its end.
#[derive(Debug, Clone, Copy)]
pub struct Frame<'a> {
    /// As the sender gave it.
    pub header: &'a Header,
    /// Payload bytes of this frame that are not consumed yet, arrived or not.
    pub remaining: usize,
    /// The front of those bytes: all of them, or a multiple of [`GRAIN`], perhaps none.
    pub bytes: &'a [u8],
}
