//! Files as people save them, and builds that are cut short or run side by side.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::driver::{finish, radc};
use crate::{Folder, HELLO, TARGETS};

const COMPILERS: [&str; 2] = ["-O0", "--self-hosted"];

/// It panics at 4:18, where `é` is one column.
const PROGRAM: &str = "// Größe 大\nfn main() {\n    let a = [1, 2]; let i = 2; @print(\"é\\n\");
    @print(\"é{}\",a[i]);\n}\n";

/// The same text as various editors save it. Indentation keeps its count of characters.
fn savings(text: &str) -> [String; 5] {
    let windows = text.replace('\n', "\r\n");
    [
        text.replace("    ", "\t\t\t\t"),
        text.trim_end().to_owned(),
        format!("\u{FEFF}{text}"),
        format!("\u{FEFF}{}", windows.trim_end()),
        windows,
    ]
}

#[test]
fn how_a_file_is_saved_changes_no_byte_and_no_position() {
    for (compiler, target) in COMPILERS.iter().flat_map(|it| TARGETS.map(|target| (it, target))) {
        let folder = Folder::with(&[("p.rad", PROGRAM)]);
        let build = format!("build p.rad -o out --target {target} {compiler}");
        folder.succeeds(&build);
        folder.fails("run out", 101, "p.rad:4:18");
        let clean = folder.read("out");
        for text in savings(PROGRAM) {
            folder.write("p.rad", &text);
            folder.succeeds(&build);
            assert!(folder.read("out") == clean, "{build}: {text:?}");
            folder.write("p.rad", text.replace("a[i]", "a[b]"));
            folder.fails(&build, 1, "p.rad:4:20");
        }
    }
}

#[test]
fn paths_may_hold_spaces_hyphens_and_any_letters() {
    let folder = Folder::with(&[
        ("mein Größe-x/a-b ç.rad", "mod child; fn main() { child::f(); }"),
        ("mein Größe-x/a-b ç/child.rad", "export fn f() {\n  panic @embed(\"é 1.txt\"); }"),
        ("mein Größe-x/a-b ç/é 1.txt", "why"),
    ]);
    for compiler in COMPILERS {
        let mut command = radc();
        command.args(["run", "mein Größe-x/a-b ç.rad", compiler]).current_dir(folder.path(""));
        let outcome = finish(&mut command, None);
        assert!(outcome.stderr.starts_with("panic: why\na-b ç/child.rad:2:3\n"), "{outcome:?}");
    }
}

#[test]
fn what_cannot_be_read_or_written_gets_one_message_with_the_cause() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let folder = Folder::with(&[("hello.rad", HELLO), ("folder.rad/file", "")]);
    let texts: [(&[u8], &str); 9] = [
        (&utf16("\u{FEFF}fn main() {}"), "UTF-16"),
        (&utf16("fn main() {}"), "UTF-16"),
        (b"fn main() {}\n// gr\xF6\xDFe\n", "save it as UTF-8"),
        ("fn main() { @print(“hi”); }".as_bytes(), "curly quote"),
        ("fn\u{A0}main() {}".as_bytes(), "no-break space"),
        ("fn main\u{200B}() {}".as_bytes(), "invisible character"),
        (b"fn main() {\r}\r", "carriage return"),
        (b"", "is empty"),
        (b"mod gone; fn main() {}", "cannot read `p/gone.rad`"),
    ];
    let says = |arguments: &str, cause: &str| {
        for compiler in COMPILERS {
            let outcome = folder.radc(&format!("build {arguments} {compiler}"));
            let count = outcome.stderr.matches("error: ").count();
            let names_it = outcome.stderr.to_lowercase().contains(&cause.to_lowercase());
            assert!(outcome.status == Some(1) && count == 1 && names_it, "{cause}: {outcome:?}");
        }
    };
    for (text, cause) in texts {
        folder.write("p.rad", text);
        says("p.rad", cause);
    }
    says("folder.rad", "is a directory");
    says("missing.rad", "no such file");
    says("hello.rad -o folder.rad/", "folder.rad");
    says("hello.rad -o nowhere/out", "no such folder");
    says("hello.rad -o /dev/full", "no space left");
}

#[test]
fn the_output_never_overwrites_an_input() {
    let files = [
        ("main.rad", "mod child; fn main() { @print(\"{}\", @embed(\"data.txt\")); other::f(); }"),
        ("child.rad", ""),
        ("data.txt", "data"),
        ("other.txt", "export fn f() {}"),
    ];
    let folder = Folder::with(&files);
    symlink("data.txt", folder.path("link")).unwrap();
    for compiler in COMPILERS {
        for output in ["main.rad", "./child.rad", "data.txt", "link", "other.txt"] {
            let build = format!("build main.rad --pkg other=other.txt -o {output} {compiler}");
            folder.fails(&build, 1, "would overwrite");
        }
    }
    files.iter().for_each(|(name, text)| assert_eq!(folder.read(name), text.as_bytes()));
}

/// A limit on the size of files kills the build in the middle of its write. With that signal
/// ignored, the write fails instead, as on a full disk.
#[test]
fn a_killed_build_or_a_full_disk_leaves_the_old_output_whole() {
    let folder = Folder::with(&[("hello.rad", HELLO), ("out", "old")]);
    folder.succeeds("check hello.rad --self-hosted");
    for compiler in COMPILERS {
        let build = format!("ulimit -c 0; ulimit -f 1; $RADC build hello.rad -o out {compiler}");
        let failure = folder.shell(&format!("trap '' XFSZ; {build} 2>&1; test $? = 1"));
        assert!(failure.contains("cannot write"), "{failure}");
        assert_eq!(folder.read("out"), b"old");
        folder.shell(&format!("{build}; test $? -gt 128"));
        assert_eq!(folder.read("out"), b"old");
    }
}

#[test]
fn parallel_runs_share_a_cache_and_rebuild_a_damaged_one() {
    let folder = Folder::with(&[("hello.rad", HELLO)]);
    let run_side_by_side = |count| {
        let start = |_| {
            let mut command = radc();
            command.args(["run", "hello.rad", "--self-hosted"]).current_dir(folder.path(""));
            command.env("XDG_CACHE_HOME", folder.path("cache")).env_remove("RADC_VERIFY");
            command.stdout(Stdio::piped()).spawn().unwrap()
        };
        for child in (0..count).map(start).collect::<Vec<_>>() {
            assert_eq!(child.wait_with_output().unwrap().stdout, b"hello\n");
        }
    };
    run_side_by_side(4);
    let damages: [fn(&mut Vec<u8>); 2] = [Vec::clear, |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle..].iter_mut().take(64).for_each(|byte| *byte ^= 1);
    }];
    for damage in damages {
        let entries = walkdir::WalkDir::new(folder.path("cache")).into_iter().flatten();
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let mut bytes = fs::read(file.path()).unwrap();
            damage(&mut bytes);
            fs::write(file.path(), bytes).unwrap();
        }
        run_side_by_side(2);
    }
}
