//! Whether a module needs the real address of a buffer, where it turns pointers into integers.
//!
//! Most code tests alignment, subtracts two pointers, or makes a pointer again. A tag and an offset serve
//! for those: they are the address of a buffer that is bound at an aligned place. So each integer gets a
//! mask of the bits that something else depends on, from its users back to its definition. In
//! `(address >> 1) & 1`, the `and` needs bit 0 of the shift, and the shift bit 1 of the address.

use super::space;
use crate::llvm::{Binary, Cast, Instruction, Module, Opcode, Type, ValueId, ValueKind, low_bits};

/// The bits of an address that alignment decides.
const ALIGNMENT_BITS: u64 = 0xff;
/// Each round carries the masks once more around the loops.
const MAX_ROUNDS: usize = 8;

impl Module {
    /// The pointer that `integer` was made of.
    fn converted_pointer(&self, integer: ValueId) -> Option<ValueId> {
        let ValueKind::Result(position) = self.value(integer).kind else { return None };
        let cast = &self.instructions[position as usize];
        let is_whole = cast.opcode == Opcode::Cast(Cast::PointerToInteger)
            && matches!(self.types[cast.ty], Type::Integer(64));
        self.operands(cast).first().copied().filter(|_| is_whole)
    }

    /// The two pointers, if this takes one from the other.
    pub(in crate::lift) fn subtracted_pointers(&self, it: &Instruction) -> Option<[ValueId; 2]> {
        let (Opcode::Binary(Binary::Subtract), &[left, right]) = (it.opcode, self.operands(it))
        else {
            return None;
        };
        Some([self.converted_pointer(left)?, self.converted_pointer(right)?])
    }
}

pub(super) fn needs_addresses(module: &Module) -> bool {
    let mut needed = vec![0; module.values.len()];
    for _ in 0..MAX_ROUNDS {
        let mut has_grown = false;
        for instruction in module.instructions.iter().rev() {
            let of_result = instruction.result.map_or(u64::MAX, |result| needed[result.index()]);
            if exposes_buffer(module, instruction) && of_result & !ALIGNMENT_BITS != 0 {
                return true;
            }
            for (position, operand) in module.operands(instruction).iter().enumerate() {
                let bits = needed_of_operand(module, instruction, position, of_result);
                has_grown |= bits & !needed[operand.index()] != 0;
                needed[operand.index()] |= bits;
            }
        }
        if !has_grown {
            return false;
        }
    }
    true
}

fn exposes_buffer(module: &Module, instruction: &Instruction) -> bool {
    let is_outside = |&pointer: &ValueId| {
        let ty = module.types.lanes(module.value(pointer).ty).0;
        !matches!(module.types[ty], Type::Pointer { space: 0 | space::THREADGROUP, .. })
    };
    instruction.opcode == Opcode::Cast(Cast::PointerToInteger)
        && module.operands(instruction).iter().any(is_outside)
}

fn needed_of_operand(module: &Module, user: &Instruction, position: usize, of_result: u64) -> u64 {
    let constant = module.operands(user).get(1).and_then(|&right| module.constant_bits(right));
    // A carry goes only upward.
    let and_below = low_bits(u64::MAX, u64::BITS - of_result.leading_zeros());
    match (user.opcode, constant) {
        (Opcode::Cast(Cast::IntegerToPointer), _) => 0,
        _ if module.subtracted_pointers(user).is_some() => 0,
        (Opcode::Cast(Cast::Truncate), _) => {
            let bits = module.types.scalar_bits(module.types.lanes(user.ty).0);
            low_bits(of_result, bits.unwrap_or(u64::BITS).min(u64::BITS))
        }
        (Opcode::Binary(Binary::And), Some(mask)) => of_result & mask,
        (Opcode::Binary(Binary::LogicalShiftRight), Some(amount @ ..64)) => of_result << amount,
        (Opcode::Binary(Binary::ShiftLeft), Some(amount @ ..64)) => of_result >> amount,
        (Opcode::Binary(Binary::UnsignedRemainder), Some(step)) if step.is_power_of_two() => {
            of_result & (step - 1)
        }
        (Opcode::Binary(Binary::Add | Binary::Subtract | Binary::Multiply), _) => and_below,
        (Opcode::Binary(Binary::And | Binary::Or | Binary::Xor), _)
        | (Opcode::Cast(Cast::ZeroExtend) | Opcode::Phi | Opcode::Freeze, _) => of_result,
        (Opcode::Select, _) if position > 0 => of_result,
        _ => u64::MAX,
    }
}
