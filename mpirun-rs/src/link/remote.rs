//! What mpirun-rs does at the far end of a [`RemoteCommand`](super::command::RemoteCommand).

use std::{
    io::{self, Read},
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixListener, UnixStream},
    },
    rc::Rc,
    time::Duration,
};

use rankwise_transport::{auth::answer, settings::LINK_KEY};
use tokio::{io::AsyncWriteExt, sync::Notify};

use super::{
    Channel, Link, Probe,
    command::{GREETING, create_credentials, version},
};
use crate::job::{Inbox, check_spare_threads};

/// How long a probe waits for an agent that is stopped.
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// The life of `mpirun-rs --agent`. The job's status is the top launcher's to report.
pub async fn run_agent() -> io::Result<()> {
    check_spare_threads()?;
    let mut stream = tokio::io::join(tokio::io::stdin(), tokio::io::stdout());
    stream.write_all(format!("{GREETING}{}\n", version()).as_bytes()).await?;
    stream.flush().await?;
    let me = create_credentials(&std::env::var_os(LINK_KEY).unwrap_or_default());
    let (_, session) = answer(&mut stream, &me, Duration::MAX).await.map_err(super::lost)?;
    let (input, output) = stream.into_inner();
    let channel = Channel::new(input, output, session);
    let probe = Probe::Passive(listen_for_probes(channel.id)?);
    Link { channel, probe }.follow(false, &mut Inbox::with_signals()?).await.map(drop)
}

/// Succeeds if the agent of the link `link_id` runs on this host and answers.
pub fn probe_agent(link_id: u64) -> io::Result<()> {
    let mut stream = UnixStream::connect_addr(&get_probe_address(link_id)?)?;
    stream.set_read_timeout(Some(PROBE_TIMEOUT))?;
    stream.read_exact(&mut [0])
}

fn get_probe_address(link_id: u64) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("rankwise-link-{link_id:016x}"))
}

/// A probe proves nothing about its sender, and can only delay a timeout a few times.
fn listen_for_probes(link_id: u64) -> io::Result<Rc<Notify>> {
    let listener = UnixListener::bind_addr(&get_probe_address(link_id)?)?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::UnixListener::from_std(listener)?;
    let arrivals = Rc::new(Notify::new());
    let notifier = arrivals.clone();
    tokio::task::spawn_local(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            notifier.notify_one();
            let _ = stream.write_u8(0).await;
        }
    });
    Ok(arrivals)
}
