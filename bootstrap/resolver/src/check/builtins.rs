//! The built-ins that are written with `@`, apart from formatting.

use radc_syntax::ast;
use radc_syntax::{Name, Span};

use super::Checker;
use super::calls::CallSite;
use crate::items::closest;
use crate::typed::{ExprId, ExprKind};
use crate::{Layout, Type, habits};

const BUILTINS: [&str; 10] = [
    "alignOf", "embed", "eprint", "format", "name", "print", "sizeOf", "sliceOf", "unwrap", "write",
];

impl Checker<'_> {
    pub(super) fn builtin(
        &mut self,
        name: Name,
        args: &[ast::ExprId],
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let site = CallSite { receiver: None, args, hint, span };
        match (name, args) {
            (Name::PRINT | Name::EPRINT | Name::FORMAT | Name::WRITE, _) => self.format(name, site),
            (Name::NAME, &[value]) => {
                let value = self.expr(value, None);
                if !self
                    .session
                    .outline_of(self.type_of(value))
                    .is_some_and(|outline| outline.is_union)
                {
                    return self
                        .refuse_type(value, |ty| format!("`@name` needs a union, not `{ty}`"));
                }
                self.add(
                    ExprKind::VariantName(value),
                    self.types.text(ast::PointerKind::Lasting),
                    span,
                )
            }
            (Name::UNWRAP, &[optional]) => {
                let optional = self.value(optional, hint.map(|hint| self.types.optional(hint)));
                match self.types.payload(self.type_of(optional)) {
                    Some(payload) => self.add(ExprKind::Unwrap(optional), payload, span),
                    None => self.refuse_type(optional, |ty| {
                        format!("`@unwrap` needs an optional, not `{ty}`")
                    }),
                }
            }
            (Name::SLICE_OF, &[pointer, length]) => self.slice_of(pointer, length, span),
            (Name::EMBED, &[path]) => self.embed(path, span),
            (Name::NAME | Name::UNWRAP | Name::SLICE_OF | Name::EMBED, _) => {
                self.has_arity(1 + usize::from(name == Name::SLICE_OF), site);
                self.abandon_call(site)
            }
            _ => {
                let text = self.text(name);
                let near = closest(text, BUILTINS.into_iter())
                    .map(|near| format!("did you mean `@{near}`?"));
                let help = habits::builtin(text).map(String::from).or(near);
                self.error(span, format!("there is no built-in `@{text}`")).help = help;
                self.poison(span)
            }
        }
    }

    fn slice_of(&mut self, pointer: ast::ExprId, length: ast::ExprId, span: Span) -> ExprId {
        self.require_unsafe(span, "`@sliceOf`");
        let (pointer, length) = (self.expr(pointer, None), self.integer(length, None));
        match self.types.as_pointer(self.type_of(pointer)) {
            Some(found) if self.types.is_sized(found.target) || found.target == Type::OPAQUE => {
                self.add(
                    ExprKind::SliceOf(pointer, length),
                    self.types.slice(found.kind, found.mutability, found.target),
                    span,
                )
            }
            _ => self.refuse_type(pointer, |ty| {
                format!("`@sliceOf` needs a pointer to the first element, not `{ty}`")
            }),
        }
    }

    fn embed(&mut self, path: ast::ExprId, span: Span) -> ExprId {
        let ast::ExprKind::Text(path) = self.tree[path].kind else {
            return self.refuse(span, "`@embed` takes a string literal");
        };
        let path = String::from_utf8_lossy(&self.tree[path]);
        match self.session.read_beside(self.module, &path) {
            Ok(bytes) => self.text_literal(&bytes, span),
            Err(error) => self.refuse(span, format!("cannot read `{path}`: {error}")),
        }
    }

    /// `@sizeOf` or `@alignOf`.
    pub(super) fn measure(
        &mut self,
        written: ast::TypeId,
        part: fn(&Layout) -> u32,
        span: Span,
    ) -> ExprId {
        let ty = self.value_type(written);
        if self.types.has_parameters(ty) || self.require_room(ty, span) == Type::ERROR {
            return self.poison(span);
        }
        self.scalar(part(self.session.layout(ty)).into(), Type::U32, span)
    }
}
