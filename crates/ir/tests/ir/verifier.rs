//! The verifier names the rule that a fault breaks.

use shadelift_ir::text::parse;

const PRELUDE: &str = r#"shadelift-ir 1
shader {"stage":"compute","modes":{"workgroup_size":[1,1,1]}}
resource {"name":"out","kind":{"storage_buffer":{}},"writable":true}
resource {"name":"in","kind":{"storage_buffer":{}}}
resource {"name":"sampler","kind":{"sampler":{"is_comparison":false}}}
resource {"name":"plane","kind":{"texture":{}}}
resource {"name":"table","kind":{"table":{"words":[1]}},"writable":true}
varying {"direction":"input","slot":{"built_in":"local_index"},"scalar":"uint","components":1}
function
  %tuple = input.b32 $0 _
  %x = extract.b32 $0 %tuple
  %c = eq.b1 %x 0:b32
"#;

/// Sound code with `|` between lines, the text to replace in it, the fault to put there, and the rule.
#[rustfmt::skip]
const FAULTS: &[[&str; 4]] = &[
    // Scope and control flow.
    ["%y = not.b32 %x|%z = not.b32 %y", "b32 %x", "b32 %z", "out of scope"],
    ["if %c|%y = not.b32 %x|else|%z = add.b32 %x %x|end_if", "%x %x", "%x %y", "out of scope"],
    ["loop|%y = not.b32 %x|break|end_loop|%z = add.b32 %x %x", "%x %x", "%x %y", "out of scope"],
    ["if %c|%y = not.b32 %x|else|end_if|%z = phi.b32 %y %x", "%y %x", "%x %y", "out of scope"],
    ["if %c|else|end_if|%z = phi.b32 %x %x", "%x %x", "%x", "one operand for each edge"],
    ["if %c|else|end_if|%z = phi.b32 %x %x", "%x %x", "%x %c", "another type"],
    ["if %c|else|end_if|%z = phi.b32 %x %x", "end_if", "end_if|barrier", "follows no marker"],
    ["barrier|return", "barrier|return", "return|barrier", "unreachable"],
    ["loop|break|end_loop|barrier", "break", "continue", "unreachable"],
    ["if %c|else|end_if", "%c", "%x", "do not match its signature"],
    // Types.
    ["%y = add.b32 %x 1:b32", "1:b32", "1:b16", "do not match its signature"],
    ["%y = add.b32 %x 1:b32", "add.b32", "add.b64", "do not match its signature"],
    ["%y = not.b32 %x", " %x", "", "needs an operand"],
    ["%y = xor.b1 %c %c", "xor", "add", "does not take 1-bit values"],
    ["%y = add.b8 1:b8 1:b8", "add", "fadd", "no float has"],
    ["%y = truncate.b16 %x", "truncate", "zero_extend", "at these widths"],
    ["%y = fsqrt.b64 0:b64", "fsqrt", "fsin", "at these widths"],
    ["%y = not.b32 %x", "not", "read_first_lane", "no wave size"],
    ["%y = not.b32 %x", "not", "alias", "may not stay"],
    ["%y = barrier|%z = not.b32 %x", "%x", "%y", "has no value"],
    // Tuples and routines.
    ["%y = not.b32 %x", "%x", "%tuple", "only tuples"],
    ["%y = extract.b32 $0 %tuple", "$0", "$1", "no such component"],
    ["%y = extract.b32 $0 %tuple", "b32", "b16", "component has another type"],
    ["%y = call.b32 $1|function f () -> (b32)|return 0:b32", "$1", "$2", "names no routine"],
    ["%y = call.b32 $1|function f () -> (b32)|return 0:b32", "$1", "$1 %x", "do not match its signature"],
    ["function f () -> (b32)|return 0:b32", "return", "%y = call.b32 $1|return", "in a circle"],
    ["function f () -> (b32)|return 0:b32", "return", "barrier|return", "must be pure"],
    ["function f () -> (b32)|return 0:b32", "return", "%y = not.b32", "must return"],
    ["function f () -> (b32)|return 0:b32", "|return 0:b32", "", "must return"],
    ["function f (b32) -> (b32)|%y = parameter.b32 $0|return %y", "$0", "$1", "no such parameter"],
    ["function f () -> (b32)|%y = load.b32 $1:0x401 _ 0:b32|return 0:b32", "$1", "$0", "only what is read-only"],
    // Memory.
    ["store $0:0x401 _ %x %x", "$0", "$9", "no such resource"],
    ["store $0:0x401 _ %x %x", "$0", "$1", "not writable"],
    ["store $0:0x401 _ %x %x", "$0", "$4", "read-only kind"],
    ["store $0:0x401 _ %x %x", "_", "%x", "needs an index"],
    ["store $0:0x401 _ %x %x", "_ %x", "_ 0:b64", "offset has the wrong width"],
    ["store $0:0x401 _ %x %x", "0x401", "0x301", "count or alignment"],
    ["store $0:0x401 _ %x %x", "0x401", "0x402", "count does not match"],
    ["store $0:0x401 _ %x %x", "%x %x", "%x %c", "components have the wrong type"],
    ["%y = load.b32 $0:0x401 _ %x", "$0", "$2", "is a sampler"],
    ["%y = load.b32 $0:0x401 _ %x", "$0", "$3", "another kind"],
    ["%y = atomic.b32 $0:4 _ %x %x _", ":4", ":99", "no such atomic"],
    ["%y = atomic.b32 $0:4 _ %x %x _", ":4", ":3", "do not fit the operation"],
    // Textures and varyings.
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", "%x %x _ _", "%x _ _ _", "do not fit the dimension"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", "_ _", "_ %x", "layer does not fit"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", ":2", ":1", "sampler is of another kind"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", "_ _ %x", "_ _ %x _ _ %x", "bias needs derivatives"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", "_ _ %x", "_ _ %x _ _ _ _ _ _ _ _ _ _ %x", "has a gap"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", "_ _ %x", "_ _ %x _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ %x", "too many operands"],
    ["%y = input.b32 $0 _", "$0", "$1", "no such varying"],
    ["%y = input.b32 $0 _", "input", "read_output", "goes the other way"],
    ["%y = input.b32 $0 _", "_", "%x", "do not fit the varying"],
    // The stage.
    ["barrier", "barrier", "demote", "this stage has no such operation"],
    ["%y = sample.b32 $3:2 _ %x %x _ _ %x", " _ _ %x", "", "this stage has no such operation"],
];

fn refusal(code: &str) -> Option<String> {
    let listing = format!("{PRELUDE}{}", code.replace('|', "\n"));
    parse(listing.as_bytes()).err().map(|error| error.message().to_owned())
}

#[test]
fn each_fault_is_named_and_the_code_without_it_passes() {
    let mut surprises = Vec::new();
    for [sound, original, fault, rule] in FAULTS {
        assert_eq!(refusal(sound), None, "{sound}");
        let faulty = sound.replacen(original, fault, 1);
        let cause = refusal(&faulty);
        if !cause.as_ref().is_some_and(|cause| cause.contains(rule)) {
            surprises.push(format!("{faulty}: {cause:?}"));
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn a_varying_must_fit_its_stage() {
    const SOUND: &str = r#"shadelift-ir 1
shader {"stage":"vertex"}
varying {"direction":"output","slot":{"built_in":"position"},"scalar":"float","components":4}
varying {"direction":"input","slot":{"location":{"location":0}},"scalar":"uint","components":2}
varying {"direction":"input","slot":{"location":{"location":0,"component":2}},"scalar":"uint","components":2}
function
"#;
    assert!(parse(SOUND.as_bytes()).is_ok());
    for [original, fault, rule] in [
        ["vertex", "compute", "no such input or output"],
        ["output", "input", "no such input or output"],
        ["float", "uint", "does not fit its slot"],
        [":2}}", ":3}}", "does not fit its slot"],
        [":2}}", ":1}}", "another varying has its place"],
        [":4", r#":4,"array":3"#, "must be an array"],
        [":4", r#":4,"rate":"patch""#, "no such rate"],
        [":4", r#":4,"stream":1"#, "no streams"],
    ] {
        let error = parse(SOUND.replacen(original, fault, 1).as_bytes()).unwrap_err();
        assert!(error.message().contains(rule), "{fault}: {error}");
    }
}

#[test]
fn a_texture_must_have_a_shape_that_exists() {
    let refusal = |dimension: &str, property: &str| {
        let texture = format!(r#""texture":{{"dimension":"{dimension}","{property}":true}}"#);
        let listing = PRELUDE.replace(r#""texture":{}"#, &texture);
        parse(listing.as_bytes()).err().map(|error| error.message().to_owned())
    };
    assert_eq!(refusal("2d", "multisampled"), None);
    for dimension in ["1d", "3d", "cube", "buffer"] {
        assert!(refusal(dimension, "multisampled").unwrap().contains("only a 2D texture"));
    }
    for dimension in ["1d", "2d", "cube"] {
        assert_eq!(refusal(dimension, "arrayed"), None);
    }
    for dimension in ["3d", "buffer"] {
        assert!(refusal(dimension, "arrayed").unwrap().contains("has no layers"));
    }
}
