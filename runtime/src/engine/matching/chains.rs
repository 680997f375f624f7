//! A hash index of first-in first-out chains, one for each key.

use rankwise_transport::Peer;

use crate::engine::constants::RETAINED_ENTRIES;
use crate::engine::hot_map::HotMap;

/// In place of a source or a tag: any.
pub(crate) const ANY: u32 = u32::MAX;
const END: u32 = u32::MAX;

/// A message's address, or a receive's pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub context: u64,
    pub source: Peer,
    pub tag: u32,
}

impl std::hash::Hash for Key {
    /// One word, with the bits of each field that vary most at different positions.
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let address = u64::from(self.source) << 32 | u64::from(self.tag);
        state.write_u64(address ^ self.context.rotate_left(44));
    }
}

impl Key {
    /// Bit 0: any source. Bit 1: any tag.
    #[inline]
    pub(super) fn get_class(self) -> usize {
        usize::from(self.source == ANY) | usize::from(self.tag == ANY) << 1
    }

    /// The pattern of `class` that matches this address.
    #[inline]
    pub(super) fn widen(self, class: usize) -> Key {
        Key {
            context: self.context,
            source: if class & 1 == 0 { self.source } else { ANY },
            tag: if class & 2 == 0 { self.tag } else { ANY },
        }
    }

    #[inline(always)]
    pub fn matches(self, address: Key) -> bool {
        self.context == address.context
            && (self.tag == address.tag || self.tag == ANY)
            && (self.source == address.source || self.source == ANY)
    }
}

#[derive(Clone, Copy)]
struct Node {
    previous: u32,
    next: u32,
    order: u64,
}

/// Doubly linked chains of small ids, each sorted by `order`.
#[derive(Default)]
pub(super) struct Chains {
    ends: HotMap<Key, (u32, u32)>,
    nodes: Vec<Node>,
    /// Since it last shrank. They pay for growing again.
    removal_count: usize,
}

impl Chains {
    /// The first id in the chain of `key`, after its order.
    #[inline]
    pub fn get_first(&self, key: &Key) -> Option<(u64, u32)> {
        self.ends.get(key).map(|&(first, _)| (self.nodes[first as usize].order, first))
    }

    #[inline]
    pub fn insert(&mut self, key: Key, id: u32, order: u64) {
        let mut node = Node { previous: END, next: END, order };
        let nodes = &mut self.nodes;
        if nodes.len() <= id as usize {
            nodes.resize(id as usize + 1, node);
        }
        if let Some((first, last)) = self.ends.get_mut(&key) {
            if nodes[*last as usize].order < order {
                node.previous = std::mem::replace(last, id);
            } else {
                // A message that is put back was at the front when it left.
                node.next = *first;
                while nodes[node.next as usize].order < order {
                    node.next = nodes[node.next as usize].next;
                }
                node.previous = std::mem::replace(&mut nodes[node.next as usize].previous, id);
            }
            match node.previous {
                END => *first = id,
                previous => nodes[previous as usize].next = id,
            }
        } else {
            self.ends.insert(key, (id, id));
        }
        nodes[id as usize] = node;
    }

    #[inline]
    pub fn remove(&mut self, key: &Key, id: u32) {
        let Node { previous, next, .. } = self.nodes[id as usize];
        self.removal_count += 1;
        if previous == END && next == END {
            self.ends.remove(key);
            if self.nodes.len() > RETAINED_ENTRIES
                && self.ends.len() <= 64
                && self.removal_count >= self.nodes.len() / 4
            {
                self.shrink();
            }
            return;
        }
        let (first, last) = self.ends.get_mut(key).expect("the id is in this chain");
        match previous {
            END => *first = next,
            _ => self.nodes[previous as usize].next = next,
        }
        match next {
            END => *last = previous,
            _ => self.nodes[next as usize].previous = previous,
        }
    }

    /// Frees the nodes of a burst, if each chain that is left has a single, low id.
    #[cold]
    fn shrink(&mut self) {
        let is_low =
            |&(first, last): &(u32, u32)| first == last && (first as usize) < RETAINED_ENTRIES;
        if self.ends.iter().all(|(_, ends)| is_low(ends)) {
            self.removal_count = 0;
            self.nodes.truncate(RETAINED_ENTRIES);
            self.nodes.shrink_to_fit();
        }
    }
}
