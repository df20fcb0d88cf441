//! In a build for a debugger, notes where code comes from and where variables are.

use radc_resolver::ModuleId;
use radc_resolver::typed::{LocalId, Stmt, StmtId};
use radc_ril::debug::{Local, Position};
use radc_ril::{Alias, Op, Site};
use radc_syntax::Name;
use rustc_hash::FxHashSet;

use super::Lowerer;
use super::places::Place;
use crate::Detail;

/// The file that a function is in, and the names that each of its scopes has.
pub struct Tracer {
    module: ModuleId,
    file: u32,
    names: FxHashSet<(u32, Name)>,
}

impl Tracer {
    pub fn new(module: ModuleId, file: u32) -> Tracer {
        Tracer { module, file, names: FxHashSet::default() }
    }
}

impl Lowerer<'_> {
    /// Whether each variable is kept in memory, where a debugger finds it.
    pub(super) fn shows_variables(&self) -> bool {
        self.unit.detail == Detail::Variables && self.tracer.is_some()
    }

    /// The code that follows comes from this offset of the file.
    #[inline]
    pub(super) fn trace(&mut self, offset: u32) {
        if let (Some(tracer), Some(origin)) = (&self.tracer, self.b.origin()) {
            let (line, column) = self.session.position(tracer.module, offset);
            origin.current.site = Site { file: tracer.file, line, column };
        }
    }

    /// Runs `lower`, and then goes back to the position before it.
    #[inline]
    pub(super) fn detour(&mut self, lower: impl FnOnce(&mut Self)) {
        let before = self.b.origin().map(|origin| origin.current);
        lower(self);
        if let (Some(origin), Some(before)) = (self.b.origin(), before) {
            origin.current = before;
        }
    }

    /// Lowers a statement. What it declares ends with it, unless it is a `let`.
    pub(super) fn traced_stmt(&mut self, id: StmtId) {
        if let Some(span) = self.body.span_of(id) {
            self.trace(span.start);
        }
        let is_scope = !matches!(self.body[id], Stmt::Let(..) | Stmt::LetElse(..));
        let Some(origin) =
            self.shows_variables().then(|| self.b.origin()).flatten().filter(|_| is_scope)
        else {
            return self.plain_stmt(id);
        };
        let outer = origin.current.scope;
        origin.open_scope();
        self.plain_stmt(id);
        self.b.origin().into_iter().for_each(|origin| origin.current.scope = outer);
    }

    /// Gives a local its place, which for a debugger is in memory.
    #[inline]
    pub(super) fn bind(&mut self, local: LocalId, place: Place) -> Place {
        let is_shown = self.shows_variables() && self.session.text(self.body[local].name) != "_";
        let place = if is_shown { self.show(local, place) } else { place };
        *self.locals[local.index()].insert(place)
    }

    fn show(&mut self, local: LocalId, place: Place) -> Place {
        let declared = self.body[local];
        let address = self.in_memory(place, declared.ty);
        let is_indirect = self.b.function()[address.base].op != Op::Reserve || address.offset != 0;
        let mut slot = address.base;
        if is_indirect {
            let (pointer, size) = (self.pointer_to(address), self.pointer.size());
            slot = self.b.reserve(size, size);
            self.b.store(self.pointer, slot, 0, pointer, Alias::ANY);
        }
        if let (Some(tracer), Some(origin)) = (&mut self.tracer, self.b.origin()) {
            let is_parameter = origin.current.scope == 0;
            // A name that hides another needs a scope of its own.
            while !tracer.names.insert((origin.current.scope, declared.name)) && !is_parameter {
                origin.open_scope();
            }
            let (line, column) = self.session.position(tracer.module, declared.span.start);
            let position =
                Position { site: Site { file: tracer.file, line, column }, ..origin.current };
            let (name, ty) =
                (self.session.text(declared.name).to_owned(), self.unit.type_id(declared.ty));
            origin.locals.push(Local { name, position, ty, slot, is_indirect, is_parameter });
        }
        if matches!(place, Place::Constant(..)) { place } else { Place::Memory(address) }
    }
}
