//! Buffers that are not contiguous.

use rankwise::{Layout, Result};

/// Elements in blocks of `block`, with one element between blocks.
pub struct Gapped {
    pub memory: Vec<u32>,
    pub layout: Layout,
    block: usize,
}

impl Gapped {
    const GAP: u32 = 0xdead_beef;

    pub fn holding(data: &[u32], block: usize) -> Result<Gapped> {
        let mut memory = data.chunks(block).collect::<Vec<_>>().join(&Gapped::GAP);
        memory.push(Gapped::GAP);
        let place = |(index, it): (usize, &[u32])| (it.len(), (index * (block + 1)) as isize);
        let blocks: Vec<_> = data.chunks(block).enumerate().map(place).collect();
        Ok(Gapped { memory, layout: Layout::indexed(&blocks, &Layout::of::<u32>())?, block })
    }

    /// The elements. Panics if a gap has been written to.
    pub fn into_elements(self) -> Vec<u32> {
        let blocks = self.memory.chunks(self.block + 1).map(|chunk| {
            let (&gap, block) = chunk.split_last().unwrap();
            assert_eq!(gap, Gapped::GAP);
            block
        });
        blocks.collect::<Vec<_>>().concat()
    }
}
