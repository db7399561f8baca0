//! The variables of inputs and outputs.

use shadelift_ir::VaryingId;
use shadelift_ir::interface::{
    BuiltIn, Direction, Interpolation, Rate, Sampling, Scalar, Slot, Stage, Varying,
};
use spirv::{Capability, Decoration, StorageClass};

use crate::Emitter;
use crate::module::{Id, Kind};

#[derive(Clone, Copy)]
pub(crate) struct VaryingVariable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of one vertex's worth.
    pub ty: Id,
    pub kind: Kind,
    pub components: usize,
    /// Its components form an array, not a vector or a scalar.
    pub is_array: bool,
}

impl Emitter<'_> {
    pub(crate) fn varying_variable(&mut self, id: VaryingId) -> VaryingVariable {
        if let Some(variable) = self.globals.varyings[usize::from(id.0)] {
            return variable;
        }
        let variable = self.declare_varying(&self.shader.interface[id]);
        *self.globals.varyings[usize::from(id.0)].insert(variable)
    }

    fn declare_varying(&mut self, varying: &Varying) -> VaryingVariable {
        use BuiltIn::{
            ClipDistance, CullDistance, InnerTessellation, OuterTessellation, SampleMask,
        };
        let (kind, components) = (Kind::of_scalar(varying.scalar), usize::from(varying.components));
        let is_array = components > 4
            || matches!(
                varying.slot,
                Slot::BuiltIn(
                    ClipDistance
                        | CullDistance
                        | OuterTessellation
                        | InnerTessellation
                        | SampleMask
                )
            );
        let ty = if is_array {
            let scalar = self.module.numeric(kind, 1);
            self.module.array(scalar, components as u32, 0)
        } else {
            self.module.numeric(kind, components)
        };
        let whole = varying.array.map_or(ty, |length| self.module.array(ty, length.max(1), 0));
        let class = if varying.direction == Direction::Input {
            StorageClass::Input
        } else {
            StorageClass::Output
        };
        let id = self.variable(class, whole, None, &varying.name);
        self.decorate_slot(id, varying);
        self.decorate_interpolation(id, varying);
        self.decorate_stream(id, varying);
        VaryingVariable { id, class, ty, kind, components, is_array }
    }

    fn decorate_slot(&mut self, id: Id, varying: &Varying) {
        match varying.slot {
            Slot::BuiltIn(built_in) => {
                let built_in = self.built_in(built_in, varying);
                self.module.decorate(id, Decoration::BuiltIn, &[built_in as u32]);
            }
            Slot::Location { location, component } => {
                self.module.decorate(id, Decoration::Location, &[location]);
                if component != 0 {
                    self.module.decorate(id, Decoration::Component, &[component.into()]);
                }
            }
            _ => {
                self.module.decorate(id, Decoration::Location, &[0]);
                self.module.decorate(id, Decoration::Index, &[1]);
            }
        }
        match varying.rate {
            Rate::Patch => self.module.decorate(id, Decoration::Patch, &[]),
            Rate::Primitive if varying.slot != Slot::BuiltIn(BuiltIn::PrimitiveIndices) => {
                self.module.capabilities.need(Capability::MeshShadingEXT);
                self.module.decorate(id, Decoration::PerPrimitiveEXT, &[]);
            }
            _ => {}
        }
        if varying.invariant && varying.direction == Direction::Output {
            self.module.decorate(id, Decoration::Invariant, &[]);
        }
    }

    /// Vulkan looks only at what the pixel shader declares.
    fn decorate_interpolation(&mut self, id: Id, varying: &Varying) {
        if self.shader.interface.stage != Stage::Pixel || varying.direction != Direction::Input {
            return;
        }
        let is_integer = matches!(varying.scalar, Scalar::Sint | Scalar::Uint);
        let is_built_in = matches!(varying.slot, Slot::BuiltIn(_));
        match varying.interpolation {
            Interpolation::PerVertex => {
                self.module.capabilities.need(Capability::FragmentBarycentricKHR);
                return self.module.decorate(id, Decoration::PerVertexKHR, &[]);
            }
            _ if is_integer => self.module.decorate(id, Decoration::Flat, &[]),
            _ if is_built_in => {}
            Interpolation::Flat => self.module.decorate(id, Decoration::Flat, &[]),
            Interpolation::Linear => self.module.decorate(id, Decoration::NoPerspective, &[]),
            _ => {}
        }
        match varying.sampling {
            Sampling::Centroid => self.module.decorate(id, Decoration::Centroid, &[]),
            Sampling::Sample => {
                self.module.capabilities.need(Capability::SampleRateShading);
                self.module.decorate(id, Decoration::Sample, &[]);
            }
            _ => {}
        }
    }

    fn decorate_stream(&mut self, id: Id, varying: &Varying) {
        if varying.stream != 0 {
            self.module.capabilities.need(Capability::GeometryStreams);
            self.module.decorate(id, Decoration::Stream, &[varying.stream.into()]);
        }
        if let Some(capture) = varying.capture {
            self.module.decorate(id, Decoration::XfbBuffer, &[capture.buffer]);
            self.module.decorate(id, Decoration::XfbStride, &[capture.stride]);
            self.module.decorate(id, Decoration::Offset, &[capture.offset]);
        }
    }

    fn built_in(&mut self, built_in: BuiltIn, varying: &Varying) -> spirv::BuiltIn {
        use Capability as C;
        use spirv::BuiltIn as B;
        let stage = self.shader.interface.stage;
        // What a pixel shader, and a vertex or domain shader, needs to see a geometry shader's built-ins.
        let by_stage = |in_pixel, in_vertex| match stage {
            Stage::Pixel => in_pixel,
            Stage::Vertex | Stage::Domain => in_vertex,
            _ => C::Shader,
        };
        if built_in == BuiltIn::Viewport && stage != Stage::Mesh {
            self.module.capabilities.need(C::MultiViewport);
        }
        let (name, capability) = match built_in {
            BuiltIn::Position => (B::Position, C::Shader),
            BuiltIn::PointSize => match stage {
                Stage::Geometry => (B::PointSize, C::GeometryPointSize),
                Stage::Hull | Stage::Domain => (B::PointSize, C::TessellationPointSize),
                _ => (B::PointSize, C::Shader),
            },
            BuiltIn::ClipDistance => (B::ClipDistance, C::ClipDistance),
            BuiltIn::CullDistance => (B::CullDistance, C::CullDistance),
            BuiltIn::Layer => (B::Layer, by_stage(C::Geometry, C::ShaderViewportIndexLayerEXT)),
            BuiltIn::Viewport => {
                (B::ViewportIndex, by_stage(C::Shader, C::ShaderViewportIndexLayerEXT))
            }
            BuiltIn::PrimitiveId => (B::PrimitiveId, by_stage(C::Geometry, C::Shader)),
            BuiltIn::VertexIndex => (B::VertexIndex, C::Shader),
            BuiltIn::InstanceIndex => (B::InstanceIndex, C::Shader),
            BuiltIn::BaseVertex => (B::BaseVertex, C::DrawParameters),
            BuiltIn::BaseInstance => (B::BaseInstance, C::DrawParameters),
            BuiltIn::InvocationId => (B::InvocationId, C::Shader),
            BuiltIn::OuterTessellation => (B::TessLevelOuter, C::Shader),
            BuiltIn::InnerTessellation => (B::TessLevelInner, C::Shader),
            BuiltIn::DomainPoint => (B::TessCoord, C::Shader),
            BuiltIn::PixelPosition => (B::FragCoord, C::Shader),
            BuiltIn::PointCoordinate => (B::PointCoord, C::Shader),
            BuiltIn::FrontFacing => (B::FrontFacing, C::Shader),
            BuiltIn::SampleIndex => (B::SampleId, C::SampleRateShading),
            BuiltIn::SamplePosition => (B::SamplePosition, C::SampleRateShading),
            BuiltIn::SampleMask => (B::SampleMask, C::Shader),
            BuiltIn::FullyCovered => (B::FullyCoveredEXT, C::FragmentFullyCoveredEXT),
            BuiltIn::Barycentrics => (B::BaryCoordKHR, C::FragmentBarycentricKHR),
            BuiltIn::LinearBarycentrics => (B::BaryCoordNoPerspKHR, C::FragmentBarycentricKHR),
            BuiltIn::Depth => (B::FragDepth, C::Shader),
            BuiltIn::StencilReference => (B::FragStencilRefEXT, C::StencilExportEXT),
            BuiltIn::PrimitiveIndices if varying.components == 1 => {
                (B::PrimitivePointIndicesEXT, C::Shader)
            }
            BuiltIn::PrimitiveIndices if varying.components == 2 => {
                (B::PrimitiveLineIndicesEXT, C::Shader)
            }
            BuiltIn::PrimitiveIndices => (B::PrimitiveTriangleIndicesEXT, C::Shader),
            BuiltIn::CullPrimitive => (B::CullPrimitiveEXT, C::Shader),
            BuiltIn::GlobalId => (B::GlobalInvocationId, C::Shader),
            BuiltIn::LocalId => (B::LocalInvocationId, C::Shader),
            BuiltIn::LocalIndex => (B::LocalInvocationIndex, C::Shader),
            BuiltIn::WorkgroupId => (B::WorkgroupId, C::Shader),
            BuiltIn::WorkgroupCount => (B::NumWorkgroups, C::Shader),
            BuiltIn::LaneIndex => (B::SubgroupLocalInvocationId, C::GroupNonUniform),
            BuiltIn::WaveIndex => (B::SubgroupId, C::GroupNonUniform),
            _ => (B::WorkgroupSize, C::Shader),
        };
        self.module.capabilities.need(capability);
        name
    }
}
