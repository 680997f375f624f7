//! How an accumulate changes the elements of a window.

use rankwise_datatype::{Builtin, ElementKind, Primitive, Reducer};

/// What an accumulate does with each element of its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// Combines it with the operand.
    Builtin(Builtin),
    /// Overwrites it. MPI's name is `MPI_REPLACE`.
    Replace,
    /// Leaves it, and takes no operand. MPI's name is `MPI_NO_OP`.
    Keep,
    /// For one element and two operands: if it has the bits of the first, the second replaces it.
    CompareAndSwap,
}

/// An operator, and the elements that it is atomic for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Update {
    pub(super) operator: Operator,
    element: ElementKind,
}

const OTHER_OPERATORS: [Operator; 3] =
    [Operator::Replace, Operator::Keep, Operator::CompareAndSwap];
/// The width of a primitive's code.
const PRIMITIVE_BITS: u32 = 5;
/// The packed bytes of the largest element.
pub(super) const MAX_ELEMENT: usize = 32;

impl Update {
    /// `None` if `operator` is not defined for such elements.
    #[inline(always)]
    pub fn new(operator: Operator, element: ElementKind) -> Option<Update> {
        let update = Update { operator, element };
        (!matches!(operator, Operator::Builtin(_)) || update.get_reducer().is_some())
            .then_some(update)
    }

    #[inline(always)]
    pub(crate) fn get_reducer(self) -> Option<Reducer> {
        let Operator::Builtin(builtin) = self.operator else { return None };
        Reducer::builtin(builtin, self.element)
    }

    /// The packed bytes of one element.
    #[inline(always)]
    pub fn element_len(self) -> usize {
        self.element.size()
    }

    /// How many operands it takes for each element.
    #[inline(always)]
    pub fn count_operands(self) -> usize {
        match self.operator {
            Operator::Keep => 0,
            Operator::CompareAndSwap => 2,
            _ => 1,
        }
    }

    #[inline]
    pub(super) fn encode(self) -> (u8, u16) {
        let operator = match self.operator {
            Operator::Builtin(builtin) => builtin as u8 - 1,
            Operator::Replace => Builtin::ALL.len() as u8,
            Operator::Keep => Builtin::ALL.len() as u8 + 1,
            Operator::CompareAndSwap => Builtin::ALL.len() as u8 + 2,
        };
        let (form, first, second) = match self.element {
            ElementKind::Plain(primitive) => (0, primitive, primitive),
            ElementKind::Complex(part) => (1, part, part),
            ElementKind::Loc(value, index) => (2, value, index),
        };
        (operator, (form << PRIMITIVE_BITS | first as u16) << PRIMITIVE_BITS | second as u16)
    }

    #[inline]
    pub(super) fn decode(operator: u8, element: u16) -> Option<Update> {
        let operator = match Builtin::ALL.get(usize::from(operator)) {
            Some(&builtin) => Operator::Builtin(builtin),
            None => *OTHER_OPERATORS.get(usize::from(operator) - Builtin::ALL.len())?,
        };
        let get_primitive = |shift: u32| {
            Primitive::ALL.get(usize::from(element >> shift) % (1 << PRIMITIVE_BITS)).copied()
        };
        let first = get_primitive(PRIMITIVE_BITS)?;
        let element = match element >> (2 * PRIMITIVE_BITS) {
            0 => ElementKind::Plain(first),
            1 => ElementKind::Complex(first),
            _ => ElementKind::Loc(first, get_primitive(0)?),
        };
        Update::new(operator, element)
    }
}

#[test]
fn every_update_survives_encoding() {
    let operators = Builtin::ALL.map(Operator::Builtin).into_iter().chain(OTHER_OPERATORS);
    for (operator, primitive) in
        operators.flat_map(|it| Primitive::ALL.map(|primitive| (it, primitive)))
    {
        let elements = [
            ElementKind::Plain(primitive),
            ElementKind::Complex(primitive),
            ElementKind::Loc(primitive, Primitive::I32),
        ];
        for update in elements.into_iter().filter_map(|element| Update::new(operator, element)) {
            let (operator, element) = update.encode();
            assert_eq!(Update::decode(operator, element), Some(update));
            assert!(update.element_len() <= MAX_ELEMENT);
        }
    }
}
