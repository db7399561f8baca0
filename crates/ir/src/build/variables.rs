//! Mutable variables, turned into SSA as the code is built.
//!
//! Each variable holds its current value, and an undo log restores it when a construct's arm ends. An
//! edge out of a construct records only the variables changed inside. Whether a loop changes a variable
//! is not known on entry, so its phi is made at the first read (after Braun et al., "Simple and Efficient
//! Construction of SSA Form") and becomes an alias if the loop left the variable alone.

use super::Builder;
use crate::{Instruction, Op, Type, Value};

/// A mutable scalar. It exists only while its function is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

impl Variable {
    /// The variable that was declared so many declarations after this one.
    #[inline]
    #[must_use]
    pub fn later(self, declarations: usize) -> Self {
        Self(self.0 + declarations as u32)
    }
}

#[derive(Clone, Copy)]
struct Binding {
    value: Value,
    /// How many of the open loops were already open when `value` was assigned.
    loop_depth: u32,
    /// The arm whose undo log already holds the earlier binding.
    logged_in: u32,
}

struct Slot {
    binding: Binding,
    ty: Type,
    /// How many constructs were open at its declaration. Only those opened later merge it.
    level: u32,
    /// Scratch: the last walk that met it, and its row in that walk.
    walk: u32,
    row: u32,
    /// Its newest phi at the start of a loop, among `State::header_phis`.
    newest_phi: u32,
}

/// The phi of a variable at the start of a loop.
#[derive(Clone, Copy)]
struct HeaderPhi {
    variable: Variable,
    phi: Value,
    /// Which of the open loops it is for, unless that has closed and another has taken its place.
    depth: u32,
    start: Value,
    /// The variable's phi for a loop further out, and the phi of this loop that was made before.
    outer: u32,
    earlier: u32,
}

/// The end of a list of [`HeaderPhi`]s.
const NO_PHI: u32 = u32::MAX;

/// The variables that differ on one edge from the start of the construct that it leaves.
#[derive(Clone, Copy)]
pub(super) struct Changes {
    start: u32,
    end: u32,
}

impl Changes {
    fn positions(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A loop that may go round, and so may need phis at its start.
#[derive(Clone, Copy)]
struct Header {
    start: Value,
    scope: u32,
    newest_phi: u32,
}

#[derive(Default)]
pub(super) struct State {
    slots: Vec<Slot>,
    log: Vec<(Variable, Binding)>,
    changes: Vec<(Variable, Value)>,
    headers: Vec<Header>,
    header_phis: Vec<HeaderPhi>,
    walk: u32,
    /// The values that edges and joins have handled in this function.
    merged: usize,
    pub(super) table: Table,
    operands: Vec<Value>,
}

/// For each variable changed on any of some edges, its value on each of them.
#[derive(Default)]
pub(super) struct Table {
    variables: Vec<Variable>,
    values: Vec<Value>,
    width: usize,
}

impl Table {
    pub(super) fn rows(&mut self) -> impl Iterator<Item = (Variable, &mut [Value])> {
        self.variables.iter().copied().zip(self.values.chunks_mut(self.width.max(1)))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.variables.is_empty()
    }

    fn clear(&mut self) {
        self.variables.clear();
        self.values.clear();
    }
}

impl State {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.log.clear();
        self.changes.clear();
        self.headers.clear();
        self.header_phis.clear();
        (self.walk, self.merged) = (0, 0);
    }

    /// Of its largest buffer, in values.
    pub(super) fn capacity(&self) -> usize {
        self.slots.capacity().max(self.changes.capacity()).max(self.table.values.capacity())
    }

    pub(super) fn log_length(&self) -> usize {
        self.log.len()
    }

    pub(super) fn loop_depth(&self) -> usize {
        self.headers.len()
    }

    pub(super) fn declare(
        &mut self,
        ty: Type,
        value: Value,
        level: usize,
        loop_depth: usize,
    ) -> Variable {
        let binding = Binding { value, loop_depth: loop_depth as u32, logged_in: u32::MAX };
        self.slots.push(Slot {
            binding,
            ty,
            level: level as u32,
            walk: 0,
            row: 0,
            newest_phi: NO_PHI,
        });
        Variable(self.slots.len() as u32 - 1)
    }

    #[inline]
    pub(super) fn undo(&mut self, log_length: usize) {
        for &(variable, binding) in self.log[log_length..].iter().rev() {
            self.slots[variable.0 as usize].binding = binding;
        }
        self.log.truncate(log_length);
    }

    pub(super) fn open_header(&mut self, start: Value, scope: u32) {
        self.headers.push(Header { start, scope, newest_phi: NO_PHI });
    }

    /// The phis at the start of the innermost loop, newest first.
    fn innermost_phis(&self) -> impl Iterator<Item = &HeaderPhi> {
        let at = |position: u32| self.header_phis.get(position as usize);
        let newest = self.headers.last().and_then(|header| at(header.newest_phi));
        std::iter::successors(newest, move |phi| at(phi.earlier))
    }

    /// The phi of `variable` in the innermost open loop that has one.
    #[inline]
    fn open_phi(&mut self, variable: Variable) -> Option<HeaderPhi> {
        let newest = &mut self.slots[variable.0 as usize].newest_phi;
        loop {
            let phi = self.header_phis.get(*newest as usize)?;
            if self.headers.get(phi.depth as usize).is_some_and(|it| it.start == phi.start) {
                return Some(*phi);
            }
            *newest = phi.outer;
        }
    }

    fn changes_since(&self, start: usize) -> Changes {
        Changes { start: start as u32, end: self.changes.len() as u32 }
    }
}

impl Builder {
    /// Declares a variable here. It ends with the arm or loop body that is being built.
    pub fn variable(&mut self, initial: Value) -> Variable {
        self.variables.declare(
            self.type_of(initial),
            initial,
            self.control.depth(),
            self.variables.loop_depth(),
        )
    }

    /// Declares a variable here that is assigned before any read that matters, which saves phis.
    pub fn unset_variable(&mut self, ty: Type) -> Variable {
        self.variables.declare(ty, Value::NONE, self.control.depth(), self.variables.loop_depth())
    }

    /// Declares a variable as if at the start of the function, wherever the builder is.
    /// `initial` is a constant, a value made outside all control flow, or [`Value::NONE`] for unset.
    pub fn function_variable(&mut self, ty: Type, initial: Value) -> Variable {
        self.variables.declare(ty, initial, 0, 0)
    }

    /// The value that `variable` has here.
    #[inline(always)]
    pub fn get(&mut self, variable: Variable) -> Value {
        let Binding { value, loop_depth, .. } = self.variables.slots[variable.0 as usize].binding;
        let is_current = loop_depth as usize >= self.variables.headers.len();
        if is_current && value.is_some() && self.is_reachable() {
            value
        } else {
            self.look_up(variable)
        }
    }

    #[inline(never)]
    fn look_up(&mut self, variable: Variable) -> Value {
        let value = if self.is_reachable() { self.read(variable) } else { Value::NONE };
        if value.is_some() { value } else { self.constant(self.variable_type(variable), 0) }
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if !self.is_reachable() {
            return;
        }
        debug_assert!(value.is_none() || self.type_of(value) == self.variable_type(variable));
        let (arm, depth) = (self.control.arm, self.control.depth());
        let state = &mut self.variables;
        let slot = &mut state.slots[variable.0 as usize];
        if slot.binding.logged_in != arm && (slot.level as usize) < depth {
            state.log.push((variable, slot.binding));
        }
        slot.binding = Binding { value, loop_depth: state.headers.len() as u32, logged_in: arm };
    }

    #[inline]
    pub fn variable_type(&self, variable: Variable) -> Type {
        self.variables.slots[variable.0 as usize].ty
    }

    /// As [`Self::get`], but an unset variable is [`Value::NONE`].
    #[inline]
    pub(crate) fn read(&mut self, variable: Variable) -> Value {
        let binding = self.variables.slots[variable.0 as usize].binding;
        if binding.loop_depth as usize >= self.variables.headers.len() {
            return binding.value;
        }
        self.read_through_loops(variable, binding)
    }

    fn read_through_loops(&mut self, variable: Variable, binding: Binding) -> Value {
        let known = self.variables.open_phi(variable).filter(|it| it.depth >= binding.loop_depth);
        let (first_missing, mut value) =
            known.map_or((binding.loop_depth, binding.value), |it| (it.depth + 1, it.phi));
        for depth in first_missing..self.variables.headers.len() as u32 {
            value = self.add_header_phi(variable, depth, value);
            if self.error.is_some() {
                break;
            }
        }
        value
    }

    #[inline(never)]
    fn add_header_phi(&mut self, variable: Variable, depth: u32, entering: Value) -> Value {
        let Header { start, scope, .. } = self.variables.headers[depth as usize];
        // The sweep moves it up to its loop, which the immediate names.
        let phi = Instruction::new(Op::Phi, self.variable_type(variable)).with_immediate(start.0);
        let phi = self.append_with(phi, &[entering]);
        self.links[phi.0 as usize].scope = scope;
        self.sweep.header_phis.push((start, phi));
        let State { slots, headers, header_phis, .. } = &mut self.variables;
        let position = header_phis.len() as u32;
        let outer = std::mem::replace(&mut slots[variable.0 as usize].newest_phi, position);
        let earlier = std::mem::replace(&mut headers[depth as usize].newest_phi, position);
        header_phis.push(HeaderPhi { variable, phi, depth, start, outer, earlier });
        phi
    }

    /// Records what has changed since the construct at `level` began, when the log was `log_length` long.
    #[inline]
    pub(super) fn record_changes(&mut self, level: usize, log_length: usize) -> Changes {
        let start = self.variables.changes.len();
        if log_length < self.variables.log.len() {
            self.record_logged(level, log_length);
        }
        self.variables.changes_since(start)
    }

    fn record_logged(&mut self, level: usize, log_length: usize) {
        if !self.may_merge_more(self.variables.log.len() - log_length) {
            return;
        }
        self.variables.walk += 1;
        for position in log_length..self.variables.log.len() {
            let variable = self.variables.log[position].0;
            let slot = &mut self.variables.slots[variable.0 as usize];
            if slot.level as usize <= level && slot.walk != self.variables.walk {
                slot.walk = self.variables.walk;
                let value = self.read(variable);
                self.variables.changes.push((variable, value));
            }
        }
    }

    /// Counts work that makes no instruction. A join costs its edges times its variables, and each operand that
    /// it gives a phi is a statement of WGSL.
    #[inline]
    fn may_merge_more(&mut self, values: usize) -> bool {
        const VALUES_PER_INSTRUCTION: usize = 8;
        self.variables.merged += values;
        let size = (self.variables.merged / VALUES_PER_INSTRUCTION).max(self.function.pool.len());
        if size > self.instruction_limit && self.instruction_limit != 0 {
            self.fail_for_merging();
        }
        self.error.is_none()
    }

    #[cold]
    fn fail_for_merging(&mut self) {
        let message =
            "too many values are live across too many branches for `limits.ir_instructions`";
        self.fail(crate::Error::limit(message));
    }

    /// Lays `edges` side by side in the table. The log must be undone, so that a variable which an edge
    /// left alone reads as it was at the start of the construct. An edge that is `None` is never taken.
    #[inline]
    pub(super) fn tabulate(&mut self, edges: &[Option<Changes>]) {
        self.variables.table.clear();
        self.variables.table.width = edges.len();
        self.variables.walk += 1;
        for (column, changes) in edges.iter().enumerate() {
            for position in changes.map_or(0..0, Changes::positions) {
                let (variable, value) = self.variables.changes[position];
                let slot = &self.variables.slots[variable.0 as usize];
                let mut row = slot.row as usize;
                if slot.walk != self.variables.walk {
                    if !self.may_merge_more(edges.len()) {
                        return self.variables.table.clear();
                    }
                    row = self.add_row(variable, edges);
                }
                self.variables.table.values[row * edges.len() + column] = value;
            }
        }
    }

    #[inline]
    fn add_row(&mut self, variable: Variable, edges: &[Option<Changes>]) -> usize {
        let unchanged = self.read(variable);
        let State { slots, table, walk, .. } = &mut self.variables;
        let (slot, row) = (&mut slots[variable.0 as usize], table.variables.len());
        (slot.walk, slot.row) = (*walk, row as u32);
        table.variables.push(variable);
        table.values.extend(edges.iter().map(|edge| edge.map_or(Value::NONE, |_| unchanged)));
        row
    }

    /// Gives the phis at the start of the innermost loop their operands, unless they are needless.
    pub(super) fn complete_header(&mut self, back_edges: &[Option<Changes>]) {
        self.tabulate(back_edges);
        let mut table = std::mem::take(&mut self.variables.table);
        let mut operands = std::mem::take(&mut self.variables.operands);
        for (variable, values) in table.rows() {
            let phi = self.read(variable);
            if self.error.is_some() {
                break;
            }
            operands.clear();
            operands.push(self.function.operands_at(phi.0 as usize)[0]);
            operands.extend(values.iter().map(|&value| self.resolve(value)));
            if operands[1..]
                .iter()
                .any(|&value| value.is_some() && value != phi && value != operands[0])
            {
                let instruction = self.function.instructions[phi.0 as usize];
                self.function.instructions[phi.0 as usize] =
                    self.function.attach(instruction, &operands);
            }
        }
        (self.variables.table, self.variables.operands) = (table, operands);
    }

    /// Ends the innermost loop's header. A phi that still has only its entry operand was needless. An exit
    /// that did not change the variable of any other phi leaves with that phi.
    pub(super) fn close_header(&mut self, exits: &mut [Option<Changes>]) {
        let mut changes = std::mem::take(&mut self.variables.changes);
        let first_carried = changes.len();
        for &HeaderPhi { variable, phi, .. } in self.variables.innermost_phis() {
            match &mut self.function.instructions[phi.0 as usize] {
                instruction if instruction.count == 1 => instruction.op = Op::Alias,
                _ => changes.push((variable, phi)),
            }
        }
        let carried = first_carried..changes.len();
        changes[carried.clone()].reverse();
        for exit in exits.iter_mut().flatten().filter(|_| !carried.is_empty()) {
            let start = changes.len();
            changes.extend_from_within(carried.clone());
            changes.extend_from_within(exit.positions());
            *exit = Changes { start: start as u32, end: changes.len() as u32 };
            if !self.may_merge_more(changes.len() - start) {
                break;
            }
        }
        self.variables.changes = changes;
        self.variables.headers.pop();
    }

    /// Looks through aliases.
    #[inline]
    pub(super) fn resolve(&self, mut value: Value) -> Value {
        while let Some([target, ..]) = self.function.operands_of(value, Op::Alias) {
            value = target;
        }
        value
    }
}
