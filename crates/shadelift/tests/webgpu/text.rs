//! What the text looks like.

use shadelift::{Host, Options};

use crate::support::{COMPUTE, PIXEL, assert_has, validated, varying, wgsl};

#[test]
fn floats_nest_in_expressions_without_casts() {
    let code = wgsl(&[
        PIXEL,
        r#"resource {"name":"cb0","label":"Lights","kind":{"uniform_buffer":{"size":32,"is_indexed":false}}}
        "#,
        &varying("input", "COLOR0", [0, 0], r#""scalar":"float","components":2"#),
        &varying("output", "SV_Target0", [0, 0], r#""scalar":"float","components":1"#),
        "function
          %color = input.b32 $0 _
          %red = extract.b32 $0 %color
          %green = extract.b32 $1 %color
          %row = load.b32 $0:0x401 _ 20:b32
          %gain = extract.b32 $0 %row
          %rest = fsub.b32 %green %gain
          %difference = fsub.b32 %red %rest
          %scaled = fmul.b32 %difference 0x3f000000:b32
          output $1 _ %scaled",
    ]);
    assert_has(&code, "var<uniform> Lights: array<vec4f, 2>;");
    assert_has(
        &code,
        "output.SV_Target0 = vec4f((in_COLOR0.x - (in_COLOR0.y - Lights[1].y)) * 0.5, ",
    );
}

#[test]
fn copied_bits_never_become_floats() {
    let code = wgsl(&[
        COMPUTE,
        r#"resource {"name":"from","kind":{"storage_buffer":{}}}
        resource {"name":"to","kind":{"storage_buffer":{}},"writable":true}
        function
          %words = load.b32 $0:0x401 _ 0:b32
          %word = extract.b32 $0 %words
          store $1:0x401 _ 0:b32 %word"#,
    ]);
    assert!(!code.contains("f32"), "{code}");
}

#[test]
fn any_name_becomes_a_distinct_identifier() {
    let labels = [
        "loop",
        "main",
        "v1",
        "select",
        "textureLoad",
        "2d",
        "",
        "a b",
        "a_b",
        "__x",
        "é\\n",
        "r32uint",
    ];
    let (mut resources, mut stores) = (String::new(), String::from("function\n"));
    for (number, label) in labels.into_iter().enumerate() {
        resources += &format!(
            "resource {{\"name\":\"u{number}\",\"label\":\"{label}\",\"kind\":{{\"storage_buffer\":{{}}}},\"writable\":true}}\n"
        );
        stores += &format!("store ${number}:0x401 _ 0:b32 1:b32\n");
    }
    let code = wgsl(&[COMPUTE, &resources, &stores]);
    assert_eq!(code.matches("var<storage, read_write>").count(), labels.len());
    assert_has(&code, " the_loop: ");
    assert_has(&code, " a_b: ");
}

#[test]
fn varyings_that_share_a_location_share_a_vector() {
    let code = wgsl(&[
        PIXEL,
        &varying(
            "input",
            "UV",
            [3, 0],
            r#""scalar":"float","components":2,"interpolation":"flat""#,
        ),
        &varying("input", "ID", [3, 2], r#""scalar":"uint","components":1,"interpolation":"flat""#),
        &varying("output", "TARGET", [0, 0], r#""scalar":"uint","components":1"#),
        "function
          %ids = input.b32 $1 _
          %id = extract.b32 $0 %ids
          output $2 _ %id",
    ]);
    assert_has(&code, "@location(3) @interpolate(flat) in_location3: vec4u,");
    assert_has(&code, "output.TARGET = vec4u(in_location3.z, ");
}

#[test]
fn each_line_maps_to_its_instruction() {
    let bytes = include_bytes!("../../../../examples/histogram.dxbc");
    let translation = shadelift::translate(bytes, &Host::wgpu(), &Options::default()).unwrap();
    let listing = shadelift::disassemble(bytes, &Options::default()).unwrap().text;
    let is_code =
        |line: &&str| !line.is_empty() && !line.starts_with("//") && !line.starts_with("cs_");
    let instructions: Vec<&str> = listing.lines().filter(is_code).map(str::trim).collect();
    let lines: Vec<&str> = validated(&translation).lines().collect();
    let source_map = &translation.reflection.webgpu.as_ref().unwrap().source_map;
    for (in_wgsl, in_listing) in [("workgroupBarrier", "sync_g_t"), ("atomicAdd", "atomic_iadd")] {
        let entries: Vec<_> = source_map
            .iter()
            .filter(|entry| lines[entry.line as usize - 1].contains(in_wgsl))
            .collect();
        assert!(!entries.is_empty());
        for entry in entries {
            assert_has(instructions[entry.instruction.unwrap() as usize], in_listing);
        }
    }
}
