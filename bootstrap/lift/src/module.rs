//! Reads and validates every section of a module but the bodies of its functions.

use radc_ril::Type;
use rustc_hash::FxHashMap;
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, Export, FuncToValidate, FuncType, FunctionBody,
    Import, KnownCustom, MemoryType, Name, Operator, Parser, Payload, TableType, TypeRef, ValType,
    ValidPayload, Validator, ValidatorResources, WasmFeatures,
};

use crate::{Error, Provided};

const FEATURES: WasmFeatures =
    WasmFeatures::WASM2.union(WasmFeatures::THREADS).union(WasmFeatures::TAIL_CALL);

/// Says what an import is bound to, or why it cannot be.
pub type Host<'a> = &'a dyn Fn(&Import, Option<&FuncType>) -> Result<Provided, String>;

/// The value of a constant expression.
#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u128),
    Function(u32),
}

pub struct Global {
    pub ty: Type,
    pub mutable: bool,
    pub first: Constant,
}

/// What instantiation does with a segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Passive,
    Declared,
    Active { into: u32, offset: u32 },
}

/// A function's body, with what is needed to validate it.
pub type Body<'a> = (FuncToValidate<ValidatorResources>, FunctionBody<'a>);

/// The index spaces of a module, imports first.
#[derive(Default)]
pub struct Module<'a> {
    pub types: Vec<FuncType>,
    /// For each type, the first that equals it.
    pub type_ids: Vec<u32>,
    /// The type of each function.
    pub functions: Vec<u32>,
    pub imported_functions: Vec<Provided>,
    pub tables: Vec<TableType>,
    pub memory: Option<MemoryType>,
    pub globals: Vec<Global>,
    pub elements: Vec<(Mode, Vec<Constant>)>,
    pub data: Vec<(Mode, &'a [u8])>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    names: FxHashMap<u32, &'a str>,
}

/// Checks a module without translating it.
pub fn validate(bytes: &[u8]) -> Result<(), Error> {
    Ok(Validator::new_with_features(FEATURES).validate_all(bytes).map(drop)?)
}

/// A reference is a pointer.
pub fn ril_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => Type::W32,
        ValType::I64 | ValType::Ref(_) => Type::W64,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        ValType::V128 => Type::V128,
    }
}

impl<'a> Module<'a> {
    pub fn read(bytes: &'a [u8], host: Host) -> Result<(Module<'a>, Vec<Body<'a>>), Error> {
        let (mut module, mut bodies) = (Module::default(), Vec::new());
        let (mut validator, mut parser) = (Validator::new_with_features(FEATURES), Parser::new(0));
        parser.set_features(FEATURES);
        for payload in parser.parse_all(bytes) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(function, body) => bodies.push((function, body)),
                _ => module.section(payload, host)?,
            }
        }
        let mut first = FxHashMap::default();
        module.type_ids =
            (0..).zip(&module.types).map(|(id, ty)| *first.entry(ty).or_insert(id)).collect();
        Ok((module, bodies))
    }

    pub fn function_type(&self, function: u32) -> &FuncType {
        &self.types[self.functions[function as usize] as usize]
    }

    pub fn function_name(&self, function: u32) -> String {
        self.names
            .get(&function)
            .map_or_else(|| format!("function {function}"), |&name| name.to_owned())
    }

    fn section(&mut self, payload: Payload<'a>, host: Host) -> Result<(), Error> {
        match payload {
            Payload::TypeSection(types) => {
                self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?
            }
            Payload::ImportSection(imports) => {
                imports.into_imports().try_for_each(|import| self.import(&import?, host))?
            }
            Payload::FunctionSection(types) => self.functions.extend(types.into_iter().flatten()),
            Payload::TableSection(tables) => {
                self.tables.extend(tables.into_iter().flatten().map(|table| table.ty))
            }
            Payload::MemorySection(memories) => {
                self.memory = memories.into_iter().flatten().next().or(self.memory)
            }
            Payload::GlobalSection(globals) => {
                for global in globals.into_iter().flatten() {
                    let (ty, first) =
                        (ril_type(global.ty.content_type), self.constant(&global.init_expr)?);
                    self.globals.push(Global { ty, mutable: global.ty.mutable, first });
                }
            }
            Payload::ExportSection(exports) => self.exports.extend(exports.into_iter().flatten()),
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(elements) => {
                elements
                    .into_iter()
                    .flatten()
                    .try_for_each(|element| self.element(element.kind, element.items))?;
            }
            Payload::DataSection(segments) => {
                for segment in segments.into_iter().flatten() {
                    let mode = match segment.kind {
                        DataKind::Passive => Mode::Passive,
                        DataKind::Active { offset_expr, .. } => self.active(0, &offset_expr)?,
                    };
                    self.data.push((mode, segment.data));
                }
            }
            Payload::CustomSection(section) => self.read_names(section.as_known()),
            _ => {}
        }
        Ok(())
    }

    /// A faulty custom section is no error.
    fn read_names(&mut self, section: KnownCustom<'a>) {
        let KnownCustom::Name(subsections) = section else { return };
        for subsection in subsections.map_while(Result::ok) {
            if let Name::Function(names) = subsection {
                self.names.extend(
                    names
                        .into_iter()
                        .map_while(Result::ok)
                        .map(|naming| (naming.index, naming.name)),
                );
            }
        }
    }

    fn import(&mut self, import: &Import<'a>, host: Host) -> Result<(), Error> {
        let function_type =
            if let TypeRef::Func(ty) = import.ty { Some(&self.types[ty as usize]) } else { None };
        let provided = host(import, function_type);
        let provided = provided.map_err(|why| {
            Error::new(format!("{why}: `{}` from `{}`", import.name, import.module))
        })?;
        match (import.ty, provided) {
            (TypeRef::Global(ty), Provided::Global(bits)) => {
                self.globals.push(Global {
                    ty: ril_type(ty.content_type),
                    mutable: ty.mutable,
                    first: Constant::Bits(bits),
                });
            }
            (TypeRef::Table(ty), Provided::Limits(initial, maximum)) => {
                self.tables.push(TableType { initial, maximum, ..ty })
            }
            (TypeRef::Memory(ty), Provided::Limits(initial, maximum)) => {
                self.memory = Some(MemoryType { initial, maximum, ..ty })
            }
            (TypeRef::Func(ty), provided) => {
                self.names.insert(self.functions.len() as u32, import.name);
                self.functions.push(ty);
                self.imported_functions.push(provided);
            }
            _ => unreachable!("a host provides the kind of thing that is imported"),
        }
        Ok(())
    }

    fn element(&mut self, kind: ElementKind, items: ElementItems) -> Result<(), Error> {
        let mode = match kind {
            ElementKind::Passive => Mode::Passive,
            ElementKind::Declared => Mode::Declared,
            ElementKind::Active { table_index, offset_expr } => {
                self.active(table_index.unwrap_or(0), &offset_expr)?
            }
        };
        let items = match items {
            ElementItems::Functions(indices) => {
                indices.into_iter().flatten().map(Constant::Function).collect()
            }
            ElementItems::Expressions(_, items) => items
                .into_iter()
                .flatten()
                .map(|item| self.constant(&item))
                .collect::<Result<_, _>>()?,
        };
        self.elements.push((mode, items));
        Ok(())
    }

    fn active(&self, into: u32, offset: &ConstExpr) -> Result<Mode, Error> {
        let Constant::Bits(offset) = self.constant(offset)? else {
            unreachable!("an offset is an i32")
        };
        Ok(Mode::Active { into, offset: offset as u32 })
    }

    /// In wasm 2.0 a constant expression is one instruction, and an imported global is known now.
    fn constant(&self, expression: &ConstExpr) -> Result<Constant, Error> {
        Ok(match expression.get_operators_reader().read()? {
            Operator::RefFunc { function_index } => Constant::Function(function_index),
            Operator::GlobalGet { global_index } => self.globals[global_index as usize].first,
            other => Constant::Bits(literal(&other).map_or(0, |(_, bits)| bits)),
        })
    }
}

/// The type and the bits of an instruction that pushes a constant.
pub fn literal(operator: &Operator) -> Option<(Type, u128)> {
    Some(match *operator {
        Operator::I32Const { value } => (Type::W32, value as u32 as u128),
        Operator::I64Const { value } => (Type::W64, value as u64 as u128),
        Operator::F32Const { value } => (Type::F32, value.bits().into()),
        Operator::F64Const { value } => (Type::F64, value.bits().into()),
        Operator::V128Const { value } => (Type::V128, value.into()),
        Operator::RefNull { .. } => (Type::W64, 0),
        _ => return None,
    })
}
