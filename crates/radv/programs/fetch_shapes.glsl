/* {
  "about": "Texel fetches in every shape, with levels and offsets.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1280}},
  "textures": {
    "line": {"format": "rgba32float", "size": [16], "levels": 2, "fill": "floats"},
    "lines": {"format": "rgba32float", "size": [8], "layers": 3, "fill": "floats"},
    "plane": {"format": "rgba32float", "size": [16, 16], "levels": 2, "fill": "floats"},
    "planes": {"format": "rgba32float", "size": [8, 8], "layers": 3, "fill": "floats"},
    "volume": {"format": "rgba32float", "size": [4, 4, 4], "levels": 2, "fill": "floats"}
  }
} */
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][5]; };
layout(binding = 1) uniform texture1D line;
layout(binding = 2) uniform texture1DArray lines;
layout(binding = 3) uniform texture2D plane;
layout(binding = 4) uniform texture2DArray planes;
layout(binding = 5) uniform texture3D volume;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    result[i][0] = texelFetch(line, at.x, at.y % 2);
    result[i][1] = texelFetch(lines, ivec2(at.x, at.y % 3), 0);
    result[i][2] = texelFetchOffset(plane, at / 2 + 1, at.x % 2, ivec2(2, -1));
    result[i][3] = texelFetch(planes, ivec3(at, i % 3), 0);
    result[i][4] = texelFetch(volume, ivec3(at / 4, i % 2), 1);
}
