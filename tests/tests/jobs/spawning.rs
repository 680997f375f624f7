//! Jobs that gain ranks, and that go on after losing some.

use std::assert_matches;
use std::time::Duration;

use rankwise::op::Sum;
use rankwise::testing::TestJob;
use rankwise::{Comm, Error, Program, Result, Window};

#[rankwise::test(ranks = [1, 3], transports = [shm, tcp])]
async fn children_and_grandchildren_join_their_parents(world: Comm) -> Result<()> {
    let generation = std::env::var("GENERATION").map_or(0, |text| text.parse().unwrap());
    let mut comm = match world.take_parent() {
        Some(parent) => parent.merge(true).await?,
        None => world.clone(),
    };
    assert!(world.take_parent().is_none());
    for next in generation + 1..=2 {
        let program = Program::current()?.env("GENERATION", next.to_string());
        let children = comm.spawn([program.clone(), program], comm.size() - 1).await?;
        assert_eq!(children.remote_size(), 2);
        comm = children.merge(false).await?;
    }
    assert!(generation == 0 || (world.size(), world.program_index()) == (2, world.rank()));
    let size = comm.size();
    assert_eq!(comm.allgather(&generation).await?[size - 5..], [0, 1, 1, 2, 2]);
    assert!(comm.allreduce(&vec![1; 300_000], Sum).await?.iter().all(|&sum: &usize| sum == size));

    let mut window: Window<usize> = comm.allocate_window(1).await?;
    let epoch = window.lock_all().await?;
    let ticket = epoch.fetch_op(1, Sum, 0, 0).await?;
    epoch.close().await?;
    assert_eq!(comm.allreduce(&ticket, Sum).await?, size * (size - 1) / 2);
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_program_that_cannot_join_is_an_error_on_every_caller(comm: Comm) -> Result<()> {
    if let Some(parent) = comm.take_parent() {
        return parent.barrier().await;
    }
    let own = Program::current()?;
    for (program, cause) in [
        (Program::new("./missing"), "cannot run ./missing"),
        (Program::new("true"), "exited with status 0 before it had joined"),
        (own.clone().current_dir("/missing"), "/missing does not exist"),
        (own.clone().host("elsewhere.invalid"), "is not a host of this job"),
        (own.clone().ranks(usize::MAX), "must be from 1 to 65536"),
    ] {
        let result = comm.spawn([own.clone(), program], 1).await;
        assert_matches!(result, Err(Error::Spawn(text)) if text.contains(cause));
    }
    comm.spawn([own], 0).await?.barrier().await
}

#[rankwise::test(ranks = 4)]
async fn groups_meet_at_a_published_port(comm: Comm) -> Result<()> {
    assert_matches!(comm.lookup_name("server").await, Err(Error::Name(_)));
    let half = comm.split(Some(comm.rank() / 2), 0).await?.unwrap();
    assert_matches!(half.connect("closed", 0).await, Err(Error::Port(_)));
    comm.barrier().await?;
    if comm.rank() == 0 {
        let port = comm.open_port().await?;
        // A call that is withdrawn pairs with nobody.
        let alone = comm.alone();
        let accepting = tokio::time::timeout(Duration::from_millis(20), alone.accept(&port, 0));
        assert!(accepting.await.is_err());
        comm.publish_name("server", &port).await?;
        assert_matches!(comm.publish_name("server", &port).await, Err(Error::Name(_)));
        assert_matches!(alone.barrier().await, Err(Error::Abandoned { .. }));
    }
    comm.barrier().await?;
    let port = comm.lookup_name("server").await?;
    let inter = match comm.rank() {
        0 | 1 => half.accept(&port, 1).await?,
        _ => half.connect(&port, 0).await?,
    };
    assert_eq!(inter.allreduce(&comm.rank(), Sum).await?, if comm.rank() < 2 { 5 } else { 1 });
    Ok(())
}

#[test]
fn a_child_that_fails_ends_the_job_and_is_named() {
    TestJob::new(2).inspect(
        async |comm| {
            if comm.take_parent().is_some() {
                println!("from a child");
                std::process::exit(3);
            }
            Ok(comm.spawn([Program::current()?], 0).await?.barrier().await?)
        },
        |outcome| {
            assert_eq!((outcome.status, outcome.failed_rank), (3, Some(2)));
            assert_eq!(outcome.stdout, b"from a child\n");
        },
    );
}

#[test]
fn ranks_that_are_killed_at_random_moments_are_replaced() {
    for transport in ["shm", "tcp"] {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_launcher"))
            .args(["-n", "4", "--keep-going", "--timeout", "60s", "--transport", transport])
            .args([env!("CARGO_BIN_EXE_recoveries"), "12"])
            .output()
            .unwrap();
        assert!(output.stdout.starts_with(b"12 recoveries"), "{output:?}");
    }
}
