/* {
  "about": "Coordinates from both sides of a divergent branch, sampled with derivatives afterwards.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(location = 0) out vec4 color;

void main() {
    vec2 uv;
    if ((int(gl_FragCoord.x) / 2 + int(gl_FragCoord.y) / 2) % 3 == 0) {
        uv = place.yx * 4 + textureLod(plane, vec2(0.1), 0).xy + 0.003;
    } else {
        uv = place + textureLod(plane, vec2(0.6), 1).zw + 0.003;
    }
    color = texture(plane, uv);
}
#endif
