//! Accepting connections, of which only those that prove the secret come out.

use std::task::{Context, Poll};
use std::{collections::VecDeque, future::poll_fn, io, time::Duration};

use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use super::handshake::within;
use super::{CHOSEN, Connection, Credentials, answer};

/// How long to leave the listeners alone after a failure, such as running out of descriptors.
const REST: Duration = Duration::from_millis(20);

/// The other end of [`dial`](super::dial).
///
/// Handshakes run side by side, so a silent client delays nobody. When too many are under way
/// the oldest is dropped; a dialler of the job then tries again.
#[derive(Debug)]
pub struct Acceptor {
    listeners: Vec<TcpListener>,
    me: Credentials,
    limit: Duration,
    handshakes: JoinSet<io::Result<Connection>>,
    oldest_first: VecDeque<AbortHandle>,
}

impl Acceptor {
    /// How many handshakes may be under way, each with a descriptor and a few kilobytes.
    pub const MOST_HANDSHAKES: usize = 128;

    /// Serves `listeners`, giving each client `limit` to prove itself. Needs a tokio runtime.
    pub fn new(
        listeners: Vec<std::net::TcpListener>,
        me: Credentials,
        limit: Duration,
    ) -> io::Result<Acceptor> {
        let (handshakes, oldest_first) = (JoinSet::new(), VecDeque::new());
        let mut acceptor = Acceptor { listeners: Vec::new(), me, limit, handshakes, oldest_first };
        acceptor.add_listeners(listeners).map(|()| acceptor)
    }

    /// Serves `listeners` too. Needs a tokio runtime.
    pub fn add_listeners(&mut self, listeners: Vec<std::net::TcpListener>) -> io::Result<()> {
        for listener in listeners {
            listener.set_nonblocking(true)?;
            self.listeners.push(TcpListener::from_std(listener)?);
        }
        Ok(())
    }

    /// The next verified connection.
    ///
    /// # Cancel safety
    ///
    /// Cancelling loses no connection.
    pub async fn accept(&mut self) -> Connection {
        loop {
            // An aborted handshake holds its descriptor until it has been joined.
            let has_room = self.handshakes.len() <= Self::MOST_HANDSHAKES;
            tokio::select! {
                biased;
                Some(ended) = self.handshakes.join_next() => match ended {
                    Ok(Ok(verified)) => return verified,
                    Ok(Err(error)) => crate::log!(DEBUG, %error, "dropped a connection"),
                    Err(error) => crate::log!(DEBUG, %error, "shed a handshake"),
                },
                client = poll_fn(|cx| poll_any(&self.listeners, cx)), if has_room => match client {
                    Ok(stream) => self.begin(stream),
                    Err(error) => {
                        crate::log!(WARN, %error, "cannot accept a connection");
                        self.shed_oldest();
                        tokio::time::sleep(REST).await;
                    }
                },
            }
        }
    }

    fn begin(&mut self, mut stream: TcpStream) {
        self.oldest_first.retain(|handshake| !handshake.is_finished());
        if self.oldest_first.len() >= Self::MOST_HANDSHAKES {
            self.shed_oldest();
        }
        let (me, limit) = (self.me.clone(), self.limit);
        self.oldest_first.push_back(self.handshakes.spawn(async move {
            stream.set_nodelay(true)?;
            let (identity, mut session) = answer(&mut stream, &me, limit).await?;
            match within(limit, session.receive_byte(&mut stream)).await? {
                CHOSEN => Ok(Connection { stream, session, identity }),
                _ => Err(io::ErrorKind::InvalidData.into()),
            }
        }));
    }

    fn shed_oldest(&mut self) {
        if let Some(oldest) = self.oldest_first.pop_front() {
            oldest.abort();
        }
    }
}

fn poll_any(listeners: &[TcpListener], cx: &mut Context<'_>) -> Poll<io::Result<TcpStream>> {
    let client = listeners.iter().map(|listener| listener.poll_accept(cx)).find(Poll::is_ready);
    client.unwrap_or(Poll::Pending).map_ok(|(stream, _)| stream)
}
