//! The program's pointers.
//!
//! They are made only from the arguments of an MPI call, whose caller promises that each is null
//! or points at as many values as the MPI standard says. That promise is why using them is safe.
//! Nothing is read until it is asked for, so an argument that a call ignores may be anything.

use std::ffi::{CStr, c_void};
use std::fmt::Display;

use crate::errors::{Outcome, fail};

/// A `T *` or a `T[]`.
#[derive(Debug, PartialEq)]
#[repr(transparent)]
pub struct Ptr<T>(*mut T);

/// A `void *`.
pub type Address = Ptr<c_void>;

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

// SAFETY: C's memory belongs to no thread.
unsafe impl<T> Send for Ptr<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Ptr<T> {}

impl<T> Ptr<T> {
    /// One of the ABI's marks, such as `MPI_IN_PLACE`.
    pub const fn mark(mark: isize) -> Self {
        Ptr(std::ptr::without_provenance_mut(mark as usize))
    }

    /// A pointer to hand to the program.
    pub fn to(target: *const T) -> Self {
        Ptr(target.cast_mut())
    }

    /// A pointer to a variable that outlives the function which is given it.
    pub fn lent(target: &mut T) -> Self {
        Ptr(target)
    }

    #[inline]
    pub fn is(self, mark: isize) -> bool {
        self.0.addr() == mark as usize
    }

    #[inline]
    pub fn raw(self) -> *mut T {
        self.0
    }

    #[inline]
    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0.cast())
    }

    #[inline]
    pub fn shifted(self, bytes: isize) -> Self {
        Ptr(self.0.wrapping_byte_offset(bytes))
    }

    /// Fails if it is null.
    #[inline]
    pub fn checked(self) -> Outcome<Self> {
        if self.0.is_null() { Err(fail!(ERR_ARG, "a pointer argument is null")) } else { Ok(self) }
    }
}

impl<T: Copy> Ptr<T> {
    #[inline]
    pub fn read(self) -> Outcome<T> {
        self.read_at(0)
    }

    #[inline]
    pub fn read_at(self, index: usize) -> Outcome<T> {
        // SAFETY: by the caller's promise.
        Ok(unsafe { self.checked()?.0.add(index).read() })
    }

    #[inline]
    pub fn write(self, value: impl Into<T>) -> Outcome {
        self.write_at(0, value.into())
    }

    #[inline]
    pub fn write_at(self, index: usize, value: T) -> Outcome {
        // SAFETY: by the caller's promise.
        unsafe { self.checked()?.0.add(index).write(value) };
        Ok(())
    }

    pub fn read_all(self, count: usize) -> Outcome<Vec<T>> {
        (0..count).map(|index| self.read_at(index)).collect()
    }

    pub fn write_all(self, values: impl IntoIterator<Item = T>) -> Outcome {
        values.into_iter().enumerate().try_for_each(|(index, value)| self.write_at(index, value))
    }
}

impl Ptr<u8> {
    /// The bytes of a C string.
    pub fn text(self) -> Outcome<Vec<u8>> {
        // SAFETY: by the caller's promise.
        Ok(unsafe { CStr::from_ptr(self.checked()?.0.cast()) }.to_bytes().to_vec())
    }

    /// Writes as much of `text` as fits `room` bytes with its terminator, and gives that length.
    pub fn write_text(self, text: &[u8], room: i32) -> Outcome<i32> {
        let text = &text[..text.len().min(room.max(1) as usize - 1)];
        self.write_all(text.iter().copied().chain([0]))?;
        Ok(text.len() as i32)
    }
}

/// A pointer to `int`s, or in a call's large form to 64-bit numbers.
#[derive(Clone, Copy)]
pub enum Numbers {
    Int(Ptr<i32>),
    Large(Ptr<i64>),
}

impl From<Ptr<i32>> for Numbers {
    #[inline]
    fn from(pointer: Ptr<i32>) -> Numbers {
        Numbers::Int(pointer)
    }
}

impl From<Ptr<i64>> for Numbers {
    #[inline]
    fn from(pointer: Ptr<i64>) -> Numbers {
        Numbers::Large(pointer)
    }
}

impl Numbers {
    #[inline]
    pub fn read_at(self, index: usize) -> Outcome<i64> {
        match self {
            Numbers::Int(pointer) => pointer.read_at(index).map(i64::from),
            Numbers::Large(pointer) => pointer.read_at(index),
        }
    }

    pub fn read_all(self, count: usize) -> Outcome<Vec<i64>> {
        (0..count).map(|index| self.read_at(index)).collect()
    }

    /// Writes `value`, or `MPI_UNDEFINED` if there is none or it does not fit.
    pub fn write(self, value: impl Into<Option<i64>>) -> Outcome {
        let value = value.into().unwrap_or(crate::abi::UNDEFINED.into());
        match self {
            Numbers::Int(pointer) => {
                pointer.write(value.try_into().unwrap_or(crate::abi::UNDEFINED))
            }
            Numbers::Large(pointer) => pointer.write(value),
        }
    }
}

/// A count, which must not be negative.
#[inline]
pub fn counted<N: TryInto<usize> + Display + Copy>(count: N) -> Outcome<usize> {
    count.try_into().map_err(|_| fail!(ERR_COUNT, "a count is negative: {count}"))
}

/// Any other number that must not be negative.
pub fn natural<N: TryInto<usize> + Display + Copy>(name: &str, number: N) -> Outcome<usize> {
    number.try_into().map_err(|_| fail!(ERR_ARG, "{name} is negative: {number}"))
}
