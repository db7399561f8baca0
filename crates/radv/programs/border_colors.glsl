/* {
  "about": "Samples outside the image, with each border colour.",
  "workgroups": [1, 1, 1],
  "buffers": {"results": {"fill": "zeros", "words": 768}},
  "samplers": {
    "samplers[0]": {"filter": "linear", "address": "border", "border": "transparent_black"},
    "samplers[1]": {"filter": "linear", "address": "border", "border": "opaque_black"},
    "samplers[2]": {"filter": "linear", "address": "border", "border": "opaque_white"}
  },
  "textures": {"plane": {"format": "rgba32float", "size": [4, 4], "fill": "floats"}},
  "tolerance": {"results": 1e-05}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][3]; };
layout(binding = 1) uniform texture2D plane;
layout(binding = 2) uniform sampler samplers[3];

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    for (int k = 0; k < 3; k++) result[i][k] = textureLod(sampler2D(plane, samplers[k]), at / 4.0 - 0.4375, 0);
}
