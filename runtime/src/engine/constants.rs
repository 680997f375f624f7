//! The engine's tuning constants.

/// Bytes moved for one peer in one direction before the other peers get their turn.
pub const BURST_BYTES: usize = 256 << 10;
/// What a frame counts for in a burst, besides its payload.
pub const FRAME_WEIGHT: usize = 64;
/// Messages of up to this many bytes are cheaper to copy than to come back for.
pub const SMALL_MESSAGE: usize = 1 << 10;
/// Epochs for which payload may stay in the transport, in the way of later frames.
pub const DEFERRAL_EPOCHS: u32 = 2;
/// Peers that nothing is expected from are polled once in this many passes.
pub const FULL_SCAN_INTERVAL: u32 = 64;
/// With more sockets than this to read, one `epoll_wait` is cheaper than a read of each.
pub const MAX_DIRECT_READS: usize = 2;

/// The first frame of a one-way message whose frames grow, so that the receiver starts early.
pub const FIRST_RAMP_FRAME: usize = 16 << 10;
/// The shortest message whose frames grow. Below it an extra frame costs more than it overlaps.
pub const MIN_RAMPED_MESSAGE: usize = 48 << 10;

/// The shortest message in a shared buffer that is offered: point-to-point, and of a collective.
/// An offer costs two more frames, and its sender waits for the receiver.
pub const MIN_OFFERED: [usize; 2] = [64 << 10, 32 << 10];
/// With shorter blocks, reading a layout in place would fetch its gaps from the sender's cache.
pub const MIN_OFFERED_BLOCK: usize = 512;
/// Offered bytes that are read before other messages, tasks and timers get their turn.
pub const OFFER_BURST: usize = 4 << 20;
/// The same for an offer that is staged, whose future may come back at any time.
pub const STAGED_OFFER_BURST: usize = 128 << 10;
/// The shortest copy or reduction that a sender is asked to help with, and its chunks. They are
/// whole pages, and so whole elements.
pub const MIN_SHARED_WORK: usize = 64 << 10;
pub const SHARED_WORK_CHUNK: usize = 16 << 10;

/// The bounds on the longest one-sided command, which follows the budget between them.
pub const MIN_PIECE: usize = 512;
pub const MAX_PIECE: usize = 256 << 10;
/// The most strided parts in one command.
pub const MAX_PIECE_PARTS: usize = 256;
/// What an awaited reply counts for against a target's limit, besides its payload.
pub const REPLY_WEIGHT: usize = 256;
/// The longest one-sided payload that is copied so that it can share a frame: in shared memory,
/// and on a socket, where a write costs far more.
pub const MAX_BATCHED_PAYLOAD: [usize; 2] = [1 << 10, 16 << 10];
/// Queued one-sided commands are written without a flush once they have this many bytes.
pub const BATCH_LEN: usize = 32 << 10;
/// Bytes of a window that share a lock for accumulates. Taking one then costs little beside the work.
pub const STRIPE_LEN: usize = 32 << 10;

/// Bytes of the budget that one token stands for.
pub const TOKEN_BYTES: usize = 64;
/// Tokens for a queued message's records, so that a flood of empty messages is bounded too.
pub const RECORD_TOKENS: u64 = 6;
/// A rank of another world has this fraction of the budget as tokens, on top of the budget.
pub const FOREIGN_SHARE_DIVISOR: u64 = 512;

/// Entries of a queue that are searched in order before it builds a hash index.
pub const MAX_LINEAR_SEARCH: usize = 8;
/// Entries that a table, map or queue keeps memory for after a burst.
pub const RETAINED_ENTRIES: usize = 4096;
/// Rounds of inquiry without progress after which a request counts as stalled.
pub const STALLED_AGE: u8 = 2;

/// Bytes of each operand that a user's operator gets at a time. A few of them fit the L2 cache.
pub const OPERAND_CHUNK: usize = 32 << 10;
/// Finished runs that are kept for their allocations.
pub const SPARE_RUNS: usize = 16;
/// The most scratch memory that a spare run keeps. All of them keep four times that at most.
pub const SPARE_SCRATCH: usize = 16 << 20;
/// Finished collectives that a communicator remembers, to describe them in errors.
pub const HISTORY_LEN: usize = 8;

/// Freed communicators about whose collectives an inquiry may still be on its way.
pub const REMEMBERED_FREED_COMMS: usize = 64;
/// Later consensuses after which a freed communicator's last decision is forgotten. A member asks
/// for it only if the coordinator died while it was committing.
pub const REMEMBERED_DECISIONS: u64 = 4096;
/// Above the longest message of a consensus, which lists each rank of a job twice at most.
pub const MAX_CONSENSUS_MESSAGE: usize = 8 << 20;
