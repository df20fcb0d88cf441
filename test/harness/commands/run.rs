//! `radc run` and `radc test`.

use crate::driver::{finish, radc};
use crate::{Folder, TARGETS};

#[test]
fn a_program_gets_arguments_environment_and_files_and_gives_its_status() {
    let program = r#"
        use std::{fs, io, os};
        fn main() -> i32 throws (io::Error) {
            try fs::write(os::args()[2], try fs::read(os::args()[1]));
            @print("{}\n", os::env("GREETING"));
            return 200;
        }"#;
    let folder = Folder::with(&[("copy.rad", program), ("a file", "contents")]);
    for target in TARGETS {
        let mut command = radc();
        command
            .args(["run", "copy.rad", "--target", target, "--", "a file"])
            .arg(folder.path(target));
        let outcome = finish(command.env("GREETING", "héllo").current_dir(folder.path("")), None);
        assert_eq!(
            (outcome.status, outcome.stdout),
            (Some(200), "héllo\n".into()),
            "{}",
            outcome.stderr
        );
        assert_eq!(folder.read(target), b"contents");
    }
}

#[test]
fn stats_count_instructions_by_function() {
    let program = "static N: u32 = 1;
        @noinline fn spin() { for i in 0..100000 as u32 { set N = N * N + i; } }
        fn main() { spin(); }";
    let report = Folder::with(&[("spin.rad", program)]).radc("run spin.rad --stats").stderr;
    let words: Vec<&str> = report.lines().nth(1).unwrap().split_whitespace().collect();
    assert!(
        words[2].ends_with("spin") && (200_000..1_000_000).contains(&words[0].parse().unwrap()),
        "{report}"
    );
}

#[test]
fn one_failing_test_does_not_stop_the_rest() {
    let tests = "@test fn first() { assert 1 + 1 == 3, \"bad sum\"; }
        @test fn second() throws (u8) { throw 7; }
        @test fn third() { }";
    let folder = Folder::with(&[("suite.rad", tests), ("suite.lib", "\u{feff}suite.rad\r\n")]);
    for flags in TARGETS
        .iter()
        .flat_map(|target| ["", "--self-hosted"].map(|mode| format!("--target {target} {mode}")))
    {
        let outcome = folder.radc(&format!("test suite.lib {flags}"));
        let report = String::from_utf8(outcome.stdout).unwrap();
        assert_eq!(outcome.status, Some(1));
        assert!(report.contains("bad sum") && report.ends_with("1 passed, 2 failed\n"), "{report}");
        assert_eq!(
            folder.succeeds(&format!("test suite.rad third {flags}")),
            "1 passed, 0 failed\n"
        );
    }
}

#[test]
fn examples_in_comments_are_tests() {
    let package = "//! ```text\n//! not a program\n//! ```\n\
        /// ```\n/// use maths::twice;\n/// assert twice(2) == 4;\n/// ```\n\
        /// ```rad\n/// fn main() { assert maths::twice(2) == 5; }\n/// ```\n\
        /// ```\n/// maths::thrice(2);\n/// ```\n\
        export fn twice(n: i32) -> i32 { return 2 * n; }";
    let folder = Folder::with(&[("maths.rad", package)]);
    for flags in ["", "--target riscv64", "--self-hosted"] {
        let outcome = folder.radc(&format!("test maths.rad {flags}"));
        let report = String::from_utf8(outcome.stdout).unwrap();
        assert!(
            report.contains("FAILED maths.rad:8") && report.contains("example.rad:9:"),
            "{report}"
        );
        assert!(outcome.stderr.contains("example.rad:12:"), "{}", outcome.stderr);
        assert!(outcome.status == Some(1) && report.ends_with("1 passed, 2 failed\n"), "{report}");
    }
}
