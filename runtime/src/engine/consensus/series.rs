//! The protocol, for the successive consensuses of one communicator.
//!
//! The lowest member that has not left coordinates. It collects a contribution from each member,
//! proposes their combination, waits until each has accepted that, and commits it. So when any
//! member decides, every member holds the proposal, and a later coordinator proposes it again. A
//! member that has decided answers with the decision, even after its call has returned.
//!
//! A member contributes to one consensus at a time, so no two are more than one apart.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rankwise_transport::Peer;
use serde::{Deserialize, Serialize};

use super::Decision;
use crate::engine::RequestId;

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Contribute(Decision),
    Propose(Decision),
    Accept,
    Commit(Decision),
}

/// What the protocol needs from the engine.
pub(super) trait Host {
    fn get_rank(&self) -> Peer;
    /// Whether `peer` is known to start and finish no more consensuses.
    fn has_departed(&self, peer: Peer) -> bool;
    fn send(&mut self, peers: &[Peer], sequence: u32, message: &Message);
    fn finish(&mut self, request: RequestId, decision: &Decision);
    /// Notes that `request` waits for other ranks than before.
    fn restart_timer(&mut self, request: RequestId);
}

/// The state of the consensus that is not decided here yet.
#[derive(Default)]
struct Round {
    /// The coordinator that has this rank's contribution.
    coordinator: Option<Peer>,
    contributors: BTreeSet<Peer>,
    contributions: Option<Decision>,
    /// The latest proposal, and the coordinator that made it.
    proposal: Option<(Peer, Decision)>,
    /// As coordinator: the members whose contribution or acceptance is missing.
    awaited: BTreeSet<Peer>,
}

#[derive(Default)]
pub(super) struct Series {
    /// In ascending order. Empty while this rank has no call.
    members: Arc<[Peer]>,
    /// This rank's unfinished calls, oldest first.
    calls: VecDeque<(RequestId, Decision)>,
    /// The number of the current round.
    sequence: u32,
    round: Round,
    last_decision: Option<Decision>,
}

impl Series {
    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Whether it holds nothing but its last decision.
    pub fn is_idle(&self) -> bool {
        !self.has_calls() && self.round.contributors.is_empty()
    }

    pub fn get_sequence(&self) -> u32 {
        self.sequence
    }

    /// The ranks that the current round waits for.
    pub fn iter_awaited(&self, rank: Peer) -> impl Iterator<Item = Peer> {
        let coordinator = self.round.coordinator.filter(|&coordinator| coordinator != rank);
        coordinator.into_iter().chain(self.round.awaited.iter().copied())
    }

    pub fn start(&mut self, host: &mut impl Host, members: &[Peer], call: (RequestId, Decision)) {
        let mut members = members.to_vec();
        members.sort_unstable();
        self.members = members.into();
        self.calls.push_back(call);
        self.advance(host);
    }

    /// Returns false if the message breaks the protocol.
    pub fn on_message(
        &mut self,
        host: &mut impl Host,
        (peer, sequence): (Peer, u32),
        message: Message,
    ) -> bool {
        match sequence.wrapping_sub(self.sequence) as i32 {
            -1 => {
                if let (Message::Contribute(_) | Message::Propose(_), Some(decision)) =
                    (message, &self.last_decision)
                {
                    host.send(&[peer], sequence, &Message::Commit(decision.clone()));
                }
                return true;
            }
            ..0 => return true,
            0 => {}
            // The sender has decided the current round, so the proposal here is its decision.
            1 if let Some((_, decision)) = self.round.proposal.clone() => {
                self.decide(host, decision)
            }
            _ => return false,
        }
        let round = &mut self.round;
        let proposer = round.proposal.as_ref().map(|(proposer, _)| *proposer);
        match message {
            Message::Contribute(contribution) => {
                round.add_contribution(peer, contribution);
                if proposer != Some(host.get_rank()) {
                    round.awaited.remove(&peer);
                }
            }
            Message::Accept => _ = round.awaited.remove(&peer),
            // This rank has contributed to any round that gets this far.
            Message::Propose(_) | Message::Commit(_) if self.calls.is_empty() => return false,
            // It comes from a coordinator that has since been replaced.
            Message::Propose(_) if proposer > Some(peer) => {}
            Message::Propose(proposal) => {
                round.proposal = Some((peer, proposal));
                host.send(&[peer], sequence, &Message::Accept);
            }
            Message::Commit(decision) => self.decide(host, decision),
        }
        self.advance(host);
        true
    }

    pub fn on_departure(&mut self, host: &mut impl Host, peer: Peer) {
        self.round.awaited.remove(&peer);
        self.advance(host);
    }

    /// Takes every step that needs no further message.
    fn advance(&mut self, host: &mut impl Host) {
        let rank = host.get_rank();
        while let Some((request, contribution)) = self.calls.front() {
            let (request, members) = (*request, self.members.clone());
            let coordinator = members.iter().copied().find(|&peer| !host.has_departed(peer));
            let coordinator = coordinator.expect("this rank is a member");
            let is_new = self.round.coordinator.replace(coordinator) != Some(coordinator);
            if is_new {
                host.restart_timer(request);
            }
            if coordinator != rank {
                if is_new {
                    let message = Message::Contribute(contribution.clone());
                    host.send(&[coordinator], self.sequence, &message);
                }
                return;
            }
            if is_new && self.round.proposal.is_none() {
                self.round.add_contribution(rank, contribution.clone());
                let others = self.list_others(host).into_iter();
                let missing = others.filter(|peer| !self.round.contributors.contains(peer));
                self.round.awaited = missing.collect();
            }
            // A proposal may come late from a coordinator that has left, and then it stands.
            let proposal = match &self.round.proposal {
                Some((proposer, proposal)) if *proposer != rank => proposal.clone(),
                _ if !self.round.awaited.is_empty() => return,
                Some((_, decision)) => {
                    self.decide(host, decision.clone());
                    continue;
                }
                None => {
                    let mut proposal = self.round.contributions.clone().expect("it has its own");
                    proposal
                        .add_departed(members.iter().copied().filter(|&it| host.has_departed(it)));
                    proposal
                }
            };
            let others = self.list_others(host);
            host.send(&others, self.sequence, &Message::Propose(proposal.clone()));
            host.restart_timer(request);
            self.round.awaited = others.into_iter().collect();
            self.round.proposal = Some((rank, proposal));
        }
    }

    /// The other members that have not left.
    fn list_others(&self, host: &impl Host) -> Vec<Peer> {
        let others = self.members.iter().copied().filter(|&peer| peer != host.get_rank());
        others.filter(|&peer| !host.has_departed(peer)).collect()
    }

    /// Ends the round, and tells those who take this rank for the coordinator.
    fn decide(&mut self, host: &mut impl Host, decision: Decision) {
        let round = std::mem::take(&mut self.round);
        let waiting = match round.coordinator == Some(host.get_rank()) {
            true => self.list_others(host),
            false => round.contributors.into_iter().collect(),
        };
        host.send(&waiting, self.sequence, &Message::Commit(decision.clone()));
        let (request, _) = self.calls.pop_front().expect("a round with a proposal has a call");
        host.finish(request, &decision);
        (self.sequence, self.last_decision) = (self.sequence.wrapping_add(1), Some(decision));
        if self.calls.is_empty() {
            self.members = Arc::default();
        }
    }
}

impl Round {
    fn add_contribution(&mut self, peer: Peer, contribution: Decision) {
        self.contributors.insert(peer);
        match &mut self.contributions {
            Some(contributions) => contributions.merge(contribution),
            None => self.contributions = Some(contribution),
        }
    }
}
