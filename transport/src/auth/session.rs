//! The records that follow a handshake: Noise transport messages, each after its length.
//!
//! A record's nonce is its index in its direction, so one that is altered, replayed, reordered or
//! left out does not decrypt.

use std::io;

use snow::TransportState;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// The plaintext's length as a little-endian `u16`, and its complement. The tag covers the length
/// too, but a reader that trusted a damaged length would wait for bytes that never come.
const HEADER_BYTES: usize = 4;
const TAG_BYTES: usize = 16;
/// Each direction takes a new key after this many records. That is at most 64 GiB, a sixth of
/// what TLS 1.3 allows for one AES-GCM key.
const RECORDS_PER_KEY: u64 = if cfg!(test) { 4 } else { 1 << 20 };

/// The keys and record counters of one connection, in both directions.
#[derive(Debug)]
pub struct Session {
    state: Box<TransportState>,
    id: u64,
}

impl Session {
    /// The most plaintext in one record, as the Noise specification limits it.
    pub const MAX_PLAINTEXT: usize = u16::MAX as usize - TAG_BYTES;
    /// How much longer a record is than its plaintext.
    pub const OVERHEAD: usize = HEADER_BYTES + TAG_BYTES;

    pub(super) fn new(handshake: snow::HandshakeState) -> Session {
        let id = *handshake.get_handshake_hash().first_chunk().expect("the hash has 32 bytes");
        let state = handshake.into_transport_mode().expect("the handshake is finished");
        Session { state: Box::new(state), id: u64::from_be_bytes(id) }
    }

    /// A number that is equal at both ends and differs between connections. It is not secret.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Makes the next record. `plaintext` has at most [`MAX_PLAINTEXT`](Self::MAX_PLAINTEXT) bytes,
    /// and `record` is [`OVERHEAD`](Self::OVERHEAD) bytes longer.
    pub fn encrypt(&mut self, plaintext: &[u8], record: &mut [u8]) {
        let (header, message) = record.split_at_mut(HEADER_BYTES);
        self.state.write_message(plaintext, message).expect("the plaintext fits the record");
        let length = plaintext.len() as u16;
        header.copy_from_slice([length, !length].map(u16::to_le_bytes).as_flattened());
        if self.state.sending_nonce().is_multiple_of(RECORDS_PER_KEY) {
            self.state.rekey_outgoing();
        }
    }

    /// The plaintext length of the record that `input` starts with, once its header is there.
    pub fn parse_header(input: &[u8]) -> io::Result<Option<usize>> {
        match *input {
            [low, high, not_low, not_high, ..] if [low, high] == [!not_low, !not_high] => {
                Ok(Some(u16::from_le_bytes([low, high]).into()))
            }
            [_, _, _, _, ..] => Err(create_integrity_error()),
            _ => Ok(None),
        }
    }

    /// Verifies and decrypts the next record, which is [`OVERHEAD`](Self::OVERHEAD) bytes longer
    /// than `plaintext`. After an error, `plaintext` holds nothing that was decrypted.
    pub fn decrypt(&mut self, record: &[u8], plaintext: &mut [u8]) -> io::Result<()> {
        let outcome = self.state.read_message(&record[HEADER_BYTES..], plaintext);
        outcome.map_err(|_| create_integrity_error())?;
        if self.state.receiving_nonce().is_multiple_of(RECORDS_PER_KEY) {
            self.state.rekey_incoming();
        }
        Ok(())
    }

    /// Appends `plaintext` to `output` as records.
    pub fn encrypt_all(&mut self, plaintext: &[u8], output: &mut Vec<u8>) {
        for chunk in plaintext.chunks(Self::MAX_PLAINTEXT) {
            let start = output.len();
            output.resize(start + chunk.len() + Self::OVERHEAD, 0);
            self.encrypt(chunk, &mut output[start..]);
        }
    }

    /// Takes the complete records off `input`, and appends their plaintext to `output`.
    pub fn decrypt_all(&mut self, input: &mut Vec<u8>, output: &mut Vec<u8>) -> io::Result<()> {
        let mut unread = &input[..];
        while let Some(length) = Self::parse_header(unread)?
            && let Some(record) = unread.split_off(..length + Self::OVERHEAD)
        {
            let start = output.len();
            output.resize(start + length, 0);
            self.decrypt(record, &mut output[start..]).inspect_err(|_| output.truncate(start))?;
        }
        input.drain(..input.len() - unread.len());
        Ok(())
    }

    /// Writes a record of one byte.
    pub async fn send_byte(&mut self, mut to: impl AsyncWrite + Unpin, byte: u8) -> io::Result<()> {
        let mut record = [0; Self::OVERHEAD + 1];
        self.encrypt(&[byte], &mut record);
        to.write_all(&record).await
    }

    /// Reads a record of one byte, and nothing beyond it. It is not cancel safe.
    pub async fn receive_byte(&mut self, mut from: impl AsyncRead + Unpin) -> io::Result<u8> {
        let (mut record, mut byte) = ([0; Self::OVERHEAD + 1], [0]);
        from.read_exact(&mut record).await?;
        if Self::parse_header(&record)? != Some(1) {
            return Err(create_integrity_error());
        }
        self.decrypt(&record, &mut byte).map(|()| byte[0])
    }
}

fn create_integrity_error() -> io::Error {
    let message = "a record failed its integrity check: it was altered or replayed on the network";
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::auth::{Credentials, answer, introduce};

    /// The dialler's session and the listener's.
    fn create_sessions() -> (Session, Session) {
        let me = Credentials { secret: crate::Secret([1; 32]), purpose: "test", identity: 0 };
        let (mut near, mut far) = tokio::io::duplex(1024);
        let timeout = std::time::Duration::from_secs(60);
        let listener = answer(&mut far, &me, timeout).map(|outcome| outcome.unwrap().1);
        let dialler = introduce(&mut near, &me, 0, timeout).map(Result::unwrap);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        runtime.block_on(async { tokio::join!(dialler, listener) })
    }

    fn create_record(session: &mut Session, plaintext: &[u8]) -> Vec<u8> {
        let mut record = Vec::new();
        session.encrypt_all(plaintext, &mut record);
        record
    }

    #[test]
    fn records_decrypt_in_both_directions_across_key_changes() {
        let (mut near, mut far) = create_sessions();
        assert_eq!(near.id(), far.id());
        assert_ne!(near.id(), create_sessions().0.id());
        let plaintext = b"payload ".repeat(20_000);
        for _ in 0..2 * RECORDS_PER_KEY {
            let (mut input, mut output) = (Vec::new(), Vec::new());
            for chunk in create_record(&mut near, &plaintext).chunks(7001) {
                assert!(!chunk.windows(7).any(|window| window == b"payload"));
                input.extend(chunk);
                far.decrypt_all(&mut input, &mut output).unwrap();
            }
            assert!(input.is_empty() && output == plaintext);
            std::mem::swap(&mut near, &mut far);
        }
    }

    #[test]
    fn any_flipped_bit_is_an_error_without_further_input() {
        let (mut near, mut far) = create_sessions();
        let record = create_record(&mut near, b"payload");
        for bit in 0..8 * record.len() {
            let (mut altered, mut output) = (record.clone(), Vec::new());
            altered[bit / 8] ^= 1 << (bit % 8);
            assert!(far.decrypt_all(&mut altered, &mut output).is_err(), "bit {bit}");
            assert!(output.is_empty());
        }
    }

    #[test]
    fn a_replayed_reordered_or_reflected_record_is_refused() {
        let (mut near, mut far) = create_sessions();
        let [first, second] = [b"1", b"2"].map(|text| create_record(&mut near, text));
        let mut output = Vec::new();
        assert!(near.decrypt_all(&mut first.clone(), &mut output).is_err());
        assert!(far.decrypt_all(&mut second.clone(), &mut output).is_err());
        assert!(far.decrypt_all(&mut first.repeat(2), &mut output).is_err());
        assert_eq!(output, b"1");
    }
}
