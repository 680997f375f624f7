//! Shared buffers between real processes.

use rankwise::op::Sum;
use rankwise::testing::TestResult;
use rankwise::{Comm, Error, Shared};

/// Several bursts, and no whole number of chunks.
const LONG: usize = (9 << 20) / 8 + 77;

fn create_numbers(comm: &Comm, len: usize) -> rankwise::Result<Shared<u64>> {
    let mut buffer = comm.alloc_shared(len)?;
    buffer.iter_mut().zip(comm.rank() as u64..).for_each(|(element, value)| *element = value);
    Ok(buffer)
}

#[rankwise::test(ranks = [2, 3], transports = [shm, tcp], timeout = "5min")]
async fn long_messages_and_reductions_arrive_whole(comm: Comm) -> TestResult {
    let (rank, size) = (comm.rank(), comm.size());
    let (input, mut output) = (create_numbers(&comm, LONG)?, comm.alloc_shared::<u64>(LONG)?);
    let left = (rank + size - 1) % size;
    comm.sendrecv_into(&input, (rank + 1) % size, 0, &mut output, left, 0).await?;
    assert!(output.iter().copied().eq((left as u64..).take(LONG)));

    let sums = (0..LONG).map(|index| (size * index + size * (size - 1) / 2) as u64);
    comm.reduce_into(&input, &mut output, Sum, 1).await?;
    assert!(rank != 1 || output.iter().copied().eq(sums.clone()));
    comm.bcast(&mut output, 1).await?;
    assert!(output.iter().copied().eq(sums.clone()));
    assert!(comm.iallreduce_in_place(input, Sum).await?.into_iter().eq(sums));
    let stats = comm.stats();
    assert_eq!(stats.single_copy.messages > 0, stats.tcp.messages == 0);
    Ok(())
}

#[rankwise::test(ranks = 1)]
async fn allocation_gives_zeros_or_an_error_with_the_size(comm: Comm) -> TestResult {
    for len in [0, 1, 1000, 1 << 20, 1000, 1 << 20] {
        let mut buffer = comm.alloc_shared::<u8>(len)?;
        assert!(buffer == vec![0; len]);
        buffer.fill(1);
        buffer.push(1);
    }
    assert_eq!(
        comm.alloc_shared::<u16>(1 << 60),
        Err(Error::AllocationFailed { rank: 0, bytes: 1 << 61 })
    );
    assert_eq!(
        comm.alloc_shared::<u64>(usize::MAX),
        Err(Error::AllocationFailed { rank: 0, bytes: usize::MAX })
    );
    Ok(())
}

#[rankwise::test(ranks = 2)]
async fn a_forked_child_reads_its_parents_buffers_and_cannot_change_them(comm: Comm) -> TestResult {
    let mut buffers = [create_numbers(&comm, 100)?, create_numbers(&comm, 1 << 22)?];
    let expected = buffers.each_ref().map(|buffer| buffer.to_vec());
    // SAFETY: the child takes no lock and allocates nothing.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let is_readable = buffers == expected;
        buffers.iter_mut().for_each(|buffer| buffer.fill(0));
        drop(buffers);
        // SAFETY: it only ends the child.
        unsafe { libc::_exit(i32::from(!is_readable)) };
    }
    let mut status = -1;
    // SAFETY: the child is this process's.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert!(buffers == expected);
    Ok(())
}
