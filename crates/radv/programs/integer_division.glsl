/* {
  "about": "Division, remainders and wide products, which RADV builds from reciprocals.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 128}, "results": {"fill": "zeros", "words": 512}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uvec2 pair[]; };
layout(binding = 1) buffer results { uvec4 result[][2]; };

void main() {
    uint i = gl_LocalInvocationIndex, a = pair[i].x, b = (pair[i].y >> i % 31) | 1, high, low, carry;
    umulExtended(a, b, high, low);
    result[i][0] = uvec4(a / b, a % b, int(a) / int(b), a / 7 + a % 1000);
    result[i][1] = uvec4(high, low, uaddCarry(a, pair[i].y, carry), 0);
    result[i][1].w = carry;
}
