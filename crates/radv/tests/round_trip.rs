//! Every program, directly and through its fixture. It needs glslang and a Vulkan driver, so it runs
//! only with `--include-ignored`.

use std::sync::{Arc, Mutex};

use libtest_mimic::{Arguments, Trial};
use shadelift_radv::{Program, Result, Trip, VARIANTS, Verdict};
use shadelift_run::{Device, DeviceOptions, Via};

/// None of these may change a result. The programs take them in turn.
const OTHER_OPTIONS: [&str; 3] = [
    r#"{"array_per_kind": true, "combined_samplers": true}"#,
    r#"{"array_per_kind": true, "rdna2": {"run_time_descriptors": true}}"#,
    r#"{"combined_samplers": true, "rdna2": {"bake_user_data": true}}"#,
];

/// `devices` has Vulkan, and then WebGPU if the build has it.
fn round_trip(name: &str, position: usize, devices: &mut Vec<Device>) -> Result<()> {
    let wanted = [Via::Vulkan].into_iter().chain(cfg!(feature = "webgpu").then_some(Via::WebGpu));
    for via in wanted.skip(devices.len()) {
        devices.push(Device::open(via, DeviceOptions::default())?);
    }
    let mut trip = Trip::new(name)?;
    trip.take_reference(&mut devices[0])?;
    // WebGPU takes the variants in turn, to save time. `shadelift-radv check --webgpu` runs them all.
    let on_vulkan = VARIANTS.map(|variant| (variant.name, 0));
    let on_webgpu = (devices.len() > 1).then_some((VARIANTS[position % VARIANTS.len()].name, 1));
    for (variant, device) in on_vulkan.into_iter().chain(on_webgpu) {
        let place = format!("{variant} on {}", ["Vulkan", "WebGPU"][device]);
        match trip.check(variant, &mut devices[device]) {
            Ok(Verdict::Same) => {}
            Ok(Verdict::Refused(cause)) => eprintln!("{name}, {place}, is refused: {cause}"),
            Err(error) => return Err(format!("{place}: {error}").into()),
        }
    }
    let options = OTHER_OPTIONS[position % OTHER_OPTIONS.len()];
    trip.change_options(&serde_json::from_str(options)?)?;
    let verdict = trip.check(VARIANTS[position % VARIANTS.len()].name, &mut devices[0]);
    verdict.map_err(|error| format!("with {options}: {error}"))?;
    Ok(())
}

fn main() {
    // Not thread-local: a device that is closed while the process exits can deadlock lavapipe.
    let idle = Arc::new(Mutex::new(Vec::new()));
    let trials = Program::names(None).unwrap().into_iter().enumerate().map(|(position, name)| {
        let idle = Arc::clone(&idle);
        Trial::test(name.clone(), move || {
            let mut devices = idle.lock().unwrap().pop().unwrap_or_default();
            let outcome = round_trip(&name, position, &mut devices);
            idle.lock().unwrap().push(devices);
            Ok(outcome?)
        })
        .with_ignored_flag(true)
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    drop(idle);
    conclusion.exit();
}
