/* {
  "about": "Interpolation at places that the program picks, which RADV does with barycentrics.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 0.001}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) noperspective out vec2 value;

void main() {
    gl_Position = corners[gl_VertexIndex];
    value = vec2(gl_VertexIndex, gl_VertexIndex % 2);
}
#endif

#ifdef PIXEL
layout(location = 0) noperspective in vec2 value;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(interpolateAtOffset(value, vec2(0.25, -0.125)), interpolateAtCentroid(value));
}
#endif
