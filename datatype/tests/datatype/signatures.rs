use std::collections::HashSet;
use std::ptr;

use rankwise_datatype::Primitive::{self, *};
use rankwise_datatype::{Buffer, Complex, Layout, Loc, RawBuffer, Signature};

use crate::model::for_random_layouts;

/// A buffer of those primitives that is built without any layout.
fn flat(primitives: impl IntoIterator<Item = Primitive>) -> RawBuffer {
    let one = |primitive: Primitive| RawBuffer::dense(ptr::null_mut(), primitive.size(), primitive);
    RawBuffer::concat(&primitives.into_iter().map(one).collect::<Vec<_>>())
}

fn whole(raw: &RawBuffer) -> Signature {
    raw.signature(0, raw.len())
}

#[test]
fn a_range_s_signature_depends_only_on_its_primitives() {
    for_random_layouts(1000, |rng, layout, map| {
        let raw = RawBuffer::new(ptr::null_mut(), 3, layout).unwrap();
        let all = map.entries.iter().map(|entry| entry.0).collect::<Vec<_>>().repeat(3);
        let start = rng.usize(..=all.len());
        let range = &all[start..rng.usize(start..=all.len())];
        let bytes = |run: &[Primitive]| run.iter().map(|primitive| primitive.size()).sum();
        let (offset, len) = (bytes(&all[..start]), bytes(range));
        let got = raw.signature(offset, len);
        assert_eq!(got, whole(&flat(range.iter().copied())));
        assert_eq!(
            got.signless(),
            whole(&flat(range.iter().map(|primitive| primitive.signless()))).signless()
        );
        if range.is_empty() || range.contains(&Byte) {
            return assert_eq!(got, Signature::ANY);
        }
        assert_eq!(
            got == Signature::of(range[0]),
            range.iter().all(|&primitive| primitive == range[0])
        );
        let mut changed = range.to_vec();
        let victim = &mut changed[rng.usize(..range.len())];
        *victim = if *victim == F32 { F64 } else { F32 };
        assert!(!got.signless().accepts(whole(&flat(changed)).signless()));
    });
}

#[test]
fn the_grouping_of_one_primitive_does_not_matter() {
    for raw in [[0.0f64; 4][..].raw(), [[0.0f64; 4]].raw(), [Complex::new(0.0f64, 0.0); 2].raw()] {
        assert_eq!(whole(&raw), Signature::of(F64));
    }
}

#[test]
fn four_f32_are_not_four_i32_and_both_are_named() {
    let (sent, expected) = (whole(&[0f32; 4].raw()), whole(&[0i32; 4].raw()));
    assert!(!expected.accepts(sent) && !expected.signless().accepts(sent.signless()));
    assert_eq!([sent.describe(16), expected.describe(16)], ["4 x f32", "4 x i32"]);
    assert_eq!(whole(&flat([I32, F64])).describe(24), "24 bytes of mixed types starting with i32");
}

#[test]
fn bytes_match_anything_but_a_serde_value() {
    let (any, value, typed) = (Signature::ANY, Signature::VALUE, Signature::of(U8));
    assert!(any.accepts(typed) && typed.accepts(any) && value.accepts(value.signless()));
    assert!(
        !any.accepts(value)
            && !value.accepts(any)
            && !typed.accepts(value)
            && !value.accepts(typed)
    );
    assert_eq!(value.describe(3), "a serde value (`send_value`, `recv_value`)");
}

#[test]
fn signs_matter_until_they_are_dropped() {
    for (a, b) in [([I32, U32], [U32, U32]), ([F64, I32], [F64, U32]), ([I8, F32], [U8, F32])] {
        let (a, b) = (whole(&flat(a)), whole(&flat(b)));
        assert!(!a.accepts(b) && a.signless().accepts(b.signless()));
    }
}

#[test]
fn a_range_that_ends_inside_a_primitive_matches_no_typed_message() {
    assert!(![0f64; 2].raw().signature(0, 12).accepts(Signature::of(F64)));
    let pairs = RawBuffer::new(ptr::null_mut(), 2, &Layout::of::<Loc<f64, i32>>()).unwrap();
    assert!(pairs.signature(0, 12).accepts(whole(&flat([F64, I32]))));
    assert!(!pairs.signature(0, 10).accepts(whole(&flat([F64, I32]))));
    assert!(!pairs.signature(0, 10).accepts(whole(&flat([F64, I16]))));
}

#[test]
fn a_trillion_structs_have_a_signature_at_once() {
    let pair = Layout::of::<Loc<f64, i32>>();
    let nested = Layout::structure(&[
        (1 << 20, 0, pair.clone()),
        (1, 0, Layout::of::<f64>()),
        (1, 8, Layout::of::<i32>()),
    ]);
    let a = RawBuffer::new(ptr::null_mut(), (1 << 40) + (1 << 20), &pair).unwrap();
    let b = RawBuffer::new(ptr::null_mut(), 1 << 20, &nested.unwrap()).unwrap();
    assert_eq!((a.len(), whole(&a)), (b.len(), whole(&b)));
}

/// The signature of 18 fields, of which those in `mask` are `set` and the others `clear`.
fn compute_signature(mask: usize, clear: Primitive, set: Primitive) -> Signature {
    whole(&flat((0..18).map(|index| if mask >> index & 1 == 1 { set } else { clear })))
}

#[test]
fn no_two_of_65536_structs_share_a_signature() {
    // With a hash of 26 bits, about 32 pairs would collide.
    let masks = || (0..1 << 16).map(|mask| mask << 2 | 2);
    let by_sign: HashSet<_> = masks().map(|mask| compute_signature(mask, I32, U32)).collect();
    let by_width: HashSet<_> =
        masks().map(|mask| compute_signature(mask, I32, F32).signless()).collect();
    assert_eq!((by_sign.len(), by_width.len()), (1 << 16, 1 << 16));
    for signatures in [by_sign, by_width] {
        let first = signatures.iter().next().unwrap().to_bits();
        let varying = signatures.iter().fold(0, |bits, it| bits | it.to_bits() ^ first);
        assert!(varying.count_ones() >= 48 && varying >> Signature::BITS == 0, "{varying:x}");
    }
}

#[test]
fn erased_signs_match_either_sign_after_transmission() {
    let transmit = |signature: Signature| Signature::from_bits(signature.to_bits());
    for [sent, other] in [[[I32, F64], [U32, F64]], [[I32, U32], [U32, U32]], [[I8, U8], [U8, I8]]]
    {
        let (sent, other, unlike) =
            (whole(&flat(sent)), whole(&flat(other)), whole(&flat([F64, I32])));
        let erased = transmit(sent.erase_signs());
        assert!(sent.accepts(erased) && other.accepts(erased) && !unlike.accepts(erased));
        assert!(sent.erase_signs().accepts(transmit(sent)) && !other.accepts(transmit(sent)));
        assert_eq!(erased.describe(12), sent.describe(12));
    }
}
