//! Random C kernels, compiled by clang for the GPU and for the CPU, must give the same words.
//!
//! `KERNEL_SEEDS=0..2000` chooses other seeds than the few dozen that run by default, and
//! `SHOW_KERNELS=1` prints the source of those that fail.

mod generate;

use std::ops::Range;

use shadelift_ir::{Builder, Host, Op};
use shadelift_rdna2::{Target, WaveSize};

use crate::containers::damage;
use crate::support::machine::{Machine, bytes_of, words_of};
use crate::support::random::Random;
use crate::support::tools::output_of;

const INPUT: u64 = 0x4_0000_0000;
const OUTPUT: u64 = 0x5_0000_0000;
/// As in the prelude.
const GROUP: u32 = 64;
const OUTPUT_WORDS: usize = 128 * 4;
const INPUT_WORDS: usize = 256;
/// The later seeds run only as they are lifted, which keeps a long run short.
const LOWERED_SEEDS: u64 = 240;
const KERNELS_IN_A_FILE: u64 = 12;
const COMMON_FLAGS: &[&str] = &[
    "-x",
    "c",
    "-",
    "-w",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
];

/// Gives the path of the program or code object.
fn compile(folder: &tempfile::TempDir, source: &str, flags: &[&str]) -> String {
    let path = folder.path().join("compiled").to_str().unwrap().to_owned();
    let source = [include_str!("prelude.h"), source].concat();
    output_of("clang-19", &[COMMON_FLAGS, flags, &["-o", &path]].concat(), source.as_bytes());
    path
}

fn code_object(source: &str, target: Target, wave_size: WaveSize, level: &str) -> Vec<u8> {
    let wave =
        if wave_size == WaveSize::Wave64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
    let folder = tempfile::tempdir().unwrap();
    // Version 4 has the workgroup's size in the dispatch packet, and not in hidden arguments.
    let flags = [
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={target}"),
        wave,
        level,
        "-nogpulib",
        "-mcode-object-version=4",
    ];
    std::fs::read(compile(&folder, source, &flags)).unwrap()
}

fn cpu_results(source: &str, seeds: Range<u64>, input: &[u32]) -> Vec<u32> {
    let calls: String = seeds.map(|seed| format!("kernel_{seed}(); ")).collect();
    let folder = tempfile::tempdir().unwrap();
    let main = format!("{source}int main(void) {{ fread(input, sizeof input, 1, stdin); {calls}}}");
    words_of(&output_of(&compile(&folder, &main, &["-O0", "-lm"]), &[], &bytes_of(input)))
}

fn machine(seed: u64, input: &[u32]) -> Machine {
    let mut machine = Machine::new(Target::default(), WaveSize::default());
    // The code object has the rest of the state.
    machine.options = Default::default();
    machine.options.workgroup_size = Some([GROUP, 1, 1]);
    machine.lowers = seed < LOWERED_SEEDS || std::env::var_os("EVERY_HOST").is_some();
    machine.options.entry = Some(format!("kernel_{seed}"));
    machine.workgroups[0] = OUTPUT_WORDS as u32 / 4 / GROUP;
    let arguments = machine.state().arguments_address();
    machine.map(arguments, &words_of(&[INPUT, OUTPUT].map(u64::to_le_bytes).concat()));
    machine.map(INPUT, input);
    machine.map(OUTPUT, &[0; OUTPUT_WORDS]);
    machine
}

/// Describes each run that differs.
fn compare(seeds: Range<u64>) -> Vec<String> {
    let source: String = seeds.clone().map(generate::kernel).collect();
    let mut random = Random(seeds.start);
    let input: Vec<u32> = (0..INPUT_WORDS)
        .map(|_| (random.next() as i32 >> random.pick(&[0, 0, 12, 28])) as u32)
        .collect();
    let expected = cpu_results(&source, seeds.clone(), &input);
    let mut differences = Vec::new();
    for wave_size in [WaveSize::Wave32, WaveSize::Wave64] {
        let (target, level) =
            (random.pick(&[Target::Gfx1013, Target::Gfx1030]), random.pick(&["-O1", "-O2", "-Os"]));
        let file = code_object(&source, target, wave_size, level);
        for (seed, expected) in seeds.clone().zip(expected.chunks(OUTPUT_WORDS)) {
            let difference = match machine(seed, &input)
                .run(&file)
                .map(|memory| memory.words(OUTPUT))
            {
                Ok(found) => {
                    (0..OUTPUT_WORDS).find(|&index| found[index] != expected[index]).map(|index| {
                        format!("word {index} is {:#x}, not {:#x}", found[index], expected[index])
                    })
                }
                Err(error) => Some(error.to_string()),
            };
            if difference.is_some() && std::env::var_os("SHOW_KERNELS").is_some() {
                eprintln!("{}", generate::kernel(seed));
            }
            differences.extend(
                difference
                    .map(|text| format!("seed {seed}, {target}, {wave_size:?}, {level}: {text}")),
            );
        }
    }
    differences
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn random_kernels_agree_with_the_cpu() {
    let seeds = std::env::var("KERNEL_SEEDS").unwrap_or("0..36".to_owned());
    let (first, end) = seeds
        .split_once("..")
        .map(|(first, end)| (first.parse::<u64>().unwrap(), end.parse::<u64>().unwrap()))
        .unwrap();
    let files = (first..end)
        .step_by(KERNELS_IN_A_FILE as usize)
        .map(|start| start..end.min(start + KERNELS_IN_A_FILE));
    let differences: Vec<_> =
        files.flat_map(compare).inspect(|difference| eprintln!("{difference}")).collect();
    assert_eq!(differences.len(), 0);
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn kernels_without_lane_instructions_need_no_subgroups() {
    const SEEDS: Range<u64> = 0..30;
    let source: String = SEEDS.map(generate::kernel).collect();
    let (host, builder) = (Host::vulkan(), &mut Builder::default());
    let (mut checked, mut with_barriers) = (0, 0);
    for wave_size in [WaveSize::Wave32, WaveSize::Wave64] {
        let file = code_object(&source, Target::Gfx1030, wave_size, "-O2");
        for seed in SEEDS {
            let options = machine(seed, &[]).options;
            let mut shader = shadelift_rdna2::lift(builder, &file, &options, &host).unwrap();
            if shader.census().has_any(&[Op::Shuffle, Op::ReadFirstLane]) {
                continue;
            }
            let mut rung = |mut shader: shadelift_ir::Shader| {
                let reflection = shadelift_lower::lower(&mut shader, builder, &host, &options);
                reflection.unwrap().waves.unwrap().rung
            };
            // Some store through an offset that stale registers flow into, or, as one wave, read
            // the input after a store, which may be to the same array.
            with_barriers += u32::from(rung(shader.clone()) != 1);
            shader.interface.modes.lockstep = None;
            assert_eq!(rung(shader), 1, "seed {seed}, {wave_size:?}");
            checked += 1;
        }
    }
    assert!(checked >= 30, "only {checked} kernels have no lane instruction");
    assert!(2 * with_barriers < checked, "{with_barriers} of {checked} kernels have wave barriers");
}

#[test]
#[ignore = "needs clang-19 and lld-19"]
fn damaged_code_objects_are_ordinary_errors() {
    let file = code_object(&generate::kernel(2), Target::Gfx1030, WaveSize::Wave32, "-O2");
    damage(&file, &Default::default(), 500);
}
