//! Which resources, inputs and outputs the code really uses, and how.

use crate::{Effect, Flags, Instruction, Op, ResourceId, Shader, VaryingId};

/// What is done to one resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// Any instruction names it, if only to ask its size.
    pub is_used: bool,
    pub is_read: bool,
    pub is_written: bool,
    /// It is then also read and written.
    pub is_atomic: bool,
    pub is_volatile: bool,
    /// A sampler is applied to it.
    pub is_sampled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    resources: Vec<Uses>,
    varyings: Vec<bool>,
}

impl Usage {
    pub fn of(shader: &Shader) -> Self {
        let resources = vec![Uses::default(); shader.interface.resources.len()];
        let varyings = vec![false; shader.interface.varyings.len()];
        let mut usage = Self { resources, varyings };
        for function in &shader.functions {
            function.landmarks().for_each(|instruction| usage.record(instruction));
        }
        usage
    }

    #[inline]
    fn record(&mut self, instruction: &Instruction) {
        let (op, Self { resources, varyings }) = (instruction.op, self);
        if op.has_varying() {
            varyings[usize::from(instruction.varying().0)] = true;
        } else if op.has_resource() {
            let is_atomic = matches!(op, Op::Atomic | Op::AtomicElement | Op::TexelAtomic);
            let uses = &mut resources[usize::from(instruction.resource().0)];
            uses.is_used = true;
            uses.is_read |= is_atomic
                || op.has_sampler()
                || matches!(op, Op::Load | Op::ReadElement | Op::TexelLoad);
            uses.is_written |= op.effect() == Effect::Writes;
            uses.is_atomic |= is_atomic;
            uses.is_volatile |= instruction.flags.contains(Flags::VOLATILE);
            uses.is_sampled |= op.has_sampler();
            if op.has_sampler() {
                resources[usize::from(instruction.sampler().0)].is_used = true;
            }
        }
    }

    pub fn resource(&self, resource: ResourceId) -> Uses {
        self.resources[usize::from(resource.0)]
    }

    pub fn has_varying(&self, varying: VaryingId) -> bool {
        self.varyings[usize::from(varying.0)]
    }
}
