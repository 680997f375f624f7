//! Promise 8: a waiting rank sleeps, is woken, and leaves room for the program's other work.

use std::time::Duration;

use rankwise::testing::TestJob;
use rankwise::{Any, Comm, Result};
use rankwise_tests::aside::Aside;
use rankwise_tests::pattern::{assert_same, pattern};
use rankwise_tests::process::Process;
use rankwise_tests::wait_until;
use rustix::process::Signal;
use rustix::time::{ClockId, clock_gettime};
use tokio::time::{sleep, timeout};

#[rankwise::test(ranks = 2, transports = [shm, tcp], flavor = [current_thread, multi_thread])]
async fn a_waiting_rank_sleeps_until_it_gets_data(comm: Comm) -> Result<()> {
    let aside = Aside::open(&comm);
    if comm.rank() == 1 {
        comm.recv::<u8>(Any, 0).await?;
        return tokio::try_join!(comm.barrier(), comm.ssend(&0u8, 0, 0)).map(drop);
    }
    wait_until("rank 1 sleeps in its receive", || aside.peer.sleeps());
    comm.send(&0u8, 1, 0).await?;
    comm.probe(1, 0).await?;
    wait_until("rank 1 sleeps in its barrier", || aside.peer.sleeps());
    tokio::try_join!(comm.barrier(), comm.recv::<u8>(1, 0)).map(drop)
}

#[rankwise::test(ranks = 2, transports = [shm, tcp])]
async fn a_blocked_thread_and_an_idle_rank_sleep(comm: Comm) -> Result<()> {
    let aside = Aside::open(&comm);
    if comm.rank() == 1 {
        comm.recv::<u8>(0, 0).wait()?;
        aside.signal();
        aside.wait();
    } else {
        wait_until("rank 1 sleeps in `wait`", || aside.peer.sleeps());
        comm.send(&0u8, 1, 0).await?;
        aside.wait();
        wait_until("rank 1 sleeps outside the library", || aside.peer.sleeps());
        aside.signal();
    }
    Ok(())
}

// Everything is eager, so the sender waits for nothing but room in the transport.
#[rankwise::test(ranks = 3, transports = [shm, tcp], settings(eager_limit = "1GiB", budget = "1GiB"))]
async fn a_rank_that_waits_for_room_sleeps_until_there_is_some(comm: Comm) -> Result<()> {
    let data = vec![3u8; 48 << 20];
    if comm.rank() == 2 {
        comm.ssend(&0u8, 1, 0).await?;
        comm.send_value(&std::process::id().to_string(), 0, 0).await?;
        assert!(comm.recv::<u8>(1, 0).await?.0 == data);
        return Ok(());
    }
    let aside = Aside::open(&comm);
    if comm.rank() == 1 {
        comm.recv::<u8>(2, 0).await?;
        aside.wait();
        aside.signal();
        return comm.send(&data, 2, 0).await;
    }
    let receiver = Process::parse(&comm.recv_value::<String>(2, 0).await?.0).unwrap();
    receiver.signal(Signal::STOP);
    wait_until("rank 2 is stopped", || receiver.states().chars().all(|state| state == 'T'));
    aside.signal();
    aside.wait();
    wait_until("rank 1 sleeps in its send", || aside.peer.sleeps());
    receiver.signal(Signal::CONT);
    Ok(())
}

#[rankwise::test(ranks = 2, transports = [shm, tcp], settings(spin = "0"))]
async fn no_wake_up_is_lost_when_ranks_sleep_at_once(comm: Comm) -> Result<()> {
    let (other, mut random) = (1 - comm.rank(), fastrand::Rng::with_seed(0));
    for round in 0..400 {
        let data = pattern(round, [1, 3000, 30_000][random.usize(..3)]);
        let pause = Duration::from_micros(random.u64(..1500).saturating_sub(750));
        if round % 2 == comm.rank() as u64 {
            std::thread::sleep(pause);
            comm.ssend(&data, other, 0).await?;
        } else {
            assert_same(&comm.recv(other, 0).await?.0, &data);
        }
    }
    Ok(())
}

#[test]
fn timers_and_other_tasks_run_while_a_rank_waits() {
    // The rank is asleep for most of the first job, and polls all through the second.
    for spin in ["2ms", "1h"] {
        TestJob::new(2).setting("spin", spin).run(async |comm| {
            let (other, clone) = (1 - comm.rank(), comm.clone());
            let ticking = tokio::spawn(async move {
                for _ in 0..10 {
                    sleep(Duration::from_millis(3)).await;
                }
                clone.send(&0u8, other, 0).await
            });
            assert!(timeout(Duration::from_millis(5), comm.recv::<u8>(other, 1)).await.is_err());
            comm.recv::<u8>(other, 0).await?;
            Ok(ticking.await??)
        });
    }
}

#[rankwise::test(ranks = 1)]
async fn a_timeout_fires_over_calls_that_are_always_ready(comm: Comm) {
    async fn times_out(mut call: impl AsyncFnMut() -> Result<()>) {
        let forever = async {
            loop {
                call().await.unwrap();
            }
        };
        timeout(Duration::from_millis(10), forever).await.unwrap_err();
    }
    times_out(async || comm.send(&0u8, None, 0).await).await;
    times_out(async || comm.isend(vec![0u8], None, 0).await.map(drop)).await;
    times_out(async || comm.sendrecv(&0u8, None, 0, None, 0).await.map(drop)).await;
    times_out(async || comm.scope(|_| ()).await).await;
    times_out(async || comm.barrier().await).await;
    comm.send(&0u8, 0, 0).await.unwrap();
    times_out(async || comm.probe(0, 0).await.map(drop)).await;
    comm.recv::<u8>(0, 0).await.unwrap();
}

#[test]
fn ranks_confined_to_one_cpu_give_way_to_each_other() {
    let cpus = rustix::thread::sched_getaffinity(None).unwrap();
    let first = (0..).find(|&cpu| cpus.is_set(cpu)).unwrap();
    TestJob::new(2).setting("spin", "1h").run_process(|| {
        let mut one = rustix::thread::CpuSet::new();
        one.set(first);
        rustix::thread::sched_setaffinity(None, &one)?;
        let comm = rankwise::init().wait()?;
        let used = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
        let before = used();
        for _ in 0..200 {
            comm.ssend(&0u8, (comm.rank() == 0).then_some(1), 0).wait()?;
            comm.recv::<u8>((comm.rank() == 1).then_some(0), 0).wait()?;
        }
        // A rank that spun would use up a whole time slice, of 0.75 ms at least, in each round.
        assert!(used() - before < Duration::from_millis(150), "{:?}", used() - before);
        Ok(comm.finalize().wait()?)
    });
}
