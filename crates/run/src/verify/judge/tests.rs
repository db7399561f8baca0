//! Each freedom of a host excuses the words that it reaches, and no others.

use shadelift::reflection::{AddressMode, Filter};

use super::*;
use crate::{Buffer, Sampler, Texture};

const DIFFERS: Judgement<()> = Judgement::Differs(());
const ROUNDING: Judgement<()> = Judgement::Undecided(Doubt::Rounding);

fn bits(expected: u32, disturbed: u32, device: u32) -> Judgement<()> {
    Word { expected, disturbed: vec![disturbed], ..Word::default() }.judge(device)
}

fn floats(expected: f32, disturbed: f32, device: f32) -> Judgement<()> {
    bits(expected.to_bits(), disturbed.to_bits(), device.to_bits())
}

#[test]
fn a_word_that_rounding_leaves_alone_must_be_exact() {
    assert_eq!(floats(1.0, 1.0, 1.0), Judgement::Agrees);
    assert_eq!(floats(1.0, 1.0, 1.0_f32.next_up()), DIFFERS);
    assert_eq!(bits(0, 0, 1 << 31), DIFFERS);
}

#[test]
fn rounding_excuses_only_differences_of_its_own_size() {
    assert_eq!(floats(1.0, 1.000_001, 1.000_01), Judgement::Agrees);
    assert_eq!(floats(1.0, 1.000_001, 1.000_5), DIFFERS);
    assert_eq!(floats(1e-5, 1.000_001e-5, 2e-5), DIFFERS);
    assert_eq!(floats(0.0, 1e-7, 0.5), DIFFERS);
    assert_eq!(floats(1.0, 1.000_001, f32::NAN), DIFFERS);
    assert_eq!(floats(1.0, 2.0, 2.0), ROUNDING);
    assert_eq!(floats(7000.0, -300.0, f32::INFINITY), ROUNDING);
    assert_eq!(floats(7000.0, 300.0, f32::INFINITY), DIFFERS);
    assert_eq!(floats(1e-7, -1e-7, f32::INFINITY), DIFFERS);
    assert_eq!(bits(3, 4, 4), ROUNDING);
    assert_eq!(bits(3, 4, 1000), DIFFERS);
}

#[test]
fn a_lost_infinity_is_excused_only_where_the_host_made_no_promise() {
    let expected = f32::INFINITY.to_bits();
    let word = |keeps_nan| Word {
        expected,
        disturbed: vec![expected],
        holds_floats: true,
        keeps_nan,
        ..Word::default()
    };
    assert_eq!(word(false).judge(0), Judgement::Undecided(Doubt::NotFinite));
    assert_eq!(word(true).judge(0), DIFFERS);
}

#[test]
fn a_race_in_a_buffer_that_is_only_written_excuses_no_other() {
    let outcome = |words: [u8; 2]| {
        let contents = [0, 1].map(|index| (format!("u{index}"), vec![words[index]])).into();
        Outcome { contents, reflections: Vec::new() }
    };
    let reference = Reference {
        plain: outcome([1, 5]),
        reordered: vec![outcome([2, 5])],
        ..Reference::default()
    };
    let compare = |words| reference.compare(&Job::default(), &outcome(words));
    assert_eq!(compare([1, 5]), Judgement::Undecided(Doubt::Order));
    assert!(matches!(compare([1, 6]), Judgement::Differs(_)));
}

/// A kernel that reads `%a` and `%b`, and leaves `%result` in word 0 of `out`, and `%a` in word 1.
fn kernel(code: &str, inputs: [f32; 2]) -> Job {
    let shader = format!(
        r#"shadelift-ir 1
shader {{"stage":"compute","modes":{{"workgroup_size":[1,1,1]}}}}
resource {{"name":"in","kind":{{"storage_buffer":{{}}}}}}
resource {{"name":"out","kind":{{"storage_buffer":{{}}}},"writable":true}}
resource {{"name":"image","kind":{{"texture":{{}}}}}}
resource {{"name":"sampler","kind":{{"sampler":{{"is_comparison":false}}}}}}
resource {{"name":"fresh","kind":{{"memory":{{"space":"workgroup","size":4}}}},"writable":true}}
function
%inputs = load.b32 $0:0x402 _ 0:b32
%a = extract.b32 $0 %inputs
%b = extract.b32 $1 %inputs
{code}
store $1:0x402 _ 0:b32 %result %a
"#
    );
    let texels = [0.0_f32, 1.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    Job::new(shader, [1; 3])
        .with_buffer("in", Buffer::words(&inputs.map(f32::to_bits)))
        .with_buffer("out", Buffer::words(&[0; 2]))
        .with_texture("image", Texture::new(Format::R32Float, &[2, 2], Contents::bytes(texels)))
        .with_sampler("sampler", Sampler::new(Filter::Linear, AddressMode::Repeat))
}

/// The judgement of a device that gives `value` for one word, and agrees on the other.
fn device_gives(job: &Job, word: usize, value: f32, keeps_nan: bool) -> Judgement<()> {
    let mut outcome = interpret(job, Variation::None).unwrap();
    let mut reference = Reference::new(job, outcome.clone()).unwrap();
    outcome.contents.get_mut("out").unwrap()[4 * word..][..4].copy_from_slice(&value.to_le_bytes());
    outcome.reflections[0].features.set(Feature::PreserveNan, keeps_nan);
    match reference.judge(job, &outcome).unwrap() {
        Judgement::Agrees => Judgement::Agrees,
        Judgement::Undecided(doubt) => Judgement::Undecided(doubt),
        Judgement::Differs(_) => DIFFERS,
    }
}

fn saturated_power(flags: &str, inputs: [f32; 2]) -> Job {
    let code = format!(
        "%log = flog2.b32 %a\n%product = fmul.b32{flags} %log %b\n\
         %power = fexp2.b32 %product\n%result = fsaturate.b32 %power"
    );
    kernel(&code, inputs)
}

#[test]
fn a_nan_on_the_way_excuses_its_own_word_where_the_host_made_no_promise() {
    let job = saturated_power("", [0.0, 0.0]);
    assert_eq!(device_gives(&job, 0, 1.0, false), Judgement::Undecided(Doubt::NotFinite));
    assert_eq!(device_gives(&job, 0, 1.0, true), DIFFERS);
    assert_eq!(device_gives(&job, 1, 1.0, false), DIFFERS);
    assert_eq!(device_gives(&saturated_power("", [0.0, 2.0]), 0, 1.0, false), DIFFERS);
}

#[test]
fn only_a_product_with_a_logarithm_may_become_a_power() {
    assert_eq!(device_gives(&saturated_power(".contract", [0.0, 0.0]), 0, 1.0, true), ROUNDING);
    let product = kernel("%result = fmul.b32.contract %a %b", [f32::INFINITY, 0.0]);
    assert_eq!(device_gives(&product, 0, 0.0, true), DIFFERS);
}

#[test]
fn a_quotient_may_be_lost_only_past_the_largest_divisor() {
    let quotient = |divisor| kernel("%result = fdiv.b32 %a %b", [divisor, divisor]);
    assert_eq!(device_gives(&quotient(2.0_f32.powi(127)), 0, 0.0, true), ROUNDING);
    assert_eq!(device_gives(&quotient(2.0_f32.powi(126)), 0, 0.0, true), DIFFERS);
}

#[test]
fn a_sample_is_open_only_where_its_coordinates_are_not_finite() {
    let code = "%texel = sample.b32 $2:3 _ %a %b _ _ 0:b32\n%result = extract.b32 $0 %texel";
    let sample = |x| kernel(code, [x, 0.5]);
    assert_eq!(device_gives(&sample(f32::INFINITY), 0, 7.0, true), ROUNDING);
    assert_eq!(device_gives(&sample(0.5), 0, 0.5005, true), Judgement::Agrees);
    assert_eq!(device_gives(&sample(0.5), 0, 0.6, true), DIFFERS);
}

#[test]
fn a_direction_may_be_lost_only_where_rounded_terms_all_but_cancel() {
    let direction = |term: &str, b: f32| {
        let code = format!(
            "%square = fmul.b32 %a %a\n%left = fsub.b32 {term} %b\n%length = fabs.b32 %left\n\
             %result = fdiv.b32 %left %length"
        );
        kernel(&code, [0.7, b])
    };
    let near = |number: f32| f32::from_bits(number.to_bits() + 12);
    assert_eq!(device_gives(&direction("%square", near(0.49)), 0, f32::NAN, true), ROUNDING);
    assert_eq!(device_gives(&direction("%square", 0.491), 0, f32::NAN, true), DIFFERS);
    assert_eq!(device_gives(&direction("%a", near(0.7)), 0, f32::NAN, true), DIFFERS);
}

#[test]
fn an_index_from_fresh_memory_may_be_in_range() {
    let load = "%words = load.b32 $4:0x401 _ 0:b32\n%index = extract.b32 $0 %words\n\
                %offset = shl.b32 %index 2:b32\n%chosen = load.b32 $0:0x401 _ %offset\n\
                %result = extract.b32 $0 %chosen";
    let undecided = Judgement::Undecided(Doubt::Order);
    assert_eq!(device_gives(&kernel(load, [3.0, 4.0]), 0, 3.0, true), undecided);
    let written = format!("store $4:0x401 _ 0:b32 9:b32\n{load}");
    assert_eq!(device_gives(&kernel(&written, [3.0, 4.0]), 0, 3.0, true), DIFFERS);
}

#[test]
fn fresh_memory_may_hold_a_nan() {
    let code = "%words = load.b32 $4:0x401 _ 0:b32\n%fresh = extract.b32 $0 %words\n\
                %masked = fmul.b32.keep_nan %fresh %a\n%result = fadd.b32.keep_nan %masked %b";
    let judgement = device_gives(&kernel(code, [0.0, 4.0]), 0, f32::NAN, true);
    assert_eq!(judgement, Judgement::Undecided(Doubt::Order));
}

#[test]
fn a_multiply_add_may_round_its_product_even_if_the_sum_is_exact() {
    let square_less = |inputs| kernel("%result = ffma.b32 %a %a %b", inputs);
    // 4097 squared is 16785409, which a single rounds to 16785408.
    let job = square_less([4097.0, -16_000_000.0]);
    assert_eq!(device_gives(&job, 0, 785_408.0, true), Judgement::Agrees);
    assert_eq!(device_gives(&job, 0, 785_300.0, true), DIFFERS);
    assert_eq!(device_gives(&square_less([4096.0, -16_000_000.0]), 0, 777_215.0, true), DIFFERS);
}

#[test]
fn a_reduction_may_flush_denormals() {
    let greatest = |number| {
        let mut job = kernel(
            &format!("%result = reduce.b32 ${} %b", shadelift_ir::Op::FMax as u32),
            [1.0, number],
        );
        let Some(crate::job::Source::Bytes(text)) = &mut job.shader else { unreachable!() };
        *text =
            String::from_utf8_lossy(text).replace("[1,1,1]", r#"[2,1,1],"wave_size":32"#).into();
        job
    };
    assert_eq!(device_gives(&greatest(1e-40), 0, 0.0, true), ROUNDING);
    assert_eq!(device_gives(&greatest(1e-30), 0, 0.0, true), DIFFERS);
}

#[test]
fn lanes_that_store_to_one_word_race() {
    let storing = |value: &str| {
        let shader = format!(
            r#"shadelift-ir 1
shader {{"stage":"compute","modes":{{"workgroup_size":[2,1,1],"wave_size":32}}}}
resource {{"name":"out","kind":{{"storage_buffer":{{}}}},"writable":true}}
varying {{"direction":"input","slot":{{"built_in":"local_index"}},"scalar":"uint","components":1}}
function
%indices = input.b32 $0 _
%index = extract.b32 $0 %indices
store $0:0x401 _ 0:b32 {value}
"#
        );
        Job::new(shader, [1; 3]).with_buffer("out", Buffer::words(&[9]))
    };
    assert_eq!(device_gives(&storing("%index"), 0, 0.0, true), Judgement::Undecided(Doubt::Order));
    assert_eq!(device_gives(&storing("1:b32"), 0, 0.0, true), DIFFERS);
}

#[test]
fn only_a_zero_among_halves_may_have_either_sign() {
    assert!(super::differ_as_zeros(0x3c00_8000, 0x3c00_0000));
    assert!(!super::differ_as_zeros(0x3c00_8001, 0x3c00_0001));
    assert!(!super::differ_as_zeros(0xbc00_8000, 0x3c00_0000));
}

#[test]
fn only_a_nan_among_halves_may_have_any_bits() {
    assert!(super::differ_as_nans(0x3ea0_7fff, 0x3ea0_7e00));
    assert!(!super::differ_as_nans(0x3ea1_7fff, 0x3ea0_7e00));
    assert!(!super::differ_as_nans(0x3ea0_7c00, 0x3ea0_7e00));
    assert!(!super::differ_as_nans(-2i32 as u32, -3i32 as u32));
}
