//! Picks the back end's entry point for the output that is asked for.

use anyhow::{Result, bail, ensure};
use radc_ril::{Arch, Function, Os, Program};
use radc_rv64::Container;

use super::Job;
use crate::arguments::{Emit, Source};
use crate::backtrace::StackMap;
use crate::files::is_a;
use crate::source_map;

/// Where memory starts on QEMU's `virt` machine, and on most boards.
const DEFAULT_BASE: u64 = 0x8000_0000;

impl Job<'_> {
    /// The output for a legalised program.
    pub(super) fn back_end(&self, program: &Program) -> Result<Vec<u8>> {
        match program.target.arch {
            Arch::Riscv64 => self.rv64(program),
            Arch::Wasm32 => self.wasm(program),
        }
    }

    fn rv64(&self, program: &Program) -> Result<Vec<u8>> {
        let Source { strip, level, base, .. } = *self.source;
        let options = radc_rv64::Options { strip, optimise: level != Some(0) };
        match self.emit {
            Emit::Asm => return Ok(radc_rv64::assembly(program, &options).into_bytes()),
            Emit::Obj => return Ok(radc_rv64::object_file(program, &options)),
            _ => {}
        }
        let is_bare = program.target.os == Os::None;
        let is_missing = |function: &&Function| {
            function.blocks.is_empty() && !(is_bare && radc_rv64::instruction(function).is_some())
        };
        if let Some(Function { name, .. }) = program.functions.values().find(is_missing) {
            bail!("nothing defines the extern function `{name}`: an RV64 executable links no C");
        }
        let container = if self.emit == Emit::Bin { Container::Flat } else { Container::Elf };
        Ok(match is_bare {
            true => {
                radc_rv64::link_bare(program, &options, base.unwrap_or(DEFAULT_BASE), container)
            }
            false => radc_rv64::emit(program, &options),
        })
    }

    /// Shows a function that is too large where the source declares it.
    fn locate(&self, error: radc_wasm::TooLarge) -> anyhow::Error {
        if let radc_wasm::TooLarge::Function(name) = &error
            && let Some(input) = self.input().ok().filter(|input| is_a(&input.root, "rad"))
            && let Some(report) = radc_lower::blame(&input, name, error.to_string())
        {
            return self.refuse(&report);
        }
        error.into()
    }

    fn wasm(&self, program: &Program) -> Result<Vec<u8>> {
        ensure!(!matches!(self.emit, Emit::Obj | Emit::Bin), "this RIL is for {}", program.target);
        let options = radc_wasm::Options { strip: self.source.strip };
        let (module, sites) =
            radc_wasm::emit(program, &options).map_err(|error| self.locate(error))?;
        match &program.sources {
            Some(sources) if self.source.debug => {
                _ = self.source_map.set(source_map::encode(sources, &sites)?)
            }
            Some(sources) => _ = self.stack_map.set(StackMap::new(program, sources, sites)),
            None => {}
        }
        Ok(if self.emit == Emit::Asm {
            wasmprinter::print_bytes(module)?.into_bytes()
        } else {
            module
        })
    }
}
