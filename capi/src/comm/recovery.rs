//! ULFM's functions for going on after ranks have died.

use std::sync::atomic::Ordering::Relaxed;

use rankwise::{Error, Group, Status};

use super::create::{New, bear, reserve_handle};
use crate::errors::Outcome;
use crate::form::Form;
use crate::handle::Handle;
use crate::pointer::{Ptr, natural};
use crate::status::Reports;
use crate::{abi, group};

pub fn revoke(comm: abi::Comm) -> Outcome {
    comm.comm().map(rankwise::Comm::revoke)
}

pub fn is_revoked(comm: abi::Comm, flag: Ptr<i32>) -> Outcome {
    flag.write(comm.comm()?.is_revoked())
}

pub fn get_failed(comm: abi::Comm, failed: Ptr<abi::Group>) -> Outcome {
    group::give(comm.comm()?.failed_group(), failed)
}

fn list_acknowledged(comm: abi::Comm) -> Outcome<Group> {
    Ok(comm.comm()?.failed_group().include(0..comm.get()?.acknowledged_count.load(Relaxed))?)
}

pub fn acknowledge_failures(comm: abi::Comm, count: i32, acknowledged_count: Ptr<i32>) -> Outcome {
    let count = natural("num_to_ack", count)?.min(comm.comm()?.failed_group().size());
    comm.get()?.acknowledged_count.fetch_max(count, Relaxed);
    let acknowledged = list_acknowledged(comm)?;
    comm.comm()?.acknowledge_failures(&acknowledged);
    acknowledged_count.write(acknowledged.size() as i32)
}

pub fn acknowledge_all_failures(comm: abi::Comm) -> Outcome {
    acknowledge_failures(comm, i32::MAX, Ptr::lent(&mut 0))
}

pub fn get_acknowledged(comm: abi::Comm, acknowledged: Ptr<abi::Group>) -> Outcome {
    group::give(list_acknowledged(comm)?, acknowledged)
}

/// The flag is set even if the call fails for a death that some survivor had not acknowledged.
fn run_agreement(comm: abi::Comm, flag: Ptr<i32>, form: Form) -> Outcome {
    let agreeing = comm.comm()?.start_agreement(flag.read()? as u32, &list_acknowledged(comm)?);
    form.run_future(comm.on()?, Reports::Nothing, async move {
        let agreement = agreeing.await?;
        flag.write(agreement.flags as i32).expect("it has been read");
        let cause = "not every survivor had acknowledged that".into();
        agreement
            .unacknowledged
            .map_or(Ok(Status::EMPTY), |rank| Err(Error::RankLost { rank, cause }))
    })
}

pub fn agree(comm: abi::Comm, flag: Ptr<i32>) -> Outcome {
    run_agreement(comm, flag, Form::BLOCKING)
}

pub fn start_agree(comm: abi::Comm, flag: Ptr<i32>, request: Ptr<abi::Request>) -> Outcome {
    run_agreement(comm, flag, Form::Started(request))
}

pub fn shrink(comm: abi::Comm, new: New) -> Outcome {
    bear(comm, comm.comm()?.shrink().wait()?, new)
}

pub fn start_shrink(comm: abi::Comm, new: New, request: Ptr<abi::Request>) -> Outcome {
    let (on, object) = (comm.on()?, reserve_handle(comm, new)?);
    let shrinking = on.comm.ishrink();
    Form::Started(request).run_future(on, Reports::Nothing, async move {
        let survivors = shrinking.await?;
        object.comm.get_or_init(|| survivors);
        Ok(Status::EMPTY)
    })
}
