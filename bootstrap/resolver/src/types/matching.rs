//! Types with parameters as patterns: filling them in, and matching other types against them.

use smallvec::SmallVec;

use super::{FunctionType, Pointer, Type, TypeKind, TypeList, Types};

/// A parameter of one of two patterns that are being unified.
type Variable = (u32, Side);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

impl Types {
    /// A pattern with each parameter replaced by its argument.
    pub(crate) fn substitute(&self, pattern: Type, args: &[Type]) -> Type {
        self.fill(pattern, &|index| args.get(index).copied()).unwrap_or(Type::ERROR)
    }

    /// A pattern with each parameter replaced, if all of them are known.
    pub(crate) fn fill(&self, pattern: Type, arg: &impl Fn(usize) -> Option<Type>) -> Option<Type> {
        if !self.has_parameters(pattern) {
            return Some(pattern);
        }
        let fill_all = |list: TypeList| {
            let filled = self.items(list).iter().map(|&item| self.fill(item, arg));
            Some(self.list(&filled.collect::<Option<SmallVec<[Type; 4]>>>()?))
        };
        Some(match self.kind(pattern) {
            TypeKind::Parameter(index, _) => arg(index as usize)?,
            TypeKind::Array(element, count) => {
                self.intern(TypeKind::Array(self.fill(element, arg)?, count))
            }
            TypeKind::Slice(element) => self.intern(TypeKind::Slice(self.fill(element, arg)?)),
            TypeKind::Optional(payload) => self.optional(self.fill(payload, arg)?),
            TypeKind::Pointer(Pointer { kind, mutability, target }) => {
                self.pointer(kind, mutability, self.fill(target, arg)?)
            }
            TypeKind::Function(function) => self.intern(TypeKind::Function(FunctionType {
                params: fill_all(function.params)?,
                result: self.fill(function.result, arg)?,
                throws: fill_all(function.throws)?,
                ..function
            })),
            TypeKind::Named(def, args) => self
                .intern_marked(TypeKind::Named(def, fill_all(args)?), self.is_marked_copy(pattern)),
            _ => return None,
        })
    }

    /// Visits the parts of two types in pairs, while `visit` holds. Gives false at once for types of
    /// different forms.
    pub(crate) fn all_part_pairs(
        &self,
        a: Type,
        b: Type,
        mut visit: impl FnMut(Type, Type) -> bool,
    ) -> bool {
        let mut lists = |a: &[Type], b: &[Type]| {
            a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| visit(a, b))
        };
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Named(a, a_args), TypeKind::Named(b, b_args)) => {
                a == b && lists(self.items(a_args), self.items(b_args))
            }
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                // Errors have no order, so only a lone one that is left on each side makes a pair.
                let (ours, theirs) =
                    (self.unshared(a.throws, b.throws), self.unshared(b.throws, a.throws));
                lists(self.items(a.params), self.items(b.params))
                    && ours.len() <= 1
                    && lists(&ours, &theirs)
                    && visit(a.result, b.result)
                    && a.safety == b.safety
            }
            (TypeKind::Array(a, a_count), TypeKind::Array(b, b_count)) => {
                visit(a, b) && a_count == b_count
            }
            (TypeKind::Slice(a), TypeKind::Slice(b))
            | (TypeKind::Optional(a), TypeKind::Optional(b)) => visit(a, b),
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                visit(a.target, b.target) && (a.kind, a.mutability) == (b.kind, b.mutability)
            }
            _ => a == b,
        }
    }

    /// The types of a list, but for those without parameters that the other list has too.
    fn unshared(&self, list: TypeList, other: TypeList) -> SmallVec<[Type; 4]> {
        let is_own = |ty: &Type| self.has_parameters(*ty) || !self.items(other).contains(ty);
        self.items(list).iter().copied().filter(is_own).collect()
    }

    /// Whether it is `[T]`, which no parameter stands for: a slice is not a `*T`.
    fn is_bare_slice(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Slice(_))
    }

    /// Whether some arguments make the pattern exactly this type. Those that it needs go in `bound`.
    pub(crate) fn fits(&self, pattern: Type, ty: Type, bound: &mut [Option<Type>]) -> bool {
        match self.kind(pattern) {
            _ if !self.has_parameters(pattern) => pattern == ty,
            TypeKind::Parameter(..) if self.is_bare_slice(ty) => false,
            TypeKind::Parameter(index, _) => {
                bound.get_mut(index as usize).is_some_and(|arg| *arg.get_or_insert(ty) == ty)
            }
            TypeKind::Unknown => true,
            _ => self.all_part_pairs(pattern, ty, |pattern, ty| self.fits(pattern, ty, bound)),
        }
    }

    /// Whether one type fits both patterns, whose parameters are unrelated.
    pub(crate) fn overlap(&self, a: Type, b: Type) -> bool {
        !self.has_error(a) && self.unify((a, Side::Left), (b, Side::Right), &mut Vec::new(), 0)
    }

    fn unify(
        &self,
        a: (Type, Side),
        b: (Type, Side),
        bound: &mut Vec<(Variable, (Type, Side))>,
        depth: u32,
    ) -> bool {
        // Only a parameter that would have to contain itself leads this deep.
        const MAX_DEPTH: u32 = 200;
        let variable = |(ty, side): (Type, Side)| match self.kind(ty) {
            TypeKind::Parameter(index, _) => Some((index, side)),
            _ => None,
        };
        if a == b || depth > MAX_DEPTH {
            return a == b;
        }
        for (one, other) in [(a, b), (b, a)] {
            if let Some(&(_, value)) = bound.iter().find(|(known, _)| Some(*known) == variable(one))
            {
                return self.unify(value, other, bound, depth + 1);
            }
        }
        if let Some(binding) = variable(a).zip(Some(b)).or(variable(b).zip(Some(a))) {
            bound.push(binding);
            return !self.is_bare_slice(a.0) && !self.is_bare_slice(b.0);
        }
        self.all_part_pairs(a.0, b.0, |x, y| self.unify((x, a.1), (y, b.1), bound, depth + 1))
    }
}
