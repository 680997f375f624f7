//! Failures, their codes and their handlers.

pub mod codes;
pub mod handler;
pub mod owner;

use std::fmt;

use rankwise::datatype::LayoutError;
use rankwise::datatype::device::DeviceError;
use rankwise::{Error, WindowFault};

use crate::abi;
use crate::status::Reports;
use owner::{HandlerOwner, HeldOwner, Owner};

/// The result of every function.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a call failed. It is one word, since every call returns one or none.
#[derive(Clone, Debug)]
pub struct Failure(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    code: i32,
    message: String,
    concerns: Concern,
    cause: Option<Error>,
    /// The source and tag of the message of a receive that has failed.
    status: Option<abi::Status>,
}

/// Whose error handler a failure goes to.
#[derive(Clone, Debug)]
enum Concern {
    TheCall,
    Owner(HeldOwner),
    Nobody,
}

/// A [`Failure`] of the class named, with a formatted message.
macro_rules! fail {
    ($class:ident, $($message:tt)*) => {
        $crate::errors::Failure::new($crate::abi::$class, format_args!($($message)*))
    };
}
pub(crate) use fail;

impl Failure {
    #[cold]
    pub fn new(code: i32, message: fmt::Arguments<'_>) -> Failure {
        Failure(Box::new(Details {
            code,
            message: message.to_string(),
            concerns: Concern::TheCall,
            cause: None,
            status: None,
        }))
    }

    /// The outcome of one of the program's own functions, which returned `code`.
    pub fn of_callback(name: &str, code: i32) -> Outcome {
        match code {
            abi::SUCCESS => Ok(()),
            _ => Err(Failure::new(code, format_args!("the program's {name} function failed"))),
        }
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    pub fn get_message(&self) -> &str {
        &self.0.message
    }

    /// The engine's error, if it is one.
    pub fn get_cause(&self) -> Option<Error> {
        self.0.cause.clone()
    }

    /// Keeps its message for `MPI_Error_string`, when its code goes into a status.
    pub fn remember(&self) {
        codes::remember(self.0.code, &self.0.message);
    }

    /// Looks up the sender of the message that has failed a receive on `comm`, if one has.
    pub fn find_message(mut self, comm: &rankwise::Comm) -> Failure {
        let status = self.0.cause.as_ref().and_then(|error| comm.get_failed_status(error));
        self.0.status = status.map(|status| Reports::Message.translate(status));
        self
    }

    pub fn get_status(&self) -> Option<abi::Status> {
        self.0.status
    }

    pub fn with_code(mut self, code: i32) -> Failure {
        self.0.code = code;
        self
    }

    /// Sends it to the handler of `owner`, which is not among the call's arguments.
    #[cold]
    pub fn on(mut self, owner: impl HandlerOwner) -> Failure {
        self.0.concerns = Concern::Owner(Owner::from(owner).hold_or_fall_back());
        self
    }

    /// Sends it to no handler.
    pub fn only_returned(mut self) -> Failure {
        self.0.concerns = Concern::Nobody;
        self
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Failure {
        let code = match error {
            Error::InvalidRank { .. } => abi::ERR_RANK,
            Error::InvalidTag(_) => abi::ERR_TAG,
            Error::InvalidArgument(_) => abi::ERR_ARG,
            Error::Truncated { .. } => abi::ERR_TRUNCATE,
            Error::TypeMismatch { .. } => abi::ERR_TYPE,
            Error::CollectiveMismatch { .. } => abi::ERR_NOT_SAME,
            // The standard ABI has no classes for recovery.
            Error::RankLost { .. } if crate::standard::is_active() => abi::ERR_PROC_ABORTED,
            Error::RankLost { .. } => abi::X_ERR_PROC_FAILED,
            Error::Revoked { .. } => abi::X_ERR_REVOKED,
            Error::Spawn(_) => abi::ERR_SPAWN,
            Error::Port(_) => abi::ERR_PORT,
            Error::Name(_) => abi::ERR_NAME,
            Error::File { os_error, .. } => crate::file::classify_os_error(os_error),
            Error::Value(_) => abi::ERR_CONVERSION,
            Error::AllocationFailed { .. } => abi::ERR_NO_MEM,
            Error::Window { fault: WindowFault::Range, .. } => abi::ERR_RMA_RANGE,
            Error::Window { fault: WindowFault::Epoch, .. } => abi::ERR_RMA_SYNC,
            Error::Window { fault: WindowFault::Type, .. } => abi::ERR_TYPE,
            Error::Window { fault: WindowFault::Flavor, .. } => abi::ERR_RMA_FLAVOR,
            Error::Window { fault: WindowFault::Attach, .. } => abi::ERR_RMA_ATTACH,
            Error::Window { fault: WindowFault::Sharing, .. } => abi::ERR_RMA_SHARED,
            _ => abi::ERR_OTHER,
        };
        let mut failure = Failure::new(code, format_args!("{error}"));
        failure.0.cause = Some(error);
        failure
    }
}

impl From<Box<Error>> for Failure {
    #[cold]
    fn from(error: Box<Error>) -> Failure {
        Failure::from(*error)
    }
}

impl From<DeviceError> for Failure {
    #[cold]
    fn from(error: DeviceError) -> Failure {
        Error::from(error).into()
    }
}

impl From<LayoutError> for Failure {
    #[cold]
    fn from(error: LayoutError) -> Failure {
        Error::from(error).into()
    }
}
