//! Programs whose lanes work together, with the console's headers and habits.

use serde_json::json;
use shadelift_ir::interface::Stage;
use shadelift_rdna2::{Target, find_program};
use tempfile::TempDir;

use super::*;
use crate::containers::{Header, elf_file};
use crate::support::machine::{BUFFER, RAW, descriptor};
use crate::support::tools::assemble;

const THREAD: &str = "v_mbcnt_lo_u32_b32 v9, -1, 0; v_mbcnt_hi_u32_b32 v9, -1, v9";
/// Exports the place in pixels that is in v10 and v11, with v12 as parameter 1.
const EXPORT_PLACE: &str = "
    v_fma_f32 v13, v10, 0x3e800000, -1.0; v_fma_f32 v14, v11, 0xbe800000, 1.0; v_mov_b32 v15, 1.0
    exp pos0 v13, v14, v15, v15 done; exp param0 v10, v11, off, off; exp param1 v12, off, off, off";
/// Packs the primitive that a program without a geometry shader is given.
const PACK: &str = "v_lshrrev_b32 v9, 16, v0; v_and_b32 v0, 0xffff, v0; v_lshl_or_b32 v0, v9, 10, v0; v_lshl_or_b32 v0, v1, 20, v0";

/// Writes a `.sb` file as the console's compiler would.
fn write_half(folder: &TempDir, name: &str, header: &Header, text: &str) -> std::path::PathBuf {
    let object = assemble(Target::Gfx1013, WaveSize::Wave64, text);
    let program = find_program(&object, &Default::default()).unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, elf_file(header, program.segments()[0].bytes)).unwrap();
    path
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_geometry_program_in_two_halves() {
    const MORE_USER_DATA: u32 = 0x5000;
    let folder = TempDir::new().unwrap();
    // The first half leaves each point in LDS, at four times its number, and goes on at s[6:7].
    let front = format!(
        "{FOR_VERTICES}; {THREAD}; v_lshlrev_b32 v9, 2, v9; buffer_load_dword v10, v5, s[8:11], 0 idxen
         ds_write_b32 v9, v10; s_setpc_b64 s[6:7]"
    );
    // In the second, four threads make a square of each. Its size comes from the half's own user data,
    // at s[0:1], and its two triangles from a table in the half's own code.
    let back = format!(
        "s_barrier; {ALLOCATE}; s_load_dword s12, s[0:1], 0; s_mov_b64 exec, -1; {THREAD}
         v_and_b32 v16, -4, v9; ds_read_b32 v17, v16; v_and_b32 v18, 1, v9; v_bfe_u32 v19, v9, 1, 1
         v_and_b32 v10, 0xff, v17; v_lshrrev_b32 v11, 8, v17; v_mad_u32_u24 v10, v18, s12, v10; v_mad_u32_u24 v11, v19, s12, v11
         v_cvt_f32_u32 v10, v10; v_cvt_f32_u32 v11, v11; v_cvt_f32_u32 v12, v17
         s_getpc_b64 s[16:17]; here: s_add_u32 s16, s16, table-here; s_mov_b32 s18, 8; s_mov_b32 s19, {RAW}
         v_lshlrev_b32 v18, 2, v18; buffer_load_dword v18, v18, s[16:19], 0 offen
         v_lshrrev_b32 v16, 1, v9; v_mul_u32_u24 v16, 0x401004, v16; v_add_nc_u32 v18, v18, v16
         s_bfe_u32 s13, s2, 0x90016; v_cmpx_gt_u32 s13, v9; exp prim v18, off, off, off done
         s_mov_b64 exec, -1; s_bfe_u32 s13, s2, 0x9000c; v_cmpx_gt_u32 s13, v9; {EXPORT_PLACE}; s_endpgm
         table: .long 0 | 1 << 10 | 2 << 20, 2 | 1 << 10 | 3 << 20"
    );
    let special = [(0x25b, 0), (STAGES, GEOMETRY), (0, 0), (0, 0), (0x29b, 2)];
    let front_header =
        Header { kind: 4, shader: &[(0x8b, 4 << 1)], context: &[], special: &special };
    let context = [(0x2ab, 4), (0x2ce, 4), (0x2d3, 2), (0x291, 5 | 5 << 11)];
    let back_header =
        Header { kind: 6, shader: &[(0x8b, 1 << 19)], context: &context, ..front_header };
    let path = write_half(&folder, "squares_front.sb", &front_header, &front);
    write_half(&folder, "squares_back.sb", &back_header, &back);

    // Seven squares on the diagonal take two groups of five. Each covers a part of the one before.
    let points: Vec<u32> = (0..7).map(|step| step | step << 8).collect();
    let expected = picture(|x, y| {
        let covers = |&step: &f32| [x, y].iter().all(|place| (step..step + 2.0).contains(place));
        let last = (0..7).rev().map(|step| step as f32).find(covers);
        last.map_or([0.0; 4], |step| [x, y, step * 257.0, 0.0])
    });
    let mut device = vulkan();
    for back_offset in [None, Some(-0x4000)] {
        let state = json!({
            "user_sgprs": descriptor(BUFFER, 4, 7, 0), "shader_registers": [[0x82, MORE_USER_DATA], [0x83, 0]],
            "back_offset": back_offset,
        });
        let draw = json!({ "geometry": { "shader": path, "options": { "rdna2": state } }, "topology": "point-list", "vertices": 7 });
        let buffers = json!({ "points": { "address": BUFFER, "u32": points }, "more": { "address": MORE_USER_DATA, "u32": [2] } });
        run(&mut device, "two halves", scene(&folder, draw, buffers, &expected));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn only_a_program_that_needs_its_neighbours_is_a_mesh_shader() {
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    // Three triangles cover the target, one over another.
    let places = "v_mul_hi_u32 v12, v5, 0x55555556; v_mad_i32_i24 v9, v12, -3, v5; v_cvt_f32_u32 v12, v5
                  v_lshlrev_b32 v10, 4, v9; v_and_b32 v10, 16, v10; v_lshlrev_b32 v11, 3, v9; v_and_b32 v11, 16, v11
                  v_cvt_f32_u32 v10, v10; v_cvt_f32_u32 v11, v11";
    for (for_primitives, for_vertices, flat, expected_stage) in [
        ("", "", 6.0, Stage::Vertex),
        // It drops the primitive whose id is 2.
        ("v_lshrrev_b32 v2, 1, v2; v_lshl_or_b32 v0, v2, 31, v0", "", 3.0, Stage::Mesh),
        // It starts each triangle at its second corner.
        (
            "v_and_b32 v9, 0x3ff, v0; v_lshrrev_b32 v0, 10, v0; v_lshl_or_b32 v0, v9, 20, v0",
            "",
            7.0,
            Stage::Mesh,
        ),
        ("", "v_readlane_b32 s4, v12, 4; v_mov_b32 v12, s4", 4.0, Stage::Mesh),
    ] {
        let program = format!(
            "{ALLOCATE}; {FOR_PRIMITIVES}; {PACK}; {for_primitives}; exp prim v0, off, off, off done
             {FOR_VERTICES}; {places}; {for_vertices}; {EXPORT_PLACE}"
        );
        let state = json!({ "stage": "vertex", "user_sgpr_count": 0, "context_registers": [[STAGES, NGG]] });
        let draw = json!({ "vertex": stage(&folder, &program, state), "vertices": 9 });
        let job = scene(&folder, draw, json!({}), &picture(|x, y| [x, y, flat, 0.0]));
        assert_eq!(run(&mut device, &program, job).reflections[0].stage, expected_stage);
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn patches_pass_through_the_rings_and_their_factors_are_clamped() {
    const FACTOR_RING: u64 = 0x10_0000;
    const OFFCHIP_RING: u64 = 0x20_0000;
    const TESSELLATED: u32 = NGG | 1 << 2 | 1 << 3;
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    // A patch has two vertices, and hands on their sum. Its factors are 8 times its id, so the first is culled.
    let hull = format!(
        "{FOR_VERTICES}; v_lshlrev_b32 v3, 2, v3; v_mad_u32_u24 v2, v5, 100, v2; ds_write_b32 v3, v2; s_barrier; {FOR_PRIMITIVES}
         v_and_b32 v1, 0xff, v1; v_lshlrev_b32 v9, 3, v1; ds_read_b64 v[10:11], v9; v_add_nc_u32 v10, v10, v11
         buffer_store_dword v10, v9, s[12:15], s2 offen; v_lshlrev_b32 v10, 3, v0; v_cvt_f32_u32 v10, v10
         v_mov_b32 v11, v10; v_mov_b32 v12, v10; v_mov_b32 v13, v10; v_mul_u32_u24 v9, 24, v1
         buffer_store_dwordx4 v[10:13], v9, s[8:11], s4 offen; buffer_store_dwordx2 v[10:11], v9, s[8:11], s4 offen offset:16"
    );
    // The patch covers two columns, and half of the rows for each instance. Red is u squared, which
    // two segments turn into two slopes.
    let shade = "
        v_lshlrev_b32 v7, 3, v7; buffer_load_dword v12, v7, s[12:15], s4 offen; v_cvt_f32_u32 v12, v12
        v_cvt_f32_u32 v8, v8; v_add_f32 v13, v8, v5; v_fma_f32 v13, v13, 0.5, -1.0; v_cmp_lt_f32 vcc, 100.0, v12
        v_cndmask_b32 v14, 1.0, 0, vcc; v_sub_f32 v14, v14, v6; v_mul_f32 v10, v5, v5; v_mov_b32 v15, 1.0
        exp pos0 v13, v14, v15, v15 done; exp param0 v10, v6, off, off; exp param1 v12, off, off, off";
    let expected = |skipped: u8| {
        picture(|x, y| {
            let (patch, instance) = ((x / 2.0).floor(), (y / 4.0).floor());
            let (u, v) = (x / 2.0 - patch, y / 4.0 - instance);
            let red = if u < 0.5 { u / 2.0 } else { 1.5 * u - 0.5 };
            if patch < skipped.max(1).into() {
                [0.0; 4]
            } else {
                [red, v, 4.0 * patch + 1.0 + 200.0 * instance, 0.0]
            }
        })
    };
    let rings = [descriptor(FACTOR_RING, 0, 288, RAW), descriptor(OFFCHIP_RING, 0, 1024, RAW)];
    let state = |stage: &str| {
        json!({
            "stage": stage, "user_sgprs": rings.as_flattened(), "offchip_bytes": 256, "lds_bytes": 512,
            "context_registers": [[STAGES, TESSELLATED], [0x2d6, 3 | 2 << 8 | 1 << 14], [0x2db, 2 | 2 << 5], [0x286, 2f32.to_bits()]],
        })
    };
    // With LDS in it, the domain program cannot follow the host's tessellator.
    let forms = [("", Stage::Domain), ("ds_write_b32 v7, v7", Stage::Mesh)];
    // The later part of a split draw fills the rings from their start.
    for ((extra, last_stage), skipped) in forms.into_iter().flat_map(|form| [(form, 0), (form, 2)])
    {
        let domain = format!(
            "{ALLOCATE}; {FOR_PRIMITIVES}; {PACK}; exp prim v0, off, off, off done; {FOR_VERTICES}; {extra}; {shade}"
        );
        let draw = json!({
            "hull": stage(&folder, &hull, state("hull")), "domain": stage(&folder, &domain, state("domain")),
            "topology": "patch-list", "vertices": 9, "instances": 2, "cull": "back",
        });
        let buffers = json!({
            "tessellation_factors": { "address": FACTOR_RING, "zeros": 288 },
            "offchip": { "address": OFFCHIP_RING, "zeros": 1024 },
        });
        let mut job = scene(&folder, draw, buffers, &expected(skipped));
        job["runtime_data"] = json!([["first_primitive", skipped]]);
        let about = format!("{} from patch {skipped}", last_stage.name());
        let stages = run(&mut device, &about, job).reflections;
        assert_eq!(stages[stages.len() - 2].stage, last_stage);
    }
}
