//! What every device must pass. The same calls on host memory say what is right.

use rankwise::datatype::device::CHUNK;
use rankwise::op::Sum;
use rankwise::testing::TestResult;
use rankwise::{Blocks, Comm, Layout, View, ViewMut};
use rankwise_array::{Distributed, Distribution, Split, gmove, gmove_within, section};

use super::{Gpu, numbers};

/// The elements in a chunk.
pub const FULL: usize = CHUNK / 8;

pub async fn messages(comm: &Comm, gpu: &impl Gpu) -> TestResult {
    let (rank, size) = (comm.rank(), comm.size());
    let (left, right) = ((rank + size - 1) % size, (rank + 1) % size);
    for len in [1, 100, FULL - 1, FULL, 3 * FULL + 5] {
        let (mut sent, mut received) = (gpu.array(&vec![-1; len]), gpu.array(&vec![-2; len + 1]));
        gpu.overwrite_later(&mut sent, &numbers(rank, len));
        gpu.overwrite_later(&mut received, &vec![-3; len + 1]);
        comm.sendrecv_into(&sent, right, 0, &mut received, left, 0).await?;
        assert!(gpu.values(&received) == [numbers(left, len), vec![-3]].concat(), "{len}");

        let sending = comm.isend(sent, right, 1);
        assert!(comm.recv::<i64>(left, 1).await?.0 == numbers(left, len), "{len}");
        let mut sent = sending.await?;
        comm.sendrecv_in_place(&mut sent, right, 2, left, 2).await?;
        assert!(gpu.values(&sent) == numbers(left, len), "{len}");
    }

    let (count, element) = (FULL / 2 + 1, Layout::of::<i64>());
    let threes = Layout::vector(count, 3, 5, &element)?;
    let singles = Layout::vector(3 * count, 1, 2, &element)?;
    let (source, mut expected) = (numbers(left, 5 * count), vec![-1; 6 * count]);
    let (sent, mut received) = (gpu.array(&numbers(rank, 5 * count)), gpu.array(&expected));
    let mut odd = ViewMut::within(&mut received, 1, &singles)?;
    comm.sendrecv_into(&View::within(&sent, 2, &threes)?, right, 3, &mut odd, left, 3).await?;
    (0..3 * count).for_each(|n| expected[1 + 2 * n] = source[2 + 5 * (n / 3) + n % 3]);
    assert!(gpu.values(&received) == expected);
    assert!(View::within(&sent, 3, &threes).is_err());
    Ok(())
}

pub async fn collectives(comm: &Comm, gpu: &impl Gpu) -> TestResult {
    let (rank, size, root) = (comm.rank(), comm.size(), comm.size() - 1);
    let ring = comm.cartesian(&[size], &[true]).await?.unwrap();
    macro_rules! same {
        ($input:pat = $reads:expr, $output:ident = $writes:expr => $call:expr) => {{
            let (read, mut expected) = (numbers(rank, $reads), numbers(size + rank, $writes));
            let (input, mut output) =
                (gpu.array(&[&read[..], &[0]].concat()), gpu.array(&expected));
            let whole = Layout::contiguous(read.len(), &Layout::of::<i64>())?;
            {
                let ($input, $output) = (&read, &mut expected);
                $call.await?;
            }
            {
                let ($input, $output) = (&View::within(&input, 0, &whole)?, &mut output);
                $call.await?;
            }
            assert!(gpu.values(&output) == expected, "{} of {}", stringify!($call), $writes);
        }};
    }
    for n in [2, FULL + 3] {
        let (all, counts) = (size * n, (0..size).map(|r| n - r % 2).collect::<Vec<_>>());
        let (own, total) = (counts[rank], counts.iter().sum());
        let displacements: Vec<_> = (0..size).rev().map(|r| r * (n + 1)).collect();
        let apart = |counts| Blocks::Displaced { counts, displacements: &displacements };
        let (equal, spread) = (vec![n; size], all + size);
        let (ragged, even) = (apart(&counts), apart(&equal));
        let column = Layout::vector(n, 1, size as isize, &Layout::of::<i64>())?;
        let columns: Vec<_> = (0..size).map(|r| (r, column.clone())).collect();
        let every_other = Layout::vector(n, 1, 2, &Layout::of::<i64>())?;
        let uneven = |a: i64, b: i64| a.wrapping_mul(3).wrapping_add(b);

        same!(_ = 0, o = n => comm.bcast(o, root));
        same!(i = n, o = all => comm.gather_into(i, o, root));
        same!(i = own, o = spread => comm.gatherv_into(i, o, ragged, root));
        same!(i = all, o = n => comm.scatter_into(i, o, root));
        same!(i = spread, o = own => comm.scatterv_into(i, o, ragged, root));
        same!(i = n, o = all => comm.allgather_into(i, o));
        same!(_ = 0, o = all => comm.allgather_in_place(o));
        same!(_ = 0, o = spread => comm.allgatherv_in_place(o, ragged));
        same!(i = all, o = all => comm.alltoall_into(i, o));
        same!(_ = 0, o = all => comm.alltoall_in_place(o));
        same!(i = all, o = spread => comm.alltoallv_into(i, o, &equal, even));
        same!(_ = 0, o = all => comm.alltoallw_in_place(o, &columns));
        same!(i = n, o = n => comm.reduce_into(i, o, Sum, root));
        same!(_ = 0, o = n => comm.reduce_in_place(o, Sum, root));
        same!(i = n, o = n => comm.allreduce_into(i, o, uneven));
        same!(_ = 0, o = 2 * n => comm.allreduce_in_place(&mut ViewMut::within(o, 1, &every_other)?, Sum));
        same!(i = all, o = n => comm.reduce_scatter_block_into(i, o, Sum));
        same!(i = total, o = own => comm.reduce_scatter_into(i, o, &counts, Sum));
        same!(_ = 0, o = n => comm.scan_in_place(o, Sum));
        same!(i = n, o = n => comm.exscan_into(i, o, Sum));
        same!(i = n, o = 2 * n => ring.neighbor_allgather_into(i, o));
        same!(i = 2 * n, o = 2 * n => ring.neighbor_alltoall_into(i, o));
    }
    Ok(())
}

pub async fn moves(comm: &Comm, gpu: &impl Gpu) -> TestResult {
    let (size, len) = (comm.size(), 2 * FULL + 7);
    let array = |split| {
        let distribution = Distribution::new([split])?;
        let stored = gpu.array(&vec![0; distribution.stored_len(comm.rank())]);
        Distributed::from_buffer(comm, &distribution, stored)
    };
    let (mut blocks, mut cyclic) =
        (array(Split::block(len, size))?, array(Split::cyclic(len, size))?);
    let mut expected = numbers(0, len);
    gmove(&mut blocks, .., &expected[..], ..).await?;
    gmove(&mut cyclic, .., &blocks, ..).await?;
    gmove_within(&mut cyclic, section![3..len], section![0..len - 3]).await?;
    expected.copy_within(..len - 3, 3);
    gmove(&mut cyclic, section![10..20], &blocks, section![0]).await?;
    expected[10..20].fill(numbers(0, 1)[0]);
    let own: Vec<_> = expected.into_iter().skip(comm.rank()).step_by(size).collect();
    assert!(gpu.values(cyclic.buffer()) == own);
    Ok(())
}
