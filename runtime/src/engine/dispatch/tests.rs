//! Frames that no rank which keeps to the protocol sends.

use rankwise_datatype::Signature;

use crate::Error;
use crate::engine::get_world_context;
use crate::engine::header::{Header, Kind};
use crate::sim::Sim;

const BUDGET: usize = 64 << 10;

fn envelope(kind: Kind, tag: u32, len: usize, check: u64) -> Header {
    Header::envelope(get_world_context(0), tag, len, Signature::ANY, check).with_kind(kind)
}

/// What a receive with tag 0 says, if these frames come while a send of rank 0's is stuck.
fn error_after(frames: &[(Header, usize)]) -> Error {
    let errors = (0..4).map(|seed| {
        let run = Sim::new(2).seed(seed).budget(BUDGET).run(async |comm, control| {
            if comm.rank() == 1 {
                control.settle().await;
                for (header, carried) in frames {
                    control.forge(0, header.words(), &vec![0; *carried]);
                }
                control.settle().await;
                return None;
            }
            let _offered = comm.isend(vec![0u8; 4 << 20], 1, 0);
            let (error, ()) = tokio::join!(comm.recv::<u8>(1, 0), control.settle());
            assert!(control.holdings().staged_bytes <= BUDGET / 2);
            control.halt();
            error.err()
        });
        run.unwrap().results.swap_remove(0).flatten().unwrap()
    });
    errors
        .reduce(|first, other| {
            assert_eq!(first, other);
            first
        })
        .unwrap()
}

#[test]
fn a_peer_that_breaks_the_protocol_is_lost() {
    let mut cases = vec![
        ("a flood", vec![(envelope(Kind::Eager, 1, 2048, 0), 2048); 20]),
        ("a second reply", vec![(Header::about(Kind::ClearToSend, 0), 0); 2]),
    ];
    let (reduction, data) = (envelope(Kind::Eager, 1, 128, u64::MAX), Header::about(Kind::Data, 0));
    cases.push(("a split element", vec![(reduction, 3)]));
    cases.push(("a split element later", vec![(reduction, 0), (data, 3)]));
    for check in [0, 1] {
        let offer = envelope(Kind::RequestToSend, 1, 128, check);
        cases.extend([
            ("too few tokens", vec![(envelope(Kind::Eager, 1, 1 << 47, check), 64)]),
            ("too few for ssend", vec![(envelope(Kind::Synchronous, 1, BUDGET, check), 64)]),
            ("an offer with payload", vec![(offer, 64)]),
            ("uninvited payload", vec![(offer, 0), (data, 64)]),
            ("an id in use", vec![(offer, 0); 2]),
        ]);
    }
    for (case, frames) in cases {
        let error = error_after(&frames).to_string();
        assert_eq!(error, "rank 1 is gone: it sent a frame that makes no sense", "{case}");
    }
}

#[test]
fn a_message_too_large_for_memory_is_an_error() {
    let error = error_after(&[(envelope(Kind::RequestToSend, 0, 1 << 47, 0), 0)]);
    assert_eq!(error, Error::OutOfMemory { rank: 0, from: 1, tag: 0, bytes: 1 << 47 });
}
