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

use std::time::Duration;

use ash::vk;
use instance::Instance;
use measure::Stopwatch;
use objects::Objects;
use profile::Profile;
use shadelift::{Host, Stage};

use crate::device::Backend;
use crate::measure::Measurement;
use crate::plan::{Form, Plan};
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
    is_hung: std::cell::Cell<bool>,
}

impl Vulkan {
    pub fn open(validate: bool) -> Result<Self> {
        let instance = Instance::new(validate)?;
        let (physical, queue_family) = instance.best_device()?;
        let (profile, device) = Profile::open_device(&instance, physical, queue_family)?;
        let queue = unsafe { device.get_device_queue(queue_family, 0) };
        let instance = std::mem::ManuallyDrop::new(instance);
        Ok(Self { instance, physical, device, queue, queue_family, profile, is_hung: false.into() })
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
