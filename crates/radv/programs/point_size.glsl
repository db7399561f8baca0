/* {
  "about": "Points with a size of one pixel, exported before a clip distance.",
  "draw": {"topology": "point-list", "vertices": 100, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001},
  "may_refuse": ["clip_distances"]
} */
#include "scatter.glsl"

#ifdef VERTEX
layout(location = 0) out vec4 shade;
out float gl_ClipDistance[1];
void main() {
    gl_Position = scattered(gl_VertexIndex) + vec4(1.0 / 512, 1.0 / 512, 0, 0);
    shade = tint(gl_VertexIndex);
    gl_PointSize = 1;
    gl_ClipDistance[0] = shade.r - 0.25;
}
#endif
#include "shade_pixels.glsl"
