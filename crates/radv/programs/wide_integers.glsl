/* {
  "about": "Arithmetic on 64 bits, division included.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 256}, "results": {"fill": "zeros", "words": 512}}
} */
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uint64_t number[]; };
layout(binding = 1) buffer results { uint64_t result[][4]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    uint64_t a = number[2 * i], b = number[2 * i + 1] >> i | 1;
    result[i][0] = a * b + (a << i % 40);
    result[i][1] = a / b;
    result[i][2] = uint64_t(int64_t(a) >> i) - b;
    result[i][3] = min(a, b << 20) ^ uint64_t(max(int64_t(a), int64_t(b)));
}
