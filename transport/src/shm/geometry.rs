//! The sizes of rings and cells.

use crate::{GRAIN, WHOLE};

use super::ring::{LINE, lines_for};

/// A ring, while few ranks share the host.
const LARGEST_RING: usize = 32 << 10;
/// A ring, however many do.
const SMALLEST_RING: usize = 4 << 10;
/// Between those two, the rings into one rank add up to this much at most.
const RINGS_OF_A_RANK: usize = 1 << 20;
/// The longest payload that travels in the ring when there is no cell for it.
const LONGEST_INLINE: usize = 2 << 10;

/// A pool has this many cells, of which only the pages in use take memory.
const CELLS: usize = 64;
/// A cell, while few ranks share the host, and however many do.
const LARGEST_CELL: usize = 128 << 10;
const SMALLEST_CELL: usize = 32 << 10;
/// Between those two, one cell of each rank adds up to this much at most.
const CELLS_OF_A_HOST: usize = 1 << 20;
/// What a frame costs, in the bytes that could be copied in that time.
const FRAME_COST: usize = 64 << 10;
/// The same for bytes that are packed by a layout, which is slower and has no start-up cost.
const PACKED_FRAME_COST: usize = 3 << 10;
/// Pieces are multiples of this.
const PAGE: usize = 4 << 10;

/// Sizes that are asked for are brought within these bounds.
const ASKED_RING: (usize, usize) = (2 * WHOLE, 16 << 20);
const ASKED_POOL: (usize, usize) = (16 * WHOLE, 1 << 30);

/// The same for all ranks of a host.
#[derive(Debug, Clone, Copy)]
pub struct Geometry {
    /// Ranks on the host.
    pub ranks: usize,
    /// Lines in a ring, without its overhang: a power of two.
    pub lap: usize,
    /// The longest inline payload: a multiple of the grain, and at least [`WHOLE`].
    pub inline: usize,
    /// Bytes in a cell: a multiple of the grain.
    pub cell: usize,
    /// Cells in a rank's pool: at least four.
    pub cells: u16,
}

impl Geometry {
    pub fn new(ranks: usize, ring_bytes: Option<usize>, pool_bytes: Option<usize>) -> Geometry {
        let ring = match ring_bytes {
            Some(asked) => asked.clamp(ASKED_RING.0, ASKED_RING.1),
            None => (RINGS_OF_A_RANK / ranks).clamp(SMALLEST_RING, LARGEST_RING),
        };
        let ring = 1 << ring.ilog2();
        let cell = 1 << (CELLS_OF_A_HOST / ranks).clamp(SMALLEST_CELL, LARGEST_CELL).ilog2();
        let pool = pool_bytes.map_or(CELLS * cell, |asked| asked.clamp(ASKED_POOL.0, ASKED_POOL.1));
        let cell = cell.min(pool / 4 / GRAIN * GRAIN);
        Geometry {
            ranks,
            lap: ring / LINE,
            inline: (ring / 4).clamp(WHOLE, LONGEST_INLINE),
            cell,
            cells: u16::try_from(pool / cell).unwrap_or(u16::MAX),
        }
    }

    /// Lines in a ring with its overhang.
    pub fn ring_lines(&self) -> usize {
        self.lap + lines_for(self.inline) - 1
    }

    /// How much of `offer` a frame in a cell takes. The reader starts one piece late, and each
    /// piece costs a frame: the sum of the two is least at their geometric mean.
    pub fn piece(&self, offer: usize, packed: bool) -> usize {
        let cost = if packed { PACKED_FRAME_COST } else { FRAME_COST };
        if offer <= cost {
            return self.cell.min(offer);
        }
        let best = ((offer as f64 * cost as f64).sqrt() as usize).next_multiple_of(PAGE);
        self.cell.min(if 2 * offer <= 3 * best { offer } else { best })
    }
}
