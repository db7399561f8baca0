//! Each limit refuses by name, callers can move it, and what is below it fits a small stack.

use shadelift::options::Limits;
use shadelift::{ErrorKind, Host, Result, Translation};
use shadelift_stress::on_small_stack;
use shadelift_stress::shapes::{FORMATS, Shape};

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
