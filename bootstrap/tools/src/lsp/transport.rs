//! JSON-RPC messages, each after a `Content-Length` header.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

/// The next message, or nothing at the end of the input. One that is not JSON is `null`.
pub fn read(input: &mut dyn BufRead) -> io::Result<Option<Value>> {
    let mut length = None;
    for line in (&mut *input).lines() {
        match line?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None => break,
        }
    }
    let Some(length) = length else { return Ok(None) };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(serde_json::from_slice(&body).unwrap_or_default()))
}

pub fn write(output: &mut dyn Write, mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
