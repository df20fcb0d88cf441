//! `radc build` and `radc check`.

use std::fs;

use crate::driver::{finish, radc};
use crate::{Folder, HELLO, TARGETS};

#[test]
fn the_output_is_named_after_the_package_and_its_name_picks_the_target() {
    let folder = Folder::with(&[("hello.rad", HELLO), ("tool/main.rad", HELLO)]);
    for arguments in
        ["hello.rad", "hello.rad --target wasm32-wasip1", "tool/main.rad", "hello.rad -o x.wasm"]
    {
        folder.succeeds(&format!("build {arguments}"));
    }
    for (name, magic) in [
        ("hello", b"\x7fELF"),
        ("hello.wasm", b"\0asm"),
        ("tool.rv64", b"\x7fELF"),
        ("x.wasm", b"\0asm"),
    ] {
        assert!(folder.read(name).starts_with(magic), "{name}");
        assert_eq!(folder.succeeds(&format!("run {name}")), "hello\n");
    }
}

#[test]
fn a_failed_build_leaves_the_old_output() {
    let folder = Folder::with(&[("bad.rad", "fn main() { oops(); }"), ("out", "old")]);
    for flags in ["", "--self-hosted"] {
        folder.fails(&format!("build bad.rad -o out {flags}"), 1, "bad.rad:1:13");
        folder.fails(&format!("check bad.rad {flags}"), 1, "bad.rad:1:13");
    }
    assert_eq!(folder.read("out"), b"old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn files_that_cannot_be_used_are_named() {
    let folder = Folder::with(&[("hello.rad", HELLO), ("empty.lib", "")]);
    folder.fails("build missing.rad", 1, "missing.rad");
    folder.fails("build hello.rad -o nowhere/out", 1, "cannot write nowhere/out");
    folder.fails("build hello.rad -o /dev/full", 1, "cannot write /dev/full");
    folder.fails("build hello.rad -o ./hello.rad", 1, "would overwrite");
    folder.fails("test empty.lib", 1, "lists no file");
    assert_eq!(folder.read("hello.rad"), HELLO.as_bytes());
}

#[test]
fn a_wrong_command_line_gives_status_2() {
    let folder = Folder::with(&[("hello.rad", HELLO)]);
    folder.fails("build", 2, "FILE");
    folder.fails("build hello.rad --target x86_64", 2, "riscv64");
    folder.fails("build hello.rad --march rv64gc_xyz", 2, "xyz");
    folder.fails("run hello.rad --stats --target wasm32", 2, "--stats");
}

#[test]
fn a_c_function_cannot_be_called_from_a_static_executable() {
    let folder = Folder::with(&[(
        "c.rad",
        "extern fn puts(s: *u8); fn main() { unsafe { puts(&\"x\"[0]); } }",
    )]);
    folder.fails("build c.rad", 1, "puts");
    folder.fails("build c.rad --self-hosted", 1, "puts");
}

#[test]
fn packages_are_found_by_name() {
    let main = "fn main() { @print(\"{}\\n\", maths::twice(21)); }";
    let folder = Folder::with(&[
        ("app.rad", main),
        ("deps/m.rad", "export fn twice(n: i32) -> i32 { return 2 * n; }"),
    ]);
    for flags in ["", "--self-hosted"] {
        assert_eq!(folder.succeeds(&format!("run app.rad --pkg maths=deps/m.rad {flags}")), "42\n");
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_folder() {
    let folder = Folder::with(&[]);
    folder.import("lib");
    for target in TARGETS {
        let builds = [(".", "1"), (".", "8"), (folder.path("").to_str().unwrap(), "3")].map(
            |(place, threads)| {
                let arguments = ["build", "lib/radc.rad", "-o", "-", "--target", target];
                finish(
                    radc()
                        .args(arguments)
                        .current_dir(place)
                        .env_remove("RADC_VERIFY")
                        .env("RAYON_NUM_THREADS", threads),
                    None,
                )
            },
        );
        assert!(
            builds[0].status == Some(0) && builds[0] == builds[1] && builds[0] == builds[2],
            "{target}"
        );
    }
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let folder = Folder::with(&[("hello.rad", HELLO)]);
    let run = || {
        let mut command = radc();
        command
            .args(["run", "hello.rad", "--self-hosted"])
            .env("XDG_CACHE_HOME", folder.path("cache"));
        finish(command.current_dir(folder.path("")), None)
    };
    assert_eq!(run().stdout, b"hello\n");
    for file in walkdir::WalkDir::new(folder.path("cache"))
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let mut bytes = fs::read(file.path()).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle..].fill(b'x');
        fs::write(file.path(), bytes).unwrap();
    }
    assert_eq!(run().stdout, b"hello\n");
}
