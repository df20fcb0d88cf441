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
    /// The address is `rs1`.
    Atomic,
    /// The immediate is a [`Shape`](super::Shape), encoded.
    Configure,
    /// As in the encoding, `rs2` is the first operand and `rs1` the second.
    Vector,
    /// The operands are `rs2`, if any, and five bits.
    VectorImmediate,
    /// The operand is `rs2`, if any.
    VectorUnary,
    VectorLoad,
    VectorStore,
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
            /// Keeps its operands alive, so that the result just before it gets another register.
            Keep,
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
    // A
    Fence "fence rw, rw" Bare 0x0330_000f,
    LrW "lr.w.aqrl" Atomic 0x1600_202f,
    LrD "lr.d.aqrl" Atomic 0x1600_302f,
    ScW "sc.w.rl" Atomic 0x1a00_202f,
    ScD "sc.d.rl" Atomic 0x1a00_302f,
    AmoswapW "amoswap.w.aqrl" Atomic 0x0e00_202f,
    AmoswapD "amoswap.d.aqrl" Atomic 0x0e00_302f,
    AmoaddW "amoadd.w.aqrl" Atomic 0x0600_202f,
    AmoaddD "amoadd.d.aqrl" Atomic 0x0600_302f,
    AmoxorW "amoxor.w.aqrl" Atomic 0x2600_202f,
    AmoxorD "amoxor.d.aqrl" Atomic 0x2600_302f,
    AmoandW "amoand.w.aqrl" Atomic 0x6600_202f,
    AmoandD "amoand.d.aqrl" Atomic 0x6600_302f,
    AmoorW "amoor.w.aqrl" Atomic 0x4600_202f,
    AmoorD "amoor.d.aqrl" Atomic 0x4600_302f,
    // V. The loads, and the stores, are in order of width.
    Vsetivli "vsetivli" Configure 0xc000_7057,
    RoundUp "csrwi vxrm, 0" Bare 0x00a0_5073,
    Vle8 "vle8.v" VectorLoad 0x0200_0007,
    Vle16 "vle16.v" VectorLoad 0x0200_5007,
    Vle32 "vle32.v" VectorLoad 0x0200_6007,
    Vle64 "vle64.v" VectorLoad 0x0200_7007,
    Vse8 "vse8.v" VectorStore 0x0200_0027,
    Vse16 "vse16.v" VectorStore 0x0200_5027,
    Vse32 "vse32.v" VectorStore 0x0200_6027,
    Vse64 "vse64.v" VectorStore 0x0200_7027,
    Vadd "vadd.vv" Vector 0x0200_0057,
    Vsub "vsub.vv" Vector 0x0a00_0057,
    Vminu "vminu.vv" Vector 0x1200_0057,
    Vmin "vmin.vv" Vector 0x1600_0057,
    Vmaxu "vmaxu.vv" Vector 0x1a00_0057,
    Vmax "vmax.vv" Vector 0x1e00_0057,
    Vand "vand.vv" Vector 0x2600_0057,
    Vor "vor.vv" Vector 0x2a00_0057,
    Vxor "vxor.vv" Vector 0x2e00_0057,
    Vrgather "vrgather.vv" Vector 0x3200_0057,
    Vmseq "vmseq.vv" Vector 0x6200_0057,
    Vmsne "vmsne.vv" Vector 0x6600_0057,
    Vmsltu "vmsltu.vv" Vector 0x6a00_0057,
    Vmslt "vmslt.vv" Vector 0x6e00_0057,
    Vmsleu "vmsleu.vv" Vector 0x7200_0057,
    Vmsle "vmsle.vv" Vector 0x7600_0057,
    Vsaddu "vsaddu.vv" Vector 0x8200_0057,
    Vsadd "vsadd.vv" Vector 0x8600_0057,
    Vssubu "vssubu.vv" Vector 0x8a00_0057,
    Vssub "vssub.vv" Vector 0x8e00_0057,
    Vsmul "vsmul.vv" Vector 0x9e00_0057,
    Vaaddu "vaaddu.vv" Vector 0x2200_2057,
    Vmul "vmul.vv" Vector 0x9600_2057,
    VmorMm "vmor.mm" Vector 0x6a00_2057,
    Vfadd "vfadd.vv" Vector 0x0200_1057,
    Vfsub "vfsub.vv" Vector 0x0a00_1057,
    Vfmin "vfmin.vv" Vector 0x1200_1057,
    Vfmax "vfmax.vv" Vector 0x1a00_1057,
    Vfsgnj "vfsgnj.vv" Vector 0x2200_1057,
    Vfsgnjn "vfsgnjn.vv" Vector 0x2600_1057,
    Vfsgnjx "vfsgnjx.vv" Vector 0x2a00_1057,
    Vmfeq "vmfeq.vv" Vector 0x6200_1057,
    Vmfle "vmfle.vv" Vector 0x6600_1057,
    Vmflt "vmflt.vv" Vector 0x6e00_1057,
    Vmfne "vmfne.vv" Vector 0x7200_1057,
    Vfdiv "vfdiv.vv" Vector 0x8200_1057,
    Vfmul "vfmul.vv" Vector 0x9200_1057,
    VsllVx "vsll.vx" Vector 0x9600_4057,
    VsrlVx "vsrl.vx" Vector 0xa200_4057,
    VsraVx "vsra.vx" Vector 0xa600_4057,
    Vslide1downVx "vslide1down.vx" Vector 0x3e00_6057,
    VrsubVi "vrsub.vi" VectorImmediate 0x0e00_3057,
    VxorVi "vxor.vi" VectorImmediate 0x2e00_3057,
    VrgatherVi "vrgather.vi" VectorImmediate 0x3200_3057,
    VslideupVi "vslideup.vi" VectorImmediate 0x3a00_3057,
    VslidedownVi "vslidedown.vi" VectorImmediate 0x3e00_3057,
    VmseqVi "vmseq.vi" VectorImmediate 0x6200_3057,
    VmsneVi "vmsne.vi" VectorImmediate 0x6600_3057,
    VmsleVi "vmsle.vi" VectorImmediate 0x7600_3057,
    VmsgtuVi "vmsgtu.vi" VectorImmediate 0x7a00_3057,
    VsllVi "vsll.vi" VectorImmediate 0x9600_3057,
    VsrlVi "vsrl.vi" VectorImmediate 0xa200_3057,
    VsraVi "vsra.vi" VectorImmediate 0xa600_3057,
    VnclipuWi "vnclipu.wi" VectorImmediate 0xba00_3057,
    VnclipWi "vnclip.wi" VectorImmediate 0xbe00_3057,
    VmergeVvm "vmerge.vvm" Vector 0x5c00_0057,
    VmergeVxm "vmerge.vxm" Vector 0x5c00_4057,
    VmergeVim "vmerge.vim" VectorImmediate 0x5c00_3057,
    VfmergeVfm "vfmerge.vfm" Vector 0x5c00_5057,
    VmvVV "vmv.v.v" Unary 0x5e00_0057,
    VmvVX "vmv.v.x" Unary 0x5e00_4057,
    VfmvVF "vfmv.v.f" Unary 0x5e00_5057,
    VmvVI "vmv.v.i" VectorImmediate 0x5e00_3057,
    VmvXS "vmv.x.s" VectorUnary 0x4200_2057,
    VfmvFS "vfmv.f.s" VectorUnary 0x4200_1057,
    VcpopM "vcpop.m" VectorUnary 0x4208_2057,
    VidV "vid.v" VectorUnary 0x5208_a057,
    VzextVf2 "vzext.vf2" VectorUnary 0x4a03_2057,
    VsextVf2 "vsext.vf2" VectorUnary 0x4a03_a057,
    VfsqrtV "vfsqrt.v" VectorUnary 0x4e00_1057,
    VfcvtFXuV "vfcvt.f.xu.v" VectorUnary 0x4a01_1057,
    VfcvtFXV "vfcvt.f.x.v" VectorUnary 0x4a01_9057,
    VfcvtXuFV "vfcvt.xu.f.v" VectorUnary 0x4a00_1057,
    VfcvtXFV "vfcvt.x.f.v" VectorUnary 0x4a00_9057,
    VfwcvtFXuV "vfwcvt.f.xu.v" VectorUnary 0x4a05_1057,
    VfwcvtFXV "vfwcvt.f.x.v" VectorUnary 0x4a05_9057,
    VfwcvtFFV "vfwcvt.f.f.v" VectorUnary 0x4a06_1057,
    VfncvtFFW "vfncvt.f.f.w" VectorUnary 0x4a0a_1057,
    VfncvtXuFW "vfncvt.xu.f.w" VectorUnary 0x4a08_1057,
    VfncvtXFW "vfncvt.x.f.w" VectorUnary 0x4a08_9057,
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

    /// Whether its result may not share a register with an operand.
    #[inline]
    pub fn needs_room(self) -> bool {
        use Opcode::*;
        matches!(self, Vrgather | VrgatherVi | VzextVf2 | VsextVf2)
            || matches!(self, VfwcvtFXuV | VfwcvtFXV | VfwcvtFFV)
    }

    /// Whether it chooses its lanes by the mask in `v0`.
    pub fn is_merge(self) -> bool {
        matches!(self.format(), Format::Vector | Format::VectorImmediate)
            && self.bits() & 1 << 25 == 0
    }

    /// Whether setting `rd` is all that it does.
    #[inline]
    pub fn is_pure(self) -> bool {
        use Format::*;
        matches!(self.format(), Registers | Unary | Truncate | Immediate | Shift | Upper)
            || matches!(self.format(), Vector | VectorImmediate | VectorUnary)
            || self == Opcode::Materialise
    }
}
