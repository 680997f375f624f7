//! Buffers for encoded values, which each thread reuses: a fresh one of a megabyte costs more in
//! page faults than its message does to send.

use std::cell::Cell;
use std::mem::take;
use std::thread::LocalKey;

/// The capacity of the largest buffer that a thread keeps.
const LARGEST: usize = 8 << 20;
/// The capacity that suits a message however short.
const SMALL: usize = 256;

thread_local! {
    static FOR_SENDING: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static FOR_RECEIVING: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

type Shelf = &'static LocalKey<Cell<Vec<u8>>>;

/// Bytes whose memory goes back to a shelf of the thread that drops them.
pub(crate) struct Spare {
    pub bytes: Vec<u8>,
    shelf: Shelf,
}

impl Spare {
    #[inline]
    fn off(shelf: Shelf) -> Spare {
        Spare { bytes: shelf.try_with(Cell::take).unwrap_or_default(), shelf }
    }

    /// Whether a message of `len` bytes may hold on to this memory, perhaps for long.
    #[inline]
    fn suits(&self, len: usize) -> bool {
        self.bytes.capacity() <= len.saturating_mul(4).max(SMALL)
    }

    /// What `fill` appends to an empty buffer.
    #[inline]
    pub fn filled<E>(fill: impl FnOnce(Vec<u8>) -> Result<Vec<u8>, E>) -> Result<Spare, E> {
        let mut spare = Spare::off(&FOR_SENDING);
        spare.bytes.clear();
        spare.bytes.reserve(SMALL);
        spare.bytes = fill(take(&mut spare.bytes))?;
        match spare.suits(spare.bytes.len()) {
            true => Ok(spare),
            false => Ok(Spare { bytes: spare.bytes.clone(), shelf: spare.shelf }),
        }
    }

    /// `len` bytes to overwrite, which may be left from another message.
    pub fn of_len(len: usize) -> Spare {
        let mut spare = Spare::off(&FOR_RECEIVING);
        if len > spare.bytes.capacity() || !spare.suits(len) {
            return Spare { bytes: vec![0; len], shelf: spare.shelf };
        }
        spare.bytes.resize(len, 0);
        spare
    }
}

impl Drop for Spare {
    #[inline]
    fn drop(&mut self) {
        if self.bytes.capacity() <= LARGEST {
            // A thread that is ending has no shelves.
            let _ = self.shelf.try_with(|shelf| {
                let (ours, kept) = (take(&mut self.bytes), shelf.take());
                shelf.set(if ours.capacity() > kept.capacity() { ours } else { kept });
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(len: usize) -> Spare {
        let fill = |mut bytes: Vec<u8>| {
            bytes.extend(std::iter::repeat_n(7, len));
            Ok::<_, ()>(bytes)
        };
        Spare::filled(fill).unwrap()
    }

    #[test]
    fn a_large_buffer_is_reused_but_not_by_short_messages_nor_beyond_the_limit() {
        for (make, shelf) in
            [(sent as fn(usize) -> Spare, &FOR_SENDING), (Spare::of_len, &FOR_RECEIVING)]
        {
            drop(make(100_000));
            let short = make(10);
            assert!(short.bytes.len() == 10 && short.bytes.capacity() <= SMALL);
            drop(short);
            let long = make(90_000);
            assert_eq!((long.bytes.len(), long.bytes.capacity()), (90_000, 100_000));
            drop((long, make(LARGEST + 1)));
            assert_eq!(shelf.take().capacity(), 100_000);
        }
    }
}
