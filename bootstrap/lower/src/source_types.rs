//! Describes the types of variables for a debugger.

use radc_resolver::{Session, Type, TypeKind};
use radc_ril::debug::{Member, Shape, SourceType, Variant};

use crate::unit::Unit;

/// How many steps from a variable pointers are followed. Generic types may go on for ever.
const MAX_STEPS: u32 = 16;

struct Describer<'a> {
    unit: &'a Unit<'a>,
    session: &'a Session,
    follows_pointers: bool,
}

/// Every type that has been given a number, and those that they name.
pub fn describe_all(unit: &Unit) -> Vec<SourceType> {
    let mut types = Vec::new();
    for steps in 0.. {
        let (pending, session) = (unit.types_from(types.len()), unit.session);
        if pending.is_empty() {
            break;
        }
        let describer = Describer { unit, session, follows_pointers: steps < MAX_STEPS };
        types.extend(pending.into_iter().map(|ty| {
            let (name, size) = (session.type_name(ty), session.layout(ty).size);
            SourceType { name, size, shape: describer.shape(ty) }
        }));
    }
    types
}

impl Describer<'_> {
    fn member(&self, name: &str, ty: Type, offset: u32) -> Member {
        Member { name: name.to_owned(), ty: self.unit.type_id(ty), offset }
    }

    fn shape(&self, ty: Type) -> Shape {
        let (session, types) = (self.session, &self.session.types);
        if let Some(integer) = types.integer(ty) {
            return if integer.is_signed { Shape::Signed } else { Shape::Unsigned };
        }
        let word = session.target.pointer().size();
        match types.kind(ty) {
            TypeKind::Bool => Shape::Bool,
            TypeKind::Float => Shape::Float,
            TypeKind::Vector => Shape::Array(self.unit.type_id(Type::U8), 16),
            TypeKind::Array(element, count) => Shape::Array(self.unit.type_id(element), count),
            TypeKind::Function(_) => Shape::Pointer(None),
            TypeKind::Pointer(to) => match types.kind(to.target) {
                TypeKind::Slice(element) => Shape::Record(vec![
                    self.member("ptr", types.pointer(to.kind, to.mutability, element), 0),
                    self.member("len", Type::U32, word),
                ]),
                TypeKind::Object(_) => Shape::Record(vec![
                    self.member("data", Type::USIZE, 0),
                    self.member("methods", Type::USIZE, word),
                ]),
                TypeKind::Opaque => Shape::Pointer(None),
                _ => Shape::Pointer(self.follows_pointers.then(|| self.unit.type_id(to.target))),
            },
            TypeKind::Optional(payload) if types.is_never_null(payload) => self.shape(payload),
            TypeKind::Optional(payload) => {
                let members = vec![self.member("0", payload, session.layout(ty).offset(0))];
                let nil = Variant { name: "nil".to_owned(), tag: 0, members: Vec::new() };
                let some = Variant { name: "some".to_owned(), tag: 1, members };
                Shape::Union(self.unit.type_id(Type::U8), vec![nil, some])
            }
            TypeKind::Named(def, _) => {
                let outline = session.outline(def);
                let fields = |fields: std::ops::Range<u32>| -> Vec<Member> {
                    let member = |(place, field): (usize, u32)| {
                        let name = session.text(outline.fields[field as usize].ident.name);
                        let name = if name.is_empty() { &place.to_string() } else { name };
                        let offset = session.layout(ty).offset(field);
                        self.member(name, session.field_type(ty, field), offset)
                    };
                    fields.enumerate().map(member).collect()
                };
                if !outline.is_union {
                    return Shape::Record(fields(0..outline.fields.len() as u32));
                }
                let tags = session.tags(ty);
                let variants = outline.variants.iter().zip(&tags.values).map(|(variant, &tag)| {
                    let name = session.text(variant.ident.name).to_owned();
                    Variant { name, tag, members: fields(variant.fields.clone()) }
                });
                Shape::Union(self.unit.type_id(tags.ty), variants.collect())
            }
            _ => Shape::Record(Vec::new()),
        }
    }
}
