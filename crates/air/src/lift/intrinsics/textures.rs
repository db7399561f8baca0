//! Texture intrinsics, whose names are an action and a shape: `sample_compare` and `depth_2d_array`.

use shadelift_ir::interface::{
    Dimension, NoteKind, Resource, ResourceKind, Role, RuntimeValue, Scalar as Number, Texture,
};
use shadelift_ir::{
    AtomicOp, BarrierScope, Error, Flags, Op, ResourceId, Result, TextureOperands, Type, Value,
};

use super::Call;
use super::texture_operands::{Arguments, CUBE_FACES};
use crate::lift::Lifter;
use crate::lift::memory::{Access, RootId, RootKind, RootSet};
use crate::lift::numbers::Sign;
use crate::lift::stage::texture_shape;
use crate::lift::values::{Kind, Lanes, Run, Scalar, mismatch};

const CHANNELS: usize = 4;

/// One texture of a call, with its place in its array of bindings.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub resource: ResourceId,
    index: Value,
    flags: Flags,
}

impl Lifter<'_> {
    pub(super) fn texture_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let name = call.operation;
        if name == "get_read_sampler" {
            return self.undefined(call.ty).map(Some);
        }
        let Some(split) = name.rfind("_texture_").or_else(|| name.rfind("_depth_")) else {
            return Ok(None);
        };
        let (action, Some(shape)) = (&name[..split], texture_shape(&name[split + 1..])) else {
            return Ok(None);
        };
        if action == "get_null" {
            return self.zeros(call.ty, RootSet::NULL).map(Some);
        }
        let atomic = action
            .strip_prefix("atomic_")
            .map(|name| name.trim_start_matches("fetch_").trim_end_matches("_explicit"));
        let handle = self.pointer(call.argument(0)?)?;
        Ok(Some(match (action, atomic) {
            ("sample" | "sample_compare" | "gather" | "gather_compare", _) => {
                self.sample(call, handle, action, &shape)?
            }
            ("calculate_clamped_lod" | "calculate_unclamped_lod", _) => {
                self.query_level(call, handle, action, &shape)?
            }
            ("read", _) => self.read_texel(call, handle, &shape)?,
            ("write", _) => self.write_texel(call, handle, &shape)?,
            (
                "get_width" | "get_height" | "get_depth" | "get_array_size" | "get_num_mip_levels"
                | "get_num_samples",
                _,
            ) => self.query_size(call, handle, action, &shape)?,
            ("is_null", _) => {
                let is_null = self.has_null_root(handle)?;
                self.single(is_null)
            }
            ("fence", _) => {
                self.emit_barrier(BarrierScope::RESOURCES);
                Run::default()
            }
            (_, Some(name)) => self.texel_atomic(call, handle, name, &shape)?,
            _ => return Ok(None),
        }))
    }

    /// Declares a texture or sampler as `view` changes it. The first view takes the source's name.
    fn view(
        &mut self,
        root: RootId,
        handle: Scalar,
        suffix: &str,
        view: impl FnOnce(&mut Resource),
    ) -> Bound {
        let mut wanted = self.roots[root]
            .template
            .clone()
            .unwrap_or_else(|| Resource::new("", ResourceKind::Sampler { is_comparison: false }));
        view(&mut wanted);
        let (index, flags) = match wanted.array {
            Some(_) => (
                handle.value,
                Flags::NON_UNIFORM.when(self.builder.as_constant(handle.value).is_none()),
            ),
            None => (Value::NONE, Flags::NONE),
        };
        let declared = self.roots[root].resources;
        let resource = declared
            .into_iter()
            .flatten()
            .find(|&resource| self.builder.interface[resource].kind == wanted.kind);
        let resource = resource.unwrap_or_else(|| {
            let position = usize::from(declared[0].is_some());
            wanted.name += ["", suffix][position];
            *self.roots[root].resources[position].insert(self.builder.add_resource(wanted))
        });
        Bound { resource, index, flags }
    }

    /// Runs `access` on the texture that `handle` has at run time. `by_faces` sees a cube as an array.
    fn with_texture(
        &mut self,
        call: &Call<'_>,
        (handle, shape): (Scalar, &Texture),
        by_faces: bool,
        access: &mut dyn FnMut(&mut Self, RootId, Bound, Texture) -> Result<Run>,
    ) -> Result<Run> {
        self.through(handle, call.ty, &mut |lifter, root| {
            let fits = |texture: &Texture| {
                (texture.dimension, texture.arrayed, texture.multisampled)
                    == (shape.dimension, shape.arrayed, shape.multisampled)
            };
            let Some(mut texture) = lifter.roots[root]
                .template
                .as_ref()
                .and_then(Resource::texture)
                .copied()
                .filter(fits)
            else {
                return lifter.wrong_handle(call, handle, root, "texture");
            };
            if texture.dimension == Dimension::Cube && (by_faces || texture.storage) {
                (texture.dimension, texture.arrayed) = (Dimension::Two, true);
            }
            let bound = lifter.view(root, handle, "_view", |resource| {
                resource.kind = ResourceKind::Texture(texture)
            });
            access(lifter, root, bound, texture)
        })
    }

    /// A handle that may have several roots never has those of the wrong kind at run time.
    fn wrong_handle(
        &mut self,
        call: &Call<'_>,
        handle: Scalar,
        root: RootId,
        wanted: &str,
    ) -> Result<Run> {
        let is_only_root = self
            .roots
            .members(handle.roots)
            .iter()
            .all(|&other| other == root || other == RootId::NULL);
        if is_only_root && root == RootId::ADDRESSES {
            return Err(Error::unsupported(format!(
                "a {wanted} comes from memory that no argument buffer describes"
            )));
        }
        if is_only_root {
            return Err(Error::malformed(format!(
                "the operand is not a {wanted} of the kind that the call needs"
            )));
        }
        self.undefined(call.ty)
    }

    pub(super) fn texture_operation(
        &mut self,
        op: Op,
        texture: Bound,
        detail: u16,
        operands: TextureOperands,
    ) -> Value {
        let operands = TextureOperands { texture_index: texture.index, ..operands };
        self.builder.texture(op, texture.resource, detail, texture.flags, &operands)
    }

    /// The call's result from the components of `tuple`, starting at `first`. A residency status that
    /// follows them is 0, which means resident.
    fn channels(&mut self, call: &Call<'_>, tuple: Value, first: u32, most: usize) -> Result<Run> {
        let leaves = self.leaves_of(call.ty)?;
        let has_status = matches!(self.module.types[call.ty], crate::llvm::Type::Struct { .. });
        let count = leaves.len().saturating_sub(has_status.into());
        if count > most {
            return mismatch();
        }
        self.collect(leaves.len(), |lifter, position| {
            let word = if position < count {
                lifter.builder.extract(tuple, first + position as u32)
            } else {
                lifter.builder.u32(0)
            };
            lifter.narrow_from_word(lifter.leaf(leaves, position).kind, word)
        })
    }

    /// Runs `op` with whichever texture and sampler the handles have, and gives `finish` its result.
    fn with_sampler(
        &mut self,
        call: &Call<'_>,
        (op, operands): (Op, TextureOperands),
        (handle, shape, sampler): (Scalar, &Texture, Scalar),
        finish: impl Fn(&mut Self, Value) -> Result<Run>,
    ) -> Result<Run> {
        self.with_texture(call, (handle, shape), false, &mut |lifter, _, texture, description| {
            if description.storage
                || description.multisampled
                || description.dimension == Dimension::Buffer
            {
                return Err(Error::malformed("the texture is not one that can be sampled"));
            }
            lifter.through(sampler, call.ty, &mut |lifter, root| {
                let RootKind::Sampler { in_pixels, reduction } = lifter.roots[root].kind else {
                    return lifter.wrong_handle(call, sampler, root, "sampler");
                };
                let is_comparison = operands.reference.is_some();
                let bound = lifter.view(root, sampler, "_view", |resource| {
                    resource.kind = ResourceKind::Sampler { is_comparison };
                    if let Role::StaticSampler(state) = &mut resource.role {
                        state.compare = state.compare.filter(|_| is_comparison);
                    }
                });
                let mut operands = TextureOperands { sampler_index: bound.index, ..operands };
                if in_pixels {
                    lifter.normalize_coordinates(texture, shape, &mut operands);
                }
                let texture = Bound { flags: texture.flags | bound.flags, ..texture };
                let is_filtered = op == Op::Sample && description.scalar == Number::Float;
                let tuple = match reduction.filter(|_| is_filtered) {
                    Some(reduction) => {
                        lifter.reduce(reduction, texture, bound.resource, operands)?
                    }
                    None => lifter.texture_operation(op, texture, bound.resource.0, operands),
                };
                finish(lifter, tuple)
            })
        })
    }

    fn normalize_coordinates(
        &mut self,
        texture: Bound,
        shape: &Texture,
        operands: &mut TextureOperands,
    ) {
        let level = self.builder.u32(0);
        let sizes = self.texture_operation(
            Op::TextureSize,
            texture,
            0,
            TextureOperands { level, ..Default::default() },
        );
        let axes =
            if shape.dimension == Dimension::Cube { 0 } else { shape.dimension.coordinates() };
        for (coordinate, axis) in operands.coordinates[..axes].iter_mut().zip(0..) {
            let size = self.builder.extract(sizes, axis);
            let size = self.builder.convert(Op::UnsignedToF, Type::B32, size);
            *coordinate = self.builder.binary(Op::FDiv, *coordinate, size);
        }
    }

    fn sample(
        &mut self,
        call: &Call<'_>,
        handle: Scalar,
        action: &str,
        shape: &Texture,
    ) -> Result<Run> {
        let mut arguments = Arguments::new(call);
        let compares = action.ends_with("compare");
        let (sampler, mut operands) = arguments.sampled_place(self, shape, compares)?;
        let (op, most) = if action.starts_with("gather") {
            if !matches!(shape.dimension, Dimension::Two | Dimension::Cube) {
                return Err(Error::malformed("only 2D textures and cubes can be gathered"));
            }
            arguments.gather_options(self, shape, &mut operands)?;
            (Op::Gather, CHANNELS)
        } else {
            arguments.sample_options(
                self,
                shape,
                call.operation.ends_with("_grad"),
                &mut operands,
            )?;
            (Op::Sample, if compares { 1 } else { CHANNELS })
        };
        self.with_sampler(call, (op, operands), (handle, shape, sampler), |lifter, tuple| {
            lifter.channels(call, tuple, 0, most)
        })
    }

    fn query_level(
        &mut self,
        call: &Call<'_>,
        handle: Scalar,
        action: &str,
        shape: &Texture,
    ) -> Result<Run> {
        if !self.has_derivatives() {
            return Err(Error::malformed(
                "only a fragment function can calculate a level of detail",
            ));
        }
        let mut flat = *shape;
        flat.arrayed = false;
        let (sampler, operands) = Arguments::new(call).sampled_place(self, &flat, false)?;
        let component = u32::from(action == "calculate_unclamped_lod");
        self.with_sampler(
            call,
            (Op::QueryLod, operands),
            (handle, shape, sampler),
            |lifter, tuple| lifter.channels(call, tuple, component, 1),
        )
    }

    /// A storage texture is bound one level at a time: the first, unless the options say which.
    fn drop_storage_level(
        &mut self,
        root: RootId,
        texture: Texture,
        operands: TextureOperands,
    ) -> Result<TextureOperands> {
        if !texture.storage || operands.level.is_none() {
            return Ok(operands);
        }
        let name = self.slot_name(root);
        let (bound, wanted) =
            (self.options.resource(&name).level, self.builder.as_constant(operands.level));
        let is_bound = match wanted {
            Some(wanted) => wanted == u64::from(bound.unwrap_or(0)),
            None => bound.is_some(),
        };
        if !is_bound {
            let wanted = wanted.map_or("a computed level".to_owned(), |it| format!("level {it}"));
            return Err(Error::unsupported(format!(
                "the writable texture `{name}` is reached at {wanted}, but only one level can be bound: \
                 if the code reaches no other, give it as `resources.{name}.level`"
            )));
        }
        Ok(TextureOperands { level: Value::NONE, ..operands })
    }

    /// A size of `level`, from that of the level of a storage texture that is bound.
    fn size_of_level(&mut self, root: RootId, size: Value, level: Value) -> Value {
        let bound = self.options.resource(&self.slot_name(root)).level.unwrap_or(0);
        let (first, builder) = (self.builder.u32(bound), &mut *self.builder);
        let (smaller, larger) = (builder.sub(level, first), builder.sub(first, level));
        if builder.as_constant(smaller) == Some(0) {
            return size;
        }
        let halved = builder.binary(Op::UShr, size, smaller);
        let halved = builder.binary_with(Op::UMax, halved, 1);
        let is_larger = builder.binary(Op::ULess, level, first);
        if bound == 0 || builder.truth_of(is_larger) == Some(false) {
            return halved;
        }
        let message = "levels larger than the one that is bound are taken to have even sizes";
        builder.note(NoteKind::Approximation, message);
        let doubled = builder.binary(Op::Shl, size, larger);
        builder.select(is_larger, doubled, halved)
    }

    fn read_texel(&mut self, call: &Call<'_>, handle: Scalar, shape: &Texture) -> Result<Run> {
        let mut arguments = Arguments::new(call);
        let mut operands = arguments.texel_place(self, shape)?;
        arguments.level_or_sample(self, shape, &mut operands)?;
        self.with_texture(call, (handle, shape), true, &mut |lifter, root, bound, texture| {
            lifter.builder.interface[bound.resource].coherent |= call.suffix.contains("coherent");
            let operands = lifter.drop_storage_level(root, texture, operands)?;
            let texel = lifter.texture_operation(Op::TexelLoad, bound, 0, operands);
            lifter.channels(call, texel, 0, CHANNELS)
        })
    }

    fn check_writable(&mut self, root: RootId, texture: Texture) -> Result<()> {
        if texture.storage {
            self.mark_written(root)
        } else {
            Err(Error::malformed("the texture is not one that can be written"))
        }
    }

    fn write_texel(&mut self, call: &Call<'_>, handle: Scalar, shape: &Texture) -> Result<Run> {
        let mut arguments = Arguments::new(call);
        let mut operands = arguments.texel_place(self, shape)?;
        let texel = self.lanes(arguments.next()?)?;
        arguments.level_or_sample(self, shape, &mut operands)?;
        self.with_texture(call, (handle, shape), true, &mut |lifter, root, bound, texture| {
            lifter.check_writable(root, texture)?;
            lifter.builder.interface[bound.resource].coherent |= call.suffix.contains("coherent");
            let sign = if texture.scalar == Number::Sint { Sign::Signed } else { Sign::Unsigned };
            let mut operands = lifter.drop_storage_level(root, texture, operands)?;
            for (channel, data) in operands.data.iter_mut().enumerate() {
                *data = lifter.widen_to_word(texel, channel, sign)?;
            }
            lifter.texture_operation(Op::TexelStore, bound, 0, operands);
            Ok(Run::default())
        })
    }

    /// Operands and results are vectors, of which only the first lane counts.
    fn texel_atomic(
        &mut self,
        call: &Call<'_>,
        handle: Scalar,
        name: &str,
        shape: &Texture,
    ) -> Result<Run> {
        let mut arguments = Arguments::new(call);
        let mut operands = arguments.texel_place(self, shape)?;
        let op = Self::atomic_operation(name, call.sign(), Kind::Integer(32))?;
        let expected = if op == AtomicOp::CompareExchange {
            Some(Access::new(self.pointer(arguments.next()?)?, 4))
        } else {
            None
        };
        let operand = if op == AtomicOp::Load { None } else { Some(arguments.next()?) };
        let ty = operand.map_or(call.ty, |operand| self.type_of(operand));
        let kind = self.lane_kind(ty)?;
        if kind != Kind::Integer(32) {
            return Err(Error::unsupported("a texture atomic is not on 32-bit integers"));
        }
        if let Some(operand) = operand {
            let operand = self.operand(operand)?;
            operands.data[0] = self.at(operand, 0).value;
        }
        if let Some(expected) = expected {
            let comparand = self.load(expected, ty)?;
            operands.data[1] = self.at(comparand, 0).value;
        }
        let count = self.leaves_of(call.ty)?.len();
        self.with_texture(call, (handle, shape), true, &mut |lifter, root, bound, texture| {
            lifter.check_writable(root, texture)?;
            let old = lifter.texture_operation(Op::TexelAtomic, bound, op as u16, operands);
            let result = match expected {
                Some(expected) => {
                    let run = lifter.single(old);
                    lifter.store_lanes(expected, Lanes { run, kind })?;
                    lifter.builder.equal(old, operands.data[1])
                }
                None => old,
            };
            lifter.collect(count, |lifter, lane| {
                Ok(if lane == 0 { result } else { lifter.builder.u32(0) })
            })
        })
    }

    fn query_size(
        &mut self,
        call: &Call<'_>,
        handle: Scalar,
        action: &str,
        shape: &Texture,
    ) -> Result<Run> {
        let has_level =
            matches!(action, "get_width" | "get_height" | "get_depth") && call.arguments.len() > 1;
        let level = if has_level { self.word_argument(call, 1)? } else { self.builder.u32(0) };
        let kind = self.lane_kind(call.ty)?;
        self.with_texture(call, (handle, shape), false, &mut |lifter, root, bound, texture| {
            let has_levels = !(texture.storage
                || texture.multisampled
                || texture.dimension == Dimension::Buffer);
            let sizes = shape.dimension.sizes() as u32;
            let component = match action {
                "get_array_size" => Some(sizes).filter(|_| shape.arrayed),
                _ => ["get_width", "get_height", "get_depth"]
                    .iter()
                    .zip(0..sizes)
                    .find(|row| *row.0 == action)
                    .map(|row| row.1),
            };
            let mut result = match (action, component) {
                ("get_num_mip_levels", _) if has_levels => {
                    lifter.texture_operation(Op::TextureLevels, bound, 0, Default::default())
                }
                ("get_num_mip_levels", _) if texture.storage => {
                    lifter.ask_of_slot(root, handle.value, RuntimeValue::Levels)?
                }
                ("get_num_samples", _) if texture.multisampled => {
                    lifter.texture_operation(Op::TextureSamples, bound, 0, Default::default())
                }
                (_, None) => lifter.builder.u32(1),
                (_, Some(component)) => {
                    let operands = TextureOperands {
                        level: if has_levels { level } else { Value::NONE },
                        ..Default::default()
                    };
                    let sizes = lifter.texture_operation(Op::TextureSize, bound, 0, operands);
                    lifter.builder.extract(sizes, component)
                }
            };
            if action == "get_array_size" && texture.dimension != shape.dimension {
                result = lifter.builder.binary_with(Op::UDiv, result, CUBE_FACES);
            } else if has_level && texture.storage {
                result = lifter.size_of_level(root, result, level);
            }
            let result = lifter.narrow_from_word(kind, result)?;
            Ok(lifter.single(result))
        })
    }
}
