/* {
  "about": "A loop over a table of images, whose length comes from a push constant.",
  "workgroups": [1, 1, 1],
  "buffers": {"push_constants": {"u32": [2, 4]}, "results": {"fill": "zeros", "words": 256}},
  "options": {"rdna2": {"table_entries": 4}},
  "samplers": {
    "images[0]": {"address": "clamp"},
    "images[1]": {"filter": "linear", "address": "mirror"},
    "images[2]": {"filter": "linear", "address": "repeat"},
    "images[3]": {"address": "repeat"}
  },
  "textures": {
    "images[0]": {"format": "rgba32float", "size": [4, 4], "fill": "floats"},
    "images[1]": {"format": "rgba32float", "size": [8, 4], "fill": "floats"},
    "images[2]": {"format": "rgba32float", "size": [4, 4], "fill": "floats"},
    "images[3]": {"format": "rgba32float", "size": [8, 4], "fill": "floats"}
  },
  "tolerance": {"results": 1e-05}
} */
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer results { vec4 result[][1]; };
layout(binding = 1) uniform sampler2D images[4];
layout(push_constant) uniform Range { uint first, count; };

void main() {
    uint i = gl_LocalInvocationIndex;
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    vec4 sum = textureLod(images[first], (at + 0.5) / 8, 0);
    for (uint k = 0; k < count; k++) sum += (k + 2) * textureLod(images[k], (at + 0.5) / 8, 0);
    result[i][0] = sum;
}
