//! Opening and closing epochs.

use std::panic::Location;

use rankwise::block_on;
use rankwise::raw::{Completion, LockMode};

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::group::rank_from;
use crate::handle::Handle;
use crate::pointer::Ptr;

/// Whether `assertions` include `flag`.
#[inline(always)]
fn has_assertion(assertions: i32, flag: i32) -> Outcome<bool> {
    const KNOWN: i32 = abi::MODE_NOCHECK
        | abi::MODE_NOSTORE
        | abi::MODE_NOPUT
        | abi::MODE_NOPRECEDE
        | abi::MODE_NOSUCCEED;
    match assertions & !KNOWN {
        0 => Ok(assertions & flag != 0),
        unknown => Err(fail!(ERR_ASSERT, "{unknown:#x} is no assertion")),
    }
}

/// Finishes a call that has to wait, out of the way of those that do not.
#[inline(never)]
fn wait_for<F: Future<Output = rankwise::Result<()>>>(call: impl FnOnce() -> F) -> Outcome {
    Ok(block_on(call())?)
}

pub fn win_fence(assertions: i32, win: abi::Win) -> Outcome {
    let (window, opens) = (win.raw()?, !has_assertion(assertions, abi::MODE_NOSUCCEED)?);
    wait_for(|| window.fence(opens, Location::caller()))
}

pub fn win_post(group: abi::Group, assertions: i32, win: abi::Win) -> Outcome {
    Ok(win.raw()?.post(group.get()?, has_assertion(assertions, abi::MODE_NOCHECK)?)?)
}

pub fn win_start(group: abi::Group, assertions: i32, win: abi::Win) -> Outcome {
    let (window, group, is_known) =
        (win.raw()?, group.get()?, has_assertion(assertions, abi::MODE_NOCHECK)?);
    wait_for(|| window.start(group, is_known, Location::caller()))
}

pub fn win_complete(win: abi::Win) -> Outcome {
    Ok(block_on(win.raw()?.complete(Location::caller()))?)
}

pub fn win_wait(win: abi::Win) -> Outcome {
    Ok(block_on(win.raw()?.wait())?)
}

pub fn win_test(win: abi::Win, flag: Ptr<i32>) -> Outcome {
    let is_done = win.raw()?.test();
    flag.write(is_done)?;
    if is_done { win_wait(win) } else { Ok(()) }
}

#[inline]
pub fn win_lock(lock_type: i32, rank: i32, assertions: i32, win: abi::Win) -> Outcome {
    let window = win.raw()?;
    let mode = match lock_type {
        abi::LOCK_EXCLUSIVE => LockMode::Exclusive,
        abi::LOCK_SHARED => LockMode::Shared,
        _ => return Err(fail!(ERR_LOCKTYPE, "{lock_type} is no lock type")),
    };
    let mode = (!has_assertion(assertions, abi::MODE_NOCHECK)?).then_some(mode);
    window.count_poll();
    if rank == abi::PROC_NULL || window.try_lock(rank_from(rank)?, mode)? {
        return Ok(());
    }
    wait_for(|| window.lock(rank as usize, mode, Location::caller()))
}

#[inline]
pub fn win_unlock(rank: i32, win: abi::Win) -> Outcome {
    let window = win.raw()?;
    if rank == abi::PROC_NULL || window.try_unlock(rank_from(rank)?)? {
        return Ok(());
    }
    wait_for(|| window.flush(rank as usize, Completion::Target, Location::caller()))
}

pub fn win_lock_all(assertions: i32, win: abi::Win) -> Outcome {
    let (window, is_assumed) = (win.raw()?, has_assertion(assertions, abi::MODE_NOCHECK)?);
    window.count_poll();
    wait_for(|| window.lock_all(is_assumed, Location::caller()))
}

pub fn win_unlock_all(win: abi::Win) -> Outcome {
    Ok(block_on(win.raw()?.unlock_all(Location::caller()))?)
}

#[inline(always)]
fn flush(rank: i32, win: abi::Win, completion: Completion) -> Outcome {
    let window = win.raw()?;
    window.count_poll();
    if rank == abi::PROC_NULL || window.try_flush(rank_from(rank)?, completion)? {
        return Ok(());
    }
    wait_for(|| window.flush(rank as usize, completion, Location::caller()))
}

#[inline]
pub fn win_flush(rank: i32, win: abi::Win) -> Outcome {
    flush(rank, win, Completion::Target)
}

#[inline]
pub fn win_flush_local(rank: i32, win: abi::Win) -> Outcome {
    flush(rank, win, Completion::Origin)
}

fn flush_all(win: abi::Win, completion: Completion) -> Outcome {
    let window = win.raw()?;
    window.count_poll();
    wait_for(|| window.flush_all(completion, Location::caller()))
}

pub fn win_flush_all(win: abi::Win) -> Outcome {
    flush_all(win, Completion::Target)
}

pub fn win_flush_local_all(win: abi::Win) -> Outcome {
    flush_all(win, Completion::Origin)
}

pub fn win_sync(win: abi::Win) -> Outcome {
    win.raw().map(|window| window.synchronize_memory())
}
