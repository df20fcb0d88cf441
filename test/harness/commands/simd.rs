//! Which of wasm's SIMD instructions a module holds.

use std::collections::BTreeSet;

use crate::{Folder, HELLO};

fn count_kinds(source: &str, options: &str) -> usize {
    let folder = Folder::with(&[("main.rad", source)]);
    folder.succeeds(&format!("build main.rad --target wasm32 {options} -o main.wasm"));
    let text = folder.succeeds("build main.wasm --target wasm32 --emit asm");
    let shapes = ["v128.", "i8x16.", "i16x8.", "i32x4.", "i64x2.", "f32x4.", "f64x2."];
    let names = text.lines().filter_map(|line| line.split_whitespace().next());
    let is_vector = |name: &&str| shapes.iter().any(|shape| name.starts_with(shape));
    names.filter(is_vector).collect::<BTreeSet<_>>().len()
}

#[test]
fn both_compilers_reach_every_instruction() {
    for options in ["-O0", "--self-hosted"] {
        assert_eq!(count_kinds(include_str!("../../simd/every_operation.rad"), options), 236);
    }
}

#[test]
fn other_programs_need_no_simd_engine() {
    for options in ["", "-O0", "--self-hosted"] {
        assert_eq!(count_kinds(HELLO, options), 0);
    }
}
