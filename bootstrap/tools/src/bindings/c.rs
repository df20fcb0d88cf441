//! Writes the C header for an object's exports.

use std::fmt::Write;

use radc_resolver::{FunctionType, Input, Report, Session, Type, TypeKind};
use radc_syntax::ast::Mutability;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_identifier, refuse, symbol, type_of};

/// The words of C and C++ that may be names here.
const RESERVED: &str = "alignas alignof asm auto bool char class const default delete do double enum explicit float friend \
    goto inline int long namespace new nullptr operator private protected public register restrict short signed sizeof struct \
    switch template this typedef typename typeof unsigned using virtual void volatile";

struct Header<'s> {
    session: &'s Session,
    names: FxHashMap<Type, String>,
    taken: FxHashSet<String>,
    /// The records and unions in the order of their first mention.
    mentioned: Vec<Type>,
    defined: FxHashSet<Type>,
    typedefs: String,
    definitions: String,
}

/// The header for a package's `@export` functions and statics, and the types that they name.
pub fn c_header(input: &Input) -> Result<String, Report> {
    let session = Session::open(input)?;
    session.check_remaining_functions();
    session.verdict()?;
    let exports = session.exports();
    let taken = exports.iter().map(|&id| symbol(session.def(id)).to_owned()).collect();
    let (names, mentioned, defined, typedefs, definitions) = Default::default();
    let mut header =
        Header { session: &session, names, taken, mentioned, defined, typedefs, definitions };
    let mut declarations = String::new();
    for id in exports {
        let (name, ty) = (symbol(session.def(id)), type_of(&session, id));
        if !is_identifier(name) || plain(name) != name {
            refuse(&session, id, format!("`{name}` cannot be a name in C"));
        }
        declarations += &match (session.def(id).as_function(), session.types.kind(ty)) {
            (Some(function), TypeKind::Function(signature)) => {
                let names: Vec<_> = session.parameter_names(id, function).map(plain).collect();
                header.function(signature, name, &names) + ";\n"
            }
            _ => format!("extern {};\n", header.declare(ty, name)),
        };
    }
    let mut next = 0;
    while let Some(&ty) = header.mentioned.get(next) {
        header.define(ty);
        next += 1;
    }
    session.verdict()?;
    let Header { typedefs, definitions, .. } = header;
    Ok(format!(
        "// Written by `radc build --emit header`.\n#pragma once\n\n#include <stdalign.h>\n#include <stdbool.h>\n\
         #include <stddef.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n\
         {typedefs}{definitions}\n{declarations}\n#ifdef __cplusplus\n}}\n#endif\n"
    ))
}

/// A name that is no keyword of C.
fn plain(name: &str) -> String {
    if RESERVED.split_whitespace().any(|word| word == name) {
        format!("{name}_")
    } else {
        name.into()
    }
}

impl Header<'_> {
    /// The C name of a record or union, which is declared at its first mention.
    fn name(&mut self, ty: Type) -> String {
        if let Some(name) = self.names.get(&ty) {
            return name.clone();
        }
        let full = self.session.type_name(ty);
        let words: Vec<_> = full
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let mut name = plain(&words.join("_"));
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        let meaning = match self.session.is_enumeration(ty) {
            true => self.declare(self.session.tags(ty).ty, &name),
            false => format!("struct {name} {name}"),
        };
        let _ = writeln!(self.typedefs, "typedef {meaning};");
        self.mentioned.push(ty);
        self.names.entry(ty).or_insert(name).clone()
    }

    fn function(&mut self, signature: FunctionType, declarator: &str, names: &[String]) -> String {
        let types = self.session.types.items(signature.params).iter().enumerate();
        let name =
            |index: usize| names.get(index).map_or("", String::as_str).trim_start_matches('_');
        let params: Vec<_> = types.map(|(index, &ty)| self.declare(ty, name(index))).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        self.declare(signature.result, &format!("{declarator}({params})"))
    }

    /// A declaration of something of this type. What has no meaning in C is `void` or left incomplete.
    fn declare(&mut self, ty: Type, declarator: &str) -> String {
        let types = &self.session.types;
        let base = match types.kind(ty) {
            TypeKind::Named(..) => self.name(ty),
            _ if self.session.without_c_meaning(ty).is_some() => "void".into(),
            TypeKind::Optional(payload) => return self.declare(payload, declarator),
            TypeKind::Function(signature) => {
                return self.function(signature, &format!("(*{declarator})"), &[]);
            }
            TypeKind::Array(element, count) if declarator.contains('*') => {
                return self.declare(element, &format!("({declarator})[{count}]"));
            }
            TypeKind::Array(element, count) => {
                return self.declare(element, &format!("{declarator}[{count}]"));
            }
            // C cannot point to an array of a struct that is still being defined, so this points to its first element.
            TypeKind::Pointer(pointer) => {
                let mut target = pointer.target;
                while let TypeKind::Array(element, _) = types.kind(target) {
                    target = element;
                }
                let qualifier =
                    if pointer.mutability == Mutability::Mutable { "" } else { "const " };
                return self.declare(target, &format!("{qualifier}*{declarator}"));
            }
            _ => match (ty, types.integer(ty)) {
                (Type::USIZE, _) => "size_t".into(),
                (_, Some(integer)) => {
                    format!("{}int{}_t", if integer.is_signed { "" } else { "u" }, integer.bits)
                }
                (Type::F32, _) => "float".into(),
                (Type::F64, _) => "double".into(),
                _ => "bool".into(),
            },
        };
        format!("{base} {declarator}").trim_end().into()
    }

    /// Defines a record or union that has a meaning in C, after those that it holds.
    fn define(&mut self, ty: Type) {
        let session = self.session;
        if let TypeKind::Array(element, _) = session.types.kind(ty) {
            return self.define(element);
        }
        let Some(outline) = session.outline_of(ty) else { return };
        if !self.defined.insert(ty) || session.without_c_meaning(ty).is_some() {
            return;
        }
        session.field_types(ty).iter().for_each(|&field| self.define(field));
        let name = self.name(ty);
        let mut text = String::from("\n");
        let mut members = Vec::new();
        for (variant, number) in outline.variants.iter().zip(0..) {
            let field = |field: u32| {
                let name = match session.text(outline.fields[field as usize].ident.name) {
                    "" => format!("_{}", field - variant.fields.start),
                    name => plain(name),
                };
                self.declare(session.field_type(ty, field), &name) + ";"
            };
            let (fields, variant): (Vec<_>, _) =
                (variant.fields.clone().map(field).collect(), session.text(variant.ident.name));
            if !outline.is_union {
                members = fields;
                break;
            }
            let tag = session
                .types
                .integer(session.tags(ty).ty)
                .map_or(0, |integer| integer.value(session.tag(ty, number)));
            let _ = writeln!(text, "#define {name}_{variant} ({tag})");
            members.extend(
                (!fields.is_empty())
                    .then(|| format!("    struct {{ {} }} {};", fields.join(" "), plain(variant))),
            );
        }
        if outline.is_union && !members.is_empty() {
            members = [
                vec![self.declare(session.tags(ty).ty, "tag") + ";", "union {".into()],
                members,
                vec!["} as;".into()],
            ]
            .concat();
        }
        let natural =
            session.field_types(ty).iter().map(|&field| session.layout(field).align).max();
        if let Some(first) = members
            .first_mut()
            .filter(|_| !outline.is_union && natural < Some(session.layout(ty).align))
        {
            *first = format!("alignas({}) {first}", session.layout(ty).align);
        }
        if !members.is_empty() {
            let _ = writeln!(text, "struct {name} {{\n    {}\n}};", members.join("\n    "));
        }
        self.definitions += &text;
    }
}
