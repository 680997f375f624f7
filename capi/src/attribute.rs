//! The values that a program caches on communicators and datatypes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::abi::callback::{Copy_function, Delete_function};
use crate::abi::{self, Keyval};
use crate::errors::codes::LAST_CLASS;
use crate::errors::{Failure, Outcome, fail};
use crate::handle::{Handle, Held, table_of};
use crate::pointer::{Address, Ptr};
use crate::retained::Retained;

pub struct Key {
    copy: Option<Copy_function>,
    delete: Option<Delete_function>,
    state: Address,
    /// Whether the program has freed it, which it may repeat while attributes still use it.
    is_freed: AtomicBool,
}

impl Drop for Key {
    fn drop(&mut self) {
        Retained::release_state(self.state);
    }
}

/// A key with its value, and the memory that the value points to if Fortran set it.
type Attribute = (Held<Keyval>, Address, Option<Arc<Retained>>);

impl Handle for Keyval {
    table_of!(Key);
}

/// One object's attributes, oldest first. The lock is never held while the program's functions
/// run, which are given the number of the `owner`'s handle.
pub struct Attributes(Mutex<Vec<Attribute>>);

impl Attributes {
    pub const fn new() -> Attributes {
        Attributes(Mutex::new(Vec::new()))
    }

    fn find(&self, key: Keyval) -> Option<Address> {
        self.0.lock().iter().find(|(held, ..)| held.handle == key).map(|(_, value, _)| *value)
    }

    fn get(&self, key: Keyval, value: Address, flag: Ptr<i32>) -> Outcome {
        key.get()?;
        give(self.find(key), value, flag)
    }

    fn set(&self, owner: i32, key: Keyval, value: Address) -> Outcome {
        let held = key.hold()?;
        let retained = Retained::find(value);
        self.delete(owner, key)?;
        self.0.lock().push((held, value, retained));
        Ok(())
    }

    /// Removes an attribute, unless its delete function fails.
    fn delete(&self, owner: i32, key: Keyval) -> Outcome {
        let held = key.hold()?;
        let Some(value) = self.find(key) else { return Ok(()) };
        let code = held.delete.map(|delete| delete(owner, key.into(), value, held.state));
        Failure::of_callback("delete", code.unwrap_or(abi::SUCCESS))?;
        self.0.lock().retain(|(held, ..)| held.handle != key);
        Ok(())
    }

    /// Deletes all, newest first.
    pub fn clear(&self, owner: i32) -> Outcome {
        let newest = || self.0.lock().last().map(|(key, ..)| key.handle);
        std::iter::from_fn(newest).try_for_each(|key| self.delete(owner, key))
    }

    /// Gives a duplicate of the owner what the keys' copy functions say.
    pub fn copy_to(&self, owner: i32, duplicate: &Attributes) -> Outcome {
        let all = self.0.lock().clone();
        for (key, value, _retained) in all {
            let Some(copy) = key.copy else { continue };
            let (mut copied, mut flag) = (Ptr::mark(0), 0);
            let code = copy(owner, key.handle.into(), key.state, value, &mut copied, &mut flag);
            Failure::of_callback("copy", code)?;
            duplicate.0.lock().extend((flag != 0).then(|| (key, copied, Retained::find(copied))));
        }
        Ok(())
    }
}

fn give(found: Option<Address>, value: Address, flag: Ptr<i32>) -> Outcome {
    flag.write(found.is_some())?;
    found.map_or(Ok(()), |found| value.cast::<Address>().write(found))
}

/// Where the value of a predefined key is. Every communicator has them, as in MPICH.
fn predefined(key: i32) -> Outcome<Option<Ptr<i32>>> {
    static VALUES: OnceLock<[(i32, i32); 6]> = OnceLock::new();
    let world = abi::COMM_WORLD.comm()?;
    let values = VALUES.get_or_init(|| {
        [
            (abi::TAG_UB, rankwise::MAX_TAG as i32),
            (abi::HOST, abi::PROC_NULL),
            (abi::IO, abi::ANY_SOURCE),
            (abi::WTIME_IS_GLOBAL, 0),
            (abi::UNIVERSE_SIZE, world.universe_size() as i32),
            (abi::APPNUM, world.program_index() as i32),
        ]
    });
    Ok(match key {
        abi::LASTUSEDCODE => Some(Ptr::to(LAST_CLASS.as_ptr())),
        _ => values.iter().find(|(known, _)| *known == key).map(|(_, value)| Ptr::to(value)),
    })
}

pub fn create_keyval(
    copy: Option<Copy_function>,
    delete: Option<Delete_function>,
    key: Ptr<i32>,
    state: Address,
) -> Outcome {
    Keyval::create(Key { copy, delete, state, is_freed: false.into() }, key.cast())
}

pub fn free_keyval(key: Ptr<i32>) -> Outcome {
    let key = key.cast::<Keyval>();
    match key.read()?.get()?.is_freed.swap(true, Relaxed) {
        true => key.write(Keyval::from(abi::KEYVAL_INVALID)),
        false => Keyval::free(key),
    }
}

/// A key whose attribute the program may change.
fn own(key: i32) -> Outcome<Keyval> {
    predefined(key)?
        .map_or(Ok(key.into()), |_| Err(fail!(ERR_KEYVAL, "the attribute is predefined")))
}

pub fn comm_set_attr(comm: abi::Comm, key: i32, value: Address) -> Outcome {
    comm.get()?.attributes.set(comm.into(), own(key)?, value)
}

pub fn comm_get_attr(comm: abi::Comm, key: i32, value: Address, flag: Ptr<i32>) -> Outcome {
    let attributes = &comm.get()?.attributes;
    match predefined(key)? {
        Some(found) => give(Some(found.cast()), value, flag),
        None => attributes.get(key.into(), value, flag),
    }
}

pub fn comm_delete_attr(comm: abi::Comm, key: i32) -> Outcome {
    comm.get()?.attributes.delete(comm.into(), own(key)?)
}

pub fn type_set_attr(datatype: abi::Datatype, key: i32, value: Address) -> Outcome {
    datatype.get()?.attributes.set(datatype.into(), key.into(), value)
}

pub fn type_get_attr(datatype: abi::Datatype, key: i32, value: Address, flag: Ptr<i32>) -> Outcome {
    datatype.get()?.attributes.get(key.into(), value, flag)
}

pub fn type_delete_attr(datatype: abi::Datatype, key: i32) -> Outcome {
    datatype.get()?.attributes.delete(datatype.into(), key.into())
}

pub fn win_set_attr(win: abi::Win, key: i32, value: Address) -> Outcome {
    win.get()?.attributes.set(win.into(), key.into(), value)
}

pub fn win_get_attr(win: abi::Win, key: i32, value: Address, flag: Ptr<i32>) -> Outcome {
    let window = win.get()?;
    match window.find_predefined_attribute(key) {
        Some(found) => give(Some(found), value, flag),
        None => window.attributes.get(key.into(), value, flag),
    }
}

pub fn win_delete_attr(win: abi::Win, key: i32) -> Outcome {
    win.get()?.attributes.delete(win.into(), key.into())
}
