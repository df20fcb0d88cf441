//! Builds and runs programs through the `radc` executable, as a user does.

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// One way to compile a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Configuration {
    pub target: &'static str,
    pub mode: &'static str,
    flags: &'static [&'static str],
}

/// Both targets with each compiler and mode, and RV64 with its extensions. Unoptimised come first.
pub const CONFIGURATIONS: [Configuration; 8] = [
    Configuration { target: "riscv64", mode: "plain", flags: &["-O0"] },
    Configuration { target: "riscv64", mode: "optimised", flags: &[] },
    Configuration {
        target: "riscv64",
        mode: "extended",
        flags: &["--march", "rv64gc_zba_zbb_zbs_zicond"],
    },
    Configuration { target: "riscv64", mode: "vectors", flags: &["--march", "rv64gcv"] },
    Configuration { target: "riscv64", mode: "self-hosted", flags: &["--self-hosted"] },
    Configuration { target: "wasm32", mode: "plain", flags: &["-O0"] },
    Configuration { target: "wasm32", mode: "optimised", flags: &[] },
    Configuration { target: "wasm32", mode: "self-hosted", flags: &["--self-hosted"] },
];

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.target, self.mode)
    }
}

/// How a process ended.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// The executable under test: the one that `RADC` names, or the one just built.
pub fn executable() -> OsString {
    std::env::var_os("RADC").unwrap_or(env!("CARGO_BIN_EXE_radc").into())
}

/// The compiler, set to verify its RIL after each pass and each register allocation.
pub fn radc() -> Command {
    let mut command = Command::new(executable());
    command
        .env("RADC_VERIFY", std::env::var_os("RADC_VERIFY").unwrap_or("1".into()))
        .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// Like [`radc`], but under these options of `ulimit`.
pub fn limited(limits: &[&str]) -> Command {
    let (compiler, mut command) = (radc(), Command::new("sh"));
    command.envs(compiler.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let limits: String = limits.iter().map(|limit| format!("ulimit {limit} && ")).collect();
    command.arg("-c").arg(limits + r#"exec "$0" "$@""#).arg(executable());
    command
}

/// Runs a command with a file, or nothing, as its input.
pub fn finish(command: &mut Command, input: Option<&Path>) -> Outcome {
    let input =
        input.map_or(Stdio::null(), |path| File::open(path).expect("the input exists").into());
    let Output { status, stdout, stderr } =
        command.stdin(input).output().expect("the command starts");
    Outcome { status: status.code(), stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() }
}

impl Configuration {
    /// Writes binary RIL this way, and has the Rust compiler optimise and build that.
    pub fn build_through_ril(&self, root: &Path, output: &Path) -> Result<(), String> {
        let ril = output.with_extension("rilb");
        let mut write = radc();
        write
            .arg("build")
            .arg(root)
            .args(["--emit", "rilb", "--target", self.target])
            .args(self.flags)
            .arg("-o")
            .arg(&ril);
        let mut build = radc();
        build.arg("build").arg(&ril).arg("-o").arg(output);
        [write, build].iter_mut().try_for_each(|step| match finish(step, None) {
            Outcome { status: Some(0), .. } => Ok(()),
            failure => Err(format!("through RIL:\n{}", failure.stderr)),
        })
    }

    pub fn build(&self, root: &Path, output: &Path) -> Outcome {
        finish(
            radc()
                .arg("build")
                .arg(root)
                .args(["--target", self.target, "-o"])
                .arg(output)
                .args(self.flags),
            None,
        )
    }
}
