/* {
  "about": "A strip with adjacency. Each triangle shows its six vertices, in order, in a cell of its own.",
  "draw": {"topology": "triangle-strip-adjacency", "vertices": 32, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(triangles_adjacency) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    vec4 sum = vec4(0);
    for (int corner = 0; corner < 6; corner++) sum = sum * 2 + given[corner];
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = vec4(vec2(gl_PrimitiveIDIn % 4 + corner % 2, gl_PrimitiveIDIn / 4 + corner / 2) / 2 - 1, 0.5, 1);
        shade = sum;
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
