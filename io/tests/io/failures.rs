//! A failure on any rank is an error on every rank, with the path and the cause.

use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rankwise::{Comm, Layout, Result};
use rankwise_io::{File, FileView, Hints};

use crate::Directory;

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, fragments: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(fragments.iter().all(|fragment| message.contains(fragment)), "{message}");
}

#[rankwise::test(ranks = 3)]
async fn a_failed_open_fails_every_rank(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let (path, missing) = (directory.path.join("data"), directory.path.join("missing/data"));
    assert_fails(
        File::create(&comm, &missing).await,
        &["cannot open", "missing/data", "No such file"],
    );
    assert_fails(File::replace(&comm, &missing).await, &["missing/data", "No such file"]);
    assert_fails(File::open(&comm, &directory.path).await, &["Is a directory"]);
    assert_fails(File::replace(&comm, &directory.path).await, &["not a regular file"]);
    let own_path = if comm.rank() == 2 { &missing } else { &path };
    assert_fails(File::create(&comm, own_path).await, &["rank 2", "missing/data"]);
    let options = File::options().write(true);
    assert_fails(options.create_new(true).open(&comm, &path).await, &["File exists"]);
    assert_fails(
        options.read(comm.rank() == 1).open(&comm, &path).await,
        &["read: true", "read: false"],
    );
    options.delete_on_close(true).open(&comm, &path).await?.close().await?;
    directory.finish(&[]).await
}

#[rankwise::test(ranks = 3)]
async fn a_full_device_fails_every_rank(comm: Comm) -> Result<()> {
    let mut file = File::options().write(true).open(&comm, "/dev/full").await?;
    let expected = ["cannot write /dev/full", "No space left"];
    assert_fails(file.write_at(0, &1u8).await, &expected);
    assert_fails(file.write_at_all(0, &vec![1u8; comm.rank() / 2]).await, &expected);
    file.set_hints(Hints { buffer_size: 64, aggregator_count: 1 });
    file.set_view(FileView::new(comm.rank() as u64, &Layout::of::<u8>().resized(0, 3)?)?);
    assert_fails(file.write_at_all(0, &[1u8; 1000]).await, &expected);
    assert_fails(file.iwrite_at_all(0, vec![1u8; 1000]).await, &expected);
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn misuse_fails_every_rank_and_leaves_the_file_usable(comm: Comm) -> Result<()> {
    let (directory, rank) = (Directory::create(&comm).await?, comm.rank() as u64);
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    assert_fails(file.set_size(10 + rank).await, &["set_size with 10", "set_size with 11"]);
    assert_fails(file.write_at_all(rank << 63, &1u8).await, &["position 9223372036854775808"]);
    let result = if rank == 0 { file.sync().await } else { file.write_at_all(0, &1u8).await };
    assert_fails(result, &["sync", "write_at_all"]);
    assert_fails(FileView::new(3, &Layout::hindexed(&[(1, -4)], &Layout::of::<u8>())?), &["-1..0"]);
    file.preallocate(100).await?;
    file.preallocate(10).await?;
    assert_eq!(file.get_size().await?, 100);

    let mut reader = File::open(&comm, file.path()).await?;
    assert_fails(reader.write_at_all(0, &1u8).await, &["not open for writing"]);
    assert_fails(reader.set_size(0).await, &["not open for writing"]);
    file.close().await?;
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 2)]
async fn a_replacement_appears_only_at_close_and_keeps_links_and_permissions(
    comm: Comm,
) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let (path, link) = (directory.path.join("data"), directory.path.join("link"));
    if comm.rank() == 0 {
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        fs::write(directory.path.join("data.partial"), "left by a crash").unwrap();
        symlink("data", &link).unwrap();
    }
    for expected in ["old", "01"] {
        let mut file = File::replace(&comm, &link).await?;
        file.write_ordered(&(b'0' + comm.rank() as u8)).await?;
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_fails(File::replace(&comm, &path).await, &["being written by another call"]);
        if expected == "old" {
            drop(file)
        } else {
            file.close().await?
        }
        assert_eq!(fs::read_to_string(&link).unwrap(), expected);
    }
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(link.is_symlink());
    directory.finish(&["data", "link"]).await
}
