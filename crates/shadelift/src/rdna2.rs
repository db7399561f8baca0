//! RDNA2 in three steps, for an emulator: analyse a program once, resolve it for each dispatch, and
//! emit it for each new key.
//!
//! ```
//! use std::collections::HashMap;
//!
//! use shadelift::rdna2::{Program, Resolution};
//! use shadelift::{Host, Options, Translator};
//!
//! // s_load_dwordx4 s[4:7], s[0:1], 0; buffer_store_dword v0, v0, s[4:7], 0 idxen; s_endpgm
//! let code = [0xf408_0100_u32, 0xfa00_0000, 0xe070_2000, 0x8001_0000, 0xbf81_0000].map(u32::to_le_bytes);
//! let mut options = Options::default();
//! options.workgroup_size = Some([64, 1, 1]);
//! options.rdna2.get_or_insert_default().user_sgpr_count = Some(2);
//! let mut translator = Translator::new();
//! let analysis = translator.analyse_rdna2(&Program::raw(code.as_flattened()), &options, None)?;
//!
//! // The guest has a descriptor at 0x1000: 64 records of 4 bytes, at 0x8000.
//! let memory = |address: u64, words: &mut [u32]| {
//!     let is_mapped = address == 0x1000 && words.len() == 4;
//!     is_mapped.then(|| words.copy_from_slice(&[0x8000, 4 << 16, 64, 0x0101_6fac])).is_some()
//! };
//! let (mut resolution, mut cache) = (Resolution::default(), HashMap::new());
//! analysis.resolve(&[0x1000, 0], 0, &memory, &mut resolution)?;
//! if !cache.contains_key(resolution.key()) {
//!     let translation = translator.emit_rdna2(&analysis, resolution.key(), &Host::vulkan(), &options)?;
//!     cache.insert(resolution.key().clone(), translation);
//! }
//! let buffer = resolution.buffer("buffer0").unwrap();
//! assert_eq!((buffer.address, buffer.size, buffer.is_written), (0x8000, 256, true));
//! # Ok::<(), shadelift::Error>(())
//! ```

use std::borrow::Cow;

pub use shadelift_rdna2::{
    Analysis, Attribute, BufferRange, GuestMemory, ImageView, Key, Kind, Program, Resolution,
    SamplerView, Segment, Written, find_program, join_halves, programs,
};

use shadelift_ir::{Builder, Shader};

use crate::{Error, Host, Names, Options, Reflection, Result, Translation, Translator};

impl Translator {
    /// Decodes and traces an RDNA2 program.
    ///
    /// `memory` is read only for code outside the program, such as a callee whose address is in the
    /// options' user SGPRs.
    pub fn analyse_rdna2(
        &mut self,
        program: &Program,
        options: &Options,
        memory: Option<&dyn GuestMemory>,
    ) -> Result<Analysis> {
        let (mut names, mut only_size) = (Names::default(), Options::default());
        only_size.workgroup_size = options.workgroup_size.filter(|_| !options.allow_unknown_names);
        names.add_size(program.workgroup_size(), &only_size);
        names.check(&only_size)?;
        let options = &with_own_size(program, options);
        let analysis = Analysis::new(program, options, memory, self.builder(options));
        self.give_back_excess();
        analysis
    }

    /// Translates an RDNA2 program for a key, which may have been stored by an earlier run.
    pub fn emit_rdna2(
        &mut self,
        analysis: &Analysis,
        key: &Key,
        host: &Host,
        options: &Options,
    ) -> Result<Translation> {
        let shader = self.lift_rdna2(analysis, key, host, options);
        let translation = shader.and_then(|shader| {
            let names = (Names::matter(options) && options.has_names()).then(|| {
                let mut names = Names::default();
                names.has_key = true;
                names.add_interface(&shader.interface);
                names
            });
            self.emit_checking(shader, names, host, options)
        });
        self.give_back_excess();
        translation.map_err(|error| {
            let instruction = error.offset().and_then(|offset| analysis.instruction_at(offset));
            instruction.into_iter().fold(error, Error::in_instruction)
        })
    }

    #[doc(hidden)]
    pub fn lift_rdna2(
        &mut self,
        analysis: &Analysis,
        key: &Key,
        host: &Host,
        options: &Options,
    ) -> Result<Shader> {
        lift(analysis, key, host, options, self.builder(options))
    }

    /// The stages that must stand beside a translated RDNA2 program, in the order of the pipeline.
    ///
    /// There are some if its [`Reflection::assembly`] says so. Their bindings and push constants
    /// follow the program's. `options` give the provoking vertex of a rectangle list.
    pub fn helper_stages(
        &mut self,
        reflection: &Reflection,
        host: &Host,
        options: &Options,
    ) -> Result<Vec<Translation>> {
        let stages = shadelift_rdna2::helper_stages(self.builder(options), reflection, options)?;
        let mut options = options.clone();
        place_after(reflection, &mut options);
        self.emit_helpers(stages, host, options)
    }

    /// The hull and domain stages that draw patches of three points as a rectangle list.
    ///
    /// They follow any vertex shader that writes a position, and four floats at each location whose
    /// bit is in `interpolated` or in `flat`.
    pub fn rectangle_stages(
        &mut self,
        interpolated: u32,
        flat: u32,
        host: &Host,
        options: &Options,
    ) -> Result<Vec<Translation>> {
        let stages =
            shadelift_rdna2::rectangle_stages(self.builder(options), interpolated, flat, options)?;
        self.emit_helpers(stages, host, options.clone())
    }

    fn emit_helpers(
        &mut self,
        stages: Vec<Shader>,
        host: &Host,
        mut options: Options,
    ) -> Result<Vec<Translation>> {
        // The guest's own program has flipped the position already.
        options.flip_y = false;
        let emit = |stage| {
            let translation = self.emit(stage, host, &options)?;
            place_after(&translation.reflection, &mut options);
            Ok(translation)
        };
        stages.into_iter().map(emit).collect()
    }
}

/// The options, but for a workgroup size where the program has its own.
pub(crate) fn with_own_size<'a>(program: &Program, options: &'a Options) -> Cow<'a, Options> {
    let mut options = Cow::Borrowed(options);
    if options.workgroup_size.zip(program.workgroup_size()).is_some_and(|(given, own)| given != own)
    {
        options.to_mut().workgroup_size = None;
    }
    options
}

/// Most pixel programs cannot tell how their waves are filled, and translate more quickly if that is assumed.
pub(crate) fn lift(
    analysis: &Analysis,
    key: &Key,
    host: &Host,
    options: &Options,
    builder: &mut Builder,
) -> Result<Shader> {
    if let Some(mut shader) = analysis.emit_apart(key, options, host, builder)?
        && shadelift_lower::separate_lanes(&mut shader, builder)?
    {
        return Ok(shader);
    }
    analysis.emit(key, options, host, builder)
}

/// Makes the next stage's bindings and push constants follow those of `stage`.
fn place_after(stage: &Reflection, options: &mut Options) {
    let in_group = stage.bindings.iter().filter(|binding| binding.group == options.group);
    let ends = in_group.map(|binding| binding.binding.saturating_add(1));
    options.first_binding = ends.fold(options.first_binding, u32::max);
    options.resources.remove("runtime_data");
    if let Some(data) = &stage.runtime_data
        && let Some(start) = data.push_constant_offset
    {
        let end = start.saturating_add((4 * data.words.len() as u32).next_multiple_of(16));
        options.push_constant_offset = options.push_constant_offset.max(end);
    }
}

#[cfg(all(test, feature = "spirv"))]
mod tests {
    use super::*;

    #[test]
    fn the_limits_of_one_call_do_not_reach_the_next() {
        let (mut translator, host, mut tight) =
            (Translator::new(), Host::vulkan(), Options::default());
        tight.limits.ir_instructions = 4;
        let error = translator.rectangle_stages(1, 0, &host, &tight).unwrap_err();
        assert_eq!(error.kind(), crate::ErrorKind::Limit);
        assert_eq!(translator.rectangle_stages(1, 0, &host, &Options::default()).unwrap().len(), 2);
    }
}
