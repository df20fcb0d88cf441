//! Why a module is refused.

use std::fmt;

use wasmparser::BinaryReaderError;

/// A fault in a module, or something that it needs and cannot have.
#[derive(Clone, Debug)]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// The byte of the module at fault.
    pub offset: Option<usize>,
    /// The function that holds that byte.
    pub function: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), offset: None, function: None }
    }
}

impl From<BinaryReaderError> for Error {
    fn from(error: BinaryReaderError) -> Error {
        Error { offset: Some(error.offset()), ..Error::new(error.message()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        self.function.iter().try_for_each(|name| write!(f, ", in the function `{name}`"))?;
        self.offset.iter().try_for_each(|offset| write!(f, ", at byte {offset:#x}"))
    }
}

impl std::error::Error for Error {}
