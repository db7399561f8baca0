//! The output keeps to what WGSL promises and naga does, even where the devices at hand forgive more.

use shadelift::{Host, Options};

use crate::support::{COMPUTE, PIXEL, assert_has, translate, validated, varying, wgsl};

const BUFFER: &str = r#"resource {"name":"u0","kind":{"storage_buffer":{}},"writable":true}
"#;
const LOAD: &str = "function\n%words = load.b32 $0:0x401 _ 0:b32\n%word = extract.b32 $0 %words\n";

#[test]
fn a_shift_masks_its_amount_and_a_literal_is_exact() {
    let code = wgsl(&[
        COMPUTE,
        BUFFER,
        LOAD,
        "%shifted = shl.b32 1:b32 %word\n%scaled = fmul.b32 %shifted 0x3dcccccd:b32
         %moved = fadd.b32 %scaled 0x3f400000:b32\nstore $0:0x401 _ 0:b32 %moved",
    ]);
    for wanted in [" & 31u)", " * 0x1.99999ap-4", " + 0.75"] {
        assert_has(&code, wanted);
    }
}

#[test]
fn a_coherent_buffer_holds_atomics() {
    let coherent = BUFFER.replace("true", r#"true,"coherent":true"#);
    let store = "store $0:0x401 _ 4:b32 %word";
    assert_has(&wgsl(&[COMPUTE, &coherent, LOAD, store]), "atomicLoad(&u0[0])");
    assert!(!wgsl(&[COMPUTE, BUFFER, LOAD, store]).contains("atomic"));
}

#[test]
fn no_constructor_has_over_2047_operands() {
    let bytes = include_bytes!("../../../run/tests/jobs/dxbc/long_table.dxbc");
    let translation = shadelift::translate(bytes, &Host::wgpu(), &Options::default()).unwrap();
    let lists = validated(&translation).split(['(', ')']).map(|list| list.matches(',').count());
    assert!(lists.clone().sum::<usize>() > 2047 && lists.max() <= Some(2047));
}

#[test]
fn the_variables_of_a_long_function_fit_8192_bytes() {
    let mut body = "%sum0 = not.b32 %word\n".to_owned();
    for turn in 0..2100 {
        let next = turn + 1;
        body += &format!(
            "%is{turn} = ult.b1 %sum{turn} {next}:b32\nif %is{turn}\n%more{turn} = atomic.b32 $0:4 _ 0:b32 %sum{turn} _
             else\nend_if\n%sum{next} = phi.b32 %more{turn} %sum{turn}\n"
        );
    }
    let code = wgsl(&[COMPUTE, BUFFER, LOAD, &body, "store $0:0x401 _ 0:b32 %sum2100"]);
    assert!(code.matches("\n  if ").count() >= 2100 && code.matches(" var ").count() < 8);
}

#[test]
fn private_arrays_past_8192_bytes_are_noted() {
    let notes = |size: u32| {
        let array = format!(
            r#"resource {{"name":"x0","kind":{{"memory":{{"space":"private","size":{size}}}}},"writable":true}}
            "#
        );
        let parts = [COMPUTE, BUFFER, &array, LOAD, "store $1:0x401 _ %word %word"];
        translate(&parts, &Host::wgpu(), "{}").unwrap().reflection.notes.len()
    };
    assert_eq!([8192, 8196].map(notes), [0, 1]);
}

#[test]
fn naga_discards_last_where_a_neighbour_is_read_later() {
    let color = varying("output", "", [0, 0], r#""scalar":"float","components":1"#);
    let discard = "%is_zero = eq.b1 %word 0:b32\nif %is_zero\ndemote\nelse\nend_if\n";
    let slope = "%slope = derivative_x_fine.b32 %word\noutput $0 _ %slope\n";
    let is_last = |body: [&str; 2], host: Host| {
        let translation =
            translate(&[PIXEL, BUFFER, &color, LOAD, &body.concat()], &host, "{}").unwrap();
        let code = validated(&translation);
        code.find("discard;") > code.find("dpdxFine")
    };
    assert!(is_last([discard, slope], Host::wgpu()));
    assert!(is_last([slope, discard], Host::wgpu()));
    assert!(!is_last([discard, slope], Host::chrome()));
}
