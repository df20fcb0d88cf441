//! Removes a store that a later one in its block overwrites before anything can read it.

use radc_ril::{Class, Op};
use smallvec::SmallVec;

use crate::analysis::alias::Access;
use crate::analysis::summary::Effects;
use crate::unit::{Change, Unit};

const MAX_TRACKED: usize = 16;

pub fn run(unit: &mut Unit) -> Change {
    let function = &mut unit.function;
    for block in function.blocks.keys() {
        let mut overwritten: SmallVec<[Access; MAX_TRACKED]> = SmallVec::new();
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&value| {
            let inst = &function[value];
            match inst.op {
                Op::Store if inst.alias().class != Class::Volatile => {
                    let access = Access::of(inst);
                    if overwritten
                        .iter()
                        .any(|later| later.covers(&access) && later.has_class_of(&access))
                    {
                        return false;
                    }
                    overwritten.truncate(MAX_TRACKED - 1);
                    overwritten.push(access);
                }
                _ if overwritten.is_empty() || inst.op.is_pure() => {}
                Op::Load | Op::Sload if !inst.has_effect() => {
                    overwritten.retain(|later| !later.may_overlap(&Access::of(inst), function));
                }
                _ => {
                    let read = Effects::of(function, value, unit.context).reads;
                    overwritten.retain(|later| !later.regions.meets(read));
                }
            }
            true
        });
        insts.reverse();
        function[block].insts = insts;
    }
    Change::Nothing
}
