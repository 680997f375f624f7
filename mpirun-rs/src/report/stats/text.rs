//! Statistics for a terminal: a table, the algorithms, and a map of who sends to whom.

use std::{collections::BTreeMap, time::Duration};

use rankwise_transport::observation::{Stats, Traffic};

use super::Latest;
use crate::report::ranges;

/// The most rows of the table and the map. In a larger job, neighbouring ranks share one.
const MOST_ROWS: usize = 16;
const SHADES: [&str; 5] = [" ·", "░░", "▒▒", "▓▓", "██"];

const HEADINGS: [&str; 10] = [
    "rank",
    "time",
    "waiting",
    "shm msgs",
    "shm bytes",
    "tcp msgs",
    "tcp bytes",
    "early",
    "peak early",
    "token stalls",
];

/// The ranks of one row: their name, and the statistics of those that have any.
struct Row<'a>(String, Vec<&'a Stats>);

pub(super) fn report(ranks: &[Option<Latest>]) -> String {
    if ranks.iter().all(Option::is_none) {
        return "no rank has reported statistics".into();
    }
    let per_row = ranks.len().div_ceil(MOST_ROWS);
    let rows: Vec<_> = (0..).step_by(per_row).zip(ranks.chunks(per_row)).map(row).collect();
    let mut lines = table(&rows);
    lines.extend(describe_other_traffic(&rows));
    lines.extend(algorithms(&rows));
    lines.extend(map(&rows, per_row));
    for (state, remark) in [
        (None, "reported nothing"),
        (Some(false), "ended abruptly, so the figures are from some time before"),
    ] {
        let states = (0..).zip(ranks.iter().map(|latest| latest.as_ref().map(|it| it.complete)));
        let about: Vec<_> = states.filter(|rank| rank.1 == state).map(|rank| rank.0).collect();
        lines.extend((!about.is_empty()).then(|| format!("{} {remark}", ranges::ranks(&about))));
    }
    format!("statistics\n  {}", lines.join("\n  "))
}

fn row((first, ranks): (usize, &[Option<Latest>])) -> Row<'_> {
    let last = first + ranks.len() - 1;
    let name = if last == first { first.to_string() } else { format!("{first}-{last}") };
    Row(name, ranks.iter().flatten().map(|latest| &latest.stats).collect())
}

fn table(rows: &[Row<'_>]) -> Vec<String> {
    let filled = rows.iter().filter(|row| !row.1.is_empty()).map(cells);
    let grid: Vec<_> = [HEADINGS.map(String::from)].into_iter().chain(filled).collect();
    let width = |column: usize| grid.iter().map(|line| line[column].chars().count()).max();
    let pad = |(column, cell)| format!("{cell:>0$}", width(column).unwrap_or(0));
    grid.iter().map(|line| Vec::from_iter(line.iter().enumerate().map(pad)).join("  ")).collect()
}

/// Times are the row's mean, the peak is its largest, and the rest are sums.
fn cells(Row(name, ranks): &Row<'_>) -> [String; HEADINGS.len()] {
    let sum = |count: fn(&Stats) -> u64| ranks.iter().map(|stats| count(stats)).sum::<u64>();
    let mean = |time: fn(&Stats) -> Option<Duration>| {
        ranks.iter().filter_map(|stats| time(stats)).sum::<Duration>() / ranks.len() as u32
    };
    let (elapsed, waiting) = (mean(|stats| stats.elapsed), mean(|stats| stats.waiting));
    let share = 100.0 * waiting.div_duration_f64(elapsed);
    [
        name.clone(),
        format!("{elapsed:.1?}"),
        format!("{waiting:.1?} {share:3.0}%"),
        sum(|stats| stats.shm.messages).to_string(),
        size(sum(|stats| stats.shm.bytes)),
        sum(|stats| stats.tcp.messages).to_string(),
        size(sum(|stats| stats.tcp.bytes)),
        sum(|stats| stats.early_arrivals).to_string(),
        size(ranks.iter().map(|stats| stats.peak_unexpected_bytes).max().unwrap_or(0)),
        sum(|stats| stats.token_stalls).to_string(),
    ]
}

/// A line for each kind of traffic that the table does not show, if the job has had any.
fn describe_other_traffic(rows: &[Row<'_>]) -> Vec<String> {
    let (mut single_copy, mut one_sided) = (Traffic::default(), Traffic::default());
    for stats in rows.iter().flat_map(|row| &row.1) {
        single_copy += stats.single_copy;
        one_sided += stats.one_sided;
    }
    let kinds = [
        ("messages from shared buffers, copied once", single_copy),
        ("one-sided accesses", one_sided),
    ];
    let describe = |(name, total): (&str, Traffic)| {
        format!("{name}: {} with {}", total.messages, size(total.bytes))
    };
    kinds.into_iter().filter(|(_, total)| total.messages > 0).map(describe).collect()
}

fn algorithms(rows: &[Row<'_>]) -> Vec<String> {
    let mut calls = BTreeMap::<&str, u64>::new();
    for (name, &count) in rows.iter().flat_map(|row| &row.1).flat_map(|stats| &stats.algorithms) {
        let most = calls.entry(name).or_default();
        *most = count.max(*most);
    }
    let heading = (!calls.is_empty()).then(|| "calls by algorithm, on the busiest rank:".into());
    let lines = calls.iter().map(|(name, count)| format!("{count:>8}  {name}"));
    heading.into_iter().chain(lines).collect()
}

fn map(rows: &[Row<'_>], per_row: usize) -> Vec<String> {
    let mut grid = vec![vec![Traffic::default(); rows.len()]; rows.len()];
    for (cells, row) in grid.iter_mut().zip(rows) {
        for (&peer, &sent) in row.1.iter().flat_map(|stats| &stats.sent_to) {
            cells.get_mut(peer / per_row).into_iter().for_each(|cell| *cell += sent);
        }
    }
    let most = grid.iter().flatten().map(|cell| cell.bytes).max().unwrap_or(0);
    if most == 0 {
        return Vec::new();
    }
    let margin = rows.iter().map(|row| row.0.len()).max().unwrap_or(0).max(4);
    let width = ((rows.len() - 1) * per_row).to_string().len().max(2) + 1;
    let line = |name: &str, cells: Vec<String>| {
        cells.iter().fold(format!("{name:>margin$} "), |line, it| format!("{line}{it:>width$}"))
    };
    let shade = |cell: &Traffic| SHADES[(4 * cell.bytes).div_ceil(most) as usize].into();
    let legend = format!("{} none, {} up to", SHADES[0].trim(), SHADES[1..].join(" "));
    let mut lines = vec![
        format!("bytes sent, from row to column: {legend} {}", size(most)),
        line("", (0..rows.len()).map(|column| (column * per_row).to_string()).collect()),
    ];
    let shaded = grid.iter().map(|cells| cells.iter().map(shade).collect());
    lines.extend(rows.iter().zip(shaded).map(|(row, cells)| line(&row.0, cells)));
    lines
}

fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) as usize / 10 {
        0 => format!("{bytes} B"),
        step => {
            let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][step - 1];
            format!("{:.1} {unit}", bytes as f64 / (1u64 << (10 * step)) as f64)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_job_folds_into_sixteen_rows_and_names_its_silent_ranks() {
        let rank = |rank: usize| {
            let mut stats = Stats::default();
            stats.shm = Traffic { messages: 1, bytes: 1024 };
            stats.sent_to.insert((rank + 4) % 64, stats.shm);
            (stats.elapsed, stats.waiting) = (Some(Duration::from_secs(2)), Some(Duration::ZERO));
            (rank != 63).then_some(Latest { stats, complete: true })
        };
        let text = report(&Vec::from_iter((0..64).map(rank)));
        let lines: Vec<Vec<_>> = text.lines().map(|it| it.split_whitespace().collect()).collect();
        assert_eq!(lines[2][..7], ["0-3", "2.0s", "0.0ns", "0%", "4", "4.0", "KiB"], "{text}");
        assert_eq!(lines[20][..4], ["0-3", "·", "██", "·"], "{text}");
        assert_eq!(lines[35][..3], ["60-63", "▓▓", "·"], "{text}");
        assert!(text.ends_with("rank 63 reported nothing"), "{text}");
    }
}
