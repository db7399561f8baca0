/* {
  "about": "Every integer atomic, on a buffer and on shared memory.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 96}, "results": {"fill": "zeros", "words": 10}}
} */
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer sources { uint number[]; };
layout(binding = 1) buffer results { uint word[8]; int signed_word[2]; };
shared uint own[4];

void main() {
    uint i = gl_LocalInvocationIndex, value = number[i];
    if (i < 4) own[i] = 0x00ffff00;
    barrier();
    atomicAdd(own[0], value);
    atomicMin(own[1], value >> 6);
    atomicXor(own[2], value);
    if (i == 77) atomicCompSwap(own[3], 0x00ffff00, value);
    barrier();
    if (i < 4) atomicExchange(word[i], own[i]);
    atomicMax(word[4], value);
    atomicOr(word[5], value & 1u << i % 32 & 0x5555f0f0u);
    atomicAnd(word[6], value);
    if (i == 5) atomicCompSwap(word[7], 0, value);
    atomicMin(signed_word[0], int(value));
    atomicMax(signed_word[1], int(value));
}
