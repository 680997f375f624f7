//! Communicators with a graph topology. Ranks keep their numbers.

use std::panic::Location;

use super::meeting::{Meeting, digest};
use super::{Comm, Topology};
use crate::raw::{Collective, Counts, Kind, Site};
use crate::{Call, Error, Result};

/// A rank's edges in a distributed graph. A neighbour may appear twice, or be the rank itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    /// Where its incoming edges start.
    pub sources: Vec<usize>,
    /// Where its outgoing edges end.
    pub destinations: Vec<usize>,
    /// The edges' weights, if the graph has any. They are kept for the program to read.
    pub weights: Option<Weights>,
}

/// One weight for each edge of a [`Graph`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Weights {
    /// Of the incoming edges.
    pub sources: Vec<u32>,
    /// Of the outgoing edges.
    pub destinations: Vec<u32>,
}

/// An edge between any two ranks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The rank that sends along it.
    pub from: usize,
    /// The rank that receives.
    pub to: usize,
    /// Its weight, if the graph has any.
    pub weight: u32,
}

impl Graph {
    /// Edges without weights.
    pub fn new(sources: impl Into<Vec<usize>>, destinations: impl Into<Vec<usize>>) -> Graph {
        Graph { sources: sources.into(), destinations: destinations.into(), weights: None }
    }

    fn check(&self, size: usize) -> Result<()> {
        in_range(self.sources.iter().chain(&self.destinations).copied(), size)?;
        let edges = (self.sources.len(), self.destinations.len());
        match self.weights.as_ref().map(|w| (w.sources.len(), w.destinations.len())) {
            Some(weights) if weights != edges => Err(Error::InvalidArgument(format!(
                "{weights:?} weights were given for {edges:?} sources and destinations"
            ))),
            _ => Ok(()),
        }
    }

    /// A number whose sum over all ranks is 0 if both ends list every edge.
    fn balance(&self, rank: usize) -> u64 {
        let outgoing = self.destinations.iter().map(|&to| digest((rank, to)));
        let incoming = self.sources.iter().map(|&from| digest((from, rank)).wrapping_neg());
        outgoing.chain(incoming).fold(0, u64::wrapping_add)
    }
}

fn in_range(mut ranks: impl Iterator<Item = usize>, size: usize) -> Result<()> {
    ranks.find(|&rank| rank >= size).map_or(Ok(()), |rank| Err(Error::InvalidRank { rank, size }))
}

fn weighting(weighted: bool) -> String {
    if weighted { "weights" } else { "no weights" }.into()
}

/// How often each rank occurs.
fn tally(ranks: impl IntoIterator<Item = usize>, size: usize) -> Vec<u64> {
    let mut counts = vec![0; size];
    ranks.into_iter().for_each(|rank| counts[rank] += 1);
    counts
}

/// Tells each rank one number, and hears one from each.
async fn transpose(meeting: &mut Meeting<'_>, numbers: &mut [u64]) -> Result<Vec<u64>> {
    let mut heard = vec![0; numbers.len()];
    meeting.run(Collective::new(Kind::Alltoall, size_of::<u64>()), numbers, &mut heard).await?;
    Ok(heard)
}

impl Comm {
    /// A distributed graph in which each rank gives its own edges. It is an error, on every rank,
    /// if only one end lists an edge. MPI's name is `MPI_Dist_graph_create_adjacent`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn graph(&self, graph: Graph) -> Call<impl Future<Output = Result<Comm>> + Send> {
        Call::collective(self, "graph", self.adjacent(graph, true, Location::caller()))
    }

    /// [`graph`](Self::graph) as lenient as other MPIs: an edge that only one end lists is an
    /// error only when a neighbourhood collective uses it.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn graph_unpaired(&self, graph: Graph) -> Call<impl Future<Output = Result<Comm>> + Send> {
        Call::collective(self, "graph_unpaired", self.adjacent(graph, false, Location::caller()))
    }

    async fn adjacent(&self, graph: Graph, paired: bool, site: Site) -> Result<Comm> {
        self.one_group("graph")?;
        let (size, weighted) = (self.size(), graph.weights.is_some());
        let balance = if paired { graph.balance(self.rank()) } else { 0 };
        let mut meeting = Meeting::open(self, "graph", site);
        let wish = graph.check(size).map(|()| Some(((paired && weighted).into(), balance)));
        let cards = meeting.cards(wish).await?;
        meeting.unanimous(&cards, || weighting(weighted)).await?;
        if cards.iter().map(|card| card.key).fold(0, u64::wrapping_add) != 0 {
            let Graph { sources, destinations, .. } = &graph;
            let sent = transpose(&mut meeting, &mut tally(destinations.clone(), size)).await?;
            let expected = tally(sources.clone(), size);
            let other = (0..size).find(|&rank| sent[rank] != expected[rank]);
            let deed = format!("gave sources {sources:?} and destinations {destinations:?}");
            return Err(meeting.dispute(&deed, other).await);
        }
        meeting.close();
        Ok(self.wired(&cards, graph))
    }

    /// A distributed graph in which any rank may give any edges. A rank's neighbours are ordered
    /// by the rank that gave the edge, and then as it did. MPI's name is `MPI_Dist_graph_create`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn graph_from_edges(
        &self,
        edges: &[Edge],
        weighted: bool,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let site = Location::caller();
        Call::collective(self, "graph_from_edges", async move {
            self.one_group("graph_from_edges")?;
            let valid = in_range(edges.iter().flat_map(|edge| [edge.from, edge.to]), self.size());
            let mut meeting = Meeting::open(self, "graph_from_edges", site);
            let cards = meeting.cards(valid.map(|()| Some((weighted.into(), 0)))).await?;
            meeting.unanimous(&cards, || weighting(weighted)).await?;
            let own = self.deliver(&mut meeting, edges).await?;
            meeting.close();

            let (mut graph, mut weights) = (Graph::default(), Weights::default());
            for [from, to, weight] in own {
                if to as usize == self.rank() {
                    graph.sources.push(from as usize);
                    weights.sources.push(weight);
                }
                if from as usize == self.rank() {
                    graph.destinations.push(to as usize);
                    weights.destinations.push(weight);
                }
            }
            Ok(self.wired(&cards, Graph { weights: weighted.then_some(weights), ..graph }))
        })
    }

    /// Sends each edge to its ends, and gives those that end here as (from, to, weight).
    async fn deliver(&self, meeting: &mut Meeting<'_>, edges: &[Edge]) -> Result<Vec<[u32; 3]>> {
        let mut letters = Vec::with_capacity(2 * edges.len());
        for &Edge { from, to, weight } in edges {
            let edge = [from as u32, to as u32, weight];
            letters.push((from, edge));
            letters.extend((to != from).then_some((to, edge)));
        }
        letters.sort_by_key(|&(end, _)| end);
        let (ends, mut sent): (Vec<_>, Vec<_>) = letters.into_iter().unzip();
        let mut send = tally(ends, self.size());
        let recv = transpose(meeting, &mut send).await?;
        let mut received = vec![[0; 3]; recv.iter().sum::<u64>() as usize];
        let bytes = |counts: Vec<u64>| {
            counts.into_iter().map(|count| count as usize * size_of::<[u32; 3]>()).collect()
        };
        let counts = Counts { send: bytes(send), recv: bytes(recv) };
        let alltoallv = Collective::new(Kind::Alltoallv, 0).counts(counts);
        meeting.run(alltoallv, &mut sent, &mut received).await?;
        Ok(received)
    }

    /// A graph of the first `neighbors.len()` ranks, which every rank gives in full. Ranks that
    /// are left over get `None`. MPI's name is `MPI_Graph_create`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn whole_graph(
        &self,
        neighbors: Vec<Vec<usize>>,
    ) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let (size, argument) = (neighbors.len(), format!("the graph {neighbors:?}"));
        let valid = in_range(neighbors.iter().flatten().copied(), size);
        let layout = valid.map(|()| (size, Topology::WholeGraph(neighbors)));
        Call::collective(
            self,
            "whole_graph",
            self.lay_out(("whole_graph", Location::caller()), argument, layout),
        )
    }
}
