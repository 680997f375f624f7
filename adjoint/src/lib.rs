//! Reverse- and forward-mode derivatives of communication.
//!
//! Each call of an [`Adjoint`] returns its result and a [`Pullback`], which any autodiff library
//! can keep on its tape. The objective is the sum of all ranks' objectives.
//!
//! ```
//! use rankwise::{Comm, Result, op::Sum};
//! use rankwise_adjoint::Adjoint;
//!
//! #[rankwise::main]
//! async fn main(comm: Comm) -> Result<()> {
//!     let adjoint = Adjoint::new(&comm).await?;
//!     let (total, pullback) = adjoint.allreduce(&[3.0], Sum).await?;
//!     // Each rank's objective is total², so each adds 2 total to every rank's gradient.
//!     let gradient = pullback.pull(&[2.0 * total[0]]).await?;
//!     assert_eq!(gradient, [2.0 * total[0] * comm.size() as f64]);
//!     Ok(())
//! }
//! ```

#![forbid(unsafe_code)]

mod calls;
mod linear;
mod pullback;
mod reduction;

pub use calls::{Adjoint, Traced};
pub use pullback::Pullback;
pub use reduction::Reduction;
