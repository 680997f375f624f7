//! What the transports need from whoever started the job.

use std::{fmt, io};

use crate::Peer;

/// The job's shared secret. Every connection proves that it knows it.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Secret(pub [u8; 32]);

impl Secret {
    /// A new secret from the kernel's random source.
    pub fn random() -> io::Result<Secret> {
        let mut bytes = [0; 32];
        fill_randomly(&mut bytes).map(|()| Secret(bytes))
    }
}

pub(crate) fn fill_randomly(bytes: &mut [u8]) -> io::Result<()> {
    // Requests of up to 256 bytes are never cut short.
    for chunk in bytes.chunks_mut(256) {
        rustix::rand::getrandom(chunk, rustix::rand::GetRandomFlags::empty())?;
    }
    Ok(())
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// The ranks of a world before they can talk to each other directly.
pub trait Exchange {
    /// This process's rank in its world: the ranks that were started together.
    fn rank(&self) -> usize;

    /// How many ranks the world has.
    fn size(&self) -> usize;

    /// The number in the job of the world's rank 0, which is 0 unless the world was spawned.
    fn get_first_peer(&self) -> Peer {
        0
    }

    /// The job's secret.
    fn secret(&self) -> &Secret;

    /// Gives `card` to all ranks and returns every rank's, in rank order. Blocks until all call it.
    fn allgather(&mut self, card: &[u8]) -> io::Result<Vec<Vec<u8>>>;

    /// Blocks until all ranks call it.
    fn barrier(&mut self) -> io::Result<()>;
}
