//! Arithmetic. Most operations are one instruction, which a table names.

use shadelift_ir::{Class, Flags, Instruction, Op, Signature, Type, Value};
use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Core};

use super::Body;
use crate::module::{Id, Kind};

enum Spelling {
    Core(Core),
    Extended(Glsl),
}

#[inline]
fn spelling(op: Op, source: Type) -> Option<Spelling> {
    let logic = |logical, bitwise| if source == Type::B1 { logical } else { bitwise };
    let core = match op {
        Op::Add => Core::IAdd,
        Op::Sub => Core::ISub,
        Op::Mul => Core::IMul,
        Op::UDiv => Core::UDiv,
        Op::URem => Core::UMod,
        Op::SDiv => Core::SDiv,
        Op::And => logic(Core::LogicalAnd, Core::BitwiseAnd),
        Op::Or => logic(Core::LogicalOr, Core::BitwiseOr),
        Op::Xor => logic(Core::LogicalNotEqual, Core::BitwiseXor),
        Op::Not => logic(Core::LogicalNot, Core::Not),
        Op::Shl => Core::ShiftLeftLogical,
        Op::UShr => Core::ShiftRightLogical,
        Op::SShr => Core::ShiftRightArithmetic,
        Op::Equal => Core::IEqual,
        Op::NotEqual => Core::INotEqual,
        Op::ULess => Core::ULessThan,
        Op::ULessEqual => Core::ULessThanEqual,
        Op::SLess => Core::SLessThan,
        Op::SLessEqual => Core::SLessThanEqual,
        Op::PopCount => Core::BitCount,
        Op::BitReverse => Core::BitReverse,
        Op::UField => Core::BitFieldUExtract,
        Op::SField => Core::BitFieldSExtract,
        Op::InsertField => Core::BitFieldInsert,
        Op::ZeroExtend | Op::Truncate => Core::UConvert,
        Op::SignExtend => Core::SConvert,
        Op::FAdd => Core::FAdd,
        Op::FSub => Core::FSub,
        Op::FMul => Core::FMul,
        Op::FDiv => Core::FDiv,
        Op::FNeg => Core::FNegate,
        Op::FEqual => Core::FOrdEqual,
        Op::FLess => Core::FOrdLessThan,
        Op::FLessEqual => Core::FOrdLessThanEqual,
        Op::FToSigned => Core::ConvertFToS,
        Op::FToUnsigned => Core::ConvertFToU,
        Op::SignedToF => Core::ConvertSToF,
        Op::UnsignedToF => Core::ConvertUToF,
        Op::FConvert => Core::FConvert,
        Op::DerivativeXCoarse => Core::DPdxCoarse,
        Op::DerivativeYCoarse => Core::DPdyCoarse,
        Op::DerivativeXFine => Core::DPdxFine,
        Op::DerivativeYFine => Core::DPdyFine,
        _ => return extended_spelling(op).map(Spelling::Extended),
    };
    Some(Spelling::Core(core))
}

fn extended_spelling(op: Op) -> Option<Glsl> {
    Some(match op {
        Op::UMin => Glsl::UMin,
        Op::UMax => Glsl::UMax,
        Op::SMin => Glsl::SMin,
        Op::SMax => Glsl::SMax,
        Op::HighestBit => Glsl::FindUMsb,
        Op::LowestBit => Glsl::FindILsb,
        Op::FFma => Glsl::Fma,
        Op::FAbs => Glsl::FAbs,
        Op::FMin => Glsl::NMin,
        Op::FMax => Glsl::NMax,
        Op::FFloor => Glsl::Floor,
        Op::FCeil => Glsl::Ceil,
        Op::FTrunc => Glsl::Trunc,
        Op::FRoundEven => Glsl::RoundEven,
        Op::FFract => Glsl::Fract,
        Op::FSqrt => Glsl::Sqrt,
        Op::FRsqrt => Glsl::InverseSqrt,
        Op::FExp2 => Glsl::Exp2,
        Op::FLog2 => Glsl::Log2,
        Op::FSin => Glsl::Sin,
        Op::FCos => Glsl::Cos,
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let (op, kind) = (instruction.op, self.kind_at(self.index));
        let (definition, source) = (op.definition(), self.function.type_of(operands[0]));
        let first_kind = Kind::of(source, definition.operand_class);
        let other_kind = match definition.signature {
            _ if op == Op::Select => kind,
            Signature::Shift => Kind::U32,
            _ => first_kind,
        };
        let mut ids = [self.value(operands[0], first_kind), 0, 0, 0];
        for (position, &operand) in operands.iter().enumerate().skip(1) {
            ids[position] = self.value(operand, other_kind);
        }
        let ids = &ids[..operands.len()];
        let ty = self.module().numeric(kind, 1);
        let id = match self.compound(op, kind, source, ids).ok_or_else(|| spelling(op, source)) {
            Ok(id) => id,
            Err(Some(Spelling::Core(core))) => self.module().result(core, ty, ids),
            Err(Some(Spelling::Extended(extended))) => self.module().extended(extended, ty, ids),
            Err(None) => return false,
        };
        let is_precise = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FFma)
            && !instruction.flags.contains(Flags::CONTRACT);
        // Without it, Mesa skips the rounding of a double that is widened again.
        if is_precise || (op == Op::FConvert && source == Type::B64) {
            self.module().decorate(id, Decoration::NoContraction, &[]);
        }
        if kind == Kind::F32 && instruction.flags.contains(Flags::RELAXED) {
            self.module().decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        if op.is_derivative() {
            self.module().capabilities.need(Capability::DerivativeControl);
        }
        self.define_as(self.index, id, kind)
    }

    /// The operations that are not in the table.
    #[inline]
    fn compound(&mut self, op: Op, kind: Kind, source: Type, ids: &[Id]) -> Option<Id> {
        let module = self.module();
        Some(match op {
            Op::Select => module.scalar(Core::Select, kind, ids),
            Op::UMulHigh | Op::SMulHigh => {
                let half = module.numeric(kind, 1);
                let halves = module.ty(Core::TypeStruct, &[half, half]);
                let product = module.result(
                    if op == Op::UMulHigh { Core::UMulExtended } else { Core::SMulExtended },
                    halves,
                    ids,
                );
                module.result(Core::CompositeExtract, half, &[product, 1])
            }
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Op::SRem => {
                let quotient = module.scalar(Core::SDiv, kind, ids);
                let multiple = module.scalar(Core::IMul, kind, &[quotient, ids[1]]);
                module.scalar(Core::ISub, kind, &[ids[0], multiple])
            }
            Op::FSaturate => {
                let [zero, one] = [0.0, 1.0]
                    .map(|bound| module.constant(kind, shadelift_ir::float::encode(source, bound)));
                let ty = module.numeric(kind, 1);
                module.extended(Glsl::NClamp, ty, &[ids[0], zero, one])
            }
            Op::Pack => self.join_pair(Kind::U32, [ids[0], ids[1]], kind),
            Op::High => self.split_pair(ids[0], Kind::U32, 1),
            Op::Truncate if kind == Kind::F16 => {
                let word = if source == Type::B64 {
                    module.scalar(Core::UConvert, Kind::U32, ids)
                } else {
                    ids[0]
                };
                self.split_pair(word, Kind::F16, 0)
            }
            Op::ZeroExtend if Kind::of(source, Class::Integer) == Kind::F16 => {
                let zero = module.constant(Kind::F16, 0);
                let word = self.join_pair(Kind::F16, [ids[0], zero], Kind::U32);
                if kind == Kind::U64 {
                    self.module().scalar(Core::UConvert, kind, &[word])
                } else {
                    word
                }
            }
            _ => return None,
        })
    }

    fn join_pair(&mut self, half: Kind, halves: [Id; 2], whole: Kind) -> Id {
        let module = self.module();
        let ty = module.numeric(half, 2);
        let pair = module.result(Core::CompositeConstruct, ty, &halves);
        module.scalar(Core::Bitcast, whole, &[pair])
    }

    fn split_pair(&mut self, whole: Id, half: Kind, position: u32) -> Id {
        let module = self.module();
        let ty = module.numeric(half, 2);
        let pair = module.result(Core::Bitcast, ty, &[whole]);
        module.scalar(Core::CompositeExtract, half, &[pair, position])
    }
}
