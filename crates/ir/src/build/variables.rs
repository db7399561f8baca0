//! Mutable variables, turned into SSA as the code is built.
//!
//! Each variable holds its current value, and an undo log restores it when a construct's arm ends. An
//! edge out of a construct records only the variables changed inside. Whether a loop changes a variable
//! is not known on entry, so its phi is made at the first read (after Braun et al., "Simple and Efficient
//! Construction of SSA Form") and becomes an alias if the loop left the variable alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Instruction, Op, Type, Value};

/// A mutable scalar. It exists only while its function is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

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
}

/// The variables that differ on one edge from the start of the construct that it leaves.
pub(super) type Changes = Range<usize>;

/// A loop that may go round, and so may need phis at its start.
struct Header {
    start: Value,
    scope: u32,
    phis: Vec<(Variable, Value)>,
}

#[derive(Default)]
pub(super) struct State {
    slots: Vec<Slot>,
    log: Vec<(Variable, Binding)>,
    changes: Vec<(Variable, Value)>,
    headers: Vec<Header>,
    header_phis: FxHashMap<(Value, Variable), Value>,
    walk: u32,
    table: Table,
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
}

impl State {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.log.clear();
        self.changes.clear();
        self.headers.clear();
        self.header_phis.clear();
        self.walk = 0;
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
        self.slots.push(Slot { binding, ty, level: level as u32, walk: 0, row: 0 });
        Variable(self.slots.len() as u32 - 1)
    }

    pub(super) fn undo(&mut self, log_length: usize) {
        for (variable, binding) in self.log.drain(log_length..).rev() {
            self.slots[variable.0 as usize].binding = binding;
        }
    }

    pub(super) fn open_header(&mut self, start: Value, scope: u32) {
        self.headers.push(Header { start, scope, phis: Vec::new() });
    }

    pub(super) fn give_back(&mut self, table: Table) {
        self.table = table;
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
    #[inline]
    pub fn get(&mut self, variable: Variable) -> Value {
        let value = if self.is_reachable() { self.read(variable) } else { Value::NONE };
        if value.is_some() { value } else { self.constant(self.variable_type(variable), 0) }
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if !self.is_reachable() {
            return;
        }
        debug_assert!(value.is_none() || self.type_of(value) == self.variable_type(variable));
        let (arm, depth) = (self.control.arm(), self.control.depth());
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
        let State { headers, header_phis, .. } = &self.variables;
        let depths = binding.loop_depth as usize..headers.len();
        let innermost_known = depths.clone().rev().find_map(|depth| {
            header_phis.get(&(headers[depth].start, variable)).map(|&phi| (depth + 1, phi))
        });
        let (first_missing, mut value) = innermost_known.unwrap_or((depths.start, binding.value));
        for depth in first_missing..depths.end {
            let Header { start, scope, .. } = self.variables.headers[depth];
            // The sweep moves it up to its loop, which the immediate names.
            let phi =
                Instruction::new(Op::Phi, self.variable_type(variable)).with_immediate(start.0);
            value = self.append_with(phi, &[value]);
            self.scope_of[value.0 as usize] = scope;
            self.sweep.header_phis.push((start, value));
            self.variables.headers[depth].phis.push((variable, value));
            self.variables.header_phis.insert((start, variable), value);
        }
        value
    }

    /// Records what has changed since the construct at `level` began, when the log was `log_length` long.
    pub(super) fn record_changes(&mut self, level: usize, log_length: usize) -> Changes {
        let start = self.variables.changes.len();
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
        self.limit_merging(self.variables.changes.len());
        start..self.variables.changes.len()
    }

    fn limit_merging(&mut self, values: usize) -> bool {
        const VALUES_PER_INSTRUCTION: usize = 4;
        let is_over =
            self.instruction_limit != 0 && values / VALUES_PER_INSTRUCTION > self.instruction_limit;
        if is_over {
            self.fail(crate::Error::limit("too many values are live across too many branches"));
        }
        is_over
    }

    /// Lays `edges` side by side. The log must be undone, so that a variable which an edge left alone
    /// reads as it was at the start of the construct. An edge that is `None` is never taken.
    pub(super) fn tabulate(&mut self, edges: &[Option<Changes>]) -> Table {
        let mut table = std::mem::take(&mut self.variables.table);
        table.variables.clear();
        table.values.clear();
        table.width = edges.len();
        self.variables.walk += 1;
        for (column, changes) in edges.iter().enumerate() {
            for position in changes.clone().unwrap_or_default() {
                let (variable, value) = self.variables.changes[position];
                let slot = &mut self.variables.slots[variable.0 as usize];
                if slot.walk != self.variables.walk {
                    (slot.walk, slot.row) = (self.variables.walk, table.variables.len() as u32);
                    if self.limit_merging(table.values.len()) {
                        return Table::default();
                    }
                    let unchanged = self.read(variable);
                    table.variables.push(variable);
                    table.values.extend(
                        edges
                            .iter()
                            .map(|edge| if edge.is_some() { unchanged } else { Value::NONE }),
                    );
                }
                let row = self.variables.slots[variable.0 as usize].row as usize;
                table.values[row * table.width + column] = value;
            }
        }
        table
    }

    /// Gives the phis at the start of the innermost loop their operands, unless they are needless.
    pub(super) fn complete_header(&mut self, back_edges: &[Option<Changes>]) {
        let mut table = self.tabulate(back_edges);
        let mut operands = Vec::new();
        for (variable, values) in table.rows() {
            let phi = self.read(variable);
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
        self.variables.give_back(table);
    }

    /// Ends the innermost loop's header. A phi that still has only its entry operand was needless.
    pub(super) fn close_header(&mut self) {
        let Some(header) = self.variables.headers.pop() else { return };
        for (_, phi) in header.phis {
            let instruction = &mut self.function.instructions[phi.0 as usize];
            if instruction.count == 1 {
                instruction.op = Op::Alias;
            }
        }
    }

    /// The variables whose phi at the start of the innermost loop is a real one. An exit that did
    /// not change such a variable leaves with that phi.
    pub(super) fn carried_variables(&self) -> Vec<(Variable, Value)> {
        let is_real =
            |(_, phi): &&(Variable, Value)| self.function.instructions[phi.0 as usize].count != 1;
        self.variables
            .headers
            .last()
            .map_or(Vec::new(), |header| header.phis.iter().filter(is_real).copied().collect())
    }

    /// The changes of an edge that first assigns `values` and then makes the `later` ones.
    pub(super) fn changes_from(&mut self, values: &[(Variable, Value)], later: Changes) -> Changes {
        let start = self.variables.changes.len();
        self.variables.changes.extend_from_slice(values);
        self.variables.changes.extend_from_within(later);
        start..self.variables.changes.len()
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
