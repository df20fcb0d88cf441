//! Checks that a program is well formed: its structure, its types, and that definitions dominate uses.

use std::fmt;

use cranelift_entity::EntityRef;

use crate::{
    Arch, Block, Cfg, Data, Dominators, Exit, Form, Function, Hook, Linkage, Op, Program, Switch,
    Symbol, Type, Value,
};

/// A fault in a program.
#[derive(Clone, Debug)]
pub struct VerifyError {
    /// The name of the function or datum at fault.
    pub symbol: String,
    /// The block at fault, if one is.
    pub block: Option<Block>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let block = self.block.map(|block| format!(", {block}")).unwrap_or_default();
        write!(f, "in `{}`{block}: {}", self.symbol, self.message)
    }
}

impl std::error::Error for VerifyError {}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

fn fault(symbol: &str, block: Option<Block>) -> impl Fn(String) -> VerifyError {
    move |message| VerifyError { symbol: symbol.to_owned(), block, message }
}

/// Checks a whole program.
pub fn verify(program: &Program) -> Result<(), VerifyError> {
    for data in program.data.values() {
        verify_data(program, data).map_err(fault(&data.name, None))?;
    }
    let pointer = program.target.pointer();
    let entry = program.entry.map(|id| match program.target.arch {
        Arch::Riscv64 => (id, vec![pointer], vec![]),
        Arch::Wasm32 => (id, vec![], vec![]),
    });
    let hooks = program.hooks.iter().map(|&(hook, id)| match hook {
        Hook::CheckFailed => (id, vec![Type::W32, Type::W64], vec![]),
        Hook::Backtrace => (id, vec![pointer; 3], vec![]),
        Hook::Op(Op::Blit, _) => (id, vec![pointer; 3], vec![]),
        Hook::Op(Op::Fill, _) => (id, vec![pointer, Type::W32, pointer], vec![]),
        Hook::Op(op, ty) => (id, vec![ty; op.arity()], vec![ty]),
    });
    for (id, params, results) in hooks.chain(entry) {
        let function = &program.functions[id];
        if (&function.params, &function.results) != (&params, &results) {
            let message = format!("its role needs parameters {params:?} and results {results:?}");
            return Err(fault(&function.name, None)(message.to_lowercase()));
        }
    }
    program.functions.values().try_for_each(|function| verify_function(program, function))
}

fn verify_data(program: &Program, data: &Data) -> Result<(), String> {
    require!(data.align.is_power_of_two(), "the alignment is not a power of two");
    require!(data.bytes.len() <= data.size as usize, "there are more bytes than the size");
    let mut free = 0;
    for pointer in &data.relocations {
        require!(u64::from(pointer.offset) >= free, "pointers overlap or are out of order");
        free = u64::from(pointer.offset) + u64::from(program.target.pointer().size());
        require!(free <= u64::from(data.size), "a pointer lies past the end");
        let known = match pointer.symbol {
            Symbol::Function(id) => program.functions.is_valid(id),
            Symbol::Data(id) => program.data.is_valid(id),
        };
        require!(known, "a pointer names no symbol");
    }
    Ok(())
}

/// Checks the reachable blocks of a function, given the program's data and signatures.
pub fn verify_function(program: &Program, function: &Function) -> Result<(), VerifyError> {
    verify_outline(function).map_err(fault(&function.name, None))?;
    if function.blocks.is_empty() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let homes = vec![None; function.values.len()];
    let mut verifier = Verifier { program, function, dominators: Dominators::new(&cfg), homes };
    cfg.order()
        .iter()
        .try_for_each(|&block| verifier.block(block).map_err(fault(&function.name, Some(block))))
}

/// What must hold before the control flow can be followed.
fn verify_outline(function: &Function) -> Result<(), String> {
    let mut types = function.params.iter().chain(&function.results);
    require!(types.all(|&ty| ty == ty.register()), "w8 and w16 are not types of values");
    let imported = matches!(function.linkage, Linkage::Import { .. });
    require!(function.blocks.is_empty() == imported, "only an import has no blocks");
    for edge in function.blocks.values().flat_map(|block| block.exit.edges()) {
        require!(function.blocks.is_valid(edge.target), "{} does not exist", edge.target);
        require!(edge.target != Block::ENTRY, "an edge leads to the entry block");
    }
    if let Some(entry) = function.blocks.get(Block::ENTRY) {
        let types = entry.params.iter().map(|&param| function.type_of(param));
        require!(types.eq(function.params.iter().copied()), "the entry's parameters differ");
    }
    Ok(())
}

/// The types that an instruction's operands must have; a call's are those of its callee, if known.
pub(crate) fn operand_types(program: &Program, function: &Function, value: Value) -> Vec<Type> {
    let (inst, pointer) = (&function[value], program.target.pointer());
    let ty = inst.ty.register();
    match inst.op.form() {
        Form::Leaf | Form::Bare | Form::Nullary => vec![],
        Form::Unary | Form::Convert => vec![ty],
        Form::Binary => vec![ty, ty],
        Form::Select => vec![Type::W32, ty, ty],
        Form::Load => vec![pointer],
        Form::Store => vec![pointer, ty],
        Form::Bulk => vec![pointer, if inst.op == Op::Fill { Type::W32 } else { pointer }, pointer],
        Form::Check => vec![ty, ty, Type::W64],
        Form::Map | Form::Zip | Form::Mix => vec![Type::V128; inst.op.arity()],
        Form::Shift | Form::Extract => vec![Type::V128, Type::W32],
        Form::Splat => vec![ty],
        Form::Replace => vec![Type::V128, Type::W32, ty],
        Form::Fetch | Form::Publish | Form::Modify | Form::Exchange => {
            [pointer, ty, ty][..inst.op.arity()].to_vec()
        }
        Form::Call => {
            let args = function.call(value).args();
            let params = match function.direct_callee(value) {
                Some(callee) => program.functions[callee].params.clone(),
                None if inst.op == Op::Ecall => vec![pointer; args.len().min(6)],
                None => args.iter().map(|&arg| function.type_of(arg)).collect(),
            };
            [vec![pointer], params].concat()
        }
    }
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    dominators: Dominators,
    /// The block of each value whose definition has been seen.
    homes: Vec<Option<Block>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let function = self.function;
        for &param in &function[block].params {
            require!(function[param].op == Op::Param, "{param} is not a parameter");
            self.define(param, block)?;
        }
        for &value in &function[block].insts {
            let name = function[value].op.name();
            self.inst(value, block).map_err(|message| format!("`{name}` {value}: {message}"))?;
        }
        self.exit(block).map_err(|message| format!("at the block's exit: {message}"))
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), String> {
        let inst = &self.function[value];
        let result = |result: Type| !inst.op.has_result() || result == inst.result;
        let defined = inst.op.typings().iter().any(|t| t.ty == inst.ty && result(t.result));
        require!(defined, "`{}` is not defined at {}", inst.op.name(), inst.ty);
        require!(self.homes[value.index()].replace(block).is_none(), "{value} is defined twice");
        Ok(())
    }

    fn inst(&mut self, value: Value, block: Block) -> Result<(), String> {
        let (function, inst) = (self.function, &self.function[value]);
        require!(!inst.is_leaf(), "a leaf stands in a block");
        function.operands(value).iter().try_for_each(|&operand| self.usable(operand, block))?;
        self.typed(function.operands(value), &operand_types(self.program, function, value))?;
        self.define(value, block)?;
        if matches!(inst.op.form(), Form::Extract | Form::Replace) {
            let lane = function.constant(inst.args[1]);
            require!(
                lane.is_some_and(|lane| (0..inst.ty.lanes().into()).contains(&lane)),
                "the lane is not a constant in range"
            );
        }
        if inst.op == Op::Vshuffle {
            let lanes = function.vector(inst.args[2]).map(u128::to_le_bytes);
            require!(
                lanes.is_some_and(|lanes| lanes.iter().all(|&lane| lane < 32)),
                "the lanes are not constants in range"
            );
        }
        if inst.op.form() == Form::Bulk {
            require!(inst.align().is_power_of_two(), "the alignment is not a power of two");
        }
        if inst.op.form() == Form::Call {
            let results = &function.call(value).results;
            for &result in results {
                require!(function[result].op == Op::Result, "{result} is not a result");
                self.define(result, block)?;
            }
            if let Some(callee) = function.direct_callee(value) {
                self.typed(results, &self.program.functions[callee].results)?;
            } else if inst.op == Op::Ecall {
                self.typed(results, &[Type::W64])?;
            }
        }
        Ok(())
    }

    fn exit(&self, block: Block) -> Result<(), String> {
        let (function, exit) = (self.function, &self.function[block].exit);
        exit.operands().iter().try_for_each(|&operand| self.usable(operand, block))?;
        for edge in exit.edges() {
            edge.args.iter().try_for_each(|&arg| self.usable(arg, block))?;
            let params = function[edge.target].params.iter().map(|&param| function.type_of(param));
            self.typed(&edge.args, &params.collect::<Vec<_>>())?;
        }
        match exit {
            Exit::Return(values) => self.typed(values, &function.results),
            Exit::Branch { operands, .. } => {
                self.typed(operands, &[self.integer_type(operands[0])?; 2])
            }
            Exit::Switch(switch) => self.switch(switch),
            Exit::Jump(_) | Exit::Unreachable => Ok(()),
        }
    }

    fn switch(&self, switch: &Switch) -> Result<(), String> {
        let ty = self.integer_type(switch.value)?;
        require!(!switch.edges.is_empty(), "there is no default");
        require!(switch.cases.is_sorted_by(|a, b| a.0 < b.0), "cases repeat or are out of order");
        for &(key, edge) in &switch.cases {
            require!(key == ty.signed(key), "case {key} is not a {ty}");
            require!((edge as usize) < switch.edges.len(), "case {key} has no edge");
        }
        Ok(())
    }

    fn integer_type(&self, value: Value) -> Result<Type, String> {
        let ty = self.function.type_of(value);
        require!(ty.is_integer(), "{value} is not an integer");
        Ok(ty)
    }

    /// Checks that a value may be used at this point of a block.
    fn usable(&self, value: Value, block: Block) -> Result<(), String> {
        require!(self.function.values.is_valid(value), "an operand is missing");
        let inst = &self.function[value];
        let address = inst.ty == self.program.target.pointer();
        let sound = match inst.op {
            Op::Const => inst.ty == inst.ty.register() && inst.imm == inst.ty.signed(inst.imm),
            Op::Undef => inst.ty == inst.ty.register(),
            Op::Vconst => inst.ty == Type::V128,
            Op::Data => address && self.program.data.is_valid(inst.data_id()),
            Op::Function => address && self.program.functions.is_valid(inst.func_id()),
            Op::Reserve => address && inst.align().is_power_of_two(),
            op => {
                let home = self.homes[value.index()];
                let known = home.is_some_and(|home| self.dominators.dominates(home, block));
                require!(known, "{value} is not defined on every path to here");
                op.has_result()
            }
        };
        require!(sound, "{value} is not a valid `{}` value", inst.op.name());
        Ok(())
    }

    fn typed(&self, values: &[Value], types: &[Type]) -> Result<(), String> {
        require!(
            values.len() == types.len(),
            "expected {} values, found {}",
            types.len(),
            values.len()
        );
        for (&value, &expected) in values.iter().zip(types) {
            let found = self.function.type_of(value);
            require!(found == expected, "{value} is a {found}, where a {expected} is needed");
        }
        Ok(())
    }
}
