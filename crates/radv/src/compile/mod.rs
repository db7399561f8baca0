//! Makes fixtures, with the RADV of Debian 12 and no GPU.

mod internals;
mod pipeline;

use ash::vk;
use shadelift::options::{Target, WaveSize};

use crate::{Fixture, Program, Result, VARIANTS, Variant};

const DRIVER: &str = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";

/// The fixture of each program.
///
/// # Safety
/// RADV is configured through the environment, so no other thread may be running.
pub unsafe fn fixtures(programs: &[Program]) -> Result<Vec<Fixture>> {
    let mut fixtures: Vec<_> = programs.iter().map(Fixture::new).collect();
    let loader = unsafe { ash::Entry::load() }?;
    for variant in VARIANTS {
        unsafe { choose_driver(variant, false) };
        let device = open(&loader)?;
        for (program, fixture) in programs.iter().zip(&mut fixtures) {
            let made = pipeline::create(&device, program)
                .map_err(|error| format!("{}: {error}", program.name))?;
            let patch_points = program.job.draw.as_ref().and_then(|draw| draw.patch_points);
            let pipeline = unsafe { internals::read_pipeline(made, patch_points.unwrap_or(0)) }?;
            fixture.pipelines.insert(variant.name.to_owned(), pipeline);
        }
    }
    Ok(fixtures)
}

/// Makes every Vulkan device that is opened from now on a RADV that compiles as `variant` says. One that
/// is the host of translated code adds no culling of its own.
///
/// # Safety
/// As for [`fixtures`].
pub unsafe fn choose_driver(variant: Variant, is_host: bool) {
    let family = if variant.target == Target::Gfx1013 { "navi10" } else { "navi21" };
    let waves = match variant.wave_size {
        WaveSize::Wave32 => "gewave32,pswave32,cswave32",
        WaveSize::Wave64 => "",
    };
    for (name, value) in [
        ("VK_ICD_FILENAMES", DRIVER),
        ("VK_DRIVER_FILES", DRIVER),
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("RADV_FORCE_FAMILY", family),
        ("RADV_PERFTEST", waves),
        ("RADV_DEBUG", if is_host { "nonggc" } else { "" }),
    ] {
        unsafe { std::env::set_var(name, value) };
    }
}

/// The device and all that is made on it last until the process ends.
fn open(loader: &ash::Entry) -> Result<ash::Device> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    let instance = unsafe { loader.create_instance(&info, None) }
        .map_err(|error| format!("{DRIVER}, of mesa-vulkan-drivers, does not start: {error}"))?;
    let physical = *unsafe { instance.enumerate_physical_devices() }?.first().ok_or("no RADV")?;
    if unsafe { instance.get_physical_device_properties(physical) }.driver_version
        != internals::VERSION
    {
        return Err("fixtures can be made only with Mesa 22.3.6, as in Debian 12".into());
    }
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
    Ok(unsafe { instance.create_device(physical, &info, None) }?)
}
