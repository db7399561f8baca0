/* {
  "about": "Divides each row by its root mean square, and weights its columns.",
  "entry": "rmsfloat32",
  "workgroups": [8192, 1, 1],
  "workgroup_size": [256, 1, 1],
  "buffers": {
    "buffer0": {"fill": "floats", "words": 8388608},
    "buffer1": {"fill": "floats", "words": 1024},
    "buffer2": {"zeros": 33554432},
    "buffer3": {"f32": [1e-5]},
    "buffer4": {"u32": [1024]},
    "buffer5": {"u32": [1]}
  },
  "tolerance": {"buffer2": 1e-5}
} */
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer buffer0 { float source[]; };
layout(binding = 1) readonly buffer buffer1 { float weight[]; };
layout(binding = 2) writeonly buffer buffer2 { float target[]; };
layout(binding = 3) uniform buffer3 { float epsilon; };
layout(binding = 4) uniform buffer4 { uint columns; };
layout(binding = 5) uniform buffer5 { uint weight_stride; };
shared float sums[64], scale;

void main() {
    uint lane = gl_SubgroupInvocationID, wave = gl_SubgroupID;
    uint column = 4 * gl_LocalInvocationIndex, first = gl_WorkGroupID.x * columns + column;
    float own[4], sum = 0;
    if (column + 4 <= columns) {
        for (uint i = 0; i < 4; i++) own[i] = source[first + i];
    } else {
        for (uint i = 0; i < 4; i++) own[i] = column + i < columns ? source[first + i] : 0;
    }
    for (uint i = 0; i < 4; i++) sum += own[i] * own[i];
    sum = subgroupAdd(sum);
    if (wave == 0) sums[lane] = 0;
    barrier();
    if (lane == 0) sums[wave] = sum;
    barrier();
    if (wave == 0) {
        sum = subgroupAdd(sums[lane]);
        if (lane == 0) scale = inversesqrt(sum / columns + epsilon);
    }
    barrier();
    if (column + 4 <= columns) {
        for (uint i = 0; i < 4; i++) target[first + i] = weight[(column + i) * weight_stride] * (own[i] * scale);
    } else {
        for (uint i = 0; i < 4; i++)
            if (column + i < columns) target[first + i] = weight[(column + i) * weight_stride] * (own[i] * scale);
    }
}
