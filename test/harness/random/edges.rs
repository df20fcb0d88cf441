//! The last act of a random program: it walks up to the edge of a slice, to test check removal.
//!
//! A function indexes slices under guards and loops that may be just too weak. Its arguments move
//! by one at each call, so the first access to fail does so by one, and must panic.

use crate::generator::Generator;
use crate::statements::STEP_MARK;
use crate::types::{Integer, MIN_LENGTH, Type, U32};

const COMPARISONS: [&str; 7] = ["<", "<", "<=", "<=", ">", ">=", "!="];

/// The type of the indexes, and the terms of that type that are in scope.
struct Terms {
    ty: Type,
    variables: Vec<String>,
}

impl Generator {
    /// Writes the function, and gives the statements that call it.
    pub fn edge_function(&mut self) -> Vec<String> {
        let element = self.integer();
        let other = Integer { signed: self.rng.bool(), bits: self.pick(&[8, 16, 32, 32, 64]) };
        let ty = self.pick(&[U32, U32, Type::Integer(other)]);
        let hint = self.pick(&["", "@noinline "]);
        let params = format!("a: &mut [{element}], b: &mut [{element}], x: {ty}, y: {ty}");
        self.line(format!("static DOZEN: [{element}; {MIN_LENGTH}] = [1; {MIN_LENGTH}];"));
        self.line(format!("{hint}fn edge({params}) -> {element} {{"));
        self.indent = 1;
        self.line(format!("let mut total: {element} = 0;"));
        let mut terms = Terms { ty: ty.clone(), variables: vec!["x".into(), "y".into()] };
        (0..self.rng.u32(1..3)).for_each(|_| self.edge_statement(&mut terms, 2));
        self.line("return total;");
        self.indent = 0;
        self.line("}");

        let [a, b] = [(); 2].map(|()| self.slice(&element));
        let [x, y] = [(); 2].map(|()| {
            format!(
                "hide::<{ty}>({}) {} k",
                self.rng.u32(2..MIN_LENGTH - 2),
                self.pick(&['+', '-', '+'])
            )
        });
        let y = if self.one_in(3) { y.replace(" k", " 0") } else { y };
        vec![
            format!("for k in 0..(30 as {ty}) {{"),
            format!("    @print(\"{{}} \", edge({a}, {b}, {x}, {y}));"),
            "}".to_owned(),
        ]
    }

    fn length(&mut self, terms: &Terms) -> String {
        format!("({}.len as {})", self.pick(&["a", "a", "b"]), terms.ty)
    }

    /// The innermost variable is the likeliest.
    fn variable(&mut self, terms: &Terms) -> String {
        let count = terms.variables.len();
        terms.variables[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    fn near(&mut self, term: String) -> String {
        match self.rng.u32(..6) {
            0 => format!("({term} + {})", self.rng.u32(1..3)),
            1 => format!("({term} - {})", self.rng.u32(1..3)),
            _ => term,
        }
    }

    fn bound(&mut self, terms: &Terms) -> String {
        let term = match self.rng.u32(..8) {
            0 => format!("({} as {})", self.pick(&[0, 1, MIN_LENGTH, MIN_LENGTH + 1]), terms.ty),
            1 | 2 => self.variable(terms),
            3 => format!("math::min({}, {})", self.variable(terms), self.length(terms)),
            _ => self.length(terms),
        };
        self.near(term)
    }

    fn edge_index(&mut self, terms: &Terms) -> String {
        let variable = self.variable(terms);
        let term = match self.rng.u32(..14) {
            0 => format!("({} - {variable})", self.length(terms)),
            1 => format!("({variable} % {})", self.bound(terms)),
            2 => format!("({variable} & {})", self.bound(terms)),
            3 => {
                format!("(({variable} + {}) {})", self.variable(terms), self.pick(&["/ 2", ">> 1"]))
            }
            4 => format!("({variable} * 2)"),
            5 => format!("({variable} - {})", self.variable(terms)),
            _ => variable,
        };
        self.near(term)
    }

    fn edge_access(&mut self, index: &str, mark: &str) {
        let [one, other] = [(); 2].map(|()| self.pick(&["a", "a", "b"]));
        let operator = self.pick(&["+", "^", "*", "|"]);
        let text = match self.rng.u32(..4) {
            0 => format!("set {one}[{index}] {operator}= 3;"),
            1 => format!("set {one}[{index}] = {other}[{index}] {operator} 5;"),
            _ => format!("set total += {one}[{index}];"),
        };
        self.line(text + mark);
    }

    fn edge_statement(&mut self, terms: &mut Terms, depth: u32) {
        match self.rng.u32(..if depth == 0 { 5 } else { 14 }) {
            0 => {
                let (start, end) = (self.edge_index(terms), self.bound(terms));
                self.line(format!("note((&a[{start}..{end}]).len as u64);"));
            }
            1..=4 => {
                let index = self.edge_index(terms);
                self.edge_access(&index, "");
            }
            5..=8 => {
                let (variable, bound) = (self.variable(terms), self.bound(terms));
                let (variable, comparison) = (self.near(variable), self.pick(&COMPARISONS));
                self.line(format!("if {variable} {comparison} {bound} {{"));
                self.indent += 1;
                self.edge_statement(terms, depth - 1);
                self.indent -= 1;
                self.line("}");
            }
            _ => self.edge_walk(terms, depth - 1),
        }
    }

    /// Each turn indexes with the counter, so a loop that runs away soon panics.
    fn edge_walk(&mut self, terms: &mut Terms, depth: u32) {
        let (name, bound) = (self.name("e"), self.bound(terms));
        let low =
            if self.rng.bool() { self.variable(terms) } else { self.rng.u32(..3).to_string() };
        let (ty, step) = (terms.ty.clone(), self.pick(&[1, 1, 1, 2, 3]));
        if self.one_in(4) {
            return self.chase(terms, &name);
        }
        let (first, test, sign) = match self.rng.u32(..5) {
            0 | 1 => (&low, format!("{} {bound}", self.pick(&["<", "<", "<=", "!="])), Some('+')),
            2 => (&bound, format!("{} {low}", self.pick(&[">", ">=", "!="])), Some('-')),
            _ => (&low, format!("{}{bound}", self.pick(&["..", "..", "..="])), None),
        };
        if sign.is_some() {
            self.line(format!("let mut {name}: {ty} = {first};"));
            self.line(format!("while {name} {test} {{"));
        } else {
            self.line(format!("for {name} in {first}{test} {{"));
        }
        self.indent += 1;
        let step = sign.map(|sign| format!("set {name} {sign}= {step};{STEP_MARK}"));
        let (before, after) = if sign == Some('-') { (step, None) } else { (None, step) };
        before.into_iter().for_each(|step| self.line(step));
        let index = self.near(name.clone());
        self.edge_access(&index, STEP_MARK);
        terms.variables.push(name);
        (0..self.rng.u32(..2)).for_each(|_| self.edge_statement(terms, depth));
        terms.variables.pop();
        after.into_iter().for_each(|step| self.line(step));
        self.indent -= 1;
        self.line("}");
    }

    /// A loop whose limit is a known one in the first turn only, so that its counter may wrap.
    fn chase(&mut self, terms: &Terms, name: &str) {
        let (ty, limit, step) = (&terms.ty, self.name("e"), self.rng.u32(1..4));
        let (first, known, test, sign) = match self.rng.bool() {
            true => (MIN_LENGTH - 1, 4, self.pick(&[">", ">="]), '-'),
            false => (0, MIN_LENGTH - 1, self.pick(&["<", "<="]), '+'),
        };
        let mut variables = [(name, first), (limit.as_str(), known)];
        self.rng.shuffle(&mut variables);
        for (variable, value) in variables {
            self.line(format!("let mut {variable}: {ty} = {value};"));
        }
        let later = self.bound(terms);
        self.line(format!("while {name} {test} {limit} {{"));
        self.indent += 1;
        self.line(format!("set total += DOZEN[{name}];{STEP_MARK}"));
        self.line(format!("set {name} {sign}= {step}; set {limit} = {later};{STEP_MARK}"));
        self.indent -= 1;
        self.line("}");
    }
}
