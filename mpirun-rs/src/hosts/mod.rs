//! Which hosts a job has, and which ranks go on each.

#[cfg(feature = "cli")]
pub mod hostfile;
pub mod placement;
pub mod slurm;

use std::collections::HashMap;

/// The most ranks in a job, and so the most slots on a host.
pub const MAX_RANKS: usize = 65_536;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    /// As ssh takes it: IPv6 without brackets, and perhaps with `user@`.
    pub name: String,
    /// How many ranks it takes before the next host gets any.
    pub slots: usize,
    /// How many ranks it takes at most.
    pub max_slots: Option<usize>,
    pub syntax: CountSyntax,
}

/// How a host's slots were written, which shows the launcher that its list was meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CountSyntax {
    /// The host is named once, without a count.
    Absent,
    /// As `slots=N`.
    Keyword,
    Other,
}

impl Host {
    pub fn new(name: impl Into<String>, slots: usize) -> Host {
        Host { name: name.into(), slots, max_slots: None, syntax: CountSyntax::Other }
    }

    /// Equal for the entries of one host.
    pub fn get_key(&self) -> String {
        self.name.to_ascii_lowercase()
    }

    /// Whether this is the launcher's host, judged without asking a name server.
    pub fn is_here(&self) -> bool {
        let own = rankwise_transport::machine::host_name();
        let short = own.split('.').next().unwrap_or_default();
        let names = ["localhost", "127.0.0.1", "::1", &own, short];
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }
}

/// Whether it can name a host or a user. A name never looks like an option of ssh's.
fn is_plain_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    !name.is_empty() && name.len() < 256 && !name.starts_with('-') && name.chars().all(allowed)
}

/// Adds up the slots of hosts that are named more than once.
pub fn merge(hosts: impl IntoIterator<Item = Host>) -> Vec<Host> {
    let (mut merged, mut places) = (Vec::<Host>::new(), HashMap::new());
    for host in hosts {
        let place = *places.entry(host.get_key()).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                first.slots += host.slots;
                first.syntax = CountSyntax::Other;
                first.max_slots = first.max_slots.zip(host.max_slots).map(|(a, b)| a + b);
            }
            None => merged.push(host),
        }
    }
    merged
}

/// Adds up the slots of consecutive entries of one host.
pub fn merge_adjacent(hosts: &[Host]) -> Vec<Host> {
    let runs = hosts.chunk_by(|a, b| a.name.eq_ignore_ascii_case(&b.name));
    runs.flat_map(|run| merge(run.iter().cloned())).collect()
}
