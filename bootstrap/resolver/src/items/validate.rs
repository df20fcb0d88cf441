//! Checks the declarations of the user's items, used or not. It runs on one thread and in source
//! order, so that a cycle is always reported at the same item.

use radc_syntax::ast::{self, FunctionBody, ItemKind};
use radc_syntax::{Problem, Span};
use rustc_hash::FxHashMap;

use super::members::Role;
use super::{Bound, Def, DefId};
use crate::{ModuleId, Session, Type, TypeKind};

/// RV64 code reaches 2 GiB, and the constants and the code itself need some of that.
const MAX_STATICS_SIZE: u64 = 2_000_000_000;

impl Session {
    pub(crate) fn check_declarations(&self) {
        for &module in &self.user_modules {
            for index in 0..self.contents(module).imports.len() {
                self.import_target(module, index as u32);
            }
        }
        for &id in self.user_modules.iter().flat_map(|&module| &self.contents(module).defs) {
            let def = self.def(id);
            match def.item.kind {
                ItemKind::Constant(..) | ItemKind::Static(..) => {
                    self.global_value(id);
                    self.declared_alignment(id);
                }
                ItemKind::Record(bounds, _) | ItemKind::Union(bounds, _) => {
                    self.check_type(id, bounds)
                }
                ItemKind::Trait(..) => self.check_trait(id),
                ItemKind::Instance(..) => self.check_instance(id),
                ItemKind::Function(function) => self.check_function_form(id, &function),
                ItemKind::Module | ItemKind::Use(_) => {}
            }
        }
        self.check_room_for_statics();
        self.check_entry_points();
    }

    fn check_room_for_statics(&self) {
        let mut total = 0;
        for id in self.user_defs().filter(|&id| self.def(id).is_static()) {
            total += u64::from(self.layout(self.global_type(id)).size);
            if total > MAX_STATICS_SIZE {
                return self.refuse(self.def(id), "the statics up to here take more than 2 GB");
            }
        }
    }

    fn refuse(&self, def: &Def, message: impl Into<String>) {
        self.report(def.module, Problem::new(def.item.ident.span, message));
    }

    fn check_type(&self, id: DefId, bounds: radc_syntax::List<ast::TypeId>) {
        let def = self.def(id);
        let tree = self.tree(def);
        for &bound in &tree[bounds] {
            if let Some(Bound::Trait(_)) = self.resolve_bound(def, bound) {
                let mut problem = Problem::new(tree[bound].span, "only `Copy` may stand here");
                problem.help("write `instance Trait for Type { … }`");
                self.report(def.module, problem);
            }
        }
        let ty = self.named_type(id, self.generics(id).identity);
        self.layout(ty);
        let is_generic = self.types.has_parameters(ty);
        let fields = self.outline(id).fields.iter().zip(self.field_types(ty));
        for (index, (field, &field_type)) in fields.enumerate() {
            if self.types.is_copy(ty) && !self.types.is_copy(field_type) {
                let (whole, part) = (self.def_name(id), self.type_name(field_type));
                let message = format!("`{whole}` is marked `Copy`, but its part `{part}` is not");
                self.report(def.module, Problem::new(tree[field.ty].span, message));
            }
            if field.default.is_some() && !is_generic {
                self.default_value(ty, index as u32);
            }
        }
    }

    fn check_unique_methods(&self, owner: DefId) {
        for &id in self.def(owner).methods() {
            let method = self.def(id);
            if self.method_named(owner, method.item.ident.name) != Some(id) {
                self.refuse(method, format!("`{}` is declared twice", self.def_name(id)));
            }
        }
    }

    fn check_trait(&self, id: DefId) {
        self.trait_table(id);
        self.check_unique_methods(id);
        for &method in self.def(id).methods() {
            let signature = self.signature(self.declared_function(method));
            let Some(&receiver) = self.types.items(signature.params).first() else { continue };
            let base = self.types.as_pointer(receiver).map_or(receiver, |pointer| pointer.target);
            if !matches!(self.types.kind(base), TypeKind::Parameter(..) | TypeKind::Error) {
                self.refuse(
                    self.def(method),
                    "the receiver of a trait's method is `Self` or a pointer to it",
                );
            }
        }
    }

    fn check_instance(&self, id: DefId) {
        self.check_unique_methods(id);
        let (Some(of), subject) = (self.instance_trait(id), self.subject(id)) else { return };
        if self.types.has_error(subject) {
            return;
        }
        let placed = self.check_placement(id, of, subject);
        if let Err(complaint) = placed.and_then(|()| self.check_obligations(id, of, subject)) {
            self.refuse(self.def(id), complaint);
        }
        for &method in self.def(id).methods() {
            self.check_against_trait(method, of, subject);
        }
    }

    /// Checks that an instance can be found, and that no other can be in its place.
    fn check_placement(&self, id: DefId, of: DefId, subject: Type) -> Result<(), String> {
        let (module, trait_name, ty) =
            (self.def(id).module, self.def_name(of), self.type_name(subject));
        if module != self.def(of).module
            && !self.head(id).is_some_and(|head| self.is_within(module, self.def(head).module))
        {
            return Err(format!(
                "this instance belongs in the module of `{trait_name}` or of `{ty}`"
            ));
        }
        let mut bound = vec![None; self.generics(id).names.len()];
        self.types.fits(subject, subject, &mut bound);
        if let Some(unused) = bound.iter().position(Option::is_none) {
            let name = self.text(self.generics(id).names[unused]);
            return Err(format!("the type parameter `{name}` does not occur in `{ty}`"));
        }
        if self.clashes(id, Role::Instance(of), self.def(of).module) {
            return Err(format!("another instance of `{trait_name}` overlaps this one for `{ty}`"));
        }
        Ok(())
    }

    /// Checks that an instance has all that its trait asks for.
    fn check_obligations(&self, id: DefId, of: DefId, subject: Type) -> Result<(), String> {
        let (table, trait_name, ty) =
            (self.trait_table(of), self.def_name(of), self.type_name(subject));
        let mut names =
            self.def(of).methods().iter().map(|&method| self.def(method).item.ident.name);
        if let Some(name) = names.find(|&name| self.method_named(id, name).is_none()) {
            let name = self.text(name);
            return Err(format!("this instance of `{trait_name}` lacks the method `{name}`"));
        }
        if let Some(&needed) = table.supertraits.iter().find(|&&it| !self.has_instance(subject, it))
        {
            let needed = self.def_name(needed);
            return Err(format!("`{trait_name}` needs an instance of `{needed}` for `{ty}` too"));
        }
        if table.needs_copy && !self.types.is_copy(subject) {
            return Err(format!("`{trait_name}` needs `{ty}` to be `Copy`"));
        }
        Ok(())
    }

    /// Whether an earlier member in the same role is for one of the types that this one is for.
    fn clashes(&self, id: DefId, role: Role, also: ModuleId) -> bool {
        let subject = self.subject(id);
        self.candidates(subject, role, also).into_iter().any(|other| {
            other != id
                && self.types.overlap(self.subject(other), subject)
                && self.precedes(other, id)
        })
    }

    /// Whether to blame `later` where two members clash. Of a general instance and one for a single
    /// record or union, only the second sees the first.
    fn precedes(&self, earlier: DefId, later: DefId) -> bool {
        let place = |id: DefId| {
            let def = self.def(id);
            let rank = self.user_modules.iter().position(|&module| module == def.module);
            (self.head(id).is_some(), rank, def.item.span.start)
        };
        place(earlier) < place(later)
    }

    fn check_against_trait(&self, method: DefId, of: DefId, subject: Type) {
        let def = self.def(method);
        let (name, trait_name) = (self.def_name(method), self.def_name(of));
        let Some(declared) = self.method_named(of, def.item.ident.name) else {
            return self.refuse(def, format!("`{trait_name}` has no method `{name}`"));
        };
        let wanted = self.function_type(self.function(declared, &[subject]));
        let found = self.function_type(self.declared_function(method));
        if wanted != found && !self.types.has_error(wanted) && !self.types.has_error(found) {
            let (wanted, found) = (self.type_name(wanted), self.type_name(found));
            self.refuse(
                def,
                format!("`{name}` is `{found}` here, but `{trait_name}` asks for `{wanted}`"),
            );
        }
    }

    fn check_function_form(&self, id: DefId, function: &ast::Function) {
        let def = self.def(id);
        let (attributes, is_extern) = (&def.attributes, def.item.modifiers.is_extern);
        let in_trait =
            def.owner.is_some_and(|owner| matches!(self.def(owner).item.kind, ItemKind::Trait(..)));
        let is_generic = !self.generics(id).names.is_empty();
        let is_foreign = is_extern || attributes.export.is_some();
        let has_body = function.body != FunctionBody::Absent;
        if is_generic {
            self.function_type(self.declared_function(id));
        }
        let complaint = match () {
            _ if def.owner.is_some() && function.receiver.is_none() => {
                "a method of a trait needs a receiver"
            }
            _ if def.owner.is_some() && !def.item.generics.is_empty() => {
                "a method of a trait has no type parameters"
            }
            _ if in_trait && has_body => {
                "a method in a trait has no body: write it in each instance"
            }
            _ if is_extern && has_body => "an `extern` function has no body",
            _ if !(has_body || in_trait || is_extern || attributes.is_intrinsic) => {
                "this function needs a body"
            }
            _ if is_foreign && is_generic => "an `extern` or `@export` function cannot be generic",
            _ if is_foreign && attributes.is_caller => {
                "an `extern` or `@export` function cannot be `@caller`"
            }
            _ if is_foreign && !self.tree(def)[function.signature].throws.is_empty() => {
                "an `extern` or `@export` function cannot throw"
            }
            _ if function.receiver.is_some() && def.owner.is_none() => {
                return self.check_method(id);
            }
            _ => return,
        };
        self.refuse(def, complaint);
    }

    fn check_method(&self, id: DefId) {
        let (def, subject) = (self.def(id), self.subject(id));
        let (name, type_name) = (self.def_name(id), || self.type_name(subject));
        match self.types.kind(subject) {
            TypeKind::Error => {}
            TypeKind::Named(head, _) if !self.is_within(def.module, self.def(head).module) => {
                self.refuse(
                    def,
                    format!("a method of `{}` belongs in its module or a descendant", type_name()),
                );
            }
            TypeKind::Named(..)
                if self.clashes(id, Role::Method(def.item.ident.name), def.module) =>
            {
                self.refuse(def, format!("`{}` already has a method `{name}`", type_name()));
            }
            TypeKind::Named(..) => {}
            _ => self.refuse(
                def,
                format!(
                    "`{}` is no record or union, so only a trait can give it methods",
                    type_name()
                ),
            ),
        }
    }

    fn check_entry_points(&self) {
        for extra in self.defaults().skip(1) {
            self.refuse(self.def(extra), "the package already has a `@default` function");
        }
        for id in self.entry_point().into_iter().chain(self.tests()) {
            let (def, signature) = (self.def(id), self.signature(self.declared_function(id)));
            let what = if def.attributes.is_test { "a test" } else { "the entry point" };
            let is_status = signature.result.is_integer() && !def.attributes.is_test;
            if !self.types.items(signature.params).is_empty() || !self.generics(id).names.is_empty()
            {
                let mut problem =
                    Problem::new(def.item.ident.span, format!("{what} takes no parameters"));
                problem.help("the command line is `std::os::args()`");
                self.report(def.module, problem);
            } else if !is_status
                && !matches!(signature.result, Type::VOID | Type::NEVER | Type::ERROR)
            {
                self.refuse(
                    def,
                    format!("{what} cannot return `{}`", self.type_name(signature.result)),
                );
            }
        }
        let mut symbols: FxHashMap<&str, Span> = FxHashMap::default();
        for def in self.exports().into_iter().map(|id| self.def(id)) {
            let symbol = def.attributes.export.as_deref().unwrap_or_default();
            let is_ours = ["memory", "_start", "__stack_pointer"].contains(&symbol);
            if symbols.insert(symbol, def.item.span).is_some() {
                self.refuse(def, format!("the symbol `{symbol}` is exported twice"));
            } else if is_ours && self.target.arch == radc_ril::Arch::Wasm32 {
                self.refuse(def, format!("a wasm module exports `{symbol}` itself"));
            }
        }
        if self.links_with_c() {
            self.exports()
                .into_iter()
                .chain(self.externs())
                .for_each(|id| self.check_c_meaning(id));
        }
    }

    fn check_c_meaning(&self, id: DefId) {
        let def = self.def(id);
        let odd = match def.as_function() {
            Some(_) => self.signature_without_c_meaning(self.signature(self.declared_function(id))),
            None => self.without_c_meaning(self.global_type(id)),
        };
        if let Some(ty) = odd {
            let message = format!("`{}` has no meaning in C", self.type_name(ty));
            let mut problem = Problem::new(def.item.ident.span, message);
            problem.help("pass numbers, thin pointers, and records of those; a slice is its `.ptr` and `.len`");
            self.report(def.module, problem);
        }
    }
}
