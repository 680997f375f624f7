//! `rankwise-bench tune`: times the algorithms on these ranks, and writes a table for `--tuning`.

mod contest;
mod progress;
mod rules;
mod workload;

use std::fs::{self, OpenOptions};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use indicatif::HumanBytes;
use rankwise::Comm;
use rankwise::collectives::{Kind, Table};
use rankwise::op::Or;

use self::contest::Contest;
use self::rules::{STEP, rules};

/// The largest message or block.
const MAX_BYTES: usize = 8 << 20;
/// The most bytes in one rank's blocks together.
const MAX_BUFFER: usize = 64 << 20;

/// Times the collective algorithms on the ranks of this job, and writes a table for
/// `mpirun-rs --tuning FILE`.
#[derive(Parser)]
#[command(name = "tune", bin_name = "mpirun-rs -n RANKS rankwise-bench tune")]
struct Options {
    /// Where rank 0 writes the table
    #[arg(short, long, value_name = "FILE", default_value = "tuning.toml")]
    output: PathBuf,
    /// About how long to take, such as 10s or 5min
    #[arg(short, long, default_value = "1min", value_parser = humantime::parse_duration)]
    time: Duration,
}

/// The sizes at which a collective is timed.
fn sizes(kind: Kind, ranks: usize) -> Vec<usize> {
    let most = match kind {
        Kind::Barrier => 8,
        _ => MAX_BYTES.min(MAX_BUFFER / workload::blocks(kind, ranks)),
    };
    std::iter::successors(Some(8), |size| Some(size * STEP)).take_while(|&n| n <= most).collect()
}

/// Holds each contest at one size after another, until all are done or the time is up.
async fn hold(comm: &Comm, contests: &mut [Contest], time: Duration) -> Result<()> {
    let start = Instant::now();
    let timings: usize = contests.iter().map(Contest::timings).sum();
    let each = time.div_f64(timings as f64);
    let rounds = contests.iter().map(|contest| contest.sizes.len()).max().unwrap_or(0);
    let bar = progress::bar(rounds, comm.rank() == 0);
    for round in 0..rounds {
        for contest in contests.iter_mut().filter(|contest| round < contest.sizes.len()) {
            if comm.allreduce(&(start.elapsed() > time), Or).await? {
                let size = HumanBytes(contest.sizes[round] as u64);
                bar.abandon_with_message(format!("out of time at {size}; --time gives more"));
                return Ok(());
            }
            contest.hold_next(each).await?;
        }
        bar.inc(1);
    }
    Ok(())
}

/// Runs the command. `arguments` start with its name.
pub async fn run(comm: &Comm, arguments: impl Iterator<Item = String>) -> Result<()> {
    let Options { output, time } = match Options::try_parse_from(Vec::from_iter(arguments)) {
        Ok(options) => options,
        Err(_) if comm.rank() != 0 => return Ok(()),
        Err(help) if !help.use_stderr() => return Ok(help.print()?),
        Err(error) => error.exit(),
    };
    ensure!(comm.size() > 1, "tune needs at least 2 ranks: start it with mpirun-rs -n RANKS");
    let cannot_write = || format!("cannot write {}", output.display());
    if comm.rank() == 0 {
        // A bad path shows now, and an older table lasts until the new one is ready.
        OpenOptions::new().append(true).create(true).open(&output).with_context(cannot_write)?;
    }

    let mut contests = Vec::new();
    for kind in workload::KINDS {
        contests.push(Contest::new(comm, kind, sizes(kind, comm.size())).await?);
    }
    hold(comm, &mut contests, time).await?;

    let (mut table, mut count) = (Table::default(), 0);
    for Contest { kind, sizes, winners, .. } in &contests {
        for rule in rules(*kind, comm.team(), sizes, winners) {
            table.push(*kind, rule)?;
            count += 1;
        }
    }
    if comm.rank() == 0 {
        fs::write(&output, table.to_string()).with_context(cannot_write)?;
        eprintln!("wrote {count} rule(s) to {}; give it to mpirun-rs --tuning", output.display());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timing::Timed;

    #[rankwise::test(ranks = [3])]
    async fn every_tuned_collective_has_challengers_and_a_valid_call(comm: Comm) -> Result<()> {
        for kind in workload::KINDS {
            let contest = Contest::new(&comm, kind, vec![8]).await?;
            assert!(contest.timings() >= contest::REMATCHES + 2, "{kind:?}");
            workload::Workload::new(kind, 512, comm.size()).on(&comm, 1).run().await?;
        }
        Ok(())
    }
}
