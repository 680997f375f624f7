//! What a rank of a test does.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::runtime::{Builder, Runtime};

use super::TestResult;
use crate::{Comm, Error};

/// The kind of tokio runtime that a rank runs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flavor {
    /// One thread, as in `#[tokio::test]`.
    #[default]
    CurrentThread,
    /// Two worker threads beside the test's own.
    MultiThread,
}

impl Flavor {
    fn runtime(self) -> std::io::Result<Runtime> {
        match self {
            Flavor::CurrentThread => Builder::new_current_thread().enable_all().build(),
            Flavor::MultiThread => {
                Builder::new_multi_thread().worker_threads(2).enable_all().build()
            }
        }
    }
}

/// What a function under `#[rankwise::test]` may return.
pub trait Returned {
    /// An error becomes its `Debug` text, as in any other test.
    fn into_result(self) -> TestResult;
}

impl Returned for () {
    fn into_result(self) -> TestResult {
        Ok(())
    }
}

impl<E: Debug> Returned for Result<(), E> {
    fn into_result(self) -> TestResult {
        Ok(self.map_err(|error| format!("{error:?}"))?)
    }
}

pub fn join_and_run(flavor: Flavor, body: impl AsyncFnOnce(Comm) -> TestResult) -> TestResult {
    // Both last until the process exits. A dropped runtime waits for its blocking tasks, and a
    // dropped world lets the launcher end this rank before its error is printed.
    let runtime = Box::leak(Box::new(flavor.runtime()?));
    runtime.block_on(async {
        let world = Box::leak(Box::new(crate::init().await?));
        body(world.clone()).await?;
        match world.finalize().await {
            // The body has done it.
            Err(Error::Finalized) => Ok(()),
            result => Ok(result?),
        }
    })
}

/// Exits as a program with this `main` would, so that the rest of the test does not run.
pub fn exit_after(main: impl FnOnce() -> TestResult) -> ! {
    std::process::exit(match catch_unwind(AssertUnwindSafe(main)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => {
            eprintln!("Error: {error}");
            1
        }
        Err(_) => 101,
    })
}
