//! The passes that replace single instructions share one rebuild, which is all that most shaders need.
//!
//! Textures and memory are finished here. Floats and guards see only the shader's own instructions and
//! not what the others emit, so their own passes follow, and rebuild again if they find any work left.

use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{Builder, Function, Instruction, Op, OpSet, Result, Shader, Value};

use crate::Context;
use crate::memory::Memory;
use crate::numbers::floats::Floats;
use crate::numbers::gaps;
use crate::numbers::guards::Guards;
use crate::resources::Textures;

struct Together<'a> {
    textures: Option<Textures<'a>>,
    memory: Option<Memory<'a>>,
    /// Absent under `strict`, where a second pass over floats would flush them twice.
    numbers: Option<(Floats, Guards)>,
}

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    let mut textures = Textures::for_shader(shader, context)?;
    if let Some(mut textures) = textures.take_if(|textures| textures.emits_memory_accesses()) {
        rewrite::apply(shader, context.builder, &mut textures)?;
        context.rely_on(textures.used);
    }
    let memory = Memory::for_shader(shader, context)?;
    if textures.is_none() && memory.is_none() {
        return Ok(());
    }
    let numbers =
        (!context.options.strict).then(|| (Floats::new(shader, context), Guards::new(context)));
    if numbers.as_ref().is_some_and(|(_, guards)| guards.hides_gaps(shader)) {
        gaps::note_singles(shader, context.host);
    }
    let mut pass = Together { textures, memory, numbers };
    rewrite::apply(shader, context.builder, &mut pass)?;
    let used = [pass.textures.map(|pass| pass.used), pass.memory.map(|pass| pass.used)];
    used.into_iter().flatten().for_each(|features| context.rely_on(features));
    Ok(())
}

impl Pass for Together<'_> {
    fn operations(&self) -> OpSet {
        const TEXTURES: OpSet = OpSet::between(Op::Sample, Op::TextureSamples);
        self.numbers
            .as_ref()
            .map_or(OpSet::EMPTY, |(floats, guards)| floats.operations().union(guards.operations()))
            .union(TEXTURES.when(self.textures.is_some()))
            .union(self.memory.as_ref().map_or(OpSet::EMPTY, Pass::operations))
    }

    #[inline]
    fn may_replace(&self, function: &Function, instruction: &Instruction) -> bool {
        let is_number = |(floats, guards): &(Floats, Guards)| {
            guards.may_replace(function, instruction) || floats.may_replace(function, instruction)
        };
        !instruction.op.is_arithmetic() || self.numbers.as_ref().is_some_and(is_number)
    }

    fn keeps_variables(&self) -> bool {
        self.memory.as_ref().is_some_and(Pass::keeps_variables)
    }

    #[inline]
    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        let (op, function) = (instruction.op, builder.function());
        match self {
            Self { textures: Some(textures), .. } if op.is_texture() => {
                textures.replace(builder, instruction, operands)
            }
            Self { memory: Some(memory), .. } if op.has_resource() || op == Op::Barrier => {
                memory.replace(builder, instruction, operands)
            }
            Self { numbers: Some((floats, _)), .. }
                if floats.changes(function, instruction, operands) =>
            {
                floats.replace(builder, instruction, operands)
            }
            Self { numbers: Some((_, guards)), .. }
                if guards.needs_early(function, instruction, operands) =>
            {
                guards.replace(builder, instruction, operands)
            }
            _ => Ok(None),
        }
    }
}
