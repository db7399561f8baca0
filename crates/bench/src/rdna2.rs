//! RDNA2: translating rocRAND's kernels, and the step that an emulator takes for each dispatch.

use std::hint::black_box;

use shadelift::rdna2::{Program, Resolution};
use shadelift::{Host, Options, Translator};

use crate::measure::{Tally, Times};
use crate::{Arguments, Result};

/// Also gives the instructions of the programs.
pub fn translate_all(programs: &[Program<'_>]) -> Result<(Tally, usize)> {
    let (mut translator, host, options) = (Translator::new(), Host::vulkan(), Options::default());
    let (mut tally, mut instructions) = (Tally::default(), 0);
    for program in programs {
        let analysis = translator.analyse_rdna2(program, &options, None)?;
        instructions += analysis.instruction_count();
        tally.count(&translator.emit_rdna2(&analysis, &analysis.default_key(), &host, &options));
    }
    Ok((tally, instructions))
}

/// Code whose user SGPRs point to a pointer to a table of descriptors, and the guest memory for it.
/// The last buffer is written.
fn program_with_descriptors(count: u32) -> (Vec<u8>, Vec<u32>) {
    // s_load_dwordx2 s[4:5], s[0:1], 0
    let mut code = vec![0xf404_0100_u32, 0xfa00_0000];
    // The pointer is at address 0, and the table at 16.
    let mut words = vec![16, 0, 0, 0];
    for index in 0..count {
        // s_load_dwordx4 s[8:11], s[4:5], 16 * index
        code.extend([0xf408_0202, 0xfa00_0000 | (16 * index)]);
        // buffer_store_dword or buffer_load_dword v1, v0, s[8:11], 0 idxen
        code.extend([if index + 1 == count { 0xe070_2000 } else { 0xe030_2000 }, 0x8002_0100]);
        words.extend([(index * 7 % count + 1) << 16, 4 << 16, 1024, 0x0101_6fac]);
    }
    (code.iter().flat_map(|word| word.to_le_bytes()).collect(), words)
}

pub fn resolve(arguments: &Arguments) -> Result<()> {
    const DESCRIPTORS: u32 = 16;
    const REPEATS: u32 = 10_000;
    let (code, words) = program_with_descriptors(DESCRIPTORS);
    let mut options = Options::default();
    options.rdna2.get_or_insert_default().user_sgpr_count = Some(2);
    let analysis = Translator::new().analyse_rdna2(&Program::raw(&code), &options, None)?;
    let memory = |address: u64, read: &mut [u32]| {
        let found = words.get(address as usize / 4..).and_then(|rest| rest.get(..read.len()));
        found.map(|found| read.copy_from_slice(found)).is_some()
    };
    let (mut times, mut resolution) = (Times::default(), Resolution::default());
    let mut resolve =
        || analysis.resolve(black_box(&[0, 0]), 0, &memory, black_box(&mut resolution));
    for _ in 0..arguments.rounds {
        times.measure(|| (0..REPEATS).try_for_each(|_| resolve()))??;
    }
    println!(
        "RDNA2 resolve of {} descriptors behind two pointers: {:.2} µs",
        resolution.buffers().iter().flatten().count(),
        times.median().unwrap_or_default() * 1e6 / f64::from(REPEATS)
    );
    Ok(())
}
