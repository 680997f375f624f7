//! Before a plan is first used, all ranks learn whether all have made it, and for the same task.
//!
//! That turns a mistake on any rank into the same error on every rank, and leaves the communicator
//! usable. It also lets every later run skip the peers that it has no data for.

#![expect(unsafe_code, reason = "only untyped collectives can take a reserved place")]

use std::hash::BuildHasher;

use rankwise::raw::{Collective, Kind, Root, SequenceNumbers};
use rankwise::{Buffer, BufferMut, Comm, Error, Result};
use rustc_hash::FxBuildHasher;

use super::Task;

/// An agreement that has its sequence numbers in the communicator's order.
pub(crate) struct Agreement {
    name: &'static str,
    fingerprint: u64,
    /// One for the verdicts, and one for either the first error or the data.
    sequences: SequenceNumbers,
}

impl Agreement {
    pub fn begin(comm: &Comm, task: &Task) -> Agreement {
        let name = task.name();
        Agreement {
            name,
            fingerprint: FxBuildHasher.hash_one(task),
            sequences: comm.reserve(name, 2),
        }
    }
}

/// Gives the one place that is left, if no rank has an `error` and all have the same task.
pub(crate) async fn agree(
    comm: &Comm,
    Agreement { name, fingerprint, mut sequences }: Agreement,
    error: Option<&Error>,
) -> Result<SequenceNumbers> {
    let mut message = error.map_or_else(String::new, Error::to_string).into_bytes();
    let verdict = [fingerprint, message.len() as u64];
    let mut verdicts = vec![[0u64; 2]; comm.size()];
    let gather = Collective::new(Kind::Allgather, size_of_val(&verdict));
    let gather = gather.input(verdict.raw()).output(verdicts.raw_mut()).at(sequences.take());
    // SAFETY: both buffers are this future's own, and unused until the call is over.
    unsafe { comm.perform(gather) }.await?;

    let differs = verdicts.iter().position(|other| *other != verdicts[0]);
    let problem = if let Some(rank) = verdicts.iter().position(|&[_, message]| message > 0) {
        message.resize(verdicts[rank][1] as usize, 0);
        let bcast = Collective::new(Kind::Bcast, message.len()).root(Root::Rank(rank));
        // SAFETY: as above.
        unsafe { comm.perform(bcast.output(message.raw_mut()).at(sequences.take())) }.await?;
        let message = String::from_utf8_lossy(&message);
        differs.map_or_else(|| message.to_string(), |_| format!("rank {rank}: {message}"))
    } else if let Some(rank) = differs {
        sequences.skip_rest();
        format!("{name}: ranks 0 and {rank} give different shapes, distributions or sections")
    } else {
        return Ok(sequences);
    };
    Err(Error::InvalidArgument(problem))
}
