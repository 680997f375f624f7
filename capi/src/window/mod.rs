//! Windows, and what C keeps on them.

pub mod access;
pub mod create;
pub mod epoch;

use parking_lot::Mutex;
use rankwise::raw::RawWindow;

use crate::attribute::Attributes;
use crate::errors::Outcome;
use crate::errors::owner::{HandlerOwner, HandlerSlot};
use crate::handle::{Handle, table_of};
use crate::info::Entries;
use crate::pointer::{Address, Ptr};
use crate::{abi, group};

/// The standard's hints with their defaults. Each only allows what this library does not need.
const HINTS: [(&str, &str); 7] = [
    ("no_locks", "false"),
    ("accumulate_ordering", "rar,raw,war,waw"),
    ("accumulate_ops", "same_op_no_op"),
    ("mpi_accumulate_granularity", "0"),
    ("same_size", "false"),
    ("same_disp_unit", "false"),
    ("alloc_shared_noncontig", "false"),
];

pub struct Window {
    raw: RawWindow,
    /// The values of the predefined attributes.
    base: Address,
    size: i64,
    unit: i32,
    flavor: i32,
    pub attributes: Attributes,
    handler: HandlerSlot,
    name: Mutex<Vec<u8>>,
    hints: Entries,
}

impl Handle for abi::Win {
    table_of!(Window);
}

impl HandlerOwner for abi::Win {
    fn get_slot(window: &Window) -> &HandlerSlot {
        &window.handler
    }
}

impl Window {
    pub fn find_predefined_attribute(&self, key: i32) -> Option<Address> {
        Some(match key {
            abi::WIN_BASE => self.base,
            abi::WIN_SIZE => Ptr::to(&self.size).cast(),
            abi::WIN_DISP_UNIT => Ptr::to(&self.unit).cast(),
            abi::WIN_CREATE_FLAVOR => Ptr::to(&self.flavor).cast(),
            abi::WIN_MODEL => Ptr::to(&abi::WIN_UNIFIED).cast(),
            _ => return None,
        })
    }
}

impl abi::Win {
    #[inline(always)]
    fn raw(self) -> Outcome<&'static RawWindow> {
        Ok(&self.get()?.raw)
    }
}

/// Copies the values that `given` has for the keys of `hints`.
fn update_hints(hints: &Entries, given: abi::Info) -> Outcome {
    for (key, value) in hints.lock().iter_mut() {
        given.hint(&String::from_utf8_lossy(key))?.into_iter().for_each(|given| *value = given);
    }
    Ok(())
}

pub fn win_get_group(win: abi::Win, into: Ptr<abi::Group>) -> Outcome {
    group::give(win.raw()?.comm().group().clone(), into)
}

pub fn win_get_info(win: abi::Win, hints: Ptr<abi::Info>) -> Outcome {
    let entries = win.get()?.hints.lock().clone();
    Handle::create(Mutex::new(entries), hints)
}

pub fn win_set_info(win: abi::Win, hints: abi::Info) -> Outcome {
    update_hints(&win.get()?.hints, hints)
}

pub fn win_get_name(win: abi::Win, name: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    let text = match win {
        abi::WIN_NULL => "MPI_WIN_NULL".into(),
        _ => win.get()?.name.lock().clone(),
    };
    length.write(name.write_text(&text, abi::MAX_OBJECT_NAME)?)
}

pub fn win_set_name(win: abi::Win, name: Ptr<u8>) -> Outcome {
    let (window, name) = (win.get()?, name.text()?);
    window.raw.comm().set_name(&String::from_utf8_lossy(&name));
    *window.name.lock() = name;
    Ok(())
}
