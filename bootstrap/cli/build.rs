//! Lists and hashes the files that `radc` carries: those of `std.lib`, and the self-hosted compiler's main.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    println!("cargo::rerun-if-changed=../../std.lib");
    println!("cargo::rerun-if-changed=../../lib");
    let (mut table, mut hasher) = (String::from("&[\n"), DefaultHasher::new());
    for path in fs::read_to_string(root.join("std.lib"))?.lines().chain(["lib/radc.rad"]) {
        if let Some(name) = path.strip_prefix("lib/").filter(|_| root.join(path).exists()) {
            writeln!(table, "    ({name:?}, include_str!({:?})),", root.join(path))?;
            (name, fs::read(root.join(path))?).hash(&mut hasher);
        }
    }
    println!("cargo::rustc-env=RADC_LIBRARY_KEY={:016x}", hasher.finish());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("library.rs"), table + "]")?)
}
