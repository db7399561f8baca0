//! The bits of NaN results, as they were measured. They are followed only under `strict`.
//!
//! The first source that is NaN comes through, quieted only in IEEE mode. An invalid operation gives the
//! quiet NaN with the sign bit set.

use shadelift_ir::term::{Term, define, with_code};
use shadelift_ir::{Builder, Op, Routine, Type as Width, Value, float};

use super::{Calculator, Sources};
use crate::state::Mode;

const fn quiet_bit(width: Width) -> u64 {
    1 << (float::fraction_bits(width) - 1)
}

/// What an invalid operation gives.
pub(super) const fn invalid(width: Width) -> u64 {
    float::nan(width) | width.sign_bit()
}

/// `otherwise`, unless one of `sources` is a signalling NaN: then the first such one, quieted.
fn unless_signalling(builder: &mut Builder, sources: [Value; 2], otherwise: Value) -> Value {
    let quiet = quiet_bit(builder.type_of(otherwise));
    with_code(builder, |code| {
        let [otherwise, second, first] = code.terms(&[otherwise, sources[1], sources[0]]);
        let chosen = [second, first].into_iter().fold(otherwise, |others, source| {
            others.unless(source.is_nan() & (source & quiet).equals(0), source | quiet)
        });
        chosen.value
    })
}

/// The floats have `width`, in words that may be wider. Absent sources are zero.
fn choose(width: Width, [value, first, second, third, quiet]: [Term<'_>; 5]) -> [Term<'_>; 1] {
    let infinity = float::infinity(width);
    let [result, left, right, addend] =
        [value, first, second, third].map(|it| it & (width.mask() >> 1));
    // Infinity times zero is invalid, whatever is added to it.
    let has_no_product = left.max(right).equals(infinity) & left.min(right).equals(0);
    let nan = value
        .like(invalid(width))
        .unless(addend.above(infinity) & !has_no_product, third)
        .unless(right.above(infinity), second)
        .unless(left.above(infinity), first);
    [value.unless(result.above(infinity), nan | quiet)]
}

macro_rules! chooser {
    ($name:literal, $width:ident, $word:ident) => {
        Routine {
            name: $name,
            parameters: &[Width::$word; 5],
            results: &[Width::$word],
            body: |builder, values| define(builder, values, |terms| choose(Width::$width, terms)),
        }
    };
}

static HALF: Routine = chooser!("choose_nan_half", B16, B32);
static SINGLE: Routine = chooser!("choose_nan_single", B32, B32);
static DOUBLE: Routine = chooser!("choose_nan_double", B64, B64);

impl Calculator<'_> {
    /// `value`, with the right bits if it is NaN. A third source is added to the product of the others.
    pub(super) fn with_nan_of(&mut self, [first, second, third]: Sources, value: Value) -> Value {
        if !self.is_strict {
            return value;
        }
        let (width, builder) = (self.builder.type_of(value), &mut *self.builder);
        let routine = match width {
            Width::B16 => &HALF,
            Width::B32 => &SINGLE,
            _ => &DOUBLE,
        };
        let word = routine.results[0];
        let quiet = builder.constant(word, quiet_bit(width) * u64::from(self.mode.has(Mode::IEEE)));
        let arguments = [value, first, second, third, quiet].map(|it| match it.present() {
            Some(it) => builder.resize(word, it),
            None => builder.constant(word, 0),
        });
        let [chosen] = builder.call(routine, &arguments);
        builder.resize(width, chosen)
    }

    /// The same for a conversion, which keeps the sign and the leading bits of the payload. One to a
    /// narrower float always quiets.
    pub(super) fn with_converted_nan(&mut self, source: Value, value: Value) -> Value {
        if !self.is_strict {
            return value;
        }
        let [from, to] = [source, value].map(|it| self.builder.type_of(it));
        let quiet = quiet_bit(to) * u64::from(to < from || self.mode.has(Mode::IEEE));
        let [old, new] = [from, to].map(|width| u64::from(float::fraction_bits(width)));
        with_code(self.builder, |code| {
            let [source, value] = code.terms(&[source, value]);
            let payload = (source & ((1 << old) - 1)) >> old.saturating_sub(new);
            let sign = value.like(to.sign_bit()).only_if(source.is_negative());
            let nan = sign | payload.resize(to) << new.saturating_sub(old) | float::infinity(to);
            value.unless(source.is_nan(), nan | quiet).value
        })
    }

    /// `fmin` or `fmax`. Of two NaNs the first stays, and in IEEE mode a signalling one beats any number.
    pub(super) fn extreme(&mut self, op: Op, left: Value, right: Value) -> Value {
        let value = self.builder.binary(op, left, right);
        if !self.is_strict {
            return value;
        }
        let is_nan = self.builder.is_nan(value);
        let value = self.builder.select(is_nan, left, value);
        match self.mode.has(Mode::IEEE) {
            true => unless_signalling(self.builder, [left, right], value),
            false => value,
        }
    }
}
