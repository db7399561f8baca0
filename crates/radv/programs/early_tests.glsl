/* {
  "about": "Depth is tested before the program, and the triangles cross the cleared depth.",
  "draw": {
    "vertices": 6,
    "colors": ["picture"],
    "depth": {"texture": "depths", "clear": 0.4, "compare": "less"}
  },
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "depths": {"format": "depth32float", "size": [16, 16], "fill": "zeros"}
  },
  "tolerance": {"picture": 1e-05}
} */
#include "slanted.glsl"
#ifdef VERTEX

void main() {
    gl_Position = corners[gl_VertexIndex];
}
#endif

#ifdef PIXEL
layout(early_fragment_tests) in;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(gl_FragCoord.z);
}
#endif
