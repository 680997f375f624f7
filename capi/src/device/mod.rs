//! GPU memory: whether a buffer may be in it, and what programs ask about its support.

use crate::abi;
use crate::errors::{Outcome, fail};
use crate::pointer::Ptr;

#[cfg(feature = "cuda")]
pub mod driver;

/// Whether CUDA buffers work, which takes this library's feature and the machine's driver.
pub fn supports_cuda() -> bool {
    cfg_select! {
        feature = "cuda" => rankwise::datatype::device::cuda::has_driver(),
        _ => false,
    }
}

pub fn supports_other_devices() -> bool {
    false
}

pub fn query_support(gpu_type: i32, is_supported: Ptr<i32>) -> Outcome {
    is_supported.write(match gpu_type {
        abi::X_GPU_SUPPORT_CUDA => supports_cuda(),
        abi::X_GPU_SUPPORT_ZE | abi::X_GPU_SUPPORT_HIP => supports_other_devices(),
        _ => {
            return Err(fail!(
                ERR_ARG,
                "gpu_type is {gpu_type}, which is no MPIX_GPU_SUPPORT_ constant"
            ));
        }
    })
}
