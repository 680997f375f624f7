//! Native copies of the values that a program passes by pointer. A null pointer stays null.

use smallvec::SmallVec;

use super::Kind;
use crate::pointer::Ptr;

/// A copy of one value.
pub struct Scalar<K: Kind> {
    original: Ptr<K::Standard>,
    initial_value: K::Native,
    value: K::Native,
}

impl<K: Kind> Scalar<K> {
    #[inline]
    pub fn new(original: Ptr<K::Standard>, is_output: bool) -> Self {
        let value = match is_output || original.raw().is_null() {
            true => K::get_unset(),
            // SAFETY: the program passed a pointer to one value.
            false => K::import(unsafe { original.raw().read() }),
        };
        Scalar { original, initial_value: value, value }
    }

    #[inline]
    pub fn get_pointer(&mut self) -> Ptr<K::Native> {
        if self.original.raw().is_null() { Ptr::mark(0) } else { Ptr::lent(&mut self.value) }
    }

    /// Writes it back only if it has changed: one thread may cancel a request as another waits.
    #[inline]
    pub fn store(&self) {
        if self.value != self.initial_value {
            // SAFETY: the function was given the value only because the pointer is not null.
            unsafe { K::store(self.value, self.original) };
        }
    }
}

/// A copy of an array.
pub struct Array<K: Kind> {
    original: Ptr<K::Standard>,
    values: SmallVec<K::Native, 128>,
}

impl<K: Kind> Array<K> {
    #[inline(always)]
    pub fn new(original: Ptr<K::Standard>) -> Self {
        Array { original, values: SmallVec::new() }
    }

    /// Fills the copy and returns its address. Filling it in `new` would move all inline storage.
    #[inline]
    pub fn load(&mut self, length: usize, is_output: bool) -> Ptr<K::Native> {
        let original = self.original.raw();
        if original.is_null() {
            return Ptr::mark(0);
        }
        self.values.extend((0..length).map(|index| match is_output {
            true => K::get_unset(),
            // SAFETY: the program passed this many values.
            false => K::import(unsafe { original.add(index).read() }),
        }));
        Ptr::to(self.values.as_mut_ptr())
    }

    #[inline]
    pub fn store(&self) {
        for (index, &value) in self.values.iter().enumerate() {
            if value != K::get_unset() {
                // SAFETY: the program passed this many values.
                unsafe { K::store(value, Ptr::to(self.original.raw().add(index))) };
            }
        }
    }
}
