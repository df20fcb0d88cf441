//! Writes the ES module that loads a wasm library, and its TypeScript declarations.

use std::fmt::Write;

use radc_resolver::{DefId, Input, Report, Session, Type, TypeKind};
use radc_syntax::ast::{Mutability, PointerKind};

use super::{refuse, symbol};

const LOADER: &str = include_str!("loader.mjs");
/// The line of the loader that the library's own description replaces.
const PLACEHOLDER: &str = "const LIBRARY = {};";

/// The two files that describe a library to JavaScript.
pub struct JavaScript {
    /// The ES module.
    pub module: String,
    /// Its `.d.ts`.
    pub declarations: String,
}

/// How a type crosses to JavaScript.
struct Crossing {
    /// What the loader is told.
    descriptor: String,
    /// Its TypeScript type going in, and coming out.
    types: [String; 2],
}

/// The bindings for a package's exports and imports, whose module is the file `wasm` beside them.
pub fn javascript(input: &Input, wasm: &str) -> Result<JavaScript, Report> {
    let session = Session::open(input)?;
    session.verdict()?;
    let (mut exports, mut statics, mut imports) = (String::new(), String::new(), String::new());
    let (mut members, mut needs) = (String::new(), std::collections::BTreeMap::<_, String>::new());
    for id in session.exports() {
        let name = quoted(symbol(session.def(id)));
        let mut ty = "number".to_owned();
        if session.def(id).is_static() {
            let _ = write!(statics, "{name}, ");
        } else {
            let descriptor;
            (descriptor, ty) = function(&session, id, 0);
            let _ = writeln!(exports, "    [{name}, {descriptor}],");
        }
        let _ = writeln!(members, "  readonly {name}: {ty};");
    }
    for id in session.externs() {
        let [module, name] = session.import_name(id).map(|name| quoted(&name));
        let (descriptor, ty) = function(&session, id, 1);
        let _ = writeln!(imports, "    [{module}, {name}, {descriptor}],");
        let _ = write!(needs.entry(module).or_default(), " {name}: {ty};");
    }
    session.verdict()?;
    let library = format!(
        "const LIBRARY = {{\n  file: {},\n  exports: [\n{exports}  ],\n  statics: [{}],\n  imports: [\n{imports}  ],\n}};",
        quoted(wasm),
        statics.trim_end_matches([',', ' '])
    );
    let needs: String = needs
        .iter()
        .map(|(module, functions)| format!("  {module}: {{{functions} }};\n"))
        .collect();
    let optional = if needs.is_empty() { "?" } else { "" };
    let declarations = format!(
        "// Written by `radc build --emit js`.\nexport interface Imports {{\n{needs}}}\n\n\
         export interface Library {{\n  readonly memory: WebAssembly.Memory;\n{members}}}\n\n\
         export class Panic extends Error {{\n  readonly file: string;\n  readonly line: number;\n  readonly column: number;\n}}\n\n\
         export default function load(imports{optional}: Imports, source?: URL | BufferSource): Promise<Library>;\n"
    );
    Ok(JavaScript { module: LOADER.replacen(PLACEHOLDER, &library, 1), declarations })
}

/// A string literal that stays text wherever the script is put.
fn quoted(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(plain) if plain.is_ascii_alphanumeric() || "_-. ".contains(plain) => plain.to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}

/// A function's descriptor and TypeScript type. `direction` is 0 if its arguments go in, else 1.
fn function(session: &Session, id: DefId, direction: usize) -> (String, String) {
    let signature = session.signature(session.declared_function(id));
    let cross = |ty: Type| {
        crossing(session, ty).unwrap_or_else(|| {
            refuse(
                session,
                id,
                format!("`{}` cannot pass to or from JavaScript", session.type_name(ty)),
            );
            scalar("void", "void")
        })
    };
    let params: Vec<_> =
        session.types.items(signature.params).iter().map(|&param| cross(param)).collect();
    let result = cross(signature.result);
    let names = session
        .def(id)
        .as_function()
        .into_iter()
        .flat_map(|function| session.parameter_names(id, function));
    let typed: Vec<_> = names
        .zip(&params)
        .enumerate()
        .map(|(index, (name, param))| match name {
            "_" => format!("_{index}: {}", param.types[direction]),
            // Words such as `new` and `class` are no names in TypeScript.
            _ => format!("{name}_: {}", param.types[direction]),
        })
        .collect();
    let descriptors: Vec<_> = params.iter().map(|param| &*param.descriptor).collect();
    (
        format!("[{}], {}", descriptors.join(", "), result.descriptor),
        format!("({}) => {}", typed.join(", "), result.types[1 - direction]),
    )
}

fn scalar(kind: &str, ty: &str) -> Crossing {
    Crossing { descriptor: format!("\"{kind}\""), types: [ty.into(), ty.into()] }
}

fn crossing(session: &Session, ty: Type) -> Option<Crossing> {
    if let Some((slice, element)) = session.types.as_slice(ty) {
        let array = match session.types.integer(element) {
            Some(integer) => {
                let (big, sign) = (
                    if integer.bits == 64 { "Big" } else { "" },
                    if integer.is_signed { "Int" } else { "Uint" },
                );
                format!("{big}{sign}{}Array", integer.bits)
            }
            None => element
                .is_float()
                .then(|| format!("Float{}Array", 8 * session.layout(element).size))?,
        };
        let (is_mutable, is_lasting) =
            (slice.mutability == Mutability::Mutable, slice.kind == PointerKind::Lasting);
        let descriptor =
            format!("{{ array: {array}, mutable: {is_mutable}, lasting: {is_lasting} }}");
        let is_text = element == Type::U8 && !is_mutable;
        let types = if is_text {
            [format!("string | {array}"), "string".into()]
        } else {
            [array.clone(), array]
        };
        return Some(Crossing { descriptor, types });
    }
    let is_address = || {
        session.types.is_never_null(session.types.innermost(ty))
            && session.layout(ty).size == session.types.pointer_size
    };
    Some(match (session.types.kind(ty), session.as_integer(ty)) {
        (TypeKind::Void | TypeKind::Never, _) => scalar("void", "void"),
        (TypeKind::Bool, _) => scalar("bool", "boolean"),
        (TypeKind::Float, _) => scalar("plain", "number"),
        (_, Some(integer)) if integer.bits == 64 => {
            scalar(if integer.is_signed { "plain" } else { "u64" }, "bigint")
        }
        (_, Some(integer)) => scalar(if integer.is_signed { "plain" } else { "u32" }, "number"),
        _ => is_address().then(|| scalar("u32", "number"))?,
    })
}
