//! The incoming streams of commands. Frames cut them anywhere, and all that arrives is executed at
//! once, so a target holds no more than one unfinished command for each origin.

use rankwise_datatype::{RawBuffer, StridedBlocks};
use rankwise_transport::Peer;
use smallvec::SmallVec;

use super::command::{ACKNOWLEDGE, COMMAND_LEN, Command, FAILED, STRIDED, Verb};
use super::origin::Origin;
use super::output::Outputs;
use super::target::Target;
use super::{Operands, Update};
use crate::engine::constants::{MAX_PIECE, MAX_PIECE_PARTS};
use crate::engine::transfer::Transfer;

/// What the stream continues with.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Stage {
    #[default]
    Command,
    Parts,
    Payload,
}

#[derive(Default)]
pub(super) struct Input {
    stage: Stage,
    /// The start of a header, a list of parts or an element, if a frame has ended inside it.
    carried: Vec<u8>,
    command: Command,
    update: Option<Update>,
    /// The memory of an access, unless that is refused.
    memory: Option<RawBuffer>,
    /// The command's payload, and how much of it has come.
    payload_len: usize,
    received: usize,
    /// The previous contents of the elements that a `Fetch` has updated so far.
    fetched: Vec<u8>,
    /// Whether the header of the frame at the front has been handled.
    pub is_frame_open: bool,
    /// Whether a command has gone to a window since this was last cleared.
    pub has_commanded: bool,
    /// Whether each pass polls this peer.
    pub is_served: bool,
}

/// What commands act on.
pub(super) struct Context<'a> {
    pub peer: Peer,
    pub transfer: &'a mut Transfer,
    pub outputs: &'a mut Outputs,
    pub origin: &'a mut Origin,
    pub target: &'a mut Target,
}

/// Each method returns `None` if the stream breaks the protocol.
impl Input {
    /// The fewest bytes that can be handled.
    #[inline]
    fn get_unit(&self) -> usize {
        match (self.stage, self.update) {
            (Stage::Command, _) => COMMAND_LEN,
            (Stage::Parts, _) => self.command.offset * size_of::<StridedBlocks>(),
            (Stage::Payload, Some(update)) => update.element_len() * update.count_operands(),
            (Stage::Payload, None) => 1,
        }
    }

    pub fn feed(&mut self, context: &mut Context<'_>, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            let unit = self.get_unit();
            if self.carried.is_empty() && bytes.len() >= unit {
                bytes = &bytes[self.handle(context, bytes, unit)?..];
                continue;
            }
            self.carried
                .extend_from_slice(bytes.split_off(..bytes.len().min(unit - self.carried.len()))?);
            if self.carried.len() == unit {
                let carried = std::mem::take(&mut self.carried);
                self.handle(context, &carried, unit)?;
            }
        }
        Some(())
    }

    /// Handles at least one `unit` of `bytes`, and returns how many bytes.
    #[inline]
    fn handle(&mut self, context: &mut Context<'_>, bytes: &[u8], unit: usize) -> Option<usize> {
        match self.stage {
            Stage::Command => {
                self.begin_command(context, bytemuck::pod_read_unaligned(&bytes[..unit]))?
            }
            Stage::Parts => {
                let parts = bytes[..unit].chunks(size_of::<StridedBlocks>());
                let mut parts: SmallVec<_, 4> = parts.map(bytemuck::pod_read_unaligned).collect();
                self.begin_access(context, &mut parts)?
            }
            Stage::Payload => {
                let rest = self.payload_len - self.received;
                let len = if bytes.len() >= rest { rest } else { bytes.len() / unit * unit };
                self.take_payload(context, &bytes[..len]);
                self.end_command_if_whole(context)?;
                return Some(len);
            }
        }
        Some(unit)
    }

    #[inline]
    fn begin_command(&mut self, context: &mut Context<'_>, command: Command) -> Option<()> {
        let Context { peer, transfer, outputs, origin, target } = context;
        let verb = command.get_verb()?;
        (self.command, self.update, self.payload_len, self.received) = (command, None, 0, 0);
        match verb {
            Verb::Put | Verb::Get | Verb::Accumulate | Verb::Fetch => {
                self.has_commanded = true;
                if !command.has_flag(STRIDED) {
                    let whole = StridedBlocks {
                        address: command.offset,
                        width: command.len,
                        count: 1,
                        stride: 0,
                    };
                    return self.begin_access(context, &mut [whole]);
                }
                self.stage = Stage::Parts;
                return (1..=MAX_PIECE_PARTS).contains(&command.offset).then_some(());
            }
            Verb::Reply => self.payload_len = origin.begin_reply(*peer, command)?,
            Verb::Granted => origin.on_granted(transfer, *peer, command)?,
            Verb::Refused => origin.on_refused(*peer, command),
            Verb::Flush => {}
            Verb::Lock | Verb::Unlock | Verb::Unlocked | Verb::Close | Verb::Release => {
                self.has_commanded = true;
                target.on_command((transfer, outputs), *peer, verb, command)?
            }
        }
        self.end_command_if_whole(context)
    }

    #[inline]
    fn begin_access(
        &mut self,
        context: &mut Context<'_>,
        parts: &mut [StridedBlocks],
    ) -> Option<()> {
        let (Command { operator, element, window, len, .. }, verb) =
            (self.command, self.command.get_verb()?);
        self.payload_len = match verb {
            _ if !(1..=MAX_PIECE).contains(&len) => return None,
            Verb::Put => len,
            Verb::Get => 0,
            _ => {
                let update = *self.update.insert(Update::decode(operator, element)?);
                let is_whole = len == update.element_len()
                    || len.is_multiple_of(update.element_len()) && update.count_operands() < 2;
                is_whole.then_some(len * update.count_operands())?
            }
        };
        self.memory = match context.target.resolve(window, parts) {
            Ok(memory) => Some((memory.len() == len).then_some(memory)?),
            // A command may come after its window's end, and then nobody would ask for the refusal.
            Err(_) if context.target.find_memory(window).is_none() => None,
            Err(range) => {
                context.outputs.push(
                    context.peer,
                    Command::new(Verb::Refused, window, range.start, range.len()),
                );
                None
            }
        };
        if self.update.is_some() && self.payload_len == 0 {
            self.update_elements(context, &[], 0..len);
        }
        self.end_command_if_whole(context)
    }

    #[inline]
    fn take_payload(&mut self, context: &mut Context<'_>, bytes: &[u8]) {
        let start = self.received;
        self.received += bytes.len();
        if context.target.find_memory(self.command.window).is_none() {
            self.memory = None;
        }
        match (self.update, &self.memory) {
            _ if self.command.get_verb() == Some(Verb::Reply) => {
                context.origin.take_reply_payload(context.transfer, context.peer, bytes)
            }
            (Some(update), _) if update.count_operands() == 2 => {
                self.update_elements(context, bytes, 0..self.command.len)
            }
            (Some(_), _) => self.update_elements(context, bytes, start..self.received),
            // SAFETY: the range is within the access, which is within a window that is still open.
            (None, Some(memory)) => unsafe { memory.unpack(start, bytes) },
            (None, None) => {}
        }
    }

    #[inline]
    fn update_elements(
        &mut self,
        context: &Context<'_>,
        values: &[u8],
        range: std::ops::Range<usize>,
    ) {
        let window = context.target.find_memory(self.command.window);
        let (Some(update), Some(memory), Some(window)) = (self.update, &self.memory, window) else {
            return;
        };
        let mut operands = Operands { values: values.as_ptr(), previous: std::ptr::null_mut() };
        if self.command.get_verb() == Some(Verb::Fetch) {
            self.fetched.resize(range.end, 0);
            operands.previous = self.fetched[range.start..].as_mut_ptr();
        }
        let peers = &context.transfer.peers;
        // SAFETY: the memory is the window's, and the callers give the operands of whole elements.
        unsafe {
            window.accumulate(
                update,
                (memory, range),
                operands,
                (peers.rank(), &|peer| peers.has_ended(peer)),
            )
        }
    }

    #[inline]
    fn end_command_if_whole(&mut self, context: &mut Context<'_>) -> Option<()> {
        if self.received < self.payload_len {
            self.stage = Stage::Payload;
            return Some(());
        }
        let Context { peer, transfer, outputs, origin, .. } = context;
        let (Command { window, len, .. }, verb) = (self.command, self.command.get_verb()?);
        let create_reply = |len| Command::new(Verb::Reply, window, 0, len);
        self.stage = Stage::Command;
        match (verb, self.memory.take()) {
            (Verb::Get | Verb::Fetch, Some(memory)) => {
                let source = if verb == Verb::Get {
                    memory
                } else {
                    rankwise_datatype::Buffer::raw(&self.fetched)
                };
                // SAFETY: either is `len` bytes of this process's memory, so no device can fail.
                unsafe {
                    outputs.push_with_payload(
                        (&mut transfer.peers, *peer),
                        (create_reply(len), &[]),
                        (&source, 0..len),
                    )
                }
                .ok()?;
                self.fetched.clear();
            }
            (Verb::Get | Verb::Fetch, None) => {
                outputs.push(*peer, create_reply(0).with_flag(FAILED, true))
            }
            (Verb::Reply, _) => origin.end_reply(transfer, *peer),
            _ => {}
        }
        if self.command.has_flag(ACKNOWLEDGE) {
            outputs.push(*peer, create_reply(0));
        }
        Some(())
    }

    /// Frees the memory of a stream that is between commands.
    pub fn trim(&mut self) {
        if self.stage == Stage::Command {
            self.fetched = Vec::new();
        }
    }
}
