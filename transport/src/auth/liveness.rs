//! Telling a lost host from an outage that has ended.
//!
//! TCP doubles its retransmission interval, so a connection can stay silent for twice as long as
//! an outage lasted. Silence for the timeout therefore only starts a *probe*: a new connection to
//! the host, which any answer completes, also a refusal.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::os::fd::{AsFd, RawFd};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

/// The kernel's limits on `TCP_KEEPINTVL`, in seconds, and on `TCP_KEEPCNT`.
const MAX_KEEPALIVE_SECONDS: u64 = 32767;
const MAX_KEEPALIVE_COUNT: u32 = 127;
/// How many connection attempts a probe makes within its window.
const PROBE_ATTEMPTS: u32 = 4;

/// How long a host that was silent for `timeout` gets to answer a probe.
pub fn get_probe_window(timeout: Duration) -> Duration {
    (timeout / 10).min(Duration::from_secs(3))
}

/// The silence of an idle connection begins up to this long before an outage does.
fn get_keepalive_interval(timeout: Duration) -> Duration {
    Duration::from_secs((timeout / 15).as_secs().clamp(1, MAX_KEEPALIVE_SECONDS))
}

/// Makes the other *host* answer on an idle connection, so that silence can be measured. Its kernel
/// answers for a process that is busy or stopped. This kernel gives up only long after `timeout`.
pub fn keep_alive(socket: &impl AsFd, timeout: Duration) -> io::Result<()> {
    set_keepalive(socket, get_keepalive_interval(timeout), timeout)
}

/// Like [`keep_alive`], with one probe in a `timeout` for as long as they are answered.
pub fn keep_alive_rarely(socket: &impl AsFd, timeout: Duration) -> io::Result<()> {
    let idle_seconds = timeout.as_secs().clamp(1, MAX_KEEPALIVE_SECONDS);
    set_keepalive(socket, Duration::from_secs(idle_seconds), timeout)
}

fn set_keepalive(socket: &impl AsFd, idle_time: Duration, timeout: Duration) -> io::Result<()> {
    let keepalive = TcpKeepalive::new().with_time(idle_time).with_retries(MAX_KEEPALIVE_COUNT);
    SockRef::from(socket)
        .set_tcp_keepalive(&keepalive.with_interval(get_keepalive_interval(timeout)))
}

/// What the kernel knows about the other end of a connection.
#[derive(Debug, Clone, Copy)]
pub struct TcpState {
    /// The time since data or an acknowledgement last arrived.
    pub silence: Duration,
    /// The retransmissions, window probes and keepalive probes since then.
    pub unanswered_count: u32,
}

impl TcpState {
    /// `None` if `socket` is not a TCP socket.
    pub fn query(socket: RawFd) -> Option<TcpState> {
        // SAFETY: the structure is made of integers.
        let mut info: libc::tcp_info = unsafe { std::mem::zeroed() };
        let (into, mut size) = ((&raw mut info).cast(), size_of_val(&info) as libc::socklen_t);
        // SAFETY: the kernel writes at most `size` bytes there.
        let status =
            unsafe { libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, into, &mut size) };
        let silence = info.tcpi_last_ack_recv.min(info.tcpi_last_data_recv);
        (status == 0).then(|| TcpState {
            silence: Duration::from_millis(silence.into()),
            unanswered_count: u32::from(info.tcpi_retransmits) + u32::from(info.tcpi_probes),
        })
    }
}

/// Returns once the host at `address` counts as lost. `query` gives the state of a connection to
/// it that has [`keep_alive`] set; if that is `None`, the connection is closed and so is the result.
/// The error is `TimedOut`, or `NetworkUnreachable` if only this connection is affected.
///
/// `TCP_USER_TIMEOUT` would also end a connection whose window stays full, as that of a stopped
/// process does.
pub async fn wait_for_host_loss(
    query: impl Fn() -> Option<TcpState>,
    address: SocketAddr,
    timeout: Duration,
) -> Option<io::Error> {
    let interval = get_keepalive_interval(timeout);
    // The host was reachable at this time, or no packet has been sent that shows otherwise.
    let mut last_reachable = Instant::now();
    // The connection's `unanswered_count` when the host last answered a probe.
    let mut count_at_probe = None;
    loop {
        let (state, now) = (query()?, Instant::now());
        // Window probes come up to two minutes apart, and the silence between them is legitimate.
        let age = match state.unanswered_count {
            0 => state.silence.min(interval),
            _ => state.silence,
        };
        if age < now - last_reachable {
            (last_reachable, count_at_probe) = (now - age, None);
        }
        let period = if state.silence > interval { interval / 2 } else { timeout / 4 };
        let deadline = last_reachable + timeout;
        if now < deadline {
            sleep_until(deadline.min(now + period)).await;
            continue;
        }
        if state.unanswered_count == 0 {
            sleep(interval / 2).await;
            continue;
        }
        let is_reachable = probe_host(address, get_probe_window(timeout)).await;
        if query()?.silence < state.silence {
            continue;
        }
        let timeout = humantime::format_duration(timeout);
        let (kind, reason) = if !is_reachable {
            (ErrorKind::TimedOut, format!("its host has not answered for {timeout}"))
        } else if count_at_probe.is_some_and(|count| state.unanswered_count > count) {
            let reason =
                format!("its host answers, but not on this connection, for {timeout} or more");
            (ErrorKind::NetworkUnreachable, reason)
        } else {
            (last_reachable, count_at_probe) = (Instant::now(), Some(state.unanswered_count));
            continue;
        };
        return Some(io::Error::new(kind, reason));
    }
}

/// Whether the host at `address` accepts or refuses a connection within about `window`.
async fn probe_host(address: SocketAddr, window: Duration) -> bool {
    for _ in 0..PROBE_ATTEMPTS {
        let deadline = Instant::now() + window / PROBE_ATTEMPTS;
        match timeout_at(deadline, TcpStream::connect(address)).await {
            Ok(Ok(_)) => return true,
            Ok(Err(error)) if error.kind() == ErrorKind::ConnectionRefused => return true,
            _ => sleep_until(deadline).await,
        }
    }
    false
}
