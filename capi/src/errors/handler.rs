//! Error handlers, for every kind of object that [has them](super::owner).

use std::io::Write;

use super::owner::{HandlerOwner, HeldOwner, Owner};
use super::{Concern, Failure, Outcome, codes, fail};
use crate::abi::{self, callback::Errhandler_function};
use crate::environment;
use crate::handle::{Handle, Held, table_of};
use crate::pointer::Ptr;
use crate::standard::callback::{lend_handle, translate_code};

pub enum Handler {
    Fatal,
    Return,
    Custom(CustomHandler),
}

/// A function of the program's, which takes one kind of handle.
pub struct CustomHandler {
    /// The `NOUN` of that kind.
    noun: &'static str,
    /// Takes the handle's bits and the error code. `None` if the program's pointer is null.
    function: Option<Box<dyn Fn(i32, i32) + Send + Sync>>,
}

impl<H: HandlerOwner> From<Option<Errhandler_function<H>>> for CustomHandler {
    fn from(function: Option<Errhandler_function<H>>) -> CustomHandler {
        let function = function.map(|function| {
            Box::new(move |bits, code| {
                lend_handle(H::from(bits), |handle| function(handle, &mut translate_code(code)))
            }) as Box<_>
        });
        CustomHandler { noun: H::NOUN, function }
    }
}

impl Handle for abi::Errhandler {
    table_of!(Handler);

    fn predefined(self) -> Option<&'static Handler> {
        match self {
            abi::ERRORS_ARE_FATAL | abi::ERRORS_ABORT => Some(&Handler::Fatal),
            abi::ERRORS_RETURN => Some(&Handler::Return),
            _ => None,
        }
    }
}

fn hold_handler(owner: &HeldOwner) -> Held<abi::Errhandler> {
    let handler = owner.get_slot().lock().clone();
    handler.unwrap_or_else(|| owner.default_handler.hold().expect("the handler is predefined"))
}

fn invoke(owner: &HeldOwner, code: i32, text: &str) {
    match &*hold_handler(owner) {
        Handler::Return => {}
        Handler::Custom(custom) => custom.function.iter().for_each(|call| call(owner.bits, code)),
        Handler::Fatal => {
            let rank = abi::COMM_WORLD.comm().map(|world| format!(" on rank {}", world.rank()));
            let line = format!("fatal MPI error{}: {text}\n", rank.unwrap_or_default());
            // The job ends whether or not anyone can be told why.
            let _ = std::io::stderr().write_all(line.as_bytes());
            environment::end_job(if (1..126).contains(&code) { code } else { 1 });
        }
    }
}

/// Reports the failure of the function `name` on `owner`, and gives its code.
#[cold]
#[inline(never)]
pub fn raise(name: &str, owner: impl HandlerOwner, Failure(failure): Failure) -> i32 {
    let text = format!("{name}: {}", failure.message);
    codes::remember(failure.code, &text);
    match failure.concerns {
        Concern::TheCall => invoke(&Owner::from(owner).hold_or_fall_back(), failure.code, &text),
        Concern::Owner(owner) => invoke(&owner, failure.code, &text),
        Concern::Nobody => {}
    }
    failure.code
}

pub fn create(custom: CustomHandler, handler: Ptr<abi::Errhandler>) -> Outcome {
    custom.function.as_ref().ok_or_else(|| fail!(ERR_ARG, "the function is null"))?;
    Handle::create(Handler::Custom(custom), handler)
}

pub fn set(owner: Owner, handler: abi::Errhandler) -> Outcome {
    let (owner, handler) = (owner.hold()?, handler.hold()?);
    if let Handler::Custom(CustomHandler { noun, .. }) = &*handler
        && *noun != owner.noun
    {
        return Err(fail!(ERR_ARG, "the error handler is for a {noun}, not a {}", owner.noun));
    }
    *owner.get_slot().lock() = Some(handler);
    Ok(())
}

pub fn get(owner: Owner, handler: Ptr<abi::Errhandler>) -> Outcome {
    handler.checked()?.write(hold_handler(&owner.hold()?).hand_over())
}

pub fn call(owner: Owner, code: i32) -> Outcome {
    invoke(&owner.hold()?, code, &String::from_utf8_lossy(&codes::describe(code)?));
    Ok(())
}

pub fn free(handler: Ptr<abi::Errhandler>) -> Outcome {
    Handle::free(handler)
}

#[test]
fn a_handler_gets_its_own_kind_of_handle_and_fits_no_other() {
    use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

    static RECEIVED_CODE: AtomicI32 = AtomicI32::new(0);
    unsafe extern "C" fn record_code(file: &mut abi::File, code: &mut i32, _: ...) {
        RECEIVED_CODE.store(if *file == abi::FILE_NULL { *code } else { -1 }, Relaxed);
    }
    // SAFETY: it reads no variadic argument, so every call is safe.
    let function: abi::callback::File_errhandler_function =
        unsafe { std::mem::transmute(record_code as unsafe extern "C" fn(_, _, ...)) };
    let mut handler = abi::ERRHANDLER_NULL;
    get(abi::FILE_NULL.into(), Ptr::lent(&mut handler)).unwrap();
    assert_eq!(handler, abi::ERRORS_RETURN);

    create(Some(function).into(), Ptr::lent(&mut handler)).unwrap();
    assert_eq!(set(abi::COMM_WORLD.into(), handler).unwrap_err().code(), abi::ERR_ARG);
    set(abi::FILE_NULL.into(), handler).unwrap();
    raise("MPI_File_sync", abi::File::from(77), fail!(ERR_FILE, "invalid handle"));
    assert_eq!(RECEIVED_CODE.load(Relaxed), abi::ERR_FILE);
}
