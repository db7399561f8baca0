//! Image instructions, in a compute program of one thread.

use serde_json::{Value, json};
use shadelift_rdna2::WaveSize;

use crate::support::devices::{check, shader};
use crate::support::machine::{BUFFER, RAW, descriptor};

const IDENTITY: u32 = 0o7654;
const RGBA32_FLOAT: u32 = 77;
const R32_UINT: u32 = 20;
const R32_FLOAT: u32 = 22;

fn image(format: u32, selects: u32) -> [u32; 8] {
    [0x1000, format << 20, 0, 9 << 28 | selects, 0, 0, 0, 0]
}

/// The image is in s[4:11], the sampler in s[12:15] and `addresses` from v10. The result is v[4:7].
fn job(
    folder: &tempfile::TempDir,
    text: &str,
    addresses: &[&str],
    image: [u32; 8],
    texture: Value,
    expected: Value,
) -> Value {
    let values = (4..).zip(["0"; 4]).chain((10..).zip(addresses.iter().copied()));
    let moves: String =
        values.map(|(number, value)| format!("v_mov_b32 v{number}, {value}; ")).collect();
    let text = format!("{moves}{text}; buffer_store_dwordx4 v[4:7], off, s[0:3], 0");
    let user_sgprs = [&descriptor(BUFFER, 0, 16, RAW)[..], &image, &[0; 4]].concat();
    json!({
        "shader": shader(folder, WaveSize::Wave32, &text),
        "workgroups": [1, 1, 1],
        "workgroup_size": [1, 1, 1],
        "rdna2": { "wave_size": 32, "user_sgprs": user_sgprs },
        "buffers": { "out": { "address": BUFFER, "zeros": 16 } },
        "textures": { "image0": texture },
        "samplers": { "sampler0": { "filter": "nearest", "address": "clamp" } },
        "expect": { "out": expected },
    })
}

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn loads_samples_and_gathers() {
    // Channel c of texel t holds 4t + c. The second level starts at texel 16, and the third at 20.
    let texture =
        json!({ "format": "rgba32float", "size": [4, 4], "levels": 3, "f32": counting(84) });
    let cases: &[(&str, &[&str], u32, [u32; 4])] = &[
        ("load v[4:7], v[10:11], s[4:11] dmask:15", &["1", "2"], IDENTITY, [36, 37, 38, 39]),
        ("load v[4:5], [v11, v10], s[4:11] dmask:10", &["1", "2"], IDENTITY, [25, 27, 0, 0]),
        ("load v[4:7], v[10:11], s[4:11] dmask:15", &["1", "2"], 0o4107, [39, 0, 1, 36]),
        ("load_mip v4, v[10:11], s[4:11] dmask:1 a16", &["0x10000", "1"], IDENTITY, [72, 0, 0, 0]),
        (
            "sample_lz v4, v[10:11], s[4:11], s[12:15] dmask:1",
            &["0.4", "0.6"],
            IDENTITY,
            [36, 0, 0, 0],
        ),
        (
            "sample_lz v4, v[10:11], s[4:11], s[12:15] dmask:1 unorm",
            &["1.5", "2.5"],
            IDENTITY,
            [36, 0, 0, 0],
        ),
        (
            "sample_l v4, v[10:12], s[4:11], s[12:15] dmask:2",
            &["0.4", "0.6", "1.0"],
            IDENTITY,
            [73, 0, 0, 0],
        ),
        (
            "sample_l v4, v[10:11], s[4:11], s[12:15] dmask:2 a16",
            &["0x3a003400", "0x3c00"],
            IDENTITY,
            [73, 0, 0, 0],
        ),
        (
            "sample_lz_o v4, v[10:12], s[4:11], s[12:15] dmask:1",
            &["0x3f02", "0.4", "0.6"],
            IDENTITY,
            [28, 0, 0, 0],
        ),
        (
            "sample_d v4, v[10:15], s[4:11], s[12:15] dmask:1",
            &["0.5", "0", "0", "0.5", "0.4", "0.6"],
            IDENTITY,
            [72, 0, 0, 0],
        ),
        (
            "sample_d_g16 v4, v[10:13], s[4:11], s[12:15] dmask:1",
            &["0x3c00", "0", "0.4", "0.6"],
            IDENTITY,
            [80, 0, 0, 0],
        ),
        (
            "gather4_lz v[4:7], v[10:11], s[4:11], s[12:15] dmask:2",
            &["0.5", "0.5"],
            IDENTITY,
            [37, 41, 25, 21],
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (text, addresses, selects, expected) in cases {
        let text = format!("image_{text} ").replacen(" a16", " dim:2D a16", 1).replacen(
            " unorm",
            " dim:2D unorm",
            1,
        );
        let text = if text.contains("dim:") { text } else { text + "dim:2D" };
        check(
            &text,
            job(
                &folder,
                &text,
                addresses,
                image(RGBA32_FLOAT, *selects),
                texture.clone(),
                json!({ "f32": expected }),
            ),
        );
    }
    let words = [
        (
            "image_get_resinfo v[4:7], v10, s[4:11] dmask:15 dim:2D",
            image(RGBA32_FLOAT, IDENTITY),
            [2, 2, 1, 3],
        ),
        (
            "image_load v[4:5], v[10:11], s[4:11] dmask:7 dim:2D d16",
            image(RGBA32_FLOAT, IDENTITY),
            [0x4500_4400, 0x4600, 0, 0],
        ),
        ("v_mov_b32 v4, 9; image_load v4, v[10:11], s[4:11] dmask:1 dim:2D", [0; 8], [0; 4]),
    ];
    for (text, image, expected) in words {
        check(
            text,
            job(&folder, text, &["1", "0"], image, texture.clone(), json!({ "u32": expected })),
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn cubes_arrays_volumes_and_depth() {
    let folder = tempfile::tempdir().unwrap();
    let layers = json!({ "format": "r32float", "size": [2, 2], "layers": 6, "f32": counting(24) });
    let run = |text: &str, addresses: &[&str], texture: &Value, expected: u32| {
        let mut job = job(
            &folder,
            text,
            addresses,
            image(R32_FLOAT, IDENTITY),
            texture.clone(),
            json!({ "f32": [expected, 0, 0, 0] }),
        );
        if text.contains("_c_") {
            job["samplers"]["sampler0"]["compare"] = json!("less");
        }
        check(text, job);
    };
    for face in 0..6 {
        let addresses = ["1.75", "1.25", &format!("{face}.0")];
        run(
            "image_sample_lz v4, v[10:12], s[4:11], s[12:15] dmask:1 dim:CUBE",
            &addresses,
            &layers,
            4 * face + 1,
        );
    }
    run("image_load v4, v[10:12], s[4:11] dmask:1 dim:CUBE", &["0", "1", "3"], &layers, 14);
    run(
        "image_sample_lz v4, v[10:12], s[4:11], s[12:15] dmask:1 dim:2D_ARRAY",
        &["0.75", "0.75", "2.0"],
        &layers,
        11,
    );
    let volume = json!({ "format": "r32float", "size": [2, 2, 2], "f32": counting(8) });
    run(
        "image_sample_lz v4, v[10:12], s[4:11], s[12:15] dmask:1 dim:3D",
        &["0.25", "0.75", "0.75"],
        &volume,
        6,
    );
    let depth = json!({ "format": "depth32float", "size": [2, 1], "f32": [0.25, 0.75] });
    for (x, expected) in [("0.25", 0), ("0.75", 1)] {
        run(
            "image_sample_c_lz v4, v[10:12], s[4:11], s[12:15] dmask:1 dim:2D",
            &["0.5", x, "0.5"],
            &depth,
            expected,
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn stores_and_atomics() {
    let text = "image_store v12, v[10:11], s[4:11] dmask:1 dim:2D
        v_mov_b32 v4, 5; image_atomic_add v4, v[10:11], s[4:11] dmask:1 dim:2D glc
        v_mov_b32 v6, 70; v_mov_b32 v7, 2; image_atomic_cmpswap v[6:7], [v11, v10], s[4:11] dmask:3 dim:2D glc
        image_load v5, v[10:11], s[4:11] dmask:1 dim:2D";
    let (folder, texture) = (
        tempfile::tempdir().unwrap(),
        json!({ "format": "r32uint", "size": [2, 2], "u32": counting(4) }),
    );
    let mut job = job(
        &folder,
        text,
        &["1", "0", "40"],
        image(R32_UINT, IDENTITY),
        texture,
        json!({ "u32": [40, 45, 2, 2] }),
    );
    job["expect"]["image0"] = json!({ "u32": [0, 45, 70, 3] });
    check(text, job);
}
