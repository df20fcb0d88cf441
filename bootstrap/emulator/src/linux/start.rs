//! The memory that a process starts with.

use std::os::unix::ffi::OsStrExt;

use crate::image::Image;
use crate::memory::{Access, Memory, PAGE};

const STACK_SIZE: u64 = 8 << 20;
/// Linux keeps other mappings this far below the stack.
const STACK_GUARD: u64 = 1 << 20;

/// Maps the segments, and gives the address where the heap starts.
pub fn load(image: &Image, memory: &mut Memory) -> Option<u64> {
    let mut end = 0;
    for segment in &image.segments {
        let pages = memory.pages_of(segment.address, segment.size)?;
        end = end.max(pages.end);
        memory.map(pages.clone(), Access::Write);
        memory.write(segment.address, &segment.bytes)?;
        memory.map(pages, segment.access);
    }
    Some(end)
}

/// Maps the stack, fills in the arguments, environment and auxiliary vector, and gives its pointer.
pub fn build_stack(image: &Image, args: &[String], memory: &mut Memory) -> Option<u64> {
    let pages = memory.find_free(STACK_GUARD + STACK_SIZE)?;
    memory.map(pages.clone(), Access::None);
    memory.map(pages.start + STACK_GUARD..pages.end, Access::Write);
    // The zeroed bytes at the top serve as `AT_RANDOM`.
    let random = pages.end - 16;
    let mut top = random;
    let mut push = |text: &[u8]| {
        top = top.checked_sub(text.len() as u64 + 1)?;
        memory.write(top, text).map(|()| top)
    };
    let mut words = vec![args.len() as u64];
    for argument in args {
        words.push(push(argument.as_bytes())?);
    }
    words.push(0);
    for (name, value) in std::env::vars_os() {
        words.push(push(&[name.as_bytes(), b"=", value.as_bytes()].concat())?);
    }
    words.push(0);
    let (headers, count) = image.headers;
    // AT_PHDR, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_ENTRY, AT_RANDOM and AT_NULL.
    words.extend([3, headers, 4, 56, 5, count, 6, PAGE, 9, image.entry, 25, random, 0, 0]);
    let stack = top.checked_sub(8 * words.len() as u64)? & !15;
    memory.write_words(stack, &words).map(|()| stack)
}
