/* {
  "about": "Doubles, with division and a root, narrowed at the end.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "floats", "words": 128}, "results": {"fill": "zeros", "words": 256}},
  "tolerance": {"results": 1e-05}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { vec2 pair[]; };
layout(binding = 1) buffer results { vec4 result[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    double a = double(pair[i].x) + 1e-9lf, b = double(pair[i].y) + 1;
    result[i] = vec4(a / b, sqrt(b), fract(a * 1e9lf), (a + b - b - double(pair[i].x)) * 1e9lf);
}
