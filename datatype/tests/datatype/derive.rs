#![forbid(unsafe_code)]

use rankwise_datatype::{Buffer, Datatype, Layout, Primitive, zeroed_vec};
use rankwise_macros::Datatype;

use crate::{packed, unpack};

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
pub struct Particle {
    pub alive: bool,
    pub position: [f64; 2],
    pub kind: u16,
}

pub const PARTICLE: Particle = Particle { alive: true, position: [1.5, -2.0], kind: 7 };

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
struct Tagged<T, const N: usize>(u8, [T; N]);

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
#[repr(C, packed)]
struct Tight(u8, u32);

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
#[repr(align(64))]
struct Roomy(f32);

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
struct Point(f32, f32);

#[derive(Clone, Copy, Debug, PartialEq, Datatype)]
#[datatype(crate = "rankwise_datatype")]
struct Nothing;

#[test]
fn fields_travel_in_declared_order_without_padding() {
    let one = [vec![1], packed(&[1.5f64, -2.0]), packed(&7u16)].concat();
    assert_eq!(packed(&vec![PARTICLE; 100]), one.repeat(100));
    assert_eq!(
        (Particle::PACKED, Particle::layout().extent()),
        (19, size_of::<Particle>() as isize)
    );
}

#[test]
fn a_received_bool_is_always_valid() {
    let mut particles = zeroed_vec::<Particle>(3);
    unpack(&mut particles, &[0xfe; 3 * 19]);
    assert!(packed(&particles).chunks(19).all(|particle| particle[..2] == [1, 0xfe]));
    let mut flags = [false; 3];
    unpack(&mut flags, &[0, 2, 255]);
    assert_eq!(packed(&flags), [0, 1, 1]);
    assert_eq!(flags.raw().contiguous_mut(0, 3), None);
}

#[test]
fn every_kind_of_struct_round_trips() {
    fn check<T: Datatype + PartialEq + std::fmt::Debug>(value: T, bytes: usize) {
        assert_eq!((T::PACKED, Layout::of::<T>().size()), (bytes, bytes));
        let mut copies = zeroed_vec::<T>(5);
        unpack(&mut copies, &packed(&[value; 5]));
        assert_eq!(copies, [value; 5]);
    }
    check(Tagged(1, [2u64, 3]), 17);
    check(Tagged(1, [2u16; 8]), 17);
    check(Tagged(9, [Tagged(8, [PARTICLE; 2]); 3]), 118);
    check(Tight(1, 2), 5);
    check(Roomy(1.0), 4);
    check(Point(1.0, 2.0), 8);
    check(Nothing, 0);
    check(Tagged(1, [Nothing; 4]), 1);
}

#[test]
fn only_a_struct_of_one_primitive_and_no_padding_is_dense() {
    assert_eq!(
        [Point::PRIMITIVE, Roomy::PRIMITIVE, Tight::PRIMITIVE],
        [Some(Primitive::F32), None, None]
    );
}
