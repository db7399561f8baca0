//! Image instructions, in a compute program of one thread.

use serde_json::{Value, json};
use shadelift_ir::interface::{NoteKind, Stage};
use shadelift_ir::{Builder, Host, Type, float};
use shadelift_rdna2::WaveSize;

use crate::support::devices::{check, shader};
use crate::support::machine::{BUFFER, RAW, descriptor, wave32};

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
        let mut descriptor = image(R32_FLOAT, IDENTITY);
        let kind = ["2D", "3D", "CUBE", "", "2D_ARRAY"].map(|name| format!("dim:{name}"));
        descriptor[3] += (kind.iter().position(|it| text.ends_with(it)).unwrap() as u32) << 28;
        let expected = json!({ "f32": [expected, 0, 0, 0] });
        let mut job = job(&folder, text, addresses, descriptor, texture.clone(), expected);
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

/// Where [`guest_job`] puts its texture.
const TEXTURE: u64 = 0x10_0000;
/// Words 0 and 2 of a sampler.
const CLAMPED: u32 = 0o222;
const LINEAR: u32 = 1 << 20 | 1 << 22;
const NEAREST_LEVEL: u32 = 1 << 26;
const SAMPLE: &str = "s[4:11], s[12:15] dmask:1 dim:2D";

/// The descriptor of a job's texture, in two dimensions unless `kind` is another type.
pub fn describe(texture: &Value, format: u32, kind: u32) -> [u32; 8] {
    let number = |value: &Value| value.as_u64().unwrap_or(1) as u32 - 1;
    let [width, height] = [0, 1].map(|axis| number(&texture["size"][axis]));
    let address = texture["address"].as_u64().unwrap();
    let fourth = kind << 28 | number(&texture["levels"]) << 16 | IDENTITY;
    [
        (address >> 8) as u32,
        format << 20 | width << 30,
        width >> 2 | height << 14,
        fourth,
        0,
        0,
        0,
        0,
    ]
}

/// As [`job`], but the runner makes the view and the sampler from their descriptors.
fn guest_job(
    folder: &tempfile::TempDir,
    (text, addresses): (&str, &[&str]),
    (format, mut texture): (u32, Value),
    [addressing, filters]: [u32; 2],
    expected: Value,
) -> Value {
    texture["address"] = json!(TEXTURE);
    let kind = if texture["size"][1].is_null() { 8 } else { 9 };
    let image = describe(&texture, format, kind);
    let mut job = job(folder, text, addresses, image, json!(null), expected);
    (job["textures"], job["samplers"]) = (json!({ "texture": texture }), json!({}));
    for (number, word) in (12..).zip([addressing, 0xfff << 12, filters]) {
        job["rdna2"]["user_sgprs"][number] = json!(word);
    }
    job
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn packed_accesses_move_the_bits_of_a_texel() {
    let folder = tempfile::tempdir().unwrap();
    let texture =
        |format: &str, words: &[u32]| json!({ "format": format, "size": [2, 2], "u32": words });
    let bytes = (1, texture("r8unorm", &[0x44f3_2211]));
    let colours = (56, texture("rgba8unorm", &[1, 2, 0x80ff_0102, 4]));
    let halves = (71, texture("rgba16float", &[0, 0, 0, 0, 0x7e01_0001, 0xfc00_3c00, 0, 0]));
    let loads = [
        ("load_pck v4, v[10:11], s[4:11] dmask:1", &bytes, [0xf3, 0]),
        ("load_pck_sgn v4, v[10:11], s[4:11] dmask:1", &bytes, [0xffff_fff3_u32, 0]),
        ("load_mip_pck v4, v[10:12], s[4:11] dmask:1", &colours, [0x80ff_0102, 0]),
        ("load_pck v[4:5], v[10:11], s[4:11] dmask:3", &halves, [0x7e01_0001, 0xfc00_3c00]),
    ];
    for (text, texture, [low, high]) in loads {
        let (text, expected) =
            (format!("image_{text} dim:2D"), json!({ "u32": [low, high, 0, 0] }));
        let program = (text.as_str(), &["0", "1", "0"][..]);
        check(&text, guest_job(&folder, program, texture.clone(), [0; 2], expected));
    }
    // The converting load sees what the packed store left.
    let text = "image_store_pck v12, v[10:11], s[4:11] dmask:1 dim:2D
        image_load v[4:7], v[10:11], s[4:11] dmask:15 dim:2D glc";
    let expected = json!({ "f32": [1.0, 0.0, 0.2, 0.4], "tolerance": 1e-6 });
    let mut job = guest_job(&folder, (text, &["1", "0", "0x663300ff"]), colours, [0; 2], expected);
    job["expect"]["texture"] = json!({ "u32": [1, 0x6633_00ff, 0x80ff_0102_u32, 4] });
    check(text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn stores_reach_every_level_and_none_beyond() {
    let text = "image_store_mip v13, v[10:12], s[4:11] dmask:1 dim:2D
        v_mov_b32 v12, 3; image_store_mip v13, [v11, v11, v12], s[4:11] dmask:1 dim:2D
        v_mov_b32 v12, 2; image_load_mip v4, [v11, v11, v12], s[4:11] dmask:1 dim:2D
        image_get_resinfo v[5:6], v10, s[4:11] dmask:9 dim:2D";
    let folder = tempfile::tempdir().unwrap();
    let texture = json!({ "format": "r32uint", "size": [4, 4], "levels": 3, "u32": counting(21) });
    let (program, expected) = ((text, &["1", "0", "1", "99"][..]), json!({ "u32": [20, 2, 3, 0] }));
    let mut job = guest_job(&folder, program, (R32_UINT, texture), [0; 2], expected);
    let mut after = counting(21);
    after[17] = 99;
    job["expect"]["texture"] = json!({ "u32": after });
    check(text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn stores_convert_halves_and_need_no_format() {
    let text = "image_store v[12:13], v[10:11], s[4:11] dmask:15 dim:2D d16";
    let folder = tempfile::tempdir().unwrap();
    let texture = (56, json!({ "format": "rgba8unorm", "size": [2, 1], "u32": [7, 7] }));
    let program = (text, &["1", "0", "0x40003400", "0x3c00bc00"][..]);
    let mut job = guest_job(&folder, program, texture, [0; 2], json!({ "zeros": 16 }));
    job["expect"]["texture"] = json!({ "u32": [7, 0xff00_ff40_u32] });
    for formatless in [false, true] {
        job["rdna2"]["formatless_storage"] = json!(formatless);
        check(text, job.clone());
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn atomics_on_floats_and_on_64_bits() {
    let folder = tempfile::tempdir().unwrap();
    let text = "v_mov_b32 v4, -3.0; image_atomic_fmin v4, v[10:11], s[4:11] dmask:1 dim:2D glc
        v_mov_b32 v5, -2.0; image_atomic_fmax v5, v[10:11], s[4:11] dmask:1 dim:2D glc
        v_mov_b32 v6, 8.0; v_mov_b32 v7, 0; image_atomic_fcmpswap v[6:7], [v11, v11], s[4:11] dmask:3 dim:2D glc";
    let texture = (R32_FLOAT, json!({ "format": "r32float", "size": [2, 1], "f32": [-0.0, -1.0] }));
    let expected = json!({ "f32": [-1.0, -3.0, -0.0, 0.0] });
    let mut job = guest_job(&folder, (text, &["1", "0"]), texture, [0; 2], expected);
    job["expect"]["texture"] = json!({ "f32": [8.0, -2.0] });
    check(text, job);

    // The addition carries into the high word, and the last texel is outside the image.
    let text = "v_mov_b32 v4, 2; image_atomic_add v[4:5], v[10:11], s[4:11] dmask:3 dim:2D glc
        v_mov_b32 v7, 3; image_atomic_umax v[6:7], [v11, v11], s[4:11] dmask:3 dim:2D glc
        image_atomic_swap v[4:5], [v12, v11], s[4:11] dmask:3 dim:2D";
    let texture = (
        62,
        json!({ "format": "rg32uint", "size": [2, 2], "u32": [9, 2, u32::MAX, 5, 0, 0, 0, 0] }),
    );
    let expected = json!({ "u32": [u32::MAX, 5, 9, 2] });
    let mut job = guest_job(&folder, (text, &["1", "0", "2"]), texture, [0; 2], expected);
    job["expect"]["texture"] = json!({ "u32": [0, 3, 1, 6, 0, 0, 0, 0] });
    check(text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn gathers_that_hosts_lack() {
    let folder = tempfile::tempdir().unwrap();
    let square = json!({ "format": "r32float", "size": [4, 4], "levels": 3, "f32": counting(21) });
    let line = json!({ "format": "r32float", "size": [4], "f32": counting(4) });
    let cases: [(String, &[&str], _, _); 4] = [
        (
            format!("gather4_l v[4:7], v[10:12], {SAMPLE}"),
            &["0.5", "0.5", "1.0"],
            &square,
            [18, 19, 17, 16],
        ),
        (
            format!("gather4_l_o v[4:7], v[10:13], {SAMPLE}"),
            &["0x0100", "0.5", "0.5", "0"],
            &square,
            [13, 14, 10, 9],
        ),
        (format!("gather4h v[4:7], v[10:11], {SAMPLE}"), &["0.5", "0.375"], &square, [4, 5, 6, 7]),
        (
            "gather4_lz v[4:7], v10, s[4:11], s[12:15] dmask:1 dim:1D".to_owned(),
            &["0.5"],
            &line,
            [1, 2, 2, 1],
        ),
    ];
    for (text, addresses, texture, expected) in cases {
        let (text, texture) = (format!("image_{text}"), (R32_FLOAT, texture.clone()));
        let sampler = [CLAMPED, NEAREST_LEVEL];
        check(
            &text,
            guest_job(&folder, (&text, addresses), texture, sampler, json!({ "f32": expected })),
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn samplers_that_hosts_lack() {
    const UNNORMALIZED: u32 = 1 << 15;
    const FORCED_SRGB: u32 = 1 << 20;
    const LESS: u32 = 1 << 12;
    let folder = tempfile::tempdir().unwrap();
    let floats = (R32_FLOAT, json!({ "format": "r32float", "size": [2, 2], "f32": [5, 2, 9, 4] }));
    let bytes = (1, json!({ "format": "r8unorm", "size": [2, 2], "u32": [0xff33_ff33_u32] }));
    let decoded = ((0.2 + 0.055) / 1.055_f32).powf(2.4);
    let plain = format!("image_sample_lz v4, v[10:11], {SAMPLE}");
    let compared = format!("image_sample_c_lz v4, v[10:12], {SAMPLE}");
    let cases: [(_, &[&str], _, _, _); 6] = [
        (&plain, &["0.5", "0.5"], &floats, 1 << 29, 2.0),
        (&plain, &["0.5", "0.5"], &floats, 2 << 29, 9.0),
        // The lower row has no weight, so it does not count.
        (&plain, &["0.5", "0.25"], &floats, 2 << 29, 5.0),
        (&plain, &["1.0", "1.5"], &floats, UNNORMALIZED, 6.5),
        (&plain, &["0.5", "0.5"], &bytes, FORCED_SRGB, (decoded + 1.0) / 2.0),
        (&compared, &["4.5", "0.375", "0.5"], &floats, LESS, 0.75),
    ];
    for (text, addresses, texture, bits, value) in cases {
        let (sampler, expected) =
            ([CLAMPED | bits, LINEAR], json!({ "f32": [value, 0, 0, 0], "tolerance": 1e-4 }));
        let mut job = guest_job(&folder, (text, addresses), texture.clone(), sampler, expected);
        job["rdna2"]["compare_in_shader"] = json!(true);
        check(&format!("{text} with {bits:#x}"), job);
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_compute_program_takes_derivatives_within_its_quad() {
    // Each lane is half the image from its neighbours, so the level has two texels each way.
    let text = format!(
        "v_and_b32 v10, 1, v0; v_lshrrev_b32 v11, 1, v0; v_cvt_f32_u32 v10, v10; v_cvt_f32_u32 v11, v11
         v_fma_f32 v10, v10, 0.5, 0.25; v_fma_f32 v11, v11, 0.5, 0.25; image_sample v4, v[10:11], {SAMPLE}
         v_lshlrev_b32 v0, 2, v0; buffer_store_dword v4, v0, s[0:3], 0 offen; s_endpgm"
    );
    let folder = tempfile::tempdir().unwrap();
    let texture = json!({ "format": "r32float", "size": [4, 4], "levels": 3, "f32": counting(21) });
    let (sampler, expected) = ([CLAMPED, NEAREST_LEVEL], json!({ "f32": [16, 17, 18, 19] }));
    let mut job = guest_job(&folder, (&text, &[]), (R32_FLOAT, texture), sampler, expected);
    job["workgroup_size"] = json!([4, 1, 1]);
    check(&text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn multisampled_images_give_each_sample() {
    const RGBA16_FLOAT: u32 = 71;
    let folder = tempfile::tempdir().unwrap();
    // Channel c of sample s of texel t holds 16t + 4s + c. The second layer starts at texel 4.
    let texture = |layers: u32| {
        let halves = (0..64 * layers).map(|number| float::encode(Type::B16, number.into()) as u16);
        let bytes: Vec<_> = halves.flat_map(u16::to_le_bytes).collect();
        json!({ "format": "rgba16float", "size": [2, 2], "layers": layers, "samples": 4, "address": TEXTURE, "u8": bytes })
    };
    let cases: [(&str, &[&str], u32, Value); 7] = [
        (
            "load v[4:7], v[10:12], s[4:11] dmask:15",
            &["1", "0", "2"],
            1,
            json!({ "f32": [24, 25, 26, 27] }),
        ),
        (
            "load v[4:7], v[10:13], s[4:11] dmask:15",
            &["0", "1", "1", "3"],
            2,
            json!({ "f32": [108, 109, 110, 111] }),
        ),
        (
            "load v4, v[10:11], s[4:11] dmask:2 a16",
            &["0x10001", "1"],
            1,
            json!({ "f32": [53, 0, 0, 0] }),
        ),
        (
            "load v[4:5], v[10:12], s[4:11] dmask:3",
            &["2", "0", "1"],
            1,
            json!({ "f32": [0, 0, 0, 0] }),
        ),
        (
            "msaa_load v[4:7], v[10:12], s[4:11] dmask:15",
            &["1", "1", "0"],
            1,
            json!({ "f32": [48, 52, 56, 60] }),
        ),
        (
            "msaa_load v[4:5], v[10:13], s[4:11] dmask:10",
            &["1", "0", "1", "0"],
            2,
            json!({ "f32": [84, 92, 0, 0] }),
        ),
        ("get_resinfo v[4:6], v10, s[4:11] dmask:7", &["0"], 2, json!({ "u32": [2, 2, 2, 0] })),
    ];
    for (text, addresses, layers, expected) in cases {
        let (shape, kind) = if layers == 1 { ("2D_MSAA", 14) } else { ("2D_MSAA_ARRAY", 15) };
        let (text, modifier) = text.split_at(text.find(" a16").unwrap_or(text.len()));
        let (text, texture) = (format!("image_{text} dim:{shape}{modifier}"), texture(layers));
        let mut image = describe(&texture, RGBA16_FLOAT, kind);
        // In place of its last level, it has the logarithm of its samples.
        (image[3], image[4]) = (image[3] | 2 << 16, layers - 1);
        let mut job = job(&folder, &text, addresses, image, json!(null), expected);
        (job["textures"], job["samplers"]) = (json!({ "texture": texture }), json!({}));
        check(&text, job);
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn layers_of_an_image_with_64_bit_atomics() {
    // The second access is past the last layer.
    let text = "v_mov_b32 v4, 7; image_atomic_add v[4:5], v[10:12], s[4:11] dmask:3 dim:2D_ARRAY glc
        v_mov_b32 v6, 9; image_atomic_umax v[6:7], [v10, v11, v13], s[4:11] dmask:3 dim:2D_ARRAY glc";
    let folder = tempfile::tempdir().unwrap();
    let texture = json!({ "format": "rg32uint", "size": [2, 1], "layers": 2, "u32": counting(8) });
    let (addresses, expected) = (["1", "0", "1", "2"], json!({ "u32": [6, 7, 0, 0] }));
    let mut image = image(62, IDENTITY);
    image[3] |= 13 << 28;
    let mut job = job(&folder, text, &addresses, image, texture, expected);
    job["expect"]["image0"] = json!({ "u32": [0, 1, 2, 3, 4, 5, 13, 7] });
    check(text, job);
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn a_store_is_seen_through_other_views_of_its_image() {
    const COPY: &str = "s_mov_b64 s[16:17], s[4:5]; s_mov_b64 s[18:19], s[6:7]; s_mov_b64 s[20:21], s[8:9]; s_mov_b64 s[22:23], s[10:11]";
    let folder = tempfile::tempdir().unwrap();
    let levels = (
        R32_UINT,
        json!({ "format": "r32uint", "size": [4, 4], "levels": 3, "u32": counting(21) }),
    );
    let floats = (R32_FLOAT, json!({ "format": "r32float", "size": [2, 2], "f32": [0, 0, 0, 0] }));
    let store = "image_store v13, v[10:11], s[4:11] dmask:1 dim:2D";
    let cases = [
        (
            "s_or_b32 s19, s19, 0x1000; image_store_mip v13, v[10:12], s[4:11] dmask:1 dim:2D
             v_mov_b32 v4, 1; image_atomic_add v4, v[10:11], s[16:23] dmask:1 dim:2D glc"
                .to_owned(),
            &levels,
            4.0_f32,
        ),
        (
            format!(
                "s_xor_b32 s17, s17, 0x200000; {store}; image_load v4, v[10:11], s[16:23] dmask:1 dim:2D glc"
            ),
            &floats,
            4.0,
        ),
        (
            format!(
                "s_xor_b32 s19, s19, 8; {store}; v_mov_b32 v10, 0.5; image_sample_lz v4, [v10, v10], s[16:23], s[12:15] dmask:1 dim:2D glc"
            ),
            &floats,
            1.0,
        ),
    ];
    for (text, texture, expected) in cases {
        let (text, expected) = (format!("{COPY}; {text}"), json!({ "f32": [expected, 0, 0, 0] }));
        let program = (text.as_str(), &["1", "0", "1", "4.0"][..]);
        check(&text, guest_job(&folder, program, texture.clone(), [CLAMPED, LINEAR], expected));
    }
}

#[test]
#[ignore = "needs llvm-mc-19 and a Vulkan driver"]
fn integer_images_wrap_like_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let texture = (R32_UINT, json!({ "format": "r32uint", "size": [4, 1], "u32": [1, 2, 3, 4] }));
    let text = format!("image_sample_lz v4, v[10:11], {SAMPLE}");
    // Repeat, mirror, clamp, mirror once, and a border of zeros.
    for (mode, expected) in [(0, [3, 2]), (1, [2, 3]), (2, [1, 4]), (3, [2, 4]), (6, [0, 0])] {
        for (x, expected) in ["-0.375", "1.375"].into_iter().zip(expected) {
            let expected = json!({ "u32": [expected, 0, 0, 0] });
            let job =
                guest_job(&folder, (&text, &[x, "0.5"]), texture.clone(), [mode, LINEAR], expected);
            check(&format!("mode {mode} at {x}"), job);
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-19"]
fn what_hosts_cannot_do_has_a_note() {
    let position = "exp pos0 v5, v5, v5, v5 done";
    type Registers<'a> = &'a [(u32, u32)];
    let cases: [(&str, Registers, Option<&str>); 5] = [
        ("image_load v[4:5], v[0:1], s[4:11] dmask:1 dim:2D tfe", &[], None),
        ("image_load v4, v[0:1], s[4:11] dmask:1 dim:2D", &[], None),
        (position, &[(0x205, 1 << 3)], Some("edge flags")),
        (position, &[(0x207, 1 << 17 | 1 << 21)], Some("edge flags")),
        (position, &[(0x205, 1 << 19)], None),
    ];
    for (text, registers, subject) in cases {
        let mut machine = wave32();
        machine.state().stage = (text == position).then_some(Stage::Vertex);
        machine.state().context_registers = registers.to_vec();
        machine.state().user_sgprs.clear();
        let (code, builder) = (machine.assemble(text), &mut Builder::default());
        let shader = shadelift_rdna2::lift(builder, &code, &machine.options, &Host::vulkan());
        let mut notes = shader.unwrap().interface.notes;
        notes.retain(|note| note.kind == NoteKind::Approximation);
        let is_noted = |subject| notes.iter().any(|note| note.message.contains(subject));
        assert!(subject.map_or(notes.is_empty(), is_noted), "{text}: {notes:?}");
    }
}
