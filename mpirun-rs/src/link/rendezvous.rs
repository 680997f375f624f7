//! Launchers that were started apart, all with one command line, meeting at an address.
//!
//! The one that can listen there becomes the top launcher, and the others its agents. It goes on
//! listening for their probes.

use std::{
    collections::HashMap,
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket},
    path::Path,
    rc::Rc,
    time::Duration,
};

use rankwise_transport::{
    Secret,
    auth::{Acceptor, Credentials, Timeouts, dial},
    machine,
    settings::{self, SECRET},
};
use sha2::{Digest, Sha256};
use tokio::{
    net::lookup_host,
    sync::Notify,
    time::{Instant, sleep, timeout, timeout_at},
};

use super::{Channel, Limits, Link, Probe};
use crate::hosts::Host;

/// The identity of the top launcher, and of one that comes to join it. That of a probe is the id of
/// its link.
const LAUNCHER: u64 = 0;
const SHORTEST_PASSPHRASE: usize = 16;
const HANDSHAKE: Duration = Duration::from_secs(10);
/// Between attempts to reach a top launcher that has not started, or has no name yet.
const RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Rendezvous {
    pub host: String,
    pub port: u16,
    pub nodes: usize,
    pub key: Secret,
}

/// What this launcher turned out to be.
pub enum Role {
    /// The top launcher, with the other hosts in the order of their names.
    Leader(Vec<(Host, Link<'static>)>),
    Follower(Link<'static>),
}

/// The key for the passphrase in `file`, or else in the environment.
pub fn key(file: Option<&Path>) -> Result<Secret, String> {
    let text = match file {
        Some(path) => settings::read_file(&path.to_string_lossy())?,
        None => std::env::var(SECRET).unwrap_or_default(),
    };
    if text.trim().len() < SHORTEST_PASSPHRASE {
        return Err(format!(
            "--rendezvous needs a secret of at least {SHORTEST_PASSPHRASE} characters, the same on \
             every host, in --secret-file FILE or in {SECRET}; `openssl rand -hex 32` makes one"
        ));
    }
    Ok(Secret(Sha256::digest(text.trim()).into()))
}

impl Rendezvous {
    pub async fn meet(&self, limits: Limits) -> io::Result<Role> {
        crate::job::check_spare_threads()?;
        let deadline = Instant::now() + limits.start;
        let limit = humantime::format_duration(limits.start);
        let me =
            Credentials { secret: self.key.clone(), purpose: "rendezvous", identity: LAUNCHER };
        let at = format!("the rendezvous at {} port {}", self.host, self.port);
        let mut problem = io::Error::from(ErrorKind::TimedOut);
        while let Ok(attempt) = timeout_at(deadline, self.attempt(&me, limits)).await {
            match attempt {
                Ok(Ok(link)) => return Ok(Role::Follower(link)),
                Ok(Err(listener)) => {
                    let mut others = Vec::new();
                    let mut acceptor = Acceptor::new(vec![listener], me, HANDSHAKE)?;
                    let gathering = self.gather(&mut acceptor, &mut others);
                    if timeout_at(deadline, gathering).await.is_ok() {
                        others.sort_by(|a, b| a.0.name.cmp(&b.0.name));
                        return Ok(Role::Leader(listen_for_probes(acceptor, others)));
                    }
                    let (came, nodes) = (others.len() + 1, self.nodes);
                    let names: String =
                        others.iter().map(|(host, _)| format!(", {}", host.name)).collect();
                    return Err(io::Error::other(format!(
                        "only {came} of {nodes} nodes came to {at} within {limit}: this one{names}"
                    )));
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::PermissionDenied | ErrorKind::InvalidData
                    ) =>
                {
                    return Err(io::Error::other(format!("cannot join {at}: {error}")));
                }
                Err(error) => problem = error,
            }
            if Instant::now() + RETRY >= deadline {
                break;
            }
            sleep(RETRY).await;
        }
        Err(io::Error::other(format!("cannot reach {at} within {limit}: {problem}")))
    }

    /// A connection to the top launcher, or the listener that makes this one the top launcher.
    async fn attempt(
        &self,
        me: &Credentials,
        limits: Limits,
    ) -> io::Result<Result<Link<'static>, TcpListener>> {
        let addresses: Vec<_> = lookup_host((&*self.host, self.port)).await?.collect();
        let is_own = |address: &&SocketAddr| UdpSocket::bind((address.ip(), 0)).is_ok();
        if let Some(own) = addresses.iter().find(is_own) {
            // Here the name may mean 127.0.1.1, and elsewhere an address that others can reach.
            let exact = self.host.parse::<IpAddr>().is_ok() || self.host == "localhost";
            let anywhere = [Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()];
            let choices = if exact { vec![own.ip()] } else { anywhere.to_vec() };
            let choices: Vec<_> =
                choices.into_iter().map(|ip| SocketAddr::new(ip, self.port)).collect();
            match TcpListener::bind(&choices[..]) {
                Ok(listener) => return Ok(Err(listener)),
                // Another launcher on this machine was first.
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                Err(error) => return Err(error),
            }
        }
        let timeouts = Timeouts { host: limits.silence, handshake: HANDSHAKE };
        let connection = dial(&addresses, me, LAUNCHER, timeouts).await?;
        let (address, mut channel) = (connection.stream.peer_addr()?, Channel::from(connection));
        channel.writer.send([(machine::host_name(), machine::usable_cores()?)]).await?;
        // A top launcher whose job has started hangs up instead.
        channel.reader.receive::<Admission>().await?;
        let prober = Credentials { identity: channel.id, ..me.clone() };
        let probe = Probe::Active(Box::new(move || {
            let prober = prober.clone();
            Box::pin(async move { dial(&[address], &prober, LAUNCHER, timeouts).await.is_ok() })
        }));
        Ok(Ok(Link { channel, probe }))
    }

    async fn gather(&self, acceptor: &mut Acceptor, others: &mut Vec<(Host, Channel)>) {
        while others.len() + 1 < self.nodes {
            let mut channel = Channel::from(acceptor.accept().await);
            let hello = timeout(HANDSHAKE, channel.reader.receive::<(String, usize)>()).await;
            // A container that was restarted while it waited counts once.
            for (host, mut channel) in std::mem::take(others) {
                let is_open = tokio::select! {
                    biased;
                    _ = channel.reader.read_more() => false,
                    () = async {} => true,
                };
                others.extend(is_open.then_some((host, channel)));
            }
            if let Ok(Ok((name, cores))) = hello
                && channel.writer.send([Admission]).await.is_ok()
            {
                others.push((Host::new(name, cores), channel));
            }
        }
    }
}

/// The top launcher's answer to one that joins.
#[derive(serde::Serialize, serde::Deserialize)]
struct Admission;

fn listen_for_probes(
    mut acceptor: Acceptor,
    others: Vec<(Host, Channel)>,
) -> Vec<(Host, Link<'static>)> {
    let mut arrivals = HashMap::<_, Rc<Notify>>::new();
    let create_link = |(host, channel): (Host, Channel)| {
        let probe = Probe::Passive(arrivals.entry(channel.id).or_default().clone());
        (host, Link { channel, probe })
    };
    let links = others.into_iter().map(create_link).collect();
    tokio::task::spawn_local(async move {
        loop {
            arrivals.get(&acceptor.accept().await.identity).inspect(|link| link.notify_one());
        }
    });
    links
}
