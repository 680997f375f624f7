use std::sync::Arc;

use bytes::Bytes;
use ndarray::{Array, Array2, Array3, s};
use rankwise_datatype::{
    Buffer, BufferMut, Collect, Layout, LayoutError, RawBuffer, View, ViewMut,
};

use crate::derive::{PARTICLE, Particle};
use crate::{packed, unpack};

fn cube() -> Array3<u32> {
    Array::from_iter(0..120).into_shape_with_order((4, 5, 6)).unwrap()
}

#[test]
fn every_owner_of_a_slice_packs_it() {
    let bytes = [1u8, 2, 3];
    assert_eq!(packed(&bytes[..]), bytes);
    assert_eq!(packed(&Box::<[u8]>::from(bytes)), bytes);
    assert_eq!(packed(&Arc::<[u8]>::from(bytes)), bytes);
    assert_eq!(packed(&Bytes::copy_from_slice(&bytes)), bytes);
}

#[test]
fn results_take_the_shape_of_their_input() {
    assert_eq!((3.5f64.zeroed_like(), [1u8; 2].zeroed_like()), (0.0, [0; 2]));
    assert_eq!([1i32; 3][..].zeroed_like(), vec![0; 3]);
    assert_eq!(cube().slice(s![.., 1, ..;2]).zeroed_like(), Array2::zeros((4, 3)));
}

#[test]
fn ndarray_views_pack_in_logical_order_whatever_their_strides() {
    let cube = cube();
    let row = cube.slice(s![1, 2, ..]);
    for view in [
        cube.view(),
        cube.t(),
        cube.slice(s![1..3, ..;2, 1..5]),
        cube.slice(s![..;-1, 3..4, ..;-2]),
        cube.slice(s![.., 2..2, ..]),
        row.broadcast((2, 3, 6)).unwrap(),
    ] {
        let expected = packed(&view.iter().copied().collect::<Vec<_>>());
        assert_eq!(packed(&view), expected);
        assert_eq!(packed(&*view.into_dyn()), expected);
    }
}

#[test]
fn receiving_into_a_view_of_a_shared_array_changes_only_that_view() {
    let (original, mut expected) = (cube().into_shared(), cube());
    let mut face = original.clone().slice_move(s![..;-1, .., 2]);
    unpack(&mut face, &[0; 80]);
    assert_eq!((face.sum(), original.view()), (0, expected.view()));
    let mut own = cube();
    unpack(&mut own.slice_mut(s![..;-1, .., 2]), &[0; 80]);
    expected.slice_mut(s![.., .., 2]).fill(0);
    assert_eq!(own, expected);
}

#[test]
fn a_copy_between_strided_views_streams_through_a_smaller_buffer() {
    let from = Array::from_iter(0..30_000u64).into_shape_with_order((150, 200)).unwrap();
    let mut into = Array2::<u64>::zeros((200, 300));
    let (source, target) = (from.t().raw(), into.slice_mut(s![.., ..;2]).raw_mut());
    // SAFETY: both arrays are alive and have that many bytes.
    unsafe { RawBuffer::copy(&source, 0, &target, 0, source.len()) }.unwrap();
    assert_eq!(into.slice(s![.., ..;2]), from.t());
}

#[test]
fn a_view_selects_elements_or_fields() {
    let mut numbers: Vec<i32> = (0..7).collect();
    let every_third = Layout::vector(3, 1, 3, &Layout::of::<i32>()).unwrap();
    unpack(&mut ViewMut::new(&mut numbers, 1, &every_third).unwrap(), &packed(&[-1, -2, -3]));
    assert_eq!(numbers, [-1, 1, 2, -2, 4, 5, -3]);

    let particles = [PARTICLE; 5];
    let alternate = Layout::vector(3, 1, 2, &Layout::of::<Particle>()).unwrap();
    assert_eq!(packed(&View::new(&particles, 1, &alternate).unwrap()), packed(&[PARTICLE; 3]));
    let kind = Layout::hindexed(
        &[(1, std::mem::offset_of!(Particle, kind) as isize)],
        &Layout::of::<u16>(),
    );
    let kind = kind.unwrap().resized(0, size_of::<Particle>() as isize).unwrap();
    let kinds = View::<u16>::parts_of(&particles, 5, &kind).unwrap();
    assert_eq!((packed(&kinds), kinds.zeroed_like()), (packed(&[7u16; 5]), vec![0; 5]));
    assert!(matches!(View::new(&particles, 5, &kind), Err(LayoutError::NotElements { .. })));
}

#[test]
fn a_view_that_reaches_outside_its_slice_is_an_error() {
    let f64 = Layout::of::<f64>();
    let error = View::new(&[0.0f64; 4], 5, &f64).unwrap_err();
    assert_eq!(error.to_string(), "the layout reaches bytes 0..40 of a buffer of 32 bytes");
    let backwards = Layout::vector(2, 1, -1, &f64).unwrap();
    assert!(matches!(
        View::new(&[0.0f64; 4], 1, &backwards),
        Err(LayoutError::OutsideBuffer { low: -8, .. })
    ));
}

#[test]
fn a_view_whose_primitives_miss_the_slice_s_own_is_an_error() {
    let misplaced = |error| matches!(error, Some(LayoutError::Misplaced { .. }));
    assert!(misplaced(ViewMut::new(&mut [false; 4], 4, &Layout::of::<u8>()).err()));
    let askew = Layout::hvector(2, 1, 12, &Layout::of::<f64>()).unwrap();
    assert!(misplaced(View::new(&[0.0f64; 4], 1, &askew).err()));
    assert!(misplaced(View::<f64>::parts_of(&[PARTICLE; 2], 3, &Layout::of::<f64>()).err()));
}

#[test]
fn scattered_buffers_are_copied_whatever_the_lengths_of_their_runs() {
    let widths = [3, 200, 300, 1500];
    for (from, into) in widths.into_iter().flat_map(|from| widths.map(|into| (from, into))) {
        let source = Array2::from_shape_fn((6000 / from, from + 1), |(i, j)| (i * 2000 + j) as u32);
        let mut target = Array2::<u32>::zeros((6000 / into, into + 2));
        let (source, mut inner) = (source.slice(s![.., 1..]), target.slice_mut(s![.., 2..]));
        // SAFETY: both views have 6000 elements, in different arrays.
        unsafe { RawBuffer::copy(&source.raw(), 0, &inner.raw_mut(), 0, 6000 * 4) }.unwrap();
        assert!(inner.iter().eq(&source), "rows of {from} into rows of {into}");
        assert!(target.slice(s![.., ..2]).iter().all(|&gap| gap == 0));
    }
}

#[test]
fn a_layout_selects_from_slices_only() {
    let second = Layout::indexed(&[(1, 1)], &Layout::of::<u32>()).unwrap();
    let cube = cube();
    let selected = cube.raw().select::<u32>(&second).unwrap();
    assert_eq!(selected.contiguous(0, 4), Some(cube.as_ptr().wrapping_add(1).cast_mut().cast()));
    assert!(cube.t().raw().select::<u32>(&second).is_none());
    assert!(cube.raw().select::<f32>(&second).is_none());
    assert!([PARTICLE; 3][..].raw().select::<Particle>(&Layout::of::<Particle>()).is_some());
}

#[test]
fn a_struct_with_bools_and_no_padding_is_copied_onto_itself() {
    let pair = rankwise_datatype::Loc { value: 7u8, index: true };
    let mut pairs = vec![pair; 2];
    let raw = pairs.raw_mut();
    // SAFETY: both ranges are the very same memory, all of `pairs`.
    unsafe { RawBuffer::copy(&raw, 0, &raw, 0, raw.len()) }.unwrap();
    assert_eq!(pairs, [pair; 2]);
}
