//! A link's socket, which carries its bytes in clear or as encrypted records.

use std::io::{self, IoSlice};
use std::{net::TcpStream, sync::Arc};

use rustix::io::Errno;
use rustix::net::{RecvFlags, SendAncillaryBuffer, SendFlags, recv, send, sendmsg};

use super::{queue::Queue, records::Records};
use crate::auth::Session;

const FLAGS: SendFlags = SendFlags::NOSIGNAL.union(SendFlags::DONTWAIT);

/// No method blocks: a count of zero means that the call has to be repeated later.
pub struct Socket {
    pub stream: Arc<TcpStream>,
    records: Option<Box<Records>>,
}

impl Socket {
    /// Without a `session`, bytes travel in clear.
    pub fn new(stream: Arc<TcpStream>, session: Option<Session>) -> Socket {
        Socket { stream, records: session.map(|session| Box::new(Records::new(session))) }
    }

    /// Says how many of `bytes` are in the kernel. The next write must start with the others.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.records {
            None => send_bytes(&self.stream, bytes),
            Some(records) => records.write(&self.stream, &mut [IoSlice::new(bytes)]),
        }
    }

    /// As [`write`](Self::write), for bytes in several parts.
    #[inline]
    pub fn write_vectored(&mut self, parts: &mut [IoSlice<'_>]) -> io::Result<usize> {
        let control = &mut SendAncillaryBuffer::default();
        match &mut self.records {
            None => count_written(sendmsg(&self.stream, parts, control, FLAGS)),
            Some(records) => records.write(&self.stream, parts),
        }
    }

    /// Appends about `length` bytes at most to `queue`, and says how many.
    #[inline]
    pub fn read_ahead(&mut self, queue: &mut Queue, length: usize) -> io::Result<usize> {
        let length_before = queue.len();
        match &mut self.records {
            None => {
                let count = receive_bytes(&self.stream, queue.room(length))?;
                queue.commit(count);
            }
            Some(records) => _ = records.read(&self.stream, length, &mut [], queue)?,
        }
        Ok(queue.len() - length_before)
    }

    /// Fills the front of `into`, and says how much. Bytes that follow those may be put in
    /// `overflow`, which is empty.
    #[inline]
    pub fn read_into(&mut self, into: &mut [u8], overflow: &mut Queue) -> io::Result<usize> {
        match &mut self.records {
            None => receive_bytes(&self.stream, into),
            Some(records) => records.read(&self.stream, into.len(), into, overflow),
        }
    }
}

#[inline]
pub fn send_bytes(stream: &TcpStream, bytes: &[u8]) -> io::Result<usize> {
    count_written(send(stream, bytes, FLAGS))
}

/// Zero means that nothing has come; the end of the stream is an error.
#[inline]
pub fn receive_bytes(stream: &TcpStream, into: &mut [u8]) -> io::Result<usize> {
    match recv(stream, into, RecvFlags::DONTWAIT) {
        Ok((0, _)) => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it closed the connection")),
        Ok((count, _)) => Ok(count),
        Err(Errno::AGAIN | Errno::INTR) => Ok(0),
        Err(error) => Err(error.into()),
    }
}

fn count_written(outcome: Result<usize, Errno>) -> io::Result<usize> {
    match outcome {
        Err(Errno::AGAIN | Errno::INTR) => Ok(0),
        outcome => Ok(outcome?),
    }
}
