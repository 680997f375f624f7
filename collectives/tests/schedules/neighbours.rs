//! Neighbourhood collectives on grids and on graphs with repeated edges and loops.

use std::sync::Arc;

use rankwise_collectives::Kind::*;
use rankwise_collectives::{Call, Counts, Neighbours, Selector, Team, algorithms};

use crate::case::{Case, PLACEMENTS};
use crate::interpreter::{Process, run};
use crate::values::{Memory, Operator, UNWRITTEN, Value, input};

/// Checks all four collectives. `origin(rank, slot)` is the edge of its source that fills a slot.
fn verify(graph: &[Neighbours], origin: impl Fn(usize, usize) -> usize) {
    for kind in [NeighborAllgather, NeighborAllgatherv, NeighborAlltoall, NeighborAlltoallv] {
        let gathers = matches!(kind, NeighborAllgather | NeighborAllgatherv);
        let ragged = matches!(kind, NeighborAllgatherv | NeighborAlltoallv);
        let block = |rank: usize, edge: usize| -> Vec<Value> {
            let edge = if gathers { 0 } else { edge };
            let len = if ragged { (rank + edge + 1) % 4 } else { 2 };
            (0..len).map(|index| input(rank, edge * 4 + index)).collect()
        };
        let case = Case::new(kind, [graph.len(), 0], 0, PLACEMENTS[0]);
        let (mut processes, mut memories, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for (rank, edges) in graph.iter().enumerate() {
            let blocks = if gathers { 1 } else { edges.destinations.len() };
            let sent: Vec<_> = (0..blocks).map(|edge| block(rank, edge)).collect();
            let arrival = |(slot, from): (usize, &Option<usize>)| {
                from.map_or(vec![UNWRITTEN; 2], |from| block(from, origin(rank, slot)))
            };
            let received: Vec<_> = edges.sources.iter().enumerate().map(arrival).collect();
            let lengths = |blocks: &[Vec<Value>]| blocks.iter().map(Vec::len).collect();
            let send = if gathers { Vec::new() } else { lengths(&sent) };
            let counts = ragged.then(|| Arc::new(Counts { send, recv: lengths(&received) }));
            let call = Call { bytes: block(rank, 0).len(), counts, ..case.call(rank) };
            let team = Team { neighbours: Some(Arc::new(edges.clone())), ..case.team(rank) };
            let schedule = Selector::default().plan(&team, &call);
            processes.push(Process { team, schedule, base: 0 });
            let output = vec![UNWRITTEN; received.concat().len()];
            memories.push(Memory { buffers: [sent.concat(), output, Vec::new()], element: 1 });
            expected.push(received.concat());
        }
        let trace = run(&processes, Some((&mut memories, &mut Operator::Or))).unwrap();
        assert!(trace.rounds <= algorithms(kind)[0].rounds.at(case.scale()));
        let outputs: Vec<_> = memories.iter().map(|memory| memory.buffers[1].clone()).collect();
        assert_eq!(outputs, expected, "{kind:?} on {graph:?}");
    }
}

#[test]
fn on_a_grid_what_goes_down_arrives_from_above_even_in_periodic_dimensions_of_one_or_two() {
    for (rows, columns) in (1..=4).flat_map(|rows| (1..=4).map(move |columns| (rows, columns))) {
        for periodic in [[true, true], [true, false], [false, false]] {
            let edges = |rank: usize| {
                let shift = |at: usize, len: usize, wraps: bool| {
                    let lower = (wraps || at > 0).then_some((at + len - 1) % len);
                    [lower, (wraps || at + 1 < len).then_some((at + 1) % len)]
                };
                let (row, column) = (rank / columns, rank % columns);
                let down = shift(row, rows, periodic[0]).map(|r| Some(r? * columns + column));
                let along = shift(column, columns, periodic[1]).map(|c| Some(row * columns + c?));
                let sources = [down, along].concat();
                Neighbours { destinations: sources.clone(), sources, cartesian: true }
            };
            verify(&(0..rows * columns).map(edges).collect::<Vec<_>>(), |_, slot| slot ^ 1);
        }
    }
}

#[test]
fn on_a_graph_repeated_edges_and_loops_pair_up_in_order() {
    for size in 1..=9 {
        let mut graph = vec![Neighbours::default(); size];
        let mut origins = vec![Vec::new(); size];
        for edge in 0..4 * size {
            let (from, to) = (edge * edge % size, (edge * 5 + edge / 3) % size);
            origins[to].push(graph[from].destinations.len());
            graph[from].destinations.push(Some(to));
            graph[to].sources.push(Some(from));
        }
        verify(&graph, |rank, slot| origins[rank][slot]);
    }
}
