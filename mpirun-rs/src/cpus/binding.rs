//! Which CPUs each of a host's ranks may use.

use std::{cmp::Reverse, collections::HashMap, io};

use super::topology::{Cpu, group_by, read_usable_cpus};
use crate::{Bind, CpuLayout, Level, protocol::Plan};

/// The CPUs of each rank of `plan`; none for a rank that is not bound.
pub fn assign(plan: &Plan) -> io::Result<Vec<Vec<usize>>> {
    let rank_count = plan.ranks.len();
    if plan.bind == Bind::None || rank_count == 0 {
        return Ok(vec![Vec::new(); rank_count]);
    }
    let first_rank = plan.ranks[0].rank as usize;
    bind_ranks(&read_usable_cpus()?, first_rank, rank_count, plan.bind, plan.cpus_per_rank)
        .map_err(io::Error::other)
}

/// The CPU numbers, in rising order, for each of the `rank_count` ranks of a host with `cpus`.
pub fn bind_ranks(
    cpus: &[Cpu],
    first_rank: usize,
    rank_count: usize,
    bind: Bind,
    cpus_per_rank: Option<usize>,
) -> Result<Vec<Vec<usize>>, String> {
    let mut cores = group_by(cpus, Level::Core);
    let shares = match (bind, cpus_per_rank) {
        (Bind::None, _) => vec![Vec::new(); rank_count],
        (Bind::Layout(layout), _) => apply_layout(cpus, rank_count, layout)?,
        (_, Some(cpu_count)) => select_cpus(cpus, rank_count, cpu_count)?,
        (Bind::Core, _) if rank_count <= cores.len() => cores.drain(..rank_count).collect(),
        _ if rank_count <= cpus.len() => share_evenly(cpus, rank_count),
        _ => {
            // Counting from the first rank keeps containers that share a machine even too.
            let order = order_by_thread_index(cpus).into_iter().cycle();
            order.skip(first_rank % cpus.len()).take(rank_count).map(|cpu| vec![cpu]).collect()
        }
    };
    let list_numbers = |share: Vec<Cpu>| {
        let mut numbers: Vec<_> = share.iter().map(|cpu| cpu.number).collect();
        numbers.sort_unstable();
        numbers
    };
    Ok(shares.into_iter().map(list_numbers).collect())
}

/// The first thread of every core, then the second of every core, and so on.
fn order_by_thread_index(cpus: &[Cpu]) -> Vec<Cpu> {
    let cores = group_by(cpus, Level::Core);
    let threads = cores.into_iter().flat_map(|core| core.into_iter().enumerate());
    let mut threads: Vec<_> = threads.collect();
    threads.sort_by_key(|&(index, _)| index);
    threads.into_iter().map(|(_, cpu)| cpu).collect()
}

/// Divides all `cpus` among no more ranks than that, in whole cores while there are enough.
fn share_evenly(cpus: &[Cpu], rank_count: usize) -> Vec<Vec<Cpu>> {
    let has_enough_cores = rank_count <= group_by(cpus, Level::Core).len();
    let unit = if has_enough_cores { Level::Core } else { Level::HardwareThread };
    divide(cpus, rank_count, &Level::ALL, unit)
}

/// Divides `cpus` along the boundaries of `levels`, never cutting an object at level `unit`.
fn divide(cpus: &[Cpu], rank_count: usize, levels: &[Level], unit: Level) -> Vec<Vec<Cpu>> {
    let (&level, finer) = levels.split_first().expect("ranks do not outnumber units");
    let count_units = |cpus: &[Cpu]| group_by(cpus, unit).len();
    let objects = group_by(cpus, level);
    let shares: Vec<_> = if rank_count <= objects.len() {
        let start = |rank: usize| rank * objects.len() / rank_count;
        (0..rank_count).map(|rank| objects[start(rank)..start(rank + 1)].concat()).collect()
    } else {
        let sizes: Vec<_> = objects.iter().map(|object| count_units(object)).collect();
        let parts = objects.iter().zip(apportion(rank_count, &sizes));
        parts.flat_map(|(object, count)| divide(object, count, finer, unit)).collect()
    };
    // A boundary between caches is not worth leaving a rank with fewer cores than it could have.
    let is_cache = level > Level::Numa && level < Level::Core;
    let even_share = count_units(cpus) / rank_count;
    if is_cache && shares.iter().any(|share| count_units(share) < even_share) {
        return divide(cpus, rank_count, finer, unit);
    }
    shares
}

/// How many ranks each object gets: one at least, and the rest where they leave the largest shares.
fn apportion(rank_count: usize, sizes: &[usize]) -> Vec<usize> {
    let mut counts = vec![1; sizes.len()];
    for _ in sizes.len()..rank_count {
        let next_share = |&index: &usize| Reverse((sizes[index] << 16) / (counts[index] + 1));
        let roomiest = (0..sizes.len()).min_by_key(next_share).expect("there is an object");
        counts[roomiest] += 1;
    }
    counts
}

/// Gives each rank `cpu_count` CPUs of its even share, on separate cores where it has enough.
fn select_cpus(cpus: &[Cpu], rank_count: usize, cpu_count: usize) -> Result<Vec<Vec<Cpu>>, String> {
    if cpu_count > cpus.len() {
        return Err(format!("--cpus-per-rank is {cpu_count}, but there are {} CPUs", cpus.len()));
    }
    let total = rank_count * cpu_count;
    if total <= cpus.len() {
        let select =
            |share: Vec<Cpu>| Some(order_by_thread_index(&share).get(..cpu_count)?.to_vec());
        if let Some(selected) = share_evenly(cpus, rank_count).into_iter().map(select).collect() {
            return Ok(selected);
        }
    }
    // The ranks do not fit within the NUMA nodes.
    let order: Vec<_> = order_by_thread_index(cpus).into_iter().cycle().take(total).collect();
    Ok(order.chunks(cpu_count).map(<[Cpu]>::to_vec).collect())
}

fn apply_layout(
    cpus: &[Cpu],
    rank_count: usize,
    layout: CpuLayout,
) -> Result<Vec<Vec<Cpu>>, String> {
    let CpuLayout { map_level, bind_level, width, .. } = layout;
    let (objects, targets) = (group_by(cpus, map_level), group_by(cpus, bind_level));
    if let Some(expected) = layout.object_count.filter(|&expected| expected != objects.len()) {
        return Err(format!(
            "ppr counted {expected} objects of type {map_level} on the launcher's host, and this \
             one has {}; give --ppn N instead",
            objects.len()
        ));
    }
    if width > targets.len() {
        let count = targets.len();
        return Err(format!(
            "a rank needs {width} objects of type {bind_level}, and there are {count}"
        ));
    }
    let target_of = |cpu: &Cpu| cpu.get_object(bind_level);
    let indices: HashMap<_, _> = targets.iter().map(|it| target_of(&it[0])).zip(0..).collect();
    // For each object, the indices of the targets that it contains, or of the one that contains it.
    let list_targets = |object: &Vec<Cpu>| -> Vec<usize> {
        group_by(object, bind_level).iter().map(|part| indices[&target_of(&part[0])]).collect()
    };
    let mut candidates: Vec<_> = objects.iter().map(list_targets).collect();
    if candidates.iter().any(|within| within.len() < width) {
        // A rank is wider than an object, so ranks follow each other. Open MPI keeps each within a
        // socket, which is done here if they all fit.
        let keep_whole_ranks = |socket: &Vec<Cpu>| {
            let mut within = list_targets(socket);
            within.truncate(within.len() / width * width);
            within
        };
        let aligned: Vec<_> =
            group_by(cpus, Level::Socket).iter().flat_map(keep_whole_ranks).collect();
        let is_aligned = layout.numbers_by_object && aligned.len() >= rank_count * width;
        candidates = vec![if is_aligned { aligned } else { (0..targets.len()).collect() }];
    }
    let object_count = candidates.len();
    let choose_object = |rank| rank / layout.ranks_per_object.unwrap_or(1) % object_count;
    let mut chosen: Vec<_> = (0..rank_count).map(choose_object).collect();
    // Ranks beyond the cores stay dealt in turn, so that neighbours do not share one.
    if layout.numbers_by_object && map_level < Level::Core {
        chosen.sort_unstable();
    }
    let mut used_counts = vec![0; object_count];
    let bind_rank = |object: usize| {
        let start = used_counts[object];
        used_counts[object] += width;
        let taken = candidates[object].iter().cycle().skip(start).take(width);
        taken.flat_map(|&index| targets[index].clone()).collect()
    };
    Ok(chosen.into_iter().map(bind_rank).collect())
}
