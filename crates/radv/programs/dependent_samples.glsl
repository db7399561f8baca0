/* {
  "about": "A sample whose coordinates come from another, and samples in a loop.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"},
    "shifts": {"format": "rgba32float", "size": [16, 16], "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}, "shifts": {}},
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform sampler2D shifts;
layout(location = 0) out vec4 color;

void main() {
    vec2 shift = floor(texture(shifts, place).xy * 32) / 32;
    color = texture(plane, place * 0.5 + 0.003);
    for (int k = 0; k < int(shift.x * 4); k++) color += textureLod(plane, shift * k + 0.01, k);
}
#endif
