//! The posted and unexpected queues. No operation's amortised cost grows with their depth.
//!
//! Each is a list in order for as long as matches are found near its front. When a search would
//! go further it becomes a hash index, until it is empty again. A pattern is exact, or wild in its
//! source, its tag or both, and each distinct pattern has its own chain in the index, so a match
//! looks at no more than four chain heads.

use std::collections::VecDeque;

use super::chains::{Chains, Key};
use crate::engine::constants::{MAX_LINEAR_SEARCH, RETAINED_ENTRIES};
use crate::engine::transfer::{Inbound, Owner};
use crate::engine::{InboundId, RequestId};

#[inline(always)]
fn remove_entry<T>(list: &mut VecDeque<T>, index: usize) {
    if index == 0 {
        list.pop_front()
    } else {
        list.remove(index)
    };
    if list.capacity() > RETAINED_ENTRIES && list.len() < list.capacity() / 8 {
        list.shrink_to(RETAINED_ENTRIES.max(2 * list.len()));
    }
}

/// A receive that [`Posted::find`] has found.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub id: RequestId,
    /// Its index in the list, if that is in use.
    index: usize,
}

/// Receives, or probes, that wait for a message.
#[derive(Default)]
pub(super) struct Posted {
    /// Empty while the index is in use.
    list: VecDeque<(Key, RequestId)>,
    index: Chains,
    /// How many patterns of each class the index has, and of all classes.
    class_counts: [usize; 4],
    indexed_count: usize,
    next_order: u64,
}

impl Posted {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.list.len() + self.indexed_count
    }

    #[inline(always)]
    pub fn push(&mut self, pattern: Key, id: RequestId) {
        match self.indexed_count {
            0 => self.list.push_back((pattern, id)),
            _ => self.push_indexed(pattern, id),
        }
    }

    #[inline(never)]
    fn push_indexed(&mut self, pattern: Key, id: RequestId) {
        self.class_counts[pattern.get_class()] += 1;
        self.indexed_count += 1;
        self.next_order += 1;
        self.index.insert(pattern, id.0, self.next_order);
    }

    /// The oldest receive that matches a message.
    #[inline(always)]
    pub fn find(&mut self, address: Key) -> Option<Match> {
        match self.list.front() {
            Some(&(pattern, id)) if pattern.matches(address) => Some(Match { id, index: 0 }),
            _ if self.len() == 0 => None,
            _ => self.search(address),
        }
    }

    #[inline(never)]
    fn search(&mut self, address: Key) -> Option<Match> {
        if let Some(index) = self.search_list(|&(pattern, _)| pattern.matches(address)) {
            return Some(Match { id: self.list[index].1, index });
        }
        let classes = (0..4).filter(|&class| self.class_counts[class] > 0);
        let (_, id) =
            classes.filter_map(|class| self.index.get_first(&address.widen(class))).min()?;
        Some(Match { id: RequestId(id), index: 0 })
    }

    /// Searches the front of the list. If that is not all of it, a miss moves it to the index.
    fn search_list(&mut self, predicate: impl FnMut(&(Key, RequestId)) -> bool) -> Option<usize> {
        let found = self.list.iter().take(MAX_LINEAR_SEARCH).position(predicate);
        if found.is_none() && self.list.len() > MAX_LINEAR_SEARCH {
            while let Some((pattern, id)) = self.list.pop_front() {
                self.push_indexed(pattern, id);
            }
            self.list.shrink_to(RETAINED_ENTRIES);
        }
        found
    }

    /// Removes the receive that the last call of [`find`](Self::find) returned.
    #[inline(always)]
    pub fn remove_match(&mut self, pattern: Key, found: Match) {
        match self.indexed_count {
            0 => remove_entry(&mut self.list, found.index),
            _ => self.remove_indexed(pattern, found.id),
        }
    }

    pub fn remove(&mut self, pattern: Key, id: RequestId) {
        let index = self.search_list(|entry| entry.1 == id).unwrap_or(0);
        self.remove_match(pattern, Match { id, index });
    }

    #[inline(never)]
    fn remove_indexed(&mut self, pattern: Key, id: RequestId) {
        self.class_counts[pattern.get_class()] -= 1;
        self.indexed_count -= 1;
        self.index.remove(&pattern, id.0);
    }
}

/// Messages that wait for a receive. Each has [`Owner::Unexpected`].
#[derive(Default)]
pub(super) struct Unexpected {
    /// Empty while an index is in use.
    list: VecDeque<InboundId>,
    /// One for each class of pattern.
    indexes: [Chains; 4],
    /// A bit for each class whose index is in use. Each is built when a receive first needs it.
    indexed_classes: u8,
    len: usize,
}

impl Unexpected {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn iter_indexes(&mut self) -> impl Iterator<Item = (usize, &mut Chains)> {
        let classes = self.indexed_classes;
        self.indexes.iter_mut().enumerate().filter(move |(class, _)| classes & 1 << class != 0)
    }

    /// Queues a message in the order of its arrival.
    pub fn insert(&mut self, id: InboundId, inbound: &mut Inbound) {
        inbound.set_owner(id, Owner::Unexpected);
        self.len += 1;
        let (address, arrival) = (inbound[id].get_address(), inbound[id].arrival);
        let is_older = |&other: &InboundId| inbound[other].arrival < arrival;
        if self.indexed_classes != 0 {
            self.iter_indexes()
                .for_each(|(class, it)| it.insert(address.widen(class), id.0, arrival));
        } else if self.list.back().is_none_or(is_older) {
            self.list.push_back(id);
        } else {
            self.list.insert(self.list.partition_point(is_older), id);
        }
    }

    pub fn remove(&mut self, id: InboundId, inbound: &mut Inbound) {
        match self.list.iter().take(MAX_LINEAR_SEARCH).position(|&queued| queued == id) {
            Some(index) => remove_entry(&mut self.list, index),
            None => {
                if self.indexed_classes == 0 {
                    self.build_index(0, inbound);
                }
                let address = inbound[id].get_address();
                self.iter_indexes().for_each(|(class, it)| it.remove(&address.widen(class), id.0));
            }
        }
        inbound.set_owner(id, Owner::Unassigned);
        self.len -= 1;
        if self.len == 0 {
            self.indexed_classes = 0;
        }
    }

    /// The oldest message that a receive matches.
    #[inline(always)]
    pub fn find(&mut self, pattern: Key, inbound: &Inbound) -> Option<InboundId> {
        if self.len == 0 { None } else { self.search(pattern, inbound) }
    }

    #[inline(never)]
    fn search(&mut self, pattern: Key, inbound: &Inbound) -> Option<InboundId> {
        let class = pattern.get_class();
        if self.indexed_classes == 0 {
            let mut front = self.list.iter().copied().take(MAX_LINEAR_SEARCH);
            let found = front.find(|&id| pattern.matches(inbound[id].get_address()));
            if found.is_some() || self.len <= MAX_LINEAR_SEARCH {
                return found;
            }
        }
        if self.indexed_classes & 1 << class == 0 {
            self.build_index(class, inbound);
        }
        self.indexes[class].get_first(&pattern).map(|(_, id)| InboundId(id))
    }

    #[cold]
    fn build_index(&mut self, class: usize, inbound: &Inbound) {
        if self.indexed_classes != 0 {
            self.list = inbound.find_all(|message| message.owner == Owner::Unexpected).into();
        }
        for id in self.list.drain(..) {
            self.indexes[class].insert(
                inbound[id].get_address().widen(class),
                id.0,
                inbound[id].arrival,
            );
        }
        self.list.shrink_to(RETAINED_ENTRIES);
        self.indexed_classes |= 1 << class;
    }
}
