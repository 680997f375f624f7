//! Moves too large for one frame, between real processes.

use rankwise::{Comm, Result};
use rankwise_array::ndarray::Ix2;
use rankwise_array::{Distribution, GlobalArray, Split, gmove_within, igmove, section};

#[rankwise::test(ranks = 3, transports = [shm, tcp])]
async fn a_large_array_is_redistributed_and_shifted(comm: Comm) -> Result<()> {
    const SIDE: usize = 700;
    let value = |(i, j)| (i * SIDE + j) as f64;
    let rows = Distribution::new([Split::block(SIDE, 3), Split::whole(SIDE)])?;
    let columns = Distribution::new([Split::whole(SIDE), Split::block_cyclic(SIDE, 150, 3)])?;
    let source = GlobalArray::<f64, Ix2>::from_fn(&comm, &rows, value)?;
    let target = GlobalArray::<f64, Ix2>::zeros(&comm, &columns)?;
    let (mut target, _) = igmove(target, .., source, ..).wait()?;

    // A task of its own shows that the future is `Send`.
    let shifting = tokio::spawn(async move {
        let (into, from) = (section![.., 100..SIDE], section![.., 0..SIDE - 100]);
        gmove_within(&mut target, into, from).await.map(|()| target)
    });
    shifting.await.unwrap()?.for_each_mut(|(i, j), cell| {
        assert_eq!(*cell, value((i, j.checked_sub(100).unwrap_or(j))));
    });
    Ok(())
}
