//! A listing and the output name each source instruction by the same offset.

use shadelift::{Code, Host, Options};

/// Checks that each line of WGSL with `in_wgsl` comes from a line of the listing with `in_listing`.
fn assert_matched(bytes: &[u8], options: &str, in_wgsl: &str, in_listing: &str) {
    let options = Options::from_json(options).unwrap();
    let listing = shadelift::disassemble(bytes, &options).unwrap();
    let translation = shadelift::translate(bytes, &Host::chrome(), &options).unwrap();
    let Code::Wgsl(wgsl) = &translation.code else { panic!("not WGSL") };
    let line = |text: &str, number: u32| text.lines().nth(number as usize - 1).unwrap().to_owned();
    let mut source_map = translation.reflection.webgpu.unwrap().source_map;
    source_map.retain(|entry| line(wgsl, entry.line).contains(in_wgsl));
    assert!(!source_map.is_empty(), "{wgsl}");
    for entry in source_map {
        let listed = listing.source_map.iter().find(|listed| listed.offset == entry.offset);
        let listed = line(&listing.text, listed.unwrap().line);
        assert!(listed.contains(in_listing), "{listed}");
    }
}

#[test]
fn dxbc() {
    let bytes = include_bytes!("../../../examples/histogram.dxbc");
    assert_matched(bytes, "{}", "atomicAdd", "atomic_iadd");
}

#[test]
fn rdna2() {
    let options = include_str!("../../../examples/rings.json");
    assert_matched(
        include_bytes!("../../../examples/rings.bin"),
        options,
        "] = ",
        "buffer_store_dword",
    );
}

#[test]
fn air() {
    let bytes = include_bytes!("../../../examples/ripples.ll");
    assert_matched(bytes, r#"{"entry": "checkers"}"#, "] = ", "store i32");
}
