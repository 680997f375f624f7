//! What an algorithm produces: the steps that one rank takes.
//!
//! Buffers are seen as packed bytes, with the blocks of a collective side by side in rank order.
//! Layouts and displacements are the executor's business, so they cannot sway an algorithm.

/// One of the three buffers that a schedule works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Buffer {
    /// The caller's input, never written. A call in place has none.
    Input,
    /// The caller's output. A call in place finds its input here, and so does a broadcast's root.
    Output,
    /// [`Schedule::scratch`] bytes that start with any content.
    Scratch,
}

/// A run of packed bytes in a buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    /// Which buffer.
    pub buffer: Buffer,
    /// The first byte.
    pub offset: usize,
    /// How many bytes.
    pub len: usize,
}

/// One input of a [`Step::Reduce`], as long as its result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand<S = Span> {
    /// Bytes that this rank has.
    Local(S),
    /// The next message from this peer, combined as it arrives.
    Peer(usize),
}

/// One thing to do. Peers are numbered as [`Team`](crate::Team) says, and are never this rank.
///
/// `S` is a [`Span`] in a [`Schedule`], and a [`Region`](crate::Region) in a [`Plan`](crate::Plan).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step<S = Span> {
    /// Sends the same message to each of some distinct peers. Shared memory writes it once.
    Send {
        /// The message.
        from: S,
        /// Who gets it.
        to: Vec<usize>,
    },
    /// Receives the next message from a peer.
    Recv {
        /// Who sends it.
        from: usize,
        /// Where it goes; exactly as long as the message.
        into: S,
    },
    /// Combines two or more operands, element by element, as a binomial tree over their
    /// positions: `((a b)(c d))((e f) g)`. A peer appears at most once.
    Reduce {
        /// The inputs, leftmost first.
        operands: Vec<Operand<S>>,
        /// The result: apart from each local operand, or exactly the same span.
        into: S,
    },
    /// Copies between two spans of one length that do not overlap.
    Copy {
        /// The source.
        from: S,
        /// The destination.
        into: S,
    },
    /// Fills a span with zero bytes.
    Zero(S),
    /// Waits for all earlier steps of this rank. The end of a schedule waits likewise.
    Wait,
}

impl<S: Copy> Step<S> {
    /// The same step with each span converted.
    pub(crate) fn map_spans<T>(&self, mut convert: impl FnMut(S) -> T) -> Step<T> {
        match *self {
            Step::Send { from, ref to } => Step::Send { from: convert(from), to: to.clone() },
            Step::Recv { from, into } => Step::Recv { from, into: convert(into) },
            Step::Reduce { ref operands, into } => {
                let operands = operands.iter().map(|operand| match *operand {
                    Operand::Local(span) => Operand::Local(convert(span)),
                    Operand::Peer(peer) => Operand::Peer(peer),
                });
                Step::Reduce { operands: operands.collect(), into: convert(into) }
            }
            Step::Copy { from, into } => Step::Copy { from: convert(from), into: convert(into) },
            Step::Zero(span) => Step::Zero(convert(span)),
            Step::Wait => Step::Wait,
        }
    }
}

/// One rank's part in one collective call.
///
/// The steps between two waits start in order and run together, so none of them may write bytes
/// that another reads or writes. Messages between two ranks pair up in the order of their steps.
/// A send may not finish until its receive has started.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule {
    /// The name of the algorithm that made it.
    pub algorithm: &'static str,
    /// What to do.
    pub steps: Vec<Step>,
    /// The size of [`Buffer::Scratch`].
    pub scratch: usize,
}
