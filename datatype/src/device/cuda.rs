//! CUDA memory as buffers: cudarc's slices and views, and plain addresses.
//!
//! The driver is loaded when it is first needed, unless another crate makes cudarc link it.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{from_mut, null_mut};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

pub use cudarc;
use cudarc::driver::sys::{self, CUmemorytype, CUpointer_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut,
    DeviceSlice, DriverError, result,
};

use super::{CHUNK, Device, DeviceError, Direction, Fence, Rows};
use crate::{Buffer, BufferMut, Collect, Datatype, OwnedBuffer, RawBuffer, zeroed_vec};

/// The handles `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
const LEGACY: usize = 1;
const PER_THREAD: usize = 2;

impl From<DriverError> for DeviceError {
    fn from(error: DriverError) -> DeviceError {
        DeviceError(match error.error_string() {
            Ok(text) => format!("{:?} ({})", error.0, text.to_string_lossy()),
            Err(_) => format!("{:?}", error.0),
        })
    }
}

/// Runs `work` in a context, and leaves the thread's own current context as it was.
fn within<T>(
    context: &CudaContext,
    work: impl FnOnce() -> Result<T, DriverError>,
) -> Result<T, DeviceError> {
    // SAFETY: the context is alive.
    unsafe { sys::cuCtxPushCurrent_v2(context.cu_ctx()) }.result()?;
    let result = work();
    // SAFETY: this pops what was pushed above.
    unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) }.result()?;
    Ok(result?)
}

fn describe(direction: Direction, chunk: *mut u8, rows: &Rows) -> sys::CUDA_MEMCPY2D {
    let host = (CUmemorytype::CU_MEMORYTYPE_HOST, rows.step);
    let device = (CUmemorytype::CU_MEMORYTYPE_DEVICE, rows.pitch);
    let (from, to) = if direction == Direction::Upload { (host, device) } else { (device, host) };
    // Of each side's two addresses, the driver reads the one that its memory type names.
    let (first, address) = (chunk.wrapping_add(rows.offset).cast(), rows.address as u64);
    sys::CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: from.0,
        srcHost: first,
        srcDevice: address,
        srcArray: null_mut(),
        srcPitch: from.1,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: to.0,
        dstHost: first,
        dstDevice: address,
        dstArray: null_mut(),
        dstPitch: to.1,
        WidthInBytes: rows.width,
        Height: rows.count,
    }
}

// SAFETY: the copies are of just the rows, and the fence is an event behind them in their stream.
unsafe impl Device for CudaStream {
    unsafe fn pin(&self, chunk: *mut u8) -> Result<(), DeviceError> {
        // Unlike memory from `cuMemHostAlloc`, a registered chunk outlives its context.
        let flags = sys::CU_MEMHOSTREGISTER_PORTABLE;
        // SAFETY: the chunk is this long, and is never freed.
        let register = || unsafe { sys::cuMemHostRegister_v2(chunk.cast(), CHUNK, flags) }.result();
        within(self.context(), register)
    }

    unsafe fn copy(
        &self,
        direction: Direction,
        chunk: *mut u8,
        rows: &[Rows],
    ) -> Result<Fence, DeviceError> {
        // Any thread may get here, and the legacy stream is in order with every thread's own.
        let stream = match self.cu_stream().addr() {
            PER_THREAD => std::ptr::without_provenance_mut(LEGACY),
            _ => self.cu_stream(),
        };
        let context = self.context().clone();
        let event = within(&context, || {
            // This also reports what cudarc has kept of a failure to wait for another stream.
            let event = context.new_event(None)?;
            // SAFETY: the caller vouches for the rows, whose pitches are within CUDA's limits.
            unsafe {
                for rows in rows {
                    sys::cuMemcpy2DAsync_v2(&describe(direction, chunk, rows), stream).result()?;
                }
                result::event::record(event.cu_event(), stream)?;
            }
            Ok(event)
        })?;
        Ok(Box::new(move || within(&context, move || event.synchronize())))
    }
}

fn raw_of<T: Datatype>(address: sys::CUdeviceptr, memory: &impl DeviceSlice<T>) -> RawBuffer {
    let first = std::ptr::without_provenance_mut(address as usize);
    <T as Datatype>::raw(first, memory.len()).on(memory.stream().clone())
}

macro_rules! readable {
    ($($type:ty),*) => {$(
        // SAFETY: the buffer is the borrowed memory, on a stream that has waited for its writers.
        unsafe impl<T: Datatype> Buffer for $type {
            type Element = T;

            fn raw(&self) -> RawBuffer {
                raw_of(self.device_ptr(DeviceSlice::stream(self)).0, self)
            }
        }

        impl<T: Datatype> Collect for $type {
            type Owned = Vec<T>;

            fn zeroed_like(&self) -> Vec<T> {
                zeroed_vec(self.len())
            }
        }
    )*};
}

macro_rules! writable {
    ($($type:ty),*) => {$(
        // SAFETY: likewise, and the stream has waited for its readers too.
        unsafe impl<T: Datatype> BufferMut for $type {
            fn raw_mut(&mut self) -> RawBuffer {
                let stream = DeviceSlice::stream(self).clone();
                let address = self.device_ptr_mut(&stream).0;
                raw_of(address, self)
            }
        }
    )*};
}

readable!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
writable!(CudaSlice<T>, CudaViewMut<'_, T>);

// SAFETY: the elements stay where they are on the device.
unsafe impl<T: Datatype> OwnedBuffer for CudaSlice<T> {}

/// Whether this machine has NVIDIA's driver.
pub fn has_driver() -> bool {
    // cudarc has such a function in only one of its linking modes, and the application chooses.
    static PRESENT: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: loading the driver runs only its own initialisers.
        !unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY) }.is_null()
    });
    *PRESENT
}

/// `buffer` as a device buffer if its first byte is in a GPU's memory, and otherwise as it is.
/// Its copies go through the default stream of that GPU's primary context.
#[inline]
pub fn recognise(buffer: RawBuffer) -> Result<RawBuffer, DeviceError> {
    if !has_driver() || buffer.is_empty() {
        return Ok(buffer);
    }
    Ok(match ordinal_of(buffer.find_run(0, 1).0)? {
        Some(ordinal) => buffer.on(default_stream(ordinal)?),
        None => buffer,
    })
}

/// The GPU that holds an address.
fn ordinal_of(address: usize) -> Result<Option<usize>, DriverError> {
    use CUpointer_attribute::*;
    use CUresult::*;
    let (mut memory, mut ordinal): (c_uint, c_int) = (0, 0);
    let mut asked = [CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL];
    let mut answers: [*mut c_void; 2] =
        [from_mut(&mut memory).cast(), from_mut(&mut ordinal).cast()];
    let (asked, answers) = (asked.as_mut_ptr(), answers.as_mut_ptr());
    // SAFETY: each answer has its attribute's type, and the address is only looked up.
    match unsafe { sys::cuPointerGetAttributes(2, asked, answers, address as u64) } {
        // A program that is not using CUDA has no device memory.
        CUDA_ERROR_NOT_INITIALIZED
        | CUDA_ERROR_DEINITIALIZED
        | CUDA_ERROR_NO_DEVICE
        | CUDA_ERROR_STUB_LIBRARY
        | CUDA_ERROR_INVALID_CONTEXT
        | CUDA_ERROR_INVALID_VALUE => return Ok(None),
        status => status.result()?,
    }
    Ok((memory == CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint).then_some(ordinal as usize))
}

/// One stream for each GPU, so that the blocks of a buffer are seen to share it.
fn default_stream(ordinal: usize) -> Result<Arc<CudaStream>, DriverError> {
    static STREAMS: Mutex<BTreeMap<usize, Arc<CudaStream>>> = Mutex::new(BTreeMap::new());
    let mut streams = STREAMS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(stream) = streams.get(&ordinal) {
        return Ok(stream.clone());
    }
    let current = result::ctx::get_current()?.unwrap_or(null_mut());
    let context = CudaContext::new(ordinal);
    // SAFETY: this puts back the program's context, which cudarc has just replaced.
    unsafe { result::ctx::set_current(current) }?;
    Ok(streams.entry(ordinal).or_insert(context?.default_stream()).clone())
}
