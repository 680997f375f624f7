//! Communicators with a Cartesian topology.

use std::panic::Location;

use super::meeting::{Meeting, digest};
use super::{Comm, Grid, Topology};
use crate::{Call, Error, Result};

impl Comm {
    /// Arranges the first ranks, in their present order, as a grid with `dims` ranks along each
    /// dimension, which wraps around where `periods` says so. Ranks that are left over get
    /// `None`. MPI's name is `MPI_Cart_create`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn cartesian(
        &self,
        dims: &[usize],
        periods: &[bool],
    ) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let grid = Grid::new(dims.to_vec(), periods.to_vec(), self.rank());
        let layout = grid.map(|grid| (grid.size(), Topology::Grid(grid)));
        let argument = format!("dims {dims:?} and periods {periods:?}");
        Call::collective(
            self,
            "cartesian",
            self.lay_out(("cartesian", Location::caller()), argument, layout),
        )
    }

    /// Its Cartesian topology, or an error if it has none.
    pub fn grid(&self) -> Result<&Grid> {
        match self.topology() {
            Some(Topology::Grid(grid)) => Ok(grid),
            _ => Err(Error::InvalidArgument(format!("{} has no Cartesian topology", self.name()))),
        }
    }

    /// [`Grid::shift`] on its Cartesian topology.
    pub fn shift(&self, dim: usize, by: isize) -> Result<(Option<usize>, Option<usize>)> {
        self.grid()?.shift(dim, by)
    }

    /// Cuts a grid into grids of the dimensions to `keep`, and gives the one that this rank is
    /// in. MPI's name is `MPI_Cart_sub`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn sub(&self, keep: &[bool]) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let site = Location::caller();
        Call::collective(self, "sub", async move {
            let slice = self.grid()?.slice(keep);
            let wish = slice.as_ref().map(|_| Some((digest(keep), 0))).map_err(Error::clone);
            let mut meeting = Meeting::open(self, "sub", site);
            let cards = meeting.cards(wish).await?;
            meeting.unanimous(&cards, || format!("{keep:?}")).await?;
            meeting.close();
            let (grid, ranks) = slice?;
            let sub = self.of_ranks(&cards, [ranks, Vec::new()], Some(Topology::Grid(grid)));
            Ok(sub.expect("a grid has one group"))
        })
    }
}
