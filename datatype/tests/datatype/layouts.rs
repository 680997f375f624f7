use std::ops::Range;
use std::ptr;

use fastrand::Rng;
use rankwise_datatype::{Layout, LayoutError, Order, Primitive, RawBuffer};

use crate::model::{TypeMap, for_random_layouts};

/// Random memory that holds copies of a layout.
struct Placed {
    memory: Vec<u8>,
    raw: RawBuffer,
    /// For each packed byte, its index in `memory` and whether it is a bool.
    places: Vec<(usize, bool)>,
}

impl Placed {
    fn new(rng: &mut Rng, count: usize, layout: &Layout, map: &TypeMap) -> Placed {
        let all = TypeMap::default().with(count, 0, map);
        let (low, high) = all.true_bounds();
        let mut memory = vec![0; (high - low) as usize + 16];
        rng.fill(&mut memory);
        let raw =
            RawBuffer::new(memory.as_mut_ptr().wrapping_offset(8 - low), count, layout).unwrap();
        let place = |(at, primitive)| ((at + 8 - low) as usize, primitive == Primitive::Bool);
        Placed { memory, raw, places: all.bytes().into_iter().map(place).collect() }
    }

    fn random(rng: &mut Rng, layout: &Layout, map: &TypeMap) -> Placed {
        let count = if layout.size() < 40 && map.extent().abs() < 500 && rng.bool() {
            rng.usize(..150)
        } else {
            rng.usize(..4)
        };
        Placed::new(rng, count, layout, map)
    }

    fn range(&self, rng: &mut Rng) -> Range<usize> {
        let len = self.places.len();
        let start = rng.usize(..=len);
        [0..len, start..rng.usize(start..=len), start..len.min(start + rng.usize(..20))]
            [rng.usize(..3)]
        .clone()
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.places[range].iter().map(|&(at, _)| self.memory[at]).collect()
    }

    /// The memory as it should be after `bytes` are unpacked at `start`.
    fn written(&self, start: usize, bytes: &[u8]) -> Vec<u8> {
        let mut memory = self.memory.clone();
        for (&(at, bool), &byte) in self.places[start..].iter().zip(bytes) {
            memory[at] = if bool { byte.min(1) } else { byte };
        }
        memory
    }

    fn overlaps_itself(&self) -> bool {
        let mut seen = vec![false; self.memory.len()];
        self.places.iter().any(|&(at, _)| std::mem::replace(&mut seen[at], true))
    }

    fn check_pack(&self, range: Range<usize>) {
        let mut got = vec![0; range.len()];
        // SAFETY: the range is inside the buffer, which lies in `memory`.
        unsafe { self.raw.pack(range.start, &mut got) };
        assert_eq!(got, self.read(range));
    }

    fn check_unpack(&self, rng: &mut Rng, range: Range<usize>) {
        let bytes: Vec<_> = range.clone().map(|_| rng.u8(..) * rng.u8(..2)).collect();
        let expected = self.written(range.start, &bytes);
        // SAFETY: the range is inside the buffer, which lies in `memory`.
        unsafe { self.raw.unpack(range.start, &bytes) };
        assert_eq!(self.memory, expected);
    }

    fn check_contiguous(&self, range: Range<usize>) {
        let places = &self.places[range.clone()];
        let Some(&(first, _)) = places.first() else { return };
        let one_run = places.iter().zip(first..).all(|(&(at, _), next)| at == next);
        let expected = one_run.then(|| self.memory[first..].as_ptr().cast_mut());
        assert_eq!(self.raw.contiguous(range.start, range.len()), expected);
        let writable = expected.filter(|_| places.iter().all(|&(_, bool)| !bool));
        assert_eq!(self.raw.contiguous_mut(range.start, range.len()), writable);
    }
}

#[test]
fn sizes_and_bounds_are_those_of_the_type_map() {
    for_random_layouts(3000, |_, layout, map| {
        assert_eq!(layout.size(), map.entries.iter().map(|entry| entry.0.size()).sum());
        assert_eq!((layout.lb(), layout.lb() + layout.extent()), map.bounds());
        assert_eq!((layout.true_lb(), layout.true_lb() + layout.true_extent()), map.true_bounds());
    });
}

#[test]
fn runs_blocks_and_counts_follow_the_type_map() {
    for_random_layouts(1000, |rng, layout, map| {
        let runs = map.entries.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.len()));
        assert!(layout.runs().eq(runs));
        let bytes = map.bytes();
        let blocks = bytes.chunk_by(|a, b| a.0 + 1 == b.0).map(|block| (block[0].0, block.len()));
        assert!(layout.blocks().eq(blocks));
        let count = rng.usize(..=3 * map.entries.len());
        let mut sizes = map.entries.iter().cycle().map(|entry| entry.0.size());
        let bytes = sizes.by_ref().take(count).sum();
        assert_eq!(layout.primitives_in(bytes), Some(count));
        assert_eq!(layout.primitives_in(bytes + 1), (sizes.next() == Some(1)).then_some(count + 1));
    });
}

#[test]
fn any_range_packs_and_unpacks_its_own_bytes_and_no_others() {
    for_random_layouts(1500, |rng, layout, map| {
        let placed = Placed::random(rng, layout, map);
        let writable = !placed.overlaps_itself();
        for _ in 0..5 {
            let range = placed.range(rng);
            placed.check_pack(range.clone());
            placed.check_contiguous(range.clone());
            if writable {
                placed.check_unpack(rng, range);
            }
        }
    });
}

#[test]
fn strided_blocks_of_every_length_round_trip() {
    let mut rng = Rng::with_seed(1);
    for len in 1..140 {
        let layout = Layout::vector(19, len, len as isize + 3, &Layout::of::<u8>()).unwrap();
        let mut map = TypeMap::default();
        map.entries =
            (0..19 * len).map(|at| (Primitive::U8, (at + at / len * 3) as isize)).collect();
        let placed = Placed::new(&mut rng, 1, &layout, &map);
        placed.check_pack(0..19 * len);
        placed.check_unpack(&mut rng, 0..19 * len);
    }
}

#[test]
fn copies_go_from_any_layout_to_any_other() {
    let mut previous: Option<Placed> = None;
    for_random_layouts(1500, |rng, layout, map| {
        let into = Placed::random(rng, layout, map);
        if let Some(from) = previous.take().filter(|_| !into.overlaps_itself()) {
            let (source, target) = (from.range(rng), into.range(rng));
            let len = source.len().min(target.len());
            let expected = into.written(target.start, &from.read(source.clone())[..len]);
            // SAFETY: both ranges are inside their buffers, which are apart.
            unsafe { RawBuffer::copy(&from.raw, source.start, &into.raw, target.start, len) }
                .unwrap();
            assert_eq!(into.memory, expected);
        }
        previous = Some(into);
    });
}

#[test]
fn a_concatenation_packs_its_parts_side_by_side() {
    let mut parts: Vec<Placed> = Vec::new();
    for_random_layouts(600, |rng, layout, map| {
        parts.push(Placed::random(rng, layout, map));
        if parts.len() == 4 {
            let all: Vec<_> =
                parts.iter().flat_map(|part| part.read(0..part.places.len())).collect();
            let raw =
                RawBuffer::concat(&parts.iter().map(|part| part.raw.clone()).collect::<Vec<_>>());
            assert_eq!(raw.len(), all.len());
            let start = rng.usize(..=all.len());
            let mut got = vec![0; rng.usize(..=all.len() - start)];
            // SAFETY: the range is inside the parts, which are alive.
            unsafe { raw.pack(start, &mut got) };
            assert_eq!(got, all[start..start + got.len()]);
            parts.clear();
        }
    });
}

#[test]
fn a_concatenation_is_contiguous_within_parts_and_across_those_that_touch() {
    let mut memory = [0u8; 64];
    let base = memory.as_mut_ptr();
    let part = |at, len| RawBuffer::dense(base.wrapping_add(at), len, Primitive::U8);
    let raw = RawBuffer::concat(&[part(0, 8), part(50, 0), part(8, 8), part(32, 8)]);
    assert_eq!(raw.contiguous(0, 16), Some(base));
    assert_eq!(raw.contiguous_mut(18, 6), Some(base.wrapping_add(34)));
    assert_eq!((raw.contiguous(12, 8), raw.contiguous(20, 5)), (None, None));
}

#[test]
fn a_null_base_takes_addresses_as_displacements() {
    let (a, b) = (Box::new(7u32), Box::new(9u32));
    let blocks = [&*a, &*b].map(|value| (1, ptr::from_ref(value).expose_provenance() as isize));
    let raw = RawBuffer::new(
        ptr::null_mut(),
        1,
        &Layout::hindexed(&blocks, &Layout::of::<u32>()).unwrap(),
    );
    let mut got = [0; 8];
    // SAFETY: the layout names the two boxes.
    unsafe { raw.unwrap().pack(0, &mut got) };
    assert_eq!(got[..], crate::packed(&[7u32, 9]));
}

#[test]
fn an_indexed_type_whose_only_block_is_empty_has_no_bounds() {
    let layout = Layout::indexed(&[(0, 5)], &Layout::of::<i32>()).unwrap();
    assert_eq!((layout.size(), layout.lb(), layout.extent()), (0, 0, 0));
}

#[test]
fn a_regular_layout_of_terabytes_is_addressed_without_walking_it() {
    let layout = Layout::vector(1 << 40, 2, 3, &Layout::of::<f64>()).unwrap();
    let raw = RawBuffer::new(ptr::null_mut(), 2, &layout).unwrap();
    assert_eq!(raw.contiguous(16 << 39, 16).map(<*mut u8>::addr), Some(24 << 39));
}

#[test]
fn impossible_layouts_are_errors() {
    let f64 = Layout::of::<f64>();
    for result in [
        Layout::contiguous(usize::MAX / 8, &f64),
        Layout::vector(2, 1, isize::MAX, &f64),
        Layout::hvector(1 << 61, 1, 0, &f64),
        Layout::hindexed(&[(1, isize::MIN), (1, 0)], &f64),
        Layout::subarray(&[1 << 40; 2], &[1; 2], &[0; 2], Order::C, &f64),
        f64.resized(1, isize::MAX),
    ] {
        assert_eq!(result.unwrap_err(), LayoutError::Overflow);
    }
    assert!(RawBuffer::new(ptr::null_mut(), usize::MAX, &f64).is_err());
    let error = Layout::subarray(&[4, 4], &[2, 2], &[0, 3], Order::C, &f64).unwrap_err();
    assert_eq!(error.to_string(), "dimension 1 has 4 elements, too few for a subarray of 2 from 3");
    assert!(Layout::subarray(&[4, 4], &[2], &[0, 0], Order::C, &f64).is_err());
}
