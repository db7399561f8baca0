//! Writes jobs that run rocRAND's kernels, and expect what CPU versions of their generators give.
//!
//! ```text
//! cargo run -p shadelift-rdna2 --example rocrand_jobs -- CODE_OBJECT FOLDER
//! ```
//!
//! The code object is the gfx1030 one of rocRAND 5.3. The generators are written from their papers.

use std::error::Error;
use std::path::Path;

use serde_json::{Value, json};

const ARGUMENTS: u64 = 0x1_0000_0000;
const STATE: u64 = 0x2_0000_0000;
const OUTPUT: u64 = 0x3_0000_0000;
const GROUP: usize = 256;
const GROUPS: usize = 2;
const THREADS: usize = GROUP * GROUPS;
/// Not a multiple of the threads, so that some go round more often than others.
const COUNT: usize = 3 * THREADS + 100;

struct Job {
    name: &'static str,
    /// Parts of the kernel's mangled name.
    symbol: [&'static str; 2],
    arguments: Vec<u64>,
    state: Vec<u32>,
    expected: Vec<u32>,
    tolerance: Option<f64>,
}

/// Arbitrary words below 2^31.
fn seeds(count: usize) -> Vec<u32> {
    (1..=count as u32)
        .map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(7).wrapping_mul(0x85eb_ca6b) >> 1)
        .collect()
}

/// Marsaglia, "Xorshift RNGs". The counter comes first.
fn xorwow(state: &mut [u32]) -> u32 {
    let oldest = state[1] ^ state[1] >> 2;
    state.copy_within(2..6, 1);
    state[5] = state[4] ^ state[4] << 4 ^ oldest ^ oldest << 1;
    state[0] = state[0].wrapping_add(362_437);
    state[0].wrapping_add(state[5])
}

/// L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number generators".
const MODULI: [i128; 2] = [4_294_967_087, 4_294_944_443];
const FACTORS: [[i128; 3]; 2] = [[-810_728, 1_403_580, 0], [-1_370_589, 0, 527_612]];

fn dot(factors: [i128; 3], values: [i128; 3], modulus: i128) -> i128 {
    factors
        .iter()
        .zip(values)
        .map(|(factor, value)| factor * value)
        .sum::<i128>()
        .rem_euclid(modulus)
}

fn mrg32k3a(state: &mut [u32]) -> u32 {
    for (half, values) in state.as_chunks_mut::<3>().0.iter_mut().enumerate() {
        *values =
            [values[1], values[2], dot(FACTORS[half], values.map(i128::from), MODULI[half]) as u32];
    }
    ((i128::from(state[2]) - i128::from(state[5]) - 1).rem_euclid(MODULI[0]) + 1) as u32
}

/// The states of the first subsequences, which are 2^76 steps apart.
fn mrg32k3a_starts(seed: u64) -> Vec<u32> {
    let [x, y] = [seed as u32 ^ 0x5555_5555, (seed >> 32) as u32 ^ 0xaaaa_aaaa].map(i128::from);
    let halves = [0, 1].map(|half| {
        let modulus = MODULI[half];
        let mut jump = [[0, 1, 0], [0, 0, 1], FACTORS[half]];
        for _ in 0..76 {
            jump = jump.map(|row| {
                [0, 1, 2].map(|column| dot(row, jump.map(|other| other[column]), modulus))
            });
        }
        let first = [[x, y, x], [y, x, y]][half].map(|factor| factor * i128::from(seed) % modulus);
        std::iter::successors(Some(first), move |&values| {
            Some(jump.map(|row| dot(row, values, modulus)))
        })
    });
    let [first, second] = halves;
    first
        .zip(second)
        .take(THREADS)
        .flat_map(|(first, second)| [first, second].concat())
        .map(|value| value as u32)
        .collect()
}

/// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [first, second] =
            [0xd251_1f53 * u64::from(counter[0]), 0xcd9e_8d57 * u64::from(counter[2])];
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

/// Sobol's sequence in Gray-code order, after Antonov and Saleev.
fn sobol(directions: impl Iterator<Item = u32>, index: usize) -> u32 {
    let gray = (index ^ index >> 1) as u64;
    directions
        .enumerate()
        .filter(|(bit, _)| gray >> bit & 1 == 1)
        .fold(0, |all, (_, direction)| all ^ direction)
}

fn unit(word: u32) -> f32 {
    (word as f32).mul_add(2f32.powi(-32), 2f32.powi(-32))
}

/// Each thread has an engine of six words, and the threads take turns to give a group of outputs.
fn with_engines<const N: usize>(
    name: &'static str,
    symbol: [&'static str; 2],
    mut next: impl FnMut(&mut [u32]) -> [u32; N],
) -> Job {
    let state = seeds(6 * THREADS);
    let mut engines = state.clone();
    let expected =
        (0..COUNT / N).flat_map(|index| next(&mut engines[index % THREADS * 6..][..6])).collect();
    Job {
        name,
        symbol,
        arguments: vec![STATE, 0, OUTPUT, COUNT as u64],
        state,
        expected,
        tolerance: None,
    }
}

fn philox_job() -> Job {
    let (first, key) = (0xffff_ff80_u64, [0x1234_5678, 0x9abc_def0]);
    let block =
        |index: u64| philox([(first + index) as u32, ((first + index) >> 32) as u32, 0, 0], key);
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let [a, b, c, d] = block(0);
    Job {
        name: "philox",
        symbol: ["generate_kernelIj20uniform_distribution", "philox"],
        arguments: vec![
            first,
            0,
            pair(a, b),
            pair(c, d),
            pair(key[0], key[1]),
            0,
            OUTPUT,
            COUNT as u64,
            0,
        ],
        state: vec![0],
        expected: (0..COUNT as u64 / 4).flat_map(block).collect(),
        tolerance: None,
    }
}

/// Each direction has `words` words, of which the highest reaches the output.
fn sobol_job(name: &'static str, symbol: &'static str, words: usize) -> Job {
    const SKIPPED: usize = 77;
    let state = seeds(32 * words * words);
    let directions = || state.iter().copied().skip(words - 1).step_by(words);
    let expected = (0..COUNT).map(|index| sobol(directions(), SKIPPED + index)).collect();
    Job {
        name,
        symbol: [symbol, "sobol_uniform"],
        arguments: vec![OUTPUT, COUNT as u64, STATE, SKIPPED as u64],
        state,
        expected,
        tolerance: None,
    }
}

fn jobs() -> Vec<Job> {
    const SEED: u64 = 12_345;
    let scale = f64::from(u32::MAX) / (MODULI[0] - 1) as f64;
    let mut normal = with_engines(
        "xorwow_normal",
        ["generate_kernelIf19normal_distribution", "xorwow"],
        |state| {
            let (radius, angle) = (
                (-2.0 * unit(xorwow(state)).ln()).sqrt(),
                std::f32::consts::TAU * unit(xorwow(state)),
            );
            [angle.sin(), angle.cos()].map(|side| (side * radius).to_bits())
        },
    );
    // A mean of 0 and a deviation of 1.
    normal.arguments.push(u64::from(1f32.to_bits()) << 32);
    vec![
        with_engines("xorwow", ["generate_kernelIj20uniform_distribution", "xorwow"], |state| {
            [xorwow(state)]
        }),
        with_engines(
            "xorwow_float",
            ["generate_kernelIf20uniform_distribution", "xorwow"],
            |state| [unit(xorwow(state)).to_bits()],
        ),
        Job { tolerance: Some(1e-4), ..normal },
        with_engines("mrg32k3a", ["generate_kernelIj24mrg_uniform", "mrg32k3a"], |state| {
            [(f64::from(mrg32k3a(state) - 1) * scale) as u32]
        }),
        Job {
            name: "mrg32k3a_start",
            symbol: ["init_engines_kernel", "mrg32k3a"],
            arguments: vec![OUTPUT, 0, SEED, 0],
            state: vec![0],
            expected: mrg32k3a_starts(SEED),
            tolerance: None,
        },
        philox_job(),
        sobol_job("sobol32", "generate_kernelILj1Ej", 1),
        sobol_job("sobol64", "generate_kernel_64ILj1Ej", 2),
    ]
}

fn describe(job: &Job, shader: &Path, entry: &str) -> Value {
    let arguments: Vec<u32> = job
        .arguments
        .iter()
        .flat_map(|&argument| [argument as u32, (argument >> 32) as u32])
        .chain([0; 8])
        .collect();
    let mut expected = json!({ "u32": job.expected });
    if let Some(tolerance) = job.tolerance {
        expected["tolerance"] = tolerance.into();
    }
    json!({
        "about": format!("rocRAND's {} kernel gives what the CPU does.", job.name),
        "shader": shader,
        "entry": entry,
        "workgroups": [GROUPS, 1, 1],
        "workgroup_size": [GROUP, 1, 1],
        "rdna2": { "arguments_address": ARGUMENTS },
        "buffers": {
            "arguments": { "address": ARGUMENTS, "u32": arguments },
            "state": { "address": STATE, "u32": job.state },
            "output": { "address": OUTPUT, "zeros": 4 * job.expected.len() },
        },
        "expect": { "output": expected },
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, shader, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rocrand_jobs CODE_OBJECT FOLDER".into());
    };
    let shader = std::fs::canonicalize(shader)?;
    let entries = shadelift_rdna2::entry_points(&std::fs::read(&shader)?, &Default::default())?;
    std::fs::create_dir_all(folder)?;
    for job in jobs() {
        let entry =
            entries.iter().find(|(name, _)| job.symbol.iter().all(|part| name.contains(part)));
        let (entry, _) =
            entry.ok_or_else(|| format!("the code object has no kernel for {}", job.name))?;
        std::fs::write(
            Path::new(folder).join(format!("{}.json", job.name)),
            describe(&job, &shader, entry).to_string(),
        )?;
    }
    Ok(())
}
