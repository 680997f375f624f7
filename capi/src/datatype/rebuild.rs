//! A datatype's layout where the basic types have other sizes, as they may in a file.
//!
//! Its constructors are called again, so displacements in elements scale and those in bytes stay.

use std::collections::HashMap;

use rankwise::Layout;

use super::array::{type_create_darray, type_create_subarray};
use super::construct::*;
use super::recipe::Width::Large;
use crate::abi::{self, *};
use crate::errors::Outcome;
use crate::handle::{Handle, Held};
use crate::pointer::{Numbers, Ptr};

/// The layout of `datatype` if each basic type is `get_size` bytes, with no alignment.
pub fn rebuild_layout(
    datatype: abi::Datatype,
    get_size: impl Fn(abi::Datatype) -> Outcome<usize>,
) -> Outcome<Layout> {
    // A work list, since datatypes nest to any depth, and a map, since they share their parts.
    let (mut pending, mut rebuilt) = (vec![datatype], HashMap::<i32, Held<abi::Datatype>>::new());
    while let Some(handle) = pending.pop() {
        if rebuilt.contains_key(&handle.into()) {
            continue;
        }
        let recipe = &handle.get()?.recipe;
        let missing: Vec<_> =
            recipe.iter_parts().filter(|&part| !rebuilt.contains_key(&part.into())).collect();
        if !missing.is_empty() {
            pending.push(handle);
            pending.extend(missing);
            continue;
        }
        let mut new = handle;
        match handle {
            LB | UB => {}
            _ if recipe.is_predefined() => {
                type_contiguous(get_size(handle)? as i64, BYTE, Ptr::lent(&mut new), Large)?
            }
            _ => {
                let parts: Vec<_> =
                    recipe.iter_parts().map(|part| rebuilt[&part.into()].handle).collect();
                let (combiner, arguments) = recipe.list_arguments();
                construct(combiner, &arguments, &parts, Ptr::lent(&mut new))?;
            }
        }
        rebuilt.insert(handle.into(), new.hold()?);
        new.release();
    }
    Ok(rebuilt[&datatype.into()].layout.clone())
}

/// Calls the constructor `combiner` with its numeric `arguments`, in the order of its parameters.
fn construct(combiner: i32, arguments: &[i64], parts: &[abi::Datatype], new: New) -> Outcome {
    let integers: Vec<i32> = arguments.iter().map(|&argument| argument as i32).collect();
    let numbers_from = |index: usize| Numbers::Large(Ptr::to(arguments[index..].as_ptr()));
    let integers_from = |index: usize| Ptr::to(integers[index..].as_ptr());
    let (old, first) =
        (parts.first().copied().unwrap_or(BYTE), arguments.first().copied().unwrap_or(0));
    let (count, order) = (first as usize, integers.last().copied().unwrap_or(0));
    match combiner {
        COMBINER_CONTIGUOUS => type_contiguous(first, old, new, Large),
        COMBINER_VECTOR => type_vector(first, arguments[1], arguments[2], old, new, Large),
        COMBINER_HVECTOR => type_create_hvector(first, arguments[1], arguments[2], old, new, Large),
        COMBINER_INDEXED => {
            type_indexed(first, numbers_from(1), numbers_from(1 + count), old, new, Large)
        }
        COMBINER_HINDEXED => {
            type_create_hindexed(first, numbers_from(1), numbers_from(1 + count), old, new, Large)
        }
        COMBINER_INDEXED_BLOCK => {
            type_create_indexed_block(first, arguments[1], numbers_from(2), old, new, Large)
        }
        COMBINER_HINDEXED_BLOCK => {
            type_create_hindexed_block(first, arguments[1], numbers_from(2), old, new, Large)
        }
        COMBINER_STRUCT => type_create_struct(
            first,
            numbers_from(1),
            numbers_from(1 + count),
            Ptr::to(parts.as_ptr()),
            new,
            Large,
        ),
        COMBINER_RESIZED => type_create_resized(old, first, arguments[1], new, Large),
        COMBINER_SUBARRAY => {
            let [sizes, subsizes, starts] = [0, 1, 2].map(|index| numbers_from(1 + index * count));
            type_create_subarray(integers[0], sizes, subsizes, starts, order, old, new, Large)
        }
        COMBINER_DARRAY => {
            let (rank_count, rank, dimensions) = (integers[0], integers[1], integers[2]);
            let [kinds, blocks, grid] =
                [1, 2, 3].map(|index| integers_from(3 + index * dimensions as usize));
            type_create_darray(
                rank_count,
                rank,
                dimensions,
                numbers_from(3),
                kinds,
                blocks,
                grid,
                order,
                old,
                new,
                Large,
            )
        }
        _ => type_dup(old, new),
    }
}
