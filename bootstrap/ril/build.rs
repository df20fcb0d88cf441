//! Turns the table of operations, which both compilers share, into the `Op` enum.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const TABLE: &str = "../../lib/std/lang/il/operations.txt";

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// The Rust expression for a cell such as `w64>w32=51`.
fn typing(cell: &str, form: &str) -> String {
    let (types, wasm) = match cell.split_once('=') {
        Some((types, opcode)) => (types, format!("Some(0x{opcode})")),
        None => (cell, "None".to_owned()),
    };
    let gives_vector = matches!(form, "Map" | "Zip" | "Mix" | "Shift" | "Splat" | "Replace");
    let (ty, result) =
        types.split_once('>').unwrap_or((types, if gives_vector { "v128" } else { types }));
    let (ty, result) = (capitalised(ty), capitalised(result));
    format!("Typing {{ ty: Type::{ty}, result: Type::{result}, wasm: {wasm} }}")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    let (mut variants, mut rows) = (String::new(), String::new());
    for line in fs::read_to_string(TABLE)?.lines().filter(|line| !line.starts_with('#')) {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let [name, form, property, typings @ ..] = cells.as_slice() else { continue };
        let (op, form, property) = (capitalised(name), capitalised(form), capitalised(property));
        let typings = typings.iter().map(|cell| typing(cell, &form)).collect::<Vec<_>>().join(", ");
        writeln!(variants, "    /// `{name}`\n    {op},")?;
        writeln!(
            rows,
            "    Row {{ op: Op::{op}, name: {name:?}, form: Form::{form}, \
             property: Property::{property}, typings: &[{typings}] }},"
        )?;
    }
    let code = format!(
        "/// An operation. `lib/std/lang/il/operations.txt` defines each.\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]\n\
         pub enum Op {{\n{variants}}}\n\nconst ROWS: &[Row] = &[\n{rows}];\n"
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("operations.rs"), code)?)
}
