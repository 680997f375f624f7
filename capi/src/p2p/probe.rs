//! Probes, and the messages that matched probes take.

use parking_lot::Mutex;
use rankwise::raw::Incoming;
use rankwise::{Error, Message};

use super::transfer::recv;
use super::{origin, tag_filter};
use crate::abi::{self, Status};
use crate::buffer::Data;
use crate::errors::Outcome;
use crate::form::{Form, On};
use crate::handle::{Handle, Held, table_of};
use crate::pointer::Ptr;
use crate::status::Reports;

pub struct Taken {
    comm: Held<abi::Comm>,
    /// `None` once its receive has begun.
    message: Mutex<Option<Message>>,
}

impl Handle for abi::Message {
    table_of!(Taken);
}

/// Sets the flag of a probe that does not wait. A rank that has finalized has just sent nothing.
fn flagged<T>(found: rankwise::Result<Option<T>>, flag: Ptr<i32>) -> Outcome<Option<T>> {
    let found = if let Err(Error::RankFinalized { .. }) = found { None } else { found? };
    flag.write(found.is_some()).map(|()| found)
}

fn describe(found: rankwise::Status, status: Ptr<Status>) -> Outcome {
    status.report(0, Reports::Message.translate(found))
}

fn keep(
    comm: abi::Comm,
    found: Message,
    message: Ptr<abi::Message>,
    status: Ptr<Status>,
) -> Outcome {
    describe(found.status(), status)?;
    match found.status().source {
        rankwise::Status::NOBODY => message.write(abi::MESSAGE_NO_PROC),
        _ => Handle::create(Taken { comm: comm.hold()?, message: Some(found).into() }, message),
    }
}

pub fn probe(from: i32, tag: i32, comm: abi::Comm, status: Ptr<Status>) -> Outcome {
    let on = comm.on()?;
    let probe = on.comm.probe(origin(on, from)?, tag_filter(tag)?);
    on.waiting(|| describe(probe.wait()?, status))
}

pub fn iprobe(
    from: i32,
    tag: i32,
    comm: abi::Comm,
    flag: Ptr<i32>,
    status: Ptr<Status>,
) -> Outcome {
    let on = comm.on()?;
    let found = flagged(on.comm.iprobe(origin(on, from)?, tag_filter(tag)?), flag)?;
    found.map_or(Ok(()), |found| describe(found, status))
}

pub fn mprobe(
    from: i32,
    tag: i32,
    comm: abi::Comm,
    message: Ptr<abi::Message>,
    status: Ptr<Status>,
) -> Outcome {
    let on = comm.on()?;
    let probe = on.comm.mprobe(origin(on, from)?, tag_filter(tag)?);
    on.waiting(|| keep(comm, probe.wait()?, message, status))
}

pub fn improbe(
    from: i32,
    tag: i32,
    comm: abi::Comm,
    flag: Ptr<i32>,
    message: Ptr<abi::Message>,
    status: Ptr<Status>,
) -> Outcome {
    let on = comm.on()?;
    match flagged(on.comm.improbe(origin(on, from)?, tag_filter(tag)?), flag)? {
        Some(found) => keep(comm, found, message, status),
        None => message.write(abi::MESSAGE_NULL),
    }
}

pub fn mrecv(data: Data, place: Ptr<abi::Message>, form: Form) -> Outcome {
    if place.read()? == abi::MESSAGE_NO_PROC {
        place.write(abi::MESSAGE_NULL)?;
        return recv(data, abi::PROC_NULL, abi::ANY_TAG, abi::COMM_SELF, form);
    }
    let taken = place.read()?.get()?;
    let held = taken.comm.clone();
    let handle = held.handle;
    let buffer = data.buffer().map_err(|failure| failure.on(handle))?;
    let message = taken.message.lock().take().expect("a message is freed as it is received");
    Handle::free(place)?;
    let on = On { handle, comm: &message.comm().clone() };
    let received = form.run_once(on, Reports::Message, Incoming::of_message(buffer, message));
    received.map_err(|failure| failure.on(handle))
}
