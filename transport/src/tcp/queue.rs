//! A queue of bytes that lie side by side.
//!
//! Unlike `BytesMut`, it hands out its spare room initialised without zeroing it every time.

#[derive(Default)]
pub struct Queue {
    memory: Vec<u8>,
    start: usize,
    end: usize,
}

impl Queue {
    #[inline]
    pub fn len(&self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.memory[self.start..self.end]
    }

    #[inline]
    pub fn drop_front(&mut self, count: usize) {
        self.start += count;
        if self.start >= self.end {
            (self.start, self.end) = (0, 0);
        }
    }

    /// Moves as many bytes as fit from the front of the queue to `into`, and says how many.
    #[inline]
    pub fn pop_front_into(&mut self, into: &mut [u8]) -> usize {
        let count = into.len().min(self.len());
        into[..count].copy_from_slice(&self.bytes()[..count]);
        self.drop_front(count);
        count
    }

    /// Room for `count` bytes at the back, which [`commit`](Self::commit) adds to the queue.
    #[inline]
    pub fn room(&mut self, count: usize) -> &mut [u8] {
        if self.end + count > self.memory.len() {
            self.make_room(count);
        }
        &mut self.memory[self.end..self.end + count]
    }

    #[cold]
    fn make_room(&mut self, count: usize) {
        self.memory.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.len());
        self.memory.resize(self.memory.len().max(self.end + count), 0);
    }

    #[inline]
    pub fn commit(&mut self, count: usize) {
        self.end += count;
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.commit(bytes.len());
    }
}
