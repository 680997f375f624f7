//! The kinds of process topology, and the neighbours that each gives a rank.

use rankwise_collectives::Neighbours;

use super::meeting::{Card, Meeting, context_of, digest};
use super::{Comm, Graph, Grid};
use crate::raw::Site;
use crate::{Error, Result};

/// How a communicator's ranks are wired.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Topology {
    /// A Cartesian grid.
    Grid(Grid),
    /// This rank's edges in a distributed graph.
    Graph(Graph),
    /// Every rank's neighbours, each of which is both a source and a destination.
    WholeGraph(Vec<Vec<usize>>),
}

impl Topology {
    pub(super) fn neighbours(&self, rank: usize) -> Neighbours {
        let list = |ranks: &[usize]| ranks.iter().copied().map(Some).collect::<Vec<_>>();
        let (sources, destinations) = match self {
            Topology::Grid(grid) => {
                let pairs =
                    (0..grid.dims().len()).map(|dim| grid.shift(dim, 1).unwrap_or_default());
                let both: Vec<_> = pairs.flat_map(<[_; 2]>::from).collect();
                (both.clone(), both)
            }
            Topology::Graph(graph) => (list(&graph.sources), list(&graph.destinations)),
            Topology::WholeGraph(all) => (list(&all[rank]), list(&all[rank])),
        };
        Neighbours { sources, destinations, cartesian: matches!(self, Topology::Grid(_)) }
    }
}

impl Comm {
    /// Its topology, if it has one. MPI's name is `MPI_Topo_test`.
    pub fn topology(&self) -> Option<&Topology> {
        self.0.topology.as_deref()
    }

    /// The sources and the destinations of the neighbourhood collectives, in the order of their
    /// blocks. `None` is a neighbour beyond a grid's edge. Both are empty without a topology.
    pub fn neighbors(&self) -> (&[Option<usize>], &[Option<usize>]) {
        let neighbours = self.team().neighbours.as_deref();
        neighbours.map(|edges| (&edges.sources[..], &edges.destinations[..])).unwrap_or_default()
    }

    /// Gives the first `size` ranks a topology that every rank describes in full, as `argument`.
    pub(super) async fn lay_out(
        &self,
        (name, site): (&'static str, Site),
        argument: String,
        layout: Result<(usize, Topology)>,
    ) -> Result<Option<Comm>> {
        self.one_group(name)?;
        let wish = match &layout {
            Err(error) => Err(error.clone()),
            Ok((size, _)) if *size > self.size() => Err(Error::InvalidArgument(format!(
                "the topology has {size} ranks, but the communicator has only {}",
                self.size()
            ))),
            Ok(_) => Ok(Some((digest(&argument), 0))),
        };
        let mut meeting = Meeting::open(self, name, site);
        let cards = meeting.cards(wish).await?;
        meeting.unanimous(&cards, || argument).await?;
        meeting.close();
        let (size, topology) = layout?;
        if self.rank() >= size {
            return Ok(None);
        }
        Ok(self.of_ranks(&cards, [(0..size).collect(), Vec::new()], Some(topology)))
    }

    /// Gives all ranks a topology that each knows its own part of.
    pub(super) fn wired(&self, cards: &[Card], graph: Graph) -> Comm {
        let groups = (self.group().clone(), None);
        self.offspring(context_of(cards), groups, Some(Topology::Graph(graph)))
    }
}
