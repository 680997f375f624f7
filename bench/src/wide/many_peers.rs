//! Messages among all ranks.

use rankwise::{Any, Comm, Result};

use super::Case;
use super::pattern::Pattern;
use crate::timing::Timed;

/// Messages from each sender in a run of `anysource`, which share the cost of its barrier.
const BURST: usize = 16;

pub struct JoinHalo<'a> {
    comm: &'a Comm,
    edge: Vec<f64>,
    /// The left neighbour and the right one, each with what it sent.
    ghosts: [(usize, Vec<f64>); 2],
}

impl<'a> JoinHalo<'a> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        let (rank, ranks) = (comm.rank(), comm.size());
        let ghosts = [ranks - 1, 1].map(|step| ((rank + step) % ranks, vec![0.0; count]));
        JoinHalo { comm, edge: vec![0.0; count], ghosts }
    }
}

impl Timed for JoinHalo<'_> {
    async fn run(&mut self) -> Result<()> {
        let JoinHalo { comm, edge, ghosts: [(left, from_left), (right, from_right)] } = self;
        tokio::try_join!(
            comm.recv_into(from_left, *left, 1),
            comm.recv_into(from_right, *right, 2),
            comm.send(edge, *right, 1),
            comm.send(edge, *left, 2),
        )
        .map(drop)
    }
}

impl Case for JoinHalo<'_> {
    fn fill(&mut self, pattern: Pattern) {
        pattern.fill(&mut self.edge, 0);
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        self.ghosts.iter().for_each(|(owner, ghost)| pattern.expect_from(ghost, *owner, 0));
        Ok(())
    }
}

pub struct AnySource<'a> {
    comm: &'a Comm,
    data: Vec<f64>,
    /// On rank 0, each message with its source, in the order of arrival.
    arrivals: Vec<(usize, Vec<f64>)>,
}

impl<'a> AnySource<'a> {
    pub fn new(comm: &'a Comm, count: usize) -> Self {
        let expected = if comm.rank() == 0 { BURST * (comm.size() - 1) } else { 0 };
        AnySource { comm, data: vec![0.0; count], arrivals: vec![(0, vec![0.0; count]); expected] }
    }
}

impl Timed for AnySource<'_> {
    async fn run(&mut self) -> Result<()> {
        for (source, data) in &mut self.arrivals {
            *source = self.comm.recv_into(data, Any, 1).await?.source;
        }
        if self.comm.rank() != 0 {
            for _ in 0..BURST {
                self.comm.send(&self.data, 0, 1).await?;
            }
        }
        // Keeps a quick sender's next burst out of this run.
        self.comm.barrier().await
    }
}

impl Case for AnySource<'_> {
    fn operations(&self) -> usize {
        BURST * (self.comm.size() - 1)
    }

    fn fill(&mut self, pattern: Pattern) {
        pattern.fill(&mut self.data, 0);
    }

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        self.arrivals.iter().for_each(|(source, data)| pattern.expect_from(data, *source, 0));
        let mut sources: Vec<_> = self.arrivals.iter().map(|arrival| arrival.0).collect();
        sources.sort_unstable();
        pattern.expect(&sources, |at| 1 + at / BURST);
        Ok(())
    }
}
