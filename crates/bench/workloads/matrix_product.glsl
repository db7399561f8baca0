/* {
  "about": "A workgroup makes 32 by 32 of the product, from tiles 16 deep in shared memory. Each of its four waves has two by two matrices of 8 by 8, of which a thread holds two numbers. With SHUFFLES it gets the rest of its rows and columns from other lanes, as the kernel says. Without, it reads them straight from the tiles, as one would write it in GLSL.",
  "entry": "steel_gemm_fused_nn_float32_float32_bm32_bn32_bk16_wm2_wn2",
  "workgroups": [32, 32, 1],
  "workgroup_size": [32, 2, 2],
  "constants": {"10": false, "100": false, "110": false, "200": true, "201": true, "202": true},
  "buffers": {
    "buffer0": {"fill": "floats", "words": 1048576},
    "buffer1": {"fill": "floats", "words": 1048576},
    "buffer3": {"zeros": 4194304},
    "buffer4": {"u32": [1024, 1024, 1024, 1024, 1024, 1024, 32, 32, 0, 0, 0, 0, 0, 0, 0, 64, 1, 0]}
  },
  "tolerance": {"buffer3": 1e-5}
} */
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer buffer0 { float left[]; };
layout(binding = 1) readonly buffer buffer1 { float right[]; };
layout(binding = 3) writeonly buffer buffer3 { float product[]; };
layout(binding = 4) uniform buffer4 { uint rows, columns, depth, left_stride, right_stride, stride; };
shared float left_tile[32 * 20], right_tile[16 * 36];

void main() {
    uint thread = gl_LocalInvocationIndex, lane = thread % 32, wave = thread / 32;
    uvec2 corner = 32 * gl_WorkGroupID.xy;
    uint row = wave / 2 * 8 + (lane / 4 & 4) + lane / 2 % 4;
    uint column = wave % 2 * 8 + (lane / 2 & 4) + lane % 2 * 2;
    uint from_left = (corner.y + thread / 4) * left_stride + thread % 4 * 4;
    uint from_right = thread / 8 * right_stride + corner.x + thread % 8 * 4;
    vec4 sums[2] = {vec4(0), vec4(0)};
    for (uint done = 0; done < depth; done += 16) {
        barrier();
        for (uint i = 0; i < 4; i++) left_tile[thread / 4 * 20 + thread % 4 * 4 + i] = left[from_left + i];
        for (uint i = 0; i < 4; i++) right_tile[thread / 8 * 36 + thread % 8 * 4 + i] = right[from_right + i];
        barrier();
#ifdef SHUFFLES
        for (uint first = 0; first < 16; first += 8) {
            uint own = (first + row % 8) * 36 + column;
            vec4 of_right = vec4(right_tile[own], right_tile[own + 1], right_tile[own + 16], right_tile[own + 17]);
            own = row * 20 + first + column % 8;
            vec2 of_left[2] = {vec2(left_tile[own], left_tile[own + 320]), vec2(left_tile[own + 1], left_tile[own + 321])};
            [[unroll]] for (uint k = 0; k < 8; k++) {
                vec4 across = subgroupShuffle(of_right, lane & 9 | (k & 4) << 2 | (k & 3) << 1);
                vec2 down = subgroupShuffle(of_left[k % 2], lane & 22 | (k & 4) << 1 | (k & 2) >> 1);
                for (uint i = 0; i < 2; i++) sums[i] += down[i] * across;
            }
        }
#else
        for (uint k = 0; k < 16; k++) {
            uint at = k * 36 + column;
            vec4 across = vec4(right_tile[at], right_tile[at + 1], right_tile[at + 16], right_tile[at + 17]);
            for (uint i = 0; i < 2; i++) sums[i] += left_tile[(row + 16 * i) * 20 + k] * across;
        }
#endif
        from_left += 16;
        from_right += 16 * right_stride;
    }
    for (uint i = 0; i < 2; i++)
        for (uint j = 0; j < 4; j++)
            product[(corner.y + row + 16 * i) * stride + corner.x + column + j / 2 * 16 + j % 2] = sums[i][j];
}
