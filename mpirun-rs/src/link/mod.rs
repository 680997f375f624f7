//! The link between the top launcher and an agent on another host: orders one way, events the
//! other, and heartbeats in both, all encrypted. Each end kills its part of the job when the other
//! is lost.

mod channel;
pub mod command;
mod heartbeat;
pub mod remote;
pub mod rendezvous;
mod retry;

use std::{cell::Cell, io, rc::Rc, time::Duration};

use rankwise_transport::settings::{Encryption, Settings};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{
        Notify,
        mpsc::{UnboundedReceiver, unbounded_channel},
    },
    time::timeout,
};

use crate::{
    Outcome, agent,
    job::Inbox,
    protocol::{Event, Order, Plan},
};
use channel::Channel;
use heartbeat::{Heartbeat, Probe};

/// How long other hosts are waited for.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// To appear.
    pub start: Duration,
    /// To say anything, once they have appeared.
    pub silence: Duration,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { start: Duration::from_secs(120), silence: Settings::default().peer_timeout }
    }
}

/// One end of a link on which no job has started yet.
pub struct Link<'a> {
    channel: Channel,
    probe: Probe<'a>,
}

/// The first message from the top launcher.
#[derive(Serialize, Deserialize)]
struct Opening {
    plan: Plan,
    silence: Duration,
}

impl Link<'_> {
    /// The top launcher's end. Returns why the link ended.
    pub async fn lead(
        self,
        plan: Plan,
        orders: UnboundedReceiver<Order>,
        events: impl Fn(Event),
        limits: Limits,
    ) -> String {
        let Link { channel: Channel { mut reader, mut writer, .. }, probe } = self;
        let heartbeat = Heartbeat::new(limits.silence);
        let sending = async {
            writer.send([Opening { plan, silence: limits.silence }]).await?;
            heartbeat.send(writer, orders).await
        };
        let receiving = async {
            // An agent does not probe before it has its plan.
            if matches!(probe, Probe::Passive(_))
                && let Err(error) | Ok(Err(error)) =
                    timeout(limits.start, reader.read_more()).await.map_err(io::Error::from)
            {
                return error;
            }
            heartbeat.receive(reader, &probe, events).await
        };
        tokio::select! {
            never = forever_after(sending) => never,
            error = receiving => error.to_string(),
        }
    }

    /// An agent's end: runs this host's part of a job, and returns the whole job's outcome.
    ///
    /// With `requires_encryption`, it refuses a plan whose ranks would not encrypt.
    pub async fn follow(self, requires_encryption: bool, inbox: &mut Inbox) -> io::Result<Outcome> {
        let Link { channel: Channel { mut reader, writer, .. }, probe } = self;
        let Opening { plan, silence } = tokio::select! {
            opening = reader.receive() => opening.map_err(lost)?,
            signal = inbox.fatal_signal() => return Ok(Outcome { status: 128 + signal, ..Outcome::default() }),
        };
        if requires_encryption && is_unencrypted(&plan) {
            return Err(io::Error::other(
                "the top launcher has --no-encryption and this one does not; give it to all or none",
            ));
        }
        let (events, outgoing) = unbounded_channel();
        let (orders, mut incoming) = unbounded_channel();
        let (heartbeat, end, ended) = (Heartbeat::new(silence), Cell::new(None), Notify::new());
        let deliver = |order: Order| {
            match &order {
                Order::Suspend => heartbeat.is_suspended.set(true),
                Order::Resume => heartbeat.is_suspended.set(false),
                Order::End(status, failure) => {
                    end.set(Some((*status, failure.clone())));
                    ended.notify_one();
                }
                _ => {}
            }
            let _ = orders.send(order);
        };
        let relay_signals =
            async { while events.send(Event::Signalled(inbox.signal().await)).is_ok() {} };
        let link = async {
            let error = tokio::select! {
                () = ended.notified() => io::ErrorKind::UnexpectedEof.into(),
                never = forever_after(relay_signals) => never,
                never = forever_after(heartbeat.send(writer, outgoing)) => never,
                error = heartbeat.receive(reader, &probe, deliver) => error,
            };
            let _ = orders.send(Order::Kill);
            error
        };
        let sender = events.clone();
        let work = agent::run(plan, &mut incoming, Rc::new(move |event| drop(sender.send(event))));
        let (error, ()) = tokio::join!(link, work);
        let (status, failure) = end.take().unwrap_or_else(|| (1, Some(lost(error).to_string())));
        Ok(Outcome { status, failure, ..Outcome::default() })
    }
}

fn is_unencrypted(plan: &Plan) -> bool {
    plan.programs.iter().any(|program| {
        let settings = Settings::from_variables(program.variables.iter().cloned());
        settings.is_ok_and(|settings| settings.encryption == Encryption::Off)
    })
}

/// What the other end said before it hung up still counts, so only reading ends a link.
async fn forever_after<T>(work: impl Future) -> T {
    work.await;
    std::future::pending().await
}

fn lost(error: io::Error) -> io::Error {
    io::Error::other(format!("lost the top launcher: {error}"))
}
