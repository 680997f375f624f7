//! The shared file pointer.

use std::fs;
use std::io::SeekFrom;

use rankwise::{Comm, Result};
use rankwise_io::File;

use crate::Directory;

#[rankwise::test(ranks = [1, 3], transports = [shm, tcp])]
async fn shared_writes_never_overlap_and_ordered_ones_follow_in_rank_order(
    comm: Comm,
) -> Result<()> {
    const RECORD_COUNT: usize = 40;
    let (directory, rank, size) = (Directory::create(&comm).await?, comm.rank(), comm.size());
    let mut file = File::create(&comm, directory.path.join("log")).await?;
    for index in 0..RECORD_COUNT {
        file.write_shared(&[rank as u8, index as u8]).await?;
    }
    file.write_ordered(&vec![rank as u8; rank + 1]).await?;
    let bytes = fs::read(file.path()).unwrap();
    let (records, ordered) = bytes.split_at(2 * RECORD_COUNT * size);
    let own_records = records.chunks(2).filter(|record| record[0] == rank as u8);
    assert!(own_records.map(|record| usize::from(record[1])).eq(0..RECORD_COUNT));
    assert_eq!(ordered, (0..size).flat_map(|rank| vec![rank as u8; rank + 1]).collect::<Vec<_>>());
    assert_eq!(file.get_shared_position().await?, bytes.len() as u64);

    assert_eq!(
        file.seek_shared(SeekFrom::End(-(ordered.len() as i64))).await?,
        records.len() as u64
    );
    let mut buffer = vec![9u8; rank + 1];
    assert_eq!(file.read_ordered(&mut buffer).await?, rank + 1);
    assert_eq!(buffer, vec![rank as u8; rank + 1]);
    assert_eq!(file.read_shared(&mut buffer).await?, 0);

    file.seek_shared(SeekFrom::Start(0)).await?;
    file.read_shared(&mut 0u16).await?;
    assert_eq!(file.seek_shared(SeekFrom::Current(-1)).await?, 2 * size as u64 - 1);
    assert!(file.seek_shared(SeekFrom::Current(-100)).await.is_err());
    file.close().await?;
    directory.finish(&["log"]).await
}
