/* {
  "about": "Explicit gradients in two and three dimensions and on a cube.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1024}},
  "samplers": {
    "plane": {"filter": "nearest", "address": "repeat"},
    "volume": {"filter": "nearest", "address": "repeat"},
    "cube": {"filter": "nearest", "address": "repeat"}
  },
  "textures": {
    "plane": {"format": "rgba32float", "size": [16, 16], "levels": 4, "fill": "floats"},
    "volume": {"format": "rgba32float", "size": [8, 8, 8], "levels": 3, "fill": "floats"},
    "cube": {"format": "rgba32float", "size": [8, 8], "layers": 6, "levels": 4, "fill": "floats"}
  }
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][4]; };
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCube cube;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec2 uv = (at + 0.3) / 8;
    float slope = (1 << i % 4) / 16.0;
    result[i][0] = textureGrad(plane, uv, vec2(slope, 0), vec2(0, slope));
    result[i][1] = textureGradOffset(plane, uv, vec2(0, slope), vec2(slope, 0), ivec2(1, -2));
    result[i][2] = textureGrad(volume, vec3(uv, 0.4), vec3(0, 0, slope), vec3(0, slope, 0));
    result[i][3] = textureGrad(cube, vec3(2, uv - 0.5), vec3(0, slope * 8, 0), vec3(0, 0, slope * 8));
}
