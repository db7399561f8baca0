/* {
  "about": "Formats with absent channels, channel selects and a curve.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 1536}},
  "textures": {
    "images[0]": {"format": "r8unorm", "size": [8, 8], "fill": "bits"},
    "images[1]": {"format": "rg16float", "size": [8, 8], "fill": 1006632960},
    "images[2]": {"format": "rgba8snorm", "size": [8, 8], "fill": "bits"},
    "images[3]": {"format": "rgb10a2unorm", "size": [8, 8], "fill": "bits"},
    "images[4]": {"format": "bgra8unorm", "size": [8, 8], "fill": "bits"},
    "images[5]": {"format": "rgba8unorm-srgb", "size": [8, 8], "fill": "bits"}
  },
  "tolerance": {"results": 1e-06}
} */
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][6]; };
layout(binding = 1) uniform texture2D images[6];

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    for (int k = 0; k < 6; k++) result[i][k] = texelFetch(images[k], at, 0);
}
