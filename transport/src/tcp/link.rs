//! All that a rank keeps for one peer on the network, and how it ends.
//!
//! Sending and receiving end separately: what a peer sent before it died is still read.

use std::{io, net::Shutdown};

use rustix::event::epoll::EventFlags;

use super::{inbox::Inbox, outbox::Outbox, socket::Socket};

#[derive(Default)]
pub enum Phase {
    /// Nothing has been sent or received.
    #[default]
    Unused,
    /// Frames are taken, and written once there is a socket.
    Open,
    /// Frames are discarded. The reason is reported when the input has ended too.
    Failing(io::Error),
    /// Frames are discarded, and nothing is left to report.
    Over,
}

pub struct Link {
    /// There from the connector's news until the end of the input.
    pub socket: Option<Socket>,
    pub inbox: Inbox,
    pub outbox: Outbox,
    pub phase: Phase,
    /// What the socket is in the epoll set for.
    pub watched: EventFlags,
    /// Whether it is in the list of those that may have a frame lying.
    pub lying: bool,
    /// Whether it is in the list of those to flush.
    pub sending: bool,
    /// Grows with each read that finds nothing, and shrinks with each scan while it is `spun`.
    pub misses: u32,
    /// Whether it is read so often that it is out of the epoll set.
    pub spun: bool,
}

impl Link {
    pub fn new() -> Link {
        Link {
            socket: None,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            phase: Phase::default(),
            watched: EventFlags::empty(),
            lying: false,
            sending: false,
            misses: 0,
            spun: false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Open)
    }

    /// Moves to `Failing` or `Over`; the first reason stands. A read then no longer waits for
    /// the peer: it yields what has arrived, and after that the end.
    pub fn stop_sending(&mut self, phase: Phase) {
        if matches!(self.phase, Phase::Unused | Phase::Open) || matches!(phase, Phase::Over) {
            self.phase = phase;
        }
        self.outbox = Outbox::default();
        if let Some(socket) = &self.socket {
            let _ = socket.stream.shutdown(Shutdown::Read);
        }
    }

    /// What the socket should be watched for. Input that queues behind a frame left lying must
    /// not wake a sleeper, who could do nothing about it.
    pub fn interest(&self, armed: bool) -> EventFlags {
        let mut flags = EventFlags::empty();
        flags.set(EventFlags::IN, if armed { self.inbox.is_starved() } else { !self.spun });
        flags.set(EventFlags::OUT, armed && !self.outbox.is_empty());
        flags
    }
}
