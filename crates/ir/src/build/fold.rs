//! Identities that the builder applies to each new instruction.
//!
//! Every rule is exact on all inputs, NaN and denormals included, and gives something smaller than it
//! took, so folding ends. Constants sit on the right of an operation that commutes.

use super::Builder;
use crate::{Flags, Head, Instruction, Op, OpSet, Signature, Type, Value, evaluate};

/// How far a truncation is pushed into the arithmetic that feeds it.
const NARROWING_DEPTH: u32 = 4;

/// The operands of a binary operation in their normal order.
#[inline]
pub(super) fn in_order(op: Op, first: Value, second: Value) -> [Value; 2] {
    static COMMUTING: OpSet = OpSet::COMMUTATIVE.union(OpSet::of(&[Op::Equal, Op::NotEqual]));
    let swaps = COMMUTING.contains(op) & (first > second);
    std::hint::select_unpredictable(swaps, [second, first], [first, second])
}

impl Builder {
    /// A value that makes the instruction needless.
    #[inline]
    pub(super) fn fold_arithmetic(&mut self, head: Head, slots: [Value; 3]) -> Option<Value> {
        let (Head { op, ty, count, .. }, [first, second, third]) = (head, slots);
        if first.later(second).later(third).instruction().is_none()
            && let Some(value) = self.evaluated(head, &slots[..count.into()])
        {
            return Some(value);
        }
        match op {
            _ if count == 1 => self.fold_unary(op, ty, first),
            Op::Select => self.fold_select(first, second, third),
            Op::UField | Op::SField => self.fold_field(op, first, second, third),
            Op::FAdd => self.fold_negated_addend(head, first, second),
            _ => None,
        }
    }

    /// The result of arithmetic on constants.
    pub(super) fn evaluated(&mut self, head: Head, operands: &[Value]) -> Option<Value> {
        let Head { op, ty, flags, .. } = head;
        let mut bits = [0; 4];
        for (bits, &operand) in bits.iter_mut().zip(operands) {
            *bits = self.as_constant(operand)?;
        }
        // The C library's results differ between platforms, and equal input must give equal bytes.
        if op.is_transcendental() && op != Op::FRsqrt {
            return None;
        }
        let result = evaluate(op, self.type_of(operands[0]), ty, flags, bits)?;
        Some(self.constant(ty, result))
    }

    #[inline]
    pub(super) fn fold_special(&mut self, instruction: &Instruction) -> Option<Value> {
        let [first, second, _] = instruction.slots;
        match instruction.op {
            Op::Extract => self.function.bundled(instruction),
            Op::Shuffle | Op::ReadFirstLane => self.as_constant(first).map(|_| first),
            Op::Ballot => (self.truth_of(first) == Some(false)).then(|| self.u32(0)),
            Op::LaneBit => {
                let bits = self
                    .as_constant(first)
                    .filter(|&bits| bits == 0 || bits == Type::B32.mask())?;
                (second == first || second.is_none()).then(|| self.bool(bits != 0))
            }
            _ => None,
        }
    }

    /// `x + -y` is `x - y`.
    fn fold_negated_addend(&mut self, sum: Head, left: Value, right: Value) -> Option<Value> {
        let negated = |value| self.function.operands_of(value, Op::FNeg).map(|[inner, ..]| inner);
        let operands =
            negated(right).map(|it| [left, it]).or_else(|| Some([right, negated(left)?]))?;
        Some(self.emit(Instruction::new(Op::FSub, sum.ty).with_flags(sum.flags), &operands))
    }

    /// A field at either end of the word is a mask or a shift.
    fn fold_field(&mut self, op: Op, word: Value, offset: Value, count: Value) -> Option<Value> {
        let (first, length) = (self.as_constant(offset)? % 32, self.as_constant(count)? % 32);
        if let Some(source) = self.source_of_bits(word, ((1 << length) - 1) << first) {
            return Some(self.operation(op, Type::B32, &[source, offset, count]));
        }
        if let Some((inner, _)) = self.with_constant(word, Op::Shl).filter(|it| it.1 == first)
            && first + length <= 32
        {
            let start = self.u32(0);
            return Some(self.operation(op, Type::B32, &[inner, start, count]));
        }
        if let Some((inner, shift)) = self.with_constant(word, Op::UShr)
            && (1..32).contains(&shift)
            && shift + first + length < 32
        {
            let start = self.u32((shift + first) as u32);
            return Some(self.operation(op, Type::B32, &[inner, start, count]));
        }
        if let Some(inserted) =
            self.inserted_as(word, offset, count).filter(|_| first + length <= 32)
        {
            let start = self.u32(0);
            return Some(self.operation(op, Type::B32, &[inserted, start, count]));
        }
        match first {
            _ if op == Op::SField => None,
            0 => Some(self.binary_with(Op::And, word, (1 << length) - 1)),
            _ => (first + length >= 32).then(|| self.binary_with(Op::UShr, word, first)),
        }
    }

    /// The operand that `bits` of `word` come from, if it inserts a field. So a write to half a register
    /// does not keep the old contents alive.
    fn source_of_bits(&self, word: Value, bits: u64) -> Option<Value> {
        if self.function.operands_of(word, Op::Or).is_some() {
            return self.only_term_with(word, bits);
        }
        let insertion = self.function.definition(word).filter(|it| it.op == Op::InsertField)?;
        let &[base, inserted, offset, count] = self.function.operands(insertion) else {
            return None;
        };
        let (offset, count) = (self.as_constant(offset)? % 32, self.as_constant(count)? % 32);
        let field = ((1 << count) - 1) << offset;
        // One level only, so that a long chain of insertions cannot make folding recurse.
        let source = match bits & field {
            0 => base,
            covered if covered == bits && offset == 0 => inserted,
            _ => return None,
        };
        self.function.operands_of(source, Op::InsertField).is_none().then_some(source)
    }

    /// The one of up to four terms, joined by `or`, that may have any of `bits`.
    fn only_term_with(&self, word: Value, bits: u64) -> Option<Value> {
        let term = |word: Value| match self.function.operands_of(word, Op::Or) {
            Some([left, right, _]) if self.possible_ones(right) & bits == 0 => Some(left),
            Some([left, right, _]) if self.possible_ones(left) & bits == 0 => Some(right),
            Some(_) => None,
            None => Some(word),
        };
        // It is none of those that would make folding go on.
        let found = term(term(word)?)?;
        let made_by = self.function.definition(found).map(|definition| definition.op);
        (!matches!(made_by, Some(Op::Or | Op::InsertField | Op::And))).then_some(found)
    }

    /// What `word` inserts as exactly this field, unless that is an insertion too.
    fn inserted_as(&self, word: Value, offset: Value, count: Value) -> Option<Value> {
        let insertion = self.function.definition(word).filter(|it| it.op == Op::InsertField)?;
        let &[_, inserted, first, length] = self.function.operands(insertion) else { return None };
        let is_last = self.function.operands_of(inserted, Op::InsertField).is_none();
        ((first, length) == (offset, count) && is_last).then_some(inserted)
    }

    /// Adds an operation that is known not to fold.
    #[inline]
    fn unfolded<const N: usize>(&mut self, op: Op, ty: Type, operands: [Value; N]) -> Value {
        let head = Head { count: N as u8, ..Instruction::new(op, ty).head() };
        let operand = |position: usize| operands.get(position).copied().unwrap_or_default();
        self.merge(head, operand(0), operand(1), operand(2))
    }

    /// The operands of `value`, if it is `op` with a constant on the right.
    #[inline]
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [left, right, _] = self.function.operands_of(value, op)?;
        Some((left, self.as_constant(right)?))
    }

    /// The condition and the arms of `value`, if it selects between two constants.
    #[inline]
    fn choice(&self, value: Value) -> Option<(Value, u64, u64)> {
        let [condition, if_true, if_false] = self.function.operands_of(value, Op::Select)?;
        Some((condition, self.as_constant(if_true)?, self.as_constant(if_false)?))
    }

    fn choose(&mut self, ty: Type, condition: Value, if_true: u64, if_false: u64) -> Value {
        let (if_true, if_false) = (self.constant(ty, if_true), self.constant(ty, if_false));
        self.select(condition, if_true, if_false)
    }

    /// The condition of `value`, if it is all ones where that holds and else zero.
    fn mask_condition(&self, value: Value) -> Option<Value> {
        let (condition, if_true, if_false) = self.choice(value)?;
        (if_true == self.type_of(value).mask() && if_false == 0).then_some(condition)
    }

    fn fold_unary(&mut self, op: Op, ty: Type, operand: Value) -> Option<Value> {
        let source = self.type_of(operand);
        let definition = *self.function.definition(operand)?;
        let [inner, second, _] = definition.slots;
        Some(match (op, definition.op) {
            (Op::ZeroExtend | Op::SignExtend | Op::Truncate | Op::FConvert, _) if ty == source => {
                operand
            }
            (Op::ZeroExtend, _) if source == Type::B1 => self.choose(ty, operand, 1, 0),
            (Op::SignExtend, _) if source == Type::B1 => self.choose(ty, operand, u64::MAX, 0),
            (Op::Truncate, _) if ty == Type::B1 => {
                let bit = self.binary_with(Op::And, operand, 1);
                self.is_not_zero(bit)
            }
            (Op::Not, _) if ty == Type::B1 && self.truth_of(operand).is_some() => {
                self.bool(self.truth_of(operand) == Some(false))
            }
            (Op::Not, Op::Not) | (Op::FNeg, Op::FNeg) => inner,
            (Op::Not, Op::Select) => {
                let condition = self.mask_condition(operand)?;
                let opposite = self.not(condition);
                self.choose(ty, opposite, u64::MAX, 0)
            }
            // Lowering goes between narrow and 64-bit values through a word, which must stay.
            (Op::ZeroExtend | Op::SignExtend, Op::ZeroExtend) if source == Type::B32 => {
                return None;
            }
            (Op::Truncate, Op::Truncate) if source == Type::B32 => return None,
            (Op::FAbs, Op::FAbs | Op::FNeg) | (Op::ZeroExtend, Op::ZeroExtend) => {
                self.convert(op, ty, inner)
            }
            (Op::SignExtend, Op::ZeroExtend | Op::SignExtend) => {
                self.convert(definition.op, ty, inner)
            }
            (Op::ZeroExtend, Op::Truncate) if ty == Type::B32 || self.type_of(inner) == ty => {
                let resized = self.resize(ty, inner);
                self.binary_with(Op::And, resized, source.mask())
            }
            (Op::FConvert, Op::FToHalfTowardZero) if ty == Type::B32 => self.cut_to_half(inner),
            (Op::Truncate, _) => return self.narrowed(ty, operand, NARROWING_DEPTH),
            (Op::High, Op::Pack) => second,
            (Op::High, Op::ZeroExtend) => self.u32(0),
            _ => return None,
        })
    }

    /// The single that is equal to `single` rounded toward zero to a half. The exception to the rule: it is
    /// several instructions, where no host has the conversion and an emulation takes several times as many.
    fn cut_to_half(&mut self, single: Value) -> Value {
        const LARGEST_HALF: f32 = 65504.0;
        const DENORMALS_IN_ONE: f32 = (1 << 24) as f32;
        const SHARED_BITS: u64 = 0x7fff_e000;
        crate::term::with_code(self, |code| {
            let [single] = code.terms(&[single]);
            let magnitude = single & 0x7fff_ffff;
            let steps = magnitude
                .min(u64::from(LARGEST_HALF.to_bits()))
                .binary(Op::FMul, single.float(DENORMALS_IN_ONE.into()));
            let whole = steps
                .unary(Op::FTrunc)
                .binary(Op::FMul, single.float((1.0 / DENORMALS_IN_ONE).into()));
            let finite = (whole & SHARED_BITS) | (single & Type::B32.sign_bit());
            let special = single.binary(Op::FMul, single.float(1.0));
            finite.unless(magnitude.at_least(crate::float::infinity(Type::B32)), special).value
        })
    }

    /// The low bits of `wide`, if they can be had without computing the rest.
    fn narrowed(&mut self, ty: Type, wide: Value, depth: u32) -> Option<Value> {
        let definition = *self.function.definition(wide)?;
        let [left, right, _] = definition.slots;
        let narrow = |builder: &mut Self, value: Value| match builder.as_constant(value) {
            Some(bits) => builder.constant(ty, bits),
            None => builder
                .narrowed(ty, value, depth - 1)
                .unwrap_or_else(|| builder.unfolded(Op::Truncate, ty, [value])),
        };
        // Only 64-bit arithmetic is worth doing twice: it is mostly indices, whose upper half dies.
        let is_index = depth > 0 && ty == Type::B32;
        Some(match definition.op {
            Op::ZeroExtend | Op::Truncate | Op::Pack => self.resize(ty, left),
            Op::SignExtend => self.resize_signed(ty, left),
            Op::InsertField => {
                let source = self.source_of_bits(wide, ty.mask())?;
                self.resize(ty, source)
            }
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor if is_index => {
                let (left, right) = (narrow(self, left), narrow(self, right));
                self.binary(definition.op, left, right)
            }
            Op::Shl if is_index && self.as_constant(right)? < 32 => {
                let left = narrow(self, left);
                self.binary(Op::Shl, left, right)
            }
            Op::UShr | Op::SShr if is_index && self.as_constant(right)? == 32 => {
                self.unary(Op::High, left)
            }
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn fold_binary(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let ty = self.type_of(left);
        if ty == Type::B1
            && let Some(value) = self.fold_logic(op, left, right)
        {
            return Some(value);
        }
        if op == Op::Pack {
            let [whole, ..] = self.function.operands_of(right, Op::High)?;
            return (self.function.operands_of(left, Op::Truncate)?[0] == whole).then_some(whole);
        }
        if let Some(bits) = self.as_constant(right) {
            return self.fold_with_constant(op, left, bits);
        }
        if left == right {
            return match op {
                Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax => Some(left),
                Op::Sub | Op::Xor => Some(self.constant(ty, 0)),
                Op::Equal | Op::ULessEqual | Op::SLessEqual => Some(self.bool(true)),
                Op::NotEqual | Op::ULess | Op::SLess => Some(self.bool(false)),
                _ => None,
            };
        }
        match (op, self.as_constant(left)) {
            (Op::And | Op::Or | Op::Xor, _) => self.fold_masks(op, left, right),
            (Op::Shl | Op::UShr | Op::SShr, Some(0)) => Some(left),
            (Op::ULess, Some(bits)) => (self.upper_bound(right) <= bits).then(|| self.bool(false)),
            (Op::ULessEqual, Some(0)) => Some(self.bool(true)),
            (Op::ULessEqual, Some(bits)) => {
                (self.upper_bound(right) < bits).then(|| self.bool(false))
            }
            _ => None,
        }
    }

    fn fold_logic(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        if matches!(op, Op::Equal | Op::NotEqual) {
            let differ = self.xor(left, right);
            return Some(if op == Op::Equal { self.not(differ) } else { differ });
        }
        for (known, other) in [(left, right), (right, left)] {
            if let Some(truth) = self.truth_of(known) {
                return self.fold_with_constant(op, other, truth.into());
            }
            let Some(&Instruction { op: inner, slots: [first, second, _], .. }) =
                self.function.definition(known)
            else {
                continue;
            };
            let contains_other = first == other || second == other;
            match (op, inner) {
                (_, Op::Not) if contains_other => return Some(self.bool(op != Op::And)),
                (Op::And, Op::And) | (Op::Or, Op::Or) if contains_other => return Some(known),
                (Op::And, Op::Or) | (Op::Or, Op::And) if contains_other => return Some(other),
                _ => {}
            }
        }
        None
    }

    /// Logic on all-ones masks goes back to the conditions that made them.
    fn fold_masks(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        Some(match (self.mask_condition(left), self.mask_condition(right)) {
            (Some(first), Some(second)) => {
                let condition = self.binary(op, first, second);
                self.choose(self.type_of(left), condition, u64::MAX, 0)
            }
            (Some(condition), None) if op == Op::And => self.keep_if(condition, right),
            (None, Some(condition)) if op == Op::And => self.keep_if(condition, left),
            _ => return None,
        })
    }

    fn fold_with_constant(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        let ty = self.type_of(left);
        if let Some((condition, if_true, if_false)) = self.choice(left) {
            let result = if op.signature() == Signature::Compare { Type::B1 } else { ty };
            let apply = |arm: u64| evaluate(op, ty, result, Flags::NONE, [arm, bits, 0, 0]);
            return Some(self.choose(result, condition, apply(if_true)?, apply(if_false)?));
        }
        let is_all_ones = bits == ty.mask();
        Some(match op {
            Op::Shl | Op::UShr | Op::SShr => return self.fold_shift(op, left, bits),
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::UMax if bits == 0 => left,
            Op::Mul | Op::And | Op::UMin | Op::UMulHigh | Op::SMulHigh if bits == 0 => {
                self.constant(ty, 0)
            }
            Op::Or if is_all_ones => self.constant(ty, bits),
            Op::And if is_all_ones => left,
            Op::Xor if is_all_ones => self.not(left),
            Op::Sub => self.binary_with(Op::Add, left, bits.wrapping_neg()),
            Op::Mul if bits.is_power_of_two() => {
                self.binary_with(Op::Shl, left, bits.ilog2().into())
            }
            Op::UDiv if bits.is_power_of_two() => {
                self.binary_with(Op::UShr, left, bits.ilog2().into())
            }
            Op::URem if bits.is_power_of_two() => self.binary_with(Op::And, left, bits - 1),
            Op::SDiv if bits == 1 => left,
            Op::And => match (self.source_of_bits(left, bits), self.possible_ones(left)) {
                (Some(source), _) => self.binary_with(Op::And, source, bits),
                (_, ones) if ones & !bits == 0 => left,
                (_, ones) if ones & bits == 0 => self.constant(ty, 0),
                _ => {
                    return self.reassociated(op, left, bits).or_else(|| self.as_field(left, bits));
                }
            },
            Op::UMin if self.upper_bound(left) <= bits => left,
            Op::Add => {
                return self
                    .reassociated(op, left, bits)
                    .or_else(|| self.raised_minuend(left, bits));
            }
            Op::Mul | Op::Or | Op::Xor | Op::UMin => {
                return self.reassociated(op, left, bits);
            }
            Op::ULess if bits == 0 => self.bool(false),
            Op::ULess if self.upper_bound(left) < bits => self.bool(true),
            Op::ULessEqual if self.upper_bound(left) <= bits => self.bool(true),
            Op::Equal | Op::NotEqual if bits != 0 => match self.possible_ones(left) {
                ones if bits & !ones != 0 => self.bool(op == Op::NotEqual),
                ones if ones.is_power_of_two() => self.binary_with(
                    if op == Op::Equal { Op::NotEqual } else { Op::Equal },
                    left,
                    0,
                ),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The low bits of a word that is shifted down are a field.
    #[inline]
    fn as_field(&mut self, shifted: Value, mask: u64) -> Option<Value> {
        let &Instruction { op, ty, slots: [word, offset, length], .. } =
            self.function.definition(shifted)?;
        let count = mask.trailing_ones();
        if ty != Type::B32 || mask >> count != 0 {
            return None;
        }
        let available = match op {
            Op::UShr => 32 - self.as_constant(offset)? % 32,
            Op::UField => (32 - self.as_constant(offset)? % 32).min(self.as_constant(length)? % 32),
            _ => return None,
        };
        (u64::from(count) < available).then(|| {
            let count = self.u32(count);
            self.ternary(Op::UField, word, offset, count)
        })
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn reassociated(&mut self, op: Op, left: Value, bits: u64) -> Option<Value> {
        let (inner, inner_bits) = self.with_constant(left, op)?;
        let ty = self.type_of(left);
        let combined = evaluate(op, ty, ty, Flags::NONE, [inner_bits, bits, 0, 0])?;
        Some(self.binary_with(op, inner, combined))
    }

    /// `(a - x) + b` is `(a + b) - x`.
    fn raised_minuend(&mut self, difference: Value, bits: u64) -> Option<Value> {
        let [minuend, subtrahend, _] = self.function.operands_of(difference, Op::Sub)?;
        let raised = self.as_constant(minuend)?.wrapping_add(bits);
        let raised = self.constant(self.type_of(difference), raised);
        Some(self.sub(raised, subtrahend))
    }

    fn fold_shift(&mut self, op: Op, left: Value, amount: u64) -> Option<Value> {
        let ty = self.type_of(left);
        let width = u64::from(ty.bits());
        if amount == 0 {
            return Some(left);
        }
        if amount >= width {
            return Some(self.binary_with(op, left, amount % width));
        }
        if let Some((inner, first)) =
            self.with_constant(left, op).filter(|&(_, first)| first + amount < width)
        {
            return Some(self.binary_with(op, inner, first + amount));
        }
        if op == Op::SShr && ty == Type::B32 {
            let (word, first) = self.with_constant(left, Op::Shl).filter(|it| it.1 <= amount)?;
            let [offset, count] =
                [amount - first, width - amount].map(|bits| self.u32(bits as u32));
            return Some(self.ternary(Op::SField, word, offset, count));
        }
        if op != Op::UShr {
            return None;
        }
        if self.upper_bound(left) >> amount == 0 {
            return Some(self.constant(ty, 0));
        }
        if self.function.operands_of(left, Op::InsertField).is_some() {
            let (offset, count) = (self.u32(amount as u32), self.u32((width - amount) as u32));
            let inserted = self.inserted_as(left, offset, count)?;
            return Some(self.binary_with(Op::And, inserted, ty.mask() >> amount));
        }
        // Byte offsets are built by scaling indices, and lowering divides them again.
        if let Some((inner, first)) = self.with_constant(left, Op::Shl) {
            let fits = first < width && self.upper_bound(inner) <= ty.mask() >> first;
            let op = if first >= amount { Op::Shl } else { Op::UShr };
            return fits.then(|| self.binary_with(op, inner, first.abs_diff(amount)));
        }
        if let Some((inner, factor)) = self.with_constant(left, Op::Mul) {
            let fits = self
                .upper_bound(inner)
                .checked_mul(factor)
                .is_some_and(|largest| largest <= ty.mask());
            return (fits && factor % (1 << amount) == 0)
                .then(|| self.binary_with(Op::Mul, inner, factor >> amount));
        }
        let (inner, addend) = self.with_constant(left, Op::Add)?;
        let fits =
            self.upper_bound(inner).checked_add(addend).is_some_and(|largest| largest <= ty.mask());
        (fits && addend % (1 << amount) == 0).then(|| {
            let shifted = self.binary_with(Op::UShr, inner, amount);
            self.binary_with(Op::Add, shifted, addend >> amount)
        })
    }

    fn fold_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        if let Some(truth) = self.truth_of(condition) {
            return Some(if truth { if_true } else { if_false });
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if self.type_of(if_true) == Type::B1 {
            return self.fold_logical_select(condition, if_true, if_false);
        }
        let is_mask = self.as_constant(if_false) == Some(0) && self.as_constant(if_true).is_some();
        if !is_mask && let Some([opposite, ..]) = self.function.operands_of(condition, Op::Not) {
            return Some(self.select(opposite, if_false, if_true));
        }
        // One level each, so that a long chain of selects cannot make this recurse.
        let arm = |value: Value, position: usize| match self.function.operands_of(value, Op::Select)
        {
            Some(inner) if inner[0] == condition => inner[position],
            _ => value,
        };
        let arms = [arm(if_true, 1), arm(if_false, 2)];
        if arms[0] == arms[1] {
            return Some(arms[0]);
        }
        Some(self.unfolded(Op::Select, self.type_of(if_true), [condition, arms[0], arms[1]]))
    }

    fn fold_logical_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        Some(match (self.truth_of(if_true), self.truth_of(if_false)) {
            (Some(true), _) => self.or(condition, if_false),
            (_, Some(false)) => self.and(condition, if_true),
            (Some(false), _) => {
                let opposite = self.not(condition);
                self.and(opposite, if_false)
            }
            (_, Some(true)) => {
                let opposite = self.not(condition);
                self.or(opposite, if_true)
            }
            _ => return None,
        })
    }
}
