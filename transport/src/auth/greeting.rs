//! The two messages of the handshake and their codec. Both have a fixed size.

use std::{io, marker::PhantomData};

use bytemuck::{Pod, Zeroable};
use bytes::{Buf, BytesMut};
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio_util::codec::{Decoder, Encoder, FramedRead, FramedWrite};

/// Rises with every change to what ranks or agents send each other, or keep in shared memory.
pub const WIRE_VERSION: u16 = 4;

const MAGIC: [u8; 8] = *b"rankwise";

/// A wire version and a byte order, laid out alike in all versions and on all machines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Dialect {
    version: [u8; 2],
    order: [u8; 2],
}

impl Dialect {
    /// What this build speaks.
    pub const OURS: Dialect =
        Dialect { version: WIRE_VERSION.to_be_bytes(), order: 1u16.to_ne_bytes() };

    /// Fails, naming `who` and the difference, unless this is what this build speaks.
    pub fn check(self, who: impl std::fmt::Display) -> io::Result<()> {
        let problem = if self.version != Self::OURS.version {
            let theirs = u16::from_be_bytes(self.version);
            format!(
                "{who} speaks wire version {theirs} and this process version {WIRE_VERSION}; \
                 build both with the same release of rankwise"
            )
        } else if self.order != Self::OURS.order {
            format!("{who} has another byte order than this process; a job cannot mix them")
        } else {
            return Ok(());
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, problem))
    }
}

/// A message of the handshake.
pub(super) trait Message: Pod {
    /// Refuses a message from its first bytes, so that garbage need not be waited out.
    fn screen(_start: &[u8]) -> io::Result<()> {
        Ok(())
    }
}

/// Who is speaking.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Greeting {
    magic: [u8; 8],
    dialect: Dialect,
    identity: [u8; 8],
}

impl Greeting {
    pub fn new(identity: u64) -> Greeting {
        Greeting { magic: MAGIC, dialect: Dialect::OURS, identity: identity.to_be_bytes() }
    }

    pub fn identity(&self) -> u64 {
        u64::from_be_bytes(self.identity)
    }
}

impl Message for Greeting {
    fn screen(start: &[u8]) -> io::Result<()> {
        if start.iter().zip(MAGIC).any(|(&found, wanted)| found != wanted) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "the other end is not rankwise",
            ));
        }
        match start.get(MAGIC.len()..MAGIC.len() + size_of::<Dialect>()) {
            Some(dialect) => bytemuck::from_bytes::<Dialect>(dialect).check("the other end"),
            None => Ok(()),
        }
    }
}

/// A message of the Noise handshake: an ephemeral public key and a tag.
pub(super) type KeyShare = [u8; 48];

impl Message for KeyShare {}

struct Codec<M>(PhantomData<M>);

impl<M: Message> Decoder for Codec<M> {
    type Item = M;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<M>> {
        M::screen(input)?;
        let message = input.get(..size_of::<M>()).map(bytemuck::pod_read_unaligned);
        Ok(message.inspect(|_| input.advance(size_of::<M>())))
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> io::Result<Option<M>> {
        self.decode(input)
    }
}

impl<M: Message> Encoder<M> for Codec<M> {
    type Error = io::Error;

    fn encode(&mut self, message: M, output: &mut BytesMut) -> io::Result<()> {
        output.extend_from_slice(bytemuck::bytes_of(&message));
        Ok(())
    }
}

pub(super) async fn send<M: Message>(to: impl AsyncWrite + Unpin, message: M) -> io::Result<()> {
    FramedWrite::with_capacity(to, Codec(PhantomData), size_of::<M>()).send(message).await
}

/// Reads one message and not a byte more: what follows belongs to the stream's next user.
pub(super) async fn receive<M: Message>(from: impl AsyncRead + Unpin) -> io::Result<M> {
    let size = size_of::<M>();
    let mut messages = FramedRead::with_capacity(from.take(size as u64), Codec(PhantomData), size);
    messages.next().await.unwrap_or_else(|| {
        Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the other end hung up in the handshake"))
    })
}
