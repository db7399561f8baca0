//! A job made ready for any device: its shaders translated, and memory for all that reflection asks for.
//!
//! Every role, name and padding rule is settled here, so a device only copies blocks in, binds views of
//! them, runs, and copies them out.

mod bind;
mod draw;
mod emulator;
mod guest;
mod guest_images;
mod memory;
pub(crate) mod ready;
mod shaders;
mod targets;
mod transfers;

use std::ffi::CString;
use std::ops::Range;

pub(crate) use draw::BoundDraw;
pub(crate) use emulator::HostWork;
use guest_images::GuestView;
use memory::Memory;
use shadelift::options::Api;
use shadelift::reflection::{Binding, BindingKind, Dimension, Format, SamplerState, Slot, Texture};
use shadelift::{Code, Host, Reflection, Stage, Translator};
use shadelift_ir::Shader;
use shadelift_ir::interpret::Image;
pub(crate) use targets::Shape;
use transfers::Transfers;

use crate::{Error, Job, Outcome, Result};

pub(crate) const CUBE_FACES: u32 = 6;
/// The sample count that every device has.
pub(crate) const COMMON_SAMPLES: u32 = 4;

/// What a device runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    LiftedIr,
    LoweredIr,
    Code,
}

pub(crate) enum Program {
    Ir(Box<Shader>),
    Code(Code),
    /// A SPIR-V module that the job brings.
    Ready {
        words: Vec<u32>,
        entry: CString,
    },
}

/// The contents of one buffer or texture of the device. A buffer has whole words, and at least one.
pub(crate) struct Block {
    pub bytes: Vec<u8>,
    pub texture: Option<TextureUse>,
}

/// How the shaders use a texture.
#[derive(Clone, Copy)]
pub(crate) struct TextureUse {
    pub image: Image,
    pub dimension: Dimension,
    pub is_sampled: bool,
    pub is_storage: bool,
    pub is_target: bool,
    pub partner: Partner,
}

/// A device keeps depth and stencil in one texture, which the depth's block owns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Partner {
    None,
    /// This is the depth.
    Stencil,
    /// This is the stencil, and that block the depth.
    Depth(usize),
}

impl TextureUse {
    fn new(image: Image, dimension: Dimension) -> Self {
        let ([is_sampled, is_storage, is_target], partner) = ([false; 3], Partner::None);
        Self { image, dimension, is_sampled, is_storage, is_target, partner }
    }

    /// The levels and layers of a view that a shader declares like this.
    pub fn visible_to(&self, declared: &Texture) -> (u32, u32) {
        let faces = if declared.dimension == Dimension::Cube { CUBE_FACES } else { 1 };
        let levels = if declared.storage { 1 } else { self.image.levels };
        (levels, if declared.arrayed { self.image.layers } else { faces })
    }
}

/// Some bytes of a block.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub block: usize,
    pub range: Range<usize>,
}

/// What one descriptor holds.
#[derive(Clone, Debug)]
pub(crate) enum View {
    Buffer(Span),
    TexelBuffer(Span, Format),
    Texture(usize),
    Sampler(SamplerState),
}

/// One shader, with all that it is given.
pub(crate) struct BoundShader {
    pub program: Program,
    pub host: Host,
    pub reflection: Reflection,
    /// The elements of each of reflection's bindings.
    pub views: Vec<Vec<View>>,
    pub runtime_data: Vec<u8>,
    /// The bits of each of reflection's overrides.
    pub overrides: Vec<u32>,
}

impl BoundShader {
    pub fn bindings(&self) -> impl Iterator<Item = (&Binding, &[View])> {
        self.reflection.bindings.iter().zip(self.views.iter().map(Vec::as_slice))
    }

    /// Where the run-time data go in the push constants, if they do.
    pub fn push_constant_offset(&self) -> Option<u32> {
        self.reflection.runtime_data.as_ref()?.push_constant_offset
    }

    /// With overrides applied.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.reflection
            .workgroup_size
            .unwrap_or_else(|| shaders::overridden_size(&self.reflection, &self.overrides))
    }
}

/// 64 bits of a block to which the device adds its address of another block.
pub(crate) struct Relocation {
    pub block: usize,
    pub offset: usize,
    pub target: usize,
}

/// A run of guest memory.
#[derive(Clone)]
pub(crate) struct Region {
    pub address: u64,
    pub span: Span,
}

pub(crate) enum Work {
    Dispatch([u32; 3]),
    Draw(Box<BoundDraw>),
}

impl Work {
    /// Those that the host launches, of a compute, task or mesh shader.
    pub fn workgroups(&self) -> Option<[u32; 3]> {
        match self {
            Self::Dispatch(workgroups) => Some(*workgroups),
            Self::Draw(draw) => draw.state.workgroups,
        }
    }
}

/// One dispatch or draw, with its shaders.
pub(crate) struct Pass {
    pub shaders: Vec<BoundShader>,
    pub work: Work,
}

impl Pass {
    fn new(
        job: &Job,
        memory: &mut Memory,
        form: Form,
        host: &dyn Fn(Stage) -> Host,
        translator: &mut Translator,
    ) -> Result<Self> {
        let translated = shaders::translate_all(job, memory, form, host, translator)?;
        if !memory.is_transferring {
            memory.lay_out_guest(&translated)?;
        }
        let work = match (&job.draw, job.workgroups) {
            (None, Some(workgroups)) => Work::Dispatch(workgroups),
            (Some(draw), None) => Work::Draw(BoundDraw::new(draw, &translated, memory)?.into()),
            _ => return Err(Error::Job("a job needs either `workgroups` or `draw`".to_owned())),
        };
        let shaders = translated
            .into_iter()
            .map(|shader| bind::bind(shader, job, &work, memory))
            .collect::<Result<_>>()?;
        Ok(Self { shaders, work })
    }

    fn cleared_depth(&self) -> Option<usize> {
        let Work::Draw(draw) = &self.work else { return None };
        draw.state.depth.as_ref()?.clear.and(draw.targets.depth)
    }

    pub fn shader(&self, stage: Stage) -> Option<&BoundShader> {
        self.shaders.iter().find(|shader| shader.reflection.stage == stage)
    }

    /// One bit for each channel that the pixel shader writes at `target`. The others are left as they are.
    pub fn written_channels(&self, target: u32) -> u32 {
        let outputs =
            self.shader(Stage::Pixel).into_iter().flat_map(|shader| &shader.reflection.outputs);
        let channels = outputs.map(|output| match output.slot {
            Slot::Location { location, component } if location == target => {
                ((1 << output.components) - 1) << (component % 4)
            }
            _ => 0,
        });
        channels.fold(0, |all, channels: u32| all | channels) & 0xf
    }

    /// Refuses what a real device would fail on in its own way.
    pub fn check_dispatch(&self, most_workgroups: [u32; 3]) -> Result<()> {
        let Some(workgroups) = self.work.workgroups() else { return Ok(()) };
        let (size, limits) = (self.shaders[0].workgroup_size(), &self.shaders[0].host.limits);
        let fits = |counts: [u32; 3], most: [u32; 3]| (0..3).all(|axis| counts[axis] <= most[axis]);
        if !fits(workgroups, most_workgroups) {
            return Err(Error::Unsupported(format!(
                "{workgroups:?} workgroups, where it has {most_workgroups:?}"
            )));
        }
        let threads = size.into_iter().fold(1, u32::saturating_mul);
        if !fits(size, limits.workgroup_size) || !(1..=limits.workgroup_threads).contains(&threads)
        {
            return Err(Error::Unsupported(format!("workgroups of {size:?} threads")));
        }
        Ok(())
    }
}

pub(crate) struct Plan {
    pub blocks: Vec<Block>,
    pub relocations: Vec<Relocation>,
    /// In rising order.
    pub regions: Vec<Region>,
    /// What the job asks for.
    pub main: Pass,
    transfers: Transfers,
    views: Vec<GuestView>,
    results: Vec<(String, Span)>,
}

impl Plan {
    pub fn new(
        job: &Job,
        form: Form,
        host: &dyn Fn(Stage) -> Host,
        translator: &mut Translator,
    ) -> Result<Self> {
        let mut memory = Memory::load(job)?;
        let mut make =
            |job: &Job, memory: &mut Memory| Pass::new(job, memory, form, host, translator);
        let main = make(job, &mut memory)?;
        let needs_drawing = |block, texture: &TextureUse| {
            let image = texture.image;
            let is_cleared =
                main.cleared_depth() == Some(block) && image.layers * image.levels == 1;
            main.shaders[0].host.api == Api::WebGpu
                && image.format == Format::Depth32Float
                && !is_cleared
        };
        let transfers = match form {
            Form::Code => Transfers::new(&mut memory, needs_drawing, &mut make)?,
            _ => Transfers::default(),
        };
        let Memory { blocks, relocations, regions, items, views, .. } = memory;
        let results = items.into_iter().map(|(name, item)| (name, item.result)).collect();
        Ok(Self { blocks, relocations, regions, main, transfers, views, results })
    }

    /// Enough to build the pipeline of a ready compute shader, and not to run it.
    pub fn of_module(module: &[u8], host: Host) -> Result<Self> {
        let (program, reflection) = ready::load_unnamed(module)?;
        let elements =
            |binding: &Binding| vec![View::Texture(0); binding.count.unwrap_or(1).max(1) as usize];
        let views = reflection.bindings.iter().map(elements).collect();
        let (runtime_data, overrides) = (vec![0; host.limits.push_constant_bytes as usize], vec![]);
        let shader = BoundShader { program, host, reflection, views, runtime_data, overrides };
        let main = Pass { shaders: vec![shader], work: Work::Dispatch([1; 3]) };
        let (blocks, relocations, regions, transfers, views, results) = Default::default();
        Ok(Self { blocks, relocations, regions, main, transfers, views, results })
    }

    /// The texture that a [`View::Texture`] names.
    pub fn texture(&self, block: usize) -> &TextureUse {
        self.blocks[block].texture.as_ref().expect("binding a texture records its use")
    }

    /// In the order in which they run.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.transfers.before.iter().chain([&self.main]).chain(&self.transfers.after)
    }

    /// Whether the work may change a block, other than through a device address.
    #[cfg(feature = "webgpu")]
    pub fn is_written(&self, block: usize) -> bool {
        use shadelift::reflection::BindingAccess;
        let bindings = self.passes().flat_map(|pass| &pass.shaders).flat_map(BoundShader::bindings);
        let mut views = bindings
            .filter(|(binding, _)| binding.access != BindingAccess::Read)
            .flat_map(|(_, views)| views);
        self.blocks[block].texture.is_some_and(|texture| texture.is_target)
            || views.any(|view| match view {
                View::Buffer(span) | View::TexelBuffer(span, _) => span.block == block,
                View::Texture(texture) => *texture == block,
                View::Sampler(_) => false,
            })
    }

    /// The blocks that are bound as typed buffers for storage.
    pub fn storage_texel_buffers(&self) -> impl Iterator<Item = usize> {
        let bindings = self.passes().flat_map(|pass| &pass.shaders).flat_map(BoundShader::bindings);
        bindings
            .filter(|(binding, _)| matches!(binding.kind, BindingKind::Texture(it) if it.storage))
            .flat_map(|(_, views)| views)
            .filter_map(|view| match view {
                View::TexelBuffer(span, _) => Some(span.block),
                _ => None,
            })
    }

    /// Fills in the relocations, given the device's address of a block.
    pub fn relocate(&mut self, address_of: impl Fn(usize) -> u64) {
        for &Relocation { block, offset, target } in &self.relocations {
            if let Some(bytes) = self.blocks[block].bytes[offset..].first_chunk_mut() {
                *bytes = (u64::from_le_bytes(*bytes) + address_of(target)).to_le_bytes();
            }
        }
    }

    pub fn into_outcome(mut self) -> Outcome {
        self.transfers.finish(&mut self.blocks);
        self.views.iter().for_each(|view| view.write_back(&mut self.blocks));
        let contents = |(name, span): (String, Span)| {
            (name, self.blocks[span.block].bytes[span.range].to_vec())
        };
        Outcome {
            contents: self.results.into_iter().map(contents).collect(),
            reflections: self.main.shaders.into_iter().map(|shader| shader.reflection).collect(),
        }
    }
}
