//! Making communicators. Each run frees the one before.

use rankwise::{Comm, Result};

use super::Case;
use super::pattern::Pattern;
use crate::timing::Timed;

pub struct Creation<'a> {
    comm: &'a Comm,
    /// Whether to split into the even and the odd ranks, each in reverse order.
    splits: bool,
    made: Option<Comm>,
}

impl<'a> Creation<'a> {
    pub fn dup(comm: &'a Comm) -> Self {
        Creation { comm, splits: false, made: None }
    }

    pub fn split(comm: &'a Comm) -> Self {
        Creation { comm, splits: true, made: None }
    }
}

impl Timed for Creation<'_> {
    async fn run(&mut self) -> Result<()> {
        let (comm, rank) = (self.comm, self.comm.rank());
        self.made = None;
        self.made = match self.splits {
            true => comm.split(Some(rank % 2), comm.size() - rank).await?,
            false => Some(comm.dup().await?),
        };
        Ok(())
    }
}

impl Case for Creation<'_> {
    fn fill(&mut self, _: Pattern) {}

    async fn check(&self, pattern: Pattern<'_>) -> Result<()> {
        let (rank, everyone) = (self.comm.rank(), 0..self.comm.size());
        let wanted: Vec<_> = match self.splits {
            true => everyone.rev().filter(|other| other % 2 == rank % 2).collect(),
            false => everyone.collect(),
        };
        let made = self.made.as_ref().expect("every rank has a colour");
        pattern.expect(&[made.allgather(&rank).await?], |_| wanted.clone());
        Ok(())
    }
}
