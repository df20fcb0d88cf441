//! The grammar of the command line.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use radc_ril::Target;

/// An optimising, self-hosting compiler for RISC-V and WebAssembly.
#[derive(Parser)]
#[command(name = "radc", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a program
    #[command(after_help = "Example: radc build hello.rad -o hello.wasm")]
    Build(Build),
    /// Compile a program and run it, or run one that is built
    #[command(after_help = "Example: radc run wc.rad --target riscv64 -- notes.txt")]
    Run(Run),
    /// Report a program's errors, and write nothing
    #[command(after_help = "Example: radc check main.rad")]
    Check(Source),
    /// Run the `@test` functions of a package
    #[command(after_help = "Example: radc test std.lib vec")]
    Test(Test),
    /// Rebuild the self-hosted compiler from the seed, and verify the fixed point
    #[command(after_help = "Example: radc bootstrap")]
    Bootstrap(Bootstrap),
}

/// What to compile, and how.
#[derive(Args, Clone, Default)]
pub struct Source {
    /// A package's root .rad file, a .lib file that lists it first, or a .ril file
    pub file: PathBuf,
    /// riscv64, wasm32, or a full triple
    #[arg(long, value_name = "T")]
    pub target: Option<Target>,
    /// The RISC-V extensions to use, such as rv64gc_zba_zbb
    #[arg(long, value_name = "M")]
    pub march: Option<String>,
    /// -O0 skips the optimiser
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: Option<u8>,
    /// Leave out the names of functions
    #[arg(long)]
    pub strip: bool,
    /// Make another package available
    #[arg(long = "pkg", value_name = "NAME=ROOT.rad", value_parser = package)]
    pub packages: Vec<(String, PathBuf)>,
    /// Compile with the self-hosted compiler
    #[arg(long)]
    pub self_hosted: bool,
    /// Read std from the folder that holds std.rad, in place of the built-in copy
    #[arg(long, value_name = "FOLDER")]
    pub std: Option<PathBuf>,
    /// Run only the first N steps of the optimiser, to bisect a miscompile
    #[arg(long, value_name = "N", hide = true)]
    pub opt_limit: Option<u64>,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub source: Source,
    /// Where to write; - is standard output [default: the package's name, or - for text]
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "exe")]
    pub emit: Emit,
}

/// The kinds of output.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A static ELF executable or a WASI module
    Exe,
    /// RV64 assembly or wat
    Asm,
    /// RIL text, after the optimiser
    Ril,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub source: Source,
    /// Count the RV64 instructions executed, by function
    #[arg(long)]
    pub stats: bool,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<String>,
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    pub source: Source,
    /// Run only the tests whose path contains this
    pub filter: Option<String>,
}

#[derive(Args)]
pub struct Bootstrap {
    /// Replace the seed with the fixed point of today's sources, once it is verified
    #[arg(long)]
    pub update_seed: bool,
}

fn package(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, root) = text.split_once('=').ok_or("write it as NAME=ROOT.rad")?;
    Ok((name.to_owned(), root.into()))
}

/// Ends the process as clap does for a wrong command line.
pub fn refuse(message: impl std::fmt::Display) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}

impl Source {
    /// The target with its extensions. `--march` implies RV64; otherwise `default` serves.
    pub fn target_or(&self, default: Target) -> Target {
        let Some(march) = &self.march else { return self.target.unwrap_or(default) };
        self.target.unwrap_or(Target::RISCV64).with_march(march).unwrap_or_else(|why| refuse(why))
    }
}
