//! Random expressions and places. Each is in parentheses, or needs none.

use crate::generator::{BUDGET, Counter, Generator, Signature, Variable};
use crate::types::{Integer, MIN_LENGTH, Type, U32};

/// One operation in about this many is allowed to panic.
const RISK: u32 = 1500;

impl Generator {
    /// Bits near the edges of widths and immediates, or small, or any.
    fn interesting_bits(&mut self) -> u64 {
        let edge = 1u64 << self.pick(&[7, 8, 11, 12, 15, 16, 31, 32, 63]);
        match self.rng.u32(..if self.is_foldable { 6 } else { 8 }) {
            0 => edge.wrapping_add_signed(self.rng.i64(-2..=1)),
            1 => self.rng.i64(-4..0) as u64,
            2 => 1 << self.rng.u32(..64),
            3 => self.rng.u64(..) >> self.rng.u32(..64),
            4 if self.is_foldable => self.rng.u64(..),
            _ => self.rng.u64(..18),
        }
    }

    /// A constant expression, whose context must give its type.
    pub fn literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Integer(integer) => integer.wrap(self.interesting_bits()).to_string(),
            Type::Float(_) => format!(
                "{:?}",
                f64::from(self.rng.i32(-40..40)) / self.pick(&[1.0, 8.0, 10.0, 1e-9])
            ),
            Type::Bool => self.rng.bool().to_string(),
            Type::Vector => {
                format!("v128::make({}, {})", self.interesting_bits(), self.rng.u64(..))
            }
            _ => self.aggregate(ty, |g, part| g.literal(part)),
        }
    }

    fn aggregate(&mut self, ty: &Type, mut part: impl FnMut(&mut Self, &Type) -> String) -> String {
        match ty {
            Type::Record(_) | Type::Pair(_) => {
                let fields = self.fields(ty).to_vec().into_iter().enumerate();
                format!(
                    "({} {{ {} }})",
                    ty.to_string().replacen('<', "::<", 1),
                    self.list(fields, |g, (n, field)| format!("f{n}: {}", part(g, &field)))
                )
            }
            Type::Union(index) => {
                let variant = self.rng.usize(..self.unions[*index].len());
                let payload =
                    self.list(self.unions[*index][variant].clone(), |g, field| part(g, &field));
                if payload.is_empty() {
                    format!("{ty}::V{variant}")
                } else {
                    format!("{ty}::V{variant}({payload})")
                }
            }
            Type::Optional(_) if self.one_in(3) => "nil".to_owned(),
            Type::Optional(payload) => part(self, payload),
            Type::Array(element, length) if element.is_number() && self.one_in(2) => {
                format!("[{}]", self.list(0..*length, |g, _| g.literal(element)))
            }
            Type::Array(element, length) => format!("[{}; {length}]", part(self, element)),
            _ => unreachable!("scalars and slices have no parts"),
        }
    }

    /// An index that is within an array or slice, but for the rare one that is just past its end.
    pub fn index(&mut self, sequence: &str) -> String {
        if self.one_in(RISK) {
            return format!("{sequence}.len");
        }
        let counter = (!self.counters.is_empty() && !self.one_in(4))
            .then(|| self.pick(&self.counters.clone()));
        match counter {
            Some(Counter::Within(name, over, slack)) if over == sequence => {
                let (distance, sign) = (self.rng.u32(..=slack), self.pick(&['+', '-']));
                if self.one_in(5) {
                    format!("{sequence}.len - 1 - {name}")
                } else {
                    format!("{name} {sign} {distance}")
                }
            }
            Some(Counter::Below(name, limit)) if limit <= MIN_LENGTH => {
                let stride = self.rng.u32(1..=(MIN_LENGTH - 1) / (limit - 1).max(1));
                let start = self.rng.u32(..MIN_LENGTH - stride * (limit - 1))
                    + if self.one_in(RISK / 20) { 20 } else { 0 };
                let (stride, offset) = (self.small(stride), self.small(start));
                if self.one_in(5) {
                    format!("{} - {name}", self.small(MIN_LENGTH - 1))
                } else {
                    format!("{name} * {stride} + {offset}")
                }
            }
            _ if self.one_in(2) => self.rng.u32(..MIN_LENGTH).to_string(),
            _ if self.one_in(4) => {
                let ty = self.integer();
                format!(
                    "({} & 7) as {}",
                    self.expression(&ty, 0),
                    self.pick(&["usize", "i8", "i64"])
                )
            }
            _ => format!(
                "{} {}",
                self.expression(&U32, 0),
                self.pick(&[format!("% {sequence}.len"), "& 7".to_owned()])
            ),
        }
    }

    /// A `u32` that the compiler may or may not be able to see.
    pub fn small(&mut self, value: u32) -> String {
        match self.rng.u32(..4) {
            0 => format!("({value} + OPAQUE_ZERO)"),
            _ => format!("({value} as u32)"),
        }
    }

    /// Whether a value of type `outer` is or holds one that is wanted.
    fn holds(&self, outer: &Type, wanted: &dyn Fn(&Type) -> bool) -> bool {
        wanted(outer)
            || outer.element().is_some_and(|element| self.holds(element, wanted))
            || self.fields(outer).iter().any(|field| self.holds(field, wanted))
    }

    /// A place whose type is wanted. Recent variables are the likeliest roots.
    pub fn place(&mut self, wanted: &dyn Fn(&Type) -> bool, writable: bool) -> Option<Variable> {
        let may_write = |root: &Variable| root.writable || matches!(root.ty, Type::Slice(_));
        let roots = self
            .scope
            .iter()
            .filter(|root| (!writable || may_write(root)) && self.holds(&root.ty, wanted));
        let roots: Vec<&Variable> = roots.collect();
        let last = roots.len().checked_sub(1)?;
        let mut place = roots[last
            - self
                .rng
                .usize(..=last)
                .min(self.rng.usize(..=last))
                .min(self.rng.usize(..=last + 4))]
        .clone();
        while !wanted(&place.ty) {
            (place.text, place.ty) = match place.ty {
                Type::Record(_) | Type::Pair(_) => {
                    let fields = self
                        .fields(&place.ty)
                        .iter()
                        .cloned()
                        .enumerate()
                        .filter(|(_, ty)| self.holds(ty, wanted));
                    let (number, ty) = self.pick(&fields.collect::<Vec<_>>());
                    (format!("{}.f{number}", place.text), ty)
                }
                ty => {
                    (format!("{}[{}]", place.text, self.index(&place.text)), ty.element()?.clone())
                }
            };
        }
        Some(place)
    }

    /// A writable slice with these elements.
    pub fn slice(&mut self, element: &Type) -> String {
        let source = self
            .place(&|ty| ty.element() == Some(element), true)
            .expect("a static has each element type");
        match source.ty {
            Type::Array(_, length) => {
                let start = self.rng.u32(..=length - MIN_LENGTH);
                let end = self.rng.u32(start + MIN_LENGTH..=length);
                format!("&mut {}[{}..{}]", source.text, self.small(start), self.small(end))
            }
            _ => source.text,
        }
    }

    pub fn arguments(&mut self, signature: &Signature, depth: u32) -> String {
        self.list(&signature.params, |g, (ty, by_pointer)| match ty {
            Type::Slice(element) => g.slice(element),
            _ if *by_pointer => format!(
                "&mut {}",
                g.place(&|other| other == ty, true).expect("a static holds each type").text
            ),
            _ => g.expression(ty, depth),
        })
    }

    pub fn call(&mut self, signature: &Signature, depth: u32) -> String {
        self.cost += self.repeats * signature.cost;
        let levels = self.rng.u32(..4);
        let levels =
            if signature.recurses { format!("{}, ", self.small(levels)) } else { String::new() };
        let callee = if self.one_in(10) {
            format!("({}({}))", self.pick(&["same", "hide"]), signature.name)
        } else {
            signature.name.clone()
        };
        format!("{callee}({levels}{})", self.arguments(signature, depth))
    }

    /// A function that there are still steps left to call.
    pub fn callee(&mut self, wanted: impl Fn(&Signature) -> bool) -> Option<Signature> {
        let affordable = |signature: &&Signature| {
            self.cost + self.repeats * signature.cost < BUDGET && wanted(signature)
        };
        let candidates: Vec<Signature> =
            self.functions.iter().filter(affordable).cloned().collect();
        (!candidates.is_empty()).then(|| self.pick(&candidates))
    }

    /// An expression that has this type in any context.
    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let Some(deeper) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.rng.u32(..16) {
            0 | 1 => self.leaf(ty),
            2 => format!(
                "({} if {} else {})",
                self.expression(ty, deeper),
                self.expression(&Type::Bool, deeper),
                self.expression(ty, deeper)
            ),
            3 | 4
                if let Some(callee) =
                    self.callee(|f| f.result.as_ref() == Some(ty) && !f.throws) =>
            {
                self.call(&callee, deeper)
            }
            5 if let Some(optional) =
                self.place(&|other| *other == Type::Optional(ty.clone().into()), false) =>
            {
                format!("({} ?? {})", optional.text, self.expression(ty, deeper))
            }
            6 if self.indent > 0 && self.one_in(2) => self.match_expression(ty, deeper),
            7 | 8
                if self.uses_vectors
                    && self.indent > 0
                    && let Some(call) = self.vector_operation(ty, deeper) =>
            {
                call
            }
            _ => match ty {
                Type::Vector => self.vector(deeper),
                Type::Integer(integer) => self.integer_operation(*integer, deeper),
                Type::Float(_) => self.float_operation(ty, deeper),
                Type::Bool => self.condition(deeper),
                _ => format!(
                    "same::<{ty}>({})",
                    self.aggregate(ty, |g, part| g.expression(part, deeper))
                ),
            },
        }
    }

    /// A `match` on a pair, an optional or a text, with guards.
    fn match_expression(&mut self, ty: &Type, depth: u32) -> String {
        let (name, number) = (self.name("m"), self.integer());
        let (subject, patterns) = match self.rng.u32(..3) {
            0 => (
                self.expression(&Type::Optional(number.clone().into()), depth),
                ["1..=9".to_owned(), format!("?{name}")],
            ),
            1 => (
                self.expression(&Type::Pair([Type::Bool, number.clone()].into()), depth),
                ["Pair { f0: true, f1: 0..=5 }".to_owned(), format!("Pair {{ f1: {name}, .. }}")],
            ),
            _ => {
                let (end, [a, b, c]) =
                    (self.expression(&U32, 0), [(); 3].map(|()| self.expression(ty, depth)));
                let prongs = format!("case \"a\", \"abc\" => {a}, case \"\" => {b}, else => {c}");
                return format!("same::<{ty}>(match &\"abc\"[..{end} & 3] {{ {prongs} }})");
            }
        };
        let [first, last] = [(); 2].map(|()| self.expression(ty, depth));
        self.declare(&name, &number, false);
        let (guard, second) = (self.condition(0), self.expression(ty, depth));
        self.scope.pop();
        let [simple, binding] = patterns;
        let prongs = format!("case {simple} => {first}, case {binding} if {guard} => {second}");
        format!("same::<{ty}>(match {subject} {{ {prongs}, else => {last} }})")
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if self.is_foldable && !self.one_in(8) {
            return format!("same::<{ty}>({})", self.literal(ty));
        }
        let place = if self.one_in(5) { None } else { self.place(&|other| other == ty, false) };
        place.map_or_else(
            || format!("{}::<{ty}>({})", self.pick(&["same", "same", "hide"]), self.literal(ty)),
            |place| place.text,
        )
    }

    /// The right operand of an operator, which is often a bare literal.
    pub fn operand(&mut self, ty: &Type, depth: u32) -> String {
        if ty.is_number() && self.one_in(2) { self.literal(ty) } else { self.expression(ty, depth) }
    }

    fn integer_operation(&mut self, integer: Integer, depth: u32) -> String {
        let ty = &Type::Integer(integer);
        let a = self.expression(ty, depth);
        match self.rng.u32(..20) {
            0..=2 => {
                let source = self.scalar();
                format!("({} as {ty})", self.expression(&source, depth))
            }
            3 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.rng.u32(..integer.bits)),
            4 => {
                let count = self.integer();
                format!("({a} {} {})", self.pick(&["<<", ">>"]), self.expression(&count, depth))
            }
            5 => format!(
                "({a} {} {})",
                self.pick(&["/", "%"]),
                Some(self.literal(ty)).filter(|text| text != "0").unwrap_or("7".into())
            ),
            6 => format!(
                "({a} {} ({} | {}))",
                self.pick(&["/", "%"]),
                self.expression(ty, depth),
                u32::from(self.is_foldable || !self.one_in(RISK / 10))
            ),
            7 => format!("({}{a})", if integer.signed { self.pick(&["-", "~"]) } else { "~" }),
            8 => {
                format!("{}({a}, {})", self.pick(&["larger", "math::min"]), self.operand(ty, depth))
            }
            9 if !integer.signed => format!(
                "bits::{}({a}, {})",
                self.pick(&["rotl", "rotr"]),
                self.operand(&U32, depth)
            ),
            10 if !integer.signed => {
                format!("(bits::{}({a}) as {ty})", self.pick(&["clz", "ctz", "popcount"]))
            }
            11 if self.indent > 0
                && let Some(item) = self.place(&|ty| matches!(ty, Type::Record(_)), true) =>
            {
                format!("(weigh(&mut {}, {}) as {ty})", item.text, self.expression(&U32, 0))
            }
            _ => format!(
                "({a} {} {})",
                self.pick(&["+", "+", "-", "*", "&", "|", "^"]),
                self.operand(ty, depth)
            ),
        }
    }

    fn float_operation(&mut self, ty: &Type, depth: u32) -> String {
        let (a, source) = (self.expression(ty, depth), self.scalar());
        match self.rng.u32(..8) {
            0 | 1 if source.is_number() => format!("({} as {ty})", self.expression(&source, depth)),
            2 => format!(
                "{}({a})",
                self.pick(&["-same", "math::abs", "math::sqrt", "math::floor", "math::trunc"])
            ),
            _ => format!("({a} {} {})", self.pick(&["+", "-", "*", "/"]), self.operand(ty, depth)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = if self.one_in(6) { self.any_type() } else { self.scalar() };
        match self.rng.u32(..6) {
            0 => format!("(not {})", self.expression(&Type::Bool, depth)),
            1 => format!(
                "({} {} {})",
                self.condition(depth / 2),
                self.pick(&["and", "or"]),
                self.condition(depth / 2)
            ),
            _ => {
                let operators = if ty.is_number() {
                    &["==", "!=", "<", "<=", ">", ">="][..]
                } else {
                    &["==", "!="]
                };
                format!(
                    "({} {} {})",
                    self.expression(&ty, depth),
                    self.pick(operators),
                    self.operand(&ty, depth)
                )
            }
        }
    }
}
