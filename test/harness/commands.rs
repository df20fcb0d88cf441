//! Tests of the command line, each in a folder of its own.

#[path = "commands/backtraces.rs"]
mod backtraces;
#[path = "commands/bootstrap.rs"]
mod bootstrap;
#[path = "commands/build.rs"]
mod build;
#[path = "commands/debugger.rs"]
mod debugger;
#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;
#[path = "commands/interop.rs"]
mod interop;
#[path = "commands/library.rs"]
mod library;
#[path = "commands/limits.rs"]
mod limits;
#[path = "commands/lsp.rs"]
mod lsp;
#[path = "commands/manual.rs"]
mod manual;
#[path = "commands/psabi.rs"]
mod psabi;
#[path = "commands/ril.rs"]
mod ril;
#[path = "commands/run.rs"]
mod run;
#[path = "commands/saved.rs"]
mod saved;
#[path = "commands/scale.rs"]
mod scale;
#[path = "commands/simd.rs"]
mod simd;
#[path = "commands/tools.rs"]
mod tools;
#[path = "commands/traps.rs"]
mod traps;
#[path = "commands/wasm_input.rs"]
mod wasm_input;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::driver::{Outcome, finish, radc};

const TARGETS: [&str; 2] = ["riscv64", "wasm32"];
const HELLO: &str = "fn main() { @print(\"hello\\n\"); }\n";

/// Whether the tests that need other toolchains are to run.
fn has_oracles() -> bool {
    std::env::var_os("RADC_ORACLES").is_some()
}

/// A temporary folder to run `radc` in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Copies a file or folder of the repository to the same path here.
    fn import(&self, path: &str) {
        for file in
            WalkDir::new(path).into_iter().flatten().filter(|file| file.file_type().is_file())
        {
            self.write(file.path(), fs::read(file.path()).unwrap());
        }
    }

    /// Runs `radc` with arguments that hold no space.
    fn radc(&self, arguments: &str) -> Outcome {
        finish(radc().args(arguments.split_whitespace()).current_dir(&self.0), None)
    }

    /// Runs a shell command, which must succeed, with the compiler in `$RADC`. Gives its output.
    #[track_caller]
    fn shell(&self, line: &str) -> String {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", line]).env("RADC", radc().get_program()).current_dir(&self.0);
        shell.envs(radc().get_envs().filter_map(|(name, value)| Some((name, value?))));
        let outcome = finish(&mut shell, None);
        assert_eq!(outcome.status, Some(0), "{line}: {}", outcome.stderr);
        String::from_utf8(outcome.stdout).unwrap()
    }

    /// Runs `radc`, which must succeed, and gives its output.
    #[track_caller]
    fn succeeds(&self, arguments: &str) -> String {
        let outcome = self.radc(arguments);
        assert_eq!(outcome.status, Some(0), "radc {arguments}: {}", outcome.stderr);
        String::from_utf8(outcome.stdout).unwrap()
    }

    /// Runs `radc`, which must end with this status and say this.
    #[track_caller]
    fn fails(&self, arguments: &str, status: i32, message: &str) {
        let outcome = self.radc(arguments);
        assert!(
            outcome.status == Some(status) && outcome.stderr.contains(message),
            "radc {arguments}: {outcome:?}"
        );
    }
}
