//! A hash map that does no hashing while it holds one entry, which is most of the time, and
//! that shrinks after a burst.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::constants::RETAINED_ENTRIES;

pub(super) struct HotMap<K, V> {
    hot: Option<(K, V)>,
    cold: FxHashMap<K, V>,
}

impl<K, V> Default for HotMap<K, V> {
    fn default() -> Self {
        HotMap { hot: None, cold: FxHashMap::default() }
    }
}

impl<K: Hash + Eq + Copy, V> HotMap<K, V> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        usize::from(self.hot.is_some()) + self.cold.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.hot.is_none() && self.cold.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.hot.iter().map(|(key, value)| (key, value)).chain(&self.cold)
    }

    /// Removes and returns the entries whose keys satisfy `predicate`. It visits all entries.
    pub fn extract(&mut self, predicate: impl Fn(&K) -> bool) -> Vec<(K, V)> {
        let keys: Vec<K> = self.iter().map(|(key, _)| *key).filter(predicate).collect();
        keys.into_iter().filter_map(|key| Some((key, self.remove(&key)?))).collect()
    }

    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        if self.get(&key).is_none() {
            self.insert(key, V::default());
        }
        self.get_mut(&key).expect("the key is in the map")
    }

    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<&V> {
        match &self.hot {
            Some((hot, value)) if hot == key => Some(value),
            _ if self.cold.is_empty() => None,
            _ => self.cold.get(&{ *key }),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        match &mut self.hot {
            Some((hot, value)) if hot == key => Some(value),
            _ if self.cold.is_empty() => None,
            _ => self.cold.get_mut(&{ *key }),
        }
    }

    /// Adds a key that is not in the map.
    #[inline(always)]
    pub fn insert(&mut self, key: K, value: V) {
        match self.hot {
            None => self.hot = Some((key, value)),
            Some(_) => drop(self.cold.insert(key, value)),
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, key: &K) -> Option<V> {
        match &self.hot {
            Some((hot, _)) if hot == key => self.hot.take().map(|(_, value)| value),
            _ if self.cold.is_empty() => None,
            _ => self.remove_cold(*key),
        }
    }

    fn remove_cold(&mut self, key: K) -> Option<V> {
        if self.cold.capacity() > RETAINED_ENTRIES.max(8 * self.cold.len()) {
            self.cold.shrink_to(2 * self.cold.len());
        }
        self.cold.remove(&key)
    }
}
