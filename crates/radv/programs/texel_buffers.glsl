/* {
  "about": "Typed loads, stores, atomics and sizes.",
  "workgroups": [1, 1, 1],
  "buffers": {
    "colors": {"fill": "bits", "words": 64, "format": "rgba8unorm"},
    "pairs": {"fill": "bits", "words": 64, "format": "rg16sint"},
    "halves": {"fill": "zeros", "words": 128, "format": "rgba16float"},
    "counts": {"fill": "zeros", "words": 8, "format": "r32uint"}
  }
} */
layout(local_size_x = 64) in;
layout(binding = 0) uniform samplerBuffer colors;
layout(binding = 1) uniform isamplerBuffer pairs;
layout(binding = 2, rgba16f) writeonly uniform imageBuffer halves;
layout(binding = 3, r32ui) uniform uimageBuffer counts;

void main() {
    int i = int(gl_LocalInvocationIndex);
    ivec4 pair = texelFetch(pairs, i);
    imageStore(halves, i, vec4(round(texelFetch(colors, 63 - i).gb * 255), pair.y >> 6, textureSize(pairs) + pair.w));
    imageAtomicAdd(counts, pair.x & 7, i);
}
