/* {
  "about": "Arithmetic on pairs of halves, with results that are exact.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": 40, "words": 256}, "results": {"fill": "zeros", "words": 256}}
} */
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uvec4 source[]; };
layout(binding = 1) buffer results { vec4 result[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    f16vec2 a = f16vec2(source[i].xy), b = f16vec2(source[i].zw);
    f16vec2 c = a * b + a, d = max(a - b, -b.yx * 0.5hf);
    result[i] = vec4(c, d);
}
