//! The objects that have error handlers.
//!
//! To give a kind of handle error handlers, put a [`HandlerSlot`] in its object and implement
//! [`HandlerOwner`]. The build passes a function's first `Comm`, `File`, `Session` or `Win`
//! parameter to `boundary::cross`; [`Failure::on`](super::Failure::on) names any other owner.

use std::fmt::Debug;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Outcome;
use crate::abi;
use crate::handle::{Handle, Held};

/// An object's error handler; `None` if it was never set.
pub type HandlerSlot = Mutex<Option<Held<abi::Errhandler>>>;

/// A kind of handle whose objects have error handlers.
pub trait HandlerOwner: Handle + Send + Sync {
    /// The handler of an object whose slot is empty.
    const DEFAULT_HANDLER: abi::Errhandler = abi::ERRORS_ARE_FATAL;

    fn get_slot(object: &Self::Object) -> &HandlerSlot;

    /// The slot of the null handle, which also serves invalid handles. Without one, their failures
    /// go to `MPI_COMM_SELF`.
    fn get_null_slot() -> Option<&'static HandlerSlot> {
        None
    }
}

/// A handle of any [`HandlerOwner`] kind, not checked yet.
#[derive(Clone, Copy)]
pub struct Owner {
    bits: i32,
    hold: fn(i32) -> Outcome<HeldOwner>,
    hold_fallback: fn() -> HeldOwner,
}

impl<H: HandlerOwner> From<H> for Owner {
    fn from(handle: H) -> Owner {
        Owner { bits: handle.into(), hold: hold_owner::<H>, hold_fallback: hold_fallback::<H> }
    }
}

impl Owner {
    /// Fails if the handle is invalid.
    pub fn hold(self) -> Outcome<HeldOwner> {
        (self.hold)(self.bits)
    }

    /// The owner whose handler is called for a failure on this handle, which may be invalid.
    pub fn hold_or_fall_back(self) -> HeldOwner {
        self.hold().unwrap_or_else(|_| (self.hold_fallback)())
    }
}

/// An owner that stays alive until its handler has been called.
#[derive(Clone, Debug)]
pub struct HeldOwner {
    pub bits: i32,
    /// The `NOUN` of its kind.
    pub noun: &'static str,
    pub default_handler: abi::Errhandler,
    /// Valid while `_object` is.
    slot: &'static HandlerSlot,
    _object: Option<Arc<dyn Debug + Send + Sync>>,
}

impl HeldOwner {
    /// For a handle that is a constant.
    fn new<H: HandlerOwner>(handle: H, slot: &'static HandlerSlot) -> HeldOwner {
        let (bits, noun, default_handler) = (handle.into(), H::NOUN, H::DEFAULT_HANDLER);
        HeldOwner { bits, noun, default_handler, slot, _object: None }
    }

    pub fn get_slot(&self) -> &HandlerSlot {
        self.slot
    }
}

fn hold_owner<H: HandlerOwner>(bits: i32) -> Outcome<HeldOwner> {
    let handle = H::from(bits);
    if let Some(slot) = H::get_null_slot().filter(|_| handle == H::NULL) {
        return Ok(HeldOwner::new(handle, slot));
    }
    let held = handle.hold_if_alive().ok_or_else(|| crate::handle::invalid(handle))?;
    let owner = HeldOwner::new(handle, H::get_slot(handle.get()?));
    Ok(HeldOwner { _object: Some(Arc::new(held)), ..owner })
}

/// With no valid object MPI 4 uses `MPI_COMM_SELF`'s handler. Older programs expect
/// `MPI_COMM_WORLD`'s, so that serves until the other is set.
fn hold_fallback<H: HandlerOwner>() -> HeldOwner {
    if let Some(slot) = H::get_null_slot() {
        return HeldOwner::new(H::NULL, slot);
    }
    let hold = |comm| Owner::from(comm).hold().expect("the communicator is predefined");
    let comm_self = hold(abi::COMM_SELF);
    let has_handler = comm_self.slot.lock().is_some();
    if has_handler { comm_self } else { hold(abi::COMM_WORLD) }
}
