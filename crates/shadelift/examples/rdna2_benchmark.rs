//! Measures the three steps of RDNA2 translation.
//!
//! ```text
//! cargo run --release --example rdna2_benchmark -- CODE_OBJECT [FOLDER]
//! ```
//!
//! Every kernel is analysed and emitted for Vulkan, and the fastest of several rounds counts. With a
//! folder, the SPIR-V is left there for `spirv-val`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use shadelift::rdna2::{Program, Resolution, programs};
use shadelift::{Host, Options, Translator};

const ROUNDS: usize = 15;

fn fastest<T>(mut work: impl FnMut() -> shadelift::Result<T>) -> shadelift::Result<(Duration, T)> {
    let mut best = (Duration::MAX, work()?);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let result = work()?;
        best = (best.0.min(start.elapsed()), result);
    }
    Ok(best)
}

fn translate(file: &[u8], folder: Option<&Path>) -> Result<(), Box<dyn Error>> {
    let (mut translator, host, options) = (Translator::new(), Host::vulkan(), Options::default());
    let (mut instructions, mut bytes, mut analysing, mut emitting) =
        (0, 0, Duration::ZERO, Duration::ZERO);
    let programs = programs(file)?;
    for (index, program) in programs.iter().enumerate() {
        let (analysis_time, analysis) =
            fastest(|| translator.analyse_rdna2(program, &options, None))?;
        let key = analysis.default_key();
        let (emission_time, translation) =
            fastest(|| translator.emit_rdna2(&analysis, &key, &host, &options))?;
        let code = translation.code.to_bytes();
        (instructions, bytes) = (instructions + analysis.instruction_count(), bytes + code.len());
        (analysing, emitting) = (analysing + analysis_time, emitting + emission_time);
        if let Some(folder) = folder {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(format!("{index}.spv")), code)?;
        }
    }
    let each = |time: Duration| time.as_secs_f64() * 1e6 / instructions as f64;
    println!("{} kernels, {instructions} instructions. For each instruction:", programs.len());
    println!(
        "  analyse {:.2} µs + emit {:.2} µs = {:.2} µs",
        each(analysing),
        each(emitting),
        each(analysing + emitting)
    );
    println!("  {:.1} bytes of SPIR-V", bytes as f64 / instructions as f64);
    Ok(())
}

/// The user SGPRs point to a pointer, which points to 16 descriptors. The last is written.
fn resolve() -> shadelift::Result<()> {
    const DESCRIPTORS: u32 = 16;
    const REPEATS: u32 = 10_000;
    // s_load_dwordx2 s[4:5], s[0:1], 0
    let mut code = vec![0xf404_0100_u32, 0xfa00_0000];
    // The pointer is at address 0, and the table at 16.
    let mut words = vec![16, 0, 0, 0];
    for index in 0..DESCRIPTORS {
        // s_load_dwordx4 s[8:11], s[4:5], 16 * index; buffer_load_dword or buffer_store_dword v1, v0, s[8:11], 0 idxen
        let access = if index + 1 == DESCRIPTORS { 0xe070_2000 } else { 0xe030_2000 };
        code.extend([0xf408_0202, 0xfa00_0000 | (16 * index), access, 0x8002_0100]);
        words.extend([(index * 7 % DESCRIPTORS + 1) << 16, 4 << 16, 1024, 0x0101_6fac]);
    }
    let code: Vec<u8> = code.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut options = Options::default();
    options.rdna2.get_or_insert_default().user_sgpr_count = Some(2);
    let analysis = Translator::new().analyse_rdna2(&Program::raw(&code), &options, None)?;
    let memory = |address: u64, read: &mut [u32]| {
        let found = words.get(address as usize / 4..).and_then(|rest| rest.get(..read.len()));
        found.map(|found| read.copy_from_slice(found)).is_some()
    };
    let mut resolution = Resolution::default();
    let (time, ()) = fastest(|| {
        (0..REPEATS).try_for_each(|_| {
            analysis.resolve(black_box(&[0, 0]), 0, &memory, black_box(&mut resolution))
        })
    })?;
    let found = resolution.buffers().iter().flatten().count();
    println!("resolve of {found} descriptors behind two pointers: {:?}", time / REPEATS);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let file = arguments.next().ok_or("usage: rdna2_benchmark CODE_OBJECT [FOLDER]")?;
    resolve()?;
    translate(&std::fs::read(file)?, arguments.next().as_deref().map(Path::new))
}
