//! Collective operations on untyped buffers, and their sequence numbers in a communicator's order.

use std::sync::Arc;

use rankwise_collectives::{Counts, Kind, Root};
use rankwise_datatype::{RawBuffer, Reducer};

use super::{Operation, Sealed};
use crate::comm::Comm;
use crate::engine::{Arguments, Engine, StartOptions, Started};
use crate::error::{Error, Fallible};

/// A collective. Its buffers hold exactly the blocks that the call reads and writes on this rank,
/// side by side in rank order: [`RawBuffer::concat`] makes such a buffer from displaced blocks.
///
/// A broadcast has only an output, on its root too. A call in place has only an output, where
/// `MPI_IN_PLACE` puts the input; but a scatter's root in place has only an input.
#[derive(Clone)]
pub struct Collective(Arguments);

impl Collective {
    /// A call with no buffers yet. [`Shape::bytes`](super::Shape::bytes) says what `bytes` counts for each kind.
    #[inline(always)]
    pub fn new(kind: Kind, bytes: usize) -> Collective {
        Collective(Arguments::new(kind, bytes))
    }

    /// A barrier.
    #[inline(always)]
    pub fn barrier() -> Collective {
        Collective::new(Kind::Barrier, 0)
    }

    /// Sets the root.
    #[inline(always)]
    pub fn root(mut self, root: Root) -> Collective {
        self.0.call.root = root;
        self
    }

    /// Sets the buffer that is only read.
    #[inline(always)]
    pub fn input(mut self, input: RawBuffer) -> Collective {
        self.0.input = input;
        self
    }

    /// Sets the buffer that is written.
    #[inline(always)]
    pub fn output(mut self, output: RawBuffer) -> Collective {
        self.0.output = output;
        self
    }

    /// Sets whether this rank's call is in place.
    #[inline(always)]
    pub fn in_place(mut self, in_place: bool) -> Collective {
        self.0.call.in_place = in_place;
        self
    }

    /// Sets the packed bytes of each block of a ragged call.
    #[inline(always)]
    pub fn counts(mut self, counts: impl Into<Arc<Counts>>) -> Collective {
        self.0.call.counts = Some(counts.into());
        self
    }

    /// Lets an alltoallv skip its empty blocks, so that a rank waits only for those that it has
    /// data for or from. All ranks say so. A count of 0 is then not compared with the peer's.
    pub fn sparse(mut self) -> Collective {
        self.0.call.sparse = true;
        self
    }

    /// Sets the operator.
    #[inline(always)]
    pub fn reducer(mut self, reducer: Reducer) -> Collective {
        (self.0.call.element, self.0.call.exact) = (reducer.element(), reducer.exact());
        self.0.reducer = Some(reducer);
        self
    }

    /// Makes it use a sequence number taken earlier on the same communicator. It must be started at once.
    pub fn at(mut self, sequence: SequenceNumber) -> Collective {
        self.0.sequence = Some(sequence.0);
        self
    }

    /// Fails if starting it on `comm` would fail for a bad argument.
    pub(crate) fn check(&self, comm: &Comm) -> Fallible {
        comm.core().lock().check_collective(comm.slot(), &self.0)
    }
}

impl Operation for Collective {}

impl Sealed for Collective {
    #[inline(always)]
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        // SAFETY: by this function's contract.
        let id = unsafe { engine.start_collective(comm.slot(), &self.0, options) }?;
        Ok(id.map_or(Started::Finished, Started::Pending))
    }
}

/// A collective whose description may have failed, which it reports when it is started.
impl Operation for Fallible<Collective> {}

impl Sealed for Fallible<Collective> {
    #[inline(always)]
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        // SAFETY: by this function's contract.
        unsafe { self.as_mut().map_err(|error| error.clone())?.start(comm, engine, options) }
    }
}

/// One sequence number in the order of a communicator's collectives.
#[derive(Debug)]
pub struct SequenceNumber(pub(crate) u32);

/// The sequence numbers of an operation that consists of several collectives, taken all at once so that
/// no other collective comes between them.
///
/// Dropping it with sequence numbers left fails the communicator, as dropping a plain collective does.
#[derive(Debug)]
pub struct SequenceNumbers {
    comm: Comm,
    name: &'static str,
    left: std::ops::Range<u64>,
}

impl Comm {
    /// Takes the next `count` sequence numbers for the operation called `name`. All ranks take as many.
    pub fn reserve(&self, name: &'static str, count: u32) -> SequenceNumbers {
        let first = u64::from(self.core().lock().reserve_sequences(self.slot(), count));
        SequenceNumbers { comm: self.clone(), name, left: first..first + u64::from(count) }
    }
}

impl SequenceNumbers {
    /// The next sequence number.
    ///
    /// # Panics
    /// If none is left.
    pub fn take(&mut self) -> SequenceNumber {
        SequenceNumber(
            self.left.next().expect("an operation uses only the sequence numbers that it took")
                as u32,
        )
    }

    /// Gives up the remaining sequence numbers, as all ranks do at this point.
    pub fn skip_rest(mut self) {
        self.unreserve();
    }

    fn unreserve(&mut self) {
        let mut engine = self.comm.core().lock();
        self.left
            .by_ref()
            .for_each(|sequence| engine.unreserve_sequence(self.comm.slot(), sequence as u32));
    }
}

impl Drop for SequenceNumbers {
    fn drop(&mut self) {
        if !self.left.is_empty() {
            let call = format!("{} on {}", self.name, self.comm.name());
            let error = Error::Abandoned { rank: self.comm.session().job.rank as usize, call };
            self.comm.core().lock().revoke(self.comm.context(), error.into());
            self.unreserve();
        }
    }
}
