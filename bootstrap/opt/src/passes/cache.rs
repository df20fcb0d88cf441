//! Keeps a place that a loop reads and writes in a register until the loop ends.
//!
//! The place gets a stack slot of its own, filled before the loop and copied back at each exit, and
//! `promote` does the rest. A failed check reads no memory, so it needs no copy. Outer loops go first.
//!
//! Where the loop might never touch the place, its bytes may belong to another variant of a union,
//! which writes of another class can change. Where it might never write the place, that may be
//! read-only. Such a place is copied back only if it differs.

use std::mem::take;

use radc_ril::{Alias, Block, Class, Cond, Edge, Exit, Function, Inst, Loop, Op, Type, Value};

use crate::analysis::alias::Access;
use crate::analysis::induction::{Homes, preheader};
use crate::analysis::loop_memory::{Certainty, LoopMemory, is_always_valid, is_writable};
use crate::edit::{Cursor, block_before, is_dead_end, split_edge};
use crate::unit::{Change, Context, Flow, Unit};

const MAX_PLACES: usize = 8;
const MAX_EXITS: usize = 16;
const MAX_DEPTH: u32 = 4;
/// Nothing else can reach the new slots.
const PRIVATE: Alias = Alias::of(Class::Constant);

/// A place that can be cached.
struct Place {
    /// Its loads and stores in the loop, a store first.
    accesses: Vec<Value>,
    /// Whether entering the loop always leads to one of them.
    is_certain: bool,
    /// Whether writing it back could do harm, if the loop has not changed it.
    is_delicate: bool,
}

pub fn run(unit: &mut Unit) -> Change {
    let flow = unit.flow();
    let homes = Homes::new(&unit.function, &flow);
    let mut change = Change::Nothing;
    for this in flow.loops.inside_out().rev().filter(|&this| flow.loops[this].depth <= MAX_DEPTH) {
        let function = &mut unit.function;
        let Some(before) = preheader(function, &flow, this) else { continue };
        let places = places(function, &flow, this, &homes, unit.context);
        let exits = if places.is_empty() { Vec::new() } else { exits(function, &flow, this) };
        if !places.is_empty() && exits.len() <= MAX_EXITS {
            let mut exits: Vec<Block> =
                exits.into_iter().map(|(block, edge)| split_edge(function, block, edge)).collect();
            places.iter().for_each(|place| cache(function, place, before, &mut exits));
            change = Change::Edges;
        }
    }
    change
}

/// The edges out of a loop that can be taken.
fn exits(function: &Function, flow: &Flow, this: Loop) -> Vec<(Block, usize)> {
    let edges = flow.loops.blocks(this).iter().flat_map(|&block| {
        let edges = function[block].exit.edges().iter().enumerate();
        edges
            .filter(|(_, edge)| {
                !flow.loops.contains(this, edge.target) && !is_dead_end(function, edge.target)
            })
            .map(move |(index, _)| (block, index))
    });
    edges.collect()
}

fn places(
    function: &Function,
    flow: &Flow,
    this: Loop,
    homes: &Homes,
    context: &Context,
) -> Vec<Place> {
    let memory = LoopMemory::new(function, flow.loops.blocks(this), context);
    let mut found: Vec<Place> = Vec::new();
    for (place, store) in &memory.stores {
        let fixed = !flow.loops.contains(this, homes.of(place.base));
        let hidden = !(memory.others.reads | memory.others.writes).meets(place.regions);
        let cached = function[*store].alias() == PRIVATE
            || found.iter().any(|place| place.accesses.contains(store));
        if !fixed || !hidden || cached || found.len() == MAX_PLACES {
            continue;
        }
        let mut touching = memory
            .stores
            .iter()
            .chain(&memory.loads)
            .filter(|(other, _)| other.may_overlap(place, function));
        let accesses: Vec<Value> = touching.clone().map(|&(_, value)| value).collect();
        let is_certain = always_reaches(function, flow, this, &accesses);
        if touching.all(|(other, _)| other.is_same(place) && other.regions == place.regions)
            && (is_certain || is_always_valid(function, place, context))
        {
            let is_shared =
                !is_certain && memory.may_write_besides(function, &place.untyped(), &accesses);
            let is_store = |&access: &Value| function[access].op == Op::Store;
            let stores: Vec<Value> = accesses.iter().copied().filter(is_store).collect();
            let may_be_written = is_writable(function, place, context)
                || always_reaches(function, flow, this, &stores);
            let is_delicate = is_shared || !may_be_written;
            // No branch compares vectors.
            if !is_delicate || function[*store].ty != Type::V128 {
                found.push(Place { accesses, is_certain, is_delicate });
            }
        }
    }
    found
}

/// Whether entering the loop always leads to one of these instructions.
fn always_reaches(function: &Function, flow: &Flow, this: Loop, accesses: &[Value]) -> bool {
    let mut certainty = Certainty::new(flow, this);
    let header = flow.loops[this].header;
    certainty.enter(header);
    function[header].insts.iter().any(|&value| {
        certainty.pass(function, value);
        certainty.holds() && accesses.contains(&value) && !function[value].is_speculative()
    })
}

fn cache(function: &mut Function, place: &Place, before: Block, exits: &mut [Block]) {
    let Place { accesses, is_certain, is_delicate } = place;
    let store = function[accesses[0]];
    let (ty, Access { base, offset, size, .. }) = (store.ty, Access::of(&store));
    let align = accesses.iter().map(|&access| function[access].access_align()).min().unwrap_or(1);
    let slot = function.add(Inst::reserve(function.type_of(base), size, size));
    for &access in accesses {
        let Inst { op, ty, args: [_, stored, _], .. } = function[access];
        function[access] = match op {
            Op::Store => Inst::store(ty, slot, 0, stored, PRIVATE),
            _ => Inst::load(op, ty, slot, 0, PRIVATE),
        };
    }
    let mut cursor = Cursor { function, block: before };
    let load = Inst::load(Op::Load, ty, base, offset, store.alias()).aligned_to(align);
    let first = cursor.add(if *is_certain { load } else { load.speculated() });
    cursor.add(Inst::store(ty, slot, 0, first, PRIVATE));
    for exit in exits {
        cursor.block = *exit;
        let last = cursor.add(Inst::load(Op::Load, ty, slot, 0, PRIVATE));
        if *is_delicate {
            *exit = branch_if_changed(&mut cursor, [first, last]);
        }
        cursor.add(Inst::store(ty, base, offset, last, store.alias()).aligned_to(align));
    }
}

/// Moves the cursor to a new block that runs only if two values differ. Gives the block after it.
fn branch_if_changed(cursor: &mut Cursor, values: [Value; 2]) -> Block {
    let operands = values.map(|value| match cursor.function.type_of(value).is_float() {
        true => cursor.unary(Op::Bitcast, value),
        false => value,
    });
    let function = &mut *cursor.function;
    let after = function.add_block();
    function[after].exit = take(&mut function[cursor.block].exit);
    let changed = block_before(function, Edge::to(after));
    let edges = [changed, after].map(Edge::to);
    function[cursor.block].exit = Exit::Branch { cond: Cond::Ne, operands, edges };
    cursor.block = changed;
    after
}
