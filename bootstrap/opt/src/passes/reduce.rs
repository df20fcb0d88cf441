//! Strength reduction: an address that has a stride becomes a pointer that the loop steps.
//!
//! Addresses that differ by a constant share one pointer. If the loop's counter is then needed only
//! for its test, a pointer is tested instead.

use radc_ril::{Arch, Block, Form, Function, Inst, Op, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::induction::{Counter, Homes, SimpleLoop, Stride};
use crate::edit::Cursor;
use crate::unit::{Change, Flow, Unit};

/// Each pointer takes a register.
const MAX_POINTERS: usize = 10;
const MAX_OFFSET: i64 = 2000;
const MAX_TERMS: usize = 8;
const MAX_SIZE: usize = 1000;

/// An address as a sum of a constant and of values, each with its factor inside an `index` and
/// its factor outside.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Value, i64, i64); 4]>,
    constant: i64,
}

/// Accesses that can share a pointer. The first runs in every iteration, before the others.
struct Group {
    sum: Sum,
    address: Value,
    stride: Stride,
    /// Each access, with its offset from the pointer.
    members: Vec<(Value, i32)>,
}

pub fn run(unit: &mut Unit) -> Change {
    // A wasm engine adds the memory's base to each address, where an index costs nothing more.
    if unit.context.program.target.arch == Arch::Wasm32 {
        return Change::Nothing;
    }
    let flow = unit.flow();
    let function = &mut unit.function;
    let homes = Homes::new(function, &flow);
    let escaping = used_outside_their_loop(function, &flow, &homes);
    let mut change = Change::Nothing;
    for found in SimpleLoop::all(function, &flow, &homes) {
        let groups =
            if found.size(function) <= MAX_SIZE { groups(function, &found) } else { Vec::new() };
        if !groups.is_empty() {
            reduce(function, &found, &groups, &escaping);
            change = Change::Values;
        }
    }
    change
}

fn used_outside_their_loop(function: &Function, flow: &Flow, homes: &Homes) -> FxHashSet<Value> {
    let mut escaping = FxHashSet::default();
    for &block in flow.cfg.order() {
        let mut note = |user: Block, value: Value| {
            if flow
                .loops
                .innermost(homes.of(value))
                .is_some_and(|home| !flow.loops.contains(home, user))
            {
                escaping.insert(value);
            }
        };
        function.for_each_use(block, |value| note(block, value));
        for edge in function[block].exit.edges() {
            edge.args.iter().for_each(|&arg| note(edge.target, arg));
        }
    }
    escaping
}

impl Sum {
    /// Adds `value`, whose factors are `inner` (none outside an `index`) and `outer`.
    fn add(
        &mut self,
        function: &Function,
        found: &SimpleLoop,
        value: Value,
        inner: Option<i64>,
        outer: i64,
    ) -> Option<()> {
        let Inst { op, args: [a, b, _], imm, .. } = function[value];
        let factor = match op {
            _ if found.is_invariant(value) => None,
            Op::Shl => function.constant(b).filter(|&count| count < 31).map(|count| 1 << count),
            Op::Mul => function.constant(b),
            _ => None,
        };
        match (op, factor, inner) {
            (Op::Const, ..) => {
                self.constant = self
                    .constant
                    .checked_add(imm.checked_mul(inner.unwrap_or(1))?.checked_mul(outer)?)?
            }
            (_, Some(factor), Some(inner)) => {
                self.add(function, found, a, Some(inner.checked_mul(factor)?), outer)?
            }
            (_, Some(factor), None) => {
                self.add(function, found, a, None, outer.checked_mul(factor)?)?
            }
            (Op::Add, ..) if !found.is_invariant(value) => {
                self.add(function, found, a, inner, outer)?;
                self.add(function, found, b, inner, outer)?;
            }
            (Op::Index, ..) if !found.is_invariant(value) => {
                self.add(function, found, a, Some(1), outer)?
            }
            _ => self.terms.push((value, inner.unwrap_or(0), outer)),
        }
        (self.terms.len() <= MAX_TERMS).then_some(())
    }
}

fn groups(function: &mut Function, found: &SimpleLoop) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for &block in found.blocks() {
        for value in function[block].insts.clone() {
            let inst = function[value];
            let (address, mut sum) = (inst.args[0], Sum::default());
            if !matches!(inst.op.form(), Form::Load | Form::Store)
                || function[address].op != Op::Add
                || found.is_invariant(address)
                || sum.add(function, found, address, None, 1).is_none()
            {
                continue;
            }
            sum.terms.sort_unstable();
            let offset = |group: &Group| {
                let offset = sum
                    .constant
                    .checked_sub(group.sum.constant)?
                    .checked_add(inst.offset().into())?;
                (group.sum.terms == sum.terms && offset.abs() < MAX_OFFSET).then_some(offset as i32)
            };
            if let Some((offset, group)) =
                groups.iter_mut().find_map(|group| Some((offset(group)?, group)))
            {
                group.members.push((value, offset));
            } else if groups.len() < MAX_POINTERS
                && found.flow.dominators.dominates(block, found.latch.block)
                && let Some(stride) =
                    found.stride(&mut Cursor { function, block: found.preheader }, address)
            {
                groups.push(Group { sum, address, stride, members: vec![(value, inst.offset())] });
            }
        }
    }
    groups
}

/// The values that the loop needs other than for the groups' addresses and for stepping and testing
/// its counter.
fn needed(
    function: &Function,
    found: &SimpleLoop,
    groups: &[Group],
    counter: Option<&Counter>,
    escaping: &FxHashSet<Value>,
) -> FxHashSet<Value> {
    let members: FxHashSet<Value> =
        groups.iter().flat_map(|group| &group.members).map(|member| member.0).collect();
    let mut needed = FxHashSet::default();
    for &block in found.blocks().iter().rev() {
        let data = &function[block];
        match counter.filter(|_| block == found.latch.block) {
            None => data.exit.for_each_use(|value| _ = needed.insert(value)),
            Some(counter) => {
                let passed =
                    function[found.header].params.iter().zip(&found.latch.edge(function).args);
                needed.extend(
                    passed.filter(|&(&param, _)| param != counter.param).map(|(_, &arg)| arg),
                );
            }
        }
        for &value in data.insts.iter().rev() {
            if groups.iter().any(|group| group.address == value) {
                continue;
            }
            if function[value].has_effect() || needed.contains(&value) || escaping.contains(&value)
            {
                needed.insert(value);
                needed.extend(&function.operands(value)[usize::from(members.contains(&value))..]);
            }
        }
    }
    needed
}

/// How many instructions serve only to compute an address.
fn cost(
    function: &Function,
    found: &SimpleLoop,
    address: Value,
    value: Value,
    needed: &FxHashSet<Value>,
) -> u32 {
    let inst = &function[value];
    if inst.is_leaf() || found.is_invariant(value) || (needed.contains(&value) && value != address)
    {
        return 0;
    }
    let operands =
        inst.operands().iter().map(|&operand| cost(function, found, address, operand, needed));
    u32::from(inst.op != Op::Index) + operands.sum::<u32>()
}

/// Whether only the latch's test can end a loop: no other edge, no check and no call.
fn runs_to_its_end(function: &Function, found: &SimpleLoop) -> bool {
    let others = found.blocks().iter().filter(|&&block| block != found.latch.block);
    others.flat_map(|&block| function[block].exit.edges()).all(|edge| found.contains(edge.target))
        && found
            .insts(function)
            .all(|inst| !matches!(function[inst].op, Op::Check | Op::Call | Op::Ecall))
}

fn reduce(
    function: &mut Function,
    found: &SimpleLoop,
    groups: &[Group],
    escaping: &FxHashSet<Value>,
) {
    let counter = found.counter(function);
    let needed = needed(function, found, groups, counter.as_ref(), escaping);
    let steps_with = |counter: &Counter, group: &Group| match group.stride {
        Stride::Fixed(stride) if stride != 0 && stride % counter.step == 0 => {
            Some(stride / counter.step.abs())
        }
        _ => None,
    };
    let spare = counter
        .filter(|counter| !needed.contains(&counter.param) && !escaping.contains(&counter.param));
    let mut spare =
        spare.filter(|counter| groups.iter().any(|group| steps_with(counter, group).is_some()));
    let (all, mut replaced) = (spare.is_some(), Vec::new());
    let worthwhile = groups
        .iter()
        .filter(|group| all || cost(function, found, group.address, group.address, &needed) > 1);
    for group in worthwhile.collect::<Vec<_>>() {
        let mut cursor = Cursor { function, block: found.preheader };
        let (first, stride) = (
            found.first_value(&mut cursor, group.address),
            group.stride.value(&mut cursor, Type::W64),
        );
        let end = spare.and_then(|counter| {
            let (scale, distance) =
                (steps_with(&counter, group)?, found.distance(&mut cursor, &counter));
            let is_narrow = cursor.function.type_of(distance) == Type::W32;
            let distance = if is_narrow { cursor.unary(Op::Zext, distance) } else { distance };
            let span = cursor.binary_with(Op::Mul, distance, scale);
            // A 64-bit distance that the loop does not go could wrap when scaled.
            (is_narrow || runs_to_its_end(cursor.function, found))
                .then(|| cursor.binary(Op::Add, first, span))
        });
        let pointer = function.add_param(found.header, Type::W64);
        let next = Cursor { function, block: found.latch.block }.binary(Op::Add, pointer, stride);
        function[found.preheader].exit.edges_mut()[0].args.push(first);
        found.latch.edge_mut(function).args.push(next);
        replaced.push((group.address, pointer));
        for &(access, offset) in &group.members {
            function[access] = function[access].with_offset(offset);
            function[access].args[0] = pointer;
        }
        if let Some(end) = end {
            function[found.latch.block].exit.operands_mut().copy_from_slice(&[next, end]);
            spare = None;
        }
    }
    for (address, pointer) in replaced {
        function[address] = Inst::unary(Op::Copy, Type::W64, pointer);
    }
}
