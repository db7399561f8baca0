//! The block graph, made reducible, with its loops, its order and its dominators.

use std::ops::Range;

use crate::{Error, Result};

const UNSEEN: usize = usize::MAX;
/// Deeper loops that share a header stay one loop, so that parting them cannot reach a limit.
const DEEPEST_SPLIT: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    /// The block, or the dispatch header in front of it.
    pub to: usize,
    pub block: usize,
    /// The block's position among the successors of that header.
    pub entry: u32,
    /// If it leads round a loop, that loop holds no later edge to the same header.
    is_latch: bool,
}

#[derive(Clone, Default)]
pub(super) struct Node {
    pub edges: Range<usize>,
    incoming: Vec<usize>,
    pub is_header: bool,
    /// The header of the innermost loop around it, not counting its own.
    pub outer_loop: Option<usize>,
    /// Its place in reverse postorder.
    pub rank: usize,
    pub dominator: usize,
    pub forward_edges: usize,
}

/// The blocks, then a start node that leads to block 0, then the dispatch headers.
pub(super) struct Graph {
    pub block_count: usize,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// The reachable nodes, in reverse postorder.
    pub order: Vec<usize>,
}

impl Graph {
    pub fn new<S: IntoIterator<Item = u32>>(
        block_count: u32,
        mut successors: impl FnMut(u32) -> S,
        latch: impl Fn(u32) -> Option<usize>,
        nesting_limit: u32,
    ) -> Result<Self> {
        let mut graph = Self {
            block_count: block_count as usize,
            nodes: Vec::new(),
            edges: Vec::new(),
            order: Vec::new(),
        };
        for block in 0..block_count {
            let first = graph.edges.len();
            graph.add_node(successors(block).into_iter().map(|successor| successor as usize));
            if let Some(edge) = latch(block).and_then(|it| graph.edges.get_mut(first + it)) {
                edge.is_latch = true;
            }
        }
        graph.add_node([0]);
        if let Some(edge) = graph.edges.iter().find(|edge| edge.to >= graph.block_count) {
            return Err(Error::malformed(format!(
                "a branch goes to block {}, which does not exist",
                edge.to
            )));
        }
        graph.sort();
        graph.find_loops(nesting_limit)?;
        if graph.nodes.len() > graph.start() + 1 {
            graph.sort();
        }
        graph.find_dominators();
        Ok(graph)
    }

    pub fn start(&self) -> usize {
        self.block_count
    }

    pub fn is_dispatch(&self, node: usize) -> bool {
        node > self.start()
    }

    pub fn successors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.edges[self.nodes[node].edges.clone()].iter().map(|edge| edge.to)
    }

    /// The header of the innermost loop that `node` is in, which may be itself.
    pub fn loop_of(&self, node: usize) -> Option<usize> {
        if self.nodes[node].is_header { Some(node) } else { self.nodes[node].outer_loop }
    }

    pub fn is_back_edge(&self, edge: &Edge) -> bool {
        self.nodes[edge.to].rank <= self.nodes[edge.from].rank
    }

    fn add_node(&mut self, successors: impl IntoIterator<Item = usize>) -> usize {
        let (from, first) = (self.nodes.len(), self.edges.len());
        let edge = |to| Edge { from, to, block: to, entry: 0, is_latch: false };
        self.edges.extend(successors.into_iter().map(edge));
        self.nodes.push(Node { edges: first..self.edges.len(), ..Node::default() });
        from
    }

    /// Orders the reachable nodes, and lists the edges into each by the order of their sources.
    fn sort(&mut self) {
        self.order.clear();
        let mut is_seen = vec![false; self.nodes.len()];
        let mut path = vec![(self.start(), self.nodes[self.start()].edges.clone())];
        while let Some((node, edges)) = path.last_mut() {
            match edges.next_back().map(|edge| self.edges[edge].to) {
                Some(next) if std::mem::replace(&mut is_seen[next], true) => {}
                Some(next) => path.push((next, self.nodes[next].edges.clone())),
                None => {
                    self.order.push(*node);
                    path.pop();
                }
            }
        }
        self.order.reverse();
        self.nodes.iter_mut().for_each(|node| node.incoming.clear());
        for (rank, &node) in self.order.iter().enumerate() {
            self.nodes[node].rank = rank;
            for edge in self.nodes[node].edges.clone() {
                self.nodes[self.edges[edge].to].incoming.push(edge);
            }
        }
    }

    /// Each strongly connected component is a loop, and those of a loop without its header are inside it.
    fn find_loops(&mut self, nesting_limit: u32) -> Result<()> {
        if !self.edges.iter().any(|edge| self.is_back_edge(edge)) {
            return Ok(());
        }
        let mut finder = ComponentFinder::new(self.nodes.len());
        let mut regions = vec![(self.order.clone(), None, 0)];
        while let Some((members, outer_loop, depth)) = regions.pop() {
            for mut component in finder.cycles(self, &members, outer_loop) {
                if depth >= nesting_limit {
                    return Err(Error::limit(format!(
                        "loops are nested more than {nesting_limit} deep"
                    )));
                }
                let header = self.make_header(&component, &finder, depth);
                self.nodes[header].is_header = true;
                self.nodes[header].outer_loop = outer_loop;
                component.retain(|&node| node != header);
                component.iter().for_each(|&node| self.nodes[node].outer_loop = Some(header));
                regions.push((component, Some(header), depth + 1));
            }
        }
        Ok(())
    }

    /// The one entry of a component, or else a new node through which all its entries are reached.
    fn make_header(&mut self, component: &[usize], finder: &ComponentFinder, depth: u32) -> usize {
        let is_outside = |edge: &usize| !finder.are_together(self.edges[*edge].from, component[0]);
        let mut entries: Vec<usize> = component
            .iter()
            .copied()
            .filter(|&node| self.nodes[node].incoming.iter().any(is_outside))
            .collect();
        let mut inner_edges = Vec::new();
        if let [header] = entries[..] {
            let incoming = self.nodes[header].incoming.iter().copied();
            inner_edges = self.inner_back_edges(incoming.filter(|edge| !is_outside(edge)));
            if inner_edges.is_empty() || depth >= DEEPEST_SPLIT {
                return header;
            }
        }
        entries.sort_unstable();
        let header = self.add_node(entries.iter().copied());
        for (position, &entry) in (0..).zip(&entries) {
            let own_edge = self.nodes[header].edges.start + position as usize;
            for edge in std::mem::replace(&mut self.nodes[entry].incoming, vec![own_edge]) {
                if inner_edges.binary_search(&edge).is_ok() {
                    self.nodes[entry].incoming.push(edge);
                } else {
                    (self.edges[edge].to, self.edges[edge].entry) = (header, position);
                }
            }
        }
        header
    }

    /// Those of a header's back edges that make a loop of their own, in order: all up to the last latch
    /// that another one follows.
    fn inner_back_edges(&self, back_edges: impl Iterator<Item = usize>) -> Vec<usize> {
        let place = |edge: usize| {
            let mut branch = self.edges[edge];
            while let (&[earlier], 1) =
                (&self.nodes[branch.from].incoming[..], self.nodes[branch.from].edges.len())
            {
                branch = self.edges[earlier];
            }
            (self.nodes[branch.from].rank, !branch.is_latch, edge)
        };
        let mut places: Vec<(usize, bool, usize)> = back_edges.map(place).collect();
        places.sort_unstable();
        places.pop();
        let count = places.iter().rposition(|&(_, is_other, _)| !is_other).map_or(0, |it| it + 1);
        let mut edges: Vec<usize> = places[..count].iter().map(|&(.., edge)| edge).collect();
        edges.sort_unstable();
        edges
    }

    /// One round of Cooper, Harvey and Kennedy's algorithm is enough for a reducible graph.
    fn find_dominators(&mut self) {
        let mut leaps = vec![Leap { to: self.start(), levels: 0 }; self.nodes.len()];
        for position in 1..self.order.len() {
            let node = self.order[position];
            let edges = self.nodes[node].incoming.iter().rev().map(|&edge| &self.edges[edge]);
            let sources = edges.filter(|edge| !self.is_back_edge(edge)).map(|edge| edge.from);
            let forward_edges = sources.clone().count();
            let dominator = sources
                .reduce(|first, second| self.common_dominator(first, second, &leaps))
                .unwrap_or(self.start());
            self.nodes[node].dominator = dominator;
            self.nodes[node].forward_edges = forward_edges;
            let (near, far) = (leaps[dominator], leaps[leaps[dominator].to]);
            leaps[node] = match near.levels == far.levels {
                true => Leap { to: far.to, levels: 1 + near.levels + far.levels },
                false => Leap { to: dominator, levels: 1 },
            };
        }
    }

    fn common_dominator(&self, mut first: usize, mut second: usize, leaps: &[Leap]) -> usize {
        let rank = |node: usize| self.nodes[node].rank;
        while first != second {
            if rank(first) < rank(second) {
                std::mem::swap(&mut first, &mut second);
            }
            // Whatever comes after `second` does not dominate it, and can be passed over.
            let far = leaps[first].to;
            first = if rank(far) >= rank(second) { far } else { self.nodes[first].dominator };
        }
        first
    }
}

/// A way up the dominator tree. The lengths are those of Myers's random-access stack, so that a ladder of
/// cases with one end takes a logarithm of steps for each, and not a step for each earlier case.
#[derive(Clone, Copy)]
struct Leap {
    to: usize,
    levels: usize,
}

/// Tarjan's algorithm, without recursion.
struct ComponentFinder {
    number: Vec<usize>,
    lowest: Vec<usize>,
    /// The latest component that each node was put in.
    component: Vec<usize>,
    next_number: usize,
}

impl ComponentFinder {
    fn new(count: usize) -> Self {
        Self {
            number: vec![UNSEEN; count],
            lowest: vec![0; count],
            component: vec![UNSEEN; count],
            next_number: 0,
        }
    }

    fn are_together(&self, first: usize, second: usize) -> bool {
        self.component.get(first) == self.component.get(second)
    }

    /// The components of `members`, the nodes directly in `region`, that have a cycle.
    fn cycles(
        &mut self,
        graph: &Graph,
        members: &[usize],
        region: Option<usize>,
    ) -> Vec<Vec<usize>> {
        for &node in members {
            (self.number[node], self.component[node]) = (UNSEEN, UNSEEN);
        }
        let is_member =
            |node: usize| graph.nodes[node].outer_loop == region && !graph.nodes[node].is_header;
        let (mut cycles, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for &root in members {
            let mut entering = (self.number[root] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    (self.number[node], self.lowest[node]) = (self.next_number, self.next_number);
                    self.next_number += 1;
                    path.push((node, graph.nodes[node].edges.clone(), open.len()));
                    open.push(node);
                }
                let Some(&mut (node, ref mut edges, first_open)) = path.last_mut() else { break };
                match edges.next().map(|edge| graph.edges[edge].to) {
                    Some(next) if !is_member(next) || self.component[next] != UNSEEN => {}
                    Some(next) if self.number[next] == UNSEEN => entering = Some(next),
                    Some(next) => self.lowest[node] = self.lowest[node].min(self.number[next]),
                    None => {
                        path.pop();
                        if let Some(&(parent, ..)) = path.last() {
                            self.lowest[parent] = self.lowest[parent].min(self.lowest[node]);
                        }
                        if self.lowest[node] == self.number[node] {
                            cycles.extend(self.close(graph, &open[first_open..]));
                            open.truncate(first_open);
                        }
                    }
                }
            }
        }
        cycles
    }

    fn close(&mut self, graph: &Graph, component: &[usize]) -> Option<Vec<usize>> {
        let root = component[0];
        component.iter().for_each(|&node| self.component[node] = self.number[root]);
        (component.len() > 1 || graph.successors(root).any(|next| next == root))
            .then(|| component.to_vec())
    }
}
