//! Collectives of serde values, which travel as ragged blocks of bytes.

use std::any::type_name;
use std::borrow::Borrow;
use std::panic::Location;

use rankwise_datatype::{Buffer, RawBuffer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::allgather::counted_allgatherv;
use super::alltoall::counted_alltoallv;
use super::bcast::bcast;
use super::buffers::invalid;
use super::counted::{Counted, Sending};
use super::forms::note;
use super::gather::counted_gatherv;
use super::scatter::counted_scatterv;
use super::{Blocks, Ragged, Root};
use crate::comm::{Ordered, Shape};
use crate::error::Fallible;
use crate::p2p::encoding::{Undecodable, decode, encode};
use crate::p2p::spare::Spare;
use crate::raw::{Kind, Site};
use crate::{Call, Comm, Error, Request, Result};

/// The values' bytes side by side, and each one's length.
fn encode_all<'a, T: Serialize + 'a>(
    values: impl IntoIterator<Item = &'a T>,
) -> Result<(Spare, Vec<usize>)> {
    let mut counts = Vec::new();
    let append = |bytes: Vec<u8>, value| {
        let start = bytes.len();
        encode(value, bytes).inspect(|bytes| counts.push(bytes.len() - start))
    };
    let encoded = Spare::filled(|bytes| values.into_iter().try_fold(bytes, append))?;
    Ok((encoded, counts))
}

/// An operation, and the encoded values that are its input.
type Encoded<R> = Result<(Fallible<Counted<u8, R>>, Spare)>;

/// Encodes `values`, and has `plan` make an operation of their bytes.
fn prepare<'a, T: Serialize + 'a, R>(
    values: impl IntoIterator<Item = &'a T>,
    plan: impl FnOnce(RawBuffer, Blocks<'_>) -> Fallible<Counted<u8, R>>,
) -> Encoded<R> {
    encode_all(values).map(|(all, counts)| (plan(all.bytes.raw(), Blocks::Counts(&counts)), all))
}

/// `op_value` and `iop_value`. `$prepare` encodes in the call, and `$decode` gives the result.
macro_rules! value_forms {
    (
        $(#[$doc:meta])*
        $plain:ident, $started:ident($($arg:ident: $type:ty),*) as $mpi:literal -> $result:ty {
            |$comm:ident| [$($name:ident = $value:expr)?] $prepare:expr, |$blocks:ident| $decode:expr
        }
    ) => {
        $(#[$doc])*
        #[doc = note!(plain $mpi)]
        #[track_caller]
        pub fn $plain<T: Serialize + DeserializeOwned>(
            &self,
            $($arg: $type),*
        ) -> Call<impl Future<Output = Result<$result>> + Send> {
            let ($comm, site) = (self, Location::caller());
            $(let $name = $value;)?
            let encoded = $prepare;
            Call(Ordered::new(self, Shape::new(stringify!($plain), 0), async move {
                let $blocks = $comm.exchange_encoded(encoded, site).await?;
                $decode
            }))
        }

        #[doc = note!(started $plain $mpi "")]
        #[track_caller]
        pub fn $started<T: Serialize + DeserializeOwned + Send + 'static>(
            &self,
            $($arg: $type),*
        ) -> Request<$result> {
            let ($comm, site) = (self, Location::caller());
            $(let $name = $value;)?
            let (encoded, $comm) = ($prepare, self.share());
            self.start_shaped_task(Shape::new(stringify!($plain), 0), async move {
                let $blocks = $comm.exchange_encoded(encoded, site).await?;
                $decode
            })
        }
    };
}

impl Comm {
    async fn exchange_encoded<R: Copy>(
        &self,
        encoded: Encoded<R>,
        site: Site,
    ) -> Result<Ragged<u8>> {
        let (call, _owned) = encoded?;
        // SAFETY: this future owns the input, and drops it after the operation.
        unsafe { self.run_counted(call, site) }.await
    }

    fn decode_from<T: DeserializeOwned>(&self, from: usize, bytes: &[u8]) -> Result<T> {
        decode(bytes).map_err(|problem| match problem {
            Undecodable::OtherContents(cause) => Error::Value(format!(
                "rank {}: cannot decode the value of rank {from} of {} as a {}: {cause}",
                self.session().job.rank,
                self.name(),
                type_name::<T>()
            )),
            Undecodable::OtherType(sent) => Error::Value(format!(
                "rank {}: rank {from} of {} gave a {sent} to a collective that takes a {} here",
                self.session().job.rank,
                self.name(),
                type_name::<T>()
            )),
        })
    }

    fn decode_each<T: DeserializeOwned>(&self, blocks: &Ragged<u8>) -> Result<Vec<T>> {
        blocks.iter().enumerate().map(|(from, bytes)| self.decode_from(from, bytes)).collect()
    }

    /// Encodes the root's `value` now. The future gives it to the ranks that receive.
    fn broadcast_encoded<C: Borrow<Comm> + Send + Sync, T: Serialize + DeserializeOwned>(
        comm: C,
        value: &T,
        (root, site): (Root, Site),
    ) -> impl Future<Output = Result<Option<T>>> + Send + use<C, T> {
        let role = comm.borrow().role(root);
        let receives = role.follows && !role.leads;
        let encoded = prepare(role.leads.then_some(value), |bytes, _| {
            Ok(Counted::<u8, Root> {
                kind: Kind::Bcast,
                sending: Sending::whole::<u8>(bytes),
                sources: receives.into(),
                root,
                counts: bcast,
                data: |comm, buffers, _, _, root| bcast(comm, buffers, root),
            })
        });
        async move {
            let blocks = comm.borrow().exchange_encoded(encoded, site).await?;
            match root {
                Root::Rank(from) if receives => {
                    comm.borrow().decode_from(from, blocks.flat()).map(Some)
                }
                _ => Ok(None),
            }
        }
    }

    /// Replaces every other rank's `value` by the root's. See [`send_value`](Self::send_value) for
    /// the types that can travel.
    #[doc = note!(plain "MPI_Bcast")]
    #[track_caller]
    pub fn bcast_value<T: Serialize + DeserializeOwned + Send>(
        &self,
        value: &mut T,
        root: impl Into<Root>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let receiving = Comm::broadcast_encoded(self, &*value, (root.into(), Location::caller()));
        Call(Ordered::new(self, Shape::new("bcast_value", 0), async move {
            if let Some(received) = receiving.await? {
                *value = received;
            }
            Ok(())
        }))
    }

    #[doc = note!(started bcast_value "MPI_Bcast" "")]
    #[track_caller]
    pub fn ibcast_value<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        value: T,
        root: impl Into<Root>,
    ) -> Request<T> {
        let receiving =
            Comm::broadcast_encoded(self.share(), &value, (root.into(), Location::caller()));
        let work = async move { Ok(receiving.await?.unwrap_or(value)) };
        self.start_shaped_task(Shape::new("bcast_value", 0), work)
    }

    value_forms! {
        /// Gives the root every rank's `value`, in rank order.
        gather_value, igather_value(value: &T, root: impl Into<Root>) as "MPI_Gatherv" -> Option<Vec<T>> {
            |comm| [root = root.into()]
            prepare([value], |bytes, _| counted_gatherv(comm, bytes, root)),
            |blocks| comm.role(root).leads.then(|| comm.decode_each(&blocks)).transpose()
        }
    }

    value_forms! {
        /// Gives rank `r` the root's `values[r]`. Other ranks' `values` are ignored.
        ///
        /// An intercommunicator is refused, since the root's group would have no result.
        scatter_value, iscatter_value(values: &[T], root: usize) as "MPI_Scatterv" -> T {
            |comm| [values = if root == comm.rank() { values } else { &[] }]
            prepare(values, |bytes, blocks| match comm.team().remote {
                0 => counted_scatterv(comm, bytes, blocks, root.into()),
                _ => Err(invalid(Kind::Scatter, "an intercommunicator does not allow values")),
            }),
            |block| comm.decode_from(root, block.flat())
        }
    }

    value_forms! {
        /// Gives every rank all ranks' `value`, in rank order.
        allgather_value, iallgather_value(value: &T) as "MPI_Allgatherv" -> Vec<T> {
            |comm| [] prepare([value], |bytes, _| counted_allgatherv(comm, bytes)),
            |blocks| comm.decode_each(&blocks)
        }
    }

    value_forms! {
        /// Sends `values[r]` to rank `r`, and gives the values that arrive, in rank order.
        alltoall_value, ialltoall_value(values: &[T]) as "MPI_Alltoallv" -> Vec<T> {
            |comm| [] prepare(values, |bytes, blocks| counted_alltoallv(comm, bytes, blocks)),
            |blocks| comm.decode_each(&blocks)
        }
    }
}
