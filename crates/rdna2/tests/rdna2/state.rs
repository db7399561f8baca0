//! What a program's state rests on: the options, its own code, and the key.

use serde_json::{Value, json};
use shadelift_ir::interface::ResourceKind;
use shadelift_ir::{Builder, Host, Options, Result, Shader, verify};
use shadelift_rdna2::{Analysis, Key, Program, Target, WaveSize, find_program};

use crate::support::machine::bytes_of;
use crate::support::tools::assemble;

const STORE: &str = "buffer_store_dword v1, v0, s[0:3], 0 offen";

fn options(state: Value) -> Options {
    serde_json::from_value(json!({ "workgroup_size": [64, 1, 1], "rdna2": state })).unwrap()
}

fn analyse(size: WaveSize, text: &str, options: &Options) -> Result<Analysis> {
    let file = assemble(Target::Gfx1013, size, text);
    Analysis::new(&find_program(&file, options)?, options, None, &mut Builder::default())
}

fn emit(analysis: &Analysis, key: &Key, options: &Options) -> Result<Shader> {
    analysis.emit(key, options, &Host::vulkan(), &mut Builder::default())
}

fn lift(size: WaveSize, text: &str, options: &Options) -> Result<Shader> {
    let analysis = analyse(size, text, options)?;
    emit(&analysis, &analysis.default_key(), options)
}

#[track_caller]
fn asks_for(option: &str, result: Result<Shader>) {
    let message = result.err().unwrap_or_else(|| panic!("`{option}` is guessed")).to_string();
    assert!(message.contains(&format!("`{option}`")), "{message}");
}

/// Each line has a program, and the key that the first release saved for it.
#[test]
fn keys_of_the_first_release_still_emit() {
    for line in include_str!("first_keys.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let code = bytes_of(&serde_json::from_value::<Vec<u32>>(case["code"].clone()).unwrap());
        let options = serde_json::from_value(case["options"].clone()).unwrap();
        let key = serde_json::from_value(case["key"].clone()).unwrap();
        let analysis = Analysis::new(&Program::raw(&code), &options, None, &mut Builder::default());
        let shader = analysis.and_then(|analysis| emit(&analysis, &key, &options));
        let result = shader.and_then(|shader| verify(&shader));
        result.unwrap_or_else(|error| panic!("{}: {error}", case["about"]));
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn programs_that_share_a_short_hash_have_different_keys() {
    // The short hash folds a table by rotations, which bring entries 32 apart to the same place.
    let [first, second] = [1, 33].map(|odd_one| {
        let table: Vec<_> =
            (0..64).map(|case| if case == odd_one { "b-base" } else { "a-base" }).collect();
        let text = format!(
            "s_and_b32 s4, s4, 63; s_lshl_b32 s4, s4, 2; s_getpc_b64 s[6:7]
             base: s_add_u32 s8, s6, table-base; s_addc_u32 s9, s7, 0; s_load_dword s10, s[8:9], s4
             s_add_u32 s6, s6, s10; s_addc_u32 s7, s7, 0; s_setpc_b64 s[6:7]
             a: v_mov_b32 v1, 1; {STORE}; s_endpgm; b: v_mov_b32 v1, 2; {STORE}; s_endpgm
             table: .long {}",
            table.join(", ")
        );
        analyse(WaveSize::Wave64, &text, &options(json!({}))).unwrap()
    });
    assert_eq!(first.code_hash(), second.code_hash());
    assert_ne!(first.default_key(), second.default_key());
    let error = emit(&first, &second.default_key(), &options(json!({}))).unwrap_err();
    assert!(error.to_string().contains("another program"), "{error}");
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn the_code_tells_the_size_of_its_wave_or_it_is_asked_for() {
    use WaveSize::*;
    let told = [
        (Wave32, "v_cmp_eq_u32 vcc_lo, 1, v0; s_and_saveexec_b32 s8, vcc_lo"),
        (Wave32, "v_cmp_eq_u32 s9, 1, v0; v_mov_b32 v1, s9"),
        (Wave32, "v_cmp_eq_u32 s8, 1, v0; s_and_b32 exec_lo, exec_lo, s8"),
        (Wave32, "s_mov_b64 exec, -1; v_add_co_u32 v1, s5, v0, v0"),
        (Wave64, "v_cmp_eq_u32 vcc, 1, v0; s_and_saveexec_b64 s[8:9], vcc"),
        (Wave64, "v_cmp_eq_u32 vcc, 1, v0; s_bcnt1_i32_b64 s8, vcc; v_mov_b32 v1, s8"),
        (Wave64, "v_readlane_b32 s8, v0, 40; v_mov_b32 v1, s8"),
    ];
    for (size, text) in told {
        let shader = lift(size, &format!("{text}; {STORE}"), &options(json!({}))).unwrap();
        assert_eq!(shader.interface.modes.wave_size, Some(size.lanes()), "{text}");
    }
    let untold = [
        "v_readfirstlane_b32 s8, v0; v_mov_b32 v1, s8",
        "v_cmp_eq_u32 vcc_lo, 1, v0; s_cbranch_vccz end; v_mov_b32 v1, 1; end: s_nop 0",
        "v_mbcnt_lo_u32_b32 v1, -1, 0",
        "s_mov_b32 s8, 0xffff; s_and_b32 exec_lo, exec_lo, s8",
        "v_cmp_eq_u32 vcc_lo, 1, v0; s_mov_b32 s8, exec_lo; s_add_u32 s8, s8, vcc_hi; v_mov_b32 v1, s8",
        "v_cmp_eq_u32 vcc_lo, 1, v0; s_mov_b32 vcc_hi, 0; s_bcnt1_i32_b64 s8, vcc; v_mov_b32 v1, s8",
        "v_cmp_eq_u32 s8, 1, v0; v_mov_b32 v1, s9",
        "s_and_saveexec_b32 s8, s4; s_or_saveexec_b64 s[8:9], s[4:5]",
    ];
    for text in untold.map(|text| format!("{text}; {STORE}")) {
        asks_for("wave_size", lift(Wave32, &text, &options(json!({}))));
        lift(Wave32, &text, &options(json!({ "wave_size": 32 }))).unwrap();
    }
    let either = format!("v_cmp_eq_u32 vcc_lo, 1, v0; v_cndmask_b32 v1, 1, v0, vcc_lo; {STORE}");
    lift(Wave32, &either, &options(json!({}))).unwrap();
    let early_exit = format!("v_cmpx_eq_u32 1, v0; s_cbranch_execz end; {STORE}; end: s_endpgm");
    lift(Wave32, &early_exit, &options(json!({}))).unwrap();
    let vertex = "v_cmp_eq_u32 s8, 1, v5; v_mov_b32 v1, s9; exp pos0 v1, v1, v1, v1 done";
    asks_for("wave_size", lift(Wave32, vertex, &options(json!({ "stage": "vertex" }))));
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn sizes_that_nothing_gives_are_worked_out_or_asked_for() {
    let mut given = options(json!({ "wave_size": 64 }));
    let run =
        |text: &str, given: &Options| lift(WaveSize::Wave64, &format!("{text}; {STORE}"), given);
    asks_for("lds_bytes", run("v_mov_b32 v2, s4; ds_read_b32 v1, v2", &given));
    asks_for(
        "lds_bytes",
        run(
            "s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v2, s4; v_mov_b32 v3, s9; flat_load_dword v1, v[2:3]",
            &given,
        ),
    );
    asks_for("scratch_bytes", run("scratch_load_dword v1, off, s4", &given));
    let bounded =
        run("v_mov_b32 v2, s4; v_and_b32 v2, 0xfc, v2; ds_read_b32 v1, v2 offset:256", &given)
            .unwrap();
    let mut resources = bounded.interface.resources.iter();
    assert!(resources.any(|it| matches!(it.kind, ResourceKind::Memory { size: 512..=528, .. })));

    given.workgroup_size = None;
    assert_eq!(run("v_mov_b32 v1, 1", &given).unwrap().interface.modes.workgroup_size, None);
    asks_for("workgroup_size", run("v_mov_b32 v1, v0 row_shr:1", &given));

    let launch = |state| lift(WaveSize::Wave64, "s_endpgm", &options(state));
    asks_for("context_registers", launch(json!({ "stage": "hull", "wave_size": 64 })));
    asks_for("context_registers", launch(json!({ "stage": "domain", "wave_size": 64 })));

    let geometry = |packing: &str| {
        let state =
            json!({ "stage": "geometry", "wave_size": 64, "context_registers": [[0x2ce, 3]] });
        let text = format!("{packing}; exp prim v1, off, off, off done");
        lift(WaveSize::Wave64, &text, &options(state))
    };
    asks_for("context_registers", geometry("v_lshl_or_b32 v1, v5, 10, v0"));
    let triangles = geometry("v_lshl_or_b32 v1, v5, 20, v0").unwrap();
    assert!(triangles.interface.overrides.iter().any(|it| it.name == "topology" && it.required));
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn an_emission_may_not_contradict_its_analysis() {
    let analysed = options(json!({ "wave_size": 64, "lds_bytes": 64 }));
    let analysis = analyse(WaveSize::Wave64, STORE, &analysed).unwrap();
    let with = |name: &str, value: &Value| {
        emit(&analysis, &analysis.default_key(), &options(json!({ name: value })))
    };
    let contradictions = json!({
        "wave_size": 32, "lds_bytes": 128, "target": "gfx1030", "stage": "pixel", "float_mode": 0xf0,
        "shader_registers": [[0x213, 8]], "bind_buffers": "never", "bake_user_data": true, "table_entries": 4,
    });
    for (name, value) in contradictions.as_object().unwrap() {
        asks_for(name, with(name, value));
    }
    let agreements = json!({
        "wave_size": 64, "target": "gfx1013", "float_mode": 0xc0, "code_address": 256, "context_registers": [[1, 2]],
    });
    for (name, value) in agreements.as_object().unwrap() {
        with(name, value).unwrap();
    }
}
