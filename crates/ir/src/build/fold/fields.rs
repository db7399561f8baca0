//! Bit fields, and the shifts and masks that stand for them.

use crate::{Builder, Instruction, Op, Type, Value};

impl Builder {
    /// A field at either end of the word is a mask or a shift.
    pub(super) fn fold_field(
        &mut self,
        op: Op,
        word: Value,
        offset: Value,
        count: Value,
    ) -> Option<Value> {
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
    pub(super) fn source_of_bits(&self, word: Value, bits: u64) -> Option<Value> {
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

    /// The low bits of a word that is shifted down are a field.
    #[inline]
    pub(super) fn as_field(&mut self, shifted: Value, mask: u64) -> Option<Value> {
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

    pub(super) fn fold_shift(&mut self, op: Op, left: Value, amount: u64) -> Option<Value> {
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
}
