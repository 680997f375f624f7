//! Single-copy messages: an envelope *offers* payload that lies in the sender's shared heap.
//!
//! The receiver reads it there and replies `Taken`. The sender's `Confirm` then validates what was
//! read (rule G4). Either side can fall back to `Data` frames: the receiver by replying
//! `ClearToSend`, and the sender by sending them in place of `Confirm`.

use rankwise_datatype::{RawBuffer, StridedBlocks};
use rankwise_transport::{Peer, WHOLE};
use smallvec::SmallVec;

use super::Source;
use crate::engine::constants::MIN_OFFERED_BLOCK;
use crate::engine::peers::Peers;

/// The payload of an offer's envelope. Its addresses are offsets in the sender's region.
pub(super) type Descriptor = SmallVec<StridedBlocks, 2>;

const MAX_PARTS: usize = WHOLE / size_of::<StridedBlocks>();

impl Source<'_> {
    /// Whether `len` bytes for `peer` start in this rank's region, in blocks that are worth
    /// reading there.
    #[inline(never)]
    pub(super) fn can_offer(self, peers: &Peers, peer: Peer, len: usize) -> bool {
        let Some(region) = peers.get_own_region().filter(|_| peers.shares_memory_with(peer)) else {
            return false;
        };
        let (address, first_len) = self.buffer.find_run(self.offset, len);
        // The range may start inside a block, so the second one is typical.
        let has_long_blocks = || {
            let rest = len - first_len;
            rest == 0
                || self.buffer.find_run(self.offset + first_len, rest).1
                    >= MIN_OFFERED_BLOCK.min(rest)
        };
        region.get_offset(address, first_len).is_some() && has_long_blocks()
    }

    /// Describes `len` bytes, if all lie in this rank's region and their shape fits an envelope.
    pub(super) fn describe(self, peers: &Peers, len: usize) -> Option<Descriptor> {
        let (region, mut descriptor) = (peers.get_own_region()?, Descriptor::new());
        for blocks in self.buffer.iter_strided(self.offset..self.offset + len) {
            let bounds = blocks.get_bounds().filter(|_| descriptor.len() < MAX_PARTS)?;
            let address =
                region.get_offset(bounds.start, bounds.len())? + (blocks.address - bounds.start);
            descriptor.push(StridedBlocks { address, ..blocks });
        }
        Some(descriptor)
    }
}

/// The descriptor in `payload`, if it is one of exactly `len` bytes.
pub(super) fn parse_descriptor(payload: &[u8], len: usize) -> Option<Descriptor> {
    let (parts, []) = payload.as_chunks::<{ size_of::<StridedBlocks>() }>() else { return None };
    let descriptor: Descriptor =
        parts.iter().map(|part| bytemuck::pod_read_unaligned(part)).collect();
    let add_len = |sum: usize, blocks: &StridedBlocks| {
        blocks.get_bounds()?;
        sum.checked_add(blocks.width.checked_mul(blocks.count)?)
    };
    (descriptor.iter().try_fold(0, add_len) == Some(len)).then_some(descriptor)
}

/// The memory that `peer` has offered, if this rank can map it.
pub(super) fn map_offer(
    peers: &Peers,
    peer: Peer,
    mut descriptor: Descriptor,
) -> Option<RawBuffer> {
    let region = peers.map_region(peer)?;
    for blocks in &mut descriptor {
        let bounds = blocks.get_bounds()?;
        let lowest = region.get_address(bounds.start, bounds.len())?;
        blocks.address = lowest.expose_provenance() + (blocks.address - bounds.start);
    }
    RawBuffer::from_strided(&descriptor)
}
