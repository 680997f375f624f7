//! Element types, layouts, packing and reduction kernels for rankwise.
//!
//! A [`Datatype`] is a type whose values can travel, and a [`Buffer`] is anything that holds them.
//! Below the typed API both become a [`RawBuffer`]: memory seen as one run of *packed* bytes, with
//! gaps and padding left out. A [`Layout`] says where those bytes lie, a [`Signature`] says which
//! primitives they are, and a [`Reducer`] combines them.

mod buffer;
pub mod device;
mod element;
mod fields;
mod layout;
mod light;
pub mod op;
mod primitive;
mod raw;
mod reduce;
mod signature;

pub use buffer::{Buffer, BufferMut, Collect, OwnedBuffer, View, ViewMut};
pub use element::{Datatype, Loc, zeroed_vec};
#[doc(hidden)]
pub use fields::Field;
pub use half::{bf16, f16};
pub use layout::{Layout, LayoutError, Order};
pub use num_complex::Complex;
pub use primitive::Primitive;
pub use raw::{RawBuffer, StridedBlocks};
pub use reduce::{Builtin, CustomFn, ElementKind, Reducer};
pub use signature::Signature;
