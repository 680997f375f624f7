//! Direct collectives between two groups: one round, from each giver to each taker.

use crate::build::*;
use crate::{Kind, Root};

pub const DIRECT: Algorithm =
    Algorithm::new("inter_direct", cost!(|p, n| 1, (p - 1) * n), plan).needing(Needs::TWO_GROUPS);

fn plan(b: &mut Builder) {
    use Kind::*;
    let (kind, bytes, size, remote) = (b.call.kind, Size::BYTES, b.team.size, b.team.remote);
    let (input, output, others) = (Span::input(bytes), Span::output(bytes), size..size + remote);
    match (kind, b.call.root) {
        (Bcast | Scatter | Scatterv, Root::Rank(root)) => return b.recv(size + root, output),
        (_, Root::Rank(root)) => return b.send(input, size + root),
        (Bcast | Scatter | Scatterv | Gather | Gatherv | Reduce, Root::None) => return,
        _ => {}
    }
    // Each rank starts with a different peer.
    let first = b.team.rank % remote;
    let turns = (first..remote).chain(0..first);
    match kind {
        Barrier => b.multicast(Span::EMPTY, others.clone()),
        Bcast => b.multicast(output, others.clone()),
        Allgather | Allgatherv | Allreduce => b.multicast(input, others.clone()),
        Scatter | Scatterv | Alltoall | Alltoallv => {
            let blocks = b.sent(remote);
            let all = Span::input(blocks.total());
            turns.clone().for_each(|to| b.send(blocks.block(all, to), size + to));
        }
        _ => {}
    }
    match kind {
        Barrier => others.for_each(|from| b.recv(from, Span::EMPTY)),
        Reduce | Allreduce => b.reduce(others.map(Operand::Peer), output),
        Gather | Gatherv | Allgather | Allgatherv | Alltoall | Alltoallv => {
            let blocks = b.received(remote);
            let all = Span::output(blocks.total());
            turns.for_each(|from| b.recv(size + from, blocks.block(all, from)));
        }
        _ => {}
    }
}
