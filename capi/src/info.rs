//! Info objects: ordered lists of keys and values.

use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::abi::{self, Info};
use crate::errors::{Outcome, fail};
use crate::handle::{Handle, table_of};
use crate::pointer::{Address, Ptr, natural};

pub type Entries = Mutex<Vec<(Vec<u8>, Vec<u8>)>>;

impl Handle for Info {
    table_of!(Entries);

    fn predefined(self) -> Option<&'static Entries> {
        static ENVIRONMENT: LazyLock<Entries> = LazyLock::new(environment);
        (self == abi::INFO_ENV).then(|| &*ENVIRONMENT)
    }
}

/// How the process was started, under the keys of `MPI_INFO_ENV`.
fn environment() -> Entries {
    let mut words = std::env::args_os().map(OsStringExt::into_vec);
    let entries = [
        ("command", words.next()),
        ("argv", words.reduce(|all, word| [all, word].join(&b' '))),
        ("wdir", std::env::current_dir().ok().map(|path| path.into_os_string().into_vec())),
        ("maxprocs", std::env::var_os("RANKWISE_SIZE").map(OsStringExt::into_vec)),
    ];
    Mutex::new(entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

impl Info {
    /// The value of a hint, in an argument that may be `MPI_INFO_NULL`.
    pub fn hint(self, key: &str) -> Outcome<Option<Vec<u8>>> {
        if self == abi::INFO_NULL { Ok(None) } else { self.value(key.as_bytes()) }
    }

    fn value(self, key: &[u8]) -> Outcome<Option<Vec<u8>>> {
        Ok(self.get()?.lock().iter().find(|entry| entry.0 == key).map(|entry| entry.1.clone()))
    }

    /// The value of the program's `key`, with `flag` set to whether there is one.
    fn look_up(self, key: Ptr<u8>, flag: Ptr<i32>) -> Outcome<Option<Vec<u8>>> {
        let value = self.value(&checked_key(key)?)?;
        flag.write(value.is_some()).map(|()| value)
    }
}

fn checked_key(key: Ptr<u8>) -> Outcome<Vec<u8>> {
    let (key, most) = (key.text()?, abi::MAX_INFO_KEY as usize);
    match key.len() {
        length if (1..=most).contains(&length) => Ok(key),
        length => Err(fail!(ERR_INFO_KEY, "a key has 1 to {most} bytes, not {length}")),
    }
}

pub fn info_create(info: Ptr<Info>) -> Outcome {
    Handle::create(Entries::default(), info)
}

/// Gives the program an info with one entry.
pub fn create_with(key: &str, value: String, info: Ptr<Info>) -> Outcome {
    Handle::create(Mutex::new(vec![(key.into(), value.into())]), info)
}

/// The library names no hardware resources.
pub fn get_hw_resource_info(info: Ptr<Info>) -> Outcome {
    info_create(info)
}

pub fn info_create_env(_argc: i32, _argv: Address, info: Ptr<Info>) -> Outcome {
    Handle::create(environment(), info)
}

pub fn info_dup(info: Info, new: Ptr<Info>) -> Outcome {
    let entries = info.get()?.lock().clone();
    Handle::create(Mutex::new(entries), new)
}

pub fn info_free(info: Ptr<Info>) -> Outcome {
    info.read()?.freeable()?;
    Handle::free(info)
}

pub fn info_set(info: Info, key: Ptr<u8>, value: Ptr<u8>) -> Outcome {
    let (key, value, most) = (checked_key(key)?, value.text()?, abi::MAX_INFO_VAL as usize);
    if value.len() > most {
        return Err(fail!(ERR_INFO_VALUE, "a value has at most {most} bytes, not {}", value.len()));
    }
    let mut entries = info.get()?.lock();
    match entries.iter_mut().find(|entry| entry.0 == key) {
        Some(entry) => entry.1 = value,
        None => entries.push((key, value)),
    }
    Ok(())
}

pub fn info_delete(info: Info, key: Ptr<u8>) -> Outcome {
    let (key, mut entries) = (checked_key(key)?, info.get()?.lock());
    let at = entries.iter().position(|entry| entry.0 == key);
    entries.remove(at.ok_or_else(|| fail!(ERR_INFO_NOKEY, "no key \"{}\"", key.escape_ascii()))?);
    Ok(())
}

pub fn info_get(info: Info, key: Ptr<u8>, most: i32, value: Ptr<u8>, flag: Ptr<i32>) -> Outcome {
    let Some(found) = info.look_up(key, flag)? else { return Ok(()) };
    value.write_text(&found, most.saturating_add(1)).map(drop)
}

pub fn info_get_string(
    info: Info,
    key: Ptr<u8>,
    room: Ptr<i32>,
    value: Ptr<u8>,
    flag: Ptr<i32>,
) -> Outcome {
    let Some(found) = info.look_up(key, flag)? else { return Ok(()) };
    if room.read()? > 0 {
        value.write_text(&found, room.read()?)?;
    }
    room.write(found.len() as i32 + 1)
}

pub fn info_get_valuelen(info: Info, key: Ptr<u8>, length: Ptr<i32>, flag: Ptr<i32>) -> Outcome {
    info.look_up(key, flag)?.map_or(Ok(()), |found| length.write(found.len() as i32))
}

pub fn info_get_nkeys(info: Info, count: Ptr<i32>) -> Outcome {
    count.write(info.get()?.lock().len() as i32)
}

pub fn info_get_nthkey(info: Info, n: i32, key: Ptr<u8>) -> Outcome {
    let entries = info.get()?.lock();
    let beyond = || fail!(ERR_ARG, "there is no key {n} among {}", entries.len());
    let entry = entries.get(natural("the key's number", n)?).ok_or_else(beyond)?;
    key.write_text(&entry.0, abi::MAX_INFO_KEY + 1).map(drop)
}
