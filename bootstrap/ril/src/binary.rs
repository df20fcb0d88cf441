//! `.rilb`: RIL text in a compact form, with each distinct word stored once.
//!
//! After the magic number and the version come the number of words and then the words, all numbers
//! in unsigned LEB128. A word is white space and what follows up to the next white space. It is its
//! number, counted from 1 in the order of first use; or, at that first use, 0, its length and its bytes.

use std::fmt;

use rustc_hash::FxHashMap;

const MAGIC: &[u8] = b"\0RIL";
const VERSION: usize = 1;
/// A few bytes can stand for much text, so its size has a limit.
const MAX_TEXT: usize = 1 << 30;

/// A fault in a `.rilb` file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError {
    /// The byte where it shows.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at byte {}: {}", self.offset, self.message)
    }
}

impl std::error::Error for DecodeError {}

fn put_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The binary form of RIL text.
pub fn encode(text: &str) -> Vec<u8> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\n');
    let words = || text.as_bytes().chunk_by(|last, next| is_blank(last) || !is_blank(next));
    let mut bytes = MAGIC.to_vec();
    put_number(&mut bytes, VERSION);
    put_number(&mut bytes, words().count());
    let mut numbers = FxHashMap::default();
    for word in words() {
        let next = numbers.len() + 1;
        match *numbers.entry(word).or_insert(next) {
            known if known < next => put_number(&mut bytes, known),
            _ => {
                put_number(&mut bytes, 0);
                put_number(&mut bytes, word.len());
                bytes.extend_from_slice(word);
            }
        }
    }
    bytes
}

struct Decoder<'a> {
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], String> {
        self.rest.split_off(..count).ok_or_else(|| "the file ends too soon".into())
    }

    fn number(&mut self) -> Result<usize, String> {
        let mut number = 0;
        for shift in (0..35).step_by(7) {
            let byte = self.take(1)?[0];
            number |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err("this number is too long".into())
    }

    fn text(&mut self) -> Result<String, String> {
        if !self.rest.starts_with(MAGIC) {
            return Err("this is not binary RIL".into());
        }
        self.take(MAGIC.len())?;
        match self.number()? {
            VERSION => {}
            other => {
                return Err(format!(
                    "this is version {other} of binary RIL, and radc reads version {VERSION}"
                ));
            }
        }
        let (mut text, mut words) = (String::new(), Vec::new());
        for _ in 0..self.number()? {
            let word = match self.number()? {
                0 => {
                    let length = self.number()?;
                    *words.push_mut(
                        str::from_utf8(self.take(length)?).map_err(|_| "this word is not UTF-8")?,
                    )
                }
                known => *words.get(known - 1).ok_or("this word has not been defined")?,
            };
            if text.len() + word.len() > MAX_TEXT {
                return Err("the program is larger than 1 GiB as text".into());
            }
            text.push_str(word);
        }
        if self.rest.is_empty() { Ok(text) } else { Err("bytes follow the last word".into()) }
    }
}

/// The RIL text that a `.rilb` file holds.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let mut decoder = Decoder { rest: bytes };
    decoder
        .text()
        .map_err(|message| DecodeError { offset: bytes.len() - decoder.rest.len(), message })
}
