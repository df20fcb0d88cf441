//! Turns short copies and fills into loads and stores, once slots have had their chance of promotion.

use radc_ril::Op;

use crate::legalise::bulk;
use crate::unit::{Change, Unit};

pub fn run(unit: &mut Unit) -> Change {
    let before = unit.function.values.len();
    if unit.function.values.values().any(|inst| matches!(inst.op, Op::Blit | Op::Fill)) {
        bulk::expand(&mut unit.function, unit.context.program.target);
    }
    Change::Values.when(unit.function.values.len() > before)
}
