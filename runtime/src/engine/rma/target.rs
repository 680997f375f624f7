//! The target's side: the windows that this rank exposes, and the queues for their locks.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;

use rankwise_datatype::{RawBuffer, StridedBlocks};
use rankwise_transport::Peer;

use super::command::{Command, FAILED, Verb};
use super::output::Outputs;
use super::{LockMode, WindowMemory};
use crate::engine::hot_map::HotMap;
use crate::engine::peers::{Liveness, Peers};
use crate::engine::transfer::Transfer;
use crate::engine::{Deferred, OwnedMemory};

/// This rank's part of a window.
pub(crate) struct Exposed {
    memory: WindowMemory,
    /// The ends of the ranges that origins may access, by their starts, as offsets from the base.
    ranges: BTreeMap<usize, usize>,
    /// How many empty ranges are attached at each offset.
    empty_counts: BTreeMap<usize, usize>,
    members: Arc<[Peer]>,
    /// What keeps the memory and the control block alive. Other ranks may write to them until the
    /// window is freed or released, so otherwise they are never freed.
    owner: ManuallyDrop<OwnedMemory>,
    /// The members that wait for the lock, oldest first.
    waiters: VecDeque<(usize, LockMode)>,
    /// On the first member: those that have dropped the window, with their serial numbers.
    closed: Vec<(Peer, u32)>,
}

impl Exposed {
    /// A window with `len` bytes at the base of its `memory`.
    pub fn new(
        memory: WindowMemory,
        len: usize,
        members: Arc<[Peer]>,
        owner: OwnedMemory,
    ) -> Exposed {
        let (ranges, owner) =
            (BTreeMap::from_iter((len > 0).then_some((0, len))), ManuallyDrop::new(owner));
        let (empty_counts, waiters, closed) = Default::default();
        Exposed { memory, ranges, empty_counts, members, owner, waiters, closed }
    }

    /// Adds a range to a dynamic window, unless it overlaps another.
    pub fn attach(&mut self, range: Range<usize>) -> bool {
        if range.is_empty() {
            *self.empty_counts.entry(range.start).or_default() += 1;
            return true;
        }
        let last = self.ranges.range(..range.end).next_back();
        last.is_none_or(|(_, &end)| end <= range.start)
            && self.ranges.insert(range.start, range.end).is_none()
    }

    /// Removes a range that starts at `start`, if there is one.
    pub fn detach(&mut self, start: usize) -> bool {
        let Entry::Occupied(mut count) = self.empty_counts.entry(start) else {
            return self.ranges.remove(&start).is_some();
        };
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
        true
    }

    #[inline]
    fn contains(&self, Range { mut start, end }: Range<usize>) -> bool {
        while let Some((_, &range_end)) = self.ranges.range(..=start).next_back()
            && range_end > start
        {
            if range_end >= end {
                return true;
            }
            start = range_end;
        }
        false
    }

    /// Gives the lock to waiters in order. If a holder has left the job, they all fail.
    fn grant_locks(&mut self, serial: u32, peers: &mut Peers, outputs: &mut Outputs) {
        let control = self.memory.control;
        let granted = Command::new(Verb::Granted, serial, 0, 0);
        while let Some((member, _)) =
            self.waiters.pop_front_if(|&mut (member, mode)| control.try_lock(member, mode, true))
        {
            outputs.push(self.members[member], granted);
        }
        if !self.waiters.is_empty() {
            for holder in control.iter_holders().map(|member| self.members[member]) {
                peers.subscribe(holder);
                let operator = match peers.get_liveness(holder) {
                    Liveness::Active => continue,
                    liveness => u8::from(*liveness == Liveness::Finalizing),
                };
                let failure = Command { operator, offset: holder as usize, ..granted }
                    .with_flag(FAILED, true);
                self.waiters
                    .drain(..)
                    .for_each(|(member, _)| outputs.push(self.members[member], failure));
            }
        }
        if self.waiters.is_empty() {
            control.set_queued(false);
        }
    }
}

#[derive(Default)]
pub(super) struct Target {
    /// By serial number, which is not used again, so that a late command finds no other window.
    windows: HotMap<u32, Exposed>,
    last_serial: u32,
}

impl Target {
    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    pub fn insert(&mut self, window: Exposed) -> u32 {
        self.last_serial = self.last_serial.wrapping_add(1);
        while self.windows.get(&self.last_serial).is_some() {
            self.last_serial = self.last_serial.wrapping_add(1);
        }
        self.windows.insert(self.last_serial, window);
        self.last_serial
    }

    pub fn get_mut(&mut self, serial: u32) -> Option<&mut Exposed> {
        self.windows.get_mut(&serial)
    }

    pub fn remove(&mut self, serial: u32) -> Option<OwnedMemory> {
        self.windows.remove(&serial).map(|window| ManuallyDrop::into_inner(window.owner))
    }

    #[inline]
    pub fn find_memory(&self, serial: u32) -> Option<&WindowMemory> {
        self.windows.get(&serial).map(|window| &window.memory)
    }

    /// The memory at the offsets of `parts`, or else a range that is not in the window.
    #[inline]
    pub fn resolve(
        &self,
        serial: u32,
        parts: &mut [StridedBlocks],
    ) -> Result<RawBuffer, Range<usize>> {
        let window = self.windows.get(&serial).ok_or(0..0)?;
        for part in parts.iter_mut() {
            let bounds = part.get_bounds().ok_or(part.address..usize::MAX)?;
            // In a dynamic window, each block may lie in a range of its own.
            let get_block =
                |index: usize| part.address.wrapping_add_signed(part.stride * index as isize);
            let has_each_block = || {
                part.count <= crate::engine::constants::MAX_PIECE
                    && (0..part.count)
                        .map(get_block)
                        .all(|start| window.contains(start..start + part.width))
            };
            if !window.contains(bounds.clone()) && !has_each_block() {
                return Err(bounds);
            }
            part.address += window.memory.base;
        }
        RawBuffer::from_strided(parts).ok_or(0..0)
    }

    /// Executes a command about a lock or the end of a window. `None`: it breaks the protocol.
    pub fn on_command(
        &mut self,
        (transfer, outputs): (&mut Transfer, &mut Outputs),
        peer: Peer,
        verb: Verb,
        command: Command,
    ) -> Option<()> {
        let Command { window: serial, offset, operator, .. } = command;
        let granted = Command::new(Verb::Granted, serial, 0, 0);
        // A command of a future that was dropped may come after the window's end.
        let Some(window) = self.windows.get_mut(&serial) else {
            if verb == Verb::Lock {
                outputs.push(peer, granted);
            }
            return Some(());
        };
        let get_member = || (window.members.get(offset) == Some(&peer)).then_some(offset);
        match verb {
            Verb::Lock => {
                window.waiters.push_back((get_member()?, LockMode::decode(operator)?));
                window.memory.control.set_queued(true);
            }
            Verb::Unlock => {
                let member = get_member()?;
                match window.waiters.iter().position(|waiter| waiter.0 == member) {
                    Some(index) => window
                        .waiters
                        .remove(index)
                        .into_iter()
                        .for_each(|_| outputs.push(peer, granted)),
                    None => _ = window.memory.control.unlock(member),
                }
            }
            Verb::Close => {
                window.closed.push((peer, offset as u32));
                if window.closed.len() == window.members.len() {
                    let release = |(peer, serial)| {
                        outputs.push(peer, Command::new(Verb::Release, serial, 0, 0))
                    };
                    window.closed.drain(..).for_each(release);
                }
            }
            Verb::Release => {
                transfer.requests.defer(Deferred::DropMemory(self.remove(serial)?));
                return Some(());
            }
            _ => {}
        }
        window.grant_locks(serial, &mut transfer.peers, outputs);
        Some(())
    }

    /// Acts on a change in the liveness of `peer`, which may hold or wait for locks.
    pub fn on_peer_leaving(&mut self, peers: &mut Peers, outputs: &mut Outputs, peer: Peer) {
        let waited_for = self.windows.iter().filter(|(_, window)| !window.waiters.is_empty());
        for serial in Vec::from_iter(waited_for.map(|(&serial, _)| serial)) {
            let window = self.windows.get_mut(&serial).expect("it was just found");
            window
                .waiters
                .retain(|waiter| window.members[waiter.0] != peer || peers.is_reachable(peer));
            window.grant_locks(serial, peers, outputs);
        }
    }
}
