//! Point-to-point operations on untyped buffers.

use rankwise_datatype::{RawBuffer, Signature};

use super::{Operation, Sealed};
use crate::comm::Comm;
use crate::engine::{ANY, Allocate, Engine, InboundId, Key, Sink, Space, StartOptions, Started};
use crate::error::{Error, Fallible};
use crate::p2p::{Destination, MAX_TAG, Message, Origin, Source, TagFilter};

#[inline(always)]
fn check_tag(tag: u32) -> Fallible<u32> {
    if tag > MAX_TAG { Err(Error::InvalidTag(tag).into()) } else { Ok(tag) }
}

/// A send.
#[derive(Clone)]
pub struct Outgoing {
    buffer: RawBuffer,
    signature: Signature,
    to: Option<usize>,
    tag: u32,
    sync: bool,
    space: Space,
}

impl Outgoing {
    /// A send of all of `buffer`.
    #[inline(always)]
    pub fn new(buffer: RawBuffer, to: impl Destination, tag: u32) -> Outgoing {
        let signature = buffer.signature(0, buffer.len());
        Outgoing {
            buffer,
            signature,
            to: to.destination(),
            tag,
            sync: false,
            space: Space::Program,
        }
    }

    /// Makes it finish only once it has met its receive.
    #[inline]
    pub fn synchronous(self) -> Outgoing {
        Outgoing { sync: true, ..self }
    }

    /// Gives its bytes the types of the buffer that they are a packed copy of.
    pub fn typed_as(self, signature: Signature) -> Outgoing {
        Outgoing { signature, ..self }
    }

    /// Marks its bytes as a serde value.
    pub(crate) fn of_value(self) -> Outgoing {
        self.typed_as(Signature::VALUE)
    }

    /// Keeps it apart from the program's messages.
    pub(crate) fn in_space(self, space: Space) -> Outgoing {
        Outgoing { space, ..self }
    }
}

impl Operation for Outgoing {}

impl Sealed for Outgoing {
    const WAITS: bool = false;

    #[inline(always)]
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        let Some(to) = self.to else { return Ok(Started::Finished) };
        let to = Key {
            context: self.space.apply(comm.context()),
            source: comm.peer(to)?,
            tag: check_tag(self.tag)?,
        };
        // SAFETY: by this function's contract.
        unsafe { engine.start_send(to, (&self.buffer, self.signature), self.sync, options) }
    }
}

/// A wait for a message, which stays where it is.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    from: Origin,
    tag: Option<u32>,
    space: Space,
}

impl Probe {
    /// A wait for the first message from `from` with `tag`.
    #[inline(always)]
    pub fn new(from: impl Source, tag: impl TagFilter) -> Probe {
        Probe { from: from.origin(), tag: tag.tag(), space: Space::Program }
    }

    /// `None` if it names nobody.
    #[inline(always)]
    pub(crate) fn pattern(&self, comm: &Comm) -> Fallible<Option<Key>> {
        let source = match self.from {
            Origin::Nobody => return Ok(None),
            Origin::Any => ANY,
            Origin::Rank(rank) => comm.peer(rank)?,
        };
        let tag = self.tag.map_or(Ok(ANY), check_tag)?;
        Ok(Some(Key { context: self.space.apply(comm.context()), source, tag }))
    }
}

impl Operation for Probe {}

impl Sealed for Probe {
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        self.pattern(comm)?
            .map_or(Ok(Started::Finished), |pattern| engine.start_probe(pattern, options))
    }
}

/// A receive.
pub struct Incoming {
    sink: Sink,
    probe: Probe,
    claimed: Option<InboundId>,
}

impl Incoming {
    /// A receive into the front of `buffer`.
    #[inline(always)]
    pub fn new(buffer: RawBuffer, from: impl Source, tag: impl TagFilter) -> Incoming {
        Incoming::with(Sink::Buffer(buffer), Probe::new(from, tag))
    }

    /// A receive of a message that a matched probe took. It must be started at once, on the
    /// message's communicator.
    pub fn of_message(buffer: RawBuffer, message: Message) -> Incoming {
        message.into_incoming(Sink::Buffer(buffer))
    }

    /// A receive into a buffer that is allocated for its message.
    #[inline]
    pub(crate) fn allocating(
        allocate: Allocate,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Incoming {
        Incoming::with(Sink::Allocate(allocate), Probe::new(from, tag))
    }

    #[inline(always)]
    pub(crate) fn with(sink: Sink, probe: Probe) -> Incoming {
        Incoming { sink, probe, claimed: None }
    }

    /// Fails if its rank or tag is out of range.
    #[inline]
    pub(crate) fn check(&self, comm: &Comm) -> Fallible {
        self.probe.pattern(comm).map(drop)
    }

    pub(crate) fn claiming(self, claimed: Option<InboundId>) -> Incoming {
        Incoming { claimed, ..self }
    }

    /// Makes it receive the library's own messages.
    pub(crate) fn in_space(mut self, space: Space) -> Incoming {
        self.probe.space = space;
        self
    }
}

impl Operation for Incoming {}

impl Sealed for Incoming {
    #[inline(always)]
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        let Some(pattern) = self.probe.pattern(comm)? else { return Ok(Started::Finished) };
        // SAFETY: by this function's contract.
        unsafe { engine.start_receive((pattern, self.claimed), &mut self.sink, options) }
    }
}
