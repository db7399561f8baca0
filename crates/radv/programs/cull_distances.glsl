/* {
  "about": "Cull distances that share a position export with a clip distance.",
  "draw": {"vertices": 90, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["CullDistance", "clip_distances"]
} */
#include "scatter.glsl"

#ifdef VERTEX
layout(location = 0) out vec4 shade;
out float gl_ClipDistance[1];
out float gl_CullDistance[2];
void main() {
    gl_Position = scattered(gl_VertexIndex);
    shade = tint(gl_VertexIndex);
    gl_ClipDistance[0] = 0.5 - gl_Position.x;
    gl_CullDistance[0] = shade.r - 0.625;
    gl_CullDistance[1] = 0.375 - shade.g;
}
#endif
#include "shade_pixels.glsl"
