//! A bound on the stack that encoding or decoding may use, since serde recurses for each level of
//! a value. A bound on levels would refuse values that fit, and pass ones with large frames.

use std::mem::MaybeUninit;
use std::ptr;

use super::format::FormatError;

/// Bytes that may be used without asking for the stack's size, which can take a system call.
const INITIAL_ALLOWANCE: usize = 32 << 10;
/// The allowance on a stack whose size is unknown, such as a coroutine's.
const FALLBACK_ALLOWANCE: usize = 256 << 10;

/// Measures the stack that is used below the frame that made it. Stacks grow downwards.
pub(super) struct StackLimit {
    start: usize,
    allowance: usize,
    /// Bytes that count as used, for a later recursion that this limit does not see.
    pub reserved: usize,
}

#[inline(always)]
fn get_stack_address() -> usize {
    let marker = MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

/// The bytes of this thread's stack below `address`, if that lies in it.
fn measure_stack_below(address: usize) -> Option<usize> {
    let (mut attributes, mut lowest, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after the first call has filled them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    address.checked_sub(lowest.addr()).filter(|&below| below < size)
}

impl StackLimit {
    #[inline(always)]
    pub fn new() -> StackLimit {
        StackLimit { start: get_stack_address(), allowance: INITIAL_ALLOWANCE, reserved: 0 }
    }

    /// Fails once three quarters of the stack that was free at the start are in use.
    #[inline(always)]
    pub fn check(&mut self) -> Result<(), FormatError> {
        let used = self.start.saturating_sub(get_stack_address()) + self.reserved;
        if used > self.allowance { self.extend_allowance(used) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn extend_allowance(&mut self, used: usize) -> Result<(), FormatError> {
        self.allowance =
            measure_stack_below(self.start).map_or(FALLBACK_ALLOWANCE, |free| free / 4 * 3);
        match used > self.allowance {
            true => Err(FormatError::new("it is nested too deeply for this thread's stack")),
            false => Ok(()),
        }
    }
}
