/* {
  "about": "Derivatives and implicit levels at the edges of triangles, where quads have helpers.",
  "draw": {"vertices": 6, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "tolerance": {"picture": 0.0001}
} */
#include "slanted.glsl"
#ifdef VERTEX
layout(location = 0) noperspective out vec2 uv;

void main() {
    gl_Position = corners[gl_VertexIndex];
    uv = gl_Position.xy / gl_Position.w + 0.003;
}
#endif

#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(location = 0) noperspective in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    float slope = dFdy(uv.y);
    color = vec4(texture(plane, uv).rg, dFdxFine(uv.x * uv.y), gl_HelperInvocation ? 9 : slope);
}
#endif
