//! The capabilities that a module uses, and the extension and host feature behind each.

use shadelift_ir::options::{Feature, Features};
use shadelift_ir::{Host, Result};
use spirv::{Capability, Op};

use crate::module::{Section, version};

/// An extension, and the version of SPIR-V that took it in.
type Extension = (&'static str, u32);

const NEVER: u32 = u32::MAX;
const DESCRIPTOR_INDEXING: Extension = ("SPV_EXT_descriptor_indexing", version(5));
const FLOAT_CONTROLS: Extension = ("SPV_KHR_float_controls", version(4));

fn requirements(capability: Capability) -> (Option<Feature>, Option<Extension>) {
    use Capability as C;
    let (feature, extension) = match capability {
        C::Float16 => (Feature::Float16, None),
        C::StorageBuffer16BitAccess => (Feature::NarrowStorage, None),
        C::StorageBuffer8BitAccess => {
            (Feature::NarrowStorage, Some(("SPV_KHR_8bit_storage", version(5))))
        }
        C::Float64 => (Feature::Float64, None),
        C::Int64 => (Feature::Int64, None),
        C::Int64Atomics => (Feature::Int64Atomics, None),
        C::AtomicFloat32AddEXT => {
            (Feature::FloatAtomicAdd, Some(("SPV_EXT_shader_atomic_float_add", NEVER)))
        }
        C::SignedZeroInfNanPreserve
        | C::DenormPreserve
        | C::DenormFlushToZero
        | C::RoundingModeRTE => {
            return (None, Some(FLOAT_CONTROLS));
        }
        C::PhysicalStorageBufferAddresses => {
            (Feature::DeviceAddresses, Some(("SPV_KHR_physical_storage_buffer", version(5))))
        }
        C::UniformBufferArrayDynamicIndexing
        | C::StorageBufferArrayDynamicIndexing
        | C::SampledImageArrayDynamicIndexing
        | C::StorageImageArrayDynamicIndexing => (Feature::BindingArrays, None),
        C::ShaderNonUniform
        | C::RuntimeDescriptorArray
        | C::UniformTexelBufferArrayDynamicIndexing
        | C::StorageTexelBufferArrayDynamicIndexing
        | C::UniformBufferArrayNonUniformIndexing
        | C::StorageBufferArrayNonUniformIndexing
        | C::SampledImageArrayNonUniformIndexing
        | C::StorageImageArrayNonUniformIndexing
        | C::UniformTexelBufferArrayNonUniformIndexing
        | C::StorageTexelBufferArrayNonUniformIndexing => {
            (Feature::DescriptorIndexing, Some(DESCRIPTOR_INDEXING))
        }
        C::GroupNonUniform
        | C::GroupNonUniformBallot
        | C::GroupNonUniformShuffle
        | C::GroupNonUniformArithmetic => (Feature::Subgroups, None),
        C::Geometry => (Feature::GeometryShaders, None),
        C::Tessellation => (Feature::TessellationShaders, None),
        C::GeometryPointSize | C::TessellationPointSize => (Feature::GeometryPointSize, None),
        C::MeshShadingEXT => (Feature::MeshShaders, Some(("SPV_EXT_mesh_shader", NEVER))),
        C::TransformFeedback | C::GeometryStreams => (Feature::StreamOutput, None),
        C::DrawParameters => (Feature::DrawParameters, None),
        C::ClipDistance => (Feature::ClipDistances, None),
        C::CullDistance => (Feature::CullDistances, None),
        C::MultiViewport => (Feature::Viewports, None),
        C::ShaderViewportIndexLayerEXT => {
            (Feature::VertexLayer, Some(("SPV_EXT_shader_viewport_index_layer", NEVER)))
        }
        C::SampleRateShading => (Feature::SampleShading, None),
        C::InterpolationFunction => (Feature::InterpolationFunctions, None),
        C::DemoteToHelperInvocation => {
            (Feature::Demote, Some(("SPV_EXT_demote_to_helper_invocation", version(6))))
        }
        C::StencilExportEXT => {
            (Feature::StencilExport, Some(("SPV_EXT_shader_stencil_export", NEVER)))
        }
        C::FragmentShaderPixelInterlockEXT | C::FragmentShaderSampleInterlockEXT => {
            (Feature::Interlock, Some(("SPV_EXT_fragment_shader_interlock", NEVER)))
        }
        C::FragmentFullyCoveredEXT => {
            (Feature::FullyCovered, Some(("SPV_EXT_fragment_fully_covered", NEVER)))
        }
        C::FragmentBarycentricKHR => {
            (Feature::Barycentrics, Some(("SPV_KHR_fragment_shader_barycentric", NEVER)))
        }
        C::SampledCubeArray | C::ImageCubeArray => (Feature::CubeArrays, None),
        C::ImageGatherExtended => (Feature::GatherOffsets, None),
        C::MinLod => (Feature::MinimumLod, None),
        C::SparseResidency => (Feature::Residency, None),
        C::StorageImageReadWithoutFormat => (Feature::ReadWithoutFormat, None),
        C::StorageImageWriteWithoutFormat => (Feature::WriteWithoutFormat, None),
        C::StorageImageExtendedFormats => (Feature::ExtendedStorageFormats, None),
        C::StorageImageMultisample | C::ImageMSArray => (Feature::MultisampledStorage, None),
        C::ShaderClockKHR => (Feature::Clock, Some(("SPV_KHR_shader_clock", NEVER))),
        _ => return (None, None),
    };
    (Some(feature), extension)
}

#[derive(Default)]
pub(crate) struct Capabilities {
    /// The offset of the source instruction being written, if any.
    pub origin: Option<u32>,
    /// Each with the origin of its first use.
    needed: Vec<(Capability, Option<u32>)>,
    /// The features that have no capability of their own.
    features: Features,
}

impl Capabilities {
    pub fn clear(&mut self) {
        self.needed.clear();
        (self.origin, self.features) = (None, Features::default());
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.needed.iter().any(|&(needed, _)| needed == capability)
    }

    pub fn need(&mut self, capability: Capability) {
        if !self.has(capability) {
            self.needed.push((capability, self.origin));
        }
    }

    /// Relies on a feature that the caller has found in the host.
    pub fn rely_on(&mut self, feature: Feature) {
        self.features.set(feature, true);
    }

    /// Fails if the host lacks a feature that is needed, and else adds them all to `used`.
    pub fn check(&self, host: &Host, used: &mut Features) -> Result<()> {
        for &(capability, origin) in &self.needed {
            let Some(feature) = requirements(capability).0 else { continue };
            if !host.has(feature) {
                let error = feature.missing(&format!("the SPIR-V capability {capability:?}"));
                return Err(origin
                    .into_iter()
                    .fold(error, |error, origin| error.at(origin as usize)));
            }
            used.set(feature, true);
        }
        self.features.iter().for_each(|feature| used.set(feature, true));
        Ok(())
    }

    pub fn write(&self, version: u32, output: &mut Section) {
        let mut extensions = Vec::new();
        for &(capability, _) in &self.needed {
            output.push(Op::Capability, &[capability as u32]);
            extensions.extend(
                requirements(capability)
                    .1
                    .filter(|&(_, core)| version < core)
                    .map(|(name, _)| name),
            );
        }
        if self.features.contains(Feature::MaximalReconvergence) {
            extensions.push("SPV_KHR_maximal_reconvergence");
        }
        extensions.sort_unstable();
        extensions.dedup();
        extensions.iter().for_each(|name| output.push_text(Op::Extension, &[], name, &[]));
    }
}
