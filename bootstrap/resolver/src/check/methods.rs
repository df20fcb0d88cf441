//! Method calls: finding the method, and borrowing or dereferencing the receiver for it.

use radc_syntax::Span;
use radc_syntax::ast::{self, Ident, PointerKind, Segment};

use super::Checker;
use super::calls::CallSite;
use crate::items::{Method, closest};
use crate::typed::{ExprId, ExprKind};
use crate::{DefId, Type, TypeKind, habits};

impl Checker<'_> {
    pub(super) fn method_call(
        &mut self,
        receiver: ast::ExprId,
        Segment { ident, args }: Segment,
        site: CallSite,
    ) -> ExprId {
        let site = CallSite { span: ident.span.to(site.span), ..site };
        let receiver = self.expr(receiver, None);
        let ty = self.type_of(receiver);
        if self.types.has_error(ty) {
            return self.abandon_call(site);
        }
        let pointee = self.types.as_pointer(ty).map(|pointer| pointer.target);
        self.session.mention_abstract_method(self.def, pointee.unwrap_or(ty), ident);
        if let Some(TypeKind::Object(of)) = pointee.map(|pointee| self.types.kind(pointee)) {
            let mut named = self.session.slots_named(of, ident.name);
            match (named.next(), named.next()) {
                (Some(slot), None) if args.is_empty() => {
                    let method = self.session.trait_table(of).methods[slot];
                    return self.dynamic_call(receiver, of, method, site);
                }
                (Some(_), Some(_)) => {
                    self.report_ambiguous(ty, ident);
                    return self.abandon_call(site);
                }
                _ => {}
            }
        }
        let candidates = [pointee.unwrap_or(ty), ty];
        let Some((subject, method)) =
            self.find_method(&candidates[..1 + usize::from(pointee.is_some())], ident)
        else {
            return self.abandon_call(site);
        };
        self.call_method(receiver, subject, method, args, site)
    }

    fn call_method(
        &mut self,
        receiver: ExprId,
        subject: Type,
        method: Method,
        written: radc_syntax::List<ast::TypeId>,
        site: CallSite,
    ) -> ExprId {
        let signature = self.session.signature(self.session.declared_function(method.def));
        let wanted = self
            .types
            .items(signature.params)
            .first()
            .map_or(Type::ERROR, |&param| self.types.substitute(param, &method.args));
        let receiver = self.adjust_receiver(receiver, subject, wanted);
        match self.callee(method, written, site.span) {
            Some(callee) => {
                self.direct_call(&callee, CallSite { receiver: Some(receiver), ..site })
            }
            None => self.abandon_call(site),
        }
    }

    /// The first of the types that has a method of this name, and that method.
    pub(super) fn find_method(&mut self, types: &[Type], ident: Ident) -> Option<(Type, Method)> {
        let (session, module) = (self.session, self.module);
        session.complete(ident.name, || {
            types.iter().flat_map(|&ty| session.visible_members(ty, module)).collect()
        });
        let (ty, method) = self.look_up_method(types, ident)?;
        session.mention(module, ident.span, || {
            session.declaration_of(crate::items::Entity::Def(method.def))
        });
        Some((ty, method))
    }

    fn look_up_method(&mut self, types: &[Type], ident: Ident) -> Option<(Type, Method)> {
        let (session, module) = (self.session, self.module);
        for &ty in types {
            let key = (ty, ident.name, module);
            match self.work.methods.get(&key) {
                Some(Some(method)) => return Some((ty, method.clone())),
                Some(None) => continue,
                None => {}
            }
            let mut found = session.methods(ty, ident.name, module);
            if found.is_empty() {
                found = session.distant_methods(ty, ident.name);
            }
            let Some(method) = found.pop() else {
                self.work.methods.insert(key, None);
                continue;
            };
            let def = session.def(method.def);
            if !found.is_empty() {
                self.report_ambiguous(ty, ident);
                return None;
            } else if def.owner.is_none()
                && !def.item.modifiers.is_exported
                && !session.is_within(module, def.module)
            {
                let message = format!(
                    "the method `{}` of `{}` is private",
                    self.text(ident.name),
                    self.name(ty)
                );
                self.error(ident.span, message).help("declare it with `export`");
            } else {
                self.work.methods.insert(key, Some(method.clone()));
            }
            return Some((ty, method));
        }
        let is_slice = matches!(self.types.kind(types[0]), TypeKind::Slice(_));
        self.report_missing(types[if is_slice { types.len() - 1 } else { 0 }], ident);
        None
    }

    #[cold]
    fn report_ambiguous(&mut self, ty: Type, ident: Ident) {
        let name = self.text(ident.name);
        self.error(
            ident.span,
            format!("more than one trait gives `{}` a method `{name}`", self.name(ty)),
        )
        .help(format!("write `Trait::{name}(receiver, …)`"));
    }

    #[cold]
    fn report_missing(&mut self, ty: Type, ident: Ident) {
        let name = self.text(ident.name);
        let outline = self.session.outline_of(ty);
        let field = outline.and_then(|outline| outline.field_numbers.get(&(0, ident.name)));
        let methods = self.session.method_names(ty, self.module);
        let help = match field.map(|&field| self.types.kind(self.session.field_type(ty, field))) {
            Some(TypeKind::Function(_)) => {
                Some(format!("it is a field: call it as `(x.{name})(…)`"))
            }
            Some(_) => Some("it is a field: leave out the parentheses".into()),
            None if let Some(near) = closest(name, methods.into_iter()) => {
                Some(format!("did you mean `{near}`?"))
            }
            None if let Some(advice) = habits::member(name) => Some(advice.into()),
            None => self.types.payload(ty).map(|_| {
                "it may be `nil`: unwrap it with `if let`, `let … else` or `@unwrap`".into()
            }),
        };
        self.error(ident.span, format!("`{}` has no method `{name}`", self.name(ty))).help = help;
    }

    /// Makes the `wanted` receiver of a value of the type `subject`, or of a pointer to one.
    fn adjust_receiver(&mut self, receiver: ExprId, subject: Type, wanted: Type) -> ExprId {
        let span = self.node(receiver).span;
        let is_pointer = self.type_of(receiver) != subject;
        if wanted == subject {
            let value = if is_pointer { self.dereference(receiver, span) } else { receiver };
            return self.consume(value);
        }
        let Some(wanted_pointer) = self.types.as_pointer(wanted) else { return self.poison(span) };
        let pointer = if is_pointer {
            receiver
        } else {
            self.address_of(receiver, wanted_pointer.mutability, span)
        };
        match self.types.as_pointer(self.type_of(pointer)) {
            Some(found) if found.mutability > wanted_pointer.mutability => {
                let found = self.name(self.type_of(pointer));
                let message = format!(
                    "this method changes its receiver, which lies behind the read-only `{found}`"
                );
                self.refuse_with_help(
                    span,
                    message,
                    "declare the pointer with `mut`, as in `&mut T`",
                )
            }
            Some(found)
                if (found.kind, wanted_pointer.kind) == (PointerKind::Raw, PointerKind::Borrow) =>
            {
                if is_pointer {
                    self.require_unsafe(span, "going through a raw pointer");
                }
                self.convert(pointer, wanted, span)
            }
            _ => self.coerce(pointer, wanted),
        }
    }

    /// A call through the table of an object of the trait `of`.
    fn dynamic_call(
        &mut self,
        receiver: ExprId,
        of: DefId,
        method: DefId,
        site: CallSite,
    ) -> ExprId {
        let object = self.types.intern(TypeKind::Object(of));
        let ty = self.types.substitute(
            self.session.function_type(self.session.declared_function(method)),
            &[object],
        );
        let TypeKind::Function(signature) = self.types.kind(ty) else {
            return self.abandon_call(site);
        };
        let wanted = self.types.items(signature.params).first().copied().unwrap_or(Type::ERROR);
        let receiver = self.adjust_receiver(receiver, object, wanted);
        let (table, name) =
            (self.session.trait_table(of), self.session.def(method).item.ident.name);
        let slot = self.session.slots_named(of, name).find(|&slot| table.methods[slot] == method);
        let callee = self.add(ExprKind::Slot(slot.unwrap_or_default() as u32), ty, site.span);
        self.apply(callee, CallSite { receiver: Some(receiver), ..site })
    }

    /// `Trait::method(receiver, …)`. A pointer is the receiver of its pointee where the method takes one.
    pub(super) fn trait_call(&mut self, method: DefId, site: CallSite) -> ExprId {
        let def = self.session.def(method);
        let (Some((&first, args)), Some(of)) = (site.args.split_first(), def.owner) else {
            return self.refuse(site.span, "the first argument of `Trait::method` is its receiver");
        };
        let (receiver, site) = (self.expr(first, None), CallSite { args, ..site });
        let ty = self.type_of(receiver);
        let declared =
            self.types.items(self.session.signature(self.session.declared_function(method)).params);
        let takes_pointer =
            declared.first().is_some_and(|&param| self.types.as_pointer(param).is_some());
        let pointee =
            self.types.as_pointer(ty).filter(|_| takes_pointer).map(|pointer| pointer.target);
        if let Some(TypeKind::Object(object)) = pointee.map(|pointee| self.types.kind(pointee))
            && self.session.extends(object, of)
        {
            return self.dynamic_call(receiver, object, method, site);
        }
        for subject in pointee.into_iter().chain([ty]) {
            if let Some(function) = self.session.implementation(subject, method) {
                let args = self.types.items(self.session.function_args(function)).into();
                let method = Method { def: self.session.function_def(function), args };
                return self.call_method(receiver, subject, method, Default::default(), site);
            }
        }
        self.lacks_instance(pointee.unwrap_or(ty), of, self.node(receiver).span);
        self.abandon_call(site)
    }

    fn lacks_instance(&mut self, ty: Type, of: DefId, span: Span) {
        if !self.types.has_error(ty) && !self.session.has_instance(ty, of) {
            self.error(
                span,
                format!("`{}` has no instance of `{}`", self.name(ty), self.session.def_name(of)),
            );
        }
    }
}
