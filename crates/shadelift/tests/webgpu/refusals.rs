//! Programs that a plain translation would make Tint refuse, and those that WebGPU cannot express.

use std::process::Command;

use shadelift::{ErrorKind, Host};

use crate::support::{COMPUTE, PIXEL, VERTEX, assert_has, translate, validated, varying};

const BUFFER: &str = r#"resource {"name":"u0","kind":{"storage_buffer":{}},"writable":true}
function
  %words = load.b32 $0:0x401 _ 0:b32
  %word = extract.b32 $0 %words
"#;

/// Each leaves `%result`.
const AWKWARD: [&str; 10] = [
    // Constants that WGSL would evaluate to infinity, or cannot spell.
    "%result = fexp2.b32 0x43480000:b32",
    "%result = flog2.b32 0:b32",
    "%result = fmul.b32 %word 0x7f800000:b32",
    "%result = fmul.b32 %word 0x7f7fffff:b32",
    "%result = smax.b32 %word 0x80000000:b32",
    // Both orders on one atomic, and a compare-exchange that must not fail.
    "%first = atomic.b32 $0:9 _ 0:b32 %word _
     %second = atomic.b32 $0:11 _ 0:b32 %first _
     %result = atomic.b32 $0:3 _ 4:b32 %second %word",
    "%result = atomic.b32 $0:12 _ 0:b32 %word _",
    // Halves, which cross as words.
    "%half = truncate.b16 %word
     %sum = fadd.b16 %half 0x7c00:b16
     %product = fmul.b16 %sum 0xae66:b16
     %result = zero_extend.b32 %product",
    // A loop with no way out.
    "%is_zero = eq.b1 %word 0:b32
     if %is_zero
       loop
         store $0:0x401 _ 0:b32 %word
       end_loop
     else
     end_if
     %result = not.b32 %word",
    // One that never reaches its end either.
    "%is_zero = eq.b1 %word 0:b32
     if %is_zero
       loop
         store $0:0x401 _ 0:b32 %word
         continue
       end_loop
     else
     end_if
     %result = not.b32 %word",
];

fn awkward_programs(host: &Host) -> impl Iterator<Item = shadelift::Translation> {
    let store = "\nstore $0:0x401 _ 0:b32 %result";
    AWKWARD
        .into_iter()
        .map(move |body| translate(&[COMPUTE, BUFFER, body, store], host, "{}").unwrap())
}

#[test]
fn naga_accepts_the_awkward_programs() {
    for translation in awkward_programs(&Host::wgpu()) {
        validated(&translation);
    }
}

#[test]
#[ignore = "needs Dawn"]
fn tint_accepts_the_awkward_programs() {
    let folder = tempfile::tempdir().unwrap();
    for (number, translation) in awkward_programs(&Host::chrome()).enumerate() {
        std::fs::write(folder.path().join(format!("{number}.wgsl")), translation.code.to_bytes())
            .unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/validate-wgsl.mjs");
    let output = Command::new("node")
        .arg(script)
        .arg(folder.path())
        .output()
        .expect("this test needs `node`");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_has(&said, &format!("{} valid, 0 invalid", AWKWARD.len()));
}

#[test]
fn a_vertex_shader_without_a_position_gets_one() {
    let output = varying("output", "FOG", [0, 0], r#""scalar":"float","components":1"#);
    let translation =
        translate(&[VERTEX, &output, "function\noutput $0 _ 0:b32"], &Host::wgpu(), "{}").unwrap();
    assert_has(validated(&translation), "@builtin(position)");
}

#[test]
fn what_webgpu_lacks_is_named() {
    let stencil = r#"varying {"direction":"output","slot":{"built_in":"stencil_reference"},"scalar":"uint","components":1}
        function
          output $0 _ 1:b32"#;
    let geometry = "shadelift-ir 1\nshader {\"stage\":\"geometry\"}\nfunction";
    for (parts, cause) in
        [([PIXEL, stencil], "StencilReference"), ([geometry, ""], "geometry_shaders")]
    {
        let error = translate(&parts, &Host::chrome(), "{}").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert_has(error.message(), cause);
    }
}

#[test]
fn dual_source_blending_takes_two_colours_of_one_type() {
    let blend = |colors: &[(u32, &str)]| {
        let declare = |&(location, scalar): &(u32, &str)| {
            varying("output", "", [location, 0], &format!(r#""scalar":"{scalar}","components":4"#))
        };
        let colors: String = colors.iter().map(declare).collect();
        translate(&[PIXEL, &colors, "function"], &Host::wgpu(), r#"{"dual_source_blending":true}"#)
    };
    assert_has(validated(&blend(&[(0, "float"), (1, "float")]).unwrap()), "@blend_src(1)");
    for colors in [
        &[(1, "float")][..],
        &[(0, "uint"), (1, "float")],
        &[(0, "float"), (1, "float"), (2, "float")],
    ] {
        assert_has(blend(colors).unwrap_err().message(), "two colours of one type");
    }
}

#[test]
fn an_array_that_tint_would_refuse_is_named() {
    let with_words = |words: u32| {
        let size = 4 * words;
        let array = format!(
            r#"resource {{"name":"x0","kind":{{"memory":{{"space":"private","size":{size}}}}},"writable":true}}"#
        );
        let buffer = BUFFER.replace("function", &format!("{array}\nfunction"));
        translate(&[COMPUTE, &buffer, "store $1:0x401 _ %word %word"], &Host::chrome(), "{}")
    };
    assert_has(validated(&with_words(65_535).unwrap()), "65535>");
    assert_has(with_words(65_536).unwrap_err().message(), "as long as `x0`");
}
