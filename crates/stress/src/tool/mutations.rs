//! `shadelift-stress mutate`: runs workers, validates what they write, and keeps each kind of finding.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use shadelift_stress::corpus;
use shadelift_stress::mutate::Mutator;

use crate::measure::Cost;
use crate::worker::Outcome;
use crate::{Result, validate};

const MOST_MEGABYTES: f64 = 500.0;
/// The cases between two runs of the validators.
const BATCH: u64 = 5000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of shaders. Raw RDNA2 code counts if a job beside it names it
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Cases for each format
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// The number of the first case, which is its seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// Only these of dxbc, air, rdna2, ir and generated
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// A case that takes more CPU time is a finding
    #[arg(long, default_value_t = 2.0)]
    most_seconds: f64,
    /// Do not run spirv-val and Tint
    #[arg(long)]
    no_validation: bool,
    /// Where findings are kept
    #[arg(short, long, default_value = "target/stress")]
    output: PathBuf,
}

/// The run over one format.
struct Run<'a> {
    arguments: &'a Arguments,
    mutator: &'a Mutator<'a>,
    pending: PathBuf,
    outputs: HashSet<PathBuf>,
    translated: u64,
    highest: Cost,
    /// How often each kind of finding was met. Its first case is saved.
    findings: BTreeMap<String, u64>,
}

pub fn run(arguments: &Arguments) -> Result {
    let corpus = corpus::load(&arguments.folders)?;
    let mut mutators = Mutator::all(&corpus);
    if let Some(absent) =
        arguments.only.iter().find(|name| mutators.iter().all(|other| other.format != *name))
    {
        return Err(format!("the folders hold no shader of the format `{absent}`").into());
    }
    mutators.retain(|it| arguments.only.is_empty() || arguments.only.contains(&it.format.into()));
    let mut findings = 0;
    for mutator in &mutators {
        let mut run = Run {
            arguments,
            mutator,
            pending: arguments.output.join(format!("pending-{}", std::process::id())),
            outputs: HashSet::new(),
            translated: 0,
            highest: Cost::default(),
            findings: BTreeMap::new(),
        };
        let end = arguments.first + arguments.count;
        for first in (arguments.first..end).step_by(BATCH as usize) {
            run.batch(first..end.min(first + BATCH))?;
        }
        findings += run.summarise();
    }
    if findings == 0 { Ok(()) } else { Err(format!("{findings} cases failed").into()) }
}

impl Run<'_> {
    fn batch(&mut self, mut numbers: Range<u64>) -> Result {
        validate::prepare(&self.pending)?;
        let mut written = HashMap::new();
        while !numbers.is_empty() {
            self.work(&mut numbers, &mut written)?;
        }
        for path in written.keys() {
            if !self.outputs.insert(path.clone()) {
                fs::remove_file(path)?;
            }
        }
        if !self.arguments.no_validation {
            for (path, cause) in validate::rejections(&self.pending)? {
                let number = written.get(&path).ok_or("a validator names an unknown file")?;
                self.record(*number, &cause)?;
            }
        }
        Ok(fs::remove_dir_all(&self.pending)?)
    }

    /// Takes numbers from the range until it is empty or the worker dies.
    fn work(&mut self, numbers: &mut Range<u64>, written: &mut HashMap<PathBuf, u64>) -> Result {
        let mut worker = Command::new(std::env::current_exe()?)
            .args(["work", self.mutator.format])
            .args([numbers.start, numbers.end].map(|number| number.to_string()))
            .arg(&self.pending)
            .args(&self.arguments.folders)
            .stdout(Stdio::piped())
            .spawn()?;
        let reports = BufReader::new(worker.stdout.take().ok_or("the worker has no output")?);
        for (report, number) in reports.lines().zip(&mut *numbers) {
            let (outcome, cost): (Outcome, Cost) = serde_json::from_str(&report?)?;
            self.highest.seconds = self.highest.seconds.max(cost.seconds);
            self.highest.megabytes = self.highest.megabytes.max(cost.megabytes);
            match outcome {
                Outcome::Refused => {}
                Outcome::Failed(cause) => self.record(number, &cause)?,
                Outcome::Translated(path) => {
                    self.translated += 1;
                    written.entry(path).or_insert(number);
                }
            }
            if cost.seconds > self.arguments.most_seconds || cost.megabytes > MOST_MEGABYTES {
                self.record(number, &format!("{:.1} s, {:.0} MB", cost.seconds, cost.megabytes))?;
            }
        }
        let status = worker.wait()?;
        match numbers.next() {
            Some(number) if status.code().is_none() => self.record(number, &status.to_string()),
            _ if status.success() => Ok(()),
            _ => Err("a worker could not do its job".into()),
        }
    }

    fn record(&mut self, number: u64, cause: &str) -> Result {
        let count = self.findings.entry(kind_of(cause)).or_default();
        *count += 1;
        if *count == 1 {
            let (case, origin) = self.mutator.case(number);
            let stem = self.arguments.output.join(format!("{}-{number}", self.mutator.format));
            fs::write(stem.with_extension("shader"), &case.bytes)?;
            fs::write(stem.with_extension("json"), serde_json::to_vec(&case.options)?)?;
            let cause = shadelift_ir::Printable(cause);
            println!("{}.shader for {}, from {origin}\n  {cause}", stem.display(), case.host);
        }
        Ok(())
    }

    /// Gives the number of cases that failed.
    fn summarise(&self) -> u64 {
        let failed = self.findings.values().sum();
        println!(
            "{}: {} cases, {} translated, {} distinct outputs, {failed} failed; at most {:.2} s and {:.0} MB",
            self.mutator.format,
            self.arguments.count,
            self.translated,
            self.outputs.len(),
            self.highest.seconds,
            self.highest.megabytes
        );
        failed
    }
}

/// What findings with one cause have in common: the message without its numbers, but for a source line.
fn kind_of(cause: &str) -> String {
    const COMPARED_CHARACTERS: usize = 90;
    let (place, message) = cause.split_once(": ").unwrap_or(("", cause));
    let message = message.split(", at offset").next().unwrap_or_default();
    let letters = message.chars().filter(|letter| !letter.is_ascii_digit());
    place.chars().chain(letters.take(COMPARED_CHARACTERS)).collect()
}
