use std::fmt::Debug;

use fastrand::Rng;
use rankwise_datatype::op::{self, *};
use rankwise_datatype::{
    Builtin, Complex, Datatype, ElementKind, Loc, Primitive, Reducer, bf16, f16, zeroed_vec,
};

use crate::derive::{PARTICLE, Particle};
use crate::{packed, unpack};

/// Reduces at an odd address, into operand `target` or, if there is no such operand, apart.
fn reduce_into<T: Datatype>(reducer: &Reducer, operands: &[Vec<T>], target: usize) -> Vec<T> {
    let bytes = operands[0].len() * T::PACKED;
    let mut memory: Vec<_> =
        operands.iter().map(|operand| [&[0][..], &packed(operand), &[0xaa]].concat()).collect();
    memory.push(vec![0xaa; bytes + 2]);
    let pointers: Vec<_> =
        memory.iter_mut().map(|memory| memory[1..].as_mut_ptr().cast_const()).collect();
    let target = target.min(operands.len());
    // SAFETY: each pointer has `bytes` of its own.
    unsafe { reducer.reduce(&pointers[..operands.len()], pointers[target].cast_mut(), bytes) };
    assert_eq!(memory[target][bytes + 1], 0xaa);
    let mut result = zeroed_vec(operands[0].len());
    unpack(&mut result, &memory[target][1..=bytes]);
    result
}

fn reduce<T: Datatype>(op: impl Op<T>, operands: &[Vec<T>]) -> Vec<T> {
    reduce_into(&op.reducer(), operands, usize::MAX)
}

/// The binomial tree, as rounds of combining neighbours.
fn tree<T: Copy>(mut values: Vec<T>, combine: fn(T, T) -> T) -> T {
    while values.len() > 1 {
        values =
            values.chunks(2).map(|pair| pair.iter().copied().reduce(combine).unwrap()).collect();
    }
    values[0]
}

type Shapes<'a> = &'a mut dyn Iterator<Item = (usize, usize)>;

fn check_shapes<T: Datatype + Debug>(
    reducer: Reducer,
    combine: fn(T, T) -> T,
    random: fn(&mut Rng) -> T,
    shapes: Shapes,
) {
    let mut rng = Rng::with_seed(4);
    for (count, len) in shapes {
        let operands: Vec<Vec<T>> =
            (0..count).map(|_| (0..len).map(|_| random(&mut rng)).collect()).collect();
        let column =
            |index| tree(operands.iter().map(|operand: &Vec<T>| operand[index]).collect(), combine);
        let expected: Vec<T> = (0..len).map(column).collect();
        let got = reduce_into(&reducer, &operands, rng.usize(..count * 3 / 2 + 1));
        assert!(
            packed(&got) == packed(&expected),
            "{reducer:?}, {count} x {len}: {got:?} is not {expected:?}"
        );
    }
}

/// Every count of operands from 1 to 20, at a length with vector chunks and a tail.
fn check<T: Datatype + Debug>(op: impl Op<T>, combine: fn(T, T) -> T, random: fn(&mut Rng) -> T) {
    check_shapes(
        op.reducer(),
        combine,
        random,
        &mut (1..=20).map(|count| (count, 260 / T::PACKED + count % 5)),
    );
}

fn ill_conditioned(rng: &mut Rng) -> f64 {
    (rng.f64() - 0.5) * f64::from(1 << rng.u8(..30))
}

#[test]
fn float_sums_follow_the_tree_at_every_count_and_length() {
    let mut shapes = (1..=20).flat_map(|count| (1..=200).map(move |len| (count, len)));
    check_shapes(Op::<f64>::reducer(Sum), |a, b| a + b, ill_conditioned, &mut shapes);
}

#[test]
fn hundreds_of_operands_follow_the_tree_across_blocks() {
    let shapes = [(9, 2100), (64, 300), (65, 1100), (73, 3), (513, 3), (600, 260)];
    for reducer in [Op::<f64>::reducer(Sum), (|a: f64, b: f64| a + b).reducer()] {
        check_shapes(reducer, |a, b| a + b, ill_conditioned, &mut shapes.into_iter());
    }
}

#[test]
fn integer_operators_equal_their_scalar_definitions() {
    macro_rules! integers {
        ($($type:ident)*) => {$(
            check(Sum, $type::wrapping_add, |rng| rng.u128(..) as $type);
            check(Product, $type::wrapping_mul, |rng| rng.u128(..) as $type | 1);
            check(Min, $type::min, |rng| rng.u128(..) as $type);
            check(Max, $type::max, |rng| rng.u128(..) as $type);
            check(BitAnd, |a, b| a & b, |rng| !((1 as $type) << rng.u32(..$type::BITS)));
            check(BitOr, |a, b| a | b, |rng| (1 as $type) << rng.u32(..$type::BITS));
            check(BitXor, |a, b| a ^ b, |rng| rng.u128(..) as $type);
            check(And, |a, b| $type::from(a != 0 && b != 0), |rng| $type::from(rng.u8(..9) > 0) << rng.u32(..$type::BITS));
            check(Or, |a, b| $type::from(a != 0 || b != 0), |rng| $type::from(rng.u8(..9) == 0) << rng.u32(..$type::BITS));
            check(Xor, |a, b| $type::from((a != 0) != (b != 0)), |rng| $type::from(rng.bool()) << rng.u32(..$type::BITS));
        )*};
    }
    integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
    check(And, |a, b| a && b, |rng| rng.u8(..9) > 0);
    check(Or, |a, b| a || b, |rng| rng.u8(..9) == 0);
    check(Xor, |a, b| a != b, Rng::bool);
}

#[test]
fn float_and_complex_operators_equal_their_scalar_definitions() {
    macro_rules! floats {
        ($($type:ident $random:expr),*) => {$(
            check(Sum, |a, b| a + b, $random);
            check(Product, |a, b| a * b, $random);
            check(Min, $type::min, $random);
            check(Max, $type::max, $random);
        )*};
    }
    fn near_one(rng: &mut Rng) -> f32 {
        rng.f32() * 3.0 - 1.5
    }
    floats!(f32 near_one, f64 ill_conditioned, f16 |rng| f16::from_f32(near_one(rng)), bf16 |rng| bf16::from_f32(near_one(rng)));
    check(Sum, |a, b| a + b, |rng| Complex::new(rng.f64(), rng.f64()));
    check(Product, |a, b| a * b, |rng| Complex::new(rng.f64(), rng.f64()));
    check(Product, |a, b| a * b, |rng| Complex::new(near_one(rng), near_one(rng)));
    check::<[i16; 2]>(
        Max,
        |[a, b], [c, d]| [i16::max(a, c), i16::max(b, d)],
        |rng| [rng.i16(..), rng.i16(..)],
    );
}

#[test]
fn every_half_precision_value_adds_and_multiplies_as_the_half_crate_does() {
    let mut rng = Rng::with_seed(5);
    macro_rules! halves {
        ($($type:ident)*) => {$(
            let all: Vec<_> = (0..=u16::MAX).map($type::from_bits).collect();
            let mut others = all.clone();
            rng.shuffle(&mut others);
            for operands in [[all.clone(), others], [all.clone(), all]] {
                let (sums, products) = (reduce(Sum, &operands), reduce(Product, &operands));
                for (index, (a, b)) in operands[0].iter().zip(&operands[1]).enumerate() {
                    for (got, expected) in [(sums[index], a + b), (products[index], a * b)] {
                        assert!(got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(), "{a}, {b}: {got}");
                    }
                }
            }
        )*};
    }
    halves!(f16 bf16);
}

#[test]
fn a_nan_anywhere_is_the_minimum_and_maximum_at_any_length() {
    for len in 1..=200 {
        for place in 0..4 {
            let mut values = [1.0, -f32::NAN, 3.0, 4.0];
            values.rotate_left(place);
            let operands = values.map(|value| vec![value; len]);
            for result in [reduce(Min, &operands), reduce(Max, &operands)] {
                assert_eq!(packed(&result), packed(&vec![f32::NAN; len]));
            }
        }
    }
}

#[test]
fn negative_zero_is_below_zero_in_either_order() {
    for zeros in [[0.0f64, -0.0], [-0.0, 0.0]] {
        let operands = zeros.map(|zero| vec![zero; 37]);
        assert!(reduce(Min, &operands).iter().all(|zero| zero.is_sign_negative()));
        assert!(reduce(Max, &operands).iter().all(|zero| zero.is_sign_positive()));
    }
}

#[test]
fn small_integers_wrap_at_every_length() {
    for len in 1..=200 {
        assert_eq!(reduce(Sum, &[vec![16384i16; len], vec![16384; len]]), vec![i16::MIN; len]);
        assert_eq!(reduce(Sum, &[vec![200u8; len], vec![100; len]]), vec![44; len]);
    }
}

#[test]
fn loc_ties_go_to_the_lowest_index_and_a_nan_wins() {
    let operands =
        |values: [f64; 4]| [3, 1, 0, 2].map(|index| vec![Loc { value: values[index], index }]);
    assert_eq!(reduce(MinLoc, &operands([5.0, 2.0, 5.0, 2.0])), [Loc { value: 2.0, index: 1 }]);
    assert_eq!(reduce(MaxLoc, &operands([5.0, 2.0, 5.0, 2.0])), [Loc { value: 5.0, index: 0 }]);
    for zeros in [[0.0, -0.0, 0.0, -0.0], [-0.0, 0.0, -0.0, 0.0]].map(operands) {
        assert_eq!([reduce(MinLoc, &zeros)[0].index, reduce(MaxLoc, &zeros)[0].index], [0, 0]);
    }
    let nans = operands([1.0, 2.0, f64::NAN, f64::NAN]);
    for result in [reduce(MinLoc, &nans), reduce(MaxLoc, &nans)] {
        assert!(result[0].value.is_nan() && result[0].index == 2);
    }
    let from_c =
        Reducer::builtin(Builtin::MaxLoc, ElementKind::Loc(Primitive::I16, Primitive::I32))
            .unwrap();
    let best = |a: Loc<i16, i32>, b: Loc<i16, i32>| {
        if (b.value, -b.index) > (a.value, -a.index) { b } else { a }
    };
    let random = |rng: &mut Rng| Loc { value: rng.i16(-3..3), index: rng.i32(-9..9) };
    check_shapes(from_c, best, random, &mut [(2, 9), (7, 9), (20, 700)].into_iter());
}

#[test]
fn closures_that_neither_commute_nor_associate_follow_the_tree() {
    fn mix(a: Particle, b: Particle) -> Particle {
        Particle {
            alive: a.alive & !b.alive,
            position: [a.position[1], b.position[0]],
            kind: a.kind.wrapping_mul(31) ^ b.kind,
        }
    }
    let random = |rng: &mut Rng| Particle { alive: rng.bool(), kind: rng.u16(..), ..PARTICLE };
    check(mix, mix, random);
    check(
        move |[a, b]: [Particle; 2], [c, _]: [Particle; 2]| [mix(a, c), b],
        |[a, b], [c, _]| [mix(a, c), b],
        |rng| [Particle { kind: rng.u16(..), ..PARTICLE }; 2],
    );
    check_shapes(mix.reducer(), mix, random, &mut [(2, 1000); 6].into_iter());
}

#[test]
fn reducers_say_what_they_are() {
    let facts = |reducer: Reducer| {
        (Reducer::name_of(reducer.code()), reducer.element(), reducer.exact(), reducer.is_builtin())
    };
    assert_eq!(facts(Op::<i32>::reducer(Sum)), ("Sum", 4, true, true));
    assert_eq!(facts(Op::<Complex<f32>>::reducer(Product)), ("Product", 8, false, true));
    assert_eq!(facts(Op::<[f64; 3]>::reducer(Min)), ("Min", 8, true, true));
    assert_eq!(facts(Op::<Loc<f64, u8>>::reducer(MaxLoc)), ("MaxLoc", 9, true, true));
    assert_eq!(facts(Reducer::bit_or_bytes()), ("BitOr", 1, true, true));
    assert_eq!(facts(u16::max.reducer()), ("a user's operator", 2, false, false));
    assert_eq!(facts(op::exact(u16::max).reducer()), ("a user's operator", 2, true, false));
    for (operator, primitive) in [
        (Builtin::BitOr, Primitive::F32),
        (Builtin::Sum, Primitive::Byte),
        (Builtin::MinLoc, Primitive::I32),
    ] {
        assert!(Reducer::builtin(operator, ElementKind::Plain(primitive)).is_none());
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn long_doubles_keep_all_sixty_four_digits() {
    fn from(integer: i128) -> u128 {
        let (magnitude, sign) = (integer.unsigned_abs(), u128::from(integer < 0));
        sign << 79
            | u128::from(16383 + magnitude.ilog2()) << 64
            | magnitude << (63 - magnitude.ilog2())
    }
    let run = |operator, kind, a: &[i128], b: &[i128]| {
        let operands = [a, b].map(|operand| operand.iter().copied().map(from).collect());
        reduce_into(&Reducer::builtin(operator, kind).unwrap(), &operands, 0)
    };
    let (real, big) = (ElementKind::Plain(Primitive::LongDouble), (1 << 61) + 1);
    assert_eq!(run(Builtin::Sum, real, &[big], &[2]), [from(big + 2)]);
    assert_eq!(run(Builtin::Product, real, &[big], &[-3]), [from(-3 * big)]);
    assert_eq!(run(Builtin::Min, real, &[big, -2], &[big - 1, -3]), [big - 1, -3].map(from));
    assert_eq!(run(Builtin::Max, real, &[-big, -2], &[1, -3]), [1, -2].map(from));
    assert_eq!(
        run(Builtin::Product, ElementKind::Complex(Primitive::LongDouble), &[1, 2], &[3, 4]),
        [-5, 10].map(from)
    );
}
