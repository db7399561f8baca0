/* {
  "about": "The level of detail that a sample would take.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "linear", "address": "repeat"}},
  "tolerance": {"picture": 0.02}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(textureQueryLod(plane, place * 2), textureQueryLod(plane, place * 32));
}
#endif
