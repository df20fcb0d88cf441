//! Lowers one function.
//!
//! An expression is lowered in the way that its user wants it: as registers (`parts`), into memory
//! (`store_into`), as a `place`, as a `branch`, or for its effects (`discard`). A local that fits in
//! registers is a list of SSA values if it never changes, variables if it does, and a stack slot only
//! if its address is taken.

mod aggregates;
mod calls;
mod conditions;
mod conversions;
mod equality;
mod errors;
mod exits;
mod foreign;
mod format;
mod intrinsics;
mod loops;
mod machine;
mod matches;
mod numbers;
mod origins;
mod places;
mod slices;
mod stmts;
mod thunks;
mod unions;
mod values;
mod vectors;

use radc_activity::Activity;
use radc_resolver::typed::{Body, LocalId, StmtId};
use radc_resolver::{
    FunctionId, FunctionType, Inlining, Literal, ModuleId, Session, Type, TypeKind, Types,
    Workspace,
};
use radc_ril::{self as ril, Builder, Exit, Op, Promise, Value, Variable};
use radc_syntax::ast::{Mutability, PointerKind};
use radc_syntax::{Problem, Span};
use rustc_hash::FxHashMap;

use self::places::{Address, Place};
use crate::abi::Results;
use crate::data::Datum;
use crate::repr::{Few, Part, Repr, Reprs};
use crate::unit::{Job, Lowered, Unit};

/// How many bytes one function's stack slots may take.
const MAX_FRAME_SIZE: u64 = 1 << 30;

/// The registers of one value.
type Parts = Few<Value>;

/// What one thread remembers from function to function.
#[derive(Default)]
pub struct Caches {
    reprs: Reprs,
    hooks: FxHashMap<&'static str, Option<FunctionId>>,
}

struct Lowerer<'a> {
    unit: &'a Unit<'a>,
    session: &'a Session,
    types: &'a Types,
    body: &'a Body,
    caches: &'a mut Caches,
    b: Builder,
    pointer: ril::Type,
    references: Vec<ril::Symbol>,
    locals: Vec<Option<Place>>,
    frame_size: u64,
    site: SiteSource,
    tracer: Option<origins::Tracer>,
    results: Results,
    /// The error types, and where a result or an error in memory goes.
    throws: &'a [Type],
    value_address: Value,
    error_address: Value,
    loops: Vec<exits::Loop>,
    deferred: Vec<exits::Deferred>,
    /// Which exit the deferred code is running for.
    selector: Option<Variable>,
    /// The block that returns after deferred code, and the variables of the results.
    epilogue: Option<(ril::Block, Vec<Variable>)>,
}

/// What a panic in the function names.
#[derive(Clone, Copy)]
enum SiteSource {
    /// Its own place, in this module, which is the file with this number.
    Own(ModuleId, u32),
    /// The site that its caller passed.
    Caller(Value),
}

/// Makes the function for a job, unless the program has an error.
pub fn lower_job(
    unit: &Unit,
    job: Job,
    file: u32,
    workspace: &mut Workspace,
    caches: &mut Caches,
) -> Option<Lowered> {
    match job {
        Job::Function(id) | Job::Addressed(id) => {
            lower_function(unit, id, job == Job::Function(id), file, workspace, caches)
        }
        Job::FromC(id) => Some(foreign::lower_entry_from_c(unit, id, workspace.body(), caches)),
        Job::Instruction(word) => Some(Lowered::import(machine::instruction(word))),
        _ => thunks::lower_thunk(unit, job, workspace.body(), caches),
    }
}

/// Checks and lowers a function of the source. Only a direct call can pass its site.
fn lower_function(
    unit: &Unit,
    id: FunctionId,
    is_called_directly: bool,
    file: u32,
    workspace: &mut Workspace,
    caches: &mut Caches,
) -> Option<Lowered> {
    let session = unit.session;
    let block = session.check_function(id, workspace);
    if session.has_errors() {
        return None;
    }
    let (def, signature) = (session.def(session.function_def(id)), session.signature(id));
    let takes_site = def.attributes.is_caller && is_called_directly;
    let mut function = declare(session, caches, session.function_name(id), signature);
    let _activity = Activity::start("lower", &function.name);
    function.params.extend(takes_site.then_some(ril::Type::W64));
    function.inline = match def.attributes.inlining {
        Some(Inlining::Always) => ril::Inline::Always,
        Some(Inlining::Never) => ril::Inline::Never,
        None => ril::Inline::Auto,
    };
    if def.item.modifiers.is_extern {
        return Some(foreign::lower_import(unit, id, function, caches));
    }

    let tracer = (unit.detail != crate::Detail::Nothing).then(|| {
        let (line, column) = session.position(def.module, def.item.ident.span.start);
        function.debug = Some(ril::debug::Origin::new(ril::Site { file, line, column }).into());
        origins::Tracer::new(def.module, file)
    });
    let mut lowerer =
        Lowerer { tracer, ..Lowerer::new(unit, workspace.body(), caches, function, signature) };
    let caller = lowerer.b.params().last().copied().filter(|_| takes_site);
    lowerer.site = caller.map_or(SiteSource::Own(def.module, file), SiteSource::Caller);
    let arguments = lowerer.take_arguments(signature);
    match block {
        Some(block) => {
            lowerer.bind_parameters(&arguments, def.attributes.export.is_some());
            lowerer.function_body(block, signature.result);
        }
        None => lowerer.intrinsic_body(id, &arguments, def.item.ident.span),
    }
    if lowerer.frame_size > MAX_FRAME_SIZE {
        let mut problem =
            Problem::new(def.item.ident.span, "this function's variables take more than 1 GiB");
        problem.help("put large values in a static or on the heap");
        session.report(def.module, problem);
    }
    Some(Lowered { uses: workspace.uses().to_vec(), ..lowerer.finish() })
}

/// A function with the parameters and results of a signature, and no blocks.
fn declare(
    session: &Session,
    caches: &mut Caches,
    name: String,
    signature: FunctionType,
) -> ril::Function {
    let (results, pointer) =
        (Results::of(session, &mut caches.reprs, signature), session.target.pointer());
    let mut params = vec![pointer; results.hidden_params()];
    for &param in session.types.items(signature.params) {
        match caches.reprs.of(session, param) {
            Some(parts) => params.extend(parts.iter().map(|part| part.ty.register())),
            None => params.push(pointer),
        }
    }
    ril::Function::new(name, params, results.types.to_vec())
}

impl<'a> Lowerer<'a> {
    fn function_body(&mut self, block: StmtId, result: Type) {
        self.stmt(block);
        if let Some(span) = self.body.span_of(block).filter(|_| self.tracer.is_some()) {
            self.trace(span.end - 1);
        }
        if result == Type::VOID {
            self.return_values(&[]);
        }
    }

    fn new(
        unit: &'a Unit,
        body: &'a Body,
        caches: &'a mut Caches,
        mut function: ril::Function,
        signature: FunctionType,
    ) -> Lowerer<'a> {
        let (session, pointer) = (unit.session, unit.session.target.pointer());
        let results = Results::of(session, &mut caches.reprs, signature);
        if unit.detail != crate::Detail::Nothing {
            // Code that the compiler makes up has no place, but what is inlined in it has.
            function
                .debug
                .get_or_insert_with(|| ril::debug::Origin::new(ril::Site::default()).into());
        }
        let b = Builder::new(function, pointer);
        let hidden = |index: usize| b.params().get(index).copied().unwrap_or(Value::NONE);
        Lowerer {
            unit,
            session,
            types: &session.types,
            body,
            caches,
            pointer,
            references: Vec::new(),
            locals: vec![None; body.locals().len()],
            frame_size: 0,
            tracer: None,
            site: SiteSource::Own(session.root_module(), 0),
            throws: session.types.items(signature.throws),
            value_address: hidden(0),
            error_address: hidden(results.is_value_in_memory.into()),
            results,
            b,
            loops: Vec::new(),
            deferred: Vec::new(),
            selector: None,
            epilogue: None,
        }
    }

    fn finish(mut self) -> Lowered {
        self.b.exit(Exit::Unreachable);
        self.emit_epilogue();
        Lowered { function: self.b.finish(), references: self.references, uses: Vec::new() }
    }

    /// The places of the function's arguments. It also tells the optimiser what their types promise.
    fn take_arguments(&mut self, signature: FunctionType) -> Vec<Place> {
        if self.results.is_value_in_memory {
            self.promise_object(self.value_address, signature.result, Promise::Writable);
        }
        let mut next = self.results.hidden_params();
        let params = self.types.items(signature.params);
        let take = |&ty: &Type| {
            let count = self.repr(ty).map_or(1, |parts| parts.len());
            let values = Parts::of(&self.b.params()[next..next + count]);
            next += count;
            if self.repr(ty).is_none() {
                self.promise_object(values[0], ty, Promise::Readable);
                return Place::Memory(Address::at(values[0]));
            }
            match self.types.as_pointer(ty).map(|to| (to, self.types.kind(to.target))) {
                Some((_, TypeKind::Slice(_))) => self.b.promise(values[1], Promise::Length),
                Some((to, _)) if to.kind != PointerKind::Raw => {
                    let promise = if to.mutability == Mutability::Mutable {
                        Promise::Writable
                    } else {
                        Promise::Readable
                    };
                    self.promise_object(values[0], to.target, promise)
                }
                _ => {}
            }
            Place::Values(values)
        };
        params.iter().map(take).collect()
    }

    fn promise_object(&mut self, param: Value, ty: Type, promise: fn(u32) -> Promise) {
        if let size @ 1..0x8000_0000 = self.size(ty) {
            self.b.promise(param, promise(size));
        }
    }

    fn bind_parameters(&mut self, arguments: &[Place], is_exported: bool) {
        for (local, &(mut argument)) in self.body.local_ids().zip(arguments) {
            let declared = self.body[local];
            if let (Place::Values(values), true) = (&mut argument, is_exported) {
                *values = self.distrust(*values, declared.ty);
            }
            let place = match argument {
                Place::Values(_) if declared.is_addressed => {
                    Place::Memory(self.in_memory(argument, declared.ty))
                }
                _ => argument,
            };
            self.bind(local, place);
        }
    }

    fn local(&self, local: LocalId) -> Place {
        self.locals[local.index()].expect("a local is declared before it is used")
    }

    #[inline]
    fn repr(&mut self, ty: Type) -> Repr {
        self.caches.reprs.of(self.session, ty)
    }

    /// The parts of a type that is known to be held in registers.
    #[inline]
    fn shape(&mut self, ty: Type) -> Few<Part> {
        self.repr(ty).expect("the type is held in registers")
    }

    #[inline]
    fn size(&self, ty: Type) -> u32 {
        self.session.layout(ty).size
    }

    /// The value of a constant.
    #[inline]
    fn known(&self, value: Value) -> Option<i64> {
        let inst = &self.b.function()[value];
        (inst.op == Op::Const).then_some(inst.imm)
    }

    #[inline]
    fn word(&mut self, number: u32) -> Value {
        self.b.constant(self.pointer, number.into())
    }

    #[inline]
    fn w32(&mut self, number: u32) -> Value {
        self.b.constant(ril::Type::W32, number.into())
    }

    /// What a panic at a span names.
    fn site(&mut self, span: Span) -> Value {
        match self.site {
            SiteSource::Caller(site) => site,
            SiteSource::Own(module, file) => {
                let (line, column) = self.session.position(module, span.start);
                self.b.constant(ril::Type::W64, ril::Site { file, line, column }.packed())
            }
        }
    }

    fn symbol_address(&mut self, symbol: ril::Symbol, offset: u32) -> Value {
        self.references.push(symbol);
        match symbol {
            ril::Symbol::Function(id) => self.b.function_address(id),
            ril::Symbol::Data(id) => self.b.data_address(id, offset as i32),
        }
    }

    fn job_address(&mut self, job: Job) -> Value {
        self.symbol_address(ril::Symbol::Function(self.unit.function_id(job)), 0)
    }

    fn data_address(&mut self, datum: Datum) -> Value {
        self.symbol_address(ril::Symbol::Data(self.unit.data_id(datum)), 0)
    }

    /// A `*[u8]` of these bytes.
    fn text(&mut self, bytes: &[u8]) -> Parts {
        let start = if bytes.is_empty() {
            self.word(1)
        } else {
            self.data_address(Datum::Literal(Literal::text(bytes)))
        };
        Parts::of(&[start, self.w32(bytes.len() as u32)])
    }
}
