//! Counts the instructions that a warm translator takes, and fails on a large regression.
//!
//! Each limit was set about a quarter above a count. Counts do not depend on the machine's load, so CI runs
//! this, as `scripts/count-instructions`.

use std::hint::black_box;

use gungraun::{
    Callgrind, EventKind, LibraryBenchmarkConfig, library_benchmark, library_benchmark_group, main,
};
use shadelift::{Host, Options, Translator};

const KNOT: &[u8] = include_bytes!("../../../examples/knot.vs.dxbc");
const HISTOGRAM: &[u8] = include_bytes!("../../../examples/histogram.dxbc");
const FORMATS: &str =
    r#"{"resources": {"t0": {"format": "rgba8unorm"}, "u0": {"format": "rgba32uint"}}}"#;
const SORT: &[u8] = include_bytes!("../../run/tests/jobs/rdna2/bitonic_sort.wave64.bin");
const SORT_OPTIONS: &str = r#"{
    "workgroup_size": [256, 1, 1],
    "rdna2": {"wave_size": 64, "user_sgpr_count": 2, "workgroup_id_sgprs": ["x"], "lds_bytes": 2048}
}"#;
const RIPPLES: &[u8] = include_bytes!("../../../examples/ripples.ll");
const BITCODE: &[u8] = include_bytes!("../../air/tests/air/data/typed.bc");

struct Case {
    translator: Translator,
    shader: &'static [u8],
    host: Host,
    options: Options,
}

fn warm(shader: &'static [u8], host: Host, options: &str) -> Case {
    let (mut translator, options) = (Translator::new(), serde_json::from_str(options).unwrap());
    translator.translate(shader, &host, &options).unwrap();
    Case { translator, shader, host, options }
}

fn at_most(thousands: u64) -> LibraryBenchmarkConfig {
    let mut limit = Callgrind::default();
    limit.hard_limits([(EventKind::Ir, thousands * 1000)]);
    LibraryBenchmarkConfig::default().tool(limit).clone()
}

// The case is given back, so that dropping it is not counted.
#[library_benchmark(setup = warm)]
#[bench::dxbc_vertex(args = (KNOT, Host::vulkan(), "{}"), config = at_most(510))]
#[bench::dxbc_compute(args = (HISTOGRAM, Host::vulkan(), "{}"), config = at_most(400))]
#[bench::dxbc_to_wgsl(args = (HISTOGRAM, Host::chrome(), FORMATS), config = at_most(780))]
#[bench::dxbc_to_wgsl_for_any_format(args = (HISTOGRAM, Host::chrome(), "{}"), config = at_most(1130))]
#[bench::rdna2(args = (SORT, Host::vulkan(), SORT_OPTIONS), config = at_most(1450))]
#[bench::air_text(args = (RIPPLES, Host::vulkan(), r#"{"entry": "ripples"}"#), config = at_most(590))]
#[bench::air_bitcode(args = (BITCODE, Host::vulkan(), "{}"), config = at_most(350))]
fn translate(mut case: Case) -> Case {
    black_box(case.translator.translate(case.shader, &case.host, &case.options).unwrap());
    case
}

library_benchmark_group!(name = translation, benchmarks = translate);
main!(library_benchmark_groups = translation);
