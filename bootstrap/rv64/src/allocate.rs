//! Register allocation, by priority over live ranges.
//!
//! 1. [`liveness`] finds the exact ranges of each virtual register. Instruction `i` reads at
//!    position `2i` and writes at `2i + 1`.
//! 2. [`coalesce`] joins block parameters and their arguments into *webs*, busiest edges first.
//! 3. [`regions`] finds the blocks that can run without a frame.
//! 4. [`segments`] cuts each web where the loop or the region changes, and weighs the pieces.
//! 5. [`assign`] gives [`bundles`] of a web's segments the place that costs least:
//!    a free register, one that is saved around calls, or memory. A bundle that fares badly is
//!    split by loops and tried again.
//! 6. [`slots`] gives stack slots to the webs that need one, and decides when they are stored.
//! 7. [`saves`] saves each callee-saved register on the paths that use it.
//!
//! No instruction is bound to particular registers. Calls and edges become parallel moves, and an
//! operand in memory goes through a scratch register, so allocation never fails.

mod assign;
mod bundles;
mod coalesce;
mod liveness;
mod occupancy;
mod regions;
mod saves;
mod segments;
mod slots;

use crate::isa::{Class, Opcode, Reg, RegSet};
use crate::machine::{Function, Span};

/// An index that names nothing.
pub const NONE: u32 = u32::MAX;
/// The region of the blocks that run without a frame.
pub const FRAMELESS: u32 = 0;

/// Where a segment's value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Undecided,
    Register(Reg),
    /// In its web's slot; or nowhere, if it has a recipe.
    Memory,
}

/// A stretch of a web's life, inside one loop and one region.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub span: Span,
    pub web: u32,
    pub place: Place,
    pub region: u32,
    inner_loop: u32,
    /// The first segment of its bundle, and the next one.
    bundle: u32,
    next: u32,
    /// How often it is an operand, or the result, of an ordinary instruction.
    operands: f32,
    /// How often it is the source or the destination of a move.
    moves: f32,
    /// How often it gets a new value.
    definitions: f32,
    first_hint: u32,
    /// The registers that calls would like it in.
    pub liked: RegSet,
}

/// Virtual registers that are never live together, and share their places.
#[derive(Clone, Copy, Debug)]
pub struct Web {
    /// One of its members. With a recipe, the only one.
    pub reg: Reg,
    pub segments: Span,
    pub slot: u32,
    /// Whether each new value is stored at once, so that its slot is always current in a frame.
    pub is_written_through: bool,
}

/// Blocks that share a prologue and an epilogue.
#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    /// The registers that it saves, on some path or on all.
    pub saved: RegSet,
    /// How often it is entered.
    entered: f32,
    /// Whether control can get from it back to the caller.
    returns: bool,
}

/// A value that passes from one segment of its web to another along an edge.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub edge: u32,
    pub from: u32,
    pub to: u32,
}

/// The allocator's result.
#[derive(Default)]
pub struct Allocation {
    /// By register; [`NONE`] for one that is unused or has no definition.
    pub web_of: Vec<u32>,
    pub webs: Vec<Web>,
    pub segments: Vec<Segment>,
    /// By block.
    pub region_of: Vec<u32>,
    pub regions: Vec<Region>,
    /// By block, the registers that lie saved; nothing where no path returns, and none are needed.
    pub saved_in: Vec<Option<RegSet>>,
    /// The links that join different places, by edge.
    pub links: Vec<Link>,
    /// Each call, by instruction, with a segment that it would clobber.
    pub saves: Vec<(u32, u32)>,
    pub slot_count: u32,
    occupancy: occupancy::Occupancy,
}

impl Allocation {
    /// The registers of a class that hold a value somewhere in a span.
    pub fn taken(&self, class: Class, span: Span) -> RegSet {
        self.occupancy.claims(class, span).taken
    }

    /// The segment of a register at a position where it is live.
    #[inline]
    pub fn segment(&self, reg: Reg, position: u32) -> Option<u32> {
        let segments = self.webs.get(self.web_of[reg.index()] as usize)?.segments;
        let earlier = &self.segments[segments.start as usize..segments.end as usize - 1];
        Some(
            segments.start + earlier.partition_point(|segment| segment.span.end <= position) as u32,
        )
    }
}

/// A move that costs nothing if both of its ends get the same place.
#[derive(Clone, Copy)]
struct Hint {
    other: End,
    weight: f32,
    /// Whether the value comes from the other end.
    is_inward: bool,
    /// The next hint of the same segment.
    next: u32,
}

#[derive(Clone, Copy)]
enum End {
    Register(Reg),
    Segment(u32),
}

/// A call that comes back.
#[derive(Clone, Copy)]
struct CallSite {
    inst: u32,
    clobbers: RegSet,
    frequency: f32,
    /// The sum of the frequencies of the calls before it.
    earlier: f64,
}

/// The allocator's state. Its buffers are reused from function to function.
#[derive(Default)]
pub struct Allocator {
    result: Allocation,
    liveness: liveness::Liveness,
    coalescer: coalesce::Coalescer,
    pressure: regions::Pressure,

    hints: Vec<Hint>,
    /// The calls in order, and one more that closes the sums.
    calls: Vec<CallSite>,
    /// For each instruction, and for the end, how many calls come before it.
    calls_before: Vec<u32>,
    /// Bundles, each below its priority.
    queue: Vec<u64>,
}

impl Allocator {
    /// Places every virtual register of a function.
    pub fn allocate(&mut self, function: &mut Function) -> &Allocation {
        function.index_predecessors();
        self.list_calls(function);
        self.liveness.compute(function);
        self.coalescer.join(function, &mut self.liveness);
        self.measure_pressure(function);
        self.find_regions(function);
        self.cut_and_weigh(function);
        if self.assign(function).is_err() {
            self.frame_everything(function);
            self.cut_and_weigh(function);
            self.assign(function).expect("a frame has room for everything");
        }
        self.assign_slots(function);
        self.place_saves(function);
        self.name_vectors(function);
        &self.result
    }

    /// Turns the proxies that vectors have been given into vector registers.
    fn name_vectors(&mut self, function: &Function) {
        for web in &self.result.webs {
            if function.virtuals[web.reg.index()].class != Class::Vector {
                continue;
            }
            for segment in &mut self.result.segments[web.segments.range()] {
                if let Place::Register(reg) = &mut segment.place {
                    *reg = reg.as_class(Class::Vector);
                }
            }
        }
    }

    fn list_calls(&mut self, function: &Function) {
        self.calls.clear();
        self.calls_before.clear();
        let mut earlier = 0.0;
        for block in &function.blocks {
            for (index, inst) in (block.insts.start..).zip(&function.insts[block.insts.range()]) {
                self.calls_before.push(self.calls.len() as u32);
                if inst.op == Opcode::Call {
                    let (clobbers, frequency) =
                        (function.calls[inst.imm as usize].clobbers, block.frequency);
                    self.calls.push(CallSite { inst: index, clobbers, frequency, earlier });
                    earlier += f64::from(frequency);
                }
            }
        }
        self.calls_before.push(self.calls.len() as u32);
        self.calls.push(CallSite { inst: NONE, clobbers: RegSet::EMPTY, frequency: 0.0, earlier });
    }

    /// The calls that a value live throughout a span must survive.
    #[inline]
    fn calls_within(&self, span: Span) -> std::ops::Range<usize> {
        let first = self.calls_before[span.start.div_ceil(2) as usize] as usize;
        first..first.max(self.calls_before[span.end as usize / 2] as usize)
    }
}
