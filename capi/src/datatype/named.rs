//! The predefined datatypes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rankwise::Layout;
use rankwise::datatype::ElementKind;
use rankwise::datatype::Primitive::{self, *};

use super::Datatype;
use super::makeup::{Makeup, Number};
use super::recipe::{Recipe, Width};
use crate::abi::{self, *};
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::Ptr;
use Shape::*;

#[derive(Clone, Copy)]
enum Shape {
    Plain(Primitive),
    /// An integer that has this many bytes in external32, and not its own size.
    Narrowed(Primitive, usize),
    Complex(Primitive),
    /// So many binary128 numbers, which travel but have no arithmetic here.
    Quad(usize),
    /// A C struct of a value and an index.
    Pair(abi::Datatype, abi::Datatype),
    /// MPI 1's marks of a struct's bounds.
    Mark,
}

macro_rules! shapes {
    ($($($name:ident)+ => $shape:expr,)*) => { &[$($(($name, stringify!($name), $shape),)+)*] };
}

/// A pair comes after its parts. Truth values are integers, since C's operators take any of them.
const NAMED: &[(abi::Datatype, &str, Shape)] = shapes! {
    BYTE PACKED => Plain(Byte),
    CHAR => Plain(if std::ffi::c_char::MIN == 0 { U8 } else { I8 }),
    SIGNED_CHAR INT8_T INTEGER1 LOGICAL1 CHARACTER => Plain(I8),
    SHORT INT16_T INTEGER2 LOGICAL2 => Plain(I16),
    INT INT32_T INTEGER INTEGER4 LOGICAL LOGICAL4 => Plain(I32),
    LONG_LONG_INT INT64_T INTEGER8 LOGICAL8 AINT OFFSET COUNT => Plain(I64),
    INTEGER16 LOGICAL16 => Plain(I128),
    UNSIGNED_CHAR UINT8_T C_BOOL CXX_BOOL => Plain(U8),
    UNSIGNED_SHORT UINT16_T => Plain(U16),
    UNSIGNED UINT32_T => Plain(U32),
    UNSIGNED_LONG_LONG UINT64_T => Plain(U64),
    LONG => Narrowed(I64, 4),
    UNSIGNED_LONG => Narrowed(U64, 4),
    WCHAR => Narrowed(U32, 2),
    X_C_FLOAT16 REAL2 => Plain(F16),
    X_BFLOAT16 => Plain(Bf16),
    FLOAT REAL REAL4 => Plain(F32),
    DOUBLE DOUBLE_PRECISION REAL8 => Plain(F64),
    LONG_DOUBLE => Plain(LongDouble),
    COMPLEX4 => Complex(F16),
    C_COMPLEX CXX_FLOAT_COMPLEX COMPLEX COMPLEX8 => Complex(F32),
    C_DOUBLE_COMPLEX CXX_DOUBLE_COMPLEX DOUBLE_COMPLEX COMPLEX16 => Complex(F64),
    C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX => Complex(LongDouble),
    REAL16 => Quad(1),
    COMPLEX32 => Quad(2),
    SHORT_INT => Pair(SHORT, INT),
    TWO_INT => Pair(INT, INT),
    LONG_INT => Pair(LONG, INT),
    FLOAT_INT => Pair(FLOAT, INT),
    DOUBLE_INT => Pair(DOUBLE, INT),
    LONG_DOUBLE_INT => Pair(LONG_DOUBLE, INT),
    TWO_INTEGER => Pair(INTEGER, INTEGER),
    TWO_REAL => Pair(REAL, REAL),
    TWO_DOUBLE_PRECISION => Pair(DOUBLE_PRECISION, DOUBLE_PRECISION),
    LB UB => Mark,
};

type Slots = [Option<(abi::Datatype, Box<Datatype>)>; 256];

static SLOTS: LazyLock<Slots> = LazyLock::new(|| {
    let mut slots = [const { None }; 256];
    for &(handle, name, shape) in NAMED {
        let mut datatype = build(shape, &slots).expect("a predefined layout is small");
        let name = format!("MPI_{name}").replace("MPI_X_", "MPIX_").replace("TWO_", "2");
        *datatype.name.get_mut() = name.into();
        slots[usize::from(handle.slot())] = Some((handle, Box::new(datatype)));
    }
    slots
});

#[inline]
fn find_in(slots: &Slots, handle: abi::Datatype) -> Option<&Datatype> {
    let (owner, datatype) = slots[usize::from(handle.slot())].as_ref()?;
    (*owner == handle).then_some(datatype)
}

#[inline]
pub fn find(handle: abi::Datatype) -> Option<&'static Datatype> {
    find_in(&SLOTS, handle)
}

fn build(shape: Shape, slots: &Slots) -> Option<Datatype> {
    let numbers = |primitive, external, count, operand| {
        let layout = Layout::contiguous(count, &Layout::primitive(primitive)).ok()?;
        Some((layout, operand, Makeup::basic(Number { primitive, external }, count)))
    };
    let (layout, operand, makeup) = match shape {
        Plain(it) => numbers(it, it.size(), 1, Some(ElementKind::Plain(it)))?,
        Narrowed(it, external) => numbers(it, external, 1, Some(ElementKind::Plain(it)))?,
        Complex(part) => numbers(part, part.size(), 2, Some(ElementKind::Complex(part)))?,
        Quad(count) => numbers(U128, U128.size(), count, None)?,
        Mark => (Layout::structure(&[]).ok()?, None, Makeup::join([])),
        Pair(value, index) => {
            let (value, index) = (find_in(slots, value)?, find_in(slots, index)?);
            let at = value.size.next_multiple_of(index.size) as isize;
            let fields = [(1, 0, value.layout.clone()), (1, at, index.layout.clone())];
            let makeup = Makeup::join([value, index].map(|part| (part.size, part.makeup.clone())));
            let operand = ElementKind::Loc(value.dense?, index.dense?);
            (Layout::structure(&fields).ok()?, Some(operand), makeup)
        }
    };
    Some(Datatype::new(layout, operand, makeup, Recipe::new(COMBINER_NAMED, Width::Int).into()))
}

pub fn type_match_size(class: i32, size: i32, datatype: Ptr<abi::Datatype>) -> Outcome {
    let choices: &[_] = match class {
        TYPECLASS_INTEGER => &[INTEGER1, INTEGER2, INTEGER4, INTEGER8, INTEGER16],
        TYPECLASS_REAL => &[REAL2, REAL4, REAL8, REAL16],
        TYPECLASS_COMPLEX => &[COMPLEX4, COMPLEX8, COMPLEX16, COMPLEX32],
        _ => &[],
    };
    let found = choices.iter().find(|&&it| find(it).is_some_and(|it| it.size == size as usize));
    datatype
        .write(*found.ok_or_else(|| fail!(ERR_ARG, "class {class} has no type of {size} bytes"))?)
}

pub fn type_get_value_index(
    value: abi::Datatype,
    index: abi::Datatype,
    pair: Ptr<abi::Datatype>,
) -> Outcome {
    value.get().and(index.get())?;
    let found =
        NAMED.iter().find(|named| matches!(named.2, Pair(v, i) if (v, i) == (value, index)));
    pair.write(found.map_or(DATATYPE_NULL, |named| named.0))
}

/// The datatype of a Fortran kind: the first of `choices` whose limits cover what is `asked`.
/// It counts as predefined, so the same question gets the same handle.
fn fortran_kind(
    combiner: i32,
    asked: &[i32],
    choices: &[(&[i32], abi::Datatype)],
    into: Ptr<abi::Datatype>,
) -> Outcome {
    static MADE: Mutex<BTreeMap<(i32, Vec<i32>), abi::Datatype>> = Mutex::new(BTreeMap::new());
    let (mut made, key) = (MADE.lock(), (combiner, asked.to_vec()));
    if let Some(&known) = made.get(&key) {
        return into.write(known);
    }
    let found = choices.iter().find(|(limits, _)| asked.iter().zip(*limits).all(|(a, b)| a <= b));
    let base = found.ok_or_else(|| fail!(ERR_ARG, "no Fortran kind covers {asked:?}"))?.1.get()?;
    let recipe = Recipe::new(combiner, Width::Int).integers(asked);
    let handle = Handle::insert(base.arranged(base.layout.clone(), recipe))?;
    made.insert(key, handle);
    into.write(handle)
}

/// Decimal digits of precision and of range.
const SINGLE_LIMITS: &[i32] = &[6, 37];
const DOUBLE_LIMITS: &[i32] = &[15, 307];

pub fn type_create_f90_integer(range: i32, into: Ptr<abi::Datatype>) -> Outcome {
    let choices: [(&[i32], _); 5] = [
        (&[2], INTEGER1),
        (&[4], INTEGER2),
        (&[9], INTEGER4),
        (&[18], INTEGER8),
        (&[38], INTEGER16),
    ];
    fortran_kind(COMBINER_F90_INTEGER, &[range], &choices, into)
}

pub fn type_create_f90_real(precision: i32, range: i32, into: Ptr<abi::Datatype>) -> Outcome {
    let choices = [(SINGLE_LIMITS, REAL4), (DOUBLE_LIMITS, REAL8)];
    fortran_kind(COMBINER_F90_REAL, &[precision, range], &choices, into)
}

pub fn type_create_f90_complex(precision: i32, range: i32, into: Ptr<abi::Datatype>) -> Outcome {
    let choices = [(SINGLE_LIMITS, COMPLEX8), (DOUBLE_LIMITS, COMPLEX16)];
    fortran_kind(COMBINER_F90_COMPLEX, &[precision, range], &choices, into)
}

#[test]
fn every_predefined_datatype_is_found_with_the_size_that_its_handle_encodes() {
    for &(handle, name, _) in NAMED {
        let (bits, datatype) = (i32::from(handle), find(handle).expect(name));
        assert!(bits < 0 || datatype.size == (bits >> 8 & 0xff) as usize, "{name}");
    }
}
