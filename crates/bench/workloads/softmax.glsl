/* {
  "about": "The softmax of each row. A workgroup takes a row, and a thread four of its numbers.",
  "entry": "block_softmax_float32",
  "workgroups": [8192, 1, 1],
  "workgroup_size": [256, 1, 1],
  "buffers": {
    "buffer0": {"fill": "floats", "words": 8388608},
    "buffer1": {"zeros": 33554432},
    "buffer2": {"u32": [1024]}
  },
  "tolerance": {"buffer1": 1e-8}
} */
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer buffer0 { float source[]; };
layout(binding = 1) writeonly buffer buffer1 { float target[]; };
layout(binding = 2) uniform buffer2 { int columns; };
shared float largest[64], sums[64];

void main() {
    const float lowest = -3.402823466e38;
    uint lane = gl_SubgroupInvocationID, wave = gl_SubgroupID;
    int column = 4 * int(gl_LocalInvocationIndex), first = int(gl_WorkGroupID.x) * columns + column;
    float own[4];
    if (column + 4 <= columns) {
        for (int i = 0; i < 4; i++) own[i] = source[first + i];
    } else {
        for (int i = 0; i < 4; i++) own[i] = column + i < columns ? source[first + i] : lowest;
    }
    if (wave == 0) {
        largest[lane] = lowest;
        sums[lane] = 0;
    }
    barrier();
    float peak = subgroupMax(max(max(own[0], own[1]), max(own[2], own[3])));
    if (lane == 0) largest[wave] = peak;
    barrier();
    if (wave == 0) {
        peak = subgroupMax(largest[lane]);
        if (lane == 0) largest[0] = peak;
    }
    barrier();
    float sum = 0;
    for (int i = 0; i < 4; i++) sum += own[i] = exp(own[i] - largest[0]);
    sum = subgroupAdd(sum);
    if (lane == 0) sums[wave] = sum;
    barrier();
    if (wave == 0) {
        sum = subgroupAdd(sums[lane]);
        if (lane == 0) sums[0] = sum;
    }
    barrier();
    float scale = 1 / sums[0];
    if (column + 4 <= columns) {
        for (int i = 0; i < 4; i++) target[first + i] = own[i] * scale;
    } else {
        for (int i = 0; i < 4; i++) if (column + i < columns) target[first + i] = own[i] * scale;
    }
}
