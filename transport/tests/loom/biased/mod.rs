//! The runtime's biased lock. It is checked here so that only one crate is built for loom.

#[path = "../../../../runtime/src/progress/lock.rs"]
mod lock;
mod sync;

use std::rc::Rc;

use loom::{cell::UnsafeCell, thread};

use lock::{BiasedLock, Hold};

/// loom fails on two turns of which neither comes before the other.
type Counter = BiasedLock<UnsafeCell<usize>>;

fn counter() -> Rc<Counter> {
    let counter = BiasedLock::new(UnsafeCell::new(0));
    counter.enable();
    Rc::new(counter)
}

/// Gives how the lock was held, and the number of earlier turns.
fn turn(counter: &Counter) -> (Hold, usize) {
    let hold = counter.lock();
    // SAFETY: the lock is held, and loom checks that it excludes.
    unsafe {
        let before = (*counter.value()).with_mut(|count| count.replace(*count + 1));
        counter.unlock(hold);
        (hold, before)
    }
}

#[test]
fn turns_are_in_order_while_the_bias_is_taken_away_and_earned_again() {
    for (intruders, theirs, ours) in [(1, 2, 3), (2, 1, 2)] {
        crate::check(3, move || {
            let counter = counter();
            assert!([turn(&counter).0, turn(&counter).0] == [Hold::Mutex, Hold::Bias]);
            let intrude = |_| {
                let counter = counter.clone();
                thread::spawn(move || (0..theirs).all(|_| turn(&counter).0 == Hold::Mutex))
            };
            let threads: Vec<_> = (0..intruders).map(intrude).collect();
            for _ in 0..ours {
                turn(&counter);
            }
            assert!(threads.into_iter().all(|thread| thread.join().unwrap()));
            assert_eq!(turn(&counter).1, 2 + intruders * theirs + ours);
        });
    }
}

#[test]
fn a_thread_that_forgoes_the_bias_leaves_it_to_another() {
    crate::check(3, || {
        let counter = counter();
        let theirs = counter.clone();
        let background = thread::spawn(move || {
            theirs.forgo_bias();
            assert!([turn(&theirs).0, turn(&theirs).0] == [Hold::Mutex; 2]);
        });
        background.join().unwrap();
        assert!([turn(&counter).0, turn(&counter).0] == [Hold::Mutex, Hold::Bias]);
    });
}
