//! What the tests of `std` cannot see: what it does as a program fails or ends, and its comments.

use std::fs::{self, File};

use crate::driver::radc;
use crate::{Folder, TARGETS};

/// Checks that a statement on the second line of a program panics there, in a debug build.
#[track_caller]
fn panics(statement: &str, message: &str) {
    let program = format!("use std::{{heap, testing}}; fn main() {{\n{statement}\n}}");
    let folder = Folder::with(&[("a.rad", &program)]);
    for target in TARGETS {
        let outcome = folder.radc(&format!("run a.rad -O0 --target {target}"));
        assert_eq!(outcome.status, Some(101), "{outcome:?}");
        assert!(outcome.stderr.contains("a.rad:2:"), "{outcome:?}");
        assert!(outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn a_double_free_is_caught() {
    panics("let p = heap::new(1); unsafe { heap::free(p); heap::free(p); }", "freed twice");
}

#[test]
fn a_foreign_pointer_is_caught() {
    panics("unsafe { heap::free(&mut heap::array(9, 0)[4]); }", "not from the heap");
}

#[test]
fn a_leak_is_caught() {
    panics("let mark = testing::markHeap(); heap::new(1); mark.expectNoLeaks();", "have leaked");
}

#[test]
fn a_failed_expectation_shows_both_values() {
    panics("testing::expectEq(1 + 1, 3);", "expected 3, found 2");
    panics("testing::expectText(\"a\", \"b\");", "expected \"b\", found \"a\"");
    panics("testing::expectItems::<u8>(&[1, 2], &[1, 3]);", "expected 3 at index 1, found 2");
    panics("testing::expectNear(0.0 / 0.0, 1.0, 0.5);", "expected 1 within 0.5, found NaN");
}

#[test]
fn a_writer_that_is_left_open_is_flushed_at_exit() {
    let program = r#"
        use std::{fs, io, os, stream};
        fn main() throws (io::Error) {
            let mut out = stream::writer(try fs::create(os::args()[1]));
            @write(&mut out, "kept");
        }"#;
    let folder = Folder::with(&[("a.rad", program)]);
    for target in TARGETS {
        folder.succeeds(&format!("run a.rad --target {target} -- {target}"));
        assert_eq!(folder.read(target), b"kept");
        folder.fails(&format!("run a.rad --target {target} -- /dev/full"), 1, "cannot write");
    }
}

#[test]
fn output_to_a_full_device_fails_the_program() {
    let folder = Folder::with(&[("a.rad", crate::HELLO)]);
    for target in TARGETS {
        let mut command = radc();
        command.arg("run").arg(folder.path("a.rad")).args(["--target", target]);
        let outcome = command.stdout(File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
    }
}

#[test]
fn standard_input_can_be_read_as_a_file() {
    let program = r#"
        use std::{fs, io, stream, string};
        fn main() throws (io::Error) {
            let mut input = stream::reader(fs::stdin());
            let mut line = string::new();
            while try input.readLine(&mut line) { @print("<{}>", line); }
        }"#;
    let folder = Folder::with(&[("a.rad", program), ("input", "a\r\nb")]);
    for target in TARGETS {
        assert_eq!(folder.shell(&format!("$RADC run a.rad --target {target} < input")), "<a><b>");
    }
}

#[test]
fn each_export_has_a_comment_of_its_own() {
    // No user sees these, and their names are those of a specification.
    let tables = ["std/sys/", "std/wasm/wasi", "std/simd/lanes", "std/simd/memory", "rv64/isa"];
    let list = fs::read_to_string("std.lib").unwrap();
    for file in list.lines().filter(|file| !tables.iter().any(|table| file.contains(table))) {
        let mut has_comment = false;
        for line in fs::read_to_string(file).unwrap().lines() {
            let has =
                |word| !line.starts_with([' ', '/']) && line.split(' ').any(|own| own == word);
            let is_item = ["fn", "constant", "static", "record", "union", "trait"].map(has);
            let is_item = is_item.contains(&true);
            assert!(has_comment || !(is_item && has("export")), "{file}: {line}");
            has_comment =
                line.starts_with("///") || has_comment && line.starts_with('@') && !is_item;
        }
    }
}
