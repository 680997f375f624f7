//! The control channel between a rank and mpirun-rs: postcard messages, each after its length.
//!
//! Agents relay [`Report`]s and [`Notice`]s without looking inside, so a new variant needs code
//! only in the rank and in the launcher's `job` module.

use std::{
    io::{self, Read},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net::UnixStream,
    },
    sync::{Mutex, PoisonError},
};

use rustix::{
    buffer::spare_capacity,
    io::Errno,
    net::{RecvFlags, SendFlags},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::service::{Reply, Request};
use crate::{
    Secret,
    observation::{Blame, MismatchedCall, Pulse, Question, Snapshot, Stats},
};

const PREFIX: usize = size_of::<u32>();
const MAX_FRAME: usize = 64 << 20;

/// From the launcher to a rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// A rank ended without [`Report::Finalized`].
    Gone {
        /// Its rank in the job.
        rank: u32,
        /// How it ended, as the rest of a sentence: "was killed by SIGSEGV".
        cause: String,
        /// False if it exited with status 0.
        failed: bool,
    },
    /// The launcher wants to know something.
    Ask(Question),
    /// This many bytes of the rank's [`Report::Trace`]s are written. It answers the first of them,
    /// and then comes twice in each [`TRACE_WINDOW`](crate::observation::TRACE_WINDOW).
    Traced(usize),
    /// Answers the [`Report::Call`] with this number.
    Reply(u64, Result<Reply, String>),
    /// The job is growing. The rank answers with [`Report::Listening`].
    Listen {
        /// Whether ranks of other hosts may connect.
        spans_hosts: bool,
    },
    /// The card of each rank that is running. The rank answers with [`Report::PeersAdded`].
    AddPeers(Vec<Option<Vec<u8>>>),
    /// The job goes on without this rank, which another cannot reach. It must end at once.
    Evict,
}

/// From a rank to the launcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    /// No rank will need this one again.
    Finalized,
    /// An operation here failed because `rank` left. The job fails, and `rank` gets the blame.
    Needed {
        /// The rank in the job that left.
        rank: u32,
    },
    /// The host of `rank` does not answer this one. The job fails.
    Unreachable {
        /// The rank in the job that cannot be reached.
        rank: u32,
        /// What was tried, or for how long.
        cause: Box<str>,
    },
    /// The program got an error. If this rank then fails, the blame goes to the error's cause.
    Blame(Blame),
    /// A collective has failed here, because some ranks disagree on it or on an earlier one.
    MismatchedCall(MismatchedCall),
    /// Answers [`Question::Pulse`].
    Pulse(Pulse),
    /// Answers [`Question::Snapshot`], with its number.
    Snapshot(u32, Snapshot),
    /// Answers [`Question::Clock`].
    Clock {
        /// The launcher's clock, from the question.
        asked: u64,
        /// The rank's.
        read: u64,
    },
    /// The next [`Mark`](crate::observation::Mark)s of the rank's timeline.
    Trace(Vec<u8>),
    /// The rank's statistics so far.
    Stats {
        /// The figures.
        stats: Stats,
        /// Whether the program has started its last operation.
        last: bool,
    },
    /// A request, with a number for its [`Notice::Reply`].
    Call(u64, Request),
    /// Nobody waits for the reply with this number any more.
    Cancel(u64),
    /// The rank's card, or why it cannot listen.
    Listening(Result<Vec<u8>, String>),
    /// Whether the rank can reach those of [`Notice::AddPeers`].
    PeersAdded(Result<(), String>),
}

/// The launcher's first message, sent when the rank greets it over PMI.
#[derive(Debug, Serialize, Deserialize)]
pub struct Welcome {
    version: u32,
    pub(super) secret: Secret,
    pub(super) first_peer: u32,
    pub(super) slot_count: usize,
}

impl Welcome {
    /// Changes whenever the messages of this module do.
    const VERSION: u32 = 6;

    /// For a rank whose world starts at `first_peer`, in a job whose hosts have `slot_count` slots.
    pub fn new(secret: Secret, first_peer: u32, slot_count: usize) -> Welcome {
        Welcome { version: Welcome::VERSION, secret, first_peer, slot_count }
    }
}

/// A rank's end of the channel. Its descriptor is readable when a notice may have come; call
/// [`Control::try_recv`] until it returns `None` before waiting on it.
#[derive(Debug)]
pub struct Control {
    socket: UnixStream,
    received: Mutex<Vec<u8>>,
    /// Keeps the frames of two threads apart.
    sending: Mutex<()>,
}

impl Control {
    /// Reads the [`Welcome`], and no further, so that a notice behind it leaves the socket readable.
    pub(super) fn open(mut socket: UnixStream) -> io::Result<(Control, Welcome)> {
        let mut frame = vec![0; PREFIX];
        socket.read_exact(&mut frame)?;
        let length = frame_length(&frame)?.unwrap_or(PREFIX);
        frame.resize(length, 0);
        socket.read_exact(&mut frame[PREFIX..])?;
        match decode_frame(&mut frame) {
            Ok(Some(welcome @ Welcome { version: Welcome::VERSION, .. })) => Ok((
                Control { socket, received: Mutex::default(), sending: Mutex::new(()) },
                welcome,
            )),
            _ => Err(io::Error::other(
                "mpirun-rs and this program are from different versions of rankwise",
            )),
        }
    }

    /// Sends `report`. Blocks only while the socket's buffer is full.
    pub fn send(&self, report: &Report) -> io::Result<()> {
        let frame = encode_frame(report);
        let _turn = self.sending.lock().unwrap_or_else(PoisonError::into_inner);
        send_all(&self.socket, &frame)
    }

    /// The next notice, if one has come. Never blocks. An error means that the launcher is gone.
    pub fn try_recv(&self) -> io::Result<Option<Notice>> {
        let mut received = self.received.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(notice) = decode_frame(&mut received)? {
                return Ok(Some(notice));
            }
            received.reserve(512);
            match rustix::net::recv(
                &self.socket,
                spare_capacity(&mut received),
                RecvFlags::DONTWAIT,
            ) {
                Ok((0, _)) | Err(Errno::CONNRESET) => {
                    return Err(io::Error::new(
                        io::ErrorKind::UnexpectedEof,
                        "the launcher is gone",
                    ));
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl AsFd for Control {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// `message` as one frame.
pub fn encode_frame(message: &impl Serialize) -> Vec<u8> {
    let mut frame = vec![0; PREFIX];
    postcard::to_extend(message, &mut frame).expect("messages are plain data");
    let length = (frame.len() - PREFIX) as u32;
    frame[..PREFIX].copy_from_slice(&length.to_le_bytes());
    frame
}

/// Takes the first frame off `received`, if all of it is there.
pub fn decode_frame<T: DeserializeOwned>(received: &mut Vec<u8>) -> io::Result<Option<T>> {
    let Some(end) = frame_length(received)?.filter(|&end| end <= received.len()) else {
        return Ok(None);
    };
    let message = postcard::from_bytes(&received[PREFIX..end]);
    received.drain(..end);
    message.map(Some).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// The first frame's length with its prefix, once the prefix is there.
fn frame_length(received: &[u8]) -> io::Result<Option<usize>> {
    match received.first_chunk().map(|prefix| u32::from_le_bytes(*prefix) as usize) {
        Some(length) if length > MAX_FRAME => {
            Err(io::Error::new(io::ErrorKind::InvalidData, "an oversized control message"))
        }
        length => Ok(length.map(|length| PREFIX + length)),
    }
}

/// `write_all` that raises no SIGPIPE, which a C program does not ignore.
pub(super) fn send_all(socket: &UnixStream, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let sent =
            rustix::io::retry_on_intr(|| rustix::net::send(socket, bytes, SendFlags::NOSIGNAL));
        bytes = &bytes[sent?..];
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_notice_arrives_whole_and_then_the_launchers_end_is_an_error() {
        let (mut launcher, rank) = UnixStream::pair().unwrap();
        launcher.write_all(&encode_frame(&Welcome::new(Secret([7; 32]), 0, 1))).unwrap();
        let (control, welcome) = Control::open(rank).unwrap();
        assert_eq!(welcome.secret, Secret([7; 32]));

        let notice = Notice::Gone { rank: 3, cause: "x".repeat(600), failed: true };
        for byte in encode_frame(&notice) {
            assert_eq!(control.try_recv().unwrap(), None);
            launcher.write_all(&[byte]).unwrap();
        }
        drop(launcher);
        assert_eq!(control.try_recv().unwrap(), Some(notice));
        assert!(control.try_recv().is_err());
        assert!(control.send(&Report::Finalized).is_err());
    }
}
