//! Integer functions, lane by lane.

use shadelift_ir::{Builder, Op, Result, Type, Value};

use super::Call;
use crate::lift::Lifter;
use crate::lift::numbers::Sign;
use crate::lift::values::{Kind, Run, mismatch};

/// What a formula is given. The values are extended by `sign` to the type `ty`.
#[derive(Clone, Copy)]
struct Operands {
    values: [Value; 4],
    sign: Sign,
    ty: Type,
    /// The width in the source, which is less than that of `ty` if it is odd.
    bits: u32,
}

type Formula = fn(&mut Builder, Operands) -> Value;

/// The number of operands and the formula of a function. LLVM's names for it start with their sign.
fn function(name: &str) -> Option<(usize, Formula)> {
    Some(match name {
        "min" => (2, |builder, x| x.least(builder, x.values[0], x.values[1])),
        "max" => (2, |builder, x| x.greatest(builder, x.values[0], x.values[1])),
        "abs" => (1, absolute),
        "normalize_function_constant_predicate" => {
            (1, |builder, x| builder.binary_with(Op::UMin, x.values[0], 1))
        }
        "popcount" | "ctpop" => (1, |builder, x| builder.unary(Op::PopCount, x.values[0])),
        "clz" | "ctlz" => (1, |builder, x| {
            let (top, highest) =
                (builder.u32(x.bits - 1), builder.unary(Op::HighestBit, x.values[0]));
            builder.sub(top, highest)
        }),
        "ctz" | "cttz" => (1, |builder, x| {
            let lowest = builder.unary(Op::LowestBit, x.values[0]);
            builder.binary_with(Op::UMin, lowest, x.bits.into())
        }),
        "reverse_bits" | "bitreverse" => (1, |builder, x| {
            let reversed = builder.unary(Op::BitReverse, x.values[0]);
            builder.binary_with(Op::UShr, reversed, (x.ty.bits() - x.bits).into())
        }),
        "bswap" => (1, swap_bytes),
        "mul_hi" | "mulhi" => (2, high_product),
        "mul24" => (2, |builder, x| builder.mul(x.values[0], x.values[1])),
        "abs_diff" | "absdiff" => (2, |builder, x| {
            let (greatest, least) = (
                x.greatest(builder, x.values[0], x.values[1]),
                x.least(builder, x.values[0], x.values[1]),
            );
            builder.sub(greatest, least)
        }),
        "hadd" => (2, |builder, x| halved_sum(builder, x, Op::And, Op::Add)),
        "rhadd" => (2, |builder, x| halved_sum(builder, x, Op::Or, Op::Sub)),
        "add_sat" | "addsat" => (2, |builder, x| saturating(builder, x, Op::Add)),
        "sub_sat" | "subsat" => (2, |builder, x| saturating(builder, x, Op::Sub)),
        "rotate" => {
            (2, |builder, x| funnel(builder, x.with([x.values[0], x.values[0], x.values[1]]), true))
        }
        "fshl" => (3, |builder, x| funnel(builder, x, true)),
        "fshr" => (3, |builder, x| funnel(builder, x, false)),
        "clamp" | "min3" | "max3" | "median3" | "mad24" | "mad_hi" | "madhi" | "mad_sat"
        | "madsat" => (3, of_three(name)),
        "extract_bits" => (3, extract_bits),
        "insert_bits" => (4, insert_bits),
        _ => return None,
    })
}

fn of_three(name: &str) -> Formula {
    match name {
        "clamp" => |builder, x| {
            let raised = x.greatest(builder, x.values[0], x.values[1]);
            x.least(builder, raised, x.values[2])
        },
        "min3" => |builder, x| {
            x.values[1..3].iter().fold(x.values[0], |least, &next| x.least(builder, least, next))
        },
        "max3" => |builder, x| {
            x.values[1..3]
                .iter()
                .fold(x.values[0], |greatest, &next| x.greatest(builder, greatest, next))
        },
        "median3" => |builder, x| {
            let (low, high) = (
                x.least(builder, x.values[0], x.values[1]),
                x.greatest(builder, x.values[0], x.values[1]),
            );
            let capped = x.least(builder, high, x.values[2]);
            x.greatest(builder, low, capped)
        },
        "mad24" => |builder, x| {
            let product = builder.mul(x.values[0], x.values[1]);
            builder.add(product, x.values[2])
        },
        "mad_hi" | "madhi" => |builder, x| {
            let product = high_product(builder, x);
            builder.add(product, x.values[2])
        },
        _ => saturating_multiply_add,
    }
}

impl Operands {
    fn with(self, [first, second, third]: [Value; 3]) -> Self {
        Self { values: [first, second, third, third], ..self }
    }

    fn least(self, builder: &mut Builder, left: Value, right: Value) -> Value {
        builder.binary(self.sign.pick(Op::UMin, Op::SMin), left, right)
    }

    fn greatest(self, builder: &mut Builder, left: Value, right: Value) -> Value {
        builder.binary(self.sign.pick(Op::UMax, Op::SMax), left, right)
    }

    /// All ones where `value` is negative.
    fn sign_mask(self, builder: &mut Builder, value: Value) -> Value {
        match self.sign {
            Sign::Signed => builder.binary_with(Op::SShr, value, (self.ty.bits() - 1).into()),
            Sign::Unsigned => builder.constant(self.ty, 0),
        }
    }

    /// The end of the type's range on the side of `value`'s sign.
    fn extreme(self, builder: &mut Builder, value: Value) -> Value {
        let mask = self.sign_mask(builder, value);
        builder.binary_with(Op::Xor, mask, self.sign.pick(self.ty.mask(), self.ty.mask() >> 1))
    }
}

fn absolute(builder: &mut Builder, x: Operands) -> Value {
    let negated = builder.negate(x.values[0]);
    if x.sign == Sign::Signed {
        builder.binary(Op::SMax, x.values[0], negated)
    } else {
        x.values[0]
    }
}

fn high_product(builder: &mut Builder, x: Operands) -> Value {
    builder.binary(x.sign.pick(Op::UMulHigh, Op::SMulHigh), x.values[0], x.values[1])
}

fn swap_bytes(builder: &mut Builder, x: Operands) -> Value {
    (0..x.bits).step_by(8).fold(builder.constant(x.ty, 0), |swapped, offset| {
        let (byte, earlier) =
            (builder.bits(x.values[0], offset, 8), builder.binary_with(Op::Shl, swapped, 8));
        builder.or(earlier, byte)
    })
}

/// Half the sum without overflow: the bits in common, and half of those that differ.
fn halved_sum(builder: &mut Builder, x: Operands, common: Op, combine: Op) -> Value {
    let (common, differing) =
        (builder.binary(common, x.values[0], x.values[1]), builder.xor(x.values[0], x.values[1]));
    let half = builder.binary_with(x.sign.pick(Op::UShr, Op::SShr), differing, 1);
    builder.binary(combine, common, half)
}

fn saturating(builder: &mut Builder, x: Operands, op: Op) -> Value {
    // Working in the top bits makes an odd width overflow where the IR's type does.
    let unused = u64::from(x.ty.bits() - x.bits);
    let [left, right] =
        [x.values[0], x.values[1]].map(|value| builder.binary_with(Op::Shl, value, unused));
    let wrapped = builder.binary(op, left, right);
    let (overflows, limit) = match (x.sign, op) {
        (Sign::Unsigned, Op::Add) => {
            (builder.binary(Op::ULess, wrapped, left), x.extreme(builder, left))
        }
        (Sign::Unsigned, _) => (builder.binary(Op::ULess, left, right), builder.constant(x.ty, 0)),
        (Sign::Signed, _) => {
            let (before, after) = if op == Op::Add { (wrapped, left) } else { (left, wrapped) };
            let (went_down, should) = (
                builder.binary(Op::SLess, before, after),
                builder.binary_with(Op::SLess, right, 0),
            );
            (builder.xor(went_down, should), x.extreme(builder, left))
        }
    };
    let result = builder.select(overflows, limit, wrapped);
    builder.binary_with(Op::UShr, result, unused)
}

/// The sum is formed in two halves, and fits if the upper is only the extension of the lower.
fn saturating_multiply_add(builder: &mut Builder, x: Operands) -> Value {
    let (product, product_high) = (builder.mul(x.values[0], x.values[1]), high_product(builder, x));
    let low = builder.add(product, x.values[2]);
    let carries = builder.binary(Op::ULess, low, product);
    let (carry, addend_high) = (builder.resize(x.ty, carries), x.sign_mask(builder, x.values[2]));
    let high = builder.add(product_high, addend_high);
    let high = builder.add(high, carry);
    let extension = x.sign_mask(builder, low);
    let (fits, limit) = (builder.equal(high, extension), x.extreme(builder, high));
    builder.select(fits, low, limit)
}

/// Shifts the first two operands as one number, and keeps its upper or lower half.
fn funnel(builder: &mut Builder, x: Operands, is_left: bool) -> Value {
    let [high, low, amount, _] = x.values;
    let amount = builder.binary_with(Op::URem, amount, x.bits.into());
    let (amount, top) = (builder.resize(Type::B32, amount), builder.u32(x.bits - 1));
    let rest = builder.sub(top, amount);
    let ((kept, op), (other, opposite)) = if is_left {
        ((high, Op::Shl), (low, Op::UShr))
    } else {
        ((low, Op::UShr), (high, Op::Shl))
    };
    let (kept, other) = (builder.binary(op, kept, amount), builder.binary_with(opposite, other, 1));
    let other = builder.binary(opposite, other, rest);
    builder.or(kept, other)
}

/// The offset of a bit field, and how many of the type's bits the field leaves out.
fn field_shape(builder: &mut Builder, x: Operands, first: usize) -> (Value, Value) {
    let [offset, count] =
        [first, first + 1].map(|position| builder.resize(Type::B32, x.values[position]));
    let width = builder.u32(x.ty.bits());
    (offset, builder.sub(width, count))
}

fn extract_bits(builder: &mut Builder, x: Operands) -> Value {
    let (offset, unused) = field_shape(builder, x, 1);
    let lowered = builder.binary(Op::UShr, x.values[0], offset);
    let raised = builder.binary(Op::Shl, lowered, unused);
    let (field, is_empty) = (
        builder.binary(x.sign.pick(Op::UShr, Op::SShr), raised, unused),
        builder.is_zero(x.values[2]),
    );
    builder.replace_if(is_empty, 0, field)
}

fn insert_bits(builder: &mut Builder, x: Operands) -> Value {
    let (offset, unused) = field_shape(builder, x, 2);
    let (ones, is_empty) = (builder.constant(x.ty, u64::MAX), builder.is_zero(x.values[3]));
    let mask = builder.binary(Op::UShr, ones, unused);
    let mask = builder.replace_if(is_empty, 0, mask);
    let [mask, inserted] = [mask, x.values[1]].map(|value| builder.binary(Op::Shl, value, offset));
    let differing = builder.xor(x.values[0], inserted);
    let changes = builder.and(differing, mask);
    builder.xor(x.values[0], changes)
}

impl Lifter<'_> {
    pub(super) fn integer_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let sign_of =
            |name: &str| if name.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
        let (name, sign) = match (call.operation, call.suffix.split('.').next()) {
            ("any", _) => return self.combine_lanes(call, Op::Or).map(Some),
            ("all", _) => return self.combine_lanes(call, Op::And).map(Some),
            (name @ ("smin" | "umin" | "smax" | "umax"), _) => (&name[1..], sign_of(name)),
            (name @ ("sadd" | "uadd"), Some("sat")) => ("add_sat", sign_of(name)),
            (name @ ("ssub" | "usub"), Some("sat")) => ("sub_sat", sign_of(name)),
            (name @ ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul"), Some("with")) => {
                return self.with_overflow(call, &name[1..], sign_of(name)).map(Some);
            }
            ("abs", first) if first != Some("u") => ("abs", Sign::Signed),
            (name @ ("popcount" | "rotate"), _) => (name, Sign::Unsigned),
            (name, _) => (name, call.sign()),
        };
        let Some((arity, formula)) = function(name) else { return Ok(None) };
        let Kind::Integer(bits) = self.lane_kind(call.ty)? else { return mismatch() };
        let (arguments, count) = match arity {
            1 => self.lanewise(call).map(|([x], count)| ([x; 4], count))?,
            2 => self.lanewise(call).map(|([x, y], count)| ([x, y, y, y], count))?,
            3 => self.lanewise(call).map(|([x, y, z], count)| ([x, y, z, z], count))?,
            _ => self.lanewise(call)?,
        };
        let ty = Kind::Integer(bits).width().max(Type::B8);
        let run = self.collect(count, |lifter, lane| {
            let mut values = [Value::NONE; 4];
            for (value, argument) in values.iter_mut().zip(arguments) {
                let Kind::Integer(width) = argument.kind else { return mismatch() };
                *value = lifter.extend(lifter.lane(argument, lane).value, width, sign, ty);
            }
            let result = formula(lifter.builder, Operands { values, sign, ty, bits });
            Ok(lifter.narrow(result, bits))
        });
        run.map(Some)
    }

    fn combine_lanes(&mut self, call: &Call<'_>, op: Op) -> Result<Run> {
        let lanes = self.lanes(call.argument(0)?)?;
        if lanes.kind != Kind::Integer(1) {
            return mismatch();
        }
        let first = self.lane(lanes, 0).value;
        let combined = (1..lanes.len()).fold(first, |combined, lane| {
            self.builder.binary(op, combined, self.lane(lanes, lane).value)
        });
        Ok(self.single(combined))
    }

    /// `llvm.uadd.with.overflow` and its kin, which give the wrapped result and whether it wrapped.
    fn with_overflow(&mut self, call: &Call<'_>, name: &str, sign: Sign) -> Result<Run> {
        let ((left, bits), (right, right_bits)) =
            (self.integer(call.argument(0)?)?, self.integer(call.argument(1)?)?);
        let Some(ty) = Type::from_bits(bits).filter(|&ty| ty != Type::B1 && bits == right_bits)
        else {
            return mismatch();
        };
        let operands = Operands { values: [left, right, right, right], sign, ty, bits };
        let builder = &mut *self.builder;
        let op = [("add", Op::Add), ("sub", Op::Sub)]
            .into_iter()
            .find(|row| row.0 == name)
            .map_or(Op::Mul, |row| row.1);
        let wrapped = builder.binary(op, left, right);
        let (exact, kept) = match op {
            Op::Mul => (high_product(builder, operands), operands.sign_mask(builder, wrapped)),
            _ => (saturating(builder, operands, op), wrapped),
        };
        let results = [wrapped, builder.not_equal(exact, kept)];
        self.collect(results.len(), |_, position| Ok(results[position]))
    }
}
