//! A sender that waits for `Taken` does half of its receiver's copying or reducing.
//!
//! The receiver sends `Help` and works through the chunks from one end. The sender takes chunks
//! from the other end, if it reads that frame in time. The receiver returns only after the sender's
//! last chunk, so its buffer is written only while it is granted.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rankwise_datatype::{Primitive, RawBuffer, Reducer};
use rankwise_memory::End;
use rankwise_transport::Peer;

use super::{Inbound, InboundId, Source};
use crate::engine::constants::{MIN_SHARED_WORK, SHARED_WORK_CHUNK};
use crate::engine::header::{Header, Kind};
use crate::engine::peers::Peers;

/// The payload of a `Help` frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::engine) struct HelpRequest {
    job: u64,
    /// A range of the message.
    offset: usize,
    len: usize,
    /// Offsets in the receiver's region: of the result, and of a reduction's other operand.
    into: usize,
    operand: usize,
    /// The index of that operand among the two, or [`COPY`].
    operand_index: usize,
}

const COPY: usize = usize::MAX;

/// Each rank of a pair keeps its end in both directions, and so finds more of it in its cache.
fn choose_end(peers: &Peers, peer: Peer) -> End {
    if peers.rank() < peer { End::Front } else { End::Back }
}

fn get_chunk(index: usize, len: usize) -> Range<usize> {
    len.min(index * SHARED_WORK_CHUNK)..len.min((index + 1) * SHARED_WORK_CHUNK)
}

/// The next bytes of an offered message, with which its sender may have been asked to help.
pub(in crate::engine) struct SharedWork {
    peer: Peer,
    len: usize,
    job: Option<u64>,
}

impl SharedWork {
    /// Calls `work` with ranges of those bytes. The sender has done the rest when this returns.
    pub fn run(self, peers: &Peers, mut work: impl FnMut(Range<usize>)) {
        let SharedWork { peer, len, job } = self;
        let Some((job, region)) = job.zip(peers.get_own_region()) else { return work(0..len) };
        let work_on_chunk = |index| work(get_chunk(index, len));
        // A sender that has ended never confirms, so the chunk that it has left does not matter.
        peers.get_heap().get_chunk_queue(region).finish_job(
            (job, choose_end(peers, peer)),
            work_on_chunk,
            || peers.has_ended(peer),
        );
    }
}

impl Inbound {
    /// Asks for help with the next `len` bytes of message `id`, if that pays. They are copied
    /// `into` this address, or reduced into it with an `operand` that has this index of the two.
    /// The result must be [run](SharedWork::run) at once.
    pub fn share_work(
        &self,
        (id, peers): (InboundId, &mut Peers),
        (into, len): (Option<*mut u8>, usize),
        operand: Option<(usize, *const u8)>,
    ) -> SharedWork {
        let message = &self[id];
        let is_worthwhile =
            len >= MIN_SHARED_WORK && message.is_open_offer() && peers.can_share_work(message.peer);
        let mut request_help = || {
            let region = peers.get_own_region()?;
            let into = region.get_offset(into?.addr(), len)?;
            let (operand_index, operand) = match operand {
                Some((index, address)) => (index, region.get_offset(address.addr(), len)?),
                None => (COPY, 0),
            };
            let chunk_count = len.div_ceil(SHARED_WORK_CHUNK).try_into().ok()?;
            let job = peers.get_heap().get_chunk_queue(region).start_job(chunk_count);
            let request = HelpRequest {
                job,
                offset: message.count_delivered(),
                len,
                into,
                operand,
                operand_index,
            };
            let header = Header::about(Kind::Help, message.header.id);
            peers.send_control(message.peer, header, bytemuck::bytes_of(&request));
            Some(job)
        };
        SharedWork { peer: message.peer, len, job: is_worthwhile.then(&mut request_help).flatten() }
    }
}

impl HelpRequest {
    /// Does the chunks that `peer` leaves, for a message of `message_len` bytes. `reducer` is the
    /// built-in operator of its collective. Returns `None` if it cannot.
    ///
    /// # Safety
    /// `source` must be granted.
    pub unsafe fn serve(
        self,
        (peers, peer): (&Peers, Peer),
        (source, message_len): (Source<'_>, usize),
        reducer: Option<&Reducer>,
    ) -> Option<()> {
        let HelpRequest { job, offset, len, into, operand, operand_index } = self;
        let region = peers
            .map_region(peer)
            .filter(|_| offset <= message_len && len <= message_len - offset)?;
        let (offset, into) = (source.offset + offset, region.get_address(into, len)?);
        let reduction = match operand_index {
            COPY => None,
            _ => {
                let mut operands = [source.buffer.contiguous(offset, len)?.cast_const(); 2];
                *operands.get_mut(operand_index)? = region.get_address(operand, len)?;
                Some((
                    reducer.filter(|it| (len | SHARED_WORK_CHUNK).is_multiple_of(it.element()))?,
                    operands,
                ))
            }
        };
        let target = RawBuffer::dense(into, len, Primitive::Byte);
        peers.get_heap().get_chunk_queue(region).help_with_job(
            (job, choose_end(peers, peer)),
            |index| {
                let Range { start, end } = get_chunk(index, len);
                // SAFETY: the source is granted, and the receiver leaves a chunk that is taken to its
                // helper. Neither is on a device, so the copy cannot fail.
                unsafe {
                    match reduction {
                        Some((reducer, operands)) => reducer.reduce(
                            &operands.map(|it| it.add(start)),
                            into.add(start),
                            end - start,
                        ),
                        None => {
                            _ = RawBuffer::copy(
                                source.buffer,
                                offset + start,
                                &target,
                                start,
                                end - start,
                            )
                        }
                    }
                }
            },
        );
        Some(())
    }
}
