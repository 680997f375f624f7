//! What the `Transport` interface promises, checked on every back end.

use std::time::Duration;

use fastrand::Rng;
use rankwise_transport::*;

use crate::job::*;

macro_rules! on_every_back_end {
    ($($claim:ident),* $(,)?) => {
        on_every_back_end!(@on shm: $($claim)*);
        on_every_back_end!(@on tiny_shm: $($claim)*);
        on_every_back_end!(@on tcp: $($claim)*);
        on_every_back_end!(@on encrypted_tcp: $($claim)*);
    };
    (@on $config:ident: $($claim:ident)*) => {
        mod $config {
            $(#[test] fn $claim() { super::$claim(&crate::job::$config()) })*
        }
    };
}

on_every_back_end![
    short_payloads_arrive_whole,
    random_traffic_keeps_its_order_and_loses_no_wake_up,
    a_frame_left_lying_is_scanned_again_and_wakes_nobody,
    only_an_armed_rank_is_woken_by_input,
    room_wakes_a_refused_sender,
    a_stalled_peer_holds_up_nobody_else,
    frames_to_an_abandoned_peer_are_discarded,
    frames_outlive_their_sender,
];

fn short_payloads_arrive_whole(config: &MeshConfig) {
    let [mut a, mut b] = ranks(config);
    for len in 0..=WHOLE {
        let bytes = pattern(len as u64, len);
        post(&mut a, 1, len as u64, &bytes);
        assert_eq!(wait_until(|| take(&mut b, 0)), (len as u64, bytes));
    }
    assert!(b.peek(0).is_none());
}

const MESSAGES: u64 = 150;

/// One direction between two ranks: a fixed series of messages, and a place in it.
struct Stream {
    seed: u64,
    number: u64,
    message: Vec<u8>,
    done: usize,
}

impl Stream {
    fn new(from: Peer, to: Peer) -> Stream {
        Stream { seed: u64::from(from * 8 + to) << 32, number: 0, message: Vec::new(), done: 0 }
    }

    fn is_over(&self) -> bool {
        self.number == MESSAGES
    }

    fn rest(&self) -> &[u8] {
        &self.message[self.done..]
    }

    fn advance(&mut self, bytes: usize) {
        self.done += bytes;
        if self.done == self.message.len() {
            self.number += 1;
            let mut random = Rng::with_seed(self.seed + self.number);
            let longest = 1 << random.u32(0..=21);
            (self.message, self.done) = (pattern(random.u64(..), random.usize(..longest)), 0);
        }
    }

    fn send(&mut self, mesh: &mut Mesh, peer: Peer, packed: bool) -> bool {
        let (header, rest) = ([self.seed, self.number, 3, 4, !self.number], self.rest());
        let fill = &mut |into: &mut [u8]| into.copy_from_slice(&rest[..into.len()]);
        let payload =
            if packed { Payload::Packed { len: rest.len(), fill } } else { Payload::Bytes(rest) };
        let Some(taken) = mesh.send(peer, &header, payload) else { return false };
        assert!(taken == rest.len() || taken > 0 && taken % GRAIN == 0 && rest.len() > WHOLE);
        self.advance(taken);
        true
    }

    fn receive(&mut self, mesh: &mut Mesh, peer: Peer, random: &mut Rng) -> bool {
        let Some(Frame { header, remaining, bytes }) = mesh.peek(peer) else { return false };
        assert_eq!(*header, [self.seed, self.number, 3, 4, !self.number]);
        assert!(bytes.len() == remaining || bytes.len() % GRAIN == 0);
        assert!(self.rest().starts_with(bytes));
        let count = if remaining > 0 && random.bool() {
            let mut into = vec![0; random.usize(1..=2 * remaining).min(remaining)];
            let count = mesh.read_into(peer, &mut into);
            assert!(self.rest().starts_with(&into[..count]));
            count
        } else {
            let count = random.usize(1..=3 * bytes.len() + 1).min(bytes.len());
            mesh.consume(peer, count);
            count
        };
        let moved = count > 0 || remaining == 0;
        if moved {
            self.advance(count);
        }
        moved
    }
}

/// Ranks never spin: each sleeps as soon as a pass is idle, so a lost wake-up ends the test.
fn random_traffic_keeps_its_order_and_loses_no_wake_up(config: &MeshConfig) {
    const SIZE: Peer = 4;
    in_parallel(connect(SIZE as usize, config), |me, mut mesh| {
        let mut outgoing: Vec<_> = (0..SIZE).map(|peer| Stream::new(me, peer)).collect();
        let mut incoming: Vec<_> = (0..SIZE).map(|peer| Stream::new(peer, me)).collect();
        let (mut random, mut armed) = (Rng::with_seed(me.into()), false);
        while !outgoing.iter().chain(&incoming).all(Stream::is_over) || !mesh.is_flushed() {
            let (mut ready, mut moved) = (Vec::new(), false);
            mesh.scan(true, &mut ready);
            for peer in ready {
                moved |= incoming[peer as usize].receive(&mut mesh, peer, &mut random);
            }
            for (peer, stream) in (0..).zip(&mut outgoing) {
                for _ in 0..random.u8(1..6) {
                    moved |= !stream.is_over() && stream.send(&mut mesh, peer, random.bool());
                }
            }
            moved |= mesh.flush();
            mesh.signal();
            while let Some(Closed { peer, reason, .. }) = mesh.closed() {
                assert!(incoming[peer as usize].is_over(), "{reason}");
            }
            if armed {
                assert!(moved || is_woken(&mesh, LIMIT), "rank {me} was never woken");
                mesh.disarm();
            } else if !moved {
                mesh.arm();
            }
            armed = !armed && !moved;
        }
    });
}

/// Two ranks whose connection is made and whose descriptors are quiet.
fn acquainted(config: &MeshConfig) -> [Mesh; 2] {
    let [mut a, mut b] = ranks(config);
    post(&mut a, 1, 0, &[]);
    wait_until(|| take(&mut b, 0));
    // The connector's announcement may trail the connection itself.
    std::thread::sleep(Duration::from_millis(200));
    [a, b].map(|mut mesh| {
        mesh.scan(true, &mut Vec::new());
        mesh
    })
}

fn a_frame_left_lying_is_scanned_again_and_wakes_nobody(config: &MeshConfig) {
    let [mut a, mut b] = acquainted(config);
    post(&mut a, 1, 1, b"first");
    wait_until(|| b.peek(0).map(drop));
    post(&mut a, 1, 2, b"second");
    b.arm();
    for _ in 0..2 {
        let mut ready = Vec::new();
        b.scan(true, &mut ready);
        assert_eq!((ready, b.held(0).unwrap().bytes), (vec![0], &b"first"[..]));
    }
    assert!(!is_woken(&b, Duration::from_millis(20)));
    b.disarm();
    b.consume(0, 5);
    assert_eq!(wait_until(|| take(&mut b, 0)), (2, b"second".to_vec()));
}

fn only_an_armed_rank_is_woken_by_input(config: &MeshConfig) {
    let [mut a, mut b] = acquainted(config);
    post(&mut a, 1, 1, &[]);
    assert!(!is_woken(&b, Duration::from_millis(20)));
    wait_until(|| take(&mut b, 0));
    b.arm();
    assert!(!is_woken(&b, Duration::ZERO));
    post(&mut a, 1, 2, &[]);
    assert!(is_woken(&b, LIMIT));
    b.disarm();
    assert!(!is_woken(&b, Duration::ZERO));
}

fn room_wakes_a_refused_sender(config: &MeshConfig) {
    for offer in [WHOLE, 1 << 20] {
        let [mut a, mut b] = acquainted(config);
        let mut total = stuff(&mut a, 1, offer);
        a.arm();
        total += stuff(&mut a, 1, offer);
        assert!(!is_woken(&a, Duration::ZERO));
        wait_until(|| {
            total -= take(&mut b, 0).map_or(0, |(_, bytes)| bytes.len());
            is_woken(&a, Duration::ZERO).then_some(())
        });
        a.disarm();
        drain(&mut b, 0, &mut a, total);
    }
}

fn a_stalled_peer_holds_up_nobody_else(config: &MeshConfig) {
    let [mut a, mut live, mut stalled, mut also_stalled] = ranks(config);
    let stuffed = [2, 3].map(|peer| stuff(&mut a, peer, 1 << 20));
    let (message, mut sent, mut arrived) = (pattern(1, 200_000), 0, Vec::new());
    wait_until(|| {
        if sent < message.len() {
            sent += a.send(1, &[0; 5], Payload::Bytes(&message[sent..])).unwrap_or(0);
        }
        a.flush();
        arrived.extend(take(&mut live, 0).unwrap_or_default().1);
        (arrived.len() == message.len()).then_some(())
    });
    assert!(arrived == message);
    drain(&mut stalled, 0, &mut a, stuffed[0]);
    drain(&mut also_stalled, 0, &mut a, stuffed[1]);
}

fn frames_to_an_abandoned_peer_are_discarded(config: &MeshConfig) {
    let [mut a, mut b] = acquainted(config);
    post(&mut b, 0, 9, b"last words");
    stuff(&mut a, 1, 1 << 20);
    a.abandon(1);
    assert_eq!(a.send(1, &[0; 5], Payload::Bytes(&[0; 100_000])), Some(100_000));
    assert!(a.is_flushed());
    assert_eq!(wait_until(|| take(&mut a, 1)), (9, b"last words".to_vec()));
    assert!(a.peek(1).is_none() && a.closed().is_none());
}

fn frames_outlive_their_sender(config: &MeshConfig) {
    let [mut a, mut b] = acquainted(config);
    // Input that is never read makes a closing socket discard its output.
    post(&mut b, 0, 0, b"unread");
    let mut total = stuff(&mut a, 1, 1 << 20);
    let leaving = std::thread::spawn(move || drop(a));
    wait_until(|| {
        total -= take(&mut b, 0).map_or(0, |(_, bytes)| bytes.len());
        assert!(total == 0 || b.closed().is_none());
        (total == 0).then_some(())
    });
    leaving.join().unwrap();
}
