//! Relaying standard input to a rank that cannot read it directly.

use std::{io, sync::mpsc, time::Duration};

use rustix::io::Errno;
use tokio::sync::mpsc::UnboundedSender;

use crate::{protocol::Order, signals};

/// How often a launcher in the background looks whether the terminal is its own again.
const BACKGROUND_PAUSE: Duration = Duration::from_millis(200);

/// Sends standard input to `agent`: one chunk, and another for each message on the returned channel.
pub fn relay(agent: UnboundedSender<Order>) -> io::Result<mpsc::Sender<()>> {
    let (taken, wanted) = mpsc::channel();
    super::spawn_thread(move || {
        // A read from the background then fails, where it would stop the whole launcher.
        signals::block_only([libc::SIGTTIN]);
        let (stdin, mut buffer) = (rustix::stdio::stdin(), vec![0; 64 << 10]);
        loop {
            let length = match rustix::io::read(stdin, &mut buffer[..]) {
                Err(Errno::INTR) => continue,
                Err(error) if error == Errno::AGAIN || rustix::termios::isatty(stdin) => {
                    std::thread::sleep(BACKGROUND_PAUSE);
                    continue;
                }
                result => result.unwrap_or(0),
            };
            let sent = agent.send(Order::Input(buffer[..length].to_vec()));
            if length == 0 || sent.is_err() || wanted.recv().is_err() {
                return;
            }
        }
    })?;
    Ok(taken)
}
