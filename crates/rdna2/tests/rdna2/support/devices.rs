//! Runs a job in the interpreter and on Vulkan.

use serde_json::{Value, json};
use shadelift_rdna2::{Target, WaveSize};
use shadelift_run::{Device, DeviceOptions, Job, Via};

use super::tools::assemble;

/// Assembles `text` into `folder`, and gives the file's path.
pub fn shader(folder: &tempfile::TempDir, wave_size: WaveSize, text: &str) -> Value {
    let path = folder.path().join(format!("{}.o", folder.path().read_dir().unwrap().count()));
    std::fs::write(&path, assemble(Target::Gfx1013, wave_size, text)).unwrap();
    json!(path)
}

/// The job must give what it expects on both devices.
#[track_caller]
pub fn check(about: &str, job: Value) {
    check_on(Device::interpreter(), about, job.clone());
    check_on(Device::open(Via::Vulkan, DeviceOptions::default()).unwrap(), about, job);
}

#[track_caller]
pub fn check_on(mut device: Device, about: &str, job: Value) {
    let job: Job = serde_json::from_value(job).unwrap();
    let outcome =
        device.run(&job).unwrap_or_else(|error| panic!("{about} on {}: {error}", device.name()));
    if let Some(mismatch) = outcome.mismatches(&job).unwrap().first() {
        let floats: Vec<_> =
            outcome.words(&mismatch.name).into_iter().map(f32::from_bits).collect();
        panic!("{about} on {}: {:x?} in {floats:?}", device.name(), mismatch.differences);
    }
}
