//! A rank's counters.

use std::{collections::BTreeMap, ops::AddAssign, time::Duration};

use serde::{Deserialize, Serialize};

/// Messages, those of collectives too, and the bytes of their payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// How many messages.
    pub messages: u64,
    /// How many bytes.
    pub bytes: u64,
}

impl AddAssign for Traffic {
    #[inline]
    fn add_assign(&mut self, more: Traffic) {
        self.messages += more.messages;
        self.bytes += more.bytes;
    }
}

/// What one rank has done since it joined the job, on all communicators.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// What it has sent through shared memory, to itself too.
    pub shm: Traffic,
    /// What it has sent over TCP.
    pub tcp: Traffic,
    /// What it has sent to each rank of the job that it has sent anything to.
    pub sent_to: BTreeMap<usize, Traffic>,
    /// Messages that it had to queue because their receive had not been posted.
    pub early_arrivals: u64,
    /// The most payload that those messages came to at one time.
    pub peak_unexpected_bytes: u64,
    /// Messages that had to wait for their receive only because the receiver's budget was used up.
    pub token_stalls: u64,
    /// The messages that it has sent with one copy, from shared buffers.
    pub single_copy: Traffic,
    /// Its puts, gets and accumulates. Counted only with the setting `RANKWISE_STATS`.
    pub one_sided: Traffic,
    /// The time since it joined. Measured only with the setting `RANKWISE_STATS`.
    pub elapsed: Option<Duration>,
    /// The time in which it awaited at least one unfinished operation. Measured likewise.
    pub waiting: Option<Duration>,
    /// How often it ran each algorithm, named as in `allreduce=ring`. Counted likewise.
    pub algorithms: BTreeMap<String, u64>,
}
