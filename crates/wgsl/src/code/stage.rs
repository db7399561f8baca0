//! Outputs, discarding, and subgroup operations.

use shadelift_ir::interface::{BuiltIn, Slot};
use shadelift_ir::options::Feature;
use shadelift_ir::{Instruction, Op, Reduction, Result};

use super::Body;
use super::values::{Level, component};
use crate::plan::operand_kind;
use crate::scalar::Kind;
use crate::{declare, inexpressible, ports};

/// No subgroup is larger, and WGSL refuses a constant lane past it.
const MOST_LANES: u64 = 128;

impl Body<'_, '_> {
    pub(super) fn begin_entry_point(&mut self) {
        if declare::has_outputs(self.interface) {
            self.text.end("  var output: Output;");
        }
    }

    pub(super) fn output(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        let id = instruction.varying();
        let (varying, name) = (&self.interface[id], self.module.names.varying(id));
        let (port, first) =
            (self.module.types.port(id), usize::from(ports::first_component(varying)));
        if !declare::is_declared(varying) {
            return Ok(());
        }
        let values = &self.function.operands(instruction)[1..];
        let written = values.iter().enumerate().filter(|(_, value)| value.is_some());
        let is_array = varying.slot == Slot::BuiltIn(BuiltIn::ClipDistance);
        let is_whole = written.clone().count() == usize::from(varying.components);
        if is_whole && !is_array && !port.is_shared && first == 0 {
            let padding = usize::from(port.width) - values.len();
            self.line(index).push("output.").push(name).push(" = ");
            if padding > 0 {
                self.text.push(port.kind.vector(port.width.into())).push("(");
            }
            self.vector(values, port.kind)?;
            for _ in 0..padding {
                self.text.push(", ");
                self.literal(0, port.kind, Level::Any);
            }
            self.text.end(if padding > 0 { ");" } else { ";" });
            return Ok(());
        }
        for (position, &value) in written {
            self.line(index).push("output.").push(name);
            if is_array {
                self.text.push("[").number(position as u32).push("]");
            } else {
                self.text.push(component(first + position)?);
            }
            self.text.push(" = ");
            self.value(value, port.kind, Level::Any)?;
            self.text.end(";");
        }
        Ok(())
    }

    pub(super) fn demote(&mut self, index: usize) -> Result<()> {
        self.line(index).end("discard;");
        Ok(())
    }

    pub(super) fn subgroup(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        self.module.require(Feature::Subgroups, "an operation across lanes")?;
        if self.interface.stage == shadelift_ir::interface::Stage::Vertex {
            return Err(inexpressible("subgroup operations in vertex shaders"));
        }
        let operands = self.function.operands(instruction);
        let (name, kind) = match instruction.op {
            Op::Ballot => ("subgroupBallot", Kind::Bool),
            Op::Shuffle => ("subgroupShuffle", self.plan.kinds[index]),
            Op::ReadFirstLane => ("subgroupBroadcastFirst", self.plan.kinds[index]),
            _ => (
                reduction_name(instruction)?,
                operand_kind(self.function, &self.plan.kinds, instruction),
            ),
        };
        self.text.push(name).push("(");
        self.argument(operands[0], kind)?;
        if let Some(&lane) = operands.get(1) {
            self.text.push(", ");
            match self.function.constant(lane) {
                Some(lane) => {
                    self.text.unsigned((lane % MOST_LANES) as u32);
                }
                None => self.argument(lane, Kind::U32)?,
            }
        }
        self.text.push(")");
        if instruction.op == Op::Ballot {
            self.text.push(component(instruction.immediate as usize)?);
        }
        Ok(())
    }
}

fn reduction_name(instruction: &Instruction) -> Result<&'static str> {
    let combine =
        Reduction::from_immediate(instruction.immediate).map_or(instruction.op, |it| it.0);
    Ok(match (instruction.op, combine) {
        (Op::Reduce, Op::Add | Op::FAdd) => "subgroupAdd",
        (Op::Reduce, Op::Mul | Op::FMul) => "subgroupMul",
        (Op::Reduce, Op::And) => "subgroupAnd",
        (Op::Reduce, Op::Or) => "subgroupOr",
        (Op::Reduce, Op::Xor) => "subgroupXor",
        (Op::Reduce, Op::UMin | Op::SMin | Op::FMin) => "subgroupMin",
        (Op::Reduce, Op::UMax | Op::SMax | Op::FMax) => "subgroupMax",
        (Op::InclusiveScan, Op::Add | Op::FAdd) => "subgroupInclusiveAdd",
        (Op::InclusiveScan, Op::Mul | Op::FMul) => "subgroupInclusiveMul",
        (Op::ExclusiveScan, Op::Add | Op::FAdd) => "subgroupExclusiveAdd",
        (Op::ExclusiveScan, Op::Mul | Op::FMul) => "subgroupExclusiveMul",
        _ => return Err(inexpressible(format_args!("subgroup scan with `{}`", combine.name()))),
    })
}
