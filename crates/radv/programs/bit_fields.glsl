/* {
  "about": "Counting, finding, reversing, extracting and inserting bits.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 128}, "results": {"fill": "zeros", "words": 512}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uvec2 pair[]; };
layout(binding = 1) buffer results { uvec4 result[][2]; };

void main() {
    uint i = gl_LocalInvocationIndex, a = pair[i].x >> i / 2, b = pair[i].y;
    int first = int(i % 16), count = int(b % 17);
    result[i][0] = uvec4(bitCount(a), findLSB(a), findMSB(a), findMSB(int(b)));
    result[i][1] = uvec4(bitfieldReverse(b), bitfieldExtract(b, first, count),
        bitfieldExtract(int(b), first, count), bitfieldInsert(a, b, first, count));
}
