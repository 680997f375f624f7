//! The limit on open descriptors.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::auth::Acceptor;

/// The least that is left for the application, the launcher's channels and handshakes.
const RESERVE: usize = 64;
/// What the application may expect to have for itself.
const CUSTOMARY: usize = 512;

/// Raises the soft limit if connections to `peers` ranks, dialled at `addresses` addresses in
/// all, could come near it.
pub fn make_room(peers: usize, addresses: usize) -> io::Result<()> {
    let limit = getrlimit(Resource::Nofile);
    match raised(limit, peers, addresses)? {
        Some(soft) => Ok(setrlimit(Resource::Nofile, Rlimit { current: Some(soft), ..limit })?),
        None => Ok(()),
    }
}

fn raised(limit: Rlimit, peers: usize, addresses: usize) -> io::Result<Option<u64>> {
    let (soft, hard) = (limit.current.unwrap_or(u64::MAX), limit.maximum.unwrap_or(u64::MAX));
    let needed = (peers + RESERVE) as u64;
    if hard < needed {
        return Err(io::Error::other(format!(
            "TCP connections to {peers} ranks need {needed} descriptors, but the hard limit is \
             {hard}; raise it with `ulimit -Hn`"
        )));
    }
    let ample = hard.min((peers + addresses + Acceptor::MOST_HANDSHAKES + CUSTOMARY) as u64);
    Ok((soft < ample).then_some(ample))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_soft_limit_rises_only_when_needed_and_a_low_hard_limit_is_explained() {
        let limit = |soft, hard| Rlimit { current: Some(soft), maximum: Some(hard) };
        assert_eq!(raised(limit(1024, 4096), 7, 7).unwrap(), None);
        assert!(raised(limit(1024, 4096), 1000, 1000).unwrap().unwrap() > 2000);
        assert_eq!(raised(limit(256, 1100), 1000, 1000).unwrap(), Some(1100));
        let error = raised(limit(256, 256), 1000, 1000).unwrap_err().to_string();
        assert!(error.contains("1064") && error.contains("256"), "{error}");
    }
}
