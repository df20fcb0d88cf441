//! Seeded random programs that end, and that write a digest of all that they compute.

use radc_ril::Type::{F32, F64, W8, W16, W32, W64};
use radc_ril::{
    Alias, Builder, Cond, Data, DataId, Exit, FuncId, Function, Op, Program, Reason, Target, Type,
    Value, Variable,
};

const TYPES: [Type; 6] = [W32, W32, W64, W64, F32, F64];
const EDGES: [i64; 20] = [
    0,
    0,
    1,
    1,
    -1,
    2,
    3,
    5,
    8,
    31,
    32,
    255,
    2047,
    -2048,
    2048,
    0xffff,
    0x7fff_f800,
    1 << 31,
    0xffff_ffff,
    i64::MIN,
];
/// The bytes of each piece of memory that accesses reach, from one of a few offsets.
const WINDOW: u32 = 128;

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 ^ self.0 >> 29
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 16) as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn types(&mut self) -> Vec<Type> {
        let most = self.pick(&[2, 2, 4, 4, 6, 30]);
        (0..self.below(most)).map(|_| self.pick(&TYPES)).collect()
    }
}

struct Generator<'a> {
    program: &'a Program,
    random: &'a mut Random,
    builder: Builder,
    variables: Vec<(Type, Variable)>,
    /// Addresses and offsets, each with a window of memory that has been written.
    memory: Vec<(Value, i32)>,
    /// How many more calls it may make, which bounds the running time.
    calls: usize,
}

/// A program whose entry calls each of its other functions.
pub fn program(seed: u64, target: Target) -> Program {
    let (mut random, mut program) = (Random(seed), Program::new(target));
    for size in [WINDOW, 9000] {
        let bytes = (0..size * random.below(2) as u32).map(|_| random.next() as u8).collect();
        program.data.push(Data { size, align: 8, writable: true, bytes, ..Data::default() });
    }
    for index in 0..5 {
        let function = Function::new(format!("f{index}"), random.types(), random.types());
        let function = Generator::new(&program, &mut random, function).body();
        program.functions.push(function);
    }
    let entry =
        Generator::new(&program, &mut random, Function::new("main".to_owned(), vec![W64], vec![]))
            .entry();
    program.entry = Some(program.functions.push(entry));
    program
}

impl<'a> Generator<'a> {
    fn new(program: &'a Program, random: &'a mut Random, function: Function) -> Generator<'a> {
        let mut builder = Builder::new(function, W64);
        let [small, large] = [0, 1].map(|id| builder.data_address(DataId::from_u32(id), 0));
        let (memory, calls) = (vec![(small, 0), (large, 2000), (large, 8000)], random.below(4));
        Generator { program, random, builder, variables: Vec::new(), memory, calls }
    }

    fn declare(&mut self, value: Value) {
        let ty = self.builder.type_of(value);
        let variable = self.builder.variable(ty);
        self.builder.write(variable, value);
        self.variables.push((ty, variable));
    }

    fn body(mut self) -> Function {
        self.builder.params().to_vec().into_iter().for_each(|param| self.declare(param));
        for _ in 0..self.random.pick(&[1, 3, 8, 20, 50]) {
            let ty = self.random.pick(&TYPES);
            let value = self.value(ty, 1);
            self.declare(value);
        }
        if self.random.below(2) == 0 {
            self.branch(|this| this.leave());
        }
        if self.random.below(3) == 0 {
            let (size, align) =
                (self.random.pick(&[WINDOW, 1900, 4000, 70_000]), self.random.pick(&[8, 64]));
            let (slot, start) = (self.builder.reserve(size, align), (size - WINDOW) as i32 & !7);
            for offset in (0..WINDOW as i32).step_by(8) {
                let value = self.value(W64, 0);
                self.builder.store(W64, slot, start + offset, value, Alias::ANY);
            }
            self.memory.push((slot, start));
        }
        self.statements(3);
        self.leave();
        self.builder.finish()
    }

    fn entry(mut self) -> Function {
        for callee in self.program.functions.keys().flat_map(|id| [id; 3]) {
            self.call(callee).into_iter().for_each(|result| self.digest(result));
        }
        for (address, offset) in self.memory.clone() {
            let [write, stdout, size] =
                [64, 1, WINDOW.into()].map(|n| self.builder.constant(W64, n));
            let start = self.builder.binary_with(Op::Add, address, offset.into());
            self.builder.call(Op::Ecall, &[write, stdout, start, size], &[W64]);
        }
        let [exit, status] = [93, 0].map(|n| self.builder.constant(W64, n));
        self.builder.call(Op::Ecall, &[exit, status], &[W64]);
        self.builder.finish()
    }

    /// Mixes a value into a word that no other store reaches.
    fn digest(&mut self, mut value: Value) {
        let builder = &mut self.builder;
        if builder.type_of(value).is_float() {
            value = builder.unary(Op::Bitcast, value);
        }
        if builder.type_of(value) == W32 {
            value = builder.unary(Op::Sext, value);
        }
        let (address, offset) = (self.memory[0].0, WINDOW as i32 - 8);
        let old = builder.load(Op::Load, W64, address, offset, Alias::ANY);
        let scaled = builder.binary_with(Op::Mul, old, 31);
        let new = builder.binary(Op::Add, scaled, value);
        builder.store(W64, address, offset, new, Alias::ANY);
    }

    /// Returns, perhaps with a tail call.
    fn leave(&mut self) {
        for (_, variable) in self.variables.clone().into_iter().step_by(1 + self.random.below(3)) {
            let value = self.builder.read(variable);
            self.digest(value);
        }
        let types = self.builder.function().results.clone();
        let twin = self.program.functions.iter().find(|(_, callee)| callee.results == types);
        let results = match twin {
            Some((id, _)) if self.random.below(2) == 0 => self.call(id),
            _ => types.into_iter().map(|ty| self.value(ty, 1)).collect(),
        };
        self.builder.ret(&results);
    }

    fn call(&mut self, id: FuncId) -> Vec<Value> {
        let callee = &self.program.functions[id];
        let mut operands = vec![self.builder.function_address(id)];
        if self.random.below(4) == 0 {
            operands[0] = self.builder.unary(Op::Copy, operands[0]);
        }
        operands.extend(callee.params.iter().map(|&ty| self.value(ty, 0)));
        self.builder.call(Op::Call, &operands, &callee.results).to_vec()
    }

    fn assign(&mut self, value: Value) {
        if let Some(variable) = self.variable(self.builder.type_of(value)) {
            self.builder.write(variable, value);
        }
    }

    fn variable(&mut self, ty: Type) -> Option<Variable> {
        let start = self.random.below(self.variables.len() + 1);
        let (before, after) = self.variables.split_at(start);
        after.iter().chain(before).find(|entry| entry.0 == ty).map(|entry| entry.1)
    }

    fn branch(&mut self, body: impl FnOnce(&mut Self)) {
        let (ty, cond) = (self.random.pick(&[W32, W64]), self.random.pick(&Cond::ALL));
        let (a, b, yes, no) =
            (self.value(ty, 2), self.value(ty, 0), self.builder.block(), self.builder.block());
        let (a, b) = if self.random.below(6) == 0 { self.byte_range() } else { (a, b) };
        self.builder.branch(cond, a, b, yes, no);
        self.builder.switch_to(yes);
        body(self);
        self.builder.switch_to(no);
    }

    /// The two sides of a test for a range of bytes.
    fn byte_range(&mut self) -> (Value, Value) {
        let byte = self.masked(W32, 255);
        let moved = self.builder.binary_with(Op::Add, byte, -(self.random.below(256) as i64));
        (
            self.builder.extend(Op::Zext, W8, moved),
            self.builder.constant(W32, self.random.below(256) as i64),
        )
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..=self.random.below(8) {
            let ty = self.random.pick(&TYPES);
            match self.random.below(if depth == 0 { 9 } else { 14 }) {
                0 if self.calls > 0 && !self.program.functions.is_empty() => {
                    self.calls -= 1;
                    let callee =
                        FuncId::from_u32(self.random.below(self.program.functions.len()) as u32);
                    self.call(callee).into_iter().for_each(|result| self.assign(result));
                }
                1 => {
                    let width = if ty == W32 { self.random.pick(&[W8, W16, W32]) } else { ty };
                    let (value, (address, offset)) = (self.value(ty, 2), self.address());
                    self.builder.store(width, address, offset, value, Alias::ANY);
                }
                2 => {
                    let (index, limit, site) =
                        (self.masked(W32, 7), self.builder.constant(W32, 8), self.value(W64, 0));
                    self.builder.check(Cond::Ult, index, limit, Reason::Index, site);
                }
                3 => {
                    let values = [self.value(ty, 0), self.value(ty, 0), self.value(ty, 0)];
                    values.into_iter().for_each(|value| self.assign(value));
                }
                9 => self.branch(|this| this.statements(depth - 1)),
                10 if depth < 3 => self.branch(|this| this.leave()),
                11 | 12 => self.repeat(depth),
                13 => self.switch(depth),
                _ => {
                    let value = self.value(ty, 3);
                    self.assign(value);
                }
            }
        }
    }

    fn repeat(&mut self, depth: u32) {
        let (counter, header, done) =
            (self.builder.variable(W32), self.builder.block(), self.builder.block());
        let (trips, zero) = (self.masked(W32, 2), self.builder.constant(W32, 0));
        self.builder.write(counter, trips);
        self.builder.switch_to(header);
        self.statements(depth - 1);
        if self.random.below(3) == 0 {
            self.branch(|this| this.builder.jump(done, &[]));
        }
        let before = self.builder.read(counter);
        let after = self.builder.binary_with(Op::Add, before, -1);
        self.builder.write(counter, after);
        let (tested, next) = (self.random.pick(&[before, after]), self.builder.block());
        self.builder.branch(Cond::Slt, zero, tested, header, next);
        self.builder.switch_to(next);
        self.assign(before);
        self.builder.switch_to(done);
    }

    fn switch(&mut self, depth: u32) {
        let (ty, first, done) = (
            self.random.pick(&[W32, W64]),
            self.random.pick(&[0, 1, -2, 5000]),
            self.builder.block(),
        );
        let index = self.masked(ty, 3);
        let key = self.builder.binary_with(Op::Add, index, first);
        let cases = [0, 1, 3].map(|step| (first + step, self.builder.block()));
        self.builder.switch(key, &cases, done);
        for (_, block) in cases {
            self.builder.switch_to(block);
            self.statements(depth - 1);
            if self.random.below(4) != 0 {
                self.builder.exit(Exit::Jump(radc_ril::Edge::to(done)));
            }
        }
        self.builder.switch_to(done);
    }

    fn masked(&mut self, ty: Type, mask: i64) -> Value {
        let value = self.value(ty, 1);
        self.builder.binary_with(Op::And, value, mask)
    }

    /// An address and an offset, in the first 96 bytes of a window.
    fn address(&mut self) -> (Value, i32) {
        let ((mut address, offset), moved) =
            (self.random.pick(&self.memory), self.random.pick(&[0, 0, 16, 3000]));
        if self.random.below(2) == 0 {
            let index = self.masked(W32, 7);
            let index = self.builder.unary(self.random.pick(&[Op::Zext, Op::Index]), index);
            let scaled = self.builder.binary_with(Op::Shl, index, 3);
            address = self.builder.binary(Op::Add, address, scaled);
        }
        if moved != 0 {
            address = self.builder.binary_with(Op::Add, address, moved.into());
        }
        (address, offset - moved + 8 * self.random.below(4) as i32)
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        if depth > 0 && self.random.below(5) != 0 {
            return self.operation(ty, depth - 1);
        }
        if let Some(variable) = self.variable(ty).filter(|_| self.random.below(3) != 0) {
            return self.builder.read(variable);
        }
        let bits = self.random.next() as i64 >> self.random.below(64);
        let bits = if self.random.below(3) == 0 { bits } else { self.random.pick(&EDGES) };
        let as_float = [i64::from((bits as f32).to_bits()), (bits as f64).to_bits() as i64];
        self.builder
            .constant(ty, if ty.is_float() { as_float[usize::from(ty == F64)] } else { bits })
    }

    /// Any operation that the target has and that gives this type.
    fn operation(&mut self, ty: Type, depth: u32) -> Value {
        use radc_ril::{Form, Property};
        let op = match self.random.below(3) {
            0 => self.random.pick(&[
                Op::Add,
                Op::And,
                Op::Xor,
                Op::Shl,
                Op::Ushr,
                Op::Zext,
                Op::Trunc,
                Op::Rotr,
            ]),
            _ => self.random.pick(&Op::all().collect::<Vec<_>>()),
        };
        let typings: Vec<_> = op.typings().iter().filter(|typing| typing.result == ty).collect();
        if typings.is_empty() || !self.program.target.has(op) {
            return self.operation(ty, depth);
        }
        let at = self.random.pick(&typings).ty;
        match op.form() {
            Form::Unary | Form::Convert => {
                let operand = self.value(at.register(), depth);
                self.builder.add(radc_ril::Inst::convert(op, at, ty, operand))
            }
            Form::Binary => {
                let (a, mut b) = (self.value(at, depth), self.value(at, depth / 2));
                if op.property() == Property::Partial {
                    b = self.builder.binary_with(Op::Or, b, 1);
                }
                self.builder.binary(op, a, b)
            }
            Form::Select => {
                let (condition, yes, no) =
                    (self.value(W32, depth), self.value(ty, depth), self.value(ty, 0));
                self.builder.select(condition, yes, no)
            }
            Form::Load => {
                let (address, offset) = self.address();
                self.builder.load(op, at, address, offset, Alias::ANY)
            }
            _ => self.operation(ty, depth),
        }
    }
}
