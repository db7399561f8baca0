/* {
  "about": "Twelve parameters, of which the pixel program reads some channels.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 1e-05}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) out vec4 values[12];

void main() {
    gl_Position = corners[gl_VertexIndex];
    for (int k = 0; k < 12; k++) values[k] = vec4(k, gl_VertexIndex, k * gl_VertexIndex, 1) + gl_Position;
}
#endif

#ifdef PIXEL
layout(location = 0) in vec4 values[12];
layout(location = 0) out vec4 color;

void main() {
    color = vec4(0);
    for (int k = 0; k < 12; k++) color[k % 4] += values[k][k / 3] + values[11 - k].z;
}
#endif
