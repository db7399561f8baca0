//! One way to run a generated kernel, wherever it runs.

use shadelift::{Host, Options};
use shadelift_ir::interface::{Resource, ResourceKind};
use shadelift_ir::{Builder, Interface, ResourceId, Shader, text};
use shadelift_run::{Buffer, Device, DeviceOptions, Job, Via};

use crate::dawn::Dawn;

pub enum Runner {
    Device(Box<Device>),
    Dawn(Dawn),
}

/// A kernel reads the buffer `input` and writes the buffer `results`.
pub const INPUT: ResourceId = ResourceId(0);
pub const RESULTS: ResourceId = ResourceId(1);

pub fn begin_kernel(threads: u32) -> Builder {
    let mut builder = Builder::default();
    builder.begin(Interface::default());
    builder.interface.modes.workgroup_size = Some([threads, 1, 1]);
    for (name, writable) in [("input", false), ("results", true)] {
        let buffer = Resource::new(name, ResourceKind::StorageBuffer { stride: None });
        builder.add_resource(Resource { writable, ..buffer });
    }
    builder
}

pub fn job(kernel: &Shader, workgroups: u32, input: &[u32], results: &[u32], strict: bool) -> Job {
    let mut options = Options::default();
    options.strict = strict;
    Job::new(text::print(kernel), [workgroups, 1, 1])
        .with_buffer("input", Buffer::words(input))
        .with_buffer("results", Buffer::words(results))
        .with_options(options)
}

pub fn pick<T: Copy>(random: &mut fastrand::Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

impl Runner {
    /// The interpreter, on the IR as lowered for a preset.
    pub fn interpreter(preset: &str) -> Self {
        Self::Device(Device::interpreter_for(Host::preset(preset).unwrap()).into())
    }

    /// A real device, with no more than a preset has.
    pub fn device(via: Via, preset: &str) -> Self {
        let options = DeviceOptions { host: Host::preset(preset), ..DeviceOptions::default() };
        Self::Device(Device::open(via, options).expect("this test needs a Vulkan driver").into())
    }

    pub fn dawn(preset: &str) -> Self {
        Self::Dawn(Dawn::start(Host::preset(preset).unwrap()))
    }

    pub fn results(&mut self, job: &Job) -> Result<Vec<u32>, String> {
        let outcome = match self {
            Self::Device(device) => device.run(job).map_err(|error| error.to_string()),
            Self::Dawn(dawn) => dawn.run(job),
        };
        outcome.map(|outcome| outcome.words("results"))
    }
}
