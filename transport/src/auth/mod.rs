//! TCP connections between holders of a job's secret: finding addresses, listening, dialling,
//! the Noise handshake by which both ends prove themselves, and the records that follow it.
//!
//! The secret never travels.

mod accept;
mod addresses;
mod cipher;
mod dial;
mod greeting;
mod handshake;
mod liveness;
mod port;
mod session;

pub use accept::Acceptor;
pub use addresses::candidate_addresses;
pub(crate) use addresses::digest_addresses;
pub(crate) use dial::is_silence;
pub use dial::{Timeouts, dial};
pub use greeting::{Dialect, WIRE_VERSION};
pub use handshake::{Credentials, answer, introduce};
pub(crate) use liveness::{TcpState, keep_alive_rarely, wait_for_host_loss};
pub use liveness::{get_probe_window, keep_alive};
pub use port::Port;
pub use session::Session;

/// A connection whose other end has proved the secret.
#[derive(Debug)]
pub struct Connection {
    /// It has `TCP_NODELAY` set, and nothing beyond the handshake has been read from it.
    pub stream: tokio::net::TcpStream,
    /// The keys that the handshake produced.
    pub session: Session,
    /// Who the other end has proved to be.
    pub identity: u64,
}

/// The dialler's first record, sent on the one connection that it keeps of all those that
/// verified. A listener that decrypts it knows that the handshake was not a replay.
const CHOSEN: u8 = b'+';
