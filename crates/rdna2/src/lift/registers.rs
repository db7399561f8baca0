//! The register files, and EXEC.

use shadelift_ir::interface::BuiltIn;
use shadelift_ir::{Builder, Error, Op, Type as Width, Value, Variable};

use super::Wave;
use crate::decode::{Operand, register};
use crate::opcodes::{Part, Type};
use crate::resources::plan::input;
use crate::semantics::address::code_address_plus;
use crate::semantics::insert;
use crate::semantics::scalar::{SCC, ScalarUnit, Words};
use crate::{Target, WaveSize};

/// Registers start with any contents, so a path that has not set one adds nothing to a phi.
pub(super) fn declare_scalar(builder: &mut Builder, number: usize) -> Variable {
    builder.function_variable(
        if number == usize::from(SCC) { Width::B1 } else { Width::B32 },
        Value::NONE,
    )
}

impl ScalarUnit for Wave<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        self.builder
    }

    fn target(&self) -> Target {
        self.program.analysis.state.target
    }

    fn wave_size(&self) -> WaveSize {
        self.program.analysis.state.wave_size
    }

    fn get(&mut self, number: u8) -> Value {
        self.builder.get(self.program.scalars[usize::from(number)])
    }

    fn set(&mut self, number: u8, value: Value) {
        if number & !1 == register::EXEC {
            self.active = Value::NONE;
        }
        self.builder.set(self.program.scalars[usize::from(number)], value);
    }

    fn next_address(&mut self) -> Words {
        let code_address = [input::CODE_LOW, input::CODE_HIGH].map(|slot| self.slot(slot));
        code_address_plus(self.builder, code_address, self.next_position)
    }
}

impl Wave<'_, '_> {
    pub(super) fn exec(&mut self) -> Words {
        self.words(Operand::Scalar(register::EXEC), Type::Mask)
    }

    /// This lane's bit of EXEC. Ask for it outside any `if` of the instruction's own.
    pub(super) fn active(&mut self) -> Value {
        if self.active.is_none() {
            let exec = self.exec();
            self.active = self.lane_bit(exec);
        }
        self.active
    }

    pub(super) fn lane(&mut self) -> Value {
        if self.is_alone() {
            self.builder.u32(0)
        } else {
            self.builder.built_in(BuiltIn::LaneIndex, 0)
        }
    }

    pub(super) fn ballot(&mut self, condition: Value) -> Words {
        let is_wide = self.wave_size() == WaveSize::Wave64;
        if self.is_alone() {
            return [
                self.builder.resize(Width::B32, condition),
                if is_wide { self.builder.u32(0) } else { Value::NONE },
            ];
        }
        [
            self.builder.ballot(condition, 0),
            if is_wide { self.builder.ballot(condition, 1) } else { Value::NONE },
        ]
    }

    /// `value` as it is in lane `source`.
    pub(super) fn shuffle(&mut self, value: Value, source: Value) -> Value {
        if !self.is_alone() {
            return self.builder.binary(Op::Shuffle, value, source);
        }
        if self.builder.upper_bound(source) != 0 {
            self.builder
                .fail(Error::unsupported("a vertex program reads the lanes of other vertices"));
        }
        value
    }

    /// This lane's bit of a mask.
    pub(super) fn lane_bit(&mut self, [low, high]: Words) -> Value {
        if self.is_alone() {
            return self.builder.convert(Op::Truncate, Width::B1, low);
        }
        let function = self.builder.function();
        let voted = |word: Value, index: u32| {
            let ballot = function
                .definition(word)
                .filter(|made| made.op == Op::Ballot && made.immediate == index);
            ballot.map(|ballot| function.operands(ballot)[0])
        };
        match voted(low, 0) {
            Some(condition) if high.is_none() || voted(high, 1) == Some(condition) => condition,
            _ => self.builder.lane_bit(low, high),
        }
    }

    /// This lane's bit of a mask operand, for use only where the lane is active.
    pub(super) fn mask_bit(&mut self, operand: Operand) -> Value {
        let (mask, active) = (self.words(operand, Type::Mask), self.active());
        let bit = self.lane_bit(mask);
        match self.builder.function().operands_of(bit, Op::And) {
            Some([first, second, _]) if first == active => second,
            Some([first, second, _]) if second == active => first,
            _ => bit,
        }
    }

    /// Writes a mask with the active lanes in which `condition` holds.
    pub(super) fn set_mask(&mut self, destination: Operand, condition: Value) {
        if destination != Operand::NULL {
            let active = self.active();
            let holds = self.builder.and(active, condition);
            let mask = self.ballot(holds);
            self.set_words(destination, mask);
        }
    }

    fn vector_variable(&mut self, first: u8, index: u32) -> Variable {
        let variable = self.program.vectors.get(usize::from(first) + index as usize).copied();
        variable.unwrap_or_else(|| {
            self.builder.fail(Error::malformed("an operand runs past the last vector register"));
            self.program.vectors[0]
        })
    }

    /// A vector register as it is in every lane, active or not.
    pub(super) fn whole_vector(&mut self, first: u8, index: u32) -> Value {
        let variable = self.vector_variable(first, index);
        let value = self.builder.get(variable);
        if self.program.inputs.reads.is_some() {
            let active = self.active();
            self.program.inputs.reads.iter_mut().for_each(|reads| reads.push([value, active]));
        }
        value
    }

    /// A vector register, for use only where the lane is active. That leaves most selects unused.
    pub(super) fn vector_word(&mut self, first: u8, index: u32) -> Value {
        let (value, active) = (self.whole_vector(first, index), self.active());
        let function = self.builder.function();
        match (function.operands_of(value, Op::Select), function.operands_of(active, Op::Not)) {
            (Some([condition, written, _]), _) if condition == active => written,
            (Some([_, _, written]), _) if self.was_live(active) && self.is_kept_by_idle(value) => {
                written
            }
            // The builder turns a select on a negation round.
            (Some([condition, _, written]), Some([idle, ..])) if condition == idle => written,
            _ => value,
        }
    }

    /// Whether `value` is a select that leaves only the lanes with no pixel as they were.
    fn is_kept_by_idle(&self, value: Value) -> bool {
        let function = self.builder.function();
        let condition =
            function.operands_of(value, Op::Select).and_then(|it| function.definition(it[0]));
        condition.is_some_and(|made| made.op == Op::IsIdle)
    }

    /// Up to four registers. The rest are absent.
    pub(super) fn vector_words(&mut self, first: u8, count: u32) -> [Value; 4] {
        [0, 1, 2, 3]
            .map(|index| if index < count { self.vector_word(first, index) } else { Value::NONE })
    }

    /// Writes a register in the lanes where `enabled` holds.
    pub(super) fn set_vector_where(&mut self, enabled: Value, first: u8, index: u32, value: Value) {
        let variable = self.vector_variable(first, index);
        let old = self.builder.get(variable);
        let new = self.builder.select(enabled, value, old);
        self.builder.set(variable, new);
    }

    /// Writes the values that are present to the registers from `first`, in the active lanes.
    pub(super) fn set_vectors(&mut self, first: u8, values: &[Value]) {
        let active = self.active();
        for (index, &value) in (0..).zip(values).filter(|(_, value)| value.is_some()) {
            self.set_vector_where(active, first, index, value);
        }
    }

    /// What a register holds once `value` is in `part` of it.
    pub(super) fn with_part(&mut self, number: u8, part: Part, value: Value) -> Value {
        if part == Part::Whole {
            return value;
        }
        let old = self.vector_word(number, 0);
        insert(self.builder, old, value, if part == Part::High { 16 } else { 0 }, 16)
    }
}
