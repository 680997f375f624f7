//! Pairwise alltoall: each rank swaps blocks with 8 partners a round, (p - 1) n bytes in all.
//!
//! In turn t ranks i and t - i are partners, so a call in place needs scratch for one round only.
//! The direct form takes every turn at once. So does the sparse form, which also skips empty
//! blocks, and so cannot compare a count of zero with the one that the peer expects.

use crate::build::*;

/// Partners in one round: enough to hide latency, too few to swamp a receiver.
pub const WINDOW: usize = 8;

pub const PAIRWISE: Algorithm =
    Algorithm::new("pairwise", cost!(|p, n| p.div_ceil(8), (p - 1) * n), |b| whole(b, WINDOW));
pub const DIRECT: Algorithm =
    Algorithm::new("direct", cost!(|p, n| 1, (p - 1) * n), |b| whole(b, FLAT));
pub const SPARSE: Algorithm = Algorithm::new("sparse", cost!(|p, n| 1, (p - 1) * n), |b| {
    b.skip_empty_messages();
    whole(b, FLAT);
});

fn whole(b: &mut Builder, window: usize) {
    let world = b.world();
    let received = b.received(world.size);
    let sent = (!b.call.in_place).then(|| b.sent(world.size));
    let sent = sent.as_ref().unwrap_or(&received);
    let (input, output) = (b.input(sent.total()), Span::output(received.total()));
    run(b, &world, window, |to| sent.block(input, to), |from| received.block(output, from));
}

/// Sends `out(i)` to each member i and receives `into(i)` from it. The two may be the same span.
pub fn run(
    b: &mut Builder,
    group: &Group,
    window: usize,
    out: impl Fn(usize) -> Span,
    into: impl Fn(usize) -> Span,
) {
    let (me, size) = (group.me, group.size);
    let rounds = (0..size).step_by(window).map(|first| {
        let turns = first..size.min(first + window);
        turns.map(|turn| (turn + size - me) % size).filter(|&partner| partner != me)
    });
    let in_use = |partner| Some(into(partner)).filter(|&block| out(partner) == block);
    let spare = rounds.clone().map(|round| round.filter_map(in_use).map(|block| block.len).sum());
    let spare = b.find_max(spare);
    let spare = b.scratch(spare);
    for round in rounds {
        b.wait();
        round.clone().for_each(|partner| b.send(out(partner), group.peer(partner)));
        let (mut staged, mut used) = (Vec::new(), Size::ZERO);
        for partner in round {
            let block = into(partner);
            let mut target = block;
            if out(partner) == block {
                target = spare.part(used, block.len);
                used += block.len;
                staged.push((target, block));
            }
            b.recv(group.peer(partner), target);
        }
        if !staged.is_empty() {
            b.wait();
            staged.into_iter().for_each(|(target, block)| b.copy(target, block));
        }
    }
    b.copy(out(me), into(me));
}
