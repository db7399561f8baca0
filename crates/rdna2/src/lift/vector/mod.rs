//! Vector ALU instructions: their sources, modifiers and destinations.

mod relative;

use shadelift_ir::{Error, Op, Result, Type as Width, Value};

use super::Wave;
use super::atomics::unknown_mode;
use super::interpolation::is_slope;
use crate::decode::{Alu, Extension, Operand, Selection, Special, SubWord, UnusedBits, register};
use crate::opcodes::{Condition, CubePart, Differences, Meaning, Opcode, Operation, Part, Type};
use crate::semantics::scalar::{ScalarUnit, Words, joined, parted};
use crate::semantics::{
    Calculator, Sources, add_with_carry, field, half, insert, join_halves, subtract_with_borrow,
};
use crate::state::Mode;

/// The bit of `op_sel` that belongs to the destination.
const DESTINATION: usize = 3;

/// One instruction being lifted.
struct Lanewise<'a, 'b, 'c> {
    wave: &'a mut Wave<'b, 'c>,
    opcode: &'a Opcode,
    alu: &'a Alu,
    mode: Mode,
    is_strict: bool,
    /// The first source, if DPP has brought it from another lane.
    permuted: Value,
    /// Whether this lane writes: it is active, and DPP has not switched it off.
    enabled: Value,
}

fn has_bit(bits: u8, index: usize) -> bool {
    bits >> index & 1 != 0
}

impl Wave<'_, '_> {
    pub(super) fn vector(&mut self, opcode: &Opcode, alu: &Alu) -> Result<()> {
        let uses_floats = opcode.sources.iter().chain(&opcode.result).any(|kind| kind.is_float());
        let mode = match self.mode {
            None if uses_floats => return Err(unknown_mode()),
            mode => mode.unwrap_or(Mode(0)),
        };
        let (permuted, enabled) = self.data_parallel(alu);
        let is_strict = self.program.is_strict;
        Lanewise { wave: self, opcode, alu, mode, is_strict, permuted, enabled }.lift()
    }
}

impl Lanewise<'_, '_, '_> {
    fn lift(&mut self) -> Result<()> {
        let result = self.opcode.result.unwrap_or(Type::Mask);
        let value = match self.opcode.meaning {
            Meaning::Vector(operation) | Meaning::Reversed(operation)
                if result != result.element() =>
            {
                let [low, high] = [false, true].map(|high| {
                    let sources = self.each_source(|this, index| this.packed_source(index, high));
                    self.calculate(operation, sources)
                });
                join_halves(self.wave.builder, low, high)
            }
            Meaning::Vector(operation) | Meaning::Reversed(operation) => {
                let sources = self.sources();
                self.calculate(operation, sources)
            }
            Meaning::Chain(inner, outer) => {
                let [first, second, third] = self.sources();
                let mut calculator = Calculator::integer(self.wave.builder, result, result);
                let partial = calculator.apply(inner, [first, second, Value::NONE]);
                calculator.apply(outer, [partial, third, Value::NONE])
            }
            Meaning::Pair(operation) => {
                let [low, high, _] = self.sources();
                let [low, high] = [low, high]
                    .map(|source| self.calculate(operation, [source, Value::NONE, Value::NONE]));
                join_halves(self.wave.builder, low, high)
            }
            Meaning::Carrying(operation) => self.carrying(operation),
            Meaning::Mixed(_) => self.mixed(),
            Meaning::DivisionMultiplyAdd => {
                let (sources, is_scaled) = (self.sources(), self.wave.mask_bit(Operand::VCC));
                let quotient = self.calculator().division_multiply_add(sources, is_scaled);
                self.finish(Operation::FusedMultiplyAdd, sources, quotient)
            }
            Meaning::SlidingDifferences(kind) => return self.sliding_differences(kind),
            Meaning::Compare(condition) => return self.compare(condition, self.alu.destination),
            Meaning::CompareToExec(condition) => {
                return self.compare(condition, Operand::Scalar(register::EXEC));
            }
            Meaning::MoveRelative(relative) => return self.move_relative(relative),
            Meaning::Swap | Meaning::SwapRelative => return self.swap(),
            other => return Err(Error::internal(format!("{other:?} is not a vector operation"))),
        };
        let words = self.placed(value);
        self.write(&words)
    }

    fn calculator(&mut self) -> Calculator<'_> {
        let first = usize::from(matches!(self.opcode.meaning, Meaning::Reversed(_)));
        let types = [self.opcode.source_type(first), self.opcode.result.unwrap_or(Type::Mask)];
        let mut calculator = Calculator::floats(
            self.wave.builder,
            types.map(Type::element),
            self.mode,
            self.is_strict,
        );
        let ignores_clamp = matches!(
            (self.opcode.meaning, types[1]),
            (Meaning::Pair(Operation::ConvertTowardZero), _)
                | (Meaning::Vector(Operation::Multiply), Type::U16)
        );
        calculator.clamp = self.alu.clamp && !ignores_clamp;
        calculator
    }

    fn calculate(&mut self, operation: Operation, mut sources: Sources) -> Value {
        if matches!(self.opcode.meaning, Meaning::Reversed(_)) {
            sources.swap(0, 1);
        }
        if operation == Operation::Select {
            self.wave.program.inputs.note_selected(&sources);
        }
        // Derivatives are the host's own, and interpolation at an offset is known by its arithmetic on them.
        self.is_strict = self.is_strict
            && !sources
                .iter()
                .any(|&it| it.is_some() && is_slope(self.wave.builder.function(), it));
        let slope = match (operation, self.opcode.result) {
            (Operation::Subtract, Some(Type::F32)) => self.wave.derivative(sources[0], sources[1]),
            (Operation::SubtractReversed, Some(Type::F32)) => {
                self.wave.derivative(sources[1], sources[0])
            }
            _ => None,
        };
        let value = slope.unwrap_or_else(|| self.calculator().apply(operation, sources));
        if operation == Operation::Cube(CubePart::Face) {
            self.wave.program.cubes.insert(value, sources);
        }
        self.finish(operation, sources, value)
    }

    fn finish(&mut self, operation: Operation, sources: Sources, value: Value) -> Value {
        if !self.opcode.result.is_some_and(Type::is_float) {
            return value;
        }
        let output_scale = self.alu.output_scale;
        self.calculator().finish_float(operation, sources, value, output_scale)
    }

    fn each_source(&mut self, mut read: impl FnMut(&mut Self, usize) -> Value) -> Sources {
        [0, 1, 2].map(|index| {
            if index < self.opcode.sources.len() { read(self, index) } else { Value::NONE }
        })
    }

    fn sources(&mut self) -> Sources {
        self.each_source(Self::source)
    }

    /// A source's bits, before any modifier but DPP.
    fn words(&mut self, index: usize, kind: Type) -> Words {
        match self.alu.sources[index] {
            _ if index == 0 && self.permuted.is_some() => {
                [self.permuted, if kind.bits() == 64 { self.no_wide_form() } else { Value::NONE }]
            }
            Operand::Vector(first) => {
                let [low, high, ..] = self.wave.vector_words(first, kind.registers());
                [low, high]
            }
            Operand::Special(Special::LdsDirect) if kind.bits() <= 32 => {
                [self.wave.lds_direct(), Value::NONE]
            }
            other => self.wave.words(other, kind),
        }
    }

    fn no_wide_form(&mut self) -> Value {
        self.wave.builder.fail(Error::malformed("DPP and SDWA do not take 64-bit operands"));
        self.wave.builder.u32(0)
    }

    fn source(&mut self, index: usize) -> Value {
        let kind = self.opcode.source_type(index);
        if kind == Type::Mask {
            return self.wave.mask_bit(self.alu.sources[index]);
        }
        if kind != kind.element() {
            let [low, high] = [false, true].map(|high| self.packed_source(index, high));
            return join_halves(self.wave.builder, low, high);
        }
        // An inline float is a half here, though the exponent is an integer.
        let scales_half = self.opcode.meaning == Meaning::Vector(Operation::ScaleByPowerOfTwo)
            && kind == Type::I16;
        let mut words = self.words(index, if scales_half { Type::F16 } else { kind });
        if let (Extension::SubWord(sub_word), 0 | 1) = (self.alu.extension, index) {
            let (first, count) = sub_word.sources[index].bits();
            words[0] = field(
                self.wave.builder,
                words[0],
                first,
                count,
                has_bit(sub_word.sign_extend, index),
            );
        }
        let value = match kind.bits() {
            16 => half(self.wave.builder, words[0], has_bit(self.alu.high_halves, index)),
            _ => joined(self.wave.builder, words),
        };
        if matches!(self.opcode.meaning, Meaning::Vector(Operation::Funnel(_))) {
            let [cleared, flipped] = [self.alu.absolute, self.alu.negate]
                .map(|bits| u64::from(has_bit(bits, index)) << 31);
            let value = self.wave.builder.binary_with(Op::And, value, !cleared);
            return self.wave.builder.binary_with(Op::Xor, value, flipped);
        }
        // A select takes the float modifiers, whatever its bits mean.
        if !kind.is_float()
            && !matches!(self.opcode.meaning, Meaning::Vector(Operation::Select | Operation::Move))
        {
            return value;
        }
        let is_packed = matches!(self.alu.extension, Extension::Packed(_));
        self.modified(
            value,
            !is_packed && has_bit(self.alu.absolute, index),
            has_bit(self.alu.negate, index),
        )
    }

    fn modified(&mut self, mut value: Value, is_absolute: bool, is_negated: bool) -> Value {
        for (applies, op) in [(is_absolute, Op::FAbs), (is_negated, Op::FNeg)] {
            if applies {
                value = self.wave.builder.unary(op, value);
            }
        }
        value
    }

    /// What a packed source gives to the low or the high half of the result.
    fn packed_source(&mut self, index: usize, high: bool) -> Value {
        let (alu, kind) = (self.alu, self.opcode.source_type(index));
        let (halves, absolute, negate) = match (alu.extension, high) {
            (Extension::Packed(_), false) => (alu.high_halves, 0, alu.negate),
            (Extension::Packed(halves), true) => (halves, 0, alu.absolute),
            _ => (if high { u8::MAX } else { 0 }, alu.absolute, alu.negate),
        };
        let [word, _] = self.words(index, kind);
        let value = half(self.wave.builder, word, has_bit(halves, index));
        if kind.is_float() {
            self.modified(value, has_bit(absolute, index), has_bit(negate, index))
        } else {
            value
        }
    }

    fn mixed(&mut self) -> Value {
        let alu = self.alu;
        let sources = self.each_source(|this, index| {
            let is_half =
                matches!(alu.extension, Extension::Packed(halves) if has_bit(halves, index));
            let [mut value, _] = this.words(index, if is_half { Type::F16 } else { Type::F32 });
            if is_half {
                value = half(this.wave.builder, value, has_bit(alu.high_halves, index));
            }
            let value =
                this.modified(value, has_bit(alu.absolute, index), has_bit(alu.negate, index));
            if !is_half {
                return value;
            }
            let mut calculator = this.calculator();
            let value = calculator.flushed_source(value);
            calculator.widened(Width::B32, value)
        });
        let mut calculator = self.calculator();
        let value = match calculator.result {
            Type::F16 => calculator.fused_to_half(sources),
            _ => calculator.apply(Operation::FusedMultiplyAdd, sources),
        };
        self.finish(Operation::FusedMultiplyAdd, sources, value)
    }

    fn carrying(&mut self, operation: Operation) -> Value {
        let mut sources = self.sources();
        let (value, carry) = match operation {
            Operation::MultiplyAdd => self.calculator().wide_multiply_add(sources),
            Operation::DivisionScale => self.calculator().division_scale(sources),
            _ => {
                if operation == Operation::SubtractReversed {
                    sources.swap(0, 1);
                }
                let (adds, builder) = (operation == Operation::Add, &mut *self.wave.builder);
                let (value, carry) = if adds {
                    add_with_carry(builder, sources)
                } else {
                    subtract_with_borrow(builder, sources)
                };
                (
                    if self.alu.clamp {
                        builder.replace_if(carry, if adds { u64::MAX } else { 0 }, value)
                    } else {
                        value
                    },
                    carry,
                )
            }
        };
        self.set_mask(self.alu.carry_out, carry);
        value
    }

    fn set_mask(&mut self, destination: Operand, mut condition: Value) {
        if self.enabled != self.wave.active() {
            condition = self.wave.builder.and(self.enabled, condition);
        }
        self.wave.set_mask(destination, condition);
    }

    fn compare(&mut self, condition: Condition, destination: Operand) -> Result<()> {
        let [left, right, _] = self.sources();
        let holds = self.calculator().compare_flushed(condition, left, right);
        self.set_mask(destination, holds);
        Ok(())
    }

    fn sliding_differences(&mut self, kind: Differences) -> Result<()> {
        let (bytes, reference) = (self.source(0), self.source(1));
        let is_packed = self.opcode.result == Some(Type::U64);
        let addends = match self.alu.sources[2] {
            _ if is_packed => {
                let words = self.words(2, Type::U64);
                [0, 1, 2, 3].map(|index| half(self.wave.builder, words[index / 2], index % 2 == 1))
            }
            Operand::Vector(first) => self.wave.vector_words(first, 4),
            Operand::Scalar(first) => [0, 1, 2, 3].map(|index| self.wave.scalar(first, index)),
            _ => [self.words(2, Type::U32)[0]; 4],
        };
        let sums = [0, 1, 2, 3].map(|index| {
            self.calculator().sliding_difference(
                kind,
                index,
                [bytes, reference, addends[index as usize]],
            )
        });
        if !is_packed {
            return self.write(&sums);
        }
        let words =
            [0, 2].map(|index| join_halves(self.wave.builder, sums[index], sums[index + 1]));
        self.write(&words)
    }

    /// The destination's new words, with a narrow result in its part of them.
    fn placed(&mut self, value: Value) -> Words {
        let Operand::Vector(number) = self.alu.destination else { return [Value::NONE; 2] };
        let part = match (self.alu.extension, self.opcode.meaning, self.wave.builder.type_of(value))
        {
            (Extension::SubWord(_), _, Width::B64) => return [self.no_wide_form(); 2],
            (Extension::SubWord(sub_word), ..) => {
                return [self.placed_by_selection(number, sub_word, value), Value::NONE];
            }
            (_, Meaning::Mixed(part), _) => part,
            (.., Width::B16) if has_bit(self.alu.high_halves, DESTINATION) => Part::High,
            (.., Width::B16) => Part::Low,
            _ => return parted(self.wave.builder, value),
        };
        [self.wave.with_part(number, part, value), Value::NONE]
    }

    fn placed_by_selection(&mut self, number: u8, sub_word: SubWord, value: Value) -> Value {
        let (first, count) = sub_word.destination.bits();
        if sub_word.unused == UnusedBits::Preserve && count < 32 {
            let old = self.wave.vector_word(number, 0);
            return insert(self.wave.builder, old, value, first, count);
        }
        let builder = &mut *self.wave.builder;
        let word = builder.resize(Width::B32, value);
        let part = field(builder, word, 0, count, sub_word.unused == UnusedBits::SignExtend);
        builder.binary_with(Op::Shl, part, first.into())
    }

    fn write(&mut self, words: &[Value]) -> Result<()> {
        let first = vector_number(self.alu.destination)?;
        for (index, &word) in (0..).zip(words).filter(|(_, word)| word.is_some()) {
            self.wave.set_vector_where(self.enabled, first, index, word);
        }
        Ok(())
    }
}

fn vector_number(operand: Operand) -> Result<u8> {
    match operand {
        Operand::Vector(number) => Ok(number),
        _ => Err(Error::malformed("an operand should be a vector register")),
    }
}

impl Selection {
    /// The first bit, and the number of bits.
    fn bits(self) -> (u32, u32) {
        match self {
            Self::Byte(index) => (8 * u32::from(index), 8),
            Self::Half(index) => (16 * u32::from(index), 16),
            Self::Word => (0, 32),
        }
    }
}
