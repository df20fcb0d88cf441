//! What to write for the names that other languages have and this one lacks.

/// For a value, or the first name of a path to one.
pub fn value(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "NULL" | "nullptr" | "None" => "write `nil`",
        "True" | "False" | "TRUE" | "FALSE" => "write `true` or `false`",
        "Some" => "a value converts to an optional by itself; in a pattern, write `?x`",
        "Ok" | "Err" => "write `return value;` or `throw error;`",
        "self" | "this" => "a method names its receiver, as in `fn (p: &Point) area()`",
        "print" | "println" | "printf" | "puts" => "write `@print(\"{}\\n\", x)`",
        "sizeof" => "write `@sizeOf(T)`",
        "len" | "strlen" => "a length is written `items.len`",
        "malloc" | "calloc" | "Box" => {
            "write `std::heap::new(value)`, or `heap::array(count, value)`"
        }
        "memcpy" | "memmove" | "memset" => "write `std::mem::copy` or `std::mem::fill`",
        "_" => "`_` binds nothing, so it cannot be read",
        _ => return module(name),
    })
}

/// For a type.
pub fn ty(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "long" | "isize" => "write `i32` or `i64`",
        "uint" | "unsigned" | "size_t" => "write `u32`, `u64` or `usize`",
        "float" | "double" => "write `f32` or `f64`",
        "char" | "byte" => "write `u8`",
        "str" | "string" => "text is `&[u8]`, `*[u8]` or `std::string::String`",
        "void" => "leave out `->` for no result, and write `*opaque` for an untyped pointer",
        "Option" => "write `?T`",
        "Result" => "write `-> T throws (E)`",
        "Box" | "Rc" => "write `*mut T`, and make one with `std::heap::new`",
        _ => return module(name),
    })
}

/// For any step of a path.
pub fn module(name: &str) -> Option<&'static str> {
    Some(match name {
        "crate" => "the root of this package is `package`",
        "collections" | "HashMap" => "write `use std::map::Map;`",
        "env" | "process" => "`std::os` has `args`, `env` and `exit`",
        _ => return None,
    })
}

/// For a method or a field.
pub fn member(name: &str) -> Option<&'static str> {
    Some(match name {
        "len" | "length" | "size" => "a length is written `.len`, without parentheses",
        "is_empty" => "write `items.len == 0`",
        "iter" | "into_iter" | "chars" | "bytes" => {
            "write `for x in items`, or `for x, i in items`"
        }
        "iter_mut" => "write `for ref mut x in items`",
        "unwrap" | "expect" => "write `@unwrap(optional)`, or `try! f()` for an error",
        "unwrap_or" => "write `optional ?? fallback`",
        "is_some" | "is_none" => "write `optional != nil` or `optional == nil`",
        "clone" => "a type that is marked `: Copy` is copied where it is used",
        "to_string" => "write `@format(\"{}\", x)`",
        "as_bytes" | "as_str" | "as_slice" => "write `&items[..]`",
        "push_str" => "write `append`",
        "abs" | "sqrt" | "min" | "max" | "floor" | "ceil" | "pow" | "sin" | "cos" => {
            "this is a function of `std::math`, as in `math::abs(x)`"
        }
        _ if name.starts_with("wrapping_") => "arithmetic wraps already: write the operator",
        _ => return None,
    })
}

/// For a built-in, without its `@`.
pub fn builtin(name: &str) -> Option<&'static str> {
    Some(match name {
        "println" => "write `@print(\"…\\n\")`",
        "as" | "intCast" | "truncate" | "floatCast" | "floatFromInt" | "intFromFloat" => {
            "write `value as Type`"
        }
        "import" => "write `use std::io;` for the library, and `mod name;` for another file",
        "panic" => "write `panic \"why\";`",
        "min" | "max" | "abs" | "sqrt" => return member(name),
        _ => return None,
    })
}
