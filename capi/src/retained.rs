//! Memory that a binding passes to the C functions in place of a program's `void *`, and that
//! lives for as long as an attribute, a key or a request holds its address.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::pointer::{Address, Ptr};

static BLOCKS: Mutex<BTreeMap<usize, Weak<Retained>>> = Mutex::new(BTreeMap::new());

/// A Fortran attribute's value, or a program's callbacks with their extra state.
#[derive(Default)]
#[repr(C)]
pub struct Retained {
    /// The attribute, or a copy of the extra state. C reads it through the block's address.
    pub value: i64,
    pub callbacks: [usize; 3],
    /// The program's own pointer to the extra state.
    pub state_address: usize,
    /// Whether Fortran's values are `INTEGER`.
    pub is_narrow: bool,
}

impl Retained {
    pub fn new(value: i64, is_narrow: bool) -> Retained {
        Retained { value, callbacks: [0; 3], state_address: 0, is_narrow }
    }

    pub fn register(self) -> Arc<Retained> {
        let block = Arc::new(self);
        BLOCKS.lock().insert(block.get_address().raw().addr(), Arc::downgrade(&block));
        block
    }

    /// The block at `address`, if it is one.
    pub fn find(address: Address) -> Option<Arc<Retained>> {
        BLOCKS.lock().get(&address.raw().addr())?.upgrade()
    }

    pub fn get_address(&self) -> Address {
        Ptr::to(self).cast()
    }

    /// Makes the extra state for `callbacks`. It lives until [`release_state`](Self::release_state).
    pub fn into_state(mut self, callbacks: &[usize], state: Address) -> Address {
        self.callbacks[..callbacks.len()].copy_from_slice(callbacks);
        self.state_address = state.raw().expose_provenance();
        Ptr::to(Arc::into_raw(self.register())).cast()
    }

    /// Frees an extra state, unless it is the program's own.
    pub fn release_state(state: Address) {
        if let Some(block) = Retained::find(state) {
            // SAFETY: this is the reference that `into_state` leaked, and its holder is gone.
            unsafe { Arc::decrement_strong_count(Arc::as_ptr(&block)) };
        }
    }

    /// The block that a callback of a binding gets as its extra state.
    pub fn from_state(state: Address) -> Arc<Retained> {
        Retained::find(state).expect("a state outlives its callbacks")
    }

    pub fn get_state(&self) -> Address {
        Ptr::to(std::ptr::with_exposed_provenance(self.state_address))
    }

    /// The program's callback at `index`, unless it is null.
    ///
    /// # Safety
    /// `F` is the type of that function.
    pub unsafe fn get_callback<F>(&self, index: usize) -> Option<F> {
        // SAFETY: by this function's contract.
        unsafe { std::mem::transmute_copy(&self.callbacks[index]) }
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        BLOCKS.lock().remove(&self.get_address().raw().addr());
    }
}

#[test]
fn a_state_is_found_until_it_is_released() {
    let state = Retained::default().into_state(&[], Ptr::mark(8));
    assert_eq!(Retained::from_state(state).get_state().raw().addr(), 8);
    Retained::release_state(state);
    assert!(Retained::find(state).is_none());
}
