//! Each limit refuses by name, callers can move it, and what is below it fits a small stack.

use std::sync::Arc;

use shadelift::options::Limits;
use shadelift::{ErrorKind, Host, Options, Result, Translation, Translator};
use shadelift_stress::shapes::{FORMATS, Shape};
use shadelift_stress::{hostile, on_small_stack};

fn translate(
    (format, shape, size): (&str, Shape, usize),
    host: &Host,
    change: impl FnOnce(&mut Limits),
) -> Result<Translation> {
    let (bytes, mut options) = shape.build(format, size);
    change(&mut options.limits);
    on_small_stack(|| shadelift::translate(&bytes, host, &options))
}

#[test]
fn a_thousand_levels_and_long_chains_fit_a_small_stack() {
    for format in FORMATS {
        for (shape, size) in [(Shape::Nesting, 1000), (Shape::Length, 2000), (Shape::Exits, 300)] {
            for host in [Host::vulkan(), Host::chrome()] {
                let outcome = translate((format, shape, size), &host, |_| {});
                assert_eq!(outcome.err(), None, "{format} {shape:?} for {:?}", host.api);
            }
        }
    }
}

#[test]
fn each_limit_can_be_moved() {
    type Setter = fn(&mut Limits, u32);
    let limits: [(Shape, Setter); 3] = [
        (Shape::Nesting, |limits, most| limits.nesting = most),
        (Shape::Length, |limits, most| limits.instructions = most),
        (Shape::Length, |limits, most| limits.ir_instructions = most),
    ];
    for format in FORMATS {
        for (shape, set) in limits {
            let refusal = |most| {
                let outcome = translate((format, shape, 100), &Host::vulkan(), |it| set(it, most));
                outcome.err().map(|error| error.kind())
            };
            let refusals = [refusal(2), refusal(4000)];
            assert_eq!(refusals, [Some(ErrorKind::Limit), None], "{format} {shape:?}");
        }
    }
}

#[test]
fn what_spirv_cannot_hold_is_refused() {
    for (shape, size, cause) in [
        (Shape::Exits, 33_000, "words in one instruction"),
        (Shape::Nesting, 1030, "levels of control flow"),
    ] {
        let error =
            translate(("dxbc", shape, size), &Host::vulkan(), |it| it.nesting = 2000).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_file_of_many_kernels_gives_each_as_a_fresh_translator_does() {
    let text = include_str!("../../../../examples/ripples.ll");
    let changed = text.replace("fmul", "fadd");
    let (host, mut translator, mut outputs) = (Host::vulkan(), Translator::new(), Vec::new());
    for file in [text, text, &changed].map(|text| Arc::new(text.as_bytes().to_vec())) {
        translator.expect_file(&file);
        let mut options = Options::default();
        for entry in shadelift::entry_points(&file, &options).unwrap() {
            options.entry = Some(entry.name);
            let output = translator.translate(&file, &host, &options).unwrap();
            assert_eq!(output, shadelift::translate(&file, &host, &options).unwrap());
            outputs.push(output);
        }
    }
    let count = outputs.len() / 3;
    assert!(count > 1 && outputs[..count] != outputs[2 * count..]);
}

/// `stress hostile` takes each to the default limits.
#[test]
fn hostile_shapes_are_sound_and_meet_low_limits() {
    let mut translated = 0;
    let shapes = hostile::Shape::all();
    for shape in &shapes {
        let outcome = |size: usize, host: &Host| {
            let (bytes, mut options) = shape.build(size);
            (options.limits.instructions, options.limits.ir_instructions) = (20_000, 20_000);
            shadelift::translate(&bytes, host, &options).err().map(|error| error.kind())
        };
        let kinds = [Host::vulkan(), Host::chrome()].map(|host| outcome(2, &host));
        let is_sound =
            |kind| matches!(kind, None | Some(ErrorKind::Limit | ErrorKind::Unsupported));
        assert!(kinds.into_iter().all(is_sound), "{}: {kinds:?}", shape.name);
        translated += usize::from(kinds[0].is_none());
        if shape.name.contains("called") {
            assert!(outcome(shape.most, &Host::vulkan()).is_some(), "{}", shape.name);
        }
    }
    assert!(translated * 10 > shapes.len() * 8, "only {translated} are translated when small");
}
