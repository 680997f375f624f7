//! Records by small ids, created and dropped in place.
//!
//! A slab moves each record in and out, and reading back a record that was just written field by
//! field stalls the processor for longer than a small message takes. Ids beyond the first page
//! are used only during a burst, and their pages are freed as they become empty.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use super::constants::RETAINED_ENTRIES as PAGE_LEN;

struct Page<T> {
    slots: Vec<Option<T>>,
    free: Vec<u32>,
}

impl<T> Page<T> {
    const EMPTY: Page<T> = Page { slots: Vec::new(), free: Vec::new() };

    fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    #[inline(always)]
    fn next_index(&self) -> usize {
        self.free.last().map_or(self.slots.len(), |&index| index as usize)
    }

    fn take_index(&mut self) -> usize {
        let index = self.next_index();
        if self.free.pop().is_none() {
            self.slots.push(None);
        }
        index
    }
}

pub(super) struct Table<T> {
    first: Page<T>,
    overflow: Vec<Page<T>>,
    /// The indexes of the overflow pages that are not full.
    open_pages: BTreeSet<usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { first: Page::EMPTY, overflow: Vec::new(), open_pages: BTreeSet::new() }
    }
}

impl<T> Table<T> {
    /// The id that the next record gets, if none is removed before.
    #[inline(always)]
    pub fn next_id(&self) -> u32 {
        match self.first.next_index() {
            PAGE_LEN => self.next_overflow_id(),
            index => index as u32,
        }
    }

    #[cold]
    fn next_overflow_id(&self) -> u32 {
        let page = self.open_pages.first().copied().unwrap_or(self.overflow.len());
        ((page + 1) * PAGE_LEN + self.overflow.get(page).map_or(0, Page::next_index)) as u32
    }

    #[inline(always)]
    pub fn insert(&mut self, create: impl FnOnce() -> T) -> u32 {
        let id = self.first.free.pop().unwrap_or_else(|| self.grow());
        // The slot is empty, so there is nothing to drop.
        std::mem::forget(self.get_slot(id).expect("the slot exists").replace(create()));
        id
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        if self.first.slots.len() < PAGE_LEN {
            return self.first.take_index() as u32;
        }
        if self.open_pages.is_empty() {
            self.open_pages.insert(self.overflow.len());
            self.overflow.push(Page::EMPTY);
        }
        let page = *self.open_pages.first().expect("a page is open");
        let index = self.overflow[page].take_index();
        if self.overflow[page].len() == PAGE_LEN {
            self.open_pages.pop_first();
        }
        ((page + 1) * PAGE_LEN + index) as u32
    }

    #[inline(always)]
    fn get_slot(&mut self, id: u32) -> Option<&mut Option<T>> {
        if (id as usize) < self.first.slots.len() {
            return self.first.slots.get_mut(id as usize);
        }
        std::hint::cold_path();
        let page = (id as usize / PAGE_LEN).checked_sub(1)?;
        self.overflow.get_mut(page)?.slots.get_mut(id as usize % PAGE_LEN)
    }

    /// Drops a record in place.
    #[inline(always)]
    pub fn delete(&mut self, id: u32) {
        *self.get_slot(id).expect("the record exists") = None;
        self.release_id(id);
    }

    /// [`delete`](Self::delete) for a record that is known to need no destructor.
    #[inline(always)]
    pub fn forget(&mut self, id: u32) {
        std::mem::forget(self.get_slot(id).and_then(Option::take));
        self.release_id(id);
    }

    #[inline]
    pub fn remove(&mut self, id: u32) -> T {
        let record = self.get_slot(id).and_then(Option::take).expect("the record exists");
        self.release_id(id);
        record
    }

    #[inline(always)]
    fn release_id(&mut self, id: u32) {
        if (id as usize) < PAGE_LEN { self.first.free.push(id) } else { self.release_overflow(id) }
    }

    #[cold]
    fn release_overflow(&mut self, id: u32) {
        let index = id as usize / PAGE_LEN - 1;
        let page = &mut self.overflow[index];
        page.free.push(id % PAGE_LEN as u32);
        match page.len() {
            0 => {
                let Page { mut slots, .. } = std::mem::replace(page, Page::EMPTY);
                let used_bytes = size_of_val(&slots[..]);
                slots.clear();
                // SAFETY: the vector's own memory, which holds no element.
                unsafe { rankwise_memory::discard_pages(slots.as_mut_ptr().cast(), used_bytes) };
            }
            len if len == PAGE_LEN - 1 => _ = self.open_pages.insert(index),
            _ => {}
        }
    }

    pub fn len(&self) -> usize {
        self.first.len() + self.overflow.iter().map(Page::len).sum::<usize>()
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<&T> {
        if let Some(slot) = self.first.slots.get(id as usize) {
            return slot.as_ref();
        }
        std::hint::cold_path();
        let page = (id as usize / PAGE_LEN).checked_sub(1)?;
        self.overflow.get(page)?.slots.get(id as usize % PAGE_LEN)?.as_ref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: u32) -> Option<&mut T> {
        self.get_slot(id)?.as_mut()
    }

    /// The records in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages = std::iter::once(&self.first).chain(&self.overflow);
        pages.zip((0..).step_by(PAGE_LEN)).flat_map(|(page, first_id)| {
            page.slots.iter().zip(first_id..).filter_map(|(slot, id)| Some((id, slot.as_ref()?)))
        })
    }

    /// The ids of the first page that have been used.
    pub fn first_page_ids(&self) -> std::ops::Range<u32> {
        0..self.first.slots.len() as u32
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: u32) -> &T {
        self.get(id).expect("the record exists")
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut T {
        self.get_mut(id).expect("the record exists")
    }
}

#[test]
fn a_burst_leaves_only_the_pages_that_are_in_use() {
    let mut table = Table::default();
    let record_count = 5 * PAGE_LEN as u32;
    for value in 0..record_count {
        assert_eq!((table.next_id(), table.insert(|| value)), (value, value));
    }
    (0..record_count - 1).for_each(|id| assert_eq!(table.remove(id), id));
    assert_eq!(table.iter().collect::<Vec<_>>(), [(record_count - 1, &(record_count - 1))]);
    assert_eq!(table.overflow.iter().filter(|page| page.slots.capacity() > 0).count(), 1);
    assert!((table.insert(|| 0) as usize) < PAGE_LEN);
}
