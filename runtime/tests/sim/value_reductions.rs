//! Reductions of serde values, and the `i` forms of the other value collectives.

use std::assert_matches;

use rankwise::{Comm, Error};

use crate::harness::{job, run, run_clean, seeds};

fn parenthesize(left: String, right: String) -> String {
    format!("({left} {right})")
}

/// The binomial tree over `ranks`.
fn format_tree(ranks: std::ops::Range<usize>) -> String {
    match ranks.len() {
        1 => ranks.start.to_string(),
        count => {
            let middle = ranks.start + count.next_power_of_two() / 2;
            parenthesize(format_tree(ranks.start..middle), format_tree(middle..ranks.end))
        }
    }
}

#[test]
fn values_combine_in_the_order_of_every_reduction() {
    for seed in seeds(26) {
        let size = 1 + seed as usize % 13;
        run_clean(&job(size, seed), async |comm: &Comm, _| {
            let (rank, root) = (comm.rank(), seed as usize * 7 / 5 % size);
            let own = || rank.to_string();
            let all = comm.iallreduce_value(own(), parenthesize);
            let below = comm.iexscan_value(own(), parenthesize);
            let at_root = comm.reduce_value(own(), parenthesize, root).await.unwrap();
            assert_eq!(at_root, (rank == root).then(|| format_tree(0..size)));
            assert_eq!(
                comm.scan_value(own(), parenthesize).await.unwrap(),
                format_tree(0..rank + 1)
            );
            assert_eq!(below.await.unwrap(), (rank > 0).then(|| format_tree(0..rank)));
            assert_eq!(all.await.unwrap(), format_tree(0..size));
        });
    }
}

#[test]
fn value_collectives_run_side_by_side_in_their_i_forms() {
    for seed in seeds(8) {
        run_clean(&job(3, seed), async |comm: &Comm, _| {
            let (rank, names) = (comm.rank(), ["a", "b", "c"].map(String::from));
            let first = comm.ibcast_value(names[rank].clone(), 2);
            let gathered = comm.igather_value(&names[rank], 1);
            let scattered = comm.iscatter_value(&names, 0);
            let all = comm.iallgather_value(&names[rank]);
            assert_eq!(comm.ialltoall_value(&names).await.unwrap(), [&*names[rank]; 3]);
            assert_eq!(all.await.unwrap(), names);
            assert_eq!(scattered.await.unwrap(), names[rank]);
            assert_eq!(gathered.await.unwrap(), (rank == 1).then(|| names.to_vec()));
            assert_eq!(first.await.unwrap(), "c");
        });
    }
}

#[test]
fn another_type_or_call_is_an_error_on_every_rank() {
    for seed in seeds(8) {
        run(&job(4, seed), async |comm: &Comm, _| {
            let result = match comm.rank() {
                3 => comm.allreduce_value(1u8, u8::max).await.map(drop),
                _ => comm.allreduce_value(1u16, u16::max).await.map(drop),
            };
            assert_matches!(result, Err(Error::TypeMismatch { .. }));
            let error = comm.reduce_value(1u8, u8::max, comm.rank() / 3).await.unwrap_err();
            assert!(error.to_string().contains("reduce_value to root 1"), "{error}");
        });
    }
}

#[test]
fn mixing_a_value_with_a_plain_buffer_is_named() {
    run(&job(2, 0), async |comm: &Comm, _| {
        let other = 1 - comm.rank();
        let sends = (comm.isend_value(&7u64, other, 0), comm.isend(vec![7u32; 2], other, 1));
        let error = comm.recv::<u32>(other, 0).await.unwrap_err().to_string();
        assert!(error.contains("has a serde value") && error.contains("recv_value"), "{error}");
        let error = comm.recv_value::<u64>(other, 1).await.unwrap_err().to_string();
        assert!(error.contains("has 2 x u32, but was received as a serde value"), "{error}");
        (sends.0.await.unwrap(), sends.1.await.unwrap())
    });
}

#[test]
fn tuples_and_markers_travel_as_their_fields() {
    #[derive(Clone, Copy, Debug, PartialEq, rankwise::Datatype)]
    struct Meters(f64, std::marker::PhantomData<str>);

    run_clean(&job(2, 0), async |comm: &Comm, _| {
        let create =
            |rank: usize| (rank as u8, Meters(rank as f64, Default::default()), true, 7u16);
        assert_eq!(comm.allgather(&create(comm.rank())).await.unwrap(), [create(0), create(1)]);
        let add = |a: (u8, u64), b: (u8, u64)| (a.0 + b.0, a.1 * b.1);
        assert_eq!(comm.allreduce(&(2, 3), add).await.unwrap(), (4, 9));
    });
}
