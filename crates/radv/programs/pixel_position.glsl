/* {
  "about": "The window position, its depth and w, and the side that shows.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 1e-05}
} */
#include "slanted.glsl"
#ifdef VERTEX

void main() {
    gl_Position = corners[gl_VertexIndex];
}
#endif

#ifdef PIXEL
layout(location = 0) out vec4 color;

void main() {
    color = gl_FrontFacing ? gl_FragCoord : -gl_FragCoord.yxwz;
}
#endif
