//! What only a fragment function can do: derivatives, discards, its own interpolation, and reading
//! the render targets.

use shadelift_ir::interface::{Dimension, Resource, ResourceKind, RuntimeValue, Stage, Texture};
use shadelift_ir::{Error, Flags, Instruction, Op, Result, TextureOperands, Type, Value};

use super::Item;
use super::bindings::number_kind;
use crate::entry::Node;
use crate::lift::Lifter;
use crate::lift::intrinsics::Call;
use crate::lift::memory::RootKind;
use crate::lift::values::{Kind, Run, mismatch};
use crate::llvm::TypeId;

const COLOR_ATTACHMENTS: u32 = 8;
const CHANNELS: usize = 4;
/// Metal measures places in a pixel from its corner, and the IR from its centre.
const PIXEL_CENTRE: f32 = 0.5;

impl Lifter<'_> {
    pub(in crate::lift) fn has_derivatives(&self) -> bool {
        self.builder.interface.stage == Stage::Pixel
    }

    pub(in crate::lift) fn is_helper(&mut self) -> Value {
        if self.has_derivatives() {
            self.builder.operation(Op::IsHelper, Type::B1, &[])
        } else {
            self.builder.bool(false)
        }
    }

    /// Raster order groups are one critical section, which is the whole function.
    pub(super) fn begin_raster_order(&mut self) {
        let is_ordered = |node: Node<'_>| node.has("air.raster_order_group");
        let globals = self.module.global_bindings().into_iter().flatten().map(|binding| binding.1);
        let inputs = self.entry.inputs.nodes().chain(globals);
        let mut resources = inputs.filter(|input| !input.has("air.render_target"));
        // The key is on the argument, on a member of its struct, or on a member's own description.
        let has_group = resources.any(|input| {
            is_ordered(input)
                || input
                    .nodes()
                    .any(|members| is_ordered(members) || members.nodes().any(is_ordered))
        });
        self.stage.is_interlocked = has_group && self.has_derivatives();
        if self.stage.is_interlocked {
            self.builder.effect(Op::BeginInterlock, 0, &[]);
        }
    }

    pub(super) fn end_raster_order(&mut self) {
        if self.stage.is_interlocked {
            self.builder.effect(Op::EndInterlock, 0, &[]);
            let bindings =
                self.builder.interface.resources.iter_mut().filter(|resource| resource.is_bound());
            bindings.for_each(|resource| resource.coherent |= resource.writable);
        }
    }

    pub(super) fn fragment_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        Ok(Some(match call.operation {
            "discard_fragment" => {
                self.builder.effect(Op::Demote, 0, &[]);
                Run::default()
            }
            "dfdx" | "dfdy" | "fwidth" => self.derivative(call)?,
            "get_num_samples" => {
                let samples = self.builder.runtime_value(RuntimeValue::RasterizerSamples);
                self.single(samples)
            }
            "get_sample_position" => {
                let (count, sample) = (
                    self.builder.runtime_value(RuntimeValue::RasterizerSamples),
                    self.word_argument(call, 0)?,
                );
                let (position, centre) =
                    (self.builder.sample_position(count, sample), self.builder.f32(PIXEL_CENTRE));
                self.collect(position.len(), |lifter, axis| {
                    Ok(lifter.builder.binary(Op::FAdd, position[axis], centre))
                })?
            }
            name => match name.strip_prefix("interpolate_").and_then(|rest| rest.split('_').next())
            {
                Some(place) => self.interpolate(call, place)?,
                None => return Ok(None),
            },
        }))
    }

    fn derivative(&mut self, call: &Call<'_>) -> Result<Run> {
        let operand = self.lanes(call.argument(0)?)?;
        self.collect(operand.len(), |lifter, lane| {
            let value = lifter.float32(operand, lane)?;
            let builder = &mut *lifter.builder;
            let result = match call.operation {
                "dfdx" => builder.unary(Op::DerivativeXFine, value),
                "dfdy" => builder.unary(Op::DerivativeYFine, value),
                _ => {
                    let slopes = [Op::DerivativeXFine, Op::DerivativeYFine]
                        .map(|op| builder.unary(op, value));
                    let [across, down] = slopes.map(|slope| builder.unary(Op::FAbs, slope));
                    builder.binary(Op::FAdd, across, down)
                }
            };
            lifter.round_to(operand.kind, result)
        })
    }

    fn interpolate(&mut self, call: &Call<'_>, place: &str) -> Result<Run> {
        let (op, operands) = match place {
            "center" => (Op::Input, vec![Value::NONE]),
            "centroid" => (Op::InputAtCentroid, Vec::new()),
            "sample" => (Op::InputAtSample, vec![self.word_argument(call, 1)?]),
            "offset" => {
                let (offset, centre) =
                    (self.lanes(call.argument(1)?)?, self.builder.f32(PIXEL_CENTRE));
                let offset = [self.float32(offset, 0)?, self.float32(offset, 1)?];
                (
                    Op::InputAtOffset,
                    offset.map(|axis| self.builder.binary(Op::FSub, axis, centre)).to_vec(),
                )
            }
            _ => {
                return Err(Error::unsupported(format!("interpolation at `{place}` is not known")));
            }
        };
        let (interpolant, kind, count) = (
            self.pointer(call.argument(0)?)?,
            self.lane_kind(call.ty)?,
            self.leaves_of(call.ty)?.len(),
        );
        self.through(interpolant, call.ty, &mut |lifter, root| match lifter.roots[root].kind {
            RootKind::Interpolant(varying)
                if count <= lifter.builder.interface[varying].components.into() =>
            {
                let tuple = lifter.builder.emit(
                    Instruction::new(op, Type::B32).with_immediate(varying.0.into()),
                    &operands,
                );
                lifter.components(tuple, kind, count)
            }
            _ => mismatch(),
        })
    }

    fn components(&mut self, tuple: Value, kind: Kind, count: usize) -> Result<Run> {
        self.collect(count, |lifter, lane| {
            let word = lifter.builder.extract(tuple, lane as u32);
            lifter.narrow_from_word(kind, word)
        })
    }

    /// Framebuffer fetch: the render target is also an input attachment, `attachmentN`.
    pub(super) fn fetch_attachment(&mut self, item: Item<'_>, ty: TypeId) -> Result<Run> {
        let (number, kind, count) =
            (self.index_at(item.rest, 0)?, self.lane_kind(ty)?, self.leaves_of(ty)?.len());
        if !self.has_derivatives() || number >= COLOR_ATTACHMENTS || count > CHANNELS {
            return Err(Error::malformed(
                "only a fragment function can read a colour attachment, one of eight",
            ));
        }
        let mut texture = Texture::default();
        (texture.dimension, texture.scalar) =
            (Dimension::Attachment(number as u8), number_kind(item.type_name()));
        let resource = Resource::new(format!("attachment{number}"), ResourceKind::Texture(texture));
        let resource =
            self.builder.add_resource(Resource { label: Some(item.name().to_owned()), ..resource });
        let texel = self.builder.texture(
            Op::TexelLoad,
            resource,
            0,
            Flags::NONE,
            &TextureOperands::default(),
        );
        self.components(texel, kind, count)
    }
}
