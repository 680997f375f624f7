//! Collectives of serde values.

use rankwise::{Comm, Result};

use super::sendable;

fn letter(from: usize, to: usize) -> (String, Option<usize>) {
    ("é".repeat(20_000 * (from % 2) + to), from.checked_sub(to))
}

#[rankwise::test(ranks = [1, 4])]
async fn values_of_any_size_reach_their_ranks(comm: Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let all_to = |to| (0..size).map(|from| letter(from, to)).collect::<Vec<_>>();
    let (mine, sent) = (letter(rank, 0), Vec::from_iter((0..size).map(|to| letter(rank, to))));
    for root in 0..size {
        let mut value = mine.clone();
        sendable(comm.bcast_value(&mut value, root)).await?;
        assert_eq!(value, letter(root, 0));
        assert_eq!(comm.gather_value(&mine, root).await?, (rank == root).then(|| all_to(0)));
        assert_eq!(comm.scatter_value(&sent, root).await?, letter(root, rank));
    }
    assert_eq!(comm.allgather_value(&mine).await?, all_to(0));
    assert_eq!(sendable(comm.alltoall_value(&sent)).await?, all_to(rank));
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_value_of_another_type_is_an_error_that_names_both(comm: Comm) -> Result<()> {
    if comm.rank() == 0 {
        comm.bcast_value(&mut 7u32, 0).await?;
    } else {
        let error = comm.bcast_value(&mut 0i64, 0).await.unwrap_err().to_string();
        assert!(["rank 0", "a u32", "a i64"].iter().all(|words| error.contains(words)), "{error}");
    }
    comm.barrier().await
}

/// Declarations of one type in three programs.
mod original {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Job {
        pub id: u32,
        pub cost: u32,
    }
}

mod reordered {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Job {
        pub cost: u32,
        pub id: u32,
    }
}

mod retyped {
    #[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
    pub struct Job {
        pub id: u32,
        pub cost: f32,
    }
}

#[rankwise::test(ranks = 3, transports = [shm, tcp])]
async fn another_declaration_gets_the_right_value_or_an_error(comm: Comm) -> Result<()> {
    match comm.rank() {
        0 => {
            let mut job = original::Job { id: 1, cost: 2 };
            comm.send_value(&job, 1, 0).await?;
            comm.send_value(&job, 2, 0).await?;
            comm.bcast_value(&mut job, 0).await?;
        }
        1 => {
            let (expected, mut job) =
                (reordered::Job { cost: 2, id: 1 }, reordered::Job { cost: 0, id: 0 });
            assert_eq!(comm.recv_value::<reordered::Job>(0, 0).await?.0, expected);
            comm.bcast_value(&mut job, 0).await?;
            assert_eq!(job, expected);
        }
        _ => {
            let received = comm.recv_value::<retyped::Job>(0, 0).await.unwrap_err();
            let broadcast = comm.bcast_value(&mut retyped::Job::default(), 0).await.unwrap_err();
            for error in [received.to_string(), broadcast.to_string()] {
                let expected = ["rank 2", "rank 0", "Job", "`cost`", "u32", "f32"];
                assert!(expected.iter().all(|words| error.contains(words)), "{error}");
            }
        }
    }
    comm.barrier().await
}
