//! The scalar unit: scalar ALU instructions and branch conditions, on any register file.
//!
//! A 64-bit operand is a pair of words, and is packed only for an operation that needs it whole.
//! So lane masks stay words, which the lowering can trace to the ballots that made them.

use shadelift_ir::{Builder, Error, Op, Result, Type as Width, Value};

use super::integer::overflows;
use super::{Calculator, add_with_carry, constant_bits, subtract_with_borrow};
use crate::decode::{Alu, Instruction, Operand, Special, Word, register};
use crate::opcodes::{Condition, Control, Flag, Meaning, Operation, Relative, SccRule, Type};
use crate::{Target, WaveSize};

/// State that a register file holds after the 128 registers that operands can name.
pub(crate) const SCC: u8 = 128;
pub(crate) const MODE: u8 = 129;
pub(crate) const REGISTER_COUNT: usize = 130;

/// The high words of the flat addresses that reach LDS and scratch memory. No guest address has them.
pub(crate) fn apertures(target: Target) -> [u32; 2] {
    match target {
        Target::Gfx1013 => [0x8000_0000, 0x7000_0000],
        _ => [0x1000_0000, 0x2000_0000],
    }
}

/// The numbers that `s_getreg_b32` and `s_setreg_b32` use.
mod hardware_register {
    pub(super) const MODE: u32 = 1;
    pub(super) const APERTURES: u32 = 15;
    pub(super) const FLAT_SCRATCH_LOW: u32 = 20;
    pub(super) const FLAT_SCRATCH_HIGH: u32 = 21;
}

/// The low and the high word of an operand. The high one is absent from a narrow operand.
pub(crate) type Words = [Value; 2];

/// Scalar registers, and everything that can be done with them alone.
pub(crate) trait ScalarUnit: Sized {
    fn builder(&mut self) -> &mut Builder;
    fn target(&self) -> Target;
    fn wave_size(&self) -> WaveSize;
    fn get(&mut self, number: u8) -> Value;
    fn set(&mut self, number: u8, value: Value);
    /// The guest address of the instruction after the current one.
    fn next_address(&mut self) -> Words;

    /// Word `index` of the registers from `first`.
    fn scalar(&mut self, first: u8, index: u32) -> Value {
        match checked(self, first, index) {
            Some(number) => self.get(number),
            None => self.builder().u32(0),
        }
    }

    fn set_scalar(&mut self, first: u8, index: u32, value: Value) {
        if let Some(number) = checked(self, first, index) {
            self.set(number, value);
        }
    }

    /// Any operand but a vector register.
    fn words(&mut self, operand: Operand, kind: Type) -> Words {
        let is_wide = if kind == Type::Mask {
            self.wave_size() == WaveSize::Wave64
        } else {
            kind.bits() == 64
        };
        let bits = match operand {
            Operand::Scalar(first) => {
                return [
                    self.scalar(first, 0),
                    if is_wide { self.scalar(first, 1) } else { Value::NONE },
                ];
            }
            Operand::Special(special) => return self::special(self, special, is_wide),
            _ => constant_bits(operand, kind).unwrap_or_default(),
        };
        constant_words(self.builder(), bits, is_wide)
    }

    fn set_words(&mut self, destination: Operand, words: Words) {
        let Operand::Scalar(first) = destination else { return };
        for (index, word) in (0..).zip(words).filter(|(_, word)| word.is_some()) {
            self.set_scalar(first, index, word);
        }
    }

    /// Whether SCC is set, or a mask has any lane.
    fn flag(&mut self, flag: Flag) -> Value {
        let first = match flag {
            Flag::Scc => return self.get(SCC),
            Flag::Vcc => register::VCC,
            Flag::Exec => register::EXEC,
        };
        let mask = self.words(Operand::Scalar(first), Type::Mask);
        any_bit(self.builder(), mask)
    }

    /// Runs an instruction of the scalar ALU encodings, other than a branch.
    fn execute_scalar(&mut self, instruction: &Instruction, alu: &Alu) -> Result<()> {
        execute(self, instruction, alu)
    }

    /// Runs a branch, and gives the condition under which it is taken.
    fn branch(&mut self, control: Control, alu: &Alu) -> Value {
        match control {
            Control::Branch(flag, wanted) => {
                let is_set = self.flag(flag);
                if wanted { is_set } else { self.builder().not(is_set) }
            }
            Control::HalvesBegin | Control::HalvesEnd => halves(self, control, alu.destination),
            Control::Call | Control::CallIndirect => {
                let address = self.next_address();
                self.set_words(alu.destination, address);
                self.builder().bool(true)
            }
            Control::End | Control::Jump | Control::JumpIndirect => self.builder().bool(true),
        }
    }
}

/// The register's number, unless it is the null register or does not exist.
fn checked(unit: &mut impl ScalarUnit, first: u8, index: u32) -> Option<u8> {
    let number = u32::from(first) + index;
    if number >= u32::from(SCC) && first != register::NULL {
        unit.builder().fail(Error::malformed("an operand runs past the last scalar register"));
        return None;
    }
    Some(number as u8).filter(|&number| first != register::NULL && number != register::NULL)
}

fn constant_words(builder: &mut Builder, bits: u64, is_wide: bool) -> Words {
    [builder.u32(bits as u32), if is_wide { builder.u32((bits >> 32) as u32) } else { Value::NONE }]
}

/// One value of 32 or 64 bits.
pub(crate) fn joined(builder: &mut Builder, [low, high]: Words) -> Value {
    if high.is_some() { builder.pack(low, high) } else { low }
}

pub(crate) fn parted(builder: &mut Builder, value: Value) -> Words {
    if builder.type_of(value) == Width::B64 { builder.unpack(value) } else { [value, Value::NONE] }
}

pub(crate) fn any_bit(builder: &mut Builder, [low, high]: Words) -> Value {
    let all = if high.is_some() { builder.or(low, high) } else { low };
    builder.is_not_zero(all)
}

fn special(unit: &mut impl ScalarUnit, special: Special, is_wide: bool) -> Words {
    let aperture = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let [shared, private] = apertures(unit.target());
    let bits = match special {
        Special::SharedBase => aperture(shared, 0),
        Special::SharedLimit => aperture(shared, u32::MAX),
        Special::PrivateBase => aperture(private, 0),
        Special::PrivateLimit => aperture(private, u32::MAX),
        Special::Scc | Special::VccIsZero | Special::ExecIsZero => {
            let holds = match special {
                Special::Scc => unit.flag(Flag::Scc),
                _ => {
                    let any = unit.flag(if special == Special::VccIsZero {
                        Flag::Vcc
                    } else {
                        Flag::Exec
                    });
                    unit.builder().not(any)
                }
            };
            let [_, high] = constant_words(unit.builder(), 0, is_wide);
            return [unit.builder().resize(Width::B32, holds), high];
        }
        Special::ExitingWave | Special::LdsDirect => {
            unit.builder()
                .fail(Error::unsupported(format!("the operand {special:?} cannot be read here")));
            0
        }
    };
    constant_words(unit.builder(), bits, is_wide)
}

fn execute(unit: &mut impl ScalarUnit, instruction: &Instruction, alu: &Alu) -> Result<()> {
    let opcode = instruction.opcode;
    let result = opcode.result.unwrap_or(Type::U32);
    if let Meaning::MoveRelative(relative) = opcode.meaning {
        return move_relative(unit, relative, alu, result);
    }
    let mut sources = [[Value::NONE; 2]; 2];
    for (index, source) in sources.iter_mut().enumerate().take(opcode.sources.len()) {
        *source = unit.words(alu.sources[index], opcode.source_type(index));
    }
    let words = match opcode.meaning {
        Meaning::Scalar(operation, rule) => {
            operate(unit, operation, rule, [opcode.source_type(0), result], sources)
        }
        Meaning::ScalarSelect => {
            let otherwise = if opcode.sources.len() == 2 {
                sources[1]
            } else {
                unit.words(alu.destination, result)
            };
            let condition = unit.get(SCC);
            each_word(sources[0], otherwise, |chosen, other| {
                unit.builder().select(condition, chosen, other)
            })
        }
        Meaning::ScalarCompare(condition) => {
            let holds = compare(unit.builder(), condition, opcode.source_type(0), sources);
            unit.set(SCC, holds);
            return Ok(());
        }
        Meaning::SaveExec(operation) | Meaning::WriteExec(operation) => {
            let old = unit.words(Operand::Scalar(register::EXEC), result);
            let new = operate(unit, operation, SccRule::NonZero, [result; 2], [sources[0], old]);
            unit.set_words(
                alu.destination,
                if opcode.meaning == Meaning::SaveExec(operation) { old } else { new },
            );
            unit.set_words(Operand::Scalar(register::EXEC), new);
            return Ok(());
        }
        Meaning::GetProgramCounter => unit.next_address(),
        Meaning::GetHardwareRegister => [get_hardware_register(unit, immediate(alu))?, Value::NONE],
        Meaning::SetHardwareRegister => {
            return set_hardware_register(unit, immediate(alu), sources[1][0]);
        }
        Meaning::SetModeBits(first) => {
            set_mode_bits(unit, first.into(), 4, sources[0][0]);
            return Ok(());
        }
        _ => return Ok(()),
    };
    unit.set_words(alu.destination, words);
    Ok(())
}

fn each_word(left: Words, right: Words, mut function: impl FnMut(Value, Value) -> Value) -> Words {
    [0, 1].map(|index| {
        if left[index].is_some() { function(left[index], right[index]) } else { Value::NONE }
    })
}

fn operate(
    unit: &mut impl ScalarUnit,
    operation: Operation,
    rule: SccRule,
    [source, result]: [Type; 2],
    sources: [Words; 2],
) -> Words {
    let carry = if rule == SccRule::CarryInAndOut { unit.get(SCC) } else { Value::NONE };
    let [[left, _], [right, _]] = sources;
    let mut calculator = Calculator::integer(unit.builder(), source, result);
    let mut words = if operation.is_word_by_word() {
        each_word(sources[0], sources[1], |left, right| {
            calculator.apply(operation, [left, right, Value::NONE])
        })
    } else {
        let [left, right] = sources.map(|words| joined(calculator.builder, words));
        let value = calculator.apply(operation, [left, right, Value::NONE]);
        parted(calculator.builder, value)
    };
    let builder = &mut *calculator.builder;
    let flag = match (rule, operation) {
        (SccRule::Kept, _) => return words,
        (SccRule::NonZero, _) => any_bit(builder, words),
        (SccRule::Overflow, _) => {
            overflows(builder, operation == Operation::Add, [left, right, words[0]])
        }
        (SccRule::FirstChosen, Operation::Min) => calculator.compare(Condition::Less, left, right),
        (SccRule::FirstChosen, _) => calculator.compare(Condition::Greater, left, right),
        (_, Operation::ScaleAdd(amount)) => {
            let lost = builder.binary_with(Op::UShr, left, (32 - amount).into());
            let (lost, wrapped) =
                (builder.is_not_zero(lost), builder.binary(Op::ULess, words[0], right));
            builder.or(lost, wrapped)
        }
        _ => {
            let combine =
                if operation == Operation::Add { add_with_carry } else { subtract_with_borrow };
            let (value, carry) = combine(builder, [left, right, carry]);
            words[0] = value;
            carry
        }
    };
    unit.set(SCC, flag);
    words
}

fn compare(
    builder: &mut Builder,
    condition: Condition,
    kind: Type,
    [left, right]: [Words; 2],
) -> Value {
    if right[1].is_some() {
        let differences = each_word(left, right, |left, right| builder.xor(left, right));
        let differs = any_bit(builder, differences);
        return if condition == Condition::Equal { builder.not(differs) } else { differs };
    }
    let left = joined(builder, left);
    Calculator::integer(builder, kind, kind).compare(condition, left, right[0])
}

/// The offsets that M0 gives the source and the destination of a relative move.
pub(crate) fn relative_offsets(unit: &mut impl ScalarUnit, relative: Relative) -> [Value; 2] {
    let (offset, zero) = (unit.get(register::M0), unit.builder().u32(0));
    match relative {
        Relative::Source => [offset, zero],
        Relative::Destination => [zero, offset],
        Relative::Both => [offset, offset],
        Relative::Split => [0, 16].map(|first| unit.builder().bits(offset, first, 10)),
    }
}

/// The offsets that `offset` may hold and that stay below `count`.
pub(crate) fn possible_offsets(
    builder: &Builder,
    offset: Value,
    count: u32,
) -> impl Iterator<Item = u32> + use<> {
    let first = builder.as_constant(offset).unwrap_or(0);
    let (ones, end) =
        (builder.possible_ones(offset), (builder.upper_bound(offset) + 1).min(count.into()));
    (first..end).filter(move |offset| offset & !ones == 0).map(|offset| offset as u32)
}

/// Out of range, a source is s0 and a write is dropped.
fn move_relative(
    unit: &mut impl ScalarUnit,
    relative: Relative,
    alu: &Alu,
    kind: Type,
) -> Result<()> {
    let [from, to] = relative_offsets(unit, relative);
    let room = |first: u8| {
        u32::from(register::VCC).saturating_sub(u32::from(first) + kind.registers() - 1)
    };
    let mut words = unit.words(alu.sources[0], kind);
    if relative != Relative::Destination {
        let Operand::Scalar(first) = alu.sources[0] else {
            return Err(Error::malformed("a relative source is not a register"));
        };
        words = unit.words(Operand::Scalar(0), kind);
        for offset in possible_offsets(unit.builder(), from, room(first)) {
            let candidate = unit.words(Operand::Scalar(first + offset as u8), kind);
            let is_it = unit.builder().binary_with(Op::Equal, from, offset.into());
            words = each_word(candidate, words, |new, old| unit.builder().select(is_it, new, old));
        }
    }
    let (Operand::Scalar(first), true) = (alu.destination, relative != Relative::Source) else {
        unit.set_words(alu.destination, words);
        return Ok(());
    };
    for offset in possible_offsets(unit.builder(), to, room(first)) {
        let destination = Operand::Scalar(first + offset as u8);
        let (old, is_it) = (
            unit.words(destination, kind),
            unit.builder().binary_with(Op::Equal, to, offset.into()),
        );
        let new = each_word(words, old, |new, old| unit.builder().select(is_it, new, old));
        unit.set_words(destination, new);
    }
    Ok(())
}

/// The 16-bit field of a SOPK or SOPP instruction whose first source it is.
pub(crate) fn immediate(alu: &Alu) -> Word {
    Word(constant_bits(alu.sources[0], Type::U32).unwrap_or_default() as u32)
}

/// The register, the first bit and the number of bits.
fn hardware_field(selector: Word) -> (u32, u32, u32) {
    (selector.field(0, 6), selector.field(6, 5), selector.field(11, 5) + 1)
}

fn unknown_hardware_register(number: u32) -> Error {
    Error::unsupported(format!(
        "hardware register {number} holds state of the chip that a host does not have"
    ))
}

fn get_hardware_register(unit: &mut impl ScalarUnit, selector: Word) -> Result<Value> {
    let (number, first, count) = hardware_field(selector);
    let value = match number {
        hardware_register::MODE => unit.get(MODE),
        hardware_register::APERTURES => {
            let [shared, private] = apertures(unit.target());
            unit.builder().u32(shared | private >> 16)
        }
        _ => return Err(unknown_hardware_register(number)),
    };
    Ok(unit.builder().bits(value, first, count))
}

fn set_hardware_register(unit: &mut impl ScalarUnit, selector: Word, value: Value) -> Result<()> {
    match hardware_field(selector) {
        (hardware_register::MODE, first, count) => set_mode_bits(unit, first, count, value),
        // Scratch memory is the invocation's own, wherever the guest puts it.
        (hardware_register::FLAT_SCRATCH_LOW | hardware_register::FLAT_SCRATCH_HIGH, ..) => {}
        (number, ..) => return Err(unknown_hardware_register(number)),
    }
    Ok(())
}

fn set_mode_bits(unit: &mut impl ScalarUnit, first: u32, count: u32, value: Value) {
    let old = unit.get(MODE);
    let new = if count == 32 && first == 0 {
        value
    } else {
        super::insert(unit.builder(), old, value, first, count.min(31))
    };
    unit.set(MODE, new);
}

/// `s_subvector_loop_begin` and `s_subvector_loop_end`. `saved` holds the half that is switched off.
fn halves(unit: &mut impl ScalarUnit, control: Control, saved: Operand) -> Value {
    let exec = Operand::Scalar(register::EXEC);
    let ([low, high], [other, _]) = (unit.words(exec, Type::U64), unit.words(saved, Type::U32));
    let builder = unit.builder();
    let (has_low, has_high) = (builder.is_not_zero(low), builder.is_not_zero(high));
    let (is_taken, new_exec, new_other) = if control == Control::HalvesBegin {
        let has_any = builder.or(has_low, has_high);
        let waiting = builder.keep_if(has_low, high);
        let new_exec = [low, builder.replace_if(has_low, 0, high)];
        (builder.not(has_any), new_exec, builder.select(has_any, waiting, other))
    } else {
        let (is_first_half, is_waiting) = (builder.not(has_high), builder.is_not_zero(other));
        let repeats = builder.and(is_first_half, is_waiting);
        let restored = builder.select(has_high, other, low);
        let new_exec =
            [builder.replace_if(repeats, 0, restored), builder.select(repeats, other, high)];
        (repeats, new_exec, builder.select(repeats, low, other))
    };
    unit.set_words(saved, [new_other, Value::NONE]);
    unit.set_words(exec, new_exec);
    is_taken
}
