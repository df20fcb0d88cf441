//! Writes the C header for an object's exports.

use std::fmt::Write;

use radc_resolver::{FunctionType, Input, Outline, Report, Session, Type, TypeKind};
use radc_syntax::ast::Mutability;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{is_identifier, refuse, symbol, type_of};
use crate::source::is_word;

/// The words of C and C++ that may be names here.
const RESERVED: &str = "alignas alignof asm auto bool char class const default delete do double \
    enum explicit float friend goto inline int long namespace new nullptr operator private \
    protected public register restrict short signed sizeof struct switch template this typedef \
    typename typeof unsigned using virtual void volatile";

const OPENING: &str = r#"// Written by `radc build --emit header`.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

"#;
const CLOSING: &str = "\n#ifdef __cplusplus\n}\n#endif\n";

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
    Ok(format!("{OPENING}{typedefs}{definitions}\n{declarations}{CLOSING}"))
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
        let words: Vec<_> =
            full.split(|c: char| !is_word(c)).filter(|word| !word.is_empty()).collect();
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

    /// Declares something of this type. What has no meaning in C is `void` or left incomplete.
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
            // C cannot point to an array of an unfinished struct, so this points to an element.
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
        self.definitions.push('\n');
        let members = match outline.is_union {
            true => self.union_members(ty, outline, &name),
            false => self.record_members(ty, outline),
        };
        if !members.is_empty() {
            let members = members.join("\n    ");
            let _ = writeln!(self.definitions, "struct {name} {{\n    {members}\n}};");
        }
    }

    /// The declarations of a variant's fields.
    fn fields(&mut self, ty: Type, outline: &Outline, variant: usize) -> Vec<String> {
        let (session, fields) = (self.session, &outline.variants[variant].fields);
        let field = |field: u32| {
            let name = match session.text(outline.fields[field as usize].ident.name) {
                "" => format!("_{}", field - fields.start),
                name => plain(name),
            };
            self.declare(session.field_type(ty, field), &name) + ";"
        };
        fields.clone().map(field).collect()
    }

    fn record_members(&mut self, ty: Type, outline: &Outline) -> Vec<String> {
        let (session, mut members) = (self.session, self.fields(ty, outline, 0));
        let natural = session.field_types(ty).iter().map(|&field| session.layout(field).align);
        let align = session.layout(ty).align;
        if let Some(first) = members.first_mut().filter(|_| natural.max() < Some(align)) {
            *first = format!("alignas({align}) {first}");
        }
        members
    }

    /// Defines a union's tags. It has members only if a variant has fields.
    fn union_members(&mut self, ty: Type, outline: &Outline, name: &str) -> Vec<String> {
        let (session, mut payloads) = (self.session, Vec::new());
        let tag_type = session.tags(ty).ty;
        for (number, variant) in outline.variants.iter().enumerate() {
            let (variant, bits) =
                (session.text(variant.ident.name), session.tag(ty, number as u32));
            let tag = session.types.integer(tag_type).map_or(0, |integer| integer.value(bits));
            let _ = writeln!(self.definitions, "#define {name}_{variant} ({tag})");
            let fields = self.fields(ty, outline, number).join(" ");
            if !fields.is_empty() {
                payloads.push(format!("    struct {{ {fields} }} {};", plain(variant)));
            }
        }
        if payloads.is_empty() {
            return payloads;
        }
        let opening = [self.declare(tag_type, "tag") + ";", "union {".into()];
        opening.into_iter().chain(payloads).chain(["} as;".into()]).collect()
    }
}
