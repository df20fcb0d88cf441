//! Snapshots of the messages for wrong programs.
//!
//! Each `.txt` file here holds programs, each after a line `== title`. After a change to a message,
//! run with `INSTA_UPDATE=always` and read the difference.

use std::fs;
use std::path::Path;

use radc_resolver::{Input, Std, check};
use radc_ril::Target;

/// What the compiler says of a file with these bytes.
fn messages(source: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("case.rad");
    fs::write(&root, source).unwrap();
    let lib = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("lib");
    let std = Std::Folder(lib.clone());
    let (packages, target) = (Vec::new(), Target::RISCV64);
    let input = Input {
        root,
        packages,
        std,
        target,
        product: radc_resolver::Product::Program,
        files: Default::default(),
        debug: false,
    };
    let report = check(&input).unwrap_or_else(|errors| errors).to_string();
    let report = report.replace(&format!("{}/", folder.path().display()), "");
    // Positions inside `std` would change with each edit of it.
    let lines = report
        .lines()
        .map(|line| line.split_once(&*lib.to_string_lossy()).map_or(line, |(start, _)| start));
    lines.map(|line| line.trim_end().to_owned() + "\n").collect()
}

fn transcript(programs: &str) -> String {
    let case = |case: &str| {
        let (title, source) = case.split_once('\n').unwrap();
        format!("== {title}\n{}", messages(source.as_bytes()))
    };
    format!("\n{programs}").split("\n== ").skip(1).map(case).collect()
}

#[test]
fn habits_of_other_languages_get_hints() {
    let transcript = transcript(include_str!("habits.txt"));
    for case in transcript.split("\n== ") {
        assert!(case.contains("help: ") || case.contains(": write `"), "no advice for {case}");
    }
    insta::assert_snapshot!("habits", transcript);
}

#[test]
fn errors_name_their_causes() {
    insta::assert_snapshot!("causes", transcript(include_str!("causes.txt")));
}

#[test]
fn each_independent_error_is_reported_once() {
    insta::assert_snapshot!("several", transcript(include_str!("several.txt")));
}

#[test]
fn what_is_unused_or_unreachable_is_only_a_warning() {
    let report = messages(b"use std::io;\nfn main() { let x = 1; return; main(); }");
    let kinds: Vec<_> = report.lines().filter(|line| line.starts_with(['e', 'w'])).collect();
    let warnings =
        ["`io` is imported and never used", "`x` is never used", "this is never reached"];
    assert_eq!(kinds, warnings.map(|warning| format!("warning: {warning}")));
}

#[test]
fn other_encodings_are_named() {
    let utf16: Vec<u8> =
        "\u{FEFF}fn main() { }".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(messages(&utf16).contains("UTF-16"));
    assert!(messages(&utf16[2..]).contains("UTF-16"));
    assert!(messages(b"// A comment.\rfn main() { }\r").contains("carriage return"));
    let latin1 = messages(b"fn main() { }\n// gr\xF6\xDFe\n");
    assert!(latin1.contains("Latin-1") && latin1.contains("case.rad:2:6"), "{latin1}");
}

#[test]
fn positions_ignore_the_byte_order_mark_and_count_characters() {
    let plain = "fn main() { let text = \"é大\"; missing(); }\n";
    assert!(messages(plain.as_bytes()).contains("case.rad:1:30"));
    assert_eq!(
        messages(format!("\u{FEFF}{}", plain.replace('\n', "\r\n")).as_bytes()),
        messages(plain.as_bytes())
    );
}
