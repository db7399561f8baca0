//! `shadelift verify`.

use std::path::{Path, PathBuf};

use shadelift_ir::Printable;
use shadelift_run::{Inputs, Job, Verdict, verify};

use crate::arguments::{DeviceArguments, OptionArguments, Via};
use crate::files::inputs::Search;
use crate::files::names::with_suffix;
use crate::files::outputs::Outputs;
use crate::files::read_shader;
use crate::report::{Batch, Failure, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// Shader files, and folders to search
    #[arg(required = true, value_name = "SHADER")]
    inputs: Vec<PathBuf>,
    /// A device to compare with the interpreter; may be repeated [default: each that this build has]
    #[arg(long)]
    via: Vec<Via>,
    /// Only this entry point; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,
    /// Picks the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Give floats both signs, and let integers be zero
    #[arg(long)]
    signed: bool,
    /// Write the job of every shader, and not only of a failure
    #[arg(long)]
    keep: bool,
    /// Where a failure's job is written
    #[arg(long, value_name = "DIR", default_value = "verify-failures")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    options: OptionArguments,
}

const BUILT_DEVICES: &[Via] =
    if cfg!(feature = "webgpu") { &[Via::Vulkan, Via::Webgpu] } else { &[Via::Vulkan] };

pub fn run(arguments: &Arguments) -> Result {
    let options = arguments.options.load()?;
    let kinds = if arguments.via.is_empty() { BUILT_DEVICES } else { &arguments.via };
    let mut devices =
        kinds.iter().map(|&via| arguments.device.open(via)).collect::<Result<Vec<_>>>()?;
    let (inputs, failures) = Search { options: &options, entries: &arguments.entries, scan: false }
        .run(&arguments.inputs);
    let outputs =
        Outputs::sparing(inputs.iter().map(|input| &input.path).chain(&arguments.options.file));
    let batch =
        Batch::new(inputs.iter().map(|input| input.units.len()).sum::<usize>() + failures.len());
    failures.into_iter().for_each(|failure| batch.record(&Err(failure)));

    let mut chosen = Inputs::default();
    (chosen.seed, chosen.is_signed) = (arguments.seed, arguments.signed);
    let (mut trivial, mut inconclusive) = (0, 0);
    for input in &inputs {
        let Ok(file) =
            read_shader(&input.path, &options).map_err(|failure| batch.record(&Err(failure)))
        else {
            continue;
        };
        for unit in &input.units {
            let label = unit.label(&input.path);
            let (verdict, job) =
                verify(unit.bytes(&file), &unit.options(&options), chosen, &mut devices);
            let job = job.filter(|_| arguments.keep || matches!(verdict, Verdict::Failed { .. }));
            let saved = job.map(|job| save(job, &arguments.out.join(&unit.stem), &outputs));
            match (verdict, saved) {
                (Verdict::Passed { .. } | Verdict::Inconclusive(_), Some(Err(failure))) => {
                    batch.record(&Err(failure))
                }
                (Verdict::Passed { is_trivial }, _) => {
                    trivial += usize::from(is_trivial);
                    batch.record(&Ok(()));
                }
                (Verdict::Inconclusive(cause), _) => {
                    inconclusive += 1;
                    batch.skip(format_args!(
                        "inconclusive: {}: {}",
                        Printable(&label),
                        Printable(&cause)
                    ));
                }
                (Verdict::Failed { cause, mismatch }, saved) => {
                    let sequel = match saved {
                        Some(Ok(path)) => format!("; the job is {}", path.display()),
                        Some(Err(Failure::Failed(cause))) => {
                            format!("; no job was written: {cause}")
                        }
                        _ => String::new(),
                    };
                    batch.record(&Err(Failure::Failed(format!("{label}: {cause}{sequel}"))));
                    mismatch.iter().for_each(|mismatch| batch.say(mismatch));
                }
            }
        }
    }
    batch
        .say(format_args!("{trivial} of those that passed wrote nothing, or one value everywhere"));
    batch.finish("passed", &format!(", {inconclusive} inconclusive"))
}

fn save(mut job: Job, stem: &Path, outputs: &Outputs) -> Result<PathBuf> {
    let shaders = job.detach_shaders(&stem.file_name().unwrap_or_default().to_string_lossy());
    let mut files: Vec<_> =
        shaders.into_iter().map(|(name, bytes)| (stem.with_file_name(name), bytes)).collect();
    let path = with_suffix(stem, ".json");
    files
        .push((path.clone(), serde_json::to_vec(&job).map_err(|error| Failure::at(&path, error))?));
    outputs.write(&files).map(|()| path)
}
