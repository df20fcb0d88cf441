//! Random uses of `std::simd`, whose functions are read from its source.

use std::sync::LazyLock;

use crate::generator::Generator;
use crate::types::{Integer, MIN_LENGTH, Type};

/// Each module that has lanes, with their number.
const SHAPES: [(&str, u32); 6] =
    [("i8x16", 16), ("i16x8", 8), ("i32x4", 4), ("i64x2", 2), ("f32x4", 4), ("f64x2", 2)];

/// Targets may differ in the bits of a NaN, so these functions clear such lanes.
pub const PRELUDE: &str = "use std::simd::{v128, i8x16, i16x8, i32x4, i64x2, f32x4, f64x2};
fn f32x4Numbers(a: v128) -> v128 { return v128::bitAnd(a, f32x4::eq(a, a)); }
fn f64x2Numbers(a: v128) -> v128 { return v128::bitAnd(a, f64x2::eq(a, a)); }
";

/// A function of `std::simd` that takes and gives only values.
struct Operation {
    module: &'static str,
    lanes: u32,
    name: String,
    params: Vec<(String, Type)>,
    result: Type,
}

static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let of_module = |(module, lanes): (&'static str, u32)| {
        let source = std::fs::read_to_string(format!("lib/std/simd/{module}.rad"));
        let source = source.expect("the tests run in the repository");
        let heads = source.split("export fn ").skip(1);
        heads.filter_map(|head| Operation::parse(module, lanes, head)).collect::<Vec<_>>()
    };
    SHAPES.into_iter().chain([("v128", 16)]).flat_map(of_module).collect()
});

impl Operation {
    fn parse(module: &'static str, lanes: u32, head: &str) -> Option<Operation> {
        let (name, rest) = head.split_once('{')?.0.split_once('(')?;
        let (params, result) = rest.split_once(") -> ")?;
        let params = params.split_terminator(',').filter_map(|param| param.split_once(':'));
        let params = params.map(|(name, ty)| Some((name.trim().to_owned(), Type::named(ty)?)));
        let (params, result) = (params.collect::<Option<_>>()?, Type::named(result)?);
        Some(Operation { module, lanes, name: name.to_owned(), params, result })
    }
}

/// Wraps the result of a function, if it may hold a NaN that a target made.
fn without_nan(module: &str, name: &str, call: String) -> String {
    let compares = ["eq", "ne", "lt", "le", "gt", "ge"].contains(&name);
    if module.starts_with('f') && !compares { format!("{module}Numbers({call})") } else { call }
}

/// The module for slices of this element, the suffix of its `load` and `store`, and its lanes.
fn access(element: &Type) -> Option<(String, &'static str, u32)> {
    let (kind, suffix, bits) = match *element {
        Type::Integer(Integer { signed, bits }) => ('i', if signed { "" } else { "U" }, bits),
        Type::Float(bits) => ('f', "", bits),
        _ => return None,
    };
    Some((format!("{kind}{bits}x{}", 128 / bits), suffix, 128 / bits))
}

impl Generator {
    /// A call of a function that gives this type, if there is one.
    pub fn vector_operation(&mut self, result: &Type, depth: u32) -> Option<String> {
        let operation = self
            .rng
            .choice(OPERATIONS.iter().filter(|it| it.result == *result).collect::<Vec<_>>())?;
        let Operation { module, lanes, name, params, .. } = operation;
        let args = self.list(params, |g, (param, ty)| match ty {
            Type::Vector => g.expression(ty, depth),
            _ if param == "lane" => g.rng.u32(..lanes).to_string(),
            _ if name == "shuffle" => g.rng.u32(..32).to_string(),
            _ if params.len() > 4 && !g.one_in(4) => g.literal(ty),
            _ => g.operand(ty, depth / 2),
        });
        let call = format!("{module}::{name}({args})");
        Some(if *result == Type::Vector { without_nan(module, name, call) } else { call })
    }

    /// The module and suffix of an access to a whole vector, and its slice and index.
    fn vector_place(&mut self) -> Option<(String, &'static str, String)> {
        let element = self.scalar();
        let (module, suffix, lanes) = access(&element)?;
        let (slice, last) = match MIN_LENGTH.checked_sub(lanes) {
            Some(last) => (self.slice(&element), last),
            None => (format!("&mut {}", self.long_array(&element)), 2 * MIN_LENGTH - lanes),
        };
        let at = self.rng.u32(..=last);
        Some((module, suffix, format!("{slice}, {}", self.small(at))))
    }

    pub fn vector(&mut self, depth: u32) -> String {
        match (!self.is_foldable && self.one_in(5)).then(|| self.vector_place()).flatten() {
            Some((module, suffix, place)) => {
                without_nan(&module, "load", format!("{module}::load{suffix}({place})"))
            }
            None => self.vector_operation(&Type::Vector, depth).expect("most give a vector"),
        }
    }

    pub fn vector_store(&mut self) {
        if let Some((module, suffix, place)) = self.vector_place() {
            let value = self.expression(&Type::Vector, 2);
            self.line(format!("{module}::store{suffix}({place}, {value});"));
        }
    }
}
