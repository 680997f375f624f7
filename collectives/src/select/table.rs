//! Selection tables, and their form as TOML.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{Rule, SelectError, algorithm_named, built_in, kind_named};
use crate::Kind;

/// Rules for each collective, of which the first that matches and applies decides.
///
/// It displays as the TOML that [`parse`](Self::parse) reads:
///
/// ```
/// use rankwise_collectives::{Kind, Rule, Table};
///
/// let mut table = Table::default();
/// table.push(Kind::Bcast, Rule { max_bytes: Some(4096), ..Rule::new("direct") })?;
/// let text = "version = 1\n\n[[rules.bcast]]\nalgorithm = \"direct\"\nmax_bytes = 4096\n";
/// assert_eq!(table.to_string(), text);
/// # Ok::<(), rankwise_collectives::SelectError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    rules: [Vec<Rule>; Kind::ALL.len()],
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<R> {
    version: i64,
    #[serde(default = "BTreeMap::new")]
    rules: BTreeMap<String, Vec<R>>,
}

/// Read first, so that a file of another version is refused as such whatever else it holds.
#[derive(Deserialize)]
struct Heading {
    version: Spanned<i64>,
}

impl Table {
    /// The version of the format.
    pub const VERSION: i64 = 1;
    /// The longest text that [`parse`](Self::parse) accepts.
    pub const MAX_BYTES: usize = 256 << 10;

    /// The rules that every [`Selector`](super::Selector) ends with.
    pub fn built_in() -> Table {
        Table { rules: Kind::ALL.map(|kind| built_in::rules(kind).to_vec()) }
    }

    /// Reads a table, in any letter case.
    pub fn parse(text: &str) -> Result<Table, SelectError> {
        if text.len() > Table::MAX_BYTES {
            return Err(SelectError::TooLarge(text.len()));
        }
        let text = text.to_ascii_lowercase();
        let Heading { version } = read(&text)?;
        if *version.get_ref() != Table::VERSION {
            let (found, known) = (version.get_ref(), Table::VERSION);
            let problem = format!("version {found} is not known; this build reads version {known}");
            return Err(error_at(&text, version.span().start, problem));
        }
        let mut table = Table::default();
        for (kind, rules) in read::<File<Spanned<Rule>>>(&text)?.rules {
            for rule in rules {
                let offset = rule.span().start;
                kind_named(&kind)
                    .and_then(|kind| table.push(kind, rule.into_inner()))
                    .map_err(|error| error_at(&text, offset, error))?;
            }
        }
        Ok(table)
    }

    /// Adds a rule after the others of its collective.
    pub fn push(&mut self, kind: Kind, mut rule: Rule) -> Result<(), SelectError> {
        let algorithm = algorithm_named(kind, rule.algorithm.trim())?;
        rule.algorithm = algorithm.name.into();
        if let Some(flaw) = rule.flaw(kind, algorithm.needs) {
            return Err(SelectError::DeadRule(flaw));
        }
        self.rules[kind as usize].push(rule);
        Ok(())
    }

    /// The rules of a collective, in order.
    pub fn rules(&self, kind: Kind) -> &[Rule] {
        &self.rules[kind as usize]
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // TOML's integers are signed, and no size lies beyond them.
        let storable = |rule: &Rule| {
            let mut rule = rule.clone();
            let Rule { min_bytes, max_bytes, min_ranks, max_ranks, max_hosts, .. } = &mut rule;
            let bounds = [min_bytes, max_bytes, min_ranks, max_ranks, max_hosts];
            bounds.into_iter().flatten().for_each(|n| *n = isize::MAX.unsigned_abs().min(*n));
            rule
        };
        let used = Kind::ALL.into_iter().filter(|&kind| !self.rules(kind).is_empty());
        let rules = used.map(|k| (k.name().into(), self.rules(k).iter().map(storable).collect()));
        let file = File { version: Table::VERSION, rules: rules.collect() };
        f.write_str(&toml::to_string(&file).map_err(|_| fmt::Error)?)
    }
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T, SelectError> {
    toml::from_str(text)
        .map_err(|error| error_at(text, error.span().map_or(0, |span| span.start), error.message()))
}

fn error_at(text: &str, offset: usize, problem: impl ToString) -> SelectError {
    let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    SelectError::Table { line, problem: problem.to_string() }
}
