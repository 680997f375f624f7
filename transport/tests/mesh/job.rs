//! Jobs whose ranks live in this process, and ways to wait for them.

use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use rankwise_transport::*;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub const LIMIT: Duration = Duration::from_secs(60);
pub const SECRET: Secret = Secret([7; 32]);

type Outcome = io::Result<(Mesh, Census)>;

struct Seat<'a> {
    rank: usize,
    cards: &'a Mutex<Vec<Vec<u8>>>,
    all_in: &'a Barrier,
    tamper: &'a (dyn Fn(usize, &mut Vec<u8>) + Sync),
}

impl Exchange for Seat<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.cards.lock().unwrap().len()
    }

    fn secret(&self) -> &Secret {
        &SECRET
    }

    fn barrier(&mut self) -> io::Result<()> {
        self.all_in.wait();
        Ok(())
    }

    fn allgather(&mut self, card: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let mut card = card.to_vec();
        (self.tamper)(self.rank, &mut card);
        self.cards.lock().unwrap()[self.rank] = card;
        self.all_in.wait();
        Ok(self.cards.lock().unwrap().clone())
    }
}

/// Connects a rank for each of `configs`, its note being its rank. `tamper` sees each card.
pub fn try_connect(
    configs: &[MeshConfig],
    tamper: &(dyn Fn(usize, &mut Vec<u8>) + Sync),
) -> Vec<Outcome> {
    let cards = &Mutex::new(vec![Vec::new(); configs.len()]);
    let all_in = &Barrier::new(configs.len());
    in_parallel(configs.iter().collect(), |rank, config| {
        let mut seat = Seat { rank: rank as usize, cards, all_in, tamper };
        Mesh::connect(&mut seat, config, &[rank as u8])
    })
}

pub fn connect(size: usize, config: &MeshConfig) -> Vec<Mesh> {
    let outcomes = try_connect(&vec![config.clone(); size], &|_, _| ());
    outcomes.into_iter().map(|outcome| outcome.unwrap().0).collect()
}

pub fn ranks<const N: usize>(config: &MeshConfig) -> [Mesh; N] {
    connect(N, config).try_into().ok().unwrap()
}

pub fn in_parallel<T: Send, R: Send>(each: Vec<T>, work: impl Fn(Peer, T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let start = |(rank, item)| {
            let work = &work;
            scope.spawn(move || work(rank, item))
        };
        let threads: Vec<_> = (0..).zip(each).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Ranks offer no address but loopback, so nothing leaves this machine.
pub fn shm() -> MeshConfig {
    MeshConfig { interfaces: vec!["127.0.0.0/8".into()], ..MeshConfig::default() }
}

pub fn tiny_shm() -> MeshConfig {
    MeshConfig { ring_bytes: Some(1), pool_bytes: Some(1), ..shm() }
}

pub fn tcp() -> MeshConfig {
    MeshConfig { tcp_only: true, ..shm() }
}

pub fn encrypted_tcp() -> MeshConfig {
    MeshConfig { encryption: settings::Encryption::Always, ..tcp() }
}

pub fn wait_until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < LIMIT, "it never happened");
        thread::sleep(Duration::from_micros(50));
    }
}

pub fn is_woken(mesh: &Mesh, within: Duration) -> bool {
    let descriptor = mesh.descriptor().unwrap();
    let limit = Timespec::try_from(within).unwrap();
    poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], Some(&limit)).unwrap() == 1
}

/// `len` bytes that depend on `seed` and do not repeat at any power of two.
pub fn pattern(seed: u64, len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let period: Vec<u8> = (0..251).map(|_| random.u8(..)).collect();
    let mut bytes = period.repeat(len.div_ceil(period.len()));
    bytes.truncate(len);
    bytes
}

/// Sends a small frame all the way out of this rank.
pub fn post(mesh: &mut Mesh, peer: Peer, tag: u64, bytes: &[u8]) {
    assert_eq!(mesh.send(peer, &[tag; 5], Payload::Bytes(bytes)), Some(bytes.len()));
    mesh.signal();
    wait_until(|| {
        mesh.flush();
        mesh.is_flushed().then_some(())
    });
}

/// Consumes whatever can be shown of the next frame: its tag, and those bytes.
pub fn take(mesh: &mut Mesh, peer: Peer) -> Option<(u64, Vec<u8>)> {
    let (tag, bytes) = mesh.peek(peer).map(|frame| (frame.header[0], frame.bytes.to_vec()))?;
    mesh.consume(peer, bytes.len());
    mesh.signal();
    Some((tag, bytes))
}

/// Sends zeros to a peer that does not read until the way to it is full. Says how many went.
pub fn stuff(mesh: &mut Mesh, peer: Peer, offer: usize) -> usize {
    let (zeros, mut total) = (vec![0; offer], 0);
    loop {
        let before = total;
        while let Some(taken) = mesh.send(peer, &[0; 5], Payload::Bytes(&zeros)) {
            total += taken;
            assert!(total < 64 << 20, "the sender is never held back");
        }
        // A socket's buffer goes on growing for a moment after it is first full.
        if total == before && !mesh.flush() {
            return total;
        }
        thread::sleep(Duration::from_millis(if mesh.is_flushed() { 0 } else { 100 }));
    }
}

/// Reads `total` bytes from `peer`, while `sender` flushes.
pub fn drain(mesh: &mut Mesh, peer: Peer, sender: &mut Mesh, mut total: usize) {
    wait_until(|| {
        sender.flush();
        while let Some((_, bytes)) = take(mesh, peer).filter(|(_, bytes)| !bytes.is_empty()) {
            total -= bytes.len();
        }
        (total == 0).then_some(())
    });
}
