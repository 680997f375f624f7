//! Symbolic elements, and the memory that holds them.

use std::collections::HashMap;

use rankwise_collectives::Span;

/// One element: zero, an input, or a combination of two others.
pub type Value = u64;

/// What scratch and outputs hold at first. Reading it is a fault.
pub const UNWRITTEN: Value = u64::MAX;

/// Element `index` of the input of `process`.
pub fn input(process: usize, index: usize) -> Value {
    (process as u64 + 1) << 32 | index as u64
}

pub enum Operator {
    /// Numbers each distinct expression, so two results are equal only if their trees are.
    Symbolic(HashMap<(Value, Value), Value>),
    Function(fn(Value, Value) -> Value),
    /// What a collective that has no operator reduces with.
    Or,
}

/// An exact operator: x stands for the odd number 2x + 1, and those are multiplied.
pub fn product(left: Value, right: Value) -> Value {
    left.wrapping_mul(right << 1 | 1).wrapping_add(right)
}

impl Operator {
    fn apply(&mut self, left: Value, right: Value) -> Value {
        match self {
            Operator::Symbolic(known) => {
                let fresh = 1 << 62 | known.len() as u64;
                *known.entry((left, right)).or_insert(fresh)
            }
            Operator::Function(function) => function(left, right),
            Operator::Or => left | right,
        }
    }

    /// The binomial tree `((a b)(c d))((e f) g)`, by pairing neighbours until one is left.
    pub fn tree(&mut self, mut values: Vec<Value>) -> Value {
        while values.len() > 1 {
            let pair = |pair: &[Value]| pair.iter().copied().reduce(|a, b| self.apply(a, b));
            values = values.chunks(2).filter_map(pair).collect();
        }
        values[0]
    }
}

/// One rank's buffers, in the order of `Buffer`.
pub struct Memory {
    pub buffers: [Vec<Value>; 3],
    pub element: usize,
}

impl Memory {
    pub fn cells(&mut self, span: Span) -> Result<&mut [Value], String> {
        if !span.offset.is_multiple_of(self.element) || !span.len.is_multiple_of(self.element) {
            return Err(format!("{span:?} splits an element"));
        }
        let cells = span.offset / self.element..(span.offset + span.len) / self.element;
        self.buffers[span.buffer as usize]
            .get_mut(cells)
            .ok_or_else(|| format!("{span:?} is out of bounds"))
    }

    pub fn read(&mut self, span: Span) -> Result<Vec<Value>, String> {
        let cells = self.cells(span)?;
        if cells.contains(&UNWRITTEN) {
            Err(format!("{span:?} is unwritten"))
        } else {
            Ok(cells.to_vec())
        }
    }
}
