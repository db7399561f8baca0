//! The input assembler of mesh shaders, against the lists in Vulkan's "Primitive Topologies".

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::support::machine::{BUFFER, RAW, descriptor};

const RESTART: usize = 0xffff;
const OVERRIDE_VALUES: &str = "point-list line-list line-strip triangle-list triangle-strip triangle-fan \
    line-list-adjacency line-strip-adjacency triangle-list-adjacency triangle-strip-adjacency";
const SKIPPED: usize = 13;
const UNWRITTEN: u32 = u32::MAX;

/// A geometry program that emits nothing. It stores each primitive's vertex indices at the primitive's id.
fn recorder(corners: usize) -> String {
    let corner = |corner: usize| {
        let (register, first) = ([0, 1, 4][corner / 2], corner % 2 * 16);
        format!(
            "v_bfe_u32 v10, v{register}, {first}, 16; ds_read_b32 v10, v10
             buffer_store_dword v10, v9, s[8:11], 0 offen offset:{}\n",
            4 * corner
        )
    };
    format!(
        "{FOR_VERTICES}; v_mbcnt_lo_u32_b32 v9, -1, 0; v_mbcnt_hi_u32_b32 v9, -1, v9; v_lshlrev_b32 v9, 2, v9
         ds_write_b32 v9, v5; s_barrier; s_bfe_u32 s4, s3, 0x80008; s_cbranch_scc0 end; {FOR_PRIMITIVES}
         v_mul_u32_u24 v9, {}, v2; {} end: s_mov_b32 m0, 0; s_sendmsg 9",
        4 * corners,
        (0..corners).map(corner).collect::<String>()
    )
}

/// The positions of each primitive of a strip, fan or list of `count` vertices.
fn primitives(topology: &str, count: usize, last_provokes: bool) -> Vec<Vec<usize>> {
    let runs = |length: usize, step: usize| {
        let starts = (0..count).step_by(step).take_while(move |start| start + length <= count);
        starts.map(move |start| (start..start + length).collect::<Vec<_>>())
    };
    let each = |length, step, corners: &dyn Fn(usize) -> Vec<usize>| {
        runs(length, step).map(|run| corners(run[0])).collect()
    };
    match (topology, last_provokes) {
        ("point-list", _) => runs(1, 1).collect(),
        ("line-list", _) => runs(2, 2).collect(),
        ("line-strip", _) => runs(2, 1).collect(),
        ("triangle-list", _) => runs(3, 3).collect(),
        ("line-list-adjacency", _) => runs(4, 4).collect(),
        ("line-strip-adjacency", _) => runs(4, 1).collect(),
        ("triangle-list-adjacency", _) => runs(6, 6).collect(),
        ("triangle-strip", false) => each(3, 1, &|i| vec![i, i + 1 + i % 2, i + 2 - i % 2]),
        ("triangle-strip", true) => each(3, 1, &|i| vec![i + i % 2, i + 1 - i % 2, i + 2]),
        ("triangle-fan", false) => each(3, 1, &|i| vec![i + 1, i + 2, 0]),
        ("triangle-fan", true) => each(3, 1, &|i| vec![0, i + 1, i + 2]),
        _ => each(6, 2, &|i| {
            let before = if i == 0 { 1 } else { i - 2 };
            let after = if i + 8 > count { i + 5 } else { i + 6 };
            match (i % 4 == 0, last_provokes) {
                (true, _) => vec![i, before, i + 2, after, i + 4, i + 3],
                (false, false) => vec![i, i + 3, i + 4, after, i + 2, before],
                (false, true) => vec![i + 2, before, i, i + 3, i + 4, after],
            }
        }),
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn every_topology_with_restarts_and_either_provoking_vertex() {
    let (folder, mut device) = (TempDir::new().unwrap(), vulkan());
    let lists = [
        "point-list",
        "line-list",
        "triangle-list",
        "line-list-adjacency",
        "triangle-list-adjacency",
    ];
    let strips = [
        "line-strip",
        "triangle-strip",
        "triangle-fan",
        "line-strip-adjacency",
        "triangle-strip-adjacency",
    ];
    let plain = lists.iter().chain(&strips).map(|&topology| (topology, false, false));
    let restarted = strips.map(|topology| (topology, topology.starts_with("triangle"), true));
    for (topology, last_provokes, restarts) in plain.chain(restarted) {
        let mut indices: Vec<usize> = (0..95).map(|position| 1000 + position * 7 % 95).collect();
        if restarts {
            [0, 8, 9, 12, 19, 21, 70].into_iter().for_each(|position| indices[position] = RESTART);
        }
        let corners = primitives(topology, 6, false)[0].len();
        let (mut expected, mut start) = (vec![UNWRITTEN; 96 * corners], 0);
        for strip in indices.split(|&index| index == RESTART) {
            for (number, positions) in
                primitives(topology, strip.len(), last_provokes).iter().enumerate()
            {
                // With restarts the id is the position at which the primitive starts.
                let step = if topology == "triangle-strip-adjacency" { 2 } else { 1 };
                let id = if restarts { start + number * step } else { number };
                for (slot, &position) in expected[id * corners..].iter_mut().zip(positions) {
                    *slot = strip[position] as u32 - 3;
                }
            }
            start += strip.len() + 1;
        }
        let state = json!({
            "stage": "geometry", "topology": topology, "restart_index": restarts.then_some(u32::MAX), "lds_bytes": 256,
            "context_registers": [[STAGES, GEOMETRY], [0x2ab, 4], [0x2ce, 3], [RASTERIZER_MODE, u32::from(last_provokes) * LAST_VERTEX_PROVOKES]],
            "user_sgprs": descriptor(BUFFER, 0, 4 * expected.len() as u32, RAW),
        });
        let bytes = [0].iter().chain(&indices).flat_map(|&index| (index as u16).to_le_bytes());
        let draw = json!({
            "geometry": stage(&folder, &recorder(corners), state), "vertices": indices.len(), "first": 1,
            "indices": { "buffer": "order", "format": "uint16", "base_vertex": -3 },
        });
        let buffers = json!({
            "order": { "u8": bytes.collect::<Vec<_>>() },
            "record": { "address": BUFFER, "u32": vec![UNWRITTEN; expected.len()] },
        });
        let mut job = scene(&folder, draw, buffers, &picture(|_, _| [0.0; 4]));
        job["expect"]["record"] = json!({ "u32": expected });
        let about = format!("{topology}, with restarts: {restarts}");
        run(&mut device, &about, job.clone());

        // With no topology in the options or the draw, the pipeline gives it.
        let mut open = job.clone();
        open["draw"]["topology"] = json!("patch-list");
        open["draw"]["geometry"]["options"]["rdna2"]["topology"] = json!(null);
        let number = OVERRIDE_VALUES.split(' ').position(|name| name == topology).unwrap();
        open["overrides"] = json!([["topology", number]]);
        run(&mut device, &format!("an override of {about}"), open);

        // The later part of a split draw has the same primitives, with the same ids.
        expected[..SKIPPED * corners].fill(UNWRITTEN);
        job["expect"]["record"] = json!({ "u32": expected });
        job["runtime_data"] = json!([["first_primitive", SKIPPED]]);
        run(&mut device, &format!("the later part of {about}"), job);
    }
}
