//! Whether each peer is still in the job, and the handshake by which a rank leaves it.

use rankwise_transport::{Peer, Route, WHOLE};

use super::Peers;
use crate::engine::header::{Header, Kind};
use crate::error::{Error, Fallible};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::engine) enum Liveness {
    #[default]
    Active,
    /// It sends no new message, but may still receive.
    Finalizing,
    /// With the cause, as a phrase.
    Gone(Box<str>),
}

#[derive(Default)]
pub(super) struct Membership {
    liveness: Liveness,
    /// Whether the peer is gone and did not leave in good order.
    has_failed: bool,
    /// Whether the peer is out of reach, but may be running until the launcher says otherwise.
    is_suspected: bool,
    /// Whether the launcher has been told that an operation needed the peer after it was gone.
    was_needed: bool,
    /// Whether the peer must be told when this rank leaves: it was sent a message or a reply, or
    /// it has subscribed.
    pub must_notify: bool,
    /// Whether this rank has asked to be told when the peer leaves.
    is_subscribed: bool,
    /// The last of `Finalizing` and `Exiting` that the peer has been sent.
    last_notice: Option<Kind>,
    /// Such notices that the peer has not acknowledged.
    unacknowledged: u8,
}

impl Peers {
    fn membership(&mut self, peer: Peer) -> &mut Membership {
        &mut self.links[peer as usize].membership
    }

    #[inline]
    pub(in crate::engine) fn get_liveness(&self, peer: Peer) -> &Liveness {
        &self.links[peer as usize].membership.liveness
    }

    pub(in crate::engine) fn set_liveness(&mut self, peer: Peer, liveness: Liveness) {
        self.progress_count += 1;
        self.has_gone_peer |= matches!(liveness, Liveness::Gone(_));
        let membership = self.membership(peer);
        membership.liveness = match liveness {
            Liveness::Gone(cause) => {
                membership.unacknowledged = 0;
                // The cause goes into errors, which must fit in one frame.
                Liveness::Gone(cause[..cause.floor_char_boundary(WHOLE / 2)].into())
            }
            liveness => liveness,
        };
    }

    /// Forgets all that is to be sent to `peer` or acknowledged by it.
    pub(in crate::engine) fn discard_control(&mut self, peer: Peer) {
        self.membership(peer).unacknowledged = 0;
        self.links[peer as usize].control.clear();
        self.congested.retain(|&congested| congested != peer);
    }

    pub fn has_gone_peer(&self) -> bool {
        self.has_gone_peer
    }

    /// Whether `peer` still takes messages.
    #[inline]
    pub fn is_reachable(&self, peer: Peer) -> bool {
        !matches!(self.get_liveness(peer), Liveness::Gone(_))
    }

    /// Fails if `peer` takes no more messages.
    #[inline]
    pub fn check_reachable(&self, peer: Peer) -> Fallible {
        if self.is_reachable(peer) { Ok(()) } else { self.check_active(peer) }
    }

    /// Fails if `peer` sends no new messages.
    pub fn check_active(&self, peer: Peer) -> Fallible {
        match self.get_liveness(peer) {
            Liveness::Active => Ok(()),
            Liveness::Finalizing => Err(self.create_finalized_error(peer)),
            Liveness::Gone(cause) => {
                Err(Error::RankLost { rank: peer as usize, cause: cause.to_string() }.into())
            }
        }
    }

    pub fn create_finalized_error(&self, peer: Peer) -> Box<Error> {
        Box::new(Error::RankFinalized { rank: peer as usize, waiting: self.rank as usize })
    }

    pub fn has_failed(&self, peer: Peer) -> bool {
        self.links[peer as usize].membership.has_failed
    }

    /// Returns whether `peer` was not marked as failed before.
    pub(in crate::engine) fn mark_failed(&mut self, peer: Peer) -> bool {
        let is_new = !std::mem::replace(&mut self.membership(peer).has_failed, true);
        self.failed.extend(is_new.then_some(peer));
        is_new
    }

    /// The peers that have failed, in the order in which this rank learnt of it.
    pub fn get_failed(&self) -> &[Peer] {
        &self.failed
    }

    pub(in crate::engine) fn set_suspected(&mut self, peer: Peer, is_suspected: bool) {
        self.membership(peer).is_suspected = is_suspected;
    }

    /// Whether `peer` is another rank that is certain to take no further part in the job.
    pub(in crate::engine) fn has_departed(&self, peer: Peer) -> bool {
        let Membership { liveness, is_suspected, .. } = &self.links[peer as usize].membership;
        peer != self.rank && *liveness != Liveness::Active && !is_suspected
    }

    /// Has those of `members` that are in other worlds told when this rank leaves, since they take
    /// no part in its last barrier.
    pub fn add_foreign_subscribers(&mut self, members: &[Peer]) {
        for &peer in members {
            if !self.is_in_world(peer) {
                self.add_subscriber(peer);
            }
        }
    }

    /// Returns whether `peer` was not marked as needed before. It may be any number.
    pub(in crate::engine) fn mark_needed(&mut self, peer: Peer) -> bool {
        let link = self.links.get_mut(peer as usize);
        link.is_some_and(|link| !std::mem::replace(&mut link.membership.was_needed, true))
    }

    /// Makes `peer` one of those that are told when this rank leaves.
    #[inline]
    pub(in crate::engine) fn add_subscriber(&mut self, peer: Peer) {
        self.membership(peer).must_notify = true;
    }

    /// Asks `peer`, once, to tell this rank when it leaves, even if it never sends to it.
    pub(in crate::engine) fn subscribe(&mut self, peer: Peer) {
        if peer != self.rank && !std::mem::replace(&mut self.membership(peer).is_subscribed, true) {
            self.send_control(peer, Header::new(Kind::Subscribe), &[]);
        }
    }

    /// Sends `Finalizing` or `Exiting` to every peer that must be told.
    pub(in crate::engine) fn notify_subscribers(&mut self, notice: Kind) {
        for peer in 0..self.links.len() as Peer {
            // A socket's other end learns of an exit by itself; shared memory shows nothing.
            let is_blind = notice == Kind::Exiting && self.get_route(peer) == Route::Memory;
            if self.membership(peer).must_notify || is_blind {
                self.notify(peer, notice);
            }
        }
    }

    /// Sends `Finalizing` or `Exiting` to `peer`, unless that was the last notice that it got.
    pub(in crate::engine) fn notify(&mut self, peer: Peer, notice: Kind) {
        let is_new = self.membership(peer).last_notice.replace(notice) != Some(notice);
        if is_new && self.is_reachable(peer) && (peer != self.rank || notice == Kind::Finalizing) {
            self.membership(peer).unacknowledged += 1;
            self.send_control(peer, Header::new(notice), &[]);
        }
    }

    pub(in crate::engine) fn on_shutdown_ack(&mut self, peer: Peer) {
        // The answer of a peer that is exiting may come after this rank has stopped waiting.
        let membership = self.membership(peer);
        membership.unacknowledged = membership.unacknowledged.saturating_sub(1);
    }

    pub(in crate::engine) fn are_notices_acknowledged(&self) -> bool {
        self.links.iter().all(|link| link.membership.unacknowledged == 0)
    }

    /// Whether the process can end without losing a completed send. Shared memory outlives it, but
    /// a socket that is closed with input unread drops its output, so those peers must answer
    /// first. With `is_collective`, all ranks are known to be leaving.
    pub(in crate::engine) fn can_exit(&self, is_collective: bool) -> bool {
        self.links.iter().all(|link| {
            let has_queued = |kind| link.control.iter().any(|(header, _)| header.is(kind));
            match link.route {
                _ if matches!(link.membership.liveness, Liveness::Gone(_)) => true,
                // The peer may have exited and make no more room, so only what it needs counts.
                _ if is_collective => !has_queued(Kind::ClearToSend),
                Route::Memory => !has_queued(Kind::Exiting),
                Route::Network => link.membership.unacknowledged == 0,
            }
        })
    }
}
