//! A job's buffers, textures and samplers, and what it expects of them.

use serde::{Deserialize, Serialize};
use shadelift::reflection::{AddressMode, BorderColor, Comparison, Filter, Format, SamplerState};
use shadelift_ir::interpret::Image;

#[cfg(test)]
use super::schema::Names;
use super::{Contents, is_default};
use crate::{Error, Result};

/// A buffer of any kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Buffer {
    /// For a typed buffer.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Names<Format>>"))]
    pub format: Option<Format>,
    /// The first value of its hidden counter.
    #[serde(skip_serializing_if = "is_default")]
    pub counter: Option<u32>,
    /// Where it lies in guest memory.
    #[serde(skip_serializing_if = "is_default")]
    pub address: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

impl Buffer {
    pub fn new(contents: Contents) -> Self {
        Self { contents, ..Self::default() }
    }

    pub fn words(words: &[u32]) -> Self {
        Self::new(Contents::words(words))
    }

    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    #[must_use]
    pub fn with_counter(self, counter: u32) -> Self {
        Self { counter: Some(counter), ..self }
    }

    #[must_use]
    pub fn at(self, address: u64) -> Self {
        Self { address: Some(address), ..self }
    }
}

/// A texture, tightly packed: by level, then layer, slice and row. A cube is six layers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Texture {
    #[cfg_attr(test, schemars(with = "Names<Format>"))]
    pub format: Format,
    /// Width, and then height and depth where it has them.
    pub size: Vec<u32>,
    #[serde(default = "one")]
    pub layers: u32,
    #[serde(default = "one")]
    pub levels: u32,
    /// In each texel, one after another.
    #[serde(default = "one")]
    pub samples: u32,
    /// What image descriptors call it. Its texels are not in guest memory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub address: Option<u64>,
    #[serde(flatten)]
    pub contents: Contents,
}

fn one() -> u32 {
    1
}

impl Texture {
    /// A texture of one layer and one level.
    pub fn new(format: Format, size: &[u32], contents: Contents) -> Self {
        Self {
            format,
            size: size.to_vec(),
            layers: 1,
            levels: 1,
            samples: 1,
            address: None,
            contents,
        }
    }

    pub(crate) fn image(&self, name: &str) -> Result<Image> {
        let size = std::array::from_fn(|axis| self.size.get(axis).copied().unwrap_or(1));
        if !(1..=3).contains(&self.size.len()) || size.contains(&0) || self.layers == 0 {
            return Err(Error::Job(format!(
                "`{name}` needs one to three sizes and layers above 0"
            )));
        }
        let most_levels = size.into_iter().fold(1, u32::max).ilog2() + 1;
        if !(1..=most_levels).contains(&self.levels) {
            return Err(Error::Job(format!("`{name}` can have 1 to {most_levels} levels")));
        }
        let Self { layers, levels, samples, .. } = *self;
        let is_flat = self.size.len() == 2 && levels == 1;
        if samples != 1 && !(is_flat && [2, 4, 8, 16].contains(&samples)) {
            return Err(Error::Job(format!(
                "`{name}` can have 2, 4, 8 or 16 samples, and then only two sizes and one level"
            )));
        }
        Ok(Image { layers, levels, samples, ..Image::new(self.format, size) })
    }
}

/// A sampler, alike on every axis. The default takes the nearest texel, and clamps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sampler {
    #[cfg_attr(test, schemars(with = "Names<Filter>"))]
    pub filter: Filter,
    /// Between levels. The default is `filter`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Names<Filter>>"))]
    pub mip_filter: Option<Filter>,
    #[cfg_attr(test, schemars(with = "Names<AddressMode>"))]
    pub address: AddressMode,
    #[cfg_attr(test, schemars(with = "Names<BorderColor>"))]
    pub border: BorderColor,
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Names<Comparison>>"))]
    pub compare: Option<Comparison>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::Nearest, AddressMode::Clamp)
    }
}

impl Sampler {
    pub fn new(filter: Filter, address: AddressMode) -> Self {
        Self {
            filter,
            mip_filter: None,
            address,
            border: BorderColor::TransparentBlack,
            compare: None,
        }
    }

    pub(crate) fn state(&self) -> SamplerState {
        let mut state = SamplerState::default();
        (state.magnify, state.minify) = (self.filter, self.filter);
        state.mip = self.mip_filter.or(Some(self.filter));
        (state.address, state.border, state.compare) =
            ([self.address; 3], self.border, self.compare);
        state
    }

    pub(crate) fn is_filtering(&self) -> bool {
        self.filter == Filter::Linear || self.mip_filter == Some(Filter::Linear)
    }
}

/// What a buffer or texture holds after the job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expected {
    /// What the numbers are, for the tolerance. The default is the format of the buffer or texture.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Option<Names<Format>>"))]
    pub format: Option<Format>,
    /// Each number may be off by `tolerance * max(1, abs(expected))`.
    #[serde(skip_serializing_if = "is_default")]
    pub tolerance: Option<f64>,
    #[serde(flatten)]
    pub contents: Contents,
}
