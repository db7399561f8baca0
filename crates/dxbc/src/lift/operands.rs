//! Reads and writes operands: register files, indices, swizzles, modifiers and saturation.

use shadelift_ir::{Error, Op, Result, Type, Value};

use super::{Lanes, Lifting};
use crate::decode::{Instruction, Operand};
use crate::isa::{File, Kind, components, fields};

impl Lifting<'_> {
    /// The lanes of `mask` in a source, swizzled and modified.
    #[inline(never)]
    pub(super) fn read(&mut self, operand: &Operand, kind: Kind, mask: u8) -> Result<Lanes> {
        let mut lanes = Lanes::default();
        self.read_into(&mut lanes, operand, kind, mask).map(|()| lanes)
    }

    /// As [`Self::read`], for the hot path: a copy of the lanes right after each is stored would stall.
    #[inline(always)]
    pub(super) fn read_into(
        &mut self,
        lanes: &mut Lanes,
        operand: &Operand,
        kind: Kind,
        mask: u8,
    ) -> Result<()> {
        match operand.file {
            File::Temp => {
                let register = self.temporary(operand)?;
                for lane in components(mask) {
                    lanes[lane] = self.builder.get(register.later(operand.component(lane)));
                }
            }
            File::Immediate32 | File::Immediate64 => {
                for lane in components(mask) {
                    lanes[lane] = self.builder.u32(operand.values[operand.component(lane)]);
                }
            }
            _ => self.read_other_file(lanes, operand, mask)?,
        }
        if operand.modifiers != 0 && kind != Kind::Double {
            self.modify_lanes(lanes, operand, kind, mask);
        }
        Ok(())
    }

    #[inline(never)]
    fn read_other_file(&mut self, lanes: &mut Lanes, operand: &Operand, mask: u8) -> Result<()> {
        let register = self.read_register(operand, operand.components_read(mask))?;
        *lanes = self.swizzle(operand, register, mask);
        Ok(())
    }

    #[inline(never)]
    fn modify_lanes(&mut self, lanes: &mut Lanes, operand: &Operand, kind: Kind, mask: u8) {
        for lane in components(mask) {
            lanes[lane] = self.modify(operand, kind, lanes[lane]);
        }
    }

    pub(super) fn read_scalar(&mut self, operand: &Operand, kind: Kind) -> Result<Value> {
        self.read(operand, kind, 1).map(|lanes| lanes[0])
    }

    /// The first or the second double of a source.
    pub(super) fn read_double(&mut self, operand: &Operand, place: usize) -> Result<Value> {
        let lanes = self.read(operand, Kind::Double, 0b11 << (2 * place))?;
        let double = self.builder.pack(lanes[2 * place], lanes[2 * place + 1]);
        Ok(self.modify(operand, Kind::Double, double))
    }

    /// The lanes of `mask` that an operand picks from a register. What the register lacks is zero.
    pub(super) fn swizzle(&mut self, operand: &Operand, register: Lanes, mask: u8) -> Lanes {
        let mut lanes = Lanes::default();
        for lane in components(mask) {
            let value = register[operand.component(lane)].present();
            lanes[lane] = value.unwrap_or_else(|| self.builder.u32(0));
        }
        lanes
    }

    /// The components of `mask` in a register, unswizzled.
    fn read_register(&mut self, operand: &Operand, mask: u8) -> Result<Lanes> {
        match operand.file {
            File::ConstantBuffer => self.read_constant_buffer(operand, mask),
            File::ImmediateConstants => self.read_immediate_constants(operand, mask),
            File::IndexableTemp => self.read_temporary_array(operand, mask),
            File::This => self.read_this(operand),
            File::Input
            | File::InputControlPoint
            | File::OutputControlPoint
            | File::PatchConstant => self.read_varying(operand, mask),
            _ => self.read_system_register(operand.file, mask),
        }
    }

    pub(super) fn modify(&mut self, operand: &Operand, kind: Kind, mut value: Value) -> Value {
        let builder = &mut *self.builder;
        let is_integer = matches!(kind, Kind::Int | Kind::Uint);
        if operand.is_absolute() && is_integer {
            let negated = builder.negate(value);
            value = builder.binary(Op::SMax, value, negated);
        } else if operand.is_absolute() {
            value = builder.unary(Op::FAbs, value);
        }
        match (operand.is_negated(), is_integer) {
            (false, _) => value,
            (true, true) => builder.negate(value),
            (true, false) => builder.unary(Op::FNeg, value),
        }
    }

    /// One index of an operand. The decoder bounds how deep this and `read` recurse.
    pub(super) fn index(&mut self, operand: &Operand, dimension: usize) -> Result<Value> {
        let constant = self.builder.u32(operand.values[dimension]);
        match self.program.relative_index(operand, dimension) {
            Some(register) => {
                let value = self.read_scalar(register, Kind::Int)?;
                Ok(self.builder.add(value, constant))
            }
            None => Ok(constant),
        }
    }

    /// Writes the first destination, saturated if the instruction says so.
    #[inline]
    pub(super) fn write_result(
        &mut self,
        instruction: &Instruction<'_>,
        mut lanes: Lanes,
    ) -> Result<()> {
        let destination = self.destination(&instruction.operands[0])?;
        self.saturate(instruction, &mut lanes);
        self.write(destination, &lanes)
    }

    #[inline]
    pub(super) fn saturate(&mut self, instruction: &Instruction<'_>, lanes: &mut Lanes) {
        if instruction.has(fields::SATURATE) {
            for lane in lanes.iter_mut().filter(|lane| lane.is_some()) {
                *lane = self.builder.unary(Op::FSaturate, *lane);
            }
        }
    }

    /// Reads the index of a destination, which must happen before any destination is written.
    #[inline]
    pub(super) fn destination<'o>(&mut self, operand: &'o Operand) -> Result<Destination<'o>> {
        let index = match operand.file {
            File::IndexableTemp => self.index(operand, 1)?,
            File::Output => self.index(operand, 0)?,
            _ => Value::NONE,
        };
        Ok(Destination { operand, index })
    }

    /// Writes the lanes in the destination's mask.
    #[inline(always)]
    pub(super) fn write(&mut self, destination: Destination<'_>, lanes: &Lanes) -> Result<()> {
        let operand = destination.operand;
        debug_assert!(
            components(operand.written())
                .all(|lane| self.builder.type_of(lanes[lane]) == Type::B32)
        );
        match operand.file {
            File::Temp => {
                let register = self.temporary(operand)?;
                for lane in components(operand.mask) {
                    self.builder.set(register.later(lane), lanes[lane]);
                }
                Ok(())
            }
            _ => self.write_other_file(destination, lanes),
        }
    }

    #[inline(never)]
    fn write_other_file(&mut self, destination: Destination<'_>, lanes: &Lanes) -> Result<()> {
        let Destination { operand, index } = destination;
        match operand.file {
            File::Null => Ok(()),
            File::IndexableTemp => self.write_temporary_array(operand, index, *lanes),
            File::Output => self.write_output(operand, index, *lanes),
            _ => self.write_system_register(operand, *lanes),
        }
    }
}

/// A destination operand with the value of its index.
#[derive(Clone, Copy)]
pub(super) struct Destination<'o> {
    pub operand: &'o Operand,
    index: Value,
}

#[cold]
pub(super) fn undeclared(file: File, number: u32) -> Error {
    Error::malformed(format!("{}{number} is not declared", file.name()))
}
