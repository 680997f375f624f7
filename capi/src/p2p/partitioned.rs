//! Partitioned communication.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rankwise::raw::{PartitionedReceive, PartitionedSend};

use super::destination;
use crate::abi;
use crate::buffer::lend;
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Address, Ptr, counted, natural};
use crate::request;
use crate::status::Reports;

/// What requests own, by their handles. Other requests have no room to spare for it.
type Registry<T> = Mutex<BTreeMap<i32, Weak<T>>>;

static SENDS: Registry<PartitionedSend> = Mutex::new(BTreeMap::new());
static RECEIVES: Registry<PartitionedReceive> = Mutex::new(BTreeMap::new());

fn find<T>(registry: &Registry<T>, request: abi::Request, kind: &str) -> Outcome<Arc<T>> {
    let found = registry.lock().get(&request.into()).and_then(Weak::upgrade);
    found.ok_or_else(|| fail!(ERR_REQUEST, "the request is no partitioned {kind}"))
}

/// The number of partitions, and of elements in each and in all.
fn count_elements(partition_count: i32, count: i64) -> Outcome<(usize, usize, usize)> {
    let (partition_count, count) = (natural("partitions", partition_count)?, counted(count)?);
    let too_large =
        || fail!(ERR_COUNT, "{partition_count} partitions of {count} are too many elements");
    Ok((partition_count, count, partition_count.checked_mul(count).ok_or_else(too_large)?))
}

pub fn psend_init(
    address: Address,
    partition_count: i32,
    count: i64,
    datatype: abi::Datatype,
    to: i32,
    tag: i32,
    comm: abi::Comm,
    _hints: abi::Info,
    into: Ptr<abi::Request>,
) -> Outcome {
    let (on, datatype, into) = (comm.on()?, datatype.get()?, into.checked()?);
    let (partition_count, count, total) = count_elements(partition_count, count)?;
    let whole = lend(address, 0, total, datatype)?;
    let stride = datatype.extent().wrapping_mul(count as isize);
    let get_partition = |index| lend(address, stride.wrapping_mul(index as isize), count, datatype);
    let partitions = (0..partition_count).map(get_partition).collect::<Outcome<_>>()?;
    let (to, tag) = (destination(on, to)?, super::tag(tag)?);
    let send = Arc::new(PartitionedSend::new(on.comm, (&whole, partitions), to, tag));
    let entry = Arc::downgrade(&send);
    request::persistent(comm, Reports::Nothing, Box::new(move || Ok(send.start())), into)?;
    SENDS.lock().insert(into.read()?.into(), entry);
    Ok(())
}

pub fn precv_init(
    address: Address,
    partition_count: i32,
    count: i64,
    datatype: abi::Datatype,
    from: i32,
    tag: i32,
    comm: abi::Comm,
    _hints: abi::Info,
    into: Ptr<abi::Request>,
) -> Outcome {
    let (on, datatype, into) = (comm.on()?, datatype.get()?, into.checked()?);
    let (partition_count, _, total) = count_elements(partition_count, count)?;
    let buffer = (lend(address, 0, total, datatype)?, partition_count);
    let receive =
        PartitionedReceive::new(on.comm, buffer, destination(on, from)?, super::tag(tag)?);
    let entry = Arc::downgrade(&receive);
    // SAFETY: MPI has the program leave each partition alone until it has arrived.
    let start = move || Ok(unsafe { receive.start() });
    request::persistent(comm, Reports::Message, Box::new(start), into)?;
    RECEIVES.lock().insert(into.read()?.into(), entry);
    Ok(())
}

fn mark_ready(partitions: impl IntoIterator<Item = i32>, request: abi::Request) -> Outcome {
    let send = find(&SENDS, request, "send")?;
    // SAFETY: MPI has the program leave a ready partition alone until the request completes.
    let mark = |index| Outcome::Ok(unsafe { send.mark_ready(natural("a partition", index)?) }?);
    let comm = request.get()?.comm();
    partitions.into_iter().try_for_each(mark).map_err(|failure| failure.on(comm))
}

pub fn pready(partition: i32, request: abi::Request) -> Outcome {
    mark_ready([partition], request)
}

pub fn pready_range(first: i32, last: i32, request: abi::Request) -> Outcome {
    mark_ready(first..=last, request)
}

pub fn pready_list(count: i32, partitions: Ptr<i32>, request: abi::Request) -> Outcome {
    mark_ready(partitions.read_all(counted(count)?)?, request)
}

pub fn parrived(request: abi::Request, partition: i32, flag: Ptr<i32>) -> Outcome {
    if request == abi::REQUEST_NULL {
        return flag.write(true);
    }
    let (receive, request) = (find(&RECEIVES, request, "receive")?, request.get()?);
    let check = || Outcome::Ok(receive.has_arrived(natural("the partition", partition)?)?);
    // A transfer that has failed gets no more partitions, and its error comes from waiting for it.
    flag.write(check().map_err(|failure| failure.on(request.comm()))? || !request.is_pending())
}
