/* {
  "about": "Comparisons, filtered and gathered, on a plane, an array and a cube.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1024}},
  "samplers": {
    "plane": {"filter": "linear", "address": "repeat", "compare": "less"},
    "planes": {"compare": "greater_equal"},
    "cube": {"compare": "less_equal"}
  },
  "textures": {
    "plane": {"format": "depth16unorm", "size": [8, 8], "fill": "bits"},
    "planes": {"format": "depth16unorm", "size": [8, 8], "layers": 2, "fill": "bits"},
    "cube": {"format": "depth16unorm", "size": [4, 4], "layers": 6, "fill": "bits"}
  },
  "tolerance": {"results": 1e-05}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][4]; };
layout(binding = 1) uniform sampler2DShadow plane;
layout(binding = 2) uniform sampler2DArrayShadow planes;
layout(binding = 3) uniform samplerCubeShadow cube;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec2 uv = (at + 0.75) / 8;
    float depth = i / 64.0;
    result[i][0] = vec4(textureLod(plane, vec3(uv, depth), 0), textureLodOffset(plane, vec3(uv, depth), 0, ivec2(2, 1)), 0, 0);
    result[i][1] = textureGather(plane, uv, depth);
    result[i][2] = textureGatherOffset(planes, vec3(uv, i % 2), depth, ivec2(-1, 2));
    result[i][3] = textureGather(cube, vec3(uv - 0.52, -1).xzy, depth);
}
