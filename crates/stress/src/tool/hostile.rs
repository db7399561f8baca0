//! `shadelift-stress hostile`: the most that each hostile shape can cost under the default limits.

use std::process::Command;

use nix::sys::resource::{Resource, setrlimit};
use shadelift::{ErrorKind, Host, Translator};
use shadelift_stress::hostile::{LARGEST_FILE, Shape};
use shadelift_stress::on_small_stack;

use crate::Result;
use crate::measure::{Cost, measure};

const MOST_SECONDS: f64 = 2.0;
const CAP_BYTES: u64 = 1_000_000_000;
/// The search stops once it knows the largest size that is taken to within this factor.
const PRECISION: f64 = 1.4;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the shapes that have all these words, such as `dxbc called`
    words: Vec<String>,
    #[command(flatten)]
    hosts: Hosts,
    /// Try this size alone, and write its file and options to `hostile.shader` and `hostile.json`
    #[arg(long)]
    size: Option<usize>,
    /// Search one shape, in a process that may die
    #[arg(long, hide = true)]
    child: Option<String>,
}

#[derive(clap::Args)]
pub struct Hosts {
    /// Presets, each with `+strict` if that is wanted
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "vulkan,vulkan1.1+strict,chrome,webgpu+strict"
    )]
    hosts: Vec<String>,
}

impl Hosts {
    /// Each with its name, and whether it is strict.
    pub fn parse(&self) -> Result<Vec<(&str, Host, bool)>> {
        let mut hosts = Vec::new();
        for name in &self.hosts {
            let preset = name.trim_end_matches("+strict");
            hosts.push((name.as_str(), preset.parse()?, preset != name));
        }
        Ok(hosts)
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let shapes = Shape::all();
    if let Some(name) = &arguments.child {
        setrlimit(Resource::RLIMIT_DATA, CAP_BYTES, CAP_BYTES)?;
        setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        let seconds = 20 * arguments.hosts.hosts.len() as u64;
        setrlimit(Resource::RLIMIT_CPU, seconds, seconds)?;
        let shape = shapes.iter().find(|shape| shape.name == *name).ok_or("no such shape")?;
        return on_small_stack(|| report(shape, arguments));
    }
    println!(
        "| Shape | Host | Largest taken | Most seconds, at size | Most MB | Refused as |\n|---|---|---|---|---|---|"
    );
    let mut failed = 0;
    for shape in
        shapes.iter().filter(|it| arguments.words.iter().all(|word| it.name.contains(word)))
    {
        let mut child = Command::new(std::env::current_exe()?);
        let status =
            child.args(std::env::args_os().skip(1)).args(["--child", &shape.name]).status()?;
        if !status.success() {
            println!("| {} | FAILED: {status} |", shape.name);
            failed += 1;
        }
    }
    if failed == 0 {
        Ok(())
    } else {
        Err(format!("{failed} shapes abort or take over {MOST_SECONDS} s").into())
    }
}

/// What a search has found.
#[derive(Default)]
struct Worst {
    cost: Cost,
    slowest: usize,
    taken: usize,
    refusal: String,
}

fn report(shape: &Shape, arguments: &Arguments) -> Result {
    let (mut is_quick, mut most) = (true, shape.most);
    while arguments.size.is_none() && shape.build(most).0.len() > LARGEST_FILE {
        most = most * 9 / 10;
    }
    for (name, host, strict) in arguments.hosts.parse()? {
        let mut worst = Worst::default();
        let (mut low, mut high) = arguments.size.map_or((1, 2 * most), |size| (size, size));
        let mut size = high.min(most);
        loop {
            match worst.try_size(shape, size, &host, strict, arguments.size.is_some())? {
                true => low = size,
                false => high = size,
            }
            size = (((low * high) as f64).sqrt().ceil() as usize).min(most);
            let is_known = high as f64 <= low as f64 * PRECISION || size == high || size == low;
            if is_known || worst.cost.seconds > MOST_SECONDS {
                break;
            }
        }
        let Worst { cost: Cost { seconds, megabytes }, slowest, taken, refusal } = worst;
        println!(
            "| {} | {name} | {taken} | {seconds:.2}, {slowest} | {megabytes:.0} | {refusal} |",
            shape.name
        );
        is_quick &= seconds <= MOST_SECONDS;
    }
    if is_quick { Ok(()) } else { Err("too slow".into()) }
}

impl Worst {
    /// Whether it is translated.
    fn try_size(
        &mut self,
        shape: &Shape,
        size: usize,
        host: &Host,
        strict: bool,
        saves: bool,
    ) -> Result<bool> {
        let (bytes, mut options) = shape.build(size);
        if bytes.len() > LARGEST_FILE {
            return Ok(false);
        }
        options.strict = strict;
        if saves {
            std::fs::write("hostile.shader", &bytes)?;
            std::fs::write("hostile.json", serde_json::to_string(&options)?)?;
        }
        let translate =
            || Translator::new().translate(&bytes, host, &options).map(|it| it.code.to_bytes());
        let (outcome, cost) = measure(translate);
        if cost.seconds > self.cost.seconds {
            (self.cost.seconds, self.slowest) = (cost.seconds, size);
        }
        self.cost.megabytes = self.cost.megabytes.max(cost.megabytes);
        match outcome {
            Ok(_) => self.taken = size,
            Err(error) if error.kind() == ErrorKind::Internal => return Err(error.into()),
            Err(error) => self.refusal = error.message().chars().take(70).collect(),
        }
        Ok(self.taken == size)
    }
}
