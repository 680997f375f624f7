//! Finds out whether any algorithm of a collective clearly beats the built-in choice.
//!
//! Every time is the slowest rank's, so all ranks decide alike.

use std::time::Duration;

use anyhow::Result;
use rankwise::Comm;
use rankwise::collectives::{Algorithm, Kind, Rule, Scale, Table, algorithms};

use super::workload::Workload;
use crate::timing::time;

/// A challenger wins if it takes at most this share of the built-in choice's time.
const CLEARLY: f64 = 0.9;
/// Times that it must then do so again, since the best of many is often just lucky.
pub const REMATCHES: usize = 2;
/// An algorithm that moves more bytes than this through one rank is not tried.
const MAX_TRAFFIC: usize = 256 << 20;
/// The timed batches of [`time`], and one for its other calls.
const BATCHES: f64 = 6.0;

/// The algorithms of one collective, each with a communicator that prefers it.
pub struct Contest {
    pub kind: Kind,
    pub sizes: Vec<usize>,
    /// For each size so far, the algorithm that beat the built-in choice, if any did.
    pub winners: Vec<Option<&'static str>>,
    built_in: Comm,
    challengers: Vec<(&'static Algorithm, Comm)>,
}

/// Nanoseconds for a call, from a timing that takes about `duration`.
async fn timing(comm: &Comm, workload: &mut Workload, duration: Duration) -> Result<f64> {
    // Batches grow by steps, since one lucky call says little about the cost of thousands.
    let (mut calls, enough) = (1, duration.as_nanos() as f64 / BATCHES / 3.0);
    loop {
        let nanoseconds = time(comm, &mut workload.on(comm, calls)).await?;
        if nanoseconds * calls as f64 >= enough {
            return Ok(nanoseconds);
        }
        calls *= 4;
    }
}

impl Contest {
    pub async fn new(comm: &Comm, kind: Kind, sizes: Vec<usize>) -> Result<Contest> {
        let mut challengers = Vec::new();
        // `sparse` checks less than the others do, which speed alone must not decide.
        for algorithm in algorithms(kind).iter().filter(|it| it.name != "sparse") {
            if Workload::suits(kind, algorithm, comm.team()) {
                let mut table = Table::default();
                table.push(kind, Rule::new(algorithm.name))?;
                challengers.push((algorithm, comm.dup_tuned(&table).await?));
            }
        }
        let built_in = comm.dup_tuned(&Table::default()).await?;
        Ok(Contest { kind, sizes, winners: Vec::new(), built_in, challengers })
    }

    /// How many timings all sizes take, if half of them need rematches.
    pub fn timings(&self) -> usize {
        self.sizes.len() * (self.challengers.len() + REMATCHES)
    }

    /// Decides the next size, spending about `each` on a timing.
    pub async fn hold_next(&mut self, each: Duration) -> Result<()> {
        let winner = self.winner(self.sizes[self.winners.len()], each).await?;
        self.winners.push(winner);
        Ok(())
    }

    async fn winner(&self, bytes: usize, each: Duration) -> Result<Option<&'static str>> {
        let ranks = self.built_in.size();
        let workload = &mut Workload::new(self.kind, bytes, ranks);
        let mut to_beat = CLEARLY * timing(&self.built_in, workload, each).await?;
        let mut best = None;
        for (algorithm, comm) in &self.challengers {
            let traffic = algorithm.bytes.at(Scale { ranks, bytes, host_ranks: self.host_ranks() });
            if Some(algorithm.name) != self.built_in.last_algorithm() && traffic <= MAX_TRAFFIC {
                let nanoseconds = timing(comm, workload, each).await?;
                if nanoseconds < to_beat {
                    (to_beat, best) = (nanoseconds, Some((algorithm.name, comm)));
                }
            }
        }
        let Some((name, comm)) = best else { return Ok(None) };
        for _ in 0..REMATCHES {
            let to_beat = CLEARLY * timing(&self.built_in, workload, each).await?;
            if timing(comm, workload, each).await? >= to_beat {
                return Ok(None);
            }
        }
        Ok(Some(name))
    }

    /// The most ranks on one host.
    fn host_ranks(&self) -> usize {
        let mut hosts = self.built_in.team().hosts.to_vec();
        hosts.sort_unstable();
        hosts.chunk_by(u32::eq).map(<[u32]>::len).max().unwrap_or(1)
    }
}
