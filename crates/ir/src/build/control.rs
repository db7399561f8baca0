//! Control flow: `if`, loops, blocks, and exits through any number of levels.
//!
//! The IR has only `break` and `continue` of the innermost loop, as do both targets. An exit that goes
//! further becomes a flag here, once, and a block is a loop that never goes round.

use super::Builder;
use super::variables::{Changes, Variable};
use crate::{Instruction, Op, Type, Value};

/// Names an open loop or block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

#[derive(Clone, Copy)]
struct Frame {
    /// The `if` or `loop`, where one was emitted and is not closed yet. An `if` that has none has one
    /// reachable arm at most.
    start: Value,
    /// The lengths, on entry, of the variables' log, the open scopes and the facts.
    log_length: u32,
    scope_count: u32,
    fact_count: u32,
    /// The arm that it is in.
    outer_arm: u32,
    /// Of an `if`. A loop has no condition.
    condition: Value,
    else_is_reachable: bool,
    in_else: bool,
    then_changes: Option<Changes>,
}

/// What a loop or block has beside its frame.
#[derive(Default)]
struct Repetition {
    /// The position of its frame.
    level: usize,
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
    repetitions: Vec<Repetition>,
    /// Those that have ended, for their buffers.
    spare: Vec<Repetition>,
    is_reachable: bool,
    is_abandoned: bool,
    scopes: Vec<Scope>,
    /// The innermost open scope, and those around it.
    scope: u32,
    outer_scopes: Vec<u32>,
    /// Tells the current arm or body from every other.
    pub(super) arm: u32,
    arms: u32,
    /// Conditions whose value the enclosing branches decide, as a stack and by instruction.
    facts: Vec<usize>,
    truth: Vec<Option<bool>>,
    selections: Vec<(Variable, [Value; 2])>,
}

impl State {
    pub(super) fn clear(&mut self) {
        self.frames.clear();
        self.repetitions.clear();
        self.outer_scopes.clear();
        self.scopes.clear();
        self.scopes.push(Scope { is_open: true, branch: Value::NONE });
        self.facts.clear();
        self.truth.clear();
        (self.is_reachable, self.is_abandoned) = (true, false);
        (self.arm, self.arms, self.scope) = (0, 0, 0);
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

    #[inline]
    fn open_scope(&mut self, branch: Value) {
        self.outer_scopes.push(std::mem::replace(&mut self.scope, self.scopes.len() as u32));
        self.scopes.push(Scope { is_open: true, branch });
    }

    #[inline]
    fn close_scopes(&mut self, frame: &Frame) {
        while self.outer_scopes.len() > frame.scope_count as usize {
            self.scopes[self.scope as usize].is_open = false;
            self.scope = self.outer_scopes.pop().unwrap_or_default();
        }
        for &condition in &self.facts[frame.fact_count as usize..] {
            self.truth[condition] = None;
        }
        self.facts.truncate(frame.fact_count as usize);
    }

    #[inline]
    fn begin_arm(&mut self) {
        self.arms += 1;
        self.arm = self.arms;
    }

    #[inline]
    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a construct is open")
    }

    fn innermost_repetition(&mut self) -> &mut Repetition {
        self.repetitions.last_mut().expect("a loop is open")
    }

    #[inline]
    fn pop_frame(&mut self) {
        self.arm = self.top().outer_arm;
        self.frames.pop();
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

    #[inline]
    fn marker(&mut self, op: Op, operands: &[Value]) -> Value {
        self.append_with(Instruction::new(op, Type::Void), operands)
    }

    /// An `else` or an `end_if`, of the `if` at `start`.
    fn branch_marker(&mut self, op: Op, start: Value) {
        let marker = self.marker(op, &[]);
        self.sweep.branch_markers.push((marker, start));
    }

    #[inline]
    fn push_frame(&mut self, start: Value, condition: Value, else_is_reachable: bool) {
        self.control.frames.push(Frame {
            start,
            log_length: self.variables.log_length() as u32,
            scope_count: self.control.outer_scopes.len() as u32,
            fact_count: self.control.facts.len() as u32,
            outer_arm: self.control.arm,
            condition,
            else_is_reachable,
            in_else: false,
            then_changes: None,
        });
        self.control.begin_arm();
    }

    /// Ends an arm of the innermost construct, and gives what it changed if its end is reached.
    #[inline]
    fn end_arm(&mut self) -> Option<Changes> {
        let (log_length, level) =
            (self.control.top().log_length as usize, self.control.depth() - 1);
        let changes = self.is_reachable().then(|| self.record_changes(level, log_length));
        self.variables.undo(log_length);
        changes
    }

    pub fn begin_if(&mut self, condition: Value) {
        let (truth, is_reachable) = (self.truth_of(condition), self.is_reachable());
        let is_emitted = is_reachable && truth.is_none();
        let start = if is_emitted { self.marker(Op::If, &[condition]) } else { Value::NONE };
        self.push_frame(start, condition, is_reachable && truth != Some(true));
        if is_emitted {
            self.control.open_scope(start);
            self.assume(condition, true, 0);
        }
        self.control.set_reachable(is_reachable && truth != Some(false));
    }

    pub fn begin_else(&mut self) {
        let (changes, frame) = (self.end_arm(), *self.control.top());
        if frame.start.is_some() {
            self.control.close_scopes(&frame);
            self.branch_marker(Op::Else, frame.start);
            if changes.is_some() {
                self.control.open_scope(frame.start);
            } else {
                // Only the other arm goes on, so it needs no nesting.
                self.branch_marker(Op::EndIf, frame.start);
                self.control.top().start = Value::NONE;
            }
            self.assume(frame.condition, false, 0);
        }
        let top = self.control.top();
        (top.in_else, top.then_changes) = (true, changes);
        self.control.set_reachable(frame.else_is_reachable);
        self.control.begin_arm();
    }

    pub fn end_if(&mut self) {
        if !self.control.top().in_else {
            self.begin_else();
        }
        let (else_changes, frame) = (self.end_arm(), *self.control.top());
        self.control.pop_frame();
        let edges = [frame.then_changes, else_changes];
        self.control.set_reachable(edges.iter().any(Option::is_some));
        // Before the marker, as it may make loop phis and the phis of this `if` must follow it directly.
        self.tabulate(&edges);
        if frame.start.is_some() {
            self.control.close_scopes(&frame);
            self.branch_marker(Op::EndIf, frame.start);
        }
        if !self.variables.table.is_empty() {
            self.join(frame.start, frame.condition);
        }
    }

    /// Gives each variable in the table its value after a construct. An `if` passes itself and its condition.
    fn join(&mut self, start: Value, condition: Value) {
        let mut table = std::mem::take(&mut self.variables.table);
        for (variable, operands) in table.rows() {
            let (mut first, mut all_agree, mut all_in_scope) = (Value::NONE, true, true);
            for value in operands.iter_mut().filter(|value| value.is_some()) {
                *value = self.resolve(*value);
                first = first.present().unwrap_or(*value);
                all_agree &= *value == first;
                all_in_scope &= self.is_in_scope(*value);
            }
            if all_in_scope && all_agree {
                self.set(variable, first);
            } else if all_in_scope && condition.is_some() {
                self.control.selections.push((variable, [operands[0], operands[1]]));
            } else {
                let phi =
                    Instruction::new(Op::Phi, self.variable_type(variable)).with_immediate(start.0);
                let phi = self.append_with(phi, operands);
                self.set(variable, phi);
            }
        }
        self.variables.table = table;
        // Selects come last, as the phis must follow the marker directly.
        for position in 0..self.control.selections.len() {
            let (variable, [if_true, if_false]) = self.control.selections[position];
            let value = self.select(condition, if_true, if_false);
            self.set(variable, value);
        }
        self.control.selections.clear();
    }

    /// Enters an arm or a body of a finished function, in which `condition`, if there is one, is `holds`.
    pub(super) fn enter_finished_arm(&mut self, condition: Value, holds: bool) {
        self.push_frame(Value::NONE, condition, false);
        self.control.open_scope(Value::NONE);
        self.assume(condition, holds, 0);
    }

    /// Gives the condition that it was entered with.
    pub(super) fn leave_finished_arm(&mut self) -> Value {
        let frame = *self.control.top();
        self.control.close_scopes(&frame);
        self.control.pop_frame();
        frame.condition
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
        let (level, spare) = (self.control.depth(), self.control.spare.pop().unwrap_or_default());
        self.control.repetitions.push(Repetition { level, repeats, loop_depth, ..spare });
        self.push_frame(start, Value::NONE, false);
        self.control.open_scope(self.control.branch_of(self.control.scope));
        if repeats {
            self.variables.open_header(start, self.control.scope());
        }
        Label(level)
    }

    /// The innermost open loop or block.
    pub fn innermost_loop(&self) -> Option<Label> {
        self.control.repetitions.last().map(|repetition| Label(repetition.level))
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
        let log_length = self.control.frames[level].log_length as usize;
        let changes = Some(self.record_changes(level, log_length));
        let repetition = self.control.innermost_repetition();
        if op == Op::Break { &mut repetition.breaks } else { &mut repetition.continues }
            .push(changes);
        self.marker(op, &[]);
        self.control.set_reachable(false);
    }

    /// The variable that says, after the loop at `level`, that the exit goes on to `label`.
    fn relay_flag(&mut self, level: usize, label: Label, op: Op) -> Variable {
        let lowered = self.bool(false);
        let repetition = self.control.innermost_repetition();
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
        let (last_round, frame) = (self.end_arm(), *self.control.top());
        self.control.pop_frame();
        let mut repetition = self.control.repetitions.pop().expect("a loop is open");
        debug_assert_eq!(repetition.level, self.control.depth(), "an `if` is still open");
        let (start, Repetition { repeats, breaks, continues, relayed, .. }) =
            (frame.start, &mut repetition);
        let goes_round = last_round.is_some() || !continues.is_empty();
        let ends_in_break =
            self.function.instructions.last().is_some_and(|last| last.op == Op::Break);
        continues.push(last_round);
        if *repeats {
            self.complete_header(continues);
            self.close_header(breaks);
        }
        self.control.set_reachable(!breaks.is_empty());
        let is_straight = start.is_some() && !goes_round && breaks.len() == 1 && ends_in_break;
        if is_straight {
            let last = self.function.instructions.len() - 1;
            for marker in [start.0 as usize, last] {
                self.function.instructions[marker].op = Op::Alias;
            }
        }
        self.tabulate(breaks);
        if !is_straight {
            self.control.close_scopes(&frame);
            if start.is_some() {
                self.marker(Op::EndLoop, &[]);
            }
        }
        self.join(Value::NONE, Value::NONE);
        for (label, op, flag) in relayed.drain(..) {
            let is_raised = self.get(flag);
            self.when(is_raised, |builder| builder.exit(label, op));
        }
        breaks.clear();
        continues.clear();
        self.control.spare.push(repetition);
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
