//! Reads a pipeline out of RADV's own structures.
//!
//! Vulkan gives only a listing, without the constant data or any register, and a device without a GPU
//! cannot record commands. The offsets here are those of Mesa 22.3.6 on x86-64.

use std::collections::BTreeMap;

use ash::vk::{self, Handle};
use shadelift::Stage;
use shadelift::options::WaveSize;

use crate::Result;
use crate::fixture::{Pipeline, Shader, UserData};

pub(super) const VERSION: u32 = vk::make_api_version(0, 22, 3, 6);

/// In `struct radv_pipeline`.
mod pipeline {
    pub(super) const SHADERS: usize = 104;
    pub(super) const COMMANDS: [usize; 2] = [224, 248];
}

/// In `struct radv_shader`.
mod shader {
    pub(super) const SCRATCH_BYTES_PER_WAVE: usize = 60;
    pub(super) const RESOURCES_2: usize = 68;
    pub(super) const CODE: usize = 80;
    pub(super) const CODE_BYTES: usize = 88;
    pub(super) const PUSHED_WORDS: usize = 96;
    pub(super) const WAVE_SIZE: usize = 115;
    pub(super) const FIRST_SET_SGPR: usize = 120;
    pub(super) const DATA_SGPRS: usize = 184;
    pub(super) const PATCHES: usize = 236;
    pub(super) const ATTRIBUTES: usize = 468;
    pub(super) const DOMAIN: usize = 720;
    pub(super) const SPACING: usize = 724;
    pub(super) const IS_COUNTER_CLOCKWISE: usize = 728;
    pub(super) const MAKES_POINTS: usize = 729;
    pub(super) const OUTPUT_POINTS: usize = 848;
    pub(super) const HULL_LDS_GRANULES: usize = 852;
}

/// In the order of `gl_shader_stage`.
const STAGES: [Stage; 6] =
    [Stage::Vertex, Stage::Hull, Stage::Domain, Stage::Geometry, Stage::Pixel, Stage::Compute];
/// The words of `s_code_end` that RADV adds for debuggers.
const END_MARKERS: usize = 5;

#[derive(Clone, Copy)]
struct Structure(*const u8);

impl Structure {
    unsafe fn get<T>(self, offset: usize) -> T {
        unsafe { self.0.add(offset).cast::<T>().read_unaligned() }
    }

    unsafe fn words(self, offset: usize, count: usize) -> Vec<u32> {
        (0..count).map(|index| unsafe { Self(self.get(offset)).get(4 * index) }).collect()
    }
}

/// # Safety
/// `handle` is a live pipeline of the RADV of [`VERSION`].
pub(super) unsafe fn read_pipeline(handle: vk::Pipeline, patch_points: u32) -> Result<Pipeline> {
    let raw = Structure(handle.as_raw() as *const u8);
    let mut pipeline = Pipeline {
        shader_registers: Vec::new(),
        context_registers: Vec::new(),
        shaders: Vec::new(),
    };
    for offset in pipeline::COMMANDS {
        let words = unsafe { raw.words(offset + 8, raw.get::<u32>(offset) as usize) };
        pipeline.take_commands(&words);
    }
    let shaders: [Structure; 6] = unsafe { raw.get(pipeline::SHADERS) };
    for (stage, shader) in STAGES.into_iter().zip(shaders).filter(|(_, it)| !it.0.is_null()) {
        pipeline.shaders.push(unsafe { read_shader(stage, shader) }?);
    }
    if let [_, hull, domain, geometry, ..] = shaders
        && !hull.0.is_null()
    {
        let domain = if domain.0.is_null() { geometry } else { domain };
        unsafe { pipeline.add_tessellation(hull, domain, patch_points) };
    }
    Ok(pipeline)
}

unsafe fn read_shader(stage: Stage, raw: Structure) -> Result<Shader> {
    use shader::*;
    let lanes = u32::from(unsafe { raw.get::<u8>(WAVE_SIZE) });
    let own = if stage == Stage::Compute { UserData::GridSize } else { UserData::VertexBuffers };
    let places = [
        (UserData::DescriptorSet, FIRST_SET_SGPR),
        (UserData::PushConstants, DATA_SGPRS + 2),
        (UserData::InlinePushConstants, DATA_SGPRS + 2 * 2),
        (UserData::CullingSettings, DATA_SGPRS + 2 * 7),
        (UserData::Viewport, DATA_SGPRS + 2 * 8),
        (own, DATA_SGPRS + 2 * 11),
    ];
    let sgpr = |(data, offset)| Some((data, u8::try_from(unsafe { raw.get::<i8>(offset) }).ok()?));
    let count = unsafe { raw.get::<u32>(CODE_BYTES) } as usize / 4 - END_MARKERS;
    let mut code = unsafe { raw.words(CODE, count) };
    while code.pop_if(|word| *word == 0xbf9f_0000).is_some() {}
    Ok(Shader {
        stage,
        wave_size: WaveSize::try_from(lanes)?,
        scratch_bytes: unsafe { raw.get::<u32>(SCRATCH_BYTES_PER_WAVE) } / lanes,
        attributes: unsafe { raw.get(ATTRIBUTES) },
        pushed_words: unsafe { raw.get(PUSHED_WORDS) },
        user_data: BTreeMap::from_iter(places.into_iter().filter_map(sgpr)),
        code: code.iter().map(|word| format!("{word:08x}")).collect(),
    })
}

impl Pipeline {
    /// Takes the registers that PM4 packets set.
    fn take_commands(&mut self, mut words: &[u32]) {
        const SET_CONTEXT_REGISTERS: u32 = 0x69;
        const SET_SHADER_REGISTERS: u32 = 0x76;
        while let [header, rest @ ..] = words {
            let (body, later) = rest.split_at((header >> 16 & 0x3fff) as usize + 1);
            let registers = (body[0] & 0xffff..).zip(body[1..].iter().copied());
            match header >> 8 & 0xff {
                SET_CONTEXT_REGISTERS => self.context_registers.extend(registers),
                SET_SHADER_REGISTERS => self.shader_registers.extend(registers),
                _ => {}
            }
            words = later;
        }
    }

    /// The registers that RADV sets only when it records a draw.
    unsafe fn add_tessellation(&mut self, hull: Structure, domain: Structure, patch_points: u32) {
        use shader::*;
        const HULL_RESOURCES_2: u32 = 0x10b;
        const PATCH_SHAPE: u32 = 0x2d6;
        const TESSELLATOR: u32 = 0x2db;
        let [resources, lds, patches, output_points] =
            [RESOURCES_2, HULL_LDS_GRANULES, PATCHES, OUTPUT_POINTS]
                .map(|at| unsafe { hull.get::<u32>(at) });
        self.shader_registers.push((HULL_RESOURCES_2, resources | lds << 18));
        // Mesa counts triangles, quads and isolines from 1, and equal, odd and even spacing likewise.
        let kind = [0, 1, 2, 0][unsafe { domain.get::<u32>(DOMAIN) } as usize];
        let partitioning = [0, 0, 2, 3][unsafe { domain.get::<u32>(SPACING) } as usize];
        let topology = match unsafe { domain.get::<bool>(MAKES_POINTS) } {
            true => 0,
            false if kind == 0 => 1,
            false => 2 + u32::from(unsafe { domain.get::<bool>(IS_COUNTER_CLOCKWISE) }),
        };
        self.context_registers.extend([
            (PATCH_SHAPE, patches | patch_points << 8 | output_points << 14),
            (TESSELLATOR, kind | partitioning << 2 | topology << 5),
        ]);
    }
}
