//! Intercommunicators: two groups, each of which addresses the other.

use std::panic::Location;

use rankwise_transport::bootstrap::service::Side;

use super::Comm;
use super::meeting::{Meeting, context_of};
use crate::engine::ContextId;
use crate::raw::{Collective, Kind, Root, Site};
use crate::{Call, Error, Group, Result};

impl Comm {
    /// Whether it joins two groups. MPI's name is `MPI_Comm_test_inter`.
    #[inline]
    pub fn is_inter(&self) -> bool {
        self.team().remote > 0
    }

    /// How many ranks the other group has; 0 unless it is an intercommunicator. MPI's name is
    /// `MPI_Comm_remote_size`.
    #[inline]
    pub fn remote_size(&self) -> usize {
        self.team().remote
    }

    /// The other group of an intercommunicator. MPI's name is `MPI_Comm_remote_group`.
    pub fn remote_group(&self) -> Option<&Group> {
        self.is_inter().then(|| self.addressed())
    }

    /// Joins this communicator's ranks to those of another, which make the same call. MPI's name
    /// is `MPI_Intercomm_create`.
    ///
    /// `local_leader` is a rank here. It talks to the other group's leader, which is rank
    /// `remote_leader` of `bridge`, with a `tag` that never meets those of messages. Only the
    /// leader reads these three, so the other ranks may give `None` for the bridge.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn intercomm<'a>(
        &'a self,
        local_leader: usize,
        bridge: impl Into<Option<&'a Comm>>,
        remote_leader: usize,
        tag: u32,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let (bridge, site) = (bridge.into(), Location::caller());
        let greet = move |context| self.greet(context, (bridge, remote_leader), tag, site);
        Call::collective(
            self,
            "intercomm",
            self.join_groups(("intercomm", site), local_leader, greet),
        )
    }

    /// Makes an intercommunicator. Rank `leader` calls `find_remote` with this group's proposal for
    /// the context, and gets the context to take and the other group.
    pub(super) async fn join_groups<F: Future<Output = Result<Side>>>(
        &self,
        (name, site): (&'static str, Site),
        leader: usize,
        find_remote: impl FnOnce(ContextId) -> F,
    ) -> Result<Comm> {
        self.one_group(name)?;
        let mut meeting = Meeting::open(self, name, site);
        let wish = self.peer(leader).map(|_| Some((leader as u64, 0)));
        let cards = meeting.cards(wish.map_err(Error::from)).await?;
        meeting.unanimous(&cards, || format!("leader {leader}")).await?;

        let found = match self.rank() == leader {
            true => find_remote(context_of(&cards)).await,
            false => Ok(Side::default()),
        };
        let (error, mut remote) = (found.as_ref().err().cloned(), found.unwrap_or_default());
        let bcast = |bytes| Collective::new(Kind::Bcast, bytes).root(Root::Rank(leader));
        let mut news = [remote.context, remote.peers.len() as u64];
        meeting.run(bcast(size_of_val(&news)), &mut [], &mut news).await?;
        let [context, size] = news;
        if size == 0 {
            return Err(meeting.blame(error).await);
        }
        remote.peers.resize(size as usize, 0);
        meeting.run(bcast(size_of_val(&remote.peers[..])), &mut [], &mut remote.peers).await?;
        meeting.close();
        let remote = Group::of(remote.peers.into());
        Ok(self.offspring(context, (self.group().clone(), Some(remote)), None))
    }

    /// The leaders' part: each tells the other its group, and they keep the lesser context.
    async fn greet(
        &self,
        context: ContextId,
        (bridge, leader): (Option<&Comm>, usize),
        tag: u32,
        site: Site,
    ) -> Result<Side> {
        let invalid = Error::InvalidArgument;
        let bridge = bridge.ok_or_else(|| invalid("the leader needs a bridge".into()))?;
        let foreign = |peer| match self.group().rank_of_peer(peer) {
            Some(_) => Err(invalid(format!("rank {peer} cannot be in both groups"))),
            None => Ok(()),
        };
        foreign(bridge.peer(leader)?)?;
        let call = ("intercomm, as a leader", site);
        let (mut said, mut heard) = ([context, self.size() as u64], [0; 2]);
        bridge.swap((&mut said, leader), (&mut heard, leader), tag, call).await?;
        let (mut ours, mut theirs) = (self.group().peers().to_vec(), vec![0; heard[1] as usize]);
        bridge.swap((&mut ours, leader), (&mut theirs, leader), tag, call).await?;
        theirs.iter().copied().try_for_each(foreign)?;
        Ok(Side { context: context.min(heard[0]), peers: theirs })
    }

    /// One communicator of both groups, with the group that says `high` last. If both say the
    /// same, the group whose rank 0 comes first in the job is first. MPI's name is
    /// `MPI_Intercomm_merge`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn merge(&self, high: bool) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let site = Location::caller();
        Call::collective(self, "merge", async move {
            let Some(remote) = self.remote_group() else {
                let problem =
                    format!("merge needs an intercommunicator, and {} is none", self.name());
                return Err(Error::InvalidArgument(problem));
            };
            let mut meeting = Meeting::open(self, "merge", site);
            let cards = meeting.cards(Ok(Some((high.into(), 0)))).await?;
            meeting.unanimous(&cards, || format!("high = {high}")).await?;
            meeting.close();
            let order = |first: usize| (cards[first].color, self.0.peers[first]);
            let all = match order(0) < order(self.size()) {
                true => self.group().union(remote),
                false => remote.union(self.group()),
            };
            Ok(self.offspring(context_of(&cards), (all, None), None))
        })
    }
}
