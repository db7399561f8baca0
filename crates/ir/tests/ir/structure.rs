//! The structurizer: any graph runs as a direct walk of it does, and no block is emitted twice.

use std::array::from_fn;

use fastrand::Rng;
use shadelift_ir::structure::{Lifter, Structure};
use shadelift_ir::{Builder, ErrorKind, Op, Result, Type, Value, Variable};

use crate::harness::{self, Row};

/// The successors of each block.
type Graph = Vec<Vec<u32>>;

const NESTING_LIMIT: u32 = 1000;
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
/// The low bits of the state repeat too soon to choose with.
const CHOICE_SHIFT: u64 = 40;
/// Traced for an edge, beside the numbers of its blocks.
const EDGE_FACTOR: u32 = 1 << 16;

/// Each block steps a generator and takes the successor that it names, which may be one past the last.
/// Gives the trace, unless the walk is too long.
fn walk(graph: &Graph, mut state: u64) -> Option<u64> {
    let (mut block, mut trace) = (0, 0);
    for _ in 0..200 + 4 * graph.len() {
        trace = harness::traced(trace, block.into());
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        let successors = &graph[block as usize];
        let Some(&last) = successors.last() else { return Some(harness::traced(trace, state)) };
        let choice = (state >> CHOICE_SHIFT) as usize % (successors.len() + 1);
        let next = successors.get(choice).copied().unwrap_or(last);
        trace = harness::traced(trace, (block * EDGE_FACTOR + next).into());
        block = next;
    }
    None
}

struct Blocks<'a> {
    graph: &'a Graph,
    /// The state on entry to each block: a phi, as a front end would make it.
    entry_states: Vec<Option<Variable>>,
    exit_states: Vec<Value>,
}

impl Lifter for Blocks<'_> {
    fn declare(&mut self, builder: &mut Builder, block: u32) -> Result<()> {
        self.entry_states[block as usize].get_or_insert_with(|| builder.unset_variable(Type::B64));
        Ok(())
    }

    fn block(&mut self, builder: &mut Builder, block: u32) -> Result<Value> {
        assert!(self.exit_states[block as usize].is_none(), "block {block} was emitted twice");
        let number = builder.u32(block);
        harness::trace(builder, number);
        let state = builder.get(self.entry_states[block as usize].expect("the block was declared"));
        let product = builder.binary_with(Op::Mul, state, MULTIPLIER);
        let state = builder.binary_with(Op::Add, product, 1);
        self.exit_states[block as usize] = state;
        let successors = self.graph[block as usize].len() as u64;
        if successors == 0 {
            harness::trace(builder, state);
            if block.is_multiple_of(2) {
                builder.return_values(&[]);
            }
        }
        let high = builder.binary_with(Op::UShr, state, CHOICE_SHIFT);
        let word = builder.resize(Type::B32, high);
        let choice = builder.binary_with(Op::URem, word, successors + 1);
        Ok(if successors == 2 && block.is_multiple_of(2) {
            builder.is_zero(choice)
        } else {
            choice
        })
    }

    fn edge(&mut self, builder: &mut Builder, from: u32, to: u32) -> Result<()> {
        let number = builder.u32(from * EDGE_FACTOR + to);
        harness::trace(builder, number);
        let variable = self.entry_states[to as usize].expect("the block was declared");
        builder.set(variable, self.exit_states[from as usize]);
        Ok(())
    }
}

fn structured(graph: &Graph, nesting_limit: u32) -> Result<Structure> {
    Structure::new(graph.len() as u32, |block| graph[block as usize].clone(), nesting_limit)
}

/// Gives false, with nothing checked, if walks of the graph do not end soon.
fn check_graph(builder: &mut Builder, graph: &Graph, seed: u64) -> bool {
    let mut random = Rng::with_seed(!seed);
    let starts = (0..4 * harness::THREADS).map(|_| random.u64(..));
    let walks: Vec<(u64, u64)> =
        starts.filter_map(|state| Some((state, walk(graph, state)?))).collect();
    if walks.is_empty() {
        return false;
    }
    let inputs: Row = from_fn(|thread| walks[thread % walks.len()].0);
    let expected: Row = from_fn(|thread| walks[thread % walks.len()].1);

    harness::begin(builder);
    let mut blocks = Blocks {
        graph,
        entry_states: vec![None; graph.len()],
        exit_states: vec![Value::NONE; graph.len()],
    };
    let first = harness::input(builder, 0, Type::B64);
    blocks.entry_states[0] = Some(builder.variable(first));
    structured(graph, NESTING_LIMIT).unwrap().emit(builder, &mut blocks).unwrap();
    let shader = builder.finish().unwrap();
    harness::check(builder, shader, &[inputs], &[expected], seed);
    true
}

/// Edges go anywhere, so most loops are irreducible. Some blocks are unreachable, and some edges doubled.
fn random_graph(random: &mut Rng) -> Graph {
    let (count, backward_share) = (random.u32(1..20), random.u8(..6));
    let mut successors = |block: u32| {
        let ways = if block + 1 == count {
            0
        } else {
            random.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 5]).unwrap()
        };
        let mut target = || match random.u8(..10) {
            draw if draw < backward_share => random.u32(..=block),
            9 => random.u32(block + 1..count),
            _ => random.u32(block + 1..count.min(block + 4)),
        };
        (0..ways).map(|_| target()).collect()
    };
    (0..count).map(&mut successors).collect()
}

#[test]
fn random_graphs_run_as_a_direct_walk_does() {
    const GRAPHS: u64 = 500;
    let mut builder = Builder::default();
    let checked = (0..GRAPHS)
        .filter(|&seed| check_graph(&mut builder, &random_graph(&mut Rng::with_seed(seed)), seed));
    assert!(checked.count() as u64 > GRAPHS * 3 / 4, "too few graphs have a walk that ends");
}

/// Branches in branches, each of which joins its own exit.
fn nested_branches(depth: u32) -> Graph {
    let descent = (0..depth).map(|block| vec![2 * depth - 1 - block, block + 1]);
    descent.chain((depth..2 * depth).map(|block| vec![block + 1])).chain([Vec::new()]).collect()
}

/// Loops in loops. Only the innermost few can go round more often than rarely.
fn nested_loops(depth: u32) -> Graph {
    let latch = |block: u32| [vec![2 * depth - 1 - block], vec![block + 1; 7]].concat();
    let headers = (0..depth).map(|block| vec![block + 1]);
    headers.chain((depth..2 * depth).map(latch)).chain([Vec::new()]).collect()
}

#[test]
fn deep_graphs_need_little_stack() {
    const STACK_BYTES: usize = 256 << 10;
    let work = || {
        let mut builder = Builder::default();
        assert!(check_graph(&mut builder, &nested_branches(NESTING_LIMIT - 1), 0));
        assert!(check_graph(&mut builder, &nested_loops(12), 0));
        assert!(structured(&nested_loops(NESTING_LIMIT - 1), NESTING_LIMIT).is_ok());
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
}

#[test]
fn loops_past_the_nesting_limit_are_refused() {
    let refusal = structured(&nested_loops(20), 10).err();
    assert_eq!(refusal.map(|error| error.kind()), Some(ErrorKind::Limit));
}
