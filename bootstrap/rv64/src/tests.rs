//! Random programs against an interpreter of RIL, and our encodings against GNU binutils.
//!
//! The tests that need binutils or qemu pass without them, unless `RADC_ORACLES=1`.
//! `RADC_RIL_SEEDS` sets the number of random programs.

mod encoding;
mod generate;
mod interpret;
mod reach;

use std::path::Path;
use std::process::Command;

use radc_emulator::{Stats, Streams};
use radc_ril::{Program, Target};
use rayon::prelude::*;

use crate::{Options, assembly, emit};

/// Runs a tool and gives its output, or nothing if the tool is not there and need not be.
fn oracle(tool: &str, args: &[&str], folder: &Path) -> Option<Vec<u8>> {
    let Ok(output) = Command::new(tool).args(args).current_dir(folder).output() else {
        assert!(std::env::var_os("RADC_ORACLES").is_none(), "`{tool}` is not installed");
        return None;
    };
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    Some(output.stdout)
}

fn random_program(seed: u64, marches: &[&str]) -> Program {
    let target = Target::RISCV64.with_march(marches[seed as usize % marches.len()]).unwrap();
    let program = generate::program(seed, target);
    radc_ril::verify(&program).unwrap();
    program
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let seeds = std::env::var("RADC_RIL_SEEDS").map_or(600, |count| count.parse().unwrap());
    (0..seeds).into_par_iter().for_each(|seed| {
        let program = random_program(seed, &["rv64gc", "rv64gc", "rv64gc_zba_zbb_zbs_zicond"]);
        let elf = emit(&program, &Options { strip: seed % 2 == 0, optimise: seed % 7 != 0 });
        let loaded = radc_emulator::Program::load(&elf).unwrap();
        let exit = loaded.run(&["test".to_owned()], Streams::Capture, Stats::Off).unwrap();
        let errors = String::from_utf8_lossy(&exit.stderr);
        assert!(exit.stdout == interpret::output(&program), "seed {seed} differs: {errors}");
    });
}

#[test]
fn executables_and_assembly_run_on_qemu() {
    (0..24).into_par_iter().for_each(|seed| {
        let folder = tempfile::tempdir().unwrap();
        let run = |tool, args: &[&str]| oracle(tool, args, folder.path());
        let program = random_program(seed, &["rv64gc", "rv64gc_zba_zbb_zbs"]);
        let options = Options { strip: false, optimise: true };
        std::fs::write(folder.path().join("ours"), emit(&program, &options)).unwrap();
        std::fs::write(folder.path().join("text.s"), assembly(&program, &options)).unwrap();
        let outputs = || {
            run("chmod", &["+x", "ours"])?;
            run("riscv64-linux-gnu-as", &["text.s", "-o", "text.o"])?;
            run("riscv64-linux-gnu-ld", &["text.o", "-o", "theirs"])?;
            Some([run("qemu-riscv64", &["ours"])?, run("qemu-riscv64", &["theirs"])?])
        };
        for output in outputs().into_iter().flatten() {
            assert!(output == interpret::output(&program), "seed {seed} differs");
        }
    });
}
