//! Seeded contents for a shader's resources: small integers where it counts, and tame floats elsewhere.

use std::collections::BTreeMap;

use shadelift::reflection::{AddressMode, Comparison, Dimension, Filter, Format, Role, Scalar};
use shadelift_ir::analysis::{Usage, Uses};
use shadelift_ir::interface::{ResourceKind, Texture as Declared};
use shadelift_ir::interpret::codec;
use shadelift_ir::{Class, Function, Op, ResourceId, Shader, TextureOperands, Type, float};

use super::Inputs;
use crate::plan::{COMMON_SAMPLES, CUBE_FACES};
use crate::{Buffer, Contents, Job, Result, Sampler, Texture};

const BUFFER_BYTES: usize = 16 << 10;
const MOST_ELEMENTS: u32 = 8;
const TEXTURE_SIZE: u32 = 8;
const SAMPLED_LEVELS: u32 = 3;
const LAYERS: u32 = 2;
const FIRST_COUNTER: u32 = 64;

/// How a texture that is filtered is filled. GPUs weigh texels to 8 bits and choose levels in their own
/// ways, so its texels lie near one colour, or that would drown a small fault.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    /// Every host filters halves, but some only to the precision of a half.
    format: Format,
    levels: u32,
    contrast: f32,
}

/// Each leaves a host less room than the one before.
pub(super) const FINISHES: [Finish; 4] = [
    Finish { format: Format::Rgba16Float, levels: SAMPLED_LEVELS, contrast: 1.0 / 16.0 },
    Finish { format: Format::Rgba32Float, levels: SAMPLED_LEVELS, contrast: 1.0 / 16.0 },
    Finish { format: Format::Rgba32Float, levels: 1, contrast: 1.0 / 64.0 },
    Finish { format: Format::Rgba32Float, levels: 1, contrast: 1.0 / 1024.0 },
];

/// SplitMix64.
pub(super) struct Random {
    state: u64,
    pub is_signed: bool,
    pub finish: Finish,
}

impl Random {
    pub fn new(inputs: Inputs) -> Self {
        Self { state: inputs.seed, is_signed: inputs.is_signed, finish: FINISHES[0] }
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % u64::from(bound)) as u32
    }

    /// Never 0. Unless it is signed, it lies between 0 and 1, so that roots and logarithms stay finite.
    pub fn float(&mut self) -> f32 {
        let scale = if self.is_signed { [1.0, 2.0, -1.0][self.below(3) as usize] } else { 1.0 };
        scale * (self.below(240) + 15) as f32 / 256.0
    }

    pub fn word(&mut self, scalar: Scalar) -> u32 {
        if scalar == Scalar::Float {
            self.float().to_bits()
        } else if self.is_signed && self.below(3) == 0 {
            0
        } else {
            self.below(8) + 1
        }
    }

    fn word_of(&mut self, meaning: Meaning) -> u32 {
        match meaning {
            Meaning::Float => self.word(Scalar::Float),
            Meaning::Integer => self.word(Scalar::Uint),
            Meaning::Zero => 0,
            Meaning::Halves => [0, 16]
                .map(|shift| (float::encode(Type::B16, self.float().into()) as u32) << shift)
                .iter()
                .sum(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Integer,
    /// The upper half of a 64-bit integer.
    Zero,
    Halves,
    Float,
}

/// What the code does with the words of a buffer: by word, and under `None` at computed offsets.
type Meanings = BTreeMap<Option<usize>, Meaning>;

/// For each instruction, whether its result goes into integer or float arithmetic.
fn classes(function: &Function) -> Vec<Option<Class>> {
    let mut classes = vec![None; function.instructions.len()];
    for (index, instruction) in function.instructions.iter().enumerate().rev() {
        let class = match (instruction.op, instruction.op.definition().operand_class) {
            (Op::Sample | Op::Gather, _) => Some(Class::Float),
            (Op::Select | Op::Phi | Op::And | Op::Or | Op::Pack, _) => classes[index],
            (Op::TexelLoad | Op::Load | Op::Atomic, _) => Some(Class::Integer),
            (_, class) => Some(class).filter(|&class| class != Class::Any),
        };
        for operand in
            function.operands(instruction).iter().filter_map(|operand| operand.instruction())
        {
            classes[operand] = classes[operand]
                .filter(|&known| known == Class::Integer)
                .or(class)
                .or(classes[operand]);
        }
    }
    classes
}

fn meanings(shader: &Shader) -> BTreeMap<ResourceId, Meanings> {
    let (function, mut all) = (shader.entry(), BTreeMap::<_, Meanings>::new());
    for (extract, class) in function.instructions.iter().zip(classes(function)) {
        let tuple =
            function.operands(extract).first().and_then(|&tuple| function.definition(tuple));
        let Some((load, class)) = tuple.filter(|tuple| tuple.op == Op::Load).zip(class) else {
            continue;
        };
        let meaning = match class {
            Class::Float if load.ty == Type::B16 => Meaning::Halves,
            Class::Float => Meaning::Float,
            _ => Meaning::Integer,
        };
        let offset = function.constant(function.operands(load)[1]);
        let word = offset.map(|offset| {
            (offset as u32 as usize + (extract.immediate * load.ty.bytes()) as usize) / 4
        });
        let meanings = all.entry(load.resource()).or_default();
        // A float that is taken for a count does more harm than the reverse.
        meanings.entry(word).and_modify(|known| *known = meaning.min(*known)).or_insert(meaning);
        if let (Some(word), Type::B64, Meaning::Integer) = (word, load.ty, meaning) {
            meanings.insert(Some(word + 1), Meaning::Zero);
        }
    }
    all
}

fn is_filtered(shader: &Shader, texture: ResourceId) -> bool {
    shader.entry().instructions.iter().any(|it| it.op == Op::Sample && it.resource() == texture)
}

fn is_compared(shader: &Shader, texture: ResourceId) -> bool {
    let function = shader.entry();
    let mut samples =
        function.instructions.iter().filter(|it| it.op.has_sampler() && it.resource() == texture);
    samples
        .any(|sample| TextureOperands::from_operands(function.operands(sample)).reference.is_some())
}

/// Hosts filter depth only as they compare it, and integers not at all.
fn reads_unfiltered(shader: &Shader, sampler: ResourceId) -> bool {
    let mut samples = shader
        .entry()
        .instructions
        .iter()
        .filter(|it| it.op.has_sampler() && it.sampler() == sampler);
    samples.any(|sample| {
        let texture = sample.resource();
        shader.interface[texture].texture().is_some_and(|it| it.depth || it.scalar != Scalar::Float)
            || is_compared(shader, texture)
    })
}

pub(super) fn add_resources(shader: &Shader, job: &mut Job, random: &mut Random) -> Result<()> {
    let (interface, usage, meanings) = (&shader.interface, Usage::of(shader), meanings(shader));
    for id in interface.resource_ids().filter(|&id| interface[id].role == Role::Source) {
        let (resource, uses) = (&interface[id], usage.resource(id));
        let has_counter = interface.find_role(&Role::Counter(resource.name.clone())).is_some();
        let names = match resource.array {
            _ if !uses.is_used && !has_counter => Vec::new(),
            None => vec![resource.name.clone()],
            Some(count) => {
                let count = if count == 0 { MOST_ELEMENTS } else { count.min(MOST_ELEMENTS) };
                (0..count).map(|index| format!("{}[{index}]", resource.name)).collect()
            }
        };
        for name in names {
            let mut buffer = |bytes: usize| {
                let meaning = |word| {
                    meanings
                        .get(&id)
                        .and_then(|all| all.get(&Some(word)).or(all.get(&None)))
                        .copied()
                };
                let words = (0..bytes.div_ceil(4))
                    .map(|word| random.word_of(meaning(word).unwrap_or(Meaning::Float)));
                let mut buffer = Buffer::words(&words.collect::<Vec<_>>());
                buffer.counter = has_counter.then_some(FIRST_COUNTER);
                buffer
            };
            match resource.kind {
                ResourceKind::UniformBuffer { size, .. } => {
                    _ = job.buffers.insert(name, buffer(size as usize))
                }
                ResourceKind::StorageBuffer { stride } => {
                    job.buffers.insert(
                        name,
                        buffer(BUFFER_BYTES.next_multiple_of(stride.unwrap_or(1).max(1) as usize)),
                    );
                }
                ResourceKind::Sampler { is_comparison } => {
                    let filters = is_comparison || !reads_unfiltered(shader, id);
                    let filter = if filters { Filter::Linear } else { Filter::Nearest };
                    let mut sampler = Sampler::new(filter, AddressMode::Repeat);
                    (sampler.mip_filter, sampler.compare) =
                        (Some(Filter::Nearest), is_comparison.then_some(Comparison::Less));
                    job.samplers.insert(name, sampler);
                }
                ResourceKind::Texture(mut declared) => {
                    declared.depth |= is_compared(shader, id);
                    declared.format =
                        job.options.resource(&resource.name).format.or(declared.format);
                    add_texture(job, name, &declared, uses, is_filtered(shader, id), random)?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// With the first finish, one that every host has for this use.
fn format_for(declared: &Declared, uses: Uses, finish: Finish) -> Format {
    declared.format.unwrap_or(match (declared.scalar, uses.is_read && uses.is_written) {
        _ if declared.depth => Format::Depth16Unorm,
        (Scalar::Sint, _) if declared.multisampled => Format::Rgba16Sint,
        (Scalar::Uint, _) if declared.multisampled => Format::Rgba16Uint,
        (Scalar::Float, true) => Format::R32Float,
        (Scalar::Sint, true) => Format::R32Sint,
        (_, true) => Format::R32Uint,
        (Scalar::Float, _) if declared.multisampled => Format::Rgba16Float,
        (Scalar::Float, _) if !declared.storage => finish.format,
        (scalar, _) => wide_format(scalar),
    })
}

pub(super) fn wide_format(scalar: Scalar) -> Format {
    match scalar {
        Scalar::Float => Format::Rgba32Float,
        Scalar::Sint => Format::Rgba32Sint,
        _ => Format::Rgba32Uint,
    }
}

pub(super) fn texels(format: Format, bytes: usize, random: &mut Random) -> Contents {
    fill(format, bytes, || [format.layout().scalar(); 4].map(|scalar| random.word(scalar)))
}

fn smooth_texels(format: Format, bytes: usize, random: &mut Random) -> Contents {
    let contrast = random.finish.contrast;
    let color: [f32; 4] = std::array::from_fn(|_| random.float());
    fill(format, bytes, || color.map(|channel| (channel + random.float() * contrast).to_bits()))
}

fn fill(format: Format, bytes: usize, mut channels: impl FnMut() -> [u32; 4]) -> Contents {
    let (layout, mut bytes) = (format.layout(), vec![0; bytes]);
    for texel in bytes.chunks_exact_mut(layout.bytes() as usize) {
        codec::encode(layout, channels(), texel);
    }
    Contents::bytes(bytes)
}

fn add_texture(
    job: &mut Job,
    name: String,
    declared: &Declared,
    uses: Uses,
    is_filtered: bool,
    random: &mut Random,
) -> Result<()> {
    let format = format_for(declared, uses, random.finish);
    if declared.dimension == Dimension::Buffer {
        job.buffers
            .insert(name, Buffer::new(texels(format, BUFFER_BYTES, random)).with_format(format));
        return Ok(());
    }
    let mut texture = Texture::new(
        format,
        &vec![TEXTURE_SIZE; declared.dimension.sizes().max(1)],
        Contents::default(),
    );
    let faces = if declared.dimension == Dimension::Cube { CUBE_FACES } else { 1 };
    texture.layers = faces * if declared.arrayed { LAYERS } else { 1 };
    texture.levels = if declared.has_levels() { random.finish.levels } else { 1 };
    texture.samples = if declared.multisampled { COMMON_SAMPLES } else { 1 };
    let bytes = texture.image(&name)?.bytes();
    texture.contents = if is_filtered && !declared.depth && declared.scalar == Scalar::Float {
        smooth_texels(format, bytes, random)
    } else {
        texels(format, bytes, random)
    };
    job.textures.insert(name, texture);
    Ok(())
}
