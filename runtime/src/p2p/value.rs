//! Messages that hold any serde value.

use std::any::type_name;
use std::panic::Location;

use rankwise_datatype::{Buffer, BufferMut, RawBuffer, Signature};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::encoding::{Undecodable, decode, encode};
use super::spare::Spare;
use super::{Destination, Source, TagFilter};
use crate::engine::OwnedMemory;
use crate::raw::{Done, Incoming, Outgoing};
use crate::{Call, Comm, Error, Request, Result, Status};

pub(crate) fn allocate_value(bytes: usize) -> (OwnedMemory, RawBuffer, Option<Signature>) {
    let mut made = Box::new(Spare::of_len(bytes));
    let buffer = made.bytes.raw_mut();
    (made, buffer, Some(Signature::VALUE))
}

/// The result of a receive that was given [`allocate_value`].
pub(crate) fn decode_value<T: DeserializeOwned>(comm: &Comm, done: Done) -> Result<(T, Status)> {
    let status = done.status;
    let nobody = || Error::InvalidArgument("a value cannot be received from nobody".into());
    match decode(&done.take_memory::<Spare>().ok_or_else(nobody)?.bytes) {
        Ok(value) => Ok((value, status)),
        Err(Undecodable::OtherContents(cause)) => Err(Error::Value(format!(
            "rank {}: cannot decode the message from rank {} with tag {} as a {}: {cause}",
            comm.session().job.rank,
            comm.peer(status.source)?,
            status.tag,
            type_name::<T>()
        ))),
        Err(Undecodable::OtherType(sent)) => Err(Error::TypeMismatch {
            rank: comm.session().job.rank as usize,
            from: comm.peer(status.source)? as usize,
            tag: status.tag,
            sent: format!("a {sent}"),
            expected: format!("a {}", type_name::<T>()),
        }),
    }
}

impl Comm {
    /// Sends a serde value, which is encoded in this call.
    ///
    /// The format describes itself: it keeps the names of fields and variants, and the type of each
    /// number. So flattened and skipped fields, and every representation of enums, can be sent.
    ///
    /// # Cancel safety
    /// Once polled, the message is delivered.
    #[track_caller]
    pub fn send_value<T: Serialize + ?Sized>(
        &self,
        value: &T,
        to: impl Destination,
        tag: u32,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let (encoded, site) = (Spare::filled(|bytes| encode(value, bytes)), Location::caller());
        Call(async move {
            let encoded = encoded?;
            let send = Outgoing::new(encoded.bytes.raw(), to, tag).of_value();
            // SAFETY: the request owns the bytes.
            unsafe { self.launch_at(send, site, encoded, |_, done| done.map(drop)) }.await
        })
    }

    /// Starts sending a serde value, as [`send_value`](Self::send_value) does.
    ///
    /// # Cancel safety
    /// The message is delivered even if the request is dropped.
    #[track_caller]
    pub fn isend_value<T: Serialize + ?Sized>(
        &self,
        value: &T,
        to: impl Destination,
        tag: u32,
    ) -> Request<()> {
        match Spare::filled(|bytes| encode(value, bytes)) {
            Ok(encoded) => {
                let send = Outgoing::new(encoded.bytes.raw(), to, tag).of_value();
                // SAFETY: the request owns the bytes.
                unsafe { self.launch(send, encoded, |_, done| done.map(drop)) }
            }
            Err(error) => Request::new(self, Err(error.into()), (), |(), done| done.map(drop)),
        }
    }

    /// Receives a serde value. It is an error if another type was sent; `str` and `String`,
    /// slices and `Vec`s, and a value and a reference or box of it count as one type. Fields
    /// and variants match by name, and a field that `T` lacks or has with another type is an error.
    ///
    /// # Cancel safety
    /// Dropping the call puts its message, if it has one, back where it arrived.
    #[track_caller]
    pub fn recv_value<T: DeserializeOwned>(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Call<impl Future<Output = Result<(T, Status)>> + Send> {
        // SAFETY: the engine owns the buffer.
        let receive = unsafe { self.perform(Incoming::allocating(allocate_value, from, tag)) };
        Call(async { decode_value(self, receive.await?) })
    }

    /// Starts receiving a serde value, as [`recv_value`](Self::recv_value) does.
    ///
    /// # Cancel safety
    /// Dropping the request puts its message back where it arrived, even if it had all of it.
    #[track_caller]
    pub fn irecv_value<T: DeserializeOwned>(
        &self,
        from: impl Source,
        tag: impl TagFilter,
    ) -> Request<(T, Status)> {
        let receive = Incoming::allocating(allocate_value, from, tag);
        // SAFETY: the engine owns the buffer.
        unsafe { self.launch(receive, self.clone(), |comm, done| decode_value(&comm, done?)) }
    }
}
