//! `--stats` and `--stats-json`: the ranks' statistics, shown when the job ends.

mod text;

use std::{fs::File, io};

use rankwise_transport::{observation::Stats, settings::Settings};
use serde_json::{Value, json};

use crate::job::Rank;

/// A rank's latest statistics.
#[derive(Clone)]
struct Latest {
    stats: Stats,
    /// False if the rank was killed some time after it had sent them.
    complete: bool,
}

pub struct Tally {
    printed: bool,
    json: Option<(String, File)>,
    ranks: Vec<Option<Latest>>,
}

impl Tally {
    /// `None` unless the settings ask for statistics.
    pub fn create(settings: &Settings) -> io::Result<Option<Tally>> {
        let create = |path: &String| io::Result::Ok((path.clone(), super::create(FLAG, path)?));
        let (printed, json) = (settings.stats, settings.stats_json.as_ref().map(create));
        let json = json.transpose()?;
        Ok((printed || json.is_some()).then(|| Tally { printed, json, ranks: Vec::new() }))
    }

    pub fn set_rank_count(&mut self, rank_count: usize) {
        self.ranks.resize(rank_count, None);
    }

    pub fn on_stats(&mut self, rank: u32, stats: Stats, complete: bool) {
        let latest = &mut self.ranks[rank as usize];
        if !latest.as_ref().is_some_and(|latest| latest.complete) {
            *latest = Some(Latest { stats, complete });
        }
    }

    /// The text to print, if it is wanted.
    pub fn text(&self) -> Option<String> {
        self.printed.then(|| text::report(&self.ranks))
    }

    /// Writes the JSON file, if it is wanted.
    pub fn write_json(&self, ranks: &[Rank]) -> io::Result<()> {
        let Some((path, file)) = &self.json else { return Ok(()) };
        let reported = self.ranks.iter().zip(ranks).enumerate();
        let entries = reported.filter_map(|(at, (it, rank))| Some(entry(at, rank, it.as_ref()?)));
        let whole = json!({ "size": ranks.len(), "ranks": Vec::from_iter(entries) });
        io::Write::write_all(&mut &*file, format!("{whole:#}\n").as_bytes())
            .map_err(|error| io::Error::other(format!("{FLAG} {path}: {error}")))
    }
}

const FLAG: &str = "--stats-json";

fn entry(rank: usize, known: &Rank, Latest { stats, complete }: &Latest) -> Value {
    json!({
        "rank": rank,
        "host": known.host,
        "complete": complete,
        "elapsed_seconds": stats.elapsed.map(|time| time.as_secs_f64()),
        "waiting_seconds": stats.waiting.map(|time| time.as_secs_f64()),
        "shm": stats.shm,
        "tcp": stats.tcp,
        "sent_to": stats.sent_to,
        "early_arrivals": stats.early_arrivals,
        "peak_unexpected_bytes": stats.peak_unexpected_bytes,
        "token_stalls": stats.token_stalls,
        "single_copy": stats.single_copy,
        "one_sided": stats.one_sided,
        "algorithms": stats.algorithms,
    })
}
