/* {
  "about": "An array of buffers, indexed by each lane.",
  "workgroups": [1, 1, 1],
  "buffers": {
    "parts[0]": {"fill": "bits", "words": 16},
    "parts[1]": {"fill": "bits", "words": 16},
    "parts[2]": {"fill": "bits", "words": 16},
    "results": {"fill": "zeros", "words": 64}
  }
} */
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Part { uint number[]; } parts[3];
layout(binding = 1) buffer results { uint result[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    result[i] = parts[nonuniformEXT(i * 7 / 4 % 3)].number[i % 16];
}
