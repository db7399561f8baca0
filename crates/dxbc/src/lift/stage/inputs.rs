//! Reads inputs, and turns the targets' built-in values into Direct3D's.

use shadelift_ir::interface::{BuiltIn, Direction, NoteKind, Slot, Stage};
use shadelift_ir::{Error, Instruction, Op, Result, Type, Value, VaryingId};

use super::register_dimension;
use crate::container::signature::Side;
use crate::decode::Operand;
use crate::isa::{File, components};
use crate::lift::arithmetic::{all_ones_if, reciprocal};
use crate::lift::operands::undeclared;
use crate::lift::{Lanes, Lifting};

/// An operation that gives all the components of a varying, with its operands.
#[derive(Clone, Copy)]
pub(super) struct Fetch<'v> {
    pub op: Op,
    pub operands: &'v [Value],
}

impl Lifting<'_> {
    /// The signature that the registers of a file belong to in this stage.
    pub(super) fn side_of(&self, file: File) -> Result<Side> {
        match (file, self.stage) {
            (_, Stage::Compute) => {}
            (File::Input, _) | (File::InputControlPoint, Stage::Hull | Stage::Domain) => {
                return Ok(Side::Input);
            }
            (File::OutputControlPoint, Stage::Hull) if self.varyings.phase_instance.is_some() => {
                return Ok(Side::Output);
            }
            (File::PatchConstant, Stage::Hull | Stage::Domain) => return Ok(Side::Patch),
            _ => {}
        }
        Err(self.unreadable(file))
    }

    fn unreadable(&self, file: File) -> Error {
        Error::malformed(format!(
            "`{}` cannot be read here in a {} shader",
            file.name(),
            self.stage.name()
        ))
    }

    pub(in crate::lift) fn read_varying(&mut self, operand: &Operand, mask: u8) -> Result<Lanes> {
        let side = self.side_of(operand.file)?;
        let vertex = match (self.vertex_count(side), operand.index_count) {
            (Some(count), 2) => {
                let vertex = self.index(operand, 0)?;
                self.builder.binary_with(Op::UMin, vertex, (count - 1).into())
            }
            (None, 1) => Value::NONE,
            _ => return Err(Error::malformed("the register has the wrong number of indices")),
        };
        let op = if side == Side::Output { Op::ReadOutput } else { Op::Input };
        self.fetch_operand(operand, mask, Fetch { op, operands: &[vertex] })
    }

    /// Fetches the register that an operand names. An index out of its range gives zeros.
    pub(super) fn fetch_operand(
        &mut self,
        operand: &Operand,
        mask: u8,
        fetch: Fetch<'_>,
    ) -> Result<Lanes> {
        let (side, dimension) = (self.side_of(operand.file)?, register_dimension(operand)?);
        if !operand.is_relative(dimension) {
            let register = operand.values[dimension];
            if !self.signature(side).has_register(register) {
                return Err(undeclared(operand.file, register));
            }
            return self.fetch_register(side, register, mask, fetch);
        }
        let index = self.index(operand, dimension)?;
        let mut lanes = [self.builder.u32(0); 4];
        for register in self.possible_registers(operand, index)? {
            let fetched = self.fetch_register(side, register, mask, fetch)?;
            let is_named = self.builder.binary_with(Op::Equal, index, register.into());
            for lane in components(mask).filter(|&lane| fetched[lane].is_some()) {
                lanes[lane] = self.builder.select(is_named, fetched[lane], lanes[lane]);
            }
        }
        Ok(lanes)
    }

    pub(super) fn fetch_register(
        &mut self,
        side: Side,
        register: u32,
        mask: u8,
        fetch: Fetch<'_>,
    ) -> Result<Lanes> {
        if side == Side::Patch && self.stage == Stage::Hull {
            return Ok(self.output_register(register, mask));
        }
        let mut lanes = Lanes::default();
        for place in self.signature(side).find(register, mask) {
            let link = self.link(side, place)?;
            let element_mask = self.signature(side).elements[place].mask;
            let tuple = self.fetch(link.varying, fetch);
            for (order, lane) in
                components(element_mask).enumerate().filter(|(_, lane)| mask >> lane & 1 != 0)
            {
                lanes[lane] =
                    self.varying_component(link.varying, tuple, (link.first + order) as u32);
            }
        }
        Ok(lanes)
    }

    fn fetch(&mut self, id: VaryingId, mut fetch: Fetch<'_>) -> Value {
        let varying = &self.builder.interface[id];
        if !matches!(fetch.op, Op::Input | Op::ReadOutput)
            && !super::pixel::is_interpolated(varying)
        {
            fetch = Fetch { op: Op::Input, operands: &[Value::NONE] };
        }
        let instruction =
            Instruction::new(fetch.op, varying.scalar.width()).with_immediate(id.0.into());
        self.builder.emit(instruction, fetch.operands)
    }

    fn varying_component(&mut self, id: VaryingId, tuple: Value, component: u32) -> Value {
        let builder = &mut *self.builder;
        let value = builder.extract(tuple, component);
        let base = match (builder.interface[id].slot, component) {
            (Slot::BuiltIn(BuiltIn::PixelPosition), 0..3) => {
                return self.position_as_declared(id, value, component);
            }
            (Slot::BuiltIn(BuiltIn::PixelPosition), 3) => {
                let value = self.position_as_declared(id, value, component);
                let builder = &mut *self.builder;
                let flags = std::mem::take(&mut builder.float_flags);
                let w = reciprocal(builder, value);
                builder.float_flags = flags;
                return w;
            }
            (Slot::BuiltIn(BuiltIn::FrontFacing), _) => return all_ones_if(builder, value),
            (Slot::BuiltIn(BuiltIn::VertexIndex), _) => BuiltIn::BaseVertex,
            (Slot::BuiltIn(BuiltIn::InstanceIndex), _) => BuiltIn::BaseInstance,
            _ => return value,
        };
        let base = builder.built_in(base, 0);
        builder.sub(value, base)
    }

    /// Reads a register that has a name of its own, such as `vThreadID`.
    pub(in crate::lift) fn read_system_register(&mut self, file: File, mask: u8) -> Result<Lanes> {
        use Stage::{Compute, Domain, Geometry, Hull, Pixel};
        let built_in = match (file, self.stage, self.varyings.phase_instance) {
            (File::ThreadId, Compute, _) => BuiltIn::GlobalId,
            (File::GroupId, Compute, _) => BuiltIn::WorkgroupId,
            (File::ThreadIdInGroup, Compute, _) => BuiltIn::LocalId,
            (File::ThreadIndexInGroup, Compute, _) => BuiltIn::LocalIndex,
            (File::PrimitiveId, Hull | Domain | Geometry | Pixel, _) => BuiltIn::PrimitiveId,
            (File::OutputControlPointId, Hull, None) | (File::GeometryInstanceId, Geometry, _) => {
                BuiltIn::InvocationId
            }
            (File::DomainPoint, Domain, _) => BuiltIn::DomainPoint,
            (File::InputCoverage, Pixel, _) => BuiltIn::SampleMask,
            (File::InnerCoverage, Pixel, _) => BuiltIn::FullyCovered,
            (File::ForkInstanceId | File::JoinInstanceId, Hull, Some(instance)) => {
                return Ok([self.builder.u32(instance); 4]);
            }
            (File::CycleCounter, ..) => {
                let cycles = self.builder.emit(Instruction::new(Op::Clock, Type::B64), &[]);
                let [low, high] = self.builder.unpack(cycles);
                return Ok([low, high, Value::NONE, Value::NONE]);
            }
            _ => return Err(self.unreadable(file)),
        };
        if built_in == BuiltIn::SampleMask && self.runs_for_each_sample() {
            let message = "`vCoverage` has only the bit of the sample that the shader runs for";
            self.builder.note(NoteKind::Approximation, message);
        }
        let varying = self.builder.built_in_varying(Direction::Input, built_in);
        let count = usize::from(self.builder.interface[varying].components);
        let mut lanes = Lanes::default();
        for lane in components(mask).filter(|&lane| lane < count || count == 1) {
            let value = self.builder.built_in(built_in, lane.min(count - 1) as u32);
            lanes[lane] = if built_in == BuiltIn::FullyCovered {
                self.builder.resize(Type::B32, value)
            } else {
                value
            };
        }
        Ok(lanes)
    }
}
