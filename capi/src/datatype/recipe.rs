//! The arguments that a datatype was made from, for the program to decode.

use std::sync::Arc;

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::handle::{Handle, Held};
use crate::pointer::Ptr;

/// Whether a constructor was called in its large form, which MPI decodes differently.
#[derive(Clone, Copy)]
pub enum Width {
    Int,
    Large,
}

pub struct Recipe {
    combiner: i32,
    width: Width,
    integers: Vec<i32>,
    addresses: Vec<i64>,
    large_counts: Vec<i64>,
    datatypes: Vec<Held<abi::Datatype>>,
}

impl Recipe {
    pub fn new(combiner: i32, width: Width) -> Recipe {
        let (integers, addresses, large_counts, datatypes) = Default::default();
        Recipe { combiner, width, integers, addresses, large_counts, datatypes }
    }

    /// Adds arguments that are `int` in both forms.
    pub fn integers(mut self, values: &[i32]) -> Recipe {
        self.integers.extend(values);
        self
    }

    /// Adds arguments that are `int` in the ordinary form.
    pub fn counts(mut self, values: &[i64]) -> Recipe {
        match self.width {
            Width::Int => self.integers.extend(values.iter().map(|&value| value as i32)),
            Width::Large => self.large_counts.extend(values),
        }
        self
    }

    /// Adds arguments that are `MPI_Aint` in the ordinary form.
    pub fn bytes(mut self, values: &[i64]) -> Recipe {
        match self.width {
            Width::Int => self.addresses.extend(values),
            Width::Large => self.large_counts.extend(values),
        }
        self
    }

    pub fn datatype(mut self, datatype: abi::Datatype) -> Outcome<Recipe> {
        self.datatypes.push(datatype.hold()?);
        Ok(self)
    }

    pub fn is_predefined(&self) -> bool {
        self.datatypes.is_empty() && self.combiner != abi::COMBINER_STRUCT
    }

    pub fn iter_parts(&self) -> impl Iterator<Item = abi::Datatype> {
        self.datatypes.iter().map(|part| part.handle)
    }

    /// Its combiner, and its numeric arguments in the order of the constructor's parameters.
    pub fn list_arguments(&self) -> (i32, Vec<i64>) {
        let mut arguments: Vec<i64> = self.integers.iter().map(|&value| value.into()).collect();
        let large_index = match self.combiner {
            abi::COMBINER_SUBARRAY => 1,
            abi::COMBINER_DARRAY => 3,
            _ => 0,
        };
        arguments.splice(large_index..large_index, self.large_counts.iter().copied());
        arguments.extend(&self.addresses);
        (self.combiner, arguments)
    }

    fn lengths(&self) -> [usize; 4] {
        [self.integers.len(), self.addresses.len(), self.large_counts.len(), self.datatypes.len()]
    }
}

impl Drop for Recipe {
    /// Moves the parts of freed datatypes to a work list, so that dropping does not recurse.
    fn drop(&mut self) {
        while let Some(part) = self.datatypes.pop() {
            if let Some(datatype) = part.into_inner()
                && let Some(mut recipe) = Arc::into_inner(datatype.recipe)
            {
                self.datatypes.append(&mut recipe.datatypes);
            }
        }
    }
}

impl Held<abi::Datatype> {
    /// The program frees a derived datatype that it gets back, which must not delete the
    /// original's attributes.
    pub fn copy_for_program(&self) -> Outcome<abi::Datatype> {
        match self.recipe.is_predefined() {
            true => Ok(self.handle),
            false => Handle::insert(self.arranged(self.layout.clone(), self.recipe.clone())),
        }
    }
}

/// The recipe of a datatype that a call without large counts can decode.
fn ordinary(datatype: abi::Datatype) -> Outcome<&'static Recipe> {
    let recipe = &datatype.get()?.recipe;
    match recipe.width {
        Width::Int => Ok(recipe),
        Width::Large => Err(fail!(ERR_TYPE, "a _c call made the datatype, so one must decode it")),
    }
}

pub fn type_get_envelope(
    datatype: abi::Datatype,
    integers: Ptr<i32>,
    addresses: Ptr<i32>,
    datatypes: Ptr<i32>,
    combiner: Ptr<i32>,
) -> Outcome {
    let recipe = ordinary(datatype)?;
    integers.write(recipe.integers.len() as i32)?;
    addresses.write(recipe.addresses.len() as i32)?;
    datatypes.write(recipe.datatypes.len() as i32)?;
    combiner.write(recipe.combiner)
}

pub fn type_get_envelope_c(
    datatype: abi::Datatype,
    integers: Ptr<i64>,
    addresses: Ptr<i64>,
    large_counts: Ptr<i64>,
    datatypes: Ptr<i64>,
    combiner: Ptr<i32>,
) -> Outcome {
    let recipe = &datatype.get()?.recipe;
    let mut places =
        [integers, addresses, large_counts, datatypes].into_iter().zip(recipe.lengths());
    places.try_for_each(|(place, length)| place.write(length as i64))?;
    combiner.write(recipe.combiner)
}

pub fn type_get_contents(
    datatype: abi::Datatype,
    max_integers: i32,
    max_addresses: i32,
    max_datatypes: i32,
    integers: Ptr<i32>,
    addresses: Ptr<i64>,
    datatypes: Ptr<abi::Datatype>,
) -> Outcome {
    ordinary(datatype)?;
    let [i, a, d] = [max_integers, max_addresses, max_datatypes].map(i64::from);
    type_get_contents_c(datatype, i, a, 0, d, integers, addresses, Ptr::mark(0), datatypes)
}

pub fn type_get_contents_c(
    datatype: abi::Datatype,
    max_integers: i64,
    max_addresses: i64,
    max_large_counts: i64,
    max_datatypes: i64,
    integers: Ptr<i32>,
    addresses: Ptr<i64>,
    large_counts: Ptr<i64>,
    datatypes: Ptr<abi::Datatype>,
) -> Outcome {
    let recipe = &datatype.get()?.recipe;
    if recipe.combiner == abi::COMBINER_NAMED {
        return Err(fail!(ERR_TYPE, "a named datatype has no contents"));
    }
    let (room, needed) =
        ([max_integers, max_addresses, max_large_counts, max_datatypes], recipe.lengths());
    if room.iter().zip(needed).any(|(&room, needed)| room < needed as i64) {
        return Err(fail!(ERR_ARG, "the arrays hold {room:?} values, but {needed:?} are needed"));
    }
    let mut values = recipe.integers.clone();
    crate::standard::export_contents(recipe.combiner, &mut values);
    integers.write_all(values)?;
    addresses.write_all(recipe.addresses.iter().copied())?;
    large_counts.write_all(recipe.large_counts.iter().copied())?;
    let mut parts = recipe.datatypes.iter().enumerate();
    parts.try_for_each(|(index, part)| datatypes.write_at(index, part.copy_for_program()?))
}
