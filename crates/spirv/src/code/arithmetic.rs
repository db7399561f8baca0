//! Arithmetic. Most operations are one instruction, which a table names.

use shadelift_ir::{Class, Flags, Instruction, Op, OpSet, Type, Value};
use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Core};

use super::Body;
use crate::module::{Id, Kind};

#[derive(Clone, Copy)]
enum Spelling {
    /// For booleans, and for all else.
    Core([Core; 2]),
    Extended(Glsl),
    /// Several instructions, or none that lowering leaves.
    Compound,
}

static SPELLINGS: [Spelling; Op::ALL.len()] = {
    let (mut table, mut row) = ([Spelling::Compound; Op::ALL.len()], 0);
    while row < table.len() {
        table[row] = spelling(Op::ALL[row]);
        row += 1;
    }
    table
};

const fn spelling(op: Op) -> Spelling {
    let core = match op {
        Op::Add => Core::IAdd,
        Op::Sub => Core::ISub,
        Op::Mul => Core::IMul,
        Op::UDiv => Core::UDiv,
        Op::URem => Core::UMod,
        Op::SDiv => Core::SDiv,
        Op::And => return Spelling::Core([Core::LogicalAnd, Core::BitwiseAnd]),
        Op::Or => return Spelling::Core([Core::LogicalOr, Core::BitwiseOr]),
        Op::Xor => return Spelling::Core([Core::LogicalNotEqual, Core::BitwiseXor]),
        Op::Not => return Spelling::Core([Core::LogicalNot, Core::Not]),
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
        _ => return extended_spelling(op),
    };
    Spelling::Core([core; 2])
}

const fn extended_spelling(op: Op) -> Spelling {
    Spelling::Extended(match op {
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
        _ => return Spelling::Compound,
    })
}

impl Body<'_, '_> {
    /// Writes the most common kind of instruction, if this is one: two operands, and one word in the table.
    #[inline(always)]
    pub(super) fn plain_binary(&mut self, instruction: &Instruction) -> bool {
        let (Instruction { op, ty, .. }, definition) = (*instruction, instruction.op.definition());
        let (Spelling::Core(cores), Some([left, right])) =
            (SPELLINGS[op as usize], instruction.two_operands())
        else {
            return false;
        };
        let class = definition.operand_class;
        let ids = [self.value_in(left, class), self.value_in(right, class)];
        let kind = Kind::of(ty, definition.result_class);
        let id = self.module().scalar(cores[usize::from(ty != Type::B1)], kind, &ids);
        self.define_arithmetic(instruction, id, kind)
    }

    pub(super) fn arithmetic(&mut self, instruction: &Instruction, operands: &[Value]) -> bool {
        let (op, kind) = (instruction.op, self.kind_at(self.index));
        if let (Op::Select, &[condition, if_true, if_false]) = (op, operands) {
            let ids =
                [self.integer(condition), self.value(if_true, kind), self.value(if_false, kind)];
            let id = self.module().scalar(Core::Select, kind, &ids);
            return self.define_as(self.index, id, kind);
        }
        let mut ids = [0; 4];
        for (id, &operand) in ids.iter_mut().zip(operands) {
            *id = self.value_in(operand, op.definition().operand_class);
        }
        let (ids, source) = (&ids[..operands.len()], self.function.type_of(operands[0]));
        let ty = self.module().numeric(kind, 1);
        let id = match (self.compound(op, kind, source, ids), SPELLINGS[op as usize]) {
            (Some(id), _) => id,
            (_, Spelling::Core(cores)) => {
                self.module().result(cores[usize::from(kind != Kind::Bool)], ty, ids)
            }
            (_, Spelling::Extended(extended)) => self.module().extended(extended, ty, ids),
            (_, Spelling::Compound) => return false,
        };
        // Without it, Mesa skips the rounding of a number that is widened again.
        if op == Op::FConvert && source > instruction.ty {
            self.module().decorate(id, Decoration::NoContraction, &[]);
        }
        if op.is_derivative() {
            self.module().capabilities.need(Capability::DerivativeControl);
        }
        self.define_arithmetic(instruction, id, kind)
    }

    #[inline(always)]
    fn define_arithmetic(&mut self, instruction: &Instruction, id: Id, kind: Kind) -> bool {
        const FUSABLE: OpSet = OpSet::between(Op::FAdd, Op::FFma);
        if !instruction.flags.contains(Flags::CONTRACT)
            && FUSABLE.contains(instruction.op)
            && !self.is_fenced_in(instruction)
        {
            self.module().decorate(id, Decoration::NoContraction, &[]);
        }
        if instruction.flags.contains(Flags::RELAXED) && kind == Kind::F32 {
            self.module().decorate(id, Decoration::RelaxedPrecision, &[]);
        }
        self.define_as(self.index, id, kind)
    }

    /// Whether this is a product that has nothing to be combined with, and so needs no `NoContraction` of its
    /// own: its users have one, and so has any arithmetic among its operands. That is most products.
    /// A decoration group would be smaller still, but it crashes the validation layer 1.3.239.
    #[inline]
    fn is_fenced_in(&self, product: &Instruction) -> bool {
        let is_fence = |mut operand: Value| {
            if let Some([inner, ..]) = self.function.operands_of(operand, Op::FNeg) {
                operand = inner;
            }
            match self.function.definition(operand) {
                Some(source) if matches!(source.op, Op::FAdd | Op::FSub | Op::FMul) => {
                    !source.flags.contains(Flags::CONTRACT)
                }
                Some(source) => source.op == Op::Extract,
                // A host could take a product with zero for zero.
                None => self
                    .function
                    .constant(operand)
                    .is_some_and(|bits| bits & !product.ty.sign_bit() != 0),
            }
        };
        product.op == Op::FMul
            && self.locals.reads.is_only_in_precise_sums(Value::result_of(self.index))
            && product.few_operands()[..2].iter().copied().all(is_fence)
    }

    /// The operations that are not in the table.
    #[inline]
    fn compound(&mut self, op: Op, kind: Kind, source: Type, ids: &[Id]) -> Option<Id> {
        let module = self.module();
        Some(match op {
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
