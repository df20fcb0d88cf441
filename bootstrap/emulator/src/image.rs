//! An ELF executable: its segments, its function symbols and its decoded code.

use std::collections::BTreeMap;

use object::elf::{EM_RISCV, ET_EXEC, PF_W, PF_X, PT_INTERP, PT_LOAD};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian as LE, Object, ObjectSymbol, SymbolKind};

use crate::Error;
use crate::decode::Code;
use crate::memory::Access;

/// A part of the file that is mapped into memory.
pub struct Segment {
    pub address: u64,
    /// At least the length of `bytes`; the rest is zero.
    pub size: u64,
    pub bytes: Vec<u8>,
    pub access: Access,
}

/// What a run needs of an executable.
pub struct Image {
    pub entry: u64,
    pub segments: Vec<Segment>,
    pub code: Code,
    /// The address and the number of the program headers, which a C library asks for.
    pub headers: (u64, u64),
    /// Function names by address.
    functions: BTreeMap<u64, String>,
}

impl Image {
    /// Checks and reads an executable.
    pub fn parse(elf: &[u8]) -> Result<Image, Error> {
        let file = ElfFile64::<LE>::parse(elf).map_err(|_| Error::Format("bad ELF headers"))?;
        let header = file.elf_header();
        if header.e_machine(LE) != EM_RISCV {
            return Err(Error::Format("it is for another machine"));
        }
        let program_headers = file.elf_program_headers();
        if header.e_type(LE) != ET_EXEC || program_headers.iter().any(|h| h.p_type(LE) == PT_INTERP)
        {
            return Err(Error::Format("it needs a linker"));
        }

        let (mut segments, mut code) = (Vec::new(), None);
        for part in program_headers.iter().filter(|part| part.p_type(LE) == PT_LOAD) {
            let bytes = part.data(LE, elf).map_err(|_| Error::Format("it is cut short"))?;
            let (address, size, flags) = (part.p_vaddr(LE), part.p_memsz(LE), part.p_flags(LE));
            if bytes.len() as u64 > size || address.checked_add(size).is_none() {
                return Err(Error::Format("a segment has a bad size"));
            }
            if flags.contains(PF_X) && code.replace(Code::decode(address, bytes)).is_some() {
                return Err(Error::Format("it has several code segments"));
            }
            let access = if flags.contains(PF_W) { Access::Write } else { Access::Read };
            segments.push(Segment { address, size, bytes: bytes.to_vec(), access });
        }
        let code = code.ok_or(Error::Format("it has no code"))?;
        let headers = segments[0].address.wrapping_add(header.e_phoff(LE));
        let functions = (file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text))
            .filter_map(|symbol| Some((symbol.address(), symbol.name().ok()?.to_owned())))
            .collect();
        let headers = (headers, program_headers.len() as u64);
        Ok(Image { entry: file.entry(), segments, code, headers, functions })
    }

    /// The name of the function that holds an address.
    pub fn function_at(&self, address: u64) -> &str {
        self.functions.range(..=address).next_back().map_or("(no symbol)", |(_, name)| name)
    }

    /// Sums a count for each instruction into one for each function, most first.
    pub fn by_function(&self, counts: &[u64]) -> Vec<(String, u64)> {
        let mut sums = BTreeMap::<&str, u64>::new();
        for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            *sums.entry(self.function_at(self.code.address(index))).or_default() += count;
        }
        let mut sums: Vec<_> = sums.into_iter().map(|(name, sum)| (name.to_owned(), sum)).collect();
        sums.sort_by_key(|&(_, sum)| std::cmp::Reverse(sum));
        sums
    }
}
