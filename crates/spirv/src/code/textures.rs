//! Sampling, texel access and queries.

use shadelift_ir::interface::{Dimension, Texture};
use shadelift_ir::{
    AtomicOp, Error, Flags, Instruction, Op, ResourceId, Result, TextureOperands, Value,
};
use spirv::{Capability, ImageOperands, Op as Core, Scope, StorageClass};

use super::values::Shape;
use super::{Body, not_lowered};
use crate::declare::View;
use crate::module::{Id, Kind, Words};

/// One texture instruction.
struct Access<'a> {
    instruction: &'a Instruction,
    texture: &'a Texture,
    operands: TextureOperands,
    /// The kind of the texture's channels.
    kind: Kind,
}

fn present(values: &[Value]) -> &[Value] {
    &values[..values.iter().take_while(|value| value.is_some()).count()]
}

impl Body<'_, '_> {
    pub(super) fn texture(&mut self, instruction: &Instruction, operands: &[Value]) -> Result<()> {
        let resource = &self.emitter.shader.interface[instruction.resource()];
        let texture = resource.texture().ok_or_else(|| not_lowered(instruction))?;
        let operands = TextureOperands::from_operands(operands);
        let access =
            Access { instruction, texture, operands, kind: Kind::of_scalar(texture.scalar) };
        let is_written = match instruction.op {
            Op::TexelLoad if texture.dimension == Dimension::Cube && !texture.storage => {
                return Err(Error::unsupported("Vulkan cannot load a texel of a cube")
                    .at(instruction.origin as usize));
            }
            Op::Sample | Op::Gather => self.sample(&access),
            Op::TexelLoad => self.texel_load(&access),
            Op::TexelStore => self.texel_store(&access),
            Op::TexelAtomic => self.texel_atomic(&access),
            _ => self.query(&access),
        };
        if is_written { Ok(()) } else { Err(not_lowered(instruction)) }
    }

    /// A pointer to one binding of a texture or sampler, and the type that it points to.
    fn handle_pointer(&mut self, resource: ResourceId, index: Value, flags: Flags) -> (Id, Id) {
        let variable = self.emitter.resource_variable(resource, View::Words);
        let root = [variable.element_pointer, variable.id];
        (
            if index.is_some() || self.emitter.first_element(resource).is_some() {
                self.chain(resource, root, index, flags, &[])
            } else {
                variable.id
            },
            variable.ty,
        )
    }

    fn handle(&mut self, resource: ResourceId, index: Value, flags: Flags) -> (Id, Id) {
        let (pointer, ty) = self.handle_pointer(resource, index, flags);
        let handle = self.once_in_block(Core::Load, ty, &[pointer]);
        (self.mark_non_uniform(handle, flags.when(index.instruction().is_some())), ty)
    }

    /// Emits an instruction on handles, unless this block has just done so. Handles may not leave a block.
    fn once_in_block(&mut self, op: Core, ty: Id, operands: &[Id]) -> Id {
        const REMEMBERED: usize = 16;
        let key = [operands[0], operands.get(1).copied().unwrap_or_default()];
        let mut recent = self.locals.handles.iter().rev().take(REMEMBERED);
        if let Some(&(_, id)) = recent.find(|(known, _)| *known == key) {
            return id;
        }
        let id = self.module().result(op, ty, operands);
        self.locals.handles.push((key, id));
        id
    }

    fn image(&mut self, access: &Access<'_>) -> (Id, Id) {
        self.handle(
            access.instruction.resource(),
            access.operands.texture_index,
            access.instruction.flags,
        )
    }

    fn sampled_image(&mut self, access: &Access<'_>) -> Id {
        let (flags, operands) = (access.instruction.flags, &access.operands);
        let (image, image_type) = self.image(access);
        let (sampler, _) = self.handle(access.instruction.sampler(), operands.sampler_index, flags);
        let ty = self.module().ty(Core::TypeSampledImage, &[image_type]);
        let combined = self.once_in_block(Core::SampledImage, ty, &[image, sampler]);
        let is_computed = [operands.texture_index, operands.sampler_index]
            .iter()
            .any(|index| index.instruction().is_some());
        self.mark_non_uniform(combined, flags.when(is_computed))
    }

    fn coordinates(&mut self, access: &Access<'_>, kind: Kind) -> Id {
        let operands = &access.operands;
        let mut values = [Value::NONE; 4];
        let count = present(&operands.coordinates).len();
        values[..count].copy_from_slice(&operands.coordinates[..count]);
        values[count] = operands.layer;
        match (count, kind, operands.layer.is_some()) {
            (0, ..) => self.vector(&[Value::NONE; 2], Kind::I32),
            (3, Kind::U32, true) => self.cube_array_texel(values),
            _ => self.vector(present(&values), kind),
        }
    }

    /// A storage cube array counts its faces and layers in one coordinate.
    fn cube_array_texel(&mut self, values: [Value; 4]) -> Id {
        let [x, y, face, layer] = values.map(|value| self.integer(value));
        let module = self.module();
        let faces = module.u32(6);
        let first_face = module.scalar(Core::IMul, Kind::U32, &[layer, faces]);
        let slice = module.scalar(Core::IAdd, Kind::U32, &[first_face, face]);
        let ty = module.numeric(Kind::U32, 3);
        module.result(Core::CompositeConstruct, ty, &[x, y, slice])
    }

    /// Appends the mask of optional operands and then each of them, in the order of its bit.
    fn add_image_operands(&mut self, access: &Access<'_>, words: &mut Words) {
        let (operands, op) = (&access.operands, access.instruction.op);
        let offsets = present(&operands.offsets);
        let is_constant = offsets.iter().all(|offset| offset.instruction().is_none());
        let has_levels = access.texture.has_levels();
        let one = std::slice::from_ref;
        let level: (&[Value], Kind) = match op {
            Op::Sample => (present(one(&operands.level)), Kind::F32),
            Op::TexelLoad if has_levels => (one(&operands.level), Kind::U32),
            _ => (&[], Kind::U32),
        };
        let optional: [(ImageOperands, &[Value], Kind); 7] = [
            (ImageOperands::BIAS, present(one(&operands.bias)), Kind::F32),
            (ImageOperands::LOD, level.0, level.1),
            (ImageOperands::GRAD, present(&operands.gradient_x), Kind::F32),
            (ImageOperands::GRAD, present(&operands.gradient_y), Kind::F32),
            (
                if is_constant { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET },
                offsets,
                Kind::I32,
            ),
            (
                ImageOperands::SAMPLE,
                if access.texture.multisampled { one(&operands.sample) } else { &[] },
                Kind::U32,
            ),
            (ImageOperands::MIN_LOD, present(one(&operands.minimum_level)), Kind::F32),
        ];
        let given = optional.iter().filter(|(_, values, _)| !values.is_empty());
        let mask = given.clone().fold(ImageOperands::NONE, |mask, &(bit, ..)| mask | bit);
        if !mask.is_empty() {
            words.push(mask.bits());
        }
        given.for_each(|&(_, values, kind)| words.push(self.vector(values, kind)));
        for (bit, capability) in [
            (ImageOperands::OFFSET, Capability::ImageGatherExtended),
            (ImageOperands::MIN_LOD, Capability::MinLod),
        ] {
            if mask.contains(bit) {
                self.module().capabilities.need(capability);
            }
        }
    }

    fn sample(&mut self, access: &Access<'_>) -> bool {
        let operands = &access.operands;
        let mut words =
            Words::of(&[self.sampled_image(access), self.coordinates(access, Kind::F32)]);
        let (is_gather, compares) =
            (access.instruction.op == Op::Gather, operands.reference.is_some());
        if compares {
            words.push(self.value(operands.reference, Kind::F32));
        } else if is_gather {
            words.push(self.value(operands.sample, Kind::U32));
        }
        self.add_image_operands(access, &mut words);
        let forms = match (is_gather, compares, operands.has_implicit_level()) {
            (true, false, _) => [Core::ImageGather, Core::ImageSparseGather],
            (true, true, _) => [Core::ImageDrefGather, Core::ImageSparseDrefGather],
            (_, false, true) => [Core::ImageSampleImplicitLod, Core::ImageSparseSampleImplicitLod],
            (_, false, false) => [Core::ImageSampleExplicitLod, Core::ImageSparseSampleExplicitLod],
            (_, true, true) => {
                [Core::ImageSampleDrefImplicitLod, Core::ImageSparseSampleDrefImplicitLod]
            }
            (_, true, false) => {
                [Core::ImageSampleDrefExplicitLod, Core::ImageSparseSampleDrefExplicitLod]
            }
        };
        self.read(access, forms, if compares && !is_gather { 1 } else { 4 }, &words)
    }

    fn texel_load(&mut self, access: &Access<'_>) -> bool {
        let mut words = Words::of(&[self.image(access).0, self.coordinates(access, Kind::U32)]);
        self.add_image_operands(access, &mut words);
        let is_read =
            access.texture.storage || matches!(access.texture.dimension, Dimension::Attachment(_));
        let forms = if is_read {
            [Core::ImageRead, Core::ImageSparseRead]
        } else {
            [Core::ImageFetch, Core::ImageSparseFetch]
        };
        self.read(access, forms, 4, &words)
    }

    /// Emits the plain or the sparse form of an instruction that gives `count` channels.
    fn read(
        &mut self,
        access: &Access<'_>,
        [plain, sparse]: [Core; 2],
        count: u8,
        words: &[u32],
    ) -> bool {
        let module = self.module();
        let ty = module.numeric(access.kind, count.into());
        let (texel, residency) = if access.instruction.flags.contains(Flags::RESIDENCY) {
            module.capabilities.need(Capability::SparseResidency);
            let word = module.numeric(Kind::U32, 1);
            let both = module.ty(Core::TypeStruct, &[word, ty]);
            let result = module.result(sparse, both, words);
            let code = module.result(Core::CompositeExtract, word, &[result, 0]);
            let is_resident = module.scalar(Core::ImageSparseTexelsResident, Kind::Bool, &[code]);
            let [one, zero] = [1, 0].map(|bits| module.u32(bits));
            let residency = module.result(Core::Select, word, &[is_resident, one, zero]);
            (module.result(Core::CompositeExtract, ty, &[result, 1]), residency)
        } else {
            (module.result(plain, ty, words), 0)
        };
        let shape = if count == 1 { Shape::Scalar } else { Shape::Vector(count) };
        self.define_tuple(texel, shape, access.kind);
        self.define_residency(residency);
        true
    }

    fn texel_store(&mut self, access: &Access<'_>) -> bool {
        let (image, coordinates) = (self.image(access).0, self.coordinates(access, Kind::U32));
        let mut words =
            Words::of(&[image, coordinates, self.vector(&access.operands.data, access.kind)]);
        self.add_image_operands(access, &mut words);
        self.module().code.push(Core::ImageWrite, &words);
        true
    }

    fn texel_atomic(&mut self, access: &Access<'_>) -> bool {
        let (instruction, operands) = (access.instruction, &access.operands);
        let (image, _) =
            self.handle_pointer(instruction.resource(), operands.texture_index, instruction.flags);
        let (coordinates, sample) =
            (self.coordinates(access, Kind::U32), self.value(operands.sample, Kind::U32));
        let channel = self.module().numeric(access.kind, 1);
        let ty = self.module().pointer(StorageClass::Image, channel);
        let pointer =
            self.module().result(Core::ImageTexelPointer, ty, &[image, coordinates, sample]);
        self.mark_non_uniform(
            pointer,
            instruction.flags.when(operands.texture_index.instruction().is_some()),
        );
        let op = AtomicOp::from_detail(instruction.detail());
        access.kind != Kind::F32
            && self.atomic(
                op,
                pointer,
                Scope::Device,
                access.kind,
                [operands.data[0], operands.data[1]],
            )
    }

    fn query(&mut self, access: &Access<'_>) -> bool {
        self.module().capabilities.need(Capability::ImageQuery);
        let (op, texture) = (access.instruction.op, access.texture);
        if op == Op::QueryLod {
            let words = [self.sampled_image(access), self.coordinates(access, Kind::F32)];
            let ty = self.module().numeric(Kind::F32, 2);
            let levels = self.module().result(Core::ImageQueryLod, ty, &words);
            return self.define_tuple(levels, Shape::Vector(2), Kind::F32);
        }
        let (image, _) = self.image(access);
        if op != Op::TextureSize {
            let core = if op == Op::TextureLevels {
                Core::ImageQueryLevels
            } else {
                Core::ImageQuerySamples
            };
            let count = self.module().scalar(core, Kind::U32, &[image]);
            return self.define(count);
        }
        let count = texture.dimension.sizes() + usize::from(texture.arrayed);
        let ty = self.module().numeric(Kind::U32, count.max(1));
        let size = if texture.has_levels() {
            let level = self.value(access.operands.level, Kind::U32);
            self.module().result(Core::ImageQuerySizeLod, ty, &[image, level])
        } else {
            self.module().result(Core::ImageQuerySize, ty, &[image])
        };
        self.define_tuple(
            size,
            if count == 1 { Shape::Scalar } else { Shape::Vector(count as u8) },
            Kind::U32,
        )
    }
}
