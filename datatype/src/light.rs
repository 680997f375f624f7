//! Values that seldom own anything, and can then stay in registers.
//!
//! An ordinary destructor takes its value's address. That keeps the value in memory, with all that
//! contains it, and each move reads back whole what was just written in parts, which stalls.

use std::mem::ManuallyDrop;
use std::ops::Deref;

pub(crate) trait Owner {
    /// Whether dropping it would do anything.
    fn owns(&self) -> bool;
}

#[derive(Clone, Debug)]
pub(crate) struct Light<T: Owner>(ManuallyDrop<T>);

impl<T: Owner> Light<T> {
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Light(ManuallyDrop::new(value))
    }
}

impl<T: Owner> Deref for Light<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Owner> Drop for Light<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.owns() {
            // SAFETY: it is not used again.
            drop_apart(unsafe { ManuallyDrop::take(&mut self.0) });
        }
    }
}

#[inline(never)]
fn drop_apart<T>(_: T) {}
