//! The job format: shaders, their inputs and their right results, as JSON or built in code.

mod admit;
mod contents;
mod draw;
mod resources;
#[cfg(test)]
mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use contents::{Contents, Source, back_half, front_half};
pub(crate) use contents::{to_bytes, to_words, words, zeros};
pub use draw::{
    Attribute, BlendFactor, Depth, Draw, DrawShader, Face, IndexFormat, Indices, Stencil,
    StencilOperation, Topology,
};
pub use resources::{Buffer, Expected, Sampler, Texture};
#[cfg(test)]
use schema::{Any, Object};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shadelift::Options;
use shadelift::options::{ConstantValue, Rdna2Options, Version};
use shadelift::reflection::{OverrideSource, RuntimeValue};
use shadelift_ir::json::unique_keys;

use crate::{Error, Result};

/// The descriptor set and the binding at which a ready SPIR-V module takes each of the job's resources.
pub type Places = BTreeMap<String, [u32; 2]>;

/// One dispatch, or one draw. `docs/jobs.md` describes each field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Job {
    #[cfg_attr(test, schemars(with = "u32", extend("const" = 1)))]
    version: Version<1>,
    /// Where an editor finds this schema.
    #[serde(rename = "$schema", skip_serializing)]
    _schema: Option<String>,
    /// What the job checks.
    pub about: String,
    /// A compute shader in any format.
    #[serde(skip_serializing_if = "is_default")]
    pub shader: Option<Source>,
    /// Its function, where the file holds several.
    #[serde(skip_serializing_if = "is_default")]
    pub entry: Option<String>,
    /// For a ready SPIR-V module: the set and the binding of each resource.
    #[serde(skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "unique_keys")]
    pub bindings: Places,
    #[serde(skip_serializing_if = "is_default")]
    pub workgroups: Option<[u32; 3]>,
    /// The threads in a workgroup, where the shader does not say.
    #[serde(skip_serializing_if = "is_default")]
    pub workgroup_size: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "BTreeMap<u32, Any>"))]
    #[serde(deserialize_with = "unique_keys")]
    pub constants: BTreeMap<u32, ConstantValue>,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Object>"))]
    pub rdna2: Option<Rdna2Options>,
    /// Any translation options. The job's own fields win over these.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Object"))]
    pub options: Options,
    /// The bits that the pipeline gives its overrides. The others keep their defaults.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<(Any, u32)>"))]
    pub overrides: Vec<(OverrideSource, u32)>,
    /// Words of run-time data that do not follow from the rest of the job.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<(Any, u32)>"))]
    pub runtime_data: Vec<(RuntimeValue, u32)>,
    /// In place of `shader` and `workgroups`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draw: Option<Draw>,
    #[serde(deserialize_with = "unique_keys")]
    pub buffers: BTreeMap<String, Buffer>,
    #[serde(deserialize_with = "unique_keys")]
    pub textures: BTreeMap<String, Texture>,
    #[serde(deserialize_with = "unique_keys")]
    pub samplers: BTreeMap<String, Sampler>,
    #[serde(deserialize_with = "unique_keys")]
    pub expect: BTreeMap<String, Expected>,
    /// What relative paths start from.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Job {
    /// A dispatch of a shader in any format, IR text included.
    pub fn new(shader: impl Into<Vec<u8>>, workgroups: [u32; 3]) -> Self {
        Self {
            shader: Some(Source::Bytes(shader.into())),
            workgroups: Some(workgroups),
            ..Self::default()
        }
    }

    /// Reads a job file. The files that it names are read when it runs.
    pub fn read(path: &Path) -> Result<Self> {
        let job =
            from_json(&contents::read(path)?).map_err(|error| Error::Job(error.to_string()))?;
        Ok(Self { folder: path.parent().unwrap_or(path).to_owned(), ..job })
    }

    /// Gives each shader that the job holds as bytes a file name that starts with `stem`, so that the job
    /// can be saved, and hands those files over.
    pub fn detach_shaders(&mut self, stem: &str) -> Vec<(String, Vec<u8>)> {
        let stages = self.draw.iter_mut().flat_map(Draw::shaders_mut);
        let sources = self.shader.iter_mut().chain(stages.map(|stage| &mut stage.shader));
        let mut files = Vec::new();
        for source in sources {
            if let Source::Bytes(bytes) = source {
                let name = format!("{stem}.shader{}", files.len());
                files.push((name.clone(), std::mem::take(bytes)));
                *source = Source::Path(name.into());
            }
        }
        files
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let buffers = self.buffers.values().map(|buffer| &buffer.contents);
        let textures = self.textures.values().map(|texture| &texture.contents);
        let contents = buffers.chain(textures).chain(self.expect.values().map(|it| &it.contents));
        let stages = self.draw.iter().flat_map(Draw::shaders).map(|(_, stage)| &stage.shader);
        let sources = contents
            .flat_map(|contents| contents.file.iter().chain(&contents.png))
            .chain(&self.shader)
            .chain(stages);
        sources.filter_map(|source| match source {
            Source::Path(path) => Some(self.folder.join(path)),
            Source::Bytes(_) => None,
        })
    }

    #[must_use]
    pub fn with_buffer(mut self, name: &str, buffer: Buffer) -> Self {
        self.buffers.insert(name.to_owned(), buffer);
        self
    }

    #[must_use]
    pub fn with_texture(mut self, name: &str, texture: Texture) -> Self {
        self.textures.insert(name.to_owned(), texture);
        self
    }

    #[must_use]
    pub fn with_sampler(mut self, name: &str, sampler: Sampler) -> Self {
        self.samplers.insert(name.to_owned(), sampler);
        self
    }

    #[must_use]
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }
}

/// Parses JSON that may start with a byte-order mark.
pub fn from_json<T: DeserializeOwned>(text: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
