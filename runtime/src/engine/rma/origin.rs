//! The origin's side: starting accesses, flushes and locks, and completing them as replies come.
//!
//! Payload is written or copied when an access starts. What is unsent or awaited for one target is
//! limited, so neither rank's memory grows under a flood.

use std::collections::VecDeque;
use std::ops::Range;

use rankwise_datatype::{RawBuffer, StridedBlocks};
use rankwise_transport::Peer;
use smallvec::SmallVec;

use super::command::{ACKNOWLEDGE, Command, FAILED, STRIDED, Verb};
use super::output::Outputs;
use super::{LockMode, Update};
use crate::engine::constants::{MAX_PIECE, MAX_PIECE_PARTS, MIN_PIECE, REPLY_WEIGHT};
use crate::engine::hot_map::HotMap;
use crate::engine::peers::Expectation;
use crate::engine::requests::Work;
use crate::engine::transfer::Transfer;
use crate::engine::{ContextId, RequestId, StartOptions, Started};
use crate::error::{Error, Fallible, WindowFault};

/// One rank's part of a window, as commands name it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Address {
    pub context: ContextId,
    pub peer: Peer,
    pub serial: u32,
}

/// An access that travels in frames.
pub(crate) struct RemoteAccess {
    pub to: Address,
    /// `Put`, `Get`, `Accumulate` or `Fetch`.
    pub verb: Verb,
    pub update: Option<Update>,
    pub operands: RawBuffer,
    pub result: RawBuffer,
    /// Its addresses are offsets in the window.
    pub target: RawBuffer,
    /// The packed bytes of `target` that have not been started.
    pub rest: Range<usize>,
}

/// What a request waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// The result of an access.
    Data,
    /// The results of all earlier accesses.
    Results,
    /// Those, and that all commands are in the transport, ahead of any later message.
    Sent,
    /// That the target has executed all commands.
    Executed,
    /// The lock, for the member with this rank.
    Lock(LockMode, u32),
}

impl Goal {
    pub fn describe(self) -> &'static str {
        match self {
            Goal::Data | Goal::Results => "the result of an access",
            Goal::Sent | Goal::Executed => "a flush",
            Goal::Lock(LockMode::Shared, _) => "a shared lock",
            Goal::Lock(LockMode::Exclusive, _) => "an exclusive lock",
        }
    }
}

/// A request that ends with a reply, or with all replies before it.
struct Awaited {
    request: RequestId,
    reply_count: usize,
    /// The bytes that its replies may still carry, and what it adds to [`Link::awaited_len`].
    rest_len: usize,
    weight: usize,
}

/// Where the replies of a request go.
struct Fetch {
    /// `None` once they are discarded.
    buffer: Option<RawBuffer>,
    offset: usize,
    /// What has arrived for `offset` while the buffer was not granted.
    staged: Vec<u8>,
    has_arrived: bool,
    is_refused: bool,
}

#[derive(Default)]
struct Link {
    awaited: VecDeque<Awaited>,
    awaited_len: usize,
    /// Whether commands have been sent since the last one that gets a reply.
    is_dirty: bool,
    /// The requests for locks, by the serial numbers of their windows.
    locks: Vec<(u32, RequestId)>,
    /// For each window, the first range that the target has refused and nobody has been told of.
    refusals: Vec<(u32, Range<usize>)>,
}

#[derive(Default)]
pub(super) struct Origin {
    links: Vec<Link>,
    fetches: HotMap<u32, Fetch>,
    /// The longest command. One target may have about twice that unsent or awaited.
    piece_len: usize,
}

impl Origin {
    pub fn resize(&mut self, peer_count: usize, budget: usize) {
        self.links.resize_with(peer_count, Link::default);
        self.piece_len = (budget / peer_count / 8).clamp(MIN_PIECE, MAX_PIECE);
    }

    pub fn count_references(&self) -> usize {
        self.fetches.len()
            + self.links.iter().map(|link| link.awaited.len() + link.locks.len()).sum::<usize>()
    }

    /// Starts as much of `access` as there is room for. If it is pending and some is left, the
    /// request ends when there is room again.
    ///
    /// # Safety
    /// Its operands must be valid now, and its result as rules G1 and G2 say.
    #[inline]
    pub unsafe fn start_access(
        &mut self,
        (transfer, outputs): (&mut Transfer, &mut Outputs),
        access: &mut RemoteAccess,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        let (to, first, is_fetching) =
            (access.to, access.rest.start, matches!(access.verb, Verb::Get | Verb::Fetch));
        let link = &mut self.links[to.peer as usize];
        let (mut piece_count, mut load) = (0, link.awaited_len);
        let mut result = Ok(());
        while result.is_ok()
            && !access.rest.is_empty()
            && load + outputs.count_queued(to.peer) < 2 * self.piece_len
        {
            // SAFETY: by this function's contract.
            result =
                unsafe { send_piece((transfer, outputs), access, self.piece_len) }.map(|len| {
                    (piece_count, link.is_dirty) = (piece_count + 1, !is_fetching);
                    load += if is_fetching { len + REPLY_WEIGHT } else { 0 };
                });
        }
        if !is_fetching || piece_count == 0 {
            result?;
            let has_room = access.rest.is_empty();
            return Ok(if has_room {
                Started::Finished
            } else {
                self.start_wait((transfer, outputs), to, Goal::Executed, options)
            });
        }
        let (request, weight) =
            (create_request(transfer, to, Goal::Data, options), load - link.awaited_len);
        link.awaited_len = load;
        link.awaited.push_back(Awaited {
            request,
            reply_count: piece_count,
            rest_len: access.rest.start - first,
            weight,
        });
        let buffer = result.is_ok().then(|| access.result.clone());
        self.fetches.insert(
            request.0,
            Fetch {
                buffer,
                offset: first,
                staged: Vec::new(),
                has_arrived: false,
                is_refused: false,
            },
        );
        result.inspect_err(|_| transfer.requests.detach(request, None))?;
        Ok(Started::Pending(request))
    }

    /// Starts waiting for a `goal` other than `Data`.
    #[inline]
    pub fn start_wait(
        &mut self,
        (transfer, outputs): (&mut Transfer, &mut Outputs),
        to: Address,
        goal: Goal,
        options: &StartOptions<'_>,
    ) -> Started {
        let link = &mut self.links[to.peer as usize];
        if let Goal::Lock(mode, member) = goal {
            let command = Command::new(Verb::Lock, to.serial, member as usize, 0);
            outputs.push(to.peer, Command { operator: mode as u8, ..command });
            outputs.write(&mut transfer.peers, to.peer);
            let request = create_request(transfer, to, goal, options);
            link.locks.push((to.serial, request));
            return Started::Pending(request);
        }
        let needs_reply = match goal {
            Goal::Executed => link.is_dirty,
            Goal::Sent => !outputs.write(&mut transfer.peers, to.peer),
            _ => false,
        };
        if needs_reply && !outputs.request_acknowledgement(to.peer) {
            outputs.push(
                to.peer,
                Command::new(Verb::Flush, to.serial, 0, 0).with_flag(ACKNOWLEDGE, true),
            );
        }
        if !needs_reply && link.awaited.is_empty() {
            return Started::Finished;
        }
        link.is_dirty &= !needs_reply;
        outputs.write(&mut transfer.peers, to.peer);
        let request = create_request(transfer, to, goal, options);
        link.awaited.push_back(Awaited {
            request,
            reply_count: needs_reply.into(),
            rest_len: 0,
            weight: 0,
        });
        Started::Pending(request)
    }

    /// Notes a command that gets no reply.
    pub fn mark_dirty(&mut self, peer: Peer) {
        self.links[peer as usize].is_dirty = true;
    }

    /// The length of a `Reply`. `None`: nothing waits for so many bytes.
    #[inline]
    pub fn begin_reply(&mut self, peer: Peer, reply: Command) -> Option<usize> {
        let awaited = self.links[peer as usize].awaited.front_mut()?;
        awaited.rest_len = awaited.rest_len.checked_sub(reply.len)?;
        if reply.has_flag(FAILED) {
            let request = awaited.request;
            self.discard_result(request);
            self.fetches.get_mut(&request.0)?.is_refused = true;
        }
        Some(reply.len)
    }

    #[inline]
    pub fn take_reply_payload(&mut self, transfer: &mut Transfer, peer: Peer, bytes: &[u8]) {
        let Some(&Awaited { request, .. }) = self.links[peer as usize].awaited.front() else {
            return;
        };
        let Some(Fetch { buffer: Some(buffer), offset, staged, .. }) =
            self.fetches.get_mut(&request.0)
        else {
            return;
        };
        if transfer.requests[request].is_granted() && staged.is_empty() {
            // SAFETY: the buffer is granted, and `begin_reply` has checked the length.
            unsafe { buffer.unpack(*offset, bytes) };
            *offset += bytes.len();
        } else {
            staged.extend_from_slice(bytes);
        }
    }

    #[inline]
    pub fn end_reply(&mut self, transfer: &mut Transfer, peer: Peer) {
        self.links[peer as usize]
            .awaited
            .front_mut()
            .into_iter()
            .for_each(|first| first.reply_count -= 1);
        while let link = &mut self.links[peer as usize]
            && let Some(Awaited { request, weight, .. }) =
                link.awaited.pop_front_if(|first| first.reply_count == 0)
        {
            link.awaited_len -= weight;
            transfer.peers.unexpect(peer, Expectation::PointToPoint);
            match self.fetches.get_mut(&request.0) {
                Some(fetch) => {
                    fetch.has_arrived = true;
                    self.finish_fetch(transfer, request);
                }
                None => transfer.requests.complete(request, Ok(())),
            }
        }
    }

    /// Completes a request whose replies have all arrived, as soon as it is granted.
    pub fn finish_fetch(&mut self, transfer: &mut Transfer, request: RequestId) {
        let Some(Fetch { buffer, offset, staged, has_arrived: true, is_refused }) =
            self.fetches.get(&request.0)
        else {
            return;
        };
        let result = match buffer {
            Some(_) if !transfer.requests[request].is_granted() => {
                transfer.await_grant(request);
                return;
            }
            // SAFETY: the buffer is granted, and the staged bytes are its next ones.
            Some(buffer) if !staged.is_empty() => unsafe { buffer.store(*offset, staged) },
            // SAFETY: it is granted.
            Some(buffer) => unsafe { buffer.settle() },
            None => Ok(()),
        };
        let result = match *is_refused && !transfer.requests[request].is_detached() {
            true => Err(Box::new(Error::Window {
                rank: transfer.peers.rank() as usize,
                call: "a fetching access".into(),
                window: "a dynamic window".into(),
                fault: WindowFault::Range,
                problem: "its target has not attached that memory".into(),
            })),
            false => result.map_err(|error| transfer.create_device_error(error)),
        };
        self.fetches.remove(&request.0);
        transfer.requests.complete(request, result);
    }

    /// Stops a request from accessing its buffer.
    pub fn discard_result(&mut self, request: RequestId) {
        self.fetches
            .get_mut(&request.0)
            .and_then(|fetch| fetch.buffer.take())
            .inspect(RawBuffer::abandon);
    }

    pub fn on_granted(
        &mut self,
        transfer: &mut Transfer,
        peer: Peer,
        reply: Command,
    ) -> Option<()> {
        let locks = &mut self.links[peer as usize].locks;
        let (_, request) =
            locks.remove(locks.iter().position(|&(serial, _)| serial == reply.window)?);
        let result = match (
            reply.has_flag(FAILED) && !transfer.requests[request].is_detached(),
            reply.operator,
        ) {
            (false, _) => Ok(()),
            (true, 0) => Err(Error::RankLost {
                rank: reply.offset,
                cause: format!("it still held the lock of rank {peer}'s window"),
            }
            .into()),
            (true, _) => Err(transfer.peers.create_finalized_error(reply.offset as Peer)),
        };
        transfer.peers.unexpect(peer, Expectation::PointToPoint);
        transfer.requests.complete(request, result);
        Some(())
    }

    pub fn on_refused(&mut self, peer: Peer, reply: Command) {
        let refusals = &mut self.links[peer as usize].refusals;
        if refusals.iter().all(|&(serial, _)| serial != reply.window) {
            refusals.push((reply.window, reply.offset..reply.offset.saturating_add(reply.len)));
        }
    }

    #[inline]
    pub fn take_refusal(&mut self, to: Address) -> Option<Range<usize>> {
        let refusals = &mut self.links[to.peer as usize].refusals;
        Some(refusals.swap_remove(refusals.iter().position(|&(serial, _)| serial == to.serial)?).1)
    }

    /// Fails all that waits for a peer which is gone.
    pub fn fail_peer(&mut self, transfer: &mut Transfer, peer: Peer, error: &Error) {
        let Some(Link { awaited, locks, .. }) =
            self.links.get_mut(peer as usize).map(std::mem::take)
        else {
            return;
        };
        for request in awaited.iter().map(|it| it.request).chain(locks.iter().map(|it| it.1)) {
            self.discard_result(request);
            self.fetches.remove(&request.0);
            transfer.peers.unexpect(peer, Expectation::PointToPoint);
            transfer.requests.complete(request, Err(error.clone().into()));
        }
    }
}

#[inline]
fn create_request(
    transfer: &mut Transfer,
    to: Address,
    goal: Goal,
    options: &StartOptions<'_>,
) -> RequestId {
    transfer.peers.expect(to.peer, Expectation::PointToPoint);
    transfer.requests.insert(|| Work::OneSided { target: to.peer, goal }, to.context, options)
}

/// Sends one command for the next whole elements of `access`, and returns their length.
///
/// # Safety
/// Its operands must be valid.
#[inline]
unsafe fn send_piece(
    (transfer, outputs): (&mut Transfer, &mut Outputs),
    access: &mut RemoteAccess,
    max_len: usize,
) -> Fallible<usize> {
    let RemoteAccess { to, verb, update, ref operands, ref target, ref mut rest, .. } = *access;
    let round_down = |len: usize| update.map_or(len, |it| len - len % it.element_len());
    let mut len = if rest.len() <= max_len { rest.len() } else { round_down(max_len) };
    let (mut offset, run_len) = target.find_run(rest.start, len);
    let mut parts = SmallVec::<StridedBlocks, 4>::new();
    if run_len < len {
        // Ending at a whole element may split the last part in two.
        parts.extend(target.iter_strided(rest.start..rest.start + len).take(MAX_PIECE_PARTS - 1));
        let described_len = parts.iter().map(|part| part.width * part.count).sum();
        len = round_down(described_len);
        if len < described_len {
            parts = target.iter_strided(rest.start..rest.start + len).collect();
        }
        offset = parts.len();
    }
    let command = Command::new(verb, to.serial, offset, len)
        .with_update(update)
        .with_flag(STRIDED, !parts.is_empty());
    let operand_count = update.map_or(usize::from(verb == Verb::Put), Update::count_operands);
    let payload = rest.start * operand_count..(rest.start + len) * operand_count;
    // SAFETY: by this function's contract.
    unsafe {
        outputs.push_with_payload(
            (&mut transfer.peers, to.peer),
            (command, &parts),
            (operands, payload),
        )
    }
    .map_err(|error| transfer.create_device_error(error))?;
    transfer.peers.note_envelope(to.peer, len * operand_count, false);
    rest.start += len;
    Ok(len)
}
