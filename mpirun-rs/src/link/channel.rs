//! Messages over an encrypted byte stream, of which each direction can be used on its own.

use std::{cell::RefCell, io, rc::Rc};

use rankwise_transport::{
    auth::{Connection, Session},
    bootstrap::{decode_frame, encode_frame},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub struct Channel {
    pub reader: Reader,
    pub writer: Writer,
    /// Equal at both ends. A probe names the link by it.
    pub id: u64,
}

impl Channel {
    /// `session` comes from a handshake on these streams.
    pub fn new(
        input: impl AsyncRead + Unpin + 'static,
        output: impl AsyncWrite + Unpin + 'static,
        session: Session,
    ) -> Channel {
        let (id, session) = (session.id(), Rc::new(RefCell::new(session)));
        let (ciphertext, plaintext) = Default::default();
        let writer = Writer { output: Box::new(output), session: session.clone() };
        Channel {
            reader: Reader { input: Box::new(input), session, ciphertext, plaintext },
            writer,
            id,
        }
    }
}

impl From<Connection> for Channel {
    fn from(Connection { stream, session, .. }: Connection) -> Channel {
        let (input, output) = stream.into_split();
        Channel::new(input, output, session)
    }
}

pub struct Reader {
    input: Box<dyn AsyncRead + Unpin>,
    session: Rc<RefCell<Session>>,
    ciphertext: Vec<u8>,
    plaintext: Vec<u8>,
}

impl Reader {
    /// Waits until some bytes have arrived. Cancel safe.
    pub async fn read_more(&mut self) -> io::Result<()> {
        self.ciphertext.reserve(64 << 10);
        match self.input.read_buf(&mut self.ciphertext).await? {
            0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection closed")),
            _ => self.session.borrow_mut().decrypt_all(&mut self.ciphertext, &mut self.plaintext),
        }
    }

    /// The next message, if all of it has been read.
    pub fn take_message<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        decode_frame(&mut self.plaintext)
    }

    /// Waits for the next message. Cancel safe.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            if let Some(message) = self.take_message()? {
                return Ok(message);
            }
            self.read_more().await?;
        }
    }
}

pub struct Writer {
    output: Box<dyn AsyncWrite + Unpin>,
    session: Rc<RefCell<Session>>,
}

impl Writer {
    /// Writes `messages` together. A cancelled call leaves the writer useless.
    pub async fn send(
        &mut self,
        messages: impl IntoIterator<Item = impl Serialize>,
    ) -> io::Result<()> {
        let frames: Vec<_> = messages.into_iter().map(|it| encode_frame(&it)).collect();
        let mut records = Vec::new();
        self.session.borrow_mut().encrypt_all(&frames.concat(), &mut records);
        self.output.write_all(&records).await?;
        self.output.flush().await
    }
}
