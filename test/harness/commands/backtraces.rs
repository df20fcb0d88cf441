//! Backtraces, and the source map of a wasm module.

use crate::{Folder, TARGETS};

const NESTED: &str = "fn item(items: &[u32], i: u32) -> u32 {
    return items[i] ^ 0x1234567;
}
@noinline fn sum(items: &[u32], n: u32) -> u32 {
    let mut total: u32 = 0;
    for i in 0..n { set total += item(items, i); }
    return total;
}
fn main() {
    @print(\"{}\", sum(&[1, 2, 3], 3));
    @print(\"{}\", sum(&[1, 2, 3], std::os::args().len + 3));
}
@test fn overruns() { main(); }";

const PANIC: &str = "panic: index out of bounds\na.rad:2:12\n";
const TRACE: &str = "    in item at a.rad:2\n    in sum at a.rad:6\n    in main at a.rad:11\n";

#[test]
fn run_shows_each_call_whether_or_not_it_was_inlined() {
    let folder = Folder::with(&[("a.rad", NESTED)]);
    for (target, level) in TARGETS.into_iter().flat_map(|target| [(target, 0), (target, 2)]) {
        let outcome = folder.radc(&format!("run a.rad --target {target} -O{level}"));
        assert_eq!((outcome.status, outcome.stderr), (Some(101), [PANIC, TRACE].concat()));
    }
}

#[test]
fn a_built_program_has_a_backtrace_only_with_g() {
    let folder = Folder::with(&[("a.rad", NESTED)]);
    for target in TARGETS {
        for (flag, trace) in [("-g", TRACE), ("", "")] {
            folder.succeeds(&format!("build a.rad --target {target} {flag} -o program"));
            assert_eq!(folder.radc("run program").stderr, [PANIC, trace].concat());
        }
    }
}

#[test]
fn a_failed_test_has_a_backtrace() {
    let report = Folder::with(&[("a.rad", NESTED)]).radc("test a.rad").stdout;
    assert!(String::from_utf8(report).unwrap().contains("in overruns at a.rad:13"));
}

#[test]
fn a_long_backtrace_shows_both_ends() {
    let program = "fn down(n: u32) {\nassert n > 0;\ndown(n - 1);\n}\nfn main() { down(1000); }";
    let folder = Folder::with(&[("a.rad", program)]);
    let calls = "    in down at a.rad:3\n".repeat(19);
    let expected =
        format!("    in down at a.rad:2\n{calls}    ...\n{calls}    in main at a.rad:5\n");
    for flags in ["", "-g", "--target riscv64"] {
        let trace = folder.radc(&format!("run a.rad -O0 {flags}")).stderr;
        assert_eq!(trace.splitn(3, '\n').last(), Some(&*expected), "{flags}");
    }
}

#[test]
fn a_stack_overflow_has_a_backtrace_and_a_plain_exit_none() {
    let endless = "fn f(n: u32) -> u32 {\nreturn f(n + 1) * f(n) + 1; }\nfn main() { f(0); }";
    let folder =
        Folder::with(&[("a.rad", endless), ("b.rad", "fn main() { std::os::exit(101); }")]);
    for target in TARGETS {
        let trace = folder.radc(&format!("run a.rad --target {target}")).stderr;
        assert!(trace.contains("in f at a.rad:2\n    ...\n") && trace.len() < 4000, "{trace}");
        assert_eq!(folder.radc(&format!("run b.rad --target {target}")).stderr, "");
    }
}

#[test]
fn a_bad_address_shows_no_call_that_has_ended() {
    let program = "@noinline fn done() { @print(\"x\"); }
        @noinline fn poke() { done(); unsafe { set *(8 as usize as *unsafe mut u8) = 1; } }
        fn main() { poke(); }";
    let trace = Folder::with(&[("a.rad", program)]).radc("run a.rad --target riscv64").stderr;
    assert!(trace.ends_with("bad address\n    in main at a.rad:3\n"), "{trace}");
}

#[test]
fn a_module_names_a_map_that_gives_each_instructions_line() {
    let folder = Folder::with(&[("a.rad", NESTED)]);
    folder.succeeds("build a.rad -g -O0 -o a#.wasm");
    let module = folder.read("a#.wasm");
    assert!(module.ends_with(b"sourceMappingURL\x0da%23.wasm.map"));
    let map = sourcemap::SourceMap::from_slice(&folder.read("a#.wasm.map")).unwrap();
    let constant = b"\x41\xe7\x8a\x8d\x09";
    let offset = module.windows(constant.len()).position(|bytes| bytes == constant).unwrap();
    let token = map.lookup_token(0, offset as u32).unwrap();
    assert_eq!((token.get_source(), token.get_src_line() + 1), (Some("a.rad"), 2));
    assert_eq!(map.get_source_contents(token.get_src_id()), Some(NESTED));
}
