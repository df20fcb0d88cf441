//! RIL text as an output and as an input.

use std::fmt::Write;
use std::fs;

use fastrand::Rng;

use crate::{Folder, TARGETS};

#[test]
fn printed_ril_reads_back_the_same_and_runs() {
    let folder = Folder::with(&[]);
    folder.import("test/programs");
    for (name, target) in ["bigint", "raytrace"].into_iter().zip(TARGETS) {
        let expected = fs::read_to_string(format!("test/programs/{name}.out")).unwrap();
        for flags in ["", "-O0", "--self-hosted"] {
            folder.succeeds(&format!(
                "build test/programs/{name}.rad --target {target} --emit ril -o 1.ril {flags}"
            ));
            // The first reading renumbers what the self-hosted compiler printed.
            folder.succeeds("build 1.ril -O0 --emit ril -o 2.ril");
            folder.succeeds("build 2.ril -O0 --emit ril -o 3.ril");
            assert!(folder.read("2.ril") == folder.read("3.ril"), "{name} {flags}");
            assert_eq!(folder.succeeds("run 3.ril"), expected, "{name} {flags}");
        }
    }
}

/// A function whose blocks jump anywhere, so that most of its cycles have several entries, and
/// what it returns.
fn tangle(rng: &mut Rng) -> (String, u32) {
    let count = rng.usize(2..12);
    let blocks: Vec<(u32, [usize; 2])> =
        (0..count).map(|_| (rng.u32(..1000), [rng.usize(..count), rng.usize(..count)])).collect();
    let mut text = format!(
        "noinline fn w32 $f(w32 %s) {{ @entry br.eq w32 %s 7 @b0(%s, 1, 50) @b{}(1, %s, 50);\n",
        count - 1
    );
    for (n, (term, [yes, no])) in blocks.iter().enumerate() {
        let _ = writeln!(
            text,
            "@b{n}(w32 %a{n}, w32 %b{n}, w32 %fuel{n}) mul w32 %m{n} %a{n} 31; add w32 %t{n} %m{n} {term};
             xor w32 %c{n} %t{n} %b{n}; add w32 %left{n} %fuel{n} -1; br.eq w32 %left{n} 0 @done(%c{n}) @on{n};
             @on{n} and w32 %bit{n} %c{n} 8;
             br.ne w32 %bit{n} 0 @b{yes}(%c{n}, %a{n}, %left{n}) @b{no}(%b{n}, %c{n}, %left{n});"
        );
    }
    let (mut at, mut a, mut b, mut c) = (0, 7u32, 1u32, 0);
    for _ in 0..50 {
        let (term, [yes, no]) = blocks[at];
        c = a.wrapping_mul(31).wrapping_add(term) ^ b;
        (at, a, b) = if c & 8 != 0 { (yes, c, a) } else { (no, b, c) };
    }
    (text + "@done(w32 %r) ret %r; }\n", c)
}

#[test]
fn any_control_flow_graph_runs_on_both_targets() {
    let starts = [
        "fn $start(w64 %stack) { @entry call w32 %r $f(7); ne w32 %bad %r RESULT;
            zext w32 %status %bad; ecall w64 %none 94(%status); unreachable; }",
        "import \"wasi_snapshot_preview1\" \"proc_exit\" fn $exit(w32 %0);
            fn $start() { @entry call w32 %r $f(7); ne w32 %bad %r RESULT; call $exit(%bad); unreachable; }",
    ];
    let (folder, mut rng) = (Folder::with(&[]), Rng::with_seed(1));
    for _ in 0..40 {
        let (function, result) = tangle(&mut rng);
        for (target, start) in TARGETS.into_iter().zip(starts) {
            folder.write(
                "tangle.ril",
                format!(
                    "entry $start;\n{function}{}",
                    start.replace("RESULT", &result.to_string())
                ),
            );
            folder.succeeds(&format!("run tangle.ril --target {target}"));
            folder.succeeds(&format!("run tangle.ril --target {target} -O0"));
        }
    }
}

#[test]
fn a_fault_in_ril_has_a_line_and_column() {
    Folder::with(&[("bad.ril", "fn $f() {\n  @entry\n    jmp @gone;\n}\n")]).fails(
        "check bad.ril",
        1,
        "bad.ril:3:9",
    );
}

#[test]
fn an_operation_that_has_no_hook_is_refused_and_not_dropped() {
    let program = "entry $start; fn $start(w64 %stack) {
        @entry clz w64 %zeros %stack; ecall w64 %none 94(%zeros); unreachable; }";
    let folder = Folder::with(&[("a.ril", program)]);
    for flags in ["", "-O0"] {
        folder.fails(&format!("build a.ril {flags}"), 1, "riscv64 has no `clz w64`");
    }
}
