//! Decodes the text of number, character and string literals.

use std::num::IntErrorKind;

use crate::ast::{ExprKind, Integer};
use crate::{Problem, Span};

/// The value of an integer token.
pub fn integer(text: &str) -> Result<ExprKind, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let parsed = u64::from_str_radix(digits, radix)
        .or_else(|_| u64::from_str_radix(&digits.replace('_', ""), radix));
    let is_well_formed = || digits.chars().all(|c| c == '_' || c.is_digit(radix));
    match parsed {
        Ok(value) => Ok(ExprKind::Integer(Integer(value))),
        Err(error) if *error.kind() != IntErrorKind::PosOverflow || !is_well_formed() => {
            Err(format!("`{text}` is not a number"))
        }
        Err(_) if radix == 10 => Ok(ExprKind::HugeInteger),
        Err(_) => Err(format!("`{text}` does not fit in 64 bits")),
    }
}

/// Appends the bytes that a quoted literal stands for.
pub fn unescape(source: &str, literal: Span, bytes: &mut Vec<u8>) -> Result<(), Problem> {
    let quoted = &source[literal.range()];
    let mut rest = &quoted[1..quoted.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let is_string = quoted.starts_with('"');
        rest = decode(escape, bytes).filter(|_| is_string || !escape.starts_with('u')).ok_or_else(
            || {
                let start = literal.end - escape.len() as u32 - 2;
                let letter = escape.chars().next().unwrap_or('\\');
                let span = Span::new(start, start + 1 + letter.len_utf8() as u32);
                let mut problem = Problem::new(span, format!("`\\{letter}` is not a valid escape"));
                problem.help(r#"the escapes are \n \r \t \0 \\ \' \" \xHH, and in strings \u{H…}"#);
                problem
            },
        )?;
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(())
}

/// Decodes what follows a backslash, and gives the text after the escape.
fn decode<'t>(escape: &'t str, bytes: &mut Vec<u8>) -> Option<&'t str> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.contains('+'));
    let (letter, rest) = escape.split_at_checked(1)?;
    bytes.push(match letter {
        "n" => b'\n',
        "r" => b'\r',
        "t" => b'\t',
        "0" => 0,
        "\\" | "'" | "\"" => letter.as_bytes()[0],
        "x" => {
            let (digits, rest) = rest.split_at_checked(2)?;
            bytes.push(hex(digits)? as u8);
            return Some(rest);
        }
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let character = char::from_u32(hex(digits)?)?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(rest);
        }
        _ => return None,
    });
    Some(rest)
}
