/* {
  "about": "Bindless images and samplers, each indexed by the lane.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 256}},
  "options": {"rdna2": {"table_entries": 4}},
  "samplers": {
    "samplers[0]": {"address": "clamp"},
    "samplers[1]": {"filter": "linear", "address": "mirror"},
    "samplers[2]": {"filter": "linear", "address": "repeat"},
    "samplers[3]": {"address": "repeat"}
  },
  "textures": {
    "images[0]": {"format": "rgba32float", "size": [4, 4], "fill": "floats"},
    "images[1]": {"format": "rgba32float", "size": [8, 4], "fill": "floats"},
    "images[2]": {"format": "rgba32float", "size": [4, 4], "fill": "floats"},
    "images[3]": {"format": "rgba32float", "size": [8, 4], "fill": "floats"}
  },
  "tolerance": {"results": 1e-05}
} */
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][1]; };
layout(binding = 1) uniform texture2D images[4];
layout(binding = 2) uniform sampler samplers[4];

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    uint image = i * 5 / 3 % 4, kind = i / 7 % 4;
    result[i][0] = textureLod(nonuniformEXT(sampler2D(images[nonuniformEXT(image)], samplers[nonuniformEXT(kind)])), at * 3 / 16.0 - 7 / 32.0, 0);
}
