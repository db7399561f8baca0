/* {
  "about": "The luminance of a picture, counted in shared memory and then in a buffer.",
  "workgroups": [2, 2, 1],
  "buffers": {"bins": {"fill": "zeros", "words": 256}},
  "textures": {"photo": {"format": "rgba8uint", "size": [32, 32], "fill": "bits"}}
} */
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0, rgba8ui) readonly uniform uimage2D photo;
layout(binding = 1) buffer bins { uint bin[256]; };
shared uint own[256];

void main() {
    own[gl_LocalInvocationIndex] = 0;
    barrier();
    uvec3 texel = imageLoad(photo, ivec2(gl_GlobalInvocationID.xy)).rgb;
    atomicAdd(own[(54 * texel.r + 183 * texel.g + 19 * texel.b) >> 8], 1);
    barrier();
    uint count = own[gl_LocalInvocationIndex];
    if (count != 0) atomicAdd(bin[gl_LocalInvocationIndex], count);
}
