//! One operation of each case.

use std::time::{Duration, Instant};

use rankwise::op::Sum;
use rankwise::{Comm, Result, View, ViewMut};

use super::memory::take_vector;
use super::{Bench, Case, WINDOW};

const NOTHING: [u8; 0] = [];

/// The odd rank of a pair tells the even one that it is ready.
async fn acknowledge(comm: &Comm) -> Result<()> {
    match comm.rank() % 2 {
        1 => comm.send(&NOTHING, comm.rank() ^ 1, 0).await,
        _ => comm.recv_into(&mut [0u8; 0], comm.rank() ^ 1, 0).await.map(drop),
    }
}

impl Bench<'_> {
    pub(super) async fn run_case(&mut self) -> Result<()> {
        let (comm, count) = (self.comm, self.count);
        let (rank, ranks) = (comm.rank(), comm.size());
        let (partner, even) = (rank ^ 1, rank % 2 == 0);
        self.root = if self.root + 1 == ranks { 0 } else { self.root + 1 };
        let root = self.root;
        let (input, output) = (self.input.elements(), self.output.elements());
        match self.case {
            Case::Pingpong => {
                if even {
                    comm.send(&input[..count], partner, 0).await?;
                }
                comm.recv_into(&mut output[..count], partner, 0).await?;
                if !even {
                    comm.send(&input[..count], partner, 0).await?;
                }
            }
            Case::Echo => {
                if rank == 0 && output[0] < 0.0 {
                    output[..count].copy_from_slice(&input[..count]);
                }
                if even {
                    comm.send(&output[..count], partner, 0).await?;
                }
                comm.recv_into(&mut output[..count], partner, 0).await?;
                if !even {
                    comm.send(&output[..count], partner, 0).await?;
                }
            }
            Case::Column => {
                let column = View::new(input, 1, &self.every_second)?;
                if even {
                    comm.send(&column, partner, 0).await?;
                }
                let mut into = ViewMut::new(output, 1, &self.every_second)?;
                comm.recv_into(&mut into, partner, 0).await?;
                if !even {
                    comm.send(&column, partner, 0).await?;
                }
            }
            Case::Stream => {
                let blocks = input.chunks(count.max(1)).zip(output.chunks_mut(count.max(1)));
                comm.scope(|s| {
                    for (input, output) in blocks.take(WINDOW) {
                        match even {
                            true => s.send(&input[..count], partner, 1),
                            false => s.recv_into(&mut output[..count], partner, 1),
                        }
                    }
                })
                .await?;
                acknowledge(comm).await?;
            }
            Case::Posted if even => {
                acknowledge(comm).await?;
                for at in (0..count).rev() {
                    comm.send(&input[at], partner, at as u32 + 1).await?;
                }
            }
            Case::Posted => {
                comm.scope(|s| {
                    (1..)
                        .zip(&mut output[..count])
                        .for_each(|(tag, x)| s.recv_into(x, partner, tag));
                    s.send(&NOTHING, partner, 0);
                })
                .await?;
            }
            Case::Unexpected => {
                if even {
                    let sends = (1..).zip(&input[..count]);
                    comm.scope(|s| sends.for_each(|(tag, x)| s.send(x, partner, tag))).await?;
                } else {
                    for at in (0..count).rev() {
                        comm.recv_into(&mut output[at], partner, at as u32 + 1).await?;
                    }
                }
                acknowledge(comm).await?;
            }
            Case::Halo => {
                let (left, right) = ((rank + ranks - 1) % ranks, (rank + 1) % ranks);
                let (from_left, from_right) = output[..2 * count].split_at_mut(count);
                let edge = &input[..count];
                comm.scope(|s| {
                    s.recv_into(from_left, left, 1);
                    s.recv_into(from_right, right, 2);
                    s.send(edge, right, 1);
                    s.send(edge, left, 2);
                })
                .await?;
            }
            Case::Barrier => comm.barrier().await?,
            Case::Bcast => {
                let data = if rank == root { input } else { output };
                comm.bcast(&mut data[..count], root).await?;
            }
            Case::Reduce => {
                comm.reduce_into(&input[..count], &mut output[..count], Sum, root).await?
            }
            Case::Allreduce => {
                comm.allreduce_into(&input[..count], &mut output[..count], Sum).await?
            }
            Case::Scan => {
                comm.scan_into(&input[..count], &mut output[..count], Sum).await?;
                comm.barrier().await?;
            }
            Case::Allgather => {
                comm.allgather_into(&input[..count], &mut output[..count * ranks]).await?
            }
            Case::Gatherv => {
                let output = &mut output[..count * ranks];
                comm.gatherv_into(&input[..count], output, &self.counts, root).await?;
            }
            Case::Alltoall => {
                comm.alltoall_into(&input[..count * ranks], &mut output[..count * ranks]).await?;
            }
            Case::ReduceScatter => {
                let (input, output) = (&input[..count * ranks], &mut output[..count]);
                comm.reduce_scatter_into(input, output, &self.counts, Sum).await?;
            }
            Case::Late => {
                let until = Instant::now() + Duration::from_micros(self.size as u64);
                while rank == root && Instant::now() < until {}
                comm.barrier().await?;
            }
            Case::Ireduce | Case::Iallreduce | Case::Overlap => {
                let (input, output) =
                    (take_vector(&mut self.input.vector), take_vector(&mut self.output.vector));
                let request = match self.case {
                    Case::Ireduce => comm.ireduce_into(input, output, Sum, root),
                    _ => comm.iallreduce_into(input, output, Sum),
                };
                if self.case == Case::Overlap {
                    let start = Instant::now();
                    std::thread::sleep(Duration::from_millis(10));
                    self.napped += start.elapsed();
                }
                (self.input.vector, self.output.vector) = request.await?;
            }
        }
        Ok(())
    }
}
