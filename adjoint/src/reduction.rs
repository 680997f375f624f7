//! The operators that have derivatives.

use rankwise::datatype::Loc;
use rankwise::op::{Located, Max, MaxLoc, Min, MinLoc, Number, Op, Real, Sum};
use rankwise::{Comm, Result};

/// An operator whose `reduce` and `allreduce` have derivatives: [`Sum`], [`Min`] or [`Max`].
pub trait Reduction<T>: sealed::Contest<T> {}

impl<T, O: sealed::Contest<T>> Reduction<T> for O {}

/// Each element's winning value and rank.
pub(crate) type Winners<T> = Vec<Loc<T, u32>>;

mod sealed {
    use super::*;

    pub trait Contest<T>: Send {
        /// The winners, on every rank; or `None` at once if the operator picks none.
        fn winners(
            self,
            comm: &Comm,
            data: &[T],
        ) -> impl Future<Output = Result<Option<Winners<T>>>> + Send;
    }
}

impl<T: Number> sealed::Contest<T> for Sum {
    async fn winners(self, _: &Comm, _: &[T]) -> Result<Option<Winners<T>>> {
        Ok(None)
    }
}

impl<T: Real> sealed::Contest<T> for Min
where
    Loc<T, u32>: Located,
{
    async fn winners(self, comm: &Comm, data: &[T]) -> Result<Option<Winners<T>>> {
        locate(comm, data, MinLoc).await.map(Some)
    }
}

impl<T: Real> sealed::Contest<T> for Max
where
    Loc<T, u32>: Located,
{
    async fn winners(self, comm: &Comm, data: &[T]) -> Result<Option<Winners<T>>> {
        locate(comm, data, MaxLoc).await.map(Some)
    }
}

async fn locate<T: Real>(comm: &Comm, data: &[T], op: impl Op<Loc<T, u32>>) -> Result<Winners<T>> {
    let index = comm.rank() as u32;
    let mut entries: Winners<T> = data.iter().map(|&value| Loc { value, index }).collect();
    comm.allreduce_in_place(&mut entries, op).await?;
    Ok(entries)
}
