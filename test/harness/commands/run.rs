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
            report.contains("FAILED maths.rad:8") && report.contains("example in maths.rad:9:"),
            "{report}"
        );
        assert!(outcome.stderr.contains("example in maths.rad:12:"), "{}", outcome.stderr);
        assert!(outcome.status == Some(1) && report.ends_with("1 passed, 2 failed\n"), "{report}");
    }
}

#[test]
fn the_self_hosted_compilers_jumps_reach_across_any_function() {
    // These pass the reach of a compressed jump, of a branch and of a `jal`.
    for steps in [200, 1000, 120_000] {
        let long_arm = "set x = x * 3 + 1 ^ x >> 7;\n".repeat(steps);
        let program = format!(
            "fn earlier(x: u64) -> u64 {{ return x + 1; }}
            fn main() {{
                let mut x = earlier(0);
                for i in 0..9 as u32 {{
                    match i % 5 {{
                        case 0 => set x = later(x), case 1 => {{ {long_arm} }} case 2 => continue,
                        case 3 => set x += [1, 2][i % 2] as u64, else => set x = earlier(x),
                    }}
                }}
                @print(\"{{}}\", x);
            }}
            fn later(x: u64) -> u64 {{ return 2 * earlier(x); }}"
        );
        let folder = Folder::with(&[("far.rad", &program)]);
        let long_arm =
            |x| (0..steps).fold(x, |x: u64, _| x.wrapping_mul(3).wrapping_add(1) ^ (x >> 7));
        let later = |x: u64| x.wrapping_add(1).wrapping_mul(2);
        let expected = long_arm(later(long_arm(later(1)).wrapping_add(3))).wrapping_add(1);
        assert_eq!(
            folder.succeeds("run far.rad --self-hosted --target riscv64"),
            expected.to_string()
        );
    }
}

#[test]
fn an_example_may_have_comments_and_long_imports_and_name_a_package_with_a_hyphen() {
    let example = "// Both.\nuse my_lib::{\n    one,\n};\nassert one() == 1;";
    let comment: String =
        format!("```\n{example}\n```").lines().map(|it| format!("/// {it}\n")).collect();
    let folder =
        Folder::with(&[("my-lib.rad", &(comment + "export fn one() -> u8 { return 1; }"))]);
    assert_eq!(folder.succeeds("test my-lib.rad"), "1 passed, 0 failed\n");
}

#[test]
fn a_program_reads_files_above_its_folder() {
    let program = "use std::{fs, io}; fn main() { io::print(try! fs::read(\"../../up\")); }";
    let folder = Folder::with(&[("a/b/cat.rad", program), ("up", "found")]);
    for target in crate::TARGETS {
        assert_eq!(folder.shell(&format!("cd a/b; $RADC run cat.rad --target {target}")), "found");
    }
}

#[test]
fn only_source_for_a_system_can_be_tested() {
    let folder = Folder::with(&[("a.rad", crate::HELLO)]);
    folder.succeeds("build a.rad -o a.wasm");
    for command in ["test a.wasm", "doc a.wasm", "build a.wasm --self-hosted"] {
        folder.fails(command, 2, "reads only source");
    }
    folder.fails("test a.rad --target wasm32-unknown-unknown", 2, "cannot run");
}
