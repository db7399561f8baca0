/* {
  "about": "Filtered samples at explicit levels, in every flat shape.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1024}},
  "samplers": {"smooth_sampler": {"filter": "linear", "address": "repeat"}},
  "textures": {
    "line": {"format": "rgba32float", "size": [16], "levels": 3, "fill": "floats"},
    "lines": {"format": "rgba32float", "size": [8], "layers": 3, "fill": "floats"},
    "planes": {"format": "rgba32float", "size": [8, 8], "layers": 3, "levels": 2, "fill": "floats"},
    "volume": {"format": "rgba32float", "size": [4, 4, 4], "levels": 2, "fill": "floats"}
  },
  "tolerance": {"results": 1e-05}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][4]; };
layout(binding = 1) uniform sampler smooth_sampler;
layout(binding = 2) uniform texture1D line;
layout(binding = 3) uniform texture1DArray lines;
layout(binding = 4) uniform texture2DArray planes;
layout(binding = 5) uniform texture3D volume;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec2 uv = at / 16.0 * 3 - 0.25;
    result[i][0] = textureLod(sampler1D(line, smooth_sampler), uv.x, at.y / 4.0);
    result[i][1] = textureLod(sampler1DArray(lines, smooth_sampler), vec2(uv.x, at.y * 0.4), 0);
    result[i][2] = textureLod(sampler2DArray(planes, smooth_sampler), vec3(uv, i % 5 - 0.7), 1);
    result[i][3] = textureLod(sampler3D(volume, smooth_sampler), vec3(uv, i / 64.0), 0.5);
}
