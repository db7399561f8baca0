//! A ready SPIR-V module, which runs as it is: what it declares, in the terms of reflection.
//!
//! Only declarations are read. Whether the code is valid is left to the validation layer.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

use shadelift::reflection::{
    Binding, BindingAccess, BindingKind, Dimension, Direction, Scalar, Slot, Texture, Varying,
};
use shadelift::{Reflection, Stage};
use shadelift_ir::ResourceId;
use shadelift_ir::interface::{Resource, ResourceKind};
use spirv::{Decoration, Dim, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::Program;
use crate::job::{Places, to_bytes, to_words};
use crate::{Error, Job, Result};

const HEADER_WORDS: usize = 5;
/// No device has more locations.
const MOST_LOCATIONS: u32 = 64;

pub(super) fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes())
}

/// What a module declares, with its resources under their own names.
pub fn reflect_module(bytes: &[u8], stage: Stage, job: &Job) -> Result<Reflection> {
    Ok(load(bytes, stage, None, &Places::new(), job)?.1)
}

/// A compute shader whose resources go by their places.
pub(super) fn load_unnamed(bytes: &[u8]) -> Result<(Program, Reflection)> {
    let (words, mut places, mut job) = (to_words(bytes), Places::new(), Job::default());
    let module = Module::parse(&words)?;
    for operands in module.all(Op::Variable) {
        if let Some(place) = operands.get(1).and_then(|&variable| module.place(variable)) {
            let sampler = format!("sampler at {place:?}");
            job.samplers.insert(sampler.clone(), Default::default());
            places.extend([(format!("{place:?}"), place), (sampler, place)]);
        }
    }
    load(bytes, Stage::Compute, None, &places, &job)
}

pub(super) fn load(
    bytes: &[u8],
    stage: Stage,
    entry: Option<&str>,
    places: &Places,
    job: &Job,
) -> Result<(Program, Reflection)> {
    let words = to_words(bytes);
    let module = Module::parse(&words)?;
    let (function, name) = module.entry(stage, entry)?;
    let mut reflection = Reflection::default();
    (reflection.stage, reflection.name) = (stage, name);
    reflection.workgroup_size = module.workgroup_size(function);
    for operands in module.all(Op::Variable) {
        let &[pointer, variable, class, ..] = operands else { return Err(damaged()) };
        let ty = *module.definition(pointer)?.1.get(2).ok_or_else(damaged)?;
        let is_used = module.used.contains(&variable);
        match StorageClass::from_u32(class).ok_or_else(damaged)? {
            StorageClass::Input if is_used && stage == Stage::Vertex => {
                reflection.inputs.extend(module.varyings(variable, ty, Direction::Input)?);
            }
            StorageClass::Output if stage == Stage::Pixel => {
                reflection.outputs.extend(module.varyings(variable, ty, Direction::Output)?);
            }
            StorageClass::PushConstant if is_used => {
                reflection.runtime_data.get_or_insert_default().push_constant_offset = Some(0);
            }
            class if is_used => {
                reflection.bindings.extend(module.bindings(variable, ty, class, places, job)?);
            }
            _ => {}
        }
    }
    let entry = CString::new(reflection.name.clone()).map_err(|_| damaged())?;
    Ok((Program::Ready { words, entry }, reflection))
}

fn damaged() -> Error {
    Error::Job("the SPIR-V module is damaged".to_owned())
}

fn text(words: &[u32]) -> String {
    let bytes = to_bytes(words);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

#[derive(Default)]
struct Module<'a> {
    /// Those before the first function, with their operands.
    declarations: Vec<(Op, &'a [u32])>,
    /// Types and constants, by id.
    definitions: BTreeMap<u32, (Op, &'a [u32])>,
    decorations: BTreeMap<(u32, u32), u32>,
    names: BTreeMap<u32, String>,
    /// The ids that the code names where it may name a variable.
    used: BTreeSet<u32>,
}

impl<'a> Module<'a> {
    fn parse(words: &'a [u32]) -> Result<Self> {
        let (mut module, mut is_code) = (Self::default(), false);
        let mut rest = words.get(HEADER_WORDS..).ok_or_else(damaged)?;
        while let Some(first) = rest.first() {
            let length = (first >> 16) as usize;
            let operands = rest.get(1..length).ok_or_else(damaged)?;
            let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
            rest = &rest[length..];
            is_code |= op == Op::Function;
            if is_code {
                module.note_uses(op, operands);
            } else {
                module.declare(op, operands);
            }
        }
        Ok(module)
    }

    fn note_uses(&mut self, op: Op, operands: &[u32]) {
        match (op, operands) {
            (Op::Load | Op::ArrayLength, [_, _, pointer, ..]) => _ = self.used.insert(*pointer),
            (
                Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::ImageTexelPointer
                | Op::FunctionCall
                | Op::CopyObject
                | Op::CopyMemory,
                _,
            ) => self.used.extend(operands),
            _ => {}
        }
    }

    fn declare(&mut self, op: Op, operands: &'a [u32]) {
        self.declarations.push((op, operands));
        let is_type = (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32));
        match (op, operands) {
            (Op::Name, [id, name @ ..]) => _ = self.names.insert(*id, text(name)),
            (Op::Decorate, [id, kind, value @ ..]) => {
                self.decorations.insert((*id, *kind), value.first().copied().unwrap_or(0));
            }
            (Op::Constant | Op::SpecConstant, [_, id, ..]) => {
                self.definitions.insert(*id, (op, operands));
            }
            (_, [id, ..]) if is_type => _ = self.definitions.insert(*id, (op, operands)),
            _ => {}
        }
    }

    fn all(&self, wanted: Op) -> impl Iterator<Item = &'a [u32]> {
        self.declarations.iter().filter(move |(op, _)| *op == wanted).map(|&(_, operands)| operands)
    }

    fn definition(&self, id: u32) -> Result<(Op, &'a [u32])> {
        self.definitions.get(&id).copied().ok_or_else(damaged)
    }

    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, kind as u32)).copied()
    }

    /// The set and the binding of a variable.
    fn place(&self, variable: u32) -> Option<[u32; 2]> {
        let binding = self.decoration(variable, Decoration::Binding)?;
        Some([self.decoration(variable, Decoration::DescriptorSet).unwrap_or(0), binding])
    }

    fn entry(&self, stage: Stage, wanted: Option<&str>) -> Result<(u32, String)> {
        let model = match stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Hull => ExecutionModel::TessellationControl,
            Stage::Domain => ExecutionModel::TessellationEvaluation,
            Stage::Geometry => ExecutionModel::Geometry,
            Stage::Task => ExecutionModel::TaskEXT,
            Stage::Mesh => ExecutionModel::MeshEXT,
            Stage::Pixel => ExecutionModel::Fragment,
            _ => ExecutionModel::GLCompute,
        };
        let mut entries = self.all(Op::EntryPoint).filter_map(|operands| match operands {
            [found, function, name @ ..] if *found == model as u32 => Some((*function, text(name))),
            _ => None,
        });
        entries.find(|(_, name)| wanted.is_none_or(|wanted| wanted == name)).ok_or_else(|| {
            Error::Job(format!("the SPIR-V module has no such {} entry point", stage.name()))
        })
    }

    fn workgroup_size(&self, function: u32) -> Option<[u32; 3]> {
        self.all(Op::ExecutionMode).find_map(|operands| {
            operands.strip_prefix(&[function, ExecutionMode::LocalSize as u32])?.try_into().ok()
        })
    }

    /// The element of an array type and its length, which is 0 if it has no bound.
    fn without_array(&self, ty: u32) -> Result<(u32, Option<u32>)> {
        Ok(match self.definition(ty)? {
            (Op::TypeArray, &[_, element, length]) => {
                (element, Some(*self.definition(length)?.1.get(2).ok_or_else(damaged)?))
            }
            (Op::TypeRuntimeArray, &[_, element]) => (element, Some(0)),
            _ => (ty, None),
        })
    }

    fn scalar(&self, ty: u32) -> Result<Scalar> {
        match self.definition(ty)? {
            (Op::TypeFloat, _) => Ok(Scalar::Float),
            (Op::TypeInt, [_, _, 0]) => Ok(Scalar::Uint),
            (Op::TypeInt, _) => Ok(Scalar::Sint),
            _ => Err(Error::Unsupported("a SPIR-V attribute or target that is no vector".into())),
        }
    }

    /// The attributes or colours that one variable holds.
    fn varyings(&self, variable: u32, ty: u32, direction: Direction) -> Result<Vec<Varying>> {
        let Some(first) = self.decoration(variable, Decoration::Location) else {
            return Ok(Vec::new());
        };
        let (ty, count) = self.without_array(ty)?;
        let (scalar, components) = match self.definition(ty)? {
            (Op::TypeVector, &[_, scalar, count]) => (self.scalar(scalar)?, count.min(4) as u8),
            _ => (self.scalar(ty)?, 1),
        };
        let component = self.decoration(variable, Decoration::Component).unwrap_or(0) as u8;
        let slot = |location| match self.decoration(variable, Decoration::Index) {
            Some(1) => Slot::SecondBlendSource,
            _ => Slot::Location { location, component },
        };
        let locations = first..first.saturating_add(count.unwrap_or(1).min(MOST_LOCATIONS));
        Ok(locations.map(|it| Varying::new(direction, slot(it), scalar, components)).collect())
    }

    fn texture(&self, ty: u32) -> Result<BindingKind> {
        let &[_, scalar, shape, _, arrayed, multisampled, sampled, ..] = self.definition(ty)?.1
        else {
            return Err(damaged());
        };
        let mut texture = Texture::default();
        texture.dimension = match Dim::from_u32(shape) {
            Some(Dim::Dim1D) => Dimension::One,
            Some(Dim::Dim2D) => Dimension::Two,
            Some(Dim::Dim3D) => Dimension::Three,
            Some(Dim::DimCube) => Dimension::Cube,
            Some(Dim::DimBuffer) => Dimension::Buffer,
            other => return Err(Error::Unsupported(format!("a SPIR-V image of {other:?}"))),
        };
        (texture.arrayed, texture.multisampled) = (arrayed == 1, multisampled == 1);
        (texture.storage, texture.scalar) = (sampled == 2, self.scalar(scalar)?);
        Ok(BindingKind::Texture(texture))
    }

    /// What a descriptor of this type holds. A combined one holds a texture and a sampler.
    fn kinds(&self, ty: u32, class: StorageClass) -> Result<Vec<BindingKind>> {
        let sampler = BindingKind::Sampler { is_comparison: false };
        let is_storage = class == StorageClass::StorageBuffer
            || self.decoration(ty, Decoration::BufferBlock).is_some();
        Ok(match self.definition(ty)? {
            (Op::TypeSampler, _) => vec![sampler],
            (Op::TypeImage, _) => vec![self.texture(ty)?],
            (Op::TypeSampledImage, &[_, image]) => match self.texture(image)? {
                kind @ BindingKind::Texture(it) if it.dimension == Dimension::Buffer => vec![kind],
                kind => vec![kind, sampler],
            },
            _ if is_storage => vec![BindingKind::StorageBuffer { stride: None, format: None }],
            _ => vec![BindingKind::UniformBuffer { min_size: 0 }],
        })
    }

    fn bindings(
        &self,
        variable: u32,
        ty: u32,
        class: StorageClass,
        places: &Places,
        job: &Job,
    ) -> Result<Vec<Binding>> {
        let Some(place) = self.place(variable) else { return Ok(Vec::new()) };
        let (ty, count) = self.without_array(ty)?;
        let sampler_of =
            |name: &str| job.samplers.get(name).or_else(|| job.samplers.get(&format!("{name}[0]")));
        let bind = |mut kind: BindingKind| {
            let is_sampler = matches!(kind, BindingKind::Sampler { .. });
            let listed = places
                .iter()
                .find(|(name, at)| **at == place && sampler_of(name).is_some() == is_sampler);
            let own = [variable, ty].into_iter().filter_map(|id| self.names.get(&id));
            let mut names = listed.map(|(name, _)| name).into_iter().chain(own);
            let name = names.find(|name| !name.is_empty()).ok_or_else(|| {
                Error::Job(format!("the module uses {place:?}, which `bindings` lacks"))
            })?;
            if let BindingKind::Sampler { is_comparison } = &mut kind {
                *is_comparison = sampler_of(name).is_some_and(|it| it.compare.is_some());
            }
            let resource = Resource::new(name, ResourceKind::StorageBuffer { stride: None });
            let mut binding =
                Binding::new(ResourceId(0), &resource, kind, BindingAccess::ReadWrite);
            ([binding.group, binding.binding], binding.count) = (place, count);
            Ok(binding)
        };
        self.kinds(ty, class)?.into_iter().map(bind).collect()
    }
}
