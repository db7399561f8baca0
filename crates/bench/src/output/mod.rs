//! What the output costs: a driver's time and instructions, and a device's time.

mod driver;
mod round_trip;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::Command;

use shadelift_run::{Device, DeviceOptions, Via};

use crate::{Arguments, Part, Result};

type Measure = fn(&Arguments, &mut Device) -> Result<()>;

const ON_THE_DEVICE: [(Part, Measure); 4] = [
    (Part::Driver, driver::build_times),
    (Part::RunRdna2, workloads::rdna2),
    (Part::RunDxbc, workloads::dxbc),
    (Part::RunMlx, workloads::mlx),
];

#[allow(unsafe_code, reason = "drivers are set up through the environment")]
pub fn measure(arguments: &Arguments) -> Result<()> {
    if ON_THE_DEVICE.iter().any(|&(part, _)| arguments.includes(part)) {
        if arguments.includes(Part::Driver) {
            // SAFETY: there is no other thread yet.
            unsafe {
                std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
                std::env::set_var("__GL_SHADER_DISK_CACHE", "0");
            }
        }
        let mut device = Device::open(Via::Vulkan, DeviceOptions::default())?;
        println!("On {}:", device.name());
        for (_, measure) in ON_THE_DEVICE.into_iter().filter(|&(part, _)| arguments.includes(part))
        {
            measure(arguments, &mut device)?;
        }
    }
    // Last, as it leaves the process with another driver.
    if arguments.includes(Part::RoundTrip) {
        // SAFETY: the device is closed, and its threads have ended.
        unsafe { round_trip::count_instructions(arguments) }?;
    }
    Ok(())
}

/// The peer's SPIR-V for each shader that it takes.
fn translate_by_peer(peer: &Path, shaders: &[Vec<u8>]) -> Result<Vec<Option<Vec<u8>>>> {
    let folder = tempfile::tempdir()?;
    let inputs: Vec<PathBuf> =
        (0..shaders.len()).map(|index| folder.path().join(format!("{index}.dxbc"))).collect();
    inputs.iter().zip(shaders).try_for_each(|(path, bytes)| std::fs::write(path, bytes))?;
    if !Command::new(peer).arg(folder.path()).args(&inputs).output()?.status.success() {
        return Err("the peer failed".into());
    }
    Ok(inputs.iter().map(|path| std::fs::read(path.with_extension("spv")).ok()).collect())
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
