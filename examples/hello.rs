//! Every rank says where it runs, and all of them add up their numbers.
//!
//! `cargo run --release -- -n 8 --example hello`

use rankwise::{Comm, Result, op::Sum};

#[rankwise::main]
async fn main(comm: Comm) -> Result<()> {
    println!("hello from rank {} of {} on {}", comm.rank(), comm.size(), comm.host_name());
    let total = sum_of_ranks(&comm).await?;
    if comm.rank() == 0 {
        println!("hello: the ranks add up to {total}");
    }
    Ok(())
}

async fn sum_of_ranks(comm: &Comm) -> Result<usize> {
    let total = comm.allreduce(&comm.rank(), Sum).await?;
    assert_eq!(total, (0..comm.size()).sum::<usize>());
    Ok(total)
}

#[cfg(test)]
#[rankwise::test(ranks = [1, 4])]
async fn the_ranks_add_up(comm: Comm) -> Result<()> {
    sum_of_ranks(&comm).await.map(drop)
}
