//! What safe code can do at an awkward moment: detach, panic in a waker, or block within a poll.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use rankwise::sim::Sim;
use rankwise::{Request, block_on};

use crate::harness::*;

#[test]
fn a_receive_detached_half_way_keeps_the_buffer_that_was_made_for_it() {
    const LEN: usize = 1500;
    for seed in seeds(8) {
        run_clean(&Sim::new(2).seed(seed).eager_limit(256), async |comm, control| {
            if comm.rank() == 0 {
                comm.send(&message(0, LEN), 1, 0).await.unwrap();
                return control.settle().await;
            }
            comm.probe(0, 0).await.unwrap();
            comm.irecv::<u64>(0, 0).detach();
            // One of these would take the place of a buffer that was freed too early.
            let bystanders = [(); 8].map(|()| vec![7u64; LEN]);
            control.settle().await;
            assert!(bystanders.iter().flatten().all(|&it| it == 7), "seed {seed}");
        });
    }
}

/// Polls `request` until it stops driving, and has stored a waker made of `target`.
fn store_waker<T>(request: &mut Request<T>, target: &Arc<impl Wake + Send + Sync + 'static>) {
    while Arc::strong_count(target) == 1 {
        let waker = Waker::from(target.clone());
        assert!(Pin::new(&mut *request).poll(&mut Context::from_waker(&waker)).is_pending());
    }
}

struct PanicsWhenDropped;

#[expect(clippy::manual_noop_waker, reason = "it has a destructor")]
impl Wake for PanicsWhenDropped {
    fn wake(self: Arc<Self>) {}
}

impl Drop for PanicsWhenDropped {
    fn drop(&mut self) {
        panic!("a waker's destructor panics");
    }
}

#[test]
fn a_waker_that_panics_in_a_cancel_leaves_the_engine_in_order() {
    run_clean(&Sim::new(2), async |comm, _| {
        let mut request = comm.irecv::<u64>(1 - comm.rank(), 0);
        store_waker(&mut request, &Arc::new(PanicsWhenDropped));
        assert!(request.cancel().is_none());
    });
}

struct PanicsWhenWoken;

impl Wake for PanicsWhenWoken {
    fn wake(self: Arc<Self>) {
        std::panic::resume_unwind(Box::new(()));
    }

    /// This is how a driver wakes itself, in its own poll.
    fn wake_by_ref(self: &Arc<Self>) {}
}

#[test]
fn a_waker_that_panics_stops_no_reduction_of_another_task() {
    for seed in seeds(20) {
        run_clean(&Sim::new(2).seed(seed), async |comm, _| {
            let other = 1 - comm.rank();
            let mut request = comm.irecv::<u64>(other, 0);
            store_waker(&mut request, &Arc::new(PanicsWhenWoken));
            comm.barrier().await.unwrap();
            // The pass that ends the receive may also make the operator ready to run.
            comm.send(&5u64, other, 0).await.unwrap();
            let result = comm.allreduce(&(comm.rank() as u64), tangle).await.unwrap();
            assert_eq!(result, tangle(0, 1));
            assert_eq!(request.await.unwrap().0, [5]);
        });
    }
}

/// Wakes itself in its first poll, does `then`, and finishes in its second.
fn yield_once(mut then: impl FnMut()) -> impl Future<Output = ()> {
    let mut polled = false;
    poll_fn(move |cx| {
        if std::mem::replace(&mut polled, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        then();
        Poll::Pending
    })
}

#[test]
fn blocking_within_a_poll_takes_no_wake_up_from_the_call_around_it() {
    let (finished, wait) = mpsc::channel();
    std::thread::spawn(move || {
        block_on(yield_once(|| block_on(yield_once(|| ()))));
        finished.send(()).unwrap();
    });
    wait.recv_timeout(Duration::from_secs(10)).expect("the outer call was never polled again");
}
