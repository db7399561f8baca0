//! The part of a job that makes it a draw. Names are spelled as in WebGPU.

use serde::{Deserialize, Serialize};
use shadelift::reflection::{Comparison, Format};
use shadelift::{Options, Stage};
use shadelift_ir::json::unique_keys;

#[cfg(test)]
use super::schema::{Names, Object};
use super::{Places, Source, is_default};

/// One draw into the job's textures. Clip space has +y up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Draw {
    #[serde(skip_serializing_if = "is_default")]
    pub vertex: Option<DrawShader>,
    #[serde(skip_serializing_if = "is_default")]
    pub hull: Option<DrawShader>,
    #[serde(skip_serializing_if = "is_default")]
    pub domain: Option<DrawShader>,
    #[serde(skip_serializing_if = "is_default")]
    pub geometry: Option<DrawShader>,
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<DrawShader>,
    /// In place of `vertex`.
    #[serde(skip_serializing_if = "is_default")]
    pub mesh: Option<DrawShader>,
    #[serde(skip_serializing_if = "is_default")]
    pub pixel: Option<DrawShader>,
    /// Of the task shader, or else of the mesh shader.
    #[serde(skip_serializing_if = "is_default")]
    pub workgroups: Option<[u32; 3]>,
    /// The vertices of one patch. The default is as many as the hull shader declares.
    #[serde(skip_serializing_if = "is_default")]
    pub patch_points: Option<u32>,
    pub topology: Topology,
    /// How many vertices, or indices.
    pub vertices: u32,
    /// The first vertex, or index.
    pub first: u32,
    /// The default is one.
    #[serde(skip_serializing_if = "is_default")]
    pub instances: Option<u32>,
    pub first_instance: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub indices: Option<Indices>,
    pub attributes: Vec<Attribute>,
    /// The texture at each location, if there is one. It is drawn over.
    pub colors: Vec<Option<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub depth: Option<Depth>,
    #[serde(skip_serializing_if = "is_default")]
    pub stencil: Option<Stencil>,
    /// Left, top, width and height in pixels. The default is the whole target.
    #[serde(skip_serializing_if = "is_default")]
    pub viewport: Option<[f32; 4]>,
    /// The level of the targets that is drawn to.
    #[serde(skip_serializing_if = "is_default")]
    pub level: u32,
    /// The one layer of the targets that is drawn to. Without it, the shaders choose.
    #[serde(skip_serializing_if = "is_default")]
    pub layer: Option<u32>,
    /// The buffer in each slot of stream output, if there is one.
    #[serde(skip_serializing_if = "is_default")]
    pub stream_output: Vec<Option<String>>,
    /// For all channels of all targets: the factors of the source and of the destination, which are added.
    #[serde(skip_serializing_if = "is_default")]
    pub blend: Option<[BlendFactor; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    pub cull: Option<Face>,
    /// Front faces are clockwise in the picture, as in Direct3D and Metal, unless this is set.
    pub counter_clockwise: bool,
}

impl Draw {
    /// Whether blending takes a second colour from the pixel shader.
    pub fn reads_second_source(&self) -> bool {
        let mut factors = self.blend.iter().flatten();
        factors.any(|factor| matches!(factor, BlendFactor::Src1 | BlendFactor::OneMinusSrc1))
    }

    /// In the order of the pipeline.
    pub fn shaders(&self) -> impl Iterator<Item = (Stage, &DrawShader)> {
        let stages = [
            (Stage::Vertex, &self.vertex),
            (Stage::Hull, &self.hull),
            (Stage::Domain, &self.domain),
            (Stage::Geometry, &self.geometry),
            (Stage::Task, &self.task),
            (Stage::Mesh, &self.mesh),
            (Stage::Pixel, &self.pixel),
        ];
        stages.into_iter().filter_map(|(stage, shader)| Some((stage, shader.as_ref()?)))
    }

    /// The place for the shader of a stage.
    pub fn stage_mut(&mut self, stage: Stage) -> &mut Option<DrawShader> {
        match stage {
            Stage::Hull => &mut self.hull,
            Stage::Domain => &mut self.domain,
            Stage::Geometry => &mut self.geometry,
            Stage::Task => &mut self.task,
            Stage::Mesh => &mut self.mesh,
            Stage::Pixel => &mut self.pixel,
            _ => &mut self.vertex,
        }
    }

    pub(crate) fn shaders_mut(&mut self) -> impl Iterator<Item = &mut DrawShader> {
        let Self { vertex, hull, domain, geometry, task, mesh, pixel, .. } = self;
        [vertex, hull, domain, geometry, task, mesh, pixel].into_iter().flatten()
    }
}

/// The shader of one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DrawShader {
    pub shader: Source,
    #[serde(default, skip_serializing_if = "is_default")]
    pub entry: Option<String>,
    /// In place of the job's.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Object>"))]
    pub options: Option<Options>,
    /// For a ready SPIR-V module.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "unique_keys")]
    pub bindings: Places,
}

impl DrawShader {
    /// A shader in any format, IR text and ready SPIR-V included.
    pub fn new(shader: impl Into<Vec<u8>>) -> Self {
        let shader = Source::Bytes(shader.into());
        Self { shader, entry: None, options: None, bindings: Places::new() }
    }
}

/// How vertices form primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    #[default]
    TriangleList,
    TriangleStrip,
    TriangleFan,
    LineListAdjacency,
    LineStripAdjacency,
    TriangleListAdjacency,
    TriangleStripAdjacency,
    PatchList,
}

/// The indices of a draw. None of them restarts a strip.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Indices {
    pub buffer: String,
    #[serde(default)]
    pub format: IndexFormat,
    /// It is added to each.
    #[serde(default)]
    pub base_vertex: i32,
}

/// The width of an index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum IndexFormat {
    Uint16,
    #[default]
    Uint32,
}

/// Where one input of the vertex shader comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attribute {
    /// As reflection gives it.
    pub location: u32,
    pub buffer: String,
    #[cfg_attr(test, schemars(with = "Names<Format>"))]
    pub format: Format,
    #[serde(default)]
    pub offset: u32,
    /// The default is the format's size.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stride: Option<u32>,
    #[serde(default)]
    pub per_instance: bool,
}

impl Attribute {
    /// One tightly packed value for each vertex.
    pub fn new(location: u32, buffer: &str, format: Format) -> Self {
        let buffer = buffer.to_owned();
        Self { location, buffer, format, offset: 0, stride: None, per_instance: false }
    }

    /// The bytes from one value to the next.
    pub fn stride(&self) -> u32 {
        self.stride.unwrap_or(self.format.layout().bytes())
    }
}

/// The depth test. A pixel that passes writes its depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Depth {
    pub texture: String,
    /// The depth everywhere before the draw, in place of the texture's contents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clear: Option<f32>,
    #[cfg_attr(test, schemars(with = "Names<Comparison>"))]
    pub compare: Comparison,
}

impl Depth {
    pub fn new(texture: &str, clear: Option<f32>, compare: Comparison) -> Self {
        Self { texture: texture.to_owned(), clear, compare }
    }
}

/// The stencil test, alike for both faces and on all eight bits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Stencil {
    /// Its format is `r8uint`.
    pub texture: String,
    /// Of the reference with what is stored.
    #[serde(default = "always")]
    #[cfg_attr(test, schemars(with = "Names<Comparison>"))]
    pub compare: Comparison,
    /// Unless the pixel shader writes its own.
    #[serde(default)]
    pub reference: u8,
    /// For a sample that passes both tests.
    #[serde(default)]
    pub pass: StencilOperation,
    #[serde(default)]
    pub fail: StencilOperation,
    /// For a sample that passes this test and fails that of depth.
    #[serde(default)]
    pub depth_fail: StencilOperation,
}

fn always() -> Comparison {
    Comparison::Always
}

impl Stencil {
    /// A test that always passes and changes nothing.
    pub fn new(texture: &str) -> Self {
        let [pass, fail, depth_fail] = [StencilOperation::Keep; 3];
        Self {
            texture: texture.to_owned(),
            compare: always(),
            reference: 0,
            pass,
            fail,
            depth_fail,
        }
    }
}

/// What becomes of a stored stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StencilOperation {
    #[default]
    Keep,
    Zero,
    Replace,
    Invert,
    IncrementClamp,
    DecrementClamp,
    IncrementWrap,
    DecrementWrap,
}

/// A side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Face {
    Front,
    Back,
}

/// What blending multiplies a colour by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BlendFactor {
    Zero,
    One,
    SrcAlpha,
    OneMinusSrcAlpha,
    /// The second source of dual-source blending.
    Src1,
    OneMinusSrc1,
}
