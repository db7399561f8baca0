/* {
  "about": "A switch with fall-through inside nested loops, left in several ways.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 64}, "results": {"fill": "zeros", "words": 64}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer sources { uint number[]; };
layout(binding = 1) buffer results { uint result[]; };

void main() {
    uint i = gl_LocalInvocationIndex, state = number[i], sum = 0;
    for (uint round = 0; round < number[0] % 4 + 5; round++) {
        for (uint step = 0; step < state % 5; step++) {
            switch ((state >> step) % 6) {
            case 0: sum += 3;
            case 1: sum *= 5; break;
            case 2: continue;
            case 3: if (sum % 7 == 6) { result[i] = ~sum; return; }
            default: sum ^= state;
            }
            if (sum % 11 == 1) break;
        }
        state = state * 1664525 + 1013904223;
    }
    result[i] = sum;
}
