/* {
  "about": "Pixels that are demoted still give their neighbours derivatives.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "tolerance": {"picture": 1e-05}
} */
#extension GL_EXT_demote_to_helper_invocation : require
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(location = 0) out vec4 color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    if ((at.x * 3 + at.y) % 5 == 0) demote;
    color = texture(plane, place * 2 + 0.003) + dFdx(place.x);
    if (color.r < 0.3) discard;
}
#endif
