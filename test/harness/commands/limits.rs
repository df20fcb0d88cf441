//! Past each limit of `docs/language.md`, both compilers refuse at one line, in 4 GB of addresses.

use std::fs::File;
use std::os::unix::fs::symlink;

use rayon::prelude::*;

use crate::Folder;
use crate::driver::{finish, limited};
use crate::scale::expand;

/// A part of the message, N, the line, and the program as a shape of `test/scale/shapes.txt`.
#[rustfmt::skip]
const CASES: &[(&str, u64, u32, &str)] = &[
    ("brackets nest", 100_000, 2, "fn main() {\nlet _ = «(»1«)»; }"),
    ("brackets nest", 100_000, 2, "fn main()\n«{»«}»"),
    ("nest", 100_000, 2, "fn main() { let x = 1;\nlet _ = «- »x; }"),
    ("nest", 100_000, 2, "fn main() { let x = 1;\nlet _ = x« as i32»; }"),
    ("nest", 100_000, 2, "fn main() {}\nfn f(x: «*»u8) {}"),
    ("nest", 100_000, 2, "record B<T> { x: T } fn main() {}\nfn f(x: «B<»u8«>») {}"),
    ("deferred code nests", 40, 2, "fn main() {\n«loop { defer { »«} break; }» }"),
    ("too deep", 5000, 1001, "«constant C$i: u32 = C$next;\n»constant C$N: u32 = 0; fn main() {}"),
    ("too deep", 3000, 3, "constant A: i32 = «- »B;\nconstant B: i32 = «- »C;\nconstant C: i32 = «- »1;"),
    ("too deep", 5000, 1000, "«record R$i { x: R$next }\n»record R$N {} fn main() {}"),
    ("too deep", 5000, 1001, "«use f$next as f$i;\n»fn f$N() {} fn main() {}"),
    ("too deep", 1, 2, "fn main() { let _ = @sizeOf(W<u8>); }\nrecord W<T> { x: ?W<W<T>> }"),
    ("supertraits", 1001, 1001, "«trait T$next: T$i {}\n»trait T0 {} fn main() {}"),
    ("without end", 1, 2, "record W<T> { x: T } fn main() { f(1); }\nfn f<T>(x: T) { f(W { x }); }"),
    ("without end", 1, 2, "record A<T> {} record B<T> {} fn main() { f::<u8>(); }
        fn f<T>() { f::<A<T>>(); f::<B<T>>(); }"),
    ("65536 instances", 40, 1, "record A<T> {} record B<T> {} fn main() { f0::<u8>(); }
        «fn f$i<T>() { f$next::<A<T>>(); f$next::<B<T>>(); }»fn f$N<T>() {}"),
    ("1000 parts", 100, 2, "record P<A, B> {} fn p<T>(x: T) -> P<T, T> { return P {}; }
        fn main() { let x = 1; «let x = p(x);» }"),
    ("4000 parts", 5000, 2, "fn main() { let x = 1;\n«let x = [x];» }"),
    ("2 GiB or more", 100, 32, "record T0 { a: u8 }\n«record T$next { a: T$i, b: T$i }\n»fn main() {}"),
    ("2 GiB or more", 100, 2, "fn main() { let x: u8 = 1;\n«let x = [x, x];» }"),
    ("below 2^31", 1, 2, "fn main() {}\nstatic X: [u8; 1 << 40] = undefined;"),
    ("more than 2 GB", 3, 2, "«static X$i: [u8; 1 << 30] = undefined;\n»fn main() {}"),
    ("256 MiB", 1, 2, "fn main() {}\nstatic X: [u64; 200_000_000] = [1; 200_000_000];"),
    ("4 million", 1, 2, "fn main() {}\nstatic X: [*u8; 5_000_000] = [&1; 5_000_000];"),
    ("more than 1 GiB", 1, 2, "@noinline fn f(a: &mut [u8], b: &mut [u8]) {}
        fn main() { f(&mut [0; 1 << 30], &mut [1; 1 << 30]); }"),
    ("power of two", 1, 2, "fn main() {}\n@align(131072) static X: u8 = 0;"),
    ("too complex", 5000, 2, "fn main() { let x = ['a'; $N];\nmatch x { case [«0..=255, »] => {} } }"),
];

/// Both compilers must refuse `main.rad`, with this in the first line of the message.
#[track_caller]
fn refuses(folder: &Folder, target: &str, message: &str, position: &str) {
    for mode in ["-O0", "--self-hosted"] {
        let mut command = limited(&["-v 4000000", "-t 60"]);
        command.args(["build", "main.rad", "-o", "out", "--target", target, mode]);
        let outcome = finish(command.current_dir(folder.path("")), None);
        let first =
            outcome.stderr.lines().find(|line| line.contains("error: ")).unwrap_or_default();
        assert!(
            outcome.status == Some(1)
                && first.contains(message)
                && outcome.stderr.contains(position),
            "{mode} does not say `{message}` at {position}:\n{:.600}",
            outcome.stderr
        );
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn a_program_past_a_limit_is_refused_at_its_line() {
    CASES.par_iter().for_each(|&(message, n, line, shape)| {
        let folder = Folder::with(&[("main.rad", &expand(shape, n))]);
        refuses(&folder, "riscv64", message, &format!("main.rad:{line}:"));
    });
}

#[test]
fn a_function_that_no_wasm_engine_takes_is_refused_at_its_name() {
    let parameters = "fn main() { f(«$i, »); }\n@noinline fn f(«p$i: u32, ») {}";
    let body = "static X: f64 = 1;\nfn main() { «set X = X * 1$i.5 + 2$i.5 - 3$i.5 / X;» }";
    for (shape, n) in [(parameters, 1001), (body, 160_000)] {
        let folder = Folder::with(&[("main.rad", &expand(shape, n))]);
        refuses(&folder, "wasm32", "too large a function", "main.rad:2:");
    }
}

#[test]
fn running_out_of_heap_ends_a_program_with_a_message() {
    let program = "fn main() { loop { let mut v = std::vec::new::<u64>(); v.reserve(1 << 27); } }";
    let folder = Folder::with(&[("main.rad", program)]);
    for target in ["riscv64", "wasm32"] {
        for mode in ["", "-O0", "--self-hosted"] {
            let outcome = folder.radc(&format!("run main.rad --target {target} {mode}"));
            let is_told = outcome.stderr.contains("out of memory");
            assert!(outcome.status == Some(101) && is_told, "{}", outcome.stderr);
        }
    }
}

#[test]
fn a_module_cannot_include_itself_through_a_link() {
    let folder = Folder::with(&[("main.rad", "fn main() {}\nmod inner;")]);
    symlink("main.rad", folder.path("inner.rad")).unwrap();
    refuses(&folder, "riscv64", "inside itself", "main.rad:2:");
}

#[test]
fn a_file_of_a_gibibyte_is_not_read() {
    for program in ["fn main() {}\nmod huge;", "fn main() {\nlet _ = @embed(\"huge.rad\"); }"] {
        let folder = Folder::with(&[("main.rad", program)]);
        File::create(folder.path("huge.rad")).unwrap().set_len(1 << 30).unwrap();
        refuses(&folder, "riscv64", "1 GiB or larger", "main.rad:2:");
    }
}
