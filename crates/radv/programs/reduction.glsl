/* {
  "about": "A sum by a tree in shared memory, and one atomic for each workgroup.",
  "workgroups": [8, 1, 1],
  "buffers": {"terms": {"fill": "bits", "words": 4096}, "total": {"zeros": 4}}
} */
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer terms { uint term[]; };
layout(binding = 1) buffer total { uint sum; };
shared uint partial[256];

void main() {
    uint thread = gl_LocalInvocationIndex, own = 0;
    for (uint i = gl_GlobalInvocationID.x; i < term.length(); i += 256 * gl_NumWorkGroups.x) own += term[i];
    partial[thread] = own;
    for (uint width = 128; width > 0; width /= 2) {
        barrier();
        if (thread < width) partial[thread] += partial[thread + width];
    }
    if (thread == 0) atomicAdd(sum, partial[0]);
}
