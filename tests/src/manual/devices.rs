use rankwise::datatype::device::cuda::cudarc::driver::CudaContext;
use rankwise::{Comm, Layout, ViewMut, op::Sum};

async fn step(comm: Comm) -> Result<(), Box<dyn std::error::Error>> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let mut matrix = stream.clone_htod(&vec![1.0f32; 64 * 64])?;
    comm.allreduce_in_place(&mut matrix, Sum).await?;

    let column = Layout::vector(64, 1, 64, &Layout::of::<f32>())?;
    comm.bcast(&mut ViewMut::within(&mut matrix, 5, &column)?, 0).await?;
    Ok(())
}
