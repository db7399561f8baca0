//! `shadelift-stress growth`: the cost of each shape at three sizes, each ten times the last.

use shadelift::{Host, Options, Translator};
use shadelift_stress::on_small_stack;
use shadelift_stress::shapes::{FORMATS, Shape};

use crate::Result;
use crate::measure::{Cost, measure};

const MOST_GROWTH: f64 = 13.0;
/// A size is measured again until this much time is spent, and the best time counts.
const SECONDS_FOR_A_SIZE: f64 = 0.03;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the rows that have all these words, such as `air nesting`
    words: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result {
    println!("| Shader | Sizes | ms | Steps | MB | Steps |\n|---|---|---|---|---|---|");
    let mut steep = 0;
    for format in FORMATS {
        for (shape, host) in Shape::ALL.iter().flat_map(|it| [(it, "vulkan"), (it, "chrome")]) {
            let name = format!("{format} {shape:?} {host}").to_lowercase();
            if arguments.words.iter().all(|word| name.contains(word)) {
                let profile = Host::preset(host).ok_or("no such preset")?;
                steep += usize::from(!row(&name, *shape, format, &profile));
            }
        }
    }
    match steep {
        0 => Ok(()),
        _ => {
            Err(format!("{steep} rows are refused, or grow over {MOST_GROWTH} times in a step")
                .into())
        }
    }
}

/// Whether the growth is within the bound.
fn row(name: &str, shape: Shape, format: &str, host: &Host) -> bool {
    let sizes = [1, 10, 100].map(|factor| factor * shape.base(format));
    let costs: shadelift::Result<Vec<Cost>> =
        sizes.iter().map(|&size| on_small_stack(|| cost(shape, format, size, host))).collect();
    let Ok(costs) = costs.inspect_err(|error| println!("| {name} | {error} |")) else {
        return false;
    };
    let mut is_within = true;
    print!("| {name} | {} to {} |", sizes[0], sizes[2]);
    for quantity in [|cost: &Cost| cost.seconds * 1e3, |cost: &Cost| cost.megabytes] {
        let [small, medium, large] = [0, 1, 2].map(|size| quantity(&costs[size]));
        let (first, second) = (medium / small, large / medium);
        is_within &= first.max(second) <= MOST_GROWTH;
        print!(" {small:.2}, {medium:.2}, {large:.1} | {first:.1}, {second:.1} |");
    }
    println!();
    is_within
}

/// The mean over three sizes that span a doubling, so that it does not matter where a buffer doubles.
fn cost(shape: Shape, format: &str, size: usize, host: &Host) -> shadelift::Result<Cost> {
    const PARTS: [f64; 3] = [1.0, 0.79, 0.63];
    let mut mean = Cost::default();
    for part in PARTS {
        let (bytes, options) = shape.build(format, (size as f64 * part).round() as usize);
        let cost = cost_of_file(&bytes, host, &options)?;
        mean.seconds += cost.seconds / PARTS.len() as f64;
        mean.megabytes += cost.megabytes / PARTS.len() as f64;
    }
    Ok(mean)
}

/// The memory of a fresh translator, and the best time once it has its buffers.
fn cost_of_file(bytes: &[u8], host: &Host, options: &Options) -> shadelift::Result<Cost> {
    let mut translator = Translator::new();
    let mut translate = || measure(|| translator.translate(bytes, host, options).map(drop));
    let (outcome, mut best) = translate();
    outcome?;
    let mut spent = 0.0;
    while spent < SECONDS_FOR_A_SIZE {
        let seconds = translate().1.seconds;
        (spent, best.seconds) = (spent + seconds, best.seconds.min(seconds));
    }
    Ok(best)
}
