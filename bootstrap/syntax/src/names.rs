//! Interned identifiers.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

/// An identifier. Numbers are handed out in parallel, so nothing may be ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

macro_rules! known_names {
    ($($constant:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($constant,)* }

        const KNOWN: &[&str] = &[$($text,)*];

        impl Name {
            $(#[doc = concat!("`", $text, "`")]
            pub const $constant: Name = Name(Known::$constant as u32);)*
        }
    };
}

known_names! {
    EMPTY "" UNDERSCORE "_" SUPER "super" PACKAGE "package" STD "std" SELF "Self" COPY "Copy"
    MAIN "main" LEN "len" PTR "ptr" BOOL "bool" U8 "u8" U16 "u16" U32 "u32" U64 "u64" I8 "i8"
    I16 "i16" I32 "i32" I64 "i64" USIZE "usize" F32 "f32" F64 "f64" V128 "v128"
    ALIGN "align" CALLER "caller" DEFAULT "default" EXPORT "export" IMPORT "import"
    INLINE "inline" INTRINSIC "intrinsic" NOINLINE "noinline" TARGET "target" TEST "test"
    EMBED "embed" EPRINT "eprint" FORMAT "format" NAME "name" PRINT "print" SLICE_OF "sliceOf"
    UNWRAP "unwrap" WRITE "write"
}

impl Name {
    /// Whether it is `bool`, `v128` or the name of a number type.
    #[inline]
    pub fn is_builtin_type(self) -> bool {
        (Name::BOOL.0..=Name::V128.0).contains(&self.0)
    }

    /// A dense number, for tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The identifiers of one compilation, shared by its threads.
pub struct Names {
    numbers: Mutex<FxHashMap<Box<str>, Name>>,
    texts: boxcar::Vec<Box<str>>,
}

impl Default for Names {
    fn default() -> Names {
        let names = Names { numbers: Mutex::default(), texts: boxcar::Vec::new() };
        for text in KNOWN {
            names.intern(text);
        }
        names
    }
}

impl Names {
    /// The name with this text.
    pub fn intern(&self, text: &str) -> Name {
        let mut numbers = self.numbers.lock().expect("no thread panicked");
        if let Some(&name) = numbers.get(text) {
            return name;
        }
        let name = Name(self.texts.push(text.into()) as u32);
        numbers.insert(text.into(), name);
        name
    }

    /// The text of a name.
    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.index()]
    }
}
