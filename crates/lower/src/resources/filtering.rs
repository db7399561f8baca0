//! Filters and compares in the shader, where the host's samplers cannot.
//!
//! That is a comparison on a colour texture; and on WebGPU, a filter on depth or on a format that has
//! none, a comparison that is not at the first level, and a border colour. Each texel is read through a
//! second sampler that takes the nearest one, so the host still does the addressing. The state of the
//! source's sampler is run-time data, unless it is part of the shader.

use rustc_hash::FxHashMap;
use shadelift_ir::interface::{
    AddressMode, Dimension, Format, NoteKind, Resource, ResourceKind, Role, RuntimeValue,
    SamplerState,
};
use shadelift_ir::options::{Api, Feature};
use shadelift_ir::rewrite::{self, Pass};
use shadelift_ir::{
    Builder, Error, Flags, Function, Host, Instruction, Interface, Op, OpSet, Options, ResourceId,
    Result, Shader, TextureOperands, Type, Value,
};

use super::footprint::{Footprint, lerp};
use super::{Access, TILES_ARE_MAPPED, borders, components, facts, sampling};
use crate::Context;

type Texel = [Value; 4];

pub(crate) fn run(shader: &mut Shader, context: &mut Context<'_>) -> Result<()> {
    if !shader.census().has_any(&[Op::Sample, Op::Gather]) {
        return Ok(());
    }
    let (host, options, entry) = (context.host, context.options, shader.entry());
    let mut pass = Filtering { host, options, nearest: FxHashMap::default() };
    if entry.landmarks().any(|it| pass.is_needed(&shader.interface, entry, it, entry.operands(it)))
    {
        super::declarations::mark_compared(shader);
        rewrite::apply(shader, context.builder, &mut pass)?;
    }
    Ok(())
}

struct Filtering<'a> {
    host: &'a Host,
    options: &'a Options,
    /// The second sampler of each.
    nearest: FxHashMap<ResourceId, ResourceId>,
}

/// One sample or gather, taken apart.
struct Taps {
    /// With the second sampler, and with no reference.
    access: Access,
    /// See [`RuntimeValue::SamplerModes`].
    modes: Value,
    reference: Value,
    /// The sampler, if its border colour is the shader's to supply.
    bordered: Option<SamplerState>,
}

impl Filtering<'_> {
    fn lost_border(&self, sampler: &Resource, dimension: Dimension) -> Option<SamplerState> {
        borders::bordered(sampler)
            .filter(|_| !self.host.has(Feature::BorderColors) && dimension != Dimension::Cube)
    }

    fn is_needed(
        &self,
        interface: &Interface,
        function: &Function,
        instruction: &Instruction,
        operands: &[Value],
    ) -> bool {
        if !matches!(instruction.op, Op::Sample | Op::Gather) {
            return false;
        }
        let (texture, sampler) =
            (&interface[instruction.resource()], &interface[instruction.sampler()]);
        let (operands, is_gather) =
            (TextureOperands::from_operands(operands), instruction.op == Op::Gather);
        let border = texture.texture().and_then(|it| self.lost_border(sampler, it.dimension));
        if operands.reference.is_none() {
            let is_refused = self.host.api == Api::WebGpu
                && self.options.sampler_filters(sampler) == Some(true)
                && !self.options.may_be_filtered(texture);
            return is_refused
                || border.is_some_and(|state| is_gather || borders::needs_taps(&state));
        }
        let is_plain = [operands.bias, operands.gradient_x[0], operands.minimum_level]
            == [Value::NONE; 3]
            && (operands.level.is_none() || function.constant(operands.level) == Some(0));
        self.options.holds_depth(texture) == Some(false)
            || border.is_some()
            || !(is_plain || self.host.has(Feature::GeneralComparisons))
    }

    fn nearest_sampler(&mut self, builder: &mut Builder, id: ResourceId) -> ResourceId {
        let has_borders = self.host.has(Feature::BorderColors);
        *self.nearest.entry(id).or_insert_with(|| {
            let original = &builder.interface[id];
            let kind = ResourceKind::Sampler { is_comparison: false };
            let mut sampler = Resource::new(format!("{}_nearest", original.name), kind);
            sampler.role = match facts::static_state(original).map(SamplerState::nearest) {
                Some(state) if has_borders => Role::StaticSampler(state),
                Some(state) => Role::StaticSampler(borders::clamped(state)),
                None => Role::NearestSampler(facts::source_name(original)),
            };
            builder.add_resource(sampler)
        })
    }

    /// The level of detail that the source's sampler would arrive at.
    fn level(&self, builder: &mut Builder, source: &mut Access) -> Value {
        let sampler = source.instruction.sampler();
        let mut level = sampling::make_level_explicit(builder, source);
        if self.host.api != Api::WebGpu {
            let bias = facts::sampler_word(builder, sampler, RuntimeValue::SamplerBias);
            level = builder.binary(Op::FAdd, level, bias);
        }
        if let Some(least) = source.operands.minimum_level.present() {
            level = builder.binary(Op::FMax, level, least);
        }
        facts::within_levels_of(builder, sampler, level)
    }

    /// Formats that hold fractions clamp it.
    fn reference(&self, builder: &mut Builder, source: &Access) -> Value {
        let Some(reference) = source.operands.reference.present() else { return Value::NONE };
        let id = source.instruction.resource();
        let format = self.options.facts(&builder.interface[id]).format.or(source.texture.format);
        let is_clamped = facts::has_trait(builder, id, format, Format::IS_UNORM);
        let clamped = builder.unary(Op::FSaturate, reference);
        builder.select(is_clamped, clamped, reference)
    }
}

impl Pass for Filtering<'_> {
    fn operations(&self) -> OpSet {
        OpSet::between(Op::Sample, Op::Gather)
    }

    fn replace(
        &mut self,
        builder: &mut Builder,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Option<Value>> {
        if !self.is_needed(&builder.interface, builder.function(), instruction, operands) {
            return Ok(None);
        }
        let (texture, sampler) = (instruction.resource(), instruction.sampler());
        if builder.interface[sampler].array.is_some() {
            return Err(Error::unsupported(format!(
                "the host cannot compare `{}`, and the shader cannot through an array of samplers",
                builder.interface[texture].name
            )));
        }
        builder.float_flags = Flags::CONTRACT;
        let mut source = Access::new(builder, instruction, operands);
        let TextureOperands { texture_index, coordinates, layer, offsets, sample, .. } =
            source.operands;
        let mut access = source;
        access.operands = TextureOperands {
            texture_index,
            coordinates,
            layer,
            offsets,
            sample,
            ..Default::default()
        };
        access.instruction = instruction.on(texture, self.nearest_sampler(builder, sampler).0);
        access.instruction.flags = instruction.flags.without(Flags::RESIDENCY);
        let reference = self.reference(builder, &source);
        let modes = match instruction.op == Op::Sample || reference.is_some() {
            true => facts::sampler_word(builder, sampler, RuntimeValue::SamplerModes),
            false => Value::NONE,
        };
        let bordered = self.lost_border(&builder.interface[sampler], source.texture.dimension);
        let taps = Taps { access, modes, reference, bordered };
        let [red, green, blue, alpha] = if instruction.op == Op::Gather {
            taps.gather(builder)
        } else {
            let level = self.level(builder, &mut source);
            taps.sample(builder, level)
        };
        if instruction.flags.contains(Flags::RESIDENCY) {
            builder.note(NoteKind::Approximation, TILES_ARE_MAPPED);
        }
        let (all, count) = (
            [red, green, blue, alpha, builder.u32(1)],
            builder.interface.tuple_length(instruction, operands),
        );
        Ok(Some(builder.bundle(&all[..count])))
    }
}

impl Taps {
    fn has_mode(&self, builder: &mut Builder, bit: u32) -> Value {
        let masked = builder.binary_with(Op::And, self.modes, bit.into());
        builder.is_not_zero(masked)
    }

    /// What one channel of a texel counts for: the border's outside the texture, and 1 or 0 if it is compared.
    fn settle(
        &self,
        builder: &mut Builder,
        mut value: Value,
        channel: usize,
        is_inside: Value,
    ) -> Value {
        if let Some(state) = self.bordered {
            let border = borders::color(builder, &state, self.access.texture.scalar, channel);
            value = builder.select(is_inside, value, border);
        }
        if self.reference.is_none() {
            return value;
        }
        // The three bits of a comparison say whether it passes for less, for equal and for greater.
        let [less, equal, greater] = [0, 1, 2]
            .map(|bit| self.has_mode(builder, 1 << (SamplerState::COMPARISON_SHIFT + bit)));
        let mut passes = builder.and(less, greater);
        for (op, left, right, answer) in [
            (Op::FLess, self.reference, value, less),
            (Op::FEqual, self.reference, value, equal),
            (Op::FLess, value, self.reference, greater),
        ] {
            let holds = builder.binary(op, left, right);
            passes = builder.select(holds, answer, passes);
        }
        let one = builder.f32(1.0);
        builder.keep_if(passes, one)
    }

    fn border_axes(&self) -> [bool; 3] {
        self.bordered.map_or([false; 3], |state| state.address.map(|it| it == AddressMode::Border))
    }

    fn gather(&self, builder: &mut Builder) -> Texel {
        const CORNERS: [usize; 4] = [0b10, 0b11, 0b01, 0b00];
        let (first_level, is_linear) = (builder.u32(0), builder.bool(true));
        let footprint = Footprint::new(builder, &self.access, first_level, is_linear);
        let channel = builder.as_constant(self.access.operands.sample).unwrap_or(0) as usize;
        let gathered = self.access.emit(builder);
        std::array::from_fn(|position| {
            let value = builder.extract(gathered, position as u32);
            let is_inside = footprint.is_inside(builder, CORNERS[position], self.border_axes());
            self.settle(builder, value, channel, is_inside)
        })
    }

    fn sample(&self, builder: &mut Builder, level: Value) -> Texel {
        let (zero, half) = (builder.f32(0.0), builder.f32(0.5));
        let [magnifies, minifies, blends] =
            SamplerState::LINEAR_BITS.map(|bit| self.has_mode(builder, bit));
        let is_small = builder.binary(Op::FLess, zero, level);
        let is_linear = builder.select(is_small, minifies, magnifies);
        let level = sampling::within_levels(builder, &self.access, level);
        let raised = builder.binary(Op::FAdd, level, half);
        let unrounded = builder.select(blends, level, raised);
        let first = builder.unary(Op::FFloor, unrounded);
        let fraction = builder.binary(Op::FSub, level, first);
        let fraction = builder.keep_if(blends, fraction);
        let first = builder.convert(Op::FToUnsigned, Type::B32, first);
        let near = self.sample_level(builder, first, is_linear);
        let result = near.map(|channel| builder.variable(channel));
        let has_second = builder.binary(Op::FLess, zero, fraction);
        builder.when(has_second, |builder| {
            let second = builder.binary_with(Op::Add, first, 1);
            let far = self.sample_level(builder, second, is_linear);
            for channel in 0..4 {
                let blended = lerp(builder, near[channel], far[channel], fraction);
                builder.set(result[channel], blended);
            }
        });
        result.map(|channel| builder.get(channel))
    }

    fn sample_level(&self, builder: &mut Builder, level: Value, is_linear: Value) -> Texel {
        let footprint = Footprint::new(builder, &self.access, level, is_linear);
        let mut tap = self.access;
        tap.operands.offsets = Default::default();
        tap.operands.level = builder.convert(Op::UnsignedToF, Type::B32, level);
        footprint.weigh(builder, |builder, corner| {
            tap.operands.coordinates = footprint.coordinates(builder, corner);
            let (texel, is_inside) =
                (tap.emit(builder), footprint.is_inside(builder, corner, self.border_axes()));
            let channels: Texel = components(builder, texel, 4);
            std::array::from_fn(|channel| match self.reference.is_some() {
                true => self.settle(builder, channels[0], 0, is_inside),
                false => self.settle(builder, channels[channel], channel, is_inside),
            })
        })
    }
}
