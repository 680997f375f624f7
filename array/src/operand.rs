//! What can stand on either side of a move.

use std::sync::Arc;

use ndarray::{ArrayBase, Data, DataMut, Dimension};
use rankwise::{Buffer, BufferMut, Comm, Datatype, Result};

use crate::cache::Cache;
use crate::{Distributed, Distribution};

/// The communicator and the plans of a distributed array.
pub(crate) type Home<'a> = (&'a Comm, &'a Arc<Cache>);

/// An array that a move can read: a [`Distributed`] one, or a local one that every rank has, which
/// is an ndarray array or view, a `Vec` or a slice. An `Arc` lends any of them to an `i` move.
pub trait Operand {
    /// What it holds.
    type Element: Datatype;

    #[doc(hidden)]
    const LOCAL: bool;

    #[doc(hidden)]
    fn spread(&self) -> Result<Distribution>;

    #[doc(hidden)]
    fn get_home(&self) -> Option<Home<'_>> {
        None
    }

    #[doc(hidden)]
    fn cells(&self) -> &(impl Buffer<Element = Self::Element> + ?Sized);
}

/// An array that a move can write.
pub trait OperandMut: Operand {
    /// Called as a move starts. A clone made after the latest collective lets whichever task has
    /// the array make the next.
    #[doc(hidden)]
    fn renew_comm(&mut self) {}

    #[doc(hidden)]
    fn cells_mut(&mut self) -> &mut (impl BufferMut<Element = Self::Element> + ?Sized);
}

impl<B: Buffer> Operand for Distributed<B> {
    type Element = B::Element;

    const LOCAL: bool = false;

    fn spread(&self) -> Result<Distribution> {
        Ok(self.distribution.clone())
    }

    fn get_home(&self) -> Option<Home<'_>> {
        Some((&self.comm, &self.cache))
    }

    fn cells(&self) -> &(impl Buffer<Element = B::Element> + ?Sized) {
        &self.buffer
    }
}

impl<B: BufferMut> OperandMut for Distributed<B> {
    fn renew_comm(&mut self) {
        self.comm = self.comm.clone();
    }

    fn cells_mut(&mut self) -> &mut (impl BufferMut<Element = B::Element> + ?Sized) {
        &mut self.buffer
    }
}

impl<A: Operand + ?Sized> Operand for Arc<A> {
    type Element = A::Element;

    const LOCAL: bool = A::LOCAL;

    fn spread(&self) -> Result<Distribution> {
        A::spread(self)
    }

    fn get_home(&self) -> Option<Home<'_>> {
        A::get_home(self)
    }

    fn cells(&self) -> &(impl Buffer<Element = A::Element> + ?Sized) {
        A::cells(self)
    }
}

macro_rules! local {
    ([$($read:tt)*] [$($write:tt)*] $type:ty, |$array:ident| $shape:expr) => {
        impl<T: Datatype, $($read)*> Operand for $type {
            type Element = T;

            const LOCAL: bool = true;

            fn spread(&self) -> Result<Distribution> {
                let $array = self;
                Distribution::replicated($shape)
            }

            fn cells(&self) -> &(impl Buffer<Element = T> + ?Sized) {
                self
            }
        }

        impl<T: Datatype, $($write)*> OperandMut for $type {
            fn cells_mut(&mut self) -> &mut (impl BufferMut<Element = T> + ?Sized) {
                self
            }
        }
    };
}

local!([] [] [T], |slice| &[slice.len()]);
local!([] [] Vec<T>, |vec| &[vec.len()]);
local!(
    [S: Data<Elem = T>, D: Dimension] [S: DataMut<Elem = T>, D: Dimension] ArrayBase<S, D>,
    |array| array.shape()
);
