//! Which failures of ssh are worth another attempt. It exits with 255 for all of them, so only its
//! messages tell them apart.

use tokio::sync::Semaphore;

/// Why a command started no agent. A later variant overrides an earlier one, since the failure of a
/// jump host is followed by a line about the closed connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// A server dropped the connection before the login, as sshd does beyond `MaxStartups`.
    Dropped,
    /// The network is down.
    Unreachable,
    /// Another attempt would fail too.
    Permanent,
}

const MESSAGES: [(&str, Failure); 14] = [
    ("_exchange_identification", Failure::Dropped),
    ("banner exchange", Failure::Dropped),
    ("Connection closed by", Failure::Dropped),
    ("Connection reset by", Failure::Dropped),
    ("stdio forwarding failed", Failure::Dropped),
    ("No route to host", Failure::Unreachable),
    ("Network is unreachable", Failure::Unreachable),
    ("Connection timed out", Failure::Unreachable),
    ("Temporary failure in name resolution", Failure::Unreachable),
    ("Permission denied", Failure::Permanent),
    ("Host key verification failed", Failure::Permanent),
    ("Connection refused", Failure::Permanent),
    ("Name or service not known", Failure::Permanent),
    ("administratively prohibited", Failure::Permanent),
];

/// Held by each attempt that follows a [`Failure::Dropped`]. By default sshd begins to drop
/// connections when ten have yet to log in.
pub static THROTTLE: Semaphore = Semaphore::const_new(8);

/// What a `line` of the command's standard error says about its failure.
pub fn classify_line(line: &str) -> Option<Failure> {
    MESSAGES.iter().filter(|(text, _)| line.contains(text)).map(|&(_, failure)| failure).max()
}
