//! Where things lie in the memory that a host's ranks share.
//!
//! First come each rank's bell, activity and bitmap of senders, then the rings grouped by reader, then
//! the pools. Zero is the initial state of everything, so no page is touched before its use.

use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, slice, sync::Arc};

use memmap2::{Advice, MmapOptions, MmapRaw};
use rankwise_memory::HeapFile;
use rustix::fs::ftruncate;
use rustix::thread::futex;

use super::activity::Activity;
use super::bell::Bell;
use super::geometry::Geometry;
use super::ring::{LINE, OVERWRITTEN, Reader, Writer, get_stamp};
use super::sync::{APART, AtomicU64, Lines};

/// Pools start at a multiple of this, so that a cell touches as few pages as it can.
const PAGE: usize = 4096;

#[derive(Clone, Copy)]
struct Offsets {
    control_stride: usize,
    rings: usize,
    ring_stride: usize,
    pools: usize,
    pool_stride: usize,
    end: usize,
}

impl Offsets {
    fn of(geometry: &Geometry) -> Offsets {
        let ranks = geometry.ranks;
        let control_stride = 2 * APART + ranks.div_ceil(8).next_multiple_of(APART);
        let ring_stride = Lines::footprint(geometry.ring_lines());
        let pool_stride = geometry.cell * usize::from(geometry.cells);
        let rings = ranks * control_stride;
        let pools = (rings + ranks * ranks * ring_stride).next_multiple_of(PAGE);
        let end = pools + ranks * pool_stride;
        Offsets { control_stride, rings, ring_stride, pools, pool_stride, end }
    }
}

impl Geometry {
    /// The size of the memory that a host's ranks share.
    pub fn get_segment_bytes(&self) -> u64 {
        Offsets::of(self).end as u64
    }
}

/// One rank's mapping of the shared memory. Ranks are numbered within the host.
#[derive(Clone)]
pub struct Segment {
    mapping: Arc<MmapRaw>,
    geometry: Geometry,
    offsets: Offsets,
}

impl Segment {
    /// New memory with no name in any file system.
    pub fn create(geometry: &Geometry) -> io::Result<OwnedFd> {
        let memory = HeapFile::create_file()?;
        ftruncate(&memory, Segment::get_len(geometry) as u64)?;
        Ok(memory)
    }

    /// The bytes that a segment with this `geometry` takes at the start of its file.
    pub fn get_len(geometry: &Geometry) -> usize {
        Offsets::of(geometry).end
    }

    /// Maps `memory`, which [`create`](Self::create) made with the same geometry.
    pub fn map(memory: &OwnedFd, geometry: Geometry) -> io::Result<Segment> {
        let offsets = Offsets::of(&geometry);
        let mapping = MmapOptions::new().len(offsets.end).map_raw(memory).map_err(|error| {
            let why = format!("cannot map {} MiB of shared memory: {error}", offsets.end >> 20);
            io::Error::new(error.kind(), why)
        })?;
        // A core dump would allocate every page that is still untouched.
        mapping.advise(Advice::DontDump)?;
        Ok(Segment { mapping: Arc::new(mapping), geometry, offsets })
    }

    #[inline]
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    #[inline]
    fn control(&self, rank: usize) -> *mut u8 {
        assert!(rank < self.geometry.ranks);
        self.mapping.as_mut_ptr().wrapping_add(rank * self.offsets.control_stride)
    }

    #[inline]
    pub fn bell(&self, rank: usize) -> &Bell {
        // SAFETY: it is mapped and aligned, and a bell is an atomic integer.
        unsafe { &*self.control(rank).cast() }
    }

    #[inline]
    pub fn activity(&self, rank: usize) -> &Activity {
        // SAFETY: it is mapped and aligned, and consists of atomic integers.
        unsafe { &*self.control(rank).add(APART).cast() }
    }

    #[inline]
    fn get_ring_offset(&self, writer: usize, reader: usize) -> usize {
        let ranks = self.geometry.ranks;
        assert!(writer < ranks && reader < ranks);
        self.offsets.rings + (reader * ranks + writer) * self.offsets.ring_stride
    }

    /// Whether the ring from `writer` to `reader` holds a frame. The answer may be wrong while
    /// `reader` is running.
    #[inline]
    pub fn has_frame(&self, writer: usize, reader: usize) -> bool {
        let ring = self.mapping.as_mut_ptr().wrapping_add(self.get_ring_offset(writer, reader));
        // SAFETY: both offsets below are of aligned words of this ring, and any value is valid.
        let load = |offset| unsafe { AtomicU64::from_ptr(ring.add(offset).cast()) }.load(Relaxed);
        let (position, lap) = (load(0), self.geometry.lap as u64);
        load(APART + (position & (lap - 1)) as usize * LINE) as u8 == get_stamp(position, lap)
    }

    /// A bit for each rank that has ever sent to `rank`.
    #[inline]
    pub fn senders(&self, rank: usize) -> &[AtomicU64] {
        let words = self.geometry.ranks.div_ceil(64);
        // SAFETY: the stride leaves room for these words, which are only used atomically.
        unsafe { slice::from_raw_parts(self.control(rank).add(2 * APART).cast(), words) }
    }

    /// The ends at which `me` writes to `peer` and reads from it.
    ///
    /// # Safety
    /// This is called once for each `me` and `peer` among all who map the memory, and no frame
    /// has more inline payload than the geometry allows.
    pub unsafe fn ends(&self, me: usize, peer: usize) -> (Writer, Reader) {
        let Geometry { lap, inline, .. } = self.geometry;
        let ring = |from, to| {
            Lines::new(&self.mapping, self.get_ring_offset(from, to), self.geometry.ring_lines())
        };
        // SAFETY: the memory starts zeroed, each ring has its overhang, and the caller promises
        // the rest.
        unsafe { (Writer::new(ring(me, peer), lap), Reader::new(ring(peer, me), lap, inline)) }
    }

    #[inline]
    fn cell_start(&self, owner: usize, cell: u16, len: usize) -> *mut u8 {
        let Geometry { ranks, cells, cell: size, .. } = self.geometry;
        assert!(owner < ranks && cell < cells && len <= size, "{OVERWRITTEN}");
        let pool = self.offsets.pools + owner * self.offsets.pool_stride;
        self.mapping.as_mut_ptr().wrapping_add(pool + usize::from(cell) * size)
    }

    /// # Safety
    /// A frame that the caller has not popped refers to the cell, while the result lives.
    #[inline]
    pub unsafe fn cell(&self, owner: usize, cell: u16, len: usize) -> &[u8] {
        // SAFETY: it is in bounds, and its writer leaves it alone until that frame is popped.
        unsafe { slice::from_raw_parts(self.cell_start(owner, cell, len), len) }
    }

    /// # Safety
    /// The cell is free in the caller's pool, or is a reply cell that the caller has read last.
    #[inline]
    pub unsafe fn cell_mut(&mut self, owner: usize, cell: u16, len: usize) -> &mut [u8] {
        // SAFETY: it is in bounds, and nobody reads it.
        unsafe { slice::from_raw_parts_mut(self.cell_start(owner, cell, len), len) }
    }
}

/// One rank's bell, for a thread that blocks on it.
pub struct BellFutex {
    segment: Segment,
    slot: usize,
}

impl BellFutex {
    pub fn new(segment: &Segment, slot: usize) -> BellFutex {
        BellFutex { segment: segment.clone(), slot }
    }

    pub fn wait(&self, timeout: Option<&futex::Timespec>) {
        // Any error is an early return: the word has changed, or a signal or the timeout came.
        let wait = |word: &_, value| _ = futex::wait(word, futex::Flags::empty(), value, timeout);
        self.segment.bell(self.slot).wait(wait);
    }
}

#[test]
#[should_panic(expected = "has overwritten the job's shared memory")]
fn a_length_that_reaches_beyond_the_ring_is_refused() {
    let geometry = Geometry::new(1, None, None);
    let segment = Segment::map(&Segment::create(&geometry).unwrap(), geometry).unwrap();
    // SAFETY: the memory is new, and no frame is pushed.
    let (_, reader) = unsafe { segment.ends(0, 0) };
    let ring = Lines::new(&segment.mapping, segment.offsets.rings, geometry.ring_lines());
    let first_stamp = 1;
    let word = (geometry.inline as u64 + 1) << 32 | first_stamp;
    // SAFETY: the line exists, and is empty.
    unsafe { ring.word(0) }.store(word, std::sync::atomic::Ordering::Relaxed);
    reader.front();
}
