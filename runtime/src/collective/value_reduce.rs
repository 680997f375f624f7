//! Reductions and scans of serde values with a closure: ceil(log2 p) rounds of messages, in the
//! order of every reduction.
//!
//! A rank whose step fails passes its error on in place of a value, so no rank blocks forever.

use std::panic::Location;

use rankwise_datatype::{Buffer, BufferMut};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::forms::note;
use crate::comm::{Ordered, Shape};
use crate::engine::Space;
use crate::p2p::encoding::{decode, encode};
use crate::p2p::value::{allocate_value, decode_value};
use crate::raw::{Collective, Incoming, Kind, Outgoing, Site};
use crate::{Call, Comm, Error, MAX_TAG, Request, Result};

/// Which call a rank has made, as it tells the others.
#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    Rooted(usize),
    All,
    Scan,
    Exscan,
}

impl Reduction {
    const UNROOTED: [Reduction; 3] = [Reduction::All, Reduction::Scan, Reduction::Exscan];

    fn encode(self) -> u64 {
        match self {
            Reduction::Rooted(root) => (Self::UNROOTED.len() + root) as u64,
            _ => Self::UNROOTED.iter().take_while(|&&it| it != self).count() as u64,
        }
    }

    fn describe(code: u64) -> String {
        let names = ["allreduce_value", "scan_value", "exscan_value"];
        let rooted = || format!("reduce_value to root {}", code as usize - names.len());
        names.get(code as usize).map_or_else(rooted, |&name| name.into())
    }
}

fn encode_result<T: Serialize>(value: &Result<T>) -> Vec<u8> {
    let encode_error = |error| encode(&Result::<T>::Err(error), Vec::new());
    encode(value, Vec::new()).or_else(encode_error).expect("an error is plain data")
}

/// One call's messages.
struct Steps<'a> {
    comm: &'a Comm,
    tag: u32,
    site: Site,
}

impl Steps<'_> {
    fn start_send(&self, bytes: Vec<u8>, to: usize) -> Request<()> {
        let send = Outgoing::new(bytes.raw(), to, self.tag).of_value().in_space(Space::Values);
        // SAFETY: the request owns the bytes.
        unsafe { self.comm.launch_at(send, self.site, bytes, |_, done| done.map(drop)) }
    }

    async fn receive<T: DeserializeOwned>(&self, from: usize) -> Result<T> {
        let receive = Incoming::allocating(allocate_value, from, self.tag).in_space(Space::Values);
        // SAFETY: the engine owns the buffer.
        let done = unsafe { self.comm.perform_at(receive, self.site) }.await?;
        decode_value::<Result<T>>(self.comm, done)?.0
    }

    /// The distances to this rank's children in the binomial tree at rank 0, and to its parent.
    fn find_relatives(&self) -> (impl DoubleEndedIterator<Item = usize> + use<>, usize) {
        let (rank, size) = (self.comm.rank(), self.comm.size());
        let distances = (0..rank.trailing_zeros()).map(|level| 1 << level);
        (distances.filter(move |distance| *distance < size - rank), rank.isolate_lowest_one())
    }

    /// Gives rank 0 the result.
    async fn reduce<T, F>(&self, value: T, combine: &mut F) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
        F: FnMut(T, T) -> T,
    {
        let (rank, (children, parent)) = (self.comm.rank(), self.find_relatives());
        let mut total = Ok(value);
        for distance in children {
            let higher = self.receive(rank + distance).await;
            total = total.and_then(|lower| Ok(combine(lower, higher?)));
        }
        if rank == 0 {
            return total.map(Some);
        }
        let sent = self.start_send(encode_result(&total), rank - parent).await;
        total.and(sent).map(|()| None)
    }

    /// Gives every rank the `result` of rank 0.
    async fn broadcast<T: Serialize + DeserializeOwned>(
        &self,
        result: Result<Option<T>>,
    ) -> Result<T> {
        let (rank, (children, parent)) = (self.comm.rank(), self.find_relatives());
        let result = match result.transpose().filter(|_| rank == 0) {
            Some(result) => result,
            None => self.receive(rank - parent).await,
        };
        let sends = children.rev().map(|it| self.start_send(encode_result(&result), rank + it));
        futures_util::future::try_join_all(sends).await.and(result)
    }

    /// The reduction over the lower ranks, and over this one too if `is_inclusive`.
    async fn scan<T, F>(&self, value: T, is_inclusive: bool, combine: &mut F) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
        F: FnMut(T, T) -> T,
    {
        let (rank, size) = (self.comm.rank(), self.comm.size());
        let duplicate = |value: &Result<T>| {
            let undecodable = |problem| Error::Value(format!("cannot copy a value: {problem:?}"));
            decode::<Result<T>>(&encode_result(value)).map_err(undecodable)?
        };
        // Over the aligned block of `distance` ranks that this one is in.
        let mut total = Ok(value);
        let mut prefix = is_inclusive.then(|| duplicate(&total));
        let mut join = |lower: Result<T>, higher: Result<T>| Ok(combine(lower?, higher?));
        for distance in (0..size.next_power_of_two().ilog2()).map(|level| 1 << level) {
            let partner = rank ^ distance;
            if partner >= size {
                continue;
            }
            let sending = self.start_send(encode_result(&total), partner);
            let theirs = self.receive(partner).await;
            let theirs = sending.await.and(theirs);
            if partner < rank {
                let lower = duplicate(&theirs);
                prefix = Some(match prefix {
                    Some(higher) => join(lower, higher),
                    None => lower,
                });
                total = join(theirs, total);
            } else {
                total = join(total, theirs);
            }
        }
        prefix.transpose()
    }
}

impl Comm {
    async fn reduce_values<T, F>(
        &self,
        (name, reduction, site): (&'static str, Reduction, Site),
        value: T,
        mut combine: F,
    ) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
        F: FnMut(T, T) -> T,
    {
        self.one_group(name)?;
        if let Reduction::Rooted(root) = reduction {
            self.peer(root)?;
        }
        // The second number is held until the end, so that dropping the call fails the communicator.
        let mut sequences = self.reserve(name, 2);
        let (first, own, mut codes) =
            (sequences.take(), reduction.encode(), vec![0u64; self.size()]);
        let steps = Steps { comm: self, tag: first.0 & MAX_TAG, site };
        let work = async {
            let gather = Collective::new(Kind::Allgather, size_of_val(&own)).at(first);
            // SAFETY: this future owns both buffers.
            unsafe { self.perform_at(gather.input(own.raw()).output(codes.raw_mut()), site) }
                .await?;
            if let Some(other) = codes.iter().position(|&code| code != own) {
                return Err(Error::CollectiveMismatch {
                    rank: self.session().job.rank as usize,
                    peer: self.peer(other)? as usize,
                    call: format!("{name} on {}", self.name()),
                    here: Reduction::describe(own),
                    there: Reduction::describe(codes[other]),
                });
            }
            if matches!(reduction, Reduction::Scan | Reduction::Exscan) {
                return steps.scan(value, reduction == Reduction::Scan, &mut combine).await;
            }
            let result = steps.reduce(value, &mut combine).await;
            match reduction {
                Reduction::Rooted(root @ 1..) if self.rank() == 0 => {
                    let result = result.map(|total| total.expect("rank 0 has the total"));
                    steps.start_send(encode_result(&result), root).await.map(|()| None)
                }
                Reduction::Rooted(root @ 1..) if self.rank() == root => {
                    steps.receive(0).await.map(Some)
                }
                Reduction::Rooted(_) => result,
                _ => steps.broadcast(result).await.map(Some),
            }
        };
        let result = work.await;
        sequences.skip_rest();
        result
    }
}

fn expect_result<T>(result: Option<T>) -> T {
    result.expect("every rank has a result")
}

/// `op_value` and `iop_value`, whose result is what `$finish` makes of an `Option`.
macro_rules! reduction_forms {
    ($(
        $(#[$doc:meta])*
        $plain:ident, $started:ident($($root:ident)?) as $mpi:literal -> $result:ty = $reduction:expr, $finish:expr;
    )*) => {impl Comm {$(
        $(#[$doc])*
        ///
        /// `combine` gets the lower ranks' value first, in the order of every reduction. An
        /// intercommunicator is refused.
        #[doc = note!(plain $mpi)]
        #[track_caller]
        pub fn $plain<T: Serialize + DeserializeOwned + Send>(
            &self,
            value: T,
            combine: impl FnMut(T, T) -> T + Send,
            $($root: usize)?
        ) -> Call<impl Future<Output = Result<$result>> + Send> {
            let call = (stringify!($plain), $reduction, Location::caller());
            let work = async move { self.reduce_values(call, value, combine).await.map($finish) };
            Call(Ordered::new(self, Shape::new(call.0, 0), work))
        }

        #[doc = note!(started $plain $mpi "")]
        #[track_caller]
        pub fn $started<T: Serialize + DeserializeOwned + Send + 'static>(
            &self,
            value: T,
            combine: impl FnMut(T, T) -> T + Send + 'static,
            $($root: usize)?
        ) -> Request<$result> {
            let (comm, call) = (self.share(), (stringify!($plain), $reduction, Location::caller()));
            let work = async move { comm.reduce_values(call, value, combine).await.map($finish) };
            self.start_shaped_task(Shape::new(call.0, 0), work)
        }
    )*}};
}

reduction_forms! {
    /// Gives the root the combination of all ranks' serde `value`.
    reduce_value, ireduce_value(root) as "MPI_Reduce" -> Option<T> = Reduction::Rooted(root), std::convert::identity;
    /// Gives every rank the combination of all ranks' serde `value`.
    allreduce_value, iallreduce_value() as "MPI_Allreduce" -> T = Reduction::All, expect_result;
    /// Gives each rank the combination of the serde `value` of the ranks up to its own.
    scan_value, iscan_value() as "MPI_Scan" -> T = Reduction::Scan, expect_result;
    /// Gives each rank but 0 the combination of the serde `value` of the ranks below its own.
    exscan_value, iexscan_value() as "MPI_Exscan" -> Option<T> = Reduction::Exscan, std::convert::identity;
}
