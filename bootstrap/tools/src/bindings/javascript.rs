//! Writes the ES module that loads a wasm library, and its TypeScript declarations.

use std::collections::BTreeMap;
use std::fmt::Write;

use radc_resolver::{DefId, Input, Pointer, Report, Session, Type, TypeKind};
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
    let (mut members, mut needs) = (String::new(), BTreeMap::<_, String>::new());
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
    let (file, statics) = (quoted(wasm), statics.trim_end_matches([',', ' ']));
    let library = format!(
        "const LIBRARY = {{
  file: {file},
  exports: [
{exports}  ],
  statics: [{statics}],
  imports: [
{imports}  ],
}};"
    );
    let module = LOADER.replacen(PLACEHOLDER, &library, 1);
    Ok(JavaScript { module, declarations: declarations(&members, &needs) })
}

/// The `.d.ts` file, given the library's members and the functions that it needs of each module.
fn declarations(members: &str, needs: &BTreeMap<String, String>) -> String {
    let optional = if needs.is_empty() { "?" } else { "" };
    let needs = needs.iter().map(|(module, functions)| format!("  {module}: {{{functions} }};\n"));
    let needs: String = needs.collect();
    format!(
        "// Written by `radc build --emit js`.
export interface Imports {{
{needs}}}

export interface Library {{
  readonly memory: WebAssembly.Memory;
{members}}}

export class Panic extends Error {{
  readonly file: string;
  readonly line: number;
  readonly column: number;
}}

export default function load(imports{optional}: Imports, source?: URL | BufferSource): \
Promise<Library>;
"
    )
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

fn slice_crossing(session: &Session, slice: Pointer, element: Type) -> Option<Crossing> {
    let bits = 8 * session.layout(element).size;
    let array = match session.types.integer(element) {
        Some(integer) => {
            let big = if bits == 64 { "Big" } else { "" };
            format!("{big}{}{bits}Array", if integer.is_signed { "Int" } else { "Uint" })
        }
        None => element.is_float().then(|| format!("Float{bits}Array"))?,
    };
    let (is_mutable, is_lasting) =
        (slice.mutability == Mutability::Mutable, slice.kind == PointerKind::Lasting);
    let descriptor = format!("{{ array: {array}, mutable: {is_mutable}, lasting: {is_lasting} }}");
    let types = match element {
        Type::U8 if !is_mutable => [format!("string | {array}"), "string".into()],
        _ => [array.clone(), array],
    };
    Some(Crossing { descriptor, types })
}

fn crossing(session: &Session, ty: Type) -> Option<Crossing> {
    if let Some((slice, element)) = session.types.as_slice(ty) {
        return slice_crossing(session, slice, element);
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
