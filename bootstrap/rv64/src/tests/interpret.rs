//! RIL by its definition, slowly. Each value is kept as the sign-extended bits of its type.

use cranelift_entity::{EntityRef, SecondaryMap};
use radc_ril::{Block, Exit, FuncId, Function, Inst, Op, Program, Type, Value};

struct Machine<'a> {
    program: &'a Program,
    memory: Vec<u8>,
    addresses: Vec<i64>,
    output: Vec<u8>,
}

/// What a program writes before its entry ends.
pub fn output(program: &Program) -> Vec<u8> {
    let mut machine =
        Machine { program, memory: Vec::new(), addresses: Vec::new(), output: Vec::new() };
    for data in program.data.values() {
        machine.addresses.push(machine.memory.len() as i64);
        machine
            .memory
            .extend(data.bytes.iter().chain(std::iter::repeat(&0)).take(data.size as usize));
    }
    machine.call(&program.functions[program.entry.unwrap()], vec![0]);
    machine.output
}

impl Machine<'_> {
    fn call(&mut self, function: &Function, mut args: Vec<i64>) -> Vec<i64> {
        let (mut values, stack) = (SecondaryMap::<Value, i64>::new(), self.memory.len());
        for (value, inst) in &function.values {
            values[value] = match inst.op {
                Op::Data => self.addresses[inst.data_id().index()] + i64::from(inst.offset()),
                Op::Function => inst.func_id().index() as i64,
                Op::Reserve => {
                    self.memory.resize(self.memory.len() + inst.size() as usize, 0);
                    self.memory.len() as i64 - i64::from(inst.size())
                }
                _ => inst.imm,
            };
        }
        let mut block = &function[Block::ENTRY];
        loop {
            block.params.iter().zip(args).for_each(|(&param, arg)| values[param] = arg);
            for value in &block.insts {
                let operands =
                    function.operands(*value).iter().map(|&operand| values[operand]).collect();
                let results = self.step(&function[*value], operands);
                function
                    .defined(value)
                    .iter()
                    .zip(results)
                    .for_each(|(&value, result)| values[value] = result);
            }
            let edge = match &block.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch { cond, operands: [a, b], edges } => {
                    &edges[usize::from(!cond.holds(values[*a], values[*b]))]
                }
                Exit::Switch(switch) => {
                    let case = switch.cases.iter().find(|case| case.0 == values[switch.value]);
                    &switch.edges[case.map_or(0, |case| case.1 as usize)]
                }
                exit => {
                    self.memory.truncate(stack);
                    return exit.operands().iter().map(|&value| values[value]).collect();
                }
            };
            (args, block) =
                (edge.args.iter().map(|&arg| values[arg]).collect(), &function[edge.target]);
        }
    }

    fn step(&mut self, inst: &Inst, operands: Vec<i64>) -> Vec<i64> {
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| operands.get(index).copied().unwrap_or(0));
        let (address, size) =
            (a.wrapping_add(inst.offset().into()) as usize, inst.ty.size() as usize);
        let mut bytes = b.to_le_bytes();
        match inst.op {
            Op::Call => {
                return self.call(
                    &self.program.functions[FuncId::new(a as usize)],
                    operands[1..].to_vec(),
                );
            }
            Op::Ecall => self.output.extend(&self.memory[c as usize..][..d as usize]),
            Op::Check => assert!(inst.cond().holds(a, b)),
            Op::Store => self.memory[address..][..size].copy_from_slice(&bytes[..size]),
            Op::Load | Op::Sload => {
                bytes[..size].copy_from_slice(&self.memory[address..][..size]);
                let bits = i64::from_le_bytes(bytes);
                return vec![inst.result.signed(if inst.op == Op::Sload {
                    inst.ty.signed(bits)
                } else {
                    bits
                })];
            }
            Op::Select => return vec![if a != 0 { b } else { c }],
            _ if inst.ty.is_float() => return vec![inst.result.signed(on_floats(inst, a, b))],
            _ => return vec![inst.result.signed(on_integers(inst, a, b))],
        }
        Vec::new()
    }
}

/// The bits of a number as a float type. Each NaN is the canonical one, as on RISC-V.
fn float_bits(ty: Type, single: f32, double: f64) -> i64 {
    match ty {
        Type::F32 if single.is_nan() => 0x7fc0_0000,
        Type::F32 => single.to_bits().into(),
        _ if double.is_nan() => 0x7ff8 << 48,
        _ => double.to_bits() as i64,
    }
}

fn on_integers(inst: &Inst, a: i64, b: i64) -> i64 {
    let (ty, width) = (inst.ty, inst.ty.bits());
    let (x, y, count) = (ty.unsigned(a), ty.unsigned(b), b as u32 % width);
    match inst.op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Umulh => ((u128::from(x) * u128::from(y)) >> 64) as i64,
        Op::Smulh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        Op::Sdiv => a.wrapping_div(b),
        Op::Srem => a.wrapping_rem(b),
        Op::Udiv => (x / y) as i64,
        Op::Urem => (x % y) as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::Sshr => a >> count,
        Op::Ushr => (x >> count) as i64,
        Op::Rotl => (x << count | x >> ((width - count) % width)) as i64,
        Op::Rotr => (x >> count | x << ((width - count) % width)) as i64,
        Op::Clz => (x.leading_zeros() - (64 - width)).into(),
        Op::Ctz => x.trailing_zeros().min(width).into(),
        Op::Popcount => x.count_ones().into(),
        Op::Zext => x as i64,
        Op::Sext | Op::Index | Op::Trunc | Op::Bitcast | Op::Copy => ty.signed(a),
        Op::Stof => float_bits(inst.result, a as f32, a as f64),
        Op::Utof => float_bits(inst.result, x as f32, x as f64),
        op => op.cond().unwrap().holds(a, b).into(),
    }
}

fn on_floats(inst: &Inst, a: i64, b: i64) -> i64 {
    let read = |bits: i64| {
        if inst.ty == Type::F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits as u64)
        }
    };
    let (x, y, sign, is_wide) =
        (read(a), read(b), 1 << (inst.ty.bits() - 1), inst.result == Type::W64);
    // A double holds enough digits that rounding twice gives a single's own result.
    let number = |value: f64| float_bits(inst.result, value as f32, value);
    match inst.op {
        Op::Fadd => number(x + y),
        Op::Fsub => number(x - y),
        Op::Fmul => number(x * y),
        Op::Fdiv => number(x / y),
        Op::Sqrt => number(x.sqrt()),
        Op::Fconv => number(x),
        Op::Copysign => a & !sign | b & sign,
        Op::Fabs => a & !sign,
        Op::Fneg => a ^ sign,
        Op::Feq => (x == y).into(),
        Op::Fne => (x != y).into(),
        Op::Flt => (x < y).into(),
        Op::Fle => (x <= y).into(),
        Op::Ftos if is_wide => x as i64,
        Op::Ftos => (x as i32).into(),
        Op::Ftou if is_wide => x as u64 as i64,
        Op::Ftou => (x as u32).into(),
        _ => a,
    }
}
