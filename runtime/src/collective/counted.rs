//! Collectives that first tell each receiver how much it gets.

use rankwise_datatype::{Buffer, BufferMut, Datatype, RawBuffer};

use super::buffers::{Buffers, elements, invalid};
use super::{Blocks, Ragged};
use crate::error::Fallible;
use crate::p2p::allocate_unfilled;
use crate::raw::{Collective, Kind, Site};
use crate::{Comm, Result};

/// The blocks that a rank sends.
#[derive(Default)]
pub(super) struct Sending {
    /// All of them, side by side.
    input: RawBuffer,
    /// Their lengths in elements.
    counts: Vec<usize>,
}

impl Sending {
    /// One block.
    pub fn whole<T: Datatype>(input: RawBuffer) -> Sending {
        Sending { counts: vec![elements::<T>(&input)], input }
    }

    /// The blocks of `input`, which must number `expected`.
    pub fn blocks<T: Datatype>(
        kind: Kind,
        mut input: RawBuffer,
        blocks: Blocks<'_>,
        expected: usize,
    ) -> Fallible<Sending> {
        let mut counts = blocks.select::<T>(kind, &mut input)?;
        if counts.len() != expected {
            let problem = format!("{} send counts were given for {expected} ranks", counts.len());
            return Err(invalid(kind, problem));
        }
        counts.iter_mut().for_each(|bytes| *bytes /= T::PACKED.max(1));
        Ok(Sending { input, counts })
    }
}

/// Describes the second phase, given the counts sent and received.
type DataPhase<T, R> = fn(&Comm, Buffers<T>, &[usize], &[usize], R) -> Fallible<Collective>;

/// One rank's part in an operation of two phases. `R` is its root, if it has one.
pub(super) struct Counted<T, R = ()> {
    pub kind: Kind,
    pub sending: Sending,
    /// How many blocks it receives.
    pub sources: usize,
    pub root: R,
    /// Describes the first phase, which moves the counts.
    pub counts: fn(&Comm, Buffers<usize>, R) -> Fallible<Collective>,
    pub data: DataPhase<T, R>,
}

impl Comm {
    /// Runs both phases, as one operation in the communicator's order.
    ///
    /// # Safety
    /// As for [`perform`](Self::perform), for the input.
    pub(super) async unsafe fn run_counted<T: Datatype, R: Copy>(
        &self,
        call: Fallible<Counted<T, R>>,
        site: Site,
    ) -> Result<Ragged<T>> {
        let Counted { kind, sending, sources, root, counts, data } = call?;
        let Sending { input, counts: sent } = sending;
        // One more, for the offset that `Ragged` adds.
        let mut received = Vec::with_capacity(sources + 1);
        received.resize(sources, 0);
        let counts = counts(self, Buffers::new(sent.raw(), received.raw_mut()), root)?;
        // A call with a bad argument takes no place, so the communicator stays usable.
        counts.check(self)?;
        let mut sequences = self.reserve(kind.name(), 2);
        // SAFETY: this future owns both lists.
        if let Err(error) = unsafe { self.perform_at(counts.at(sequences.take()), site) }.await {
            sequences.skip_rest();
            return Err(error);
        }
        let total = received.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        if std::alloc::Layout::array::<T>(total).is_err() {
            return Err(invalid(kind, "a rank sent no count: it is in another collective").into());
        }
        let (flat, output) = allocate_unfilled::<T>(total);
        let data = data(self, Buffers::new(input, output), &sent, &received, root)?;
        // SAFETY: by this function's contract, and this future owns the output.
        unsafe { self.perform_at(data.at(sequences.take()), site) }.await?;
        // SAFETY: the blocks fill the output, and each has arrived with exactly its length.
        Ok(Ragged::new(unsafe { flat.assume_init() }.into_vec(), received))
    }
}

/// `op` and `iop` of an operation whose result has a size that only the senders know.
/// `$plan` gives its [`Counted`], and `$finish` a function from the [`Ragged`] to the result.
macro_rules! counting {
    (
        $(#[$doc:meta])*
        $plain:ident, $started:ident = $plan:ident($($arg:ident: $type:ty => $given:expr),*) as $mpi:literal
            -> $result:ty = |$comm:pat_param| $finish:expr
    ) => {
        $(#[$doc])*
        #[doc = $crate::collective::forms::note!(plain $mpi)]
        #[track_caller]
        pub fn $plain<I: $crate::Buffer + ?Sized>(
            &self,
            data: &I,
            $($arg: $type),*
        ) -> $crate::Call<impl Future<Output = $crate::Result<$result>> + Send> {
            let ($comm, site) = (self, std::panic::Location::caller());
            let finish = $finish;
            let shape = $crate::collective::forms::get_shape($mpi, data);
            let call = $plan::<I::Element>(self, data.raw(), $($given),*);
            // SAFETY: the call borrows `data`.
            let run = async move { unsafe { self.run_counted(call, site) }.await.map(finish) };
            $crate::Call($crate::comm::Ordered::new(self, shape, run))
        }

        #[doc = $crate::collective::forms::note!(started $plain $mpi "")]
        #[track_caller]
        pub fn $started<I: $crate::OwnedBuffer>(&self, data: I, $($arg: $type),*) -> $crate::Request<$result> {
            let ($comm, site) = (self, std::panic::Location::caller());
            let finish = $finish;
            let shape = $crate::collective::forms::get_shape($mpi, &data);
            let (comm, call) = (self.share(), $plan::<I::Element>(self, data.raw(), $($given),*));
            self.start_shaped_task(shape, async move {
                let _owned = data;
                // SAFETY: this future owns the input, and drops it after the operation.
                unsafe { comm.run_counted(call, site) }.await.map(finish)
            })
        }
    };
}

pub(super) use counting;
