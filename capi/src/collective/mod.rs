//! Collective operations. A buffer that MPI says a rank ignores is never looked at.

pub mod movement;
pub mod neighbour;
pub mod reduction;

use std::convert::identity;

use rankwise::datatype::RawBuffer;
use rankwise::raw::{Collective, Root};

use crate::abi;
use crate::buffer::{Data, check_distinct};
use crate::errors::{Outcome, fail};
use crate::form::{Form, On};
use crate::status::Reports;

/// Runs a collective in the form that the program called. Callers make it after their last check,
/// so that it is written once, where it stays.
#[inline(always)]
fn run(on: On<'_>, mut call: Collective, form: Form) -> Outcome {
    match form {
        Form::Persistent(_) => prepare(on, &call, form),
        _ => form.run_once(on, Reports::Nothing, &mut call),
    }
}

/// Ranks may start persistent collectives in different orders, so each has a space of its own.
#[inline(never)]
fn prepare(on: On<'_>, call: &Collective, form: Form) -> Outcome {
    form.run(On { comm: &on.comm.dup().wait()?, ..on }, Reports::Nothing, call.clone(), identity)
}

/// This rank's part in a collective that has a root.
#[derive(Clone, Copy)]
struct Role {
    root: Root,
    is_root: bool,
    /// Whether it has a block of its own to give to the root or to get from it.
    has_block: bool,
    in_place: bool,
}

impl Role {
    /// `own` is the argument for this rank's own block.
    #[inline(always)]
    fn new(on: On<'_>, root: i32, own: Data) -> Outcome<Role> {
        let (inter, peers) = (on.comm.is_inter(), on.peers());
        let (root, is_root, member) = match root {
            _ if (root as usize) < peers => {
                (Root::Rank(root as usize), !inter && root as usize == on.comm.rank(), true)
            }
            abi::ROOT if inter => (Root::Here, true, false),
            abi::PROC_NULL if inter => (Root::None, false, false),
            _ => {
                return Err(fail!(
                    ERR_ROOT,
                    "root {root} is out of range: there are {peers} ranks"
                ));
            }
        };
        let in_place = is_root && member && own.in_place();
        Ok(Role { root, is_root, has_block: member && !in_place, in_place })
    }
}

/// The buffer of `data` if this rank uses it.
#[inline(always)]
fn buffer_if(used: bool, data: Data) -> Outcome<RawBuffer> {
    if used { data.buffer() } else { Ok(RawBuffer::empty()) }
}
