//! What a name or a path means in an expression or a pattern.

use radc_syntax::ast::{self, Ident, ItemKind, Segment, TypeId};
use radc_syntax::{List, Name, Problem, Span};

use super::Checker;
use super::written::TypeVec;
use crate::items::{Entity, Lookup, Method, closest};
use crate::typed::{ExprId, ExprKind, LocalId};
use crate::{DefId, Spot, Subject, Type, TypeKind, habits};

/// A record or a variant, as the head of a literal or a pattern.
#[derive(Clone, Copy)]
pub struct Constructor {
    pub def: DefId,
    /// Its type, unless type arguments are left to infer.
    pub ty: Option<Type>,
    pub variant: u32,
}

/// A function, with the type arguments that are known before its call's arguments are.
pub struct Callee {
    pub def: DefId,
    pub args: TypeVec,
}

pub enum Meaning {
    Local(LocalId),
    Global(DefId),
    Function(Callee),
    Constructor(Constructor),
    /// `Trait::method`, by the method's declaration.
    TraitMethod(DefId),
    /// It is wrong, and that has been reported.
    Error,
}

impl Checker<'_> {
    /// The meaning of an expression that is a name or a path.
    pub(super) fn meaning(&mut self, id: ast::ExprId) -> Option<Meaning> {
        let ast::Expr { kind, span } = self.tree[id];
        Some(match kind {
            ast::ExprKind::Name(name) => match self.name_local(name, span) {
                Some(local) => Meaning::Local(local),
                None => self.path_meaning(
                    &[Segment { ident: Ident { name, span }, args: List::EMPTY }],
                    span,
                ),
            },
            ast::ExprKind::Path(path) => self.path_meaning(&self.tree[path], span),
            _ => return None,
        })
    }

    /// Whether a lone name in a pattern is a constant, and so does not bind.
    pub(super) fn is_constant_name(&self, name: Name) -> bool {
        self.local_named(name).is_none()
            && matches!(self.session.lookup(self.module, name, Some(self.module)), Lookup::Found(Entity::Def(def))
                if matches!(self.session.def(def).item.kind, ItemKind::Constant(..)))
    }

    fn meaningless(&mut self, span: Span, message: String) -> Meaning {
        self.error(span, message);
        Meaning::Error
    }

    fn path_meaning(&mut self, path: &[Segment], span: Span) -> Meaning {
        if let Some(ty) = self.parameter_type(path[0].ident.name) {
            return self.type_meaning(ty, &path[1..], span);
        }
        let (entity, used) = match self.session.resolve_prefix(self.module, path) {
            Ok(found) => found,
            Err(mut problem) => {
                problem.iter_mut().for_each(|problem| self.advise_on_path(path, problem));
                self.adopt(problem);
                return Meaning::Error;
            }
        };
        let (Segment { ident, args }, rest) = (path[used - 1], &path[used..]);
        let Entity::Def(id) = entity else {
            let name = self.text(ident.name);
            self.error(span, format!("`{name}` is a module, not a value"))
                .help(format!("its items are written `{name}::item`"));
            return Meaning::Error;
        };
        let def = self.session.def(id);
        match (def.item.kind, rest) {
            (ItemKind::Constant(..) | ItemKind::Static(..), []) if args.is_empty() => {
                Meaning::Global(id)
            }
            (ItemKind::Function(_), []) => self
                .callee(Method { def: id, args: Default::default() }, args, span)
                .map_or(Meaning::Error, Meaning::Function),
            (ItemKind::Record(..) | ItemKind::Union(..), _)
                if args.is_empty() && !def.item.generics.is_empty() =>
            {
                self.member_meaning(id, None, rest, span)
            }
            (ItemKind::Record(..) | ItemKind::Union(..), _) => {
                let ty = self.applied_type(id, args, span);
                self.type_meaning(ty, rest, span)
            }
            (ItemKind::Trait(..), [method]) => {
                self.trait_method_meaning(id, path[used - 1], *method, span)
            }
            _ => {
                let (name, noun) = (self.text(ident.name), def.noun());
                self.meaningless(span, format!("`{name}` is {noun}, and cannot be used this way"))
            }
        }
    }

    /// `Trait::method`, with the trait as it is written.
    fn trait_method_meaning(
        &mut self,
        of: DefId,
        head: Segment,
        method: Segment,
        span: Span,
    ) -> Meaning {
        self.session.mention_trait_method(self.module, of, method.ident);
        let methods = &self.session.trait_table(of).methods;
        let complaint = match self.session.slots_named(of, method.ident.name).next() {
            Some(slot) if head.args.is_empty() && method.args.is_empty() => {
                return Meaning::TraitMethod(methods[slot]);
            }
            Some(_) => "traits and their methods take no type arguments".into(),
            None => {
                let (name, method) = (self.text(head.ident.name), self.text(method.ident.name));
                format!("`{name}` has no method `{method}`")
            }
        };
        self.meaningless(span, complaint)
    }

    /// Improves the error for a path that leads nowhere.
    fn advise_on_path(&self, path: &[Segment], problem: &mut Problem) {
        let first = path[0].ident;
        let advice = if path.len() == 1 {
            self.session.complete(first.name, || self.visible_locals());
            self.suggest_value(first.name)
        } else {
            self.suggest_head(first.name).filter(|_| problem.span == first.span)
        };
        problem.help = advice.or(problem.help.take());
    }

    fn visible_locals(&self) -> Vec<(Name, Subject)> {
        let typed = |name| Some((name, Subject::Local(self.work.body[self.local_named(name)?].ty)));
        self.work.shadowed.iter().filter_map(|&(name, _)| typed(name)).collect()
    }

    fn suggest_value(&self, name: Name) -> Option<String> {
        let locals = self.work.shadowed.iter().map(|&(local, _)| self.text(local));
        let text = self.text(name);
        if name.is_builtin_type() {
            return Some(format!("to convert, write `value as {text}`"));
        }
        let near = || closest(text, locals).map(|near| format!("did you mean `{near}`?"));
        habits::value(text).map(String::from).or_else(|| self.suggest_variant(name)).or_else(near)
    }

    /// For the first name of a longer path.
    fn suggest_head(&self, name: Name) -> Option<String> {
        let builtin = "a built-in type has no members: the greatest `u32` is `~(0 as u32)`";
        name.is_builtin_type()
            .then_some(builtin)
            .or(habits::value(self.text(name)))
            .map(String::from)
    }

    /// For a variant of one of this module's unions, written without it.
    fn suggest_variant(&self, name: Name) -> Option<String> {
        /// Among more items than this, many errors would take too long.
        const MAX_SEARCHED: usize = 5000;
        let session = self.session;
        let mut defs = session.defs(self.module).iter().copied().take(MAX_SEARCHED);
        let union = defs.find(|&id| {
            matches!(session.def(id).item.kind, ItemKind::Union(..))
                && session.outline(id).variant_numbers.contains_key(&name)
        })?;
        Some(format!("write `{}::{}`", session.def_name(union), self.text(name)))
    }

    fn type_meaning(&mut self, ty: Type, rest: &[Segment], span: Span) -> Meaning {
        match (self.types.kind(ty), rest) {
            (TypeKind::Error, _) => Meaning::Error,
            (TypeKind::Named(def, _), _) => self.member_meaning(def, Some(ty), rest, span),
            (_, [method]) => self.method_meaning(ty, *method, span),
            _ => self.meaningless(span, format!("`{}` is a type, not a value", self.name(ty))),
        }
    }

    fn member_meaning(
        &mut self,
        def: DefId,
        ty: Option<Type>,
        rest: &[Segment],
        span: Span,
    ) -> Meaning {
        let (outline, name) = (self.session.outline(def), self.session.def_name(def));
        let member = match rest {
            [] if !outline.is_union => {
                return Meaning::Constructor(Constructor { def, ty, variant: 0 });
            }
            [] => {
                return self
                    .meaningless(span, format!("`{name}` is a union: write `{name}::Variant`"));
            }
            [member] => *member,
            [.., last] => {
                return self
                    .meaningless(last.ident.span, "a variant or method has no members".into());
            }
        };
        let variants = outline.variants.iter().filter(|_| outline.is_union);
        self.session.complete(member.ident.name, || {
            let members = ty.iter().flat_map(|&ty| self.session.visible_members(ty, self.module));
            let methods = members.filter(|(_, it)| matches!(it, Subject::Item(_)));
            variants.map(|variant| (variant.ident.name, Subject::Variant)).chain(methods).collect()
        });
        if let Some(&variant) =
            outline.variant_numbers.get(&member.ident.name).filter(|_| outline.is_union)
        {
            if !member.args.is_empty() {
                return self.meaningless(
                    span,
                    format!("type arguments follow the union's name: `{name}::<T>::…`"),
                );
            }
            self.session.mention(self.module, member.ident.span, || {
                let span = outline.variants[variant as usize].ident.span;
                (Spot { module: self.session.def(def).module, span }, Subject::Variant)
            });
            return Meaning::Constructor(Constructor { def, ty, variant });
        }
        if let Some(ty) = ty
            && !self.session.methods(ty, member.ident.name, self.module).is_empty()
        {
            return self.method_meaning(ty, member, span);
        }
        self.report_missing_member(def, member.ident);
        Meaning::Error
    }

    fn report_missing_member(&mut self, def: DefId, member: Ident) {
        let (session, text) = (self.session, self.text(member.name));
        let (outline, name) = (session.outline(def), session.def_name(def));
        let help = match session.lookup(session.def(def).module, member.name, Some(self.module)) {
            Lookup::Found(Entity::Def(found)) if session.def(found).as_function().is_some() => {
                Some(format!("functions belong to modules: write `{}`", session.def_path(found)))
            }
            _ => {
                closest(text, outline.variants.iter().map(|variant| self.text(variant.ident.name)))
                    .map(|near| format!("did you mean `{near}`?"))
            }
        };
        let kind = if outline.is_union { "variant" } else { "member" };
        self.error(member.span, format!("`{name}` has no {kind} `{text}`")).help = help;
    }

    /// `Type::method`, a function whose first parameter is the receiver.
    fn method_meaning(
        &mut self,
        ty: Type,
        Segment { ident, args }: Segment,
        span: Span,
    ) -> Meaning {
        let method = self.find_method(&[ty], ident).map(|(_, method)| method);
        method
            .and_then(|method| self.callee(method, args, span))
            .map_or(Meaning::Error, Meaning::Function)
    }

    /// Adds written type arguments to those that a receiver gave.
    pub(super) fn callee(
        &mut self,
        Method { def, args }: Method,
        written: List<TypeId>,
        span: Span,
    ) -> Option<Callee> {
        let mut args = TypeVec::from_slice(&args);
        if !written.is_empty() {
            args.extend(self.type_arguments(def, written, span)?);
        }
        Some(Callee { def, args })
    }

    /// A name or a path as a value or a place.
    pub(super) fn path_value(
        &mut self,
        meaning: Meaning,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        match meaning {
            Meaning::Local(local) => {
                self.add(ExprKind::Local(local), self.work.body[local].ty, span)
            }
            Meaning::Global(def) => {
                let ty = self.session.global_type(def);
                let is_number = ty.is_primitive() && !self.session.def(def).is_static();
                if is_number && self.session.sound_value(def).is_none() {
                    return self.poison(span);
                }
                self.add(ExprKind::Global(def), ty, span)
            }
            Meaning::Function(callee) => self.function_pointer(callee, hint, span),
            Meaning::Constructor(constructor) => self.bare_variant(constructor, hint, span),
            Meaning::TraitMethod(_) => self.refuse(
                span,
                "`Trait::method` must be called, so that its receiver picks the instance",
            ),
            Meaning::Error => self.poison(span),
        }
    }
}
