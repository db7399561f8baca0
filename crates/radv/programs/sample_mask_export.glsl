/* {
  "about": "A sample mask, with a depth beside it.",
  "draw": {
    "vertices": 3,
    "colors": ["picture"],
    "depth": {"texture": "depths", "clear": 0.6, "compare": "less"}
  },
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "depths": {"format": "depth32float", "size": [16, 16], "fill": "zeros"}
  },
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 color;

void main() {
    gl_SampleMask[0] = int(gl_FragCoord.x + gl_FragCoord.y * 2) % 3 & gl_SampleMaskIn[0];
    gl_FragDepth = 0.25;
    color = vec4(place, 0, 1);
}
#endif
