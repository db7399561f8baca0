/* {
  "about": "A uniform buffer and push constants with computed indices, in a grid of three dimensions.",
  "workgroups": [2, 2, 2],
  "buffers": {
    "push_constants": {"fill": 9, "words": 8},
    "constants": {"fill": "floats", "words": 64},
    "results": {"fill": "zeros", "words": 960}
  }
} */
layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;
layout(push_constant) uniform Steps { uint steps[8]; };
layout(binding = 0) uniform constants { mat4 matrices[4]; };
layout(binding = 1) buffer results { vec4 result[]; };

void main() {
    uvec3 id = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
    mat4 matrix = matrices[(id.x + steps[gl_WorkGroupID.y * 5]) % 4] + matrices[gl_WorkGroupID.z];
    result[(id.z * size.y + id.y) * size.x + id.x] = matrix * vec4(id, steps[1]);
}
