//! Which types have a meaning in C.

use rustc_hash::FxHashSet;

use super::{FunctionType, Type, TypeKind};
use crate::Session;

impl Session {
    /// The first type that keeps a value from passing to C, if any does. A pointer to anything passes.
    pub fn without_c_meaning(&self, ty: Type) -> Option<Type> {
        self.first_without_c_meaning(vec![ty])
    }

    /// The same for what a function takes, gives and throws.
    pub fn signature_without_c_meaning(&self, signature: FunctionType) -> Option<Type> {
        let mut passed = Vec::new();
        self.add_passed(signature, &mut passed).or_else(|| self.first_without_c_meaning(passed))
    }

    /// Adds the types that a function passes, and gives any that C cannot pass at all.
    fn add_passed(&self, signature: FunctionType, passed: &mut Vec<Type>) -> Option<Type> {
        let result =
            Some(signature.result).filter(|result| ![Type::VOID, Type::NEVER].contains(result));
        let own = || self.types.items(signature.params).iter().copied().chain(result);
        passed.extend(own().rev());
        let array = own().find(|&ty| matches!(self.types.kind(ty), TypeKind::Array(..)));
        array.or(self.types.items(signature.throws).first().copied())
    }

    fn first_without_c_meaning(&self, mut unvisited: Vec<Type>) -> Option<Type> {
        let mut seen = FxHashSet::default();
        while let Some(ty) = unvisited.pop() {
            match self.types.kind(ty) {
                _ if !seen.insert(ty) => {}
                TypeKind::Error | TypeKind::Bool | TypeKind::Integer | TypeKind::Float => {}
                TypeKind::Pointer(_) if self.layout(ty).size == self.types.pointer_size => {}
                TypeKind::Optional(payload) if self.types.is_never_null(payload) => {
                    unvisited.push(payload)
                }
                TypeKind::Array(element, 1..) => unvisited.push(element),
                TypeKind::Function(signature)
                    if self.add_passed(signature, &mut unvisited).is_none() => {}
                TypeKind::Named(..) if self.layout(ty).size > 0 => {
                    unvisited.extend(self.field_types(ty).iter().rev())
                }
                _ => return Some(ty),
            }
        }
        None
    }
}
