//! Says where two builds of a program differ.

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use radc_runner::is_wasm;
use wasmparser::{KnownCustom, Name, Parser, Payload, TypeRef};

/// The name and the code of each function, in the order of the file.
type Functions<'a> = Vec<(&'a str, &'a [u8])>;

/// A phrase that names the first function that differs, or failing that the first byte.
pub fn locate(a: &[u8], b: &[u8]) -> String {
    let [left, right] = [a, b].map(|file| if is_wasm(file) { in_wasm(file) } else { in_elf(file) });
    let pairs = left.unwrap_or_default().into_iter().zip(right.unwrap_or_default());
    let differing: Vec<_> = pairs.filter(|(a, b)| a != b).collect();
    // A function that grew moves the others, which changes the calls to them.
    let resized = differing.iter().find(|(a, b)| a.0 != b.0 || a.1.len() != b.1.len());
    match resized.or(differing.first()) {
        Some(((name, _), _)) => format!("in the function `{name}`"),
        None => format!(
            "at byte {}, outside any function",
            a.iter().zip(b).take_while(|(a, b)| a == b).count()
        ),
    }
}

fn in_elf(file: &[u8]) -> Result<Functions<'_>> {
    let elf = object::File::parse(file)?;
    let mut symbols: Vec<_> =
        elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    symbols.sort_by_key(|symbol| symbol.address());
    let functions = symbols.iter().map(|symbol| {
        let section = elf.section_by_index(symbol.section_index().context("no section")?)?;
        let code = section.data_range(symbol.address(), symbol.size())?.context("no code")?;
        Ok((symbol.name()?, code))
    });
    functions.collect()
}

fn in_wasm(file: &[u8]) -> Result<Functions<'_>> {
    let mut functions = Functions::new();
    for payload in Parser::new(0).parse_all(file) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    functions.extend(
                        matches!(import.ty, TypeRef::Func(_)).then_some((import.name, &[][..])),
                    );
                }
            }
            Payload::CodeSectionEntry(body) => functions.push(("?", body.as_bytes())),
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { continue };
                for subsection in subsections {
                    let Name::Function(names) = subsection? else { continue };
                    for naming in names {
                        let naming = naming?;
                        functions.get_mut(naming.index as usize).context("no function")?.0 =
                            naming.name;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(functions)
}
