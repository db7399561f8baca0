/* {
  "about": "Each workgroup sorts 256 keys in shared memory.",
  "workgroups": [2, 1, 1],
  "buffers": {"keys": {"fill": "bits", "words": 512}}
} */
layout(local_size_x = 128) in;
layout(binding = 0) buffer keys { uint key[]; };
shared uint own[256];

void main() {
    uint thread = gl_LocalInvocationIndex, first = 256 * gl_WorkGroupID.x;
    own[thread] = key[first + thread];
    own[thread + 128] = key[first + thread + 128];
    for (uint run = 2; run <= 256; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            barrier();
            uint low = 2 * thread - (thread & (gap - 1)), high = low + gap;
            uint a = own[low], b = own[high];
            if ((a > b) == ((low & run) == 0)) {
                own[low] = b;
                own[high] = a;
            }
        }
    }
    barrier();
    key[first + thread] = own[thread];
    key[first + thread + 128] = own[thread + 128];
}
