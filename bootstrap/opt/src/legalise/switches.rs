//! Splits each `switch` into a binary search whose leaves are ranges and dense jump tables.

use std::mem::take;

use radc_ril::{Block, Cond, Edge, Exit, Function, Inst, Op, Switch, Type, Value};

/// A table beats a search from about this many ranges.
const MIN_TABLE_RANGES: usize = 5;
/// A table has at most this many entries for each range that it replaces.
const MAX_ENTRIES_PER_RANGE: u64 = 10;
/// Engines refuse a `br_table` of more than 65,520 entries.
const MAX_TABLE_ENTRIES: u64 = 65_000;

/// Consecutive keys that take the same edge.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    edge: u32,
}

/// A leaf of the search: one run, or several that make a table.
type Cluster<'a> = &'a [Run];

struct Splitter<'a> {
    function: &'a mut Function,
    value: Value,
    ty: Type,
    edges: Vec<Edge>,
    /// Whether the value is known to be one of the cases.
    exhaustive: bool,
}

/// Splits every switch. Gives whether there was one.
pub fn split(function: &mut Function) -> bool {
    let mut found = false;
    for block in function.blocks.keys() {
        if !matches!(function[block].exit, Exit::Switch(_)) {
            continue;
        }
        let Exit::Switch(switch) = take(&mut function[block].exit) else { continue };
        let Switch { value, cases, edges } = *switch;
        // This block looks like a dead end too, while its exit is taken.
        let exhaustive =
            edges[0].target != block && crate::edit::is_dead_end(function, edges[0].target);
        let mut splitter =
            Splitter { ty: function.type_of(value), function, value, edges, exhaustive };
        splitter.function[block].exit = splitter.search(&clusters(&runs(&cases)));
        found = true;
    }
    found
}

fn runs(cases: &[(i64, u32)]) -> Vec<Run> {
    let runs = cases.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
    runs.map(|run| Run { low: run[0].0, high: run[run.len() - 1].0, edge: run[0].1 }).collect()
}

/// Takes from the front, again and again, the longest stretch that is dense enough for a table.
fn clusters(mut runs: &[Run]) -> Vec<Cluster<'_>> {
    let mut clusters = Vec::new();
    while let Some(first) = runs.first() {
        let entries = |run: &Run| run.high.abs_diff(first.low);
        let dense = |count: usize, run: &Run| entries(run) < count as u64 * MAX_ENTRIES_PER_RANGE;
        // A gap may be made up for by what follows it, but not one that is far too wide.
        let reach = (1..)
            .zip(runs)
            .take_while(|&(count, run)| dense(count + 16, run) && entries(run) < MAX_TABLE_ENTRIES);
        let longest =
            reach.filter(|&(count, run)| count >= MIN_TABLE_RANGES && dense(count, run)).last();
        let (cluster, rest) = runs.split_at(longest.map_or(1, |(count, _)| count));
        clusters.push(cluster);
        runs = rest;
    }
    clusters
}

impl Splitter<'_> {
    /// An exit that picks among some clusters and the default. It needs no instruction before it.
    fn search(&mut self, clusters: &[Cluster]) -> Exit {
        match *clusters {
            [] => Exit::Jump(self.edges[0].clone()),
            [&[run]] if self.exhaustive => Exit::Jump(self.edges[run.edge as usize].clone()),
            [&[run], ref rest @ ..] if clusters.len() <= 3 => self.test(run, rest),
            [table] => self.table(table),
            _ => {
                let (below, above) = clusters.split_at(clusters.len() / 2);
                let edges = [self.edge_to_search(below), self.edge_to_search(above)];
                self.branch(Cond::Slt, self.value, above[0][0].low, edges)
            }
        }
    }

    fn edge_to_search(&mut self, clusters: &[Cluster]) -> Edge {
        match self.search(clusters) {
            Exit::Jump(edge) => edge,
            exit => Edge::to(self.block_with(exit)),
        }
    }

    fn block_with(&mut self, exit: Exit) -> Block {
        let block = self.function.add_block();
        self.function[block].exit = exit;
        block
    }

    fn branch(&mut self, cond: Cond, a: Value, b: i64, edges: [Edge; 2]) -> Exit {
        Exit::Branch { cond, operands: [a, self.function.add(Inst::constant(self.ty, b))], edges }
    }

    /// Tests for one run, and searches `rest` if the value is not in it.
    fn test(&mut self, run: Run, rest: &[Cluster]) -> Exit {
        let edges = [self.edges[run.edge as usize].clone(), self.edge_to_search(rest)];
        if run.low == run.high {
            return self.branch(Cond::Eq, self.value, run.low, edges);
        }
        if run.low == 0 {
            return self.branch(Cond::Ult, self.value, run.high + 1, edges);
        }
        let (block, low) =
            (self.function.add_block(), self.function.add(Inst::constant(self.ty, run.low)));
        let offset = self.function.append(block, Inst::binary(Op::Sub, self.ty, self.value, low));
        self.function[block].exit = self.branch(Cond::Ult, offset, run.high - run.low + 1, edges);
        Exit::Jump(Edge::to(block))
    }

    fn table(&mut self, runs: Cluster) -> Exit {
        let mut used: Vec<u32> = runs.iter().map(|run| run.edge).chain([0]).collect();
        used.sort_unstable();
        used.dedup();
        let cases = runs.iter().flat_map(|run| {
            let edge = used.partition_point(|&edge| edge < run.edge) as u32;
            (run.low..=run.high).map(move |key| (key, edge))
        });
        let edges = used.iter().map(|&edge| self.edges[edge as usize].clone()).collect();
        Exit::Switch(Box::new(Switch { value: self.value, cases: cases.collect(), edges }))
    }
}
