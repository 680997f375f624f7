//! Getting the last frames to their peers before the sockets close.
//!
//! Closing a socket that has unread input, or gets some later, resets the connection, and the
//! kernel then throws away what it had not delivered.

use std::io;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use super::{Tcp, socket::receive_bytes, vitals};
use crate::{Peer, auth::TcpState};

/// The kernel announces no event when its send queue has emptied.
const PAUSE: Duration = Duration::from_micros(200);

impl Tcp {
    /// Closes every connection once its output is delivered, and stops listening.
    pub fn linger(&mut self) {
        self.deliver();
        self.connector.stop();
        // Input has been thrown away, so what follows it would not start at a frame.
        for peer in 0..self.links.len() {
            if self.links[peer].socket.is_some() {
                self.close(peer as Peer, io::Error::other("this rank has left the job"));
            }
        }
    }

    /// Gives up once nothing has moved for the peer timeout, unless the network is the cause:
    /// the connector then decides whether the host is lost.
    fn deliver(&mut self) {
        let (mut before, mut last_moved) = (0, Instant::now());
        let mut sink = vec![0; 64 << 10];
        loop {
            self.take_news(drop);
            let wrote = self.flush();
            let sockets = self.links.iter().filter(|link| link.is_open());
            let sockets = sockets.filter_map(|link| Some(&*link.socket.as_ref()?.stream));
            let left: usize = sockets.clone().map(|it| vitals::undelivered(it).unwrap_or(0)).sum();
            if wrote || left != before {
                (before, last_moved) = (left, Instant::now());
            }
            let is_retransmitting = |socket: &std::net::TcpStream| {
                TcpState::query(socket.as_raw_fd()).is_some_and(|state| state.unanswered_count > 0)
            };
            let has_timed_out = last_moved.elapsed() >= self.peer_timeout
                && !sockets.clone().any(is_retransmitting);
            if left == 0 && self.is_flushed() || has_timed_out {
                return;
            }
            // Two ranks that leave together must not wait for each other to read.
            let mut discarded = 0;
            for socket in sockets {
                discarded += receive_bytes(socket, &mut sink).unwrap_or(0);
            }
            if discarded == 0 {
                std::thread::sleep(PAUSE.max(last_moved.elapsed() / 8).min(PAUSE * 100));
            }
        }
    }
}
