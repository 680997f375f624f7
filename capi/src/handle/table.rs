//! Slots that never move, and whose memory is returned after a burst.

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::abi::MOST_OBJECTS;
use crate::guarded::Guarded;

/// Slots are allocated this many at a time.
const PAGE_SLOTS: usize = 1024;
/// Vacant slots that keep their memory, however few are in use.
const RETAINED_SLOTS: usize = 32 << 10;

/// All zeros is a vacant slot.
pub(super) struct Slot<T> {
    /// How many handles and `Held`s name the object; zero if there is none.
    pub uses: AtomicU32,
    pub object: UnsafeCell<MaybeUninit<T>>,
}

/// The objects of one kind that the program has made. An empty one is all zeros, so that it takes
/// no room in the library's file.
pub struct Table<T> {
    pages: [AtomicPtr<Slot<T>>; MOST_OBJECTS / PAGE_SLOTS],
    pub(super) vacancies: Guarded<Option<Box<Vacancies>>>,
}

#[derive(Default)]
pub(super) struct Vacancies {
    free_slots: Vec<u32>,
    /// Pages whose memory has been returned. Their slots are not in `free_slots`.
    released_pages: Vec<usize>,
    page_count: usize,
    /// The length of `free_slots` at which pages are released next.
    release_at: usize,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        let pages = [const { AtomicPtr::new(std::ptr::null_mut()) }; MOST_OBJECTS / PAGE_SLOTS];
        Table { pages, vacancies: Guarded::new(None) }
    }

    #[inline]
    pub(super) fn slot(&self, index: usize) -> Option<&Slot<T>> {
        let page = self.pages.get(index / PAGE_SLOTS)?.load(Acquire);
        // SAFETY: a page has `PAGE_SLOTS` slots, and is never freed.
        (!page.is_null()).then(|| unsafe { &*page.add(index % PAGE_SLOTS) })
    }

    /// The index of a vacant slot, unless the table is full.
    #[inline(always)]
    pub(super) fn take_slot(&self, vacancies: &mut Vacancies) -> Option<u32> {
        vacancies.free_slots.pop().or_else(|| self.grow(vacancies))
    }

    #[inline(always)]
    pub(super) fn return_slot(&self, vacancies: &mut Vacancies, index: usize) {
        vacancies.free_slots.push(index as u32);
        if vacancies.free_slots.len() >= vacancies.release_at {
            self.release_vacant_pages(vacancies);
        }
    }

    /// A page is whole pages of the operating system's, so that they can be returned.
    fn get_page_layout() -> Layout {
        let layout = Layout::array::<Slot<T>>(PAGE_SLOTS)
            .and_then(|it| it.align_to(rustix::param::page_size()));
        layout.expect("a page is small").pad_to_align()
    }

    #[cold]
    fn grow(&self, vacancies: &mut Vacancies) -> Option<u32> {
        let page_index = vacancies.released_pages.pop().unwrap_or(vacancies.page_count);
        if page_index == vacancies.page_count {
            let (page, layout) = (self.pages.get(page_index)?, Self::get_page_layout());
            // SAFETY: a slot is not zero-sized.
            let memory = unsafe { alloc_zeroed(layout) };
            if memory.is_null() {
                handle_alloc_error(layout);
            }
            page.store(memory.cast(), Release);
            vacancies.page_count += 1;
        }
        let first = (page_index * PAGE_SLOTS) as u32;
        vacancies.free_slots.extend((first..first + PAGE_SLOTS as u32).rev());
        vacancies.release_at = RETAINED_SLOTS;
        vacancies.free_slots.pop()
    }

    #[cold]
    fn release_vacant_pages(&self, vacancies: &mut Vacancies) {
        let Vacancies { free_slots, released_pages, page_count, release_at } = vacancies;
        let mut free_counts = vec![0; *page_count];
        free_slots.iter().for_each(|&index| free_counts[index as usize / PAGE_SLOTS] += 1);
        let is_released = |page_index: usize| {
            free_counts[page_index] == PAGE_SLOTS && page_index >= RETAINED_SLOTS / 2 / PAGE_SLOTS
        };
        for page_index in (0..*page_count).filter(|&page_index| is_released(page_index)) {
            let (memory, len) =
                (self.pages[page_index].load(Acquire).cast(), Self::get_page_layout().size());
            // SAFETY: every slot of the page is vacant, and stays so when it reads as zeros.
            unsafe { rankwise_memory::discard_pages(memory, len) };
            released_pages.push(page_index);
        }
        free_slots.retain(|&index| !is_released(index as usize / PAGE_SLOTS));
        free_slots.shrink_to(RETAINED_SLOTS);
        // Each look is paid for by halving the slots in use.
        let used_count = (*page_count - released_pages.len()) * PAGE_SLOTS - free_slots.len();
        *release_at = RETAINED_SLOTS.max(free_slots.len() + used_count / 2 + 1);
    }
}

#[test]
fn a_burst_leaves_few_pages_and_their_slots_are_used_again() {
    const SLOT_COUNT: usize = 10 * RETAINED_SLOTS;
    let (table, vacancies) = (Box::new(Table::<u64>::new()), &mut Vacancies::default());
    for _ in 0..2 {
        let mut indexes: Vec<_> =
            (0..SLOT_COUNT).map(|_| table.take_slot(vacancies).unwrap()).collect();
        indexes.sort_unstable();
        assert!(indexes.into_iter().eq(0..SLOT_COUNT as u32));
        // In this order no page is vacant until nearly all slots are.
        (0..SLOT_COUNT).for_each(|index| table.return_slot(vacancies, index * 1031 % SLOT_COUNT));
        assert!(vacancies.free_slots.len() <= RETAINED_SLOTS);
    }
}
