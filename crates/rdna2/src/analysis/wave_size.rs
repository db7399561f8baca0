//! Reads the size of a wave from the way its code handles lane masks.

use super::Line;
use crate::WaveSize;
use crate::decode::register::{EXEC, VCC};
use crate::decode::{Alu, Fields, Instruction, Operand, Special};
use crate::opcodes::{Control, Flag, LaneOperation, Meaning, Operation, Type};

/// What the instructions show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signs {
    narrow: bool,
    wide: bool,
    /// For each half of EXEC, whether a scalar operation takes it alone as a mask.
    masks_half: [bool; 2],
    /// Bit N is set if a vector instruction has left a mask in register N, and nothing has replaced it.
    masks: u128,
    /// The registers that a scalar operation names alone, and those that one fills with a constant.
    named_alone: u128,
    constants: u128,
    /// The high registers of the masks that a scalar operation reads as a pair.
    read_in_pairs: u128,
    /// The high registers that would go with masks that are combined as single words.
    combined_alone: u128,
    /// The high word of VCC is read while it may be that of a mask.
    reads_high_mask: bool,
    writes_vcc: bool,
    names_high_vcc: bool,
    writes_other_mask: bool,
    /// A mask is used as a number, or for a vote other than whether any lane is left.
    exposes_mask: bool,
}

fn is_mask(operand: Operand) -> bool {
    match operand {
        Operand::Scalar(number) => [VCC, EXEC].contains(&(number & !1)),
        other => matches!(other, Operand::Special(Special::VccIsZero | Special::ExecIsZero)),
    }
}

/// A set of registers with only this one, or none if it is no register.
fn bit(operand: Operand) -> u128 {
    match operand {
        Operand::Scalar(number) if operand != Operand::NULL => 1_u128.wrapping_shl(number.into()),
        _ => 0,
    }
}

impl Signs {
    pub(super) fn of(lines: &[Line]) -> Self {
        let mut signs = Self::default();
        for Line { instruction, .. } in lines {
            match &instruction.fields {
                Fields::Alu(alu) if instruction.family.is_scalar_alu() => {
                    signs.scalar(instruction, alu)
                }
                Fields::Alu(alu) => signs.vector(instruction, alu),
                Fields::ScalarMemory(fields) => {
                    // It may load over any of them.
                    signs.masks &= !0xffff_u128.wrapping_shl(fields.data.into());
                    signs.names_high_vcc |= fields.data >= VCC;
                    signs.exposes_mask |= fields.data >= VCC
                        || !matches!(instruction.opcode.meaning, Meaning::Memory(access) if access.only_reads());
                }
                _ => {}
            }
        }
        signs
    }

    /// `None` if there is no sign, or some of each size.
    pub(crate) fn size(self) -> Option<WaveSize> {
        // A wave of 32 makes a pair of a mask by clearing the high word, and one of 64 may take it in halves.
        let wide = self.wide || self.read_in_pairs & !self.named_alone != 0;
        let ignores_high = self.masks_half[0] || self.combined_alone & !self.named_alone != 0;
        match (self.narrow, wide) {
            (true, false) => Some(WaveSize::Wave32),
            (false, true) => Some(WaveSize::Wave64),
            (false, false) if ignores_high && !self.masks_half[1] && !self.reads_high_mask => {
                Some(WaveSize::Wave32)
            }
            _ => None,
        }
    }

    /// Whether the high word of a mask might land on something that a wave of 32 keeps there.
    pub(crate) fn may_overwrite(self) -> bool {
        self.writes_other_mask || self.writes_vcc && self.names_high_vcc
    }

    /// Whether lanes only ever switch themselves off. Then none can tell who shares its masks.
    pub(crate) fn hides_masks(self) -> bool {
        !(self.exposes_mask || self.writes_other_mask || self.narrow || self.wide)
    }

    fn scalar(&mut self, instruction: &Instruction, alu: &Alu) {
        use Operation::*;
        let opcode = instruction.opcode;
        let is_wide = opcode.sources.first().is_some_and(|kind| kind.registers() == 2);
        let names = |number| {
            alu.destination == Operand::Scalar(number)
                || alu.sources.contains(&Operand::Scalar(number))
        };
        let sources = alu.sources.into_iter().fold(0, |all, source| all | bit(source));
        let (masks, destination) = (sources & self.masks, bit(alu.destination));
        self.names_high_vcc |= names(VCC + 1);
        self.reads_high_mask |= sources & self.masks << 1 & !self.named_alone & 1 << (VCC + 1) != 0;
        self.named_alone |= if is_wide { 0 } else { sources | destination };
        self.masks_half[1] |= names(EXEC + 1);
        self.exposes_mask |= alu.sources.into_iter().chain([alu.destination]).any(is_mask)
            || matches!(opcode.meaning, Meaning::Flow(Control::Branch(Flag::Vcc, _)));
        match opcode.meaning {
            Meaning::SaveExec(_) | Meaning::WriteExec(_) if is_wide => self.wide = true,
            Meaning::SaveExec(_) | Meaning::WriteExec(_) => self.narrow = true,
            Meaning::Flow(Control::HalvesBegin) => self.wide = true,
            // Code for either size may fill all of EXEC with a constant, a shift or a field.
            Meaning::Scalar(Move, _) if sources == 0 => {
                self.constants |= destination & !(1 << EXEC)
            }
            Meaning::Scalar(
                operation @ (Move | Not | And | Or | Xor | AndNot | OrNot | WholeQuads | CountOnes
                | LowestOne),
                _,
            ) => {
                let combines = masks.count_ones() == 2;
                self.wide |=
                    is_wide && (names(EXEC) || destination == 1 << VCC && operation != Move);
                self.masks_half[0] |= names(EXEC) && sources & self.constants == 0;
                if is_wide && operation != Move {
                    self.read_in_pairs |= masks << 1;
                } else if combines && !is_wide {
                    self.combined_alone |= masks << 1;
                }
            }
            _ => {}
        }
        self.masks &= !destination;
        if sources != 0 {
            self.constants &= !destination;
        }
    }

    fn vector(&mut self, instruction: &Instruction, alu: &Alu) {
        let opcode = instruction.opcode;
        let result = (opcode.result == Some(Type::Mask)).then_some(alu.destination);
        let number = |operand| match operand {
            Operand::Scalar(number) if operand != Operand::NULL && number != EXEC => Some(number),
            _ => None,
        };
        for number in result.into_iter().chain([alu.carry_out]).filter_map(number) {
            // A pair of registers starts at an even one.
            self.narrow |= number % 2 == 1;
            self.masks |= bit(Operand::Scalar(number));
            self.constants &= !bit(Operand::Scalar(number));
            self.writes_vcc |= number == VCC;
            self.writes_other_mask |= number != VCC;
        }
        let masks = opcode.sources.iter().zip(alu.sources).filter(|(kind, _)| **kind == Type::Mask);
        self.narrow |=
            masks.filter_map(|(_, operand)| number(operand)).any(|number| number % 2 == 1);
        let exposes = |(kind, operand): (&Type, Operand)| match kind {
            Type::Mask => operand != Operand::Scalar(VCC),
            _ => is_mask(operand),
        };
        self.exposes_mask |= opcode.sources.iter().zip(alu.sources).any(exposes)
            || matches!(opcode.meaning, Meaning::Lane(_));
        self.names_high_vcc |= alu.destination == Operand::Scalar(VCC + 1);
        self.wide |=
            matches!(opcode.meaning, Meaning::Lane(LaneOperation::Read | LaneOperation::Write))
                && matches!(alu.sources[1], Operand::Integer(32..64));
    }
}
