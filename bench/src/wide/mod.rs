//! What the standard cases leave out. `peers/wide.c` has those that MPI can express.
//!
//! | case | one operation (SIZE is bytes of one message) |
//! |---|---|
//! | `value` | one way of a round trip of a serde struct that holds SIZE bytes of `f64` |
//! | `structs` | one way of a round trip of derived structs with padding |
//! | `threads` | one way of a round trip, while four threads make them on one `Comm` |
//! | `joined` | one of 1,000 joined borrowed futures on each side |
//! | `requests` | one of 64 `isend` and `irecv_into` requests in flight |
//! | `huge` | one message, with one buffer on each rank |
//! | `join_halo` | an exchange with both neighbours on a ring, as a `try_join!` |
//! | `anysource` | one of the messages that all others send to rank 0, which receives from `Any` |
//! | `alltoallv` | one call, with blocks from 0 to 1.5 times SIZE |
//! | `allreduce_f32`, `allreduce_bf16` | one sum |
//! | `closure` | one allreduce of `f64` with a closure |
//! | `dup`, `split` | making a communicator and freeing one; SIZE is ignored |

mod collective;
mod creation;
mod many_peers;
mod pattern;
mod round_trip;
mod stream;

use rankwise::datatype::bf16;
use rankwise::op::Sum;
use rankwise::{Comm, Result};

use self::collective::{Allreduce, Alltoallv};
use self::creation::Creation;
use self::many_peers::{AnySource, JoinHalo};
use self::pattern::Pattern;
use self::round_trip::{Structs, Threads, Value};
use self::stream::{Huge, Joined, Requests};
use crate::timing::{Timed, time};

/// Something to time, whose result can be checked.
trait Case: Timed {
    /// How many operations one run counts as.
    fn operations(&self) -> usize {
        1
    }

    /// Fills what this rank sends.
    fn fill(&mut self, pattern: Pattern);

    /// Ends the job unless the last run delivered this pattern.
    async fn check(&self, pattern: Pattern) -> Result<()>;
}

async fn time_and_check(comm: &Comm, mut case: impl Case) -> Result<f64> {
    case.fill(Pattern { comm, salt: 0 });
    let nanoseconds = time(comm, &mut case).await?;
    let fresh = Pattern { comm, salt: 1 };
    case.fill(fresh);
    case.run().await?;
    case.check(fresh).await?;
    Ok(nanoseconds / case.operations() as f64)
}

/// Nanoseconds for one operation, or `None` if no such case runs on these ranks.
pub async fn measure(comm: &Comm, name: &str, size: usize) -> Result<Option<f64>> {
    let (count, paired) = (size / size_of::<f64>(), comm.size().is_multiple_of(2));
    let nanoseconds = match name {
        "value" if paired => time_and_check(comm, Value::new(comm, count)).await,
        "structs" if paired => time_and_check(comm, Structs::new(comm, size)).await,
        "threads" if paired => time_and_check(comm, Threads::new(comm, count)).await,
        "joined" if paired => time_and_check(comm, Joined::new(comm, count)).await,
        "requests" if paired => time_and_check(comm, Requests::new(comm, count)).await,
        "huge" if paired => time_and_check(comm, Huge::new(comm, count)).await,
        "join_halo" => time_and_check(comm, JoinHalo::new(comm, count)).await,
        "anysource" if comm.size() > 1 => time_and_check(comm, AnySource::new(comm, count)).await,
        "alltoallv" => time_and_check(comm, Alltoallv::new(comm, count)).await,
        "allreduce_f32" => time_and_check(comm, Allreduce::<f32, _>::new(comm, size, Sum)).await,
        "allreduce_bf16" if comm.size() <= collective::EXACT_BF16_RANKS => {
            time_and_check(comm, Allreduce::<bf16, _>::new(comm, size, Sum)).await
        }
        "closure" => time_and_check(comm, Allreduce::new(comm, size, |a: f64, b: f64| a + b)).await,
        "dup" => time_and_check(comm, Creation::dup(comm)).await,
        "split" => time_and_check(comm, Creation::split(comm)).await,
        _ => return Ok(None),
    };
    nanoseconds.map(Some)
}
