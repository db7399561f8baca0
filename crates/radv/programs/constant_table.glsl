/* {
  "about": "A constant array with a computed index, which lies after the code.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 64}, "results": {"fill": "zeros", "words": 64}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uint number[]; };
layout(binding = 1) buffer results { uint result[]; };
const uint primes[24] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89};

void main() {
    uint i = gl_LocalInvocationIndex;
    result[i] = primes[number[i] % 24] * primes[number[0] % 24];
}
