//! The MPICH ABI: how handles, constants and statuses are encoded. Nothing else knows their bits.

use crate::pointer::Address;

pub use constants::*;

#[allow(dead_code, reason = "many are only for the header")]
mod constants {
    use super::*;
    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

/// How many objects of one kind handles can tell apart.
pub const MOST_OBJECTS: usize = 1 << 26;

/// A handle is an `int`: two bits for its origin, four for its kind, and an index.
pub trait Encoded: Copy + Eq + From<i32> + Into<i32> + 'static {
    const NULL: Self;
    /// What messages call an object of this kind.
    const NOUN: &str;
    /// The class of error for a bad handle.
    const CLASS: i32;

    /// The handle of the object that the program made at `index`.
    #[inline]
    fn made(index: usize) -> Self {
        Self::from(Self::NULL.into() | 0b11 << 30 | index as i32)
    }

    /// The inverse of [`made`](Self::made).
    #[inline]
    fn index(self) -> Option<usize> {
        let index = (self.into() ^ Self::made(0).into()) as u32 as usize;
        (index < MOST_OBJECTS).then_some(index)
    }
}

macro_rules! handles {
    ($($name:ident $null:expr, $noun:literal, $class:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(i32);

        impl Encoded for $name {
            const NULL: Self = $null;
            const NOUN: &str = $noun;
            const CLASS: i32 = $class;
        }

        impl From<i32> for $name {
            #[inline]
            fn from(number: i32) -> Self {
                $name(number)
            }
        }

        impl From<$name> for i32 {
            #[inline]
            fn from(handle: $name) -> i32 {
                handle.0
            }
        }
    )*};
}

handles! {
    Comm COMM_NULL, "communicator", ERR_COMM;
    Datatype DATATYPE_NULL, "datatype", ERR_TYPE;
    Errhandler ERRHANDLER_NULL, "error handler", ERR_ERRHANDLER;
    Group GROUP_NULL, "group", ERR_GROUP;
    Info INFO_NULL, "info", ERR_INFO;
    Keyval Keyval(KEYVAL_INVALID), "attribute key", ERR_KEYVAL;
    Message MESSAGE_NULL, "message", ERR_REQUEST;
    Op OP_NULL, "operator", ERR_OP;
    Request REQUEST_NULL, "request", ERR_REQUEST;
    Session SESSION_NULL, "session", ERR_SESSION;
    Win WIN_NULL, "window", ERR_WIN;
}

/// The one handle of all requests that are over as they start, with nothing to report.
pub const REQUEST_DONE: Request = Request(0x6c00_0001);

/// `MPI_File`, which is a pointer in C. It holds the same bits as the other handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct File(usize);

/// `MPI_FILE_NULL`.
pub const FILE_NULL: File = File(0);

impl Encoded for File {
    const NULL: Self = FILE_NULL;
    const NOUN: &str = "file";
    const CLASS: i32 = ERR_FILE;
}

impl From<i32> for File {
    fn from(number: i32) -> File {
        File(number as usize)
    }
}

impl From<File> for i32 {
    fn from(file: File) -> i32 {
        file.0 as i32
    }
}

/// Converts a handle to its number or back, in either ABI. A handle that is a pointer is the
/// number with its sign extended.
pub extern "C" fn number(handle: i32) -> isize {
    handle as isize
}

impl Datatype {
    /// A number that differs between the predefined datatypes.
    #[inline]
    pub fn slot(self) -> u8 {
        // The pairs that begin with 0x8c count from zero again.
        self.0 as u8 | (self.0 >> 24) as u8 & 0x80
    }
}

/// `MPI_Status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Status {
    low_bytes: u32,
    high_bytes_and_cancelled: u32,
    pub source: i32,
    pub tag: i32,
    pub error: i32,
}

const _: () = assert!(size_of::<Status>() == F_STATUS_SIZE as usize * size_of::<i32>());

impl Status {
    /// What a null or inactive request reports.
    pub const EMPTY: Status = Status::new(ANY_SOURCE, ANY_TAG, 0);

    #[inline]
    pub const fn new(source: i32, tag: i32, bytes: usize) -> Status {
        let (low_bytes, high_bytes_and_cancelled) = (bytes as u32, ((bytes >> 32) << 1) as u32);
        Status { low_bytes, high_bytes_and_cancelled, source, tag, error: SUCCESS }
    }

    /// # Safety
    /// `into` may be written.
    #[inline]
    pub unsafe fn store_but_error(self, into: *mut Status) {
        let before_error = std::mem::offset_of!(Status, error);
        // SAFETY: the error is the last field.
        unsafe {
            into.cast::<u8>().copy_from_nonoverlapping((&raw const self).cast(), before_error)
        }
    }

    pub fn bytes(self) -> usize {
        (self.high_bytes_and_cancelled as usize >> 1) << 32 | self.low_bytes as usize
    }

    pub fn with_bytes(self, bytes: usize) -> Status {
        let status = Status { error: self.error, ..Status::new(self.source, self.tag, bytes) };
        status.with_cancelled(self.cancelled())
    }

    pub fn cancelled(self) -> bool {
        self.high_bytes_and_cancelled & 1 == 1
    }

    pub fn with_cancelled(mut self, cancelled: bool) -> Status {
        self.high_bytes_and_cancelled = self.high_bytes_and_cancelled & !1 | u32::from(cancelled);
        self
    }
}

/// The program's functions, under the names of their C types.
#[allow(non_camel_case_types, reason = "the tables name them")]
pub mod callback {
    use super::{Address, Comm, Datatype, File, Session, Status, Win};

    pub type User_function = extern "C" fn(Address, Address, &mut i32, &mut Datatype);
    pub type User_function_c = extern "C" fn(Address, Address, &mut i64, &mut Datatype);
    pub type Copy_function =
        extern "C" fn(i32, i32, Address, Address, &mut Address, &mut i32) -> i32;
    pub type Delete_function = extern "C" fn(i32, i32, Address, Address) -> i32;
    pub type Errhandler_function<H> = extern "C" fn(&mut H, &mut i32, ...);
    pub type Handler_function = Errhandler_function<Comm>;
    pub type File_errhandler_function = Errhandler_function<File>;
    pub type Session_errhandler_function = Errhandler_function<Session>;
    pub type Win_errhandler_function = Errhandler_function<Win>;
    pub type ConversionFunction<Count> =
        extern "C" fn(Address, Datatype, Count, Address, i64, Address) -> i32;
    pub type Datarep_conversion_function = ConversionFunction<i32>;
    pub type Datarep_conversion_function_c = ConversionFunction<i64>;
    pub type Datarep_extent_function = extern "C" fn(Datatype, &mut i64, Address) -> i32;
    pub type Grequest_query_function = extern "C" fn(Address, &mut Status) -> i32;
    pub type Grequest_free_function = extern "C" fn(Address) -> i32;
    pub type Grequest_cancel_function = extern "C" fn(Address, i32) -> i32;
}

/// `MPI_COMM_DUP_FN` and its like.
#[unsafe(export_name = "MPIR_Dup_fn")]
pub extern "C" fn copy_as_is(
    _object: i32,
    _keyval: i32,
    _state: Address,
    value: Address,
    copy: &mut Address,
    flag: &mut i32,
) -> i32 {
    (*copy, *flag) = (value, 1);
    SUCCESS
}

/// Something for the next two to point at. Only the addresses mean anything.
static MARKS: [i32; 2] = [0; 2];

#[unsafe(export_name = "MPI_UNWEIGHTED")]
pub static UNWEIGHTED: &i32 = &MARKS[0];
#[unsafe(export_name = "MPI_WEIGHTS_EMPTY")]
static WEIGHTS_EMPTY: &i32 = &MARKS[1];

#[test]
fn a_status_holds_a_length_past_32_bits_beside_its_flag() {
    let status = Status::EMPTY.with_cancelled(true).with_bytes(5 << 32 | 7);
    assert_eq!((status.bytes(), status.cancelled()), (5 << 32 | 7, true));
    assert_eq!(status.with_cancelled(false), Status::new(ANY_SOURCE, ANY_TAG, 5 << 32 | 7));
}
