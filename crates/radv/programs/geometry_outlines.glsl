/* {
  "about": "The triangles of a strip become line strips.",
  "draw": {"topology": "triangle-strip", "vertices": 14, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(triangles) in;
layout(line_strip, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    // Two edges of the three, so the order of the corners shows.
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner].gl_Position + vec4(1.0 / 512, 1.0 / 1024, 0, 0);
        shade = vec4(given[0].rg, corner / 2.0, gl_PrimitiveIDIn);
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
