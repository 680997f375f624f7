//! Round trips between pairs of ranks.

use rankwise::{Comm, Datatype, Result};
use serde::{Deserialize, Serialize};

use super::Case;
use super::pattern::{Pattern, Sample};
use crate::timing::Timed;

const THREADS: u32 = 4;
/// Round trips of one thread in a run: enough to hide the cost of starting it.
const TRIPS: usize = 500;

/// One rank's buffers for a round trip.
struct Trip<'a, T> {
    comm: &'a Comm,
    tag: u32,
    input: Vec<T>,
    output: Vec<T>,
}

impl<'a, T: Sample> Trip<'a, T> {
    fn new(comm: &'a Comm, count: usize, tag: u32) -> Self {
        Trip { comm, tag, input: vec![T::of(0); count], output: vec![T::of(0); count] }
    }

    async fn run(&mut self) -> Result<()> {
        let (comm, partner) = (self.comm, self.comm.rank() ^ 1);
        if comm.rank() < partner {
            comm.send(&self.input, partner, self.tag).await?;
        }
        comm.recv_into(&mut self.output, partner, self.tag).await?;
        if comm.rank() > partner {
            comm.send(&self.input, partner, self.tag).await?;
        }
        Ok(())
    }

    fn fill(&mut self, pattern: Pattern) {
        pattern.fill(&mut self.input, self.tag as usize);
    }

    fn check(&self, pattern: Pattern) {
        pattern.expect_from(&self.output, self.comm.rank() ^ 1, self.tag as usize);
    }
}

/// 29 bytes of fields in 32 of memory.
#[derive(Debug, Clone, Copy, PartialEq, Datatype)]
#[repr(C)]
struct Particle {
    position: [f64; 3],
    id: u32,
    kind: u8,
}

impl Sample for Particle {
    fn of(number: usize) -> Particle {
        let position = [1.0, 2.0, 3.0].map(|scale| scale * number as f64);
        Particle { position, id: number as u32, kind: number as u8 }
    }
}

pub struct Structs<'a>(Trip<'a, Particle>);

impl<'a> Structs<'a> {
    pub fn new(comm: &'a Comm, bytes: usize) -> Self {
        Structs(Trip::new(comm, bytes.div_ceil(size_of::<Particle>()), 0))
    }
}

impl Timed for Structs<'_> {
    fn run(&mut self) -> impl Future<Output = Result<()>> {
        self.0.run()
    }
}

impl Case for Structs<'_> {
    fn operations(&self) -> usize {
        2
    }

    fn fill(&mut self, pattern: Pattern) {
        self.0.fill(pattern);
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        self.0.check(pattern);
        Ok(())
    }
}

pub struct Threads<'a>(Vec<Trip<'a, f64>>);

impl<'a> Threads<'a> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        Threads((0..THREADS).map(|tag| Trip::new(comm, count, tag)).collect())
    }
}

impl Trip<'_, f64> {
    /// As synchronous code makes a round trip.
    fn run_and_wait(&mut self) -> Result<()> {
        let (comm, partner) = (self.comm, self.comm.rank() ^ 1);
        let send = || comm.send(&self.input, partner, self.tag).wait();
        let mut receive = || comm.recv_into(&mut self.output, partner, self.tag).wait().map(drop);
        match comm.rank() < partner {
            true => send().and_then(|()| receive()),
            false => receive().and_then(|()| send()),
        }
    }
}

impl Timed for Threads<'_> {
    async fn run(&mut self) -> Result<()> {
        std::thread::scope(|scope| {
            let threads: Vec<_> = (self.0.iter_mut())
                .map(|trip| scope.spawn(|| (0..TRIPS).try_for_each(|_| trip.run_and_wait())))
                .collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("no trip panics"))
        })
    }
}

impl Case for Threads<'_> {
    fn operations(&self) -> usize {
        2 * TRIPS * self.0.len()
    }

    fn fill(&mut self, pattern: Pattern) {
        self.0.iter_mut().for_each(|trip| trip.fill(pattern));
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        self.0.iter().for_each(|trip| trip.check(pattern));
        Ok(())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Reading {
    owner: usize,
    unit: String,
    samples: Vec<f64>,
}

pub struct Value<'a> {
    comm: &'a Comm,
    sent: Reading,
    received: Reading,
}

impl<'a> Value<'a> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        let sent = Reading { owner: comm.rank(), unit: "kelvin".into(), samples: vec![0.0; count] };
        Value { comm, sent, received: Reading::default() }
    }
}

impl Timed for Value<'_> {
    async fn run(&mut self) -> Result<()> {
        let (comm, partner) = (self.comm, self.comm.rank() ^ 1);
        if comm.rank() < partner {
            comm.send_value(&self.sent, partner, 0).await?;
        }
        self.received = comm.recv_value(partner, 0).await?.0;
        if comm.rank() > partner {
            comm.send_value(&self.sent, partner, 0).await?;
        }
        Ok(())
    }
}

impl Case for Value<'_> {
    fn operations(&self) -> usize {
        2
    }

    fn fill(&mut self, pattern: Pattern) {
        pattern.fill(&mut self.sent.samples, 0);
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        let (Reading { owner, unit, samples }, partner) = (&self.received, self.comm.rank() ^ 1);
        let wanted = (partner, &self.sent.unit, self.sent.samples.len());
        pattern.expect(&[(*owner, unit, samples.len())], |_| wanted);
        pattern.expect_from(samples, partner, 0);
        Ok(())
    }
}
