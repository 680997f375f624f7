//! Buffered sends. A message waits in a copy of its own: the attached memory only sets the limit.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rankwise::datatype::RawBuffer;
use rankwise::raw::Outgoing;
use rankwise::{Comm, Status};

use super::transfer::Letter;
use crate::buffer::Data;
use crate::errors::{Outcome, fail};
use crate::form::{Form, launch};
use crate::handle::Handle;
use crate::pointer::{Address, Numbers, Ptr, natural};
use crate::request::{self, Running};
use crate::status::Reports;
use crate::{abi, session};

/// The place of the process's buffer, or of a communicator's or a session's.
pub struct Attachment(Mutex<Option<Attached>>);

pub static OF_PROCESS: Attachment = Attachment::new();

struct Attached {
    address: Address,
    size: usize,
    /// The sends that may be unfinished, oldest first, each with its bytes.
    sends: VecDeque<(Running, usize)>,
    used: usize,
}

impl Attached {
    fn has_room(&self, bytes: usize) -> bool {
        self.address.is(abi::BUFFER_AUTOMATIC) || self.used + bytes <= self.size
    }

    /// Forgets finished sends: the oldest ones, and others too while there is no room for `bytes`.
    fn reclaim(&mut self, bytes: usize) -> Outcome {
        let mut at = 0;
        while at < self.sends.len() && (at == 0 || !self.has_room(bytes)) {
            let crowded = !self.has_room(bytes);
            let send = &mut self.sends[at].0;
            if send.is_over() || crowded && send.test() {
                let (send, bytes) = self.sends.remove(at).expect("it is in range");
                self.used -= bytes;
                send.wait()?;
            } else {
                at += 1;
            }
        }
        Ok(())
    }

    fn send(&mut self, comm: &Comm, letter: &Letter) -> Outcome {
        let bytes = letter.buffer.len();
        self.reclaim(bytes)?;
        if !self.has_room(bytes) {
            let Attached { size, used, .. } = self;
            return Err(fail!(
                ERR_BUFFER,
                "the message has {bytes} bytes, but {used} of the {size} attached are in use"
            ));
        }
        self.sends.push_back((letter.send_copy(comm)?, bytes));
        self.used += bytes;
        Ok(())
    }
}

impl Attachment {
    pub const fn new() -> Attachment {
        Attachment(Mutex::new(None))
    }

    fn attach(&self, address: Address, size: i64) -> Outcome {
        let size = if address.is(abi::BUFFER_AUTOMATIC) { 0 } else { natural("the size", size)? };
        match &mut *self.0.lock() {
            Some(_) => return Err(fail!(ERR_BUFFER, "a buffer is attached already")),
            place => *place = Some(Attached { address, size, sends: VecDeque::new(), used: 0 }),
        }
        Ok(())
    }

    fn flush(&self, comm: abi::Comm, form: Form) -> Outcome {
        let sends = self.0.lock().as_mut().map(|attached| {
            attached.used = 0;
            std::mem::take(&mut attached.sends)
        });
        form.run_future(comm.on()?, Reports::Nothing, async {
            for (send, _) in sends.into_iter().flatten() {
                send.await?;
            }
            Ok(Status::EMPTY)
        })
    }

    fn detach(&self, comm: abi::Comm, address: Address, size: Numbers) -> Outcome {
        self.flush(comm, Form::BLOCKING)?;
        let attached = self.0.lock().take();
        let (was, bytes) = attached.map_or((Ptr::mark(0), 0), |it| (it.address, it.size));
        address.cast::<Address>().write(was)?;
        size.write(bytes as i64)
    }

    /// Detaches it without waiting. Its sends run on, and `finalize` waits for them.
    pub fn abandon(&self) {
        self.0.lock().take();
    }
}

fn deposit(own: &Attachment, comm: &Comm, letter: &Letter) -> Outcome {
    if letter.to.is_none() {
        return Ok(());
    }
    let send = |place: &Attachment| Some(place.0.lock().as_mut()?.send(comm, letter));
    let sent = [own, &OF_PROCESS].into_iter().find_map(send);
    // A communicator does not know its session, so the buffer of any will do.
    let sent = sent.or_else(|| session::list_open().iter().find_map(|it| send(&it.buffer)));
    sent.unwrap_or_else(|| Err(fail!(ERR_BUFFER, "no buffer is attached")))
}

pub fn bsend(data: Data, to: i32, tag: i32, handle: abi::Comm, form: Form) -> Outcome {
    let on = handle.on()?;
    let (letter, comm) = (Letter::new(on, data, to, tag)?, on.comm.clone());
    // A persistent request can outlive the program's handle.
    let held = handle.hold()?;
    // The program's request is a send to nobody, which is over at once.
    let nothing = || Outgoing::new(RawBuffer::empty(), None, 0);
    let start = move || deposit(&held.buffer, &comm, &letter).map(|()| launch(&comm, nothing()));
    match form {
        Form::Blocking(_) => start().map(drop),
        Form::Started(into) => request::started(handle, Reports::Nothing, start()?, into),
        Form::Persistent(into) => {
            request::persistent(handle, Reports::Nothing, Box::new(start), into)
        }
    }
}

pub fn buffer_attach(address: Address, size: i64) -> Outcome {
    OF_PROCESS.attach(address, size)
}

pub fn buffer_detach(address: Address, size: Numbers) -> Outcome {
    OF_PROCESS.detach(abi::COMM_SELF, address, size)
}

pub fn buffer_flush() -> Outcome {
    OF_PROCESS.flush(abi::COMM_SELF, Form::BLOCKING)
}

pub fn buffer_iflush(request: Ptr<abi::Request>) -> Outcome {
    OF_PROCESS.flush(abi::COMM_SELF, Form::Started(request))
}

pub fn comm_attach_buffer(comm: abi::Comm, address: Address, size: i64) -> Outcome {
    comm.get()?.buffer.attach(address, size)
}

pub fn comm_detach_buffer(comm: abi::Comm, address: Address, size: Numbers) -> Outcome {
    comm.get()?.buffer.detach(comm, address, size)
}

pub fn comm_flush_buffer(comm: abi::Comm) -> Outcome {
    comm.get()?.buffer.flush(comm, Form::BLOCKING)
}

pub fn comm_iflush_buffer(comm: abi::Comm, request: Ptr<abi::Request>) -> Outcome {
    comm.get()?.buffer.flush(comm, Form::Started(request))
}

pub fn session_attach_buffer(session: abi::Session, address: Address, size: i64) -> Outcome {
    session.get()?.buffer.attach(address, size)
}

pub fn session_detach_buffer(session: abi::Session, address: Address, size: Numbers) -> Outcome {
    session.get()?.buffer.detach(abi::COMM_SELF, address, size)
}

pub fn session_flush_buffer(session: abi::Session) -> Outcome {
    session.get()?.buffer.flush(abi::COMM_SELF, Form::BLOCKING)
}

pub fn session_iflush_buffer(session: abi::Session, request: Ptr<abi::Request>) -> Outcome {
    session.get()?.buffer.flush(abi::COMM_SELF, Form::Started(request))
}
