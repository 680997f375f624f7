//! Typed point-to-point calls.

mod address;
pub(crate) mod encoding;
mod exchange;
mod probe;
mod receive;
mod scope;
mod send;
pub(crate) mod spare;
pub(crate) mod value;

pub use address::{Any, Destination, MAX_TAG, Origin, Source, TagFilter};
pub use probe::Message;
pub(crate) use receive::allocate_unfilled;
pub use scope::Scope;
