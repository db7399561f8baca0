/* {
  "about": "A prefix sum of each workgroup, by subgroup scans of any size.",
  "workgroups": [2, 1, 1],
  "buffers": {"numbers": {"fill": 1000, "words": 512}}
} */
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer numbers { uint number[]; };
shared uint totals[64];

void main() {
    uint index = 256 * gl_WorkGroupID.x + gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint sum = subgroupInclusiveAdd(number[index]);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = sum;
    barrier();
    for (uint earlier = 0; earlier < gl_SubgroupID; earlier++) sum += totals[earlier];
    number[index] = sum;
}
