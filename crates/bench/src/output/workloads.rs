//! Run times on the device, each beside a baseline whose results it must match.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value, json};
use shadelift::Stage;
use shadelift_radv::{Program, Trip, filled_job};
use shadelift_run::job::Source;
use shadelift_run::{Contents, Device, DeviceOptions, Expected, Job, Via};

use super::{geometric_mean, translate_by_peer};
use crate::measure::read;
use crate::{Arguments, Result};

/// For some programs of the round trip, the changes that make their jobs large enough to time.
const RDNA2: &str = include_str!("../../workloads/rdna2.json");
/// Jobs whose `bindings` are for the peer's output.
const DXBC: &str = include_str!("../../workloads/dxbc.json");
const MATRIX_PRODUCT: &str = include_str!("../../workloads/matrix_product.glsl");
/// Names, GLSL, and a macro that it gets. Each job names the kernel of MLX whose algorithm it follows.
const MLX: [(&str, &str, &str); 4] = [
    ("softmax", include_str!("../../workloads/softmax.glsl"), "PLAIN"),
    ("rms_norm", include_str!("../../workloads/rms_norm.glsl"), "PLAIN"),
    ("matrix_product_by_shuffles", MATRIX_PRODUCT, "SHUFFLES"),
    ("matrix_product_from_tiles", MATRIX_PRODUCT, "PLAIN"),
];

struct Contest<'a> {
    name: &'a str,
    baseline: Job,
    /// By their labels.
    ours: BTreeMap<String, Job>,
    tolerance: BTreeMap<String, f64>,
}

impl Contest<'_> {
    /// Prints one line, and gives each of our times as a multiple of the baseline's.
    fn hold(self, arguments: &Arguments, device: &mut Device) -> Result<Vec<(String, f64)>> {
        let mut time = |job: &Job| -> Result<_> {
            let mut times = vec![Duration::ZERO; arguments.rounds.into()];
            // A GPU starts at its full clock, and slows down once it has been mostly idle for a while.
            *device = Device::open(Via::Vulkan, DeviceOptions::default())?;
            let outcome = device.time(job, &mut times)?;
            Ok((times.into_iter().min().unwrap_or_default().as_secs_f64(), outcome))
        };
        let (baseline, outcome) = time(&self.baseline)?;
        let expect = self.expectations(outcome.contents)?;
        let (mut line, mut ratios) = (format!("  {}: {:.0} µs", self.name, baseline * 1e6), vec![]);
        for (label, mut job) in self.ours {
            let (seconds, outcome) = time(&job)?;
            job.expect.clone_from(&expect);
            if let Some(mismatch) = outcome.mismatches(&job)?.first() {
                return Err(format!("{}, {label}: {mismatch}", self.name).into());
            }
            line += &format!(", {label} {:.2}", seconds / baseline);
            ratios.push((label, seconds / baseline));
        }
        println!("{line}");
        Ok(ratios)
    }

    /// What the baseline has changed.
    fn expectations(
        &self,
        mut after: BTreeMap<String, Vec<u8>>,
    ) -> Result<BTreeMap<String, Expected>> {
        let (job, mut expect) = (&self.baseline, BTreeMap::new());
        let buffers = job.buffers.iter().map(|(name, buffer)| (name, &buffer.contents));
        let textures = job.textures.iter().map(|(name, texture)| (name, &texture.contents));
        for (name, before) in buffers.chain(textures) {
            let (before, after) = (before.load(name, &job.folder)?, after.remove(name));
            if let Some(after) = after.filter(|after| *after != before) {
                let mut expected = Expected::default();
                expected.contents = Contents::bytes(after);
                expected.tolerance = self.tolerance.get(name).copied();
                expect.insert(name.clone(), expected);
            }
        }
        if expect.is_empty() {
            Err(format!("{} changes nothing", self.name).into())
        } else {
            Ok(expect)
        }
    }
}

fn chosen(arguments: &Arguments, json: &str) -> Result<BTreeMap<String, Map<String, Value>>> {
    let mut workloads: BTreeMap<String, _> = serde_json::from_str(json)?;
    workloads.retain(|name, _| name.contains(&arguments.filter));
    Ok(workloads)
}

pub fn rdna2(arguments: &Arguments, device: &mut Device) -> Result<()> {
    println!("GLSL compiled directly, and the time through RDNA2 as a multiple:");
    let mut by_variant: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for (name, changes) in chosen(arguments, RDNA2)? {
        let program = Program::load_changed(&name, &changes.into())?;
        let (tolerance, (baseline, ours)) =
            (program.tolerance.clone(), Trip::of(program)?.into_jobs());
        let contest = Contest { name: &name, baseline, ours, tolerance };
        for (variant, ratio) in contest.hold(arguments, device)? {
            by_variant.entry(variant).or_default().push(ratio);
        }
    }
    for (variant, ratios) in by_variant {
        println!("  geometric mean of {variant}: {:.2}", geometric_mean(&ratios));
    }
    Ok(())
}

pub fn dxbc(arguments: &Arguments, device: &mut Device) -> Result<()> {
    let (Some(peer), Some(folder)) = (&arguments.peer, &arguments.shaders) else {
        println!("The run time of DXBC is left out: it needs --peer and --shaders.");
        return Ok(());
    };
    println!("The peer's output, and the time of ours as a multiple:");
    for (name, job) in chosen(arguments, DXBC)? {
        let mut ours = filled_job(job)?;
        let source = read(&folder.join(format!("{name}.cs_5_0.dxbc")))?;
        let theirs = translate_by_peer(peer, std::slice::from_ref(&source))?.remove(0);
        let mut baseline = ours.clone();
        baseline.shader = Some(Source::Bytes(theirs.ok_or("the peer refuses a workload")?));
        ours.shader = Some(Source::Bytes(source));
        let (ours, tolerance) = ([("ours".to_owned(), ours)].into(), BTreeMap::new());
        Contest { name: &name, baseline, ours, tolerance }.hold(arguments, device)?;
    }
    Ok(())
}

pub fn mlx(arguments: &Arguments, device: &mut Device) -> Result<()> {
    if device.host(Stage::Compute).limits.subgroup_sizes != [32; 2] {
        println!("The run time of MLX is left out: its GLSL needs subgroups of 32.");
        return Ok(());
    }
    println!("GLSL of the same algorithm, and the time of MLX's kernel as a multiple:");
    for (name, text, define) in MLX.into_iter().filter(|it| it.0.contains(&arguments.filter)) {
        let text = text.replacen("*/", &format!("*/\n#define {define}"), 1);
        let Program { job: mut baseline, tolerance, .. } = Program::parse(name, &text, &json!({}))?;
        let mut ours = baseline.clone();
        ours.shader = Some(Source::Path(arguments.corpus.join("mlx/mlx.metallib")));
        baseline.entry = None;
        let ours = [("ours".to_owned(), ours)].into();
        Contest { name, baseline, ours, tolerance }.hold(arguments, device)?;
    }
    Ok(())
}
