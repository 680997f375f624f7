//! What `#[rankwise::main]` expands to.

use std::fmt::Display;
use std::process::{ExitCode, Termination, exit};

pub use tokio;

use crate::Comm;

/// Runs `main` between `init` and `finalize`, and exits at once if any of the three fails: dropping
/// the runtime would wait for blocking tasks, which may wait for the failed job.
pub async fn run_main(main: impl AsyncFnOnce(Comm) -> ExitCode) {
    let comm = crate::init().await.unwrap_or_else(|error| exit_with(print_error(error)));
    // An error is printed while `comm` lives: once it is gone the launcher may end this rank.
    let code = main(comm.clone()).await;
    if code != ExitCode::SUCCESS {
        exit_with(code);
    }
    comm.finalize().await.unwrap_or_else(|error| exit_with(print_error(error)));
}

fn print_error(error: impl Display) -> ExitCode {
    eprintln!("{error:#}");
    ExitCode::FAILURE
}

fn exit_with(code: ExitCode) -> ! {
    exit((0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(1).into())
}

/// Prints an error with `Display`.
pub struct DisplayReporter;

/// Leaves all to [`Termination`].
pub struct TerminationReporter;

/// Method resolution prefers this trait to [`ByTermination`], which needs one more reference.
pub trait ByDisplay {
    /// How this result of `main` is reported.
    fn get_reporter(&self) -> DisplayReporter {
        DisplayReporter
    }
}

/// Serves the results that [`ByDisplay`] does not.
pub trait ByTermination {
    /// How this result of `main` is reported.
    fn get_reporter(&self) -> TerminationReporter {
        TerminationReporter
    }
}

impl<T, E: Display> ByDisplay for Result<T, E> {}

impl<T> ByTermination for &T {}

impl DisplayReporter {
    /// The status for `result`.
    pub fn report(self, result: Result<impl Termination, impl Display>) -> ExitCode {
        result.map_or_else(print_error, Termination::report)
    }
}

impl TerminationReporter {
    /// The status for `result`.
    pub fn report(self, result: impl Termination) -> ExitCode {
        result.report()
    }
}
