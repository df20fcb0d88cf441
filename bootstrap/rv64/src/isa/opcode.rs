//! The instructions that we emit, and the pseudo-instructions that stand for them on the way.

use radc_ril::Cond;

/// Which fields an instruction has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Registers,
    Unary,
    /// A unary conversion that rounds toward zero.
    Truncate,
    Immediate,
    Shift,
    /// The immediate is the value that results, a multiple of 4096.
    Upper,
    Load,
    Store,
    Branch,
    Jump,
    Bare,
    Pseudo,
}

macro_rules! opcodes {
    ($($name:ident $mnemonic:literal $format:ident $bits:literal,)*) => {
        /// What an instruction does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($name,)*

            // Before allocation. Those from `Call` on name a `Call`, and from `TailCall` on end
            // a block.
            /// Opens a block, and defines its parameters.
            Start,
            /// Sets `rd` by its recipe.
            Materialise,
            Move,
            /// Passes over the `MoveIf` that follows, if the condition `imm` holds.
            Skip,
            /// Sets `rd`, which is also `rs3`, to `rs1`.
            MoveIf,
            /// Panics at the site `rs3` unless a condition holds. `imm` has it and the reason.
            Check,
            /// Calls `rs1`, unless the callee is known.
            Call,
            TailCall,
            /// A call that does not return, and so needs no frame.
            Abort,
            Return,
            Goto,
            /// Takes the first edge if the condition `imm` holds.
            Fork,
            /// Takes the first edge unless `rs1` is below `rs2`; else jumps through the table
            /// `imm`, which lies at an offset from `rs3`.
            Switch,
            Unreachable,

            // After allocation.
            /// Defines the label `imm`.
            Label,
            /// Calls the function `imm`, linking in `rd`.
            CallFunction,
            /// Sets `rd` to the address of the function `imm`.
            FunctionAddress,
            /// Sets `rd` to the address of the datum `imm`, in relocatable code.
            DataAddress,
            /// Sets `rd` to the address of the jump table `imm`, in relocatable code.
            TableAddress,
        }

        const TABLE: &[(Opcode, &str, Format, u32)] =
            &[$((Opcode::$name, $mnemonic, Format::$format, $bits),)*];
    };
}

opcodes! {
    // RV64I
    Lui "lui" Upper 0x0000_0037,
    Auipc "auipc" Upper 0x0000_0017,
    Jal "jal" Jump 0x0000_006f,
    Jalr "jalr" Load 0x0000_0067,
    Beq "beq" Branch 0x0000_0063,
    Bne "bne" Branch 0x0000_1063,
    Blt "blt" Branch 0x0000_4063,
    Bge "bge" Branch 0x0000_5063,
    Bltu "bltu" Branch 0x0000_6063,
    Bgeu "bgeu" Branch 0x0000_7063,
    Lb "lb" Load 0x0000_0003,
    Lh "lh" Load 0x0000_1003,
    Lw "lw" Load 0x0000_2003,
    Ld "ld" Load 0x0000_3003,
    Lbu "lbu" Load 0x0000_4003,
    Lhu "lhu" Load 0x0000_5003,
    Lwu "lwu" Load 0x0000_6003,
    Sb "sb" Store 0x0000_0023,
    Sh "sh" Store 0x0000_1023,
    Sw "sw" Store 0x0000_2023,
    Sd "sd" Store 0x0000_3023,
    Addi "addi" Immediate 0x0000_0013,
    Slti "slti" Immediate 0x0000_2013,
    Sltiu "sltiu" Immediate 0x0000_3013,
    Xori "xori" Immediate 0x0000_4013,
    Ori "ori" Immediate 0x0000_6013,
    Andi "andi" Immediate 0x0000_7013,
    Addiw "addiw" Immediate 0x0000_001b,
    Slli "slli" Shift 0x0000_1013,
    Srli "srli" Shift 0x0000_5013,
    Srai "srai" Shift 0x4000_5013,
    Slliw "slliw" Shift 0x0000_101b,
    Srliw "srliw" Shift 0x0000_501b,
    Sraiw "sraiw" Shift 0x4000_501b,
    Add "add" Registers 0x0000_0033,
    Sub "sub" Registers 0x4000_0033,
    Sll "sll" Registers 0x0000_1033,
    Slt "slt" Registers 0x0000_2033,
    Sltu "sltu" Registers 0x0000_3033,
    Xor "xor" Registers 0x0000_4033,
    Srl "srl" Registers 0x0000_5033,
    Sra "sra" Registers 0x4000_5033,
    Or "or" Registers 0x0000_6033,
    And "and" Registers 0x0000_7033,
    Addw "addw" Registers 0x0000_003b,
    Subw "subw" Registers 0x4000_003b,
    Sllw "sllw" Registers 0x0000_103b,
    Srlw "srlw" Registers 0x0000_503b,
    Sraw "sraw" Registers 0x4000_503b,
    Ecall "ecall" Bare 0x0000_0073,
    Ebreak "ebreak" Bare 0x0010_0073,
    // M
    Mul "mul" Registers 0x0200_0033,
    Mulh "mulh" Registers 0x0200_1033,
    Mulhu "mulhu" Registers 0x0200_3033,
    Div "div" Registers 0x0200_4033,
    Divu "divu" Registers 0x0200_5033,
    Rem "rem" Registers 0x0200_6033,
    Remu "remu" Registers 0x0200_7033,
    Mulw "mulw" Registers 0x0200_003b,
    Divw "divw" Registers 0x0200_403b,
    Divuw "divuw" Registers 0x0200_503b,
    Remw "remw" Registers 0x0200_603b,
    Remuw "remuw" Registers 0x0200_703b,
    // F and D
    Flw "flw" Load 0x0000_2007,
    Fld "fld" Load 0x0000_3007,
    Fsw "fsw" Store 0x0000_2027,
    Fsd "fsd" Store 0x0000_3027,
    FaddS "fadd.s" Registers 0x0000_7053,
    FaddD "fadd.d" Registers 0x0200_7053,
    FsubS "fsub.s" Registers 0x0800_7053,
    FsubD "fsub.d" Registers 0x0a00_7053,
    FmulS "fmul.s" Registers 0x1000_7053,
    FmulD "fmul.d" Registers 0x1200_7053,
    FdivS "fdiv.s" Registers 0x1800_7053,
    FdivD "fdiv.d" Registers 0x1a00_7053,
    FsgnjS "fsgnj.s" Registers 0x2000_0053,
    FsgnjD "fsgnj.d" Registers 0x2200_0053,
    FsgnjnS "fsgnjn.s" Registers 0x2000_1053,
    FsgnjnD "fsgnjn.d" Registers 0x2200_1053,
    FsgnjxS "fsgnjx.s" Registers 0x2000_2053,
    FsgnjxD "fsgnjx.d" Registers 0x2200_2053,
    FeqS "feq.s" Registers 0xa000_2053,
    FeqD "feq.d" Registers 0xa200_2053,
    FltS "flt.s" Registers 0xa000_1053,
    FltD "flt.d" Registers 0xa200_1053,
    FleS "fle.s" Registers 0xa000_0053,
    FleD "fle.d" Registers 0xa200_0053,
    FsqrtS "fsqrt.s" Unary 0x5800_7053,
    FsqrtD "fsqrt.d" Unary 0x5a00_7053,
    FcvtSD "fcvt.s.d" Unary 0x4010_7053,
    FcvtDS "fcvt.d.s" Unary 0x4200_0053,
    FmvXW "fmv.x.w" Unary 0xe000_0053,
    FmvXD "fmv.x.d" Unary 0xe200_0053,
    FmvWX "fmv.w.x" Unary 0xf000_0053,
    FmvDX "fmv.d.x" Unary 0xf200_0053,
    FcvtSW "fcvt.s.w" Unary 0xd000_7053,
    FcvtSWu "fcvt.s.wu" Unary 0xd010_7053,
    FcvtSL "fcvt.s.l" Unary 0xd020_7053,
    FcvtSLu "fcvt.s.lu" Unary 0xd030_7053,
    FcvtDW "fcvt.d.w" Unary 0xd200_0053,
    FcvtDWu "fcvt.d.wu" Unary 0xd210_0053,
    FcvtDL "fcvt.d.l" Unary 0xd220_7053,
    FcvtDLu "fcvt.d.lu" Unary 0xd230_7053,
    FcvtWS "fcvt.w.s" Truncate 0xc000_1053,
    FcvtWuS "fcvt.wu.s" Truncate 0xc010_1053,
    FcvtLS "fcvt.l.s" Truncate 0xc020_1053,
    FcvtLuS "fcvt.lu.s" Truncate 0xc030_1053,
    FcvtWD "fcvt.w.d" Truncate 0xc200_1053,
    FcvtWuD "fcvt.wu.d" Truncate 0xc210_1053,
    FcvtLD "fcvt.l.d" Truncate 0xc220_1053,
    FcvtLuD "fcvt.lu.d" Truncate 0xc230_1053,
    // Zba
    Sh1add "sh1add" Registers 0x2000_2033,
    Sh2add "sh2add" Registers 0x2000_4033,
    Sh3add "sh3add" Registers 0x2000_6033,
    AddUw "add.uw" Registers 0x0800_003b,
    Sh1addUw "sh1add.uw" Registers 0x2000_203b,
    Sh2addUw "sh2add.uw" Registers 0x2000_403b,
    Sh3addUw "sh3add.uw" Registers 0x2000_603b,
    SlliUw "slli.uw" Shift 0x0800_101b,
    // Zbb
    Andn "andn" Registers 0x4000_7033,
    Orn "orn" Registers 0x4000_6033,
    Xnor "xnor" Registers 0x4000_4033,
    Min "min" Registers 0x0a00_4033,
    Minu "minu" Registers 0x0a00_5033,
    Max "max" Registers 0x0a00_6033,
    Maxu "maxu" Registers 0x0a00_7033,
    Rol "rol" Registers 0x6000_1033,
    Ror "ror" Registers 0x6000_5033,
    Rolw "rolw" Registers 0x6000_103b,
    Rorw "rorw" Registers 0x6000_503b,
    Rori "rori" Shift 0x6000_5013,
    Roriw "roriw" Shift 0x6000_501b,
    Clz "clz" Unary 0x6000_1013,
    Ctz "ctz" Unary 0x6010_1013,
    Cpop "cpop" Unary 0x6020_1013,
    SextB "sext.b" Unary 0x6040_1013,
    SextH "sext.h" Unary 0x6050_1013,
    Clzw "clzw" Unary 0x6000_101b,
    Ctzw "ctzw" Unary 0x6010_101b,
    Cpopw "cpopw" Unary 0x6020_101b,
    ZextH "zext.h" Unary 0x0800_403b,
    // Zbs
    Bclr "bclr" Registers 0x4800_1033,
    Bext "bext" Registers 0x4800_5033,
    Binv "binv" Registers 0x6800_1033,
    Bset "bset" Registers 0x2800_1033,
    Bclri "bclri" Shift 0x4800_1013,
    Bexti "bexti" Shift 0x4800_5013,
    Binvi "binvi" Shift 0x6800_1013,
    Bseti "bseti" Shift 0x2800_1013,
    // Zicond
    CzeroEqz "czero.eqz" Registers 0x0e00_5033,
    CzeroNez "czero.nez" Registers 0x0e00_7033,
}

impl Opcode {
    /// Every real instruction.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Opcode> {
        TABLE.iter().map(|row| row.0)
    }

    /// The name of a real instruction.
    pub fn mnemonic(self) -> &'static str {
        TABLE[self as usize].1
    }

    #[inline]
    pub fn format(self) -> Format {
        TABLE.get(self as usize).map_or(Format::Pseudo, |row| row.2)
    }

    /// The encoding of a real instruction with all of its fields zero.
    #[inline]
    pub fn bits(self) -> u32 {
        TABLE[self as usize].3
    }

    /// The branch that is taken when a condition holds.
    pub fn branch(cond: Cond) -> Opcode {
        use Opcode::*;
        [Beq, Bne, Blt, Bge, Bltu, Bgeu][cond as usize]
    }

    /// The branch that is taken exactly when this one is not.
    pub fn inverted(self) -> Opcode {
        Opcode::branch(Cond::ALL[self as usize - Opcode::Beq as usize].negated())
    }

    /// Whether its immediate is the index of a `Call`.
    #[inline]
    pub fn has_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::TailCall | Opcode::Abort | Opcode::Return)
    }

    /// Whether setting `rd` is all that it does.
    #[inline]
    pub fn is_pure(self) -> bool {
        use Format::*;
        matches!(self.format(), Registers | Unary | Truncate | Immediate | Shift | Upper)
            || self == Opcode::Materialise
    }
}
