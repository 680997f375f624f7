//! A device whose addresses fault on the host, and which does its work as late as it may.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard};

use rankwise::datatype::RawBuffer;
use rankwise::datatype::device::{CHUNK, Device, DeviceError, Direction, Fence, Rows};
use rankwise::{Buffer, BufferMut, Datatype, OwnedBuffer};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};

use super::Gpu;

enum Work {
    Copy(Direction, usize, Vec<Rows>),
    /// The program's own: it overwrites an allocation.
    Kernel(usize, Vec<u8>),
}

#[derive(Default)]
pub struct State {
    /// What each allocation holds, by its address.
    memory: BTreeMap<usize, Vec<u8>>,
    queue: VecDeque<Work>,
    finished: usize,
    pub pinned: BTreeSet<usize>,
    /// Calls of `copy`, and the two-dimensional copies in them.
    pub chunks: usize,
    pub copies: usize,
    /// The most work that has been queued at once.
    pub deepest: usize,
    /// After this much work has finished, no more does.
    pub breaks_at: Option<usize>,
    /// Whether `copy` refuses new work.
    pub refuses: bool,
}

impl State {
    fn run_until(&mut self, count: usize) -> Result<(), DeviceError> {
        while self.finished < count {
            if self.breaks_at == Some(self.finished) {
                return Err(DeviceError("it fell off the bus".into()));
            }
            match self.queue.pop_front().expect("the work was queued") {
                Work::Kernel(address, bytes) => drop(self.memory.insert(address, bytes)),
                Work::Copy(direction, chunk, all) => {
                    all.iter().for_each(|rows| self.run(direction, chunk, rows))
                }
            }
            self.finished += 1;
        }
        Ok(())
    }

    fn run(&mut self, direction: Direction, chunk: usize, rows: &Rows) {
        assert!(self.pinned.contains(&chunk) && rows.width <= rows.pitch.min(rows.step));
        let first = std::ptr::with_exposed_provenance_mut(chunk);
        // SAFETY: the caller of `copy` leaves the chunk alone until its fence.
        let chunk = unsafe { std::slice::from_raw_parts_mut(first, CHUNK) };
        let (start, memory) = self.memory.range_mut(..=rows.address).next_back().unwrap();
        for row in 0..rows.count {
            let device = &mut memory[rows.address - start + row * rows.pitch..][..rows.width];
            let host = &mut chunk[rows.offset + row * rows.step..][..rows.width];
            match direction {
                Direction::Download => host.copy_from_slice(device),
                Direction::Upload => device.copy_from_slice(host),
            }
        }
    }
}

#[derive(Default)]
struct Stream(Arc<Mutex<State>>);

// SAFETY: `run` touches just the rows, before the fence returns.
unsafe impl Device for Stream {
    unsafe fn pin(&self, chunk: *mut u8) -> Result<(), DeviceError> {
        assert!(self.0.lock().unwrap().pinned.insert(chunk.addr()));
        Ok(())
    }

    unsafe fn copy(
        &self,
        direction: Direction,
        chunk: *mut u8,
        rows: &[Rows],
    ) -> Result<Fence, DeviceError> {
        let (shared, mut state) = (self.0.clone(), self.0.lock().unwrap());
        if state.refuses {
            return Err(DeviceError("it fell off the bus".into()));
        }
        state.queue.push_back(Work::Copy(direction, chunk.expose_provenance(), rows.to_vec()));
        (state.chunks, state.copies) = (state.chunks + 1, state.copies + rows.len());
        state.deepest = state.deepest.max(state.queue.len());
        let count = state.finished + state.queue.len();
        Ok(Box::new(move || shared.lock().unwrap().run_until(count)))
    }
}

#[derive(Clone, Default)]
pub struct StandIn(Arc<Stream>);

/// A clone is the same memory.
#[derive(Clone)]
pub struct Array<T> {
    device: StandIn,
    address: usize,
    len: usize,
    element: PhantomData<T>,
}

impl StandIn {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap()
    }

    /// Lets `count` more pieces of work succeed.
    pub fn break_after(&self, count: usize) {
        let mut state = self.state();
        state.breaks_at = Some(state.finished + count);
    }

    pub fn of_bytes<T>(&self, bytes: Vec<u8>) -> Array<T> {
        let (null, none) = (std::ptr::null_mut(), ProtFlags::empty());
        // SAFETY: it is a new mapping.
        let reserved = unsafe { mmap_anonymous(null, bytes.len() + 1, none, MapFlags::PRIVATE) };
        let (address, len) = (reserved.unwrap().addr(), bytes.len() / size_of::<T>());
        self.state().memory.insert(address, bytes);
        Array { device: self.clone(), address, len, element: PhantomData }
    }
}

impl<T> Array<T> {
    /// What it holds now. Queued work does not run, so a copy that was left there is missed.
    pub fn bytes(&self) -> Vec<u8> {
        self.device.state().memory[&self.address].clone()
    }
}

impl Gpu for StandIn {
    type Array = Array<i64>;

    fn array(&self, values: &[i64]) -> Array<i64> {
        self.of_bytes(bytemuck::cast_slice(values).to_vec())
    }

    fn overwrite_later(&self, array: &mut Array<i64>, values: &[i64]) {
        let bytes = bytemuck::cast_slice(values).to_vec();
        self.state().queue.push_back(Work::Kernel(array.address, bytes));
    }

    fn values(&self, array: &Array<i64>) -> Vec<i64> {
        let mut values = vec![0; array.len];
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&array.bytes());
        values
    }
}

// SAFETY: the memory is the array's, and is never freed.
unsafe impl<T: Datatype> Buffer for Array<T> {
    type Element = T;

    fn raw(&self) -> RawBuffer {
        let first = std::ptr::without_provenance_mut(self.address);
        <T as Datatype>::raw(first, self.len).on(self.device.0.clone())
    }
}

// SAFETY: likewise.
unsafe impl<T: Datatype> BufferMut for Array<T> {
    fn raw_mut(&mut self) -> RawBuffer {
        self.raw()
    }
}

// SAFETY: likewise.
unsafe impl<T: Datatype> OwnedBuffer for Array<T> {}
