//! Rebuilds the program with its answers, and without the mask logic that they make needless.
//!
//! Inside a branch on its own bit, a lane is known to run. So most conditions are constants, or
//! equal to an earlier one, and most masked writes are plain ones.

use rustc_hash::FxHashMap;
use shadelift_ir::rewrite::Copier;
use shadelift_ir::{Builder, Instruction, Op, Type, Value};

use super::conditions::{Condition, NEVER};
use super::votes::{Decision, Vote};
use super::walk::Fact;

struct Simplifier<'a> {
    decision: &'a mut Decision,
    /// The newest value that has each condition.
    known: FxHashMap<Condition, Value>,
    /// The operands that stand replaced by a constant, for one instruction.
    replaced: Vec<(usize, Value)>,
}

pub(super) fn run(decision: &mut Decision, copier: &mut Copier<'_>, builder: &mut Builder) {
    let mut simplifier = Simplifier { decision, known: FxHashMap::default(), replaced: Vec::new() };
    for index in 0..copier.source.instructions.len() {
        simplifier.copy(copier, builder, index);
    }
}

impl Simplifier<'_> {
    fn copy(&mut self, copier: &mut Copier<'_>, builder: &mut Builder, index: usize) {
        let (source, path) = (copier.source, self.decision.trace.paths[index]);
        let Instruction { op, ty, .. } = source.instructions[index];
        // Most instructions have nothing to do with conditions.
        if ty != Type::B1 && op != Op::Select && !op.is_landmark() {
            return copier.copy(builder, index);
        }
        let truth = self.truth(Value::result_of(index), path);
        if let Some(value) = truth.and_then(|truth| self.value_with(builder, truth)) {
            return copier.define(index, value);
        }
        if op != Op::Phi {
            source.operands_at(index).iter().for_each(|&it| self.decide(copier, builder, it, path));
        }
        if let Some(edge) = source.edge(index) {
            for phi in edge.phis {
                self.decide(copier, builder, source.operands_at(phi)[edge.position], path);
            }
        }
        match op {
            _ if self.decision.votes[index] == Vote::Kept => copier.copy(builder, index),
            Op::Any => copier.define(index, copier.value(source.operands_at(index)[0])),
            Op::Ballot => copier.define(index, builder.u32(0)),
            _ => copier.copy(builder, index),
        }
        self.replaced.drain(..).rev().for_each(|(operand, value)| copier.define(operand, value));
        let value = copier.value(Value::result_of(index));
        // The builder may have folded it with what it knows here, so only a new value is safe to reuse.
        let newest = builder.function().instructions.len().checked_sub(1).map(Value::result_of);
        if let Some(truth) = truth.filter(|_| newest == Some(value)) {
            self.known.insert(truth, value);
        }
    }

    fn truth(&mut self, value: Value, path: Condition) -> Option<Condition> {
        match self.decision.trace.facts[value.instruction()?] {
            Fact::Bit(truth) if path != NEVER => Some(self.decision.conditions.given(path, truth)),
            _ => None,
        }
    }

    fn value_with(&self, builder: &mut Builder, truth: Condition) -> Option<Value> {
        match truth.as_constant() {
            Some(holds) => Some(builder.bool(holds)),
            None => self.known.get(&truth).copied().filter(|&value| builder.is_in_scope(value)),
        }
    }

    /// Replaces `operand` for now, if `path` decides it.
    fn decide(
        &mut self,
        copier: &mut Copier<'_>,
        builder: &mut Builder,
        operand: Value,
        path: Condition,
    ) {
        let holds = self.truth(operand, path).and_then(Condition::as_constant);
        if let Some((index, holds)) = operand.instruction().zip(holds) {
            self.replaced.push((index, copier.value(operand)));
            copier.define(index, builder.bool(holds));
        }
    }
}
