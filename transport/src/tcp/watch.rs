//! The epoll sets: one that `scan` asks, and one around it that a sleeper waits on.
//!
//! The outer set heeds the inner one only while the transport is armed. Otherwise every segment
//! that arrives would wake the sleeping thread, at several times the cost of the segment.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::{io, mem::MaybeUninit, sync::Arc};

use rustix::event::epoll::{self, CreateFlags, Event, EventData, EventFlags};
use rustix::event::{EventfdFlags, Timespec, eventfd};

use crate::Peer;

/// Stands for the alarm among the peers.
const ALARM: u64 = u64::MAX;

/// Sockets beyond this many come first in the next poll.
const MOST_EVENTS: usize = 256;

pub struct Watch {
    inner: OwnedFd,
    outer: OwnedFd,
    /// An eventfd, for what no socket announces.
    pub alarm: Arc<OwnedFd>,
}

pub fn sound(alarm: &OwnedFd) {
    // It fails only if the counter is full, and then it is readable.
    let _ = rustix::io::write(alarm, &1u64.to_ne_bytes());
}

impl Watch {
    /// The outer set is also readable whenever `doorbell` is.
    pub fn new(doorbell: BorrowedFd<'_>) -> io::Result<Watch> {
        let inner = epoll::create(CreateFlags::CLOEXEC)?;
        let outer = epoll::create(CreateFlags::CLOEXEC)?;
        let alarm = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        epoll::add(&inner, &alarm, EventData::new_u64(ALARM), EventFlags::IN)?;
        epoll::add(&outer, doorbell, EventData::new_u64(0), EventFlags::IN)?;
        epoll::add(&outer, &inner, EventData::new_u64(0), EventFlags::empty())?;
        Ok(Watch { inner, outer, alarm: Arc::new(alarm) })
    }

    pub fn set_armed(&self, armed: bool) {
        let flags = if armed { EventFlags::IN } else { EventFlags::empty() };
        epoll::modify(&self.outer, &self.inner, EventData::new_u64(0), flags)
            .expect("the inner set is in the outer one");
    }

    /// A socket that is watched for nothing leaves the set, which would still report its errors.
    pub fn change(
        &self,
        socket: impl AsFd,
        peer: Peer,
        from: EventFlags,
        to: EventFlags,
    ) -> io::Result<()> {
        let data = EventData::new_u64(peer.into());
        Ok(match (from.is_empty(), to.is_empty()) {
            _ if from == to => Ok(()),
            (true, _) => epoll::add(&self.inner, socket, data, to),
            (_, true) => epoll::delete(&self.inner, socket),
            _ => epoll::modify(&self.inner, socket, data, to),
        }?)
    }

    /// Calls `readable` for each socket with input or an error, and silences the alarm.
    pub fn poll(&self, mut readable: impl FnMut(Peer)) {
        let mut space = [MaybeUninit::<Event>::uninit(); MOST_EVENTS];
        // An interrupted call reports nothing, and the next one makes up for it.
        let Ok((events, _)) = epoll::wait(&self.inner, &mut space, Some(&Timespec::default()))
        else {
            return;
        };
        for &mut Event { flags, data, .. } in events {
            if data.u64() == ALARM {
                let _ = rustix::io::read(&self.alarm, &mut [0; 8]);
            } else if flags != EventFlags::OUT {
                readable(data.u64() as Peer);
            }
        }
    }
}

impl AsFd for Watch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.outer.as_fd()
    }
}
