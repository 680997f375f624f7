//! What a simulated program can do to the simulation.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use super::network::Event;
use super::world::World;
use super::{Holdings, nanoseconds};

/// One rank's hold on the simulation that runs it.
#[derive(Clone)]
pub struct Control {
    world: Rc<World>,
    rank: usize,
}

impl Control {
    pub(super) fn new(world: Rc<World>, rank: usize) -> Control {
        Control { world, rank }
    }

    /// The simulated time on this rank. Without a model it is good for ordering only.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.world.network.lock().nodes[self.rank].clock)
    }

    /// A number from 0 to `most`, which follows from the seed.
    pub fn random(&self, most: usize) -> usize {
        self.world.network.lock().timing.rng.usize(..=most)
    }

    /// Waits for some simulated time. Without a model, a frame takes up to tens of microseconds.
    pub async fn sleep(&self, time: Duration) {
        let until = self.now() + time;
        self.world.network.lock().plan(nanoseconds(until), self.rank, Event::Poll);
        let mut first = true;
        poll_fn(|_| ready_if(!std::mem::take(&mut first) && self.now() >= until)).await
    }

    /// Lets others run for a seeded time, mostly short.
    pub async fn pause(&self) {
        let longest = 16 << self.random(10);
        self.sleep(Duration::from_nanos(self.random(longest) as u64)).await
    }

    /// Stands for a computation, as in the closure of a [`scope`](crate::Comm::scope): the
    /// background threads of all ranks get about `turns` turns, and no program gets any.
    pub fn compute(&self, turns: usize) {
        self.world.run_in_background(turns);
    }

    /// Waits until nothing else can happen in the job. All who wait for that go on together.
    pub async fn settle(&self) {
        let before = self.world.settled.get();
        poll_fn(|cx| {
            let settled = self.world.settled.get() > before;
            if !settled {
                self.world.settling.borrow_mut().push(cx.waker().clone());
            }
            ready_if(settled)
        })
        .await
    }

    /// Kills a rank of the job `after` some simulated time. The launcher tells the others later.
    ///
    /// # Panics
    /// If the job has no such rank.
    pub fn kill(&self, rank: usize, after: Duration) {
        let at = nanoseconds(self.now() + after);
        let mut network = self.world.network.lock();
        assert!(rank < network.nodes.len(), "the job has no rank {rank} to kill");
        network.plan(at, rank, Event::Kill);
    }

    /// Lets this rank send `count` more frames, and kills it when it tries to send another.
    pub fn die_after_frames(&self, count: usize) {
        self.world.network.lock().nodes[self.rank].frame_limit = Some(count);
    }

    /// Sends any frame to rank `to`, behind the back of this rank's engine.
    #[cfg(any(test, fuzzing))]
    pub fn forge(&self, to: usize, header: rankwise_transport::Header, payload: &[u8]) {
        let mut network = self.world.network.lock();
        network.load(self.rank, to, payload.len());
        for time in network.dispatch([self.rank, to], header, payload.into()) {
            network.plan(time, to, Event::Alarm);
        }
    }

    /// Ends the simulation after this turn, with no result from programs that have not returned.
    pub fn halt(&self) {
        self.world.halted.set(true);
        self.world.network.lock().nodes.iter_mut().for_each(|node| node.ended = true);
    }

    /// What this rank's engine holds now.
    pub fn holdings(&self) -> Holdings {
        self.world.holdings(self.rank)
    }

    /// The tokens for sending to `rank` that neither side has: those of messages that are not
    /// received yet, and those on their way back.
    pub fn tokens_away(&self, rank: usize) -> i64 {
        self.world.tokens_away(self.rank, rank)
    }
}

fn ready_if(ready: bool) -> Poll<()> {
    if ready { Poll::Ready(()) } else { Poll::Pending }
}
