//! The job that runs a fixture's machine code: a program's resources in guest memory, behind the
//! descriptors and user SGPRs that RADV would give them.

use shadelift::options::{ColorTarget, Rdna2Options, Target};
use shadelift::reflection::{Binding, BindingKind, Dimension};
use shadelift::{Options, Stage};
use shadelift_run::job::{Draw, DrawShader, Face, Source};
use shadelift_run::{Buffer, Contents, Job};

use crate::fixture::{Pipeline, Shader, UserData};
use crate::{Program, Result, Variant, descriptors};

/// RADV's pointers have 32 bits, and its code supplies the rest.
const POINTER_BASE: u64 = 0xffff_8000_0000_0000;
const DESCRIPTOR_SET: u32 = 0x1_0000;
const VERTEX_BUFFERS: u32 = 0x2_0000;
const PUSH_CONSTANTS: u32 = 0x3_0000;
const GRID_SIZE: u32 = 0x4_0000;
const RING_TABLE: u32 = 0x5_0000;
const RINGS: u64 = 0x10_0000_0000;
const FIRST_RESOURCE: u64 = 0x12_3400_0000;
const FIRST_CODE: u64 = 0x7f00_0000_0000;
/// Between resources, and between programs.
const SPACING: u64 = 1 << 28;

pub(crate) fn job(program: &Program, variant: Variant, pipeline: &Pipeline) -> Result<Job> {
    let mut job = program.job.clone();
    let buffers = job.buffers.values_mut().map(|buffer| &mut buffer.address);
    let textures = job.textures.values_mut().map(|texture| &mut texture.address);
    for (number, address) in (0..).zip(buffers.chain(textures)) {
        *address = Some(FIRST_RESOURCE + number * SPACING);
    }
    if let Some(pushed) = job.buffers.get_mut("push_constants") {
        pushed.address = Some(POINTER_BASE | u64::from(PUSH_CONSTANTS));
    }
    let set = descriptor_set(&job, &program.bindings()?)?;
    job.buffers.insert("descriptor_set".into(), table(&set, DESCRIPTOR_SET));
    if let Some(workgroups) = job.workgroups {
        job.buffers.insert("grid_size".into(), table(&workgroups, GRID_SIZE));
    }
    job.samplers.clear();
    if job.draw.as_ref().is_some_and(|draw| draw.hull.is_some()) {
        add_rings(&mut job);
    }
    job.draw.iter_mut().for_each(|draw| (draw.vertex, draw.domain) = (None, None));
    for (number, shader) in (0..).zip(&pipeline.shaders) {
        let mut options = options(&job, variant, pipeline, shader)?;
        options.rdna2.get_or_insert_default().code_address = Some(FIRST_CODE + number * SPACING);
        if shader.attributes != 0 {
            let words = vertex_buffers(&job, shader.attributes)?;
            job.buffers.insert("vertex_buffers".into(), table(&words, VERTEX_BUFFERS));
        }
        match &mut job.draw {
            Some(draw) => {
                let slot = draw.stage_mut(shader.stage);
                slot.insert(DrawShader::new(shader.bytes()?)).options = Some(options);
            }
            None => (job.shader, job.options) = (Some(Source::Bytes(shader.bytes()?)), options),
        }
    }
    Ok(job)
}

/// Room for eight groups of patches, behind the two descriptors that RADV has at bytes 80 and 96.
fn add_rings(job: &mut Job) {
    let mut words = vec![0; 20];
    for (number, (name, bytes)) in
        (0..).zip([("tessellation_factors", 16 << 10), ("offchip", 256 << 10)])
    {
        let address = RINGS + number * SPACING;
        words.extend(descriptors::raw_buffer(address, bytes));
        job.buffers.insert(name.into(), Buffer::new(Contents::zeros(bytes as usize)).at(address));
    }
    job.buffers.insert("rings".into(), table(&words, RING_TABLE));
}

fn table(words: &[u32], pointer: u32) -> Buffer {
    Buffer::words(words).at(POINTER_BASE | u64::from(pointer))
}

/// The program's own options, with the state that RADV gives the shader.
fn options(job: &Job, variant: Variant, pipeline: &Pipeline, shader: &Shader) -> Result<Options> {
    let mut options = job.options.clone();
    let state: &mut Rdna2Options = options.rdna2.get_or_insert_default();
    (state.target, state.stage) = (Some(variant.target), Some(shader.stage));
    (state.wave_size, state.scratch_bytes) = (Some(shader.wave_size), Some(shader.scratch_bytes));
    state.shader_registers.clone_from(&pipeline.shader_registers);
    for low in [0x82, 0x102] {
        state.shader_registers.extend([(low, RING_TABLE), (low + 1, (POINTER_BASE >> 32) as u32)]);
    }
    state.context_registers.clone_from(&pipeline.context_registers);
    state.user_sgprs = user_sgprs(job, variant.target, shader)?;
    if let Some(draw) = job.draw.as_ref().filter(|_| shader.stage == Stage::Pixel) {
        state.color_targets = Some(color_targets(job, draw));
        options.dual_source_blending = draw.reads_second_source();
    }
    Ok(options)
}

fn color_targets(job: &Job, draw: &Draw) -> Vec<Option<ColorTarget>> {
    let second_source = draw.colors.first().filter(|_| draw.reads_second_source());
    let targets = (0..).zip(draw.colors.iter().chain(second_source)).map(|(location, name)| {
        let mut target = ColorTarget::default();
        target.location = location;
        target.scalar = job.textures.get(name.as_ref()?)?.format.layout().scalar();
        Some(target)
    });
    targets.collect()
}

fn user_sgprs(job: &Job, target: Target, shader: &Shader) -> Result<Vec<u32>> {
    let mut sgprs = vec![0; 32];
    for (data, &first) in &shader.user_data {
        let words = match (data, &job.draw) {
            (UserData::DescriptorSet, _) => vec![DESCRIPTOR_SET],
            (UserData::PushConstants, _) => vec![PUSH_CONSTANTS],
            (UserData::InlinePushConstants, _) => {
                let pushed =
                    job.buffers["push_constants"].contents.load("push_constants", &job.folder)?;
                let words = (0..).zip(pushed.as_chunks().0);
                let read = words.filter(|(index, _)| shader.pushed_words >> index & 1 == 1);
                read.map(|(_, word)| u32::from_le_bytes(*word)).collect()
            }
            (UserData::VertexBuffers, _) => vec![VERTEX_BUFFERS],
            (UserData::CullingSettings, Some(draw)) => vec![culling_settings(draw)],
            (UserData::Viewport, Some(draw)) => viewport(job, draw),
            _ if target == Target::Gfx1013 => vec![GRID_SIZE, (POINTER_BASE >> 32) as u32],
            _ => job.workgroups.unwrap_or_default().to_vec(),
        };
        sgprs[first.into()..][..words.len()].copy_from_slice(&words);
    }
    Ok(sgprs)
}

/// As `radv_get_ngg_culling_settings` makes them for a viewport whose height is negative.
fn culling_settings(draw: &Draw) -> u32 {
    const SMALL_PRIMITIVES: u32 = 1 << 3 | (-8_i32 as u32) << 24;
    let faces = draw.cull.map_or(0, |face| if face == Face::Front { 1 } else { 2 });
    faces | u32::from(!draw.counter_clockwise) << 2 | SMALL_PRIMITIVES
}

/// Its scale and its offset, with y mirrored to make the scale positive.
fn viewport(job: &Job, draw: &Draw) -> Vec<u32> {
    let mut targets = draw.colors.iter().flatten().chain(draw.depth.iter().map(|it| &it.texture));
    let size = targets.find_map(|name| job.textures.get(name)?.size.first_chunk().copied());
    let [x, y] = size.unwrap_or([0; 2]).map(|size| size as f32 / 2.0);
    [x, y, x, -y].map(f32::to_bits).to_vec()
}

fn place_of(job: &Job, name: &str) -> Result<(u64, u32)> {
    let buffer = job.buffers.get(name).ok_or_else(|| format!("the job has no buffer `{name}`"))?;
    Ok((buffer.address.unwrap_or_default(), buffer.contents.load(name, &job.folder)?.len() as u32))
}

fn vertex_buffers(job: &Job, locations: u32) -> Result<Vec<u32>> {
    let mut attributes: Vec<_> = job.draw.iter().flat_map(|draw| &draw.attributes).collect();
    attributes.retain(|attribute| locations >> attribute.location & 1 == 1);
    attributes.sort_by_key(|attribute| attribute.location);
    let mut words = Vec::new();
    for attribute in attributes {
        let (address, bytes) = place_of(job, &attribute.buffer)?;
        words.extend(descriptors::vertex_buffer(address, bytes, attribute.stride()));
    }
    Ok(words)
}

/// Laid out as by `radv_CreateDescriptorSetLayout`.
fn descriptor_set(job: &Job, bindings: &[Vec<Binding>]) -> Result<Vec<u32>> {
    let mut set = Vec::new();
    for parts in bindings {
        for index in 0..parts[0].count.unwrap_or(1) {
            let mut element = Vec::new();
            for part in parts {
                let name =
                    part.count.map_or(part.name.clone(), |_| format!("{}[{index}]", part.name));
                // A combined sampler ends its 96 bytes.
                element.resize(if element.is_empty() { 0 } else { 20 }, 0);
                element.extend(descriptor(job, &name, part.kind)?);
            }
            let alignment = element.len().min(8);
            set.resize(set.len().next_multiple_of(alignment), 0);
            set.extend(element);
        }
    }
    Ok(set)
}

fn descriptor(job: &Job, name: &str, kind: BindingKind) -> Result<Vec<u32>> {
    let missing = || format!("the job lacks `{name}`, or its format");
    match kind {
        BindingKind::Sampler { .. } => {
            Ok(descriptors::sampler(job.samplers.get(name).ok_or_else(missing)?))
        }
        BindingKind::Texture(declared) if declared.dimension == Dimension::Buffer => {
            let (address, bytes) = place_of(job, name)?;
            descriptors::texel_buffer(address, bytes, job.buffers[name].format.ok_or_else(missing)?)
        }
        BindingKind::Texture(declared) => {
            let texture = job.textures.get(name).ok_or_else(missing)?;
            let mut words = descriptors::image(texture, &declared)?;
            // A sampled image is followed by the descriptor of its FMASK, which is null.
            words.resize(if declared.storage { 8 } else { 16 }, 0);
            Ok(words)
        }
        _ => place_of(job, name).map(|(address, bytes)| descriptors::raw_buffer(address, bytes)),
    }
}
