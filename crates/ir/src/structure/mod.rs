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
        let graph = Graph::new(block_count, successors, nesting_limit)?;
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

    /// Emits the graph. Afterwards the builder stands where every block without successors ends.
    pub fn emit(&self, builder: &mut Builder, lifter: &mut impl Lifter) -> Result<()> {
        let nodes = vec![NodeState::default(); self.graph.nodes.len()];
        let mut emitter = Emitter { graph: &self.graph, nodes, loops: Vec::new() };
        self.plan.steps.iter().try_for_each(|&step| emitter.step(builder, lifter, step))?;
        builder.check()
    }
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

struct Emitter<'a> {
    graph: &'a Graph,
    nodes: Vec<NodeState>,
    loops: Vec<Label>,
}

impl Emitter<'_> {
    fn step(&mut self, builder: &mut Builder, lifter: &mut impl Lifter, step: Step) -> Result<()> {
        match step {
            Step::Declare(node) => self.declare(builder, lifter, node)?,
            Step::DeclareFlag(node) => self.nodes[node].flag = Some(lowered_flag(builder)),
            Step::Node(node) if node < self.graph.block_count => {
                self.nodes[node].choice = lifter.block(builder, node as u32)?;
            }
            Step::Node(node) => {
                self.nodes[node].choice =
                    self.nodes[node].selector.map_or(Value::NONE, |index| builder.get(index));
            }
            Step::Edge(edge) => self.take_edge(builder, lifter, edge)?,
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
        Ok(())
    }

    fn declare(
        &mut self,
        builder: &mut Builder,
        lifter: &mut impl Lifter,
        node: usize,
    ) -> Result<()> {
        if !self.graph.is_dispatch(node) {
            return lifter.declare(builder, node as u32);
        }
        self.nodes[node].selector = Some(builder.unset_variable(Type::B32));
        self.graph.successors(node).try_for_each(|entry| lifter.declare(builder, entry as u32))
    }

    fn take_edge(
        &mut self,
        builder: &mut Builder,
        lifter: &mut impl Lifter,
        edge: usize,
    ) -> Result<()> {
        let edge = self.graph.edges[edge];
        if edge.from < self.graph.block_count {
            lifter.edge(builder, edge.from as u32, edge.block as u32)?;
        }
        if let Some(selector) = self.nodes[edge.to].selector {
            let entry = builder.u32(edge.entry);
            builder.set(selector, entry);
        }
        Ok(())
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
