//! Reads RIL text. A first pass learns every symbol and signature, and a second reads the bodies.

mod body;
mod dynamic;

use std::fmt;
use std::ops::Range;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scanner::{Cursor, Token};
use crate::{
    Data, DataId, FuncId, Function, Hook, Inline, Linkage, Op, Program, Promise, Relocation,
    Symbol, Target, verify,
};

/// A fault in RIL text.
#[derive(Clone, Debug)]
pub struct ReadError {
    /// The bytes at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at byte {}: {}", self.span.start, self.message)
    }
}

impl std::error::Error for ReadError {}

/// Reads and verifies a program. `target` serves a text that names none.
pub fn read(text: &str, target: Target) -> Result<Program, ReadError> {
    let program = read_as_written(text, target)?;
    let is_missing = |op: Op| {
        let uses = |function: &Function| function.values.values().any(|inst| inst.op == op);
        !program.target.has(op)
            && program.hook(Hook::Op(op, program.target.pointer())).is_none()
            && program.functions.values().any(uses)
    };
    let hooks =
        [(Op::Blit, include_str!("reader/blit.ril")), (Op::Fill, include_str!("reader/fill.ril"))];
    let added: String =
        hooks.into_iter().filter(|&(op, _)| is_missing(op)).map(|(_, hook)| hook).collect();
    if added.is_empty() {
        return Ok(program);
    }
    let end = text.len()..text.len();
    read_as_written(&(text.to_owned() + &added), target)
        .map_err(|error| ReadError { span: end, ..error })
}

fn read_as_written(text: &str, target: Target) -> Result<Program, ReadError> {
    let mut reader = Reader {
        cursor: Cursor::new(text)?,
        program: Program::new(target),
        symbols: FxHashMap::default(),
        postponed: Vec::new(),
        second_stack: None,
        exports: FxHashSet::default(),
    };
    while reader.cursor.peek() != Token::End {
        reader.declare()?;
    }
    let mut labels = PrimaryMap::<FuncId, Vec<usize>>::new();
    for (item, start) in std::mem::take(&mut reader.postponed) {
        reader.cursor.next = start;
        match item {
            Item::Entry => reader.program.entry = Some(reader.function_name()?),
            Item::Hook => reader.hook()?,
            Item::Export(name) => reader.export(name)?,
            Item::Pointers(id) => reader.pointers(id)?,
            Item::Body(id) => _ = labels.push(body::read(&mut reader, id)?),
        }
    }
    verify(&reader.program).map_err(|error| {
        let (symbol, defined_at) = reader.symbols[&error.symbol];
        let token = match (symbol, error.block) {
            (Symbol::Function(id), Some(block)) => labels[id][block.as_u32() as usize],
            _ => defined_at,
        };
        reader.cursor.error_at(token, error.message)
    })?;
    Ok(reader.program)
}

/// The part of an item that may name symbols defined later.
enum Item {
    Entry,
    Hook,
    Export(String),
    Pointers(DataId),
    Body(FuncId),
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    program: Program,
    /// Each symbol, with the token that defines it.
    symbols: FxHashMap<String, (Symbol, usize)>,
    postponed: Vec<(Item, usize)>,
    /// Where slots whose size is in a register lie, once there is one.
    second_stack: Option<DataId>,
    exports: FxHashSet<String>,
}

impl Reader<'_> {
    /// Reads what an item declares, and skips the rest.
    fn declare(&mut self) -> Result<(), ReadError> {
        if self.cursor.eat("target") {
            let name = self.cursor.take(Token::Word, "a target")?;
            let target: Target = name.parse().map_err(|why: String| self.cursor.error(why))?;
            if (target.arch, target.os) != (self.program.target.arch, self.program.target.os) {
                self.program.target = target;
            }
            self.cursor.expect(";")
        } else if self.cursor.eat("entry") {
            self.postpone(Item::Entry, ";")
        } else if self.cursor.eat("hook") {
            self.postpone(Item::Hook, ";")
        } else if self.cursor.eat("data") {
            self.declare_data()
        } else {
            self.declare_function()
        }
    }

    fn postpone(&mut self, item: Item, end: &str) -> Result<(), ReadError> {
        self.postponed.push((item, self.cursor.next));
        while self.cursor.peek() != Token::End && self.cursor.text_at(self.cursor.next) != end {
            self.cursor.next += 1;
        }
        self.cursor.expect(end)
    }

    fn define(&mut self, symbol: Symbol) -> Result<String, ReadError> {
        let name = self.cursor.symbol()?;
        match self.symbols.insert(name.clone(), (symbol, self.cursor.next - 1)) {
            Some(_) => Err(self.cursor.error(format!("`{name}` is defined twice"))),
            None => Ok(name),
        }
    }

    fn declare_data(&mut self) -> Result<(), ReadError> {
        let writable = self.cursor.eat("mut");
        let name = self.define(Symbol::Data(self.program.data.next_key()))?;
        let (size, align) = (self.cursor.integer()?, self.cursor.integer()?);
        let bytes = self.cursor.bytes()?;
        let data = Data { name, size, align, writable, bytes, relocations: Vec::new() };
        let id = self.program.data.push(data);
        self.postpone(Item::Pointers(id), ";")
    }

    fn declare_function(&mut self) -> Result<(), ReadError> {
        let mut function = Function::default();
        if self.cursor.eat("export") {
            let name = self.cursor.string()?;
            if !self.exports.insert(name.clone()) {
                return Err(self.cursor.error(format!("`{name}` is exported twice")));
            }
            if self.cursor.peek() == Token::Symbol {
                return self.postpone(Item::Export(name), ";");
            }
            function.linkage = Linkage::Export(name);
        } else if self.cursor.eat("import") {
            let (module, name) = (self.cursor.string()?, self.cursor.string()?);
            function.linkage = Linkage::Import { module, name };
        }
        if self.cursor.eat("inline") {
            function.inline = Inline::Always;
        } else if self.cursor.eat("noinline") {
            function.inline = Inline::Never;
        }
        self.cursor.expect("fn")?;
        function.results.extend(std::iter::from_fn(|| self.cursor.optional_type()));
        function.name = self.define(Symbol::Function(self.program.functions.next_key()))?;
        let start = self.cursor.next;
        self.cursor.expect("(")?;
        while !self.cursor.eat(")") {
            function.params.push(self.cursor.ty()?);
            self.cursor.take(Token::Register, "a register")?;
            self.promise()?;
            self.cursor.eat(",");
        }
        self.cursor.next = start;
        let end = if matches!(function.linkage, Linkage::Import { .. }) { ";" } else { "}" };
        let id = self.program.functions.push(function);
        self.postpone(Item::Body(id), end)
    }

    /// Reads what follows a parameter, if anything does.
    fn promise(&mut self) -> Result<Option<Promise>, ReadError> {
        if self.cursor.eat("readable") {
            return Ok(Some(Promise::Readable(self.cursor.integer()?)));
        }
        if self.cursor.eat("writable") {
            return Ok(Some(Promise::Writable(self.cursor.integer()?)));
        }
        Ok(self.cursor.eat("length").then_some(Promise::Length))
    }

    /// Reads `$name` or `$name[offset]`.
    fn address(&mut self) -> Result<(Symbol, i32), ReadError> {
        let name = self.cursor.symbol()?;
        let Some(&(symbol, _)) = self.symbols.get(&name) else {
            return Err(self.cursor.error(format!("`{name}` is not defined")));
        };
        if !matches!(symbol, Symbol::Data(_)) || !self.cursor.eat("[") {
            return Ok((symbol, 0));
        }
        let offset = self.cursor.integer()?;
        self.cursor.expect("]")?;
        Ok((symbol, offset))
    }

    fn function_name(&mut self) -> Result<FuncId, ReadError> {
        match self.address()? {
            (Symbol::Function(id), _) => self.cursor.expect(";").map(|()| id),
            _ => Err(self.cursor.error("this is not a function")),
        }
    }

    fn export(&mut self, name: String) -> Result<(), ReadError> {
        let (Symbol::Data(id), 0) = self.address()? else {
            return Err(self.cursor.error("this is not a whole datum"));
        };
        self.program.exported_data.push((name, id));
        self.cursor.expect(";")
    }

    fn hook(&mut self) -> Result<(), ReadError> {
        let hook = match Op::named(self.cursor.take(Token::Word, "an operation")?) {
            Some(Op::Check) => Hook::CheckFailed,
            Some(op) => Hook::Op(op, self.cursor.ty()?),
            None => return Err(self.cursor.error("unknown operation")),
        };
        let id = self.function_name()?;
        self.program.hooks.push((hook, id));
        Ok(())
    }

    fn pointers(&mut self, id: DataId) -> Result<(), ReadError> {
        while self.cursor.eat("(") {
            let offset = self.cursor.integer()?;
            let (symbol, addend) = self.address()?;
            self.program.data[id].relocations.push(Relocation { offset, symbol, addend });
            self.cursor.expect(")")?;
        }
        self.cursor.expect(";")
    }
}
