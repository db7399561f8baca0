/* {
  "about": "Each point becomes a strip of two triangles.",
  "draw": {"topology": "point-list", "vertices": 70, "cull": "back", "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int corner = 0; corner < 4; corner++) {
        vec2 side = vec2(corner >> 1, corner & 1);
        gl_Position = gl_in[0].gl_Position + vec4(side * given[0].a / 2, 0, 0);
        shade = vec4(given[0].rg, side);
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
