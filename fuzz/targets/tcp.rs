//! Cutting a byte stream into frames, however it arrives and is taken, against a plain reading.

#![no_main]

#[allow(dead_code)]
#[path = "../../transport/src/tcp"]
mod tcp {
    pub mod inbox;
    mod queue;
    mod records;
    pub mod socket;
    pub mod wire;
}

use std::io::Write;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use arbitrary::Arbitrary;
use rankwise_transport::{Frame, GRAIN, Header, WHOLE, auth};
use tcp::inbox::Inbox;
use tcp::socket::Socket;
use tcp::wire::{LONGEST_PAYLOAD, PREFIX};

#[derive(Arbitrary, Debug)]
enum Piece {
    /// A well-formed frame, with a payload of this length.
    Frame(u16),
    Bytes(Vec<u8>),
}

#[derive(Arbitrary, Debug, Clone, Copy)]
enum Move {
    Arrive(u16),
    Fill,
    Consume(u16),
    ReadInto(u16),
}

fn stream(pieces: &[Piece]) -> Vec<u8> {
    let mut stream = Vec::new();
    for piece in pieces.iter().take(12) {
        match piece {
            Piece::Frame(len) => {
                stream.extend(u64::from(*len).to_ne_bytes());
                let pattern: Vec<u8> = (0..251).collect();
                let end = stream.len() + size_of::<Header>() + usize::from(*len);
                while stream.len() < end {
                    stream.extend(&pattern[..pattern.len().min(end - stream.len())]);
                }
            }
            Piece::Bytes(bytes) => stream.extend(bytes),
        }
    }
    stream
}

/// The plain reading: where the oldest frame starts, and how much of its payload has been taken.
struct Model<'a> {
    stream: &'a [u8],
    start: usize,
    taken: usize,
}

impl Model<'_> {
    fn len(&self) -> Option<usize> {
        let prefix = self.stream.get(self.start..self.start + PREFIX)?;
        Some(bytemuck::pod_read_unaligned(&prefix[..8]))
    }

    fn payload(&self) -> &[u8] {
        &self.stream[self.start + PREFIX + self.taken..]
    }

    fn check(&self, Frame { header, remaining, bytes }: Frame<'_>) {
        let len = self.len().unwrap();
        assert_eq!(bytemuck::bytes_of(header), &self.stream[self.start + 8..self.start + PREFIX]);
        assert!(len <= LONGEST_PAYLOAD && remaining == len - self.taken);
        assert!(bytes.len() <= remaining && self.payload().starts_with(bytes));
        assert!(bytes.len() == remaining || len > WHOLE && bytes.len().is_multiple_of(GRAIN));
    }

    fn take(&mut self, count: usize) {
        self.taken += count;
        if Some(self.taken) == self.len() {
            (self.start, self.taken) = (self.start + PREFIX + self.taken, 0);
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: (Vec<Piece>, Vec<Move>)| {
    let stream = stream(&input.0);
    let (mut sender, socket) = UnixStream::pair().unwrap();
    sender.set_nonblocking(true).unwrap();
    // The inbox only calls `recv`, which works on any stream socket.
    let mut socket = Socket::new(TcpStream::from(OwnedFd::from(socket)).into(), None);
    let (mut inbox, mut unsent) = (Inbox::default(), &stream[..]);
    let mut model = Model { stream: &stream, start: 0, taken: 0 };
    let rest = [Move::Arrive(u16::MAX), Move::Fill, Move::Consume(u16::MAX)];
    let (mut moves, mut idle) = (input.1.into_iter(), 0);
    for turn in 0.. {
        let before = (unsent.len(), model.start, model.taken);
        let next = moves.next().inspect(|_| idle = 0).unwrap_or(rest[turn % 3]);
        let shown = inbox.show().inspect(|&frame| model.check(frame));
        let link = match (next, shown) {
            (Move::Arrive(most), _) => {
                let sent = sender.write(&unsent[..unsent.len().min(most.into())]).unwrap_or(0);
                unsent = &unsent[sent..];
                Ok(())
            }
            (Move::Fill, _) if inbox.is_starved() => inbox.fill(&mut socket),
            (Move::Consume(most), Some(frame)) => {
                let count = frame.bytes.len().min(most.into());
                model.take(count);
                inbox.consume(count)
            }
            (Move::ReadInto(most), Some(frame)) => {
                let mut into = vec![0; frame.remaining.min(most.into())];
                let (count, link) = inbox.read_into(Some(&mut socket), &mut into);
                assert!(model.payload().starts_with(&into[..count]));
                model.take(count);
                link
            }
            _ => Ok(()),
        };
        if link.is_err() {
            return assert!(model.len().unwrap() > LONGEST_PAYLOAD);
        }
        idle = if before == (unsent.len(), model.start, model.taken) { idle + 1 } else { 0 };
        if idle > 9 {
            break;
        }
    }
    // Only a frame whose end never comes is left.
    assert!(model.len().is_none_or(|len| model.payload().len() < len - model.taken));
});
