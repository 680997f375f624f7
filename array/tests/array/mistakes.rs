//! What is refused, and in which words.

use rankwise::{Comm, Error, Result, sim::Sim};
use rankwise_array::ndarray::{Ix1, Ix2};
use rankwise_array::*;

use crate::simulate;

fn line(comm: &Comm) -> Result<GlobalArray<u8, Ix1>> {
    GlobalArray::from_fn(comm, &Distribution::new([Split::block(6, 2)])?, |i| i as u8)
}

fn text<T>(result: Result<T>) -> String {
    result.err().expect("it is refused").to_string()
}

#[test]
fn a_bad_section_is_the_same_error_on_every_rank_and_changes_nothing() {
    let cases = [
        (section![0..5], "a section of shape [5] cannot be assigned to one of shape [6]"),
        (section![2..3], "a section of shape [1] cannot be assigned to one of shape [6]"),
        (section![.., 0], "the source has 1 dimension(s), but its section has 2"),
        (section![6], "index 6 is outside dimension 0 of the source, whose length is 6"),
        (section![(4, 6, -1)], "index -1 is outside dimension 0 of the source, whose length is 6"),
        (section![(0, 6, 0)], "dimension 0 of the source has a stride of 0"),
        (
            section![std::ops::Range { start: 3, end: 1 }],
            "3..1 in dimension 0 of the source ends before it starts",
        ),
    ];
    simulate(3, 0, async |comm| {
        let (source, mut target) = (line(comm)?, vec![9; 6]);
        for (from, problem) in cases.iter().chain(&cases) {
            let refused = gmove(&mut target, .., &source, from.clone()).await;
            assert_eq!(text(refused), format!("gmove: {problem}"));
        }
        let huge = section![(usize::MAX, usize::MAX, isize::MIN)];
        assert!(text(gmove(&mut target, .., &source, huge).await).contains("is outside"));
        assert!(text(igmove(vec![0; 5], .., source.clone(), ..).await).contains("shape [5]"));
        assert_eq!(target, [9; 6]);
        gmove(&mut target, .., &source, ..).await?;
        assert_eq!(target, [0, 1, 2, 3, 4, 5]);
        Ok(())
    });
}

#[test]
fn one_ranks_mistake_is_the_same_error_on_every_rank() {
    simulate(3, 0, async |comm| {
        let (source, odd) = (line(comm)?, usize::from(comm.rank() == 2));
        assert_eq!(
            text(gmove(&mut vec![0; 6 + odd], .., &source, ..).await),
            "rank 2: gmove: a section of shape [6] cannot be assigned to one of shape [7]"
        );
        assert_eq!(
            text(gmove(&mut vec![0; 6], .., &source, section![odd]).await),
            "gmove: ranks 0 and 2 give different shapes, distributions or sections"
        );
        gmove(&mut vec![0; 6], .., &source, ..).await
    });
}

#[test]
fn a_rank_that_departs_from_a_cached_move_fails_the_job_rather_than_hanging_it() {
    for seed in 0..20 {
        let run = Sim::new(3).seed(seed).run(async |comm, _| {
            let source = line(&comm)?;
            let first = gmove(&mut vec![0; 6], .., &source, ..).await;
            let len = 6 + usize::from(comm.rank() as u64 == seed % 3);
            let moved = gmove(&mut vec![0; len], .., &source, ..).await;
            first.and(moved).and(comm.barrier().await).and(comm.finalize().await)
        });
        for result in run.unwrap().results {
            assert!(matches!(result, Some(Err(Error::CollectiveMismatch { .. }))), "{result:?}");
        }
    }
}

#[test]
fn a_buffer_of_the_wrong_length_fails_every_rank_that_waits_for_it() {
    let run = Sim::new(2).run(async |comm, _| {
        let [a, b] =
            [Split::block(4, 2), Split::cyclic(4, 2)].map(|s| Distribution::new([s]).unwrap());
        let plan = Plan::<u8>::new(&comm, &a, .., &b, ..).await.unwrap();
        let refused = text(plan.run(&mut vec![0; 2 - comm.rank()], &vec![0; 2]).await);
        let _ = comm.finalize().await;
        refused
    });
    let results = Vec::from_iter(run.unwrap().results.into_iter().flatten());
    assert!(results[0].starts_with("rank 1 dropped gmove on world"), "{results:?}");
    assert_eq!(results[1], "gmove: rank 1 stores 2 elements of the target, but its buffer has 1");
}

#[test]
fn senseless_distributions_are_refused() {
    let one = |split| Distribution::new([split]);
    assert_eq!(text(Distribution::new([])), "a distribution needs at least one dimension");
    assert_eq!(text(one(Split::block(4, 0))), "dimension 0 is split among no ranks");
    assert_eq!(text(one(Split::sizes([]))), "dimension 0 is split among no ranks");
    assert_eq!(text(one(Split::block_cyclic(4, 0, 2))), "dimension 0 has blocks of length 0");
    assert!(text(one(Split::cyclic(9, 2).ghosts(1, 0))).contains("cannot have ghost cells"));
    assert!(text(one(Split::sizes([usize::MAX, 2]))).contains("at most isize::MAX elements"));
    let pair = one(Split::block(4, 2)).unwrap();
    assert_eq!(text(pair.on([0])), "a grid of 2 ranks cannot lie on 1");
    assert_eq!(text(pair.on([1, 1])), "rank 1 is given two places in a grid");
}

#[test]
fn an_array_must_fit_its_communicator_its_type_and_its_buffer() {
    simulate(2, 0, async |comm| {
        let blocks = |len, parts| Distribution::new([Split::block(len, parts)]).unwrap();
        let zeros = |distribution| text(GlobalArray::<u64, Ix1>::zeros(comm, &distribution));
        assert_eq!(zeros(blocks(4, 3)), "the grid has 3 ranks, but the communicator only 2");
        assert_eq!(
            zeros(blocks(4, 1).on([2])?),
            "rank 2 is out of range: the communicator has 2 ranks"
        );
        assert_eq!(zeros(blocks(1 << 62, 1)), "an array has at most isize::MAX bytes");
        assert!(
            text(GlobalArray::<u8, Ix2>::zeros(comm, &blocks(4, 2))).contains("1 dimension(s)")
        );
        assert!(
            text(Distributed::from_buffer(comm, &blocks(4, 2), vec![0u8; 3])).contains("has 3")
        );

        let reversed = comm.split(Some(0), 1 - comm.rank()).await?.unwrap();
        assert!(
            text(gmove(&mut line(comm)?, .., &line(&reversed)?, ..).await).contains("ranks differ")
        );
        gmove(&mut line(comm)?, .., &line(&comm.dup().await?)?, ..).await
    });
}
