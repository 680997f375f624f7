//! The choice of an algorithm for a call, from what all its ranks know alike.

mod built_in;
mod error;
mod rule;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use error::SelectError;
pub use rule::{Rule, Topology};
pub use table::Table;

use crate::alltoall::pairwise::SPARSE;
use crate::{Algorithm, Call, Kind, Schedule, Team, algorithms};
use rule::Facts;

/// Chooses algorithms and plans calls. The default has the built-in table alone.
///
/// Ranks whose selectors were made from the same settings always choose alike.
#[derive(Debug, Clone, Default)]
pub struct Selector(Arc<Settings>);

#[derive(Debug, Default)]
struct Settings {
    forced: [Option<&'static Algorithm>; Kind::ALL.len()],
    /// For each kind, whether the log has said that its forced algorithm did not apply.
    warned: [AtomicBool; Kind::ALL.len()],
    tuning: Table,
}

impl Selector {
    /// `forced` is a list such as `allreduce=ring,bcast=binomial`, and may be empty. `tuning` is
    /// the text of a [`Table`], whose rules come before the built-in ones.
    pub fn new(forced: &str, tuning: Option<&str>) -> Result<Selector, SelectError> {
        let tuning = tuning.map(Table::parse).transpose()?.unwrap_or_default();
        let mut settings = Settings { tuning, ..Settings::default() };
        for item in forced.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (kind, name) =
                item.split_once('=').ok_or_else(|| SelectError::NotAPair(item.to_owned()))?;
            let kind = kind_named(kind.trim())?;
            settings.forced[kind as usize] = Some(algorithm_named(kind, name.trim())?);
        }
        Ok(Selector(Arc::new(settings)))
    }

    /// Whether the settings force an algorithm on this collective. Only then can choosing warn.
    pub fn is_forced(&self, kind: Kind) -> bool {
        self.0.forced[kind as usize].is_some()
    }

    /// This rank's part in a call.
    ///
    /// # Panics
    ///
    /// As [`choose`](Self::choose), or if the call's root or counts do not fit the team.
    pub fn plan(&self, team: &Team, call: &Call) -> Schedule {
        self.choose(team, call).build_plan(team, call).instantiate(call)
    }

    /// The algorithm that [`plan`](Self::plan) uses.
    ///
    /// # Panics
    ///
    /// If the team has two groups and the call is not defined [between groups](Kind::between_groups).
    pub fn choose(&self, team: &Team, call: &Call) -> &'static Algorithm {
        self.choose_by_facts(team, call, &Facts::new(team, call))
    }

    /// What [`choose`](Self::choose) gives at every size, for calls with the kind, `exact` and
    /// `sparse` of `call`: each algorithm with its largest size, ascending to `usize::MAX`.
    pub(crate) fn compile_thresholds(
        &self,
        team: &Team,
        call: &Call,
    ) -> Vec<(usize, &'static Algorithm)> {
        let mut facts = Facts::new(team, call);
        let bounds = self
            .get_rules(call.kind)
            .flat_map(|rule| [rule.min_bytes.and_then(|min| min.checked_sub(1)), rule.max_bytes]);
        let mut bounds: Vec<usize> = bounds.flatten().chain([usize::MAX]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let mut thresholds: Vec<(usize, &Algorithm)> = Vec::new();
        for max_bytes in bounds {
            facts.bytes = facts.bytes.and(Some(max_bytes));
            let algorithm = self.choose_by_facts(team, call, &facts);
            thresholds.pop_if(|(_, previous)| previous.name == algorithm.name);
            thresholds.push((max_bytes, algorithm));
        }
        thresholds
    }

    fn get_rules(&self, kind: Kind) -> impl Iterator<Item = &Rule> {
        self.0.tuning.rules(kind).iter().chain(built_in::rules(kind))
    }

    /// Reads the size from `facts`, never from `call`.
    fn choose_by_facts(&self, team: &Team, call: &Call, facts: &Facts) -> &'static Algorithm {
        let kind = call.kind;
        let mut usable = algorithms(kind).iter().filter(|a| a.applies(team, call));
        let mut general = || usable.next().expect("the collective is defined for this team");
        if let Some(forced) = self.0.forced[kind as usize] {
            let Some(need) = forced.needs.unmet(team, call) else { return forced };
            let general = general();
            if !self.0.warned[kind as usize].swap(true, Ordering::Relaxed) {
                let (kind, forced, general) = (kind.name(), forced.name, general.name);
                tracing::warn!("{kind}={forced} needs {need}; calls without that run {general}");
            }
            return general;
        }
        if call.sparse && kind == Kind::Alltoallv && SPARSE.applies(team, call) {
            return &SPARSE;
        }
        self.get_rules(kind)
            .filter(|rule| rule.matches(facts))
            .filter_map(|rule| algorithms(kind).iter().find(|a| a.name == rule.algorithm))
            .find(|algorithm| algorithm.applies(team, call))
            .unwrap_or_else(general)
    }
}

fn kind_named(name: &str) -> Result<Kind, SelectError> {
    let found = Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
    found.ok_or_else(|| SelectError::UnknownCollective(name.to_owned()))
}

fn algorithm_named(kind: Kind, name: &str) -> Result<&'static Algorithm, SelectError> {
    let found = algorithms(kind).iter().find(|a| a.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| SelectError::UnknownAlgorithm { kind, name: name.to_owned() })
}
