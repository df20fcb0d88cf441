//! The interpreter beside qemu, on a program that gcc and its C library built. Without those tools
//! the test passes, unless `RADC_ORACLES=1`.

use std::process::Command;

use radc_emulator::{Program, Stats, Streams};

#[test]
fn instructions_and_system_calls_agree_with_qemu() {
    let [path, scratch] =
        ["instructions", "scratch"].map(|name| format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")));
    let flags =
        ["-O1", "-static", "-march=rv64gc_zba_zbb_zbs", "tests/instructions.c", "-o", &path];
    let built = Command::new("riscv64-linux-gnu-gcc").args(flags).status();
    let Ok(theirs) =
        built.and_then(|_| Command::new("qemu-riscv64").args([&path, &scratch]).output())
    else {
        return assert!(std::env::var_os("RADC_ORACLES").is_none(), "gcc or qemu is not installed");
    };
    let program = Program::load(&std::fs::read(&path).unwrap()).unwrap();
    let ours = program.run(&[path, scratch], Streams::Capture, Stats::On).unwrap();
    let [our_text, their_text] =
        [ours.stdout, theirs.stdout].map(|out| String::from_utf8(out).unwrap());
    our_text.lines().zip(their_text.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(our_text.lines().count(), their_text.lines().count());
    assert_eq!((ours.status, theirs.status.code()), (11, Some(11)));
    assert!(ours.instructions.iter().any(|(name, count)| name == "recurse" && *count > 100_000));
}

#[test]
fn other_files_are_refused() {
    let ourselves = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    for file in [&b""[..], b"\x7fELF", &ourselves] {
        assert!(Program::load(file).is_err());
    }
}
