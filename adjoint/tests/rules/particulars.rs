//! Ties, values that are not finite, stray messages and mistakes.

use rankwise::op::{Max, Min, Sum};
use rankwise::{Any, Error};

use crate::simulate;

#[test]
fn a_tie_goes_wholly_to_the_lowest_rank_and_a_nan_wins() {
    simulate(4, 0, async |adjoint| {
        let rank = adjoint.comm().rank();
        let x = [5.0f32, [0.0, 7.0, 7.0, 0.0][rank], [1.0, 9.0, f32::NAN, f32::NAN][rank]];
        let (_, max) = adjoint.allreduce(&x, Max).await?;
        let (_, min) = adjoint.allreduce(&x, Min).await?;
        let won_by =
            |winners: [usize; 3]| winners.map(|winner| if winner == rank { 4.0 } else { 0.0 });
        assert_eq!(min.pull(&[1.0; 3]).await?, won_by([0, 0, 2]));
        assert_eq!(max.pull(&[1.0; 3]).await?, won_by([0, 1, 2]));
        Ok(())
    });
}

#[test]
fn an_infinite_derivative_does_not_reach_those_that_it_does_not_concern() {
    simulate(3, 0, async |adjoint| {
        let (rank, infinity) = (adjoint.comm().rank(), f64::INFINITY);
        let (_, max) = adjoint.allreduce(&[rank as f64], Max).await?;
        assert_eq!(max.pull(&[infinity]).await?, [[0.0, 0.0, infinity][rank]]);
        assert_eq!(max.push(&[[infinity, infinity, 2.0][rank]]).await?, [2.0]);
        let (_, scan) = adjoint.scan(&[1.0], Sum).await?;
        assert_eq!(scan.pull(&[[infinity, 1.0, 2.0][rank]]).await?, [[infinity, 3.0, 2.0][rank]]);
        Ok(())
    });
}

#[test]
fn gradients_return_to_whoever_a_wildcard_matched_and_never_meet_other_messages() {
    for seed in 0..10 {
        simulate(4, seed, async |adjoint| {
            let (comm, rank) = (adjoint.comm(), adjoint.comm().rank());
            if rank > 0 {
                let pullback = adjoint.send(&[rank as f64], 0, 7).await?;
                assert_eq!(pullback.pull(&[]).await?, [10.0 * rank as f64]);
                assert_eq!(comm.recv::<f64>(0, 7).await?.0, [-1.0]);
                return Ok(());
            }
            let strays = [1, 2, 3].map(|to| comm.isend(vec![-1.0f64], to, 7));
            for stray in strays {
                let (y, pullback) = adjoint.recv::<f64>(Any, Any).await?;
                assert!(pullback.pull(&[10.0 * y[0]]).await?.is_empty());
                drop(stray);
            }
            Ok(())
        });
    }
}

#[test]
fn derivatives_of_the_wrong_length_and_absent_roots_are_refused() {
    simulate(2, 0, async |adjoint| {
        let rank = adjoint.comm().rank();
        let (_, pullback) = adjoint.allgather(&[1.0]).await?;
        assert_eq!(
            pullback.pull(&[1.0]).await.unwrap_err().to_string(),
            format!("rank {rank}: the gradient has 1 elements, but the call's result had 2")
        );
        assert_eq!(
            pullback.push(&[]).await.unwrap_err().to_string(),
            format!("rank {rank}: the tangent has 0 elements, but the call's input had 1")
        );
        let refused = adjoint.reduce(&[1.0], Max, 2).await.unwrap_err();
        assert_eq!(refused, Error::InvalidRank { rank: 2, size: 2 });
        Ok(())
    });
}

#[test]
fn a_gradient_that_is_shorter_than_its_message_is_an_error() {
    simulate(2, 0, async |adjoint| {
        if adjoint.comm().rank() == 0 {
            let long = adjoint.send(&[1.0, 2.0], 1, 0).await?;
            adjoint.send(&[3.0], 1, 0).await?;
            let problem = long.pull(&[]).await.unwrap_err().to_string();
            assert!(problem.ends_with("has 1 elements, but the message had 2"), "{problem}");
        } else {
            adjoint.recv::<f64>(0, 0).await?;
            adjoint.recv::<f64>(0, 0).await?.1.pull(&[1.0]).await?;
        }
        Ok(())
    });
}
