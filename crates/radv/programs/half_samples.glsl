/* {
  "about": "Samples whose coordinates and results are halves, which RADV folds into A16 and D16.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 256}},
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "textures": {
    "plane": {"format": "rgba32float", "size": [8, 8], "fill": "floats"},
    "halves": {"format": "rgba16float", "size": [8, 8], "fill": "zeros"}
  }
} */
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][1]; };
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2, rgba16f) writeonly uniform image2D halves;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    f16vec2 uv = f16vec2(at) * 0.125hf + 0.0625hf;
    f16vec4 texel = f16vec4(textureLod(plane, vec2(uv), 0));
    result[i][0] = vec4(texel * 2.0hf);
    imageStore(halves, at, vec4(texel.wzyx + 1.0hf));
}
