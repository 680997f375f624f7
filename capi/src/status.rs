//! Filling and reading statuses.

use crate::abi::{self, Status};
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Numbers, Ptr, counted};

/// What an operation's status describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reports {
    Nothing,
    Message,
    /// A transfer on the file with this handle, whose error handler gets its failure.
    File(i32),
}

impl Reports {
    #[inline]
    pub fn translate(self, status: rankwise::Status) -> Status {
        match (self, status.source) {
            (Reports::Nothing, _) => Status::EMPTY,
            (Reports::File(_), _) => Status::EMPTY.with_bytes(status.bytes),
            (_, rankwise::Status::NOBODY) => Status::new(abi::PROC_NULL, abi::ANY_TAG, 0),
            (_, source) => Status::new(source as i32, status.tag as i32, status.bytes),
        }
    }
}

impl Ptr<Status> {
    #[inline]
    pub fn is_ignored(self) -> bool {
        self.is(abi::STATUS_IGNORE) || self.raw().is_null()
    }

    /// Fills a status but for its error, which MPI has most calls leave alone.
    #[inline]
    pub fn report(self, index: usize, status: Status) -> Outcome {
        if self.is_ignored() {
            return Ok(());
        }
        // SAFETY: the program gave this many statuses.
        unsafe { status.store_but_error(self.raw().add(index)) };
        Ok(())
    }

    /// Like [`report`](Self::report), but with no status it fills in the empty one, error and all.
    #[inline]
    pub fn report_or_empty(self, index: usize, status: Option<Status>) -> Outcome {
        self.report(index, status.unwrap_or(Status::EMPTY))?;
        if status.is_none() { self.report_error(index, abi::SUCCESS) } else { Ok(()) }
    }

    /// Fills only a status's error.
    pub fn report_error(self, index: usize, code: i32) -> Outcome {
        if self.is_ignored() {
            return Ok(());
        }
        let field = index * size_of::<Status>() + std::mem::offset_of!(Status, error);
        self.shifted(field as isize).cast::<i32>().write(code)
    }

    /// The status, which must be a real one.
    fn given(self) -> Outcome<Status> {
        if self.is_ignored() { Err(fail!(ERR_ARG, "no status was given")) } else { self.read() }
    }

    fn change(self, change: impl FnOnce(&mut Status)) -> Outcome {
        let mut status = self.given()?;
        change(&mut status);
        self.write(status)
    }
}

pub fn get_count(status: Ptr<Status>, datatype: abi::Datatype, count: Numbers) -> Outcome {
    let (bytes, size) = (status.given()?.bytes(), datatype.get()?.size);
    let whole = bytes.is_multiple_of(size).then(|| bytes.checked_div(size).unwrap_or(0) as i64);
    count.write(whole)
}

pub fn get_elements(status: Ptr<Status>, datatype: abi::Datatype, count: Numbers) -> Outcome {
    let elements = datatype.get()?.makeup.elements_in(status.given()?.bytes());
    count.write(elements.map(|elements| elements as i64))
}

pub fn status_set_elements(status: Ptr<Status>, datatype: abi::Datatype, count: i64) -> Outcome {
    let bytes = datatype.get()?.makeup.bytes_of(counted(count)?);
    let bytes =
        bytes.ok_or_else(|| fail!(ERR_COUNT, "no message has {count} of these elements"))?;
    status.change(|status| *status = status.with_bytes(bytes))
}

pub fn test_cancelled(status: Ptr<Status>, flag: Ptr<i32>) -> Outcome {
    flag.write(status.given()?.cancelled())
}

pub fn status_set_cancelled(status: Ptr<Status>, flag: i32) -> Outcome {
    status.change(|status| *status = status.with_cancelled(flag != 0))
}

/// Defines the function that reads a public field and the one that sets it.
macro_rules! accessors {
    ($($field:ident: $get:ident, $set:ident;)*) => {$(
        pub fn $get(status: Ptr<Status>, value: Ptr<i32>) -> Outcome {
            value.write(status.given()?.$field)
        }

        pub fn $set(status: Ptr<Status>, value: i32) -> Outcome {
            status.change(|status| status.$field = value)
        }
    )*};
}

accessors! {
    source: status_get_source, status_set_source;
    tag: status_get_tag, status_set_tag;
    error: status_get_error, status_set_error;
}

pub fn status_c2f(from: Ptr<Status>, into: Ptr<i32>) -> Outcome {
    into.cast::<Status>().write(from.given()?)
}

pub fn status_f2c(from: Ptr<i32>, into: Ptr<Status>) -> Outcome {
    into.write(from.cast::<Status>().read()?)
}

pub fn copy_status(from: Ptr<Status>, into: Ptr<Status>) -> Outcome {
    into.write(from.given()?)
}
