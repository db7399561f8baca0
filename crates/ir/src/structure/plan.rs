//! Placing the nodes of a reducible graph: the steps that emit it, worked out before any block is lifted.

use std::ops::Range;

use super::graph::Graph;

/// Deeper than this, blocks follow one another behind flags, since WGSL allows only about 60 levels.
const DEEPEST_NESTING: usize = 20;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Declare(usize),
    DeclareFlag(usize),
    Node(usize),
    Edge(usize),
    Raise(usize),
    RaiseLatch(usize),
    /// Tests whether the node chose one of its first `bound` successors.
    IfBelow {
        node: usize,
        bound: u32,
        inverted: bool,
    },
    IfRaised(usize),
    Else,
    EndIf,
    Loop(usize),
    Break,
    BreakUnlessLatched(usize),
    EndLoop,
}

pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// For each node, the steps in which its values are in scope.
    pub scopes: Vec<Range<usize>>,
}

enum Task {
    Step(Step),
    /// A node with its loop, if it is a header, and all that is placed with it.
    Place(usize),
    /// The node itself and what follows it inside its loop.
    Body(usize),
    Branch {
        node: usize,
        edges: Range<usize>,
    },
    /// A node behind its flag. `base` is how many edges were in flight before the code that leads to it.
    Follow {
        node: usize,
        base: usize,
    },
    CloseLoop(usize),
}

/// Counts the edges that have been taken and have not arrived yet, for one open loop.
#[derive(Default)]
struct Traffic {
    /// Those that run on to whatever is emitted next.
    falling: usize,
    /// Those that have broken out.
    leaving: usize,
}

struct Planner<'a> {
    graph: &'a Graph,
    plan: Plan,
    /// The nodes that each dominates directly, inside its innermost loop.
    children: Vec<Vec<usize>>,
    /// The nodes that follow each header's loop.
    exits: Vec<Vec<usize>>,
    has_flag: Vec<bool>,
    arrivals: Vec<usize>,
    traffic: Traffic,
    outer_traffic: Vec<Traffic>,
    /// The nodes placed in each open arm or loop.
    open_scopes: Vec<Vec<usize>>,
    tasks: Vec<Task>,
}

impl Plan {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.nodes.len();
        let mut planner = Planner {
            graph,
            plan: Plan { steps: Vec::new(), scopes: vec![0..0; count] },
            children: vec![Vec::new(); count],
            exits: vec![Vec::new(); count],
            has_flag: vec![false; count],
            arrivals: vec![0; count],
            traffic: Traffic::default(),
            outer_traffic: Vec::new(),
            open_scopes: vec![Vec::new()],
            tasks: vec![Task::Place(graph.start())],
        };
        graph.order[1..].iter().for_each(|&node| planner.attach(node));
        while let Some(task) = planner.tasks.pop() {
            planner.run(task);
        }
        planner.close_scope();
        planner.plan
    }
}

impl Planner<'_> {
    fn attach(&mut self, node: usize) {
        let graph = self.graph;
        let (dominator, home) = (graph.nodes[node].dominator, graph.nodes[node].outer_loop);
        let loops = std::iter::successors(graph.loop_of(dominator), |&header| {
            graph.nodes[header].outer_loop
        });
        match loops.take_while(|&header| Some(header) != home).last() {
            Some(outermost_left) => self.exits[outermost_left].push(node),
            None => self.children[dominator].push(node),
        }
    }

    fn run(&mut self, task: Task) {
        match task {
            Task::Step(step) => self.step(step),
            Task::Place(node) if self.graph.nodes[node].is_header => {
                let exits = std::mem::take(&mut self.exits[node]);
                self.schedule_followers(exits);
                self.step(Step::Loop(node));
                self.outer_traffic.push(std::mem::take(&mut self.traffic));
                self.tasks.extend([Task::CloseLoop(node), Task::Body(node)]);
            }
            Task::Place(node) | Task::Body(node) => self.body(node),
            Task::Branch { node, edges } => self.branch(node, edges),
            Task::Follow { node, base } => {
                let arrivals = std::mem::take(&mut self.arrivals[node]);
                self.traffic.falling -= arrivals;
                if self.traffic.falling != base {
                    self.step(Step::IfRaised(node));
                    self.tasks.push(Task::Step(Step::EndIf));
                }
                self.tasks.push(Task::Place(node));
            }
            Task::CloseLoop(header) => {
                let passing = self.traffic.falling - std::mem::take(&mut self.arrivals[header]);
                if passing != 0 {
                    self.step(Step::BreakUnlessLatched(header));
                }
                self.step(Step::EndLoop);
                let left = passing + self.traffic.leaving;
                self.traffic = self.outer_traffic.pop().unwrap_or_default();
                self.traffic.falling += left;
            }
        }
    }

    fn body(&mut self, node: usize) {
        let mut followers = std::mem::take(&mut self.children[node]);
        if self.open_scopes.len() > DEEPEST_NESTING {
            self.flatten(&mut followers);
        } else {
            followers.retain(|&child| self.graph.nodes[child].forward_edges > 1);
        }
        self.schedule_followers(followers);
        self.step(Step::Node(node));
        self.tasks.push(Task::Branch { node, edges: self.graph.nodes[node].edges.clone() });
    }

    /// Adds all that would be placed with `nodes`, short of the insides of loops.
    fn flatten(&mut self, nodes: &mut Vec<usize>) {
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            nodes.append(if self.graph.nodes[node].is_header {
                &mut self.exits[node]
            } else {
                &mut self.children[node]
            });
            next += 1;
        }
        nodes.sort_unstable_by_key(|&node| self.graph.nodes[node].rank);
    }

    fn schedule_followers(&mut self, nodes: Vec<usize>) {
        for &node in &nodes {
            self.has_flag[node] = true;
            self.declare(node);
            self.step(Step::DeclareFlag(node));
        }
        let base = self.traffic.falling;
        self.tasks.extend(nodes.into_iter().rev().map(|node| Task::Follow { node, base }));
    }

    /// The entries of an irreducible loop are declared with its header.
    fn declare(&mut self, node: usize) {
        if !self.graph.is_dispatch(self.graph.nodes[node].dominator) || !self.is_entry(node) {
            self.step(Step::Declare(node));
        }
    }

    fn is_entry(&self, node: usize) -> bool {
        let header = &self.graph.nodes[self.graph.nodes[node].dominator];
        self.graph.edges[header.edges.clone()].binary_search_by_key(&node, |edge| edge.to).is_ok()
    }

    fn branch(&mut self, node: usize, edges: Range<usize>) {
        match edges.len() {
            0 => return self.traffic.falling += 1,
            1 => return self.edge(edges.start),
            _ => {}
        }
        let middle = edges.start.midpoint(edges.end);
        let (mut first, mut second) = (edges.start..middle, middle..edges.end);
        // An arm that leaves goes first, so that the other needs no nesting.
        let inverted = self.urgency(&second) > self.urgency(&first);
        if inverted {
            std::mem::swap(&mut first, &mut second);
        }
        let bound = (middle - self.graph.nodes[node].edges.start) as u32;
        self.step(Step::IfBelow { node, bound, inverted });
        let (rest, end) = (Task::Branch { node, edges: second }, Task::Step(Step::EndIf));
        if first.len() == 1 && self.leaves_loop(first.start) {
            self.tasks.extend([rest, end]);
        } else {
            self.tasks.extend([end, rest, Task::Step(Step::Else)]);
        }
        self.tasks.push(Task::Branch { node, edges: first });
    }

    fn urgency(&self, edges: &Range<usize>) -> u8 {
        let edge = &self.graph.edges[edges.start];
        let is_placed_here = !self.has_flag[edge.to] && !self.graph.is_back_edge(edge);
        match edges.len() {
            1 if self.leaves_loop(edges.start) => 3,
            1 if !is_placed_here => 0,
            1 if self.graph.nodes[edge.to].edges.is_empty() => 2,
            _ => 1,
        }
    }

    fn leaves_loop(&self, edge: usize) -> bool {
        let edge = &self.graph.edges[edge];
        let target_loop = if self.graph.is_back_edge(edge) {
            Some(edge.to)
        } else {
            self.graph.nodes[edge.to].outer_loop
        };
        self.graph.loop_of(edge.from) != target_loop
    }

    fn edge(&mut self, index: usize) {
        let edge = &self.graph.edges[index];
        let is_back_edge = self.graph.is_back_edge(edge);
        if !is_back_edge && !self.has_flag[edge.to] {
            self.declare(edge.to);
            self.step(Step::Edge(index));
            return self.tasks.push(Task::Place(edge.to));
        }
        self.step(Step::Edge(index));
        self.step(if is_back_edge { Step::RaiseLatch(edge.to) } else { Step::Raise(edge.to) });
        self.arrivals[edge.to] += 1;
        if self.leaves_loop(index) {
            self.step(Step::Break);
            self.traffic.leaving += 1;
        } else {
            self.traffic.falling += 1;
        }
    }

    fn step(&mut self, step: Step) {
        if matches!(step, Step::Else | Step::EndIf | Step::EndLoop) {
            self.close_scope();
        }
        if matches!(step, Step::IfBelow { .. } | Step::IfRaised(_) | Step::Else | Step::Loop(_)) {
            self.open_scopes.push(Vec::new());
        }
        if let (Step::Node(node), Some(scope)) = (step, self.open_scopes.last_mut()) {
            self.plan.scopes[node].start = self.plan.steps.len();
            scope.push(node);
        }
        self.plan.steps.push(step);
    }

    fn close_scope(&mut self) {
        for node in self.open_scopes.pop().unwrap_or_default() {
            self.plan.scopes[node].end = self.plan.steps.len();
        }
    }
}
