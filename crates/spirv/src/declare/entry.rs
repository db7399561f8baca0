//! The entry point and its execution modes.

use shadelift_ir::interface::{
    BuiltIn, DepthBound, Direction, Domain, OverrideSource, Partitioning, Primitive, Stage,
    Tessellation, Winding,
};
use shadelift_ir::options::Feature;
use shadelift_ir::reflection::ENTRY_POINT;
use shadelift_ir::{Flags, Type};
use spirv::{Capability, Decoration, ExecutionMode as Mode, ExecutionModel, Op};

use crate::Emitter;
use crate::module::{Id, Kind};

impl Emitter<'_> {
    pub(crate) fn declare_entry_point(&mut self, function: Id) {
        let interface = &self.shader.interface;
        self.module.capabilities.origin = None;
        // The next stage may read an output that this one never writes.
        for output in
            interface.varying_ids().filter(|&id| interface[id].direction == Direction::Output)
        {
            self.varying_variable(output);
        }
        let (model, capability) = match interface.stage {
            Stage::Vertex => (ExecutionModel::Vertex, Capability::Shader),
            Stage::Hull => (ExecutionModel::TessellationControl, Capability::Tessellation),
            Stage::Domain => (ExecutionModel::TessellationEvaluation, Capability::Tessellation),
            Stage::Geometry => (ExecutionModel::Geometry, Capability::Geometry),
            Stage::Task => (ExecutionModel::TaskEXT, Capability::MeshShadingEXT),
            Stage::Mesh => (ExecutionModel::MeshEXT, Capability::MeshShadingEXT),
            Stage::Pixel => (ExecutionModel::Fragment, Capability::Shader),
            _ => (ExecutionModel::GLCompute, Capability::Shader),
        };
        self.module.capabilities.need(capability);
        self.module.entry_point.push_text(
            Op::EntryPoint,
            &[model as u32, function],
            ENTRY_POINT,
            &self.globals.listed,
        );
        let mut modes = Modes { emitter: self, function };
        modes.stage();
        modes.floats();
    }
}

struct Modes<'a, 'b> {
    emitter: &'a mut Emitter<'b>,
    function: Id,
}

impl Modes<'_, '_> {
    fn add(&mut self, mode: Mode, operands: &[u32]) {
        self.emitter.module.entry_point.push_parts(
            Op::ExecutionMode,
            &[self.function, mode as u32],
            operands,
        );
    }

    fn add_needing(&mut self, capability: Capability, mode: Mode, operands: &[u32]) {
        self.emitter.module.capabilities.need(capability);
        self.add(mode, operands);
    }

    /// Whether the host has `feature`, on which the module then relies.
    fn take(&mut self, feature: Feature) -> bool {
        let is_present = self.emitter.host.has(feature);
        if is_present {
            self.emitter.module.capabilities.rely_on(feature);
        }
        is_present
    }

    fn stage(&mut self) {
        let interface = &self.emitter.shader.interface;
        if interface.stage.has_workgroups() {
            self.workgroup_size();
        }
        match interface.stage {
            Stage::Pixel => self.pixel(),
            Stage::Hull | Stage::Domain => {
                self.tessellation(interface.modes.tessellation.unwrap_or_default())
            }
            Stage::Geometry => self.geometry(),
            Stage::Mesh => self.mesh(),
            _ => {}
        }
        if interface.varyings.iter().any(|varying| varying.capture.is_some()) {
            self.add_needing(Capability::TransformFeedback, Mode::Xfb, &[]);
        }
        if self.emitter.module.capabilities.has(Capability::GroupNonUniform)
            && self.take(Feature::MaximalReconvergence)
        {
            self.add(Mode::MaximallyReconvergesKHR, &[]);
        }
    }

    fn workgroup_size(&mut self) {
        let interface = &self.emitter.shader.interface;
        if let Some(size) = interface.modes.workgroup_size {
            return self.add(Mode::LocalSize, &size);
        }
        // `LocalSizeId` would need the maintenance4 feature; this older way works everywhere.
        self.add(Mode::LocalSize, &[1; 3]);
        let axes = [0, 1, 2].map(|axis| {
            match interface
                .overrides
                .iter()
                .position(|it| it.source == OverrideSource::WorkgroupSize(axis))
            {
                Some(index) => self.emitter.override_constant(index),
                None => self.emitter.module.u32(1),
            }
        });
        let module = &mut *self.emitter.module;
        let ty = module.numeric(Kind::U32, 3);
        let size = module.global(Op::SpecConstantComposite, ty, &axes);
        module.decorate(size, Decoration::BuiltIn, &[spirv::BuiltIn::WorkgroupSize as u32]);
    }

    fn pixel(&mut self) {
        let shader = self.emitter.shader;
        let writes =
            |built_in| shader.interface.find_built_in(Direction::Output, built_in).is_some();
        self.add(Mode::OriginUpperLeft, &[]);
        if shader.interface.modes.early_depth_test {
            self.add(Mode::EarlyFragmentTests, &[]);
        }
        if writes(BuiltIn::Depth) {
            self.add(Mode::DepthReplacing, &[]);
            match shader.interface.modes.depth_bound {
                Some(DepthBound::GreaterEqual) => self.add(Mode::DepthGreater, &[]),
                Some(DepthBound::LessEqual) => self.add(Mode::DepthLess, &[]),
                None => {}
            }
        }
        if writes(BuiltIn::StencilReference) {
            self.add(Mode::StencilRefReplacingEXT, &[]);
        }
        if shader.census().has(shadelift_ir::Op::BeginInterlock) {
            let (capability, mode) = if self.emitter.reflection.sample_rate {
                (Capability::FragmentShaderSampleInterlockEXT, Mode::SampleInterlockOrderedEXT)
            } else {
                (Capability::FragmentShaderPixelInterlockEXT, Mode::PixelInterlockOrderedEXT)
            };
            self.add_needing(capability, mode, &[]);
        }
    }

    fn tessellation(&mut self, tessellation: Tessellation) {
        if self.emitter.shader.interface.stage == Stage::Hull {
            self.add(Mode::OutputVertices, &[tessellation.output_points]);
        }
        let domain = tessellation.domain.map(|domain| match domain {
            Domain::Isolines => Mode::Isolines,
            Domain::Quads => Mode::Quads,
            _ => Mode::Triangles,
        });
        let spacing = tessellation.partitioning.map(|partitioning| match partitioning {
            Partitioning::FractionalOdd => Mode::SpacingFractionalOdd,
            Partitioning::FractionalEven => Mode::SpacingFractionalEven,
            _ => Mode::SpacingEqual,
        });
        let order = tessellation.winding.map(|winding| match winding {
            Winding::Clockwise => Mode::VertexOrderCw,
            Winding::CounterClockwise => Mode::VertexOrderCcw,
        });
        for mode in [domain, spacing, order, tessellation.points.then_some(Mode::PointMode)]
            .into_iter()
            .flatten()
        {
            self.add(mode, &[]);
        }
    }

    fn geometry(&mut self) {
        let geometry = self.emitter.shader.interface.modes.geometry.unwrap_or_default();
        let input = match geometry.input {
            Primitive::Lines => Mode::InputLines,
            Primitive::Triangles => Mode::Triangles,
            Primitive::LinesWithAdjacency => Mode::InputLinesAdjacency,
            Primitive::TrianglesWithAdjacency => Mode::InputTrianglesAdjacency,
            _ => Mode::InputPoints,
        };
        let output = match geometry.output {
            Primitive::Lines => Mode::OutputLineStrip,
            Primitive::Triangles => Mode::OutputTriangleStrip,
            _ => Mode::OutputPoints,
        };
        self.add(input, &[]);
        self.add(output, &[]);
        self.add(Mode::OutputVertices, &[geometry.max_vertices.max(1)]);
        self.add(Mode::Invocations, &[geometry.invocations.max(1)]);
    }

    fn mesh(&mut self) {
        let mesh = self.emitter.shader.interface.modes.mesh.unwrap_or_default();
        let output = match mesh.output {
            Primitive::Lines => Mode::OutputLinesEXT,
            Primitive::Triangles => Mode::OutputTrianglesEXT,
            _ => Mode::OutputPoints,
        };
        self.add(output, &[]);
        self.add(Mode::OutputVertices, &[mesh.max_vertices.max(1)]);
        self.add(Mode::OutputPrimitivesEXT, &[mesh.max_primitives.max(1)]);
    }

    fn floats(&mut self) {
        let census = self.emitter.shader.census();
        let is_tied = (census.has_float(Type::B16) || census.has_float(Type::B64))
            && self.take(Feature::TiedFloatControls);
        for ty in [Type::B16, Type::B32, Type::B64] {
            let (width, is_tied) = ([ty.bits()], is_tied && ty != Type::B32);
            if !census.has_float(ty) && !is_tied {
                continue;
            }
            if census.has_float(ty)
                && census.has_flag(Flags::KEEP_NAN)
                && self.take(Feature::PreserveNan)
            {
                self.add_needing(
                    Capability::SignedZeroInfNanPreserve,
                    Mode::SignedZeroInfNanPreserve,
                    &width,
                );
            }
            let denormals = match ty {
                Type::B16 => Feature::ExactFloat16,
                Type::B64 => Feature::PreserveDenormals64,
                _ if census.has_flag(Flags::FLUSH) => Feature::FlushDenormals32,
                _ => Feature::PreserveDenormals32,
            };
            match denormals {
                _ if !self.take(denormals) && !is_tied => continue,
                Feature::FlushDenormals32 => {
                    self.add_needing(Capability::DenormFlushToZero, Mode::DenormFlushToZero, &width)
                }
                _ => self.add_needing(Capability::DenormPreserve, Mode::DenormPreserve, &width),
            }
            if ty == Type::B16 || is_tied {
                self.add_needing(Capability::RoundingModeRTE, Mode::RoundingModeRTE, &width);
            }
        }
    }
}
