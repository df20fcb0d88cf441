//! Writes a valid, terminating program from a seed: its types, statics and functions.
//!
//! A function calls only earlier ones, within a budget of steps. Whatever a program computes goes
//! into a checksum that it prints as it runs. Most end in a panic, which must happen alike too.

use fastrand::Rng;

use crate::types::{Integer, MIN_LENGTH, Type, U32};

/// The most steps that one call of a function may take, roughly.
pub const BUDGET: u32 = 20_000;

const PRELUDE: &str = "use std::{bits, heap, math, mem};
use std::map::Map;
use std::vec::Vec;
static SUM: u64 = 0;
static OPAQUE_ZERO: u32 = 0;
record Pair<A, B>: Copy { f0: A, f1: B }
union Mixed: Copy { Text(*[u8]), Count(usize), Wide(u64, u32), Real(f64), Halves(u32, u32), Small(u8) }
@noinline fn bump<T>(item: &mut T, by: u32) { set *item += by as T; }
@noinline fn peek<T>(item: &T) -> T { return *item; }
union Fault: Copy { Low, High }
record Excuse { code: u64, detail: [i16; 3] }
trait Weigh { fn (&mut Self) weigh(by: u32) -> u64; }
fn note(value: u64) { set SUM = (SUM ^ value) * 0x100000001B3 + 1; }
@noinline fn hide<T>(value: T) -> T { return value; }
fn same<T>(value: T) -> T { return value; }
fn larger<T>(a: T, b: T) -> T { return a if a > b else b; }
fn maybe<T>(item: &mut T, is: bool) -> ?&mut T { return item if is else nil; }
fn pushed<T>(items: Vec<T>, item: T) -> Vec<T> { let mut own = items; own.push(item); return own; }
fn weigh(item: &mut opaque Weigh, by: u32) -> u64 { return item.weigh(by) + 1; }
";

/// A place that is in scope.
#[derive(Clone)]
pub struct Variable {
    pub text: String,
    pub ty: Type,
    pub writable: bool,
}

/// A loop's `u32` counter, and what it is known to stay below.
#[derive(Clone)]
pub enum Counter {
    Below(String, u32),
    /// With the slack that it keeps from each end of this slice or array.
    Within(String, String, u32),
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    /// Each parameter's type, and whether it is passed by pointer.
    pub params: Vec<(Type, bool)>,
    pub result: Option<Type>,
    pub throws: bool,
    /// Whether a first parameter counts down the depth of recursion.
    pub recurses: bool,
    pub cost: u32,
}

#[derive(Default)]
pub struct Generator {
    pub rng: Rng,
    pub text: String,
    /// Functions that statements have asked for, which follow the rest.
    pub appendix: String,
    pub indent: usize,
    /// Whether expressions are made of values that the optimiser can see.
    pub is_foldable: bool,
    /// Only some programs take the time to compile these parts of `std`.
    pub uses_vectors: bool,
    pub uses_heap: bool,
    names: u32,
    /// A program keeps to a few types, so that its values meet and its pointers alias.
    scalars: Vec<Type>,
    pub records: Vec<Vec<Type>>,
    pub unions: Vec<Vec<Vec<Type>>>,
    pub functions: Vec<Signature>,
    pub scope: Vec<Variable>,
    pub counters: Vec<Counter>,
    pub labels: Vec<String>,
    /// The function being written; none inside deferred code, which cannot leave.
    pub current: Option<Signature>,
    /// How often the current statement may run in one call, and the steps counted so far.
    pub repeats: u32,
    pub cost: u32,
}

/// The text of the program with this seed.
pub fn program(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), text: PRELUDE.to_owned(), ..Generator::default() };
    (generator.uses_vectors, generator.uses_heap) = (generator.one_in(4), generator.one_in(5));
    if generator.uses_vectors {
        generator.text += crate::vectors::PRELUDE;
    }
    generator.declare_types();
    generator.declare_statics();
    (0..generator.rng.u32(2..7)).for_each(|_| generator.function());
    generator.main();
    generator.text + &generator.appendix
}

impl Generator {
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.indent), text.as_ref());
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// A comma-separated list with an entry for each item.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut entry: impl FnMut(&mut Self, T) -> String,
    ) -> String {
        items.into_iter().map(|item| entry(self, item)).collect::<Vec<_>>().join(", ")
    }

    pub fn scalar(&mut self) -> Type {
        self.pick(&self.scalars.clone())
    }

    pub fn integer(&mut self) -> Type {
        Some(self.scalar()).filter(|ty| matches!(ty, Type::Integer(_))).unwrap_or(U32)
    }

    /// A type that is no array and no optional.
    fn simple_type(&mut self) -> Type {
        match self.rng.u32(..8) {
            0 | 1 if !self.records.is_empty() => Type::Record(self.rng.usize(..self.records.len())),
            2 if !self.unions.is_empty() => Type::Union(self.rng.usize(..self.unions.len())),
            _ => self.scalar(),
        }
    }

    pub fn any_type(&mut self) -> Type {
        match self.rng.u32(..10) {
            0 => Type::Optional(self.simple_type().into()),
            1 => Type::Array(self.scalar().into(), MIN_LENGTH + self.pick(&[0, 1, 4, 20])),
            2 if self.one_in(2) => Type::Pair([self.simple_type(), self.any_type()].into()),
            _ => self.simple_type(),
        }
    }

    /// The type of a variable, parameter or result.
    pub fn local_type(&mut self) -> Type {
        match self.rng.u32(..if self.uses_vectors { 16 } else { 1 }) {
            1..=5 => Type::Vector,
            6 => Type::Pair([self.scalar(), Type::Vector].into()),
            7 => Type::Optional(Type::Vector.into()),
            8 => Type::Array(Type::Vector.into(), MIN_LENGTH),
            _ => self.any_type(),
        }
    }

    /// The types of a record's or a pair's fields; none for any other type.
    pub fn fields<'a>(&'a self, ty: &'a Type) -> &'a [Type] {
        match ty {
            Type::Record(index) => &self.records[*index],
            Type::Pair(parts) => &parts[..],
            _ => &[],
        }
    }

    /// The static array with these elements, which is twice as long as it must be.
    pub fn long_array(&self, element: &Type) -> String {
        let found = self.scope.iter().find(|it| it.ty.element() == Some(element));
        found.expect("a static has each element type").text.clone()
    }

    fn declare_types(&mut self) {
        self.scalars = vec![U32, U32, Type::Bool];
        for _ in 0..self.rng.u32(2..6) {
            let integer =
                Integer { signed: self.rng.bool(), bits: self.pick(&[8, 16, 32, 32, 64, 64]) };
            let ty = if self.one_in(6) {
                Type::Float(self.pick(&[32, 64]))
            } else {
                Type::Integer(integer)
            };
            self.scalars.push(ty);
        }
        for index in 0..self.rng.usize(1..4) {
            let variants: Vec<Vec<Type>> = (0..self.rng.u32(2..7))
                .map(|_| (0..self.rng.u32(..3)).map(|_| self.simple_type()).collect())
                .collect();
            let text =
                self.list(variants.iter().enumerate(), |g, (n, types)| match types.is_empty() {
                    true => format!("V{n}"),
                    false => format!("V{n}({})", g.list(types, |_, ty| ty.to_string())),
                });
            self.line(format!("union U{index}: Copy {{ {text} }}"));
            self.unions.push(variants);
            self.declare_record(index);
        }
    }

    fn declare_record(&mut self, index: usize) {
        let fields: Vec<Type> = (0..self.rng.u32(1..6)).map(|_| self.any_type()).collect();
        let text = self.list(fields.iter().enumerate(), |_, (n, ty)| format!("f{n}: {ty}"));
        self.line(format!("record R{index}: Copy {{ {text} }}"));
        self.records.push(fields);
        self.scope = vec![
            Variable { text: "(*r)".into(), ty: Type::Record(index), writable: true },
            Variable { text: "by".into(), ty: U32, writable: false },
        ];
        let (change, result) = (self.assignment(), self.expression(&U32, 2));
        self.line(format!("instance Weigh for R{index} {{ fn (r: &mut R{index}) weigh(by: u32) -> u64 {{ {change} return {result} as u64; }} }}"));
        self.scope.clear();
    }

    /// Every element type has a static array, so that there is always a slice to pass.
    fn declare_statics(&mut self) {
        let elements =
            self.scalars.iter().cloned().chain((0..self.records.len()).map(Type::Record));
        let mut types: Vec<Type> =
            elements.map(|element| Type::Array(element.into(), 2 * MIN_LENGTH)).collect();
        types.extend((0..4).map(|_| self.any_type()));
        let constants = types.len()..types.len() + 2;
        types.extend(constants.clone().map(|_| self.any_type()));
        for (index, ty) in types.into_iter().enumerate() {
            let (text, value, writable) =
                (self.name("S"), self.literal(&ty), !constants.contains(&index));
            self.line(format!(
                "{} {text}: {ty} = {value};",
                if writable { "static" } else { "constant" }
            ));
            self.scope.push(Variable { text, ty, writable });
        }
    }

    fn parameter(&mut self) -> (Type, bool) {
        match self.rng.u32(..8) {
            0 | 1 => (Type::Slice(self.scalar().into()), false),
            2 => (Type::Slice(Type::Record(self.rng.usize(..self.records.len())).into()), false),
            3 => (self.scalar(), true),
            4 => (Type::Record(self.rng.usize(..self.records.len())), true),
            _ => (self.local_type(), false),
        }
    }

    fn function(&mut self) {
        let count = if self.one_in(8) { 12 } else { self.rng.u32(1..5) };
        let mut signature = Signature {
            name: self.name("f"),
            params: (0..count).map(|_| self.parameter()).collect(),
            result: (!self.one_in(5)).then(|| self.local_type()),
            throws: self.one_in(4),
            recurses: self.one_in(6),
            cost: 0,
        };
        let outer = self.scope.len();
        let params = self.list(signature.params.clone(), |g, (ty, by_pointer)| {
            let name = g.name("p");
            let text = if by_pointer { format!("(*{name})") } else { name.clone() };
            g.scope.push(Variable { text, ty: ty.clone(), writable: by_pointer });
            format!("{name}: {}{ty}", if by_pointer { "&mut " } else { "" })
        });
        let hint = self.pick(&["", "", "", "@inline ", "@noinline "]);
        let depth = if signature.recurses { "depth: u32, " } else { "" };
        let result = signature.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        let throws = if signature.throws { " throws (Fault, Excuse)" } else { "" };
        self.line(format!("{hint}fn {}({depth}{params}){result}{throws} {{", signature.name));
        (self.indent, self.cost, self.repeats) = (1, 0, if signature.recurses { 4 } else { 1 });
        self.current = Some(signature.clone());
        let statements = self.pick(&[1, 2, 4, 8, 12]);
        let carried = self.carried_variables();
        (0..statements).for_each(|_| self.statement(3));
        carried.iter().for_each(|variable| self.observe(&variable.text, &variable.ty));
        self.finish_function(&signature);
        self.indent = 0;
        self.line("}");
        self.scope.truncate(outer);
        signature.cost = self.cost;
        self.functions.push(signature);
    }

    /// Declares variables that live through a function: at times more than there are registers.
    fn carried_variables(&mut self) -> Vec<Variable> {
        let (first, count) = (self.scope.len(), self.pick(&[0, 2, 3, 3, 4, 6, 8, 30]));
        for _ in 0..count {
            let ty = if self.uses_vectors && self.one_in(3) { Type::Vector } else { self.scalar() };
            let (name, value) = (self.name("v"), self.expression(&ty, 0));
            self.line(format!("let mut {name}: {ty} = {value};"));
            self.declare(&name, &ty, true);
        }
        self.scope[first..].to_vec()
    }

    /// Operations on constants, which the optimiser folds and an unoptimised program runs.
    fn foldable_operations(&mut self) {
        let outside = (std::mem::take(&mut self.scope), std::mem::take(&mut self.functions));
        self.is_foldable = true;
        for _ in 0..24 {
            let integer = Integer { signed: self.rng.bool(), bits: self.pick(&[8, 16, 32, 64]) };
            let ty = if self.one_in(4) { self.scalar() } else { Type::Integer(integer) };
            let value = self.expression(&ty, 2);
            self.observe(&value, &ty);
        }
        ((self.scope, self.functions), self.is_foldable) = (outside, false);
    }

    fn finish_function(&mut self, signature: &Signature) {
        let leave = self.return_statement();
        if !signature.recurses {
            return self.line(leave);
        }
        self.line(format!("if depth == 0 {{ {leave} }}{}", crate::statements::STEP_MARK));
        let args = self.arguments(signature, 1);
        let call = format!(
            "{}{}(depth - 1, {args})",
            if signature.throws { "try " } else { "" },
            signature.name
        );
        let (operator, text) = (self.pick(&["+", "*", "^", "&", "-"]), call.clone());
        let text = match &signature.result {
            Some(ty @ Type::Integer(_)) => {
                format!("return {} {operator} {text};", self.expression(ty, 1))
            }
            Some(_) => format!("return {text};"),
            None => format!("{text};"),
        };
        self.line(text);
    }

    fn main(&mut self) {
        let last_act = self.edge_function();
        self.line("fn main() {");
        (self.indent, self.repeats, self.current) = (1, 1, None);
        self.line("set OPAQUE_ZERO = hide(0);");
        self.foldable_operations();
        for _ in 0..2 {
            self.cost = 0;
            self.statement(3);
            for signature in self.functions.clone() {
                self.call_statement(&signature);
                self.line("@print(\"{} \", SUM);");
            }
        }
        for variable in self.scope.clone() {
            self.observe(&variable.text, &variable.ty);
        }
        self.line("@print(\"{}\\n\", SUM);");
        last_act.iter().for_each(|line| self.line(line));
        self.indent = 0;
        self.line("}");
    }
}
