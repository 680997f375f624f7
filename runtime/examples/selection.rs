//! Prints, in simulated time, how the built-in choice of algorithm compares with the best one.
//!
//! `cargo run --release -p rankwise --example selection -- RANKS RANKS_PER_HOST [COLLECTIVE...]`

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use rankwise::op::{Op, Sum};
use rankwise::raw::Kind::{self, *};
use rankwise::raw::{Collective, Root, Shape};
use rankwise::sim::{Model, Sim};
use rankwise::{Buffer, BufferMut};
use rankwise_collectives::{Operand, Schedule, Selector, Step, Team, algorithms};

const SIZES: [usize; 4] = [8, 1 << 10, 32 << 10, 1 << 20];
/// Sizes are cut down so that the buffers of all ranks together take about this much.
const MEMORY: usize = 256 << 20;

/// The elements of the input and of the output, for blocks of `count`.
fn lengths(kind: Kind, count: usize, ranks: usize, root: bool) -> (usize, usize) {
    let at_root = |len| if root { len } else { 0 };
    match kind {
        Bcast => (0, count),
        Reduce => (count, at_root(count)),
        Gather => (count, at_root(ranks * count)),
        Scatter => (at_root(ranks * count), count),
        Allgather => (count, ranks * count),
        Alltoall => (ranks * count, ranks * count),
        ReduceScatterBlock => (ranks * count, count),
        _ => (count, count),
    }
}

const KINDS: [Kind; 10] = [
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Scan,
    Gather,
    Scatter,
    Allgather,
    Alltoall,
    ReduceScatterBlock,
];

/// A call with root 0 on `f64`s, whose sum is not exact.
fn shape(kind: Kind, bytes: usize) -> Shape {
    let rooted = matches!(kind, Bcast | Reduce | Gather | Scatter);
    let reduces = matches!(kind, Reduce | Allreduce | ReduceScatterBlock | Scan);
    let (root, element) =
        (if rooted { Root::Rank(0) } else { Root::None }, if reduces { 8 } else { 1 });
    Shape { kind, root, bytes, counts: None, element, exact: false, in_place: false, sparse: false }
}

/// The algorithm that runs, and the microseconds until the last rank is done, if within `limit`.
fn time(sim: &Sim, ranks: usize, shape: &Shape, limit: Option<f64>) -> Option<(&'static str, f64)> {
    let lengths = |root| lengths(shape.kind, shape.bytes / 8, ranks, root);
    let (finished, input) = (RefCell::new(Vec::new()), vec![0.0f64; lengths(true).0]);
    let run = sim.run(async |comm, control| {
        let (read, written) = lengths(comm.rank() == 0);
        let (input, mut output) = (&input[..read], vec![0.0f64; written]);
        let mut call = Collective::new(shape.kind, shape.bytes).root(shape.root);
        if shape.element > 1 {
            call = call.reducer(Op::<f64>::reducer(Sum));
        }
        // SAFETY: this future owns the output, and nobody writes the input.
        unsafe { comm.perform(call.input(input.raw()).output(output.raw_mut())) }.await.unwrap();
        finished.borrow_mut().push((control.now(), comm.last_algorithm().unwrap()));
        let count = finished.borrow().len();
        if count == ranks {
            control.halt();
        } else if let (1, Some(limit)) = (count, limit) {
            // The first to finish keeps the time, which cuts short a long chain.
            let limit = Duration::from_secs_f64(limit / 1e6);
            control.sleep(limit.saturating_sub(control.now())).await;
            control.halt();
        }
        std::future::pending::<()>().await;
    });
    run.unwrap();
    let finished = Some(finished.into_inner()).filter(|finished| finished.len() == ranks)?;
    let (time, algorithm) = finished.into_iter().max()?;
    Some((algorithm, time.as_secs_f64() * 1e6))
}

/// The microseconds that a host's link is busy with what one rank sends. No run takes less than
/// their sum over a host.
fn link_time(model: &Model, team: &Team, schedule: &Schedule) -> f64 {
    let remote = |peer: &&usize| team.hosts[**peer] != team.hosts[team.rank];
    let bytes = |step: &Step| match step {
        Step::Send { from, to } => from.len * to.iter().filter(remote).count(),
        _ => 0,
    };
    schedule.steps.iter().map(bytes).sum::<usize>() as f64 / model.link * 1e6
}

/// The microseconds that one rank is busy. No run takes less, which spares simulating most.
fn busy_time(model: &Model, team: &Team, schedule: &Schedule) -> f64 {
    let hop = |peer: usize| match team.hosts[peer] == team.hosts[team.rank] {
        true => model.memory,
        false => model.network,
    };
    let frame = |peer| hop(peer).per_frame.as_secs_f64();
    let copy = |peer, len| len as f64 / hop(peer).copying;
    let cost = |step: &Step| match step {
        Step::Send { from, to } => {
            let remote = to.iter().filter(|&&peer| hop(peer) == model.network);
            let copies: f64 = remote.map(|&peer| copy(peer, from.len)).sum();
            copies.max(copy(to[0], from.len)) + to.iter().map(|&peer| frame(peer)).sum::<f64>()
        }
        Step::Recv { from, into } => frame(*from) + copy(*from, into.len),
        Step::Reduce { operands, into } => (operands.iter())
            .map(|operand| match *operand {
                Operand::Peer(peer) => frame(peer) + copy(peer, into.len),
                Operand::Local(_) => 0.0,
            })
            .sum(),
        _ => 0.0,
    };
    schedule.steps.iter().map(cost).sum::<f64>() * 1e6
}

fn print_row(hosts: &Arc<[u32]>, shape: &Shape) {
    let (model, size, name) = (Model::default(), hosts.len(), shape.kind.name());
    let sim = Sim::new(size).hosts(|rank| hosts[rank] as usize).model(model);
    let team = |rank| Team {
        rank,
        size,
        remote: 0,
        hosts: hosts.clone(),
        crowded: false,
        one_machine: hosts[0] == hosts[size - 1],
        neighbours: None,
    };
    let selected = time(&sim, size, shape, None).expect("it has no limit");
    let mut best = selected;
    for rival in algorithms(shape.kind)
        .iter()
        .filter(|it| it.name != selected.0 && it.applies(&team(0), shape))
    {
        let forced = format!("{name}={}", rival.name);
        let selector = Selector::new(&forced, None).unwrap();
        let bound = |rank, of: fn(&Model, &Team, &Schedule) -> f64| {
            of(&model, &team(rank), &selector.plan(&team(rank), shape))
        };
        let may_win = |rank: usize| {
            let beside = (0..size).filter(|&other| hosts[other] == hosts[rank]);
            bound(rank, busy_time) < best.1
                && beside.map(|other| bound(other, link_time)).sum::<f64>() < best.1
        };
        if [0, size / 2, size - 1].into_iter().all(may_win) {
            let timed = time(&sim.clone().algorithm(&forced), size, shape, Some(best.1));
            best = timed.filter(|timed| timed.1 < best.1).unwrap_or(best);
        }
    }
    let ((ours, time), (best, least)) = (selected, best);
    let (bytes, ratio) = (shape.bytes, time / least);
    println!("| {name} | {bytes} | {ours} | {time:.1} | {best} | {least:.1} | {ratio:.2} |");
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let number =
        |at: usize| arguments.get(at)?.parse().ok().filter(|it: &usize| (1..=4096).contains(it));
    let named =
        |kind: &Kind| arguments.len() <= 2 || arguments[2..].iter().any(|it| it == kind.name());
    let (Some(ranks @ 2..), Some(host_ranks), true) =
        (number(0), number(1), KINDS.iter().any(named))
    else {
        eprintln!("usage: selection RANKS RANKS_PER_HOST [COLLECTIVE...], with 2 to 4096 ranks");
        std::process::exit(2);
    };
    let hosts = (0..ranks).map(|rank| (rank / host_ranks) as u32).collect();
    println!("| collective | bytes | selected | µs | best | µs | ratio |");
    println!("|---|--:|---|--:|---|--:|--:|");
    for kind in KINDS.into_iter().filter(named) {
        let (input, output) = lengths(kind, 1, ranks, true);
        let rooted_blocks = matches!(kind, Gather | Scatter);
        let largest = MEMORY / ranks / if rooted_blocks { 8 } else { input.max(output) };
        let mut sizes = Vec::from(SIZES.map(|bytes| bytes.min(largest) / 8 * 8));
        sizes.dedup();
        for bytes in if kind == Barrier { vec![0] } else { sizes } {
            print_row(&hosts, &shape(kind, bytes));
        }
    }
}
