//! ALU instructions as text.

use std::fmt;

use super::{Line, Span};
use crate::decode::{Alu, Extension, Operand, RowPattern, Rows, Selection, SubWord};
use crate::decode::{UnusedBits, Word};
use crate::opcodes::{Control, Family, LaneOperation, Meaning, Type};

impl Line<'_, '_> {
    pub(super) fn alu(&mut self, alu: &Alu) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let family = self.instruction.family;
        self.formatter.write_str(self.suffix(alu))?;
        if let Some(result) = opcode.result {
            self.operand(self.span(alu.destination, result))?;
        }
        if matches!(opcode.meaning, Meaning::Carrying(_)) {
            self.operand(self.span(alu.carry_out, Type::Mask))?;
        }
        for (index, kind) in opcode.sources.iter().enumerate() {
            match (kind, alu.sources[index]) {
                (Type::Tied, _) => {}
                (Type::Immediate | Type::SignedImmediate, Operand::Literal(value)) => {
                    self.immediate(value)?;
                }
                // SOPK has one register field.
                _ if family == Family::Sopk && opcode.result.is_some() => {}
                // The attribute comes before it.
                _ if index == 1 && matches!(opcode.meaning, Meaning::Interpolate(_)) => {}
                _ => self.source(alu, index)?,
            }
        }
        self.modifiers(alu)
    }

    fn suffix(&self, alu: &Alu) -> &'static str {
        let opcode = self.instruction.opcode;
        let is_short = matches!(
            self.instruction.family,
            Family::Vop1 | Family::Vop2 | Family::Vopc | Family::Vintrp
        );
        let has_one_form = opcode.sources.is_empty()
            || opcode.sources.contains(&Type::Constant)
            || matches!(opcode.meaning, Meaning::Lane(_) | Meaning::Swap | Meaning::SwapRelative);
        match alu.extension {
            Extension::SubWord(_) => "_sdwa",
            Extension::Rows(_) | Extension::Octets { .. } => "_dpp",
            _ if alu.promoted => "_e64",
            _ if is_short && !has_one_form => "_e32",
            _ => "",
        }
    }

    fn span(&self, operand: Operand, kind: Type) -> Span {
        let count = if kind == Type::Mask { self.wave_size.mask_words() } else { kind.registers() };
        Span(operand, count)
    }

    fn immediate(&mut self, value: u32) -> fmt::Result {
        let word = Word(value);
        match self.instruction.opcode.meaning {
            Meaning::Flow(Control::End) if value == 0 => Ok(()),
            Meaning::Flow(_) => self.operand(value as i32),
            Meaning::Interpolate(_) => {
                self.operand(["p10", "p20", "p0"].get(value as usize).unwrap_or(&"invalid"))
            }
            Meaning::GetHardwareRegister | Meaning::SetHardwareRegister => {
                let (number, first, last) = (word.field(0, 6), word.field(6, 5), word.field(11, 5));
                self.operand(format_args!("hwreg({number}, {first}, {})", last + 1))
            }
            Meaning::Wait if self.instruction.family == Family::Sopp => {
                let vector = word.field(0, 4) | word.field(14, 2) << 4;
                let (exports, others) = (word.field(4, 3), word.field(8, 6));
                self.operand(format_args!("vmcnt({vector}) expcnt({exports}) lgkmcnt({others})"))
            }
            _ => self.operand(format_args!("{:#x}", value as u16)),
        }
    }

    fn source(&mut self, alu: &Alu, index: usize) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let operand = alu.sources[index];
        let span = self.span(operand, opcode.source_type(index));
        let has = |bits: u8| bits >> index & 1 != 0;
        match alu.extension {
            Extension::Packed(_) if !matches!(opcode.meaning, Meaning::Mixed(_)) => {
                return self.operand(span);
            }
            Extension::SubWord(sub_word) if has(sub_word.sign_extend) => {
                return self.operand(format_args!("sext({span})"));
            }
            // LLVM spells the bit so on an integer that follows a float.
            _ if has(alu.negate)
                && opcode.source_type(0).is_float()
                && !opcode.source_type(index).is_float() =>
            {
                return self.operand(format_args!("sext({span})"));
            }
            _ => {}
        }
        let is_register = matches!(operand, Operand::Scalar(_) | Operand::Vector(_));
        match (has(alu.negate), has(alu.absolute)) {
            (false, false) => self.operand(span),
            (false, true) => self.operand(format_args!("|{span}|")),
            (true, true) => self.operand(format_args!("-|{span}|")),
            (true, false) if is_register => self.operand(format_args!("-{span}")),
            (true, false) => self.operand(format_args!("neg({span})")),
        }
    }

    fn modifiers(&mut self, alu: &Alu) -> fmt::Result {
        match alu.extension {
            Extension::Attribute { index, channel, high } => {
                self.attribute(alu, index, channel)?;
                self.flags(&[(high, "high")])?;
            }
            Extension::Packed(high_result) => self.packed(alu, high_result)?,
            _ => self.half_selection(alu.high_halves)?,
        }
        self.flags(&[
            (alu.clamp, "clamp"),
            (alu.output_scale == 1, "mul:2"),
            (alu.output_scale == 2, "mul:4"),
            (alu.output_scale == 3, "div:2"),
        ])?;
        match alu.extension {
            Extension::SubWord(sub_word) => self.sub_word(sub_word),
            Extension::Rows(rows) => self.rows(rows),
            Extension::Octets { selectors, fetch_inactive } => {
                self.list("dpp8", (0..8).map(|lane| Word(selectors).field(3 * lane, 3)))?;
                self.number("fi", fetch_inactive)
            }
            _ => Ok(()),
        }
    }

    fn attribute(&mut self, alu: &Alu, index: u8, channel: u8) -> fmt::Result {
        self.operand(format_args!("attr{index}.{}", ['x', 'y', 'z', 'w'][usize::from(channel)]))?;
        if self.instruction.opcode.sources.len() > 1 { self.source(alu, 1) } else { Ok(()) }
    }

    fn half_selection(&mut self, halves: u8) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let bit = |index: usize| u32::from(halves >> index & 1);
        match opcode.meaning {
            _ if halves == 0 => Ok(()),
            Meaning::Lane(LaneOperation::PermuteRow | LaneOperation::PermuteOtherRow) => {
                self.list("op_sel", (0..2).map(bit))
            }
            _ => self.list("op_sel", (0..opcode.sources.len()).chain([3]).map(bit)),
        }
    }

    fn packed(&mut self, alu: &Alu, high_result: u8) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let count = opcode.sources.len();
        let all = (1 << count) - 1;
        let mixed = matches!(opcode.meaning, Meaning::Mixed(_));
        let lists = [
            ("op_sel", alu.high_halves, 0),
            ("op_sel_hi", high_result, if mixed { 0 } else { all }),
            ("neg_lo", if mixed { 0 } else { alu.negate }, 0),
            ("neg_hi", if mixed { 0 } else { alu.absolute }, 0),
        ];
        for (name, bits, default) in lists {
            if bits & all != default {
                self.list(name, (0..count).map(|index| u32::from(bits >> index & 1)))?;
            }
        }
        Ok(())
    }

    fn sub_word(&mut self, sub_word: SubWord) -> fmt::Result {
        let opcode = self.instruction.opcode;
        if opcode.result.is_some_and(|result| result != Type::Mask) {
            self.selection("dst_sel", sub_word.destination)?;
            self.modifier(match sub_word.unused {
                UnusedBits::Zero => "dst_unused:UNUSED_PAD",
                UnusedBits::SignExtend => "dst_unused:UNUSED_SEXT",
                UnusedBits::Preserve => "dst_unused:UNUSED_PRESERVE",
            })?;
        }
        let selections = ["src0_sel", "src1_sel"].into_iter().zip(sub_word.sources);
        selections
            .take(opcode.sources.len())
            .try_for_each(|(name, part)| self.selection(name, part))
    }

    fn selection(&mut self, name: &str, selection: Selection) -> fmt::Result {
        match selection {
            Selection::Byte(index) => self.modifier(format_args!("{name}:BYTE_{index}")),
            Selection::Half(index) => self.modifier(format_args!("{name}:WORD_{index}")),
            Selection::Word => self.modifier(format_args!("{name}:DWORD")),
        }
    }

    fn rows(&mut self, rows: Rows) -> fmt::Result {
        match rows.pattern {
            RowPattern::Quad(lanes) => {
                self.list("quad_perm", (0..4).map(|lane| Word(lanes.into()).field(2 * lane, 2)))
            }
            RowPattern::ShiftLeft(count) => self.number("row_shl", count),
            RowPattern::ShiftRight(count) => self.number("row_shr", count),
            RowPattern::RotateRight(count) => self.number("row_ror", count),
            RowPattern::Mirror => self.modifier("row_mirror"),
            RowPattern::HalfMirror => self.modifier("row_half_mirror"),
            RowPattern::Share(lane) => self.modifier(format_args!("row_share:{lane}")),
            RowPattern::Xor(mask) => self.modifier(format_args!("row_xmask:{mask}")),
        }?;
        self.modifier(format_args!(
            "row_mask:{:#x} bank_mask:{:#x}",
            rows.row_mask, rows.bank_mask
        ))?;
        self.number("bound_ctrl", rows.zero_missing)?;
        self.number("fi", rows.fetch_inactive)
    }
}
