//! Resolves written types, and refuses those that may not stand where they do.

use radc_syntax::ast::{self, ItemKind, Safety, Segment, TypeId};
use radc_syntax::{Id, List, Name, Problem, Span};
use smallvec::SmallVec;

use super::Checker;
use crate::items::{Bound, Entity};
use crate::types::MAX_SIZE;
use crate::{DefId, FunctionType, Type, TypeKind, habits};

/// How many names and operators it may take to write a type argument.
const MAX_ARGUMENT_WEIGHT: u32 = 1000;

pub type TypeVec = SmallVec<[Type; 4]>;

/// The built-in type with this name.
#[inline]
fn builtin_type(name: Name) -> Type {
    match name {
        Name::BOOL => Type::BOOL,
        Name::U8 => Type::U8,
        Name::U16 => Type::U16,
        Name::U32 => Type::U32,
        Name::U64 => Type::U64,
        Name::USIZE => Type::USIZE,
        Name::I8 => Type::I8,
        Name::I16 => Type::I16,
        Name::I32 => Type::I32,
        Name::I64 => Type::I64,
        Name::F32 => Type::F32,
        Name::F64 => Type::F64,
        Name::V128 => Type::V128,
        _ => Type::ERROR,
    }
}

impl Checker<'_> {
    #[cold]
    fn bad_type(&mut self, span: Span, message: impl Into<String>) -> Type {
        self.error(span, message);
        Type::ERROR
    }

    /// Keeps a problem from a lookup, unless it has been reported.
    pub(super) fn adopt(&mut self, problem: Option<Box<Problem>>) {
        self.problems.extend(problem.map(|problem| *problem));
    }

    /// The type of a variable or a parameter.
    #[inline]
    pub(super) fn value_type(&mut self, id: TypeId) -> Type {
        if let ast::TypeKind::Builtin(name) = self.tree[id].kind {
            return builtin_type(name);
        }
        let (ty, span) = (self.any_type(id), self.tree[id].span);
        match ty {
            Type::NEVER => self.bad_type(span, "`!` stands only for the result of a function"),
            _ if ty.is_primitive() || self.types.is_sized(ty) => ty,
            _ => {
                let name = self.name(ty);
                self.error(span, format!("`{name}` stands only behind a pointer"))
                    .help(format!("write `&{name}` or `*{name}`"));
                Type::ERROR
            }
        }
    }

    /// The type of something that may outlive a frame: `role` says what.
    pub(super) fn lasting_type(&mut self, id: TypeId, role: &str) -> Type {
        let ty = self.value_type(id);
        self.forbid_borrow(ty, self.tree[id].span, role)
    }

    pub(super) fn forbid_borrow(&mut self, ty: Type, span: Span, role: &str) -> Type {
        if !self.types.is_borrow(ty) {
            return ty;
        }
        self.error(span, format!("the borrow `{}` cannot be {role}", self.name(ty))).help(
            "a borrow may be a parameter, a local or a result; a lasting pointer is written `*`",
        );
        Type::ERROR
    }

    /// Refuses a type that is too large to exist.
    #[inline]
    pub(super) fn require_room(&mut self, ty: Type, span: Span) -> Type {
        if ty.is_primitive() || self.session.layout(ty).size <= MAX_SIZE {
            return ty;
        }
        self.bad_type(span, format!("`{}` takes 2 GiB or more", self.name(ty)))
    }

    pub(super) fn any_type(&mut self, id: TypeId) -> Type {
        let ast::Type { kind, span } = self.tree[id];
        let Some(_level) = self.descend(span) else { return Type::ERROR };
        let ty = match kind {
            ast::TypeKind::Builtin(name) => builtin_type(name),
            ast::TypeKind::Path(path) => self.path_type(&self.tree[path], span),
            ast::TypeKind::Array(element, length) => {
                let element = self.lasting_type(element, "an element");
                self.array_type(element, length)
            }
            ast::TypeKind::Slice(element) => {
                let element = match self.tree[element].kind {
                    ast::TypeKind::Opaque(None) => Type::OPAQUE,
                    _ => self.lasting_type(element, "an element"),
                };
                self.types.intern(TypeKind::Slice(element))
            }
            ast::TypeKind::Pointer(kind, mutability, target) => match self.any_type(target) {
                Type::NEVER => self.value_type(target),
                target => self.types.pointer(
                    kind,
                    mutability,
                    self.forbid_borrow(target, span, "behind a pointer"),
                ),
            },
            ast::TypeKind::Optional(payload) => self.types.optional(self.value_type(payload)),
            ast::TypeKind::Function(safety, params, signature) => {
                let params: TypeVec =
                    self.tree[params].iter().map(|&param| self.value_type(param)).collect();
                self.function_type(safety, &params, signature)
            }
            ast::TypeKind::Opaque(None) => Type::OPAQUE,
            ast::TypeKind::Opaque(Some(path)) => self.object_type(&self.tree[path], span),
            ast::TypeKind::Never => Type::NEVER,
        };
        let is_spoilt = !ty.is_primitive() && self.types.has_error(ty);
        if is_spoilt { Type::ERROR } else { ty }
    }

    pub(super) fn array_type(&mut self, element: Type, length: ast::ExprId) -> Type {
        let (problems, named) = (self.problems.len(), self.parameters_named);
        let count = self.constant_integer(length);
        if self.parameters_named > named {
            self.problems.truncate(problems);
            return Type::UNKNOWN;
        }
        match count.map(i32::try_from) {
            Some(Ok(count @ 0..)) if element != Type::ERROR => {
                self.types.intern(TypeKind::Array(element, count as u32))
            }
            None | Some(Ok(0..)) => Type::ERROR,
            _ => self
                .bad_type(self.tree[length].span, "an array's length is at least 0 and below 2^31"),
        }
    }

    pub(super) fn function_type(
        &mut self,
        safety: Safety,
        params: &[Type],
        signature: Id<ast::Signature>,
    ) -> Type {
        let ast::Signature { result, throws: written } = self.tree[signature];
        let result = match result {
            None => Type::VOID,
            Some(result) if matches!(self.tree[result].kind, ast::TypeKind::Never) => Type::NEVER,
            Some(result) => self.value_type(result),
        };
        let mut throws: TypeVec =
            self.tree[written].iter().map(|&error| self.lasting_type(error, "an error")).collect();
        // The errors are a set, and ids have no fixed order.
        throws.sort_by_cached_key(|&error| self.name(error));
        throws.dedup();
        let (params, throws) = (self.types.list(params), self.types.list(&throws));
        self.types.intern(TypeKind::Function(FunctionType { safety, params, result, throws }))
    }

    fn object_type(&mut self, path: &[Segment], span: Span) -> Type {
        let of = match self.session.resolve_trait(self.module, path) {
            Ok(of) => of,
            Err(problem) => {
                self.adopt(problem);
                return Type::ERROR;
            }
        };
        if let Some(method) = self.session.method_without_objects(of) {
            let (name, method) = (self.session.def_name(of), self.session.def_name(method));
            self.error(
                span,
                format!("the trait `{name}` has no objects, because of its method `{method}`"),
            )
            .help(
                "every receiver must be `&Self` or `&mut Self`, and `Self` may stand nowhere else",
            );
            return Type::ERROR;
        }
        self.types.intern(TypeKind::Object(of))
    }

    /// The meaning of a type parameter's name, or of `Self`.
    pub(super) fn parameter_type(&mut self, name: Name) -> Option<Type> {
        if !self.args.is_empty()
            && let Some(index) =
                self.session.generics(self.def).names.iter().rposition(|&own| own == name)
        {
            self.parameters_named += u32::from(self.types.has_parameters(self.args[index]));
            return Some(self.args[index]);
        }
        if name != Name::SELF || self.context.is_subject {
            return None;
        }
        let def = self.session.def(self.def);
        if let ItemKind::Record(..) | ItemKind::Union(..) = def.item.kind {
            return Some(self.session.named_type(self.def, self.types.list(self.args)));
        }
        let owner = def.owner.unwrap_or(self.def);
        self.session.written_subject(owner)?;
        Some(self.types.substitute(self.session.subject(owner), self.args))
    }

    fn path_type(&mut self, path: &[Segment], span: Span) -> Type {
        if let [Segment { ident, args }] = *path
            && let Some(ty) = ident
                .name
                .is_builtin_type()
                .then(|| builtin_type(ident.name))
                .or_else(|| self.parameter_type(ident.name))
        {
            return match args.is_empty() {
                true => ty,
                false => self
                    .bad_type(span, format!("`{}` takes no type arguments", self.text(ident.name))),
            };
        }
        let last = path[path.len() - 1];
        let name = self.text(last.ident.name);
        match self.session.resolve_prefix(self.module, path) {
            Ok((Entity::Def(id), used)) if used == path.len() => {
                match self.session.def(id).item.kind {
                    ItemKind::Record(..) | ItemKind::Union(..) => {
                        self.applied_type(id, last.args, span)
                    }
                    ItemKind::Trait(..) => {
                        self.error(span, format!("`{name}` is a trait, not a type")).help(format!(
                            "write `&opaque {name}` for an object, or `<T: {name}>` for a bound"
                        ));
                        Type::ERROR
                    }
                    _ => self.bad_type(
                        span,
                        format!("`{name}` is {}, not a type", self.session.def(id).noun()),
                    ),
                }
            }
            Ok(_) => self.bad_type(span, format!("`{name}` is not a type")),
            Err(mut problem) => {
                if let Some((problem, help)) = problem.as_mut().zip(habits::ty(name)) {
                    problem.help(help);
                }
                self.adopt(problem);
                Type::ERROR
            }
        }
    }

    /// Written type arguments, if there are as many as the item has parameters of its own.
    pub(super) fn type_arguments(
        &mut self,
        id: DefId,
        written: List<TypeId>,
        span: Span,
    ) -> Option<TypeVec> {
        let generics = self.session.generics(id);
        let wanted = generics.names.len() - generics.inherited;
        if written.len() != wanted {
            let (name, plural) = (self.session.def_name(id), if wanted == 1 { "" } else { "s" });
            self.error(
                span,
                format!("`{name}` takes {wanted} type argument{plural}, not {}", written.len()),
            );
            return None;
        }
        Some(self.tree[written].iter().map(|&arg| self.any_type(arg)).collect())
    }

    /// A record or a union with written type arguments.
    pub(super) fn applied_type(&mut self, id: DefId, written: List<TypeId>, span: Span) -> Type {
        match self.type_arguments(id, written, span) {
            Some(args) if self.accepts_arguments(id, &args, span) => {
                self.session.named_type(id, self.types.list(&args))
            }
            _ => Type::ERROR,
        }
    }

    /// Checks type arguments against the rules for all, and against the item's bounds.
    pub(super) fn accepts_arguments(&mut self, id: DefId, args: &[Type], span: Span) -> bool {
        for &arg in args {
            if self.types.weight(arg) > MAX_ARGUMENT_WEIGHT {
                self.error(
                    span,
                    format!("a type argument here has more than {MAX_ARGUMENT_WEIGHT} parts"),
                )
                .help("a generic may be applying itself to ever larger types");
                return false;
            }
            if matches!(self.types.kind(arg), TypeKind::Void | TypeKind::Never | TypeKind::Slice(_))
            {
                self.error(span, format!("`{}` cannot be a type argument", self.name(arg)));
                return false;
            }
            if self.types.has_error(self.forbid_borrow(arg, span, "a type argument")) {
                return false;
            }
        }
        if args.is_empty() || self.context.is_subject {
            return true;
        }
        let Some((index, bound)) = self.session.unmet_bound(id, args, 0) else { return true };
        let (item, arg) = (self.session.def_name(id), self.name(args[index]));
        let parameter = self.text(self.session.generics(id).names[index]);
        let lack = match bound {
            Bound::Copy => "is not `Copy`".into(),
            Bound::Trait(of) => format!("has no instance of `{}`", self.session.def_name(of)),
        };
        self.error(span, format!("`{arg}` {lack}, which `{item}` needs of its `{parameter}`"));
        false
    }
}
