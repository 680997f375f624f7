//! A link's heartbeats, and the decision that its other end is lost.
//!
//! After an outage TCP may take as long again to retransmit, so silence alone proves nothing. The
//! end that made the link therefore *probes* a silent one, by reaching the other end over a new
//! connection. That gives both ends another timeout.

use std::{cell::Cell, io, pin::Pin, rc::Rc, time::Duration};

use rankwise_transport::auth::get_probe_window;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    sync::{Notify, mpsc::UnboundedReceiver},
    time::{MissedTickBehavior, interval, sleep},
};

use super::channel::{Reader, Writer};

/// TCP resumes within twice an outage's length, so a link that needs more probes is broken.
const MAX_PROBE_COUNT: u32 = 2;
/// The pause after a probe that failed.
const PROBE_RETRY_DELAY: Duration = Duration::from_millis(250);

type Attempt<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// One end's part in probing.
pub enum Probe<'a> {
    /// The function tries once to reach the other end, and says whether it did.
    Active(Box<dyn Fn() -> Attempt<'a, bool> + 'a>),
    /// This is notified whenever the other end's probe arrives.
    Passive(Rc<Notify>),
}

impl Probe<'_> {
    async fn wait_for_success(&self) {
        match self {
            Probe::Passive(arrivals) => arrivals.notified().await,
            Probe::Active(attempt) => {
                while !attempt().await {
                    sleep(PROBE_RETRY_DELAY.mul_f32(fastrand::f32() + 0.5)).await;
                }
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
enum Frame<T> {
    Message(T),
    /// Holds the sender's [`Heartbeat::silent_beats`], since each direction recovers on its own.
    Heartbeat(u32),
}

pub struct Heartbeat {
    timeout: Duration,
    period: Duration,
    /// Periods since anything arrived. They are counted instead of reading a clock, so time that
    /// this process spends stopped does not count.
    silent_beats: Cell<u32>,
    /// While it is set, silence is not counted.
    pub is_suspended: Cell<bool>,
}

impl Heartbeat {
    pub fn new(timeout: Duration) -> Heartbeat {
        let period = (timeout / 10).clamp(Duration::from_millis(1), Duration::from_secs(1));
        Heartbeat { timeout, period, silent_beats: Cell::new(0), is_suspended: Cell::new(false) }
    }

    /// Writes `messages` until they end, and a heartbeat in each period.
    pub async fn send<T: Serialize>(
        &self,
        mut writer: Writer,
        mut messages: UnboundedReceiver<T>,
    ) -> io::Result<()> {
        let mut beats = interval(self.period);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let first = tokio::select! {
                biased;
                _ = beats.tick() => Frame::Heartbeat(self.silent_beats.get()),
                message = messages.recv() => match message {
                    Some(message) => Frame::Message(message),
                    None => return Ok(()),
                },
            };
            let queued = std::iter::from_fn(|| messages.try_recv().ok().map(Frame::Message));
            writer.send([first].into_iter().chain(queued)).await?;
        }
    }

    /// Delivers messages until the link fails.
    pub async fn receive<T: DeserializeOwned>(
        &self,
        mut reader: Reader,
        probe: &Probe<'_>,
        deliver: impl Fn(T),
    ) -> io::Error {
        let count_beats = |time: Duration| time.as_nanos().div_ceil(self.period.as_nanos()) as u32;
        let (timeout_beats, is_passive) =
            (count_beats(self.timeout), matches!(probe, Probe::Passive(_)));
        // The other end's silence may have begun a period later.
        let max_beats =
            timeout_beats + count_beats(get_probe_window(self.timeout)) + u32::from(is_passive);
        let (mut reported_beats, mut probe_count) = (0, 0);
        let mut probing: Option<Attempt<'_, ()>> = None;
        loop {
            match reader.take_message() {
                Ok(Some(Frame::Message(message))) => {
                    deliver(message);
                    continue;
                }
                Ok(Some(Frame::Heartbeat(beats))) => {
                    reported_beats = beats;
                    continue;
                }
                Ok(None) => {}
                Err(error) => return error,
            }
            let silent_beats = self.silent_beats.get();
            if silent_beats >= max_beats {
                let reason = format!("silent for {}", humantime::format_duration(self.timeout));
                return io::Error::new(io::ErrorKind::TimedOut, reason);
            }
            let is_due = silent_beats.saturating_add(reported_beats) >= timeout_beats - 1;
            if (is_passive || is_due) && probe_count < MAX_PROBE_COUNT {
                probing.get_or_insert_with(|| Box::pin(probe.wait_for_success()));
            } else {
                probing = None;
            }
            let is_probing = probing.is_some();
            tokio::select! {
                biased;
                result = reader.read_more() => match result {
                    Ok(()) => probe_count = 0,
                    Err(error) => return error,
                },
                () = async { probing.as_mut().expect("it is probing").await }, if is_probing => {
                    (probing, reported_beats, probe_count) = (None, 0, probe_count + 1);
                }
                () = sleep(self.period), if !self.is_suspended.get() => {
                    self.silent_beats.set(silent_beats + 1);
                    continue;
                }
            }
            self.silent_beats.set(0);
        }
    }
}
