//! The machines and systems that programs are built for.

use std::fmt;
use std::str::FromStr;

use target_lexicon::{Architecture, OperatingSystem, Triple};

use crate::{Form, Op, Type};

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arch {
    /// 64-bit RISC-V.
    Riscv64,
    /// 32-bit WebAssembly.
    Wasm32,
}

/// What a program runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    /// Linux system calls.
    Linux,
    /// WASI preview 1.
    Wasi,
    /// Nothing: bare metal, or whatever host loads a wasm library.
    None,
}

/// The extensions beyond RV64GC, or beyond wasm's scalar instructions, that code may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    /// Address generation.
    pub zba: bool,
    /// Basic bit manipulation.
    pub zbb: bool,
    /// Single-bit instructions.
    pub zbs: bool,
    /// Conditional zeroing.
    pub zicond: bool,
    /// RISC-V's `v`. On wasm, `simd128`: vectors may be used even where the source does not ask.
    pub vectors: bool,
}

/// An instruction set with its extensions, and a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The instruction set.
    pub arch: Arch,
    /// The system.
    pub os: Os,
    /// The extensions in use.
    pub features: Features,
}

impl Target {
    /// A static Linux executable for RV64GC.
    pub const RISCV64: Target = Target::plain(Arch::Riscv64, Os::Linux);
    /// A WASI command module.
    pub const WASM32: Target = Target::plain(Arch::Wasm32, Os::Wasi);

    /// An RV64GC machine with no system.
    pub const BARE: Target = Target::plain(Arch::Riscv64, Os::None);
    /// A wasm library.
    pub const WASM_LIBRARY: Target = Target::plain(Arch::Wasm32, Os::None);

    const fn plain(arch: Arch, os: Os) -> Target {
        let features =
            Features { zba: false, zbb: false, zbs: false, zicond: false, vectors: false };
        Target { arch, os, features }
    }

    /// The type of an address.
    #[inline]
    pub const fn pointer(self) -> Type {
        match self.arch {
            Arch::Riscv64 => Type::W64,
            Arch::Wasm32 => Type::W32,
        }
    }

    /// Whether the back end takes this operation. Any other needs a [`Hook`](crate::Hook).
    pub const fn has(self, op: Op) -> bool {
        match self.arch {
            Arch::Wasm32 => !matches!(op, Op::Umulh | Op::Smulh | Op::Ecall),
            Arch::Riscv64 => match op {
                Op::Clz | Op::Ctz | Op::Popcount => self.features.zbb,
                Op::Floor | Op::Ceil | Op::Ftrunc | Op::Nearest | Op::Fmin | Op::Fmax => false,
                Op::Blit | Op::Fill | Op::Memsize | Op::Memgrow => false,
                _ => self.features.vectors || !op.is_vector(),
            },
        }
    }

    /// Whether the back end takes an operation at a type. RV64 changes only whole words atomically.
    #[inline]
    pub const fn supports(self, op: Op, ty: Type) -> bool {
        let changes = matches!(op.form(), Form::Modify | Form::Exchange);
        self.has(op) && !(changes && ty.size() < 4 && matches!(self.arch, Arch::Riscv64))
    }

    /// Whether a register holds a `v128`.
    pub const fn has_vector_registers(self) -> bool {
        self.has(Op::Vadd)
    }

    /// This target with the extensions of an ISA string such as `rv64gc_zba_zbb`.
    pub fn with_march(mut self, march: &str) -> Result<Target, String> {
        let mut parts = march.split('_');
        match (self.arch, parts.next()) {
            (Arch::Riscv64, Some("rv64gc" | "rv64imafdc")) => {}
            (Arch::Riscv64, Some("rv64gcv" | "rv64imafdcv")) => self.features.vectors = true,
            (Arch::Wasm32, Some("simd128")) if march == "simd128" => self.features.vectors = true,
            (Arch::Riscv64, _) => return Err(format!("`{march}` does not start with `rv64gc`")),
            (Arch::Wasm32, _) => {
                return Err(format!("`{march}` is not `simd128`, all that wasm32 has"));
            }
        }
        for extension in parts {
            match extension {
                "zba" => self.features.zba = true,
                "zbb" => self.features.zbb = true,
                "zbs" => self.features.zbs = true,
                "zicond" => self.features.zicond = true,
                "zicsr" | "zifencei" => {}
                _ => return Err(format!("`{extension}` is not one of zba, zbb, zbs and zicond")),
            }
        }
        Ok(self)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Target, String> {
        use OperatingSystem::{Linux, None_, Unknown, Wasi, WasiP1};
        match (name, Triple::from_str(name).map(|t| (t.architecture, t.operating_system))) {
            ("riscv64", _) | (_, Ok((Architecture::Riscv64(_), Linux))) => Ok(Target::RISCV64),
            ("wasm32", _) | (_, Ok((Architecture::Wasm32, Wasi | WasiP1))) => Ok(Target::WASM32),
            (_, Ok((Architecture::Riscv64(_), None_))) => Ok(Target::BARE),
            (_, Ok((Architecture::Wasm32, Unknown))) => Ok(Target::WASM_LIBRARY),
            _ => Err("the targets are riscv64 (Linux), wasm32 (WASI preview 1), \
                riscv64-unknown-none-elf and wasm32-unknown-unknown"
                .to_owned()),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match (self.arch, self.os) {
            (Arch::Riscv64, Os::None) => "riscv64-unknown-none-elf",
            (Arch::Wasm32, Os::None) => "wasm32-unknown-unknown",
            (Arch::Riscv64, _) => "riscv64",
            (Arch::Wasm32, _) => "wasm32",
        })
    }
}
