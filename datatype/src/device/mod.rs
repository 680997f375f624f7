//! Memory that the host cannot address, such as a GPU's.
//!
//! [`RawBuffer::on`](crate::RawBuffer::on) makes a buffer that is never contiguous, so whoever
//! moves its bytes packs and unpacks them, and that is where they are staged.

mod chunk;
#[cfg(feature = "cuda")]
pub mod cuda;
mod rows;
mod staging;

pub use chunk::CHUNK;
pub use rows::Rows;
pub(crate) use staging::Staged;

/// What a device said went wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DeviceError(pub String);

/// Which way a copy goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// From the device to the host.
    Download,
    /// From the host to the device.
    Upload,
}

/// Waits for the work that was queued before it was made, and fails if any of that did.
pub type Fence = Box<dyn FnOnce() -> Result<(), DeviceError> + Send>;

/// A device's queue of work, which runs in order: a stream, in CUDA's words.
///
/// # Safety
/// A copy touches only its rows, and no longer once a later fence has succeeded.
pub unsafe trait Device: Send + Sync + 'static {
    /// Prepares [`CHUNK`] bytes of host memory for copies. They are aligned to pages, never
    /// freed, and may later serve any device.
    ///
    /// # Safety
    /// `chunk` is such memory.
    unsafe fn pin(&self, chunk: *mut u8) -> Result<(), DeviceError>;

    /// Queues copies between the device and a chunk, and gives a fence behind them.
    ///
    /// # Safety
    /// The rows are valid on both sides, and the chunk is left alone until the fence succeeds.
    unsafe fn copy(
        &self,
        direction: Direction,
        chunk: *mut u8,
        rows: &[Rows],
    ) -> Result<Fence, DeviceError>;
}
