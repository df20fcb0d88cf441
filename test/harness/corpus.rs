//! Runs every case under `test/` and `examples/` in every configuration. `docs/testing.md` gives
//! the format of a case.

#[allow(dead_code, reason = "each harness uses a part of it")]
mod driver;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use crate::driver::{CONFIGURATIONS, Configuration, Outcome, finish, radc};

const COMPILE_ERROR: i32 = 1;
const PANIC: i32 = 101;
/// The shortest vector registers, and longer ones whose unused part is overwritten.
const VECTOR_CPUS: [&str; 2] = [
    "rv64,v=true,vext_spec=v1.0,vlen=128",
    "rv64,v=true,vext_spec=v1.0,vlen=256,rvv_ta_all_1s=true",
];

/// A program and what it should do.
#[derive(Clone)]
struct Case {
    /// The folder, or the file without its extension.
    stem: PathBuf,
    root: PathBuf,
}

fn find_cases(folder: &Path, cases: &mut Vec<Case>) {
    let mut entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let path = entry.expect("the corpus can be read").into_path();
        if path.join("Makefile").exists() {
            // It needs another toolchain, and `commands/interop.rs` runs it.
            entries.skip_current_dir();
        } else if path.join("main.rad").exists() {
            cases.push(Case { root: path.join("main.rad"), stem: path });
            entries.skip_current_dir();
        } else if path.extension().is_some_and(|extension| extension == "rad" || extension == "ril")
        {
            cases.push(Case { stem: path.with_extension(""), root: path });
        }
    }
}

/// The first `file:line` in a message, without the file's folders.
fn first_location(message: &str) -> Option<String> {
    message.split(|c: char| c.is_whitespace() || c == '/').find_map(|word| {
        let (file, position) = word.split_once(".rad:")?;
        Some(format!("{file}.rad:{}", position.split_once(':')?.0))
    })
}

impl Case {
    fn sibling(&self, extension: &str) -> Option<PathBuf> {
        Some(self.stem.with_added_extension(extension)).filter(|path| path.exists())
    }

    fn text(path: &Path) -> String {
        String::from_utf8_lossy(&fs::read(path).expect("a case can be read")).into_owned()
    }

    /// What follows `//! key:` on each line of the root file that has it.
    fn directives(&self, key: &str) -> Vec<String> {
        let text = Case::text(&self.root);
        let values = text
            .lines()
            .filter_map(|line| line.strip_prefix("//! ")?.strip_prefix(key)?.strip_prefix(':'));
        values.map(|value| value.strip_prefix(' ').unwrap_or(value).to_owned()).collect()
    }

    /// The `file:line` of the first line that ends in a marker.
    fn marked(&self, marker: &str) -> Option<String> {
        let top = if self.stem.is_dir() { &self.stem } else { &self.root };
        let files = WalkDir::new(top).sort_by_file_name().into_iter().flatten();
        files.filter(|file| file.file_type().is_file()).find_map(|file| {
            let line = Case::text(file.path())
                .lines()
                .position(|line| line.trim_end().ends_with(marker))?;
            Some(format!("{}:{}", file.file_name().display(), line + 1))
        })
    }

    /// Whether running the case this way shows anything that another way does not.
    fn applies_to(&self, configuration: &Configuration) -> bool {
        let only = self.directives("only");
        let wanted = only.iter().all(|name| name == configuration.target);
        let is_source = self.root.extension().is_some_and(|extension| extension == "rad");
        match configuration.mode {
            "self-hosted" => wanted && is_source,
            "plain" => wanted,
            _ => wanted && self.marked("// ERROR").is_none(),
        }
    }

    fn expect(
        &self,
        outcome: &Outcome,
        status: i32,
        location: Option<String>,
    ) -> Result<(), Failed> {
        let located = location.is_none() || first_location(&outcome.stderr) == location;
        let says = self.directives("stderr").iter().all(|text| outcome.stderr.contains(text));
        if outcome.status != Some(status) || !located || !says {
            let place = location.map(|place| format!(" at {place}")).unwrap_or_default();
            return Err(format!(
                "expected status {status}{place}, got {:?}:\n{}",
                outcome.status, outcome.stderr
            )
            .into());
        }
        Ok(())
    }

    fn judge_run(&self, outcome: &Outcome) -> Result<(), Failed> {
        let status = self.directives("status").first().map_or(Ok(0), |status| status.parse())?;
        match self.marked("// PANIC") {
            Some(place) => self.expect(outcome, PANIC, Some(place))?,
            None => self.expect(outcome, status, None)?,
        }
        let inline: String =
            self.directives("stdout").iter().map(|line| format!("{line}\n")).collect();
        let expected = self.sibling("out").map_or(Ok(inline.into_bytes()), fs::read)?;
        if outcome.stdout != expected {
            let [expected, found] =
                [&expected, &outcome.stdout].map(|bytes| String::from_utf8_lossy(bytes));
            return Err(format!("expected the output:\n{expected}\nfound:\n{found}").into());
        }
        Ok(())
    }

    fn run(&self, configuration: &Configuration) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        let program = folder.path().join("program");
        let built = configuration.build(&self.root, &program);
        if let Some(place) = self.marked("// ERROR") {
            return self.expect(&built, COMPILE_ERROR, Some(place));
        }
        if built.status != Some(0) {
            return Err(format!("the build failed:\n{}", built.stderr).into());
        }
        let input = self.sibling("in");
        self.judge_run(&finish(
            radc().arg("run").arg(&program).current_dir(&folder),
            input.as_deref(),
        ))?;
        if configuration.mode == "self-hosted" && std::env::var_os("RADC_ORACLES").is_some() {
            let piped = folder.path().join("piped");
            configuration.build_through_ril(&self.root, &piped)?;
            self.judge_run(&finish(
                radc().arg("run").arg(&piped).current_dir(&folder),
                input.as_deref(),
            ))?;
        }
        // Debian's qemu has no Zicond.
        if configuration.target == "riscv64"
            && configuration.mode != "extended"
            && std::env::var_os("RADC_ORACLES").is_some()
        {
            let cpus: &[&str] =
                if configuration.mode == "vectors" { &VECTOR_CPUS } else { &["rv64"] };
            for cpu in cpus {
                let mut qemu = Command::new("qemu-riscv64");
                qemu.args(["-cpu", cpu]).arg(&program).current_dir(&folder);
                self.judge_run(&finish(&mut qemu, input.as_deref()))?;
            }
        }
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    let mut cases = Vec::new();
    ["test", "examples"].into_iter().for_each(|folder| find_cases(Path::new(folder), &mut cases));
    let mut trials = Vec::new();
    for case in cases {
        for configuration in
            CONFIGURATIONS.into_iter().filter(|configuration| case.applies_to(configuration))
        {
            let case = case.clone();
            trials.push(Trial::test(
                format!("{} [{configuration}]", case.stem.display()),
                move || case.run(&configuration),
            ));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
