//! The shipped ring, bell and lock under loom, which tries the orders that the memory model allows.
//!
//! `RUSTFLAGS="--cfg loom" cargo test -p rankwise-transport --test loom --target-dir target/loom`
#![cfg(loom)]

#[path = "../../src/shm/bell.rs"]
mod bell;
mod biased;
#[path = "../../src/shm/ring.rs"]
mod ring;
mod sync;

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use loom::sync::{Condvar, Mutex, Notify};
use loom::thread;

use bell::{Bell, Events, FRAME, FUTEX, Published, ROOM, WakeMethod};
use ring::{Label, Reader, Writer};

const LAP: usize = 4;
/// Payload lengths that make frames of one, two and three lines.
const LENGTHS: [usize; 3] = [16, 80, 144];

fn ring(decoy: u64) -> (Writer, Reader) {
    let lines = sync::Lines::new(LAP + LENGTHS.len() - 1, decoy);
    // SAFETY: the memory is new, and has an overhang for frames of three lines.
    unsafe { (Writer::new(lines.clone(), LAP), Reader::new(lines, LAP, LENGTHS[2])) }
}

fn try_push(writer: &mut Writer, number: u8, lines: usize) -> bool {
    let (len, before) = (LENGTHS[lines - 1], writer.written());
    if writer.has_room(len) {
        let label = Label { len: len as u32, cell: None };
        writer.push(label, &[number.into(); 5], |into| into.fill(number));
    }
    writer.written() > before
}

fn try_pop(reader: &mut Reader, number: u8, lines: usize) -> bool {
    let Some(entry) = reader.front() else { return false };
    reader.fetch_next();
    assert_eq!(*entry.header, [number.into(); 5]);
    assert_eq!(entry.inline, vec![number; LENGTHS[lines - 1]]);
    // SAFETY: the label is the oldest frame's.
    unsafe { reader.pop(entry.label) };
    true
}

fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

#[test]
fn frames_arrive_whole_and_in_order_and_old_payload_is_no_frame() {
    // The first series lands on old payload, the second on lines that an overhang skipped.
    for series in [&[3, 1, 1, 1][..], &[1, 2, 3, 2, 1]] {
        for stamp in [1, 2] {
            check(3, move || {
                let (mut writer, mut reader) = ring(stamp);
                let writing = thread::spawn(move || {
                    for (number, &lines) in (1..).zip(series) {
                        while !try_push(&mut writer, number, lines) {
                            thread::yield_now();
                        }
                    }
                });
                for (number, &lines) in (1..).zip(series) {
                    while !try_pop(&mut reader, number, lines) {
                        thread::yield_now();
                    }
                }
                writing.join().unwrap();
                assert!(reader.front().is_none());
            });
        }
    }
}

/// A rank's bell and its socket. A lost wake-up shows as a deadlock.
#[derive(Default)]
struct Sleeper {
    bell: Bell,
    socket: Notify,
}

impl Sleeper {
    fn sleep_until(&self, events: Events, mut done: impl FnMut() -> bool) {
        while !done() {
            self.bell.await_events(events);
            let done = done();
            if !done {
                self.socket.wait();
            }
            self.bell.clear();
            if done {
                return;
            }
        }
    }

    fn signal(&self, events: Events) {
        if Published::now().must_wake(&self.bell, events).is_some() {
            self.socket.notify();
        }
    }
}

/// A bell whose owner waits on it as a futex. The mutex stands for the kernel's hash bucket lock.
#[derive(Default)]
struct FutexSleeper {
    bell: Bell,
    bucket: Mutex<()>,
    queue: Condvar,
}

impl FutexSleeper {
    fn sleep_until(&self, events: Events, mut is_done: impl FnMut() -> bool) {
        loop {
            self.bell.await_events(events | FUTEX);
            if is_done() {
                return self.bell.clear();
            }
            self.bell.wait(|_, expected| {
                let bucket = self.bucket.lock().unwrap();
                if self.bell.as_futex().load(Relaxed) == expected {
                    drop(self.queue.wait(bucket));
                }
            });
            self.bell.clear();
        }
    }

    fn signal(&self, events: Events) {
        if let Some(method) = Published::now().must_wake(&self.bell, events) {
            assert_eq!(method, WakeMethod::Futex);
            let _bucket = self.bucket.lock().unwrap();
            self.queue.notify_all();
        }
    }
}

#[test]
fn a_reader_that_blocks_on_its_futex_is_woken_for_each_frame() {
    check(3, || {
        let ((mut writer, mut reader), sleeper) = (ring(0), Rc::new(FutexSleeper::default()));
        let waker = sleeper.clone();
        thread::spawn(move || {
            for number in [1, 2] {
                assert!(try_push(&mut writer, number, 1));
                waker.signal(FRAME);
            }
        });
        for number in [1, 2] {
            sleeper.sleep_until(FRAME, || try_pop(&mut reader, number, 1));
        }
    });
}

#[test]
fn a_sleeping_reader_is_woken_by_each_of_two_writers() {
    check(3, || {
        let sleeper = Rc::new(Sleeper::default());
        let readers = [1, 2].map(|number| {
            let ((mut writer, reader), sleeper) = (ring(0), sleeper.clone());
            thread::spawn(move || {
                assert!(try_push(&mut writer, number, 1));
                sleeper.signal(FRAME);
            });
            (number, reader)
        });
        for (number, mut reader) in readers {
            sleeper.sleep_until(FRAME, || try_pop(&mut reader, number, 1));
        }
    });
}

#[test]
fn a_writer_that_sleeps_for_room_and_its_reader_wake_each_other() {
    check(3, || {
        let (mut writer, mut reader) = ring(0);
        let sleepers = Rc::new([Sleeper::default(), Sleeper::default()]);
        let theirs = sleepers.clone();
        thread::spawn(move || {
            for number in [1, 2] {
                theirs[0].sleep_until(FRAME | ROOM, || try_push(&mut writer, number, 3));
                theirs[1].signal(FRAME);
            }
        });
        for number in [1, 2] {
            sleepers[1].sleep_until(FRAME, || try_pop(&mut reader, number, 3));
            sleepers[0].signal(ROOM);
        }
    });
}
