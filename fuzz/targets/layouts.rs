//! Layouts from any arguments: each is refused, or packs and unpacks as its type map says.

#![no_main]

use arbitrary::Arbitrary;
use rankwise::datatype::{Layout, LayoutError, Order, Primitive, RawBuffer};

/// The most primitives whose map is written out.
const MAPPED: usize = 600;

/// Mostly small, and sometimes at the edge of what fits.
#[derive(Arbitrary, Debug, Clone, Copy)]
enum Number {
    Tiny(u8),
    Small(i8),
    NearPower(u8, i8),
}

impl Number {
    fn signed(self) -> isize {
        match self {
            Number::Tiny(number) => (number % 5).into(),
            Number::Small(number) => number.into(),
            Number::NearPower(power, by) => (1isize << (power % 64)).wrapping_add(by.into()),
        }
    }

    fn count(self) -> usize {
        self.signed().unsigned_abs()
    }
}

/// A constructor. Each takes the newest layout, and a struct any earlier ones.
#[derive(Arbitrary, Debug)]
enum Make {
    Primitive(u8),
    Vector { count: Number, block: Number, stride: Number, in_bytes: bool },
    Indexed { blocks: Vec<(Number, Number)>, in_bytes: bool },
    Struct(Vec<(Number, Number, u8)>),
    Subarray([[Number; 3]; 2]),
    Resized(Number, Number),
}

/// Each primitive and its displacement, unless there are too many.
type Map = Option<Vec<(Primitive, i128)>>;
type Mapped = (Layout, Map);

/// The map of blocks of (count, displacement in bytes, element).
fn blocks<'a>(blocks: impl Iterator<Item = (usize, i128, &'a Mapped)>) -> Map {
    let mut whole = Vec::new();
    for (index, (count, at, (layout, map))) in blocks.enumerate() {
        (index <= MAPPED && count <= MAPPED).then_some(())?;
        for by in (0..count as i128).map(|copy| at + copy * layout.extent() as i128) {
            whole.extend(map.as_ref()?.iter().map(|&(primitive, at)| (primitive, at + by)));
            (whole.len() <= MAPPED).then_some(())?;
        }
    }
    Some(whole)
}

fn primitive(index: u8) -> Mapped {
    let primitive = Primitive::ALL[usize::from(index) % Primitive::ALL.len()];
    (Layout::primitive(primitive), Some(vec![(primitive, 0)]))
}

fn make(how: &Make, made: &[Mapped]) -> Result<Mapped, LayoutError> {
    let newest = made.last().unwrap();
    let (element, extent) = (&newest.0, newest.0.extent() as i128);
    let unit = |in_bytes| if in_bytes { 1 } else { extent };
    Ok(match *how {
        Make::Primitive(index) => primitive(index),
        Make::Vector { count, block, stride, in_bytes } => {
            let (count, block, stride) = (count.count(), block.count(), stride.signed());
            let new = if in_bytes { Layout::hvector } else { Layout::vector };
            let layout = new(count, block, stride, element)?;
            let at = |index| index as i128 * stride as i128 * unit(in_bytes);
            (layout, blocks((0..count).map(|index| (block, at(index), newest))))
        }
        Make::Indexed { blocks: ref list, in_bytes } => {
            let list: Vec<_> = list.iter().map(|(n, at)| (n.count(), at.signed())).collect();
            let new = if in_bytes { Layout::hindexed } else { Layout::indexed };
            let placed = list.iter().map(|&(n, at)| (n, at as i128 * unit(in_bytes), newest));
            (new(&list, element)?, blocks(placed))
        }
        Make::Struct(ref fields) => {
            let fields = fields.iter().map(|&(count, at, which)| {
                (count.count(), at.signed(), &made[usize::from(which) % made.len()])
            });
            let list: Vec<_> = fields.clone().map(|(n, at, of)| (n, at, of.0.clone())).collect();
            (Layout::structure(&list)?, blocks(fields.map(|(n, at, of)| (n, at as i128, of))))
        }
        Make::Subarray(axes) => {
            let [sizes, subsizes, starts] = [0, 1, 2].map(|at| axes.map(|axis| axis[at].count()));
            let layout = Layout::subarray(&sizes, &subsizes, &starts, Order::C, element)?;
            let at = |row| (starts[0] + row) as i128 * sizes[1] as i128 + starts[1] as i128;
            (layout, blocks((0..subsizes[0]).map(|row| (subsizes[1], at(row) * extent, newest))))
        }
        Make::Resized(lb, extent) => {
            (element.resized(lb.signed(), extent.signed())?, newest.1.clone())
        }
    })
}

/// Packs and unpacks a range of `count` copies, in memory that has just their bytes.
fn check(mapped: &Mapped, count: usize, range: [u16; 2]) -> Option<()> {
    let layout = &mapped.0;
    let _ = (format!("{layout:?}"), layout.primitives_in(count));
    let size = RawBuffer::new(std::ptr::null_mut(), count, layout).ok()?.len();
    let map = blocks([(count, 0, mapped)].into_iter())?;
    let bytes = |&(of, at): &(Primitive, i128)| (at..).take(of.size()).map(move |at| (of, at));
    let places: Vec<_> = map.iter().flat_map(bytes).collect();
    assert_eq!(size, places.len());
    assert_eq!(layout.primitives_in(size), Some(map.len()));
    let low = places.iter().map(|place| place.1).min()?;
    let high = places.iter().map(|place| place.1).max()? + 1;
    if count == 1 {
        assert_eq!((layout.true_lb() as i128, layout.true_extent() as i128), (low, high - low));
    }
    let span = usize::try_from(high - low).ok().filter(|&span| span < 1 << 14)?;
    let mut memory: Vec<u8> = (0..span).map(|at| (at % 251) as u8).collect();
    let mut expected = memory.clone();
    let base = memory.as_mut_ptr().wrapping_sub(low as usize);
    let raw = RawBuffer::new(base, count, layout).unwrap();
    let start = usize::from(range[0]) % size;
    let places = &places[start..size - usize::from(range[1]) % (size - start)];
    let places: Vec<_> = places.iter().map(|&(of, at)| (of, (at - low) as usize)).collect();

    let mut packed = vec![0; places.len()];
    // SAFETY: by the map, the range lies in `memory`. The sanitizer sees any access outside.
    unsafe { raw.pack(start, &mut packed) };
    assert!(places.iter().map(|&(_, at)| expected[at]).eq(packed.iter().copied()));

    packed.reverse();
    let mut written = vec![false; span];
    for (&(of, at), &byte) in places.iter().zip(&packed) {
        // MPI forbids receiving into a layout that overlaps itself.
        (!std::mem::replace(&mut written[at], true)).then_some(())?;
        expected[at] = if of == Primitive::Bool { byte.min(1) } else { byte };
    }
    // SAFETY: as above.
    unsafe { raw.unpack(start, &packed) };
    assert_eq!(memory, expected);
    Some(())
}

libfuzzer_sys::fuzz_target!(|input: (u8, Number, [u16; 2], Vec<Make>)| {
    let (first, count, range, steps) = input;
    let mut made = vec![primitive(first)];
    for step in steps.iter().take(12) {
        made.extend(make(step, &made));
    }
    check(made.last().unwrap(), count.count(), range);
});
