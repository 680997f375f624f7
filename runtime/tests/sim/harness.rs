//! Running a program over many seeds, and the messages and futures that the tests play with.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::task::Poll;

use rankwise::Comm;
use rankwise::sim::{Control, Holdings, Sim};

/// `count` seeds, times `RANKWISE_TEST_EFFORT` for a longer search.
pub fn seeds(count: u64) -> Range<u64> {
    0..count * std::env::var("RANKWISE_TEST_EFFORT").map_or(1, |text| text.parse().unwrap())
}

/// A job whose messages are, as the seed has it, eager, over the eager limit or out of tokens.
pub fn job(ranks: usize, seed: u64) -> Sim {
    let sim = Sim::new(ranks).seed(seed);
    match seed % 4 {
        0 => sim,
        1 => sim.eager_limit(256),
        2 => sim.budget(ranks * 4096),
        _ => sim.budget(0),
    }
}

/// Runs a program that makes no mistake. It must leave no record or token behind, and finalize.
pub fn run_clean<T>(sim: &Sim, program: impl AsyncFn(&Comm, &Control) -> T) -> Vec<T> {
    let run = sim.run(async |comm, control| {
        let result = program(&comm, &control).await;
        leave_clean(&comm, &control).await;
        result
    });
    let run = run.unwrap();
    for held in run.holdings {
        assert_eq!((held.operations, held.outgoing, held.incoming), (0, 0, 0));
    }
    run.results.into_iter().flatten().collect()
}

async fn leave_clean(comm: &Comm, control: &Control) {
    control.settle().await;
    assert_eq!(control.holdings(), Holdings::default());
    assert!((0..comm.size()).all(|rank| control.tokens_away(rank) == 0), "tokens have leaked");
    control.settle().await;
    comm.finalize().await.unwrap();
}

/// Runs a program in which no rank is killed.
pub fn run<T>(sim: &Sim, program: impl AsyncFn(&Comm, &Control) -> T) -> Vec<T> {
    let run = sim.run(async |comm, control| program(&comm, &control).await).unwrap();
    run.results.into_iter().map(Option::unwrap).collect()
}

/// Elements in messages that fit one frame, that are copied rather than lent, and that are neither.
pub const LENGTHS: [usize; 6] = [0, 1, 40, 100, 300, 1500];

pub fn any_length(control: &Control) -> usize {
    LENGTHS[control.random(LENGTHS.len() - 1)]
}

/// Elements that say which message they are of, and where in it.
pub fn message(name: usize, len: usize) -> Vec<u64> {
    (0..len as u64).map(|at| (name as u64 + 1) << 32 | at).collect()
}

pub async fn poll_once<F: Future + ?Sized>(mut future: Pin<&mut F>) -> Option<F::Output> {
    poll_fn(|cx| match future.as_mut().poll(cx) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => Poll::Ready(None),
    })
    .await
}

/// What becomes of a future that is given up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Dropped,
    Forgotten,
}

/// Polls `future` up to `polls` times, with pauses, and gives it up unless it has finished.
pub async fn give_up_after<F: Future>(
    (polls, fate): (usize, Fate),
    control: &Control,
    future: F,
) -> Option<F::Output> {
    let mut future = Box::pin(future);
    for _ in 0..polls {
        if let Some(output) = poll_once(future.as_mut()).await {
            return Some(output);
        }
        control.pause().await;
    }
    if fate == Fate::Forgotten {
        std::mem::forget(future);
    }
    None
}

/// An operator that shows any change in the order or the grouping of its operands.
pub fn tangle(left: u64, right: u64) -> u64 {
    (left.rotate_left(17) ^ right).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(left)
}
