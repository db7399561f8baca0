//! Stands in for a game: it fills guest memory, and writes the command stream of one frame.

use crate::guest::{Memory, PIXEL, VERTEX, packet};

/// s[8:9] point to a buffer descriptor and a matrix. A vertex is x, y, z, u, v and a shade.
#[rustfmt::skip]
const VERTEX_CODE: &[u32] = &[
    0x9380_ff02, 0x0009_000c, // s_bfe_u32 s0, s2, 0x9000c
    0x9381_ff02, 0x0009_0016, // s_bfe_u32 s1, s2, 0x90016
    0x8f01_8c01,              // s_lshl_b32 s1, s1, 12
    0x887c_0100,              // s_or_b32 m0, s0, s1
    0xbf90_0009,              // s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
    0x9000_8803,              // s_lshr_b32 s0, s3, 8
    0x92fe_8000,              // s_bfm_b64 exec, s0, 0
    0xf800_0941, 0x0000_0000, // exp prim v0, off, off, off done
    0x92fe_8003,              // s_bfm_b64 exec, s3, 0
    0xf408_0304, 0xfa00_0000, // s_load_dwordx4 s[12:15], s[8:9], 0
    0xf410_0404, 0xfa00_0010, // s_load_dwordx16 s[16:31], s[8:9], 16
    0xbf8c_c07f,              // s_waitcnt lgkmcnt(0)
    0xe03c_2000, 0x8003_0105, // buffer_load_dwordx3 v[1:3], v5, s[12:15], 0 idxen
    0xe03c_200c, 0x8003_0605, // buffer_load_dwordx3 v[6:8], v5, s[12:15], 0 idxen offset:12
    0xbf8c_3f70,              // s_waitcnt vmcnt(0)
    0x7e14_0213,              // v_mov_b32 v10, s19
    0x3e14_0210,              // v_mac_f32 v10, s16, v1
    0x3e14_0411,              // v_mac_f32 v10, s17, v2
    0x3e14_0612,              // v_mac_f32 v10, s18, v3
    0x7e16_0217,              // v_mov_b32 v11, s23
    0x3e16_0214,              // v_mac_f32 v11, s20, v1
    0x3e16_0415,              // v_mac_f32 v11, s21, v2
    0x3e16_0616,              // v_mac_f32 v11, s22, v3
    0x7e18_021b,              // v_mov_b32 v12, s27
    0x3e18_0218,              // v_mac_f32 v12, s24, v1
    0x3e18_0419,              // v_mac_f32 v12, s25, v2
    0x3e18_061a,              // v_mac_f32 v12, s26, v3
    0x7e1a_021f,              // v_mov_b32 v13, s31
    0x3e1a_021c,              // v_mac_f32 v13, s28, v1
    0x3e1a_041d,              // v_mac_f32 v13, s29, v2
    0x3e1a_061e,              // v_mac_f32 v13, s30, v3
    0xf800_08cf, 0x0d0c_0b0a, // exp pos0 v10, v11, v12, v13 done
    0xf800_0207, 0x0008_0706, // exp param0 v6, v7, v8, off
    0xbf81_0000,              // s_endpgm
];

/// s[0:1] point to an image descriptor and a sampler.
#[rustfmt::skip]
const PIXEL_CODE: &[u32] = &[
    0xbefc_0302,              // s_mov_b32 m0, s2
    0xbe94_047e,              // s_mov_b64 s[20:21], exec
    0xbefe_0a7e,              // s_wqm_b64 exec, exec
    0xf40c_0100, 0xfa00_0000, // s_load_dwordx8 s[4:11], s[0:1], 0
    0xf408_0300, 0xfa00_0020, // s_load_dwordx4 s[12:15], s[0:1], 32
    0xc808_0000,              // v_interp_p1_f32 v2, v0, attr0.x
    0xc80c_0100,              // v_interp_p1_f32 v3, v0, attr0.y
    0xc820_0200,              // v_interp_p1_f32 v8, v0, attr0.z
    0xc809_0001,              // v_interp_p2_f32 v2, v1, attr0.x
    0xc80d_0101,              // v_interp_p2_f32 v3, v1, attr0.y
    0xc821_0201,              // v_interp_p2_f32 v8, v1, attr0.z
    0xbf8c_c07f,              // s_waitcnt lgkmcnt(0)
    0xf080_0f08, 0x0061_0402, // image_sample v[4:7], v[2:3], s[4:11], s[12:15] dmask:15 dim:2D
    0xbefe_0414,              // s_mov_b64 exec, s[20:21]
    0xbf8c_3f70,              // s_waitcnt vmcnt(0)
    0x1008_1104,              // v_mul_f32 v4, v4, v8
    0x100a_1105,              // v_mul_f32 v5, v5, v8
    0x100c_1106,              // v_mul_f32 v6, v6, v8
    0x5e08_0b04,              // v_cvt_pkrtz_f16_f32 v4, v4, v5
    0x5e0a_0f06,              // v_cvt_pkrtz_f16_f32 v5, v6, v7
    0xf800_1c0f, 0x0000_0504, // exp mrt0 v4, v4, v5, v5 done compr vm
    0xbf81_0000,              // s_endpgm
];

const CUBE_VERTICES: u32 = 36;
const VERTEX_BYTES: u32 = 24;
const TEXTURE_SIZE: u32 = 8;
/// Channel selects.
const RGBA: u32 = 0o7654;
const BGRA: u32 = 0o7456;

pub fn frame() -> (Memory, Vec<u32>) {
    let (mut memory, mut stream) = (Memory::default(), Vec::new());
    for (stage, code) in [(VERTEX, VERTEX_CODE), (PIXEL, PIXEL_CODE)] {
        let address = memory.allocate(code);
        stream.extend(packet::shader_registers(stage.code, &split(address >> 8)));
        stream.extend(packet::shader_registers(stage.resources, &[2 << 1]));
    }
    // The perspective centre is the only input, and the target takes halves.
    stream.extend(packet::context_registers(0x1b3, &[2, 2]));
    stream.extend(packet::context_registers(0x1c5, &[4]));

    let [low, high] = split(memory.allocate(&cube()));
    let vertices = [low, high | VERTEX_BYTES << 16, CUBE_VERTICES, 0x0101_6fac];
    let orange = memory.allocate(&chequers(0xff20_80ff));
    let green = memory.allocate(&chequers(0xff40_c020));
    // The middle cube has the first one's texels, with red and blue swapped.
    let cubes = [(-3.2, 0.9, orange, RGBA), (0.0, 0.6, orange, BGRA), (3.2, 0.2, green, RGBA)];
    for (x, turn, texels, selects) in cubes {
        let tables = [
            (VERTEX, [&vertices[..], &matrix(x, turn)].concat()),
            (PIXEL, [&image(texels, selects)[..], &[0, 0xfff << 12, 0, 0]].concat()),
        ];
        for (stage, table) in tables {
            let pointer = split(memory.allocate(&table));
            stream.extend(packet::shader_registers(stage.user_data, &pointer));
        }
        stream.extend(packet::draw(CUBE_VERTICES));
    }
    (memory, stream)
}

fn split(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

fn image(address: u64, selects: u32) -> [u32; 8] {
    const RGBA8_UNORM: u32 = 56;
    const TWO_DIMENSIONS: u32 = 9;
    let ([low, high], last) = (split(address >> 8), TEXTURE_SIZE - 1);
    let (format, size) = (RGBA8_UNORM << 20 | last << 30, last >> 2 | last << 14);
    [low, high | format, size, TWO_DIMENSIONS << 28 | selects, 0, 0, 0, 0]
}

fn chequers(colour: u32) -> Vec<u32> {
    let is_white = |texel: u32| (texel ^ (texel / TEXTURE_SIZE)) & 2 == 0;
    (0..TEXTURE_SIZE * TEXTURE_SIZE)
        .map(|texel| if is_white(texel) { !0 } else { colour })
        .collect()
}

fn cube() -> Vec<u32> {
    let corners = [[0., 0.], [1., 0.], [0., 1.], [0., 1.], [1., 0.], [1., 1.]];
    let faces = (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]);
    let vertices = faces.flat_map(|(axis, side)| {
        corners.map(|[u, v]| {
            let mut vertex = [side, 2.0 * u - 1.0, 2.0 * v - 1.0, u, v, [0.55, 1.0, 0.8][axis]];
            vertex[..3].rotate_right(axis);
            vertex
        })
    });
    vertices.flatten().map(f32::to_bits).collect()
}

/// By rows: turns a cube, tilts it towards the camera, moves it to `x` and projects it.
fn matrix(x: f32, turn: f32) -> Vec<u32> {
    let ((sine, cosine), (up, level)) = (turn.sin_cos(), 0.5_f32.sin_cos());
    let across = [cosine, 0.0, sine, x];
    let upward = [-up * sine, level, up * cosine, 0.0];
    let away = [-level * sine, -up, level * cosine, 9.0];
    let depth = [away[0], away[1], away[2], away[3] - 1.0];
    let rows = [across.map(|it| 1.6 * it), upward.map(|it| 3.2 * it), depth, away];
    rows.into_iter().flatten().map(f32::to_bits).collect()
}
