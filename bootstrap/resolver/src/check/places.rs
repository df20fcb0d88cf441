//! Places: elements and pointees; what may be done to one; and pointers to them.

use radc_syntax::Span;
use radc_syntax::ast::{self, Mutability, PointerKind};

use super::Checker;
use crate::analysis::{Flow, Source};
use crate::typed::{Expr, ExprId, ExprKind, Local, LocalId};
use crate::{DefId, Type, TypeKind};

/// What decides how a place may be used: the last pointer on the way to it, or else where it starts.
#[derive(Clone, Copy)]
pub enum Root {
    Local(LocalId),
    Global(DefId),
    /// This pointer or slice.
    Pointer(ExprId),
    Temporary,
}

/// How a place is reached.
#[derive(Clone, Copy)]
pub struct Access {
    pub root: Root,
    /// The kind of pointer that `&` gives.
    pub kind: PointerKind,
    pub mutability: Mutability,
    /// Whether it is or lies in an element.
    pub is_element: bool,
}

impl Checker<'_> {
    pub(super) fn access(&self, mut place: ExprId) -> Access {
        let mut is_element = false;
        let writable_if =
            |is_mutable| if is_mutable { Mutability::Mutable } else { Mutability::ReadOnly };
        let (root, kind, mutability) = loop {
            place = match self.node(place).kind {
                ExprKind::Local(local) => {
                    break (
                        Root::Local(local),
                        PointerKind::Borrow,
                        writable_if(self.work.body[local].is_mutable),
                    );
                }
                ExprKind::Global(def) => {
                    break (
                        Root::Global(def),
                        PointerKind::Lasting,
                        writable_if(self.session.def(def).is_static()),
                    );
                }
                ExprKind::Field(base, _) => base,
                kind @ (ExprKind::Dereference(base) | ExprKind::Index(base, _)) => {
                    is_element |= matches!(kind, ExprKind::Index(..));
                    match self.types.as_pointer(self.type_of(base)) {
                        Some(pointer) => {
                            break (Root::Pointer(base), pointer.kind, pointer.mutability);
                        }
                        None => base,
                    }
                }
                _ if self.context.is_constant => {
                    break (Root::Temporary, PointerKind::Lasting, Mutability::ReadOnly);
                }
                _ => break (Root::Temporary, PointerKind::Borrow, Mutability::Mutable),
            };
        };
        Access { root, kind, mutability, is_element }
    }

    /// How the elements of an array or a slice are reached.
    pub(super) fn element_access(&self, base: ExprId) -> Access {
        match self.types.as_pointer(self.type_of(base)) {
            Some(slice) => Access {
                root: Root::Pointer(base),
                kind: slice.kind,
                mutability: slice.mutability,
                is_element: true,
            },
            None => Access { is_element: true, ..self.access(base) },
        }
    }

    /// Checks that a place may be changed; `action` says how.
    pub(super) fn require_writable(&mut self, access: Access, span: Span, action: &str) {
        if access.mutability == Mutability::Mutable {
            return;
        }
        let (reason, help) = match access.root {
            Root::Local(local) => self.why_immutable(local),
            Root::Global(def) => (
                format!("`{}` is a constant", self.session.def_name(def)),
                "declare it `static`".into(),
            ),
            Root::Pointer(pointer) => match self.node(pointer) {
                Expr { kind: ExprKind::View(record), .. }
                    if self.access(record).mutability == Mutability::ReadOnly =>
                {
                    return self.require_writable(self.access(record), span, action);
                }
                Expr { ty, .. } => (
                    format!("it lies behind the read-only `{}`", self.name(ty)),
                    "declare the pointer with `mut`, as in `&mut T`".into(),
                ),
            },
            Root::Temporary => {
                ("in a constant, only a static is writable".into(), "point to a `static`".into())
            }
        };
        self.error(span, format!("cannot {action}: {reason}")).help(help);
    }

    /// Why a local cannot be changed, and what to write.
    fn why_immutable(&self, local: LocalId) -> (String, String) {
        let Local { name, depth, span, .. } = self.work.body[local];
        let name = self.text(name);
        let is_element = self.session.source(self.module)[..span.start as usize].ends_with("for ");
        let help = match depth {
            1 => format!("copy it first: `let mut {name} = {name};`"),
            _ if is_element => {
                format!("to change an element, write `for ref mut {name}` and `set *{name}`")
            }
            _ => format!("declare it `mut {name}`"),
        };
        (format!("`{name}` is {}", if depth == 1 { "a parameter" } else { "immutable" }), help)
    }

    /// The type of a pointer to a place, which from now on must lie in memory.
    pub(super) fn lend(
        &mut self,
        access: Access,
        mutability: Mutability,
        target: Type,
        span: Span,
    ) -> Type {
        if mutability == Mutability::Mutable {
            self.require_writable(access, span, "borrow this as `mut`");
        }
        if let Root::Local(local) = access.root {
            let local = &mut self.work.body.locals[local];
            local.is_addressed = true;
            local.is_lent_mutably |= mutability == Mutability::Mutable;
        }
        if matches!(target, Type::VOID | Type::NEVER) {
            self.error(span, "this gives no value to point to");
            return Type::ERROR;
        }
        self.types.pointer(
            access.kind,
            mutability,
            self.forbid_borrow(target, span, "behind a pointer"),
        )
    }

    /// Takes an expression's value, which moves it unless it is `Copy`.
    #[inline]
    pub(super) fn consume(&mut self, value: ExprId) -> ExprId {
        let Expr { kind, ty, span } = self.node(value);
        if self.types.is_copy(ty) || !kind.is_place() {
            return value;
        }
        match self.move_out(value, ty, span) {
            Some(local) => self.add(ExprKind::Move(value, local), ty, span),
            None => value,
        }
    }

    /// Checks that a value of type `ty` may move out of a place, and gives the local that it empties.
    pub(super) fn move_out(&mut self, place: ExprId, ty: Type, span: Span) -> Option<LocalId> {
        let access = self.access(place);
        let origin = match access.root {
            _ if access.kind == PointerKind::Raw => return None,
            _ if access.is_element => "an element",
            Root::Local(local) if self.guards(local) => "the subject of a guard",
            Root::Local(local) => return Some(local),
            Root::Global(def) if self.session.def(def).is_static() => "a static",
            Root::Pointer(_) => "a pointer",
            Root::Global(_) | Root::Temporary => return None,
        };
        self.error(
            span,
            format!("`{}` is not `Copy`, and cannot move out of {origin}", self.name(ty)),
        )
        .help("borrow it with `&` or `ref`, or take it with `mem::replace`");
        None
    }

    /// Notes that a borrow is put in a local, or else returned.
    pub(super) fn note_flow(&mut self, into: Option<LocalId>, source: Source, span: Span) {
        if self.types.is_borrow(into.map_or(self.result, |local| self.work.body[local].ty)) {
            self.work.flows.push(Flow {
                into,
                source,
                block_depth: self.context.block_depth,
                span,
            });
        }
    }

    pub(super) fn dereference(&mut self, pointer: ExprId, span: Span) -> ExprId {
        let ty = self.type_of(pointer);
        let Some(found) =
            self.types.as_pointer(ty).filter(|found| self.types.is_sized(found.target))
        else {
            let is_power = self.session.source(self.module)[..span.start as usize].ends_with('*');
            let refused = self
                .refuse_type(pointer, |ty| format!("`*` needs a pointer to one value, not `{ty}`"));
            if let Some(problem) = self.problems.last_mut().filter(|_| is_power && ty.is_number()) {
                problem.help("for a power, write `std::math::pow(x, y)`");
            }
            return refused;
        };
        if found.kind == PointerKind::Raw {
            self.require_unsafe(span, "going through a raw pointer");
        }
        self.add(ExprKind::Dereference(pointer), found.target, span)
    }

    /// Looks through one pointer, if there is one.
    pub(super) fn look_through(&mut self, base: ExprId) -> ExprId {
        let Expr { ty, span, .. } = self.node(base);
        match self.types.as_pointer(ty) {
            Some(pointer) if self.types.is_sized(pointer.target) => self.dereference(base, span),
            _ => base,
        }
    }

    /// The slice that a `@slice` record stands for; any other expression stays as it is.
    pub(super) fn view(&mut self, base: ExprId) -> ExprId {
        let Expr { ty, span, .. } = self.node(base);
        let Some((field, element)) =
            self.session.slice_field(ty).and_then(|(_, field)| self.types.as_slice(field))
        else {
            return base;
        };
        let mutability = field.mutability.max(self.access(base).mutability);
        self.add(
            ExprKind::View(base),
            self.types.slice(PointerKind::Borrow, mutability, element),
            span,
        )
    }

    /// An array or a slice whose elements are about to be used, and their type.
    pub(super) fn collection(
        &mut self,
        written: ast::ExprId,
        hint: Option<Type>,
        action: &str,
    ) -> (ExprId, Type) {
        let base = self.expr(written, hint);
        let base = self.look_through(base);
        let base = self.view(base);
        let Expr { ty, span, .. } = self.node(base);
        match (self.types.kind(ty), self.types.as_slice(ty)) {
            (TypeKind::Array(element, _), _) => (base, element),
            (_, Some((slice, element))) if element != Type::OPAQUE => {
                if slice.kind == PointerKind::Raw {
                    self.require_unsafe(span, "going through a raw slice");
                }
                (base, element)
            }
            _ => (self.refuse_type(base, |ty| format!("`{ty}` cannot be {action}")), Type::ERROR),
        }
    }

    pub(super) fn index(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> ExprId {
        let (base, element) = self.collection(base, None, "indexed");
        let index = self.integer(index, None);
        self.add(ExprKind::Index(base, index), element, span)
    }

    pub(super) fn address(
        &mut self,
        mutability: Mutability,
        written: ast::ExprId,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let target = hint.and_then(|hint| match self.types.innermost(hint) {
            Type::ERROR => Some(Type::ERROR),
            hint => self.types.as_pointer(hint).map(|pointer| pointer.target),
        });
        if let ast::ExprKind::Slice(base, start, end) = self.tree[self.ungrouped(written)].kind {
            let (base, element) = self.collection(base, target, "sliced");
            let [start, end] =
                [start, end].map(|bound| bound.map(|bound| self.integer(bound, None)));
            if element == Type::ERROR {
                return self.poison(span);
            }
            let ty = self.lend(
                self.element_access(base),
                mutability,
                self.types.intern(TypeKind::Slice(element)),
                span,
            );
            return self.add(ExprKind::Slice(base, start, end), ty, span);
        }
        let place = self.expr(written, target);
        self.address_of(place, mutability, span)
    }

    pub(super) fn address_of(
        &mut self,
        place: ExprId,
        mutability: Mutability,
        span: Span,
    ) -> ExprId {
        let Expr { kind, ty, .. } = self.node(place);
        let ty = match kind {
            _ if ty == Type::ERROR => ty,
            ExprKind::Array(elements) if elements.is_empty() => {
                self.types.pointer(PointerKind::Lasting, mutability, ty)
            }
            _ => self.lend(self.access(place), mutability, ty, span),
        };
        if mutability == Mutability::Mutable {
            self.protect_subject(place, span);
        }
        self.add(ExprKind::Address(place), ty, span)
    }
}
