//! Times a cached move of a square `f64` array from row blocks to column blocks.
//!
//! `redistribute [SIDE [ROUNDS]]`, under a launcher. `redistribute.c` does the same by hand.

mod timing;

use rankwise::{Comm, op::Sum};
use rankwise_array::{Distribution, GlobalArray, Split, gmove, ndarray::Ix2};

#[rankwise::main]
async fn main(comm: Comm) -> Result<(), Box<dyn std::error::Error>> {
    let ([side, rounds], ranks) = (timing::arguments([4096, 31])?, comm.size());
    let rows = Distribution::new([Split::block(side, ranks), Split::whole(side)])?;
    let columns = Distribution::new([Split::whole(side), Split::block(side, ranks)])?;
    let value = |(i, j)| (i * side + j) as f64;
    let source = GlobalArray::<f64, Ix2>::from_fn(&comm, &rows, value)?;
    let mut target = GlobalArray::<f64, Ix2>::zeros(&comm, &columns)?;

    gmove(&mut target, .., &source, ..).await?;
    target.local_mut().fill(-1.0);
    let median = timing::median(&comm, rounds, async || gmove(&mut target, .., &source, ..).await);
    let median = median.await?;

    let mut wrong = 0usize;
    target.for_each_mut(|index, cell| wrong += usize::from(*cell != value(index)));
    let wrong = comm.allreduce(&wrong, Sum).await?;
    if wrong > 0 {
        return Err(format!("{wrong} elements are wrong").into());
    }
    if comm.rank() == 0 {
        println!("gmove {side} x {side} f64, {ranks} ranks: {median:.3} ms");
    }
    Ok(())
}
