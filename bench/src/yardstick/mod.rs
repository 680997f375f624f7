//! The standard cases, which a portable C program also runs on other MPIs.

mod check;
mod files;
mod memory;
mod programs;
mod run;
pub mod windows;

use std::time::Duration;

use rankwise::{Comm, Layout, Result};

use crate::timing::{Timed, time};
pub use memory::Memory;
use memory::Storage;
pub use programs::Programs;

/// Messages in flight in `stream`.
const WINDOW: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Case {
    Pingpong,
    Echo,
    Column,
    Stream,
    Posted,
    Unexpected,
    Halo,
    Barrier,
    Bcast,
    Reduce,
    Ireduce,
    Allreduce,
    Iallreduce,
    Scan,
    Allgather,
    Gatherv,
    Alltoall,
    ReduceScatter,
    Late,
    Overlap,
}

impl Case {
    fn named(name: &str) -> Option<Case> {
        Some(match name {
            "pingpong" => Case::Pingpong,
            "echo" => Case::Echo,
            "column" => Case::Column,
            "stream" => Case::Stream,
            "posted" => Case::Posted,
            "unexpected" => Case::Unexpected,
            "halo" => Case::Halo,
            "barrier" => Case::Barrier,
            "bcast" => Case::Bcast,
            "reduce" => Case::Reduce,
            "ireduce" => Case::Ireduce,
            "allreduce" => Case::Allreduce,
            "iallreduce" => Case::Iallreduce,
            "scan" => Case::Scan,
            "allgather" => Case::Allgather,
            "gatherv" => Case::Gatherv,
            "alltoall" => Case::Alltoall,
            "reduce_scatter" => Case::ReduceScatter,
            "late" => Case::Late,
            "overlap" => Case::Overlap,
            _ => return None,
        })
    }

    /// For a case between pairs of ranks, how many operations one run counts as.
    fn operations_of_a_pair(self, size: usize) -> Option<usize> {
        match self {
            Case::Pingpong | Case::Echo | Case::Column => Some(2),
            Case::Stream => Some(WINDOW),
            Case::Posted | Case::Unexpected => Some(size),
            _ => None,
        }
    }

    fn owns_buffers(self) -> bool {
        matches!(self, Case::Ireduce | Case::Iallreduce | Case::Overlap)
    }
}

struct Bench<'a> {
    comm: &'a Comm,
    case: Case,
    size: usize,
    /// Elements in one message or block.
    count: usize,
    input: Storage,
    output: Storage,
    counts: Vec<usize>,
    every_second: Layout,
    /// Moves on with every call, so that no rank runs far ahead.
    root: usize,
    /// Changes before each check, so that a stale message fails it.
    salt: usize,
    napped: Duration,
}

impl Timed for Bench<'_> {
    #[inline]
    fn run(&mut self) -> impl Future<Output = Result<()>> {
        self.run_case()
    }

    fn uncounted(&mut self) -> Duration {
        std::mem::take(&mut self.napped)
    }

    fn calls(&self) -> Option<usize> {
        (self.case == Case::Overlap).then_some(4)
    }
}

/// Nanoseconds for one operation, or `None` if no such case runs on these ranks.
pub async fn measure(comm: &Comm, memory: &Memory, name: &str, size: usize) -> Result<Option<f64>> {
    let Some(case) = Case::named(name) else { return files::measure(comm, name, size).await };
    let (ranks, paired) = (comm.size(), case.operations_of_a_pair(size));
    if paired.is_some() && ranks % 2 == 1 {
        return Ok(None);
    }
    let queued = matches!(case, Case::Posted | Case::Unexpected);
    let count = if queued { size } else { size / size_of::<f64>() };
    let len = match case {
        _ if case.owns_buffers() => count,
        Case::Stream => count * WINDOW + 1,
        _ => count * ranks.max(2) + 1,
    };
    let mut bench = Bench {
        comm,
        case,
        size,
        count,
        input: Storage::new(memory, len, case.owns_buffers()),
        output: Storage::new(memory, len, case.owns_buffers()),
        counts: vec![count; ranks],
        every_second: Layout::vector(count, 1, 2, &Layout::of::<f64>())?,
        root: 0,
        salt: 0,
        napped: Duration::ZERO,
    };
    bench.refill();
    let nanoseconds = time(comm, &mut bench).await?;
    for _ in 0..ranks {
        bench.salt += 1;
        bench.refill();
        bench.run().await?;
        bench.check();
    }
    Ok(Some(nanoseconds / paired.unwrap_or(1) as f64))
}
