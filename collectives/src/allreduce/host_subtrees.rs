//! Allreduce with one message between each pair of hosts, for any placement: 3 rounds.
//!
//! A leader on each host reduces the largest subtrees that lie wholly there, and sends all their
//! results to the other leaders, each of which finishes the tree. Consecutive ranks on a host
//! make at most 2 log2 h subtrees. For small vectors on few hosts.

use std::ops::Range;

use crate::build::*;
use crate::{allgather, bcast};

pub const HOST_SUBTREES: Algorithm =
    Algorithm::new("host_subtrees", cost!(|p, n, h| 3, h * p * n), plan);

fn plan(b: &mut Builder) {
    let ((input, output), units) = (b.vectors(), Units::hosts(b.team));
    if let Some(leaders) = units.across(0) {
        lead(b, &units, &leaders, input, output);
    } else {
        b.send(input, units.local.peer(0));
    }
    b.wait();
    bcast::tree::run(b, &units.local, FLAT, 0, output);
}

fn lead(b: &mut Builder, units: &Units, leaders: &Group, input: Span, output: Span) {
    let size = b.team.size;
    let mut subtrees = vec![Vec::new(); leaders.size];
    find(&units.unit_of, 0..size, &mut subtrees);
    let parcels = Partition::ragged(subtrees.iter().map(|found| found.len() * input.len));
    let all = b.scratch(parcels.total());
    // The result of the subtree that starts at each rank, and that subtree's end.
    let mut results = vec![(Span::EMPTY, 0); size];
    for (host, found) in subtrees.into_iter().enumerate() {
        for (index, ranks) in found.into_iter().enumerate() {
            let result = parcels.block(all, host).part(index * input.len, input.len);
            results[ranks.start] = (result, ranks.end);
            if host == leaders.me {
                b.reduce_from(ranks, input, result);
            }
        }
    }
    b.wait();
    allgather::direct::run(b, leaders, &parcels, parcels.block(all, leaders.me), all);
    let total = finish(b, &results, 0..size);
    b.deliver(total, output);
}

/// The two subtrees of a tree of two or more ranks.
fn split(ranks: Range<usize>) -> [Range<usize>; 2] {
    let middle = ranks.start + ranks.len().next_power_of_two() / 2;
    [ranks.start..middle, middle..ranks.end]
}

/// Lists, for each host, the largest subtrees of `ranks` that lie on it.
fn find(host_of: &[usize], ranks: Range<usize>, found: &mut [Vec<Range<usize>>]) {
    let host = host_of[ranks.start];
    if host_of[ranks.clone()].iter().all(|&other| other == host) {
        found[host].push(ranks);
    } else {
        split(ranks).into_iter().for_each(|half| find(host_of, half, found));
    }
}

/// Combines the results under `ranks` into the leftmost of them.
fn finish(b: &mut Builder, results: &[(Span, usize)], ranks: Range<usize>) -> Span {
    let (leftmost, end) = results[ranks.start];
    if end < ranks.end {
        let halves = split(ranks).map(|half| Operand::Local(finish(b, results, half)));
        b.wait();
        b.reduce(halves, leftmost);
    }
    leftmost
}
