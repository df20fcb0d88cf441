//! Writes types as the user would.

use radc_syntax::ast::{Mutability, PointerKind, Safety};

use super::{BUILTINS, FunctionType, Pointer, Type, TypeKind};
use crate::Session;

impl Session {
    /// A type's name, with the full paths of its records and unions.
    pub fn type_name(&self, ty: Type) -> String {
        match self.types.kind(ty) {
            TypeKind::Array(element, count) => format!("[{}; {count}]", self.type_name(element)),
            TypeKind::Slice(element) => format!("[{}]", self.type_name(element)),
            TypeKind::Pointer(Pointer { kind, mutability, target }) => {
                let sign = match kind {
                    PointerKind::Lasting => "*",
                    PointerKind::Borrow => "&",
                    PointerKind::Raw => "*unsafe ",
                };
                let word = if mutability == Mutability::Mutable { "mut " } else { "" };
                format!("{sign}{word}{}", self.type_name(target))
            }
            TypeKind::Object(def) => format!("opaque {}", self.def_path(def)),
            TypeKind::Optional(payload) if self.types.payload(payload).is_some() => {
                format!("?({})", self.type_name(payload))
            }
            TypeKind::Optional(payload) => format!("?{}", self.type_name(payload)),
            TypeKind::Function(function) => self.function_type_name(function),
            TypeKind::Named(def, args) => {
                self.def_path(def) + &self.argument_names(self.types.items(args))
            }
            TypeKind::Parameter(_, name) => self.text(name).into(),
            _ => BUILTINS[ty.index()].0.into(),
        }
    }

    fn function_type_name(
        &self,
        FunctionType { safety, params, result, throws }: FunctionType,
    ) -> String {
        let word = if safety == Safety::Unsafe { "unsafe " } else { "" };
        let mut name = format!("{word}fn({})", self.type_names(self.types.items(params)));
        if result != Type::VOID {
            name += &format!(" -> {}", self.type_name(result));
        }
        if let errors @ [_, ..] = self.types.items(throws) {
            name += &format!(" throws ({})", self.type_names(errors));
        }
        name
    }

    pub(crate) fn type_names(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.type_name(ty)).collect::<Vec<_>>().join(", ")
    }

    /// Type arguments in their angle brackets, or nothing.
    pub(crate) fn argument_names(&self, args: &[Type]) -> String {
        if args.is_empty() { String::new() } else { format!("<{}>", self.type_names(args)) }
    }
}
