//! The structurizer: any graph of blocks becomes nested `if`s and loops, and no block is copied.
//!
//! A block with one way in is placed in that branch. Any other follows its dominator, or the loop that
//! it leaves, behind a flag that its incoming edges raise (the placement of Ramsey's "Beyond Relooper",
//! with flags for its blocks). A flag that is certain is never tested, so code that was structured comes
//! back as it was. An irreducible loop gets a header that dispatches to its entries, and each loop has
//! one latch, at its end.

mod graph;
mod plan;

use graph::Graph;
use plan::{Plan, Step};

use crate::{Builder, Error, Label, Op, Result, Type, Value, Variable};

/// Lifts the blocks of a graph, each once, in the order that [`Structure::emit`] asks for them.
pub trait Lifter {
    /// Emits a block, and gives what chooses its successor: with two, a 1-bit condition that is true for
    /// the first, or a 32-bit index; with more, the index (the last if out of range); else anything.
    /// A block with no successor may return from the function, or just end.
    fn block(&mut self, builder: &mut Builder, block: u32) -> Result<Value>;

    /// Called before any edge into `block`, where variables for its phis should be declared.
    fn declare(&mut self, _builder: &mut Builder, _block: u32) -> Result<()> {
        Ok(())
    }

    /// Called on each edge, in the scope of `from`, to assign those variables.
    fn edge(&mut self, _builder: &mut Builder, _from: u32, _to: u32) -> Result<()> {
        Ok(())
    }
}

/// The structured form of a graph.
pub struct Structure {
    graph: Graph,
    plan: Plan,
}

impl Structure {
    /// Structures the blocks `0..block_count`, of which 0 is the entry. Those that it cannot reach are left out.
    pub fn new<S: IntoIterator<Item = u32>>(
        block_count: u32,
        successors: impl FnMut(u32) -> S,
        nesting_limit: u32,
    ) -> Result<Self> {
        Self::with_latches(block_count, successors, |_| None, nesting_limit)
    }

    /// The same, where `latch` gives the position of the successor by which a block may end a round.
    /// Compilers merge the headers of nested loops, and this parts them again. The result runs the same
    /// blocks either way, but lanes that leave the inner loop in different rounds now meet at its end.
    pub fn with_latches<S: IntoIterator<Item = u32>>(
        block_count: u32,
        successors: impl FnMut(u32) -> S,
        latch: impl Fn(u32) -> Option<usize>,
        nesting_limit: u32,
    ) -> Result<Self> {
        let graph = Graph::new(block_count, successors, latch, nesting_limit)?;
        Ok(Self { plan: Plan::new(&graph), graph })
    }

    pub fn is_reachable(&self, block: u32) -> bool {
        !self.plan.scopes[block as usize].is_empty()
    }

    /// Whether the values of the block `definition` are in scope in `user`. If the first dominates the
    /// second but this is false (a loop ends between them, say), they must travel in a variable.
    pub fn is_visible(&self, definition: u32, user: u32) -> bool {
        self.plan.scopes[definition as usize].contains(&self.plan.scopes[user as usize].start)
    }

    /// Whether `first` is emitted before `second`, as any block that dominates it is.
    pub fn comes_before(&self, first: u32, second: u32) -> bool {
        self.is_reachable(first)
            && self.plan.scopes[first as usize].start < self.plan.scopes[second as usize].start
    }

    /// Emits the graph. Afterwards the builder stands where every block without successors ends.
    pub fn emit(&self, builder: &mut Builder, lifter: &mut impl Lifter) -> Result<()> {
        let mut walk = self.walk();
        while let Some(event) = walk.next(self, builder)? {
            match event {
                Event::Declare(block) => lifter.declare(builder, block)?,
                Event::Edge { from, to } => lifter.edge(builder, from, to)?,
                Event::Block(block) => walk.choose(lifter.block(builder, block)?),
            }
        }
        builder.check()
    }

    /// Starts to emit the graph one event at a time, for a lifter that inlines calls on a stack of its own.
    pub fn walk(&self) -> Walk {
        Walk { nodes: vec![NodeState::default(); self.graph.nodes.len()], ..Walk::default() }
    }
}

/// What a [`Walk`] needs of its lifter. Each is the method of [`Lifter`] with the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Declare(u32),
    Edge {
        from: u32,
        to: u32,
    },
    /// The lifter answers with [`Walk::choose`].
    Block(u32),
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// Raised by the forward edges into the node.
    flag: Option<Variable>,
    /// Raised by the back edges.
    latch: Option<Variable>,
    /// Which entry a dispatch header goes to.
    selector: Option<Variable>,
    choice: Value,
}

/// A graph that is partly emitted.
#[derive(Default)]
pub struct Walk {
    steps_done: usize,
    nodes: Vec<NodeState>,
    loops: Vec<Label>,
    /// The edges of a dispatch header whose blocks are still to be declared.
    undeclared: std::ops::Range<usize>,
    last_block: usize,
}

impl Walk {
    /// Emits control flow up to the next event, or to the end of the graph.
    pub fn next(&mut self, structure: &Structure, builder: &mut Builder) -> Result<Option<Event>> {
        loop {
            if let Some(edge) = self.undeclared.next() {
                return Ok(Some(Event::Declare(structure.graph.edges[edge].to as u32)));
            }
            let Some(&step) = structure.plan.steps.get(self.steps_done) else { return Ok(None) };
            self.steps_done += 1;
            if let Some(event) = self.step(&structure.graph, builder, step)? {
                return Ok(Some(event));
            }
        }
    }

    /// Gives what chooses the successor of the last [`Event::Block`].
    pub fn choose(&mut self, choice: Value) {
        self.nodes[self.last_block].choice = choice;
    }

    fn step(&mut self, graph: &Graph, builder: &mut Builder, step: Step) -> Result<Option<Event>> {
        match step {
            Step::Declare(node) if graph.is_dispatch(node) => {
                self.nodes[node].selector = Some(builder.unset_variable(Type::B32));
                self.undeclared = graph.nodes[node].edges.clone();
            }
            Step::Declare(node) => return Ok(Some(Event::Declare(node as u32))),
            Step::DeclareFlag(node) => self.nodes[node].flag = Some(lowered_flag(builder)),
            Step::Node(node) if node < graph.block_count => {
                self.last_block = node;
                return Ok(Some(Event::Block(node as u32)));
            }
            Step::Node(node) => {
                self.nodes[node].choice =
                    self.nodes[node].selector.map_or(Value::NONE, |index| builder.get(index));
            }
            Step::Edge(edge) => return Ok(self.take_edge(graph, builder, edge)),
            Step::Raise(node) => raise(builder, self.nodes[node].flag)?,
            Step::RaiseLatch(node) => raise(builder, self.nodes[node].latch)?,
            Step::IfBelow { node, bound, inverted } => {
                let choice = self.nodes[node].choice;
                let is_index = builder.type_of(choice) != Type::B1;
                let is_below = if is_index {
                    builder.binary_with(Op::ULess, choice, bound.into())
                } else {
                    choice
                };
                let condition = if inverted { builder.not(is_below) } else { is_below };
                builder.begin_if(condition);
            }
            Step::IfRaised(node) => {
                let is_raised = builder.get(declared(self.nodes[node].flag)?);
                builder.begin_if(is_raised);
            }
            Step::Else => builder.begin_else(),
            Step::EndIf => builder.end_if(),
            Step::Loop(header) => {
                self.loops.push(builder.begin_loop());
                self.nodes[header].latch = Some(lowered_flag(builder));
            }
            Step::Break => builder.break_from(declared(self.loops.last().copied())?),
            Step::BreakUnlessLatched(header) => {
                let goes_round = builder.get(declared(self.nodes[header].latch)?);
                let leaves = builder.not(goes_round);
                builder.break_if(declared(self.loops.last().copied())?, leaves);
            }
            Step::EndLoop => {
                self.loops.pop();
                builder.end_loop();
            }
        }
        Ok(None)
    }

    fn take_edge(&mut self, graph: &Graph, builder: &mut Builder, edge: usize) -> Option<Event> {
        let edge = graph.edges[edge];
        if let Some(selector) = self.nodes[edge.to].selector {
            let entry = builder.u32(edge.entry);
            builder.set(selector, entry);
        }
        (edge.from < graph.block_count)
            .then_some(Event::Edge { from: edge.from as u32, to: edge.block as u32 })
    }
}

fn lowered_flag(builder: &mut Builder) -> Variable {
    let lowered = builder.bool(false);
    builder.variable(lowered)
}

fn raise(builder: &mut Builder, flag: Option<Variable>) -> Result<()> {
    let raised = builder.bool(true);
    builder.set(declared(flag)?, raised);
    Ok(())
}

fn declared<T>(item: Option<T>) -> Result<T> {
    item.ok_or_else(|| {
        Error::internal("the structurizer used a flag or a loop before declaring it")
    })
}
