//! Distributed N-dimensional arrays, after XcalableMP.
//!
//! A [`Distribution`] says which rank holds each element of a [`GlobalArray`], and [`gmove`]
//! assigns a section of one array to a section of another, wherever their elements lie.
//!
//! ```
//! use rankwise::{Comm, Result};
//! use rankwise_array::{Distribution, GlobalArray, Split, gmove, ndarray::Ix2};
//!
//! #[rankwise::main]
//! async fn main(comm: Comm) -> Result<()> {
//!     let rows = Distribution::new([Split::block(64, comm.size()), Split::whole(48)])?;
//!     let columns = Distribution::new([Split::whole(64), Split::cyclic(48, comm.size())])?;
//!     let a = GlobalArray::<f64, Ix2>::from_fn(&comm, &rows, |(i, j)| (i * j) as f64)?;
//!     let mut b = GlobalArray::<f64, Ix2>::zeros(&comm, &columns)?;
//!     gmove(&mut b, .., &a, ..).await?;
//!     assert_eq!(b.local()[[5, 0]], (5 * comm.rank()) as f64);
//!     Ok(())
//! }
//! ```

#![deny(unsafe_code)]

mod array;
mod cache;
mod distributed;
mod distribution;
mod gmove;
mod npy;
mod operand;
mod plan;
mod section;
mod shared;
mod window;

pub use array::GlobalArray;
pub use distributed::Distributed;
pub use distribution::{Distribution, Split};
pub use gmove::{gmove, gmove_within, igmove, igmove_within};
pub use ndarray;
pub use npy::{NpyElement, read_npy_shape};
pub use operand::{Operand, OperandMut};
pub use plan::Plan;
pub use section::{Section, Select};
pub use shared::SharedArray;
pub use window::{ArrayEpoch, ArrayWindow, LocalArray};

/// One value for each dimension.
type Dims<T> = smallvec::SmallVec<T, 4>;

/// Returns an [`InvalidArgument`](rankwise::Error::InvalidArgument) unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(rankwise::Error::InvalidArgument(format!($($message)+)));
        }
    };
}
use require;
