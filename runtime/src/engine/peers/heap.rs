//! The heap that this rank shares with the other ranks of its host.

use std::sync::Arc;

use rankwise_memory::{Region, SharedHeap};
use rankwise_transport::{Peer, Route};

use super::Peers;

impl Peers {
    pub fn get_heap(&self) -> &Arc<SharedHeap> {
        self.transport.get_heap()
    }

    /// This rank's region, unless nothing has ever been allocated in it.
    pub fn get_own_region(&self) -> Option<Region> {
        self.get_heap().get_own_region()
    }

    /// The region of `peer`, if that is on this host and can be mapped.
    pub fn map_region(&self, peer: Peer) -> Option<Region> {
        self.get_heap().map_region(self.transport.find_region_index(peer)?)
    }

    /// Whether `peer` is another rank whose frames come through shared memory.
    pub fn shares_memory_with(&self, peer: Peer) -> bool {
        peer != self.rank && self.get_route(peer) == Route::Memory
    }

    /// Whether `peer` can work for this rank without taking the CPU from any other.
    pub fn can_share_work(&self, peer: Peer) -> bool {
        self.has_own_cpu && self.can_copy_in_parallel(peer)
    }

    /// Whether `peer` shares memory with this rank, and its process has ended.
    pub fn has_ended(&self, peer: Peer) -> bool {
        (peer as usize) < self.size() && self.transport.has_ended(peer)
    }
}
