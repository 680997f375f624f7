//! Sharing one engine between a Rust program and the C or Fortran libraries that it calls.

use std::ffi::c_int;

use rankwise::raw::{Conventions, init_with};
use rankwise::{Comm, Error, Result};

use crate::errors::Failure;
use crate::pointer::Ptr;
use crate::{abi, comm, environment};

fn convert_failure(failure: Failure) -> Error {
    Error::InvalidArgument(failure.get_message().into())
}

/// Whether the MPI functions that other libraries find are those in this program.
fn is_exported() -> bool {
    // A library on the linker's command line would get the functions that it names in any case.
    // SAFETY: it only looks up an address.
    let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"MPIR_Dup_fn".as_ptr()) };
    let mut libraries = [const { std::mem::MaybeUninit::<libc::Dl_info>::zeroed() }; 2];
    let addresses = [found.cast_const(), is_exported as *const _];
    // SAFETY: `dladdr` takes any address, and all zeros is a `Dl_info`.
    let [found, own] = [0, 1].map(|index| unsafe {
        libc::dladdr(addresses[index], libraries[index].as_mut_ptr());
        libraries[index].assume_init_ref().dli_fbase
    });
    found == own
}

/// Joins the job, as [`rankwise::init`] does, and also initializes MPI for C and Fortran, with
/// `MPI_THREAD_MULTIPLE`. Their `MPI_COMM_WORLD` is a duplicate of the communicator that it gives.
///
/// It fails unless the program was linked with `-rdynamic`. C's conventions then hold in Rust too:
/// integers of one width match, and a user's operator runs only inside a call.
pub async fn init() -> Result<Comm> {
    if !is_exported() {
        return Err(Error::Start(
            "the program does not export the MPI functions to its libraries; \
             print `cargo::rustc-link-arg=-rdynamic` from its build script"
                .into(),
        ));
    }
    let world = init_with(Conventions { sites: true, ..environment::CONVENTIONS }).await?;
    environment::open(world.dup().await?, abi::THREAD_MULTIPLE);
    Ok(world)
}

/// `MPI_Finalize`: runs the libraries' cleanup, and leaves the job as [`Comm::finalize`] does.
/// It blocks the thread.
pub fn finalize() -> Result<()> {
    environment::finalize()
        .map_err(|failure| failure.get_cause().unwrap_or_else(|| convert_failure(failure)))
}

/// An `MPI_Comm` for a [`Comm`], which is freed when this is dropped.
#[derive(Debug)]
pub struct CommHandle(abi::Comm);

impl CommHandle {
    /// A handle for `comm` itself: messages that Rust sends on it can be received in C.
    pub fn new(comm: &Comm) -> Result<CommHandle> {
        let mut handle = abi::COMM_NULL;
        let world = abi::COMM_WORLD.comm();
        let created = world.and_then(|_| {
            comm::create::bear(abi::COMM_WORLD, comm.clone(), Ptr::lent(&mut handle))
        });
        created.map(|()| CommHandle(handle)).map_err(convert_failure)
    }

    /// The `MPI_Comm` of the MPICH ABI, which is also Fortran's handle. The library must not free it.
    pub fn as_raw(&self) -> c_int {
        self.0.into()
    }
}

impl Drop for CommHandle {
    fn drop(&mut self) {
        // If a library's delete callback fails, its attribute and the handle stay.
        drop(comm::comm_free(Ptr::lent(&mut self.0)));
    }
}

/// The communicator of an `MPI_Comm` that a library has made. It stays valid if that frees its
/// handle.
pub fn import_comm(handle: c_int) -> Result<Comm> {
    use crate::handle::Handle;
    let handle = abi::Comm::from(handle);
    let _held = handle.hold_if_alive();
    handle.comm().cloned().map_err(convert_failure)
}
