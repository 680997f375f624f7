//! Graph topologies, whole and distributed. Ranks are never reordered.

use rankwise::{Edge, Graph, Topology, Weights};

use super::cartesian::{fill, map};
use super::create::{New, bear};
use crate::abi;
use crate::errors::{Outcome, fail};
use crate::group::{rank_from, ranks_from};
use crate::pointer::{Ptr, counted, natural};

fn whole(comm: abi::Comm) -> Outcome<&'static [Vec<usize>]> {
    match comm.comm()?.topology() {
        Some(Topology::WholeGraph(neighbours)) => Ok(neighbours),
        _ => Err(fail!(ERR_TOPOLOGY, "the communicator has no graph topology")),
    }
}

fn distributed(comm: abi::Comm) -> Outcome<&'static Graph> {
    match comm.comm()?.topology() {
        Some(Topology::Graph(graph)) => Ok(graph),
        _ => Err(fail!(ERR_TOPOLOGY, "the communicator has no distributed graph topology")),
    }
}

fn neighbours_of(comm: abi::Comm, rank: i32) -> Outcome<&'static Vec<usize>> {
    whole(comm)?
        .get(rank_from(rank)?)
        .ok_or_else(|| fail!(ERR_RANK, "the graph has no rank {rank}"))
}

fn is_weighted(weights: Ptr<i32>) -> bool {
    weights != Ptr::to(abi::UNWEIGHTED)
}

/// So many weights, which are 1 if the program gives none.
fn weights_from(count: usize, weights: Ptr<i32>) -> Outcome<Vec<u32>> {
    let weight = |at| if is_weighted(weights) { weights.read_at(at) } else { Ok(1) };
    (0..count).map(|at| Ok(natural("a weight", weight(at)?)? as u32)).collect()
}

pub fn topo_test(comm: abi::Comm, kind: Ptr<i32>) -> Outcome {
    kind.write(match comm.comm()?.topology() {
        None => abi::UNDEFINED,
        Some(Topology::Grid(_)) => abi::CART,
        Some(Topology::Graph(_)) => abi::DIST_GRAPH,
        Some(Topology::WholeGraph(_)) => abi::GRAPH,
    })
}

pub fn graph_create(
    comm: abi::Comm,
    ranks: i32,
    ends: Ptr<i32>,
    edges: Ptr<i32>,
    _reorder: i32,
    new: New,
) -> Outcome {
    let (mut neighbours, mut start) = (Vec::new(), 0);
    for end in ends.read_all(counted(ranks)?)? {
        let own = edges.shifted(start as isize * size_of::<i32>() as isize);
        neighbours.push(ranks_from(end.saturating_sub(start), own)?);
        start = end;
    }
    bear(comm, comm.comm()?.whole_graph(neighbours).wait()?, new)
}

pub fn graph_map(
    comm: abi::Comm,
    ranks: i32,
    _ends: Ptr<i32>,
    _edges: Ptr<i32>,
    rank: Ptr<i32>,
) -> Outcome {
    map(comm, counted(ranks)?, rank)
}

pub fn graphdims_get(comm: abi::Comm, ranks: Ptr<i32>, edges: Ptr<i32>) -> Outcome {
    ranks.write(whole(comm)?.len() as i32)?;
    edges.write(whole(comm)?.iter().flatten().count() as i32)
}

pub fn graph_get(
    comm: abi::Comm,
    most_ends: i32,
    most_edges: i32,
    ends: Ptr<i32>,
    edges: Ptr<i32>,
) -> Outcome {
    let (all, mut end) = (whole(comm)?, 0);
    let each_end = all.iter().map(|neighbours| {
        end += neighbours.len();
        end
    });
    fill(ends, most_ends, each_end)?;
    fill(edges, most_edges, all.iter().flatten().copied())
}

pub fn graph_neighbors_count(comm: abi::Comm, rank: i32, count: Ptr<i32>) -> Outcome {
    count.write(neighbours_of(comm, rank)?.len() as i32)
}

pub fn graph_neighbors(comm: abi::Comm, rank: i32, room: i32, neighbours: Ptr<i32>) -> Outcome {
    fill(neighbours, room, neighbours_of(comm, rank)?.iter().copied())
}

pub fn dist_graph_create(
    comm: abi::Comm,
    count: i32,
    sources: Ptr<i32>,
    degrees: Ptr<i32>,
    destinations: Ptr<i32>,
    weights: Ptr<i32>,
    _hints: abi::Info,
    _reorder: i32,
    new: New,
) -> Outcome {
    let mut starts = Vec::new();
    for (at, source) in ranks_from(count, sources)?.into_iter().enumerate() {
        starts.extend(std::iter::repeat_n(source, counted(degrees.read_at(at)?)?));
    }
    let ends = ranks_from(starts.len() as i32, destinations)?;
    let all = starts.into_iter().zip(weights_from(ends.len(), weights)?).zip(ends);
    let edges: Vec<_> = all.map(|((from, weight), to)| Edge { from, to, weight }).collect();
    bear(comm, comm.comm()?.graph_from_edges(&edges, is_weighted(weights)).wait()?, new)
}

pub fn dist_graph_create_adjacent(
    comm: abi::Comm,
    indegree: i32,
    sources: Ptr<i32>,
    source_weights: Ptr<i32>,
    outdegree: i32,
    destinations: Ptr<i32>,
    destination_weights: Ptr<i32>,
    _hints: abi::Info,
    _reorder: i32,
    new: New,
) -> Outcome {
    let mut graph =
        Graph::new(ranks_from(indegree, sources)?, ranks_from(outdegree, destinations)?);
    if is_weighted(source_weights) && is_weighted(destination_weights) {
        graph.weights = Some(Weights {
            sources: weights_from(graph.sources.len(), source_weights)?,
            destinations: weights_from(graph.destinations.len(), destination_weights)?,
        });
    }
    bear(comm, comm.comm()?.graph_unpaired(graph).wait()?, new)
}

pub fn dist_graph_neighbors_count(
    comm: abi::Comm,
    indegree: Ptr<i32>,
    outdegree: Ptr<i32>,
    weighted: Ptr<i32>,
) -> Outcome {
    let graph = distributed(comm)?;
    indegree.write(graph.sources.len() as i32)?;
    outdegree.write(graph.destinations.len() as i32)?;
    weighted.write(graph.weights.is_some())
}

pub fn dist_graph_neighbors(
    comm: abi::Comm,
    most_sources: i32,
    sources: Ptr<i32>,
    source_weights: Ptr<i32>,
    most_destinations: i32,
    destinations: Ptr<i32>,
    destination_weights: Ptr<i32>,
) -> Outcome {
    let graph = distributed(comm)?;
    fill(sources, most_sources, graph.sources.iter().copied())?;
    fill(destinations, most_destinations, graph.destinations.iter().copied())?;
    let Some(weights) = &graph.weights else { return Ok(()) };
    let sides = [
        (source_weights, most_sources, &weights.sources),
        (destination_weights, most_destinations, &weights.destinations),
    ];
    let mut wanted = sides.into_iter().filter(|(into, ..)| is_weighted(*into));
    wanted.try_for_each(|(into, room, weights)| {
        fill(into, room, weights.iter().map(|&it| it as usize))
    })
}
