//! Where a program or a library is entered: its start, its exports, and the runtime's hooks.

use radc_resolver::{DefId, Session, Type, TypeKind};
use radc_ril::{Arch, FuncId, Hook, Linkage, Op, Program};
use radc_syntax::{Problem, Span};

use crate::data::Datum;
use crate::unit::{Job, Schedule, Unit};

/// The program, which is whole unless the session has errors.
pub fn lower_program(
    session: &Session,
    operations: &[(Op, radc_ril::Type)],
    detail: crate::Detail,
) -> Program {
    let unit = Unit::new(session, detail);
    let (mut schedule, mut program) = (Schedule::new(&unit), Program::new(session.target));
    let runtime = |name: &str| unit.hook("rt", name).map(Job::Function);
    require_roots(session);
    if !session.is_library() {
        program.entry = runtime("start").map(|start| schedule.root(start));
    }

    let exports = root_exports(&unit, &mut schedule, &mut program);
    let bulk = [(Op::Blit, "copyBytes"), (Op::Fill, "fillBytes")]
        .into_iter()
        .filter(|&(op, _)| !session.target.has(op));
    let hooks = bulk.map(|(op, name)| (Hook::Op(op, session.target.pointer()), name));
    for (hook, name) in hooks.chain([(Hook::CheckFailed, "checkFailed")]) {
        program.hooks.extend(runtime(name).map(|job| (hook, schedule.root(job))));
    }
    if program.entry.is_some() && unit.detail != crate::Detail::Nothing {
        let install = unit.hook("rt::backtrace", "install").map(Job::Function);
        program.hooks.extend(install.map(|job| (Hook::Backtrace, schedule.root(job))));
    }
    for &(op, ty) in operations {
        let body =
            session.portable_body(op, ty).map(|id| Job::Function(session.declared_function(id)));
        program.hooks.extend(body.map(|job| (Hook::Op(op, ty), schedule.root(job))));
    }
    schedule.fill(&mut program);
    for (symbol, id) in exports {
        program.functions[id].linkage = Linkage::Export(symbol.into());
    }
    program
}

/// Schedules what the program exports, and gives the functions with their symbols.
fn root_exports<'a>(
    unit: &Unit<'a>,
    schedule: &mut Schedule,
    program: &mut Program,
) -> Vec<(&'a str, FuncId)> {
    let session = unit.session;
    let mut exports = Vec::new();
    for id in session.exports() {
        let symbol = session.def(id).attributes.export.as_deref().unwrap_or_default();
        match session.def(id).as_function() {
            Some(_) => exports
                .push((symbol, schedule.root(unit.pointed_to(session.declared_function(id))))),
            None => {
                program.exported_data.push((symbol.into(), schedule.root_datum(Datum::Global(id))))
            }
        }
    }
    let has_main = session.is_library() && session.entry_point().is_some();
    let shares_heap = session.is_library()
        && session.target.arch == Arch::Wasm32
        && session
            .exports()
            .into_iter()
            .chain(session.externs())
            .any(|id| passes_slice(session, id));
    for (is_wanted, symbol, name) in [
        (has_main, "main", "hostMain"),
        (shares_heap, "alloc", "hostAlloc"),
        (shares_heap, "free", "hostFree"),
    ] {
        let is_taken = |&id: &DefId| session.def(id).attributes.export.as_deref() == Some(symbol);
        if is_wanted && !session.exports().iter().any(is_taken) {
            exports
                .extend(unit.hook("rt", name).map(|id| (symbol, schedule.root(Job::Function(id)))));
        }
    }
    exports
}

fn require_roots(session: &Session) {
    let is_empty_library = || session.exports().is_empty() && session.entry_point().is_none();
    let (lack, hint) = match session.product {
        radc_resolver::Product::Tests => return,
        _ if session.is_library() && is_empty_library() => (
            "has no entry point and exports nothing",
            "mark a function `@export`, or add `fn main() { … }`",
        ),
        _ if session.source(session.root_module()).trim().is_empty() => {
            ("is empty", "add `fn main() { … }`")
        }
        _ if !session.is_library() && session.entry_point().is_none() => {
            ("has no entry point", "add `fn main() { … }`, or mark a function `@default`")
        }
        _ => return,
    };
    let root = session.root_module();
    let mut problem =
        Problem::new(Span::default(), format!("`{}` {lack}", session.file_name(root)));
    problem.help(hint);
    session.report(root, problem);
}

fn passes_slice(session: &Session, id: DefId) -> bool {
    let is_slice = |ty: Type| match session.types.kind(ty) {
        TypeKind::Pointer(pointer) => {
            matches!(session.types.kind(pointer.target), TypeKind::Slice(_))
        }
        _ => false,
    };
    session.def(id).as_function().is_some_and(|_| {
        let signature = session.signature(session.declared_function(id));
        session.types.items(signature.params).iter().any(|&ty| is_slice(ty))
            || is_slice(signature.result)
    })
}
