//! The known traps of back ends that need a generated program. `test/backend/` has the others.

use crate::driver::CONFIGURATIONS;
use crate::scale::{expand, passes_everywhere};
use crate::{Folder, TARGETS};

/// Branches whose spans differ by a few bytes each, around a run of statements. Each is taken once.
fn ladder(rungs: u64, statements: u64) -> String {
    let opening = expand("«if depth != $i {\n»", rungs);
    let run = expand("«set x = (x ^ x >> 7) + 99;\n»", statements);
    let closing = expand("«} set x = x ^ x << 3;\n»", rungs);
    format!(
        "@noinline fn hide(x: u32) -> u32 {{ return x; }}
        @noinline fn climb(depth: u32) -> u32 {{
            let mut x = hide(1);
            for _ in 0..hide(2) {{ {opening}{run}{closing} }}
            return hide(x);
        }}
        @noinline fn expected(depth: u32) -> u32 {{
            let mut x = hide(1);
            for _ in 0..2 {{
                for _ in 0..({statements} if depth == {rungs} else 0) {{ set x = (x ^ x >> 7) + 99; }}
                for _ in 0..std::math::min(depth + 1, {rungs}) {{ set x = x ^ x << 3; }}
            }}
            return x;
        }}
        fn main() {{ for depth in 0..=hide({rungs}) {{ assert climb(depth) == expected(depth); }} }}"
    )
}

#[test]
fn branches_arrive_on_either_side_of_4_kib() {
    passes_everywhere("ladder", &ladder(700, 1));
}

/// The ladder is some KiB high, and the run is sized for each compiler so that it straddles 1 MiB.
/// Calls then cross it too.
#[test]
fn branches_and_calls_arrive_on_either_side_of_1_mib() {
    let folder = Folder::with(&[]);
    for way in CONFIGURATIONS.iter().filter(|way| !["extended", "vectors"].contains(&way.mode)) {
        let size = |statements| {
            folder.write("main.rad", ladder(700, statements));
            let built = way.build(&folder.path("main.rad"), &folder.path("program"));
            assert_eq!(built.status, Some(0), "{way}: {}", built.stderr);
            folder.read("program").len() as u64
        };
        // The file grows a page at a time, so the step between the two sizes is large.
        let per_hundred_thousand = 2 * (size(51_000) - size(1000));
        assert!(size(((1 << 20) - 4000) * 100_000 / per_hundred_thousand) > 1 << 20, "{way}");
        folder.succeeds("run program");
    }
}

#[test]
fn a_function_may_have_more_values_than_wasm_has_locals() {
    let shape = "@noinline fn hide(x: u32) -> u32 { return x; }
        fn main() {
            let mut sum: u32 = 0;
            «let v$i = hide($i); set sum += v$i ^ v$i >> 1;»
            for i in 0..hide($N) { set sum -= i ^ i >> 1; }
            assert sum == 0;
        }";
    passes_everywhere("short-lived", &expand(shape, 60_000));
}

#[test]
fn values_beyond_the_locals_of_wasm_live_in_the_frame() {
    let shape = "@noinline fn hide(x: u32) -> u32 { return x; }
        fn main() { «let v$i = hide($i);» assert hide(0) «+ v$back» == $N / 2 * ($N - 1); }";
    let folder = Folder::with(&[("main.rad", &expand(shape, 52_000))]);
    for mode in ["-O0", "--self-hosted"] {
        folder.succeeds(&format!("run main.rad --target wasm32 {mode}"));
    }
}

#[test]
fn a_zeroed_gibibyte_takes_no_room_in_the_output() {
    let folder = Folder::with(&[("main.rad", include_str!("../../backend/gibibyte_static.rad"))]);
    for target in TARGETS {
        for mode in ["", "-O0", "--self-hosted"] {
            folder.succeeds(&format!("build main.rad -o out --target {target} {mode}"));
            assert!(folder.read("out").len() < 100_000, "{target} {mode}");
        }
    }
}
