//! That the seeds reach every protocol and every way of waiting.

use super::Sim;
use super::network::Coverage;
use super::platform::Step;
use crate::engine::FrameKind;
use crate::op::Sum;

#[test]
fn seeds_reach_every_protocol_and_every_way_of_waiting() {
    let mut reached = Coverage::default();
    for seed in 0..40 {
        let run =
            Sim::new(4).seed(seed).budget(64 << 10).eager_limit(2048).run(async |comm, control| {
                let (right, left) = ((comm.rank() + 1) % 4, (comm.rank() + 3) % 4);
                for len in [1, 200, 200, 200, 200, 200, 200, 1000] {
                    drop(comm.isend(vec![0u64; len], right, 0));
                }
                drop(comm.issend(vec![0u64], right, 0));
                for _ in 0..9 {
                    control.pause().await;
                    comm.recv::<u64>(left, 0).await.unwrap();
                }
                assert_eq!(comm.allreduce(&1u32, Sum).await.unwrap(), 4);
                comm.finalize().await.unwrap();
            });
        let Coverage { steps, frame_kinds } = run.unwrap().coverage;
        reached = Coverage {
            steps: reached.steps | steps,
            frame_kinds: reached.frame_kinds | frame_kinds,
        };
    }
    for step in [Step::Spin, Step::Yield, Step::Block] {
        assert!(reached.steps & 1 << step as u8 != 0, "no rank took a {step:?} step");
    }
    use FrameKind::*;
    for kind in [
        Eager,
        Synchronous,
        RequestToSend,
        RequestBuffer,
        Data,
        ClearToSend,
        Finalizing,
        ShutdownAck,
    ] {
        assert!(reached.frame_kinds & 1 << kind as u8 != 0, "no {kind:?} frame was sent");
    }
}
