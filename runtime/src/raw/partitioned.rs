//! Partitioned messages: one buffer whose parts are sent as they become ready.
//!
//! A send is paired with its receive once, by a message that gives the tags of its partitions.
//! Each partition then travels as a message of its own, however the receiver divides its buffer.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytemuck::{Pod, Zeroable};
use futures_util::stream::{FuturesUnordered, TryStreamExt};
use parking_lot::Mutex;
use rankwise_datatype::{Primitive, RawBuffer, Signature};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{Done, Incoming, Outgoing};
use crate::engine::Space;
use crate::{Comm, Error, MAX_TAG, Request, Result, Status};

/// What a send tells its receive.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Setup {
    first_tag: u32,
    partition_count: u32,
    /// Of the whole message.
    len: u64,
    signature: u64,
}

fn view_bytes(start: *mut u8, len: usize) -> RawBuffer {
    RawBuffer::dense(start, len, Primitive::Byte)
}

fn get_tag(first_tag: u32, index: usize) -> u32 {
    first_tag.wrapping_add(index as u32) & MAX_TAG
}

fn check_partition(index: usize, count: usize) -> Result<()> {
    let problem = || format!("partition {index} is out of range: there are {count}");
    if index < count { Ok(()) } else { Err(Error::InvalidArgument(problem())) }
}

/// The sending end. MPI's name is `MPI_Psend_init`.
pub struct PartitionedSend {
    comm: Comm,
    to: Option<usize>,
    first_tag: u32,
    partitions: Vec<RawBuffer>,
    round: Mutex<Option<Round>>,
}

/// Since the latest start: which partitions are ready, and where their sends go.
type Round = (Vec<bool>, UnboundedSender<Request<()>>);

impl PartitionedSend {
    /// Pairs with the next [`PartitionedReceive`] that rank `to` makes for this rank and `tag`.
    /// `partitions` have equal lengths, and `whole` is all of them.
    pub fn new(
        comm: &Comm,
        (whole, partitions): (&RawBuffer, Vec<RawBuffer>),
        to: Option<usize>,
        tag: u32,
    ) -> PartitionedSend {
        let partition_count = partitions.len() as u32;
        let first_tag = comm.session().next_partition_tag.fetch_add(partition_count, Relaxed);
        let signature = whole.signature(0, whole.len()).to_bits();
        let len = whole.len() as u64;
        let mut setup = vec![Setup { first_tag, partition_count, len, signature }];
        let bytes = view_bytes(setup.as_mut_ptr().cast(), size_of::<Setup>());
        let send = Outgoing::new(bytes, to, tag).in_space(Space::PartitionSetup);
        // SAFETY: the request owns the buffer.
        unsafe { comm.launch(send, setup, |_, done| done.map(drop)) }.detach();
        PartitionedSend { comm: comm.clone(), to, first_tag, partitions, round: Mutex::new(None) }
    }

    /// Starts a transfer, which ends when every partition has been marked ready and sent.
    pub fn start(&self) -> Request<Status> {
        let ((sender, mut sends), count) = (unbounded_channel(), self.partitions.len());
        *self.round.lock() = Some((vec![false; count], sender));
        self.comm.start_task(async move {
            let mut result = Ok(Status::EMPTY);
            for _ in 0..count {
                let Some(send): Option<Request<()>> = sends.recv().await else { break };
                result = send.await.and(result);
            }
            result
        })
    }

    /// Sends a partition. MPI's name is `MPI_Pready`.
    ///
    /// # Safety
    /// The partition's memory must be valid and unchanged until the transfer ends.
    pub unsafe fn mark_ready(&self, index: usize) -> Result<()> {
        check_partition(index, self.partitions.len())?;
        let mut round = self.round.lock();
        let Some((is_ready, sends)) = round.as_mut().filter(|(is_ready, _)| !is_ready[index])
        else {
            let problem = format!("partition {index} is ready already, or the send is not started");
            return Err(Error::InvalidArgument(problem));
        };
        is_ready[index] = true;
        let tag = get_tag(self.first_tag, index);
        let send = Outgoing::new(self.partitions[index].clone(), self.to, tag);
        let send = send.in_space(Space::Partitions);
        // SAFETY: by this function's contract.
        drop(sends.send(unsafe { self.comm.launch(send, (), |(), done| done.map(drop)) }));
        Ok(())
    }
}

/// The receiving end. MPI's name is `MPI_Precv_init`.
pub struct PartitionedReceive {
    comm: Comm,
    buffer: RawBuffer,
    partition_count: usize,
    from: Option<usize>,
    tag: u32,
    /// The receive of the setup, until the first start takes it.
    pairing: Mutex<Option<Request<Setup>>>,
    setup: std::sync::OnceLock<Result<Setup>>,
    /// By the sender's partitions, once those are known: whether it has arrived in this transfer.
    arrivals: Mutex<Option<Arc<[AtomicBool]>>>,
}

impl PartitionedReceive {
    /// Pairs with the next [`PartitionedSend`] that rank `from` makes for this rank and `tag`.
    pub fn new(
        comm: &Comm,
        (buffer, partition_count): (RawBuffer, usize),
        from: Option<usize>,
        tag: u32,
    ) -> Arc<PartitionedReceive> {
        let mut setup = vec![Setup::zeroed()];
        let bytes = view_bytes(setup.as_mut_ptr().cast(), size_of::<Setup>());
        let receive = Incoming::new(bytes, from, tag).in_space(Space::PartitionSetup);
        // SAFETY: the request owns the buffer.
        let pairing = unsafe { comm.launch(receive, setup, |setup, done| done.map(|_| setup[0])) };
        let (comm, pairing, (setup, arrivals)) =
            (comm.clone(), Some(pairing).into(), Default::default());
        Arc::new(PartitionedReceive {
            comm,
            buffer,
            partition_count,
            from,
            tag,
            pairing,
            setup,
            arrivals,
        })
    }

    /// Starts a transfer. The previous one must have ended.
    ///
    /// # Safety
    /// The buffer must be valid, and its partitions unused until they have arrived.
    pub unsafe fn start(self: &Arc<Self>) -> Request<Status> {
        *self.arrivals.lock() = None;
        let (this, pairing) = (self.clone(), self.pairing.lock().take());
        self.comm.start_task(async move {
            if let Some(pairing) = pairing {
                let setup = pairing.await;
                this.setup.get_or_init(|| setup);
            }
            let setup = this.setup.get().expect("the first transfer has ended").clone()?;
            // SAFETY: by this function's contract.
            unsafe { this.receive_all(setup) }.await
        })
    }

    /// # Safety
    /// As for [`start`](Self::start).
    async unsafe fn receive_all(&self, setup: Setup) -> Result<Status> {
        let Some(source) = self.from else { return Ok(Status::EMPTY) };
        let count = setup.partition_count as usize;
        let len = self.buffer.len().min(setup.len as usize);
        let signature = Signature::from_bits(setup.signature);
        let (expected, types) =
            (self.buffer.signature(0, len), self.comm.core().lock().get_type_check());
        if setup.len != len as u64 || !types.agree(expected, signature) {
            return Err(Error::TypeMismatch {
                rank: self.comm.session().job.rank as usize,
                from: self.comm.peer(source)? as usize,
                tag: self.tag,
                sent: signature.describe(setup.len as usize),
                expected: expected.describe(len),
            });
        }
        let arrivals: Arc<[AtomicBool]> = (0..count).map(|_| false.into()).collect();
        *self.arrivals.lock() = Some(arrivals.clone());
        let receive = async |index: usize| {
            let range = len / count * index..len / count * (index + 1);
            // SAFETY: by this function's contract.
            unsafe { self.receive_range(range, get_tag(setup.first_tag, index)) }.await?;
            arrivals[index].store(true, Release);
            Result::<()>::Ok(())
        };
        let mut receives: FuturesUnordered<_> = (0..count).map(receive).collect();
        while receives.try_next().await?.is_some() {}
        Ok(Status { source, tag: self.tag, bytes: len, signature })
    }

    /// # Safety
    /// That `range` of the buffer must be valid and unused until the future ends or is dropped.
    async unsafe fn receive_range(&self, range: Range<usize>, tag: u32) -> Result<()> {
        let direct = self.buffer.contiguous_mut(range.start, range.len());
        let direct = direct.map(|start| view_bytes(start, range.len()));
        let mut staged = vec![0u8; if direct.is_some() { 0 } else { range.len() }];
        let receive = Incoming::new(
            direct.unwrap_or_else(|| view_bytes(staged.as_mut_ptr(), staged.len())),
            self.from,
            tag,
        );
        let finish = |staged, done: Result<Done>| done.map(|_| staged);
        // SAFETY: the request owns `staged`, and the buffer is valid by this function's contract.
        let staged =
            unsafe { self.comm.launch(receive.in_space(Space::Partitions), staged, finish) }
                .await?;
        // SAFETY: likewise.
        Ok(unsafe { self.buffer.store(range.start, &staged) }?)
    }

    /// Whether a partition of the current transfer has arrived. MPI's name is `MPI_Parrived`.
    pub fn has_arrived(&self, index: usize) -> Result<bool> {
        check_partition(index, self.partition_count)?;
        self.comm.make_progress();
        let Some(arrivals) = self.arrivals.lock().clone() else { return Ok(self.from.is_none()) };
        let setup = self.setup.get().and_then(|setup| setup.as_ref().ok());
        // Without data, the two sides' partitions correspond as if the lengths were equal.
        let (own_len, sent_len) = match setup.map_or(0, |setup| setup.len) {
            0 => (1, 1),
            sent_len => (self.buffer.len() as u128, u128::from(sent_len)),
        };
        let numerator = arrivals.len() as u128 * own_len;
        let denominator = self.partition_count as u128 * sent_len;
        // A partition beyond the data arrives with the sender's last.
        let first = (index as u128 * numerator / denominator) as usize;
        let first = first.min(arrivals.len().saturating_sub(1));
        let end = ((index as u128 + 1) * numerator).div_ceil(denominator) as usize;
        Ok(arrivals.iter().take(end).skip(first).all(|arrival| arrival.load(Acquire)))
    }
}

impl Drop for PartitionedReceive {
    /// The setup of its send must not pair with a later receive.
    fn drop(&mut self) {
        self.pairing.get_mut().take().into_iter().for_each(Request::detach);
    }
}
