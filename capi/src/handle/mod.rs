//! The objects behind handles. Looking one up takes no lock.
//!
//! A program may not free a handle as another thread passes it to a call, which is why a reference
//! to its object is good until that call waits. It may free one with operations pending, so
//! whatever those use later keeps a [`Held`].

mod table;

use std::ops::Deref;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::abi::{Encoded, MOST_OBJECTS};
use crate::errors::{Failure, Outcome, fail};
use crate::guarded::concurrent;
use crate::pointer::Ptr;
pub use table::Table;
use table::{Slot, Vacancies};

/// A handle that names objects.
pub trait Handle: Encoded {
    type Object: Send + Sync;

    /// Whether its objects come and go only in the program's own calls, and have one user each.
    const PRIVATE: bool = false;

    fn table() -> &'static Table<Self::Object>;

    /// The object of a handle that is a constant.
    #[inline]
    fn predefined(self) -> Option<&'static Self::Object> {
        None
    }

    #[inline(always)]
    fn get(self) -> Outcome<&'static Self::Object> {
        let object = match self.index() {
            None => self.predefined(),
            Some(_) => {
                // SAFETY: a slot in use holds an object, which the program does not free meanwhile.
                used_slot(self).map(|slot| unsafe { (*slot.object.get()).assume_init_ref() })
            }
        };
        object.ok_or_else(|| invalid(self))
    }

    #[inline(always)]
    fn insert(object: Self::Object) -> Outcome<Self> {
        Self::insert_with(|| object)
    }

    /// Like [`insert`](Self::insert), making the object where it will lie.
    #[inline(always)]
    fn insert_with(make: impl FnOnce() -> Self::Object) -> Outcome<Self> {
        let table = Self::table();
        let index = vacancies::<Self, _>(|spare| table.take_slot(spare));
        let full = || fail!(ERR_NO_MEM, "{MOST_OBJECTS} {} handles are in use", Self::NOUN);
        let index = index.ok_or_else(full)? as usize;
        let slot = table.slot(index).expect("a vacancy has a page");
        // SAFETY: the slot is vacant, and only this thread has taken it.
        unsafe { (*slot.object.get()).write(make()) };
        slot.uses.store(1, Release);
        Ok(Self::made(index))
    }

    /// Gives the program a handle for `object`.
    #[inline(always)]
    fn create(object: Self::Object, into: Ptr<Self>) -> Outcome {
        into.checked()?.write(Self::insert(object)?)
    }

    /// Counts one more use of the object.
    #[inline(always)]
    fn hold(self) -> Outcome<Held<Self>> {
        let object = self.get()?;
        if let Some(slot) = used_slot(self) {
            slot.uses.fetch_add(1, Relaxed);
        }
        Ok(Held { handle: self, object })
    }

    /// Like [`hold`](Self::hold), for a handle that another thread may be freeing.
    fn hold_if_alive(self) -> Option<Held<Self>> {
        if let Some(index) = self.index() {
            let one_more = |uses| (uses > 0).then(|| uses + 1);
            Self::table().slot(index)?.uses.try_update(Acquire, Relaxed, one_more).ok()?;
        }
        Some(Held { handle: self, object: self.get().ok()? })
    }

    /// Counts one use less, and drops the object after the last.
    #[inline(always)]
    fn release(self) {
        let (Some(index), Some(slot)) = (self.index(), used_slot(self)) else { return };
        if Self::PRIVATE {
            slot.uses.store(0, Relaxed);
        } else if slot.uses.fetch_sub(1, AcqRel) > 1 {
            return;
        }
        // SAFETY: that was the last use.
        unsafe { (*slot.object.get()).assume_init_drop() };
        vacancies::<Self, _>(|spare| Self::table().return_slot(spare, index));
    }

    /// [`release`](Self::release) for a private object that is known to own nothing any more.
    #[inline(always)]
    fn release_empty(self) {
        const { assert!(Self::PRIVATE) };
        let (Some(index), Some(slot)) = (self.index(), used_slot(self)) else { return };
        slot.uses.store(0, Relaxed);
        vacancies::<Self, _>(|spare| Self::table().return_slot(spare, index));
    }

    /// The object of a handle that is about to be freed, which a constant cannot be.
    fn freeable(self) -> Outcome<&'static Self::Object> {
        let object = self.get()?;
        let constant =
            || Failure::new(Self::CLASS, format_args!("the {} is predefined", Self::NOUN));
        self.index().map(|_| object).ok_or_else(constant)
    }

    /// Frees the program's handle, and makes it null.
    fn free(place: Ptr<Self>) -> Outcome {
        let handle = place.read()?;
        handle.get()?;
        handle.release();
        place.write(Self::NULL)
    }
}

/// Implements [`Handle::table`].
macro_rules! table_of {
    ($object:ty) => {
        type Object = $object;

        #[inline]
        fn table() -> &'static $crate::handle::Table<$object> {
            static TABLE: $crate::handle::Table<$object> = $crate::handle::Table::new();
            &TABLE
        }
    };
}
pub(crate) use table_of;

#[inline(always)]
fn used_slot<H: Handle>(handle: H) -> Option<&'static Slot<H::Object>> {
    H::table().slot(handle.index()?).filter(|slot| slot.uses.load(Acquire) > 0)
}

#[inline(always)]
fn vacancies<H: Handle, R>(work: impl FnOnce(&mut Vacancies) -> R) -> R {
    let shared = !H::PRIVATE || concurrent();
    // SAFETY: `work` only moves indices, and the background thread touches no private table.
    unsafe { H::table().vacancies.with(shared, |spare| work(spare.get_or_insert_default())) }
}

/// The failure for a handle that names no object.
#[cold]
pub fn invalid<H: Handle>(handle: H) -> Failure {
    let (noun, bits) = (H::NOUN, handle.into());
    match handle == H::NULL {
        true => Failure::new(H::CLASS, format_args!("the {noun} is null")),
        false => Failure::new(H::CLASS, format_args!("{bits:#x} is no {noun}, or a freed one")),
    }
}

/// Keeps a handle and its object alive, even after the program has freed it.
pub struct Held<H: Handle> {
    pub handle: H,
    object: &'static H::Object,
}

impl<H: Handle> Held<H> {
    /// Passes this use on to the program, which frees it.
    pub fn hand_over(self) -> H {
        std::mem::ManuallyDrop::new(self).handle
    }

    /// Ends this use, and gives the object if it was the last, like `Arc::into_inner`.
    pub fn into_inner(self) -> Option<H::Object> {
        let handle = self.hand_over();
        let (index, slot) = (handle.index()?, used_slot(handle)?);
        (slot.uses.fetch_sub(1, AcqRel) == 1).then(|| {
            // SAFETY: that was the last use, and the slot is reused only after the object has moved.
            let object = unsafe { (*slot.object.get()).assume_init_read() };
            vacancies::<H, _>(|spare| H::table().return_slot(spare, index));
            object
        })
    }
}

impl<H: Handle> Clone for Held<H> {
    fn clone(&self) -> Self {
        self.handle.hold().expect("a held handle is valid")
    }
}

impl<H: Handle> std::fmt::Debug for Held<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:#x}", H::NOUN, self.handle.into())
    }
}

impl<H: Handle> Deref for Held<H> {
    type Target = H::Object;

    fn deref(&self) -> &H::Object {
        self.object
    }
}

impl<H: Handle> Drop for Held<H> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(handle: impl Handle) {
            handle.release();
        }
        if self.handle.index().is_some() {
            release(self.handle);
        }
    }
}
