//! The commands that only hand over to a library: `lsp`, `doc` and `completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use radc_lower::Std;
use radc_ril::Target;

use crate::arguments::{Arguments, Doc};
use crate::compile::Job;
use crate::files::{self, Mode};
use crate::library;

/// Gives the exit status that the protocol asks for.
pub fn serve() -> Result<u8> {
    // An editor can open `std` only where it lies on disk.
    let std = library::unpack().map_or(Std::Embedded(library::FILES), Std::Folder);
    // Our own hook would end the process, where a fault is to cost one answer.
    drop(std::panic::take_hook());
    Ok(u8::from(!radc_tools::lsp::serve(std)?))
}

pub fn doc(Doc { source, output }: &Doc) -> Result<()> {
    source.require_package("`radc doc`");
    let job = Job::program(source, source.target_or(Target::RISCV64));
    let pages = radc_tools::doc::manual(&job.input()?, &job.package_name()?.to_string_lossy());
    for (name, text) in pages.map_err(|errors| job.refuse(&errors))? {
        files::write_with_folders(&output.join(name), text.as_bytes(), Mode::Plain)?;
    }
    Ok(writeln!(io::stdout(), "{}", output.join("index.html").display())?)
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "radc", &mut script);
    Ok(files::print(&script)?)
}
