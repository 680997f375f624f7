//! Plans the assignment of one section to another.

use rankwise::{Layout, Result};

use super::pieces::{Piece, along, sequence};
use super::steps::{Steps, gcd};
use super::{Assignment, Blocks, Planner, Transfer};
use crate::section::Walk;
use crate::{Dims, Distribution, Section, require};

/// One of the two sections.
struct Side<'a> {
    array: &'a Distribution,
    walks: Dims<Walk>,
    /// The dimensions that do not drop out.
    kept: Dims<usize>,
    /// Each rank's part of each dimension, unless it owns none of the indices that drop out.
    parts: Vec<Option<Dims<usize>>>,
}

impl<'a> Side<'a> {
    fn new(array: &'a Distribution, walks: Dims<Walk>, size: usize) -> Side<'a> {
        let kept = (0..walks.len()).filter(|&dimension| walks[dimension].kept).collect();
        let mut parts = array.parts_of_ranks(size);
        for (dimension, walk) in walks.iter().enumerate().filter(|(_, walk)| !walk.kept) {
            let owner = array.splits()[dimension].owner(walk.start);
            for parts in &mut parts {
                parts.take_if(|parts| parts[dimension] != owner);
            }
        }
        Side { array, walks, kept, parts }
    }

    fn shape(&self) -> Dims<usize> {
        self.kept.iter().map(|&dimension| self.walks[dimension].len).collect()
    }

    /// The steps that a rank with these parts owns along each axis of the section's shape.
    fn steps(&self, parts: &[usize]) -> impl Iterator<Item = Steps> {
        let share = |dimension: usize| self.array.splits()[dimension].share(parts[dimension]);
        self.kept.iter().map(move |&at| Steps::new(&self.walks[at], &share(at)))
    }

    /// Where the elements at `pieces` along each axis lie on the rank with these parts.
    fn layout(&self, parts: &[usize], pieces: &[Vec<Piece>], element: &Layout) -> Result<Layout> {
        let strides = self.array.strides(parts, element.extent() as usize);
        let (mut layout, mut axes, mut shift) = (element.clone(), pieces.iter().rev(), 0);
        for (dimension, walk) in self.walks.iter().enumerate().rev() {
            let (split, stride) = (&self.array.splits()[dimension], strides[dimension]);
            let share = split.share(parts[dimension]);
            let offset =
                |step| (split.ghosts[0] + share.position(walk.index(step))) as isize * stride;
            match walk.kept.then(|| axes.next()).flatten() {
                Some(pieces) => layout = along(pieces, walk.stride * stride, &offset, &layout)?,
                None => shift += offset(0),
            }
        }
        sequence([(shift, layout)])
    }
}

/// The steps along each axis that both own, unless that is no element at all.
fn common(
    source: impl Iterator<Item = Steps>,
    target: impl Iterator<Item = Steps>,
) -> Option<Dims<Vec<Piece>>> {
    let axes = source.zip(target).map(|(source, target)| Steps::common(&source, &target));
    axes.map(|pieces| (!pieces.is_empty()).then_some(pieces)).collect()
}

/// Whether two sections of one array are sure to have no element in common.
fn disjoint(a: &[Walk], b: &[Walk]) -> bool {
    a.iter().zip(b).any(|(a, b)| {
        let grain = gcd(a.stride.unsigned_abs(), b.stride.unsigned_abs());
        (a.len == 0 || b.len == 0)
            || (a.bounds().1 < b.bounds().0 || b.bounds().1 < a.bounds().0)
            || !a.start.abs_diff(b.start).is_multiple_of(grain)
    })
}

impl Planner {
    pub(super) fn assign(&self, assignment: &Assignment) -> Result<Transfer> {
        let Assignment { source, from, target, into } = assignment;
        let Planner { rank, size, ref element } = *self;
        let source = Side::new(source, from.walks(source, "source")?, size);
        let target = Side::new(target, into.walks(target, "target")?, size);
        let (have, want) = (source.shape(), target.shape());
        require!(
            have == want || have.is_empty(),
            "a section of shape {have:?} cannot be assigned to one of shape {want:?}"
        );

        // One element travels once to each rank, which then copies it over its share.
        let spreads = have != want;
        let share = |parts| common(target.steps(parts), target.steps(parts));
        let between = |sender: usize, receiver: usize| {
            let (from, into) = (source.parts[sender].as_ref()?, target.parts[receiver].as_ref()?);
            let travels = sender == receiver || !source.array.is_replicated();
            let pieces = match travels {
                false => None,
                true if spreads => share(into),
                true => common(source.steps(from), target.steps(into)),
            };
            Some((from, into, pieces?))
        };
        let (mut reads, mut writes, mut spread) = (Blocks::new(size), Blocks::new(size), None);
        for peer in 0..size {
            if let Some((parts, _, pieces)) = between(rank, peer) {
                reads.set(peer, source.layout(parts, &pieces, element)?);
            }
            if let Some((_, parts, pieces)) = between(peer, rank) {
                let layout = target.layout(parts, &pieces, element)?;
                if spreads {
                    writes.set(peer, element.clone());
                    spread = Some(layout);
                } else {
                    writes.set(peer, layout);
                }
            }
        }
        let may_overlap = !spreads && !disjoint(&source.walks, &target.walks);
        let lens = [source.array, target.array].map(|array| array.stored_len(rank));
        Ok(Transfer { spread, may_overlap, ..Transfer::new(reads, writes, lens)? })
    }
}

/// One rank's elements of a section: where they lie in a local array, and in that rank's part.
pub(crate) struct Share {
    pub rank: usize,
    pub local: Layout,
    pub remote: Layout,
}

/// Divides a section of `array`, which lies on `size` ranks, among its owners. The local array has
/// `shape`, and is stored in row-major order.
pub(crate) fn divide_section(
    (array, size): (&Distribution, usize),
    section: &Section,
    (shape, element): (&[usize], &Layout),
) -> Result<Vec<Share>> {
    let whole = Distribution::replicated(shape)?;
    let local = Side::new(&whole, Section::from(..).walks(&whole, "local array")?, 1);
    let remote = Side::new(array, section.walks(array, "array")?, size);
    let selected = remote.shape();
    require!(
        selected[..] == *shape,
        "the section has shape {selected:?}, but the local array {shape:?}"
    );
    let local_parts = local.parts[0].as_ref().expect("every rank holds a replicated array");
    let mut shares = Vec::new();
    for (rank, parts) in remote.parts.iter().enumerate() {
        if let Some(parts) = parts
            && let Some(pieces) = common(local.steps(local_parts), remote.steps(parts))
        {
            let (local, remote) = (
                local.layout(local_parts, &pieces, element)?,
                remote.layout(parts, &pieces, element)?,
            );
            shares.push(Share { rank, local, remote });
        }
    }
    Ok(shares)
}
