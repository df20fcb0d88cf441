//! Random statements. Each starts a line, and a block's closing brace has one of its own.

use crate::generator::{Counter, Generator, Signature, Variable};
use crate::types::{Integer, MIN_LENGTH, Type, U32};

/// Ends a line that makes a loop or a recursion end.
pub const STEP_MARK: &str = " // step";
/// A statement that may run more often than this holds no further loop.
const MAX_REPEATS: u32 = 200;
/// The length of the longest array.
const MAX_LENGTH: u32 = 32;

impl Generator {
    pub fn declare(&mut self, text: &str, ty: &Type, writable: bool) {
        self.scope.push(Variable { text: text.to_owned(), ty: ty.clone(), writable });
    }

    /// Writes `head {` and some statements. `open` declares what the head binds.
    fn block(&mut self, head: &str, depth: u32, open: impl FnOnce(&mut Self)) {
        let (scope, counters) = (self.scope.len(), self.counters.len());
        self.line(format!("{head} {{"));
        self.indent += 1;
        open(self);
        (0..self.pick(&[1, 1, 2, 3])).for_each(|_| self.statement(depth));
        self.indent -= 1;
        self.scope.truncate(scope);
        self.counters.truncate(counters);
    }

    fn closed_block(&mut self, head: &str, depth: u32, open: impl FnOnce(&mut Self)) {
        self.block(head, depth, open);
        self.line("}");
    }

    pub fn statement(&mut self, depth: u32) {
        self.cost += self.repeats;
        match self.rng.u32(..if depth == 0 { 12 } else { 24 }) {
            0 | 1 => self.definition(),
            2 | 6 => self.memory_statement(),
            8 => self.exchange(),
            7 if self.uses_vectors => self.vector_store(),
            3 if let Some(callee) = self.callee(|_| true) => self.call_statement(&callee),
            4 => {
                let ty =
                    if self.uses_vectors && self.one_in(2) { Type::Vector } else { self.scalar() };
                let value = self.expression(&ty, 3);
                self.observe(&value, &ty);
            }
            5 if self.one_in(2) => self.early_exit(),
            12..=14 => self.conditional(depth - 1),
            15 => self.integer_match(depth - 1),
            16 => self.union_match(depth - 1),
            17 => self.deferred(),
            18.. if self.repeats <= MAX_REPEATS => self.any_loop(depth - 1),
            _ => {
                let text = self.assignment();
                self.line(text);
            }
        }
    }

    fn definition(&mut self) {
        let (name, ty, writable) = (self.name("v"), self.local_type(), !self.one_in(3));
        let (value, head) = (self.expression(&ty, 2), if writable { "let mut" } else { "let" });
        let text = match self.rng.u32(..8) {
            0 => {
                let (condition, other) = (self.expression(&Type::Bool, 1), self.expression(&ty, 1));
                let sets = format!("{{ set {name} = {value}; }} else {{ set {name} = {other}; }}");
                format!("{head} {name}: {ty}; if {condition} {sets}")
            }
            1 if self.current.is_some() && !matches!(ty, Type::Optional(_)) => {
                let (rarely, leave) = (self.expression(&U32, 0), self.return_statement());
                let optional = format!("same::<?{ty}>({value} if {rarely} % 8 != 3 else nil)");
                format!("{head} {name} = {optional} else {{ {leave} }};")
            }
            _ => format!("{head} {name}: {ty} = {value};"),
        };
        self.line(text);
        self.declare(&name, &ty, writable);
    }

    /// Uses a variable's old value after its new one is made, so that both need a register.
    fn exchange(&mut self) {
        let (ty, old) = (self.integer(), self.name("v"));
        let [a, b] = [(); 2].map(|()| {
            let variables = self.scope.iter().filter(|it| it.writable && it.ty == ty);
            self.rng.choice(variables.map(|it| it.text.clone()).collect::<Vec<_>>())
        });
        let (Some(a), Some(b)) = (a, b) else { return };
        let (step, operator) = (self.operand(&ty, 0), self.pick(&["=", "^=", "+=", "-="]));
        self.line(format!("let {old} = {a}; set {a} += {step}; set {b} {operator} {old};"));
    }

    pub fn assignment(&mut self) -> String {
        let wanted = if self.one_in(3) { self.local_type() } else { self.scalar() };
        let Some(Variable { text, ty, .. }) = self.place(&|ty| *ty == wanted, true) else {
            return "note(1);".into();
        };
        let operator = match ty {
            Type::Integer(_) => {
                self.pick(&["=", "=", "+=", "+=", "-=", "*=", "^=", "|=", "&=", ">>="])
            }
            Type::Float(_) => self.pick(&["=", "+=", "*="]),
            _ => "=",
        };
        let depth = self.rng.u32(..3);
        format!("set {text} {operator} {};", self.expression(&ty, depth))
    }

    /// Adds every part of a value to the checksum.
    pub fn observe(&mut self, value: &str, ty: &Type) {
        let name = self.name("o");
        match ty {
            Type::Integer(_) | Type::Bool => self.line(format!("note({value} as u64);")),
            Type::Float(_) => self.line(format!("note(({value} * 64.0) as i64 as u64);")),
            Type::Vector => (0..2).for_each(|lane| {
                self.line(format!("note(i64x2::extractLane({value}, {lane}) as u64);"))
            }),
            Type::Optional(inner) => self
                .observe_under(&format!("if let {name} = {value}"), &[(name, (**inner).clone())]),
            Type::Array(inner, _) | Type::Slice(inner) => {
                self.observe_under(&format!("for {name} in {value}"), &[(name, (**inner).clone())])
            }
            Type::Record(_) | Type::Pair(_) => {
                for (number, ty) in self.fields(ty).to_vec().iter().enumerate() {
                    self.observe(&format!("{value}.f{number}"), ty);
                }
            }
            Type::Union(index) => {
                self.line(format!("note(@name({value})[1] as u64);"));
                let variant = self.rng.usize(..self.unions[*index].len());
                let (pattern, bound) = self.variant_pattern(*index, variant);
                self.observe_under(&format!("if let case {pattern} = {value}"), &bound);
            }
        }
    }

    /// Writes a block that observes what its head binds.
    pub fn observe_under(&mut self, head: &str, bound: &[(String, Type)]) {
        self.line(format!("{head} {{"));
        self.indent += 1;
        bound.iter().for_each(|(name, ty)| self.observe(name, ty));
        self.indent -= 1;
        self.line("}");
    }

    fn variant_pattern(&mut self, union: usize, variant: usize) -> (String, Vec<(String, Type)>) {
        let bound: Vec<_> = self.unions[union][variant]
            .clone()
            .into_iter()
            .map(|ty| (self.name("b"), ty))
            .collect();
        let names = self.list(&bound, |_, (name, _)| name.clone());
        (
            format!(
                "U{union}::V{variant}{}",
                if bound.is_empty() { names } else { format!("({names})") }
            ),
            bound,
        )
    }

    pub fn call_statement(&mut self, callee: &Signature) {
        let (call, name) = (self.call(callee, 1), self.name("r"));
        let passes_on =
            self.current.as_ref().is_some_and(|current| current.throws) && self.one_in(2);
        let Some(ty) = &callee.result else {
            let fault = " catch e as Fault { note(e as u64); }";
            let excuse = " catch e as Excuse { note(e.code + e.detail[2] as u64); }";
            let both = format!("{fault}{excuse}");
            let handler = if passes_on { self.pick(&["", fault, excuse]) } else { &both };
            return self.line(if callee.throws {
                format!("try {call}{handler};")
            } else {
                format!("{call};")
            });
        };
        let value = match callee.throws {
            false => call,
            true if passes_on => format!("try {call}"),
            true => format!("try? {call} ?? {}", self.expression(ty, 0)),
        };
        self.line(format!("let {name}: {ty} = {value};"));
        self.observe(&name, ty);
        self.declare(&name, ty, false);
    }

    pub fn return_statement(&mut self) -> String {
        match self.current.clone().and_then(|current| current.result) {
            Some(ty) => format!("return {};", self.expression(&ty, 2)),
            None => "return;".to_owned(),
        }
    }

    fn early_exit(&mut self) {
        let exit = match &self.current {
            _ if !self.labels.is_empty() && self.rng.u32(..4) > 0 => {
                format!(
                    "{} {};",
                    self.pick(&["break", "continue"]),
                    self.pick(&self.labels.clone())
                )
            }
            Some(current) if current.throws && self.rng.bool() => {
                format!("throw Fault::{};", self.pick(&["Low", "High"]))
            }
            Some(current) if current.throws && self.rng.bool() => {
                let code = self.expression(&U32, 1);
                format!("throw Excuse {{ code: {code}, detail: [-2; 3] }};")
            }
            Some(_) => self.return_statement(),
            None => return,
        };
        let condition = self.expression(&Type::Bool, 2);
        self.line(format!("if {condition} {{ {exit} }}"));
    }

    fn conditional(&mut self, depth: u32) {
        let optional =
            self.place(&|ty| matches!(ty, Type::Optional(_)), false).filter(|_| self.one_in(4));
        if let Some(Variable { text, ty: Type::Optional(payload), .. }) = optional {
            let name = self.name("b");
            self.block(&format!("if let {name} = {text}"), depth, |g| {
                g.declare(&name, &payload, false)
            });
        } else {
            let condition = self.expression(&Type::Bool, 2);
            self.block(&format!("if {condition}"), depth, |_| {});
        }
        if self.rng.bool() {
            self.block("} else", depth, |_| {});
        }
        self.line("}");
    }

    fn integer_match(&mut self, depth: u32) {
        let ty = self.integer();
        let (subject, gap) = (self.expression(&ty, 1), self.pick(&[1, 1, 2, 9]));
        let reduction = self.pick(&["", " % 16", " & 7"]);
        self.line(format!("match {subject}{reduction} {{"));
        self.indent += 1;
        let mut key = if matches!(ty, Type::Integer(Integer { signed: true, .. })) {
            -3
        } else {
            self.rng.i32(0..3)
        };
        for _ in 0..self.rng.u32(1..8) {
            let last = key + self.pick(&[0, 0, 0, 1, 3]);
            self.closed_block(&format!("case {key}..={last} =>"), depth / 2, |_| {});
            key = last + gap;
        }
        self.closed_block("else =>", depth / 2, |_| {});
        self.indent -= 1;
        self.line("}");
    }

    fn union_match(&mut self, depth: u32) {
        let union = self.rng.usize(..self.unions.len());
        let subject = self.expression(&Type::Union(union), 1);
        self.line(format!("match {subject} {{"));
        self.indent += 1;
        let (count, partial) = (self.unions[union].len(), self.one_in(3));
        for variant in usize::from(partial)..count {
            let (pattern, bound) = self.variant_pattern(union, variant);
            self.closed_block(&format!("case {pattern} =>"), depth / 2, |g| {
                bound.iter().for_each(|(name, ty)| g.declare(name, ty, false))
            });
        }
        if partial {
            self.closed_block("else =>", depth / 2, |_| {});
        }
        self.indent -= 1;
        self.line("}");
    }

    fn deferred(&mut self) {
        let outside = (self.current.take(), std::mem::take(&mut self.labels));
        let throws = outside.0.as_ref().is_some_and(|current| current.throws);
        self.closed_block(
            if throws && self.rng.clone().bool() { "errdefer" } else { "defer" },
            0,
            |_| {},
        );
        (self.current, self.labels) = outside;
    }

    fn any_loop(&mut self, depth: u32) {
        let (label, name, repeats) = (self.name("l"), self.name("i"), self.repeats);
        let over = self.place(&|ty| ty.element().is_some(), true).expect("some static is an array");
        let kind = self.rng.u32(..8);
        self.repeats *= if kind < 3 { MAX_LENGTH } else { MIN_LENGTH };
        self.labels.push(label.clone());
        match kind {
            0 => {
                let (element, by_ref) =
                    (over.ty.element().expect("it was chosen for that"), self.rng.bool());
                let (binding, text) = if by_ref {
                    (format!("ref mut {name}"), format!("(*{name})"))
                } else {
                    (name.clone(), name)
                };
                self.closed_block(
                    &format!("{label}: for {binding} in {}", over.text),
                    depth,
                    |g| g.declare(&text, element, by_ref),
                );
            }
            1 | 2 => {
                let slack = self.rng.u32(..3);
                let head = format!("{label}: for {name} in {slack}..{}.len - {slack}", over.text);
                self.closed_block(&head, depth, |g| {
                    g.count_with(&name, Counter::Within(name.clone(), over.text, slack))
                });
            }
            3 => self.edge_loop(&label, &name, depth),
            4 | 5 => self.while_loop(&label, &name, depth),
            _ => {
                let (start, limit) = (self.rng.u32(..3), self.rng.u32(1..=MIN_LENGTH));
                let end = if self.one_in(4) {
                    format!("={}", self.small(limit - 1))
                } else {
                    self.small(limit)
                };
                let head = format!("{label}: for {name} in {}..{end}", self.small(start));
                self.closed_block(&head, depth, |g| {
                    g.count_with(&name, Counter::Below(name.clone(), limit))
                });
            }
        }
        self.labels.pop();
        self.repeats = repeats;
    }

    fn count_with(&mut self, name: &str, counter: Counter) {
        self.declare(name, &U32, false);
        self.counters.push(counter);
    }

    /// A short range of any integer type, which may start anywhere and so wrap.
    fn edge_loop(&mut self, label: &str, name: &str, depth: u32) {
        let (ty, start) = (self.integer(), self.name("s"));
        let first = self.expression(&ty, 0);
        self.line(format!("let {start}: {ty} = {first};"));
        let head = format!(
            "{label}: for {name} in {start}{}{start} + {}",
            self.pick(&["..", "..="]),
            self.rng.u32(..10)
        );
        self.closed_block(&head, depth, |g| g.declare(name, &ty, false));
    }

    /// The counter moves first, so that `continue` cannot skip its step.
    fn while_loop(&mut self, label: &str, name: &str, depth: u32) {
        let (counter, limit, step) =
            (self.name("c"), self.rng.u32(1..=MIN_LENGTH), self.pick(&[1, 1, 2, 3]));
        let (bound, rises) = (self.small(limit), self.rng.bool());
        let (first, mut test, moves) = match rises {
            true => (
                "0".to_owned(),
                format!("{counter} < {bound}"),
                format!("let {name} = {counter}; set {counter} += {step};"),
            ),
            false => (
                bound,
                format!("{counter} >= {step}"),
                format!("set {counter} -= {step}; let {name} = {counter};"),
            ),
        };
        if self.one_in(3) {
            test = format!("{test} and {}", self.expression(&Type::Bool, 1));
        }
        self.line(format!("let mut {counter}: u32 = {first};"));
        self.closed_block(&format!("{label}: while {test}"), depth, |g| {
            g.line(moves + STEP_MARK);
            g.count_with(name, Counter::Below(name.to_owned(), limit));
        });
        self.declare(&counter, &U32, false);
    }
}
