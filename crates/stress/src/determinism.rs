//! Equal input gives equal bytes, whatever the translator did before and whatever runs beside it.

use shadelift::{Host, Result, Translation, Translator};

use crate::corpus::{Corpus, Sample};

const THREADS: usize = 8;

/// Compares a fresh translator for each sample with reused ones, for both targets. Gives the number of
/// translations compared, or names the first that differs.
pub fn compare(corpus: &Corpus) -> std::result::Result<usize, String> {
    let hosts = [Host::vulkan(), Host::chrome()];
    let mut work: Vec<(&Sample, &Host)> = Vec::new();
    for sample in corpus.values().flatten() {
        work.extend(hosts.iter().map(|host| (sample, host)));
    }
    // So that each translator meets every format and target in turn.
    fastrand::Rng::with_seed(0).shuffle(&mut work);
    let fresh = |(sample, host): &(&Sample, &Host)| {
        shadelift::translate(&sample.bytes, host, &sample.options)
    };
    let expected: Vec<Result<Translation>> = work.iter().map(fresh).collect();

    for threads in [1, THREADS] {
        let check_share = |thread: usize| {
            let mut translator = Translator::new();
            for (index, &(sample, host)) in work.iter().enumerate().skip(thread).step_by(threads) {
                // On one thread each shader follows a failure, and on several a success.
                if threads == 1 {
                    fail_midway(&mut translator, work[index / 2].0, host, index);
                }
                if translator.translate(&sample.bytes, host, &sample.options) != expected[index] {
                    return Err(format!("{} differs on {threads} threads", sample.name));
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let running: Vec<_> =
                (0..threads).map(|thread| scope.spawn(move || check_share(thread))).collect();
            running.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
        })?;
    }
    Ok(work.len())
}

/// Leaves the translator wherever a low limit stops it: in the lifter, or in a pass.
fn fail_midway(translator: &mut Translator, sample: &Sample, host: &Host, index: usize) {
    let mut options = sample.options.clone();
    options.limits.ir_instructions = 1 + index as u32 % 97;
    _ = translator.translate(&sample.bytes, host, &options);
}
