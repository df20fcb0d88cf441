//! The analyses of control flow, against their definitions on random graphs.

use fastrand::Rng;
use radc_ril::{Block, Builder, Cfg, Dominators, Function, Loops, Type};

fn random_function(rng: &mut Rng) -> Function {
    let mut builder = Builder::new(Function::new("f".into(), vec![Type::W32], vec![]), Type::W64);
    let blocks: Vec<Block> = (0..rng.usize(1..14)).map(|_| builder.block()).collect();
    for &block in &blocks {
        builder.switch_to(block);
        let cases: Vec<_> =
            (0..rng.i64(0..3)).map(|key| (key, blocks[rng.usize(..blocks.len())])).collect();
        builder.switch(builder.params()[0], &cases, blocks[rng.usize(..blocks.len())]);
    }
    builder.finish()
}

/// The blocks that `start` reaches without entering `avoided`.
fn reached(function: &Function, start: Block, avoided: Block) -> Vec<Block> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if block != avoided && !found.contains(&block) {
            found.push(block);
            pending.extend(function[block].exit.edges().iter().map(|edge| edge.target));
        }
    }
    found
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let function = random_function(&mut rng);
        let cfg = Cfg::new(&function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        for &above in cfg.order() {
            let around = reached(&function, Block::ENTRY, above);
            let latches = cfg
                .predecessors(above)
                .iter()
                .map(|from| from.block)
                .filter(|from| !around.contains(from));
            let latches: Vec<Block> = latches.collect();
            assert_eq!(loops.headed_by(above).is_some(), !latches.is_empty());
            for &below in cfg.order() {
                assert_eq!(dominators.dominates(above, below), !around.contains(&below));
                if let Some(this) = loops.headed_by(above) {
                    let returns = reached(&function, below, above)
                        .iter()
                        .any(|block| latches.contains(block));
                    assert_eq!(loops.contains(this, below), below == above || returns);
                }
            }
        }
    }
}
