//! Reads the blocks of one function.

use rustc_hash::FxHashMap;

use super::{ReadError, Reader, dynamic};
use crate::text::scanner::{Token, integer_value};
use crate::verify::operand_types;
use crate::{
    Alias, Block, Class, Cond, Edge, Exit, Form, FuncId, Function, Inst, Linkage, Op, Reason,
    Switch, Symbol, Tail, Type, Value, Values,
};

type Read<T> = Result<T, ReadError>;

struct Body<'r, 'a> {
    reader: &'r mut Reader<'a>,
    function: Function,
    registers: FxHashMap<&'a str, Value>,
    /// The first use of each register that has no definition yet.
    undefined: FxHashMap<Value, usize>,
    blocks: FxHashMap<&'a str, Block>,
    /// The token of each block's label.
    labels: Vec<usize>,
    /// The token of each literal whose type its use has not given yet.
    untyped: FxHashMap<Value, usize>,
    /// The slots whose size is in a register, with their alignments.
    dynamic_slots: Vec<(Value, u32)>,
}

/// Reads a function from its parameter list on. Gives the token of each block's label.
pub(super) fn read(reader: &mut Reader, id: FuncId) -> Read<Vec<usize>> {
    let function = reader.program.functions[id].clone();
    if matches!(function.linkage, Linkage::Import { .. }) {
        return Ok(Vec::new());
    }
    let (registers, undefined, blocks, labels, untyped, dynamic_slots) = Default::default();
    let mut body =
        Body { reader, function, registers, undefined, blocks, labels, untyped, dynamic_slots };
    body.find_labels()?;
    body.params(Block::ENTRY)?;
    body.reader.cursor.expect("{")?;
    for block in body.function.blocks.keys() {
        body.block(block)?;
    }
    body.reader.cursor.expect("}")?;
    if let Some(&token) = body.undefined.values().min() {
        return Err(body.reader.cursor.error_at(token, "this register is never defined"));
    }
    body.type_literals()?;
    if !body.dynamic_slots.is_empty() {
        let Reader { program, second_stack, .. } = body.reader;
        let stack = *second_stack.get_or_insert_with(|| program.data.push(dynamic::stack()));
        body.dynamic_slots.sort_unstable();
        dynamic::expand(&mut body.function, program.target.pointer(), stack, &body.dynamic_slots);
    }
    body.reader.program.functions[id] = body.function;
    Ok(body.labels)
}

impl Body<'_, '_> {
    /// Numbers the blocks in the order of their labels.
    fn find_labels(&mut self) -> Read<()> {
        let cursor = &self.reader.cursor;
        for index in (cursor.next..).take_while(|&index| cursor.text_at(index) != "}") {
            let name = cursor.text_at(index);
            if name.starts_with('@') && matches!(cursor.text_at(index - 1), "{" | ";") {
                self.labels.push(index);
                if self.blocks.insert(name, self.function.add_block()).is_some() {
                    return Err(cursor.error_at(index, "this label is defined twice"));
                }
            }
        }
        if self.labels.is_empty() {
            Err(cursor.error("this function has no block"))
        } else {
            Ok(())
        }
    }

    /// Reads a list in parentheses, if one is there.
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Read<Value>) -> Read<Values> {
        let mut values = Values::new();
        if self.reader.cursor.eat("(") {
            while !self.reader.cursor.eat(")") {
                values.push(item(self)?);
                self.reader.cursor.eat(",");
            }
        }
        Ok(values)
    }

    fn params(&mut self, block: Block) -> Read<()> {
        let params = self.list(|body| {
            let ty = body.reader.cursor.ty()?;
            let param = body.define(Inst::leaf(Op::Param, ty, 0))?;
            if let Some(promise) = body.reader.promise()?.filter(|_| block == Block::ENTRY) {
                body.function[param] = body.function[param].with_promise(promise);
            }
            Ok(param)
        })?;
        self.function[block].params.extend(params);
        Ok(())
    }

    fn register(&mut self) -> Read<Value> {
        let name = self.reader.cursor.take(Token::Register, "a register")?;
        Ok(*self.registers.entry(name).or_insert_with(|| {
            let value = self.function.add(Inst::undef(Type::W64));
            self.undefined.insert(value, self.reader.cursor.next - 1);
            value
        }))
    }

    /// Reads the register that `inst` defines.
    fn define(&mut self, inst: Inst) -> Read<Value> {
        let value = self.register()?;
        if self.undefined.remove(&value).is_none() {
            return Err(self.reader.cursor.error("this register is defined twice"));
        }
        self.function[value] = inst;
        Ok(value)
    }

    /// Reads an operand, with the type before it if there is one.
    fn operand(&mut self) -> Read<Value> {
        let ty = self.reader.cursor.optional_type();
        let (token, pointer) = (self.reader.cursor.next, self.reader.program.target.pointer());
        let inst = match self.reader.cursor.peek() {
            Token::Register => return self.register(),
            Token::Symbol => match self.reader.address()? {
                (Symbol::Function(id), _) => {
                    return Ok(self.function.add(Inst::function(pointer, id)));
                }
                (Symbol::Data(id), offset) => {
                    return Ok(self.function.add(Inst::data(pointer, id, offset)));
                }
            },
            Token::Integer | Token::Float => {
                self.reader.cursor.next += 1;
                Inst::constant(pointer, 0)
            }
            _ if self.reader.cursor.eat("vconst") => {
                let (low, high): (u64, u64) =
                    (self.reader.cursor.integer()?, self.reader.cursor.integer()?);
                return Ok(self
                    .function
                    .add(Inst::vector(u128::from(high) << 64 | u128::from(low))));
            }
            _ if self.reader.cursor.eat("undef") => Inst::undef(pointer),
            _ => return Err(self.reader.cursor.expected("an operand")),
        };
        let value = self.function.add(inst);
        self.untyped.insert(value, token);
        ty.map_or(Ok(()), |ty| self.type_literal(value, ty))?;
        Ok(value)
    }

    fn operands<const N: usize>(&mut self) -> Read<[Value; N]> {
        let mut values = [Value::NONE; N];
        for value in &mut values {
            *value = self.operand()?;
        }
        Ok(values)
    }

    /// Gives a literal its type and bits. An integer stands for a float's bits.
    fn type_literal(&mut self, value: Value, ty: Type) -> Read<()> {
        let Some(token) = self.untyped.remove(&value) else { return Ok(()) };
        let text = self.reader.cursor.text_at(token);
        let fits = |n: &i128| ty.bits() > 64 || (-1 << (ty.bits() - 1)..1 << ty.bits()).contains(n);
        let bits = match (integer_value(text), ty) {
            (Some(integer), _) => Some(integer).filter(fits).map(|n| n as i64),
            (None, Type::F32) => text.parse::<f32>().ok().map(|x| i64::from(x.to_bits())),
            (None, Type::F64) => text.parse::<f64>().ok().map(|x| x.to_bits() as i64),
            (None, _) => None,
        };
        self.function[value] = match bits {
            _ if text == "undef" => Inst::undef(ty),
            Some(bits) => Inst::constant(ty, bits),
            None => return Err(self.reader.cursor.error_at(token, format!("this is not a {ty}"))),
        };
        Ok(())
    }

    fn type_literals(&mut self) -> Read<()> {
        let (function, mut uses) = (&self.function, Vec::new());
        for block in function.blocks.values() {
            for &inst in &block.insts {
                let types = operand_types(&self.reader.program, function, inst);
                uses.extend(function.operands(inst).iter().copied().zip(types));
            }
            for edge in block.exit.edges() {
                let types =
                    function[edge.target].params.iter().map(|&param| function.type_of(param));
                uses.extend(edge.args.iter().copied().zip(types));
            }
            let operands = block.exit.operands();
            match &block.exit {
                Exit::Return(_) => {
                    uses.extend(operands.iter().copied().zip(function.results.clone()))
                }
                _ => uses
                    .extend(operands.iter().map(|&value| (value, function.type_of(operands[0])))),
            }
        }
        uses.into_iter().try_for_each(|(value, ty)| self.type_literal(value, ty))
    }

    fn block(&mut self, block: Block) -> Read<()> {
        self.reader.cursor.take(Token::Label, "a label")?;
        self.params(block)?;
        loop {
            let word = self.reader.cursor.take(Token::Word, "an instruction")?;
            let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
            let cond = Op::named(suffix).and_then(Op::cond);
            if cond.is_some() != matches!(name, "br" | "check") || cond.is_none() && name != word {
                return Err(self
                    .reader
                    .cursor
                    .error("only `br` and `check` have a condition, always"));
            }
            if let Some(exit) = self.exit(name, cond)? {
                self.function[block].exit = exit;
                return self.reader.cursor.expect(";");
            }
            let value = self.inst(name, cond)?;
            if !self.function[value].is_leaf() {
                self.function[block].insts.push(value);
            }
            self.reader.cursor.expect(";")?;
        }
    }

    fn inst(&mut self, name: &str, cond: Option<Cond>) -> Read<Value> {
        let pointer = self.reader.program.target.pointer();
        let op = match Op::named(name) {
            None if matches!(name, "neg" | "not") => return self.negation(name),
            Some(op) if op == Op::Reserve || op.form() != Form::Leaf => op,
            _ => return Err(self.reader.cursor.error("unknown operation")),
        };
        let inst = match (op.form(), cond) {
            (Form::Bare, _) => Inst::leaf(op, Type::W32, 0),
            (Form::Call, _) => return self.call(op),
            (Form::Bulk, _) => {
                let operands = self.operands()?;
                Inst::bulk(op, pointer, operands, self.optional_integer()?.unwrap_or(1))
            }
            (Form::Store, _) => {
                let (ty, [value, address]) = (self.reader.cursor.ty()?, self.operands()?);
                let (offset, alias) = self.access()?;
                self.aligned(Inst::store(ty, address, offset, value, alias))?
            }
            (Form::Publish, _) => {
                Inst::binary(op, self.reader.cursor.ty()?, self.operand()?, self.operand()?)
            }
            (Form::Check, Some(cond)) => {
                let (ty, [a, b, site]) = (self.reader.cursor.ty()?, self.operands()?);
                let reason = self.reader.cursor.one_of(&Reason::ALL, Reason::name);
                let reason = reason.ok_or_else(|| self.reader.cursor.expected("a reason"))?;
                Inst::check(cond, ty, [a, b], reason, site)
            }
            _ => return self.definition(op),
        };
        Ok(self.function.add(inst))
    }

    /// Reads an instruction that defines one register.
    fn definition(&mut self, op: Op) -> Read<Value> {
        let pointer = self.reader.program.target.pointer();
        let ty = match op {
            Op::Reserve | Op::Copy => self.reader.cursor.optional_type().unwrap_or(pointer),
            _ => self.reader.cursor.ty()?,
        };
        let result = if op.form() == Form::Convert { self.reader.cursor.ty()? } else { ty };
        let value = self.define(Inst::undef(ty))?;
        self.function[value] = match op.form() {
            Form::Leaf if self.reader.cursor.peek() == Token::Register => {
                let (size, align) = (self.operand()?, self.reader.cursor.integer::<u32>()?);
                if !align.is_power_of_two() {
                    return Err(self.reader.cursor.error("an alignment is a power of two"));
                }
                self.dynamic_slots.push((value, align));
                Inst::unary(Op::Copy, pointer, size)
            }
            Form::Leaf => {
                Inst::reserve(ty, self.reader.cursor.integer()?, self.reader.cursor.integer()?)
            }
            Form::Unary => Inst::unary(op, ty, self.operand()?),
            Form::Convert => Inst::convert(op, ty, result, self.operand()?),
            Form::Binary => Inst::binary(op, ty, self.operand()?, self.operand()?),
            Form::Select => Inst::select(ty, self.operand()?, self.operand()?, self.operand()?),
            Form::Load => {
                let (address, (offset, alias)) = (self.operand()?, self.access()?);
                self.aligned(Inst::load(op, ty, address, offset, alias))?
            }
            _ => {
                let mut operands = [Value::NONE; 3];
                for operand in &mut operands[..op.arity()] {
                    *operand = self.operand()?;
                }
                Inst::typed(op, ty, operands)
            }
        };
        Ok(value)
    }

    /// Reads Radiance's `neg` or `not`, which are `sub` from 0 and `xor` with -1 here.
    fn negation(&mut self, name: &str) -> Read<Value> {
        let ty = self.reader.cursor.ty()?;
        let (value, operand) = (self.define(Inst::undef(ty))?, self.operand()?);
        let (op, bits) = if name == "neg" { (Op::Sub, 0) } else { (Op::Xor, -1) };
        let constant = self.function.add(Inst::constant(ty, bits));
        self.function[value] = Inst::binary(op, ty, constant, operand);
        Ok(value)
    }

    fn optional_integer<T: TryFrom<i128>>(&mut self) -> Read<Option<T>> {
        let cursor = &mut self.reader.cursor;
        (cursor.peek() == Token::Integer).then(|| cursor.integer()).transpose()
    }

    fn aligned(&mut self, access: Inst) -> Read<Inst> {
        if !self.reader.cursor.eat("aligned") {
            return Ok(access);
        }
        let align: u32 = self.reader.cursor.integer()?;
        let refusal = || self.reader.cursor.error("an alignment is a power of two");
        align.is_power_of_two().then(|| access.aligned_to(align)).ok_or_else(refusal)
    }

    fn access(&mut self) -> Read<(i32, Alias)> {
        let offset = self.reader.cursor.integer()?;
        let class = self.reader.cursor.one_of(&Class::ALL, Class::name).unwrap_or(Class::Any);
        Ok((offset, Alias { class, field: self.optional_integer()?.unwrap_or(0) }))
    }

    fn call(&mut self, op: Op) -> Read<Value> {
        let mut results = Values::new();
        while let Some(ty) = self.reader.cursor.optional_type() {
            results.push(self.define(Inst::leaf(Op::Result, ty, 0))?);
        }
        let mut operands = vec![self.operand()?];
        operands.extend(self.list(Self::operand)?);
        let pointer = self.reader.program.target.pointer();
        let inst =
            Inst { ty: pointer, result: pointer, ..self.function.new_call(op, &operands, &[]) };
        let call = self.function.add(inst);
        self.function.call_mut(call).results = results;
        self.function.call_mut(call).tail =
            self.reader.cursor.one_of(&Tail::ALL, Tail::name).unwrap_or_default();
        Ok(call)
    }

    fn edge(&mut self) -> Read<Edge> {
        let name = self.reader.cursor.take(Token::Label, "a label")?;
        let target = self.blocks.get(name).copied();
        let target = target.ok_or_else(|| self.reader.cursor.error("there is no such block"))?;
        Ok(Edge { target, args: self.list(Self::operand)? })
    }

    /// Reads the rest of an exit, if `name` starts one.
    fn exit(&mut self, name: &str, cond: Option<Cond>) -> Read<Option<Exit>> {
        Ok(Some(match (name, cond) {
            ("jmp", _) => Exit::Jump(self.edge()?),
            ("br", Some(cond)) => Exit::Branch {
                cond,
                operands: self.operands()?,
                edges: [self.edge()?, self.edge()?],
            },
            ("switch", _) => Exit::Switch(Box::new(self.switch()?)),
            ("ret", _) => {
                let mut values = Values::new();
                while self.reader.cursor.peek() != Token::Mark {
                    values.push(self.operand()?);
                }
                Exit::Return(values)
            }
            ("unreachable", _) => Exit::Unreachable,
            _ => return Ok(None),
        }))
    }

    fn switch(&mut self) -> Read<Switch> {
        let value = self.operand()?;
        let (mut cases, mut edges) = (Vec::new(), vec![Edge::to(Block::NONE)]);
        while self.reader.cursor.eat("(") {
            let (key, edge) = (self.reader.cursor.integer()?, self.edge()?);
            if edges.last() != Some(&edge) {
                edges.push(edge);
            }
            cases.push((key, edges.len() as u32 - 1));
            self.reader.cursor.expect(")")?;
        }
        cases.sort_unstable();
        edges[0] = self.edge()?;
        Ok(Switch { value, cases, edges })
    }
}
