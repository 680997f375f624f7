//! Encrypting what is written to a socket, and decrypting what is read from it.
//!
//! Between calls it holds no complete record of input, which epoll could not announce. Plaintext
//! counts as written only when all of its record is in the kernel.

use std::io::{self, IoSlice};
use std::net::TcpStream;

use super::queue::Queue;
use super::socket::{receive_bytes, send_bytes};
use crate::auth::Session;

/// The most plaintext that is put in one record. A record that is split between two reads is
/// moved once more, and one that is gathered from parts is copied once more.
const RECORD_BYTES: usize = 16 << 10;
/// The plaintext of a call's first system call: little, so that the peer starts to decrypt early.
const FIRST_WRITE_BYTES: usize = 32 << 10;
/// Later system calls take twice as much each, up to this. It is also the most that is read.
const MAX_BATCH_BYTES: usize = 256 << 10;

pub struct Records {
    session: Session,
    /// Records that the socket has yet to take.
    output: Queue,
    /// How much plaintext was put in `output` when it was last empty.
    output_plaintext_bytes: usize,
    /// Where the plaintext of one record is gathered from several parts.
    gathered: Vec<u8>,
    /// The start of the next record.
    input: Queue,
}

impl Records {
    pub fn new(session: Session) -> Records {
        let (output, input) = Default::default();
        Records { session, output, output_plaintext_bytes: 0, gathered: Vec::new(), input }
    }

    /// Says how many bytes of `parts` are in the kernel. The next call must start with the others.
    pub fn write(
        &mut self,
        stream: &TcpStream,
        mut parts: &mut [IoSlice<'_>],
    ) -> io::Result<usize> {
        let total: usize = parts.iter().map(|part| part.len()).sum();
        IoSlice::advance_slices(&mut parts, self.output_plaintext_bytes);
        let (mut written, mut batch_bytes) = (0, FIRST_WRITE_BYTES);
        while written < total {
            if self.output.is_empty() {
                // A short rest is not worth a system call of its own.
                let rest = total - written;
                let length = if rest < batch_bytes + RECORD_BYTES { rest } else { batch_bytes };
                self.encrypt_batch(&mut parts, length);
                batch_bytes = MAX_BATCH_BYTES.min(2 * batch_bytes);
            }
            let count = send_bytes(stream, self.output.bytes())?;
            self.output.drop_front(count);
            if !self.output.is_empty() {
                break;
            }
            written += std::mem::take(&mut self.output_plaintext_bytes);
        }
        Ok(written)
    }

    /// Moves the first `length` bytes of `parts` into `output`.
    fn encrypt_batch(&mut self, parts: &mut &mut [IoSlice<'_>], length: usize) {
        while self.output_plaintext_bytes < length {
            let count = RECORD_BYTES.min(length - self.output_plaintext_bytes);
            let plaintext = parts[0].get(..count).unwrap_or_else(|| {
                self.gathered.clear();
                for part in parts.iter() {
                    let missing = count - self.gathered.len();
                    self.gathered.extend_from_slice(&part[..missing.min(part.len())]);
                }
                &self.gathered
            });
            self.session.encrypt(plaintext, self.output.room(count + Session::OVERHEAD));
            self.output.commit(count + Session::OVERHEAD);
            self.output_plaintext_bytes += count;
            IoSlice::advance_slices(parts, count);
        }
    }

    /// Reads about `length` bytes, or at least one record if it has arrived. Records are decrypted
    /// into `direct` while they fit, and then into `overflow`. Says how much went into `direct`.
    pub fn read(
        &mut self,
        stream: &TcpStream,
        length: usize,
        direct: &mut [u8],
        overflow: &mut Queue,
    ) -> io::Result<usize> {
        let length = length.min(MAX_BATCH_BYTES);
        let (mut filled, overflow_before) = (0, overflow.len());
        loop {
            let next_length = Session::parse_header(self.input.bytes())?.unwrap_or(0);
            let overhead = (length / RECORD_BYTES + 2) * Session::OVERHEAD;
            let requested = length.max(next_length) + overhead;
            let count = receive_bytes(stream, self.input.room(requested))?;
            self.input.commit(count);
            while let Some(length) = Session::parse_header(self.input.bytes())?
                && let Some(record) = self.input.bytes().get(..length + Session::OVERHEAD)
            {
                match direct.get_mut(filled..filled + length).filter(|_| overflow.is_empty()) {
                    Some(plaintext) => {
                        self.session.decrypt(record, plaintext)?;
                        filled += length;
                    }
                    None => {
                        self.session.decrypt(record, overflow.room(length))?;
                        overflow.commit(length);
                    }
                }
                self.input.drop_front(length + Session::OVERHEAD);
            }
            if count < requested || filled > 0 || overflow.len() > overflow_before {
                return Ok(filled);
            }
        }
    }
}
