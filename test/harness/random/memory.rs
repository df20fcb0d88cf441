//! Random statements on memory: second names for a place, raw pointers, the heap and containers.

use crate::generator::Generator;
use crate::types::{MIN_LENGTH, Type, U32};

impl Generator {
    pub fn memory_statement(&mut self) {
        let (name, ty) = (self.name("q"), self.scalar());
        match self.rng.u32(..19) {
            0..=3 => {
                let slice = self.slice(&ty);
                self.line(format!("let {name}: &mut [{ty}] = {slice};"));
                self.declare(&name, &Type::Slice(ty.into()), false);
            }
            4..=8 => self.pointer(&name, &ty),
            9 | 10 => self.raw_pointer(&name),
            11 | 12 => self.bulk(&ty),
            13 | 14 => self.element_loop(&name, &ty),
            16 | 17 => self.variant_loop(&name),
            _ if self.uses_heap && self.repeats <= MIN_LENGTH => self.container(&name),
            _ => self.pointer(&name, &ty),
        }
    }

    fn pointer(&mut self, name: &str, ty: &Type) {
        let [a, b] = [(); 2].map(|()| {
            self.place(&|other| other == ty, true).expect("a static holds each scalar").text
        });
        let choice = self.expression(&Type::Bool, 0);
        let value = match self.rng.u32(..6) {
            0 => return self.line(format!("mem::swap(&mut {a}, &mut {b});")),
            1 => format!("&mut {a} if {choice} else &mut {b}"),
            2 => format!("maybe(&mut {a}, {choice}) ?? &mut {b}"),
            _ => format!("&mut {a}"),
        };
        self.line(format!("let {name}: &mut {ty} = {value};"));
        self.declare(&format!("(*{name})"), ty, true);
    }

    /// Views integers as their bytes, which the optimiser must allow for.
    fn raw_pointer(&mut self, name: &str) {
        let element = self.integer();
        let (slice, [from, to]) =
            (self.slice(&element), [(); 2].map(|()| self.rng.u32(..MIN_LENGTH)));
        let (from, to, value) = (self.small(from), self.small(to), self.expression(&U32, 1));
        let pointer = format!("let {name} = ({slice}).ptr as *unsafe mut u8;");
        self.line(format!(
            "unsafe {{ {pointer} set *({name} + {to}) = *({name} + {from}) ^ {value} as u8; }}"
        ));
    }

    fn bulk(&mut self, element: &Type) {
        let ([a, b], count) = ([(); 2].map(|()| self.slice(element)), self.rng.u32(..=MIN_LENGTH));
        let end = self.small(count);
        self.cost += self.repeats * MIN_LENGTH;
        let text = match self.rng.u32(..3) {
            0 => format!("try! mem::copy({a}, &({b})[..{end}]);"),
            1 => format!("mem::fill(&mut ({a})[..{end}], {});", self.expression(element, 1)),
            _ => format!("note((&({a})[..{end}] == &({b})[..{count}]) as u64);"),
        };
        self.line(text);
    }

    /// A loop of the kind that is vectorised, over slices that may overlap.
    fn element_loop(&mut self, name: &str, element: &Type) {
        let operators: &[&str] = match element {
            Type::Integer(_) => &["+", "-", "*", "&", "|", "^"],
            Type::Float(_) => &["+", "-", "*", "/"],
            _ => return,
        };
        let slices = self.list(0..3, |g, _| g.slice(element));
        let (function, factor) = (self.name("kernel"), self.expression(element, 0));
        let [outer, inner, fold] = [(); 3].map(|()| self.pick(operators));
        let value = format!("b[i] {outer} ({} {inner} k)", self.pick(&["a[i]", "c[i]", "k"]));
        let body = match self.rng.u32(..4) {
            0 => format!("set total {fold}= {value};"),
            1 => format!("set a[i] = {value}; set total {fold}= c[i];"),
            2 => format!("set a[i] = larger({value}, c[i]);"),
            _ => format!("set a[i] = {value};"),
        };
        let (slice, start) = (format!("&mut [{element}]"), self.rng.u32(..2));
        self.appendix += &format!(
            "fn {function}(a: {slice}, b: {slice}, c: {slice}, k: {element}) -> {element} {{
    let mut total = k;
    for i in {start}..math::min(a.len, math::min(b.len, c.len)) {{ {body} }}
    return total;
}}\n"
        );
        self.cost += self.repeats * 2 * MIN_LENGTH;
        self.line(format!("let {name} = {function}({slices}, {factor});"));
        self.observe(name, element);
    }

    /// A loop that treats the same bytes as another type for each variant of a union.
    fn variant_loop(&mut self, name: &str) {
        let mut prongs = ["Count(ref mut n)", "Wide(_, ref mut n)", "Real(ref mut n)"].to_vec();
        prongs.extend([
            "Halves(ref mut n, _)",
            "Wide(ref mut n, _)",
            "Small(ref mut n)",
            "Text(s)",
        ]);
        self.rng.shuffle(&mut prongs);
        let mut body = String::new();
        for prong in &prongs[..self.rng.usize(2..6)] {
            let actions: &[&str] = match *prong {
                "Text(s)" => &["set total += s.len as u64;", "set total += s[i & 1] as u64;"],
                _ => &[
                    "set *n += 3;",
                    "bump(n, i);",
                    "set total += *n as u64 >> 1;",
                    "set total += *n as u64; bump(n, 1);",
                    "set *n = 0; set *item = Mixed::Real(0.0);",
                    "set *n = 7; set total += peek(n) as u64; set *item = Mixed::Count(0);",
                    "for _ in 0..hide(2) { set total = total * 3 + *n as u64; }",
                ],
            };
            let action = self.pick(actions);
            body += &format!("        if let case Mixed::{prong} = *item {{ {action} }}\n");
        }
        let function = self.name("kernel");
        self.appendix += &format!(
            "@noinline fn {function}(item: &mut Mixed, count: u32) -> u64 {{
    let mut total: u64 = 0;
    for i in 0..count {{\n{body}    }}
    return total;
}}\n"
        );
        self.cost += self.repeats * 60;
        let values =
            "Text(\"abc\"), Count(5), Wide(1, 0xF0000000), Real(0.5), Halves(7, 9), Small(1)";
        let values = self.list(values.split_inclusive("), "), |_, value| {
            format!("Mixed::{}", value.trim_end_matches(", "))
        });
        let calls = format!("note({function}(&mut own, 3)); note({function}(&mut own, 2));");
        self.line(format!("for {name} in [{values}] {{ let mut own = {name}; {calls} }}"));
    }

    /// Fills something on the heap, which moves, and reads it back.
    fn container(&mut self, name: &str) {
        let (ty, item) = (self.any_type(), self.name("h"));
        let [a, b] = [(); 2].map(|()| format!("same::<{ty}>({})", self.expression(&ty, 1)));
        self.cost += self.repeats * 40;
        let head = match self.rng.u32(..3) {
            0 => {
                self.line(format!("let {name} = heap::new({a});"));
                self.line(format!("defer unsafe {{ heap::free({name}); }}"));
                return self.declare(&format!("(*{name})"), &ty, true);
            }
            1 => {
                self.line(format!("let mut {name}: Map<u32, {ty}> = Map {{}};"));
                let keys = [(); 3].map(|()| format!("{} & 1", self.expression(&U32, 0)));
                self.line(format!("{name}.put({}, {a}); {name}.put({}, {b});", keys[0], keys[1]));
                format!("if let {item} = {name}.remove({})", keys[2])
            }
            _ => {
                self.line(format!("let mut {name} = same(pushed(pushed(Vec {{}}, {a}), {b}));"));
                let pops = format!("while let {item} = {name}.pop()");
                self.pick(&[pops, format!("for {item} in {name}")])
            }
        };
        self.line(format!("defer {name}.free();"));
        self.observe_under(&head, &[(item, ty)]);
    }
}
