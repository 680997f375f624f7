//! Error codes, their classes and their words.
//!
//! The library's own codes are plain classes, so that a program may compare them directly. The
//! words of a class end with the message of its latest failure.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::{Outcome, fail};
use crate::abi::{self, *};
use crate::pointer::Ptr;

/// The value of `MPI_LASTUSEDCODE`: the largest class.
pub static LAST_CLASS: AtomicI32 = AtomicI32::new(ERR_LASTCODE);

/// The program's own codes and classes, each with its class and its words.
static ADDED: Mutex<BTreeMap<i32, (i32, Vec<u8>)>> = Mutex::new(BTreeMap::new());

static LATEST: Mutex<BTreeMap<i32, String>> = Mutex::new(BTreeMap::new());

fn meaning(class: i32) -> Option<&'static str> {
    Some(match class {
        SUCCESS => "no error",
        ERR_BUFFER => "invalid buffer",
        ERR_COUNT => "invalid count",
        ERR_TYPE => "invalid datatype",
        ERR_TAG => "invalid tag",
        ERR_COMM => "invalid communicator",
        ERR_RANK => "invalid rank",
        ERR_ROOT => "invalid root",
        ERR_GROUP => "invalid group",
        ERR_OP => "invalid operator",
        ERR_TOPOLOGY => "invalid topology",
        ERR_DIMS => "invalid dimensions",
        ERR_ARG => "invalid argument",
        ERR_TRUNCATE => "message truncated",
        ERR_OTHER => "other error",
        ERR_INTERN => "internal error",
        ERR_IN_STATUS => "a status has the error",
        ERR_PENDING => "request still pending",
        ERR_REQUEST => "invalid request",
        ERR_INFO => "invalid info",
        ERR_INFO_KEY => "invalid info key",
        ERR_INFO_VALUE => "invalid info value",
        ERR_INFO_NOKEY => "no such info key",
        ERR_NO_MEM => "out of memory",
        ERR_NOT_SAME => "ranks disagree on a collective",
        ERR_UNSUPPORTED_DATAREP => "unsupported data representation",
        ERR_UNSUPPORTED_OPERATION => "unsupported operation",
        ERR_KEYVAL => "invalid attribute key",
        ERR_PROC_ABORTED | X_ERR_PROC_FAILED | X_ERR_PROC_FAILED_PENDING => "a rank is gone",
        X_ERR_REVOKED => "the communicator is revoked",
        ERR_VALUE_TOO_LARGE => "value too large",
        ERR_ERRHANDLER => "invalid error handler",
        ERR_SESSION => "invalid session",
        ERR_ACCESS => "permission denied",
        ERR_AMODE => "invalid access mode",
        ERR_BAD_FILE => "invalid file name",
        ERR_CONVERSION => "data conversion failed",
        ERR_DUP_DATAREP => "data representation already defined",
        ERR_FILE_EXISTS => "file exists",
        ERR_FILE_IN_USE => "file in use",
        ERR_FILE => "invalid file",
        ERR_IO => "I/O error",
        ERR_NO_SPACE => "no space left",
        ERR_NO_SUCH_FILE => "no such file",
        ERR_QUOTA => "quota exceeded",
        ERR_READ_ONLY => "read-only file",
        ERR_NAME | ERR_SERVICE => "invalid service name",
        ERR_PORT => "invalid port",
        ERR_SPAWN => "spawning failed",
        ERR_WIN..=ERR_RMA_FLAVOR => "one-sided communication error",
        ..=ERR_ABI if class > 0 => "unknown error",
        ERR_LASTCODE => "the last predefined code",
        _ => return None,
    })
}

/// Keeps the message of a failure for `MPI_Error_string`.
pub fn remember(code: i32, message: &str) {
    if meaning(code).is_some() {
        LATEST.lock().insert(code, message.into());
    }
}

fn with_added<R>(code: i32, work: impl FnOnce(&mut (i32, Vec<u8>)) -> R) -> Outcome<R> {
    let unknown = || fail!(ERR_ARG, "{code} is no error code that the program has added");
    ADDED.lock().get_mut(&code).map(work).ok_or_else(unknown)
}

pub fn describe(code: i32) -> Outcome<Vec<u8>> {
    match (meaning(code), LATEST.lock().get(&code)) {
        (Some(meaning), Some(latest)) => Ok(format!("{meaning}; the latest: {latest}").into()),
        (Some(meaning), None) => Ok(meaning.into()),
        (None, _) => with_added(code, |(_, words)| words.clone()),
    }
}

fn class_of(code: i32) -> Outcome<i32> {
    meaning(code).map_or_else(|| with_added(code, |(class, _)| *class), |_| Ok(code))
}

pub fn error_class(code: i32, class: Ptr<i32>) -> Outcome {
    class.write(class_of(code)?)
}

pub fn error_string(code: i32, text: Ptr<u8>, length: Ptr<i32>) -> Outcome {
    length.write(text.write_text(&describe(code)?, abi::MAX_ERROR_STRING)?)
}

fn note_last_class(added: &BTreeMap<i32, (i32, Vec<u8>)>) {
    let classes = added.values().map(|(class, _)| *class);
    LAST_CLASS.store(classes.fold(ERR_LASTCODE, i32::max), Relaxed);
}

/// Adds a code of `class`, or else a class.
fn add(class: Option<i32>, into: Ptr<i32>) -> Outcome {
    let mut added = ADDED.lock();
    let code = added.last_key_value().map_or(ERR_LASTCODE, |(code, _)| *code) + 1;
    into.write(code)?;
    added.insert(code, (class.unwrap_or(code), Vec::new()));
    note_last_class(&added);
    Ok(())
}

pub fn add_error_class(class: Ptr<i32>) -> Outcome {
    add(None, class)
}

pub fn add_error_code(class: i32, code: Ptr<i32>) -> Outcome {
    add(Some(class_of(class)?), code)
}

pub fn add_error_string(code: i32, text: Ptr<u8>) -> Outcome {
    let text = text.text()?;
    with_added(code, |(_, words)| *words = text)
}

pub fn remove_error_string(code: i32) -> Outcome {
    with_added(code, |(_, words)| words.clear())
}

pub fn remove(code: i32) -> Outcome {
    if !with_added(code, |(_, words)| words.is_empty())? {
        return Err(fail!(ERR_ARG, "the code {code} still has a string"));
    }
    let mut added = ADDED.lock();
    if added.iter().any(|(&other, (class, _))| *class == code && other != code) {
        return Err(fail!(ERR_ARG, "the class {code} still has codes"));
    }
    added.remove(&code);
    note_last_class(&added);
    Ok(())
}
