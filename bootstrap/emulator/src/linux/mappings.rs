//! The system calls that change the address space.

use super::{EFAULT, EINVAL, ENOMEM, Outcome, Process};
use crate::memory::{Access, PAGE};

impl Process {
    pub(super) fn set_break(&mut self, end: u64) -> u64 {
        let old = self.heap.end.next_multiple_of(PAGE);
        let pages = end.checked_sub(self.heap.start);
        match pages.and_then(|size| self.memory.pages_of(self.heap.start, size)) {
            Some(pages) if pages.end <= old => self.memory.unmap(pages.end..old),
            Some(pages) if self.memory.is_free(&(old..pages.end)) => {
                self.memory.map(old..pages.end, Access::Write);
            }
            _ => return self.heap.end,
        }
        self.heap.end = end;
        end
    }

    pub(super) fn map(
        &mut self,
        [address, size, protection, flags, file, offset]: [u64; 6],
    ) -> Outcome {
        const SHARED: u64 = 1;
        const FIXED: u64 = 0x10;
        const ANONYMOUS: u64 = 0x20;
        if size == 0 || flags & (SHARED | ANONYMOUS) == SHARED {
            return Err(EINVAL);
        }
        let pages = if flags & FIXED == 0 {
            let hinted =
                self.memory.pages_of(address, size).filter(|pages| self.memory.is_free(pages));
            hinted.or_else(|| self.memory.find_free(size)).ok_or(ENOMEM)?
        } else {
            let pages = self.memory.pages_of(address, size).ok_or(ENOMEM)?;
            self.memory.zero(pages.clone());
            pages
        };
        if flags & ANONYMOUS == 0 {
            self.memory.map(pages.clone(), Access::Write);
            let into = self.memory.bytes_mut(pages.start, size).ok_or(EFAULT)?;
            self.files.read_at(file, into, offset)?;
        }
        self.memory.map(pages.clone(), access(protection));
        Ok(pages.start)
    }

    pub(super) fn unmap(&mut self, address: u64, size: u64) -> Outcome {
        self.memory.unmap(self.memory.pages_of(address, size).ok_or(EINVAL)?);
        Ok(0)
    }

    pub(super) fn remap(&mut self, address: u64, size: u64, new_size: u64, flags: u64) -> Outcome {
        const MAY_MOVE: u64 = 1;
        let old = self.memory.pages_of(address, size).ok_or(EINVAL)?;
        match self.memory.pages_of(address, new_size) {
            Some(new) if new.end <= old.end => self.memory.unmap(new.end..old.end),
            Some(new) if self.memory.is_free(&(old.end..new.end)) => {
                self.memory.map(old.end..new.end, Access::Write);
            }
            _ if flags & MAY_MOVE == 0 => return Err(ENOMEM),
            _ => {
                let new = self.memory.find_free(new_size).ok_or(ENOMEM)?;
                self.memory.map(new.clone(), Access::Write);
                self.memory.copy(old.start, new.start, old.end - old.start).ok_or(EFAULT)?;
                self.memory.unmap(old);
                return Ok(new.start);
            }
        }
        Ok(address)
    }

    pub(super) fn protect(&mut self, address: u64, size: u64, protection: u64) -> Outcome {
        self.memory.map(self.memory.pages_of(address, size).ok_or(ENOMEM)?, access(protection));
        Ok(0)
    }

    pub(super) fn advise(&mut self, address: u64, size: u64, advice: u64) -> Outcome {
        const DONT_NEED: u64 = 4;
        let pages = self.memory.pages_of(address, size).ok_or(ENOMEM)?;
        if advice == DONT_NEED {
            self.memory.zero(pages);
        }
        Ok(0)
    }
}

fn access(protection: u64) -> Access {
    match protection & 3 {
        0 => Access::None,
        1 => Access::Read,
        _ => Access::Write,
    }
}
