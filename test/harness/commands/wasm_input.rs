//! wasm modules as input, translated to RV64.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::Folder;
use crate::driver::finish;

/// A module whose `_start` runs these instructions.
fn module(items: &str, body: &str) -> Folder {
    let exit = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#;
    let text =
        format!(r#"(module {exit} {items} (memory 1) (func $main (export "_start") {body}))"#);
    Folder::with(&[("m.wat", &text)])
}

/// Runs `m.wat` in each way, which must end with this status and say this.
#[track_caller]
fn ends(folder: &Folder, status: i32, message: &str) {
    for flags in ["", "-O0"] {
        folder.fails(&format!("run m.wat --target riscv64 {flags}"), status, message);
    }
    if std::env::var_os("RADC_ORACLES").is_some() {
        folder.succeeds("build m.wat -o m");
        let outcome = finish(Command::new("qemu-riscv64").arg(folder.path("m")), None);
        assert!(outcome.status == Some(status) && outcome.stderr.contains(message), "{outcome:?}");
    }
}

#[test]
fn a_trap_names_its_kind_and_function() {
    let cases = [
        ("(drop (i32.load (i32.const 65533)))", "out of bounds memory access"),
        ("(drop (i32.load offset=8 (i32.const -4)))", "out of bounds memory access"),
        (
            "(i32.store8 offset=4294967295 (i32.const 2147483647) (i32.const 1))",
            "out of bounds memory access",
        ),
        (
            "(memory.fill (i32.const 1) (i32.const 0) (i32.const 65536))",
            "out of bounds memory access",
        ),
        ("(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))", "integer overflow"),
        ("(drop (i64.rem_u (i64.const 1) (i64.const 0)))", "integer divide by zero"),
        ("(drop (i32.trunc_f32_s (f32.const nan)))", "invalid conversion to integer"),
        ("(call_indirect (i32.const 2))", "undefined element"),
        ("(call_indirect (i32.const 1))", "uninitialized element"),
        ("(call_indirect (i32.const 0))", "indirect call type mismatch"),
        ("(call $faulty)", "call stack exhausted"),
        ("unreachable", "unreachable"),
    ];
    for (body, kind) in cases {
        let items = format!("(table 2 funcref) (elem (i32.const 0) $exit) (func $faulty {body})");
        ends(&module(&items, "(call $faulty)"), 134, &format!("trap: {kind}, in faulty\n"));
    }
}

#[test]
fn a_module_can_poll_and_ask_about_clocks_and_streams() {
    let import = |name: &str, count: usize| {
        let ty = format!("(param {}) (result i32)", "i32 ".repeat(count));
        format!(r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} {ty}))"#)
    };
    let imports = [("clock_res_get", 2), ("fd_fdstat_set_flags", 2), ("poll_oneoff", 4)];
    // The subscription at 0 asks whether descriptor 1 can be written. No call may fail.
    let body = "(i32.store8 (i32.const 8) (i32.const 2)) (i32.store (i32.const 16) (i32.const 1))
        (call $clock_res_get (i32.const 1) (i32.const 200))
        (i32.or (call $fd_fdstat_set_flags (i32.const 1) (i32.const 1)))
        (i32.or (call $poll_oneoff (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128)))
        (i32.or (i32.load16_u (i32.const 72)))
        (call $exit (i32.add (i32.mul (i32.const 200) (i32.load (i32.const 128)))))";
    ends(&module(&imports.map(|(name, count)| import(name, count)).concat(), body), 200, "");
}

#[test]
fn tail_calls_take_no_stack_however_many_arguments_they_have() {
    let (params, args) = (
        "i64 ".repeat(20),
        (1..=20).map(|n| format!("(local.get {})", n % 20 + 1)).collect::<String>(),
    );
    let step = format!("(i32.sub (local.get 0) (i32.const 1)) {args}");
    let items = format!(
        "(type $t (func (param i32 {params}) (result i64))) (table funcref (elem $even))
         (func $even (type $t)
             (if (i32.eqz (local.get 0)) (then (return (local.get 20))))
             (return_call $odd {step}))
         (func $odd (type $t) (return_call_indirect (type $t) {step} (i32.const 0)))"
    );
    let first: String = (1..=20).map(|n| format!("(i64.const {n})")).collect();
    ends(
        &module(
            &items,
            &format!("(call $exit (i32.wrap_i64 (call $even (i32.const 2000004) {first})))"),
        ),
        4,
        "",
    );
}

#[test]
fn imports_that_nothing_provides() {
    let socket = r#"(import "wasi_snapshot_preview1" "sock_shutdown" (func $f (param i32 i32) (result i32)))"#;
    ends(&module(socket, "(call $exit (call $f (i32.const 0) (i32.const 0)))"), 52, "");
    module(r#"(import "env" "f" (func))"#, "").fails(
        "build m.wat",
        1,
        "unknown import: `f` from `env`",
    );
    let misdeclared = r#"(import "wasi_snapshot_preview1" "fd_write" (func $f))"#;
    module(misdeclared, "(call $f)").fails("build m.wat", 1, "incompatible import type");
}

#[test]
fn a_bad_module_is_refused_with_the_place_or_the_feature() {
    module("", "(drop (i32.add (i32.const 1) (i64.const 2)))").fails(
        "check m.wat",
        1,
        "in the function `main`, at byte 0x",
    );
    module("(tag $t)", "").fails("check m.wat", 1, "exceptions");
    module("", "(i32.frob)").fails("check m.wat", 1, "m.wat:1:");
    Folder::with(&[("m.wasm", "\0asm\u{1}\0\0\0\u{1}")]).fails(
        "build m.wasm -o out",
        1,
        "unexpected end",
    );
}

#[test]
fn a_module_stays_inside_its_folders() {
    let program = r#"
        use std::{fs, os};
        fn main() {
            for path in &os::args()[1..] {
                @print("{} ", try? fs::read(path) ?? "-");
                let _ = try? fs::write(path, "changed");
            }
        }"#;
    let folder = Folder::with(&[
        ("read.rad", program),
        ("box/sub/a", "a"),
        ("box/b", "b"),
        ("box/c", "c"),
        ("secret", "s"),
    ]);
    let secret = folder.path("secret").display().to_string();
    for (link, target) in
        [("in", "sub/../c"), ("out", "../secret"), ("up", ".."), ("abs", &secret), ("self", "self")]
    {
        symlink(target, folder.path("box").join(link)).unwrap();
    }
    folder.succeeds("build read.rad -o read.wasm");
    let paths =
        format!("sub/a sub/../b in out up/secret abs self ../secret sub/../../secret {secret}");
    assert_eq!(
        folder.succeeds(&format!("run read.wasm --target riscv64 --dir box::. -- {paths}")),
        "a b c - - - - - - - "
    );
    assert_eq!((folder.read("secret"), folder.read("box/c")), (b"s".into(), b"changed".into()));
    assert_eq!(folder.succeeds("run read.wasm --target riscv64 -- secret"), "- ");
}

#[test]
fn the_translated_seed_builds_what_the_seed_does() {
    let folder = Folder::with(&[]);
    ["lib", "seed"].into_iter().for_each(|path| folder.import(path));
    let build = "-- build lib/radc.rad --std lib --target wasm32 -o";
    folder.succeeds(&format!("run seed/radc.wasm {build} direct"));
    folder.succeeds(&format!("run seed/radc.wasm --target riscv64 --dir . {build} translated"));
    assert!(folder.read("direct") == folder.read("translated"));
}
