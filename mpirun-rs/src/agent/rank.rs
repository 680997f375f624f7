//! The agent's conversation with one rank, over PMI and the control channel.

use std::{io, os::fd::OwnedFd};

use rankwise_transport::bootstrap::{Notice, decode_frame, encode_frame, reconnect};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Events, channel::Channel, pmi};
use crate::protocol::{Ending, Event, Step};

/// From the agent to a rank's task.
pub enum Mail {
    Release,
    Notice(Notice),
    /// The agent's ends of a new PMI socket and control socket.
    Reconnect([OwnedFd; 2]),
    Ended(Ending),
}

pub struct Rank {
    rank: u32,
    server: pmi::Server,
    pmi: Channel,
    control: Channel,
    /// Whether a program that reads the control channel is between PMI's init and finalize.
    listens: bool,
    /// Whether any program is between PMI's init and finalize.
    is_initialized: bool,
    events: Events,
}

impl Rank {
    pub fn new(
        rank: u32,
        server: pmi::Server,
        pmi: OwnedFd,
        control: OwnedFd,
        events: Events,
    ) -> io::Result<Rank> {
        let (pmi, control) = (Channel::new(pmi)?, Channel::new(control)?);
        Ok(Rank { rank, server, pmi, control, listens: false, is_initialized: false, events })
    }

    /// Returns when the rank has ended.
    pub async fn serve(mut self, mut mail: UnboundedReceiver<Mail>) {
        let ending = loop {
            tokio::select! {
                () = self.pmi.turn() => self.answer(),
                () = self.control.turn() => self.relay(),
                mail = mail.recv() => match mail {
                    Some(Mail::Release) => self.pmi.send(pmi::RELEASE),
                    Some(Mail::Notice(notice)) if self.listens => self.control.send(&encode_frame(&notice)),
                    Some(Mail::Notice(_)) => {}
                    Some(Mail::Reconnect(sockets)) => self.replace_sockets(sockets),
                    Some(Mail::Ended(ending)) => break ending,
                    None => return,
                },
            }
        };
        // The rank's last words decide what its ending means.
        self.pmi.receive();
        self.answer();
        (self.events)(Event::Ended { rank: self.rank, ending });
    }

    /// Refuses the child of a program that has joined the job, which inherits its variables.
    fn replace_sockets(&mut self, sockets: [OwnedFd; 2]) {
        if !self.is_initialized
            && let [Ok(pmi), Ok(control)] = sockets.map(Channel::new)
        {
            (self.pmi, self.control) = (pmi, control);
            self.pmi.send(&[reconnect::ACCEPTED]);
        }
    }

    fn answer(&mut self) {
        // A report written before a PMI request, such as an abort, goes up before it.
        self.control.receive();
        self.relay();

        let mut replies = String::new();
        for step in self.server.answer(&mut self.pmi.received, &mut replies) {
            if let Step::Init { .. } | Step::Finalize = step {
                self.is_initialized = step != Step::Finalize;
            }
            match step {
                Step::Init { listens: true } => {
                    self.listens = true;
                    self.control.send(self.server.get_welcome());
                }
                Step::Init { listens: false } | Step::Finalize => self.listens = false,
                Step::Abort { .. } => self.pmi.close(),
                Step::Barrier(_) => {}
            }
            (self.events)(Event::Pmi { rank: self.rank, step });
        }
        self.pmi.send(replies.as_bytes());
    }

    fn relay(&mut self) {
        let rank = self.rank;
        loop {
            match decode_frame(&mut self.control.received) {
                Ok(Some(report)) => (self.events)(Event::Report { rank, report }),
                Ok(None) => return,
                Err(error) => {
                    self.control.close();
                    let message = format!("its control channel carried nonsense: {error}");
                    (self.events)(Event::Pmi { rank, step: Step::Abort { status: 1, message } });
                }
            }
        }
    }
}
