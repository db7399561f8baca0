//! WebGPU as a device, through wgpu. Layouts come from reflection's own entries.

mod bindings;
mod convert;
mod pipeline;
mod resources;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pollster::block_on;
use resources::Resources;
use shadelift::options::{Api, Feature};
use shadelift::{Host, Stage};

use crate::device::Backend;
use crate::plan::{Form, Plan};
use crate::{Error, Result};

const SHADER_FEATURES: [(Feature, wgpu::Features); 6] = [
    (Feature::Float16, wgpu::Features::SHADER_F16),
    (Feature::Subgroups, wgpu::Features::SUBGROUP),
    (Feature::ClipDistances, wgpu::Features::CLIP_DISTANCES),
    (Feature::DualSourceBlending, wgpu::Features::DUAL_SOURCE_BLENDING),
    (Feature::PrimitiveIndex, wgpu::Features::PRIMITIVE_INDEX),
    (Feature::WgslEarlyDepthTest, wgpu::Features::SHADER_EARLY_DEPTH_TEST),
];

/// What jobs may use where the adapter has it.
const RESOURCE_FEATURES: [wgpu::Features; 8] = [
    wgpu::Features::DEPTH32FLOAT_STENCIL8,
    wgpu::Features::FLOAT32_FILTERABLE,
    wgpu::Features::FLOAT32_BLENDABLE,
    wgpu::Features::BGRA8UNORM_STORAGE,
    wgpu::Features::RG11B10UFLOAT_RENDERABLE,
    wgpu::Features::TEXTURE_FORMAT_16BIT_NORM,
    wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
    wgpu::Features::ADDRESS_MODE_CLAMP_TO_BORDER,
];

pub(crate) struct WebGpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
    host: Host,
    is_lost: Arc<AtomicBool>,
}

impl WebGpu {
    pub fn open() -> Result<Self> {
        let absent = |error: &dyn std::fmt::Display| Error::NoDevice(format!("WebGPU: {error}"));
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter =
            block_on(instance.request_adapter(&wanted)).map_err(|error| absent(&error))?;
        let features =
            SHADER_FEATURES.into_iter().map(|(_, feature)| feature).chain(RESOURCE_FEATURES);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features.fold(wgpu::Features::empty(), |all, feature| all | feature)
                & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            block_on(adapter.request_device(&descriptor)).map_err(|error| absent(&error))?;
        let is_lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Ok(Self { device, queue, name: adapter.get_info().name, host: profile(&adapter), is_lost })
    }

    #[cfg(test)]
    pub fn destroy(&self) {
        self.device.destroy();
    }

    /// Runs `work`, and fails with the first error that WebGPU finds in it.
    fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Internal, OutOfMemory, Validation].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        match errors.first() {
            _ if self.is_lost.load(Ordering::Relaxed) => Err(Error::DeviceLost),
            _ if matches!(result, Err(Error::Refused(_))) => result,
            Some(error) => Err(Error::Refused(
                error.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
            )),
            None => result,
        }
    }

    fn wait(&self, time_limit: Duration) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: None, timeout: Some(time_limit) };
        self.device.poll(wait).map(drop).map_err(|_| {
            // Dropping the last handle would wait for the work that hangs.
            std::mem::forget((self.device.clone(), self.queue.clone()));
            Error::TimedOut(time_limit)
        })
    }
}

fn profile(adapter: &wgpu::Adapter) -> Host {
    let (mut host, device, info) =
        (Host::minimal(Api::WebGpu), adapter.limits(), adapter.get_info());
    for (feature, flag) in SHADER_FEATURES {
        host.features.set(feature, adapter.features().contains(flag));
    }
    host.features.set(Feature::FragileLoopExits, crate::device::has_fragile_loop_exits(&info.name));
    for quirk in [Feature::FragileSampleMask, Feature::SlowTables] {
        host.features.set(quirk, crate::device::is_lavapipe(&info.name));
    }
    let limits = &mut host.limits;
    limits.workgroup_threads = device.max_compute_invocations_per_workgroup;
    limits.workgroup_size = [
        device.max_compute_workgroup_size_x,
        device.max_compute_workgroup_size_y,
        device.max_compute_workgroup_size_z,
    ];
    limits.workgroup_bytes = device.max_compute_workgroup_storage_size;
    limits.uniform_buffer_bytes =
        device.max_uniform_buffer_binding_size.try_into().unwrap_or(u32::MAX);
    limits.storage_buffer_alignment = device.min_storage_buffer_offset_alignment;
    limits.storage_buffers = device.max_storage_buffers_per_shader_stage;
    limits.subgroup_sizes = [info.subgroup_min_size, info.subgroup_max_size];
    host
}

impl Backend for WebGpu {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn form(&self) -> Form {
        Form::Code
    }

    fn host(&self, _: Stage) -> Host {
        self.host.clone()
    }

    fn execute(&mut self, plan: &mut Plan, time_limit: Duration) -> Result<()> {
        plan.main.check_dispatch([self.device.limits().max_compute_workgroups_per_dimension; 3])?;
        // Nothing of the shaders is involved yet, so an error is a limit of the device.
        let resources =
            self.checked(|| Resources::new(self, plan)).map_err(|error| match error {
                Error::Refused(cause) => Error::Unsupported(cause),
                other => other,
            })?;
        let copies = self.checked(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            for pass in plan.passes() {
                pipeline::record(&self.device, &mut encoder, plan, pass, &resources)?;
            }
            let copies = resources.copy_out(&self.device, &mut encoder, plan);
            self.queue.submit([encoder.finish()]);
            Ok(copies)
        })?;
        self.checked(|| {
            copies.iter().for_each(|copy| copy.map());
            self.wait(time_limit)
        })?;
        copies.iter().try_for_each(|copy| copy.read(plan))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs a WebGPU adapter"]
    fn a_rejected_module_shows_the_compilers_message() {
        let backend = super::WebGpu::open().unwrap();
        let text = "fn main() { misspelt(); }";
        let compile = || super::pipeline::compile(&backend.device, text, shadelift::Stage::Compute);
        let message = backend.checked(compile).unwrap_err().to_string();
        assert!(
            message.contains("no definition in scope") && message.contains("misspelt"),
            "{message}"
        );
    }
}
