//! Dialling all of a peer's addresses together, and again while the network is down.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{net::TcpStream, time::Instant};

use super::{CHOSEN, Connection, Credentials, TcpState};
use super::{get_probe_window, introduce, keep_alive, wait_for_host_loss};

const FIRST_RETRY_DELAY: Duration = Duration::from_millis(1);
const MAX_RETRY_DELAY: Duration = Duration::from_millis(250);
/// A connection attempt starts anew after this long, before the kernel's SYNs come far apart.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// How long [`dial`] tries each address.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For a host that is silent or unreachable, and for a listener that keeps hanging up.
    pub host: Duration,
    /// For the handshake. With `Duration::MAX`, a process that is stopped is waited for.
    pub handshake: Duration,
}

/// Connects to the [`Acceptor`](super::Acceptor) that proves to be `expected`, at whichever of
/// `candidates` does so first. The stream has [`keep_alive`] set.
///
/// The error lists what went wrong at each address.
pub async fn dial(
    candidates: &[SocketAddr],
    me: &Credentials,
    expected: u64,
    timeouts: Timeouts,
) -> io::Result<Connection> {
    let dialler = &Dialler { me, expected, timeouts, is_refused: AtomicBool::new(false) };
    let attempt = |&address| async move { (address, dialler.connect_with_retries(address).await) };
    let mut attempts: FuturesUnordered<_> = candidates.iter().map(attempt).collect();
    let (mut kind, mut failures) = (ErrorKind::AddrNotAvailable, Vec::new());
    while let Some((address, outcome)) = attempts.next().await {
        let error = match outcome {
            Ok(mut chosen) => match chosen.session.send_byte(&mut chosen.stream, CHOSEN).await {
                Ok(()) => return Ok(chosen),
                Err(error) => error,
            },
            Err(error) => error,
        };
        // Another address may refuse only because it is one that every host has.
        if !is_silence(kind) {
            kind = error.kind();
        }
        failures.push(format!("{address}: {error}"));
    }
    if dialler.is_refused.load(Relaxed) && is_silence(kind) {
        kind = ErrorKind::ConnectionRefused;
    }
    let why = if failures.is_empty() { "no address to dial".into() } else { failures.join("; ") };
    Err(io::Error::new(kind, why))
}

/// Whether an error means that a host did not answer, or that no route leads to it.
pub(crate) fn is_silence(kind: ErrorKind) -> bool {
    use ErrorKind::{HostUnreachable, NetworkDown, NetworkUnreachable, TimedOut};
    matches!(kind, TimedOut | HostUnreachable | NetworkUnreachable | NetworkDown)
}

struct Dialler<'a> {
    me: &'a Credentials,
    expected: u64,
    timeouts: Timeouts,
    /// Whether another host has refused a connection. The network is then up and the listener
    /// gone, so addresses that are silent are not tried again.
    is_refused: AtomicBool,
}

impl Dialler<'_> {
    async fn connect_with_retries(&self, address: SocketAddr) -> io::Result<Connection> {
        let host_timeout = self.timeouts.host;
        // Each step counts for no more than its timeout, so time spent stopped does not use this up.
        let mut remaining = host_timeout + get_probe_window(host_timeout);
        let mut delay = FIRST_RETRY_DELAY;
        loop {
            let (start, timeout) = (Instant::now(), CONNECT_TIMEOUT.min(remaining));
            let connected = tokio::time::timeout(timeout, TcpStream::connect(address)).await;
            remaining -= start.elapsed().min(timeout);
            let (error, can_retry) = match connected {
                Ok(Ok(stream)) => match self.authenticate(stream, address).await {
                    Ok(connection) => return Ok(connection),
                    Err(error) => {
                        // A listener drops handshakes that are slow, or too many.
                        use ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
                        let kind = error.kind();
                        (error, matches!(kind, UnexpectedEof | ConnectionReset | BrokenPipe))
                    }
                },
                Ok(Err(error)) if !is_silence(error.kind()) => {
                    let is_local = || UdpSocket::bind((address.ip(), 0)).is_ok();
                    if error.kind() == ErrorKind::ConnectionRefused && !is_local() {
                        self.is_refused.store(true, Relaxed);
                    }
                    (error, false)
                }
                Ok(Err(error)) => (error, !self.is_refused.load(Relaxed)),
                Err(_) => {
                    let limit = humantime::format_duration(host_timeout);
                    let reason = format!("no answer within {limit}");
                    (io::Error::new(ErrorKind::TimedOut, reason), !self.is_refused.load(Relaxed))
                }
            };
            if !can_retry || remaining <= delay {
                return Err(error);
            }
            tokio::time::sleep(delay).await;
            remaining -= delay;
            delay = (delay * 2).min(MAX_RETRY_DELAY);
        }
    }

    async fn authenticate(
        &self,
        mut stream: TcpStream,
        address: SocketAddr,
    ) -> io::Result<Connection> {
        let Dialler { me, expected, timeouts, .. } = *self;
        stream.set_nodelay(true)?;
        keep_alive(&stream, timeouts.host)?;
        let socket = stream.as_raw_fd();
        let host_loss = wait_for_host_loss(|| TcpState::query(socket), address, timeouts.host);
        let session = tokio::select! {
            session = introduce(&mut stream, me, expected, timeouts.handshake) => session?,
            Some(error) = host_loss => return Err(error),
        };
        Ok(Connection { stream, session, identity: expected })
    }
}
