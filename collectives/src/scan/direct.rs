//! Direct scan: one round, in which each rank multicasts its input to all higher ranks.
//!
//! A rank combines all that it gets in one pass. For small vectors on shared memory.

use crate::build::*;

pub const DIRECT: Algorithm = Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| {
    let ((input, output), rank, size) = (b.vectors(), b.team.rank, b.team.size);
    b.multicast(input, rank + 1..size);
    let being_sent = input == output && rank > 0 && rank + 1 < size;
    let into = if being_sent { b.scratch(input.len) } else { output };
    b.reduce_from(0..rank + usize::from(super::inclusive(b)), input, into);
    b.deliver(into, output);
});
