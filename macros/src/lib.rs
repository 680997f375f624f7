//! Derive and attribute macros for rankwise.

#![forbid(unsafe_code)]

mod datatype;
mod entry;
mod test;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Lets a struct of plain fields travel in messages.
///
/// Fields are packed in the order of their declaration, whatever the struct's `repr`, and padding
/// never travels. `#[datatype(crate = "path")]` names the module to use instead of
/// `::rankwise::datatype`.
#[proc_macro_derive(Datatype, attributes(datatype))]
pub fn derive_datatype(input: TokenStream) -> TokenStream {
    datatype::expand(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Runs `async fn main(comm: Comm)` as one rank of a job.
///
/// It takes the options of `#[tokio::main]`. Without `flavor` or `worker_threads`, the runtime has
/// one thread, as under [`macro@test`].
///
/// The function returns a `Result` whose error is `Display`, or any other `Termination`. When that
/// says success, the job is finalized. Otherwise the process exits with its status, which is 1
/// for an error.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    entry::expand(arguments.into(), parse_macro_input!(item))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Runs `async fn name(comm: Comm)` as a test on several ranks, with no launcher installed.
///
/// The function returns `()` or a `Result<(), E>`, and the job is finalized after it. Each
/// combination of options is a test of its own, such as `name::ranks_3_tcp`, and takes the
/// function's `#[ignore]` and `#[should_panic]`.
///
/// | option | default |
/// |---|---|
/// | `ranks = 4`, `ranks = [1, 3, 8]` | required |
/// | `transports = [shm, tcp]` | `auto` |
/// | `flavor = multi_thread`, or a list of tokio's flavours | `current_thread` |
/// | `timeout = "5min"` | 60 s |
/// | `settings(budget = "1MiB", sync_sends = true)` | the environment's |
/// | `seed = 7`, `seed = random`: shuffles the timing of messages | `RANKWISE_TEST_SEED` |
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, item: TokenStream) -> TokenStream {
    test::expand(arguments.into(), parse_macro_input!(item))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
