//! The work that `bench/scaling` counts under callgrind.
//!
//! `scaling probe CALLS` is a rank of a real job. `scaling CASE:BYTES RANKS CALLS` simulates a host.

use rankwise::sim::{Model, Sim};
use rankwise::{Any, Comm, Result, op::Sum};

const USAGE: &str = "usage: scaling probe CALLS | scaling CASE:BYTES RANKS CALLS";

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let parse = |text: &str| text.parse::<usize>().expect(USAGE);
    match &arguments[..] {
        [mode, calls] if mode == "probe" => probe_real_job(parse(calls)),
        [case, ranks, calls] => {
            let (name, bytes) = case.split_once(':').expect(USAGE);
            let simulation = Sim::new(parse(ranks)).hosts(|_| 0).model(Model::default());
            let run = simulation.run(async |comm, _| {
                let algorithm = repeat_collective(&comm, name, parse(bytes), parse(calls)).await?;
                comm.finalize().await.map(|()| algorithm)
            });
            let first = run.expect("the simulation ends").results.swap_remove(0);
            println!("{}", first.expect("rank 0 is not killed")?);
            Ok(())
        }
        _ => panic!("{USAGE}"),
    }
}

/// Returns the name of the algorithm.
async fn repeat_collective(comm: &Comm, name: &str, bytes: usize, calls: usize) -> Result<String> {
    let mut block = vec![1u64; bytes / size_of::<u64>()];
    let has_blocks = ["allgather", "alltoall", "reduce_scatter"].contains(&name);
    let mut blocks = block.repeat(if has_blocks { comm.size() } else { 1 });
    let mut output = blocks.clone();
    for _ in 0..calls {
        match name {
            "barrier" => comm.barrier().await?,
            "bcast" => comm.bcast(&mut block, 0).await?,
            "reduce" => comm.reduce_into(&block, &mut output, Sum, 0).await?,
            "allreduce" => comm.allreduce_into(&block, &mut output, Sum).await?,
            "scan" => comm.scan_into(&block, &mut output, Sum).await?,
            "gather" => drop::<Option<Vec<u64>>>(comm.gather(&block, 0).await?),
            "allgather" => comm.allgather_into(&block, &mut blocks).await?,
            "alltoall" => comm.alltoall_into(&blocks, &mut output).await?,
            "reduce_scatter" => comm.reduce_scatter_block_into(&blocks, &mut block, Sum).await?,
            _ => panic!("{name} is not a case"),
        }
    }
    Ok(comm.last_algorithm().unwrap_or_default().to_string())
}

/// Rank 0 has heard from every rank, and then polls while the others wait for it.
fn probe_real_job(calls: usize) -> Result<()> {
    let comm = rankwise::init().wait()?;
    if comm.rank() == 0 {
        (1..comm.size()).try_for_each(|peer| comm.recv::<u8>(peer, 0).wait().map(drop))?;
        count_probes(&comm, calls)?;
        (1..comm.size()).try_for_each(|peer| comm.send(&0u8, peer, 0).wait())?;
    } else {
        comm.send(&0u8, 0, 0).wait()?;
        comm.recv::<u8>(0, 0).wait()?;
    }
    comm.finalize().wait()
}

/// callgrind counts only within this function.
#[inline(never)]
fn count_probes(comm: &Comm, calls: usize) -> Result<()> {
    (0..calls).try_for_each(|_| comm.iprobe(Any, 1).map(|found| assert!(found.is_none())))
}
