//! Groups.

use std::sync::LazyLock;

use rankwise::{Group, Likeness};

use crate::abi;
use crate::errors::{Failure, Outcome, fail};
use crate::handle::{Handle, table_of};
use crate::pointer::{Ptr, counted};

impl Handle for abi::Group {
    table_of!(Group);

    fn predefined(self) -> Option<&'static Group> {
        static EMPTY: LazyLock<Group> = LazyLock::new(Group::empty);
        (self == abi::GROUP_EMPTY).then(|| &*EMPTY)
    }
}

/// Gives the program a handle for `group`.
pub fn give(group: Group, into: Ptr<abi::Group>) -> Outcome {
    if group.size() == 0 { into.write(abi::GROUP_EMPTY) } else { Handle::create(group, into) }
}

/// The program's number for a rank, which must not be negative.
#[inline]
pub fn rank_from(rank: i32) -> Outcome<usize> {
    rank.try_into().map_err(|_| fail!(ERR_RANK, "a rank is negative: {rank}"))
}

pub fn ranks_from(count: i32, ranks: Ptr<i32>) -> Outcome<Vec<usize>> {
    (0..counted(count)?).map(|at| rank_from(ranks.read_at(at)?)).collect()
}

pub fn or_undefined(rank: Option<usize>) -> i32 {
    rank.map_or(abi::UNDEFINED, |rank| rank as i32)
}

pub fn likeness(likeness: Likeness) -> i32 {
    match likeness {
        Likeness::Identical => abi::IDENT,
        Likeness::Congruent => abi::CONGRUENT,
        Likeness::Similar => abi::SIMILAR,
        Likeness::Unequal => abi::UNEQUAL,
    }
}

pub fn group_size(group: abi::Group, size: Ptr<i32>) -> Outcome {
    size.write(group.get()?.size() as i32)
}

pub fn group_rank(group: abi::Group, rank: Ptr<i32>) -> Outcome {
    rank.write(or_undefined(abi::COMM_WORLD.comm()?.rank_in(group.get()?)))
}

pub fn group_translate_ranks(
    from: abi::Group,
    count: i32,
    ranks: Ptr<i32>,
    to: abi::Group,
    translated: Ptr<i32>,
) -> Outcome {
    let (from, to) = (from.get()?, to.get()?);
    (0..counted(count)?).try_for_each(|at| match ranks.read_at(at)? {
        abi::PROC_NULL => translated.write_at(at, abi::PROC_NULL),
        rank => translated.write_at(at, or_undefined(from.translate(rank_from(rank)?, to)?)),
    })
}

pub fn group_compare(first: abi::Group, second: abi::Group, result: Ptr<i32>) -> Outcome {
    result.write(likeness(first.get()?.compare(second.get()?)))
}

pub fn group_union(first: abi::Group, second: abi::Group, new: Ptr<abi::Group>) -> Outcome {
    give(first.get()?.union(second.get()?), new)
}

pub fn group_intersection(first: abi::Group, second: abi::Group, new: Ptr<abi::Group>) -> Outcome {
    give(first.get()?.intersection(second.get()?), new)
}

pub fn group_difference(first: abi::Group, second: abi::Group, new: Ptr<abi::Group>) -> Outcome {
    give(first.get()?.difference(second.get()?), new)
}

/// The ranks of (first, last, stride) triples, lazily, since a wrong triple may have billions.
fn ranges_from(count: i32, ranges: Ptr<[i32; 3]>) -> Outcome<impl Iterator<Item = usize>> {
    let expand = |[first, last, stride]: [i32; 3]| {
        let (start, span) = (rank_from(first)?, rank_from(last)? as isize - first as isize);
        let steps = span.checked_div(stride as isize).filter(|_| span * stride as isize >= 0);
        let wrong = || fail!(ERR_ARG, "steps of {stride} do not lead from {first} to {last}");
        let steps = 0..=steps.ok_or_else(wrong)?;
        Ok(steps.map(move |step| start.wrapping_add_signed(step * stride as isize)))
    };
    let ranges = ranges.read_all(counted(count)?)?.into_iter().map(expand);
    Ok(ranges.collect::<Outcome<Vec<_>>>()?.into_iter().flatten())
}

/// Gives a subgroup, which fails only for a rank that is out of range or repeated.
fn give_part(part: rankwise::Result<Group>, new: Ptr<abi::Group>) -> Outcome {
    give(part.map_err(|error| Failure::from(error).with_code(abi::ERR_RANK))?, new)
}

pub fn group_incl(group: abi::Group, count: i32, ranks: Ptr<i32>, new: Ptr<abi::Group>) -> Outcome {
    give_part(group.get()?.include(ranks_from(count, ranks)?), new)
}

pub fn group_excl(group: abi::Group, count: i32, ranks: Ptr<i32>, new: Ptr<abi::Group>) -> Outcome {
    give_part(group.get()?.exclude(ranks_from(count, ranks)?), new)
}

pub fn group_range_incl(
    group: abi::Group,
    count: i32,
    ranges: Ptr<[i32; 3]>,
    new: Ptr<abi::Group>,
) -> Outcome {
    give_part(group.get()?.include(ranges_from(count, ranges)?), new)
}

pub fn group_range_excl(
    group: abi::Group,
    count: i32,
    ranges: Ptr<[i32; 3]>,
    new: Ptr<abi::Group>,
) -> Outcome {
    give_part(group.get()?.exclude(ranges_from(count, ranges)?), new)
}

pub fn group_free(group: Ptr<abi::Group>) -> Outcome {
    Handle::free(group)
}
