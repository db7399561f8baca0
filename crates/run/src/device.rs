//! The devices that run jobs, behind one interface.

use std::time::Duration;

use shadelift::{Host, Stage, Translator};
use shadelift_ir::interpret::Variation;

use crate::interpreter::Interpreter;
use crate::measure::Measurement;
use crate::plan::{Form, HostWork, Plan};
use crate::vulkan::Vulkan;
use crate::{Error, Executable, Job, Outcome, Result};

/// A kind of device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Interpreter,
    /// The fastest kind of device that the Vulkan loader offers.
    Vulkan,
    /// wgpu's adapter. It needs the `webgpu` feature.
    WebGpu,
}

/// How to open a device.
#[derive(Clone, Debug)]
pub struct DeviceOptions {
    /// The interpreter lowers for this host. A real device uses only what both it and this host have.
    pub host: Option<Host>,
    /// The one subgroup size to lower for. The interpreter then takes the `vulkan` preset by default.
    pub subgroup_size: Option<u32>,
    /// For the run of one job, without its translation.
    pub time_limit: Duration,
    /// Vulkan runs under the Khronos validation layer, and any message of the layer fails the job.
    /// The device then has only the features that the job's reflection lists.
    pub validate: bool,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            host: None,
            subgroup_size: None,
            time_limit: Duration::from_secs(60),
            validate: false,
        }
    }
}

/// What each kind of device does.
pub(crate) trait Backend: Send {
    fn name(&self) -> String;

    fn form(&self) -> Form;

    /// All that it can do in this stage.
    fn host(&self, stage: Stage) -> Host;

    /// Leaves the results in the plan's blocks.
    fn execute(&mut self, plan: &mut Plan, time_limit: Duration) -> Result<()>;

    fn measure(&mut self, _: &mut Plan, _: Duration, _: Measurement<'_>) -> Result<()> {
        Err(Error::Unsupported("only Vulkan can be measured".to_owned()))
    }
}

/// Something that runs jobs, one at a time. After a timeout or a lost device it opens anew.
pub struct Device {
    via: Via,
    options: DeviceOptions,
    backend: Box<dyn Backend>,
    is_lost: bool,
    translator: Translator,
}

impl Device {
    /// A missing device is an error: there is no fallback.
    pub fn open(via: Via, options: DeviceOptions) -> Result<Self> {
        let backend = open_backend(via, &options)?;
        if let Some(size) = options.subgroup_size {
            let [least, most] = backend.host(Stage::Compute).limits.subgroup_sizes;
            let can_choose = least == most || via != Via::WebGpu;
            if !(size.is_power_of_two() && (least..=most).contains(&size) && can_choose) {
                return Err(Error::NoDevice(format!(
                    "{} cannot be given subgroups of {size}: it has {least} to {most}",
                    backend.name()
                )));
            }
        }
        Ok(Self::with_backend(via, options, backend))
    }

    /// The interpreter, on the IR before lowering.
    pub fn interpreter() -> Self {
        Self::interpreter_with(DeviceOptions::default())
    }

    /// The interpreter, on the IR as lowered for `host`.
    pub fn interpreter_for(host: Host) -> Self {
        Self::interpreter_with(DeviceOptions { host: Some(host), ..DeviceOptions::default() })
    }

    pub(crate) fn varied_interpreter(variation: Variation, step_limit: u64) -> Self {
        let options = DeviceOptions::default();
        let mut interpreter = Interpreter::new(&options);
        (interpreter.settings.variation, interpreter.settings.step_limit) = (variation, step_limit);
        Self::with_backend(Via::Interpreter, options, Box::new(interpreter))
    }

    fn interpreter_with(options: DeviceOptions) -> Self {
        let backend = Box::new(Interpreter::new(&options));
        Self::with_backend(Via::Interpreter, options, backend)
    }

    fn with_backend(via: Via, options: DeviceOptions, backend: Box<dyn Backend>) -> Self {
        Self { via, options, backend, is_lost: false, translator: Translator::new() }
    }

    /// What its driver calls it.
    pub fn name(&self) -> String {
        self.backend.name()
    }

    pub(crate) fn description(&self) -> String {
        match self.via {
            Via::Interpreter => self.name(),
            Via::Vulkan => format!("Vulkan on {}", self.name()),
            Via::WebGpu => format!("WebGPU on {}", self.name()),
        }
    }

    /// The profile that shaders of this stage are translated for.
    pub fn host(&self, stage: Stage) -> Host {
        let mut host = self.backend.host(stage);
        if let Some(other) = self.options.host.as_ref().filter(|_| self.via != Via::Interpreter) {
            restrict(&mut host, other);
        }
        if let Some(size) = self.options.subgroup_size {
            host.limits.subgroup_sizes = [size; 2];
        }
        host
    }

    /// Runs `job`. [`Outcome::mismatches`] tells whether it has passed.
    pub fn run(&mut self, job: &Job) -> Result<Outcome> {
        self.run_and_measure(job, None)
    }

    /// As [`Self::run`], once for each of `times`, which get the device's own time for the dispatch or draw.
    pub fn time(&mut self, job: &Job, times: &mut [Duration]) -> Result<Outcome> {
        self.run_and_measure(job, Some(Measurement::RunTimes(times)))
    }

    /// The time that the driver takes to build the pipeline of a compute shader in SPIR-V.
    pub fn build_time(&mut self, module: &[u8]) -> Result<Duration> {
        let mut plan = Plan::of_module(module, self.host(Stage::Compute))?;
        let mut time = Duration::ZERO;
        self.backend.measure(&mut plan, Duration::ZERO, Measurement::BuildTime(&mut time))?;
        Ok(time)
    }

    /// What the driver makes of the job's shaders. Nothing runs.
    pub fn executables(&mut self, job: &Job) -> Result<Vec<Executable>> {
        let (work, mut all) = (HostWork::new(job, &|stage| self.host(stage))?, Vec::new());
        let hull = work.as_ref().and_then(|work| work.hull.as_ref());
        for job in hull.into_iter().chain([work.as_ref().map_or(job, |work| &work.draw)]) {
            self.run_as_given(job, Some(Measurement::Executables(&mut all)))?;
        }
        Ok(all)
    }

    fn run_and_measure(&mut self, job: &Job, measurement: Option<Measurement>) -> Result<Outcome> {
        job.admit()?;
        let mut translator = std::mem::take(&mut self.translator);
        let checked = job.check_names(&|stage| self.host(stage), &mut translator);
        self.translator = translator;
        checked?;
        let Some(mut work) = HostWork::new(job, &|stage| self.host(stage))? else {
            return self.run_as_given(job, measurement);
        };
        if let Some(hull) = work.hull.take() {
            work.follow(self.run_as_given(&hull, None)?);
        }
        self.run_as_given(&work.draw, measurement)
    }

    fn run_as_given(&mut self, job: &Job, measurement: Option<Measurement>) -> Result<Outcome> {
        if self.is_lost {
            self.backend = open_backend(self.via, &self.options)?;
            self.is_lost = false;
        }
        let mut translator = std::mem::take(&mut self.translator);
        let plan = Plan::new(job, self.backend.form(), &|stage| self.host(stage), &mut translator);
        self.translator = translator;
        let mut plan = plan?;
        let result = match measurement {
            Some(it) => self.backend.measure(&mut plan, self.options.time_limit, it),
            None => self.backend.execute(&mut plan, self.options.time_limit),
        };
        self.is_lost = matches!(result, Err(Error::DeviceLost | Error::TimedOut(_)));
        result.map(|()| plan.into_outcome())
    }
}

fn open_backend(via: Via, options: &DeviceOptions) -> Result<Box<dyn Backend>> {
    Ok(match via {
        Via::Interpreter => Box::new(Interpreter::new(options)),
        Via::Vulkan => Box::new(Vulkan::open(options.validate)?),
        #[cfg(feature = "webgpu")]
        Via::WebGpu => Box::new(crate::webgpu::WebGpu::open()?),
        #[cfg(not(feature = "webgpu"))]
        Via::WebGpu => {
            return Err(Error::NoDevice(
                "this build lacks WebGPU: build with `--features webgpu`".to_owned(),
            ));
        }
    })
}

pub(crate) fn is_lavapipe(name: &str) -> bool {
    name.starts_with("llvmpipe")
}

/// Whether a device of this name is lavapipe or SwiftShader.
pub(crate) fn has_fragile_loop_exits(name: &str) -> bool {
    is_lavapipe(name) || name.contains("SwiftShader")
}

/// Leaves `host` what `other` has too. Subgroup sizes and quirks are facts of the device, and stay.
fn restrict(host: &mut Host, other: &Host) {
    use shadelift::options::{Api, Feature};
    const QUIRKS: [Feature; 7] = [
        Feature::FragileSampleMask,
        Feature::SlowTables,
        Feature::CoarseUniformBounds,
        Feature::FragileLoopExits,
        Feature::FragileMeshSubgroups,
        Feature::TiedFloatControls,
        Feature::SubgroupsDirective,
    ];
    if host.api != Api::WebGpu {
        host.api = host.api.min(other.api);
    }
    let stays = |feature| other.has(feature) || QUIRKS.contains(&feature);
    host.features = host.features.iter().filter(|&feature| stays(feature)).collect();
    let (limits, other) = (&mut host.limits, &other.limits);
    limits.workgroup_threads = limits.workgroup_threads.min(other.workgroup_threads);
    limits.workgroup_size =
        std::array::from_fn(|axis| limits.workgroup_size[axis].min(other.workgroup_size[axis]));
    limits.workgroup_bytes = limits.workgroup_bytes.min(other.workgroup_bytes);
    limits.push_constant_bytes = limits.push_constant_bytes.min(other.push_constant_bytes);
    limits.uniform_buffer_bytes = limits.uniform_buffer_bytes.min(other.uniform_buffer_bytes);
    limits.storage_buffers = limits.storage_buffers.min(other.storage_buffers);
    limits.storage_buffer_alignment =
        limits.storage_buffer_alignment.max(other.storage_buffer_alignment);
    for (limit, other) in [
        (&mut limits.mesh_threads, other.mesh_threads),
        (&mut limits.mesh_bytes, other.mesh_bytes),
        (&mut limits.mesh_vertices, other.mesh_vertices),
        (&mut limits.mesh_primitives, other.mesh_primitives),
        (&mut limits.geometry_vertices, other.geometry_vertices),
        (&mut limits.color_targets, other.color_targets),
    ] {
        *limit = limit.iter().copied().chain(other).min();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Buffer;

    const STORE_SEVEN: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[1,1,1]}}
resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
function
  store $0:0x401 _ 0:b32 7:b32
"#;

    #[track_caller]
    fn expect_loss_and_recovery(via: Via, lost: Box<dyn Backend>) {
        let mut device = Device::with_backend(via, DeviceOptions::default(), lost);
        let job = Job::new(STORE_SEVEN, [1; 3]).with_buffer("out", Buffer::words(&[0]));
        assert_eq!(device.run(&job).unwrap_err().to_string(), "the device was lost");
        assert_eq!(device.run(&job).unwrap().words("out"), [7]);
    }

    /// No Vulkan driver loses its device on request.
    struct LostVulkan;

    impl Backend for LostVulkan {
        fn name(&self) -> String {
            String::new()
        }

        fn form(&self) -> Form {
            Form::Code
        }

        fn host(&self, _: Stage) -> Host {
            Host::vulkan()
        }

        fn execute(&mut self, _: &mut Plan, _: Duration) -> Result<()> {
            Err(ash::vk::Result::ERROR_DEVICE_LOST.into())
        }
    }

    #[test]
    fn a_lost_device_is_reported_and_opened_anew() {
        expect_loss_and_recovery(Via::Interpreter, Box::new(LostVulkan));
    }

    #[cfg(feature = "webgpu")]
    #[test]
    #[ignore = "needs a WebGPU adapter"]
    fn so_is_a_webgpu_device_that_was_destroyed() {
        let backend = crate::webgpu::WebGpu::open().unwrap();
        backend.destroy();
        expect_loss_and_recovery(Via::WebGpu, Box::new(backend));
    }
}
