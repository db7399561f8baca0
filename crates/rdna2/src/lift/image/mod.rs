//! Image instructions. The binding has the descriptor's shape, and the shader applies its channel
//! selects, so the host's view needs none.

mod binding;
mod cubes;
mod fetch;
mod filter;
mod float;
mod operands;
mod ray;
mod sampling;
mod shapes;
mod texels;

pub(super) use cubes::Cubes;
use shadelift_ir::interface::Scalar;
use shadelift_ir::{Builder, Error, Op, Result, Type as Width, Value};

use super::Wave;
use super::access::{Data, NO_DATA, choose};
use super::atomics::Atomic;
use crate::analysis::Fact;
use crate::decode::{Image, Instruction};
use crate::opcodes::{Meaning, Texel, Type};
use crate::resources::image::is_wide;
use crate::semantics::join_halves;
use binding::Bound;
use operands::Lookup;

/// One instruction, with all that it reads from registers.
struct Request<'a> {
    texel: Texel,
    extras: u16,
    fields: &'a Image,
    atomic: Option<Atomic>,
    lookup: Lookup,
    /// The registers that it stores, or that hold an atomic's operands.
    data: Data,
    active: Value,
}

impl Wave<'_, '_> {
    pub(super) fn image(
        &mut self,
        instruction: &Instruction,
        fields: &Image,
        fact: Option<Fact>,
    ) -> Result<()> {
        let Meaning::Image(texel, extras) = instruction.opcode.meaning else { return Ok(()) };
        if let Texel::IntersectRay(pointer_words) = texel {
            self.intersect_ray(fields, pointer_words);
            return Ok(());
        }
        let numbers = self.program.analysis.sources.images.numbers(instruction, fact);
        let (image, sampler) = numbers.ok_or_else(|| {
            Error::unsupported(
                "the image or the sampler cannot be traced to the user SGPRs, or to one table that they lead to",
            )
        })?;
        let bindings = self.bind_image(fields, image, sampler)?;
        let writes = matches!(texel, Texel::Store | Texel::Atomic(_));
        // The status register is written only on a miss, and every page is resident.
        let count = u32::from(fields.data_count) - u32::from(fields.status);
        let mut words =
            [0, 1, 2, 3].map(|index| if index < count { self.builder.u32(0) } else { Value::NONE });
        let (zeros, active, mut exists) = (words, self.active(), self.builder.bool(true));
        let atomic = self.texel_atomic(texel, instruction.opcode.result, fields);
        let data = if writes { self.vector_words(fields.data, count) } else { NO_DATA };
        for (is_it, bound) in &bindings {
            let lookup = self.lookup(fields, texel, extras, bound);
            let active = self.builder.and(active, bound.exists);
            let request = Request { texel, extras, fields, atomic, lookup, data, active };
            words =
                choose(self.builder, *is_it, |builder| request.perform(builder, bound), |_| words);
            exists = bound.exists;
        }
        for (word, zero) in words.iter_mut().zip(zeros).filter(|(word, _)| word.is_some()) {
            *word = self.builder.select(exists, *word, zero.present().unwrap_or(*word));
        }
        let count = match texel {
            Texel::Store => return Ok(()),
            Texel::Atomic(_) if !fields.cache.coherent => return Ok(()),
            Texel::Atomic(update) => 1 + usize::from(is_wide(fields, update)),
            _ => count as usize,
        };
        self.set_vectors(fields.data, &words[..count]);
        Ok(())
    }

    /// `kind` is that of an operand of 32 bits.
    fn texel_atomic(&mut self, texel: Texel, kind: Option<Type>, fields: &Image) -> Option<Atomic> {
        let Texel::Atomic(update) = texel else { return None };
        let kind = match kind.unwrap_or(Type::U32) {
            kind if !is_wide(fields, update) => kind,
            Type::F32 => Type::F64,
            Type::I32 => Type::I64,
            _ => Type::U64,
        };
        Some(self.atomic(update, kind))
    }
}

impl Request<'_> {
    /// Gives the registers that the instruction returns.
    fn perform(&self, builder: &mut Builder, bound: &Bound) -> Data {
        let (channels, scalar) = match self.texel {
            Texel::Store | Texel::Atomic(_) => {
                return choose(
                    builder,
                    self.active,
                    |builder| self.write(builder, bound),
                    |_| NO_DATA,
                );
            }
            Texel::Size => {
                (bound.query(builder, self.fields.shape, self.lookup.operands.level), Scalar::Uint)
            }
            Texel::Level => (sampling::levels(builder, bound, &self.lookup), Scalar::Float),
            Texel::Sample => (sampling::sample(builder, bound, self.lookup), bound.scalar),
            Texel::Gather | Texel::GatherRow => (self.gather(builder, bound), bound.scalar),
            _ => (self.load(builder, bound), bound.scalar),
        };
        self.registers(builder, channels, scalar)
    }

    /// The one channel that a gather reads.
    fn only_channel(&self) -> u32 {
        self.fields.channels.trailing_zeros() % 4
    }

    /// The channels that the mask names, closed up.
    fn registers(&self, builder: &mut Builder, channels: Data, scalar: Scalar) -> Data {
        let mask = match self.texel {
            Texel::Gather | Texel::GatherRow => 0xf,
            _ => self.fields.channels.max(1),
        };
        let mut chosen =
            (0..4).filter(|channel| mask >> channel & 1 == 1).map(|channel| channels[channel]);
        [(); 4].map(|()| match chosen.next() {
            Some(low) if self.fields.half_data => {
                let op = if scalar == Scalar::Float { Op::FConvert } else { Op::Truncate };
                let high = chosen.next().unwrap_or_else(|| builder.u32(0));
                let [low, high] =
                    [low, high].map(|channel| builder.convert(op, Width::B16, channel));
                join_halves(builder, low, high)
            }
            whole => whole.unwrap_or_default(),
        })
    }
}
