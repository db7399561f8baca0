/* {
  "about": "Ballots, elections and reductions in divergent code, whose totals suit any subgroup size.",
  "workgroups": [1, 1, 1],
  "buffers": {"sources": {"fill": "bits", "words": 128}, "results": {"fill": "zeros", "words": 131}}
} */
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer sources { uint number[]; };
layout(binding = 1) buffer results { uint count, total, greatest, neighbours[128]; };

void main() {
    uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, value = number[i];
    neighbours[i] = subgroupShuffleXor(value, 1) + subgroupShuffle(value, gl_SubgroupInvocationID & ~3u);
    if (value % 3 != 0) {
        uint odd = subgroupBallotBitCount(subgroupBallot(value % 2 == 1));
        uint sum = subgroupAdd(value), most = subgroupMax(value);
        if (subgroupElect()) {
            atomicAdd(count, odd);
            atomicAdd(total, sum);
            atomicMax(greatest, most);
        }
    }
}
