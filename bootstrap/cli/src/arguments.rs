//! The grammar of the command line.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use radc_ril::{Os, Target};

use crate::files::is_a;

/// An optimising, self-hosting compiler for RISC-V and WebAssembly.
#[derive(Parser)]
#[command(
    name = "radc",
    version,
    after_help = "`radc COMMAND --help` gives its flags and an example."
)]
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
    #[command(after_help = "Example: radc test std vec")]
    Test(Test),
    /// Rewrite source files in the one style
    #[command(after_help = "Example: radc fmt --check .")]
    Fmt(Format),
    /// Write a package's manual as HTML
    #[command(after_help = "Example: radc doc std -o manual")]
    Doc(Doc),
    /// Serve an editor on standard input and output
    #[command(after_help = "Example: radc lsp")]
    Lsp,
    /// Start a program in a new folder
    #[command(after_help = "Example: radc new hello")]
    New {
        /// The folder to make, which names the package
        name: PathBuf,
    },
    /// Print the completion script for a shell
    #[command(after_help = "Example: source <(radc completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Rebuild the self-hosted compiler from the seed, and verify the fixed point
    #[command(after_help = "Example: radc bootstrap")]
    Bootstrap(Bootstrap),
}

impl Command {
    pub fn message_format(&self) -> MessageFormat {
        match self {
            Command::Check(source)
            | Command::Build(Build { source, .. })
            | Command::Run(Run { source, .. })
            | Command::Test(Test { source, .. })
            | Command::Doc(Doc { source, .. }) => source.message_format,
            _ => MessageFormat::Text,
        }
    }
}

/// What to compile, and how.
#[derive(Args, Clone, Default)]
pub struct Source {
    /// A package's root .rad file, a .lib file that lists it, `std`, or a .ril, .rilb, .wasm or .wat file
    pub file: PathBuf,
    /// riscv64, wasm32, riscv64-unknown-none-elf or wasm32-unknown-unknown
    #[arg(long, value_name = "T")]
    pub target: Option<Target>,
    /// The extensions to use, such as rv64gcv_zba_zbb or, for wasm32, simd128
    #[arg(long, value_name = "M")]
    pub march: Option<String>,
    /// -O0 skips the optimiser
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: Option<u8>,
    /// Describe the program to a debugger; with -O0, its variables too
    #[arg(short = 'g', conflicts_with_all = ["strip", "self_hosted"])]
    pub debug: bool,
    /// Leave out the names of functions
    #[arg(long)]
    pub strip: bool,
    /// Where a bare-metal program is loaded [default: 0x80000000]
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub base: Option<u64>,
    /// Make another package available, by its root or its .lib file
    #[arg(long = "pkg", value_name = "NAME=ROOT.rad", value_parser = package)]
    pub packages: Vec<(String, PathBuf)>,
    /// Let a module that is translated to RV64 use this folder
    #[arg(long = "dir", value_name = "HOST[::GUEST]")]
    pub folders: Vec<radc_lift::Folder>,
    /// Compile with the self-hosted compiler
    #[arg(long)]
    pub self_hosted: bool,
    /// Read std from the folder that holds std.rad, in place of the built-in copy
    #[arg(long, value_name = "FOLDER")]
    pub std: Option<PathBuf>,
    /// How to show errors and warnings on standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub message_format: MessageFormat,
    /// Show the time that each stage takes
    #[arg(long)]
    pub timings: bool,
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
    /// Also write a rule for make or ninja that lists the files read
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
}

/// The forms of errors and warnings.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum MessageFormat {
    /// With the lines of source
    #[default]
    Text,
    /// One JSON object to a line
    Json,
}

/// The kinds of output.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// A static ELF executable or a wasm module
    Exe,
    /// An RV64 object file, to link with C
    Obj,
    /// The C header for that object
    Header,
    /// An ES module, with its .d.ts and .wasm files beside it
    Js,
    /// A bare-metal program, as the bytes of its memory
    Bin,
    /// RV64 assembly or wat
    Asm,
    /// RIL text, after the optimiser
    Ril,
    /// The same in binary
    Rilb,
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
pub struct Format {
    /// Files, folders of .rad files, or - for standard input
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Change nothing, and fail if any file would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Doc {
    #[command(flatten)]
    pub source: Source,
    /// The folder to write
    #[arg(short, value_name = "OUT", default_value = "doc")]
    pub output: PathBuf,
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

fn address(text: &str) -> Result<u64, String> {
    let digits = text.replace('_', "");
    let parsed = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    match parsed.map_err(|error| error.to_string())? {
        address if address % 4096 == 0 && address < 1 << 56 => Ok(address),
        _ => Err("it must be a multiple of 4096, below 2^56".into()),
    }
}

/// Ends the process as clap does for a wrong command line.
pub fn refuse(message: impl std::fmt::Display) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}

impl Source {
    /// The target with its extensions. `default` serves unless `--march` is for the other machine.
    pub fn target_or(&self, default: Target) -> Target {
        let Some(march) = &self.march else { return self.target.unwrap_or(default) };
        let plain = if march.contains("simd") { Target::WASM32 } else { Target::RISCV64 };
        let implied = if plain.arch == default.arch { default } else { plain };
        self.target.unwrap_or(implied).with_march(march).unwrap_or_else(|why| refuse(why))
    }

    /// The same for a program that is to be run.
    pub fn runnable_target_or(&self, default: Target) -> Target {
        let target = self.target_or(default);
        if target.os == Os::None {
            refuse(format!("radc cannot run {target}: see docs/interop.md"));
        }
        target
    }

    /// Refuses a file that is not source, for a user of it that needs that.
    pub fn require_package(&self, user: &str) {
        if ["ril", "rilb", "wasm", "wat"].iter().any(|extension| is_a(&self.file, extension)) {
            refuse(format!("{user} reads only source: a .rad or .lib file"));
        }
    }
}
