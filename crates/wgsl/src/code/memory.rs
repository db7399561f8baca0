//! Buffers, arrays and barriers. An array with one atomic or coherent access is atomic throughout.

use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{AtomicOp, BarrierScope, Error, Instruction, Result};

use super::Body;
use super::values::Level;
use crate::declare::{Helper, array_shape, is_in_parts, suffix};
use crate::inexpressible;
use crate::scalar::Kind;

impl Body<'_, '_> {
    /// Writes `name[element]`.
    fn element(&mut self, instruction: &Instruction) -> Result<()> {
        let is_in_parts = is_in_parts(&self.interface[instruction.resource()].kind);
        let [open, close] = if is_in_parts { ["__at(", ")"] } else { ["[", "]"] };
        self.text.push(self.module.names.resource(instruction.resource())).push(open);
        self.element_number(instruction)?;
        self.text.push(close);
        Ok(())
    }

    fn element_number(&mut self, instruction: &Instruction) -> Result<()> {
        let kind = &self.interface[instruction.resource()].kind;
        let length = array_shape(kind).ok_or_else(|| inexpressible("raw addresses"))?.length;
        let element = self.function.operands(instruction)[1];
        match self.function.constant(element).map(|number| number as u32) {
            // WGSL refuses a constant index past the end even where it is never reached, and a
            // constant from a table might make its users refuse.
            Some(number)
                if length.is_some_and(|it| number >= it)
                    || matches!(kind, ResourceKind::Table { .. }) =>
            {
                self.opaque(number, Kind::U32);
            }
            Some(number) if i32::try_from(number).is_ok() => {
                self.text.number(number);
            }
            _ => self.value(element, Kind::U32, Level::Any)?,
        }
        Ok(())
    }

    fn check_width(&self, instruction: &Instruction) -> Result<usize> {
        let shape = array_shape(&self.interface[instruction.resource()].kind);
        let width = usize::from(instruction.access().count);
        if shape.is_some_and(|shape| shape.width != width) {
            return Err(Error::internal("an access is not as wide as the elements of its array"));
        }
        Ok(width)
    }

    fn is_atomic(&self, instruction: &Instruction) -> bool {
        self.module.is_atomic(instruction.resource())
    }

    pub(super) fn read_element(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        let (width, is_atomic) = (self.check_width(instruction)?, self.is_atomic(instruction));
        let stored = self.module.types.element(instruction.resource());
        let is_cast = self.begin_cast(stored, self.plan.kinds[index], width);
        self.text.push(if is_atomic { "atomicLoad(&" } else { "" });
        self.element(instruction)?;
        self.text.push(if is_atomic { ")" } else { "" });
        self.end_cast(is_cast);
        Ok(())
    }

    pub(super) fn write_element(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        self.check_width(instruction)?;
        let [start, middle, end] = if self.is_atomic(instruction) {
            ["atomicStore(&", ", ", ");"]
        } else {
            ["", " = ", ";"]
        };
        self.line(index).push(start);
        self.element(instruction)?;
        self.text.push(middle);
        let stored = self.module.types.element(instruction.resource());
        self.value(self.function.operands(instruction)[2], stored, Level::Any)?;
        self.text.end(end);
        Ok(())
    }

    pub(super) fn atomic(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        let (op, resource) = (AtomicOp::from_detail(instruction.detail()), instruction.resource());
        let kind = self.module.types.element(resource);
        if self.plan.is_used(index) || op == AtomicOp::Load {
            self.declare(index, "let").push(" = ");
        } else {
            self.line(index);
        }
        let needs_loop = op == AtomicOp::CompareExchange
            || (matches!(op, AtomicOp::SMin | AtomicOp::SMax) && kind != Kind::I32);
        if needs_loop {
            self.module.helpers.add(Helper::Atomic(resource, op));
            self.text.push(self.module.names.resource(resource)).push(suffix(op)).push("(");
            self.element_number(instruction)?;
        } else {
            let name =
                atomic_name(op).ok_or_else(|| inexpressible(format_args!("atomic {op:?}")))?;
            self.text.push(name).push("(&");
            self.element(instruction)?;
        }
        for &operand in &self.function.operands(instruction)[2..][..op.operand_count()] {
            self.text.push(", ");
            self.argument(operand, kind)?;
        }
        self.text.end(");");
        Ok(())
    }

    /// Stands for the load at `index` and for the barriers around it.
    pub(super) fn uniform_load(&mut self, index: usize) -> Result<()> {
        self.declare(index, "let").push(" = workgroupUniformLoad(&");
        self.element(&self.function.instructions[index])?;
        self.text.end(");");
        Ok(())
    }

    pub(super) fn barrier(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        let scope = BarrierScope(instruction.immediate);
        if !self.interface.stage.has_workgroups() {
            return Err(inexpressible("barriers outside compute shaders"));
        }
        let orders_resources = scope.contains(BarrierScope::RESOURCES);
        if scope.contains(BarrierScope::SHARED_MEMORY) || !orders_resources {
            self.line(index).end("workgroupBarrier();");
        }
        if orders_resources {
            self.line(index).end("storageBarrier();");
            if self.module.helpers.shares_textures {
                self.line(index).end("textureBarrier();");
            }
        }
        Ok(())
    }
}

fn atomic_name(op: AtomicOp) -> Option<&'static str> {
    Some(match op {
        AtomicOp::Load => "atomicLoad",
        AtomicOp::Store => "atomicStore",
        AtomicOp::Exchange => "atomicExchange",
        AtomicOp::Add => "atomicAdd",
        AtomicOp::Sub => "atomicSub",
        AtomicOp::And => "atomicAnd",
        AtomicOp::Or => "atomicOr",
        AtomicOp::Xor => "atomicXor",
        AtomicOp::UMin | AtomicOp::SMin => "atomicMin",
        AtomicOp::UMax | AtomicOp::SMax => "atomicMax",
        _ => return None,
    })
}
