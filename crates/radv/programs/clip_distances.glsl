/* {
  "about": "Five clip distances, which take two position exports.",
  "draw": {"vertices": 36, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["clip_distances"]
} */
#include "scatter.glsl"

#ifdef VERTEX
layout(location = 0) out vec4 shade;
out float gl_ClipDistance[5];
void main() {
    vec4 position = scattered(gl_VertexIndex);
    gl_Position = position;
    gl_ClipDistance[0] = 0.75 - position.x;
    gl_ClipDistance[1] = 0.625 + position.x;
    gl_ClipDistance[2] = 0.5 - position.y;
    gl_ClipDistance[3] = 0.75 + position.y;
    gl_ClipDistance[4] = 0.90625 - position.x - position.y;
    shade = tint(gl_VertexIndex);
}
#endif
#include "shade_pixels.glsl"
