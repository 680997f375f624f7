//! Layouts nest to any depth: nothing recurses once for each level, or takes quadratic time.

use std::collections::VecDeque;

use rankwise_datatype::Primitive::{self, Bool, I8, U8};
use rankwise_datatype::{Buffer, Layout, LayoutError, Order, RawBuffer, View};

const DEPTH: usize = 100_000;

fn run_on_small_stack(body: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(body).unwrap().join().unwrap();
}

/// Checks every query and transfer of `layout`, whose type map of one-byte primitives is `map`.
fn check_layout(layout: &Layout, map: &[(Primitive, isize)]) {
    let mut memory: Vec<_> =
        (0..layout.true_extent()).map(|index| (index % 3 == 0).into()).collect();
    let expected: Vec<u8> = map.iter().map(|&(_, offset)| memory[offset as usize]).collect();
    let raw = RawBuffer::new(memory.as_mut_ptr(), 1, layout).unwrap();
    let (mut packed, middle) = (vec![9; map.len()], map.len() / 3);
    // SAFETY: `memory` covers the layout, and `packed` has its size.
    unsafe {
        raw.pack(0, &mut packed[..middle]);
        raw.pack(middle, &mut packed[middle..]);
        assert!(packed == expected);
        packed.iter_mut().for_each(|byte| *byte ^= 1);
        raw.unpack(0, &packed);
    }
    assert!(map.iter().map(|&(_, offset)| memory[offset as usize]).eq(packed));

    let offsets = layout.blocks().flat_map(|(offset, len)| offset..offset + len as isize);
    let primitives =
        layout.runs().flat_map(|(primitive, count)| std::iter::repeat_n(primitive, count));
    assert!(primitives.zip(offsets).eq(map.iter().copied()));
    for range in [0..map.len(), 0..middle, middle..map.len(), middle..2 * middle] {
        let fields =
            map[range.clone()].iter().map(|&(primitive, _)| (1, 0, Layout::primitive(primitive)));
        let flat = Layout::structure(&Vec::from_iter(fields)).unwrap();
        assert_eq!(raw.signature(range.start, range.len()), flat.signature());
        assert_eq!(layout.primitives_in(range.end), Some(range.end));
    }
}

#[test]
fn every_constructor_nests_deeply() {
    type Constructor = fn(&Layout) -> Result<Layout, LayoutError>;
    let constructors: [Constructor; _] = [
        |inner| Layout::contiguous(1, inner),
        |inner| Layout::vector(1, 1, 2, inner),
        |inner| Layout::hvector(1, 1, 2, inner),
        |inner| Layout::indexed(&[(1, 0), (0, 1)], inner),
        |inner| Layout::hindexed(&[(1, 0)], inner),
        |inner| Layout::structure(&[(1, 0, inner.clone())]),
        |inner| Layout::subarray(&[1], &[1], &[0], Order::C, inner),
        |inner| inner.resized(0, 4),
    ];
    run_on_small_stack(move || {
        let pair = Layout::structure(&[(1, 2, Layout::of::<u8>()), (1, 0, Layout::of::<i8>())]);
        for constructor in constructors {
            let layout = (0..DEPTH).try_fold(pair.clone().unwrap(), |inner, _| constructor(&inner));
            check_layout(&layout.unwrap(), &[(U8, 2), (I8, 0)]);
        }
    });
}

/// Adds a field at each level, `stride` bytes above the last. It is packed before the inner
/// struct at the levels that `is_first` accepts.
fn nest_structs(
    primitives: &[Primitive],
    stride: isize,
    is_first: fn(usize) -> bool,
) -> (Layout, Vec<(Primitive, isize)>) {
    let (mut layout, mut map) = (Layout::of::<u8>(), VecDeque::from([(U8, 0)]));
    for level in 1..=DEPTH {
        let (primitive, offset) = (primitives[level % primitives.len()], level as isize * stride);
        let mut fields = [(1, 0, layout), (1, offset, Layout::primitive(primitive))];
        if is_first(level) {
            fields.reverse();
            map.push_front((primitive, offset));
        } else {
            map.push_back((primitive, offset));
        }
        layout = Layout::structure(&fields).unwrap();
    }
    (layout, map.into())
}

#[test]
fn structs_that_grow_at_each_level_nest_deeply() {
    run_on_small_stack(|| {
        for is_first in [|_| false, |_| true, |level| level % 2 == 0] {
            for stride in [1, 2] {
                let (layout, map) = nest_structs(&[U8, Bool, I8], stride, is_first);
                check_layout(&layout, &map);
            }
        }
    });
}

#[test]
fn a_view_checks_a_deep_layout() {
    run_on_small_stack(|| {
        let (layout, map) = nest_structs(&[U8], 2, |level| level % 2 == 0);
        // A slice of mixed structs needs a check of each primitive.
        #[derive(Clone, Copy, rankwise_macros::Datatype)]
        #[datatype(crate = "rankwise_datatype")]
        #[repr(C)]
        struct Pair(u8, i8);
        let pairs = vec![Pair(1, 2); map.len()];
        assert_eq!(View::<u8>::parts_of(&pairs, 1, &layout).unwrap().raw().len(), map.len());
    });
}
