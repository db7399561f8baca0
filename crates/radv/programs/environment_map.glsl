/* {
  "about": "A cube sampled with derivatives, across its edges.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "sky": {"format": "rgba32float", "size": [4, 4], "layers": 6, "fill": "floats"}
  },
  "samplers": {"sky": {"filter": "linear", "address": "repeat"}},
  "tolerance": {"picture": 0.02}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform samplerCube sky;
layout(location = 0) out vec4 color;

void main() {
    vec2 angles = place * vec2(6.2, 3) - vec2(3.1, 1.5);
    color = texture(sky, vec3(cos(angles.x) * cos(angles.y), sin(angles.y), sin(angles.x) * cos(angles.y)));
}
#endif
