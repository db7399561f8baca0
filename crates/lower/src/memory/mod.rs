//! Byte-addressed memory becomes arrays of words.
//!
//! Afterwards no `load`, `store` or `atomic` is left: only element operations, in range unless the host
//! checks them, and atomics that the host has.

mod addresses;
pub(crate) mod atomics;
mod bytes;
pub(crate) mod fences;
mod homes;
pub(crate) mod proofs;
pub(crate) mod unroll;
mod words;

use shadelift_ir::options::{Feature, Features};
use shadelift_ir::rewrite::Pass;
use shadelift_ir::{BarrierScope, Builder, Instruction, Op, OpSet, Result, Shader, Value};

use crate::Context;
use homes::Homes;

pub(crate) struct Memory<'a> {
    homes: Homes,
    host: &'a shadelift_ir::Host,
    is_strict: bool,
    pub used: Features,
}

impl<'a> Memory<'a> {
    /// Settles where each resource lives, and gives the pass unless it has no work.
    pub fn for_shader(shader: &mut Shader, context: &mut Context<'a>) -> Result<Option<Self>> {
        if !shader.census().has_any(&[Op::Load, Op::Store, Op::Atomic]) {
            return Ok(None);
        }
        let homes = Homes::choose(shader, context)?;
        Ok(Some(Self {
            homes,
            host: context.host,
            is_strict: context.options.strict,
            used: Features::default(),
        }))
    }

    /// Whether the host has `feature`, on which the output then relies.
    fn take(&mut self, feature: Feature) -> bool {
        let is_present = self.host.has(feature);
        self.used.set(feature, is_present);
        is_present
    }
}

impl Pass for Memory<'_> {
    fn operations(&self) -> OpSet {
        const { OpSet::of(&[Op::Load, Op::Store, Op::Atomic, Op::Barrier]) }
    }

    fn keeps_variables(&self) -> bool {
        self.homes.has_values()
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let scope = BarrierScope(instruction.immediate);
        Ok(match instruction.op {
            Op::Load => Some(self.load(builder, instruction, operands)),
            Op::Store => {
                self.store(builder, instruction, operands);
                Some(Value::NONE)
            }
            Op::Atomic => Some(self.atomic(builder, instruction, operands)?),
            Op::Barrier
                if self.homes.has_spilled && scope.contains(BarrierScope::SHARED_MEMORY) =>
            {
                builder.barrier(scope | BarrierScope::RESOURCES);
                Some(Value::NONE)
            }
            _ => None,
        })
    }
}
