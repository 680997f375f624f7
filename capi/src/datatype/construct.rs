//! The constructors of derived datatypes, but those for arrays.

use rankwise::Layout;
use rankwise::datatype::LayoutError;

use super::Datatype;
use super::makeup::Makeup;
use super::recipe::{Recipe, Width};
use crate::abi::{self, *};
use crate::errors::Outcome;
use crate::handle::Handle;
use crate::pointer::{Numbers, Ptr, counted};

/// Where the program wants the new handle.
pub type New = Ptr<abi::Datatype>;

/// Makes a datatype of copies of `old`, whose layout is given to `arrange`.
pub fn derive(
    old: abi::Datatype,
    recipe: Recipe,
    new: New,
    arrange: impl FnOnce(&Layout) -> Result<Layout, LayoutError>,
) -> Outcome {
    let element = old.get()?;
    Handle::create(element.arranged(arrange(&element.layout)?, recipe.datatype(old)?), new)
}

pub fn type_dup(old: abi::Datatype, new: New) -> Outcome {
    derive(old, Recipe::new(COMBINER_DUP, Width::Int), new, |layout| Ok(layout.clone()))?;
    let copied = old.get()?.attributes.copy_to(old.into(), &new.read()?.get()?.attributes);
    copied.inspect_err(|_| drop(super::type_free(new)))
}

pub fn type_contiguous(count: i64, old: abi::Datatype, new: New, width: Width) -> Outcome {
    let (recipe, count) =
        (Recipe::new(COMBINER_CONTIGUOUS, width).counts(&[count]), counted(count)?);
    derive(old, recipe, new, |element| Layout::contiguous(count, element))
}

pub fn type_vector(
    count: i64,
    block: i64,
    stride: i64,
    old: abi::Datatype,
    new: New,
    width: Width,
) -> Outcome {
    let recipe = Recipe::new(COMBINER_VECTOR, width).counts(&[count, block, stride]);
    let (count, block) = (counted(count)?, counted(block)?);
    derive(old, recipe, new, |element| Layout::vector(count, block, stride as isize, element))
}

pub fn type_create_hvector(
    count: i64,
    block: i64,
    stride: i64,
    old: abi::Datatype,
    new: New,
    width: Width,
) -> Outcome {
    let recipe = Recipe::new(COMBINER_HVECTOR, width).counts(&[count, block]).bytes(&[stride]);
    let (count, block) = (counted(count)?, counted(block)?);
    derive(old, recipe, new, |element| Layout::hvector(count, block, stride as isize, element))
}

/// The lengths of a list's blocks.
#[derive(Clone, Copy)]
enum Lengths {
    Each(Numbers),
    All(i64),
}

/// Reads a list of blocks as (length, displacement), and begins its recipe.
fn list(
    combiner: i32,
    count: i64,
    lengths: Lengths,
    displacements: Numbers,
    width: Width,
) -> Outcome<(Vec<(usize, isize)>, Recipe)> {
    let displacements = displacements.read_all(counted(count)?)?;
    let lengths = match lengths {
        Lengths::Each(lengths) => lengths.read_all(displacements.len())?,
        Lengths::All(length) => vec![length],
    };
    let recipe = Recipe::new(combiner, width).counts(&[count]).counts(&lengths);
    let recipe = match combiner {
        COMBINER_INDEXED | COMBINER_INDEXED_BLOCK => recipe.counts(&displacements),
        _ => recipe.bytes(&displacements),
    };
    let blocks = lengths.iter().cycle().zip(displacements);
    let blocks = blocks.map(|(&length, at)| Ok((counted(length)?, at as isize)));
    Ok((blocks.collect::<Outcome<_>>()?, recipe))
}

/// Defines the four indexed constructors, each with how it gives lengths and what places blocks.
macro_rules! indexed {
    ($($name:ident: $combiner:ident, $lengths:ident($given:ty), $layout:ident;)*) => {$(
        pub fn $name(
            count: i64,
            lengths: $given,
            displacements: Numbers,
            old: abi::Datatype,
            new: New,
            width: Width,
        ) -> Outcome {
            let lengths = Lengths::$lengths(lengths);
            let (blocks, recipe) = list($combiner, count, lengths, displacements, width)?;
            derive(old, recipe, new, |element| Layout::$layout(&blocks, element))
        }
    )*};
}

indexed! {
    type_indexed: COMBINER_INDEXED, Each(Numbers), indexed;
    type_create_hindexed: COMBINER_HINDEXED, Each(Numbers), hindexed;
    type_create_indexed_block: COMBINER_INDEXED_BLOCK, All(i64), indexed;
    type_create_hindexed_block: COMBINER_HINDEXED_BLOCK, All(i64), hindexed;
}

pub fn type_create_struct(
    count: i64,
    lengths: Numbers,
    displacements: Numbers,
    types: Ptr<abi::Datatype>,
    new: New,
    width: Width,
) -> Outcome {
    let (blocks, mut recipe) =
        list(COMBINER_STRUCT, count, Lengths::Each(lengths), displacements, width)?;
    let (mut fields, mut parts, mut lb, mut ub) = (Vec::new(), Vec::new(), None, None);
    for (&(length, at), handle) in blocks.iter().zip(types.read_all(blocks.len())?) {
        let field = handle.get()?;
        recipe = recipe.datatype(handle)?;
        match handle {
            LB => lb = Some(lb.map_or(at, |lb: isize| lb.min(at))),
            UB => ub = ub.max(Some(at)),
            _ => fields.push((length, at, field.layout.clone())),
        }
        parts.push((field.bytes(length)?, field));
    }
    let mut layout = Layout::structure(&fields)?;
    if lb.or(ub).is_some() {
        let (lb, ub) = (lb.unwrap_or(layout.lb()), ub.unwrap_or(layout.lb() + layout.extent()));
        layout = layout.resized(lb, ub.wrapping_sub(lb))?;
    }
    let operand = parts.iter().map(|(_, field)| field.operand).reduce(|a, b| a.filter(|_| a == b));
    let makeup = Makeup::join(parts.iter().map(|(bytes, field)| (*bytes, field.makeup.clone())));
    Handle::create(Datatype::new(layout, operand.flatten(), makeup, recipe.into()), new)
}

pub fn type_create_resized(
    old: abi::Datatype,
    lb: i64,
    extent: i64,
    new: New,
    width: Width,
) -> Outcome {
    let recipe = Recipe::new(COMBINER_RESIZED, width).bytes(&[lb, extent]);
    derive(old, recipe, new, |element| element.resized(lb as isize, extent as isize))
}
