//! Makes the fixtures of the round trip, and runs it outside the tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser};
use shadelift_radv::{Program, Result, Trip, VARIANTS, Verdict, compile};
use shadelift_run::{Device, DeviceOptions, Via};

/// Each command takes the names of programs, and without any takes them all.
#[derive(Parser)]
enum Command {
    /// Remakes fixtures, with glslang and RADV.
    Compile { names: Vec<String> },
    /// Writes jobs for `shadelift run`, which expect what the GLSL gives on this machine's Vulkan.
    Jobs { folder: PathBuf, names: Vec<String> },
    /// Runs the GLSL and the machine code on this machine, and compares them.
    Check(Check),
}

#[derive(Args)]
struct Check {
    /// Takes the programs from a folder that `jobs` wrote, and needs no other file or tool.
    #[arg(long)]
    from: Option<PathBuf>,
    /// Runs the machine code on WebGPU as well as Vulkan.
    #[arg(long)]
    webgpu: bool,
    /// Only the variants whose name has this in it.
    #[arg(long, default_value = "")]
    variant: String,
    /// JSON to lay over the options of the machine code.
    #[arg(long, default_value = "{}")]
    options: String,
    names: Vec<String>,
}

fn main() -> ExitCode {
    run(Command::parse())
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Compile { names } => {
            let load = |name: &String| {
                Program::load(name).map_err(|error| format!("{name}: {error}").into())
            };
            let programs = or_all(names, None)?.iter().map(load).collect::<Result<Vec<_>>>()?;
            #[allow(unsafe_code, reason = "this is the only thread")]
            let fixtures = unsafe { compile::fixtures(&programs) }?;
            fixtures.iter().zip(&programs).try_for_each(|(fixture, program)| fixture.write(program))
        }
        Command::Jobs { folder, names } => {
            let mut vulkan = Device::open(Via::Vulkan, DeviceOptions::default())?;
            for name in or_all(names, None)? {
                prepare(&name, None, &mut vulkan)?.save(&folder, &name)?;
            }
            Ok(())
        }
        Command::Check(arguments) => check(arguments),
    }
}

fn or_all(names: Vec<String>, saved: Option<&Path>) -> Result<Vec<String>> {
    if names.is_empty() { Program::names(saved) } else { Ok(names) }
}

fn prepare(name: &str, saved: Option<&Path>, vulkan: &mut Device) -> Result<Trip> {
    let trip = saved.map_or_else(|| Trip::new(name), |folder| Trip::read(folder, name));
    trip.and_then(|mut trip| trip.take_reference(vulkan).map(|()| trip))
        .map_err(|error| format!("{name}: {error}").into())
}

fn check(Check { from, webgpu, variant: filter, options, names }: Check) -> Result<()> {
    let (names, changes) = (or_all(names, from.as_deref())?, serde_json::from_str(&options)?);
    let mut devices = Vec::new();
    for via in [Via::Vulkan].into_iter().chain(webgpu.then_some(Via::WebGpu)) {
        devices.push((via, Device::open(via, DeviceOptions::default())?));
    }
    let (mut counts, mut has_failed) = (BTreeMap::new(), false);
    for name in &names {
        let trip = prepare(name, from.as_deref(), &mut devices[0].1);
        let Ok(mut trip) = trip.inspect_err(|error| println!("FAILED {error}")) else {
            has_failed = true;
            continue;
        };
        trip.change_options(&changes)?;
        for variant in VARIANTS.iter().map(|variant| variant.name).filter(|it| it.contains(&filter))
        {
            for (via, device) in &mut devices {
                let verdict = match trip.check(variant, device) {
                    Ok(Verdict::Same) => "same".to_owned(),
                    Ok(Verdict::Refused(cause)) => format!("refused ({cause})"),
                    Err(error) => {
                        println!("FAILED {name} {variant} {via:?}: {error}");
                        has_failed = true;
                        "FAILED".to_owned()
                    }
                };
                *counts.entry(format!("{via:?} on {}: {verdict}", device.name())).or_insert(0) += 1;
            }
        }
    }
    println!("{} programs", names.len());
    counts.iter().for_each(|(kind, count)| println!("{kind} {count}"));
    if has_failed { Err("the round trip failed".into()) } else { Ok(()) }
}
