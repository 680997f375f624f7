//! Pinned host memory, in chunks that are reused because pinning is slow.

use std::sync::{Mutex, PoisonError};

use super::{Device, DeviceError, Direction, Fence, Rows};

/// The bytes of a chunk, which is the most that one copy moves.
pub const CHUNK: usize = 256 << 10;

/// Aligned to the largest page of any supported machine, so that no page is pinned twice.
#[repr(C, align(65536))]
struct Pages([u8; CHUNK]);

/// The addresses of the chunks that nobody is using.
static SPARE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub(super) struct Chunk {
    address: usize,
    fence: Option<Fence>,
    /// After a failure a device may still be using the memory, so it is never used again.
    lost: bool,
}

impl Chunk {
    pub fn take(device: &dyn Device) -> Result<Chunk, DeviceError> {
        let spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let address = match spare {
            Some(address) => address,
            // SAFETY: zeros are valid pages, which are leaked once they are pinned.
            None => unsafe {
                let mut pages = Box::<Pages>::new_zeroed().assume_init();
                device.pin(pages.0.as_mut_ptr())?;
                Box::into_raw(pages).expose_provenance()
            },
        };
        Ok(Chunk { address, fence: None, lost: false })
    }

    fn memory(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// Its bytes, once its copies are over.
    pub fn bytes(&mut self) -> Result<&mut [u8], DeviceError> {
        if let Some(fence) = self.fence.take() {
            fence()?;
            self.lost = false;
        }
        assert!(!self.lost, "a buffer drops its chunks when one fails");
        // SAFETY: this chunk owns the memory, and no copy is using it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.memory(), CHUNK) })
    }

    /// Starts copies to or from an idle chunk.
    ///
    /// # Safety
    /// The rows are valid on the device, and lie within a chunk on the host.
    pub unsafe fn start(
        &mut self,
        device: &dyn Device,
        direction: Direction,
        rows: &[Rows],
    ) -> Result<(), DeviceError> {
        self.lost = true;
        // SAFETY: by this function's contract, and `bytes` waits for the fence.
        self.fence = Some(unsafe { device.copy(direction, self.memory(), rows) }?);
        Ok(())
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if self.fence.take().map_or(!self.lost, |fence| fence().is_ok()) {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).push(self.address);
        }
    }
}
