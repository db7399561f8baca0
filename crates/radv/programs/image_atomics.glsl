/* {
  "about": "Every integer atomic on images, signed and unsigned.",
  "workgroups": [2, 1, 1],
  "textures": {
    "words": {"format": "r32uint", "size": [4, 7], "fill": "bits"},
    "extremes": {"format": "r32sint", "size": [4, 2], "layers": 2, "fill": "bits"}
  }
} */
layout(local_size_x = 64) in;
layout(binding = 0, r32ui) uniform uimage2D words;
layout(binding = 1, r32i) uniform iimage2DArray extremes;

void main() {
    uint i = gl_GlobalInvocationID.x, value = i * 2654435761u;
    int x = int(i % 4);
    imageAtomicAdd(words, ivec2(x, 0), value);
    imageAtomicMin(words, ivec2(x, 1), value | 0x1000000);
    imageAtomicMax(words, ivec2(x, 2), value);
    imageAtomicAnd(words, ivec2(x, 3), ~(1u << i % 19));
    imageAtomicOr(words, ivec2(x, 4), 1u << i % 19);
    imageAtomicXor(words, ivec2(x, 5), value);
    if (i < 4) {
        uint old = imageAtomicExchange(words, ivec2(x, 6), i);
        imageAtomicCompSwap(words, ivec2(x, 6), i & 2, old + 1);
    }
    imageAtomicMin(extremes, ivec3(x, 0, 0), int(value));
    imageAtomicMax(extremes, ivec3(x, 1, 1), int(value));
}
