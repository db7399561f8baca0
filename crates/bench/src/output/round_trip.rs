//! The instructions that RADV makes of our output, against those of the machine code that we were given.

use std::fmt::Write;

use shadelift::Translator;
use shadelift::rdna2::Program as MachineCode;
use shadelift_radv::{Program, Trip, VARIANTS, compile};
use shadelift_run::{Device, DeviceOptions, Job, Via};

use super::geometric_mean;
use crate::{Arguments, Result};

/// # Safety
/// No other thread may be running.
#[allow(unsafe_code)]
pub unsafe fn count_instructions(arguments: &Arguments) -> Result<()> {
    let mut names = Program::names(None)?;
    names.retain(|name| name.contains(&arguments.filter));
    let trips = names.iter().map(|name| Ok(Trip::new(name)?.into_jobs().1));
    let trips = trips.collect::<Result<Vec<_>>>()?;
    let (mut all, mut details) = (Vec::new(), String::new());
    println!("RDNA2 round trip, instructions after RADV for each of the original's:");
    for variant in VARIANTS {
        unsafe { compile::choose_driver(variant, true) };
        let (mut radv, mut ratios) = (Device::open(Via::Vulkan, DeviceOptions::default())?, vec![]);
        for (name, jobs) in names.iter().zip(&trips) {
            let (job, title) = (&jobs[variant.name], format!("{name}.{}", variant.name));
            let executables = match radv.executables(job) {
                Ok(executables) => executables,
                Err(error) => {
                    writeln!(details, "{title} is refused: {error}")?;
                    continue;
                }
            };
            let counts = executables.iter().map(|it| it.statistics.get("Instructions").copied());
            let counts = counts.collect::<Option<Vec<u64>>>().ok_or("RADV gives no count")?;
            let originals = original_counts(job)?;
            let ratio = counts.iter().sum::<u64>() as f64 / originals.iter().sum::<usize>() as f64;
            writeln!(details, "{title} {ratio:.2} {counts:?} {originals:?}")?;
            ratios.push(ratio);
            let listings = executables.iter().map(|it| format!("{}:\n{}\n", it.name, it.listing));
            arguments.save(&format!("{title}.s"), &listings.collect::<String>())?;
        }
        let (mean, refused) = (geometric_mean(&ratios), names.len() - ratios.len());
        println!("  {}: {mean:.2} over {} programs, {refused} refused", variant.name, ratios.len());
        all.extend(ratios);
    }
    println!("  all: {:.2}", geometric_mean(&all));
    arguments.save("round-trip.txt", &details)
}

fn original_counts(job: &Job) -> Result<Vec<usize>> {
    let stages = job.draw.iter().flat_map(|draw| draw.shaders());
    let stages = stages.map(|(_, stage)| (&stage.shader, stage.options.as_ref()));
    let count = |(source, options): (&shadelift_run::job::Source, Option<_>)| {
        let (code, options) = (source.load(&job.folder)?, options.unwrap_or(&job.options));
        let analysis = Translator::new().analyse_rdna2(&MachineCode::raw(&code), options, None)?;
        Ok(analysis.instruction_count())
    };
    job.shader.iter().map(|source| (source, None)).chain(stages).map(count).collect()
}
