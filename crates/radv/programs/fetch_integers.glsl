/* {
  "about": "Signed and unsigned images, fetched and gathered.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1024}},
  "textures": {
    "bytes": {"format": "rgba8uint", "size": [8, 8], "fill": "bits"},
    "shorts": {"format": "rg16sint", "size": [8, 8], "fill": "bits"}
  },
  "samplers": {"bytes": {"filter": "nearest", "address": "repeat"}, "shorts": {}}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { ivec4 result[][4]; };
layout(binding = 1) uniform usampler2D bytes;
layout(binding = 2) uniform isampler2D shorts;

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    result[i][0] = ivec4(texelFetch(bytes, at, 0));
    result[i][1] = texelFetch(shorts, at, 0);
    result[i][2] = ivec4(textureGather(bytes, (at + 0.75) / 8, 2));
    result[i][3] = textureGather(shorts, (at + 0.25) / 8, 1);
}
