//! What is asked of a job before anything is loaded for it.

use shadelift::options::ConstantValue;
use shadelift::reflection::OverrideSource;
use shadelift::{Host, Names, Options, Stage, Translator};

use super::{Job, Source};
use crate::{Error, Result};

/// Of one draw, where a vertex is the least that an instance costs.
const MOST_INSTANCES: u32 = 1 << 24;

impl Job {
    pub(crate) fn admit(&self) -> Result<()> {
        refuse_repeats("overrides", &self.overrides)?;
        refuse_repeats("runtime_data", &self.runtime_data)?;
        if self.draw.as_ref().and_then(|draw| draw.instances) > Some(MOST_INSTANCES) {
            return Err(Error::Job(format!("a draw may have {MOST_INSTANCES} instances")));
        }
        self.check_memory()
    }

    /// Refuses options that name what none of the job's shaders has. A shader that cannot be read here, such
    /// as a ready module, might have anything.
    pub(crate) fn check_names(
        &self,
        host: &dyn Fn(Stage) -> Host,
        translator: &mut Translator,
    ) -> Result<()> {
        let options_of = |own: Option<&Options>, entry: &Option<String>| {
            let mut options = own.unwrap_or(&self.options).clone();
            options.entry = entry.clone().or(options.entry);
            options.rdna2 = self.rdna2.clone().or(options.rdna2);
            options.constants.extend(self.constants.clone());
            // `verify` has always put a size in the options, whatever the shader.
            options.workgroup_size = self.workgroup_size;
            options
        };
        let stages = self.draw.iter().flat_map(|draw| draw.shaders());
        let stages = stages
            .map(|(stage, it)| (stage, &it.shader, options_of(it.options.as_ref(), &it.entry)));
        let compute =
            self.shader.iter().map(|it| (Stage::Compute, it, options_of(None, &self.entry)));
        let shaders: Vec<(Stage, &Source, Options)> = compute.chain(stages).collect();
        let mut overridden = Options::default();
        overridden.allow_unknown_names = self.options.allow_unknown_names;
        for (source, _) in &self.overrides {
            if let OverrideSource::Constant { index, .. }
            | OverrideSource::ConstantIsDefined(index) = *source
            {
                overridden.constants.insert(index, ConstantValue::Bool(false));
            }
        }
        if !Names::matter(&overridden)
            && !shaders.iter().any(|(.., options)| Names::matter(options))
        {
            return Ok(());
        }
        let mut names = Names::default();
        for (stage, source, options) in &shaders {
            let bytes = source.load_shader(&self.folder, options)?;
            // With a name in the options, all that the shader declares is gathered.
            let mut options = options.clone();
            options.resources.entry("runtime_data".to_owned()).or_default();
            let Ok(own) = translator.names(&bytes, &host(*stage), &options) else { return Ok(()) };
            names.merge(own);
            names.has_key |= options.rdna2.is_some();
        }
        names.check(&overridden).map_err(|error| error.about("in `overrides`"))?;
        Ok(shaders.iter().try_for_each(|(.., options)| names.check(options))?)
    }

    /// A failed allocation would end the process, so this asks first for as much as the run will.
    fn check_memory(&self) -> Result<()> {
        /// The plan's, one in guest memory or on the way to a texture, the device's and the outcome's.
        const COPIES: usize = 4;
        let buffers = self.buffers.values().map(|buffer| &buffer.contents);
        let textures = self.textures.values().map(|texture| &texture.contents);
        let sizes = buffers.chain(textures).map(|contents| contents.size_hint(&self.folder));
        let bytes = sizes.fold(0, usize::saturating_add);
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(bytes.saturating_mul(COPIES)).map_err(|_| {
            Error::Job(format!("the job has {bytes} bytes, and memory is short of {COPIES} copies"))
        })?;
        std::hint::black_box(room);
        Ok(())
    }
}

fn refuse_repeats<K: PartialEq + serde::Serialize>(list: &str, pairs: &[(K, u32)]) -> Result<()> {
    for (position, (key, _)) in pairs.iter().enumerate() {
        if pairs[..position].iter().any(|(earlier, _)| earlier == key) {
            let key = serde_json::to_string(key).unwrap_or_default();
            return Err(Error::Job(format!("`{list}` has {key} twice")));
        }
    }
    Ok(())
}
