//! Flow control: a rank's budget for unmatched payload.
//!
//! Half of the budget is divided equally among the senders as tokens. The other half is a reserve,
//! which pays for the queued messages of senders that use much of their share. Such a sender gets
//! its tokens back at once, and the reserve is refilled as the messages are received.

use rankwise_transport::Peer;

use super::Peers;
use crate::engine::constants::{FOREIGN_SHARE_DIVISOR, RECORD_TOKENS, TOKEN_BYTES};
use crate::engine::header::{Header, Kind, MAX_TOKENS};

/// What an eager message of `len` bytes costs.
#[inline(always)]
pub(super) fn get_cost(len: usize) -> u64 {
    RECORD_TOKENS + len.div_ceil(TOKEN_BYTES) as u64
}

/// Who pays for the memory of a message that has a record on its receiver.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Payer {
    /// Nobody: only its envelope is here, or its receive is.
    Nobody,
    Sender,
    Reserve,
}

/// The division of the budget. All numbers are tokens.
pub(super) struct Budget {
    share: u64,
    /// The share of a rank in another world.
    foreign_share: u64,
    reserve: u64,
    /// The most that the reserve pays for one sender.
    max_loan: u64,
}

impl Budget {
    pub fn new(bytes: usize, sender_count: usize) -> Budget {
        let total = (bytes / TOKEN_BYTES) as u64;
        // The reserve also releases a sender whose tokens were on their way back when it ran out.
        let reserve = if sender_count > 1 { total / 2 } else { 0 };
        let share = (total - reserve) / sender_count as u64;
        Budget {
            share,
            foreign_share: total / FOREIGN_SHARE_DIVISOR,
            reserve,
            max_loan: (total / 2).saturating_sub(share),
        }
    }
}

/// One link's tokens, in both directions.
#[derive(Default)]
pub(super) struct Account {
    /// What each side has when no message is under way.
    share: u64,
    /// What this rank may still spend on messages to the peer.
    pub available: u64,
    /// What the peer has spent and is to get back.
    pub owed: u64,
    /// What the peer has spent on messages that have a record here.
    held: u64,
    /// What the reserve pays for such messages.
    loan: u64,
}

impl Account {
    pub fn new(budget: &Budget, is_in_world: bool) -> Account {
        let share = if is_in_world { budget.share } else { budget.foreign_share };
        Account { share, available: share, ..Account::default() }
    }

    #[inline(always)]
    fn owes_half(&self) -> bool {
        self.owed > self.share / 2
    }

    /// What the next frame to the peer returns.
    #[inline(always)]
    pub fn get_due(&self) -> u32 {
        self.owed.min(MAX_TOKENS.into()) as u32
    }
}

impl Peers {
    /// Whether this rank has the tokens for an eager message of `len` bytes to each of `peers`.
    #[inline(always)]
    pub fn has_tokens(&self, peers: &[Peer], len: usize) -> bool {
        let cost = get_cost(len);
        peers.iter().all(|&peer| self.links[peer as usize].account.available >= cost)
    }

    /// Whether `peer` can have paid for one more eager message of `len` bytes.
    #[inline]
    pub fn can_have_paid(&self, peer: Peer, len: usize) -> bool {
        let account = &self.links[peer as usize].account;
        account.held + get_cost(len) <= account.share
    }

    /// Notes that an eager message of `len` bytes from `peer` gets a record.
    #[inline]
    pub fn charge_sender(&mut self, peer: Peer, len: usize) {
        self.links[peer as usize].account.held += get_cost(len);
    }

    /// Lets the reserve pay for a queued message, if its sender is short of tokens and the reserve
    /// is not. Returns who pays now.
    #[inline]
    pub(in crate::engine) fn try_charge_reserve(
        &mut self,
        peer: Peer,
        len: usize,
        payer: Payer,
    ) -> Payer {
        let (account, cost) = (&mut self.links[peer as usize].account, get_cost(len));
        let is_needed = payer == Payer::Nobody || account.held > account.share / 4;
        if !is_needed || cost > self.budget.reserve.min(self.budget.max_loan - account.loan) {
            return payer;
        }
        account.loan += cost;
        self.budget.reserve -= cost;
        self.refund(peer, len, payer);
        Payer::Reserve
    }

    /// Returns the cost of a message of `len` bytes from `peer` to its `payer`.
    #[inline]
    pub(in crate::engine) fn refund(&mut self, peer: Peer, len: usize, payer: Payer) {
        let (account, cost) = (&mut self.links[peer as usize].account, get_cost(len));
        match payer {
            Payer::Nobody => {}
            Payer::Sender => {
                account.held -= cost;
                account.owed += cost;
                self.return_tokens(peer);
            }
            Payer::Reserve => {
                account.loan -= cost;
                self.budget.reserve += cost;
            }
        }
    }

    /// Tokens ride on outgoing frames; a frame of their own goes only when half are owed.
    #[inline(always)]
    pub(super) fn return_tokens(&mut self, peer: Peer) {
        if self.links[peer as usize].account.owes_half() {
            self.send_tokens(peer);
        }
    }

    #[cold]
    fn send_tokens(&mut self, peer: Peer) {
        while let link = &self.links[peer as usize]
            && link.account.owes_half()
            && link.control.is_empty()
            && self.is_reachable(peer)
        {
            self.send_control(peer, Header::new(Kind::Tokens), &[]);
        }
    }

    /// The tokens that this rank has spent at `peer`, and what it owes to `peer` less what its
    /// reserve has lent.
    pub fn get_balance(&self, peer: Peer) -> (i64, i64) {
        let Account { share, available, owed, loan, .. } = self.links[peer as usize].account;
        (share as i64 - available as i64, owed as i64 - loan as i64)
    }
}
