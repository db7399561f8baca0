/* {
  "about": "Roots, exponentials, angles and rounding.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "floats", "words": 256}, "results": {"fill": "zeros", "words": 1024}},
  "tolerance": {"results": 0.001}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { vec4 source[]; };
layout(binding = 1) buffer results { vec4 result[][4]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    vec4 v = source[i] * 6 + 0.1;
    result[i][0] = vec4(sqrt(v.x), inversesqrt(v.y), exp(v.z - 3), log(v.w));
    result[i][1] = vec4(sin(v.x - 3), cos(v.y - 3), atan(v.z, v.w), pow(v.x, v.y / 4));
    result[i][2] = vec4(floor(v.x), fract(v.y), roundEven(v.z), ldexp(v.w, int(i) - 32));
    result[i][3] = vec4(normalize(v.xyz), smoothstep(1, 5, v.w));
}
