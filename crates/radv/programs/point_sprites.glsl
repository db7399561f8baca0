/* {
  "about": "Points of several sizes, with their own coordinates.",
  "draw": {"vertices": 6, "colors": ["picture"], "topology": "point-list"},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "may_refuse": ["WebGPU has no"],
  "tolerance": {"picture": 0.001}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) flat out int number;

void main() {
    gl_Position = corners[gl_VertexIndex];
    gl_PointSize = 2 + gl_VertexIndex % 2 * 2;
    number = gl_VertexIndex;
}
#endif

#ifdef PIXEL
layout(location = 0) flat in int number;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(gl_PointCoord, number, 1);
}
#endif
