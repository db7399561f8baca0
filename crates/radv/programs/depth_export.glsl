/* {
  "about": "A depth from the pixel program, which decides the test.",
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
    gl_FragDepth = (int(gl_FragCoord.x) * 5 + int(gl_FragCoord.y) * 3) % 16 / 16.0;
    color = vec4(place, gl_FragCoord.z, 1);
}
#endif
