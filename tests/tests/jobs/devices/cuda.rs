//! The suite on a real GPU.

use std::sync::Arc;

use rankwise::datatype::device::cuda::cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, DevicePtr,
};
use rankwise::datatype::device::cuda::recognise;
use rankwise::testing::TestResult;
use rankwise::{Buffer, Comm, Datatype};

use super::{Gpu, suite};

impl Gpu for Arc<CudaStream> {
    type Array = CudaSlice<i64>;

    fn array(&self, values: &[i64]) -> CudaSlice<i64> {
        self.clone_htod(values).unwrap()
    }

    fn overwrite_later(&self, array: &mut CudaSlice<i64>, values: &[i64]) {
        self.memcpy_dtod(&self.array(values), array).unwrap();
    }

    fn values(&self, array: &CudaSlice<i64>) -> Vec<i64> {
        let values = self.clone_dtoh(array).unwrap();
        self.synchronize().unwrap();
        values
    }
}

#[rankwise::test(ranks = 3, transports = [shm, tcp], timeout = "5min")]
#[ignore = "it needs an NVIDIA GPU"]
async fn cuda_memory_passes_the_suite(comm: Comm) -> TestResult {
    let gpu = CudaContext::new(0)?.new_stream()?;
    suite::messages(&comm, &gpu).await?;
    suite::moves(&comm, &gpu).await?;
    suite::collectives(&comm, &gpu).await?;

    let array = gpu.array(&[4, 5, 6]);
    gpu.synchronize()?;
    let first = std::ptr::without_provenance_mut(array.device_ptr(&gpu).0 as usize);
    let (found, mut bytes) = (recognise(<i64 as Datatype>::raw(first, 3))?, [0; 24]);
    assert!(found.contiguous(0, 24).is_none());
    // SAFETY: the array is alive, and this long.
    unsafe { found.pack(0, &mut bytes) };
    assert_eq!(bytes, bytemuck::bytes_of(&[4i64, 5, 6]));
    assert!(recognise(bytes.raw())?.contiguous(0, 24).is_some());
    Ok(())
}

#[test]
fn host_memory_stays_host_memory_with_or_without_a_driver() {
    let values = vec![1u8; 8];
    let found = recognise(values.raw()).unwrap();
    assert_eq!(found.contiguous(0, 8), Some(values.as_ptr().cast_mut()));
}
