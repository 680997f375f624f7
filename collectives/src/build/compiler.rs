//! Translates symbolic sizes into a plan's program.
//!
//! An instruction is emitted when a step first needs its value, so the program has no dead values.

use std::collections::HashMap;

use super::size::Atom;
use super::{Size, Span};
use crate::plan::{Instruction, Region, Term};

/// How a call determines an atom.
pub(super) enum Definition {
    /// Value number `.1` of an instruction that has no operands.
    Output(Instruction, usize),
    /// The start of slice `index` of `total`, which is cut into slices of whole elements.
    SliceBoundary {
        total: Size,
        index: usize,
        slice_count: usize,
    },
    Max(Vec<Size>),
    /// The program already computes it.
    Compiled(Term),
}

/// The atoms of one plan, and the program for those in use.
pub(super) struct Compiler {
    /// By atom.
    definitions: Vec<Definition>,
    program: Vec<Instruction>,
    /// The index of each instruction's first value, so that none is emitted twice.
    value_indexes: HashMap<Instruction, usize>,
    value_count: usize,
}

impl Compiler {
    pub fn new() -> Compiler {
        let bytes = Definition::Compiled(Term { index: Term::BYTES_INDEX, factor: 1 });
        let (program, value_indexes) = Default::default();
        Compiler { definitions: vec![bytes], program, value_indexes, value_count: 0 }
    }

    pub fn into_program(self) -> Box<[Instruction]> {
        self.program.into()
    }

    pub fn define_atom(&mut self, definition: Definition) -> Size {
        self.definitions.push(definition);
        Size::from_atom(Atom(self.definitions.len() as u32 - 1))
    }

    pub fn compile_span(&mut self, span: Span) -> Region {
        let (start, end) =
            (self.compile_size(span.offset), self.compile_size(span.offset + span.len));
        Region { buffer: span.buffer, start, end }
    }

    pub fn compile_size(&mut self, size: Size) -> Term {
        let mut sum = None;
        for &(atom, factor) in size.terms() {
            let term = self.compile_atom(atom);
            let term = Term { factor: term.factor * factor, ..term };
            sum = Some(sum.map_or(term, |sum| self.emit_value(Instruction::Sum(sum, term), 0)));
        }
        sum.unwrap_or(Term::ZERO)
    }

    fn compile_atom(&mut self, Atom(atom): Atom) -> Term {
        let placeholder = Definition::Compiled(Term::ZERO);
        let term = match std::mem::replace(&mut self.definitions[atom as usize], placeholder) {
            Definition::Compiled(term) => term,
            Definition::Output(instruction, number) => self.emit_value(instruction, number),
            Definition::SliceBoundary { total, index, slice_count } => {
                let total = self.compile_size(total);
                let element_count = self.emit_value(Instruction::ElementCount(total), 0);
                self.emit_value(Instruction::slice_boundary(element_count, index, slice_count), 0)
            }
            Definition::Max(sizes) => {
                let terms: Vec<Term> = sizes.iter().map(|&size| self.compile_size(size)).collect();
                let max = terms.into_iter().reduce(|a, b| match a.index == b.index {
                    true => Term { factor: a.factor.max(b.factor), ..a },
                    false => self.emit_value(Instruction::Max(a, b), 0),
                });
                max.unwrap_or(Term::ZERO)
            }
        };
        self.definitions[atom as usize] = Definition::Compiled(term);
        term
    }

    /// Value `number` of `instruction`, which is appended unless the program has it.
    fn emit_value(&mut self, instruction: Instruction, number: usize) -> Term {
        let first_index = *self.value_indexes.entry(instruction).or_insert_with(|| {
            self.program.push(instruction);
            self.value_count += instruction.count_values();
            self.value_count - instruction.count_values()
        });
        Term { index: (first_index + number) as u32, factor: 1 }
    }
}
