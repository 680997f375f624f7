//! Sends and receives.

use std::convert::identity;

use rankwise::Comm;
use rankwise::datatype::{Primitive, RawBuffer};
use rankwise::raw::{Done, Incoming, Outgoing};

use super::{destination, origin, tag, tag_filter};
use crate::abi;
use crate::buffer::{Data, check_distinct, packed};
use crate::errors::Outcome;
use crate::form::{Form, On, launch};
use crate::request::Running;
use crate::status::Reports;

/// A send's checked arguments.
#[derive(Clone)]
pub struct Letter {
    pub buffer: RawBuffer,
    pub to: Option<usize>,
    tag: u32,
}

impl Letter {
    #[inline(always)]
    pub fn new(on: On<'_>, data: Data, to: i32, with: i32) -> Outcome<Letter> {
        let (to, tag) = (destination(on, to)?, tag(with)?);
        let buffer = if to.is_some() { data.buffer()? } else { RawBuffer::empty() };
        Ok(Letter { buffer, to, tag })
    }

    #[inline(always)]
    fn outgoing(self) -> Outgoing {
        Outgoing::new(self.buffer, self.to, self.tag)
    }

    /// Sends a copy of the data, so that the program's buffer is free at once.
    pub fn send_copy(&self, comm: &Comm) -> Outcome<Running> {
        let mut copy = packed(&self.buffer)?;
        let bytes = RawBuffer::dense(copy.as_mut_ptr(), copy.len(), Primitive::Byte);
        let types = self.buffer.signature(0, copy.len());
        let send = Outgoing::new(bytes, self.to, self.tag).typed_as(types);
        // SAFETY: the request owns the copy.
        Ok(unsafe { comm.launch(send, copy, |_, done| done.map(|done: Done| done.status)) })
    }
}

/// A receive's checked arguments.
#[derive(Clone)]
struct Mailbox(RawBuffer, rankwise::Origin, Option<u32>);

impl Mailbox {
    #[inline(always)]
    fn new(on: On<'_>, data: Data, from: i32, with: i32) -> Outcome<Mailbox> {
        let (source, tag) = (origin(on, from)?, tag_filter(with)?);
        let buffer = if from == abi::PROC_NULL { RawBuffer::empty() } else { data.buffer()? };
        Ok(Mailbox(buffer, source, tag))
    }

    #[inline(always)]
    fn incoming(self) -> Incoming {
        Incoming::new(self.0, self.1, self.2)
    }
}

/// A ready send is an ordinary one whose receive happens to be posted.
#[inline(always)]
pub fn send(data: Data, to: i32, tag: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let letter = Letter::new(on, data, to, tag)?;
    form.run(on, Reports::Nothing, letter, Letter::outgoing)
}

pub fn ssend(data: Data, to: i32, tag: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let send = Letter::new(on, data, to, tag)?.outgoing().synchronous();
    form.run(on, Reports::Nothing, send, identity)
}

#[inline(always)]
pub fn recv(data: Data, from: i32, tag: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    form.run(on, Reports::Message, Mailbox::new(on, data, from, tag)?, Mailbox::incoming)
}

/// Starts the receive, and finishes when both it and `sending` have.
#[inline(always)]
fn exchange(on: On<'_>, sending: Running, mailbox: Mailbox, form: Form) -> Outcome {
    if sending.ended_at_once() && matches!(form, Form::Blocking(_)) {
        return form.run_once(on, Reports::Message, mailbox.incoming());
    }
    let receiving = launch(on.comm, mailbox.incoming());
    form.run_future(on, Reports::Message, async { sending.await.and(receiving.await) })
}

pub fn sendrecv(
    send: Data,
    to: i32,
    send_tag: i32,
    receive: Data,
    from: i32,
    receive_tag: i32,
    comm: abi::Comm,
    form: Form,
) -> Outcome {
    let on = comm.on()?;
    let letter = Letter::new(on, send, to, send_tag)?;
    let mailbox = Mailbox::new(on, receive, from, receive_tag)?;
    // MPI forbids one buffer for both, but MPICH does not check, and programs do it.
    let sending = match check_distinct(&letter.buffer, &mailbox.0) {
        Ok(()) => launch(on.comm, letter.outgoing()),
        Err(_) => letter.send_copy(on.comm)?,
    };
    exchange(on, sending, mailbox, form)
}

pub fn sendrecv_replace(
    data: Data,
    to: i32,
    send_tag: i32,
    from: i32,
    receive_tag: i32,
    comm: abi::Comm,
    form: Form,
) -> Outcome {
    let on = comm.on()?;
    let mailbox = Mailbox::new(on, data, from, receive_tag)?;
    exchange(on, Letter::new(on, data, to, send_tag)?.send_copy(on.comm)?, mailbox, form)
}
