//! Calls that run at the same time as other calls, tasks and writers.

use std::fs;
use std::os::fd::AsRawFd;
use std::time::Duration;

use rankwise::{Comm, Error, Layout, Result};
use rankwise_io::{File, FileView};
use tokio::time::timeout;

use crate::Directory;

#[rankwise::test(ranks = 3, flavor = multi_thread)]
async fn gaps_that_another_job_writes_meanwhile_are_kept(comm: Comm) -> Result<()> {
    const COUNT: usize = 300;
    let directory = Directory::create(&comm).await?;
    // Rank 2 opens the file by itself, and writes the gaps of the other two.
    let group = comm.split(Some(comm.rank() / 2), 0).await?.unwrap();
    let mut file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .open(&group, directory.path.join("data"))
        .await?;
    file.set_view(FileView::new(comm.rank() as u64, &Layout::of::<u8>().resized(0, 3)?)?);
    for value in 0..60u8 {
        comm.barrier().await?;
        file.write_at_all(0, &[value; COUNT]).await?;
        comm.barrier().await?;
        assert_eq!(fs::read(file.path()).unwrap(), [value; 3 * COUNT]);
    }
    file.close().await?;
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 3, flavor = multi_thread)]
async fn atomic_reads_never_see_part_of_a_write(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    file.set_view(FileView::new(0, &Layout::of::<u32>().resized(0, 8)?)?);
    file.set_atomic(true).await?;
    for round in 0..40 {
        let writing = file.iwrite_at(0, vec![round * 3 + comm.rank() as u32; 200]);
        let mut buffer = [0u32; 200];
        let len = file.read_at(0, &mut buffer).await?;
        assert!(matches!(len, 0 | 800) && buffer == [buffer[0]; 200], "{len} bytes: {buffer:?}");
        writing.await?;
    }
    file.close().await?;
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 3, flavor = multi_thread)]
async fn all_ranks_open_the_same_file_while_another_job_replaces_it(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let path = directory.path.join("data");
    let group = comm.split(Some(comm.rank() / 2), 0).await?.unwrap();
    for generation in 0..100u8 {
        if comm.rank() == 2 {
            fs::write(directory.path.join("new"), [generation]).unwrap();
        }
        comm.barrier().await?;
        if comm.rank() == 2 {
            std::thread::sleep(Duration::from_micros(10 * u64::from(generation)));
            fs::rename(directory.path.join("new"), &path).unwrap();
        } else if generation > 0 {
            let (mut file, mut value) = (File::open(&group, &path).await?, 0u8);
            file.read_at(0, &mut value).await?;
            file.agree("the generation", Ok(value)).await?;
        }
    }
    directory.finish(&["data"]).await
}

/// The write waits in a system call for a lock, which only this same thread releases.
#[rankwise::test(ranks = 1)]
async fn a_blocked_call_does_not_block_its_worker(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    file.set_atomic(true).await?;
    let holder = fs::File::open(file.path()).unwrap();
    let whole_file =
        libc::flock { l_type: libc::F_RDLCK as i16, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    // SAFETY: the command takes a pointer to a `flock`.
    assert_eq!(unsafe { libc::fcntl(holder.as_raw_fd(), libc::F_OFD_SETLK, &whole_file) }, 0);

    let mut writing = Box::pin(file.write_at(0, b"plain"));
    assert!(timeout(Duration::from_millis(20), &mut writing).await.is_err());
    drop(holder);
    writing.await?;
    assert_eq!(fs::read(file.path()).unwrap(), b"plain");
    // A task of its own shows that the futures are `Send`.
    tokio::spawn(async move { file.write_at_all(0, b"other").await.and(file.close().await) })
        .await
        .unwrap()?;
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 2)]
async fn started_calls_keep_their_order_and_close_waits_for_them(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let path = directory.path.join("data");
    let mut file = File::create(&comm, &path).await?;
    file.set_view(FileView::new(comm.rank() as u64, &Layout::of::<u8>().resized(0, 2)?)?);
    for value in 0..20u8 {
        drop(file.iwrite_at_all(0, vec![value; 100 - usize::from(value)]));
        drop(file.iwrite_at(100 + u64::from(value), vec![value]));
    }
    file.close().await?;
    let expected = [19; 80].into_iter().chain((0..20).rev()).chain(0..20);
    assert_eq!(
        fs::read(&path).unwrap(),
        expected.flat_map(|value| [value; 2]).collect::<Vec<u8>>()
    );
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 2)]
async fn a_dropped_collective_call_fails_the_other_ranks(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    if comm.rank() == 0 {
        assert!(timeout(Duration::from_millis(5), file.write_at_all(0, &1u8)).await.is_err());
    }
    comm.barrier().await?;
    if comm.rank() == 1 {
        // The dropped call may have sent its part, and then it is the next call that fails.
        let result = file.write_at_all(0, &1u8).await.and(file.sync().await);
        assert!(matches!(result, Err(Error::Abandoned { rank: 0, .. })), "{result:?}");
    } else {
        assert!(file.sync().await.is_err());
    }
    directory.finish(&["data"]).await
}
