//! The thread that listens, dials, and watches for dead hosts. It moves no frames.
//!
//! A pair of ranks has one connection. The listening end decides whether a verified connection
//! is that one: it is, unless the pair has one already, or the listener is dialling too and has
//! the lower rank. No frame is written before that verdict, so order is kept.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread::JoinHandle};

use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};

use super::{host::RemoteHost, socket::Socket};
use crate::auth::{Acceptor, Connection, Credentials, TcpState, Timeouts};
use crate::auth::{is_silence, keep_alive_rarely, wait_for_host_loss};
use crate::{Peer, machine};

const KEEP: u8 = b'y';
const YIELD: u8 = b'n';

/// How long a dialler that was told to yield waits for the other dial before it tries again.
const YIELD_PAUSE: Duration = Duration::from_millis(500);
/// How often in a row a verified connection may end without a verdict.
const VERDICT_TRIES: u32 = 8;

/// Dials that run at once. In an all-to-all exchange the peers' own dials then settle half of the
/// pairs, and no listener has to shed handshakes.
const MAX_ACTIVE_DIALS: usize = 8;
/// A dial stops counting as active after this long, since its peer may be stopped.
const MAX_ACTIVE_TIME: Duration = Duration::from_secs(2);

/// Where a peer listens.
pub struct Endpoint {
    pub peer: Peer,
    pub addresses: Vec<SocketAddr>,
    /// Whether frames to and from it are encrypted.
    pub is_encrypted: bool,
}

pub enum Command {
    /// Connects to the peer, unless there is a connection or one is on its way.
    Dial(Peer),
    Listen(Vec<TcpListener>),
    AddPeers(Vec<Endpoint>),
}

pub enum News {
    /// The pair's connection: non-blocking, and unknown to tokio.
    Connected(Socket),
    Unreachable(io::Error),
}

/// The handle on the thread, which ends when this is dropped.
pub struct Connector {
    commands: Option<UnboundedSender<Command>>,
    news: mpsc::Receiver<(Peer, News)>,
    thread: Option<JoinHandle<()>>,
}

impl Connector {
    /// Starts the thread, which adds to the eventfd `alarm` after each piece of news.
    pub fn start(me: Credentials, timeout: Duration, alarm: Arc<OwnedFd>) -> io::Result<Connector> {
        let (commands, requests) = unbounded_channel();
        let (report, news) = mpsc::channel();
        let (ready, started) = mpsc::channel();
        // A runtime may not be dropped inside another, so it lives in this thread alone.
        let thread = machine::spawn_without_signals("rankwise-tcp", move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let outcome = runtime.and_then(|runtime| {
                runtime.block_on(async {
                    let worker = Worker::new(me, timeout, report, alarm)?;
                    let _ = ready.send(Ok(()));
                    worker.run(requests).await;
                    Ok(())
                })
            });
            let _ = ready.send(outcome);
        })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Connector { commands: Some(commands), news, thread: Some(thread) })
    }

    pub fn send(&self, command: Command) {
        let _ = self.commands.as_ref().map(|commands| commands.send(command));
    }

    /// Makes no system call.
    pub fn news(&self) -> Option<(Peer, News)> {
        self.news.try_recv().ok()
    }

    /// Closes the listeners, and waits for the thread to end. Later commands do nothing.
    pub fn stop(&mut self) {
        self.commands = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Connector {
    fn drop(&mut self) {
        self.stop();
    }
}

enum Phase {
    Apart,
    Dialling(AbortHandle),
    /// Connected, or never to be again.
    Settled,
}

struct Pair {
    endpoint: Arc<Endpoint>,
    host: Arc<RemoteHost>,
    phase: Phase,
}

struct Worker {
    me: Credentials,
    timeout: Duration,
    acceptor: Acceptor,
    /// By the peer's identity.
    pairs: HashMap<u64, Pair>,
    /// By their addresses.
    hosts: HashMap<Vec<IpAddr>, Arc<RemoteHost>>,
    dials: JoinSet<(Peer, io::Result<Connection>)>,
    dial_permits: Arc<Semaphore>,
    /// One for each connection. It ends with an error if the peer's host is lost.
    monitors: JoinSet<(Peer, Option<io::Error>)>,
    report: mpsc::Sender<(Peer, News)>,
    alarm: Arc<OwnedFd>,
}

impl Worker {
    fn new(
        me: Credentials,
        timeout: Duration,
        report: mpsc::Sender<(Peer, News)>,
        alarm: Arc<OwnedFd>,
    ) -> io::Result<Self> {
        let acceptor = Acceptor::new(Vec::new(), me.clone(), timeout)?;
        let (pairs, hosts, dials, monitors) = Default::default();
        let dial_permits = Arc::new(Semaphore::new(MAX_ACTIVE_DIALS));
        Ok(Worker {
            me,
            timeout,
            acceptor,
            pairs,
            hosts,
            dials,
            dial_permits,
            monitors,
            report,
            alarm,
        })
    }

    async fn run(mut self, mut commands: UnboundedReceiver<Command>) {
        loop {
            tokio::select! {
                // A peer may dial as soon as the command that adds it has been sent.
                biased;
                command = commands.recv() => match command {
                    Some(command) => self.execute(command),
                    None => return,
                },
                Some(ended) = self.dials.join_next() => {
                    if let Ok((peer, outcome)) = ended
                        && let Phase::Dialling(_) = self.get_pair(peer).phase
                    {
                        self.settle(peer, outcome);
                    }
                }
                Some(ended) = self.monitors.join_next() => {
                    if let Ok((peer, Some(error))) = ended {
                        self.tell(peer, News::Unreachable(error));
                    }
                }
                connection = self.acceptor.accept() => self.judge(connection).await,
            }
        }
    }

    fn execute(&mut self, command: Command) {
        match command {
            Command::Dial(peer) => self.begin_dial(peer),
            // The listeners close, so each peer that dials gets an error.
            Command::Listen(listeners) => {
                if let Err(error) = self.acceptor.add_listeners(listeners) {
                    crate::log!(WARN, %error, "cannot accept connections");
                }
            }
            Command::AddPeers(endpoints) => {
                for endpoint in endpoints.into_iter().map(Arc::new) {
                    let key = endpoint.addresses.iter().map(SocketAddr::ip).collect();
                    let host = self.hosts.entry(key).or_default().clone();
                    let pair = self.pairs.entry(endpoint.peer.into());
                    pair.or_insert(Pair { endpoint, host, phase: Phase::Apart });
                }
            }
        }
    }

    fn get_pair(&mut self, peer: Peer) -> &mut Pair {
        self.pairs.get_mut(&peer.into()).expect("the peer has been added")
    }

    fn begin_dial(&mut self, peer: Peer) {
        let Some(pair) = self.pairs.get_mut(&peer.into()) else {
            return self.tell(peer, News::Unreachable(io::Error::other("it has left the job")));
        };
        let Phase::Apart = pair.phase else { return };
        let (endpoint, host, me) = (pair.endpoint.clone(), pair.host.clone(), self.me.clone());
        let timeouts = Timeouts { host: self.timeout, handshake: Duration::MAX };
        let permits = self.dial_permits.clone();
        let call = async move {
            let permit = permits.acquire().await;
            let mut call = Box::pin(call(&host, &endpoint, &me, timeouts));
            if let Ok(outcome) = tokio::time::timeout(MAX_ACTIVE_TIME, &mut call).await {
                return (peer, outcome);
            }
            drop(permit);
            (peer, call.await)
        };
        pair.phase = Phase::Dialling(self.dials.spawn(call));
    }

    async fn judge(&mut self, mut connection: Connection) {
        let Connection { ref mut stream, ref mut session, identity } = connection;
        let keep = match self.pairs.get(&identity).map(|pair| &pair.phase) {
            Some(Phase::Apart) => true,
            Some(Phase::Dialling(_)) => identity < self.me.identity,
            Some(Phase::Settled) | None => false,
        };
        // A new socket has room for a short record, so this does not wait.
        if session.send_byte(&mut *stream, if keep { KEEP } else { YIELD }).await.is_ok() && keep {
            self.settle(identity as Peer, Ok(connection));
        }
    }

    fn settle(&mut self, peer: Peer, outcome: io::Result<Connection>) {
        let previous = std::mem::replace(&mut self.get_pair(peer).phase, Phase::Settled);
        if let Phase::Dialling(ours) = previous {
            ours.abort();
        }
        let outcome = outcome.and_then(|connection| self.start_monitoring(peer, connection));
        self.tell(peer, outcome.map_or_else(News::Unreachable, News::Connected));
    }

    fn start_monitoring(&mut self, peer: Peer, connection: Connection) -> io::Result<Socket> {
        let (stream, timeout) = (Arc::new(connection.stream.into_std()?), self.timeout);
        let Pair { endpoint, host, .. } = &self.pairs[&peer.into()];
        keep_alive_rarely(&stream, timeout)?;
        // Without an address the connection has ended, which reading it shows after its last frame.
        if let Ok(mut address) = stream.peer_addr() {
            address.set_port(endpoint.addresses[0].port());
            let (stream, host) = (Arc::downgrade(&stream), host.clone());
            self.monitors
                .spawn(async move { (peer, host.monitor(stream, address, timeout).await) });
        }
        Ok(Socket::new(stream, endpoint.is_encrypted.then_some(connection.session)))
    }

    fn tell(&self, peer: Peer, news: News) {
        let _ = self.report.send((peer, news));
        super::watch::sound(&self.alarm);
    }
}

async fn call(
    host: &RemoteHost,
    Endpoint { peer, addresses, .. }: &Endpoint,
    me: &Credentials,
    timeouts: Timeouts,
) -> io::Result<Connection> {
    let failed =
        |error: io::Error| io::Error::new(error.kind(), format!("cannot connect: {error}"));
    let mut tries = 0;
    loop {
        let mut connection =
            host.dial(addresses, me, (*peer).into(), timeouts).await.map_err(failed)?;
        tries += 1;
        match receive_verdict(&mut connection, timeouts.host).await {
            Ok(KEEP) => return Ok(connection),
            Ok(_) if tries < VERDICT_TRIES => {
                drop(connection);
                tokio::time::sleep(YIELD_PAUSE * tries).await;
            }
            Ok(_) => return Err(failed(io::Error::other("it has given up on this rank"))),
            Err(error) if tries >= VERDICT_TRIES => return Err(failed(error)),
            Err(error) if is_silence(error.kind()) || error.kind() == ErrorKind::InvalidData => {
                return Err(failed(error));
            }
            Err(_) => {}
        }
    }
}

async fn receive_verdict(connection: &mut Connection, timeout: Duration) -> io::Result<u8> {
    let Connection { stream, session, .. } = connection;
    let (socket, address) = (stream.as_raw_fd(), stream.peer_addr());
    let host_loss =
        async { wait_for_host_loss(|| TcpState::query(socket), address.ok()?, timeout).await };
    tokio::select! {
        verdict = session.receive_byte(stream) => verdict,
        Some(error) = host_loss => Err(error),
    }
}
