//! The arguments that several commands share: options, the host and the device.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde::de::DeserializeOwned;
use shadelift::options::{Api, Target as InstructionSet, Topology, WaveSize};
use shadelift::{Host, Options};
use shadelift_run::{Device, DeviceOptions};

use crate::report::{Failure, Result};

/// What the bytecode omits. The flags win over the file.
#[derive(Args)]
pub struct OptionArguments {
    /// A JSON file with what the bytecode omits
    #[arg(long = "options", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// The threads in a workgroup, where the shader does not say
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    workgroup_size: Option<[u32; 3]>,
    /// Read raw RDNA2 machine code for this target: gfx1013 or gfx1030
    #[arg(long, value_name = "TARGET", value_parser = parse_name::<InstructionSet>)]
    rdna2: Option<InstructionSet>,
    /// RDNA2: the lanes in a wave, 32 or 64
    #[arg(long, value_name = "LANES", value_parser = parse_wave_size)]
    wave_size: Option<WaveSize>,
    /// RDNA2: how many user SGPRs there are
    #[arg(long, value_name = "COUNT")]
    user_sgprs: Option<u32>,
    /// RDNA2: the LDS of each workgroup
    #[arg(long, value_name = "BYTES")]
    lds_bytes: Option<u32>,
    /// RDNA2: the draw that the program is for, such as triangle-strip or rectangle-list
    #[arg(long, value_name = "NAME", value_parser = parse_name::<Topology>)]
    topology: Option<Topology>,
    /// RDNA2: the second half of the program, where it is not the X_back.sb beside an X_front.sb
    #[arg(long, value_name = "FILE", value_parser = parse_absolute_path)]
    back_half: Option<String>,
}

impl OptionArguments {
    pub fn load(&self) -> Result<Options> {
        let mut options: Options =
            self.file.as_deref().map(read_json).transpose()?.unwrap_or_default();
        options.workgroup_size = self.workgroup_size.or(options.workgroup_size);
        if self.rdna2.is_some()
            || self.wave_size.is_some()
            || self.topology.is_some()
            || self.back_half.is_some()
            || self.user_sgprs.or(self.lds_bytes).is_some()
        {
            let state = options.rdna2.get_or_insert_default();
            state.target = self.rdna2.or(state.target);
            state.wave_size = self.wave_size.or(state.wave_size);
            state.user_sgpr_count = self.user_sgprs.or(state.user_sgpr_count);
            state.lds_bytes = self.lds_bytes.or(state.lds_bytes);
            state.topology = self.topology.or(state.topology);
            state.back_half = self.back_half.clone().or(state.back_half.take());
        }
        Ok(options)
    }

    /// The options for one entry point.
    pub fn load_for(&self, entry: Option<&String>) -> Result<Options> {
        let mut options = self.load()?;
        options.entry = entry.cloned().or(options.entry);
        Ok(options)
    }
}

type Parsed<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn parse_size(text: &str) -> Parsed<[u32; 3]> {
    let mut size = [1; 3];
    for (axis, number) in text.split(',').enumerate() {
        *size.get_mut(axis).ok_or("there are three axes")? = number.parse()?;
    }
    Ok(size)
}

fn parse_name<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    Ok(serde_json::from_value(text.into())?)
}

fn parse_wave_size(text: &str) -> Parsed<WaveSize> {
    Ok(text.parse::<u32>()?.try_into()?)
}

fn parse_absolute_path(text: &str) -> Parsed<String> {
    Ok(std::path::absolute(text)?.to_str().ok_or("the path is not UTF-8")?.to_owned())
}

fn parse_seconds(text: &str) -> Parsed<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let wrong =
        |cause: &dyn std::fmt::Display| Failure::Usage(format!("{}: {cause}", path.display()));
    let text = std::fs::read(path).map_err(|error| wrong(&error))?;
    shadelift_run::job::from_json(&text).map_err(|error| wrong(&error))
}

/// A language to write.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    Spirv,
    Wgsl,
}

impl Target {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => "spv",
            Self::Wgsl => "wgsl",
        }
    }
}

#[derive(Args)]
pub struct HostArgument {
    /// A JSON file, or a preset: vulkan, vulkan-guarded, vulkan1.1, vulkan1.2, vulkan1.3, webgpu, chrome or wgpu
    #[arg(long = "host", value_name = "PROFILE")]
    pub profile: Option<PathBuf>,
}

impl HostArgument {
    fn given(&self) -> Result<Option<Host>> {
        let Some(profile) = &self.profile else { return Ok(None) };
        match profile.to_str().and_then(Host::preset) {
            None if !profile.exists() => {
                let (profile, presets) = (profile.display(), Host::PRESETS.join(", "));
                Err(Failure::Usage(format!(
                    "the host `{profile}` is neither a file nor one of {presets}"
                )))
            }
            None => read_json(profile).map(Some),
            preset => Ok(preset),
        }
    }

    /// The host that was given, or the most capable one for `target` that needs no robust access.
    pub fn load(&self, target: Option<Target>) -> Result<Host> {
        let default =
            || if target == Some(Target::Wgsl) { Host::chrome() } else { Host::vulkan_guarded() };
        let host = self.given()?.unwrap_or_else(default);
        if target.is_some_and(|target| (target == Target::Wgsl) != (host.api == Api::WebGpu)) {
            return Err(Failure::Usage(
                "the host does not take the language that `--to` names".to_owned(),
            ));
        }
        Ok(host)
    }
}

/// A kind of device.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Via {
    Vulkan,
    Webgpu,
    Interpreter,
}

#[derive(Args)]
pub struct DeviceArguments {
    #[command(flatten)]
    pub host: HostArgument,
    /// Lower for subgroups of exactly this size, from 4 to 128
    #[arg(long, value_name = "N", value_parser = parse_subgroup_size)]
    subgroup_size: Option<u32>,
    /// How long one job may run
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    pub time_limit: Duration,
    /// Run Vulkan under the Khronos validation layer, and fail a job on any message
    #[arg(long)]
    validate: bool,
}

fn parse_subgroup_size(text: &str) -> Parsed<u32> {
    let size = text.parse::<u32>()?;
    Ok((size.is_power_of_two() && (4..=128).contains(&size))
        .then_some(size)
        .ok_or("it must be a power of two from 4 to 128")?)
}

impl DeviceArguments {
    /// Whether the interpreter runs lowered code.
    pub fn lowers(&self) -> bool {
        self.host.profile.is_some() || self.subgroup_size.is_some()
    }

    pub fn open(&self, via: Via) -> Result<Device> {
        let via = match via {
            Via::Vulkan => shadelift_run::Via::Vulkan,
            Via::Webgpu => shadelift_run::Via::WebGpu,
            Via::Interpreter => shadelift_run::Via::Interpreter,
        };
        let Self { subgroup_size, time_limit, validate, .. } = *self;
        let options =
            DeviceOptions { host: self.host.given()?, subgroup_size, time_limit, validate };
        Device::open(via, options).map_err(|error| Failure::Failed(error.to_string()))
    }
}
