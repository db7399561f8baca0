/* {
  "about": "A vertex program that samples a texture and reads a storage buffer.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "buffers": {"shifts": {"fill": "floats", "words": 12}},
  "tolerance": {"picture": 1e-05}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) readonly buffer shifts { vec2 shift[]; };
layout(location = 0) out vec4 shade;

void main() {
    gl_Position = corners[gl_VertexIndex] + vec4(shift[gl_VertexIndex] / 8, 0, 0);
    shade = textureLod(plane, vec2(gl_VertexIndex / 6.0 + 0.01, 0.3), gl_VertexIndex % 3);
}
#endif

#ifdef PIXEL
layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 color;

void main() {
    color = shade;
}
#endif
