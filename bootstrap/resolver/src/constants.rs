//! Values that are known while compiling, as the bytes that they have in memory.

mod evaluate;
pub mod fold;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub use evaluate::evaluate;

use crate::check::Checker;
use crate::queries::remember;
use crate::typed::{Body, ExprId};
use crate::{DefId, FunctionId, Session, Type};

/// Something that a constant may point to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A constant or a static.
    Global(DefId),
    /// A function.
    Function(FunctionId),
    /// A string, or a value that `&` was applied to.
    Literal(Arc<Literal>),
    /// The method table of this type for this trait.
    Table(Type, DefId),
}

/// Read-only data without a name.
#[derive(PartialEq, Eq)]
pub struct Literal {
    /// Kept, because literals share their parts and hashing those anew could take exponential time.
    hash: u64,
    /// Its contents.
    pub image: Image,
    /// Its size.
    pub size: u32,
    /// Its alignment.
    pub align: u32,
}

impl Literal {
    /// A literal that can be shared.
    pub fn new(image: Image, size: u32, align: u32) -> Arc<Literal> {
        Arc::new(Literal { hash: FxBuildHasher.hash_one(&image), image, size, align })
    }

    /// A string.
    pub fn text(bytes: &[u8]) -> Arc<Literal> {
        Literal::new(Image { bytes: bytes.into(), pointers: Vec::new() }, bytes.len() as u32, 1)
    }
}

impl Hash for Literal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// A pointer inside an image.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Relocation {
    /// Where it lies.
    pub offset: u32,
    /// What it points to.
    pub symbol: Symbol,
    /// How far into that.
    pub addend: u32,
}

/// The memory that a value takes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Image {
    /// Its first bytes. The rest, and those under a pointer, are zero.
    pub bytes: SmallVec<[u8; 16]>,
    /// Its pointers, in ascending order.
    pub pointers: Vec<Relocation>,
}

impl Image {
    pub(crate) fn zero() -> &'static Image {
        static ZERO: LazyLock<Image> = LazyLock::new(Image::default);
        &ZERO
    }

    /// Whether every byte is zero.
    pub fn is_zero(&self) -> bool {
        self.pointers.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// An offset past the start of each byte and pointer that it holds.
    fn extent(&self) -> u32 {
        self.pointers.last().map_or(0, |last| last.offset + 1).max(self.bytes.len() as u32)
    }

    fn of_bits(bits: u64, size: u32) -> Image {
        Image {
            bytes: SmallVec::from_slice(&bits.to_le_bytes()[..size.min(8) as usize]),
            pointers: Vec::new(),
        }
    }

    fn of_pointer(symbol: Symbol, addend: u32) -> Image {
        Image { bytes: SmallVec::new(), pointers: vec![Relocation { offset: 0, symbol, addend }] }
    }

    fn bytes_at(&self, offset: u32, size: u32) -> &[u8] {
        let rest = self.bytes.get(offset as usize..).unwrap_or_default();
        &rest[..rest.len().min(size as usize)]
    }

    /// The integer of at most 8 bytes at an offset, zero-extended.
    pub fn bits(&self, offset: u32, size: u32) -> u64 {
        self.bytes_at(offset, size).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// The pointers in `size` bytes from an offset.
    pub fn pointers_at(&self, offset: u32, size: u32) -> &[Relocation] {
        let before = |limit: u32| self.pointers.partition_point(|pointer| pointer.offset < limit);
        &self.pointers[before(offset)..before(offset.saturating_add(size))]
    }

    fn extract(&self, offset: u32, size: u32) -> Image {
        let moved = |pointer: &Relocation| Relocation {
            offset: pointer.offset - offset,
            ..pointer.clone()
        };
        Image {
            bytes: SmallVec::from_slice(self.bytes_at(offset, size)),
            pointers: self.pointers_at(offset, size).iter().map(moved).collect(),
        }
    }

    /// Adds a part that lies after all the pointers so far.
    fn append(&mut self, offset: u32, part: &Image) {
        if part.bytes.iter().any(|&byte| byte != 0) {
            self.bytes.resize(offset as usize, 0);
            self.bytes.extend_from_slice(&part.bytes);
        }
        let moved = |pointer: &Relocation| Relocation {
            offset: pointer.offset + offset,
            ..pointer.clone()
        };
        self.pointers.extend(part.pointers.iter().map(moved));
    }
}

impl Session {
    /// The value of a constant, or the first value of a static.
    pub fn global_value(&self, id: DefId) -> &Image {
        self.sound_value(id).unwrap_or(Image::zero())
    }

    /// The same, or nothing if it is in error.
    pub(crate) fn sound_value(&self, id: DefId) -> Option<&Image> {
        let evaluate = || Checker::for_declaration(self, id).global_value().map(Box::new);
        remember(&self.def(id).value, evaluate)
            .map_err(|stuck| self.report_stuck(id, stuck))
            .ok()?
            .as_deref()
    }

    /// The value of an expression in a function, if it is known and points to no temporary.
    pub fn known_value(&self, body: &Body, expr: ExprId) -> Option<Image> {
        evaluate(self, body, expr).ok()
    }
}
