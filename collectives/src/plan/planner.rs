//! The plans of one communicator, found by size thresholds without hashing.

use std::ops::Index;

use super::Plan;
use crate::{Algorithm, Call, Kind, Root, Selector, Team};

/// The bytes above which [`Planner::trim`] drops all plans. At 1,024 ranks a direct alltoall takes
/// about 100 KiB and the largest plans a few MiB, so a program's working set fits.
const MEMORY_LIMIT: usize = 16 << 20;

/// One selection for each combination of kind, `exact` and `sparse`.
const SELECTION_COUNT: usize = 4 * Kind::ALL.len();

/// Identifies a plan of one [`Planner`], until the next [`Planner::trim`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PlanId(u32);

/// The plans of one communicator. The default allocates nothing.
///
/// Plans are keyed by kind, algorithm, root, `in_place` and `exact`, and never by a length.
#[derive(Debug, Default)]
pub struct Planner {
    /// By selection index: the index of the selection's first range, or `u32::MAX` until it is
    /// compiled. Empty until the first call.
    first_ranges: Box<[u32]>,
    /// Each selection's ranges are consecutive and ascending, and end at `usize::MAX`.
    ranges: Vec<SizeRange>,
    plans: Vec<Plan>,
    /// The bytes of the plans and of the lists of their ids.
    memory_bytes: usize,
}

/// The sizes for which one selection gives one algorithm.
#[derive(Debug)]
struct SizeRange {
    /// Inclusive, as [`Call::shared_bytes`] counts.
    max_bytes: usize,
    /// By variant index.
    plan_ids: Vec<Option<PlanId>>,
    algorithm: &'static Algorithm,
    kind: Kind,
    exact: bool,
}

impl SizeRange {
    #[inline]
    fn find_plan(&self, call: &Call) -> Option<PlanId> {
        *self.plan_ids.get(get_variant_index(call))?
    }
}

/// Encodes what selection depends on, apart from the size.
#[inline]
fn get_selection_index(call: &Call) -> usize {
    4 * call.kind as usize + 2 * usize::from(call.exact) + usize::from(call.sparse)
}

/// Encodes what a plan depends on and selection does not.
#[inline]
fn get_variant_index(call: &Call) -> usize {
    let root_index = match call.root {
        Root::None => 0,
        Root::Here => 1,
        Root::Rank(rank) => rank + 2,
    };
    2 * root_index + usize::from(call.in_place)
}

impl Planner {
    /// The plan of `call`, which is built on first use. `selector` and `team` must be the same in
    /// every call, and the root must be in range.
    ///
    /// # Panics
    ///
    /// As [`Selector::choose`].
    #[inline]
    pub fn get_plan(&mut self, selector: &Selector, team: &Team, call: &Call) -> PlanId {
        match self.find_plan(team, call) {
            Some(id) => id,
            None => self.add_plan(selector, team, call),
        }
    }

    /// The result of [`get_plan`](Self::get_plan), if that would only look it up.
    #[inline]
    pub fn find_plan(&self, team: &Team, call: &Call) -> Option<PlanId> {
        self.find_range(team, call)?.1.find_plan(call)
    }

    /// Drops all plans if they take more than 16 MiB. No [`PlanId`] may be in use.
    #[inline]
    pub fn trim(&mut self) {
        if self.memory_bytes > MEMORY_LIMIT {
            *self = Planner::default();
        }
    }

    /// The range of `call` and its index, if the selection is compiled.
    #[inline]
    fn find_range(&self, team: &Team, call: &Call) -> Option<(usize, &SizeRange)> {
        let mut index = *self.first_ranges.get(get_selection_index(call))? as usize;
        let mut range = self.ranges.get(index)?;
        if range.max_bytes != usize::MAX {
            let bytes = call.shared_bytes(team).unwrap_or(0);
            while range.max_bytes < bytes {
                index += 1;
                range = self.ranges.get(index)?;
            }
        }
        Some((index, range))
    }

    #[cold]
    #[inline(never)]
    fn add_plan(&mut self, selector: &Selector, team: &Team, call: &Call) -> PlanId {
        if self.find_range(team, call).is_none() {
            self.compile_selection(selector, team, call);
        }
        let (index, range) = self.find_range(team, call).expect("the ranges cover every size");
        let algorithm = range.algorithm;
        // One algorithm may serve several ranges, and both values of `sparse`.
        let key = (call.kind, call.exact, algorithm.name);
        let equivalent = self.ranges.iter().filter(|r| (r.kind, r.exact, r.algorithm.name) == key);
        let id = equivalent.filter_map(|range| range.find_plan(call)).next().unwrap_or_else(|| {
            let plan = algorithm.build_plan(team, call);
            self.memory_bytes += plan.measure_memory();
            self.plans.push(plan);
            PlanId(self.plans.len() as u32 - 1)
        });
        let (plan_ids, variant_index) = (&mut self.ranges[index].plan_ids, get_variant_index(call));
        if plan_ids.len() <= variant_index {
            self.memory_bytes += (variant_index + 1 - plan_ids.len()) * size_of::<Option<PlanId>>();
            plan_ids.resize(variant_index + 1, None);
        }
        plan_ids[variant_index] = Some(id);
        id
    }

    fn compile_selection(&mut self, selector: &Selector, team: &Team, call: &Call) {
        let thresholds = selector.compile_thresholds(team, call);
        if self.first_ranges.is_empty() {
            self.first_ranges = Box::new([u32::MAX; SELECTION_COUNT]);
        }
        self.first_ranges[get_selection_index(call)] = self.ranges.len() as u32;
        let Call { kind, exact, .. } = *call;
        self.ranges.extend(thresholds.into_iter().map(|(max_bytes, algorithm)| SizeRange {
            max_bytes,
            plan_ids: Vec::new(),
            algorithm,
            kind,
            exact,
        }));
    }
}

impl Index<PlanId> for Planner {
    type Output = Plan;

    #[inline]
    fn index(&self, id: PlanId) -> &Plan {
        &self.plans[id.0 as usize]
    }
}
