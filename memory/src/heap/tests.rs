use std::alloc::{Allocator, Layout};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::*;

const REGION_LEN: usize = 256 << 20;

fn create_heaps() -> [Arc<SharedHeap>; 2] {
    let file = HeapFile::create(2, REGION_LEN).unwrap();
    [0, 1].map(|index| SharedHeap::new(file.clone(), index, false))
}

fn count_resident_bytes(region: Region) -> usize {
    let page_size = rustix::param::page_size();
    let mut pages = vec![0u8; region.len / page_size];
    // SAFETY: the region is mapped, and there is a byte for each of its pages.
    let result = unsafe { libc::mincore(region.base as *mut _, region.len, pages.as_mut_ptr()) };
    assert_eq!(result, 0);
    pages.iter().filter(|&&flags| flags & 1 == 1).count() * page_size
}

#[test]
fn another_rank_sees_an_allocation_at_the_same_offset() {
    let [first, second] = create_heaps();
    let mut values = Vec::new_in(SharedAllocator::new(second.clone()));
    values.extend(0..1000u32);
    let offset = second.get_own_region().unwrap().get_offset(values.as_ptr().addr(), 4000).unwrap();
    let address = first.map_region(1).unwrap().get_address(offset, 4000).unwrap();
    assert_ne!(address.cast_const(), values.as_ptr().cast());
    // SAFETY: these are the vector's elements.
    assert_eq!(unsafe { std::slice::from_raw_parts(address.cast::<u32>(), 1000) }, &values[..]);
}

#[test]
fn random_blocks_are_aligned_zeroed_and_disjoint_and_their_memory_is_returned() {
    let [heap, _] = create_heaps();
    let (allocator, mut rng) = (SharedAllocator::new(heap.clone()), fastrand::Rng::with_seed(1));
    let mut live = Vec::<(NonNull<[u8]>, Layout, u8)>::new();
    let free = |(block, layout, mark): (NonNull<[u8]>, Layout, u8)| {
        // SAFETY: the block is live, and is not used again.
        unsafe {
            assert!(block.as_ref() == vec![mark; layout.size()]);
            allocator.deallocate(block.cast(), layout);
        }
    };
    for _ in 0..4000 {
        if live.len() > 200 || !live.is_empty() && rng.u8(..5) < 2 {
            free(live.swap_remove(rng.usize(..live.len())));
            continue;
        }
        let max_len = 2 << rng.u32(..20);
        let layout = Layout::from_size_align(rng.usize(1..max_len), 1 << rng.u32(..13)).unwrap();
        let (mut block, mark) = (allocator.allocate_zeroed(layout).unwrap(), rng.u8(1..));
        assert!(block.addr().get().is_multiple_of(layout.align()));
        assert!(
            heap.get_own_region().unwrap().get_offset(block.addr().get(), layout.size()).is_some()
        );
        // SAFETY: the block is new.
        let bytes = unsafe { block.as_mut() };
        assert!(*bytes == vec![0; layout.size()]);
        bytes.fill(mark);
        live.push((block, layout, mark));
    }
    live.into_iter().for_each(free);
    let mut large = Vec::new_in(allocator.clone());
    large.resize(64 << 20, 1u8);
    assert!(count_resident_bytes(heap.get_own_region().unwrap()) >= 64 << 20);
    drop(large);
    assert!(count_resident_bytes(heap.get_own_region().unwrap()) <= 17 << 20);
}

#[test]
fn a_block_that_does_not_fit_the_region_is_ordinary_memory() {
    let [heap, _] = create_heaps();
    let values = Vec::<u8, _>::with_capacity_in(REGION_LEN + 1, SharedAllocator::new(heap.clone()));
    assert_eq!(heap.get_own_region().unwrap().get_offset(values.as_ptr().addr(), 1), None);
}

#[test]
fn each_chunk_is_done_once_before_its_job_ends() {
    let (queue, counts) = (ChunkQueue::default(), [const { AtomicU32::new(0) }; 40]);
    let work = |index: usize| {
        std::thread::yield_now();
        counts[index].fetch_add(1, Relaxed);
    };
    let (sender, jobs) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        scope
            .spawn(|| jobs.into_iter().for_each(|job| queue.help_with_job((job, End::Back), work)));
        for round in 1..=20 {
            let job = queue.start_job(counts.len() as u16);
            sender.send(job).unwrap();
            queue.finish_job((job, End::Front), work, || false);
            assert!(counts.iter().all(|count| count.load(Relaxed) == round));
        }
        drop(sender);
    });
}

#[test]
fn a_helper_that_ends_within_a_chunk_does_not_block_the_owner() {
    let queue = ChunkQueue::default();
    let (job, mut done) = (queue.start_job(3), Vec::new());
    let help =
        || queue.help_with_job((job, End::Back), |_| std::panic::resume_unwind(Box::new(())));
    assert!(std::panic::catch_unwind(help).is_err());
    queue.finish_job((job, End::Front), |index| done.push(index), || true);
    assert_eq!(done, [0, 1]);
}
