//! Notes each way in which the host's own float arithmetic may differ from the IR's. It changes no code.

use shadelift_ir::interface::{Note, NoteKind};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::{
    AtomicOp, Class, Flags, Function, Host, Instruction, Op, Reduction, Result, Shader, Type,
};

use super::guards;
use crate::Context;

/// What decides the gaps of an instruction.
#[derive(Clone, Copy, PartialEq)]
struct Arithmetic {
    op: Op,
    /// Of its float operands. Void for what has only a gap of its own.
    ty: Type,
    flags: Flags,
}

impl Arithmetic {
    fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        let Instruction { op, flags, .. } = *instruction;
        if op == Op::AtomicElement && AtomicOp::from_detail(instruction.detail()) == AtomicOp::FAdd
        {
            return Some(Self { op: Op::FAdd, ty: Type::B32, flags: Flags::NONE });
        }
        let combines_floats = matches!(op, Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan)
            && Reduction::from_immediate(instruction.immediate).is_some_and(|it| it.0.is_float());
        if combines_floats || matches!(op, Op::SignedToF | Op::UnsignedToF) {
            return Some(Self { op, ty: Type::Void, flags: Flags::NONE });
        }
        let is_inexact = op.is_float()
            && op.definition().operand_class == Class::Float
            && !matches!(op, Op::FNeg | Op::FAbs | Op::FToSigned | Op::FToUnsigned);
        is_inexact.then(|| Self {
            op,
            ty: function.type_of(function.operands(instruction)[0]),
            flags,
        })
    }

    fn is_single(self, flushes: bool) -> bool {
        self.ty == Type::B32 && self.flags.contains(Flags::FLUSH) == flushes
    }

    /// Whether denormals are certain to be kept. Vulkan's mode leaves some operations out.
    fn keeps_denormals(self, host: &Host, mode: Feature) -> bool {
        host.has(mode) && self.op != Op::FDiv && (!self.is_library() || self.op == Op::FFma)
    }

    /// Whether SPIR-V has it in `GLSL.std.450`, and no guard takes its place.
    fn is_library(self) -> bool {
        use Op::{FCeil, FFloor, FFma, FFract, FRoundEven, FSqrt, FTrunc};
        self.op.is_transcendental()
            || matches!(self.op, FFma | FSqrt | FFloor | FCeil | FTrunc | FRoundEven | FFract)
    }
}

struct Gap {
    message: &'static str,
    applies: fn(Arithmetic, &Host) -> bool,
}

const GAPS: [Gap; 15] = [
    Gap {
        message: "32-bit denormals may be kept, where the source flushes them to zero",
        // Vulkan's mode binds results, and neither operands nor comparisons.
        applies: |it, _| it.is_single(true),
    },
    Gap {
        message: "32-bit denormals may be flushed to zero",
        applies: |it, host| {
            it.is_single(false) && !it.keeps_denormals(host, Feature::PreserveDenormals32)
        },
    },
    Gap {
        message: "16-bit arithmetic may flush denormals, and may round toward zero",
        applies: |it, host| it.ty == Type::B16 && !it.keeps_denormals(host, Feature::ExactFloat16),
    },
    Gap {
        message: "64-bit denormals may be flushed to zero",
        applies: |it, host| {
            it.ty == Type::B64 && !it.keeps_denormals(host, Feature::PreserveDenormals64)
        },
    },
    Gap {
        message: "the host may assume that no NaN, infinity or negative zero occurs in arithmetic",
        applies: |it, host| it.flags.contains(Flags::KEEP_NAN) && !host.has(Feature::PreserveNan),
    },
    Gap {
        message: "fused multiply-add, roots, whole numbers and transcendentals may give anything for NaN or \
                  infinity, or in place of one",
        applies: |it, host| {
            it.flags.contains(Flags::KEEP_NAN) && host.has(Feature::PreserveNan) && it.is_library()
        },
    },
    Gap {
        message: "an inexact result of 32 or 64 bits may be rounded either way",
        applies: |it, _| match it.op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FFma | Op::FFract => it.ty != Type::B16,
            Op::FConvert => it.ty == Type::B64,
            _ => false,
        },
    },
    Gap {
        message: "an integer with more digits than its float may be rounded either way",
        applies: |it, _| matches!(it.op, Op::SignedToF | Op::UnsignedToF),
    },
    Gap {
        message: "transcendentals and reciprocal roots are the host's estimates",
        applies: |it, _| it.op.is_transcendental(),
    },
    Gap {
        message: "division and square root of doubles may have only a single's precision",
        applies: |it, _| it.ty == Type::B64 && matches!(it.op, Op::FDiv | Op::FSqrt | Op::FRsqrt),
    },
    Gap {
        message: "floats are combined across lanes in the host's order, and with its rounding and denormals",
        applies: |it, _| it.op.is_cross_lane(),
    },
    Gap { message: "a fused multiply-add may round twice", applies: |it, _| it.op == Op::FFma },
    Gap {
        message: "division and square root may be a few units in the last place off",
        applies: |it, _| matches!(it.op, Op::FDiv | Op::FSqrt),
    },
    Gap {
        message: "the minimum or maximum of two zeros may have either sign",
        applies: |it, _| matches!(it.op, Op::FMin | Op::FMax),
    },
    Gap {
        message: "precise arithmetic may be fused or reordered, which WGSL cannot forbid",
        applies: |it, host| {
            let rounds = matches!(it.op, Op::FAdd | Op::FSub | Op::FMul);
            rounds && !it.flags.contains(Flags::CONTRACT) && host.api == Api::WebGpu
        },
    },
];

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !context.options.strict {
        note(shader, context.host, |_| true);
    }
    Ok(())
}

/// Notes the gaps of arithmetic on singles, which is the host's own whatever later passes do.
pub(crate) fn note_singles(shader: &mut Shader, host: &Host) {
    note(shader, host, |it| it.ty == Type::B32 && it.op.is_float_to_same());
}

fn note(shader: &mut Shader, host: &Host, counts: fn(&Arithmetic) -> bool) {
    let mut is_noted = GAPS
        .each_ref()
        .map(|gap| shader.interface.notes.iter().any(|it| it.message == gap.message));
    // Nearly every instruction is like the last one with its operation.
    let mut last_seen = [(Type::Void, Flags::NONE); Op::ALL.len()];
    let mut last_mixed = None;
    for function in shader.functions.iter().filter(|function| !guards::is_guard(function)) {
        for instruction in &function.instructions {
            let Instruction { op, ty, flags, .. } = *instruction;
            if last_seen[op as usize] == (ty, flags) {
                continue;
            }
            // The type of a comparison or conversion does not tell that of its operand, nor that of a
            // reduction or an atomic whether it is on floats.
            if !op.is_landmark()
                || !(op.is_float() || op.is_cross_lane() || op == Op::AtomicElement)
            {
                last_seen[op as usize] = (ty, flags);
            }
            let Some(arithmetic) = Arithmetic::of(function, instruction).filter(counts) else {
                continue;
            };
            if op.is_landmark() && last_mixed.replace(arithmetic) == Some(arithmetic) {
                continue;
            }
            for (gap, is_noted) in GAPS.iter().zip(&mut is_noted) {
                if !*is_noted && (gap.applies)(arithmetic, host) {
                    *is_noted = true;
                    let offset = function.name.is_empty().then_some(instruction.origin);
                    let note = Note::new(NoteKind::FloatArithmetic, gap.message, offset);
                    shader.interface.notes.push(note);
                }
            }
        }
    }
}
