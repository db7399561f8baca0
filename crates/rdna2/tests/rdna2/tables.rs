//! Images whose descriptor the running shader picks: by a branch, or from a table.

use serde_json::{Value, json};
use shadelift_ir::{Builder, Host, verify};
use shadelift_rdna2::{Key, Resolution, WaveSize, Written};

use crate::images::describe;
use crate::support::devices::{check, shader};
use crate::support::machine::{BUFFER, Machine, RAW, descriptor, wave32};

const TABLE: u64 = 0x2_0000_0000;
const LOAD: &str = "image_load v1, [v9, v9], s[16:23] dmask:1 dim:2D";

/// Runs `body` once for each value of v2, which is then in s8.
fn waterfall(body: &str) -> String {
    format!(
        "s_mov_b32 s10, exec_lo
         again: v_readfirstlane_b32 s8, v2; v_cmp_eq_u32 vcc_lo, s8, v2; s_and_saveexec_b32 s9, vcc_lo
         {body}; s_xor_b32 exec_lo, exec_lo, s9; s_cbranch_execnz again; s_mov_b32 exec_lo, s10"
    )
}

/// One texel each: two of floats and one of words. The third entry of the table is null.
fn textures() -> (Value, Vec<u32>) {
    let texture = |number: u64, format: &str, word: u32| json!({ "address": number << 20, "format": format, "size": [1, 1], "u32": [word] });
    let [first, second, last] = [
        texture(1, "r32float", 0x4100_0000),
        texture(2, "r32float", 0x4200_0000),
        texture(3, "r32uint", 77),
    ];
    let table = [describe(&first, 22, 9), describe(&second, 22, 9), [0; 8], describe(&last, 20, 9)];
    (json!({ "first": first, "second": second, "last": last }), table.concat())
}

fn user_sgprs() -> Vec<u32> {
    [descriptor(BUFFER, 0, 32, RAW), descriptor(TABLE, 0, 128, RAW)].concat()
}

/// Two workgroups of four threads. s8 starts as the workgroup's number, and v1 is each thread's result.
fn job(folder: &tempfile::TempDir, text: &str, expected: [u32; 8]) -> Value {
    let text = format!(
        "v_lshl_add_u32 v8, s8, 2, v0; v_mov_b32 v9, 0; v_mov_b32 v1, 1; {text}
         v_lshlrev_b32 v8, 2, v8; buffer_store_dword v1, v8, s[0:3], 0 offen"
    );
    let (textures, table) = textures();
    json!({
        "shader": shader(folder, WaveSize::Wave32, &text),
        "workgroups": [2, 1, 1],
        "workgroup_size": [4, 1, 1],
        "rdna2": { "wave_size": 32, "user_sgprs": user_sgprs() },
        "buffers": { "out": { "address": BUFFER, "zeros": 32 }, "table": { "address": TABLE, "u32": table } },
        "textures": textures,
        "expect": { "out": { "u32": expected } },
    })
}

fn from_table(access: &str) -> String {
    waterfall(&format!(
        "s_lshl_b32 s8, s8, 5; s_buffer_load_dwordx8 s[16:23], s[4:7], s8; {access}"
    ))
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn branches_and_selects_choose_between_descriptors() {
    let folder = tempfile::tempdir().unwrap();
    let start = "s_load_dwordx8 s[16:23], s[4:5], 0; s_cmp_eq_u32 s8, 0";
    for (choice, other) in [
        ("s_cbranch_scc1 skip; s_load_dwordx8 s[16:23], s[4:5], 96; skip:", 77),
        ("s_cbranch_scc1 skip; s_load_dwordx8 s[16:23], s[4:5], 64; skip:", 0),
        ("s_cselect_b32 s16, s16, 0x2000", 0x4200_0000),
    ] {
        let expected = std::array::from_fn(|thread| if thread < 4 { 0x4100_0000 } else { other });
        check(choice, job(&folder, &format!("{start}; {choice}; {LOAD}"), expected));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_table_holds_mixed_formats_and_null_entries() {
    let folder = tempfile::tempdir().unwrap();
    // The second workgroup is past the end of the table's buffer, which reads as a null descriptor.
    let text = format!("v_mov_b32 v2, v8; {}", from_table(LOAD));
    check(&text, job(&folder, &text, [0x4100_0000, 0x4200_0000, 0, 77, 0, 0, 0, 0]));

    let text = format!(
        "v_sub_nc_u32 v2, 7, v8; {}",
        from_table("image_get_resinfo v1, v9, s[16:23] dmask:1 dim:2D")
    );
    let mut sizes = job(&folder, &text, [0, 0, 0, 0, 0, 0, 1, 1]);
    sizes["rdna2"]["user_sgprs"][6] = json!(64);
    check(&text, sizes);

    let store =
        "v_add_nc_u32 v3, 0x43000000, v8; image_store v3, [v9, v9], s[16:23] dmask:1 dim:2D";
    let text = format!("v_add_nc_u32 v2, 1, v8; {}", from_table(store));
    let mut job = job(&folder, &text, [1; 8]);
    for (name, word) in [("first", 0x4100_0000), ("second", 0x4300_0000), ("last", 0x4300_0002)] {
        job["expect"][name] = json!({ "u32": [word] });
    }
    check(&text, job);
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn a_table_is_resolved_and_its_key_is_enough() {
    let mut machine = wave32();
    machine.map(TABLE, &textures().1);
    machine.state().user_sgprs = user_sgprs();
    let store = from_table("image_store v0, [v9, v9], s[16:23] dmask:1 dim:2D");
    let code = machine.assemble(&format!("v_mov_b32 v2, v0; v_mov_b32 v9, 0; {store}"));
    let (analysis, mut resolution) = (machine.analyse(&code).unwrap(), Resolution::default());
    analysis.resolve(&user_sgprs(), 0, &machine.memory, &mut resolution).unwrap();

    let addresses = |name| {
        [0, 1, 2, 3].map(|element| resolution.image(name, element).map(|view| view.address >> 20))
    };
    assert_eq!(addresses("image0_format22"), [Some(1), Some(2), None, None]);
    assert_eq!(addresses("image0_format20"), [None, None, None, Some(3)]);
    let is_image = |written| matches!(written, Written::Image(_));
    assert_eq!(resolution.written().map(is_image).collect::<Vec<_>>(), [true; 3]);

    let emit = |key: &Key| {
        analysis.emit(key, &machine.options, &Host::vulkan(), &mut Builder::default()).unwrap()
    };
    let stored = serde_json::from_str(&serde_json::to_string(resolution.key()).unwrap()).unwrap();
    assert_eq!(emit(&stored), emit(resolution.key()));
    let assumed =
        shadelift_rdna2::lift(&mut Builder::default(), &code, &machine.options, &Host::vulkan());
    verify(&assumed.unwrap()).unwrap();
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn an_offset_may_count_from_any_entry() {
    let folder = tempfile::tempdir().unwrap();
    let expected = [0x4100_0000, 0x4200_0000, 0, 77, 0x4100_0000, 0x4200_0000, 0, 77];
    for (index, offset) in [
        ("v_add_nc_u32 v2, 9, v0", "s_lshl_b32 s8, s8, 5; s_sub_u32 s8, s8, 288"),
        ("v_lshlrev_b32 v2, 5, v0", "s_nop 0"),
        ("v_lshlrev_b32 v2, 3, v0", "s_lshl_b32 s8, s8, 2"),
    ] {
        for load in
            ["s_buffer_load_dwordx8 s[16:23], s[4:7], s8", "s_load_dwordx8 s[16:23], s[4:5], s8"]
        {
            let text = format!("{index}; {}", waterfall(&format!("{offset}; {load}; {LOAD}")));
            check(&text, job(&folder, &text, expected));
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn a_table_that_never_ends_needs_its_length() {
    let mut machine = wave32();
    machine.state().user_sgprs = user_sgprs();
    let load =
        waterfall(&format!("s_lshl_b32 s8, s8, 5; s_load_dwordx8 s[16:23], s[4:5], s8; {LOAD}"));
    let code = machine.assemble(&format!("v_mov_b32 v2, v0; v_mov_b32 v9, 0; {load}"));
    let everywhere = |_: u64, words: &mut [u32]| {
        words.fill(0);
        true
    };
    let resolve = |machine: &Machine| {
        machine.analyse(&code)?.resolve(&user_sgprs(), 0, &everywhere, &mut Resolution::default())
    };
    assert!(resolve(&machine).unwrap_err().to_string().contains("`table_entries`"));
    machine.state().table_entries = Some(8);
    resolve(&machine).unwrap();
}
