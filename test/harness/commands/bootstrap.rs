//! `radc bootstrap`.

use std::process::Command;

use sha2::{Digest, Sha256};

use crate::driver::finish;
use crate::{Folder, TARGETS};

fn sources() -> Folder {
    let folder = Folder::with(&[]);
    ["lib", "seed"].into_iter().for_each(|path| folder.import(path));
    folder
}

#[test]
fn the_seed_reaches_the_fixed_point() {
    let folder = sources();
    assert!(folder.succeeds("bootstrap").contains("fixed point"));
    assert!(folder.read("build/stage2/radc.wasm") == folder.read("build/stage3/radc.wasm"));
    if std::env::var_os("RADC_ORACLES").is_some() {
        let arguments =
            "build/stage2/radc.rv64 build lib/radc.rad --std lib --target riscv64 -o again";
        let outcome = finish(
            Command::new("qemu-riscv64").args(arguments.split(' ')).current_dir(folder.path("")),
            None,
        );
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        assert!(folder.read("again") == folder.read("build/stage2/radc.rv64"));
    }
}

#[test]
fn the_built_in_sources_verify_in_any_folder() {
    let folder = Folder::with(&[]);
    folder.fails("bootstrap --update-seed", 1, "run this in radc's sources");
    assert!(folder.succeeds("bootstrap").contains("fixed point"));
}

#[test]
fn an_altered_seed_is_refused_until_it_is_replaced() {
    let folder = sources();
    let mut seed = folder.read("seed/radc.wasm");
    seed[5000] ^= 1;
    folder.write("seed/radc.wasm", seed);
    folder.fails("bootstrap", 1, "seed/radc.wasm has been altered");
    folder.succeeds("bootstrap --update-seed");
    assert!(folder.read("seed/radc.wasm") == folder.read("build/stage2/radc.wasm"));
}

/// A seed that ignores the source and writes itself is a fixed point. Only the second line shows it up.
#[test]
fn a_seed_that_reproduces_itself_is_caught() {
    let impostor = r#"
        use std::{fs, io, os};
        fn main() throws (io::Error) {
            let args = os::args();
            try fs::write(args[args.len - 1], try fs::read(args[args.len - 3]));
        }"#;
    let folder = sources();
    folder.write("impostor.rad", impostor);
    for target in TARGETS {
        folder.succeeds(&format!("build impostor.rad --target {target} -o {target}"));
    }
    folder.write("seed/radc.wasm", folder.read("wasm32"));
    folder.write("seed/radc.wasm.sha256", format!("{:x}", Sha256::digest(folder.read("wasm32"))));
    let complaint =
        "build/stage2-rust/radc.wasm differs from build/stage2/radc.wasm, first in the function `";
    folder.fails("bootstrap", 1, complaint);
}
