//! `--trace`: the ranks' marks, written to one file as they come.
//!
//! A thread does the writing, so that a slow disk holds up no signal. It confirms what it has
//! written, and ranks send only a window more than that, so little ever waits in memory.

mod clock;
mod json;
mod lanes;

use std::{fs::File, io, sync::mpsc, thread::JoinHandle};

use rankwise_transport::{
    bootstrap::Notice,
    observation::{self, Question, TRACE_WINDOW},
};
use tokio::sync::mpsc::UnboundedSender;

use crate::{
    job::{Layout, Reach},
    protocol::Order,
};
use clock::Clock;
use json::Json;

/// Writing stops here, near the most that a browser can open.
const LARGEST_FILE: u64 = 1 << 30;

/// Marks from one rank, and its agent.
struct Batch {
    rank: u32,
    host_name: String,
    marks: Vec<u8>,
    agent: UnboundedSender<Order>,
}

struct Host {
    name: String,
    /// `None` for the launcher's own.
    clock: Option<Clock>,
    /// Batches that wait until the clock is known.
    held: Vec<Batch>,
}

pub struct Trace {
    path: String,
    /// The launcher's clock when the job began.
    origin: u64,
    hosts: Vec<Host>,
    /// Each with the origin by its host's clock.
    batches: mpsc::Sender<(Batch, i64)>,
    /// It gives remarks on what is missing from the file.
    writer: JoinHandle<io::Result<Vec<String>>>,
}

impl Trace {
    pub fn create(path: &str, layout: &Layout) -> io::Result<Trace> {
        let names: Vec<_> = layout.places.iter().map(|&at| layout.sites[at].name.clone()).collect();
        let json = Json::new(super::create("--trace", path)?, &names)?;
        let (origin, (batches, queue)) = (observation::clock(), mpsc::channel());
        let writer = crate::job::spawn_thread(move || write(json, &queue, origin))?;
        let hosts = layout.sites.iter().map(|site| Host {
            name: site.name.clone(),
            clock: (!matches!(site.reach, Reach::Here)).then(Clock::default),
            held: Vec::new(),
        });
        Ok(Trace { path: path.into(), origin, hosts: hosts.collect(), batches, writer })
    }

    pub fn on_marks(
        &mut self,
        (host, agent): (usize, &UnboundedSender<Order>),
        rank: u32,
        marks: Vec<u8>,
    ) {
        let clock = self.hosts[host].clock.as_mut();
        if clock.is_some_and(|clock| clock.begin_round(observation::clock())) {
            ask_the_time(agent, rank);
        }
        let host_name = self.hosts[host].name.clone();
        self.hosts[host].held.push(Batch { rank, host_name, marks, agent: agent.clone() });
        self.pass_on(host);
    }

    pub fn on_clock(
        &mut self,
        (host, agent): (usize, &UnboundedSender<Order>),
        rank: u32,
        (asked, read): (u64, u64),
    ) {
        let clock = self.hosts[host].clock.as_mut();
        if clock.is_some_and(|clock| clock.hear(asked, read, observation::clock())) {
            ask_the_time(agent, rank);
        }
        self.pass_on(host);
    }

    fn pass_on(&mut self, host: usize) {
        let Host { clock, held, .. } = &mut self.hosts[host];
        if clock.as_ref().is_none_or(|clock| clock.known) {
            let origin = self.origin as i64 + clock.as_ref().map_or(0, |clock| clock.ahead);
            held.drain(..).for_each(|batch| _ = self.batches.send((batch, origin)));
        }
    }

    /// Completes the file, and gives remarks on what is missing from it.
    pub fn finish(mut self) -> io::Result<Vec<String>> {
        for host in 0..self.hosts.len() {
            if let Some(clock) = &mut self.hosts[host].clock {
                clock.settle();
                clock.known = true;
            }
            self.pass_on(host);
        }
        drop(self.batches);
        let written = self.writer.join().expect("the writing thread does not panic");
        written.map_err(|error| io::Error::other(format!("--trace {}: {error}", self.path)))
    }
}

fn ask_the_time(agent: &UnboundedSender<Order>, rank: u32) {
    let question = Notice::Ask(Question::Clock(observation::clock()));
    let _ = agent.send(Order::Notify(Some(rank), question));
}

/// After an error it goes on confirming, so that no rank waits for it.
fn write(
    mut json: Json<File>,
    queue: &mpsc::Receiver<(Batch, i64)>,
    origin: u64,
) -> io::Result<Vec<String>> {
    let mut result = Ok(());
    // For each rank: the bytes taken, and those confirmed.
    let mut accounts = std::collections::HashMap::<u32, (usize, Option<usize>)>::new();
    for (Batch { rank, host_name, marks, agent }, origin) in queue {
        if result.is_ok() && json.written < LARGEST_FILE {
            result =
                json.add_process(rank, &host_name).and_then(|()| json.write(rank, &marks, origin));
        }
        let (taken, confirmed) = accounts.entry(rank).or_default();
        *taken += marks.len();
        if confirmed.is_none_or(|confirmed| *taken - confirmed >= TRACE_WINDOW / 2) {
            *confirmed = Some(*taken);
            let _ = agent.send(Order::Notify(Some(rank), Notice::Traced(*taken)));
        }
    }
    let is_full = json.written >= LARGEST_FILE;
    result.and_then(|()| json.close((!is_full).then(|| observation::clock() - origin)))?;
    let full = is_full.then(|| "the trace stops early, at its limit of 1 GiB".into());
    let lost = (json.lost > 0).then(|| {
        format!("the trace lacks {} marks that came faster than they could be written", json.lost)
    });
    Ok(full.into_iter().chain(lost).collect())
}
