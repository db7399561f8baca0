/* {
  "about": "An array with computed indices, too long for registers, in scratch memory.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 64}, "results": {"fill": "zeros", "words": 64}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uint number[]; };
layout(binding = 1) buffer results { uint result[]; };

void main() {
    uint i = gl_LocalInvocationIndex, own[96], sum = 0;
    for (uint k = 0; k < 96; k++) own[k] = number[(i + k) % 64];
    for (uint k = 0; k < number[i] % 8 + 4; k++) {
        own[number[k + i & 63] % 96] += sum;
        sum ^= own[(sum + k) % 96];
    }
    result[i] = sum;
}
