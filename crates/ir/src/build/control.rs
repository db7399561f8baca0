//! Control flow: `if`, loops, blocks, and exits through any number of levels.
//!
//! The IR has only `break` and `continue` of the innermost loop, as do both targets. An exit that goes
//! further becomes a flag here, once, and a block is a loop that never goes round.

use super::Builder;
use super::variables::{Changes, Table, Variable};
use crate::{Instruction, Op, Type, Value};

/// Names an open loop or block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

struct Frame {
    construct: Construct,
    /// The lengths, on entry, of the variables' log, the open scopes and the facts.
    log_length: usize,
    scope_count: usize,
    fact_count: usize,
    /// Tells this arm or body from every other.
    arm: u32,
    /// The innermost loop or block, this one included.
    innermost_loop: Option<usize>,
}

enum Construct {
    If(Branch),
    Loop(Repetition),
}

struct Branch {
    condition: Value,
    /// The `if`, where one was emitted and is not closed yet. If not, one arm at most is reachable.
    start: Value,
    else_is_reachable: bool,
    in_else: bool,
    then_changes: Option<Changes>,
}

#[derive(Default)]
struct Repetition {
    /// The `loop` instruction, unless it is unreachable.
    start: Value,
    repeats: bool,
    /// How many loops that go round were open outside it.
    loop_depth: usize,
    breaks: Vec<Option<Changes>>,
    continues: Vec<Option<Changes>>,
    /// Exits to outer labels that pass through it.
    relayed: Vec<(Label, Op, Variable)>,
}

/// An arm, or the body of a loop or block.
#[derive(Clone, Copy)]
struct Scope {
    is_open: bool,
    /// The innermost `if` around its code.
    branch: Value,
}

#[derive(Default)]
pub(super) struct State {
    frames: Vec<Frame>,
    is_reachable: bool,
    is_abandoned: bool,
    scopes: Vec<Scope>,
    /// The innermost open scope, and those around it.
    scope: u32,
    outer_scopes: Vec<u32>,
    arms: u32,
    /// Conditions whose value the enclosing branches decide, as a stack and by instruction.
    facts: Vec<usize>,
    truth: Vec<Option<bool>>,
}

impl State {
    pub(super) fn clear(&mut self) {
        self.frames.clear();
        self.outer_scopes.clear();
        self.scopes.clear();
        self.scopes.push(Scope { is_open: true, branch: Value::NONE });
        self.facts.clear();
        self.truth.clear();
        (self.is_reachable, self.is_abandoned, self.arms, self.scope) = (true, false, 0, 0);
    }

    pub(super) fn abandon(&mut self) {
        self.is_abandoned = true;
        self.is_reachable = false;
    }

    #[inline]
    pub(super) fn depth(&self) -> usize {
        self.frames.len()
    }

    #[inline]
    pub(super) fn arm(&self) -> u32 {
        self.frames.last().map_or(0, |frame| frame.arm)
    }

    #[inline]
    pub(super) fn scope(&self) -> u32 {
        self.scope
    }

    #[inline]
    pub(super) fn is_open(&self, scope: u32) -> bool {
        self.scopes[scope as usize].is_open
    }

    /// The innermost `if` around the code of `scope`.
    #[inline]
    pub(super) fn branch_of(&self, scope: u32) -> Value {
        self.scopes[scope as usize].branch
    }

    fn set_reachable(&mut self, is_reachable: bool) {
        self.is_reachable = is_reachable && !self.is_abandoned;
    }

    fn open_scope(&mut self, branch: Value) {
        self.outer_scopes.push(std::mem::replace(&mut self.scope, self.scopes.len() as u32));
        self.scopes.push(Scope { is_open: true, branch });
    }

    fn close_scopes(&mut self, frame: &Frame) {
        for outer in self.outer_scopes.drain(frame.scope_count..).rev() {
            self.scopes[self.scope as usize].is_open = false;
            self.scope = outer;
        }
        for condition in self.facts.drain(frame.fact_count..) {
            self.truth[condition] = None;
        }
    }

    fn next_arm(&mut self) -> u32 {
        self.arms += 1;
        self.arms
    }

    fn repetition(&mut self, level: usize) -> &mut Repetition {
        match &mut self.frames[level].construct {
            Construct::Loop(repetition) => repetition,
            Construct::If(_) => panic!("a label outlived its loop"),
        }
    }
}

impl Builder {
    /// Whether anything emitted here can run.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.control.is_reachable
    }

    /// The value of a 1-bit `condition`, if it is a constant or the enclosing branches decide it.
    #[inline]
    pub fn truth_of(&self, condition: Value) -> Option<bool> {
        match condition.instruction() {
            Some(index) => self.control.truth.get(index).copied().flatten(),
            None => self.as_constant(condition).map(|bits| bits != 0),
        }
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        const DEEPEST: u32 = 4;
        let Some(index) = condition.instruction().filter(|_| self.truth_of(condition).is_none())
        else {
            return;
        };
        if self.control.truth.len() <= index {
            self.control.truth.resize(index + 1, None);
        }
        self.control.truth[index] = Some(holds);
        self.control.facts.push(index);
        let Instruction { op, slots: [left, right, _], .. } = self.function.instructions[index];
        match (op, holds) {
            _ if depth == DEEPEST => {}
            (Op::Not, _) => self.assume(left, !holds, depth + 1),
            (Op::And, true) | (Op::Or, false) => {
                self.assume(left, holds, depth + 1);
                self.assume(right, holds, depth + 1);
            }
            _ => {}
        }
    }

    fn marker(&mut self, op: Op, operands: &[Value]) -> Value {
        self.append_with(Instruction::new(op, Type::Void), operands)
    }

    /// An `else` or an `end_if`. Until the sweep, its immediate is the `if` at `start`.
    fn branch_marker(&mut self, op: Op, start: Value) {
        self.append(Instruction::new(op, Type::Void).with_immediate(start.0));
    }

    fn push_frame(&mut self, construct: Construct) {
        let innermost_loop = match construct {
            Construct::Loop(_) => Some(self.control.depth()),
            Construct::If(_) => self.innermost_loop().map(|label| label.0),
        };
        let frame = Frame {
            construct,
            log_length: self.variables.log_length(),
            scope_count: self.control.outer_scopes.len(),
            fact_count: self.control.facts.len(),
            arm: self.control.next_arm(),
            innermost_loop,
        };
        self.control.frames.push(frame);
    }

    /// Ends an arm of the innermost construct: takes its frame, and what it changed if its end is reached.
    fn pop_frame(&mut self) -> (Frame, Option<Changes>) {
        let level = self.control.depth().checked_sub(1).expect("a construct is open");
        let log_length = self.control.frames[level].log_length;
        let changes = self.is_reachable().then(|| self.record_changes(level, log_length));
        self.variables.undo(log_length);
        (self.control.frames.swap_remove(level), changes)
    }

    pub fn begin_if(&mut self, condition: Value) {
        let (truth, is_reachable) = (self.truth_of(condition), self.is_reachable());
        let is_emitted = is_reachable && truth.is_none();
        let start = if is_emitted { self.marker(Op::If, &[condition]) } else { Value::NONE };
        let else_is_reachable = is_reachable && truth != Some(true);
        self.push_frame(Construct::If(Branch {
            condition,
            start,
            else_is_reachable,
            in_else: false,
            then_changes: None,
        }));
        if is_emitted {
            self.control.open_scope(start);
            self.assume(condition, true, 0);
        }
        self.control.set_reachable(is_reachable && truth != Some(false));
    }

    pub fn begin_else(&mut self) {
        let (mut frame, changes) = self.pop_frame();
        if matches!(frame.construct, Construct::If(Branch { start, .. }) if start.is_some()) {
            self.control.close_scopes(&frame);
        }
        let Construct::If(branch) = &mut frame.construct else { panic!("`else` in a loop") };
        if branch.start.is_some() {
            self.branch_marker(Op::Else, branch.start);
            if changes.is_some() {
                self.control.open_scope(branch.start);
            } else {
                // Only the other arm goes on, so it needs no nesting.
                self.branch_marker(Op::EndIf, std::mem::take(&mut branch.start));
            }
            self.assume(branch.condition, false, 0);
        }
        (branch.in_else, branch.then_changes) = (true, changes);
        self.control.set_reachable(branch.else_is_reachable);
        frame.arm = self.control.next_arm();
        self.control.frames.push(frame);
    }

    pub fn end_if(&mut self) {
        if let Some(Frame { construct: Construct::If(Branch { in_else: false, .. }), .. }) =
            self.control.frames.last()
        {
            self.begin_else();
        }
        let (frame, else_changes) = self.pop_frame();
        let Construct::If(branch) = &frame.construct else { panic!("`end_if` in a loop") };
        let edges = [branch.then_changes.clone(), else_changes];
        self.control.set_reachable(edges.iter().any(Option::is_some));
        // Before the marker, as it may make loop phis and the phis of this `if` must follow it directly.
        let table = self.tabulate(&edges);
        if branch.start.is_some() {
            self.control.close_scopes(&frame);
            self.branch_marker(Op::EndIf, branch.start);
        }
        self.join(table, branch.start, branch.condition);
    }

    /// Gives each variable of `table` its value after a construct. An `if` passes itself and its condition.
    fn join(&mut self, mut table: Table, start: Value, condition: Value) {
        // Selects come last, as the phis must follow the marker directly.
        let mut selections = Vec::new();
        for (variable, operands) in table.rows() {
            operands.iter_mut().for_each(|value| *value = self.resolve(*value));
            let all_in_scope = operands.iter().all(|&value| self.is_in_scope(value));
            let first = operands.iter().copied().find(|value| value.is_some()).unwrap_or_default();
            if all_in_scope && operands.iter().all(|&value| value == first || value.is_none()) {
                self.set(variable, first);
            } else if all_in_scope && condition.is_some() {
                selections.push((variable, operands[0], operands[1]));
            } else {
                let phi =
                    Instruction::new(Op::Phi, self.variable_type(variable)).with_immediate(start.0);
                let phi = self.append_with(phi, operands);
                self.set(variable, phi);
            }
        }
        for (variable, if_true, if_false) in selections {
            let value = self.select(condition, if_true, if_false);
            self.set(variable, value);
        }
        self.variables.give_back(table);
    }

    /// Starts a loop. Its end goes round again, so it is left only by [`Self::break_from`] or a return.
    pub fn begin_loop(&mut self) -> Label {
        self.begin_repetition(true)
    }

    /// Starts a block: code that runs once, and that [`Self::break_from`] can leave early.
    pub fn begin_block(&mut self) -> Label {
        self.begin_repetition(false)
    }

    fn begin_repetition(&mut self, repeats: bool) -> Label {
        let start = if self.is_reachable() { self.marker(Op::Loop, &[]) } else { Value::NONE };
        let (repeats, loop_depth) = (repeats && start.is_some(), self.variables.loop_depth());
        self.push_frame(Construct::Loop(Repetition {
            start,
            repeats,
            loop_depth,
            ..Repetition::default()
        }));
        self.control.open_scope(self.control.branch_of(self.control.scope));
        if repeats {
            self.variables.open_header(start, self.control.scope());
        }
        Label(self.control.depth() - 1)
    }

    /// The innermost open loop or block.
    pub fn innermost_loop(&self) -> Option<Label> {
        self.control.frames.last()?.innermost_loop.map(Label)
    }

    /// Leaves a loop or block, from any depth inside it.
    pub fn break_from(&mut self, label: Label) {
        self.exit(label, Op::Break);
    }

    /// Starts the next round of a loop, from any depth inside it.
    pub fn continue_at(&mut self, label: Label) {
        self.exit(label, Op::Continue);
    }

    /// Leaves a loop or block if `condition` holds.
    pub fn break_if(&mut self, label: Label, condition: Value) {
        self.when(condition, |builder| builder.break_from(label));
    }

    fn exit(&mut self, label: Label, mut op: Op) {
        let Some(Label(level)) = self.innermost_loop().filter(|_| self.is_reachable()) else {
            return;
        };
        if level != label.0 {
            let flag = self.relay_flag(level, label, op);
            let raised = self.bool(true);
            self.set(flag, raised);
            op = Op::Break;
        }
        let changes = Some(self.record_changes(level, self.control.frames[level].log_length));
        let repetition = self.control.repetition(level);
        if op == Op::Break { &mut repetition.breaks } else { &mut repetition.continues }
            .push(changes);
        self.marker(op, &[]);
        self.control.set_reachable(false);
    }

    /// The variable that says, after the loop at `level`, that the exit goes on to `label`.
    fn relay_flag(&mut self, level: usize, label: Label, op: Op) -> Variable {
        let lowered = self.bool(false);
        let repetition = self.control.repetition(level);
        if let Some(&(.., flag)) =
            repetition.relayed.iter().find(|relay| (relay.0, relay.1) == (label, op))
        {
            return flag;
        }
        let flag = self.variables.declare(Type::B1, lowered, level, repetition.loop_depth);
        repetition.relayed.push((label, op, flag));
        flag
    }

    pub fn end_block(&mut self) {
        self.break_from(Label(self.control.depth() - 1));
        self.end_loop();
    }

    pub fn end_loop(&mut self) {
        let (mut frame, last_round) = self.pop_frame();
        let Construct::Loop(repetition) = &mut frame.construct else {
            panic!("`end_loop` in an `if`")
        };
        let Repetition { start, repeats, mut breaks, mut continues, relayed, .. } =
            std::mem::take(repetition);
        let goes_round = last_round.is_some() || !continues.is_empty();
        let ends_in_break =
            self.function.instructions.last().is_some_and(|last| last.op == Op::Break);
        continues.push(last_round);
        if repeats {
            self.complete_header(&continues);
            let carried = self.carried_variables();
            for changes in breaks.iter_mut().flatten() {
                *changes = self.changes_from(&carried, changes.clone());
            }
            self.close_header();
        }
        self.control.set_reachable(!breaks.is_empty());
        let is_straight = start.is_some() && !goes_round && breaks.len() == 1 && ends_in_break;
        if is_straight {
            let last = self.function.instructions.len() - 1;
            for marker in [start.0 as usize, last] {
                self.function.instructions[marker].op = Op::Alias;
            }
        }
        let table = self.tabulate(&breaks);
        if !is_straight {
            self.control.close_scopes(&frame);
            if start.is_some() {
                self.marker(Op::EndLoop, &[]);
            }
        }
        self.join(table, Value::NONE, Value::NONE);
        for (label, op, flag) in relayed {
            let is_raised = self.get(flag);
            self.when(is_raised, |builder| builder.exit(label, op));
        }
    }

    /// Returns from the function.
    pub fn return_values(&mut self, results: &[Value]) {
        if self.is_reachable() {
            self.marker(Op::Return, results);
            self.control.set_reachable(false);
        }
    }

    /// Runs `body` if `condition` holds.
    pub fn when<T>(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        self.begin_if(condition);
        let result = body(self);
        self.end_if();
        result
    }

    /// What `body` gives if `condition` holds, and else `otherwise`.
    pub fn guarded(
        &mut self,
        condition: Value,
        otherwise: Value,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let result = self.variable(otherwise);
        self.when(condition, |builder| {
            let value = body(builder);
            builder.set(result, value);
        });
        self.get(result)
    }

    /// Runs `case` for the one of `0..count` that `selector` names; the last if it is out of range.
    /// The branches form a balanced tree.
    pub fn dispatch(&mut self, selector: Value, count: u32, case: &mut dyn FnMut(&mut Self, u32)) {
        self.dispatch_range(selector, 0..count, case);
    }

    fn dispatch_range(
        &mut self,
        selector: Value,
        cases: std::ops::Range<u32>,
        case: &mut dyn FnMut(&mut Self, u32),
    ) {
        if cases.len() <= 1 {
            return cases.for_each(|only| case(self, only));
        }
        let middle = cases.start.midpoint(cases.end);
        let is_low = self.binary_with(Op::ULess, selector, middle.into());
        self.begin_if(is_low);
        self.dispatch_range(selector, cases.start..middle, case);
        self.begin_else();
        self.dispatch_range(selector, middle..cases.end, case);
        self.end_if();
    }
}
