//! Calls of functions and of function pointers.

use radc_ril::Op;
use radc_syntax::Span;
use radc_syntax::ast::{self, ExprKind as Written, Ident, Safety, Segment};

use super::Checker;
use super::infer::{Application, ExprVec};
use super::paths::{Callee, Meaning};
use crate::typed::{Bits, ExprId, ExprKind};
use crate::{DefId, FunctionType, Type, TypeKind};

/// What a call is given beside its callee.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    /// The receiver of a method, already of the type that the method takes.
    pub receiver: Option<ExprId>,
    pub args: &'a [ast::ExprId],
    pub hint: Option<Type>,
    pub span: Span,
}

impl<'s> Checker<'s> {
    /// A call that stands under no `try`.
    pub(super) fn plain_call(
        &mut self,
        callee: ast::ExprId,
        args: &[ast::ExprId],
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let call = self.call(callee, args, hint, span);
        if let errors @ [_, ..] = self.work.body.errors_of(self.types, call) {
            self.error(
                self.node(call).span,
                format!("this call can throw `{}`", self.session.type_names(errors)),
            )
            .help("put `try`, `try!` or `try?` directly before it");
        }
        call
    }

    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        args: &[ast::ExprId],
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        let site = CallSite { receiver: None, args, hint, span };
        let written = self.tree[callee];
        let pointer = match (written.kind, self.meaning(callee)) {
            (Written::Field(receiver, name, start), _) => {
                let ident = Ident { name, span: Span::new(start, written.span.end) };
                return self.method_call(
                    receiver,
                    Segment { ident, args: Default::default() },
                    site,
                );
            }
            (Written::GenericMethod(receiver, method), _) => {
                return self.method_call(receiver, self.tree[method], site);
            }
            (_, Some(Meaning::Function(callee))) => return self.direct_call(&callee, site),
            (_, Some(Meaning::Constructor(constructor))) => return self.tuple(constructor, site),
            (_, Some(Meaning::TraitMethod(method))) => return self.trait_call(method, site),
            (_, Some(other)) => self.path_value(other, None, written.span),
            (_, None) => self.expr(callee, None),
        };
        if !matches!(self.types.kind(self.type_of(pointer)), TypeKind::Function(_)) {
            self.refuse_type(pointer, |ty| format!("`{ty}` is not a function"));
        }
        self.apply(pointer, site)
    }

    /// Checks the arguments of a call that is in error, for errors of their own.
    pub(super) fn abandon_call(&mut self, site: CallSite) -> ExprId {
        for &arg in site.args {
            self.expr(arg, Some(Type::ERROR));
        }
        self.poison(site.span)
    }

    pub(super) fn has_arity(&mut self, wanted: usize, site: CallSite) -> bool {
        let (found, plural) = (site.args.len(), if wanted == 1 { "" } else { "s" });
        if found != wanted {
            self.error(site.span, format!("expected {wanted} argument{plural}, found {found}"));
        }
        found == wanted
    }

    /// The parameters that the written arguments are for, if there are as many.
    fn written_params(&mut self, signature: FunctionType, site: CallSite) -> Option<&'s [Type]> {
        let params =
            self.types.items(signature.params).get(usize::from(site.receiver.is_some())..)?;
        self.has_arity(params.len(), site).then_some(params)
    }

    /// Calls a value of a function type.
    pub(super) fn apply(&mut self, callee: ExprId, site: CallSite) -> ExprId {
        let TypeKind::Function(signature) = self.types.kind(self.type_of(callee)) else {
            return self.abandon_call(site);
        };
        let Some(params) = self.written_params(signature, site) else {
            return self.abandon_call(site);
        };
        let args =
            site.args.iter().zip(params).map(|(&arg, &param)| self.expect(arg, param)).collect();
        self.finish_call(callee, signature, args, site)
    }

    fn finish_call(
        &mut self,
        callee: ExprId,
        signature: FunctionType,
        mut args: ExprVec,
        site: CallSite,
    ) -> ExprId {
        if signature.safety == Safety::Unsafe {
            self.require_unsafe(site.span, "calling an unsafe function");
        }
        self.check_lanes(callee, &mut args);
        let args = self.work.body.expr_lists.add_all(site.receiver.into_iter().chain(args));
        self.add(ExprKind::Call(callee, args), signature.result, site.span)
    }

    /// Refuses a lane number that is not a constant in range.
    fn check_lanes(&mut self, callee: ExprId, args: &mut [ExprId]) {
        let ExprKind::Function(function) = self.work.body[callee].kind else { return };
        let def = self.session.def(self.session.function_def(function));
        let Some((name, ty)) = &def.attributes.operation else { return };
        let (places, limit) = match &**name {
            "vextract" | "vsextract" | "vreplace" => (1..2, ty.lanes()),
            "vloadlane" | "vstorelane" => (2..3, ty.lanes()),
            "vshuffle" => (2..18, 32),
            _ => return,
        };
        for arg in args.get_mut(places).unwrap_or_default() {
            let (kind, span) = (self.work.body[*arg].kind, self.work.body[*arg].span);
            let lane =
                self.session.known_value(&self.work.body, *arg).map(|image| image.bits(0, 4));
            match lane {
                _ if matches!(kind, ExprKind::Error) => {}
                None => _ = self.error(span, "a lane number must be a constant"),
                Some(lane) if lane >= limit.into() => {
                    _ = self.error(
                        span,
                        format!("there is no lane {lane}: they run from 0 to {}", limit - 1),
                    )
                }
                Some(lane) => *arg = self.add(ExprKind::Scalar(Bits(lane)), Type::U32, span),
            }
        }
    }

    /// Whether a generic function, if it stands for an operation of RIL, has one at this type.
    fn is_defined_at(&self, def: DefId, ty: Type) -> bool {
        let is_intrinsic = self.session.def(def).attributes.is_intrinsic;
        let Some(op) = is_intrinsic.then(|| Op::named(self.session.def_name(def))).flatten() else {
            return true;
        };
        match self.session.as_integer(ty) {
            Some(_) => op.typing(radc_ril::Type::W64).is_some(),
            None => ty.is_float() && !op.is_atomic() && op.typing(radc_ril::Type::F64).is_some(),
        }
    }

    /// A function with all of its type arguments, which are known to suit it.
    fn instantiate(&mut self, def: DefId, args: &[Type], span: Span) -> ExprId {
        if let [ty] = *args
            && !self.is_defined_at(def, ty)
        {
            let message =
                format!("`{}` does not apply to `{}`", self.session.def_name(def), self.name(ty));
            return self.refuse(span, message);
        }
        let function = self.session.function(def, args);
        self.note_use(function, span);
        self.add(ExprKind::Function(function), self.session.function_type(function), span)
    }

    /// The function, if the callee has all of its type arguments.
    fn complete_callee(&mut self, Callee { def, args }: &Callee, span: Span) -> Option<ExprId> {
        (args.len() == self.session.generics(*def).names.len()).then(|| {
            match self.accepts_arguments(*def, args, span) {
                true => self.instantiate(*def, args, span),
                false => self.poison(span),
            }
        })
    }

    pub(super) fn direct_call(&mut self, callee: &Callee, site: CallSite) -> ExprId {
        if let Some(function) = self.complete_callee(callee, site.span) {
            return self.apply(function, site);
        }
        let (&Callee { def, args: ref known }, CallSite { args, hint, span, .. }) = (callee, site);
        let declared = self.session.declared_function(def);
        if self.types.has_error(self.session.function_type(declared)) {
            return self.abandon_call(site);
        }
        let pattern = self.session.signature(declared);
        let Some(params) = self.written_params(pattern, site) else {
            return self.abandon_call(site);
        };
        let (found, values) = self.infer(&Application {
            def,
            known,
            params,
            args,
            result: pattern.result,
            hint,
            span,
        });
        let Some(found) = found else { return self.poison(span) };
        let function = self.instantiate(def, &found, span);
        let TypeKind::Function(signature) = self.types.kind(self.type_of(function)) else {
            return self.poison(span);
        };
        let params = &self.types.items(signature.params)[usize::from(site.receiver.is_some())..];
        let values = values
            .into_iter()
            .zip(params)
            .map(|(value, &param)| self.coerce(value, param))
            .collect();
        self.finish_call(function, signature, values, site)
    }

    /// A function's name as a value. A generic one takes its type arguments from the hint.
    pub(super) fn function_pointer(
        &mut self,
        callee: Callee,
        hint: Option<Type>,
        span: Span,
    ) -> ExprId {
        self.complete_callee(&callee, span).unwrap_or_else(|| {
            let (def, known) = (callee.def, &callee.args[..]);
            let result = self.session.function_type(self.session.declared_function(def));
            match self.infer(&Application {
                def,
                known,
                params: &[],
                args: &[],
                result,
                hint,
                span,
            }) {
                (Some(found), _) => self.instantiate(def, &found, span),
                (None, _) => self.poison(span),
            }
        })
    }
}
