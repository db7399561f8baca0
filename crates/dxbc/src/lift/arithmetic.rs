//! Arithmetic: what each opcode does to one component, and the walk over the components.

use shadelift_ir::interface::Stage;
use shadelift_ir::{Builder, Error, Op, Result, Type, Value};

use super::operands::Destination;
use super::{Lanes, Lifting};
use crate::decode::Instruction;
use crate::isa::{Kind, Opcode, components};

/// One component of each source.
type Sources = [Value; 4];

/// How one component of a result comes from the same component of the sources.
#[derive(Clone, Copy)]
pub(super) enum Recipe {
    Unary(Op),
    Binary(Op),
    Convert(Op, Type),
    /// All ones if the comparison holds.
    Compare(Op),
    /// The same, with the sources exchanged.
    CompareReversed(Op),
    Custom(fn(&mut Builder, Sources) -> Value),
    /// One recipe for each of two destinations.
    Pair(&'static Recipe, &'static Recipe),
}

/// `dfma`, and a `mad` that is marked as precise, which compilers write only where the source calls `mad`.
pub(super) const FUSED_MULTIPLY_ADD: Recipe =
    Recipe::Custom(|builder, [x, y, z, _]| builder.ternary(Op::FFma, x, y, z));

#[inline]
pub(super) fn recipe(opcode: Opcode) -> Option<&'static Recipe> {
    use Opcode::*;
    use Recipe::*;
    Some(match opcode {
        Mov | DMov => &Custom(|_, [value, ..]| value),
        MovC | DMovC => &Custom(choose),
        SwapC => &Pair(
            &Custom(|builder, [test, x, y, _]| choose(builder, [test, y, x, Value::NONE])),
            &Custom(choose),
        ),

        Add | DAdd => &Binary(Op::FAdd),
        Mul | DMul => &Binary(Op::FMul),
        Div | DDiv => &Binary(Op::FDiv),
        Min | DMin => &Binary(Op::FMin),
        Max | DMax => &Binary(Op::FMax),
        // Unfused, so that it equals `mul` and then `add`.
        Mad => &Custom(|builder, sources| multiply_add(builder, Op::FMul, Op::FAdd, sources)),
        DFma => &FUSED_MULTIPLY_ADD,
        Rcp | DRcp => &Custom(|builder, [value, ..]| reciprocal(builder, value)),
        Sqrt => &Unary(Op::FSqrt),
        Rsq => &Unary(Op::FRsqrt),
        Exp => &Unary(Op::FExp2),
        Log => &Unary(Op::FLog2),
        SinCos => &Pair(&Unary(Op::FSin), &Unary(Op::FCos)),
        Frc => &Unary(Op::FFract),
        RoundNearest => &Unary(Op::FRoundEven),
        RoundDown => &Unary(Op::FFloor),
        RoundUp => &Unary(Op::FCeil),
        RoundToZero => &Unary(Op::FTrunc),
        DerivX | DerivXCoarse => &Unary(Op::DerivativeXCoarse),
        DerivY | DerivYCoarse => &Unary(Op::DerivativeYCoarse),
        DerivXFine => &Unary(Op::DerivativeXFine),
        DerivYFine => &Unary(Op::DerivativeYFine),

        Eq | DEq => &Compare(Op::FEqual),
        Ne | DNe => &Custom(floats_differ),
        Lt | DLt => &Compare(Op::FLess),
        Ge | DGe => &CompareReversed(Op::FLessEqual),
        IEq => &Compare(Op::Equal),
        INe => &Compare(Op::NotEqual),
        ILt => &Compare(Op::SLess),
        IGe => &CompareReversed(Op::SLessEqual),
        ULt => &Compare(Op::ULess),
        UGe => &CompareReversed(Op::ULessEqual),
        CheckAccessFullyMapped => &Custom(|builder, [status, ..]| {
            let is_mapped = builder.is_not_zero(status);
            all_ones_if(builder, is_mapped)
        }),

        IAdd => &Binary(Op::Add),
        INeg => &Custom(|builder, [value, ..]| builder.negate(value)),
        IMad | UMad => &Custom(|builder, sources| multiply_add(builder, Op::Mul, Op::Add, sources)),
        IMul => &Pair(&Binary(Op::SMulHigh), &Binary(Op::Mul)),
        UMul => &Pair(&Binary(Op::UMulHigh), &Binary(Op::Mul)),
        UDiv => &Pair(&Binary(Op::UDiv), &Binary(Op::URem)),
        UAddC => &Pair(&Binary(Op::Add), &Custom(carry)),
        USubB => &Pair(&Binary(Op::Sub), &Custom(borrow)),
        IMin => &Binary(Op::SMin),
        IMax => &Binary(Op::SMax),
        UMin => &Binary(Op::UMin),
        UMax => &Binary(Op::UMax),
        Msad => &Custom(masked_sum_of_differences),

        And => &Binary(Op::And),
        Or => &Binary(Op::Or),
        Xor => &Binary(Op::Xor),
        Not => &Unary(Op::Not),
        IShl => &Binary(Op::Shl),
        IShr => &Binary(Op::SShr),
        UShr => &Binary(Op::UShr),
        CountBits => &Unary(Op::PopCount),
        BfRev => &Unary(Op::BitReverse),
        FirstBitLo => &Unary(Op::LowestBit),
        FirstBitHi => &Custom(|builder, [value, ..]| first_bit_from_top(builder, value)),
        FirstBitShi => &Custom(first_bit_unlike_sign),
        UBfe => &Custom(|builder, [width, offset, value, _]| {
            builder.ternary(Op::UField, value, offset, width)
        }),
        IBfe => &Custom(|builder, [width, offset, value, _]| {
            builder.ternary(Op::SField, value, offset, width)
        }),
        Bfi => &Custom(|builder, [width, offset, inserted, base]| {
            builder.operation(Op::InsertField, Type::B32, &[base, inserted, offset, width])
        }),

        FToI | DToI => &Convert(Op::FToSigned, Type::B32),
        FToU | DToU => &Convert(Op::FToUnsigned, Type::B32),
        IToF => &Convert(Op::SignedToF, Type::B32),
        UToF => &Convert(Op::UnsignedToF, Type::B32),
        IToD => &Convert(Op::SignedToF, Type::B64),
        UToD => &Convert(Op::UnsignedToF, Type::B64),
        FToD => &Convert(Op::FConvert, Type::B64),
        DToF => &Convert(Op::FConvert, Type::B32),
        F32ToF16 => &Custom(|builder, [value, ..]| {
            let half = builder.convert(Op::FToHalfTowardZero, Type::B16, value);
            builder.resize(Type::B32, half)
        }),
        F16ToF32 => &Custom(|builder, [value, ..]| {
            let half = builder.resize(Type::B16, value);
            builder.convert(Op::FConvert, Type::B32, half)
        }),
        _ => return None,
    })
}

impl Recipe {
    #[inline]
    fn apply(self, builder: &mut Builder, sources: Sources) -> Value {
        let [first, second, ..] = sources;
        let holds = match self {
            Self::Unary(op) => return builder.unary(op, first),
            Self::Binary(op) => return builder.binary(op, first, second),
            Self::Convert(op, ty) => return builder.convert(op, ty, first),
            Self::Custom(compute) => return compute(builder, sources),
            Self::Pair(first, _) => return first.apply(builder, sources),
            Self::Compare(op) => builder.binary(op, first, second),
            Self::CompareReversed(op) => builder.binary(op, second, first),
        };
        all_ones_if(builder, holds)
    }
}

impl Lifting<'_> {
    #[inline]
    pub(super) fn lift_componentwise(
        &mut self,
        instruction: &Instruction<'_>,
        recipe: &Recipe,
    ) -> Result<()> {
        let form = instruction.opcode.form();
        if form.destinations[0] == Kind::Double || form.sources[0] == Kind::Double {
            return self.lift_doubles(instruction, recipe);
        }
        if matches!(recipe, Recipe::Unary(op) if op.is_derivative()) {
            self.require_stage(&[Stage::Pixel])?;
        }
        let (destinations, operands) = instruction.operands.split_at(form.destinations.len());
        let mask = destinations.iter().fold(0, |mask, operand| mask | operand.written());
        let mut sources = [Lanes::default(); 4];
        for ((lanes, operand), &kind) in sources.iter_mut().zip(operands).zip(form.sources) {
            self.read_into(lanes, operand, kind, mask)?;
        }
        let first = self.destination(&destinations[0])?;
        let Recipe::Pair(_, second_recipe) = recipe else {
            return self.compute(instruction, recipe, &sources, first);
        };
        let second = self.destination(&destinations[1])?;
        self.compute(instruction, recipe, &sources, first)?;
        self.compute(instruction, second_recipe, &sources, second)
    }

    #[inline(always)]
    fn compute(
        &mut self,
        instruction: &Instruction<'_>,
        recipe: &Recipe,
        sources: &[Lanes; 4],
        destination: Destination<'_>,
    ) -> Result<()> {
        let mut lanes = Lanes::default();
        let [first, second, third, fourth] = sources;
        for lane in components(destination.operand.written()) {
            lanes[lane] =
                recipe.apply(self.builder, [first[lane], second[lane], third[lane], fourth[lane]]);
        }
        self.saturate(instruction, &mut lanes);
        self.write(destination, &lanes)
    }

    /// An instruction on two doubles at most. A double result fills xy or zw. A 32-bit result fills
    /// the first or second component of the mask, and a 32-bit source is the first or second component.
    fn lift_doubles(&mut self, instruction: &Instruction<'_>, recipe: &Recipe) -> Result<()> {
        let form = instruction.opcode.form();
        let mask = instruction.operands[0].written();
        let gives_doubles = form.destinations[0] == Kind::Double;
        let is_valid = if gives_doubles {
            matches!(mask, 0 | 0b11 | 0b1100 | 0b1111)
        } else {
            mask.count_ones() <= 2
        };
        if !is_valid {
            return Err(Error::malformed("the mask does not fit one or two doubles"));
        }
        let mut lanes = Lanes::default();
        for (order, lane) in
            components(if gives_doubles { mask & 0b0101 } else { mask }).enumerate()
        {
            let place = if gives_doubles { lane / 2 } else { order };
            let mut sources = Sources::default();
            for ((value, operand), &kind) in
                sources.iter_mut().zip(&instruction.operands[1..]).zip(form.sources)
            {
                *value = match kind {
                    Kind::Double => self.read_double(operand, place)?,
                    _ => self.read(operand, kind, 1 << place)?[place],
                };
            }
            lanes[lane] = recipe.apply(self.builder, sources);
        }
        self.saturate(instruction, &mut lanes);
        for lane in components(mask & 0b0101).filter(|_| gives_doubles) {
            [lanes[lane], lanes[lane + 1]] = self.builder.unpack(lanes[lane]);
        }
        let destination = self.destination(&instruction.operands[0])?;
        self.write(destination, &lanes)
    }

    pub(super) fn lift_dot_product(
        &mut self,
        instruction: &Instruction<'_>,
        mask: u8,
    ) -> Result<()> {
        let left = self.read(&instruction.operands[1], Kind::Float, mask)?;
        let right = self.read(&instruction.operands[2], Kind::Float, mask)?;
        let mut sum = self.builder.binary(Op::FMul, left[0], right[0]);
        for lane in components(mask).skip(1) {
            sum = multiply_add(
                self.builder,
                Op::FMul,
                Op::FAdd,
                [left[lane], right[lane], sum, Value::NONE],
            );
        }
        self.write_result(instruction, [sum; 4])
    }
}

/// How DXBC holds a truth value.
pub(super) fn all_ones_if(builder: &mut Builder, condition: Value) -> Value {
    let ones = builder.u32(u32::MAX);
    builder.keep_if(condition, ones)
}

pub(super) fn reciprocal(builder: &mut Builder, value: Value) -> Value {
    let one = builder.float(builder.type_of(value), 1.0);
    builder.binary(Op::FDiv, one, value)
}

fn choose(builder: &mut Builder, [test, if_set, if_zero, _]: Sources) -> Value {
    let is_set = builder.is_not_zero(test);
    builder.select(is_set, if_set, if_zero)
}

fn multiply_add(
    builder: &mut Builder,
    multiply: Op,
    add: Op,
    [left, right, addend, _]: Sources,
) -> Value {
    let product = builder.binary(multiply, left, right);
    builder.binary(add, product, addend)
}

fn floats_differ(builder: &mut Builder, [left, right, ..]: Sources) -> Value {
    let are_equal = builder.binary(Op::FEqual, left, right);
    let differ = builder.not(are_equal);
    all_ones_if(builder, differ)
}

fn carry(builder: &mut Builder, [left, right, ..]: Sources) -> Value {
    let sum = builder.add(left, right);
    borrow(builder, [sum, left, Value::NONE, Value::NONE])
}

fn borrow(builder: &mut Builder, [left, right, ..]: Sources) -> Value {
    let is_less = builder.binary(Op::ULess, left, right);
    builder.resize(Type::B32, is_less)
}

fn first_bit_from_top(builder: &mut Builder, value: Value) -> Value {
    let from_bottom = builder.unary(Op::HighestBit, value);
    let from_top = builder.binary_with(Op::Xor, from_bottom, 31);
    // Only zero gives a negative number.
    builder.binary_with(Op::SMax, from_top, u32::MAX.into())
}

fn first_bit_unlike_sign(builder: &mut Builder, [value, ..]: Sources) -> Value {
    let sign = builder.binary_with(Op::SShr, value, 31);
    let unlike = builder.xor(value, sign);
    first_bit_from_top(builder, unlike)
}

/// Adds the differences of the bytes where the reference's is not zero, and saturates.
fn masked_sum_of_differences(
    builder: &mut Builder,
    [reference, source, total, _]: Sources,
) -> Value {
    let mut sum = builder.u32(0);
    for offset in [0, 8, 16, 24] {
        let (left, right) = (builder.bits(reference, offset, 8), builder.bits(source, offset, 8));
        let (larger, smaller) =
            (builder.binary(Op::UMax, left, right), builder.binary(Op::UMin, left, right));
        let difference = builder.sub(larger, smaller);
        let counts = builder.is_not_zero(left);
        let term = builder.keep_if(counts, difference);
        sum = builder.add(sum, term);
    }
    let room = builder.not(total);
    let increase = builder.binary(Op::UMin, sum, room);
    builder.add(total, increase)
}
