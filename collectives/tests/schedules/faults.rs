//! The interpreter finds each kind of fault that the other tests rely on it to find.

use rankwise_collectives::{Buffer, Kind, Operand, Schedule, Span, Step};

use crate::case::{Case, PLACEMENTS};
use crate::interpreter::{Process, run};
use crate::values::{Memory, Operator, UNWRITTEN, input};

const fn span(buffer: Buffer, len: usize) -> Span {
    Span { buffer, offset: 0, len }
}
const INPUT: Span = span(Buffer::Input, 1);
const OUTPUT: Span = span(Buffer::Output, 1);

/// The error of two ranks that each take the steps made from the other's rank.
fn fault(steps: impl Fn(usize) -> Vec<Step>) -> String {
    let case = Case::new(Kind::Barrier, [2, 0], 0, PLACEMENTS[0]);
    let processes = [0, 1].map(|id| {
        let schedule = Schedule { algorithm: "faulty", steps: steps(1 - id), scratch: 1 };
        Process { team: case.team(id), schedule, base: 0 }
    });
    let mut memories = [0, 1]
        .map(|id| Memory { buffers: [vec![input(id, 0)], vec![0], vec![UNWRITTEN]], element: 1 });
    run(&processes, Some((&mut memories, &mut Operator::Or))).unwrap_err()
}

#[test]
fn faulty_schedules_are_refused() {
    let send = |from, peer| Step::Send { from, to: vec![peer] };
    let recv = |from, into| Step::Recv { from, into };
    let copy = |from, into| vec![Step::Copy { from, into }];
    let combine = |peer| Step::Reduce { operands: vec![Operand::Peer(peer); 2], into: OUTPUT };
    let faults = [
        (fault(|peer| vec![send(INPUT, peer), Step::Wait, recv(peer, OUTPUT)]), "deadlock"),
        (fault(|peer| vec![send(OUTPUT, peer), recv(peer, OUTPUT)]), "hazard"),
        (fault(|peer| vec![send(INPUT, peer)]), "unmatched"),
        (fault(|peer| vec![send(INPUT, peer), recv(peer, span(Buffer::Output, 0))]), "length"),
        (fault(|peer| vec![combine(peer)]), "repeats a peer"),
        (fault(|_| copy(span(Buffer::Scratch, 1), OUTPUT)), "unwritten"),
        (fault(|_| copy(OUTPUT, INPUT)), "input is written"),
        (fault(|_| vec![Step::Zero(span(Buffer::Output, 2))]), "out of bounds"),
    ];
    for (error, expected) in faults {
        assert!(error.contains(expected), "{error} is not about {expected}");
    }
}

#[test]
fn symbolic_results_tell_apart_orders_and_groupings() {
    let mut operator = Operator::Symbolic(Default::default());
    let mut pair = |left, right| operator.tree(vec![left, right]);
    let [ab, cd, ef] = [pair(1, 2), pair(3, 4), pair(5, 6)];
    let (abcd, efg) = (pair(ab, cd), pair(ef, 7));
    let (binomial, abcdef) = (pair(abcd, efg), pair(abcd, ef));
    let others = [pair(efg, abcd), pair(abcdef, 7)];
    assert_eq!(operator.tree((1..=7).collect()), binomial);
    assert!(!others.contains(&binomial));
}
