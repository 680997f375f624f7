//! Puts, gets and accumulates: checking them, and doing them in place or through commands.

use std::fmt;
use std::ptr::null_mut;

use rankwise_datatype::{BufferMut, Primitive, RawBuffer};
use rankwise_transport::Peer;

use super::{Mode, RawWindow, Target, TargetState};
use crate::Comm;
use crate::engine::observe::record_access;
use crate::engine::rma::{Operands, RemoteAccess, Update, Verb, WindowMemory};
use crate::engine::{Engine, StartOptions, Started};
use crate::error::{Fallible, Result, WindowFault};
use crate::raw::{Operation, Posted, Sealed, Site};

/// Elements that go through temporary buffers at a time, if the origin's are not one run.
const STAGED_ELEMENTS: usize = 4096;

/// What an access does with its target.
#[derive(Debug, Clone, Copy)]
pub enum Action {
    /// Overwrites it with the operands.
    Put,
    /// Reads it into the result.
    Get,
    /// Updates each of its elements atomically.
    Accumulate(Update),
    /// The same, with the previous elements as the result.
    Fetch(Update),
}

/// One put, get or accumulate. A buffer that its action does not use is empty.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// What it does.
    pub action: Action,
    /// The origin's data.
    pub operands: &'a RawBuffer,
    /// Where data from the target goes.
    pub result: &'a RawBuffer,
    /// The target's rank in the window.
    pub rank: usize,
    /// Where in its part, in its units.
    pub displacement: isize,
    /// The target's elements, in a buffer whose addresses are relative to that.
    pub shape: &'a RawBuffer,
    /// Where the program made the call.
    pub site: Site,
}

impl Access<'_> {
    fn get_name(&self) -> &'static str {
        match self.action {
            Action::Put => "put",
            Action::Get => "get",
            Action::Accumulate(_) => "accumulate",
            Action::Fetch(_) => "fetching accumulate",
        }
    }

    /// The packed bytes of the target that it accesses.
    #[inline(always)]
    fn get_len(&self) -> usize {
        match self.action {
            Action::Put | Action::Accumulate(_) => self.operands.len(),
            Action::Get | Action::Fetch(_) => self.shape.len(),
        }
    }

    /// The offset of its displacement 0 in the target's part.
    #[inline(always)]
    fn get_offset(&self, target: &Target) -> i128 {
        self.displacement as i128 * target.unit as i128
    }
}

/// What is left of an access through commands. Each start sends as much as there is room for.
struct Remote<'a> {
    access: RemoteAccess,
    target: &'a Target,
}

impl Operation for Remote<'_> {}

impl Sealed for Remote<'_> {
    #[inline(always)]
    unsafe fn start(
        &mut self,
        _: &Comm,
        engine: &mut Engine,
        options: &StartOptions<'_>,
    ) -> Fallible<Started> {
        self.target.note_commands();
        // SAFETY: by this function's contract.
        engine.start_one_sided(self.target.address, |one_sided| unsafe {
            one_sided.start_access(&mut self.access, options)
        })
    }
}

impl RawWindow {
    #[cold]
    #[inline(never)]
    fn refuse(
        &self,
        access: &Access<'_>,
        fault: WindowFault,
        problem: fmt::Arguments<'_>,
    ) -> Fallible<bool> {
        let (offset, bounds) =
            (access.get_offset(&self.targets[access.rank]), access.shape.get_displacements());
        let (start, end) = (offset + bounds.start, offset + bounds.end);
        let call =
            format_args!("{} at bytes {start}..{end} of target {}", access.get_name(), access.rank);
        Err(self.create_error(call, fault, problem))
    }

    /// Whether the origin's buffers fit the target's elements.
    #[inline(always)]
    fn has_matching_types(&self, access: &Access<'_>) -> bool {
        let (Access { operands, result, shape, .. }, len) = (access, access.get_len());
        let agrees = |buffer: &RawBuffer| {
            len <= buffer.len()
                && self.types.agree(shape.signature(0, len), buffer.signature(0, len))
        };
        let is_whole = |update: Update| {
            len == update.element_len()
                || len.is_multiple_of(update.element_len()) && update.count_operands() < 2
        };
        len <= shape.len()
            && match access.action {
                Action::Put => agrees(operands),
                Action::Get => agrees(result),
                Action::Accumulate(update) => {
                    is_whole(update) && update.count_operands() == 1 && agrees(operands)
                }
                Action::Fetch(update) => {
                    is_whole(update)
                        && agrees(result)
                        && operands.len() == len * update.count_operands()
                        && (operands.is_empty() || agrees(operands))
                }
            }
    }

    #[cold]
    fn refuse_types(&self, access: &Access<'_>) -> Fallible<bool> {
        let describe =
            |buffer: &RawBuffer| buffer.signature(0, buffer.len()).describe(buffer.len());
        let (target, operands, result) =
            (describe(access.shape), describe(access.operands), describe(access.result));
        let origin = match access.action {
            Action::Put | Action::Accumulate(_) => operands,
            Action::Get => result,
            Action::Fetch(_) => format!("{operands}, with a result of {result}"),
        };
        self.refuse(
            access,
            WindowFault::Type,
            format_args!("the target has {target}, but the origin {origin}"),
        )
    }

    /// Checks an access, and does it if its target is mapped. Returns whether it is done;
    /// otherwise [`post_access`](Self::post_access) or [`perform_access`](Self::perform_access) is next.
    /// It takes a closure, so that the fast attempt does not store the access in memory.
    ///
    /// # Safety
    /// Its buffers must be valid, and apart from the target's memory.
    #[inline(always)]
    pub unsafe fn try_access<'a>(
        &self,
        describe: impl Fn() -> Access<'a>,
    ) -> Result<bool, Box<crate::Error>> {
        // SAFETY: by this function's contract.
        unsafe {
            match self.try_dense_access(&describe()) {
                Some(is_done) => Ok(is_done),
                None => self.try_general_access(&describe()),
            }
        }
    }

    /// The fast attempt: all buffers are runs of one primitive type. `None`: they are not, or a
    /// check fails.
    ///
    /// # Safety
    /// As for [`try_access`](Self::try_access).
    #[inline(always)]
    unsafe fn try_dense_access(&self, access: &Access<'_>) -> Option<bool> {
        let (target, shape) = (self.targets.get(access.rank)?, access.shape);
        let is_open = || target.state.get() >= TargetState::Started || self.note_fence_access();
        let (primitive, len) =
            (shape.primitive().filter(|&it| it != Primitive::Bool)?, shape.len());
        let offset = usize::try_from(access.displacement).ok()?.checked_mul(target.unit)?;
        let offset = offset.checked_add(shape.base().addr())?;
        (offset.checked_add(len)? <= target.len && len > 0 && !self.is_recorded).then_some(())?;
        let locate = |buffer: &RawBuffer| {
            (buffer.primitive()? == primitive && buffer.len() == len).then(|| buffer.base())
        };
        let (origin, update) = match access.action {
            Action::Put => (locate(access.operands)?, None),
            Action::Get => (locate(access.result)?, None),
            Action::Accumulate(update) => (locate(access.operands)?, Some((update, null_mut()))),
            Action::Fetch(update) => {
                (locate(access.operands)?, Some((update, locate(access.result)?)))
            }
        };
        let is_one_element =
            |(update, _): (Update, _)| update.count_operands() == 1 && len == update.element_len();
        (update.is_none_or(is_one_element) && is_open()).then_some(())?;
        let Some(memory) = &target.memory else { return Some(false) };
        let elements = std::ptr::with_exposed_provenance_mut(memory.base + offset);
        let Some((update, previous)) = update else {
            let is_put = matches!(access.action, Action::Put);
            let (from, into) = if is_put { (origin, elements) } else { (elements, origin) };
            // SAFETY: by this function's contract, and the elements are within the target's part.
            unsafe { rankwise_memory::copy(from, into, len) };
            return Some(true);
        };
        // SAFETY: likewise, and it is one whole element.
        unsafe {
            memory.update_run(
                (update, &update.get_reducer()),
                (elements, len),
                Operands { values: origin, previous },
                (self.get_job_rank(), &|peer| self.has_ended(peer)),
            )
        };
        Some(true)
    }

    /// Whether a fence has opened an epoch, which now has an access.
    #[inline(always)]
    fn note_fence_access(&self) -> bool {
        let is_open = matches!(self.mode.get(), Mode::Fence | Mode::FenceWithAccess);
        if is_open {
            self.mode.set(Mode::FenceWithAccess);
        }
        is_open
    }

    /// # Safety
    /// As for [`try_access`](Self::try_access).
    #[inline(never)]
    unsafe fn try_general_access(&self, access: &Access<'_>) -> Fallible<bool> {
        let (target, len) = (self.get_target(access.rank)?, access.get_len());
        if target.state.get() < TargetState::Started && !self.note_fence_access() {
            let problem = format_args!("no epoch is open at that target");
            return self.refuse(access, WindowFault::Epoch, problem);
        }
        if len == 0 {
            return Ok(true);
        }
        if !self.has_matching_types(access) {
            return self.refuse_types(access);
        }
        let (offset, bounds) = (access.get_offset(target), access.shape.get_displacements());
        if offset + bounds.start < 0 || offset + bounds.end > target.len as i128 {
            return self.refuse(
                access,
                WindowFault::Range,
                format_args!("that target has {} bytes", target.len),
            );
        }
        if self.is_recorded {
            record_access(
                &mut self.comm.core().lock(),
                (access.get_name(), access.site),
                target.address,
                len,
            );
        }
        let Some(memory) = &target.memory else { return Ok(false) };
        let elements = access.shape.shift(memory.base.wrapping_add(offset as usize));
        // SAFETY: by this function's contract, and the elements are within the target's part.
        unsafe {
            match access.action {
                Action::Put => RawBuffer::copy(access.operands, 0, &elements, 0, len)
                    .map_err(crate::Error::from)?,
                Action::Get => RawBuffer::copy(&elements, 0, access.result, 0, len)
                    .map_err(crate::Error::from)?,
                Action::Accumulate(update) | Action::Fetch(update) => {
                    self.accumulate_in_place(access, update, (memory, &elements))?
                }
            }
        }
        Ok(true)
    }

    /// # Safety
    /// The access has been checked, and `elements` are its target.
    #[inline(always)]
    unsafe fn accumulate_in_place(
        &self,
        access: &Access<'_>,
        update: Update,
        (memory, elements): (&WindowMemory, &RawBuffer),
    ) -> Fallible {
        let (Access { operands, result, .. }, len) = (access, access.get_len());
        let previous =
            if result.is_empty() { Some(null_mut()) } else { result.contiguous_mut(0, len) };
        let Some((values, previous)) = operands.contiguous(0, operands.len()).zip(previous) else {
            // SAFETY: by this function's contract.
            return unsafe { self.accumulate_staged(access, update, (memory, elements)) };
        };
        // SAFETY: likewise.
        unsafe {
            memory.accumulate(
                update,
                (elements, 0..len),
                Operands { values, previous },
                (self.get_job_rank(), &|peer| self.has_ended(peer)),
            )
        };
        Ok(())
    }

    /// # Safety
    /// As for [`accumulate_in_place`](Self::accumulate_in_place).
    #[inline(never)]
    unsafe fn accumulate_staged(
        &self,
        access: &Access<'_>,
        update: Update,
        (memory, elements): (&WindowMemory, &RawBuffer),
    ) -> Fallible {
        let (len, operand_count) = (access.get_len(), update.count_operands());
        let chunk_len = len.min(STAGED_ELEMENTS * update.element_len());
        let (mut values, mut previous) =
            (vec![0u8; chunk_len * operand_count], vec![0u8; chunk_len]);
        for start in (0..len).step_by(chunk_len) {
            let count = chunk_len.min(len - start);
            // SAFETY: by this function's contract, and the temporary buffers hold a chunk.
            unsafe {
                RawBuffer::copy(
                    access.operands,
                    start * operand_count,
                    &values.raw_mut(),
                    0,
                    count * operand_count,
                )
                .map_err(crate::Error::from)?;
                let operands =
                    Operands { values: values.as_ptr(), previous: previous.as_mut_ptr() };
                memory.accumulate(
                    update,
                    (elements, start..start + count),
                    operands,
                    (self.get_job_rank(), &|peer| self.has_ended(peer)),
                );
                if !access.result.is_empty() {
                    access.result.store(start, &previous[..count]).map_err(crate::Error::from)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn get_job_rank(&self) -> Peer {
        self.comm.session().job.rank
    }

    fn has_ended(&self, peer: Peer) -> bool {
        let mut engine = self.comm.core().lock_for_poll();
        engine.peers().has_ended(peer) || engine.peers().has_failed(peer)
    }

    #[inline(always)]
    fn describe_remote(&self, access: &Access<'_>) -> Remote<'_> {
        let target = &self.targets[access.rank];
        let (verb, update) = match access.action {
            Action::Put => (Verb::Put, None),
            Action::Get => (Verb::Get, None),
            Action::Accumulate(update) => (Verb::Accumulate, Some(update)),
            Action::Fetch(update) => (Verb::Fetch, Some(update)),
        };
        let (operands, result) = (access.operands.clone(), access.result.clone());
        let elements = access.shape.shift(access.get_offset(target) as usize);
        let rest = 0..access.get_len();
        Remote {
            access: RemoteAccess {
                to: target.address,
                verb,
                update,
                operands,
                result,
                target: elements,
                rest,
            },
            target,
        }
    }

    /// Runs an access that [`try_access`](Self::try_access) has left, until its operands are
    /// sent and its result is there.
    ///
    /// # Safety
    /// Its buffers must be valid whenever the future is polled or dropped.
    pub async unsafe fn perform_access(&self, access: &Access<'_>) -> Result<()> {
        let mut remote = self.describe_remote(access);
        while !remote.access.rest.is_empty() {
            // SAFETY: by this function's contract.
            unsafe { self.comm.perform_then(&mut remote, access.site, drop) }.await?;
        }
        Ok(())
    }

    /// Starts an access that [`try_access`](Self::try_access) has left. It blocks only while its
    /// target has too much outstanding. The result is there once the returned operation is over,
    /// or after a flush if that is [detached](Posted::detach).
    ///
    /// # Safety
    /// Its operands must be valid during this call, and its result until it is there.
    #[inline(never)]
    pub unsafe fn post_access(&self, access: &Access<'_>) -> Result<Posted<'_>> {
        let mut remote = self.describe_remote(access);
        loop {
            // SAFETY: by this function's contract.
            let posted = unsafe { self.comm.post(&mut remote) };
            if remote.access.rest.is_empty() {
                return posted;
            }
            posted?.into_request().wait()?;
        }
    }
}
