//! Vulkan as a device, through ash.
//!
//! Safety, for every call in this module: the handles come from this device and outlive their use
//! ([`objects::Objects`] destroys them only once the queue is idle), and a plan's sizes and formats are
//! checked against the device's limits before they reach it.

mod commands;
pub(crate) mod convert;
mod descriptors;
pub(crate) mod draw;
mod instance;
mod measure;
mod objects;
mod pipeline;
mod profile;
mod resources;
mod switches;

use std::time::Duration;

use ash::vk;
use instance::Instance;
use measure::Stopwatch;
use objects::Objects;
use profile::Profile;
use shadelift::options::{Feature, Features};
use shadelift::{Host, Stage};

use crate::device::Backend;
use crate::job::Topology;
use crate::measure::Measurement;
use crate::plan::{Form, Plan, Program, Work};
use crate::{Error, Result};

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            other => Self::Refused(format!("{other:?}")),
        }
    }
}

pub(crate) struct Vulkan {
    /// It is leaked, with the device, if work may still be running.
    instance: std::mem::ManuallyDrop<Instance>,
    physical: vk::PhysicalDevice,
    device: ash::Device,
    queue: vk::Queue,
    queue_family: u32,
    profile: Profile,
    /// What the device was made with, unless that is all that it offers.
    enabled: Option<Features>,
    is_hung: std::cell::Cell<bool>,
}

impl Vulkan {
    pub fn open(validate: bool) -> Result<Self> {
        let instance = Instance::new(validate)?;
        let (physical, queue_family) = instance.best_device()?;
        let mut profile = Profile::of(&instance, physical)?;
        let device = profile.offered.create_device(&instance.raw, physical, queue_family)?;
        let queue = unsafe { device.get_device_queue(queue_family, 0) };
        let instance = std::mem::ManuallyDrop::new(instance);
        let (enabled, is_hung) = (None, false.into());
        Ok(Self { instance, physical, device, queue, queue_family, profile, enabled, is_hung })
    }

    /// Makes the device anew with just these features, so that the layer objects to any other.
    fn enable(&mut self, features: Option<Features>) -> Result<()> {
        if features == self.enabled {
            return Ok(());
        }
        let offered = &self.profile.offered;
        let mut switches = features.map_or_else(|| offered.clone(), |it| offered.only(it));
        let device =
            switches.create_device(&self.instance.raw, self.physical, self.queue_family)?;
        self.queue = unsafe { device.get_device_queue(self.queue_family, 0) };
        unsafe { std::mem::replace(&mut self.device, device).destroy_device(None) };
        self.enabled = features;
        Ok(())
    }

    fn has_stream_output(&self) -> bool {
        self.profile.stream_buffers > 0
            && self.enabled.is_none_or(|features| features.contains(Feature::StreamOutput))
    }

    /// With `times`, it runs once for each.
    fn run(&self, plan: &mut Plan, time_limit: Duration, times: &mut [Duration]) -> Result<()> {
        let stage = plan.main.shaders[0].reflection.stage;
        plan.main.check_dispatch(self.profile.most_workgroups(stage))?;
        let objects = &mut Objects::new(self);
        let stopwatch =
            (!times.is_empty()).then(|| Stopwatch::new(objects, times.len() as u32)).transpose()?;
        let resources = resources::create(objects, plan, stopwatch.is_some())?;
        let commands = commands::record(objects, plan, &resources, stopwatch.as_ref())?;
        // What the layer has refused could crash the driver.
        self.instance.check_messages()?;
        commands::submit(objects, commands, time_limit)?;
        resources
            .iter()
            .zip(&mut plan.blocks)
            .for_each(|(resource, block)| resource.read(&mut block.bytes));
        stopwatch.map_or(Ok(()), |stopwatch| stopwatch.read(objects, times))
    }
}

/// What reflection lists, and what the draws' own state needs. Nothing tells of a ready module.
fn features_of(plan: &Plan) -> Option<Features> {
    let mut features = Features::default();
    for pass in plan.passes() {
        for shader in &pass.shaders {
            if matches!(shader.program, Program::Ready { .. }) {
                return None;
            }
            features = features.union(shader.reflection.features);
        }
        if let Work::Draw(draw) = &pass.work {
            let has_adjacency = matches!(
                draw.state.topology,
                Topology::LineListAdjacency
                    | Topology::LineStripAdjacency
                    | Topology::TriangleListAdjacency
                    | Topology::TriangleStripAdjacency
            );
            let state = [
                (Feature::GeometryShaders, has_adjacency),
                (Feature::StreamOutput, !draw.streams.is_empty()),
                (Feature::DualSourceBlending, draw.state.reads_second_source()),
            ];
            let needed = state.into_iter().filter_map(|(it, is_needed)| is_needed.then_some(it));
            features = features.union(needed.collect());
        }
    }
    Some(features)
}

impl Backend for Vulkan {
    fn name(&self) -> String {
        self.profile.name.clone()
    }

    fn form(&self) -> Form {
        Form::Code
    }

    fn host(&self, stage: Stage) -> Host {
        self.profile.host(stage)
    }

    fn execute(&mut self, plan: &mut Plan, time_limit: Duration) -> Result<()> {
        self.measure(plan, time_limit, Measurement::RunTimes(&mut []))
    }

    fn measure(&mut self, plan: &mut Plan, limit: Duration, wanted: Measurement) -> Result<()> {
        if self.instance.validates() {
            self.enable(features_of(plan))?;
        }
        let result = match wanted {
            Measurement::RunTimes(times) => self.run(plan, limit, times),
            Measurement::BuildTime(time) => {
                measure::build_time(&mut Objects::new(self), plan).map(|taken| *time = taken)
            }
            Measurement::Executables(all) => {
                measure::executables(&mut Objects::new(self), plan).map(|found| all.extend(found))
            }
        };
        result.and(self.instance.check_messages())
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        if !self.is_hung.get() {
            unsafe {
                self.device.destroy_device(None);
                std::mem::ManuallyDrop::drop(&mut self.instance);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Job};

    const ADD_DOUBLES: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[1,1,1]}}
resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
function
  %loaded = load.b64 $0:0x801 _ 0:b32
  %x = extract.b64 $0 %loaded
  %sum = fadd.b64 %x %x
  store $0:0x801 _ 0:b32 %sum
"#;

    #[test]
    #[ignore = "needs Vulkan and its validation layer"]
    fn validation_finds_a_feature_that_reflection_leaves_out() {
        let mut vulkan = Vulkan::open(true).unwrap();
        let job = Job::new(ADD_DOUBLES, [1; 3]).with_buffer("out", Buffer::words(&[0; 2]));
        let host = |stage| vulkan.host(stage);
        let mut plan = Plan::new(&job, Form::Code, &host, &mut Default::default()).unwrap();
        vulkan.execute(&mut plan, Duration::from_secs(60)).unwrap();
        plan.main.shaders[0].reflection.features.set(Feature::Float64, false);
        let error = vulkan.execute(&mut plan, Duration::from_secs(60)).unwrap_err().to_string();
        assert!(error.contains("Capability (Float64)"), "{error}");
    }
}
