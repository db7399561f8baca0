//! Operators and built-in functions on values.

use shadelift_ir::{Error, Instruction, Op, Result, Type, Value};

use super::Body;
use super::values::Level;
use crate::declare::Helper;
use crate::plan::operand_kind;
use crate::scalar::Kind;

enum Spelling {
    Prefix(&'static str),
    /// With the level of the whole, and those that its left and right operands may have.
    Infix(&'static str, [Level; 3]),
    Call(&'static str),
}

const SUM: [Level; 3] = [Level::Sum, Level::Sum, Level::Product];
const PRODUCT: [Level; 3] = [Level::Product, Level::Product, Level::Unary];
const BITWISE: [Level; 3] = [Level::Any, Level::Unary, Level::Unary];
const COMPARISON: [Level; 3] = [Level::Any, Level::Sum, Level::Sum];

/// `operands` is the type of the first operand.
fn spelling(op: Op, operands: Kind, result: Kind) -> Option<Spelling> {
    use Spelling::{Call, Infix, Prefix};
    Some(match op {
        Op::Add | Op::FAdd => Infix(" + ", SUM),
        Op::Sub | Op::FSub => Infix(" - ", SUM),
        Op::Mul | Op::FMul => Infix(" * ", PRODUCT),
        Op::UDiv | Op::SDiv | Op::FDiv => Infix(" / ", PRODUCT),
        Op::URem | Op::SRem => Infix(" % ", PRODUCT),
        Op::And => Infix(" & ", BITWISE),
        Op::Or => Infix(" | ", BITWISE),
        Op::Xor if operands == Kind::Bool => Infix(" != ", BITWISE),
        Op::Xor => Infix(" ^ ", BITWISE),
        Op::Shl => Infix(" << ", BITWISE),
        Op::UShr | Op::SShr => Infix(" >> ", BITWISE),
        Op::Equal | Op::FEqual => Infix(" == ", COMPARISON),
        Op::NotEqual => Infix(" != ", COMPARISON),
        Op::ULess | Op::SLess | Op::FLess => Infix(" < ", COMPARISON),
        Op::ULessEqual | Op::SLessEqual | Op::FLessEqual => Infix(" <= ", COMPARISON),
        Op::Not if operands == Kind::Bool => Prefix("!"),
        Op::Not => Prefix("~"),
        Op::FNeg => Prefix("-"),
        Op::UMin | Op::SMin | Op::FMin => Call("min"),
        Op::UMax | Op::SMax | Op::FMax => Call("max"),
        Op::PopCount => Call("countOneBits"),
        Op::HighestBit => Call("firstLeadingBit"),
        Op::LowestBit => Call("firstTrailingBit"),
        Op::BitReverse => Call("reverseBits"),
        Op::UField | Op::SField => Call("extractBits"),
        Op::InsertField => Call("insertBits"),
        Op::Truncate if result == Kind::F16 => Call("half_of"),
        Op::ZeroExtend if operands == Kind::F16 => Call("bits_of"),
        Op::FFma => Call("fma"),
        Op::FAbs => Call("abs"),
        Op::FSaturate => Call("saturate"),
        Op::FFloor => Call("floor"),
        Op::FCeil => Call("ceil"),
        Op::FTrunc => Call("trunc"),
        Op::FRoundEven => Call("round"),
        Op::FFract => Call("fract"),
        Op::FSqrt => Call("sqrt"),
        Op::FRsqrt => Call("inverseSqrt"),
        Op::FExp2 => Call("exp2"),
        Op::FLog2 => Call("log2"),
        Op::FSin => Call("sin"),
        Op::FCos => Call("cos"),
        Op::FToSigned | Op::FToUnsigned | Op::SignedToF | Op::UnsignedToF | Op::FConvert => {
            Call(result.name())
        }
        Op::DerivativeXCoarse => Call("dpdxCoarse"),
        Op::DerivativeYCoarse => Call("dpdyCoarse"),
        Op::DerivativeXFine => Call("dpdxFine"),
        Op::DerivativeYFine => Call("dpdyFine"),
        _ => return None,
    })
}

/// How many operands, at the end, count bits. They are unsigned whatever the others are.
fn counts(op: Op) -> usize {
    match op {
        Op::Shl | Op::UShr | Op::SShr => 1,
        Op::UField | Op::SField | Op::InsertField => 2,
        _ => 0,
    }
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(
        &mut self,
        index: usize,
        instruction: &Instruction,
        level: Level,
    ) -> Result<()> {
        let (op, result) = (instruction.op, self.plan.kinds[index]);
        let operands = self.function.operands(instruction);
        let hides = self.might_be_refused(op, operands);
        if op == Op::Select {
            return self.select(operands, result, hides);
        }
        if op == Op::UShr && self.array_length(operands) {
            return Ok(());
        }
        let kind = operand_kind(self.function, &self.plan.kinds, instruction);
        let spelling =
            spelling(op, kind, result).filter(|_| !matches!(instruction.ty, Type::B8 | Type::B64));
        let spelling =
            spelling.ok_or_else(|| Error::internal(format!("`{}` was not lowered", op.name())))?;
        let operand = |body: &mut Self, position: usize, level: Level| {
            let kind = if position + counts(op) < operands.len() { kind } else { Kind::U32 };
            body.operand(operands[position], kind, level, hides)
        };
        let own_level = match spelling {
            Spelling::Prefix(_) => Level::Unary,
            Spelling::Infix(_, [own, ..]) => own,
            Spelling::Call(_) => Level::Primary,
        };
        self.text.push(if own_level > level { "(" } else { "" });
        match spelling {
            Spelling::Prefix(operator) => {
                self.text.push(operator);
                operand(self, 0, Level::Primary)?;
            }
            Spelling::Infix(operator, [_, left, right]) => {
                operand(self, 0, left)?;
                if let Some(subtracted) =
                    self.subtracted(instruction, operands[1]).filter(|_| !hides)
                {
                    self.text.push(" - ");
                    self.literal(subtracted, kind, right);
                } else {
                    self.text.push(operator);
                    operand(self, 1, right)?;
                }
            }
            Spelling::Call(name) => {
                self.note_needs(op);
                self.text.push(name);
                for position in 0..operands.len() {
                    self.text.push(if position == 0 { "(" } else { ", " });
                    operand(self, position, Level::Any)?;
                }
                self.text.push(")");
            }
        }
        self.text.push(if own_level > level { ")" } else { "" });
        Ok(())
    }

    fn note_needs(&mut self, op: Op) {
        match op {
            Op::Truncate => self.module.helpers.add(Helper::HalfOf),
            Op::ZeroExtend => self.module.helpers.add(Helper::BitsOf),
            _ => self.module.helpers.takes_derivatives |= op.is_derivative(),
        }
    }

    /// WGSL evaluates what it can when it compiles, and then refuses overflow, NaN and bad operands.
    #[inline]
    fn might_be_refused(&self, op: Op, operands: &[Value]) -> bool {
        let constant = |&operand: &Value| self.function.constant(operand);
        let Some(last) = operands.last().and_then(constant) else { return false };
        let is_out_of_range = match counts(op) {
            1 => last >= 32,
            2 => constant(&operands[operands.len() - 2]).is_some_and(|offset| offset + last > 32),
            _ => last == 0 && matches!(op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem),
        };
        is_out_of_range || operands.iter().all(|operand| operand.instruction().is_none())
    }

    fn operand(&mut self, value: Value, kind: Kind, level: Level, hides: bool) -> Result<()> {
        match self.function.constant(value) {
            Some(bits) if hides && kind != Kind::Bool => self.opaque(bits as u32, kind),
            _ => self.value(value, kind, level)?,
        }
        Ok(())
    }

    fn select(&mut self, operands: &[Value], kind: Kind, hides: bool) -> Result<()> {
        let level = if kind == Kind::Bool { Level::Unary } else { Level::Any };
        self.text.push("select(");
        for arm in [operands[2], operands[1]] {
            self.operand(arm, kind, level, hides)?;
            self.text.push(", ");
        }
        self.value(operands[0], Kind::Bool, Level::Any)?;
        self.text.push(")");
        Ok(())
    }

    /// What is taken away, if the instruction adds a constant that reads better that way.
    fn subtracted(&self, instruction: &Instruction, right: Value) -> Option<u32> {
        const LARGEST: u32 = 1 << 16;
        let bits = self.function.constant(right)? as u32;
        let sign = instruction.ty.sign_bit() as u32;
        match instruction.op {
            Op::FAdd if bits > sign => Some(bits ^ sign),
            Op::Add => Some(bits.wrapping_neg()).filter(|negated| (1..=LARGEST).contains(negated)),
            _ => None,
        }
    }

    /// Writes a buffer's size in words without the detour through bytes, if that is what this shift gives.
    fn array_length(&mut self, operands: &[Value]) -> bool {
        let size = self.function.definition(operands[0]).filter(|it| it.op == Op::BufferSize);
        let size = size.filter(|_| self.function.constant(operands[1]) == Some(2));
        if let Some(size) = size {
            self.text
                .push("arrayLength(&")
                .push(self.module.names.resource(size.resource()))
                .push(")");
        }
        size.is_some()
    }
}
