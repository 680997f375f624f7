//! What a rank's connections to one other host share, so that finding the host's address and
//! monitoring it cost as much for a hundred ranks there as for one.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::{OnceLock, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{sleep, timeout};

use crate::auth::{Connection, Credentials, TcpState, Timeouts};
use crate::auth::{dial, keep_alive, wait_for_host_loss};

/// How long a dial waits for another to find the host's address. That one's peer may be stopped.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(2);
/// Unanswered packets in a row after which a connection is monitored by itself.
const MAX_UNANSWERED: u32 = 3;

#[derive(Default)]
pub struct RemoteHost {
    /// The address at which a dial has succeeded.
    address: OnceLock<IpAddr>,
    /// Held by the dial that tries all addresses.
    search_lock: Mutex<()>,
    /// Held by the connection that is monitored on behalf of all.
    monitor_lock: Mutex<()>,
    /// Changes, to the reason, when the host is lost.
    loss: watch::Sender<String>,
}

impl RemoteHost {
    /// [`dial`], which tries only the address that has worked for this host once there is one.
    pub async fn dial(
        &self,
        candidates: &[SocketAddr],
        me: &Credentials,
        expected: u64,
        timeouts: Timeouts,
    ) -> io::Result<Connection> {
        let search = match candidates.len() > 1 && self.address.get().is_none() {
            true => timeout(ADDRESS_TIMEOUT, self.search_lock.lock()).await.ok(),
            false => None,
        };
        if let Some(known) = candidates.iter().find(|it| self.address.get() == Some(&it.ip())) {
            drop(search);
            return dial(&[*known], me, expected, timeouts).await;
        }
        let connection = dial(candidates, me, expected, timeouts).await?;
        if let Ok(address) = connection.stream.peer_addr() {
            self.address.get_or_init(|| address.ip());
        }
        Ok(connection)
    }

    /// Returns an error once the host or this connection to it is lost, and `None` if the
    /// connection is closed. The peer listens at `address`.
    pub async fn monitor(
        &self,
        stream: Weak<TcpStream>,
        address: SocketAddr,
        timeout: Duration,
    ) -> Option<io::Error> {
        let query = || TcpState::query(stream.upgrade()?.as_raw_fd());
        let wait_until_unanswered = async {
            while query()?.unanswered_count < MAX_UNANSWERED {
                sleep(timeout / 2).await;
            }
            Some(())
        };
        let wait_for_loss = async {
            let _lock = tokio::select! {
                biased;
                lock = self.monitor_lock.lock() => Some(lock),
                unanswered = wait_until_unanswered => unanswered.map(|()| None)?,
            };
            keep_alive(&stream.upgrade()?, timeout).ok()?;
            let error = wait_for_host_loss(query, address, timeout).await?;
            if error.kind() == ErrorKind::TimedOut {
                self.loss.send_replace(error.to_string());
            }
            Some(error)
        };
        let mut loss = self.loss.subscribe();
        tokio::select! {
            error = wait_for_loss => error,
            _ = loss.changed() => Some(io::Error::new(ErrorKind::TimedOut, loss.borrow().clone())),
        }
    }
}
