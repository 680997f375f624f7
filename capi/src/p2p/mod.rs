//! Point-to-point communication.
//!
//! Ranks and tags are checked here, since a nonblocking call reports the engine's errors only when
//! it completes.

pub mod buffered;
pub mod partitioned;
pub mod probe;
pub mod transfer;

use rankwise::Origin;

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::form::On;

#[inline(always)]
fn destination(on: On<'_>, rank: i32) -> Outcome<Option<usize>> {
    match rank {
        _ if (rank as usize) < on.peers() => Ok(Some(rank as usize)),
        abi::PROC_NULL => Ok(on.comm.check_not_revoked().map(|()| None)?),
        _ => Err(fail!(ERR_RANK, "rank {rank} is out of range: there are {} ranks", on.peers())),
    }
}

#[inline(always)]
fn origin(on: On<'_>, rank: i32) -> Outcome<Origin> {
    match rank {
        abi::ANY_SOURCE => Ok(Origin::Any),
        _ => Ok(destination(on, rank)?.map_or(Origin::Nobody, Origin::Rank)),
    }
}

#[inline]
pub fn tag(tag: i32) -> Outcome<u32> {
    tag.try_into().map_err(|_| fail!(ERR_TAG, "the tag is negative: {tag}"))
}

#[inline]
fn tag_filter(wanted: i32) -> Outcome<Option<u32>> {
    if wanted == abi::ANY_TAG { Ok(None) } else { tag(wanted).map(Some) }
}
