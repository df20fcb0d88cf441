//! The guest's address space: one reservation in the host, with an access level for each page.
//!
//! Every guest access is checked against that table, so no guest address reaches other memory.

use std::collections::BTreeMap;
use std::ops::Range;

/// The size of a guest page.
pub const PAGE: u64 = 4096;
/// The address space that we ask for first; a limited host gets less.
const LARGEST_SPACE: usize = 1 << 35;
const SMALLEST_SPACE: usize = 1 << 26;

/// What the guest may do with a page. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Access {
    None,
    Read,
    Write,
}

/// The guest's memory. Pages that are not mapped hold zeros.
pub struct Memory {
    base: *mut u8,
    /// An [`Access`] for each page, as a byte, so that the host zeroes it lazily.
    pages: Vec<u8>,
    /// The unmapped ranges, as start and end.
    free: BTreeMap<u64, u64>,
}

impl Memory {
    /// Reserves an empty address space.
    pub fn new() -> Option<Memory> {
        let sizes = std::iter::successors(Some(LARGEST_SPACE), |size| Some(size / 2));
        sizes.take_while(|&size| size >= SMALLEST_SPACE).find_map(|size| {
            // SAFETY: a fresh anonymous mapping aliases nothing.
            let base = unsafe { host_map(std::ptr::null_mut(), size, 0) }?;
            let free = BTreeMap::from([(PAGE, size as u64)]);
            Some(Memory { base, pages: vec![0; size / PAGE as usize], free })
        })
    }

    /// The first address past the space.
    pub fn end(&self) -> u64 {
        self.pages.len() as u64 * PAGE
    }

    fn allows(&self, address: u64, size: u64, access: Access) -> bool {
        let Some(end) = address.checked_add(size) else { return false };
        let pages = self.pages.get((address / PAGE) as usize..end.div_ceil(PAGE) as usize);
        pages.is_some_and(|pages| pages.iter().all(|&page| page >= access as u8))
    }

    /// [`Memory::allows`] for a size of at most a page.
    #[inline(always)]
    fn allows_small(&self, address: u64, size: u64, access: Access) -> bool {
        let page = |address| self.pages.get((address / PAGE) as usize);
        let allows = |address| page(address).is_some_and(|&page| page >= access as u8);
        allows(address) && (address % PAGE <= PAGE - size || allows(address + size))
    }

    /// Reads `N` bytes, if the guest may.
    #[inline(always)]
    pub fn load<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        // SAFETY: the table covers only the reservation.
        self.allows_small(address, N as u64, Access::Read)
            .then(|| unsafe { self.base.add(address as usize).cast::<[u8; N]>().read() })
    }

    /// Writes `N` bytes, if the guest may.
    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u64, bytes: [u8; N]) -> Option<()> {
        // SAFETY: the table covers only the reservation.
        self.allows_small(address, N as u64, Access::Write)
            .then(|| unsafe { self.base.add(address as usize).cast::<[u8; N]>().write(bytes) })
    }

    /// Reads a 64-bit word, if the guest may.
    pub fn word(&self, address: u64) -> Option<u64> {
        self.load(address).map(u64::from_le_bytes)
    }

    /// A range, if the guest may read it.
    pub fn bytes(&self, address: u64, size: u64) -> Option<&[u8]> {
        if size == 0 {
            return Some(&[]);
        }
        // SAFETY: the table covers only the reservation.
        self.allows(address, size, Access::Read).then(|| unsafe {
            std::slice::from_raw_parts(self.base.add(address as usize), size as usize)
        })
    }

    /// A range, if the guest may write it.
    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Option<&mut [u8]> {
        if size == 0 {
            return Some(&mut []);
        }
        // SAFETY: the table covers only the reservation.
        self.allows(address, size, Access::Write).then(|| unsafe {
            std::slice::from_raw_parts_mut(self.base.add(address as usize), size as usize)
        })
    }

    /// Copies bytes in, if the guest may write there.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.bytes_mut(address, bytes.len() as u64).map(|into| into.copy_from_slice(bytes))
    }

    /// Writes 64-bit words, if the guest may.
    pub fn write_words(&mut self, address: u64, words: &[u64]) -> Option<()> {
        self.write(address, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    /// The whole pages around a range, if they lie in the space.
    pub fn pages_of(&self, address: u64, size: u64) -> Option<Range<u64>> {
        let end = address.checked_add(size)?.checked_next_multiple_of(PAGE)?;
        (address >= PAGE && end <= self.end()).then_some(address / PAGE * PAGE..end)
    }

    /// The highest unmapped pages that hold `size` bytes.
    pub fn find_free(&self, size: u64) -> Option<Range<u64>> {
        let size = size.checked_next_multiple_of(PAGE)?;
        let (_, &end) = self.free.iter().rev().find(|&(start, end)| end - start >= size)?;
        Some(end - size..end)
    }

    /// Whether all of these pages are unmapped.
    pub fn is_free(&self, pages: &Range<u64>) -> bool {
        self.free.range(..=pages.start).next_back().is_some_and(|(_, &end)| end >= pages.end)
    }

    /// Maps pages, or changes their access. Their contents stay.
    pub fn map(&mut self, pages: Range<u64>, access: Access) {
        self.pages[(pages.start / PAGE) as usize..(pages.end / PAGE) as usize].fill(access as u8);
        while let Some((&start, &end)) = self.free.range(..pages.end).next_back()
            && end > pages.start
        {
            self.free.remove(&start);
            let rest = [(start, pages.start), (pages.end, end)];
            self.free.extend(rest.into_iter().filter(|(start, end)| start < end));
        }
    }

    /// Unmaps pages and gives their memory back to the host.
    pub fn unmap(&mut self, pages: Range<u64>) {
        if pages.is_empty() {
            return;
        }
        self.map(pages.clone(), Access::None);
        self.zero(pages.clone());
        let end = self.free.remove(&pages.end).unwrap_or(pages.end);
        let before = self.free.range(..pages.start).next_back();
        let before = before.filter(|&(_, &end)| end == pages.start);
        self.free.insert(before.map_or(pages.start, |(&start, _)| start), end);
    }

    /// Clears pages.
    pub fn zero(&mut self, pages: Range<u64>) {
        /// A multiple of every host's page size.
        const HOST_PAGE: u64 = 1 << 16;
        assert!(pages.start <= pages.end && pages.end <= self.end(), "pages lie in the space");
        let inner_start = (self.base as u64 + pages.start).next_multiple_of(HOST_PAGE);
        let inner_start = (inner_start - self.base as u64).min(pages.end);
        let inner_end = pages.end - (pages.end - inner_start) % HOST_PAGE;
        // SAFETY: all three ranges lie in the reservation, and `&mut self` excludes other views.
        unsafe {
            for edge in [pages.start..inner_start, inner_end..pages.end] {
                self.base.add(edge.start as usize).write_bytes(0, (edge.end - edge.start) as usize);
            }
            if inner_start < inner_end {
                let size = (inner_end - inner_start) as usize;
                host_map(self.base.add(inner_start as usize), size, libc::MAP_FIXED)
                    .expect("replacing a mapping needs no more room");
            }
        }
    }

    /// Copies between ranges of writable pages.
    pub fn copy(&mut self, from: u64, into: u64, size: u64) -> Option<()> {
        let allowed =
            self.allows(from, size, Access::Read) && self.allows(into, size, Access::Write);
        // SAFETY: the table covers only the reservation.
        allowed.then(|| unsafe {
            self.base.add(from as usize).copy_to(self.base.add(into as usize), size as usize);
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the reservation that `new` made.
        unsafe { libc::munmap(self.base.cast(), self.end() as usize) };
    }
}

/// Maps zeroed host memory that costs nothing until it is touched.
unsafe fn host_map(address: *mut u8, size: usize, flags: i32) -> Option<*mut u8> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the caller owns any memory that this replaces.
    let mapped = unsafe { libc::mmap(address.cast(), size, protection, flags, -1, 0) };
    (mapped != libc::MAP_FAILED).then_some(mapped.cast())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_needs_every_page_that_it_touches() {
        let mut memory = Memory::new().unwrap();
        memory.map(PAGE..2 * PAGE, Access::Write);
        memory.map(2 * PAGE..3 * PAGE, Access::Read);
        assert_eq!(memory.store(2 * PAGE - 8, [1; 8]), Some(()));
        assert_eq!(memory.store(2 * PAGE - 7, [1; 8]), None);
        assert_eq!(memory.load(2 * PAGE - 1), Some([1, 0]));
        for address in [0, 3 * PAGE - 1, memory.end(), u64::MAX] {
            assert_eq!(memory.load::<2>(address), None);
        }
    }

    #[test]
    fn unmapped_pages_merge_and_come_back_zeroed() {
        let mut memory = Memory::new().unwrap();
        let pages = memory.find_free(100 * PAGE).unwrap();
        memory.map(pages.clone(), Access::Write);
        memory.bytes_mut(pages.start, 100 * PAGE).unwrap().fill(7);
        memory.unmap(pages.start + PAGE..pages.end);
        memory.unmap(pages.start..pages.start + PAGE);
        assert!(memory.is_free(&(PAGE..memory.end())));
        memory.map(pages.clone(), Access::Read);
        assert!(memory.bytes(pages.start, 100 * PAGE).unwrap().iter().all(|&byte| byte == 0));
    }
}
