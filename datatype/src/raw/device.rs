//! What a buffer does differently when it is on a device.

use std::sync::Arc;

use super::{RawBuffer, Shape, pieces};
use crate::Primitive;
use crate::device::{Device, DeviceError, Staged};
use crate::layout::BlockCursor;
use crate::light::Light;

impl RawBuffer {
    /// Whether its bytes are in a device's memory.
    #[inline]
    pub fn is_on_device(&self) -> bool {
        self.staged().is_some()
    }

    /// The same addresses on `device`. Such a buffer is never contiguous, and its copies run in
    /// the order of the device's queue, behind the work that is already there.
    ///
    /// [`pack`](Self::pack) and [`unpack`](Self::unpack) then stream: their work is finished,
    /// and known to have succeeded, only by [`settle`](Self::settle). [`copy`](Self::copy) and
    /// [`store`](Self::store) settle by themselves.
    pub fn on(self, device: Arc<dyn Device>) -> RawBuffer {
        self.staged_on(device, Ok(()))
    }

    fn staged_on(self, device: Arc<dyn Device>, health: Result<(), DeviceError>) -> RawBuffer {
        let len = self.len;
        if len == 0 {
            return RawBuffer::empty();
        }
        let staged = Staged::new(self.map().clone(), device, health);
        RawBuffer { base: 0, len, shape: Light::new(Shape::Device(Arc::new(staged))) }
    }

    #[inline]
    pub(super) fn staged(&self) -> Option<&Staged> {
        match &*self.shape {
            Shape::Device(staged) => Some(staged),
            _ => None,
        }
    }

    /// Its addresses, wherever they are.
    fn map(&self) -> &RawBuffer {
        self.staged().map_or(self, |staged| &staged.map)
    }

    /// [`concat`](Self::concat), where `one` of the parts is on a device.
    #[cold]
    pub(super) fn concat_staged(parts: &[RawBuffer], one: &Staged) -> RawBuffer {
        let beside = |staged: &Staged| Arc::ptr_eq(&staged.device, &one.device);
        let health = match parts.iter().all(|p| p.is_empty() || p.staged().is_some_and(beside)) {
            true => Ok(()),
            false => Err(DeviceError("the blocks of a buffer are not all on one device".into())),
        };
        let maps: Vec<_> = parts.iter().map(|part| part.map().clone()).collect();
        RawBuffer::concat(&maps).staged_on(one.device.clone(), health)
    }

    /// Says how many bytes at the start of a range [`pack`](Self::pack) can now give for sure.
    /// That is all of them on the host. A device gives one chunk, and starts on the next.
    ///
    /// # Safety
    /// The range is inside the buffer and not empty, and its memory may be read.
    #[inline]
    pub unsafe fn fetch(&self, offset: usize, len: usize) -> Result<usize, DeviceError> {
        // SAFETY: the caller's range.
        self.staged().map_or(Ok(len), |staged| unsafe { staged.fetch(offset..offset + len) })
    }

    /// [`unpack`](Self::unpack) and [`settle`](Self::settle).
    ///
    /// # Safety
    /// As for `unpack`.
    #[inline]
    pub unsafe fn store(&self, offset: usize, from: &[u8]) -> Result<(), DeviceError> {
        let dense = matches!(*self.shape, Shape::Dense(_));
        // SAFETY: the caller's range. Each arm unpacks, so that the shape is looked at once.
        unsafe {
            if dense {
                self.unpack(offset, from);
                return Ok(());
            }
            self.unpack(offset, from);
            self.settle()
        }
    }

    /// Waits until a device has all that was unpacked, and forgets what was read ahead. It fails
    /// if the device ever has.
    ///
    /// # Safety
    /// The memory that was unpacked into may still be written.
    #[inline]
    pub unsafe fn settle(&self) -> Result<(), DeviceError> {
        // SAFETY: by this function's contract.
        self.staged().map_or(Ok(()), |staged| unsafe { staged.settle() })
    }

    /// Like [`settle`](Self::settle) for an operation that has failed: it starts no more copies.
    pub fn abandon(&self) {
        self.staged().into_iter().for_each(Staged::abandon);
    }

    /// Fails if its device has.
    #[inline]
    pub fn health(&self) -> Result<(), DeviceError> {
        self.staged().map_or(Ok(()), Staged::health)
    }

    /// How many blocks of `width` bytes are known to follow the one at packed byte `offset`, each
    /// `pitch` bytes after the last.
    pub(crate) fn count_repeats(&self, offset: usize, width: usize, pitch: usize) -> usize {
        match &*self.shape {
            Shape::Tiled(layout) => layout
                .tiled()
                .count_repeats(offset, width, pitch)
                .min((self.len - offset) / width - 1),
            Shape::Parts(_) => self
                .part_holding(offset, width)
                .map_or(0, |(part, offset)| part.count_repeats(offset, width, pitch)),
            Shape::Dense(_) | Shape::Device(_) => 0,
        }
    }

    /// Makes the bools among packed bytes from `offset` on 0 or 1, as unpacking on the host does.
    pub(crate) fn mend_bools(&self, offset: usize, mut bytes: &mut [u8]) {
        let mend =
            |bools: &mut [u8]| bools.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        match &*self.shape {
            Shape::Dense(Primitive::Bool) => mend(bytes),
            Shape::Dense(_) | Shape::Device(_) => {}
            Shape::Tiled(layout) if layout.uniform().is_some_and(|p| p != Primitive::Bool) => {}
            Shape::Tiled(layout) => {
                let (mut done, mut blocks) = (0, BlockCursor::new(layout.tiled()));
                while done < bytes.len() {
                    let block = blocks.find_block(offset + done);
                    let end = bytes.len().min(done + block.len);
                    if block.bools {
                        mend(&mut bytes[done..end]);
                    }
                    done = end;
                }
            }
            Shape::Parts(parts) => {
                for (part, offset, len) in pieces(parts, offset, bytes.len()) {
                    part.mend_bools(offset, bytes.split_off_mut(..len).expect("the pieces add up"));
                }
            }
        }
    }
}
