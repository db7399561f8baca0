/* {
  "about": "A bindless table whose images differ in size and in channel order.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 256}},
  "textures": {
    "images[0]": {"format": "bgra8unorm", "size": [5, 3], "fill": "bits"},
    "images[1]": {"format": "r8unorm", "size": [8, 8], "fill": "bits"},
    "images[2]": {"format": "rgba8unorm", "size": [2, 7], "fill": "bits"}
  },
  "tolerance": {"results": 1e-06}
} */
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][1]; };
layout(binding = 1) uniform texture2D images[3];

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    uint image = (i + i / 8) % 3;
    ivec2 size = textureSize(images[nonuniformEXT(image)], 0);
    result[i][0] = texelFetch(images[nonuniformEXT(image)], at % size, 0) + size.xyxy;
}
