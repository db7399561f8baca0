//! The promises of `docs/limits.md`, on the repository's own shaders.

mod findings;
mod limits;
mod mutations;

use shadelift_stress::{corpus, determinism};

const FIXTURES: [&str; 2] = [
    concat!(env!("CARGO_MANIFEST_DIR"), "/../run/tests/jobs"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/../air/tests/air/data"),
];

#[test]
fn output_depends_on_nothing_but_the_input() {
    const SMALL_BYTES: usize = 3000;
    let mut corpus = corpus::load(&FIXTURES).unwrap();
    for samples in corpus.values_mut() {
        samples.retain(|sample| sample.bytes.len() < SMALL_BYTES);
        samples.truncate(12);
    }
    let compared = determinism::compare(&corpus).unwrap();
    assert!(compared > 80, "{compared}");
}
