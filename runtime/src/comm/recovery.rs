//! Going on after ranks have died.

use std::panic::Location;

use rankwise_transport::Peer;

use super::Comm;
use crate::engine::{Decision, Engine, Purpose, StartOptions, Started};
use crate::error::Fallible;
use crate::raw::{Done, Operation, Sealed, Site};
use crate::{Call, Error, Group, Request, Result};

/// What all survivors get from [`Comm::start_agreement`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Agreement {
    /// The bitwise and of their flags; on an intercommunicator, of the other group's.
    pub flags: u32,
    /// The rank in the job of a member that has left, and that not every survivor had acknowledged.
    pub unacknowledged: Option<usize>,
}

struct Consensus(Decision);

impl Sealed for Consensus {
    unsafe fn start(
        &mut self,
        comm: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        engine.start_consensus(comm.slot(), self.0.clone(), options).map(Started::Pending)
    }
}

impl Operation for Consensus {}

impl Comm {
    /// Ends the operations on this communicator, on every rank, with [`Error::Revoked`], and
    /// discards its unreceived messages. Only [`agree`](Self::agree) and [`shrink`](Self::shrink)
    /// still work. One rank calls it. ULFM's name is `MPIX_Comm_revoke`.
    pub fn revoke(&self) {
        let error = Error::Revoked { rank: self.session().job.rank as usize, comm: self.name() };
        self.core().lock().revoke(self.context(), error.into());
    }

    /// Whether this rank knows that a member has called [`revoke`](Self::revoke).
    pub fn is_revoked(&self) -> bool {
        let mut engine = self.core().lock_for_poll();
        engine.poll_all_peers();
        engine.comms().get_revocation(self.context()).is_some()
    }

    /// Fails with [`Error::Revoked`] if the revocation has arrived. It makes no progress.
    pub fn check_not_revoked(&self) -> Result<()> {
        self.core().lock().comms().get_revocation(self.context()).cloned().map_or(Ok(()), Err)
    }

    /// The members that this rank knows to have died, in the order in which it learnt of that.
    /// Other ranks may know of others. ULFM's name is `MPIX_Comm_get_failed`.
    pub fn failed_group(&self) -> Group {
        let failed = Group::of(self.core().lock().peers().get_failed().into());
        failed.intersection(&self.group().union(self.addressed()))
    }

    /// The ranks of [`failed_group`](Self::failed_group) in this communicator; on an
    /// intercommunicator, those in the other group.
    pub fn failed_ranks(&self) -> Vec<usize> {
        let failed = self.failed_group();
        failed.peers().iter().filter_map(|&peer| self.addressed().rank_of_peer(peer)).collect()
    }

    /// Keeps the deaths of `failed` from failing a receive from any source, as each otherwise does
    /// once. ULFM's name is `MPIX_Comm_ack_failed`.
    pub fn acknowledge_failures(&self, failed: &Group) {
        let mut engine = self.core().lock();
        failed.peers().iter().for_each(|&peer| engine.comms()[self.slot()].acknowledge(peer));
    }

    /// Whether `flag` is true on every survivor; on an intercommunicator, on those of the other
    /// group. All survivors call it and get the same answer, whoever dies meanwhile, and also if
    /// the communicator has failed. ULFM's name is `MPIX_Comm_agree`.
    ///
    /// # Cancel safety
    /// Once polled, it runs to its end.
    #[track_caller]
    pub fn agree(&self, flag: bool) -> Call<impl Future<Output = Result<bool>> + Send> {
        let site = Location::caller();
        Call::collective(self, "agree", async move {
            Ok(self.start_agreement_at(flag.into(), &Group::empty(), site).await?.flags != 0)
        })
    }

    /// Starts an [`agree`](Self::agree) on 32 flags, and on whether a member has left that is not
    /// among every survivor's `acknowledged`. ULFM's name is `MPIX_Comm_iagree`.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn start_agreement(&self, flags: u32, acknowledged: &Group) -> Request<Agreement> {
        self.start_agreement_at(flags, acknowledged, Location::caller())
    }

    fn start_agreement_at(
        &self,
        flag: u32,
        acknowledged: &Group,
        site: Site,
    ) -> Request<Agreement> {
        let (own, other) = (self.group().peers()[0], self.addressed().peers()[0]);
        let mut flags = [u32::MAX; 2];
        flags[usize::from(own > other)] = flag;
        let acknowledged = acknowledged.peers().to_vec();
        self.start_consensus((Purpose::Agree, flags, acknowledged), site, move |_, decision| {
            let mut departed = decision.departed.iter();
            let unacknowledged = departed.find(|peer| !decision.acknowledged.contains(peer));
            let flags = decision.flags[usize::from(other > own)];
            Ok(Agreement { flags, unacknowledged: unacknowledged.map(|&peer| peer as usize) })
        })
    }

    /// A communicator of the survivors, in their order here and without a topology. All survivors
    /// call it and get the same one, whoever dies meanwhile, and also if this one has failed. A
    /// rank that dies late may still be a member. ULFM's name is `MPIX_Comm_shrink`.
    ///
    /// An intercommunicator fails with [`Error::RankLost`] if the other group has no survivor.
    ///
    /// # Cancel safety
    /// Once polled, it runs to its end.
    #[track_caller]
    pub fn shrink(&self) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let site = Location::caller();
        Call::collective(self, "shrink", async move { self.start_shrink(site).await })
    }

    /// Starts a [`shrink`](Self::shrink). ULFM's name is `MPIX_Comm_ishrink`.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn ishrink(&self) -> Request<Comm> {
        self.start_shrink(Location::caller())
    }

    fn start_shrink(&self, site: Site) -> Request<Comm> {
        self.start_consensus((Purpose::Shrink, [0; 2], Vec::new()), site, |comm, decision| {
            let departed = Group::of(decision.departed.into());
            let [local, remote] =
                [comm.group(), comm.addressed()].map(|it| it.difference(&departed));
            let create_error = |peer: Peer, cause: &str| {
                Err(Error::RankLost { rank: peer as usize, cause: cause.into() })
            };
            if comm.rank_in(&local).is_none() {
                return create_error(comm.session().job.rank, "the others go on without it");
            }
            if remote.size() == 0 {
                return create_error(comm.addressed().peers()[0], "so is all of its group");
            }
            Ok(comm.offspring(decision.context, (local, comm.is_inter().then_some(remote)), None))
        })
    }

    fn start_consensus<T>(
        &self,
        (purpose, flags, acknowledged): (Purpose, [u32; 2], Vec<Peer>),
        site: Site,
        interpret: impl FnOnce(&Comm, Decision) -> Result<T> + Send + 'static,
    ) -> Request<T> {
        let context = if purpose == Purpose::Shrink { self.allocate_context() } else { 0 };
        let contribution = Decision { purpose, flags, context, departed: Vec::new(), acknowledged };
        let finish = |comm: Comm, done: Result<Done>| {
            let decision: Decision = done?.take_memory().expect("a consensus has a decision");
            if decision.purpose == Purpose::Mixed {
                let problem =
                    format!("on {}, some ranks called agree and others shrink", comm.name());
                return Err(Error::InvalidArgument(problem));
            }
            interpret(&comm, decision)
        };
        // SAFETY: it has no buffers.
        unsafe { self.launch_at(Consensus(contribution), site, self.share(), finish) }
    }
}
