//! A rank's standard streams, on its own host.

use std::{io, os::fd::OwnedFd, rc::Rc, time::Duration};

use tokio::{
    io::AsyncWriteExt,
    net::unix::pipe,
    sync::{Semaphore, mpsc::UnboundedReceiver},
    time::{Instant, timeout_at},
};

use super::Events;
use crate::protocol::{Event, Stream};

/// How much of a host's output may be on its way. Beyond it ranks wait, as on any full pipe, and
/// the link stays free for heartbeats and news of failures.
pub const WINDOW: usize = 1 << 20;

/// A pipe's capacity.
const CHUNK: usize = 64 << 10;

/// How long the agent keeps the unfinished line of a terminal, waiting for its end.
const HOLD: Duration = Duration::from_millis(20);

/// Sends what arrives on `source`, a pipe or a pseudo-terminal, until its end. Once `credit` is
/// closed it is not waited for.
pub fn output(
    rank: u32,
    stream: Stream,
    source: OwnedFd,
    credit: Rc<Semaphore>,
    events: Events,
) -> io::Result<impl Future<Output = ()>> {
    rustix::io::ioctl_fionbio(&source, true)?;
    // A read from a terminal may end inside a write. If the rest then had to wait for credit, the
    // top launcher would take the line for a prompt, and break it for other ranks' lines.
    let holds_lines = stream == Stream::Stdout && rustix::termios::isatty(&source);
    let source = pipe::Receiver::from_owned_fd_unchecked(source)?;
    Ok(async move {
        let (mut held, mut deadline, mut is_open) = (Vec::new(), Instant::now(), true);
        while is_open {
            if held.is_empty() {
                is_open = source.readable().await.is_ok();
                deadline = Instant::now() + HOLD;
            } else {
                let _ = timeout_at(deadline, source.readable()).await;
            }
            let permit = credit.acquire_many(CHUNK as u32).await.ok();
            is_open &= read_available(&source, &mut held);
            let is_due = held.len() == CHUNK || Instant::now() >= deadline;
            let length = match held.iter().rposition(|&byte| byte == b'\n') {
                _ if !holds_lines || !is_open => held.len(),
                Some(last) => last + 1,
                None if is_due => held.len(),
                None => 0,
            };
            if length > 0 {
                if let Some(spent) = permit.and_then(|mut permit| permit.split(length)) {
                    spent.forget();
                }
                let rest = held.split_off(length);
                held.shrink_to_fit();
                events(Event::Output { rank, stream, bytes: std::mem::replace(&mut held, rest) });
                deadline = Instant::now() + HOLD;
            } else {
                held.shrink_to_fit();
            }
        }
        events(Event::Output { rank, stream, bytes: Vec::new() });
    })
}

/// Fills `bytes` up to [`CHUNK`] without waiting. False at the end, which for a terminal is EIO.
fn read_available(source: &pipe::Receiver, bytes: &mut Vec<u8>) -> bool {
    bytes.reserve_exact(CHUNK - bytes.len());
    while bytes.len() < CHUNK {
        match source.try_read_buf(bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
            Ok(0) | Err(_) => return false,
            Ok(_) => {}
        }
    }
    true
}

/// Writes `chunks` to `pipe` until an empty one, or until the rank stops reading.
pub fn input(
    pipe: OwnedFd,
    mut chunks: UnboundedReceiver<Vec<u8>>,
    events: Events,
) -> io::Result<impl Future<Output = ()>> {
    let mut pipe = pipe::Sender::from_owned_fd(pipe)?;
    Ok(async move {
        while let Some(chunk) = chunks.recv().await
            && !chunk.is_empty()
            && pipe.write_all(&chunk).await.is_ok()
        {
            events(Event::InputTaken);
        }
    })
}
