//! Making communicators.

use rankwise::{Comm, Group, Status};

use super::{Communicator, comm_free};
use crate::abi;
use crate::errors::{Outcome, fail};
use crate::form::Form;
use crate::group::rank_from;
use crate::handle::{Handle, Held};
use crate::pointer::{Ptr, natural};
use crate::status::Reports;

/// Where the program wants the new handle.
pub type New = Ptr<abi::Comm>;

pub(super) fn give(
    comm: Option<Comm>,
    handler: Option<Held<abi::Errhandler>>,
    new: New,
) -> Outcome {
    let Some(comm) = comm else { return new.write(abi::COMM_NULL) };
    let object = Communicator { comm: comm.into(), handler: handler.into(), ..Communicator::new() };
    Handle::create(object, new)
}

/// Gives the program `comm`, or else the null handle. It has `parent`'s error handler.
pub fn bear(parent: abi::Comm, comm: impl Into<Option<Comm>>, new: New) -> Outcome {
    let handler = parent.get()?.handler.lock().clone();
    give(comm.into(), handler, new)
}

/// Gives the program a handle with `parent`'s error handler, for a communicator that is being made.
pub(super) fn reserve_handle(parent: abi::Comm, new: New) -> Outcome<Held<abi::Comm>> {
    let handler = parent.get()?.handler.lock().clone();
    Handle::create(Communicator { handler: handler.into(), ..Communicator::new() }, new)?;
    new.read()?.hold()
}

/// The handle and its attributes are there at once, and the communicator when the call completes.
fn duplicate(parent: abi::Comm, new: New, form: Form) -> Outcome {
    let (on, old) = (parent.on()?, parent.get()?);
    let (object, comm) = (reserve_handle(parent, new)?, on.comm.clone());
    // The other ranks wait for this one, whether or not its attributes can be copied.
    let copied = old.attributes.copy_to(parent.into(), &object.attributes);
    let made = form.run_future(on, Reports::Nothing, async move {
        let duplicate = comm.dup().await?;
        object.comm.get_or_init(|| duplicate);
        Ok(Status::EMPTY)
    });
    made.and(copied).inspect_err(|_| drop(comm_free(new)))
}

pub fn comm_dup(comm: abi::Comm, new: New) -> Outcome {
    duplicate(comm, new, Form::BLOCKING)
}

pub fn comm_dup_with_info(comm: abi::Comm, _hints: abi::Info, new: New) -> Outcome {
    comm_dup(comm, new)
}

pub fn comm_idup(comm: abi::Comm, new: New, request: Ptr<abi::Request>) -> Outcome {
    duplicate(comm, new, Form::Started(request))
}

pub fn comm_idup_with_info(
    comm: abi::Comm,
    _hints: abi::Info,
    new: New,
    request: Ptr<abi::Request>,
) -> Outcome {
    comm_idup(comm, new, request)
}

pub fn comm_create(comm: abi::Comm, group: abi::Group, new: New) -> Outcome {
    bear(comm, comm.comm()?.create(group.get()?).wait()?, new)
}

pub fn comm_create_group(comm: abi::Comm, group: abi::Group, tag: i32, new: New) -> Outcome {
    bear(comm, comm.comm()?.create_from_group(group.get()?, crate::p2p::tag(tag)?).wait()?, new)
}

/// Splits by `color`. The engine's keys have no sign, so C's are moved up.
fn split(comm: abi::Comm, color: Option<usize>, key: i32, new: New) -> Outcome {
    bear(comm, comm.comm()?.split(color, key.abs_diff(i32::MIN) as usize).wait()?, new)
}

pub fn comm_split(comm: abi::Comm, color: i32, key: i32, new: New) -> Outcome {
    let color = (color != abi::UNDEFINED).then(|| natural("the colour", color));
    split(comm, color.transpose()?, key, new)
}

/// A host's shared memory is the only hardware resource that the library knows.
pub fn comm_split_type(
    comm: abi::Comm,
    kind: i32,
    key: i32,
    hints: abi::Info,
    new: New,
) -> Outcome {
    let by_host = match kind {
        abi::COMM_TYPE_SHARED => true,
        abi::COMM_TYPE_HW_GUIDED | abi::COMM_TYPE_RESOURCE_GUIDED => {
            hints.hint("mpi_hw_resource_type")?.is_some_and(|it| it == b"mpi_shared_memory")
        }
        abi::COMM_TYPE_HW_UNGUIDED | abi::UNDEFINED => false,
        _ => return Err(fail!(ERR_ARG, "{kind} is no way to split a communicator")),
    };
    split(comm, by_host.then_some(comm.comm()?.host_index()), key, new)
}

pub fn intercomm_create(
    local: abi::Comm,
    leader: i32,
    bridge: abi::Comm,
    remote_leader: i32,
    tag: i32,
    new: New,
) -> Outcome {
    let (comm, leader) = (local.comm()?, rank_from(leader)?);
    let (bridge, remote_leader, tag) = match comm.rank() == leader {
        true => (Some(bridge.comm()?), rank_from(remote_leader)?, crate::p2p::tag(tag)?),
        false => (None, 0, 0),
    };
    bear(local, comm.intercomm(leader, bridge, remote_leader, tag).wait()?, new)
}

pub fn intercomm_merge(comm: abi::Comm, high: i32, new: New) -> Outcome {
    bear(comm, comm.comm()?.merge(high != 0).wait()?, new)
}

/// The communicator of `group`, if this rank is a member.
fn of_group(group: &Group, name: &[u8]) -> Outcome<Option<Comm>> {
    Ok(abi::COMM_WORLD.comm()?.create_from_any_group(group, name).wait()?)
}

pub fn handler_given(handler: abi::Errhandler) -> Outcome<Option<Held<abi::Errhandler>>> {
    (handler != abi::ERRHANDLER_NULL).then(|| handler.hold()).transpose()
}

pub fn comm_create_from_group(
    group: abi::Group,
    name: Ptr<u8>,
    _hints: abi::Info,
    handler: abi::Errhandler,
    new: New,
) -> Outcome {
    give(of_group(group.get()?, &name.text()?)?, handler_given(handler)?, new)
}

pub fn intercomm_create_from_groups(
    local: abi::Group,
    leader: i32,
    remote: abi::Group,
    remote_leader: i32,
    name: Ptr<u8>,
    _hints: abi::Info,
    handler: abi::Errhandler,
    new: New,
) -> Outcome {
    let (local, remote, name) = (local.get()?, remote.get()?, name.text()?);
    let Some(comm) = of_group(local, &name)? else { return new.write(abi::COMM_NULL) };
    let (leader, mut bridge) = (rank_from(leader)?, (None, 0));
    if comm.rank() == leader {
        let (ours, theirs) =
            (local.include([leader])?, remote.include([rank_from(remote_leader)?])?);
        let is_first = ours.job_rank(0) < theirs.job_rank(0);
        let leaders = if is_first { ours.union(&theirs) } else { theirs.union(&ours) };
        bridge = (of_group(&leaders, &name)?, usize::from(is_first));
    }
    let joined = comm.intercomm(leader, bridge.0.as_ref(), bridge.1, 0).wait()?;
    give(Some(joined), handler_given(handler)?, new)
}
