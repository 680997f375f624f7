//! A distributed hash table that counts keys. A rank inserts into any other's slots with one-sided
//! atomics, and no rank ever waits for a request.
//!
//! `cargo run --release -- -n 8 --example hashtable [INSERTIONS]`

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use rankwise::op::Sum;
use rankwise::{Comm, Epoch};

/// The key of a slot that is free. A slot is a key and its count.
const FREE: u64 = 0;

#[derive(Parser)]
struct Args {
    /// Insertions, over all ranks.
    #[arg(default_value_t = 200_000)]
    insertions: usize,
}

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    run(&comm, Args::parse().insertions).await
}

/// The key of each insertion. Small ones are frequent, so ranks compete for their slots.
fn compute_key(insertion: usize, insertion_count: usize) -> u64 {
    let mut random = fastrand::Rng::with_seed(insertion as u64);
    let largest = random.u64(1..=insertion_count as u64);
    random.u64(1..=largest)
}

/// Adds one to the count of `key`, in the first slot from its hash on that is free or has it.
async fn insert(
    epoch: &Epoch<'_, u64>,
    key: u64,
    rank_count: usize,
    slots_per_rank: usize,
) -> Result<()> {
    let slot_count = rank_count * slots_per_rank;
    let first = fastrand::Rng::with_seed(key).usize(..slot_count);
    for slot in (first..slot_count).chain(0..first) {
        let (owner, index) = (slot / slots_per_rank, 2 * (slot % slots_per_rank));
        if [FREE, key].contains(&epoch.compare_and_swap(FREE, key, owner, index).await?) {
            return Ok(epoch.accumulate(&1, Sum, owner, index + 1).await?);
        }
    }
    bail!("all {slot_count} slots are taken")
}

async fn run(comm: &Comm, insertion_count: usize) -> Result<()> {
    let slots_per_rank = insertion_count / comm.size() + 1;
    let mut table = comm.allocate_window::<u64>(2 * slots_per_rank).await?;

    let start = Instant::now();
    let epoch = table.lock_all().await?;
    for insertion in (comm.rank()..insertion_count).step_by(comm.size()) {
        insert(&epoch, compute_key(insertion, insertion_count), comm.size(), slots_per_rank)
            .await?;
    }
    epoch.close().await?;
    let slots = table.free().await?;
    let time = start.elapsed();

    if let Some(slots) = comm.gather(&slots, 0).await? {
        let mut found = Vec::from_iter(
            slots
                .as_chunks()
                .0
                .iter()
                .map(|&[key, count]| (key, count))
                .filter(|slot| slot.0 != FREE),
        );
        found.sort();
        let mut expected = BTreeMap::new();
        (0..insertion_count).for_each(|insertion| {
            *expected.entry(compute_key(insertion, insertion_count)).or_default() += 1
        });
        ensure!(found == Vec::from_iter(expected), "the counts differ from those of a serial run");
        println!("hashtable: {insertion_count} insertions of {} keys in {time:.2?}", found.len());
    }
    Ok(())
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 3, 8], transports = [shm, tcp])]
async fn it_counts_as_a_serial_run_does(comm: Comm) -> Result<()> {
    run(&comm, 1).await?;
    run(&comm, 1000).await
}
