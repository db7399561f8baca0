/* {
  "about": "Gathers of each channel, with constant, computed and four offsets.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1280}},
  "samplers": {"plane": {"filter": "linear", "address": "repeat"}, "planes": {"address": "mirror"}},
  "textures": {
    "plane": {"format": "rgba32float", "size": [8, 8], "fill": "floats"},
    "planes": {"format": "r32float", "size": [8, 8], "layers": 2, "fill": "floats"}
  }
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][5]; };
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2) uniform sampler2DArray planes;
const ivec2 spread[4] = {ivec2(-3, 1), ivec2(2, 2), ivec2(0, -4), ivec2(5, 0)};

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec2 uv = (at + 0.7) / 8;
    result[i][0] = textureGather(plane, uv, 3);
    result[i][1] = textureGatherOffset(plane, uv, ivec2(-7, 3), 1);
    result[i][2] = textureGatherOffset(plane, uv, at.yx - 4, 2);
    result[i][3] = textureGatherOffsets(plane, uv, spread);
    result[i][4] = textureGather(planes, vec3(uv, i % 2));
}
