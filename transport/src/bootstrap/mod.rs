//! Joining a job: PMI-1 with whichever launcher started this process, and under mpirun-rs a
//! control channel beside it.

mod control;
mod foreign;
mod inherited;
mod kvs;
pub mod pmi;
pub mod reconnect;
pub mod service;

use std::io;

pub use control::{Control, Notice, Report, Welcome, decode_frame, encode_frame};
pub use foreign::ALIASED_SIZE;
pub use inherited::describe_sockets;

use crate::{Exchange, Peer, Secret};
use kvs::Kvs;

/// Above this many ranks, rank 0 republishes the cards as one value: a second barrier then
/// costs less than every rank asking for every card.
const DIRECT_LIMIT: usize = 32;

/// This process's place in a job.
#[derive(Debug)]
pub struct Launch {
    rank: usize,
    size: usize,
    first_peer: Peer,
    slot_count: usize,
    secret: Secret,
    /// `None` with no launcher, and after leaving.
    kvs: Option<Kvs>,
    appnum: usize,
    control: Option<Control>,
    /// Counts allgathers, since a PMI key is written only once.
    round: usize,
}

impl Launch {
    /// Joins the job that this process was started in, or makes a job of one rank if there is no
    /// launcher. Blocks. Under a launcher it succeeds once per process.
    pub fn from_env() -> io::Result<Launch> {
        let mut launch = Launch {
            rank: 0,
            size: 1,
            first_peer: 0,
            slot_count: 0,
            secret: Secret::random()?,
            kvs: None,
            appnum: 0,
            control: None,
            round: 0,
        };
        if std::env::var_os("PMI_FD").is_none() {
            foreign::refuse(|name| std::env::var(name).ok())?;
            return Ok(launch);
        }
        (launch.rank, launch.size) = (number("PMI_RANK")?, number("PMI_SIZE")?);
        if launch.rank >= launch.size {
            let (rank, size) = (launch.rank, launch.size);
            return Err(io::Error::other(format!("PMI_RANK={rank} is not below PMI_SIZE={size}")));
        }
        let (pmi, control) = inherited::adopt(number("PMI_FD")?)?;
        let (mut kvs, appnum) = Kvs::open(pmi, control.is_some())?;
        if let Some(socket) = control {
            let (control, welcome) = Control::open(socket)?;
            (launch.control, launch.secret) = (Some(control), welcome.secret);
            (launch.first_peer, launch.slot_count) = (welcome.first_peer, welcome.slot_count);
        } else if launch.rank == 0 {
            kvs.publish(Some(("secret", &launch.secret.0)))?;
        } else {
            kvs.publish(None)?;
            let bytes = kvs.fetch(&["secret".into()])?.concat();
            launch.secret.0 = bytes.try_into().map_err(|_| io::Error::other("PMI: bad secret"))?;
        }
        (launch.kvs, launch.appnum) = (Some(kvs), appnum);
        Ok(launch)
    }

    /// Which of the programs in `prog1 : prog2` this rank runs, from 0.
    pub fn appnum(&self) -> usize {
        self.appnum
    }

    /// How many ranks the job's hosts have slots for, and at least the world's size.
    pub fn get_slot_count(&self) -> usize {
        self.slot_count.max(self.size)
    }

    /// The control channel: present under mpirun-rs only, and only the first time.
    pub fn take_control(&mut self) -> Option<Control> {
        self.control.take()
    }

    /// Tells the launcher that this rank leaves in good order. It waits for no other rank, does
    /// not send [`Report::Finalized`], and does nothing the second time.
    pub fn finalize(&mut self) -> io::Result<()> {
        self.kvs.take().map_or(Ok(()), Kvs::finalize)
    }

    /// Asks the launcher to end the job with `status`, and shows `message` once. The caller then
    /// exits.
    pub fn abort(&mut self, status: i32, message: &str) {
        let shown = self.kvs.as_ref().is_some_and(Kvs::is_ours);
        if !shown {
            eprintln!("rank {} aborted the job with status {status}: {message}", self.rank);
        }
        if let Some(kvs) = self.kvs.take() {
            if !shown {
                wait_until_stderr_is_read();
            }
            kvs.abort(status, message);
        }
    }
}

impl Exchange for Launch {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn get_first_peer(&self) -> Peer {
        self.first_peer
    }

    fn secret(&self) -> &Secret {
        &self.secret
    }

    fn barrier(&mut self) -> io::Result<()> {
        self.kvs.as_mut().map_or(Ok(()), |kvs| kvs.publish(None))
    }

    fn allgather(&mut self, card: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        if self.size == 1 {
            return Ok(vec![card.to_vec()]);
        }
        let kvs =
            self.kvs.as_mut().ok_or_else(|| io::Error::other("this rank has left the job"))?;
        self.round += 1;
        let keys: Vec<_> = (0..self.size).map(|rank| format!("{}-{rank}", self.round)).collect();
        kvs.publish(Some((&keys[self.rank], card)))?;
        if self.size <= DIRECT_LIMIT {
            return kvs.fetch(&keys);
        }
        let all = format!("{}-all", self.round);
        if self.rank == 0 {
            let cards = kvs.fetch(&keys)?;
            kvs.publish(Some((&all, &postcard::to_vec(&cards).map_err(io::Error::other)?)))?;
            return Ok(cards);
        }
        kvs.publish(None)?;
        postcard::from_bytes(&kvs.fetch(&[all])?.concat()).map_err(io::Error::other)
    }
}

/// Hydra discards what it has not yet read when it is asked to abort.
fn wait_until_stderr_is_read() {
    let unread = || rustix::io::ioctl_fionread(io::stderr()).is_ok_and(|bytes| bytes > 0);
    for _ in (0..200).take_while(|_| unread()) {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn number<T: std::str::FromStr>(name: &str) -> io::Result<T> {
    let text = std::env::var(name).unwrap_or_default();
    text.parse().map_err(|_| io::Error::other(format!("{name}={text:?} is not a number")))
}
