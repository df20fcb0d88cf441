//! `radc build` and `radc check`.

use std::fs;
use std::path::Path;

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
fn a_listing_names_a_root_file() {
    Folder::with(&[("empty.lib", "")]).fails("test empty.lib", 1, "lists no file");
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
fn a_package_has_its_folders_name_by_any_path() {
    let program = "fn f() {}\nfn main() { app::f(); }";
    let folder = Folder::with(&[("app/main.rad", program), ("app/below/empty", "")]);
    for mode in ["", "--self-hosted"] {
        folder.shell(&format!("cd app/below && $RADC build ../main.rad {mode} && rm app"));
        folder.shell(&format!("cd app && $RADC run below/.././main.rad {mode}"));
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_folder_nor_run() {
    let folder = Folder::with(&[]);
    folder.import("lib");
    let absolute = folder.path("lib/radc.rad");
    let ways = [
        (folder.path(""), Path::new("lib/radc.rad"), "1"),
        (folder.path("lib"), Path::new("radc.rad"), "8"),
        (folder.path("lib/std"), Path::new("../radc.rad"), "3"),
        (".".into(), &absolute, "8"),
    ];
    for target in TARGETS {
        for mode in ["--emit=exe", "-O0", "--self-hosted"] {
            let builds = ways.each_ref().map(|(place, root, threads)| {
                let mut command = radc();
                command.arg("build").arg(root).args(["-o", "-", "--target", target, mode]);
                command.current_dir(place).env_remove("RADC_VERIFY");
                finish(command.env("RAYON_NUM_THREADS", threads), None)
            });
            let are_alike = builds.iter().all(|build| *build == builds[0]);
            assert!(builds[0].status == Some(0) && are_alike, "{target} {mode}");
        }
    }
}

#[test]
fn the_output_goes_where_it_is_sent_or_the_build_fails() {
    let folder = Folder::with(&[("a.rad", HELLO), ("real", "old"), ("empty.wat", "(module)")]);
    folder.shell("ln -s real link; $RADC build a.rad -o link; test -L link");
    assert!(folder.read("real").starts_with(b"\x7fELF"));
    folder.shell("! $RADC build empty.wat --target wasm32 -o - > /dev/full");
    folder.fails("build a.rad -o out --depfile ./out", 1, "two outputs");
}

#[test]
fn the_name_of_the_output_and_the_extensions_imply_the_target() {
    let folder = Folder::with(&[("a.rad", HELLO)]);
    folder.succeeds("build a.rad -o a.wat --march simd128");
    assert!(folder.read("a.wat").starts_with(b"(module"));
    assert_eq!(folder.succeeds("run a.rad --march simd128"), "hello\n");
    folder.fails("build a.rad -o a.wasm --march rv64gc", 2, "asks for wasm32");
}
