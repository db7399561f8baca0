/* {
  "about": "Stores and atomics through a bindless table.",
  "workgroups": [1, 1, 1],
  "textures": {
    "images[0]": {"format": "r32uint", "size": [4, 2], "fill": "bits"},
    "images[1]": {"format": "r32uint", "size": [4, 2], "fill": "bits"},
    "images[2]": {"format": "r32uint", "size": [4, 2], "fill": "bits"}
  }
} */
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0, r32ui) uniform uimage2D images[3];

void main() {
    int i = int(gl_LocalInvocationIndex);
    if (i < 12) imageStore(images[nonuniformEXT(i % 3)], ivec2(i / 3, 0), uvec4(i));
    imageAtomicAdd(images[nonuniformEXT(i / 5 % 3)], ivec2(i % 4, 1), i);
}
