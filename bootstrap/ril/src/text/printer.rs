//! Prints a program so that the reader gives it back.

use std::fmt::{self, Display, Formatter, Write};

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashSet;

use crate::{
    Alias, Block, Data, DataId, Edge, Exit, Form, FuncId, Function, Hook, Inline, Inst, Linkage,
    Op, Program, Promise, Symbol, Tail, Type, Value,
};

/// Bytes as a string literal.
fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}

/// The text of each symbol, no two alike.
struct Names {
    functions: PrimaryMap<FuncId, String>,
    data: PrimaryMap<DataId, String>,
}

impl Names {
    fn new(program: &Program) -> Names {
        let mut taken = FxHashSet::default();
        let mut unique = |name: &str| {
            let mut name = name.to_owned();
            while name.is_empty() || !taken.insert(name.clone()) {
                name = format!("{name}.{}", taken.len());
            }
            let plain = name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_.:".contains(&c));
            format!("${}", if plain { name } else { quoted(name.as_bytes()) })
        };
        let functions = program.functions.values().map(|function| unique(&function.name)).collect();
        Names { functions, data: program.data.values().map(|data| unique(&data.name)).collect() }
    }

    fn address(&self, symbol: Symbol, offset: i32) -> String {
        let name = match symbol {
            Symbol::Function(id) => &self.functions[id],
            Symbol::Data(id) => &self.data[id],
        };
        if offset == 0 { name.clone() } else { format!("{name}[{offset}]") }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = Names::new(self);
        writeln!(f, "target {};", self.target)?;
        if let Some(entry) = self.entry {
            writeln!(f, "entry {};", names.functions[entry])?;
        }
        for &(hook, id) in &self.hooks {
            match hook {
                Hook::CheckFailed => writeln!(f, "hook check {};", names.functions[id])?,
                // It is of no use without positions, which the text leaves out.
                Hook::Backtrace => {}
                Hook::Op(op, ty) => {
                    writeln!(f, "hook {} {ty} {};", op.name(), names.functions[id])?
                }
            }
        }
        for (symbol, id) in &self.exported_data {
            writeln!(f, "export {} {};", quoted(symbol.as_bytes()), names.data[*id])?;
        }
        for (id, data) in &self.data {
            print_data(f, &names, id, data)?;
        }
        for (id, function) in &self.functions {
            writeln!(f)?;
            Printer::new(&names, function).function(f, id)?;
        }
        Ok(())
    }
}

fn print_data(f: &mut Formatter, names: &Names, id: DataId, data: &Data) -> fmt::Result {
    let access = if data.writable { "mut " } else { "" };
    write!(
        f,
        "data {access}{} {} {} {}",
        names.data[id],
        data.size,
        data.align,
        quoted(&data.bytes)
    )?;
    for pointer in &data.relocations {
        write!(f, " ({} {})", pointer.offset, names.address(pointer.symbol, pointer.addend))?;
    }
    writeln!(f, ";")
}

struct Printer<'a> {
    names: &'a Names,
    function: &'a Function,
    /// The number that each value is printed with, so that the text shows no gaps.
    numbers: Vec<Option<u32>>,
    slots: Vec<Value>,
}

impl<'a> Printer<'a> {
    fn new(names: &'a Names, function: &'a Function) -> Printer<'a> {
        let (mut numbers, mut slots) = (vec![None; function.values.len()], Vec::new());
        let mut next = 0..;
        for (block, data) in &function.blocks {
            let defined = data.insts.iter().flat_map(|inst| function.defined(inst));
            data.params
                .iter()
                .chain(defined)
                .for_each(|value| numbers[value.index()] = next.next());
            function.for_each_use(block, |value| {
                let is_slot = function.values.get(value).is_some_and(|inst| inst.op == Op::Reserve);
                if is_slot && numbers[value.index()].is_none() {
                    numbers[value.index()] = next.next();
                    slots.push(value);
                }
            });
        }
        Printer { names, function, numbers, slots }
    }

    fn operand(&self, value: Value) -> String {
        let Some(inst) = self.function.values.get(value) else { return "%?".to_owned() };
        match (inst.op, inst.ty) {
            (Op::Const, Type::F32) if f32::from_bits(inst.imm as u32).is_finite() => {
                format!("{:?}", f32::from_bits(inst.imm as u32))
            }
            (Op::Const, Type::F64) if f64::from_bits(inst.imm as u64).is_finite() => {
                format!("{:?}", f64::from_bits(inst.imm as u64))
            }
            (Op::Const, Type::F32 | Type::F64) => format!("{:#x}", inst.ty.unsigned(inst.imm)),
            (Op::Const, _) => inst.imm.to_string(),
            (Op::Undef, _) => "undef".to_owned(),
            (Op::Vconst, _) => {
                let bits = inst.vector_bits().unwrap_or(0);
                format!("vconst {:#x} {:#x}", bits as u64, bits >> 64)
            }
            (Op::Data, _) => self.names.address(Symbol::Data(inst.data_id()), inst.offset()),
            (Op::Function, _) => self.names.address(Symbol::Function(inst.func_id()), 0),
            _ => self.numbers[value.index()].map_or(format!("{value}?"), |n| format!("%{n}")),
        }
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.function.type_of(value), self.operand(value))
    }

    fn list(&self, values: &[Value], show: fn(&Self, Value) -> String, gap: &str) -> String {
        values.iter().map(|&value| show(self, value)).collect::<Vec<_>>().join(gap)
    }

    fn label(&self, block: Block, values: &[Value], show: fn(&Self, Value) -> String) -> String {
        match values {
            [] => block.to_string(),
            _ => format!("{block}({})", self.list(values, show, ", ")),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        self.label(edge.target, &edge.args, Self::operand)
    }

    fn function(&self, f: &mut Formatter, id: FuncId) -> fmt::Result {
        let function = self.function;
        match &function.linkage {
            Linkage::Internal => {}
            Linkage::Export(name) => write!(f, "export {} ", quoted(name.as_bytes()))?,
            Linkage::Import { module, name } => {
                write!(f, "import {} {} ", quoted(module.as_bytes()), quoted(name.as_bytes()))?;
            }
        }
        f.write_str(match function.inline {
            Inline::Auto => "fn ",
            Inline::Always => "inline fn ",
            Inline::Never => "noinline fn ",
        })?;
        function.results.iter().try_for_each(|ty| write!(f, "{ty} "))?;
        let params = function.params.iter().enumerate().map(|(index, ty)| {
            let entry = function.blocks.get(Block::ENTRY);
            match entry.and_then(|entry| function[entry.params[index]].promise()) {
                None => format!("{ty} %{index}"),
                Some(Promise::Length) => format!("{ty} %{index} length"),
                Some(Promise::Readable(size)) => format!("{ty} %{index} readable {size}"),
                Some(Promise::Writable(size)) => format!("{ty} %{index} writable {size}"),
            }
        });
        let params: Vec<_> = params.collect();
        write!(f, "{}({})", self.names.functions[id], params.join(", "))?;
        if function.blocks.is_empty() {
            return writeln!(f, ";");
        }
        writeln!(f, " {{\n  {}", Block::ENTRY)?;
        for &slot in &self.slots {
            let inst = &function[slot];
            writeln!(f, "    reserve {} {} {};", self.operand(slot), inst.size(), inst.align())?;
        }
        for (block, data) in &function.blocks {
            if block != Block::ENTRY {
                writeln!(f, "  {}", self.label(block, &data.params, Self::typed))?;
            }
            data.insts.iter().try_for_each(|&inst| writeln!(f, "    {};", self.inst(inst)))?;
            writeln!(f, "    {};", self.exit(&data.exit))?;
        }
        writeln!(f, "}}")
    }

    fn inst(&self, value: Value) -> String {
        let inst = &self.function[value];
        let (name, ty, this) = (inst.op.name(), inst.ty, self.operand(value));
        let operands = self.list(inst.operands(), Self::operand, " ");
        match inst.op.form() {
            Form::Bare => name.to_owned(),
            Form::Leaf | Form::Nullary => format!("{name} {ty} {this}"),
            Form::Publish => format!("{name} {ty} {operands}"),
            Form::Unary
            | Form::Binary
            | Form::Select
            | Form::Map
            | Form::Zip
            | Form::Mix
            | Form::Shift
            | Form::Splat
            | Form::Extract
            | Form::Replace
            | Form::Fetch
            | Form::Modify
            | Form::Exchange => format!("{name} {ty} {this} {operands}"),
            Form::Convert => format!("{name} {ty} {} {this} {operands}", inst.result),
            Form::Load => format!("{name} {ty} {this} {operands} {}", Self::access(inst)),
            Form::Store => {
                let [address, stored] = [0, 1].map(|index| self.operand(inst.args[index]));
                format!("{name} {ty} {stored} {address} {}", Self::access(inst))
            }
            Form::Bulk => format!("{name} {operands} {}", inst.align()),
            Form::Check => {
                format!(
                    "{name}.{} {ty} {operands} {}",
                    inst.cond().op().name(),
                    inst.reason().name()
                )
            }
            Form::Call => {
                let call = self.function.call(value);
                let results: String = call.results.iter().map(|&r| self.typed(r) + " ").collect();
                // Only an indirect call has no signature to give its arguments their types.
                let indirect = inst.op == Op::Call && self.function.direct_callee(value).is_none();
                let args = self.list(
                    call.args(),
                    if indirect { Self::typed } else { Self::operand },
                    ", ",
                );
                let tail = if call.tail == Tail::Free { "" } else { call.tail.name() };
                format!("{name} {results}{}({args}) {tail}", self.operand(call.callee()))
                    .trim_end()
                    .into()
            }
        }
    }

    fn access(inst: &Inst) -> String {
        let text = match inst.alias() {
            alias if alias == Alias::ANY || inst.is_speculative() => inst.offset().to_string(),
            Alias { class, field: 0 } => format!("{} {}", inst.offset(), class.name()),
            Alias { class, field } => format!("{} {} {field}", inst.offset(), class.name()),
        };
        match inst.access_align() {
            align if align < inst.ty.size() => format!("{text} aligned {align}"),
            _ => text,
        }
    }

    fn exit(&self, exit: &Exit) -> String {
        match exit {
            Exit::Jump(edge) => format!("jmp {}", self.edge(edge)),
            Exit::Branch { cond, operands: [a, b], edges: [yes, no] } => {
                let (a, b, yes, no) =
                    (self.typed(*a), self.operand(*b), self.edge(yes), self.edge(no));
                format!("br.{} {a} {b} {yes} {no}", cond.op().name())
            }
            Exit::Switch(switch) => {
                let mut text = format!("switch {}", self.typed(switch.value));
                for &(key, edge) in &switch.cases {
                    let _ = write!(text, " ({key} {})", self.edge(&switch.edges[edge as usize]));
                }
                text + " " + &self.edge(&switch.edges[0])
            }
            Exit::Return(values) if values.is_empty() => "ret".to_owned(),
            Exit::Return(values) => format!("ret {}", self.list(values, Self::operand, " ")),
            Exit::Unreachable => "unreachable".to_owned(),
        }
    }
}
