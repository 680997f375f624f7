//! The file that holds the regions, and their mappings.

use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::ptr::null_mut;
use std::sync::Arc;

use rustix::fs::{MemfdFlags, fstat, ftruncate, memfd_create};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};
use rustix::param::page_size;
use rustix::process::{Resource, getrlimit};

use super::Region;

/// Regions start at multiples of the size of a huge page.
const REGION_ALIGNMENT: usize = 2 << 20;
/// The address space that all regions together may take in one process.
const MAX_TOTAL_BYTES: u64 = 1 << 44;

/// The part of a file that holds the regions of a host's ranks.
#[derive(Clone)]
pub struct HeapFile {
    file: Arc<OwnedFd>,
    start: usize,
    region_len: usize,
}

impl HeapFile {
    /// A new, empty file with no name in any file system.
    pub fn create_file() -> io::Result<OwnedFd> {
        Ok(memfd_create("rankwise", MemfdFlags::CLOEXEC)?)
    }

    /// Appends `region_count` regions to the first `used_len` bytes of `file`. They take no memory
    /// yet. Each is as long as the host's memory, within the limits of this process.
    pub fn append_regions(file: &OwnedFd, used_len: usize, region_count: usize) -> io::Result<()> {
        let start = used_len.next_multiple_of(REGION_ALIGNMENT) as u64;
        let get_limit = |resource| getrlimit(resource).current.unwrap_or(u64::MAX);
        let total = MAX_TOTAL_BYTES
            .min(get_limit(Resource::Fsize).saturating_sub(start))
            .min(get_limit(Resource::As) / 4);
        let system = rustix::system::sysinfo();
        let region_len =
            (total / region_count as u64).min(system.totalram * u64::from(system.mem_unit));
        if region_len >= REGION_ALIGNMENT as u64 {
            ftruncate(file, start + region_len * region_count as u64)?;
        }
        Ok(())
    }

    /// The regions that [`append_regions`](Self::append_regions) has made with the same numbers.
    pub fn open(file: OwnedFd, used_len: usize, region_count: usize) -> io::Result<HeapFile> {
        let start = used_len.next_multiple_of(REGION_ALIGNMENT);
        let total = (fstat(&file)?.st_size as usize).saturating_sub(start);
        let region_len = total / region_count / REGION_ALIGNMENT * REGION_ALIGNMENT;
        Ok(HeapFile { file: Arc::new(file), start, region_len })
    }

    /// A new file of `region_count` regions, each of `region_len` bytes.
    pub fn create(region_count: usize, region_len: usize) -> io::Result<HeapFile> {
        let file = HeapFile::create_file()?;
        ftruncate(&file, (region_count * region_len) as u64)?;
        HeapFile::open(file, 0, region_count)
    }

    pub(super) fn region_len(&self) -> usize {
        self.region_len
    }

    fn get_region_start(&self, index: usize) -> u64 {
        (self.start + index * self.region_len) as u64
    }

    /// Maps a region, which a forked child does not inherit.
    pub(super) fn map(&self, index: usize) -> Option<Mapping> {
        let (len, offset) = (self.region_len, self.get_region_start(index));
        // SAFETY: all calls concern the new mapping.
        unsafe {
            // After `mlockall`, an accessible mapping would be filled with memory at once.
            let address =
                mm::mmap(null_mut(), len, ProtFlags::empty(), MapFlags::SHARED, &self.file, offset)
                    .ok()?;
            let mapping = Mapping(Region { base: address.expose_provenance(), len });
            _ = mm::munlock(address, len);
            mm::mprotect(address, len, MprotectFlags::READ | MprotectFlags::WRITE).ok()?;
            mm::madvise(address, len, Advice::LinuxDontFork).ok()?;
            // A core dump would allocate every page that is still untouched.
            mm::madvise(address, len, Advice::LinuxDontDump).ok()?;
            _ = mm::madvise(address, len, Advice::LinuxHugepage);
            Some(mapping)
        }
    }

    /// In a forked child: maps a region copy-on-write, at the address that it has in the parent.
    pub(super) fn map_privately(&self, index: usize, Region { base, len }: Region) {
        let (address, offset) =
            (std::ptr::with_exposed_provenance_mut(base), self.get_region_start(index));
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::FIXED_NOREPLACE;
        // SAFETY: it replaces no mapping. If it fails, the child cannot access the buffers at all.
        unsafe {
            if mm::mmap(address, len, ProtFlags::READ | ProtFlags::WRITE, flags, &self.file, offset)
                .is_ok()
            {
                _ = mm::madvise(address, len, Advice::LinuxDontDump);
            }
        }
    }
}

pub(super) struct Mapping(Region);

impl Mapping {
    #[inline]
    pub fn region(&self) -> Region {
        self.0
    }

    /// Makes a range read as zeros. If it is whole pages, they return to the system.
    ///
    /// # Safety
    /// Nothing else uses the range.
    pub unsafe fn clear(&self, range: Range<usize>) {
        let address =
            self.0.get_address(range.start, range.len()).expect("a block lies in its region");
        let is_whole_pages = (range.start | range.end).is_multiple_of(page_size());
        // SAFETY: by this function's contract. Locked pages cannot be removed.
        unsafe {
            if !is_whole_pages
                || mm::madvise(address.cast(), range.len(), Advice::LinuxRemove).is_err()
            {
                address.write_bytes(0, range.len());
            }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every allocation and every user of a region keeps the heap alive.
        _ = unsafe { mm::munmap(std::ptr::with_exposed_provenance_mut(self.0.base), self.0.len) };
    }
}
