//! Dividing a communicator by colour.

use std::ops::Range;
use std::panic::Location;

use super::meeting::{Card, Meeting, context_of};
use super::{Comm, Topology};
use crate::{Call, Group, Result};

/// The ranks of `side` that have a colour, in the order of their keys and then their ranks.
pub(super) fn of_color(cards: &[Card], side: Range<usize>, color: u64) -> Vec<usize> {
    let mut ranks: Vec<_> = side.filter(|&rank| cards[rank].color() == Some(color)).collect();
    ranks.sort_by_key(|&rank| cards[rank].key);
    ranks
}

impl Comm {
    /// One communicator for each colour, whose ranks are ordered by `key` and then as they are
    /// here. A rank with no colour gets none. MPI's name is `MPI_Comm_split`.
    ///
    /// An intercommunicator gives one for each colour that both groups have.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn split(
        &self,
        color: Option<usize>,
        key: usize,
    ) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let site = Location::caller();
        Call::collective(self, "split", async move {
            let color = color.map(|color| color as u64);
            let mut meeting = Meeting::open(self, "split", site);
            let cards = meeting.cards(Ok(color.map(|color| (color, key as u64)))).await?;
            meeting.close();
            let sides = |color| meeting.sides().map(|side| of_color(&cards, side, color));
            Ok(color.and_then(|color| self.of_ranks(&cards, sides(color), None)))
        })
    }

    /// One communicator for each host, with the ranks in their present order. MPI's name is
    /// `MPI_Comm_split_type` with `MPI_COMM_TYPE_SHARED`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn split_by_host(&self) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let split = self.split(Some(self.host_index()), 0);
        Call(async move {
            self.one_group("split_by_host")?;
            Ok(split.await?.expect("this rank has a colour"))
        })
    }

    /// A number that is equal for the ranks on one host, and only for them, whatever the
    /// transport: the colour of [`split_by_host`](Self::split_by_host).
    pub fn host_index(&self) -> usize {
        self.session().job.host_index
    }

    /// The communicator of some ranks of each side, unless the other side gives none.
    pub(super) fn of_ranks(
        &self,
        cards: &[Card],
        [ours, theirs]: [Vec<usize>; 2],
        topology: Option<Topology>,
    ) -> Option<Comm> {
        if self.is_inter() && theirs.is_empty() {
            return None;
        }
        let context = context_of(ours.iter().chain(&theirs).map(|&rank| &cards[rank]));
        let group = |ranks: &[usize]| Group::of(ranks.iter().map(|&r| self.0.peers[r]).collect());
        let local = match ours.iter().copied().eq(0..self.size()) {
            true => self.group().clone(),
            false => group(&ours),
        };
        Some(self.offspring(context, (local, self.is_inter().then(|| group(&theirs))), topology))
    }
}
